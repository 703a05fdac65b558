"""Puts scenarios side by side: their measures, and the orders that differ from the base's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from goap.core.deadlines import Deadline
from goap.core.display import Source
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import format_number, to_plain
from goap.core.options import Options
from goap.core.progress import with_source
from goap.core.result import Result, Status
from goap.core.schedule import Row
from goap.scheduling.model.shop import MEASURES, Shop
from goap.scheduling.questions.answers import Comparison, changed_orders
from goap.scheduling.questions.study import Study, take_turn
from goap.scheduling.solving.warm_starts import Previous

_CHECKS = 3
"""For each scenario: its own schedule, the base's, and the report."""
_WEAKEST_FIRST: tuple[Status, ...] = "unknown", "unsolvable", "feasible", "optimal"


def compare(
    shops: Mapping[str, Shop], previous: Previous, deadline: Deadline, options: Options
) -> Comparison:
    (base_name, base), *others = shops.items()
    for name, shop in others:
        if (shop.clock, shop.clock.zone) != (base.clock, base.clock.zone):
            reason = "so their measures do not compare"
            raise InputError(f"{name} and {base_name} differ in `start` or `timezone`, {reason}")
    study = Study(base, previous, deadline, options)
    for _, shop in others:
        study.add(shop)
    take_turn(study.base, study.seconds_left(_CHECKS) / 4)
    study.run(_CHECKS)

    solvers = dict(zip(shops, [study.base, *study.variants], strict=True))
    before, orders = study.base.best(), list[Row]()
    for name, solver in list(solvers.items())[1:]:
        if before and (after := solver.best()):
            rows = changed_orders(before, after)
            rows.sort(key=lambda row: (row["change"] != "new", -abs(row["added_minutes_late"])))
            orders += ({"scenario": name, **row} for row in rows)
    doubts = study.doubts()
    results = {name: with_source(s.result(), Source(s.shop)) for name, s in solvers.items()}
    statuses = {result.status for result in results.values()}
    rows = list(_rows(shops, results, orders))
    return Comparison(
        status=next(status for status in _WEAKEST_FIRST if status in statuses),
        explanation="; ".join([*_findings(rows, results), *doubts, *study.remarks]),
        shops=FrozenDict(shops),
        results=FrozenDict(results),
        _rows=rows,
        _orders=orders,
    )


def _rows(
    shops: Mapping[str, Shop], results: Mapping[str, Result], orders: list[Row]
) -> Iterator[Row]:
    base = next(iter(shops))
    old = results[base].exact_cost
    names = [m for m in MEASURES if any(m in (r.measures or ()) for r in results.values())]
    for name, result in results.items():
        new, is_paired = result.exact_cost, name != base and bool(result and results[base])
        is_alike = is_paired and shops[name].objective[0] == shops[base].objective[0]
        yield {
            "scenario": name,
            "status": result.status,
            "cost": result.cost,
            "gain": to_plain((old or 0) - (new or 0)) if is_alike else None,
            **{measure: (result.measures or {}).get(measure) for measure in names},
            "changed_orders": sum(row["scenario"] == name for row in orders) if is_paired else None,
        }


def _findings(rows: list[Row], results: Mapping[str, Result]) -> Iterator[str]:
    for row in rows:
        name, gain = row["scenario"], row["gain"]
        result = results[name]
        if result.exact_cost is None:
            yield f"{name} is {result.status} ({result.explanation})"
        elif gain is None:
            yield f"{name} costs {format_number(result.exact_cost)}"
        elif gain:
            yield f"{name} costs {abs(gain)} {'less' if gain > 0 else 'more'}"
        else:
            yield f"{name} costs the same"
    if any(result.status == "feasible" for result in results.values()):
        yield "not all are proven best, so a longer search may change the differences"
