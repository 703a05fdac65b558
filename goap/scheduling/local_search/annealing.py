# distutils: language = c++
"""Simulated annealing on an activity list and its modes, decoded by the serial SGS.

A move shifts an operation past a rival for its machine or crew, shifts a whole job, changes a mode,
or, where waiting can pay, changes the time that an operation aims at. Half of the moves are aimed
at a wait that makes the schedule costly. The list is decoded again from the first change on. Each
round starts from the best list so far and cools by lowering the share of worse moves that it aims
to accept, so it needs no idea of the costs' scale. Rounds double in length, which makes the search
good at any time limit.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.serial_sgs import (
    Choice,
    Placement,
    SerialSGS,
    free_choice,
)
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MOVES,
    SCORE_SIZE,
    TARDINESS,
    VIOLATION,
    PrecedenceData,
)
from cython.cimports.goap.scheduling.local_search.annealing import ActivityList, Pair
from cython.cimports.libc.math import exp
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

FIRST_ROUND_WORK = cython.declare(int64_t, 4_000_000)
LEAST_HEAT = cython.declare(cython.double, 0.15)
MOST_HEAT = cython.declare(cython.double, 0.6)
"""The share of worse moves to accept as a round begins. It doubles after a fruitless round."""
COOLING = cython.declare(cython.double, 3.5)
"""By the round's end, that share has fallen by e to this power."""
ADAPTATION = cython.declare(cython.double, 0.005)
# Percentages of all moves.
AT_A_CONFLICT = cython.declare(cython.int, 50)
OF_A_WHOLE_JOB = cython.declare(cython.int, 40)
OF_A_MODE = cython.declare(cython.int, 30)
SORTS = cython.declare(cython.int, 3)
RETURNS = cython.declare(cython.int, 15)
OF_A_TIME = cython.declare(cython.int, 25)


