"""What a solve has established so far. A plan gets in only through the verifier."""

from __future__ import annotations

from collections.abc import Callable
from math import lcm
from typing import NamedTuple, NoReturn

from goap.core.errors import NOWHERE, InputError, InternalError
from goap.core.numbers import OUTGROWN, Exact
from goap.core.plan import Plan, Step
from goap.planning.grounding import Grounded
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import Replay


class Incumbent(NamedTuple):
    """The best verified plan so far, with its cost and the soft goals that it misses."""

    plan: Plan
    cost: Exact
    missed: tuple[str, ...]


class SolutionTracker:
    """The incumbent and the proven lower bound, which never exceeds its cost."""

    def __init__(
        self, problem: Problem, watchdog: Callable[[], None], on_better: Callable[[], None]
    ) -> None:
        self.problem = problem
        self.watchdog = watchdog
        self.on_better = on_better
        self.best: Incumbent | None = None
        self.lower_bound: Exact = 0
        self.is_verifying = False
        self.cost_denominator = 1
        """Makes every step cost of the plans so far whole."""

    @property
    def is_optimal(self) -> bool:
        return self.best is not None and self.best.cost <= self.lower_bound

    def raise_bound(self, bound: Exact) -> None:
        self.lower_bound = max(self.lower_bound, bound)
        self._check_bound()

    def offer(self, grounded: Grounded, operators: list[int]) -> None:
        self.offer_steps(grounded.steps(operators), bool(grounded.callbacks.calls))

    def offer_steps(self, steps: tuple[Step, ...], has_callables: bool = False) -> None:
        replay = Replay(self.problem, self.watchdog)
        self.is_verifying = True
        failure = replay.run(steps)
        self.is_verifying = False
        if failure:
            raise _disagreement(f"the verifier rejected a plan: {failure.message}", has_callables)
        denominators = (cost.denominator for cost in replay.step_costs)
        self.cost_denominator = lcm(self.cost_denominator, *denominators)
        if self.best is None or replay.cost < self.best.cost:
            missed = tuple(goal.name for goal in replay.missed)
            self.best = Incumbent(Plan(steps), replay.cost, missed)
            self._check_bound()
            self.on_better()

    def report_undefined(
        self, grounded: Grounded, operators: list[int], overflow: bool
    ) -> NoReturn:
        """Replay the path, so that the verifier names the place and the cause."""
        steps = grounded.steps(operators)
        Replay(self.problem, self.watchdog).run(steps)
        where = f"at step {len(steps)} {steps[-1]} or just after" if steps else "in the first state"
        place = self.problem.actions[steps[-1].action].place if steps else NOWHERE
        if overflow:
            raise InputError(f"overflow: {where}, {OUTGROWN}", place)
        if (error := grounded.callbacks.last_error) is not None:
            reason = f"a callable failed {where} with {type(error).__name__}: {error}"
            raise InputError(reason, place) from error
        raise _disagreement(
            f"the search met an undefined step {where}", bool(grounded.callbacks.calls)
        )

    def _check_bound(self) -> None:
        if self.best is not None and self.best.cost < self.lower_bound:
            raise InternalError(
                "a verified plan costs less than the proven bound. Unless a callable gives "
                "different answers for one state, this is a bug in goap."
            )


def _disagreement(what: str, has_callables: bool) -> InternalError:
    if has_callables:
        return InternalError(f"{what}. A callable must give the same answer for the same state.")
    return InternalError(f"{what}. This is a bug in goap; please report it with the problem.")
