# distutils: language = c++
"""The cheapest way to do each order alone, if it pays for the resources that it takes.

It is a dynamic program over each tree of the `Forest`. An operation's starts are grouped in *cells*
of `1 << shift` minutes, counted from its head so that rounding does not add up along a chain. A
cell has the least price of any start in it, and the finish of its first. So the result is a lower
bound for any size of cell, and a better one for a smaller.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.bounds.forest import Forest
from cython.cimports.goap.scheduling.bounds.heads_and_tails import HeadsAndTails
from cython.cimports.goap.scheduling.bounds.prices import Prices
from cython.cimports.goap.scheduling.bounds.subproblems import INFINITE_BITS, Choice
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import MOVES, START
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

INFINITE = cython.declare(int64_t, cython.cast(int64_t, 1) << INFINITE_BITS)


class Subproblems:
    """The orders under some prices. Each cost is cut off at `ceiling`, and is times `scale`."""

    def __init__(
        self, times: HeadsAndTails, prices: Prices, meter: Meter, scale: int64_t, ceiling: int64_t
    ) -> None:
        self._data, self._times, self._prices, self._meter = times.data, times, prices, meter
        self._forest, self._scale, self._ceiling = Forest(times), scale, ceiling
        self._choices, self._before = vector[Choice](), vector[int64_t]()
        self._rows = vector[cython.int](times.data.size, 0)
        self._chosen = vector[cython.int](times.data.size, 0)
        self._shift = self._cells = self.largest_tree = 0
        self.tree_count = self._forest.trees.size()
        for tree in range(self.tree_count):
            self.largest_tree = max(self.largest_tree, self._forest.trees[tree].size())
            for row in range(self._forest.trees[tree].size()):
                self._rows[self._forest.trees[tree][row]] = row

    def solve(self, shift: cython.int, block: cython.int, blocks: cython.int) -> int64_t:
        """What a block of the orders costs and pays. The prices' `used` becomes what it takes."""
        self._shift = shift
        self._prices.used.assign(self._prices.used.size(), 0)
        total: int64_t = 0
        tree: cython.size_t = block
        while tree < self._forest.trees.size():
            total = min(total + self._solve_tree(self._forest.trees[tree]), INFINITE)
            tree += blocks
        return total

    def _solve_tree(self, tree: vector[cython.int]) -> int64_t:
        soonest: int64_t = self._prices.horizon
        for operation in tree:
            soonest = min(soonest, self._times.heads[operation].at[START])
        # The last cell begins past the horizon, and has no end.
        self._cells = cells = ((self._prices.horizon - soonest) >> self._shift) + 2
        self._before.assign(tree.size() * cells, 0)
        self._choices.assign(
            tree.size() * cells, Choice(cost=INFINITE, mode=NONE, cell=0, worked=0)
        )
        for operation in tree:
            row, parent = self._data.operations[operation], self._forest.nodes[operation].parent
            for mode_id in range(row.first_mode, row.end_mode):
                if self._times.starts[mode_id] < NEVER:
                    self._try_mode(operation, mode_id)
            if parent != NONE:
                choices = self._choices.data() + self._rows[operation] * cells
                before = self._before.data() + self._rows[parent] * cells
                least: int64_t = INFINITE
                for cell in range(cells):
                    least = min(least, choices[cell].cost)
                    before[cell] = min(before[cell] + least, INFINITE)
        return self._trace(tree)

    def _try_mode(self, operation: cython.int, mode_id: cython.int) -> cython.int:
        mode, node = self._data.modes[mode_id], self._forest.nodes[operation]
        shift, final = self._shift, self._cells - 1
        head: int64_t = self._times.heads[operation].at[START]
        parent_head: int64_t = (
            0 if node.parent == NONE else self._times.heads[node.parent].at[START]
        )
        choices = self._choices.data() + self._rows[operation] * self._cells
        before = self._before.data() + self._rows[operation] * self._cells
        move: int64_t = 0
        if self._data.operations[operation].is_planned and (
            mode.baseline == NONE or mode.fixed == NONE
        ):
            move = min(self._data.levels[0].of[MOVES], self._ceiling) * self._scale
        start: int64_t = self._times.starts[mode_id]
        self._prices.tabulate(mode_id, start)
        corner = self._prices.corners.data()
        unbroken: cython.int = 1 if mode.pausable else mode.duration
        has_materials: cython.bint = not self._prices.materials[operation].empty()
        work: int64_t = 40 + self._cells + 3 * self._prices.periods
        while start < NEVER:
            cell: cython.int = min((start - head) >> shift, final)
            after: int64_t = head + (cython.cast(int64_t, cell + 1) << shift)
            after = (
                start + 1 if mode.fixed != NONE else NEVER if cell == final else min(after, NEVER)
            )
            # The starts in the cell have from `worked` to `last` open minutes before them.
            worked: int64_t = start
            last: int64_t = after - 1
            finish: int64_t = start + mode.duration + mode.wait
            if mode.calendar:
                worked = self._data.calendars.worked(mode.calendar, start)
                last = max(
                    worked, self._data.calendars.worked(mode.calendar, min(after, NEVER)) - 1
                )
                finish = (
                    self._data.calendars.finish(mode.calendar, start, mode.duration) + mode.wait
                )
                work += 6
            while corner[1].worked <= worked:
                corner += 1
            cost: int64_t = corner.cost + corner.slope * (worked - corner.worked)
            while corner[1].worked <= last:
                corner += 1
                worked = corner.worked if corner.cost < cost else worked
                cost = min(cost, corner.cost)
            at_last: int64_t = corner.cost + corner.slope * (last - corner.worked)
            worked = last if at_last < cost else worked
            cost = min(cost, at_last) + before[cell] + move
            if has_materials:
                cost += self._prices.stock_cost(operation, after - 1, finish - mode.wait)
                work += 4 * self._prices.materials[operation].size()
            if node.bears_cost:
                cost += self._job_cost(operation, mode_id, finish, after - 1)
                work += 3
            ready: int64_t = finish + node.lag
            if node.transfer != NONE:
                ready = self._forest.fed_from(operation, mode_id, start, min(finish, NEVER))
                work += 20
            choice = choices + min(max(0, ready - parent_head) >> shift, final)
            if cost < choice.cost:
                choice[0] = Choice(cost=cost, mode=mode_id, cell=cell, worked=worked)
            work += 2
            if mode.fixed != NONE or after >= NEVER:
                break
            start = after
            if mode.calendar:
                start = self._data.calendars.first_start(mode.calendar, after, unbroken)
        return self._meter.spend(work)

    def _job_cost(
        self, operation: cython.int, mode_id: cython.int, finish: int64_t, last_start: int64_t
    ) -> int64_t:
        job = self._data.operations[operation].job
        if finish > self._times.last_finishes[job] and self._data.jobs[job].deadline != NEVER:
            return INFINITE
        latest: int64_t = NEVER
        is_known = self._forest.nodes[operation].is_last and not self._data.rules[mode_id].follows
        if is_known and self._data.early_weights[job] and last_start < self._data.jobs[job].due:
            latest = self._data.finish(mode_id, last_start) + self._data.modes[mode_id].wait
        return min(self._times.least_cost(job, finish, latest), self._ceiling) * self._scale

    def _trace(self, tree: vector[cython.int]) -> int64_t:
        """Follow the cheapest choices back from the root, and return its cost."""
        total: int64_t = 0
        for row in range(cython.cast(cython.int, tree.size()) - 1, -1, -1):
            parent = self._forest.nodes[tree[row]].parent
            choices = best = self._choices.data() + row * self._cells
            for cell in range(self._cells if parent == NONE else self._chosen[parent] + 1):
                best = choices + cell if choices[cell].cost < best.cost else best
            if best.mode == NONE:
                return INFINITE
            total = best.cost if parent == NONE else total
            self._chosen[tree[row]] = best.cell
            self._prices.use(best.mode, best.worked)
            if not self._prices.materials[tree[row]].empty():
                calendar = self._data.modes[best.mode].calendar
                start = self._data.calendars.time_after(calendar, best.worked + 1) - 1
                self._prices.use_stock(tree[row], start, self._data.finish(best.mode, start))
        return total