class SimulatedAnnealing(Engine):
    """The general local search: each step tries one move, and accepts or drops it."""

    def __init__(
        self,
        first: Solution,
        meter: Meter,
        seed: uint64_t,
        order: vector[cython.int],
        chosen: list[tuple[int, int]],
        longest_round: int64_t,
    ) -> None:
        Engine.__init__(self, first, meter, seed)
        size = self.data.size
        meter.hold(400 * size)
        self._sgs = SerialSGS(self.data, meter)
        self._set_aside = vector[cython.int]()
        self._marked, self._mark = vector[int64_t](size, 0), 0
        self._first_of_job = vector[cython.int](self.data.jobs.size(), size)
        self._last_of_job = vector[cython.int](self.data.jobs.size(), 0)
        for operation in range(size):
            job = self.data.operations[operation].job
            self._first_of_job[job] = min(self._first_of_job[job], operation)
            self._last_of_job[job] = operation
        self._temperature = vector[cython.double](SCORE_SIZE, 0)
        self._round_start, self._round_work = meter.work, FIRST_ROUND_WORK
        self._longest_round = max(longest_round, FIRST_ROUND_WORK)

        choices: vector[Choice] = vector[Choice](size, free_choice())
        for index, (mode_id, finish_by) in enumerate(chosen):
            choices[index].mode, choices[index].finish_by = mode_id, finish_by
        self._may_wait = not self.data.features.isdisjoint(["earliness", "batches"])
        self._trial = ActivityList(
            order=order, choices=choices, placements=vector[Placement](size), score=first.score
        )
        self._unchanged = 0
        self._decode_trial()
        self._current, self._best = self._trial, self._trial
        self._solution, self._conflicts = Solution(self.data), vector[Pair]()
        self._solution.copy_from(first)
        self._heat, self._has_improved = LEAST_HEAT, False

    def advance(self) -> cython.int:
        if self.meter.work - self._round_start > self._round_work:
            self._start_round()
        trial, current = cython.address(self._trial), cython.address(self._current)
        trial.order.assign(current.order.begin(), current.order.end())
        trial.choices.assign(current.choices.begin(), current.choices.end())
        self._unchanged = self.data.size
        # Where a hard rule is broken, work may start before what it waits for.
        if current.score.level[VIOLATION] == 0 and self.random_below(100) < SORTS:
            self._sort_by_start()
        else:
            self._mutate()
        if self._unchanged == self.data.size:
            return self.meter.spend(50 + self.data.size)
        self._decode_trial()
        if not self._accepts():
            return 0
        current.order.swap(trial.order)
        current.choices.swap(trial.choices)
        current.placements.swap(trial.placements)
        current.score = trial.score
        self._solution.copy_from(self._sgs.solution)
        self._conflicts.clear()
        if self._sgs.solution.beats(self.best):
            self.best.copy_from(self._sgs.solution)
            self._best, self._has_improved = self._current, True
        return 0

    def _start_round(self) -> cython.int:
        self._round_start = self.meter.work
        self._round_work = min(2 * self._round_work, self._longest_round)
        self._heat = LEAST_HEAT if self._has_improved else min(2 * self._heat, MOST_HEAT)
        self._current, self._has_improved = self._best, False
        self._conflicts.clear()
        return self._solution.copy_from(self.best)

    def _decode_trial(self) -> cython.int:
        """Decode the trial. An unchanged prefix gets the same places, so those are reused."""
        trial = cython.address(self._trial)
        for position in range(self._unchanged):
            trial.placements[position] = self._current.placements[position]
        placements = trial.placements.data()
        self._sgs.schedule(trial.order.data(), trial.choices.data(), placements, self._unchanged)
        trial.score = self._sgs.solution.score
        return 0

    def _accepts(self) -> cython.bint:
        """The Metropolis rule, on the first level that differs, at that level's temperature."""
        for level in range(SCORE_SIZE):
            rise: cython.double = self._trial.score.level[level] - self._current.score.level[level]
            if rise < 0:
                return True
            if rise > 0:
                temperature: cython.double = self._temperature[level] or rise / 4
                chance = exp(-rise / temperature)
                age = (self.meter.work - self._round_start) / cython.cast(
                    cython.double, self._round_work
                )
                aim = self._heat * exp(-COOLING * age)
                # Warmer if the chance was below the aim, and cooler if above.
                self._temperature[level] = temperature * exp(
                    ADAPTATION * (1 - min(chance / aim, 50))
                )
                return self.random_below(1 << 30) < chance * (1 << 30)
        return True

    def _mutate(self) -> cython.int:
        """Make one random move on the trial."""
        size = self.data.size
        position, direction = self.random_below(size), 2 * self.random_below(2) - 1
        if self.data.levels[0].of[MOVES] and self.random_below(100) < RETURNS:
            return self._restore_baseline()
        if self._may_wait and self.random_below(100) < OF_A_TIME:
            self._retime(position)
            if self.random_below(2):
                return 0
        target: cython.int = NONE
        if self.random_below(100) < AT_A_CONFLICT:
            if self._conflicts.empty() or self.random_below(10) == 0:
                self._trace_conflicts()
            if not self._conflicts.empty():
                conflict = self._conflicts[self.random_below(self._conflicts.size())]
                position = conflict.first if direction > 0 else conflict.second
                target = conflict.second if direction > 0 else conflict.first
        if (
            self.random_below(100) < OF_A_MODE
            and self._choose_anew(position)
            and self.random_below(2)
        ):
            return 0
        if target == NONE or self.random_below(3) == 0:
            target = self._rival(position if target == NONE else target, direction)
        if self.random_below(100) < OF_A_WHOLE_JOB:
            job = self.data.operations[self._trial.order[position]].job
            end = self._first_of_job[job] if direction > 0 else self._last_of_job[job]
            position = self._position(end)
            if self.random_below(2):
                target = position + direction * (1 + self.random_below(1 + self.random_below(size)))
        target = min(max(target, 0), size - 1)
        return self._shift(position, target) if target != position else 0

    def _restore_baseline(self) -> cython.int:
        """Give a moved operation the first call on its earlier place."""
        order, placed = self._trial.order.data(), self._solution.placed.data()
        source: cython.int = NONE
        count: cython.int = 0
        for position in range(self.data.size):
            baseline = self.data.operations[order[position]].baseline
            if baseline != NONE and placed[order[position]].mode != baseline:
                count += 1
                # Reservoir sampling: a uniform choice in one pass.
                source = position if self.random_below(count) == 0 else source
        if source == NONE:
            return 0
        start = self.data.modes[self.data.operations[order[source]].baseline].fixed
        self._trial.choices[order[source]].mode = NONE
        self._unchanged = source
        for target in range(source):
            if placed[order[target]].end > start:
                return self._shift(source, target)
        return 0

    def _retime(self, position: cython.int) -> cython.int:
        """Aim the operation there at its due date, at a time near its present one, or at none."""
        operation = self._trial.order[position]
        choice, placed = (
            cython.address(self._trial.choices[operation]),
            self._solution.placed[operation],
        )
        job, mode = (
            self.data.operations[operation].job,
            cython.address(self.data.modes[placed.mode]),
        )
        aim: cython.int = 0
        if self.data.early_weights[job] and self.random_below(2):
            aim = self.data.jobs[job].due
        elif self.random_below(3):
            reach = 1 + self.random_below(1 + mode.duration)
            aim = placed.end + mode.wait + (reach if self.random_below(2) else -reach)
        aim = min(max(aim, 0), NEVER // 2)
        is_floor: cython.bint = self.random_below(2)
        choice.finish_from, choice.finish_by = aim if is_floor else 0, 0 if is_floor else aim
        self._unchanged = min(self._unchanged, position)
        return 0

    def _sort_by_start(self) -> cython.int:
        """The same schedule or nearly, from a list in which neighbours in time are neighbours."""
        order = self._trial.order.data()
        self._conflicts.clear()
        for operation in range(self.data.size):
            placed = self._solution.placed[operation]
            # With transfer lots in hand, work may start before its predecessor does.
            start = placed.start
            arc_start = self.data.predecessor_start.data() + operation
            for i in range(arc_start[0], arc_start[1]):
                start = max(start, self._conflicts[self.data.predecessors[i].operation].first)
            self._conflicts.push_back(Pair(start, operation))
            # Left to itself, an operation tries its earlier place first.
            has_baseline: cython.bint = self.data.modes[placed.mode].baseline != NONE
            self._trial.choices[operation].mode = NONE if has_baseline else placed.mode
        sort(self._conflicts.begin(), self._conflicts.end())
        for position in range(self.data.size):
            order[position] = self._conflicts[position].second
        self._conflicts.clear()
        self._unchanged = 0
        return self.meter.spend(30 * self.data.size)

    def _trace_conflicts(self) -> cython.int:
        """Follow a critical chain back from a costly operation, and note its resource waits."""
        order, placed = self._current.order.data(), self._solution.placed.data()
        modes = self.data.modes.data()
        self._conflicts.clear()
        position = self._costly_position()
        while position > 0:
            operation = order[position]
            own, start = modes + placed[operation].mode, placed[operation].start
            latest = self.data.operations[operation].release - 1
            earlier: cython.int = NONE
            arc_start = self.data.predecessor_start.data() + operation
            for i in range(arc_start[0], arc_start[1]):
                arc = self.data.predecessors[i]
                done = placed[arc.operation].end + modes[placed[arc.operation].mode].wait
                if done + arc.lag > latest:
                    latest, earlier = done + arc.lag, arc.operation
            # The cause is what ended last before its start: a predecessor, or else a rival.
            cause: cython.int = NONE
            for other in range(position - 1, -1, -1):
                rival = placed + order[other]
                mode = modes + rival.mode
                if order[other] == earlier:
                    cause = other if cause == NONE else cause
                elif latest < rival.end <= start and (
                    mode.machine == own.machine != NONE
                    or (mode.first_need < mode.end_need and own.first_need < own.end_need)
                ):
                    latest, cause, earlier = rival.end, other, NONE
                if cause != NONE and latest >= start:
                    break
            self.meter.spend(20 + position)
            if cause != NONE and earlier == NONE:
                self._conflicts.push_back(Pair(cause, position))
            position = cause
        return 0

    def _costly_position(self) -> cython.int:
        """That of an operation past its deadline, or that ends last, or that ends a late job."""
        order, placed = self._current.order.data(), self._solution.placed.data()
        weights = self.data.levels[0]
        chosen = self.random_below(self.data.size)
        count: cython.int = 0
        latest: cython.int = 0
        by_due: cython.bint = weights.of[TARDINESS] > 0 or weights.of[LATE_ORDERS] > 0
        by_end: cython.bint = weights.of[MAKESPAN] > 0 and (not by_due or self.random_below(2) == 0)
        is_broken: cython.bint = self._current.score.level[VIOLATION] > 0
        for position in range(self.data.size):
            operation = order[position]
            job, end = self.data.operations[operation].job, placed[operation].end
            is_costly: cython.bint = end > self.data.jobs[job].deadline
            if by_end and not is_broken:
                count = 0 if end > latest else count
                latest = max(latest, end)
                is_costly = end == latest
            elif operation == self._last_of_job[job] and not is_broken:
                is_costly = not by_due or end > self.data.jobs[job].due
            if is_costly:
                count += 1
                chosen = position if self.random_below(count) == 0 else chosen
        return chosen

    def _choose_anew(self, position: cython.int) -> cython.int:
        """Whether the operation there has anything to choose."""
        operation = self._trial.order[position]
        row = cython.address(self.data.operations[operation])
        choice = cython.address(self._trial.choices[operation])
        count: cython.int = row.end_mode - row.first_mode
        counts_changeovers: cython.bint = False
        for level in self.data.levels:
            counts_changeovers |= level.of[CHANGEOVER_TIME] > 0
        if counts_changeovers and self.random_below(2):
            choice.goes_last = not choice.goes_last
        elif count == 1:
            return False
        elif choice.mode != NONE and self.random_below(2):
            choice.mode = NONE
        else:
            choice.mode = row.first_mode + self.random_below(count - 1)
            choice.mode += choice.mode >= self._solution.placed[operation].mode
        self._unchanged = 0 if row.is_pinned else min(self._unchanged, position)
        return True

    def _rival(self, position: cython.int, direction: cython.int) -> cython.int:
        """The position of one of the next few operations that want the same machine or crew."""
        order, modes = self._trial.order.data(), self.data.modes.data()
        own = modes + self._solution.placed[order[position]].mode
        by_crew: cython.bint = own.first_need < own.end_need and self.random_below(4) == 0
        by_crew = by_crew or own.machine == NONE
        while 0 <= position + direction < self.data.size:
            position += direction
            other = modes + self._solution.placed[order[position]].mode
            is_rival: cython.bint = by_crew and other.first_need < other.end_need
            if (is_rival or other.machine == own.machine) and self.random_below(3) == 0:
                break
        return position

    def _position(self, operation: cython.int) -> cython.int:
        position: cython.int = 0
        while self._trial.order[position] != operation:
            position += 1
        return position

    def _shift(self, source: cython.int, target: cython.int) -> cython.int:
        """Move an operation past `target`, with all on the way that must stay beyond it."""
        order = self._trial.order.data()
        step: cython.int = 1 if target > source else -1
        arcs: cython.pointer[PrecedenceData] = self.data.successors.data()
        start: cython.p_int = self.data.successor_start.data()
        if step < 0:
            arcs, start = self.data.predecessors.data(), self.data.predecessor_start.data()
        # Marked operations depend on the moved one. The others close up, and the marked follow in
        # their old order. A new mark each time saves clearing the old ones.
        self._mark += 1
        self._marked[order[source]] = self._mark
        self._set_aside.clear()
        free = source
        for distance in range((target - source) * step + 1):
            operation = order[source + step * distance]
            if self._marked[operation] == self._mark:
                self._set_aside.push_back(operation)
                for i in range(start[operation], start[operation + 1]):
                    self._marked[arcs[i].operation] = self._mark
            else:
                order[free] = operation
                free += step
        if free != source:
            self._unchanged = min(self._unchanged, source, target)
        for operation in self._set_aside:
            order[free] = operation
            free += step
        return 0
