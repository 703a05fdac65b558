# distutils: language = c++
"""Beam search over the sequence of whole jobs, for shops in which all work flows one way.

Each layer adds one job to the best partial schedules of the last (Libralesso et al., 2022). Those
are compared by their cost and by what `ShadowPrices` says that the rest will cost. A job may also
pass the one before it partway (Benavides and Ritt, 2016), which is tried for the best extensions.
The beam is as wide as the budget allows.
"""

import cython
from cython.cimports.goap.scheduling.construct.decoder import free_choice, scrambled
from cython.cimports.goap.scheduling.construct.semi_active import SemiActiveDecoder
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.local_search.beam import BeamNode, Extension, Layer
from cython.cimports.goap.scheduling.local_search.budgeted import BudgetedSearch
from cython.cimports.goap.scheduling.local_search.shadow_prices import ShadowPrices
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.algorithm import nth_element, sort
from cython.cimports.libcpp.unordered_set import unordered_set
from cython.cimports.libcpp.vector import vector

from goap.scheduling.features.support import require

MOST_BYTES = cython.declare(cython.int, 2**25)
CANDIDATES = cython.declare(cython.int, 3)
"""For each place in the beam. Each is also tried passing."""
LAST_LAYERS = cython.declare(cython.int, 8)
"""These have so few sets of jobs that any number of nodes may share one."""
FINALISTS = cython.declare(cython.int, 20)


