"""Which searches each mode runs, in rounds, and what their results mean.

Rounds are measured in work and not in time, so the same task always gives the same plan.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from goap.core.options import Options
from goap.core.runtime.meter import Meter
from goap.planning.compilations.soft_goals import with_hard_goals_only
from goap.planning.grounding import Grounded
from goap.planning.grounding.features import Feature
from goap.planning.grounding.symmetry import Symmetries
from goap.planning.heuristics.hmax import HMax
from goap.planning.search.base import Search
from goap.planning.search.symmetry import Symmetry
from goap.planning.solving.improving import ImprovingWorker, ImprovingWorkers
from goap.planning.solving.optimal import BeamWorker, OptimalWorkers
from goap.planning.solving.satisficing import SatisficingWorkers
from goap.planning.solving.tracker import SolutionTracker
from goap.planning.solving.workers import SearchWorker, SharedBounds, run_in_turn, run_together

if TYPE_CHECKING:
    from goap.planning.solving.shortages import Shortage, ShortageProver

WORK_BEFORE_SYMMETRY, WORK_BEFORE_THREADS = 6_000_000, 30_000_000
SHORTEST_TURN, _LONGEST_TURN = 2_000_000, 150_000_000
"""A few milliseconds, and a few tenths of a second."""
TURN_FOR_A_STEP = 60_000
"""A few times what the verifier takes, in the searches' work."""
_TURNS_TO_DOUBLE = 24
"""Turns grow with the work since the last better plan: threads wait less after long ones."""
_HEAD_START_ESTIMATES = 2000
"""One A* estimate can cost hundreds of greedy ones, so it waits this long for a first plan."""
_PROVING_BEFORE_A_PLAN, _PROVING_AFTER_A_PLAN = 0.25, 2.0
"""The work that A* gets for each unit of the greedy searches'."""
_FINDING_FOR_A_PROOF = 0.2
_NEAR, _LONG_SHOT = Fraction(3, 4), 0.4
WORK_BEFORE_COUNTING, _COUNTING_SECONDS, _COUNTING_SHARE = 60_000_000, 1.0, 0.1
"""It gets so long at most, and that share of the time limit."""
WORK_BEFORE_SHORTAGES = 8_000_000
_EARLY_SHORTAGES, _LATER_SHORTAGES = 16_000_000, 0.08
"""Until a plan is found, they get up to the first, and that share of the searches' work."""


class UndefinedGoalError(Exception):
    """The goal is undefined in a reachable state. The one argument is the steps to that state."""


