# distutils: language = c++
"""The bounds that take about n log n, on each measure that the first level counts."""

import cython
from cython.cimports.goap.scheduling.bounds.heads_and_tails import HeadsAndTails
from cython.cimports.goap.scheduling.bounds.set_ups import SetUps
from cython.cimports.goap.scheduling.bounds.single_machine import SingleMachine, Work
from cython.cimports.goap.scheduling.bounds.supply import Demands
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    EARLINESS,
    END,
    FLOW_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MEASURE_COUNT,
    MOVES,
    START,
    TARDINESS,
    ProblemData,
    no_measures,
)
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

from goap.core.limits import MAX_CAPACITY

MOST_CAPACITY = cython.declare(int64_t, MAX_CAPACITY)
"""Of a set of resources, so that its energy stays within 64 bits."""
MOST_PRODUCTS = cython.declare(cython.int, 500)
MOST_WEIGHTS = cython.declare(cython.int, 6)
VISITS_PER_MODE = cython.declare(cython.int, 4)
"""For sets of alternatives, of which there may be as many as there are operations."""


class FirstBounds:
    """`by_relaxation` has the bound that each relaxation gives on each measure.

    `jobs_alone` is on the weighted sum of tardiness, late orders, flow time and earliness.
    """

    def __init__(self, data: ProblemData) -> None:
        self._data, self.times, self.demands = data, HeadsAndTails(data), Demands(data)
        self.by_relaxation: dict[str, list[int]] = {}
        self.jobs_alone, self._alone, self._visit = 0, no_measures(), 0
        self._dues, self._releases = vector[cython.int](), vector[cython.int]()
        self._weights, self._lateness = vector[int64_t](), vector[int64_t]()
        self._machine = SingleMachine(self.times)
        self._seen = vector[cython.int](data.size, 0)
        self._is_in_set = vector[cython.char](data.resources.size(), False)
        self._users = vector[vector[cython.int]](data.resources.size())
        if self.times.is_impossible:
            return
        self._relax_capacities()
        self._choose_weights()
        for mode_id in range(data.modes.size()):
            for need in range(self.demands.first[mode_id], self.demands.first[mode_id + 1]):
                resource = self.demands.needs[need].resource
                self._users[resource].push_back(data.modes[mode_id].operation)
        resources: vector[cython.int] = vector[cython.int](1, 0)
        for resource in range(data.resources.size()):
            resources[0] = resource
            self._load(resources)
            if data.changes_over(resource) and data.resources[resource].width <= MOST_PRODUCTS:
                self._add_set_ups(resource)
            self._solve("resources")
        visits: int64_t = VISITS_PER_MODE * data.modes.size() + 20_000
        for alternatives in self._alternatives():
            resources = alternatives
            visits -= self._load(resources)
            self._solve("alternatives")
            if visits < 0:
                break
        for item in range(self.times.users.size()):
            self._load_item(item)
            self._solve("stock")

    def _note(self, relaxation: str, measure: cython.int, bound: int64_t) -> cython.int:
        bounds = self.by_relaxation.setdefault(relaxation, [0] * MEASURE_COUNT)
        bounds[measure] = max(bounds[measure], bound)
        return 0

    def _relax_capacities(self) -> cython.int:
        data, times = self._data, self.times
        earliness: int64_t = 0
        for job in range(data.jobs.size()):
            data.count_job(cython.address(self._alone), job, times.finishes[job])
            early: int64_t = max(0, data.jobs[job].due - times.last_finishes[job])
            earliness += data.early_weights[job] * early
            self.jobs_alone += times.least_cost(job, 0, NEVER)
            self._dues.push_back(data.jobs[job].due)
            self._releases.push_back(data.jobs[job].release)
        self._alone.of[EARLINESS] = earliness
        for operation in range(data.size):
            row = data.operations[operation]
            # The modes that keep the earlier place differ at most in leading or following a cycle.
            if row.baseline == NONE or times.starts[row.baseline] == NEVER:
                self._alone.of[MOVES] += row.is_planned
            path = times.heads[operation].at[END] + times.tails[operation].at[END]
            self._alone.of[MAKESPAN] = max(self._alone.of[MAKESPAN], min(path, NEVER))
        for measure in range(MEASURE_COUNT):
            self._note("heads and tails", measure, self._alone.of[measure])
        return 0

    def _choose_weights(self) -> cython.int:
        """Weighted tardiness is a sum of layers: the plain tardiness of the jobs above each weight.

        With many weights, each is rounded down to one of a few.
        """
        weights: vector[int64_t] = self._data.weights
        sort(weights.begin(), weights.end())
        stride: cython.size_t = (weights.size() + MOST_WEIGHTS - 1) // MOST_WEIGHTS
        last: int64_t = 0
        allowed: cython.size_t = 0
        for position in range(weights.size()):
            if weights[position] > last and position >= allowed:
                last, allowed = weights[position], position + stride
                self._weights.push_back(last)
        self._lateness.assign(self._weights.size(), 0)
        return 0

    def _alternatives(self) -> list[list[int]]:
        """Sets of machines, or of crews, that some operation chooses from. Common ones first."""
        data = self._data
        counts: dict[frozenset[int], int] = {}
        every_machine: set[int] = set()
        for row in data.operations:
            if row.end_mode - row.first_mode > 1:
                machines, crews = set(), set()
                for mode_id in range(row.first_mode, row.end_mode):
                    machines.add(data.modes[mode_id].machine)
                    for need in range(data.modes[mode_id].first_need, data.modes[mode_id].end_need):
                        crews.add(data.needs[need].resource)
                machines.discard(NONE)
                every_machine |= machines
                for resources in frozenset(machines), frozenset(crews):
                    counts[resources] = counts.get(resources, 0) + 1
        counts[frozenset(every_machine)] = data.size
        ranked = sorted([(-count, sorted(key)) for key, count in counts.items() if len(key) > 1])
        return [members for _, members in ranked]

    def _load(self, resources: vector[cython.int]) -> cython.int:
        """Give the machine the work that cannot avoid these. Returns the modes looked at."""
        self._machine.works.clear()
        capacity: int64_t = 0
        for resource in resources:
            capacity += self._data.resources[resource].capacity
        if capacity > MOST_CAPACITY:
            return 0
        self._visit += 1
        visits: cython.int = 0
        for resource in resources:
            self._is_in_set[resource] = True
        for resource in resources:
            for operation in self._users[resource]:
                if self._seen[operation] != self._visit:
                    self._seen[operation] = self._visit
                    visits += self._add_work(operation)
        for resource in resources:
            self._is_in_set[resource] = False
            if not self._machine.works.empty():
                self._machine.supply.add_resource(self.demands, resource)
        self._machine.supply.add_up(False)
        return visits

    def _add_work(self, operation: cython.int) -> cython.int:
        times, row = self.times, self._data.operations[operation]
        energy: int64_t = INT64_MAX
        most: int64_t = 0
        for mode_id in range(row.first_mode, row.end_mode):
            if times.starts[mode_id] < NEVER:
                amount: int64_t = 0
                for need in range(self.demands.first[mode_id], self.demands.first[mode_id + 1]):
                    if self._is_in_set[self.demands.needs[need].resource]:
                        amount += self.demands.needs[need].amount
                energy = min(energy, amount * self._data.modes[mode_id].duration)
                most = max(most, amount)
        if energy:
            head, tail = times.heads[operation].at[START], times.tails[operation].at[END]
            work = Work(row.job, head, energy, most, tail, times.job_tails[operation])
            self._machine.works.push_back(work)
        return row.end_mode - row.first_mode

    def _load_item(self, item: cython.int) -> cython.int:
        times = self.times
        times.supply_of(item, self._machine.supply)
        self._machine.works.clear()
        for user in times.users[item]:
            job, tail = self._data.operations[user.first].job, times.tails[user.first].at[START]
            job_tail = times.lengths[user.first].least_minutes + times.job_tails[user.first]
            self._machine.works.push_back(Work(job, 0, user.second, user.second, tail, job_tail))
        return 0

    def _solve(self, relaxation: str) -> cython.int:
        machine, counts, alone = self._machine, self._data.levels[0].of, self._alone.of
        if machine.works.size() < 2:
            return 0
        if counts[MAKESPAN]:
            self._note(relaxation, MAKESPAN, min(machine.makespan(), NEVER))
            if machine.supply.most_rate > self.demands.unit:
                self._note("parallel machines", MAKESPAN, min(machine.parallel_makespan(), NEVER))
        machine.merge_jobs()
        if counts[FLOW_TIME]:
            added = machine.added_lateness(self._releases, 0)
            self._note(relaxation, FLOW_TIME, alone[FLOW_TIME] + added)
        if counts[LATE_ORDERS]:
            self._note(relaxation, LATE_ORDERS, alone[LATE_ORDERS] + machine.added_late_orders())
        if counts[TARDINESS]:
            tardiness: int64_t = alone[TARDINESS]
            for layer in range(self._weights.size()):
                added = machine.added_lateness(self._dues, self._weights[layer])
                # Each layer is bounded on its own, so each may take its best from any machine.
                self._lateness[layer] = max(self._lateness[layer], added)
                below: int64_t = self._weights[layer - 1] if layer else 0
                tardiness += (self._weights[layer] - below) * self._lateness[layer]
            self._note(relaxation, TARDINESS, tardiness)
        return 0

    def _add_set_ups(self, machine: cython.int) -> cython.int:
        """A machine's changeovers take its working time too, from now on."""
        data, counts = self._data, self._data.levels[0].of
        if not (counts[MAKESPAN] or counts[CHANGEOVER_TIME]):
            return 0
        products: vector[cython.int] = vector[cython.int]()
        minutes: int64_t = 0
        tail: int64_t = NEVER
        self._visit += 1
        for operation in self._users[machine]:
            row = data.operations[operation]
            is_bound: cython.bint = self._seen[operation] != self._visit
            self._seen[operation] = self._visit
            product = data.modes[row.first_mode].product
            for mode_id in range(row.first_mode, row.end_mode):
                is_bound &= data.modes[mode_id].machine == machine
                is_bound &= data.modes[mode_id].product == product
            if is_bound:
                products.push_back(product)
                minutes += self.times.lengths[operation].least_minutes
                tail = min(tail, self.times.tails[operation].at[END])
        if products.empty():
            return 0
        set_ups: SetUps = SetUps()
        changing = set_ups.least_minutes(data, machine, products)
        calendar = data.resources[machine].calendar
        minutes = min(minutes + changing + data.calendars.worked(calendar, data.now), NEVER)
        end: int64_t = data.calendars.time_after(calendar, minutes)
        self._note("set-ups", MAKESPAN, min(end + tail, NEVER))
        self.by_relaxation["set-ups"][CHANGEOVER_TIME] += changing
        return 0