class BeamSearch(BudgetedSearch):
    """Each step extends one node. No precedence may join two jobs."""

    def __init__(self, decoder: SemiActiveDecoder) -> None:
        data = decoder.data
        require(data.features, "beam search")
        Engine.__init__(self, Solution(data), decoder.meter, 0)
        self._decoder, self._prices = decoder, ShadowPrices(decoder)
        self._jobs = vector[cython.int]()
        for job in range(data.jobs.size()):
            if data.operations_of[job].size():
                self._jobs.push_back(job)
        self._expanded = self._tried = self._to_try = 0
        self._history, self._candidates = vector[vector[Extension]](), vector[Extension]()
        self._seen = unordered_set[uint64_t]()
        self._before: Layer
        self._layer: Layer
        self._next: Layer
        self._state, self._size = decoder.empty_state, decoder.empty_state.size()
        self._may_pass = data.groups.empty() and self._jobs.size() < data.size
        node_bytes: cython.int = 27 * data.jobs.size() + 12 * self._size + 600
        self._node_bytes, self._held = node_bytes, 0
        steps: cython.double = data.size / cython.cast(cython.double, self._jobs.size())
        self._overhead = CANDIDATES * (1 + self._may_pass * steps)
        self._rate = 8 + steps

    def begin(self, reference: Solution, work: int64_t, blur: float, power: float) -> None:
        """ShadowPrices are read off the reference. `ShadowPrices.read` explains the last two."""
        self.allow(work)
        self._prices.read(reference, blur, power)
        self._decoder.choices.assign(self.data.size, free_choice())
        self._history.clear()
        self._layer.nodes.assign(1, BeamNode(cost=0, rest=0, taken=0))
        self._layer.states = self._decoder.empty_state
        self._layer.has.assign(self.data.jobs.size(), False)
        self._begin_layer()

    def best_list(self) -> tuple[list[int], list[tuple[int, ...]]]:
        return self._decoder.order, []

    def advance(self) -> cython.int:
        if self._expanded < cython.cast(cython.int, self._layer.nodes.size()):
            self._expand(self._expanded)
            self._expanded += 1
            if self._expanded == cython.cast(cython.int, self._layer.nodes.size()):
                self._keep_best(CANDIDATES * self._width)
                self._to_try = (
                    self._candidates.size() if self._may_pass and self._history.size() else 0
                )
        elif self._tried < self._to_try:
            for _ in range(min(CANDIDATES, self._to_try - self._tried)):
                self._try_passing(self._candidates[self._tried])
                self._tried += 1
        else:
            self._end_layer()
            return (
                self._finish() if self._history.size() == self._jobs.size() else self._begin_layer()
            )
        return 0

    def _begin_layer(self) -> cython.int:
        """The width is such that what is left of the budget lasts, at the rate so far."""
        left: cython.double = self._jobs.size() - self._history.size()
        children = left * (left / 2 + self._overhead)
        width = (1 - self.age()) * self._budget / (self._rate * children)
        self._width = cython.cast(cython.int, max(min(width, MOST_BYTES // self._node_bytes), 1))
        if self._width > self._held:
            self.meter.hold((self._width - self._held) * self._node_bytes)
            self._held = self._width
        self._candidates.clear()
        self._cutoff, self._layer_began = INFINITY, self.meter.work
        self._expanded = self._tried = self._to_try = 0
        return self._prices.move_to(self._history.size() + 1)

    def _expand(self, parent: cython.int) -> cython.int:
        node, values = self._layer.nodes.data() + parent, self._prices.values.data()
        has = self._layer.has.data() + parent * self.data.jobs.size()
        node.rest = 0
        for job in self._jobs:
            node.rest += 0 if has[job] else values[job]
        for job in self._jobs:
            if not has[job]:
                extension = Extension(estimate=0, parent=parent, job=job, passes_at=0)
                self._apply(cython.address(extension), self._state.data())
                if extension.estimate < self._cutoff:
                    self._candidates.push_back(extension)
        if self._candidates.size() > cython.cast(cython.size_t, 2 * CANDIDATES * self._width):
            self._keep_best(CANDIDATES * self._width)
        return self.meter.spend(self._jobs.size() + self._decoder.take_work())

    def _try_passing(self, plain: Extension) -> cython.int:
        """A job that has itself passed one is not passed."""
        last = self._history.back()[plain.parent]
        if last.passes_at:
            return 0
        count: cython.int = min(
            self.data.operations_of[last.job].size(), self.data.operations_of[plain.job].size()
        )
        best: Extension = plain
        trial: Extension = plain
        best.estimate = self._cutoff
        for step in range(1, count):
            trial.passes_at = step
            self._apply(cython.address(trial), self._state.data())
            best = trial if trial.estimate < best.estimate else best
        if best.passes_at:
            self._candidates.push_back(best)
        return self.meter.spend(self._decoder.take_work())

    def _apply(self, extension: cython.pointer[Extension], state: cython.p_int) -> cython.double:
        """Sets its estimate and its state, and returns its cost."""
        parent, own = (
            self._layer.nodes.data() + extension.parent,
            self.data.operations_of.data() + extension.job,
        )
        step, count = extension.passes_at, cython.declare(cython.int, own.size())
        cost: cython.double = parent.cost
        if step:
            last = self._history.back().data() + extension.parent
            other = self.data.operations_of.data() + last.job
            memcpy(state, self._before.states.data() + last.parent * self._size, 4 * self._size)
            cost = self._before.nodes[last.parent].cost
            cost += self._decoder.append(state, other.data(), step)
            cost += self._decoder.append(state, own.data(), count)
            cost += self._decoder.append(state, other.data() + step, other.size() - step)
        else:
            memcpy(state, self._layer.states.data() + extension.parent * self._size, 4 * self._size)
            cost += self._decoder.append(state, own.data(), count)
        rest = parent.rest - self._prices.values[extension.job]
        extension.estimate = cost + rest + self._prices.of_state(state)
        return cost

    def _keep_best(self, count: cython.size_t) -> cython.int:
        begin, size = self._candidates.begin(), self._candidates.size()
        if size > count:
            nth_element(begin, begin + count, self._candidates.end(), _is_better)
            self._cutoff = self._candidates[count].estimate
            self._candidates.resize(count)
        return self.meter.spend(6 * size)

    def _end_layer(self) -> cython.int:
        """Nodes that have the same jobs are much alike, so only the best of those goes on."""
        sort(self._candidates.begin(), self._candidates.end(), _is_better)
        jobs, size = self.data.jobs.size(), self._size
        left: cython.int = self._jobs.size() - self._history.size()
        chosen: vector[Extension] = vector[Extension]()
        self._seen.clear()
        self._next.nodes.clear()
        self._next.states.resize(self._width * size)
        self._next.has.resize(self._width * jobs)
        for extension in self._candidates:
            number: cython.int = chosen.size()
            if number == self._width:
                break
            taken: uint64_t = self._layer.nodes[extension.parent].taken + scrambled(
                extension.job, 0
            )
            if not self._seen.insert(taken).second and left > LAST_LAYERS:
                continue
            cost = self._apply(cython.address(extension), self._next.states.data() + number * size)
            self._next.nodes.push_back(BeamNode(cost=cost, rest=0, taken=taken))
            memcpy(
                self._next.has.data() + number * jobs,
                self._layer.has.data() + extension.parent * jobs,
                jobs,
            )
            self._next.has[number * jobs + extension.job] = True
            chosen.push_back(extension)
        self.meter.spend(50 * self._candidates.size() + self._decoder.take_work())
        if self._history.size() > 1:
            children = self._layer.nodes.size() * (left + self._overhead)
            self._rate = (self.meter.work - self._layer_began) / children
        self._history.push_back(chosen)
        self._before.nodes.swap(self._layer.nodes)
        self._before.states.swap(self._layer.states)
        self._layer.nodes.swap(self._next.nodes)
        self._layer.states.swap(self._next.states)
        self._layer.has.swap(self._next.has)
        return 0

    def _finish(self) -> cython.int:
        """Decode the best few in full, since the estimate knows only the first level."""
        best_order: vector[cython.int] = self._decoder.order
        count: cython.int = self._layer.nodes.size()
        for finalist in range(count if count < FINALISTS else FINALISTS):
            self._list(finalist)
            self._decoder.run()
            if self._decoder.solution.beats(self.best):
                self.best.copy_from(self._decoder.solution)
                best_order = self._decoder.order
        self._decoder.order, self.is_finished = best_order, True
        return 0

    def _list(self, node: cython.int) -> cython.int:
        """Give the decoder the list of a node of the last layer. It is written from its end."""
        order: cython.p_int = self._decoder.order.data() + self.data.size
        passer = Extension(estimate=0, parent=0, job=0, passes_at=0)
        depth: cython.int = self._jobs.size()
        while depth:
            depth -= 1
            extension = self._history[depth][node]
            node = extension.parent
            if extension.passes_at:
                passer = extension
                continue
            own = self.data.operations_of.data() + extension.job
            order = _prepend(order, own.data() + passer.passes_at, own.size() - passer.passes_at)
            if passer.passes_at:
                other = self.data.operations_of.data() + passer.job
                order = _prepend(order, other.data(), other.size())
                order = _prepend(order, own.data(), passer.passes_at)
            passer.passes_at = 0
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _prepend(order: cython.p_int, operations: cython.p_int, count: cython.int) -> cython.p_int:
    memcpy(order - count, operations, 4 * count)
    return order - count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_better(one: Extension, other: Extension) -> cython.bint:
    return one.estimate < other.estimate
