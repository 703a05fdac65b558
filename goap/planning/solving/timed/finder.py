"""The searches that look for good timed plans on one rewriting of the problem."""

from __future__ import annotations

import logging
from collections.abc import Iterator

from goap.core.options import Options
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.compilations.snaps import Role, Snaps
from goap.planning.grounding.timed.task import ground_in_time
from goap.planning.search.space import StateSpace
from goap.planning.search.timed.improvement import PlanImprover
from goap.planning.solving.timed.tracker import Booking, TimedTracker

_LOG = logging.getLogger(__name__)


class PlanFinder:
    """Runs the large neighbourhood search, and has its best plans verified."""

    def __init__(self, snaps: Snaps, tracker: TimedTracker, meter: Meter, options: Options) -> None:
        self.timed, self._tracker = ground_in_time(snaps, meter), tracker
        space = StateSpace(self.timed.grounded.task, meter)
        self.improver = PlanImprover(self.timed, space, options.seed)
        self.late_step: Step | None = None
        """Of its best plan, if that misses a window or the deadline."""
        self.has_news = False

    def take_turn(self, work: int) -> None:
        self.has_news |= self.improver.run(work)

    def adopt(self, operators: list[int]) -> None:
        self.improver.adopt(operators)

    def hand_in(self) -> None:
        """Verifying takes as long as many moves, so it is not done for every better plan."""
        if not (self.improver.take_news() or self.has_news):
            return
        self.has_news, plan = False, self.improver.best_plan() or []
        late = [operator for operator, _, _, lateness in plan if lateness]
        self.late_step = self.timed.step(late[0]) if late else None
        if not late and (failure := self._tracker.offer(self._bookings(plan))):
            # The network's orderings should be enough. If they are not, only this plan is lost.
            _LOG.debug("the verifier rejected a timed plan: %s", failure.message)

    def _bookings(self, plan: list[tuple[int, int, int, int]]) -> Iterator[Booking]:
        timed, ends = self.timed, dict[int, list[int]]()
        for operator, time, _, _ in reversed(plan):
            if timed.role[operator] == Role.END:
                ends.setdefault(timed.flag[operator], []).append(time)
        for operator, time, length, _ in plan:
            if timed.role[operator] <= Role.START:
                is_split = timed.role[operator] == Role.START
                end = ends[timed.flag[operator]].pop() if is_split else time + length
                yield Booking(timed.step(operator), timed.time(time), timed.time(end))
