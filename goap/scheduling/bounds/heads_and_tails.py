# distutils: language = c++
"""Heads and tails: how soon each operation can be done, and how much must still follow it.

Capacities are relaxed. Each pass only raises times that hold in every schedule, so it is sound to
stop after any number of passes.
"""

from typing import Any

import cython
from cython.cimports.goap.scheduling.bounds.heads_and_tails import Lengths, Points
from cython.cimports.goap.scheduling.bounds.supply import Keyed, Supply, keyed
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    EARLINESS,
    END,
    FINISH,
    FLOW_TIME,
    LATE_ORDERS,
    START,
    TARDINESS,
    ProblemData,
)
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.encoding import task

OVERLAPPING = cython.declare(cython.int, task.OVERLAPPING)
VISITS = cython.declare(cython.int, 100_000)
"""Of modes, lags and transfer lots, in all passes but the first few."""
MOST_FEEDING_MODES = cython.declare(cython.int, 4)


class HeadsAndTails:
    """Each operation's earliest start, end and finish, and the least time from each to the end.

    If the task `is_impossible`, they mean nothing.
    """

    def __init__(self, data: ProblemData) -> None:
        self.data, self.is_impossible = data, False
        self.heads, self.tails = vector[Points](data.size), vector[Points](data.size)
        self.lengths, self.job_tails = vector[Lengths](data.size), vector[cython.int](data.size)
        self.starts = vector[cython.int](data.modes.size())
        self.feeds = vector[vector[cython.int]](data.size)
        self.finishes, self.last_finishes = vector[cython.int](), vector[cython.int]()
        self._read_stock(data.task.stock)
        self._measure()
        is_cyclic: cython.bint = not (data.lags.empty() and self.users.empty())
        size: cython.int = data.modes.size() + data.lags.size() + data.lot_minutes.size() + 1
        passes: cython.int = min(data.size + 1, 3 + VISITS // size) if is_cyclic else 1
        for _ in range(passes):
            self._has_changed = False
            self._wait_for_stock()
            self._pass_forward()
            if self.is_impossible or not self._has_changed:
                break
        for _ in range(passes):
            self._has_changed = False
            self._pass_backward()
            if self.is_impossible or not self._has_changed:
                break

    def supply_of(self, item: cython.int, supply: Supply) -> cython.int:
        """The most of an item that can have come by each time."""
        for receipt in self.receipts[item]:
            supply.add_receipt(receipt.first, receipt.second)
        for maker in self.makers[item]:
            supply.add_receipt(self.heads[maker.first].at[END], maker.second)
        for product in self.products[item]:
            supply.add_receipt(self.finishes[product.first], product.second)
        supply.add_up(True)
        return 0

    def least_cost(self, job: cython.int, soonest: int64_t, latest: int64_t) -> int64_t:
        """A job's own part of the first level, if it finishes between these times."""
        soonest = min(max(soonest, self.finishes[job]), NEVER)
        cost = self._cost(job, soonest)
        if self.data.early_weights[job] and soonest < self.data.jobs[job].due:
            # The cost rises after the due date, and before it bends only at the release.
            latest = max(soonest, min(latest, self.last_finishes[job], self.data.jobs[job].due))
            release: int64_t = min(max(soonest, self.data.jobs[job].release), latest)
            cost = min(cost, self._cost(job, latest), self._cost(job, release))
        return cost

    def _cost(self, job: cython.int, finish: int64_t) -> int64_t:
        weights, row = self.data.levels[0].of, cython.address(self.data.jobs[job])
        cost: int64_t = weights[FLOW_TIME] * max(0, finish - row.release)
        if finish <= row.due:
            return cost + weights[EARLINESS] * self.data.early_weights[job] * (row.due - finish)
        cost += weights[TARDINESS] * self.data.weights[job] * (finish - row.due)
        return cost + weights[LATE_ORDERS]

    def _raise(self, time: cython.pointer[int64_t], least: int64_t) -> cython.void:
        if least >= NEVER:
            self.is_impossible = True
        elif least > time[0]:
            time[0], self._has_changed = least, True

    def _read_stock(self, stock: Any) -> cython.int:
        self.receipts = stock.receipts
        self.users = vector[vector[Keyed]](self.receipts.size())
        self.makers = vector[vector[Keyed]](self.receipts.size())
        self.products = vector[vector[Keyed]](self.receipts.size())
        for operation, materials in enumerate(stock.materials):
            for item, uses, yields in materials:
                if uses:
                    self.users[item].push_back(keyed(operation, uses))
                if yields:
                    self.makers[item].push_back(keyed(operation, yields))
        for job, (item, amount) in enumerate(stock.products):
            if item != NONE:
                self.products[item].push_back(keyed(job, amount))
        return 0

    def _measure(self) -> cython.int:
        data = self.data
        for job in data.jobs:
            self.finishes.push_back(job.finished)
            self.last_finishes.push_back(job.finished)
        for transfer in range(data.transfers.size()):
            self.feeds[data.transfers[transfer].target].push_back(transfer)
        for operation in range(data.size):
            row = data.operations[operation]
            self.last_finishes[row.job] = data.jobs[row.job].deadline
            self.heads[operation].at[START] = row.release
            lengths = Lengths(least_minutes=NEVER, most_minutes=0, least_wait=NEVER, most_wait=0)
            for mode_id in range(row.first_mode, row.end_mode):
                mode = data.modes[mode_id]
                may_stretch: cython.bint = mode.calendar != 0 or data.rules[mode_id].follows != 0
                minutes: cython.int = NEVER if may_stretch else mode.duration
                lengths.least_minutes = min(lengths.least_minutes, mode.duration)
                lengths.most_minutes = max(lengths.most_minutes, minutes)
                lengths.least_wait = min(lengths.least_wait, mode.wait)
                lengths.most_wait = max(lengths.most_wait, mode.wait)
            self.lengths[operation] = lengths
        return 0

    def _wait_for_stock(self) -> cython.int:
        supply: Supply = Supply()
        for item in range(self.users.size()):
            self.supply_of(item, supply)
            for user in self.users[item]:
                self._raise(self.heads[user.first].at + START, supply.time_of(user.second))
        return 0

    def _pass_forward(self) -> cython.int:
        data = self.data
        for lag in data.lags:
            if lag.target != NONE:
                since = 0 if lag.source == NONE else self.heads[lag.source].at[lag.source_point]
                self._raise(self.heads[lag.target].at + lag.target_point, since + lag.lag)
        for operation in range(data.size):
            head = self.heads[operation].at
            first, end = data.predecessor_start[operation], data.predecessor_start[operation + 1]
            for position in range(first, end):
                arc = data.predecessors[position]
                finish = self.heads[arc.operation].at[FINISH]
                if arc.lag == OVERLAPPING:
                    self._raise(head + END, finish)
                else:
                    self._raise(head + START, finish + arc.lag)
            self._place(operation)
        return 0

    def _place(self, operation: cython.int) -> cython.int:
        """Bring an operation's three heads into line, by the best of its modes for each."""
        row, head = self.data.operations[operation], self.heads[operation].at
        start: int64_t = NEVER
        end: int64_t = NEVER
        finish: int64_t = NEVER
        for mode_id in range(row.first_mode, row.end_mode):
            self.starts[mode_id] = self._earliest_start(operation, mode_id)
            if self.starts[mode_id] < NEVER:
                ends: int64_t = max(head[END], self.data.finish(mode_id, self.starts[mode_id]))
                start, end = min(start, self.starts[mode_id]), min(end, ends)
                finish = min(finish, ends + self.data.modes[mode_id].wait)
        self._raise(head + START, start)
        self._raise(head + END, end)
        self._raise(head + FINISH, finish)
        self.finishes[row.job] = max(self.finishes[row.job], head[FINISH])
        return 0

    def _earliest_start(self, operation: cython.int, mode_id: cython.int) -> cython.int:
        data, head, mode = self.data, self.heads[operation].at, self.data.modes[mode_id]
        start: cython.int = head[START]
        if mode.fixed != NONE:
            return mode.fixed if mode.fixed >= start else NEVER
        # A lot that follows ends with its cycle, so its end says nothing of its start.
        if not data.rules[mode_id].follows:
            start = max(start, data.least_start(mode_id, END, head[END]))
            start = max(start, data.least_start(mode_id, FINISH, head[FINISH]))
        for number in self.feeds[operation]:
            transfer = cython.address(data.transfers[number])
            if transfer.source == NONE:
                start = max(start, data.fed_from(transfer, NONE, 0, mode_id))
                continue
            source = data.operations[transfer.source]
            if source.end_mode - source.first_mode <= MOST_FEEDING_MODES:
                fed: cython.int = NEVER
                for maker in range(source.first_mode, source.end_mode):
                    if self.starts[maker] < NEVER:
                        fed = min(fed, data.fed_from(transfer, maker, self.starts[maker], mode_id))
                start = max(start, fed)
        if start >= NEVER:
            return NEVER
        unbroken: cython.int = 1 if mode.pausable else mode.duration
        return min(data.calendars.first_start(mode.calendar, start, unbroken), NEVER)

    def _pass_backward(self) -> cython.int:
        data = self.data
        for lag in data.lags:
            if lag.source != NONE and lag.target != NONE:
                after = self.tails[lag.target].at[lag.target_point]
                self._raise(self.tails[lag.source].at + lag.source_point, after + lag.lag)
        for operation in range(data.size - 1, -1, -1):
            tail, lengths = self.tails[operation].at, self.lengths[operation]
            in_job: int64_t = 0
            first, end = data.successor_start[operation], data.successor_start[operation + 1]
            for position in range(first, end):
                arc = data.successors[position]
                rest: int64_t = self.job_tails[arc.operation]
                if arc.lag == OVERLAPPING:
                    self._raise(tail + FINISH, self.tails[arc.operation].at[END])
                else:
                    self._raise(tail + FINISH, arc.lag + self.tails[arc.operation].at[START])
                    rest += arc.lag + self.lengths[arc.operation].least_minutes
                if data.operations[arc.operation].job == data.operations[operation].job:
                    in_job = max(in_job, rest)
            self.job_tails[operation] = min(in_job + lengths.least_wait, NEVER)
            self._raise(tail + END, tail[FINISH] + lengths.least_wait)
            self._raise(tail + START, tail[END] + lengths.least_minutes)
            self._raise(tail + END, tail[START] - lengths.most_minutes)
            self._raise(tail + FINISH, tail[END] - lengths.most_wait)
        return 0
