# distutils: language = c++
"""An estimate of what the rest of a sequence of jobs will cost, by the shadow price of time.

The shop is taken as one machine, whose clock is a weighted mean of when its units come free. In a
reference schedule, a minute lost at some place in the sequence delays all later jobs, and that sets
the minute's price. A job that is still to come is worth the least, over the places that are left,
of its own cost there and the price of its work.
"""

import cython
from cython.cimports.goap.scheduling.construct.semi_active import SemiActiveDecoder
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import MAKESPAN
from cython.cimports.libc.math import INFINITY, pow
from cython.cimports.libcpp.vector import vector

LEAST_SLOPE = cython.declare(cython.double, 0.01)
"""So that of two nodes that cost nothing, the one that has lost less time is the better."""


class ShadowPrices:
    """The value of each job and of a state of the decoder, at one place in the sequence."""

    def __init__(self, decoder: SemiActiveDecoder) -> None:
        self._decoder, self._data = decoder, decoder.data
        self.values = self._work = vector[cython.double](self._data.jobs.size(), 0)
        self._best_places = vector[cython.int](self._data.jobs.size(), 0)
        self._has_calendars = False
        self._calendars, self._shares = vector[cython.int](), vector[cython.float]()
        self._times = self._slopes = vector[cython.double]()
        for resource in self._data.resources:
            self._calendars.resize(self._calendars.size() + resource.capacity, resource.calendar)
            self._has_calendars |= resource.calendar != 0

    def read(self, reference: Solution, blur: cython.double, power: cython.double) -> cython.int:
        """A resource counts by its load to this `power`. Due dates blur by so many jobs' work."""
        data = self._data
        uses = []
        for operation in range(data.size):
            mode = data.modes[reference.placed[operation].mode]
            job = data.operations[operation].job
            uses += [(job, mode.machine, mode.duration)] if mode.machine != NONE else []
            for i in range(mode.first_need, mode.end_need):
                uses.append((job, data.needs[i].resource, mode.duration * data.needs[i].amount))
        loads: vector[cython.double] = vector[cython.double](data.resources.size(), 1e-9)
        for _, resource, minutes in uses:
            loads[resource] += minutes / data.resources[resource].capacity
        heaviest = max(loads, default=1)
        weights = [pow(load / heaviest, power) for load in loads]
        total = sum(weights)
        shares = [w / total / data.resources[r].capacity for r, w in enumerate(weights)]
        self._shares = [s for r, s in enumerate(shares) for _ in range(data.resources[r].capacity)]
        self._work.assign(data.jobs.size(), 0)
        for job, resource, minutes in uses:
            self._work[job] += minutes * shares[resource]

        jobs = [n for n in range(data.jobs.size()) if data.last_of_job[n] != NONE]
        finishes = sorted([(reference.finishes[job], job) for job in jobs])
        count: cython.int = len(finishes)
        reach: cython.int = 1 + blur * (finishes[count - 1][0] - finishes[0][0]) // count
        self._times.assign(count, 0)
        self._slopes.assign(count + 1, data.levels[0].of[MAKESPAN] + LEAST_SLOPE)
        for place in range(count - 1, -1, -1):
            finish, job = finishes[place]
            self._times[place] = finish - self._work[job]
            rise = data.job_cost(job, finish + reach) - data.job_cost(job, finish - reach)
            self._slopes[place] = self._slopes[place + 1] + rise / (2.0 * reach)
        for job in jobs:
            least: cython.double = INFINITY
            for place in range(count):
                value = self._value(job, place)
                if value <= least:
                    least, self._best_places[job] = value, place
        return self._decoder.meter.spend(3 * count * count + 200 * data.size)

    def move_to(self, place: cython.int) -> cython.int:
        """Past its best place, a job is taken to get only dearer."""
        self._slope = self._slopes[place]
        for job in range(
            self.values.size() if place < cython.cast(cython.int, self._times.size()) else 0
        ):
            self.values[job] = self._value(job, max(place, self._best_places[job]))
        return self._decoder.meter.spend(3 * self.values.size())

    def of_state(self, state: cython.p_int) -> cython.double:
        clock: cython.float = 0
        shares = self._shares.data()
        if self._has_calendars:
            for unit in range(self._shares.size()):
                clock += shares[unit] * self._data.calendars.worked(
                    self._calendars[unit], state[unit]
                )
        else:
            for unit in range(self._shares.size()):
                clock += shares[unit] * state[unit]
        return self._slope * clock

    def _value(self, job: cython.int, place: cython.int) -> cython.double:
        finish = cython.cast(cython.int, self._times[place] + self._work[job])
        return self._data.job_price(job, finish) + self._work[job] * self._slopes[place + 1]
