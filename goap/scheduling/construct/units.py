# distutils: language = c++
"""When each unit of each resource comes free, and so where a mode goes after all that is booked.

Of the units that are free in time, work takes those that came free last. A crew counts as taken
through a pause, which is safe but may waste it. A changeover that needs a crew comes as late as it
can, so that the order of the starts is also that in which the crew is called for.
"""

import cython
from cython.cimports.goap.scheduling.construct.decoder import scrambled
from cython.cimports.goap.scheduling.construct.units import Absence, LastCycle
from cython.cimports.goap.scheduling.encoding.calendars import IMPOSSIBLE, NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed
from cython.cimports.goap.scheduling.encoding.problem_data import ModeData, ModeRules, ProblemData
from cython.cimports.libc.stdint import INT32_MAX
from cython.cimports.libcpp.vector import vector


class Units:
    """Reads and books on `state`, which is the caller's."""

    def __init__(self, data: ProblemData) -> None:
        self._data, self._calendars = data, data.calendars
        self._has_rules = not data.features.isdisjoint(["holds", "batches"])
        self._has_absences = bool(data.task.absences)
        self._first_unit = data.first_unit
        self._set_ups = self._first_unit.back()
        self.empty_state = vector[cython.int](self._set_ups, data.now)
        for resource in data.resources:
            self.empty_state.push_back(resource.width)
        self._cycles = self.empty_state.size()
        kinds: cython.int = 0
        for rules in data.rules:
            kinds = max(kinds, rules.cycle + 1)
        self.empty_state.resize(self._cycles + kinds * cython.sizeof(LastCycle) // 4, NONE)
        self._absences = vector[vector[Absence]](data.resources.size())
        for number, absences in data.task.absences.items():
            for time, count in [*absences, (INT32_MAX, 0)]:
                self._absences[number].push_back(Absence(time=time, count=count))
        self.fingerprint = self.work = 0
        self.state = self.empty_state.data()

    def probe(
        self, mode_id: cython.int, ready: cython.int, found: cython.pointer[Placed]
    ) -> cython.int:
        """By how much it misses its fixed start: 0 if it fits, and NEVER if it has no place."""
        mode = self._data.modes.data() + mode_id
        found.mode, found.changeover, found.changeover_start = mode_id, NONE, NONE
        ready = max(ready, mode.fixed)
        if self._has_rules:
            rules = self._data.rules.data() + mode_id
            if rules.hold != NONE:
                ready = max(ready, self.state[self._first_unit[rules.hold]])
            if rules.follows:
                cycle = self._cycle(rules)
                found.start, found.end = cycle.start, cycle.end
                fits: cython.bint = cycle.duration >= mode.duration and cycle.room >= rules.load
                is_in_time: cython.bint = cycle.start >= ready and mode.fixed in (NONE, cycle.start)
                return 0 if fits and is_in_time else NEVER
        if mode.machine != NONE:
            ready = max(ready, self.state[self._first_unit[mode.machine]])
            if ready < NEVER and self._data.resources[mode.machine].table != NONE:
                ready = self._change_over(mode, ready, found)
        found.start = self._earliest(mode, ready, cython.address(found.end))
        if found.start >= NEVER:
            return NEVER
        return 0 if mode.fixed == NONE else found.start - mode.fixed

    def book(self, placed: cython.pointer[Placed]) -> cython.void:
        """What `probe` has just found."""
        mode, hold = self._data.modes.data() + placed.mode, cython.declare(cython.int, NONE)
        if self._has_rules:
            rules = self._data.rules.data() + placed.mode
            hold = rules.hold
            if rules.follows:
                self._cycle(rules).room -= rules.load
            elif rules.cycle != NONE:
                room = rules.room - rules.load
                self._cycle(rules)[0] = LastCycle(
                    start=placed.start, end=placed.end, duration=mode.duration, room=room
                )
            if hold != NONE:
                self._take(hold, 1, placed.start, NEVER)
        if placed.changeover >= 0:
            changeover = self._data.modes.data() + placed.changeover
            if changeover.first_need < changeover.end_need:
                end = self._calendars.finish(
                    changeover.calendar, placed.changeover_start, changeover.duration
                )
                self.fingerprint += scrambled(placed.changeover, end)
                self._take_crew(changeover, placed.changeover_start, end)
        if mode.machine != NONE:
            self.state[self._set_ups + mode.machine] = mode.product
            if mode.machine != hold:
                self._take(mode.machine, 1, placed.start, placed.end)
        self._take_crew(mode, placed.start, placed.end)

    def release(self, resource: cython.int, time: cython.int) -> cython.void:
        """One of its units is held."""
        unit = self._first_unit[resource + 1] - 1
        while unit > self._first_unit[resource] and self.state[unit - 1] > time:
            self.state[unit] = self.state[unit - 1]
            unit -= 1
        self.state[unit] = time

    def _change_over(
        self, mode: cython.pointer[ModeData], ready: cython.int, found: cython.pointer[Placed]
    ) -> cython.int:
        """When the mode is ready after any changeover, by whichever crew has that done soonest."""
        resource = self._data.resources.data() + mode.machine
        row = resource.table + self.state[self._set_ups + mode.machine] * resource.width
        first = self._data.changeovers[row + mode.product]
        if first < 0:
            return NEVER if first == IMPOSSIBLE else ready
        soonest: cython.int = NEVER
        end: cython.int = 0
        for mode_id in range(first, first + self._data.rules[first].variants):
            work, time = (
                self._data.modes.data() + mode_id,
                self.state[self._first_unit[mode.machine]],
            )
            if work.first_need < work.end_need and ready > time + work.duration:
                time = max(time, self._calendars.last_start(work.calendar, ready, work.duration))
                self.work += 5
            start = self._earliest(work, time, cython.address(end))
            if start < NEVER and end < soonest:
                soonest, found.changeover, found.changeover_start = end, mode_id, start
        return max(ready, soonest)

    def _earliest(
        self, mode: cython.pointer[ModeData], time: cython.int, end: cython.p_int
    ) -> cython.int:
        """The first start that its crew and its calendar allow, and its end."""
        self.work += 4
        for i in range(mode.first_need, mode.end_need):
            need = self._data.needs[i]
            time = max(time, self.state[self._first_unit[need.resource] + need.amount - 1])
        # No start before `time` fits. Each shortage moves `time` past itself.
        while time < NEVER:
            end[0] = time + mode.duration
            if mode.calendar:
                self.work += 5
                unbroken: cython.int = 1 if mode.pausable or time == mode.fixed else mode.duration
                start = self._calendars.first_fit(mode.calendar, time, unbroken, mode.duration, end)
                # Running work may start while its calendar is closed, and then pauses at once.
                time = time if time == mode.fixed else start
            until = self._short_until(mode, time, end[0]) if self._has_absences else 0
            if not until:
                return time
            time = until
        return NEVER

    def _short_until(
        self, mode: cython.pointer[ModeData], start: cython.int, end: cython.int
    ) -> cython.int:
        """0 if enough of its crew are there whenever it works. Otherwise a time to wait until."""
        for i in range(mode.first_need, mode.end_need):
            need = self._data.needs[i]
            absence = self._absences[need.resource].data()
            count: cython.int = self._absences[need.resource].size()
            if not count:
                continue
            self.work += 15
            # Bisection: that which holds at `start` is among the `count` from `absence` on.
            while count > 1:
                half = count // 2
                absence += half if absence[half].time <= start else 0
                count -= half
            while absence.time < end:
                if absence.count:
                    time = self._calendars.first_start(mode.calendar, max(start, absence.time), 1)
                    unit = self._first_unit[need.resource] + need.amount - 1 + absence.count
                    free = self.state[unit] if unit < self._first_unit[need.resource + 1] else NEVER
                    if time < min(end, absence[1].time, free):
                        return min(absence[1].time, free)
                absence += 1
        return 0

    def _cycle(self, rules: cython.pointer[ModeRules]) -> cython.pointer[LastCycle]:
        return cython.cast(cython.pointer[LastCycle], self.state + self._cycles) + rules.cycle

    def _take_crew(
        self, mode: cython.pointer[ModeData], start: cython.int, end: cython.int
    ) -> cython.void:
        for i in range(mode.first_need, mode.end_need):
            self._take(self._data.needs[i].resource, self._data.needs[i].amount, start, end)

    def _take(
        self, resource: cython.int, amount: cython.int, start: cython.int, end: cython.int
    ) -> cython.void:
        """At least that many units are free by `start`."""
        free = self.state + self._first_unit[resource]
        count = self._first_unit[resource + 1] - self._first_unit[resource]
        if count == 1:
            free[0] = end
            return
        unit = amount
        while unit < count and free[unit] <= start:
            unit += 1
        for taken in range(unit - amount, unit):
            self.fingerprint += scrambled(resource, end) - scrambled(resource, free[taken])
        # Those that come free before `end` close up, and the taken ones go behind them.
        while unit < count and free[unit] < end:
            free[unit - amount] = free[unit]
            unit += 1
        for taken in range(unit - amount, unit):
            free[taken] = end
        self.work += 4 + count
