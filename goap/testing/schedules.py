"""Claims about a shop. A schedule is read as a state, so that conditions can be written on it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import TypeAlias

from goap.core.display import Source
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.core.progress import with_source
from goap.core.result import Result
from goap.planning.explain.probing import Prober
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ANY_OBJECT, BOOL, INT, NUMBER, Problem, StateTable, Type
from goap.scheduling.model.shop import MEASURES, Shop
from goap.scheduling.solving.checking import check_shop
from goap.scheduling.solving.solver import solve_within
from goap.scheduling.validate.schedule import Checked
from goap.testing.outcomes import Outcome
from goap.testing.property_checks import false_after
from goap.testing.sampling import sample
from goap.testing.varying import Disturbance, ShopRanges, disturbances, disturbed, extremes

Judge: TypeAlias = Callable[[Shop, Result], str | None]
"""What is wrong with a result, if anything."""

_VARIATIONS, _EXTREMES = 15, 6
_OF_AN_ORDER = "start", "finish", "release", "due", "minutes_late"


def hold(shop: Shop, judge: Judge, ranges: ShopRanges, prober: Prober, seed: int) -> Outcome:
    """Never a proof: only the first schedule found for each variation is looked at."""
    tried: dict[tuple[Disturbance, ...], bool] = {}

    def failure(changes: tuple[Disturbance, ...]) -> Outcome | None:
        varied = disturbed(shop, changes)
        result = with_source(solve_within(varied, prober, "fast", 1 / 2), Source(varied))
        if result.status == "unknown":
            return None
        tried[changes] = bool(result)
        if not result and not changes:
            return Outcome(
                "failed", f"there is no schedule at all: {result.explanation}", shop=shop
            )
        if not (fault := judge(varied, result)):
            return None
        cause = " and ".join(change.describe(shop) for change in changes)
        return Outcome("failed", f"if {cause}: {fault}" if cause else fault, shop=varied)

    found = failure(())
    if found is None and ranges:
        found = sample(disturbances(shop, ranges), failure, _VARIATIONS, prober, seed)
    for change in (one for end in (1, 0) for one in islice(extremes(shop, ranges, end), _EXTREMES)):
        if found is None and prober.left:
            found = failure((change,))
    if found is not None:
        return found
    if () not in tried:
        return Outcome("undecided", "the time limit came before any schedule")
    held = sum(tried.values())
    more = f", and of {held - 1} variations within the ranges" if ranges else ""
    more += f"; {len(tried) - held} more have no schedule" if held < len(tried) else ""
    return Outcome("sampled", f"it holds for a schedule of the shop{more}")


def has_a_schedule(shop: Shop, result: Result) -> str | None:
    return None if result else result.explanation


def breaks(condition: ex.Expression, shop: Shop, result: Result) -> str | None:
    if result.plan is None:
        return None
    return false_after(condition, as_state(shop, check_shop(shop, result.plan)[1]))


def as_state(shop: Shop, checked: Checked | None = None) -> Problem:
    """Times are minutes from the shop's start. With no schedule, it has only the names."""
    objects = {
        "order": tuple(shop.jobs),
        "resource": tuple(shop.resources),
        "product": tuple(dict.fromkeys(job.product for job in shop.jobs.values())),
    }
    objects[ANY_OBJECT] = tuple(
        dict.fromkeys(name for members in objects.values() for name in members)
    )
    pair = "order", "resource"
    shapes: dict[str, tuple[tuple[str, ...], str, Value | None]] = {
        **dict.fromkeys(MEASURES, ((), NUMBER, 0)),
        **dict.fromkeys(_OF_AN_ORDER, (("order",), INT, None)),
        "weight": (("order",), NUMBER, None),
        "product_of": (("order",), "product", None),
        "uses": (pair, BOOL, False),
        "start_on": (pair, INT, None),
        "end_on": (pair, INT, None),
    }
    values = _values(checked) if checked else {}
    state = {
        name: StateTable(name, *shape, FrozenDict(values.get(name, {})))
        for name, shape in shapes.items()
    }
    types = FrozenDict({name: Type(name, members) for name, members in objects.items()})
    return Problem(
        shop.name, types, FrozenDict(state), FrozenDict(), FrozenDict(), FrozenDict(), ex.TRUE
    )


def _values(checked: Checked) -> dict[str, dict[tuple[str, ...], Value]]:
    values: dict[str, dict[tuple[str, ...], Value]] = {}

    def put(
        name: str,
        args: tuple[str, ...],
        value: Value | None,
        pick: Callable[..., Value] = max,
    ) -> None:
        table = values.setdefault(name, {})
        if value is not None:
            table[args] = pick(table.get(args, value), value)

    for measure, value in checked.measures.items():
        put(measure, (), value)
    for name, job in checked.shop.jobs.items():
        finish = checked.finishes[name]
        late = 0 if job.due is None else max(finish - job.due, 0)
        own = {"finish": finish, "release": job.release, "due": job.due, "minutes_late": late}
        for column, cell in (own | {"weight": job.weight, "product_of": job.product}).items():
            put(column, (name,), cell)
    for key, booking in checked.bookings.items():
        put("start", (key.job,), booking.start, min)
        hold = booking.mode.hold
        for resource in booking.mode.resources:
            is_held = hold is not None and hold.resource == resource
            put("uses", (key.job, resource), True)
            put("start_on", (key.job, resource), booking.start, min)
            put("end_on", (key.job, resource), booking.held_until if is_held else booking.end)
    return values