class Portfolio:
    """Runs the satisficing and optimal searches of one ground task until it is settled."""

    def __init__(
        self, grounded: Grounded, tracker: SolutionTracker, meter: Meter, options: Options
    ) -> None:
        self._grounded, self._task = grounded, grounded.task
        self._tracker, self._meter, self._options = tracker, meter, options
        self._satisficing = SatisficingWorkers(self._task, meter)
        self._optimal = OptimalWorkers(options.heuristic, self._task, meter)
        self._improving = ImprovingWorkers(self._task, meter)
        self._beam = BeamWorker(self._task, meter)
        self._has_counted = False
        self._proven_ticks = 0
        """By the searches. The counting has a time limit, so its bound may not steer them."""
        self._plan: list[int] | None = None
        self._is_polished = False
        """The best plan so far is a better one from an `ImprovingWorker`."""
        self._symmetries: Symmetries | None = None
        self._may_find_symmetry = self._task.features <= Symmetry.supports
        # Users' callables need not be safe in threads, and expansions are counted one by one.
        self._may_use_threads = not grounded.callbacks.calls and options.max_expansions is None
        self.exhausted: Search | None = None
        """The search that ran out of states. Its `lower_bound` says what that proves of a plan."""
        self.shortage: Shortage | None = None
        """A proof that there is no plan, from some of the numbers alone."""
        self._shortages: ShortageProver | None = None

    def run(self) -> None:
        tracker, meter = self._tracker, self._meter
        if self._options.mode != "optimal":
            estimate = HMax(self._satisficing.first.space).at_start()
            tracker.raise_bound(self._grounded.units.join(estimate or 0, 0))
        incumbent, since = None, meter.work
        while not self._is_over():
            if tracker.best is not incumbent:
                if incumbent is None or not self._is_polished:
                    since = meter.work
                    self._satisficing.seek_cheaper()
                incumbent = tracker.best
            self._look_for_symmetry()
            if self._count_operators():
                return
            self._satisficing.recruit()
            if self._options.mode != "optimal" or (incumbent and self._uses_numeric_bounds()):
                self._improving.recruit(has_plan=incumbent is not None)
            turn = min((meter.work - since) // _TURNS_TO_DOUBLE, _LONGEST_TURN)
            shortest = max(SHORTEST_TURN, self._turn_worth_verifying())
            self._run_round(self._workers_for_a_round(max(turn, shortest)))
            if meter.work >= WORK_BEFORE_SHORTAGES and not self._is_over():
                self._look_for_shortage(min(meter.work // 2, _EARLY_SHORTAGES))

    def _turn_worth_verifying(self) -> int:
        """Local search may have a better plan after every turn, and each must be verified."""
        if self._plan is None or not self._is_polished:
            return 0
        return len(self._plan) * self._work_to_verify_a_step

    @cached_property
    def _work_to_verify_a_step(self) -> int:
        conjuncts = len(self._task.conjuncts(self._task.constraints))
        return TURN_FOR_A_STEP + TURN_FOR_A_STEP // 10 * conjuncts

    def _is_over(self) -> bool:
        has_enough = self._options.mode == "fast" and self._tracker.best is not None
        is_proven = self.exhausted is not None or self.shortage is not None
        return has_enough or is_proven or self._tracker.is_optimal

    def _look_for_shortage(self, early_work: int) -> None:
        if self._tracker.best is not None or not self._grounded.layout.number_word:
            self._shortages = None
            return
        if self._shortages is None:
            from goap.planning.solving.shortages import ShortageProver

            problem = with_hard_goals_only(self._tracker.problem)
            self._shortages = ShortageProver(problem, self._grounded, self._meter, self._options)
        self.shortage = self._shortages.run(early_work + int(_LATER_SHORTAGES * self._meter.work))

    def _count_operators(self) -> bool:
        """Once, when there is a plan to prove. True if that does it."""
        tracker, meter = self._tracker, self._meter
        if self._has_counted or tracker.best is None or not self._uses_numeric_bounds():
            return False
        from goap.planning.heuristics.operator_counting import counting_program

        self._has_counted = True
        if program := counting_program(self._task, meter.fork()):
            from goap.planning.solving.integer_programs import lower_bound

            seconds = min(_COUNTING_SECONDS, _COUNTING_SHARE * self._options.seconds)
            tracker.raise_bound(self._grounded.units.join(lower_bound(program, seconds, meter), 0))
        return tracker.is_optimal

    def _uses_numeric_bounds(self) -> bool:
        """On a task with numbers that takes a while, unless the user has chosen a heuristic."""
        is_free = self._options.heuristic == "auto" and Feature.NUMBERS in self._task.features
        return is_free and self._meter.work >= WORK_BEFORE_COUNTING

    def _look_for_symmetry(self) -> None:
        if not self._may_find_symmetry or self._meter.work < WORK_BEFORE_SYMMETRY:
            return
        self._may_find_symmetry, self._symmetries = False, self._grounded.find_symmetries()
        if self._symmetries:
            # Afresh, or each mirror image that is open by now would be searched from.
            self._optimal = OptimalWorkers(self._options.heuristic, self._task, self._meter)

    def _workers_for_a_round(self, turn: int) -> list[SearchWorker]:
        shares = self._shares()
        largest = max(shares.values())
        for worker, share in shares.items():
            worker.credit += int(turn * share / largest) + 1
            if len(shares) == 1:
                worker.credit = turn
        return [worker for worker in shares if worker.credit > 0]

    def _shares(self) -> dict[SearchWorker, float]:
        """First come the workers that are likeliest to end the search."""
        mode, best = self._options.mode, self._tracker.best
        if mode == "optimal" and not self._uses_numeric_bounds():
            return self._optimal.shares()
        finding = self._satisficing.shares()
        if mode == "optimal":
            # The counting proves a plan that it is given, but finds none.
            finding |= self._improving.shares_after_a_plan() if best else {}
            return self._proving() | _scaled(finding, _FINDING_FOR_A_PROOF / sum(finding.values()))
        if best:
            # Where local search has the best plan and no proof is near, the others are a long shot.
            is_far = self._grounded.units.join(self._proven_ticks, 0) < _NEAR * best.cost
            factor = _LONG_SHOT if self._is_polished and is_far else 1
            others = _scaled(self._proving(), _PROVING_AFTER_A_PLAN) | finding
            return _scaled(others, factor) | self._improving.shares_after_a_plan()
        head_start = _HEAD_START_ESTIMATES * len(self._task.relaxation.conditions.items)
        is_early = sum(worker.meter.work for worker in finding) <= head_start
        finding |= self._improving.shares_before_a_plan()
        if mode == "fast" or is_early:
            return finding
        return finding | _scaled(self._proving(), _PROVING_BEFORE_A_PLAN)

    def _proving(self) -> dict[SearchWorker, float]:
        shares = self._optimal.shares()
        if self._uses_numeric_bounds() and (
            share := self._beam.share(self._meter.work, self._proven_ticks)
        ):
            shares[self._beam] = share
        return shares

    def _run_round(self, workers: list[SearchWorker]) -> None:
        best, meter = self._tracker.best, self._meter
        bound = None if best is None else self._grounded.units.split(best.cost)
        shared = SharedBounds(bound, self._symmetries, self._plan)
        is_worth_threads = len(workers) > 1 and meter.work >= WORK_BEFORE_THREADS
        if is_worth_threads and self._may_use_threads and self._options.thread_count > 1:
            run_together(workers, shared, meter, self._collect, self._options.thread_count)
        else:
            run_in_turn(workers, shared, meter, self._collect)

    def _collect(self, worker: SearchWorker) -> bool:
        """Takes a turn's results. True if there is no more to do."""
        tracker, grounded, search = self._tracker, self._grounded, worker.search
        if search is None:
            return False
        ticks, parts = search.lower_bound()
        tracker.raise_bound(grounded.units.join(ticks, parts))
        self._proven_ticks = max(self._proven_ticks, ticks)
        is_strict = self._options.undefined_goal == "error at once"
        if is_strict and (path := search.path_to_undefined_goal()) is not None:
            raise UndefinedGoalError(grounded.steps(path))
        if worker.undefined is not None:
            if worker.undefined.args[1]:
                # A number that doubles overflows before the shortages have had a turn.
                self._look_for_shortage(_EARLY_SHORTAGES)
                if self.shortage is not None:
                    return True
            tracker.report_undefined(grounded, *worker.undefined.args)
        operators, worker.found = worker.found, None
        if operators is not None:
            best = tracker.best
            tracker.offer(grounded, operators)
            if tracker.best is not best:
                self._plan = operators
                self._is_polished = best is not None and isinstance(worker, ImprovingWorker)
        if search.exhausted and (search.reopens or tracker.best is None):
            self.exhausted = search
        return self._is_over()


def _scaled(shares: dict[SearchWorker, float], factor: float) -> dict[SearchWorker, float]:
    return {worker: share * factor for worker, share in shares.items()}
