"""From a timed problem to a result whose status can be relied on.

Three searches take turns, which are measured in work. The classical ones give a first sequence, the
finder times and improves plans, and the prover gives bounds and proofs. Only the prover is
complete.
"""

from __future__ import annotations

from dataclasses import replace

from goap.core.errors import InputError
from goap.core.numbers import to_plain
from goap.core.options import STOPS, Options, limit_that_stops
from goap.core.result import Limit, Progress, Result, Stats, Status
from goap.core.runtime.meter import LimitError, Meter
from goap.planning.compilations.snaps import Role, compressed
from goap.planning.compilations.variants import with_no_deadline
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.solving.timed.finder import PlanFinder
from goap.planning.solving.timed.prover import Prover, unsupported_by_the_prover
from goap.planning.solving.timed.schedules import schedule_of
from goap.planning.solving.timed.sequential import SequentialSearches
from goap.planning.solving.timed.tracker import TimedTracker
from goap.planning.validate.state import UndefinedError

_SHORTEST_TURN, _LONGEST_TURN, _TURNS_TO_DOUBLE = 1_000_000, 100_000_000, 10
_VERIFYING_GRACE_SECONDS = 2
_SMALL_TASK, _WORK_PER_OPERATOR = 200, 1_000_000
"""The prover must ground the problem anew, so on a larger task it waits for so much work."""
_PROVERS_TRIAL, _PROVERS_LATER_SHARE = 300_000_000, 0.05
_WORK_BEFORE_SPLITTING = 1_500_000_000
_MOVES_TO_STALL, _PROVERS_WORK_TO_STALL = 50_000, 1_500_000_000
_EXPLAINING_SECONDS = 10


