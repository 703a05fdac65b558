"""Which searches work on a shop, and how they share the threads.

They run in rounds that are measured in work and not in time, and hear of each other's results only
between rounds. So the same seed, threads and number of steps always give the same schedule.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, wait
from functools import cached_property
from typing import TYPE_CHECKING

from goap.core.runtime.meter import LimitError, Meter
from goap.scheduling.bounds.lower_bound import LowerBound
from goap.scheduling.construct.dispatch import DispatchRules
from goap.scheduling.construct.serial_sgs import SerialSGS
from goap.scheduling.encoding.encoder import EncodedShop
from goap.scheduling.encoding.engine import Engine, Solution
from goap.scheduling.encoding.horizon import LONGEST
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.encoding.resource_constraints import find_resource_constraints
from goap.scheduling.encoding.task import NONE
from goap.scheduling.exact.branch_and_bound import BranchAndBound
from goap.scheduling.features.support import exact_algorithm, supports
from goap.scheduling.local_search.methods import Method, methods_for
from goap.scheduling.local_search.successive_halving import SuccessiveHalving
from goap.scheduling.local_search.worker import Start, Worker

if TYPE_CHECKING:
    from goap.scheduling.exact.learning.search import ClauseLearning

WORK_PER_SECOND = 500_000_000
"""Roughly."""
_FIRST_ROUND_WORK, _MOST_ROUND_WORK = 20_000, 15_000_000
_PROVABLE_OPERATIONS = 60
_PROVABLE_GAP = 0.1
_ROUNDS_PER_BOUNDING = 10
_HOPEFUL_WORK = 6 * WORK_PER_SECOND
_FIRST_TRIAL_PER_OPERATION, _MOST_FIRST_TRIAL = 20_000, 30_000_000
_MAY_NEVER_FIT = {"time lags", "holds", "calendars that end"}
"""Under these, a first schedule may overrun because it is stuck, and not because work is long."""


class ShopSearch:
    """The portfolio for one task: a first schedule, local search, and an exact search.

    Each part runs only if it declares all the task's features.
    """

    def __init__(
        self,
        encoded: EncodedShop,
        new_meter: Callable[[], Meter],
        *,
        seed: int = 0,
        threads: int = 1,
        seconds: float = math.inf,
        work: float | None = None,
        wants_proof: bool = False,
    ) -> None:
        """Local search paces itself to end after so many seconds, or so much work for each thread.

        Every operation has a mode.
        """
        task, network = encoded.task, encoded.network
        self._task, self._new_meter, self._seed = task, new_meter, seed
        self._threads, self._seconds, self._wants_proof = threads, seconds, wants_proof
        self._data, self._rules = ProblemData(task, network), DispatchRules(task, network)
        self._round_work, self._credit = _FIRST_ROUND_WORK, 0.0
        self._exact: BranchAndBound | ClauseLearning | None = None
        self._clock = new_meter()
        self._workers: list[Worker] = []
        self._halving: SuccessiveHalving | None = None
        self._all_work = work or seconds * WORK_PER_SECOND
        self.steps = self.work = 0
        """The steps of all threads, and the work that each has been given."""
        self._bound, self._rounds = LowerBound(self._data, new_meter), 0
        self.lower_bound = 0
        """On the first level."""
        self.is_settled = False
        """Nothing beats `best`; so if that is not feasible, nothing is."""

        self.due_date_cost: int | None = None
        """The first level of the schedule that goes by due date, if that was tried and is valid."""
        self.best = Solution(self._data)
        self._start = Start(self.best)
        self.can_construct = supports(task.features, "serial SGS")
        self._learns = exact_algorithm(task.features) == "clause learning"
        self._can_prove = self._may_claim = exact_algorithm(task.features) is not None
        if self._learns:
            from goap.scheduling.exact.learning.resources import is_small_enough

            self._can_prove = is_small_enough(task)
        if self.can_construct:
            self._construct()
        is_last_try = self._can_prove or task.horizon == LONGEST
        self.needs_longer_horizon: bool = self.best.overruns and not (
            is_last_try and task.features & _MAY_NEVER_FIT
        )
        if not task.operations and self._can_prove:
            self.is_settled, self.lower_bound = True, self.best.levels[0]
        self._settle_by_bound()

    @property
    def is_over(self) -> bool:
        """No further round can change anything."""
        has_engine = self._can_prove or self._methods
        return self.is_settled or self.needs_longer_horizon or not has_engine

    @cached_property
    def _methods(self) -> list[Method]:
        return methods_for(self._task) if self.can_construct and self._task.operations else []

    @property
    def _is_free(self) -> bool:
        return self.best.is_feasible and not any(self.best.levels)

    def _settle_by_bound(self) -> None:
        """This works even in a shop that is too large for an exact search."""
        self.lower_bound = max(self.lower_bound, self._bound.value)
        meets_bound = self.best.is_feasible and self.best.levels == [self.lower_bound]
        if self._may_claim and (meets_bound or self._is_free):
            self.is_settled, self.needs_longer_horizon = True, False

    def _construct(self) -> None:
        """Once there is a schedule, a time limit only cuts the other rules short."""
        sgs = SerialSGS(self._data, self._new_meter())
        try:
            for order, choices in self._starts(sgs):
                self._offer(sgs, order, choices)
                if order is self._rules.by_due_date and not choices and sgs.solution.is_feasible:
                    self.due_date_cost = sgs.solution.levels[0]
                if self._is_free:
                    return
        except LimitError as error:
            if error.args[0] != "time" or not self.best.is_feasible:
                raise

    def _starts(self, sgs: SerialSGS) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
        times = self._rules.just_in_time() if any(self._task.early_weights) else []
        for order in self._rules.all(sgs.able_to_stay):
            yield from [(order, [(NONE, time) for time in times])] if times else ()
            yield order, []
        for modes in self._rules.left_shifts():
            yield self._rules.as_planned(), [(mode, 0) for mode in modes]

    def _offer(self, sgs: SerialSGS, order: list[int], choices: list[tuple[int, int]]) -> bool:
        """Whether the list gives a better schedule, which local search will then start from."""
        chosen: list[tuple[int, ...]] = [(mode, False, 0, time) for mode, time in choices]
        sgs.decode(order, chosen)
        is_better: bool = sgs.solution.beats(self.best)
        if is_better:
            self.best.copy_from(sgs.solution)
            self._start = Start(Solution(self._data), order, chosen)
            self._start.solution.copy_from(self.best)
        return is_better

    def start_from(
        self, placed: dict[int, tuple[int, int]], ends: dict[int, int] | None = None
    ) -> None:
        """Try these operations first, by their start; if that is better, local search begins anew.

        The list is tried with their modes and without. Where waiting can pay, it takes their
        `ends`, or else the due dates, to give the same schedule again.
        """
        task, order = self._task, self._rules.after(placed)
        modes = [placed[n][1] if n in placed else NONE for n in range(len(task.operations))]
        tries = [[(mode, 0) for mode in modes], []]
        if any(task.early_weights):
            tries.append(list(zip(modes, self._rules.just_in_time(), strict=True)))
        if ends:
            finishes = {n: end + task.modes[modes[n]].wait for n, end in ends.items()}
            tries.append([(mode, finishes.get(n, 0)) for n, mode in enumerate(modes)])
        sgs = SerialSGS(self._data, self._new_meter())
        gains = [self._offer(sgs, order, choices) for choices in tries]
        if any(gains):
            self._halving = None

    def run_round(self, most_steps: int, pool: Executor | None = None) -> None:
        """`pool` needs a worker for each thread but this one."""
        engines = self._engines_for_a_round()[:most_steps]
        before = sum(engine.meter.expanded for engine in engines)
        work = self._round_work, most_steps // len(engines)
        others = [pool.submit(engine.run, *work) for engine in engines[1:]] if pool else []
        try:
            self._run_first(engines[0], *work)
        finally:
            wait(others)
            self.steps += sum(engine.meter.expanded for engine in engines) - before
            self._gather(engines)
            self._settle_by_bound()
        for future in others:
            future.result()
        self.work += self._round_work
        self._round_work = min(self._round_work * 5 // 4, _MOST_ROUND_WORK)

    def _run_first(self, engine: Engine | Worker, work: int, steps: int) -> None:
        try:
            engine.run(work, steps)
        except LimitError as error:
            if engine is not self._exact or error.args[0] != "memory" or not self._workers:
                raise
            # There will be no proof, but the schedule can still get better.
            self._can_prove = False

    def _gather(self, engines: list[Engine | Worker]) -> None:
        for engine in engines:
            if engine.best.beats(self.best):
                self.best.copy_from(engine.best)
        exact = self._exact
        if exact is None:
            return
        exact.adopt(self.best)
        self.needs_longer_horizon |= exact.needs_longer_horizon
        self.is_settled = exact.is_finished and not exact.needs_longer_horizon
        if self.best.is_feasible or not self.is_settled:
            self.lower_bound = max(self.lower_bound, exact.lower_bound)
        if not self._can_prove:
            self._exact = None

    def _engines_for_a_round(self) -> list[Engine | Worker]:
        if not self._workers and self._exact is None:
            seeds = (
                (self._seed * 1024 + n + 1) % 2**64
                for n in range(self._threads if self._methods else 0)
            )
            self._workers = [Worker(self._data, self._rules, self._new_meter(), n) for n in seeds]
            if self._can_prove and self._learns:
                from goap.scheduling.exact.learning.search import ClauseLearning

                self._exact = ClauseLearning(self.best, self._new_meter())
            elif self._can_prove:
                constraints = find_resource_constraints(self._task)
                self._exact = BranchAndBound(self.best, self._new_meter(), constraints)
        if self._exact is not None and not self._workers:
            return [self._exact]
        provers = self._provers()
        workers = self._workers[len(provers) :]
        self._halving = self._halving or self._new_halving()
        self._halving.before_round(workers, self._round_work)
        return [*provers, *workers]

    def _provers(self) -> list[Engine]:
        """The engine, if any, that takes the first thread from local search for this round."""
        self._rounds += 1
        is_bounding = self._may_claim and self._rounds >= _ROUNDS_PER_BOUNDING
        bounding = self._bound.engine(self.best) if is_bounding else None
        if bounding and self._rounds % _ROUNDS_PER_BOUNDING == 0:
            return [bounding]
        self._credit += self._proving_share(bool(bounding)) / (2 if self._threads == 1 else 1)
        if self._exact is None or self._credit < 1:
            return []
        self._credit -= 1
        return [self._exact]

    def _proving_share(self, is_bounding: bool) -> float:
        """Of the first thread's rounds. A proof gets them all while it looks within reach."""
        if self._exact is None or self._wants_proof or not self.best.is_feasible:
            return 1
        size, cost = len(self._task.operations), self.best.levels[0]
        is_close = (
            cost - self.lower_bound <= _PROVABLE_GAP * cost and size <= 2 * _PROVABLE_OPERATIONS
        )
        if size <= _PROVABLE_OPERATIONS or is_close or self._exact.meter.work < _MOST_ROUND_WORK:
            return 1 if self._exact.meter.work < _HOPEFUL_WORK else 0.5
        if is_bounding:
            return 0
        return 0.1 if self._exact.meter.work < _HOPEFUL_WORK / 20 else 0.02

    def _new_halving(self) -> SuccessiveHalving:
        clock, began = self._clock, self._clock.elapsed
        seconds = max(self._seconds - began, 1e-3)
        first = min(_FIRST_TRIAL_PER_OPERATION * len(self._task.operations), _MOST_FIRST_TRIAL)
        all_work = self._all_work * (seconds / self._seconds if seconds < self._seconds else 1)
        return SuccessiveHalving(
            self._methods,
            self._workers,
            self._start,
            int(min(first, all_work / 50)) + 1,
            all_work,
            lambda: (clock.elapsed - began) / seconds,
        )
