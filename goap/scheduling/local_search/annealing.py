# distutils: language = c++
"""Simulated annealing on the list of operations and their options. It serves every shop.

A move drags an operation past a rival for its machine or crew, drags a whole job, or changes an
option; half of the moves are aimed at a wait that makes the schedule costly. The list is placed
again from the first change on. Each round starts from the best list so far and cools by lowering
the share of worse moves that it aims to accept, so it needs no idea of the costs' scale. Rounds
double in length, which makes the search good at any time limit.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.serial_sgs import Choice, Placement, SerialSGS
from cython.cimports.goap.scheduling.encoding.calendars import NONE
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
from cython.cimports.goap.scheduling.local_search.annealing import Pair, Recipe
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
OF_AN_OPTION = cython.declare(cython.int, 30)
SORTS = cython.declare(cython.int, 3)
RETURNS = cython.declare(cython.int, 15)


class SimulatedAnnealing(Engine):
    def __init__(
        self,
        first: Solution,
        meter: Meter,
        seed: uint64_t,
        order: vector[cython.int],
        options: vector[cython.int],
        longest_round: int64_t,
    ) -> None:
        Engine.__init__(self, first, meter, seed)
        size = self.plant.size
        meter.hold(400 * size)
        self._placer = SerialSGS(self.plant, meter)
        self._set_aside = vector[cython.int]()
        self._marked, self._mark = vector[int64_t](size, 0), 0
        self._first_of_job = vector[cython.int](self.plant.jobs.size(), size)
        self._last_of_job = vector[cython.int](self.plant.jobs.size(), 0)
        for operation in range(size):
            job = self.plant.operations[operation].job
            self._first_of_job[job] = min(self._first_of_job[job], operation)
            self._last_of_job[job] = operation
        self._temperature = vector[cython.double](SCORE_SIZE, 0)
        self._round_start, self._round_work = meter.work, FIRST_ROUND_WORK
        self._longest_round = max(longest_round, FIRST_ROUND_WORK)

        choices: vector[Choice] = vector[Choice](size, Choice(NONE, False))
        for operation in range(options.size()):
            choices[operation].option = options[operation]
        self._trial = Recipe(order, choices, vector[Placement](size), first.score)
        self._unchanged = 0
        self._try()
        self._current, self._best = self._trial, self._trial
        self._solution, self._conflicts = Solution(self.plant), vector[Pair]()
        self._solution.copy_from(first)
        self._heat, self._has_improved = LEAST_HEAT, False

    def advance(self) -> cython.int:
        if self.meter.work - self._round_start > self._round_work:
            self._start_round()
        trial, current = cython.address(self._trial), cython.address(self._current)
        trial.order.assign(current.order.begin(), current.order.end())
        trial.choices.assign(current.choices.begin(), current.choices.end())
        self._unchanged = self.plant.size
        # Where a hard rule is broken, work may start before what it waits for.
        if current.score.rank[VIOLATION] == 0 and self.below(100) < SORTS:
            self._sort_by_start()
        else:
            self._mutate()
        if self._unchanged == self.plant.size:
            return self.meter.spend(50 + self.plant.size)
        self._try()
        if not self._accepts():
            return 0
        current.order.swap(trial.order)
        current.choices.swap(trial.choices)
        current.placements.swap(trial.placements)
        current.score = trial.score
        self._solution.copy_from(self._placer.solution)
        self._conflicts.clear()
        if self._placer.solution.beats(self.best):
            self.best.copy_from(self._placer.solution)
            self._best, self._has_improved = self._current, True
        return 0

    def _start_round(self) -> cython.int:
        self._round_start = self.meter.work
        self._round_work = min(2 * self._round_work, self._longest_round)
        self._heat = LEAST_HEAT if self._has_improved else min(2 * self._heat, MOST_HEAT)
        self._current, self._has_improved = self._best, False
        self._conflicts.clear()
        return self._solution.copy_from(self.best)

    def _try(self) -> cython.int:
        trial = cython.address(self._trial)
        self._placer.begin(trial.choices.data())
        for position in range(self.plant.size):
            operation = trial.order[position]
            placement = cython.address(trial.placements[position])
            if position < self._unchanged:
                placement[0] = self._current.placements[position]
            else:
                self._placer.find(operation, trial.choices[operation], placement)
            self._placer.commit(operation, placement)
        self._placer.conclude()
        trial.score = self._placer.solution.score
        return 0

    def _accepts(self) -> cython.bint:
        """The first rank that differs decides, at a temperature of its own."""
        for rank in range(SCORE_SIZE):
            rise: cython.double = self._trial.score.rank[rank] - self._current.score.rank[rank]
            if rise < 0:
                return True
            if rise > 0:
                temperature: cython.double = self._temperature[rank] or rise / 4
                chance = exp(-rise / temperature)
                age = (self.meter.work - self._round_start) / cython.cast(
                    cython.double, self._round_work
                )
                aim = self._heat * exp(-COOLING * age)
                self._temperature[rank] = temperature * exp(
                    ADAPTATION * (1 - min(chance / aim, 50))
                )
                return self.below(1 << 30) < chance * (1 << 30)
        return True

    def _mutate(self) -> cython.int:
        size = self.plant.size
        position, direction = self.below(size), 2 * self.below(2) - 1
        if self.plant.ranks[0].of[MOVES] and self.below(100) < RETURNS:
            return self._send_back()
        target: cython.int = NONE
        if self.below(100) < AT_A_CONFLICT:
            if self._conflicts.empty() or self.below(10) == 0:
                self._trace_conflicts()
            if not self._conflicts.empty():
                conflict = self._conflicts[self.below(self._conflicts.size())]
                position = conflict.first if direction > 0 else conflict.second
                target = conflict.second if direction > 0 else conflict.first
        if self.below(100) < OF_AN_OPTION and self._choose_anew(position) and self.below(2):
            return 0
        if target == NONE or self.below(3) == 0:
            target = self._rival(position if target == NONE else target, direction)
        if self.below(100) < OF_A_WHOLE_JOB:
            job = self.plant.operations[self._trial.order[position]].job
            end = self._first_of_job[job] if direction > 0 else self._last_of_job[job]
            position = self._position(end)
            if self.below(2):
                target = position + direction * (1 + self.below(1 + self.below(size)))
        target = min(max(target, 0), size - 1)
        return self._drag(position, target) if target != position else 0

    def _send_back(self) -> cython.int:
        """Give a moved operation the first call on its earlier place."""
        order, placed = self._trial.order.data(), self._solution.placed.data()
        source: cython.int = NONE
        count: cython.int = 0
        for position in range(self.plant.size):
            stay = self.plant.operations[order[position]].stay
            if stay != NONE and placed[order[position]].option != stay:
                count += 1
                source = position if self.below(count) == 0 else source
        if source == NONE:
            return 0
        start = self.plant.options[self.plant.operations[order[source]].stay].fixed
        self._trial.choices[order[source]].option = NONE
        self._unchanged = source
        for target in range(source):
            if placed[order[target]].end > start:
                return self._drag(source, target)
        return 0

    def _sort_by_start(self) -> cython.int:
        """The same schedule or nearly, from a list in which neighbours in time are neighbours."""
        order = self._trial.order.data()
        self._conflicts.clear()
        for operation in range(self.plant.size):
            placed = self._solution.placed[operation]
            self._conflicts.push_back(Pair(placed.start, operation))
            # Left to itself, an operation tries its earlier place first.
            may_stay: cython.bint = self.plant.options[placed.option].stay != NONE
            self._trial.choices[operation].option = NONE if may_stay else placed.option
        sort(self._conflicts.begin(), self._conflicts.end())
        for position in range(self.plant.size):
            order[position] = self._conflicts[position].second
        self._conflicts.clear()
        self._unchanged = 0
        return self.meter.spend(30 * self.plant.size)

    def _trace_conflicts(self) -> cython.int:
        """Walk back from a costly operation through whatever each had to wait for."""
        order, placed = self._current.order.data(), self._solution.placed.data()
        options = self.plant.options.data()
        self._conflicts.clear()
        position = self._costly_position()
        while position > 0:
            operation = order[position]
            own, start = options + placed[operation].option, placed[operation].start
            latest = self.plant.operations[operation].release - 1
            earlier: cython.int = NONE
            link_start = self.plant.earlier_start.data() + operation
            for i in range(link_start[0], link_start[1]):
                link = self.plant.earlier[i]
                done = placed[link.operation].end + options[placed[link.operation].option].wait
                if done + link.lag > latest:
                    latest, earlier = done + link.lag, link.operation
            cause: cython.int = NONE
            for other in range(position - 1, -1, -1):
                rival = placed + order[other]
                way = options + rival.option
                if order[other] == earlier:
                    cause = other if cause == NONE else cause
                elif latest < rival.end <= start and (
                    way.machine == own.machine != NONE
                    or (way.first_need < way.end_need and own.first_need < own.end_need)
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
        """Of an operation past its deadline, or that ends last, or that ends a late job."""
        order, placed = self._current.order.data(), self._solution.placed.data()
        weights = self.plant.ranks[0]
        chosen = self.below(self.plant.size)
        count: cython.int = 0
        latest: cython.int = 0
        by_due: cython.bint = weights.of[TARDINESS] > 0 or weights.of[LATE_ORDERS] > 0
        by_end: cython.bint = weights.of[MAKESPAN] > 0 and (not by_due or self.below(2) == 0)
        is_broken: cython.bint = self._current.score.rank[VIOLATION] > 0
        for position in range(self.plant.size):
            operation = order[position]
            job, end = self.plant.operations[operation].job, placed[operation].end
            is_costly: cython.bint = end > self.plant.jobs[job].deadline
            if by_end and not is_broken:
                count = 0 if end > latest else count
                latest = max(latest, end)
                is_costly = end == latest
            elif operation == self._last_of_job[job] and not is_broken:
                is_costly = not by_due or end > self.plant.jobs[job].due
            if is_costly:
                count += 1
                chosen = position if self.below(count) == 0 else chosen
        return chosen

    def _choose_anew(self, position: cython.int) -> cython.int:
        """Whether the operation there has anything to choose."""
        operation = self._trial.order[position]
        row = cython.address(self.plant.operations[operation])
        choice = cython.address(self._trial.choices[operation])
        count: cython.int = row.end_option - row.first_option
        counts_changeovers: cython.bint = False
        for rank in self.plant.ranks:
            counts_changeovers |= rank.of[CHANGEOVER_TIME] > 0
        if counts_changeovers and self.below(2):
            choice.goes_last = not choice.goes_last
        elif count == 1:
            return False
        elif choice.option != NONE and self.below(2):
            choice.option = NONE
        else:
            choice.option = row.first_option + self.below(count - 1)
            choice.option += choice.option >= self._solution.placed[operation].option
        self._unchanged = 0 if row.is_pinned else min(self._unchanged, position)
        return True

    def _rival(self, position: cython.int, direction: cython.int) -> cython.int:
        """The position of one of the next few operations that want the same machine or crew."""
        order, options = self._trial.order.data(), self.plant.options.data()
        own = options + self._solution.placed[order[position]].option
        by_crew: cython.bint = own.first_need < own.end_need and self.below(4) == 0
        by_crew = by_crew or own.machine == NONE
        while 0 <= position + direction < self.plant.size:
            position += direction
            other = options + self._solution.placed[order[position]].option
            is_rival: cython.bint = by_crew and other.first_need < other.end_need
            if (is_rival or other.machine == own.machine) and self.below(3) == 0:
                break
        return position

    def _position(self, operation: cython.int) -> cython.int:
        position: cython.int = 0
        while self._trial.order[position] != operation:
            position += 1
        return position

    def _drag(self, source: cython.int, target: cython.int) -> cython.int:
        """Move an operation past `target`, with all on the way that must stay beyond it."""
        order = self._trial.order.data()
        step: cython.int = 1 if target > source else -1
        links: cython.pointer[PrecedenceData] = self.plant.later.data()
        start: cython.p_int = self.plant.later_start.data()
        if step < 0:
            links, start = self.plant.earlier.data(), self.plant.earlier_start.data()
        self._mark += 1
        self._marked[order[source]] = self._mark
        self._set_aside.clear()
        free = source
        for distance in range((target - source) * step + 1):
            operation = order[source + step * distance]
            if self._marked[operation] == self._mark:
                self._set_aside.push_back(operation)
                for i in range(start[operation], start[operation + 1]):
                    self._marked[links[i].operation] = self._mark
            else:
                order[free] = operation
                free += step
        if free != source:
            self._unchanged = min(self._unchanged, source, target)
        for operation in self._set_aside:
            order[free] = operation
            free += step
        return 0
