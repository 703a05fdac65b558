"""`reschedule`: a new schedule for a shop in which something has happened."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any, SupportsFloat

from goap.api.sides import digest
from goap.api.solving import solve
from goap.api.verifying import as_plan
from goap.core.errors import InputError, Place, unknown
from goap.core.numbers import Exact
from goap.core.plan import Plan
from goap.core.result import Result
from goap.core.runtime.meter import Meter
from goap.io.text import PathLike
from goap.scheduling.construct.serial_sgs import SerialSGS
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.encoding.task import NONE
from goap.scheduling.formats import records
from goap.scheduling.formats.cells import CellReader
from goap.scheduling.formats.rescheduling_state import state_at
from goap.scheduling.formats.schedules import (
    WrittenSlot,
    check_marks,
    load_table,
    read_slots,
    read_time,
    with_marks,
)
from goap.scheduling.model.shop import OperationId, Shop
from goap.scheduling.validate.hours import Hours

_SOLVE_OPTIONS = list(inspect.signature(solve).parameters)[1:]


def reschedule(
    shop: Shop,
    previous: Iterable[Any] | Result | PathLike,
    now: str | int | date | datetime,
    *,
    freeze: SupportsFloat | timedelta = 0,
    actuals: Iterable[Mapping[str, Any]] | PathLike = (),
    move_cost: SupportsFloat | None = None,
    **options: Any,
) -> Result:
    """Repair an earlier schedule, moving as little as is worth it.

    The result's cost is what is lost against that schedule, plus `move_cost` for each step moved.
    A gain counts as a negative loss, unless the shop is known not to have changed.

    Args:
        shop: As it is now, with any breakdown as downtime and any rush order among its orders.
        previous: The earlier schedule, its rows, or the file that it was saved in.
        now: Work before this has happened.
        freeze: Minutes from now in which steps keep their places, unless they cannot.
        actuals: Rows, or a file, for the steps that did not go as planned.
        move_cost: In units of the objective. By default half a typical step's length.
        options: As for `solve`.
    """
    shop = as_shop(shop)
    for name in options.keys() - _SOLVE_OPTIONS:
        known = [*inspect.signature(reschedule).parameters, *_SOLVE_OPTIONS]
        raise InputError(unknown("argument", name, known))
    if isinstance(actuals, str | os.PathLike):
        rows = load_table(actuals, "actuals")
    else:
        listed = enumerate(records.rows_of(actuals, "actuals"), 1)
        rows = [records.read_mapping("actuals", n, row, Place()) for n, row in listed]
    previous = as_plan(previous)
    earlier = read_slots(shop, previous)
    if not any(row.slot.key in shop.operations for row in earlier):
        raise InputError("the previous schedule has none of this shop's steps")
    check_marks(shop, earlier)

    given = {"freeze": freeze, "move_cost": move_cost}
    record = records.read_mapping("arguments", 0, given, Place())  # type: ignore[arg-type]
    reader = CellReader([record], shop.clock, ".", shop.date_order)
    minute = _read_now(shop, now)
    price = None if move_cost is None else reader.number(record, "move_cost")
    rescheduling = state_at(shop, earlier, max(minute, 0), rows, price)
    # With no news, a better schedule was there to be had before, and people work from this one.
    has_news = bool(rows) or not _is_up_to_date(previous, earlier, shop, rescheduling.move_cost)
    rescheduling = replace(rescheduling, counts_gains=has_news or not rescheduling.move_cost)
    shop = replace(with_marks(shop, earlier), rescheduling=rescheduling)
    frozen = _frozen(shop, minute + reader.minutes(record, "freeze", 0))
    result = solve(replace(shop, rescheduling=replace(rescheduling, frozen=frozen)), **options)
    return replace(result, explanation="; ".join([result.explanation, *_remarks(shop, minute)]))


def date_of(shop: object, now: str) -> datetime | None:
    """`None` in a shop that has no dates."""
    shop = as_shop(shop)
    moment = shop.clock.moment(_read_now(shop, now))
    return moment if isinstance(moment, datetime) else None


def as_shop(shop: object) -> Shop:
    if not isinstance(shop, Shop):
        raise InputError(f"expected a shop, not {type(shop).__name__}; see goap.load")
    return shop


def _read_now(shop: Shop, now: str | int | date | datetime) -> int:
    minute = read_time(shop, "now", now, "from")
    if minute is None:
        raise InputError("rescheduling needs the present time, as `now`")
    return minute


def _is_up_to_date(schedule: object, rows: list[WrittenSlot], shop: Shop, price: Exact) -> bool:
    """Whether it is known to be made for this shop, and to have passed no good news by."""
    if not isinstance(schedule, Plan):
        return False
    if (source := schedule._source.problem) is None:
        # A file does not say whether a frozen window or a high price held its repair back.
        is_repaired = any(row.as_of is not None for row in rows)
        return not is_repaired and schedule.problem_digest == digest(shop)
    repair = getattr(source, "rescheduling", None)
    was_held_back = repair and repair.counts_gains and (repair.frozen or repair.move_cost > price)
    return not was_held_back and digest(source) == digest(with_marks(shop, rows))


def _remarks(shop: Shop, now: int) -> Iterator[str]:
    """What the search was not asked to do, and what no new schedule can mend."""
    assert shop.rescheduling is not None
    started, hours = shop.rescheduling.started, Hours(shop)
    if not shop.rescheduling.counts_gains and shop.rescheduling.promised:
        yield "the shop has not changed, so gains do not count unless moves cost 0"
    elif shop.objective[1:] and shop.rescheduling.move_cost:
        yield "only the first part of the objective pays for moves"
    if now < 0:
        yield "`now` is before the shop's start"
    if all(key in started and not started[key].remaining for key in shop.operations):
        yield "by `now`, all work is over"
    for key, (slot, mode, remaining, _) in started.items():
        deadline = shop.jobs[key.job].deadline
        if deadline is not None and slot.end is not None and slot.end + mode.wait > deadline:
            yield f"{key} has missed its deadline"
        rest = hours.work(mode.needs, now, remaining) if remaining else None
        windows = list(hours.windows(mode.needs, slot.start, rest[-1][1])) if rest else []
        if len(windows) > 1 and not mode.pausable:
            yield f"{key} may not pause and has to; if it must start afresh, list it as waiting"


def _frozen(shop: Shop, until: int) -> frozenset[OperationId]:
    """The steps planned before then that can still run as planned."""
    assert shop.rescheduling is not None
    planned = shop.rescheduling.planned
    if until <= shop.rescheduling.now:
        return frozenset()
    encoded = next(encodings(shop))
    if encoded.is_evidently_impossible:
        return frozenset()
    starts = {n: planned[key].start for n, key in enumerate(encoded.keys) if key in planned}
    task, structure = encoded.task, encoded.network.structure
    # Steps that are tied by lags or holds keep their places all together, or none is frozen.
    wanted = {structure[n] for n, start in starts.items() if start < until}
    sgs = SerialSGS(ProblemData(task, encoded.network), Meter(float("inf")))
    lengths = {
        mode.operation: mode.duration * (rules.cycle != NONE)
        for mode, rules in zip(task.modes, task.mode_rules, strict=True)
    }
    order = sorted(starts, key=lambda n: (starts[n], -lengths.get(n, 0)))
    while True:
        kept = set(sgs.able_to_stay([n for n in order if structure[n] in wanted]))
        lost = {
            structure[n]
            for n, row in enumerate(task.operations)
            if n not in kept and not row.is_pinned
        }
        if lost.isdisjoint(structure[n] for n in kept):
            return frozenset(encoded.keys[n] for n in kept if starts[n] < until)
        wanted -= lost
