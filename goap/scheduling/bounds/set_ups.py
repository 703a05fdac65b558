# distutils: language = c++
"""The least time that a machine must spend on changeovers.

The changeovers that first bring it to each product form a tree from its first set-up, which
reaches every product that it must make, perhaps through others. Wong's dual ascent (1984) bounds
the cost of such a tree: while no free path leads into a set of products, one arc into it is paid.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import IMPOSSIBLE, NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import ProblemData
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

WORK_PER_CELL = cython.declare(int64_t, 20)


def changeover_minutes(
    data: ProblemData, machine: cython.int, before: cython.int, after: cython.int
) -> int64_t:
    mode_id = data.changeover(machine, before, after)
    if mode_id == IMPOSSIBLE:
        return NEVER
    return 0 if mode_id == NONE else data.modes[mode_id].duration


class SetUps:
    """The dual ascent, on one machine at a time."""

    def __init__(self) -> None:
        self._costs, self._inside = vector[int64_t](), vector[cython.int]()
        self._is_inside, self._is_active = vector[cython.char](), vector[cython.char]()
        self._width = self._work = 0

    def least_minutes(
        self, data: ProblemData, machine: cython.int, products: vector[cython.int]
    ) -> int64_t:
        """`products` are those that the machine must make. There is at least one."""
        self._width = width = data.resources[machine].width
        self._costs.clear()
        dearest: int64_t = 0
        for after in range(width):
            for before in range(width + 1):
                self._costs.push_back(changeover_minutes(data, machine, before, after))
                dearest = max(dearest, self._costs.back())
        # The first set-up is left just once, so a toll on that is paid once. Without it, the tree
        # could reach every product from there.
        for after in range(width):
            self._costs[after * (width + 1) + width] += dearest
        self._is_inside.assign(width + 1, False)
        self._is_active.assign(width + 1, False)
        for product in products:
            self._is_active[product] = True
        self._work = WORK_PER_CELL * self._costs.size() + 10_000
        total: int64_t = 0
        has_risen: cython.bint = True
        while has_risen and self._work > 0:
            has_risen = False
            for product in range(width):
                if self._is_active[product] and self._work > 0:
                    rise = self._ascend(product)
                    self._is_active[product] = rise > 0
                    has_risen |= rise > 0
                    total += rise
        return min(max(0, total - dearest), NEVER)

    def _ascend(self, product: cython.int) -> int64_t:
        """Pay for the cheapest arc into the products that lead to this one for nothing.

        It is 0 if the first set-up is among them, or another product that is still to be reached.
        """
        stride: cython.int = self._width + 1
        rise: int64_t = INT64_MAX
        self._inside.assign(1, product)
        self._is_inside[product] = True
        position: cython.size_t = 0
        while rise and position < self._inside.size():
            costs = self._costs.data() + self._inside[position] * stride
            position += 1
            for before in range(stride):
                if costs[before] == 0 and not self._is_inside[before]:
                    self._is_inside[before] = True
                    self._inside.push_back(before)
                    if before == self._width or self._is_active[before]:
                        rise = 0
        self._work -= position * stride
        if rise:
            for after in self._inside:
                for before in range(stride):
                    if not self._is_inside[before]:
                        rise = min(rise, self._costs[after * stride + before])
            for after in self._inside:
                for before in range(stride):
                    if not self._is_inside[before]:
                        self._costs[after * stride + before] -= rise
        for after in self._inside:
            self._is_inside[after] = False
        return rise
