"""How far a model reaches, and what may be claimed of the schedules that reach further.

With shifts, the horizon that is sure to hold a best schedule is too long for a model. So the first
is short, and a proof must also show that no schedule that overruns it can be better.
"""

from __future__ import annotations

from bisect import bisect_left

from goap.core.clock import DAY_MINUTES
from goap.scheduling.encoding.horizon import least_cost_past, sound_horizon
from goap.scheduling.encoding.task import ShopTask
from goap.scheduling.encoding.unrolling import WEEK


class Horizons:
    """The horizons of one task. Costs are those of its first level."""

    def __init__(self, task: ShopTask) -> None:
        self._task, self._sound = task, sound_horizon(task)

    def least_cost_past(self, horizon: int) -> int | None:
        """`None` if no best schedule needs to overrun."""
        is_sound = self._sound is not None and self._sound <= horizon
        return None if is_sound else least_cost_past(self._task, horizon)

    def suffices(self, horizon: int, cost: int | None) -> bool:
        """Whether no schedule needs to overrun, given one of this cost. A tie may win later."""
        past = self.least_cost_past(horizon)
        has_ties = len(self._task.levels) > 1
        return past is None or (cost is not None and cost + has_ties <= past)

    def first_try(self, end: int | None) -> int:
        """It leaves room to rearrange a schedule that ends then. Only calendars make it dear."""
        task = self._task
        if not any(mode.calendar for mode in task.modes):
            return task.horizon
        if end is not None:
            return end + max(end - task.now, DAY_MINUTES)
        modes = (task.modes[row.first_mode] for row in task.operations)
        return task.last_date + WEEK + sum(mode.duration + mode.wait for mode in modes)

    def shortened(self, horizon: int, cost: int | None, end: int | None) -> int:
        """The least that suffices and holds the known schedule, if that is less than `horizon`."""
        horizon = min(horizon, self._task.horizon)
        earlier = range(min(horizon, self._task.now if end is None else end), horizon)
        return earlier.start + bisect_left(earlier, True, key=lambda h: self.suffices(h, cost))
