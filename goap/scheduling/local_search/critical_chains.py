# distutils: language = c++
"""The chains of operations, each waiting for the one before, that lead to the costly jobs.

Only a change on such a chain can lower a regular objective (Mati, Dauzere-Peres and Lahlou, 2011).
Waits for a crew or an item are not followed, so the chains only guide a search.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    MAKESPAN,
    ProblemData,
)
from cython.cimports.libcpp.vector import vector


class CriticalChains:
    """Marks the operations that are on such a chain, or that cost something themselves."""

    def __init__(self, data: ProblemData) -> None:
        self._data, self.is_critical = data, vector[cython.char](data.size, True)
        self._causes, self._last_on = vector[cython.int](data.size), vector[cython.int]()

    def trace(self, order: cython.p_int, solution: Solution) -> cython.int:
        """The list is in order of time, or nearly."""
        placed, modes = solution.placed.data(), self._data.modes.data()
        arcs, arc_start = self._data.predecessors.data(), self._data.predecessor_start.data()
        weights, makespan = self._data.levels[0], cython.declare(cython.int, 0)
        for finish in solution.finishes:
            makespan = max(makespan, finish)
        self._last_on.assign(self._data.resources.size(), NONE)
        for position in range(self._data.size):
            operation = order[position]
            row, own = self._data.operations.data() + operation, placed + operation
            machine, finish = modes[own.mode].machine, own.end + modes[own.mode].wait
            # The cause is whichever came to its end last.
            cause: cython.int = NONE if machine == NONE else self._last_on[machine]
            latest: cython.int = 0 if cause == NONE else placed[cause].end
            for i in range(arc_start[operation], arc_start[operation + 1]):
                earlier = placed + arcs[i].operation
                if earlier.end + modes[earlier.mode].wait + max(arcs[i].lag, 0) > latest:
                    cause = arcs[i].operation
                    latest = earlier.end + modes[earlier.mode].wait + max(arcs[i].lag, 0)
            self._causes[operation] = cause if latest >= row.release else NONE
            if machine != NONE:
                self._last_on[machine] = operation
            is_costly: cython.bint = self._data.job_price(row.job, finish) > 0
            is_costly |= weights.of[MAKESPAN] > 0 and finish == makespan
            is_costly &= finish == solution.finishes[row.job]
            is_costly |= weights.of[CHANGEOVER_TIME] > 0 and own.changeover >= 0
            self.is_critical[operation] = is_costly or (row.is_planned and own.mode != row.baseline)
        for position in range(self._data.size - 1, -1, -1):
            cause = self._causes[order[position]]
            if cause != NONE and self.is_critical[order[position]]:
                self.is_critical[cause] = True
        return 0
