# distutils: language = c++
"""Turns a list of operations into a schedule: each in turn takes the first place where it fits.

This is the serial generation scheme (Kolisch, 1996), with gaps filled on machines that have
changeovers too: going between two operations replaces their changeover by two new ones. Pinned
operations are booked first. A list that breaks a hard rule still gets a score, by how far it does.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.serial_sgs import Choice, Placement, Timed, Turn
from cython.cimports.goap.scheduling.encoding.calendars import IMPOSSIBLE, NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import ProblemData
from cython.cimports.goap.scheduling.encoding.profiles import Profiles
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

NO_PLACE = cython.declare(int64_t, 2**24)
"""The violation, in minutes, that an operation or changeover with no place at all counts as."""


class SerialSGS:
    def __init__(self, plant: ProblemData, meter: Meter) -> None:
        self.solution = Solution(plant)
        self._plant, self._meter, self._profiles = plant, meter, Profiles(plant)
        self._turns = vector[vector[Turn]](plant.resources.size())
        self._pinned = [i for i in range(plant.size) if plant.operations[i].is_pinned]
        self._violation = 0

    def place_all(self, order: vector[cython.int], options: list[int] | None = None) -> None:
        choices: vector[Choice] = vector[Choice](self._plant.size, Choice(NONE, False))
        for index, option in enumerate(options or ()):
            choices[index].option = option
        placement = cython.declare(Placement)
        with cython.nogil:
            self.begin(choices.data())
            for operation in order:
                self.find(operation, choices[operation], cython.address(placement))
                self.commit(operation, cython.address(placement))
            self.conclude()

    def able_to_stay(self, order: vector[cython.int]) -> list[int]:
        """Those of the operations that can keep their places, each given the ones before it."""
        choices: vector[Choice] = vector[Choice](self._plant.size, Choice(NONE, False))
        found = cython.declare(Placement)
        self.solution.placed.assign(self._plant.size, Placed(NONE, 0, 0, NONE, NONE))
        self.begin(choices.data())
        kept = []
        for operation in order:
            stay, ready = self._plant.operations[operation].stay, self._ready(operation)
            if self._plant.operations[operation].is_pinned or stay == NONE:
                continue
            if self._probe(stay, ready, NEVER, False, cython.address(found)):
                self.commit(operation, cython.address(found))
                kept.append(operation)
        return kept

    def begin(self, choices: cython.pointer[Choice]) -> cython.int:
        self._violation = 0
        self._profiles.clear()
        for machine in range(self._turns.size()):
            self._turns[machine].clear()
        for operation in self._pinned:
            self._pin(operation, choices[operation].option)
        for machine in range(self._turns.size()):
            product, free = self._plant.resources[machine].width, self._plant.now
            for i in range(self._turns[machine].size()):
                turn = cython.address(self._turns[machine][i])
                changeover = cython.address(turn.changeover)
                changeover.option = self._plant.changeover(machine, product, turn.product)
                hint = self._plant.options[self.solution.placed[turn.operation].option].hint
                if not self._fit(changeover, free, hint, turn.start):
                    changeover.option = IMPOSSIBLE
                self._book(changeover, 1)
                product, free = turn.product, turn.end
        return 0

    def find(
        self, operation: cython.int, choice: Choice, found: cython.pointer[Placement]
    ) -> cython.int:
        """Without a chosen option: its earlier place if that is free, or else the soonest done."""
        row = cython.address(self._plant.operations[operation])
        found.work.option = NONE
        if row.is_pinned:
            return 0
        ready = self._ready(operation)
        option = row.stay if choice.option == NONE else choice.option
        if option != NONE and self._probe(option, ready, NEVER, choice.goes_last, found):
            return 0
        trial = cython.declare(Placement)
        least: int64_t = INT64_MAX
        for option in range(row.first_option, row.end_option):
            way = cython.address(self._plant.options[option])
            latest: cython.int = min(least - 2 * way.duration - way.wait, NEVER)
            if self._probe(option, ready, latest, choice.goes_last, cython.address(trial)):
                # Time that it takes from others counts too, or a busy shop fills with slow work.
                taken = way.duration + self._minutes(trial.before.option)
                price: int64_t = cython.cast(int64_t, trial.work.end) + way.wait + taken
                if price < least:
                    least, found[0] = price, trial
        return 0

    def commit(self, operation: cython.int, placement: cython.pointer[Placement]) -> cython.int:
        row = cython.address(self._plant.operations[operation])
        placed, work = cython.address(self.solution.placed[operation]), placement.work
        if row.is_pinned:
            self._violation += max(0, self._ready(operation) - placed.start)
            return 0
        if work.option == NONE:
            ready = self._ready(operation)
            placed[0] = Placed(row.first_option, ready, ready, NONE, NONE)
            self._violation += NO_PLACE
            return 0
        placed[0] = Placed(work.option, work.start, work.end, NONE, NONE)
        self._book(cython.address(work), 1)
        way = cython.address(self._plant.options[work.option])
        if placement.gap != NONE:
            turns = cython.address(self._turns[way.machine])
            if placement.gap < cython.cast(cython.int, turns.size()):
                self._book(cython.address(turns[0][placement.gap].changeover), -1)
                turns[0][placement.gap].changeover = placement.after
                self._book(cython.address(placement.after), 1)
            self._book(cython.address(placement.before), 1)
            turn = Turn(operation, way.product, work.start, work.end, placement.before)
            turns.insert(turns.begin() + placement.gap, turn)
        self._meter.spend(40 + 2 * self._profiles.work)
        self._profiles.work = 0
        return 0

    def conclude(self) -> cython.int:
        for machine in range(self._turns.size()):
            for turn in self._turns[machine]:
                self._violation += NO_PLACE if turn.changeover.option == IMPOSSIBLE else 0
                self.solution.placed[turn.operation].changeover = turn.changeover.option
                self.solution.placed[turn.operation].changeover_start = turn.changeover.start
        self.solution.evaluate(self._violation)
        return self._meter.spend(50 + 5 * self._plant.size + 5 * self._turns.size())

    def _ready(self, operation: cython.int) -> cython.int:
        ready = self._plant.operations[operation].release
        first, end = self._plant.earlier_start[operation], self._plant.earlier_start[operation + 1]
        for i in range(first, end):
            link = self._plant.earlier[i]
            placed = cython.address(self.solution.placed[link.operation])
            if placed.option == NONE:
                return NEVER
            ready = max(ready, placed.end + self._plant.options[placed.option].wait + link.lag)
        return ready

    def _pin(self, operation: cython.int, preferred: cython.int) -> cython.int:
        """Book it on the first option that is free, and leave its changeover for later."""
        row = cython.address(self._plant.operations[operation])
        count: cython.int = row.end_option - row.first_option
        for i in range(count):
            option = row.first_option + (max(0, preferred - row.first_option) + i) % count
            way = cython.address(self._plant.options[option])
            end = self._plant.finish(option, way.fixed)
            self.solution.placed[operation] = Placed(option, way.fixed, end, NONE, NONE)
            if self._profiles.earliest(option, 0, NEVER) == NEVER:
                continue
            if self._plant.changes_over(way.machine):
                turns = cython.address(self._turns[way.machine])
                gap: cython.size_t = turns.size()
                while gap and turns[0][gap - 1].end > way.fixed:
                    gap -= 1
                if gap < turns.size() and turns[0][gap].start < end:
                    continue
                turn = Turn(operation, way.product, way.fixed, end, Timed(NONE, 0, 0))
                turns.insert(turns.begin() + gap, turn)
            return self._profiles.book(option, way.fixed, end, 1)
        self._violation += NO_PLACE
        return 0

    def _probe(
        self,
        option: cython.int,
        ready: cython.int,
        latest: cython.int,
        goes_last: cython.bint,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """Whether the option can start between `ready` and `latest`. Only then is `found` set."""
        way = cython.address(self._plant.options[option])
        if not self._plant.changes_over(way.machine):
            start = self._profiles.earliest(option, ready, latest)
            if start < NEVER:
                found.work = Timed(option, start, self._plant.finish(option, start))
                found.gap = found.before.option = NONE
            return start < NEVER
        turns = self._turns[way.machine].data()
        count: cython.int = self._turns[way.machine].size()
        first: cython.int = count
        while first and not goes_last and turns[first - 1].start >= ready + way.duration:
            first -= 1
        self._profiles.work += 2 * (count - first)
        for gap in range(first, count + 1):
            free = turns[gap - 1].end if gap else self._plant.now
            if free > latest:
                break
            has_room: cython.bint = gap == count or turns[gap].start - free >= way.duration
            if has_room and self._probe_gap(option, ready, latest, gap, found):
                return True
        return False

    def _probe_gap(
        self,
        option: cython.int,
        ready: cython.int,
        latest: cython.int,
        gap: cython.int,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        way = cython.address(self._plant.options[option])
        turns = self._turns[way.machine].data()
        is_last: cython.bint = gap == cython.cast(cython.int, self._turns[way.machine].size())
        free = turns[gap - 1].end if gap else self._plant.now
        product = turns[gap - 1].product if gap else self._plant.resources[way.machine].width
        before = Timed(self._plant.changeover(way.machine, product, way.product), 0, 0)
        after = Timed(NONE, 0, 0)
        deadline: cython.int = NEVER
        if not is_last:
            deadline = turns[gap].start
            after.option = self._plant.changeover(way.machine, way.product, turns[gap].product)
            start = max(ready, free + self._minutes(before.option))
            end = self._plant.calendars.finish(
                self._plant.resources[way.machine].calendar,
                start,
                way.duration + self._minutes(after.option),
            )
            self._profiles.work += 10
            if end > deadline:
                return False
            self._book(cython.address(turns[gap].changeover), -1)

        latest = min(latest, deadline - way.duration)
        latest = latest if way.fixed == NONE else min(latest, way.fixed)
        fits: cython.bint = self._fit(cython.address(before), free, way.hint, latest)
        if fits:
            start = self._profiles.earliest(option, max(ready, before.end), latest)
            end = self._plant.finish(option, start)
            fits = start < NEVER and self._fit(cython.address(after), end, NONE, deadline)
        if fits:
            found[0] = Placement(Timed(option, start, end), gap, before, after)
        if not is_last:
            self._book(cython.address(turns[gap].changeover), 1)
        return fits

    def _fit(
        self,
        changeover: cython.pointer[Timed],
        time: cython.int,
        hint: cython.int,
        deadline: cython.int,
    ) -> cython.bint:
        """Time it from `time` on. At its old start, it leaves the crew's other work in place."""
        changeover.start = changeover.end = time
        if changeover.option < 0:
            return changeover.option == NONE and time <= deadline
        if hint > time and self._fit(changeover, hint, NONE, deadline) and changeover.start == hint:
            return True
        changeover.start = self._profiles.earliest(changeover.option, time, deadline)
        changeover.end = self._plant.finish(changeover.option, changeover.start)
        return changeover.end <= deadline

    def _minutes(self, changeover: cython.int) -> cython.int:
        return self._plant.options[changeover].duration if changeover >= 0 else 0

    def _book(self, timed: cython.pointer[Timed], sign: cython.int) -> cython.int:
        if timed.option >= 0:
            self._profiles.book(timed.option, timed.start, timed.end, sign)
        return 0
