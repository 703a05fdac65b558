"""Finds a shop's bottleneck by giving it more of one thing at a time, and solving again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import chain, zip_longest
from typing import NamedTuple

from goap.core.clock import DAY_MINUTES, MINUTE
from goap.core.deadlines import Deadline
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, format_number, to_plain
from goap.core.options import Options
from goap.core.schedule import Row
from goap.io.notes import listed
from goap.scheduling.explain.report import report
from goap.scheduling.model.shop import Receipt, Resource, Shift, Shop
from goap.scheduling.questions.answers import Bottlenecks
from goap.scheduling.questions.study import Study, take_turn
from goap.scheduling.solving.solver import ShopSolver
from goap.scheduling.solving.warm_starts import Previous
from goap.scheduling.validate.bookings import weigh
from goap.scheduling.validate.schedule import Checked

_MOST_CHANGES = 16
_SECOND_CHANGE_PLACES = 3
"""How far back in the queue a second change to the same resource or item goes."""
_SHIFT_MINUTES = 8 * 60
_CHECKS = 2
_BASE_SHARE, _SET_UP_SHARE = 0.2, 0.5
"""Of the time that is left: to search the shop as it is, and then to encode its variants."""


class _Change(NamedTuple):
    """More of one resource or item, and the shop that has it."""

    name: str
    kind: str
    text: str
    shop: Shop


def find_bottlenecks(
    shop: Shop, previous: Previous, deadline: Deadline, options: Options
) -> Bottlenecks:
    study = Study(shop, previous, deadline, options)
    take_turn(study.base, deadline.left * _BASE_SHARE)
    while study.base.cost is None and deadline.left and not study.base.is_over:
        take_turn(study.base, min(deadline.left * _BASE_SHARE, 1))
    if (first := study.base.best()) is None:
        result = study.base.result()
        return Bottlenecks(status=result.status, explanation=result.explanation)

    suspects = _Suspects(shop, first)
    changes, reserve = suspects.changes(), deadline.left * (1 - _SET_UP_SHARE)
    for change in changes[:_MOST_CHANGES]:
        if study.variants and study.seconds_left(_CHECKS) < reserve:
            break
        study.add(change.shop)
    study.run(_CHECKS)

    base = study.base.best() or first
    is_exact = study.base.is_optimal()
    tried = [(c, solver, solver.best()) for c, solver in zip(changes, study.variants, strict=False)]
    tried.sort(key=lambda trial: (trial[2] is None, trial[2].levels if trial[2] else []))
    rows = [
        {"name": change.name, "kind": change.kind, "change": change.text}
        | _outcome(base, solver, is_exact)
        | suspects.evidence(change)
        for change, solver, _ in tried
    ]

    best = tried[0][2] if tried else None
    winner = tried[0][0] if best and best.levels < base.levels else None
    is_proven = is_exact and all(row["status"] in ("optimal", "unsolvable") for row in rows)
    said = [_finding(base, best, winner)]
    if not is_proven:
        said.append("not all gains are proven, so a longer search may change them")
        said += study.doubts()
    names = {row["name"] for row in rows}
    if untried := [change.name for change in changes if change.name not in names]:
        why = "were not tried" if len(rows) == _MOST_CHANGES else "there was no time to try them"
        said.append(f"these seemed to matter less, and {why}: {listed(untried)}")
    return Bottlenecks(
        status="optimal" if is_proven else "feasible",
        explanation="; ".join([*said, *study.remarks]),
        bottleneck=winner.name if winner else None,
        cost=to_plain(base.levels[0]),
        _rows=rows,
    )


def _outcome(base: Checked, solver: ShopSolver, is_base_optimal: bool) -> Row:
    """A gain is proven only if both costs are."""
    counted = {name for level in base.shop.objective for name in level}
    names = [name for name in base.measures if name != "earliness" or name in counted]
    if (checked := solver.best()) is None:
        status = "unsolvable" if solver.is_impossible else "unknown"
        return {"gain": None, "status": status, **dict.fromkeys(map(str, names))}
    return {
        "gain": to_plain(base.levels[0] - checked.levels[0]),
        "status": "optimal" if is_base_optimal and solver.is_optimal() else "feasible",
        **{str(name): to_plain(checked.measures[name]) for name in names},
    }


def _finding(base: Checked, best: Checked | None, winner: _Change | None) -> str:
    if best and winner:
        for level in base.shop.objective:
            old, new = weigh(level, base.measures), weigh(level, best.measures)
            if old != new:
                what = " + ".join(level) if set(level.values()) == {1} else "the objective"
                fall = f"{what} from {format_number(old)} to {format_number(new)}"
                return f"{winner.name} is the bottleneck: {winner.text} takes {fall}"
    return f"none of these changes alone lowers the cost of {format_number(base.levels[0])}"


class _Suspects:
    """A shop's resources and items, ranked by their load and by how long they held orders up."""

    def __init__(self, shop: Shop, checked: Checked) -> None:
        self._shop, self._end = shop, max(checked.finishes.values())
        self._now = checked.shop.rescheduling.now if checked.shop.rescheduling else 0
        schedule = report(checked)
        self._loads = {str(row["machine"]): row["utilisation"] for row in schedule.rows("machines")}
        orders = schedule.rows("orders")
        counts_lateness = shop.objective[0].keys() & {"tardiness", "late_orders"}
        late = [row for row in orders if row["minutes_late"] and counts_lateness]
        self._delays: Counter[str] = Counter()
        for row in late or orders:
            self._delays[str(row["held_up_by"])] += row["held_up_minutes"]

    def evidence(self, change: _Change) -> Row:
        load = self._loads[change.name] if change.kind == "resource" else None
        return {"utilisation": load, "held_up_minutes": self._delays[change.name]}

    def changes(self) -> list[_Change]:
        """The likeliest first."""
        shop = self._shop
        modes = (mode for operation in shop.operations.values() for mode in operation.modes)
        used = {name for mode in modes for name in mode.resources}
        used |= {n for c in shop.changeovers for crew in (c.crew, *c.other_crews) for n, _ in crew}
        materials = [m for operation in shop.operations.values() for m in operation.materials]
        suspects = [(name, True) for name in shop.resources if name in used]
        suspects += dict.fromkeys((m.item, False) for m in materials if m.uses)
        # A queue often forms at the first machine and not at the busiest, so the two take turns.
        by_delay = sorted(suspects, key=lambda suspect: -self._delays[suspect[0]])
        by_load = sorted(suspects, key=lambda s: -(self._loads[s[0]] or 0) if s[1] else 1)
        by_delay = [suspect for suspect in by_delay if self._delays[suspect[0]]]
        ranked = dict.fromkeys(filter(None, chain(*zip_longest(by_load, by_delay))))
        found = [
            (rank + _SECOND_CHANGE_PLACES * number, change)
            for rank, (name, is_resource) in enumerate(ranked)
            for number, change in enumerate(
                self._more_of_resource(shop.resources[name])
                if is_resource
                else self._more_of_item(name, [m.uses for m in materials if m.item == name])
            )
        ]
        return [change for _, change in sorted(found, key=lambda pair: pair[0])]

    def _more_of_item(self, item: str, uses: list[Exact]) -> Iterator[_Change]:
        shop, now = self._shop, self._now
        if sum(r.quantity for r in shop.stock if r.item == item and not r.available) >= sum(uses):
            return
        if any(r.item == item and r.available > now for r in shop.stock):
            stock = tuple(
                r._replace(available=min(r.available, now)) if r.item == item else r
                for r in shop.stock
            )
            yield _Change(item, "item", "all deliveries now", replace(shop, stock=stock))
        more = replace(shop, stock=(*shop.stock, Receipt(item, max(uses), now)))
        yield _Change(item, "item", f"{format_number(max(uses))} more in stock", more)

    def _more_of_resource(self, resource: Resource) -> Iterator[_Change]:
        def change(text: str, changed: Resource) -> _Change:
            resources = FrozenDict(self._shop.resources | {resource.name: changed})
            return _Change(
                resource.name, "resource", text, replace(self._shop, resources=resources)
            )

        shifts = resource.shifts and tuple(
            shift._replace(capacity=shift.capacity and shift.capacity + 1)
            for shift in resource.shifts
        )
        yield change(
            "one more unit", resource._replace(capacity=resource.capacity + 1, shifts=shifts)
        )
        for text, on_days_off in ("each working day", False), ("each day off", True):
            if resource.shifts and (
                added := tuple(self._more_shifts(resource.shifts, on_days_off))
            ):
                longer = resource._replace(shifts=resource.shifts + added)
                yield change(f"one more shift {text}", longer)
                break

    def _more_shifts(self, shifts: tuple[Shift, ...], on_days_off: bool) -> Iterator[Shift]:
        """Until the schedule ends: after each day's last shift, or where the first would be."""

        def on(day: date) -> list[Shift]:
            return [s for s in shifts if (s.day == day if s.day else s.weekday == day.weekday())]

        clock = self._shop.clock
        first, last = clock.moment(self._now), clock.moment(self._end)
        assert isinstance(first, datetime)
        assert isinstance(last, datetime)
        for number in range((last.date() - first.date()).days + 1):
            day = first.date() + timedelta(days=number)
            if bool(on(day)) == on_days_off:
                continue
            start = max((s.end for s in on(day)), default=min(s.start for s in shifts))
            opens = (DAY_MINUTES + s.start for s in on(day + timedelta(days=1)))
            end, midnight = min([start + _SHIFT_MINUTES, *opens]), datetime.combine(day, time())
            # The past stays as it was.
            start = max(start, (first.replace(tzinfo=None) - midnight) // MINUTE)
            if start < end:
                days, start_of_day = divmod(start, DAY_MINUTES)
                day += timedelta(days=days)
                yield Shift(day.weekday(), start_of_day, start_of_day + end - start, None, day)
