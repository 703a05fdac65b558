# distutils: language = c++
"""A decoder that fills no gaps: each operation goes after all that its resources have been given.

It remembers little more than when each unit comes free, which makes it many times as fast as the
serial SGS. It suits lists that are in order of time, and lists of whole jobs that flow one way.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.decoder import NO_PLACE, Decoder
from cython.cimports.goap.scheduling.construct.lag_groups import LagGroups
from cython.cimports.goap.scheduling.construct.semi_active import Summary
from cython.cimports.goap.scheduling.construct.supplies import Supplies
from cython.cimports.goap.scheduling.construct.timing import Timing
from cython.cimports.goap.scheduling.construct.units import Units
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    FINISH,
    MOVES,
    PER_MINUTE_BROKEN,
    ProblemData,
)
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

from goap.scheduling.features.support import require

MOST_POSTPONEMENTS = cython.declare(cython.int, 30)
"""Of one group of lags. After so many, it is left with its violations."""


class SemiActiveDecoder(Decoder):
    """The fast decoder. Even work with a fixed start is placed in its turn, or else is late."""

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        require(data.features, "semi-active decoder")
        Decoder.__init__(self, data, meter)
        self.fixed = self.position = 0
        self._units, self._supplies = Units(data), Supplies(data.task)
        self._lags, self._timing = LagGroups(data, self.solution), Timing(data, meter)
        self.looks_ahead = any(data.task.early_weights)
        self.empty_state = self._units.empty_state
        self.empty_state.resize(self.empty_state.size() + len(data.task.stock.receipts), 0)
        self._state = self._fixed_state = self.empty_state
        meter.hold(200 * data.size + 4 * self._state.size() * self._lags.groups.size())
        self._violation = self._fixed_violation = 0
        self._positions = self._floors = vector[cython.int](data.size, 0)
        self._transfers_into = self._holders = vector[vector[cython.int]](data.size)
        for index in range(data.transfers.size()):
            self._transfers_into[data.transfers[index].target].push_back(index)
        for operation in range(data.size):
            if data.operations[operation].until != NONE:
                self._holders[data.operations[operation].until].push_back(operation)
        self._summaries = _summaries(data)

    def fix(self, length: cython.int) -> cython.int:
        length = 0 if self.looks_ahead else self.closed(length)
        if length < self.fixed:
            self._fixed_state = self.empty_state
            self.fixed = self._fixed_violation = 0
        self.rewind()
        self.extend(length)
        self._fixed_state = self._state
        self.fixed, self._fixed_violation = self.position, self._violation
        return 0

    def rewind(self) -> cython.int:
        memcpy(self._state.data(), self._fixed_state.data(), 4 * self._state.size())
        self._work_on(self._state.data(), self.order.data())
        self.position, self._violation = self.fixed, self._fixed_violation
        return self.meter.spend(10 + self._state.size() // 16)

    def extend(self, length: cython.int) -> cython.int:
        if self.position < length:
            self.position = self._place_groups(self.position, length, self.data.size)
        return self.meter.spend(5 + self.take_work())

    def is_broken(self) -> cython.bint:
        return self._violation > 0

    def conclude(self) -> cython.int:
        """Where earliness counts, the list is decoded again with the waits that pay."""
        if self.looks_ahead and not self._violation:
            self._timing.aim(self.order.data(), self.solution)
            for operation in range(self.data.size):
                mode_id, finish = (
                    self.solution.placed[operation].mode,
                    self._timing.finishes[operation],
                )
                if self.data.modes[mode_id].fixed == NONE:
                    self._floors[operation] = self.data.least_start(mode_id, FINISH, finish)
            self.rewind()
            self.extend(self.data.size)
            self._floors.assign(self.data.size, 0)
        self.solution.evaluate(self._violation + self._supplies.is_overdrawn)
        return self.meter.spend(10 + 2 * self.data.size + 2 * self.data.jobs.size())

    def append(
        self, state: cython.p_int, operations: cython.p_int, count: cython.int
    ) -> cython.double:
        """Place a job's next operations on the caller's state, and return their price.

        Under time lags they are all of the job. Afterwards the list must be decoded afresh.
        """
        own, placed = self._summaries.data() + operations[0], self.solution.placed.data()
        last = operations[count - 1]
        cost: cython.double = 0
        self._units.work += 5 + count // 2 + self._state.size() // 8
        if own.is_chained:
            # Nothing is written but the state, which makes this loop the fastest.
            end = 0 if own.predecessor == NONE else placed[own.predecessor].end
            for i in range(count):
                own = self._summaries.data() + operations[i]
                end = max(end + own.gap, own.release, state[own.unit]) + own.duration
                state[own.unit] = end
            placed[last].mode, placed[last].end = own.mode, end
        else:
            self._work_on(state, operations)
            self._violation = 0
            self._place_groups(0, count, count)
            cost = PER_MINUTE_BROKEN * cython.cast(cython.double, self._violation)
            for i in range(count if self.data.levels[0].of[CHANGEOVER_TIME] else 0):
                if placed[operations[i]].changeover >= 0:
                    minutes = self.data.modes[placed[operations[i]].changeover].duration
                    cost += self.data.levels[0].of[CHANGEOVER_TIME] * minutes
        if not self._summaries[last].is_last:
            return cost
        finish = placed[last].end + self.data.modes[placed[last].mode].wait
        return cost + self.data.job_price(self.data.operations[last].job, finish)

    def take_work(self) -> int64_t:
        """What has been done since the last call."""
        work, self._units.work = self._units.work, 0
        return work

    def _work_on(self, state: cython.p_int, operations: cython.p_int) -> cython.void:
        self._units.state, self._list = state, operations
        self._supplies.lasts = state + self._units.empty_state.size()
        self._lags.forget()

    def _place_groups(self, position: cython.int, end: cython.int, size: cython.int) -> cython.int:
        """Place the list up to `end` at least, a run of one group at a time. Returns how far."""
        if self._lags.groups.empty():
            self._place_all(position, end)
            return end
        group_of, state_bytes = self._lags.group_of.data(), 4 * self._state.size()
        while position < end:
            first, number = position, group_of[self._list[position]]
            last = end if number == NONE else size
            while position < last and group_of[self._list[position]] == number:
                self._positions[self._list[position]] = position
                position += 1
            if number == NONE:
                self._place_all(first, position)
                continue
            group = self._lags.groups.data() + number
            members, is_whole = cython.address(group.members), cython.declare(cython.bint, False)
            is_whole = position - first == cython.cast(cython.int, members.size())
            if is_whole or not self._are_before(members, first, False):
                group.position, group.violation = first, self._violation
                group.state.resize(self._state.size())
                memcpy(group.state.data(), self._units.state, state_bytes)
            self._place_all(first, position)
            self._units.work += 10 + self._state.size() // 8
            if is_whole or self._are_before(members, position, True):
                short = self._lags.postpone(number)
                self._units.work += 3 * group.lags.size()
                self._violation += short
                if short and group.postponements <= MOST_POSTPONEMENTS:
                    position, self._violation = group.position, group.violation
                    memcpy(self._units.state, group.state.data(), state_bytes)
        return position

    def _place_all(self, first: cython.int, end: cython.int) -> cython.void:
        order, state, summaries = self._list, self._units.state, self._summaries.data()
        all_placed, floors = self.solution.placed.data(), self._floors.data()
        not_before, prefix_costs = self._lags.not_before.data(), self.prefix_costs.data()
        cost: cython.double = prefix_costs[first]
        self._units.fingerprint = self.fingerprints[first]
        for position in range(first, end):
            operation = order[position]
            own, placed = summaries + operation, all_placed + operation
            if own.unit == NONE:
                cost += self._place(position)
            else:
                start = max(own.release, floors[operation], not_before[operation], state[own.unit])
                if own.predecessor != NONE:
                    start = max(start, all_placed[own.predecessor].end + own.gap)
                placed.mode, placed.start = own.mode, start
                placed.end = state[own.unit] = start + own.duration
            if own.is_last:
                finish = placed.end + self.data.modes[placed.mode].wait
                job = self.data.operations[operation].job
                cost += self.data.job_cost(job, finish)
                cost += self.surcharge(job, finish) if self.convexity else 0
                self._units.work += 2
            prefix_costs[position + 1], self.fingerprints[position + 1] = (
                cost,
                self._units.fingerprint,
            )
        self._units.work += end - first

    def _place(self, position: cython.int) -> int64_t:
        """In the chosen mode, or else the baseline; failing that, in the one that is done soonest.

        Returns the cost of its changeover and of its move.
        """
        operation, all_placed = self._list[position], self.solution.placed.data()
        row, placed = self.data.operations.data() + operation, all_placed + operation
        modes, choice = self.data.modes.data(), self.choices.data() + operation
        self._positions[operation] = position
        ready = max(row.release, self._floors[operation], self._lags.not_before[operation])
        arcs, arc_start = self.data.predecessors.data(), self.data.predecessor_start.data()
        for i in range(arc_start[operation], arc_start[operation + 1]):
            earlier = all_placed + arcs[i].operation
            ready = max(ready, earlier.end + modes[earlier.mode].wait + arcs[i].lag)
        chosen = row.baseline if choice.mode == NONE else choice.mode
        if chosen == NONE or self._probe(chosen, ready, position, placed):
            trial = cython.declare(Placed)
            least: int64_t = INT64_MAX
            missed: cython.int = NEVER
            for mode_id in range(row.first_mode, row.end_mode):
                late = self._probe(mode_id, ready, position, cython.address(trial))
                if late <= missed and late < NEVER:
                    # Time that it takes counts too, or a busy shop fills with slow work.
                    price: int64_t = trial.end + modes[mode_id].wait
                    price += 0 if self.data.rules[mode_id].follows else modes[mode_id].duration
                    price += modes[trial.changeover].duration if trial.changeover >= 0 else 0
                    if late < missed or price < least:
                        least, missed, placed[0] = price, late, trial
            self._violation += min(missed, NO_PLACE)
            if missed == NEVER:
                placed[0] = placed_at(NONE, min(ready, NEVER // 2), min(ready, NEVER // 2))
        if placed.mode != NONE:
            self._units.book(placed)
        if self._summaries[operation].has_rules:
            self._keep_rules(position)
        placed.mode = row.first_mode if placed.mode == NONE else placed.mode
        weights, baseline = self.data.levels.data(), modes[placed.mode].baseline
        cost: int64_t = 0
        if row.is_planned and (baseline == NONE or placed.start != modes[baseline].fixed):
            cost = weights.of[MOVES]
        if placed.changeover >= 0:
            cost += weights.of[CHANGEOVER_TIME] * modes[placed.changeover].duration
        return cost

    def _probe(
        self,
        mode_id: cython.int,
        ready: cython.int,
        position: cython.int,
        found: cython.pointer[Placed],
    ) -> cython.int:
        """As `Units.probe`, once all else that the mode waits for is there."""
        mode, placed = self.data.modes.data() + mode_id, self.solution.placed.data()
        operation, choice = mode.operation, self.choices.data() + mode.operation
        if (choice.finish_from or choice.finish_by) and mode.fixed == NONE:
            aim = max(choice.finish_from, choice.finish_by)
            ready = max(ready, self.data.least_start(mode_id, FINISH, aim))
        if not self._summaries[operation].has_rules:
            return self._units.probe(mode_id, ready, found)
        rules = self.data.rules.data() + mode_id
        self._units.work += 10
        if rules.holder != NONE:
            is_held: cython.bint = self.data.rules[placed[rules.holder].mode].hold == rules.shared
            if is_held != (mode.machine == NONE) or not self._is_before(rules.holder, position):
                return NEVER
        for lag in self._lags.lags_into[operation]:
            if lag.source == NONE or self._is_before(lag.source, position):
                least = self.solution.time(lag.source, lag.source_point) + lag.lag
                ready = max(ready, self.data.least_start(mode_id, lag.target_point, least))
        for index in self._transfers_into[operation]:
            transfer = self.data.transfers.data() + index
            source = placed + max(transfer.source, 0)
            ready = max(ready, self.data.fed_from(transfer, source.mode, source.start, mode_id))
            self._units.work += 5 * transfer.lots
        if not self._supplies.stock.materials.empty():
            ready = max(ready, self._supplies.ready(mode_id))
        return self._units.probe(mode_id, ready, found)

    def _keep_rules(self, position: cython.int) -> cython.void:
        """End the holds that the operation there ends, and book its materials and its product."""
        operation, placed = self._list[position], self.solution.placed.data()
        if placed[operation].mode == NONE:
            # The list is broken already, and what this holds up adds to the violation.
            return
        for holder in self._holders[operation]:
            hold = self.data.rules[placed[holder].mode].hold
            if hold != NONE and self._is_before(holder, position + 1):
                self._units.release(hold, max(placed[holder].end, placed[operation].end))
        if self._supplies.stock.materials.empty():
            return
        self._supplies.book(placed[operation].mode, placed[operation].end)
        job = self.data.operations[operation].job
        product, members = (
            self._supplies.stock.products.data() + job,
            self.data.operations_of.data() + job,
        )
        if product.item != NONE and self._are_before(members, position + 1, True):
            finish = self.data.jobs[job].finished
            for member in members[0]:
                finish = max(finish, self.solution.time(member, FINISH))
            self._supplies.add(product, finish)

    def _is_before(self, operation: cython.int, position: cython.int) -> cython.bint:
        """For one that is not plain, or is in a group. What it says of an old list cannot match."""
        seen = self._positions[operation]
        return seen < position and self._list[seen] == operation

    def _are_before(
        self,
        operations: cython.pointer[vector[cython.int]],
        position: cython.int,
        wants_all: cython.bint,
    ) -> cython.bint:
        """Whether all of them, or else any, are listed before the position."""
        count: cython.int = operations.size()
        for i in range(count):
            if (
                self._is_before(operations[0][count - 1 - i if wants_all else i], position)
                != wants_all
            ):
                return not wants_all
        return wants_all


@cython.cfunc
def _summaries(data: ProblemData) -> vector[Summary]:
    task: Any = data.task
    ruled = {row.target for row in task.lags if row.source < row.target}
    ruled.update([row.target for row in task.transfers])
    if task.stock.receipts or "holds" in data.features:
        ruled.update(range(data.size))
    summaries: vector[Summary] = vector[Summary](data.size)
    for job in range(data.jobs.size()):
        is_chain: cython.bint = data.lags.empty()
        before: cython.int = NONE
        for operation in data.operations_of[job]:
            row, own = data.operations[operation], summaries.data() + operation
            mode, first = data.modes[row.first_mode], data.predecessor_start[operation]
            count: cython.int = data.predecessor_start[operation + 1] - first
            own.mode, own.duration, own.release = row.first_mode, mode.duration, row.release
            own.predecessor, own.gap, own.has_rules = NONE, 0, operation in ruled
            own.is_last = data.last_of_job[job] == operation
            is_plain: cython.bint = count <= 1 and row.end_mode - row.first_mode == 1
            if count:
                arc = data.predecessors[first]
                earlier = data.operations[arc.operation]
                own.predecessor, own.gap = (
                    arc.operation,
                    data.modes[earlier.first_mode].wait + arc.lag,
                )
                is_plain &= earlier.end_mode - earlier.first_mode == 1
            is_plain &= not (own.has_rules or row.is_planned or mode.calendar or mode.fixed != NONE)
            is_plain &= (
                mode.first_need == mode.end_need and data.rules[row.first_mode].cycle == NONE
            )
            is_plain = is_plain and mode.machine != NONE and not data.changes_over(mode.machine)
            is_plain = is_plain and data.resources[mode.machine].capacity == 1
            own.unit = data.first_unit[mode.machine] if is_plain else NONE
            is_chain &= is_plain and own.predecessor == before
            before = operation
        for operation in data.operations_of[job]:
            summaries[operation].is_chained = is_chain
    return summaries
