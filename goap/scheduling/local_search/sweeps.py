# distutils: language = c++
"""Simulated annealing for the makespan, in sweeps over a disjunctive graph with soft longest paths.

A large shop has so many nearly critical paths that no single move shortens its makespan. With a
soft maximum, every path counts, and so every move has a gain or a loss. A sweep goes through the
operations in order of time and offers each a move. All heads behind it are new and all tails ahead
of it still hold, so a move is judged in constant time, by the paths through what it changes. Sweeps
go forward and backward by turns, while the temperature falls and the maximum gets harder.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution, draw
from cython.cimports.goap.scheduling.encoding.problem_data import ProblemData
from cython.cimports.goap.scheduling.local_search.budgeted import BudgetedSearch
from cython.cimports.goap.scheduling.local_search.soft_graph import FORWARD, SoftGraph
from cython.cimports.libc.math import log, pow
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.features.support import require

QUANTILES = cython.declare(cython.int, 1024)
LEAST_SOFTNESS = cython.declare(cython.double, 0.03)
"""In mean durations. The softness is the temperature and this."""


class SweepAnnealing(BudgetedSearch):
    """Each step is one sweep."""

    def __init__(self, data: ProblemData, meter: Meter, seed: uint64_t) -> None:
        require(data.features, "sweep annealing")
        Engine.__init__(self, Solution(data), meter, seed)
        meter.hold(100 * data.size)
        self._graph = SoftGraph(data)
        self._has_choices = not data.features.isdisjoint(["alternatives", "pools"])
        self._tolerance = vector[cython.float](QUANTILES)
        for quantile in range(QUANTILES):
            self._tolerance[quantile] = -log((quantile + 0.5) / QUANTILES)

    def begin(self, start: Solution, work: int64_t, cooling: tuple[float, float]) -> None:
        """The cooling are its first and last temperature, in mean durations."""
        self.allow(work)
        self._first_temperature, self._last_temperature = cooling
        self.best.copy_from(start)
        total: cython.double = 1
        for placed in start.placed:
            total += placed.end - placed.start
        self._mean_duration = total / self.data.size
        self._softness = (LEAST_SOFTNESS + self._first_temperature) * self._mean_duration
        self._graph.soften(self._softness)
        self._graph.load(start)
        self._least = self._graph.makespan

    def advance(self) -> cython.int:
        age = self.age()
        self.is_finished = age >= 1
        temperature = self._first_temperature * pow(
            self._last_temperature / self._first_temperature, age
        )
        self._temperature = temperature * self._mean_duration
        softness: cython.float = (LEAST_SOFTNESS + temperature) * self._mean_duration
        if softness < 0.98 * self._softness:
            self._softness = softness
            self._graph.soften(softness)
        self._sweep()
        if self._graph.makespan < self._least:
            if self._graph.direction != FORWARD:
                self._graph.turn()
                for operation in self._graph.order:
                    self._graph.pass_over(operation)
            self._least = self._graph.makespan
            self._graph.store(self.best)
            self.meter.spend(8 * self.data.size)
        return 0

    def _sweep(self) -> cython.int:
        self._graph.turn()
        nodes = self._graph.nodes.data()
        for operation in self._graph.order:
            # A move may have taken it ahead of its turn.
            if self._graph.is_passed(operation):
                continue
            self._graph.is_ready(operation)
            if nodes[operation].unit != NONE:
                while self._try_swap(operation):
                    pass
                if self._has_choices:
                    self._try_unit(operation)
            if not self._graph.is_passed(operation):
                self._graph.pass_ready(operation)
        return self.meter.spend(50 + (52 if self._has_choices else 32) * self.data.size)

    def _try_swap(self, operation: cython.int) -> cython.bint:
        """Let the next on its unit go first."""
        nodes = self._graph.nodes.data()
        node, other = nodes + operation, nodes[operation].link
        if other == self.data.size or not self._graph.is_ready(other):
            return False
        last, beyond = self._graph.last[node.unit], nodes[other].link
        old = self._graph.through_both(last, operation, other, beyond)
        if not self._accepts(old, self._graph.through_both(last, other, operation, beyond)):
            return False
        node.link, nodes[other].link, nodes[other].unit = beyond, operation, node.unit
        self._graph.pass_ready(other)
        return True

    def _try_unit(self, operation: cython.int) -> cython.void:
        """Move it to another unit, or exchange it with the next there, or exchange all the rest."""
        nodes, row = self._graph.nodes.data(), self.data.operations.data() + operation
        node, none = nodes + operation, self.data.size
        mode_id = row.first_mode + draw(cython.address(self._random), row.end_mode - row.first_mode)
        machine, own_machine = self.data.modes[mode_id].machine, self.data.modes[node.mode].machine
        if machine == NONE:
            return
        units = self.data.first_unit.data() + machine
        unit = units[0] + draw(cython.address(self._random), units[1] - units[0])
        if unit == node.unit:
            return
        own, mine, theirs = node.unit, self._graph.last[node.unit], self._graph.last[unit]
        rival, following = self._graph.front[unit], node.link
        stay = self._graph.through(mine, operation, node.mode, following)
        bridge = self._graph.bridge(machine, theirs, rival)
        kind = draw(cython.address(self._random), 3 if machine == own_machine else 2)
        if kind == 2:
            old = self._graph.soft(stay, bridge)
            new = self._graph.through(theirs, operation, node.mode, following)
            if self._accepts(old, self._graph.soft(new, self._graph.bridge(machine, mine, rival))):
                self._graph.put_in_front(own, rival)
                self._graph.put_in_front(unit, operation)
            return
        if kind == 1 and rival != none and self._graph.is_ready(rival):
            rival_mode = self._graph.mode_on(rival, own_machine)
            if rival_mode != NONE:
                beyond = nodes[rival].link
                old = self._graph.through(theirs, rival, nodes[rival].mode, beyond)
                new = self._graph.soft(
                    self._graph.through(mine, rival, rival_mode, following),
                    self._graph.through(theirs, operation, mode_id, beyond),
                )
                if self._accepts(self._graph.soft(stay, old), new):
                    self._graph.assign(rival, rival_mode, own, following)
                    self._graph.assign(operation, mode_id, unit, beyond)
                    self._graph.pass_ready(rival)
                return
        new = self._graph.through(theirs, operation, mode_id, rival)
        new = self._graph.soft(new, self._graph.bridge(own_machine, mine, following))
        if self._accepts(self._graph.soft(stay, bridge), new):
            self._graph.put_in_front(own, following)
            self._graph.assign(operation, mode_id, unit, rival)

    def _accepts(self, old: cython.float, new: cython.float) -> cython.bint:
        tolerance = self._tolerance[draw(cython.address(self._random), QUANTILES)]
        return new - old <= tolerance * self._temperature
