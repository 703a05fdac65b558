"""How far ahead a shop's shifts are unrolled."""

from __future__ import annotations

from collections.abc import Iterator

from goap.core.clock import DAY_MINUTES
from goap.core.errors import InputError
from goap.core.limits import MAX_CALENDAR_YEARS
from goap.scheduling.encoding.encoder import EncodedShop, last_date
from goap.scheduling.encoding.task import NEVER, NONE, ShopTask
from goap.scheduling.encoding.unrolling import WEEK, YEAR
from goap.scheduling.model.shop import Shop

_A_YEAR_AND_MORE = 55 * 7 * DAY_MINUTES
LONGEST = MAX_CALENDAR_YEARS * 366 * DAY_MINUTES


def encodings(shop: Shop) -> Iterator[EncodedShop]:
    """With ever longer horizons, for as long as the caller asks for another.

    The first reaches a year past the last date in the shop. From that date on every year has the
    same windows, daylight saving included, so work that fits in none of them never will.
    """
    resources = shop.resources.values()
    if all(resource.shifts is None for resource in resources):
        yield EncodedShop(shop, NEVER)
    else:
        horizon = last_date(shop) + _A_YEAR_AND_MORE
        while horizon < LONGEST:
            yield EncodedShop(shop, horizon)
            horizon *= 4
        yield EncodedShop(shop, LONGEST)
    raise InputError(f"the shop's work reaches past the limit of {MAX_CALENDAR_YEARS} years")


def sufficient_horizon(task: ShopTask) -> int:
    """If there is any schedule, a best one has all its work over by then.

    After the last date, a minute in which no work, wait or positive lag goes on can be cut out of
    a schedule: no rule breaks and no cost rises. With shifts, that holds for a whole week.
    """
    gap = 0 if task.horizon == NEVER else WEEK
    weekly = [0] * len(task.windows)
    for number, windows in enumerate(task.windows if gap else ()):
        year = windows.clip(task.horizon - YEAR, task.horizon)
        weekly[number] = int((year[:, 1] - year[:, 0]).sum()) * WEEK // YEAR
    spans = dict.fromkeys([NONE, *range(len(task.operations))], 0)
    for mode in task.modes:
        # Work in a calendar that ends is over by the last date.
        weeks = mode.duration // weekly[mode.calendar] + 2 if weekly[mode.calendar] else 0
        span = (weeks * WEEK if gap else mode.duration) + mode.wait + gap
        spans[mode.operation] = max(spans[mode.operation], span)
    changeovers = spans.pop(NONE) * len(task.operations)
    lags = sum(row[-1] + gap for row in [*task.precedences, *task.lags] if row[-1] > 0)
    latest = max([task.last_date, *(row.release for row in task.operations)])
    return latest + sum(spans.values()) + changeovers + lags


def sound_horizon(task: ShopTask) -> int | None:
    """The sufficient horizon, if its argument holds and the shifts are unrolled that far."""
    is_exact = task.are_weeks_alike or task.horizon in (NEVER, LONGEST)
    return horizon if is_exact and (horizon := sufficient_horizon(task)) <= task.horizon else None


def least_cost_past_horizon(task: ShopTask) -> int | None:
    """A bound on the first level of schedules that overrun. `None` if no best schedule needs to."""
    return least_cost_past(task, task.horizon) if sound_horizon(task) is None else None


def least_cost_past(task: ShopTask, horizon: int) -> int | None:
    """A bound on the first level of schedules with work after then. `None` if deadlines bar it."""
    makespan, tardiness, late_orders, flow_time, *_ = task.levels[0]
    unfinished, end = {row.job for row in task.operations}, horizon + 1
    costs = [
        makespan * end
        + flow_time * (end - job.release)
        + (tardiness * task.weights[number] * (end - job.due) + late_orders) * (end > job.due)
        for number, job in enumerate(task.jobs)
        if number in unfinished and job.deadline >= end
    ]
    return max(0, min(costs) - task.promised) if costs else None
