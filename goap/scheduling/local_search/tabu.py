# distutils: language = c++
"""Tabu search on the critical path, for the makespan of shops that have only machines.

Moves take an operation to either end of its block of the path, or an end of the block inside it
(N7: Zhang et al., 2007), or put it on another machine (Mastrolilli and Gambardella, 2000). They are
judged by an estimate from heads and tails (Balas and Vazacopoulos, 1998). Undoing one is tabu for
a while. When a run stalls its best joins a small elite, and the next run starts from a blend of two
of those.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.local_search.disjunctive_graph import DisjunctiveGraph
from cython.cimports.goap.scheduling.local_search.tabu import Elite, TabuMove
from cython.cimports.libc.stdint import INT64_MAX, int64_t, uint32_t, uint64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

TABU_BITS = cython.declare(cython.int, 15)
"""The tabu list of pairs is hashed. A collision only forbids a move needlessly."""
NEAR_THE_END = cython.declare(cython.int, 24)
"""In a longer block, only a sample of the operations further in is tried."""
ELITE_COUNT = cython.declare(cython.int, 10)
PATIENCE_PER_OPERATION = cython.declare(int64_t, 15)
"""Moves without a better makespan that end a run."""
OPERATION_BITS = cython.declare(cython.int, 20)


class TabuSearch(Engine):
    """Tabu search on a disjunctive graph: each step makes the best move that is not tabu."""

    def __init__(self, first: Solution, meter: Meter, seed: uint64_t) -> None:
        Engine.__init__(self, first, meter, seed)
        size = self.data.size
        meter.hold((120 + 8 * ELITE_COUNT) * size + (8 << TABU_BITS))
        self._graph = DisjunctiveGraph(self.data, meter)
        self._elites, self._path = vector[Elite](), vector[cython.int]()
        self._heads, self._order = vector[cython.int](size), vector[cython.int](size)
        self._modes, self._keys = vector[cython.int](size), vector[int64_t](size)
        self._order_tabu = vector[int64_t](1 << TABU_BITS, 0)
        self._mode_tabu = vector[int64_t](self.data.modes.size(), 0)
        self._iteration = self._improved_at = self._least = self._ties = self._tabu_count = 0
        self._chosen = self._any_tabu = TabuMove(
            operation=NONE, mode=0, previous=0, first=0, last=0
        )
        self._patience = PATIENCE_PER_OPERATION * size
        jobs_per_machine: cython.int = self.data.jobs.size() // (self.data.resources.size() or 1)
        self._tenure = 4 + min(jobs_per_machine, 10) + min(size // 800, 12)
        self._best_makespan = NEVER
        modes, starts, _ = first.columns()
        self._run_best = Elite(makespan=NEVER, heads=starts, modes=modes)
        self._start_between(cython.address(self._run_best), cython.address(self._run_best), 0)

    def advance(self) -> cython.int:
        self._iteration += 1
        self._trace_path()
        self._least, self._tabu_count = INT64_MAX, 0
        nodes, path = self._graph.nodes.data(), self._path.data()
        count: cython.int = self._path.size()
        first: cython.int = 0
        # `path[first : last + 1]` runs on one machine with no gap; at its longest it is a block.
        for last in range(count):
            self._try_machines(path[last])
            if last + 1 == count or nodes[path[last]].next != path[last + 1]:
                self._try_block(first, last)
                first = last + 1
        has_move: cython.bint = self._least < INT64_MAX or self._tabu_count
        if not has_move or self._iteration - self._improved_at > self._patience:
            return self._restart()
        self._apply(self._chosen if self._least < INT64_MAX else self._any_tabu)
        return self._note_best() if self._graph.makespan < self._run_best.makespan else 0

    def _trace_path(self) -> cython.int:
        """One critical path, chosen at random."""
        nodes, arcs = self._graph.nodes.data(), self.data.predecessors.data()
        operation: cython.int = NONE
        ties: cython.int = 0
        for sink in self._graph.sinks:
            if nodes[sink].head + nodes[sink].duration + nodes[sink].wait == self._graph.makespan:
                ties += 1
                operation = sink if self.random_below(ties) == 0 else operation
        self._path.clear()
        while operation != NONE:
            self._path.push_back(operation)
            node, other = nodes + operation, nodes + nodes[operation].previous
            first = self.data.predecessor_start[operation]
            end = self.data.predecessor_start[operation + 1] if node.ready == node.head else first
            ties = node.previous != self._graph.none and other.head + other.duration == node.head
            operation = node.previous if ties else NONE
            for i in range(first, end):
                other = nodes + arcs[i].operation
                if other.head + other.duration + other.wait + arcs[i].lag == node.head:
                    ties += 1
                    if ties == 1 or self.random_below(ties) == 0:
                        operation = arcs[i].operation
        path = self._path.data()
        count: cython.int = self._path.size()
        for i in range(count // 2):
            path[i], path[count - 1 - i] = path[count - 1 - i], path[i]
        return self.meter.spend(100 + 10 * count)

    def _try_block(self, first: cython.int, last: cython.int) -> cython.int:
        """Only a new first or last operation can shorten a block, and not at the path's ends."""
        nodes = self._graph.nodes.data()
        may_start_sooner: cython.bint = nodes[self._path[first]].head > 0
        may_end_sooner: cython.bint = (
            nodes[self._path[last]].tail > nodes[self._path[last]].duration
        )
        for distance in range(1, last - first + 1):
            if distance > NEAR_THE_END and self.random_below(last - first) >= NEAR_THE_END // 4:
                continue
            is_whole: cython.bint = distance == last - first
            if may_start_sooner or (is_whole and may_end_sooner):
                self._try_shift(first, first + distance)
                if distance > 1:
                    self._try_shift(first + distance, first)
            if may_end_sooner and not is_whole:
                self._try_shift(last - distance, last)
                if distance > 1:
                    self._try_shift(last, last - distance)
        return 0

    def _try_shift(self, source: cython.int, target: cython.int) -> cython.int:
        """Estimate the longest path through the block with one operation moved within it."""
        nodes, path, heads = self._graph.nodes.data(), self._path.data(), self._heads.data()
        operation = path[source]
        is_forward: cython.bint = target > source
        if is_forward and not self._graph.may_follow(operation, path[target]):
            return 0
        if not is_forward and not self._graph.may_precede(operation, path[target]):
            return 0
        low, high = min(source, target), max(source, target)
        # In the new order, place `i` of the path holds `path[i + offset]`, but for the target.
        offset: cython.int = 1 if is_forward else -1
        node = nodes + nodes[path[low]].previous
        time = node.head + node.duration
        for i in range(low, high + 1):
            node = nodes + (operation if i == target else path[i + offset])
            heads[i] = max(time, node.ready)
            time = heads[i] + node.duration
        time = nodes[nodes[path[high]].next].tail
        estimate: cython.int = 0
        for i in range(high, low - 1, -1):
            node = nodes + (operation if i == target else path[i + offset])
            time = max(time, node.rest) + node.duration
            estimate = max(estimate, heads[i] + time)
        self.meter.spend(15 + 3 * (high - low))
        if cython.cast(int64_t, estimate) << 31 > self._least:
            return 0

        first, last = low + is_forward, high - (not is_forward)
        is_tabu: cython.bint = False
        for i in range(first, last + 1):
            earlier = path[i] if is_forward else operation
            until = self._tabu_until(earlier, operation if is_forward else path[i])
            is_tabu |= until[0] > self._iteration
        previous = path[target] if is_forward else nodes[path[target]].previous
        move = TabuMove(
            operation=operation,
            mode=nodes[operation].mode,
            previous=previous,
            first=first,
            last=last,
        )
        self._consider(move, estimate, 0, is_tabu)
        return 0

    def _try_machines(self, operation: cython.int) -> cython.int:
        """The best place on each other machine."""
        nodes, none = self._graph.nodes.data(), self._graph.none
        node, row = nodes + operation, self.data.operations.data() + operation
        if node.machine == NONE:
            return 0
        for mode_id in range(row.first_mode, row.end_mode):
            mode = cython.address(self.data.modes[mode_id])
            if mode.machine == node.machine or mode.machine == NONE:
                continue
            rest = node.rest - node.wait + mode.wait
            least: cython.int = NEVER
            previous, following, place = none, self._graph.first_on[mode.machine], none
            steps: cython.int = 10
            # Walk the machine's sequence, trying the place between `previous` and `following`.
            while True:
                steps += 2
                start = max(node.ready, nodes[previous].head + nodes[previous].duration)
                estimate = start + mode.duration + max(rest, nodes[following].tail)
                # An earlier place is no better if the next operation ends before this is ready.
                is_early: cython.bint = (
                    nodes[following].head + nodes[following].duration <= node.ready
                )
                if estimate < least and (following == none or not is_early):
                    steps += 10
                    if previous != none and not self._graph.may_follow(operation, previous):
                        break
                    if following == none or self._graph.may_precede(operation, following):
                        least, place = estimate, previous
                if following == none or (nodes[following].tail <= rest and not is_early):
                    break
                previous, following = following, nodes[following].next
            self.meter.spend(steps)
            if least < NEVER:
                is_tabu: cython.bint = self._mode_tabu[mode_id] > self._iteration
                move = TabuMove(operation=operation, mode=mode_id, previous=place, first=0, last=-1)
                self._consider(move, least, mode.duration - node.duration, is_tabu)
        return 0

    def _consider(
        self, move: TabuMove, estimate: cython.int, tie_break: int64_t, is_tabu: cython.bint
    ) -> cython.void:
        """Keep the best move, with ties broken at random; and a random tabu one in reserve."""
        # Aspiration: a tabu shift is allowed if it promises to beat the run's best.
        if is_tabu and (estimate >= self._run_best.makespan or move.last < 0):
            self._tabu_count += 1
            if self.random_below(self._tabu_count) == 0:
                self._any_tabu = move
            return
        # The estimate and the tie-break, made positive, in one number.
        price: int64_t = (cython.cast(int64_t, estimate) << 31) + NEVER + tie_break
        if price <= self._least:
            self._ties = self._ties + 1 if price == self._least else 1
            self._least = price
            if self.random_below(self._ties) == 0:
                self._chosen = move

    def _tabu_until(self, earlier: cython.int, later: cython.int) -> cython.pointer[int64_t]:
        """The iteration until which one may not be put before the other."""
        pair: uint32_t = cython.cast(uint32_t, earlier) * 40503 + later
        # Knuth's multiplicative hash.
        pair *= cython.cast(uint32_t, 2654435761)
        return self._order_tabu.data() + (pair >> (32 - TABU_BITS))

    def _apply(self, move: TabuMove) -> cython.int:
        node = cython.address(self._graph.nodes[move.operation])
        until = self._iteration + self._tenure + self.random_below(self._tenure)
        if move.mode != node.mode:
            self._mode_tabu[node.mode] = until + self.random_below(self._path.size())
        for i in range(move.first, move.last + 1):
            other = self._path[i]
            if self._graph.nodes[other].position > node.position:
                self._tabu_until(move.operation, other)[0] = until
            else:
                self._tabu_until(other, move.operation)[0] = until
        return self._graph.move(move.operation, move.mode, move.previous)

    def _note_best(self) -> cython.int:
        self._improved_at = self._iteration
        self._run_best.makespan = self._graph.makespan
        for operation in range(self.data.size):
            self._run_best.heads[operation] = self._graph.nodes[operation].head
            self._run_best.modes[operation] = self._graph.nodes[operation].mode
        if self._graph.makespan < self._best_makespan:
            self._best_makespan = self._graph.makespan
            self._graph.store(self.best)
        return self.meter.spend(self.data.size)

    def _restart(self) -> cython.int:
        self._keep_elite()
        count: cython.int = self._elites.size()
        first = self.random_below(count)
        second = (first + 1 + self.random_below(max(count - 1, 1))) % count
        noise = self._best_makespan // 2 if count < ELITE_COUNT else self._best_makespan // 50
        elites = self._elites.data()
        return self._start_between(elites + first, elites + second, noise)

    def _keep_elite(self) -> cython.int:
        """It replaces a near twin if it has one, so that the elite stays varied; else the worst."""
        count: cython.int = self._elites.size()
        rival: cython.int = 0
        for i in range(count):
            distance: int64_t = 0
            for operation in range(self.data.size):
                distance += abs(self._elites[i].heads[operation] - self._run_best.heads[operation])
            if distance * 100 <= cython.cast(int64_t, self._best_makespan) * self.data.size:
                rival, count = i, ELITE_COUNT
                break
            if self._elites[i].makespan > self._elites[rival].makespan:
                rival = i
        if count < ELITE_COUNT:
            self._elites.push_back(self._run_best)
        elif self._run_best.makespan <= self._elites[rival].makespan:
            self._elites[rival] = self._run_best
        return 0

    def _start_between(
        self, first: cython.pointer[Elite], second: cython.pointer[Elite], noise: cython.int
    ) -> cython.int:
        """Order operations by their mean start in two schedules, with each job shifted a bit."""
        heads, arcs = self._heads.data(), self.data.predecessors.data()
        job: cython.int = NONE
        shift: cython.int = 0
        for operation in range(self.data.size):
            if self.data.operations[operation].job != job:
                job, shift = self.data.operations[operation].job, self.random_below(noise + 1)
            heads[operation] = (first.heads[operation] + second.heads[operation]) // 2 + shift
            start = self.data.predecessor_start.data() + operation
            for i in range(start[0], start[1]):
                heads[operation] = max(heads[operation], heads[arcs[i].operation])
            # No head is below a predecessor's, and ties go by number, so the sort is topological.
            self._keys[operation] = cython.cast(int64_t, heads[operation]) << OPERATION_BITS
            self._keys[operation] += operation
            self._modes[operation] = (first if self.random_below(2) else second).modes[operation]
        sort(self._keys.begin(), self._keys.end())
        for position in range(self.data.size):
            self._order[position] = self._keys[position] & (1 << OPERATION_BITS) - 1
        self._graph.load(self._modes.data(), self._order.data())
        self.meter.spend(60 * self.data.size)
        return self._note_best()
