# distutils: language = c++
"""Timetabling with pointwise explanations (Schutt, Feydy, Stuckey and Wallace, 2011).

Between its latest start and its earliest end, a use is certain: that is its compulsory part. Where
the compulsory parts leave too little of a resource for another use at some minute, that use must
start after the minute or end by it. A use takes nothing while its calendar is closed.
"""

from typing import Any

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE, Calendars, Window
from cython.cimports.goap.scheduling.exact.learning.timetable import Part, Step
from cython.cimports.goap.scheduling.exact.learning.trail import Trail, at_least, at_most, negated
from cython.cimports.libc.stdint import INT32_MAX, int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector


class Timetables:
    """The cumulative resources of a model."""

    def __init__(self, calendars: Calendars, trail: Trail, model: Any) -> None:
        self._calendars, self._trail = calendars, trail
        self._uses = [model.plain(resource.uses) for resource in model.cumulatives]
        self._capacities = [resource.capacity for resource in model.cumulatives]
        self._absences = [[*resource.absences, (INT32_MAX, 0)] for resource in model.cumulatives]
        self._profile, self._parts = vector[Step](), vector[Part]()

    def propagate(self, resource: cython.int) -> cython.bint:
        """False at a contradiction. An overload shows as a use that is pushed past its bounds."""
        self._build_profile(resource)
        for number in range(self._uses[resource].size()):
            use = cython.address(self._uses[resource][number])
            if self._trail.is_false(use.when):
                continue
            first_end, last_start = self._trail.low(use.end), self._trail.high(use.start)
            if not self._trail.is_true(use.when):
                time = self._shortage(resource, number, last_start, first_end, True)
                if time != NONE:
                    first = self._explain(resource, number, time)
                    self._trail.because(at_most(use.start, time))
                    self._trail.because(at_least(use.end, time + 1))
                    self._trail.infer(negated(use.when), first)
                continue
            time = self._shortage(resource, number, self._trail.low(use.start), first_end, True)
            if time != NONE:
                first = self._explain(resource, number, time)
                self._trail.because(use.when)
                self._trail.because(at_least(use.end, time + 1))
                if not self._trail.infer(at_least(use.start, time + 1), first):
                    return False
            first = max(last_start, first_end)
            time = self._shortage(resource, number, first, self._trail.high(use.end), False)
            if time != NONE:
                first = self._explain(resource, number, time)
                self._trail.because(use.when)
                self._trail.because(at_most(use.start, time))
                if not self._trail.infer(at_most(use.end, time), first):
                    return False
        return True

    def _build_profile(self, resource: cython.int) -> cython.void:
        """Equal neighbours stay apart, so that each compulsory part begins and ends at a step."""
        self._profile.assign(1, Step(0, 0))
        self._parts.resize(self._uses[resource].size())
        for number in range(self._uses[resource].size()):
            use = cython.address(self._uses[resource][number])
            start, end = self._trail.high(use.start), self._trail.low(use.end)
            end = end if self._trail.is_true(use.when) else start
            self._parts[number].first, self._parts[number].second = start, end
            window = self._calendars.window(use.calendar, start) if start < end else cython.NULL
            while window and window.opens < end:
                self._profile.push_back(Step(max(start, window.opens), use.amount))
                self._profile.push_back(Step(min(end, window.closes), -use.amount))
                window = window + 1 if window.closes < end else cython.NULL
        sort(self._profile.begin(), self._profile.end())
        size: cython.int = 0
        level: int64_t = 0
        for i in range(self._profile.size()):
            time = self._profile[i].first
            level += self._profile[i].second
            size += size == 0 or self._profile[size - 1].first != time
            self._profile[size - 1] = Step(time, level)
        self._trail.work += 10 * self._profile.size() + 3 * self._parts.size()
        self._profile.resize(size)
        self._profile.push_back(Step(INT32_MAX, 0))

    def _shortage(
        self,
        resource: cython.int,
        number: cython.int,
        first: cython.int,
        last: cython.int,
        wants_last: cython.bint,
    ) -> cython.int:
        """A minute from `first` up to `last` at which the use has no room; or NONE."""
        if first >= last:
            return NONE
        use, part = cython.address(self._uses[resource][number]), self._parts[number]
        room: int64_t = self._capacities[resource] - use.amount
        step: cython.pointer[Step] = _step_at(cython.address(self._profile), first)
        absent: cython.pointer[Step] = _step_at(cython.address(self._absences[resource]), first)
        window: cython.pointer[Window] = self._calendars.window(use.calendar, first)
        found: cython.int = NONE
        time: cython.int = first
        while time < last:
            self._trail.work += 4
            is_open: cython.bint = window.opens <= time
            until: cython.int = min(
                last, step[1].first, absent[1].first, window.closes if is_open else window.opens
            )
            own: int64_t = use.amount if part.first <= time < part.second else 0
            if is_open and step.second - own + absent.second > room:
                if not wants_last:
                    return time
                found = until - 1
            time = until
            step += step[1].first == time
            absent += absent[1].first == time
            window += window.closes == time
        return found

    def _explain(self, resource: cython.int, number: cython.int, time: cython.int) -> cython.int:
        """Begin a reason with as many of the other uses at that minute as leave no room."""
        uses, first = self._uses[resource].data(), self._trail.mark()
        room: int64_t = self._capacities[resource] - uses[number].amount
        room -= _step_at(cython.address(self._absences[resource]), time).second
        other: cython.int = 0
        while room >= 0:
            use, part = uses + other, self._parts[other]
            is_there: cython.bint = other != number and part.first <= time < part.second
            if is_there and self._calendars.window(use.calendar, time).opens <= time:
                self._trail.because(use.when)
                self._trail.because(at_most(use.start, time))
                self._trail.because(at_least(use.end, time + 1))
                room -= use.amount
            other += 1
        self._trail.work += other
        return first


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _step_at(steps: cython.pointer[vector[Step]], time: cython.int) -> cython.pointer[Step]:
    step, count = steps.data(), cython.cast(cython.int, steps.size())
    while count > 1:
        half = count // 2
        step += half if step[half].first <= time else 0
        count -= half
    return step