class TimedSolver:
    """One solve of a timed problem."""

    def __init__(self, problem: Problem, options: Options) -> None:
        assert problem.timing is not None
        self._problem, self._timing, self._options = problem, problem.timing, options
        self._meter = Meter(
            options.seconds, options.max_bytes, options.max_expansions, self._report
        )
        self._tracker = TimedTracker(problem, self._watchdog, self._report)
        self._finders: list[PlanFinder] = []
        self._sequential: SequentialSearches | None = None
        self._prover: Prover | None = None
        self._lacking = unsupported_by_the_prover(problem)
        self._grounding_seconds: float | None = None
        self._provers_work = self._last_gain = 0
        self._has_split = False

    def run(self) -> Result:
        try:
            stopped_by = limit_that_stops(self._search)
            for finder in self._finders:
                limit_that_stops(finder.hand_in)
            return self._result(stopped_by)
        except UndefinedError as error:
            raise InputError(error.reason, error.place) from error.__cause__
        finally:
            self._meter.close()

    def _search(self) -> None:
        meter, tracker = self._meter, self._tracker
        meter.check()
        self._finders = [PlanFinder(compressed(self._problem), tracker, meter, self._options)]
        self._sequential = SequentialSearches(self._finders[0], tracker, meter, self._options)
        self._grounding_seconds, began, best = meter.elapsed, meter.work, None
        while not self._is_over():
            turn = min(max((meter.work - began) // _TURNS_TO_DOUBLE, _SHORTEST_TURN), _LONGEST_TURN)
            self._find(turn)
            if not self._is_over():
                self._prove(turn, meter.work - began)
            if tracker.best is None and self._may_split(meter.work - began):
                self._split_every_action()
            if tracker.best is not best:
                best, self._last_gain = tracker.best, meter.work

    def _find(self, turn: int) -> None:
        assert self._sequential is not None
        for finder in self._finders:
            finder.take_turn(turn)
        if self._finders[0].improver.best_plan() is not None:
            self._sequential.stop_satisficing()
        self._sequential.take_turn(turn)
        for finder in self._finders:
            finder.hand_in()

    def _prove(self, turn: int, work: int) -> None:
        operators, is_wanted = len(self._finders[0].timed.role), self._options.mode == "optimal"
        is_due = is_wanted or operators <= _SMALL_TASK or work >= _WORK_PER_OPERATOR * operators
        if self._prover is None and is_due and not self._lacking:
            self._prover = Prover(self._problem, self._tracker, self._meter)
        if self._prover is None or self._prover.is_over:
            return
        # Once the finder has stalled, the time is better spent here.
        is_promising = self._provers_work < _PROVERS_TRIAL or self._has_stalled()
        share = 4 if is_wanted else 1 if is_promising else _PROVERS_LATER_SHARE
        before = self._meter.work
        self._prover.take_turn(int(turn * share))
        self._provers_work += self._meter.work - before

    def _may_split(self, work: int) -> bool:
        """Compression may have lost every plan."""
        first, actions = self._finders[0], self._problem.actions.values()
        has_moments = any(action.at_start for action in actions)
        is_stuck = first.improver.best_plan() is None
        is_hopeless = work >= _WORK_BEFORE_SPLITTING or first.improver.moves_since_gain > 100
        return has_moments and is_stuck and is_hopeless and not self._has_split

    def _split_every_action(self) -> None:
        self._has_split = True
        names = [name for name, action in self._problem.actions.items() if action.at_start]
        snaps = compressed(self._problem, names)
        if snaps.parts != self._finders[0].timed.snaps.parts:
            self._finders.append(PlanFinder(snaps, self._tracker, self._meter, self._options))

    def _has_stalled(self) -> bool:
        moves = min(finder.improver.moves_since_gain for finder in self._finders)
        return moves > _MOVES_TO_STALL and self._meter.work > 3 * self._last_gain

    def _is_over(self) -> bool:
        tracker, prover = self._tracker, self._prover
        if tracker.is_settled or (tracker.best and self._options.mode == "fast"):
            return True
        if prover and prover.has_found_the_best:
            return True
        is_spent = self._options.mode != "optimal" and self._provers_work > _PROVERS_WORK_TO_STALL
        can_prove = not (
            self._lacking or (prover and prover.is_over) or (is_spent and tracker.best)
        )
        return self._has_stalled() and not can_prove

    def _watchdog(self) -> None:
        if self._meter.elapsed > self._options.seconds + _VERIFYING_GRACE_SECONDS:
            raise LimitError("time")

    def _report(self) -> None:
        if self._options.progress is not None:
            best = self._tracker.best
            self._options.progress(
                Progress(
                    phase="searching" if self._finders else "grounding",
                    seconds=self._meter.elapsed,
                    expanded=self._meter.expanded,
                    cost=to_plain(best.levels[0]) if best else None,
                    lower_bound=to_plain(self._tracker.lower_bound[0]),
                    _plan=self._tracker.plan,
                )
            )

    def _result(self, stopped_by: Limit | None) -> Result:
        tracker, best, meter = self._tracker, self._tracker.best, self._meter
        status: Status = "feasible" if best else "unknown"
        bound = to_plain(tracker.lower_bound[0])
        if tracker.is_settled and best:
            status, explanation, bound = "optimal", "no plan is better", to_plain(best.levels[0])
        elif tracker.is_settled:
            status, explanation = "unsolvable", self._why_unsolvable()
        else:
            explanation = self._why_unproven(stopped_by)
        return Result(
            status=status,
            plan=schedule_of(best) if best else None,
            exact_cost=best.levels[0] if best else None,
            lower_bound=None if status == "unsolvable" else bound,
            explanation=explanation,
            missed=best.missed if best else (),
            stats=Stats(
                seconds=meter.elapsed,
                grounding_seconds=self._grounding_seconds or meter.elapsed,
                ground_actions=sum(
                    int((it.timed.role <= Role.START).sum()) for it in self._finders[:1]
                ),
                expanded=meter.expanded,
                generated=meter.generated,
                stopped_by=None if tracker.is_settled else stopped_by,
            ),
        )

    def _why_unproven(self, stopped_by: Limit | None) -> str:
        lacking = f"; no complete search supports {self._lacking}" if self._lacking else ""
        if self._tracker.best is None:
            reason = STOPS[stopped_by] if stopped_by else "the search gave up"
            late = next(filter(None, (finder.late_step for finder in self._finders)), None)
            remark = f"; in the best try, {late} is too late" if late else ""
            return f"{reason} before any plan{remark}{lacking}"
        if stopped_by:
            return f"{STOPS[stopped_by]} before a plan was proven best{lacking}"
        if self._options.mode == "fast":
            return "this is the first plan found; there may be better"
        if self._prover and self._prover.has_found_the_best:
            return "a plan could be better only by leaving less time between dependent events"
        return f"the search has stopped finding better plans, and has no proof{lacking}"

    def _why_unsolvable(self) -> str:
        timing, plain = self._timing, "no steps reach the goal at any times"
        if not self._options.explains:
            return plain
        reasons: list[str | None] = [None]
        if sequential := self._sequential:
            limit_that_stops(lambda: reasons.append(sequential.why_unsolvable()))
        if reasons[-1] or timing.deadline is None:
            late = next(filter(None, (finder.late_step for finder in self._finders)), None)
            remark = f"; for one, {late} would miss its window" if late else ""
            return reasons[-1] or plain + (_resource_too_small(self._problem) or remark)
        seconds = min(max(self._options.seconds - self._meter.elapsed, 0), _EXPLAINING_SECONDS)
        options = replace(self._options, mode="auto", time_limit=seconds, progress=None)
        soonest = TimedSolver(with_no_deadline(self._problem), options).run()
        if soonest.status == "unsolvable":
            return f"even with no deadline, {soonest.explanation}"
        missed = f"no plan meets the deadline of {timing.text(timing.deadline)}"
        if soonest.exact_cost is None:
            return missed
        which = "that can be met" if soonest.status == "optimal" else "that was found to be met"
        return f"{missed}; the earliest deadline {which} is {timing.text(soonest.exact_cost)}"


def _resource_too_small(problem: Problem) -> str | None:
    for action in problem.actions.values():
        for resource, amount in action.resources:
            if isinstance(resource, ex.Object):
                name, there_is = resource.name, problem.resources.get(resource.name, 1)
                if amount > there_is:
                    return f"; {action.name} needs {amount} of {name}, of which there is {there_is}"
    return None
