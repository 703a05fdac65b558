"""Which searches work on a shop, and how they share the threads.

They run in rounds that are measured in work and not in time, and hear of each other's results only
between rounds. So the same seed, threads and number of steps always give the same schedule.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, wait

from goap.core.runtime.meter import LimitError, Meter
from goap.scheduling.construct.dispatch import DispatchRules
from goap.scheduling.construct.rcpsp_decoder import MAX_AMOUNT
from goap.scheduling.construct.serial_sgs import SerialSGS
from goap.scheduling.encoding.engine import Engine, Solution
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.encoding.resource_constraints import find_groups
from goap.scheduling.encoding.task import NEVER, NONE, ShopTask
from goap.scheduling.exact.branch_and_bound import BranchAndBound
from goap.scheduling.local_search.annealing import SimulatedAnnealing
from goap.scheduling.local_search.genetic import GeneticSearch
from goap.scheduling.local_search.tabu import TabuSearch

WORK_PER_SECOND = 500_000_000
"""Roughly."""
_FIRST_TURN, _LONGEST_TURN = 20_000, 15_000_000
_PROVABLE_OPERATIONS = 60
_PROVABLE_GAP = 0.1
_HOPEFUL_WORK = 6 * WORK_PER_SECOND
_MOST_PACKED_RESOURCES = 64


class ShopSearch:
    def __init__(
        self,
        task: ShopTask,
        new_meter: Callable[[], Meter],
        *,
        seed: int = 0,
        threads: int = 1,
        seconds: float = 10,
        wants_proof: bool = False,
    ) -> None:
        """`seconds` only hints how long the search will run. Every operation has an option."""
        self._task, self._new_meter, self._seed = task, new_meter, seed
        self._threads, self._seconds, self._wants_proof = threads, seconds, wants_proof
        self._plant, self._rules = ProblemData(task), DispatchRules(task)
        self._turn, self._credit = _FIRST_TURN, 0.0
        self._prover: BranchAndBound | None = None
        self._has_prover_failed = False
        self._improvers: list[Engine] = []
        self.steps = 0
        self.lower_bound = 0
        """On the first rank."""
        self.is_settled = False
        """Nothing beats `best`; so if that is not feasible, nothing is."""

        self.best = Solution(self._plant)
        self._first_order, self._first_options = list[int](), list[int]()
        placer = SerialSGS(self._plant, new_meter())
        starts = [(order, list[int]()) for order in self._rules.all(placer.able_to_stay)]
        starts += ((self._rules.as_planned(), options) for options in self._rules.left_shifts())
        for order, options in starts:
            placer.place_all(order, options)
            if placer.solution.beats(self.best):
                self.best.copy_from(placer.solution)
                self._first_order, self._first_options = order, options
        self.needs_longer_horizon: bool = self.best.overruns
        if not task.operations:
            self.is_settled, self.lower_bound = True, self.best.ranks[0]

    def by_due_date(self) -> Solution:
        placer = SerialSGS(self._plant, self._new_meter())
        placer.place_all(self._rules.by_due_date())
        solution: Solution = placer.solution
        return solution

    def start_from(self, placed: dict[int, tuple[int, int]]) -> None:
        """Local search begins anew, with these operations first, by their start and option."""
        order, options = self._rules.after(placed), [NONE] * len(self._task.operations)
        for operation, (_, option) in placed.items():
            options[operation] = option
        placer = SerialSGS(self._plant, self._new_meter())
        placer.place_all(order, options)
        if placer.solution.beats(self.best):
            self.best.copy_from(placer.solution)
            self._first_order, self._first_options = order, options
            self._improvers = [self._new_improver(n) for n in range(self._threads)]

    def run_round(self, most_steps: int, pool: Executor | None = None) -> None:
        """`pool` needs a worker for each thread but this one."""
        engines = self._engines_for_a_round()[:most_steps]
        before = sum(engine.meter.expanded for engine in engines)
        work = self._turn, most_steps // len(engines)
        others = [pool.submit(engine.run, *work) for engine in engines[1:]] if pool else []
        try:
            self._run_first(engines[0], *work)
        finally:
            wait(others)
            self.steps += sum(engine.meter.expanded for engine in engines) - before
            self._gather(engines)
        for future in others:
            future.result()
        self._turn = min(self._turn * 5 // 4, _LONGEST_TURN)

    def _run_first(self, engine: Engine, work: int, steps: int) -> None:
        try:
            engine.run(work, steps)
        except LimitError as error:
            if engine is not self._prover or error.args[0] != "memory":
                raise
            # There will be no proof, but the schedule can still get better.
            self._has_prover_failed = True

    def _gather(self, engines: list[Engine]) -> None:
        for engine in engines:
            if engine.best.beats(self.best):
                self.best.copy_from(engine.best)
        prover = self._prover
        if prover is None:
            return
        prover.adopt(self.best)
        self.needs_longer_horizon |= prover.needs_longer_horizon
        self.is_settled = prover.is_finished and not prover.needs_longer_horizon
        if self.best.is_feasible or not self.is_settled:
            self.lower_bound = max(self.lower_bound, prover.lower_bound)
        if self._has_prover_failed:
            self._prover = None

    def _engines_for_a_round(self) -> list[Engine]:
        if not self._improvers:
            self._improvers = [self._new_improver(n) for n in range(self._threads)]
            self._prover = BranchAndBound(self.best, self._new_meter(), find_groups(self._task))
        self._credit += self._proving_share() / (2 if self._threads == 1 else 1)
        if self._prover is None or self._credit < 1:
            return self._improvers
        self._credit -= 1
        return [self._prover, *self._improvers[1:]]

    def _proving_share(self) -> float:
        """Of the first thread's rounds. A proof gets them all while it looks within reach."""
        if self._prover is None or self._wants_proof or not self.best.is_feasible:
            return 1
        size, cost = len(self._task.operations), self.best.ranks[0]
        is_close = (
            cost - self.lower_bound <= _PROVABLE_GAP * cost and size <= 2 * _PROVABLE_OPERATIONS
        )
        if size <= _PROVABLE_OPERATIONS or is_close or self._prover.meter.work < _LONGEST_TURN:
            return 1 if self._prover.meter.work < _HOPEFUL_WORK else 0.5
        return 0.1

    def _new_improver(self, number: int) -> Engine:
        task, meter, seed = self._task, self._new_meter(), (self._seed * 1024 + number + 1) % 2**64
        is_plain = (
            len(task.ranks) == 1
            and not any(task.ranks[0][1:])
            and all(job.deadline == NEVER for job in task.jobs)
            and all(o.calendar == 0 and o.fixed == NONE != o.operation for o in task.options)
        )
        largest = max((resource.capacity for resource in task.resources), default=1)
        if is_plain and not task.needs and largest == 1:
            return TabuSearch(self.best, meter, seed)
        is_packable = largest <= MAX_AMOUNT and len(task.resources) <= _MOST_PACKED_RESOURCES
        if is_plain and is_packable and len(task.options) == len(task.operations):
            return GeneticSearch(self.best, meter, seed, self._rules.work_left)
        longest_round = int(min(self._seconds, 3600) * WORK_PER_SECOND / 3)
        return SimulatedAnnealing(
            self.best, meter, seed, self._first_order, self._first_options, longest_round
        )
