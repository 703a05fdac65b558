"""From a domain's problem to a result whose status can be relied on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from goap.core.errors import InputError
from goap.core.numbers import to_plain
from goap.core.options import STOPS, Options, limit_that_stops
from goap.core.result import Limit, Progress, Result, Stats, Status
from goap.core.runtime.meter import LimitError, Meter
from goap.planning.compilations.soft_goals import with_hard_goals_only
from goap.planning.explain.unsolvable import explain_unsolvable, name_shortage, remark_on_outputs
from goap.planning.grounding import Grounded, ground
from goap.planning.grounding.graph import UNDEFINED
from goap.planning.grounding.tables import TooLargeError
from goap.planning.model.problem import Problem
from goap.planning.solving.optimal import plain_heuristic
from goap.planning.solving.portfolio import Portfolio
from goap.planning.solving.tracker import SolutionTracker
from goap.planning.validate.state import State, UndefinedError

_VERIFYING_GRACE_SECONDS = 0.5
"""So that a plan found just before the time limit is not lost for want of its check."""
_SLOW_TO_FREE_BYTES = 2**28
CELLS_BEFORE_LIFTING = 10_000_000
"""Once grounding has come to so many arguments, a search that does without it is tried."""


class DomainSolver:
    """One solve of a domain: it grounds, runs the portfolio, and decides the status."""

    def __init__(self, problem: Problem, options: Options) -> None:
        self._problem = problem
        self._options = options
        self._meter = Meter(
            options.seconds, options.max_bytes, options.max_expansions, self._report
        )
        self._tracker = SolutionTracker(problem, self._watchdog, self._report)
        self._phase: Literal["grounding", "searching"] = "grounding"
        self._grounding_seconds: float | None = None
        self._ground_actions = 0
        self._portfolio: Portfolio | None = None
        self._why_unsolvable: str | None = None
        self._is_too_large = False
        self._skipped: UndefinedError | None = None

    def run(self) -> Result:
        try:
            stopped_by = limit_that_stops(self._search_until_settled)
        except UndefinedError as error:
            raise InputError(error.reason, error.place) from error.__cause__
        finally:
            self._release()
        return self._result(stopped_by)

    def _search_until_settled(self) -> None:
        while True:
            try:
                grounded = self._search()
            except UndefinedError as error:
                if self._skipped or not self._problem.skips_undefined:
                    raise
                # Searching strictly first is what lets the result say that steps were left out.
                self._skipped = UndefinedError(error.reason, error.place)
                continue
            tracker = self._tracker
            if tracker.best is None or tracker.is_optimal or self._options.mode == "fast":
                return
            # The search ended, but on costs that it had to round. Finer units may settle it.
            if grounded is None or grounded.cost_denominator == tracker.cost_denominator:
                return

    def _search(self) -> Grounded | None:
        problem, meter, tracker = self._problem, self._meter, self._tracker
        meter.check()
        self._portfolio = None
        if (grounded := self._ground()) is None:
            return None
        for part in grounded.goal_parts:
            if part.node == UNDEFINED:
                State(problem, watchdog=self._watchdog).evaluate(part.condition, part.bindings)
        portfolio = self._portfolio = Portfolio(grounded, tracker, meter, self._options)
        self._phase, self._ground_actions = "searching", len(grounded.original)
        self._grounding_seconds = self._grounding_seconds or meter.elapsed
        portfolio.run()

        exhausted, shortage = portfolio.exhausted, portfolio.shortage
        if tracker.best is None and (proof := shortage or exhausted) is not None:
            if self._skipped:
                raise self._skipped
            path = None if exhausted is None else exhausted.path_to_undefined_goal()
            if path is not None and self._options.undefined_goal != "false":
                tracker.report_undefined(grounded, path, overflow=False)
            # The proof stands even if a limit cuts its explanation short.
            self._why_unsolvable = "no sequence of steps reaches the goal"
            if self._options.explains:
                scarce = name_shortage(shortage.numbers) if shortage else ""
                self._why_unsolvable += scarce
                reason = explain_unsolvable(problem, grounded, proof.blocked, meter)
                self._why_unsolvable = reason + scarce
        return grounded

    def _ground(self) -> Grounded | None:
        """`None` if a plan was found without grounding, and that has to do."""
        tracker, mode = self._tracker, self._options.mode
        attempt = partial(
            ground,
            with_hard_goals_only(self._problem),
            self._meter,
            skips_undefined=self._skipped is not None,
            cost_denominator=tracker.cost_denominator,
        )
        if mode != "optimal" and tracker.best is None:
            held = self._meter.held
            with suppress(TooLargeError):
                return attempt(most_cells=CELLS_BEFORE_LIFTING)
            self._search_lifted()
            self._meter.hold(held - self._meter.held)
            if mode == "fast" and tracker.best is not None:
                return None
        try:
            return attempt()
        except TooLargeError:
            if tracker.best is None:
                raise
            self._is_too_large = True
            return None

    def _search_lifted(self) -> None:
        from goap.planning.search.lifted import search_lifted

        if (steps := search_lifted(self._problem, self._meter)) is not None:
            # It does not look at costs. Grounding decides what an undefined one means.
            with suppress(UndefinedError):
                self._tracker.offer_steps(steps)
            self._tracker.is_verifying = False

    def _watchdog(self) -> None:
        if self._meter.elapsed > self._options.seconds + _VERIFYING_GRACE_SECONDS:
            raise LimitError("time")

    def _report(self) -> None:
        if self._options.progress is not None:
            best = self._tracker.best
            self._options.progress(
                Progress(
                    phase=self._phase,
                    seconds=self._meter.elapsed,
                    expanded=self._meter.expanded,
                    cost=None if best is None else to_plain(best.cost),
                    lower_bound=to_plain(self._tracker.lower_bound),
                    _plan=None if best is None else best.plan,
                )
            )

    def _release(self) -> None:
        """Giving gigabytes back takes long enough to delay the answer, so a thread does it."""
        self._meter.close()
        garbage, self._portfolio = [self._portfolio], None
        if self._meter.held > _SLOW_TO_FREE_BYTES:
            from goap.core.runtime.threads import Threads

            Threads(1).submit(garbage.clear)

    def _result(self, stopped_by: Limit | None) -> Result:
        tracker, meter, best = self._tracker, self._meter, self._tracker.best
        status: Status
        if self._why_unsolvable is not None:
            status, explanation, stopped_by = "unsolvable", self._why_unsolvable, None
        elif tracker.is_optimal:
            status, explanation, stopped_by = "optimal", "no plan is cheaper", None
        elif stopped_by is None:
            status, explanation = "feasible", "this is the first plan found; there may be cheaper"
            mode, heuristic = self._options.mode, self._options.heuristic
            if self._is_too_large:
                explanation = "the problem is too large to ground; there may be cheaper plans"
            elif mode != "fast" and plain_heuristic(heuristic).is_admissible:
                explanation = "the costs are too fine to add exactly; see the lower bound"
            elif mode != "fast":
                explanation = f"the heuristic {heuristic!r} is not admissible; there may be cheaper"
        elif best is None:
            when = "while a plan was being verified" if tracker.is_verifying else "before any plan"
            status, explanation = "unknown", f"{STOPS[stopped_by]} {when}"
            if self._phase == "grounding" and not tracker.is_verifying:
                explanation += ", while the actions were being ground"
        else:
            status, explanation = "feasible", f"{STOPS[stopped_by]} before a plan was proven best"
        if self._skipped:
            explanation += (
                f". As PDDL asks, undefined steps were left out, such as: {self._skipped}"
            )
        seconds = meter.elapsed
        return Result(
            status=status,
            plan=None if best is None else best.plan,
            exact_cost=None if best is None else best.cost,
            lower_bound=None if status == "unsolvable" else to_plain(tracker.lower_bound),
            explanation=explanation,
            missed=() if best is None else best.missed,
            stats=Stats(
                seconds=seconds,
                grounding_seconds=self._grounding_seconds or seconds,
                ground_actions=self._ground_actions,
                expanded=meter.expanded,
                generated=meter.generated,
                stopped_by=stopped_by,
            ),
        )


def solve_domain(problem: Problem, options: Options) -> Result:
    if options.engine != "goap":
        raise InputError(f"the engine `{options.engine}` solves only shops")
    return completed(problem, search_domain(problem, options))


def search_domain(problem: Problem, options: Options) -> Result:
    """Unless the problem is timed, the plan comes without times."""
    if problem.timing:
        from goap.planning.solving.timed.solver import TimedSolver

        return TimedSolver(problem, options).run()
    if not (problem.unknown or problem.trajectory):
        return DomainSolver(problem, options).run()
    from goap.planning.solving.assumptions import solve_on_assumptions

    return solve_on_assumptions(problem, options, search_domain)


def completed(problem: Problem, result: Result) -> Result:
    """With the assumptions that its plan rests on, and its steps' times."""
    if problem.amendment and problem.amendment.proposals:
        from goap.planning.solving.assumptions import resting_on

        taken = (step.action for step in result.plan or ())
        result = resting_on(result, problem.amendment.assumptions(taken))
    if any(action.adds for action in problem.actions.values()):
        from goap.planning.solving.assumptions import with_no_new_objects

        result = with_no_new_objects(problem, result)
    if result.status == "unsolvable" and problem.learned:
        result = replace(result, explanation=result.explanation + remark_on_outputs(problem))
    if result.plan is None or problem.timing or not problem.has_durations:
        return result
    from goap.planning.solving.deordering import in_parallel
    from goap.planning.validate.plans import as_assumed

    timed = in_parallel(as_assumed(problem, result.plan), result.plan)
    return replace(result, plan=replace(timed, _guesses=result.plan._guesses))
