# distutils: language = c++
"""Relaxes the precedences to an in-forest, on which a dynamic program is exact."""

import cython
from cython.cimports.goap.scheduling.bounds.forest import Node
from cython.cimports.goap.scheduling.bounds.heads_and_tails import HeadsAndTails
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import END, FINISH, START
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.encoding import task

OVERLAPPING = cython.declare(cython.int, task.OVERLAPPING)


class Forest:
    """Each operation keeps one successor: of those in its own job, the one with the longest tail.

    The other precedences, and time lags and stock, count only through the heads.
    """

    def __init__(self, times: HeadsAndTails) -> None:
        data = self._data = times.data
        self._times, self.nodes = times, vector[Node](data.size)
        bearers: vector[cython.int] = vector[cython.int](data.jobs.size(), NONE)
        lasts: vector[cython.int] = vector[cython.int](data.jobs.size(), 0)
        for operation in range(data.size):
            job, finish = data.operations[operation].job, times.heads[operation].at[FINISH]
            if not self._link(operation):
                lasts[job] += 1
                if bearers[job] == NONE or finish >= times.heads[bearers[job]].at[FINISH]:
                    bearers[job] = operation
        for job in range(data.jobs.size()):
            if bearers[job] != NONE:
                self.nodes[bearers[job]].bears_cost = True
                self.nodes[bearers[job]].is_last = lasts[job] == 1
        self.trees = vector[vector[cython.int]]()
        numbers: vector[cython.int] = vector[cython.int](data.size, 0)
        for operation in range(data.size - 1, -1, -1):
            parent = self.nodes[operation].parent
            numbers[operation] = self.trees.size() if parent == NONE else numbers[parent]
            self.trees.resize(self.trees.size() + (parent == NONE))
        for operation in range(data.size):
            self.trees[numbers[operation]].push_back(operation)

    def _link(self, operation: cython.int) -> cython.int:
        """Returns whether some operation of its job always finishes no sooner."""
        data = self._data
        node = Node(parent=NONE, lag=0, transfer=NONE, bears_cost=False, is_last=False)
        best: int64_t = -1
        is_inner: cython.bint = False
        for position in range(data.successor_start[operation], data.successor_start[operation + 1]):
            arc = data.successors[position]
            is_own: cython.bint = (
                data.operations[arc.operation].job == data.operations[operation].job
            )
            is_inner |= is_own and (arc.lag >= 0 or arc.lag == OVERLAPPING)
            rank: int64_t = self._times.tails[arc.operation].at[START] + is_own * NEVER
            if rank > best:
                best, node.parent, node.lag = rank, arc.operation, arc.lag
        if node.lag == OVERLAPPING:
            for transfer in self._times.feeds[node.parent]:
                if data.transfers[transfer].source == operation:
                    node.transfer = transfer
        self.nodes[operation] = node
        return is_inner

    def fed_from(
        self, operation: cython.int, mode_id: cython.int, start: cython.int, finish: cython.int
    ) -> int64_t:
        """No sooner can its parent start, which needs the first transfer lot and the last."""
        mode = self._data.modes[mode_id]
        transfer = self._data.transfers[self.nodes[operation].transfer]
        made = (
            transfer.made + (mode_id - self._data.operations[operation].first_mode) * transfer.lots
        )
        arrival: cython.int = start + mode.wait
        if self._data.lot_minutes[made]:
            arrival = (
                self._data.calendars.finish(mode.calendar, start, self._data.lot_minutes[made])
                + mode.wait
            )
        target = self._data.operations[transfer.target]
        soonest: int64_t = NEVER
        for taker in range(target.first_mode, target.end_mode):
            if self._data.modes[taker].fixed != NONE:
                return 0
            # With pieces in hand, it can begin without the first lot.
            needed = self._data.lot_minutes[
                transfer.needed + (taker - target.first_mode) * transfer.lots
            ]
            fed: cython.int = 0 if needed else arrival
            if not self._data.rules[taker].follows:
                fed = max(fed, self._data.least_start(taker, END, finish))
            soonest = min(soonest, fed)
        return soonest
