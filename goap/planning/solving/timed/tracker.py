"""What a solve of a timed problem has established. A plan gets in only through the verifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from goap.core.errors import InternalError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact
from goap.core.plan import Plan, Step, WrittenStep
from goap.core.result import Failure
from goap.planning.model.problem import Problem
from goap.planning.validate.timed.base import TimedReplay
from goap.planning.validate.timed.verdicts import replay_for


class Booking(NamedTuple):
    """A step of a candidate plan. With no `end`, it lasts as long as its action says."""

    step: Step
    start: Exact
    end: Exact | None


class TimedTracker:
    """The replay of the best valid plan, and the ranks that no plan can beat."""

    def __init__(
        self, problem: Problem, watchdog: Callable[[], None], on_better: Callable[[], None]
    ) -> None:
        self.problem, self._watchdog, self._on_better = problem, watchdog, on_better
        self.best: TimedReplay | None = None
        self.plan: Plan | None = None
        self.lower_bound: tuple[Exact, ...] = (0,)
        """Compared rank by rank. It may be shorter than the objective."""
        self.is_proven = False
        """No plan is better than the best; or with none, there is no plan."""

    @property
    def is_settled(self) -> bool:
        levels = self.best.levels if self.best else None
        is_met = levels is not None and levels <= (*self.lower_bound, 0)[: len(levels)]
        return self.is_proven or is_met

    def offer(self, bookings: Iterable[Booking]) -> Failure | None:
        """Raises `UndefinedError` where the problem gives one of the steps no meaning."""
        plan = [
            WrittenStep(step.action, step.args, fields=FrozenDict(start=start, end=end))
            for step, start, end in bookings
        ]
        replay = replay_for(self.problem, self._watchdog)
        failure = replay.run(plan)
        if failure is None and (self.best is None or replay.levels < self.best.levels):
            self.best, self.plan = replay, Plan(tuple(plan))
            self._check_bound()
            self._on_better()
        return failure

    def raise_bound(self, levels: tuple[Exact, ...]) -> None:
        self.lower_bound = max(self.lower_bound, levels)
        self._check_bound()

    def _check_bound(self) -> None:
        if self.best and self.best.levels < self.lower_bound[: len(self.best.levels)]:
            raise InternalError("a verified plan beats the proven bound; a bug in goap")
