# distutils: language = c++
"""Tabu search on the critical path, for the makespan of shops that have only machines.

Moves take an operation to either end of its block of the path, or an end of the block inside it
(Zhang et al., 2007), or put it on another machine (Mastrolilli and Gambardella, 2000). They are
judged by an estimate from heads and tails (Balas and Vazacopoulos, 1998). Undoing one is banned for
a while. When a run stalls its best joins a small elite, and the next run starts from a blend of two
of those.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.local_search.disjunctive_graph import DisjunctiveGraph
from cython.cimports.goap.scheduling.local_search.tabu import Elite, Move
from cython.cimports.libc.stdint import INT64_MAX, int64_t, uint32_t, uint64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

BAN_BITS = cython.declare(cython.int, 15)
"""Bans on pairs are hashed. A collision only bans a move that need not be."""
NEAR_THE_END = cython.declare(cython.int, 24)
"""In a longer block, only a sample of the operations further in is tried."""
ELITE_COUNT = cython.declare(cython.int, 10)
PATIENCE_PER_OPERATION = cython.declare(int64_t, 15)
"""Moves without a better makespan that end a run."""
OPERATION_BITS = cython.declare(cython.int, 20)


class TabuSearch(Engine):
    def __init__(self, first: Solution, meter: Meter, seed: uint64_t) -> None:
        Engine.__init__(self, first, meter, seed)
        size = self.plant.size
        meter.hold((120 + 8 * ELITE_COUNT) * size + (8 << BAN_BITS))
        self._graph = DisjunctiveGraph(self.plant, meter)
        self._elites, self._path = vector[Elite](), vector[cython.int]()
        self._heads, self._order = vector[cython.int](size), vector[cython.int](size)
        self._options, self._keys = vector[cython.int](size), vector[int64_t](size)
        self._order_banned = vector[int64_t](1 << BAN_BITS, 0)
        self._option_banned = vector[int64_t](self.plant.options.size(), 0)
        self._iteration = self._improved_at = self._least = self._ties = self._banned_count = 0
        self._chosen = self._any_banned = Move(NONE, 0, 0, 0, 0)
        self._patience = PATIENCE_PER_OPERATION * size
        jobs_per_machine: cython.int = self.plant.jobs.size() // (self.plant.resources.size() or 1)
        self._tenure = 4 + min(jobs_per_machine, 10) + min(size // 800, 12)
        self._record = NEVER
        options, starts, _ = first.columns()
        self._run_best = Elite(NEVER, starts, options)
        self._start_between(cython.address(self._run_best), cython.address(self._run_best), 0)

    def advance(self) -> cython.int:
        self._iteration += 1
        self._trace_path()
        self._least, self._banned_count = INT64_MAX, 0
        nodes, path = self._graph.nodes.data(), self._path.data()
        count: cython.int = self._path.size()
        first: cython.int = 0
        for last in range(count):
            self._try_machines(path[last])
            if last + 1 == count or nodes[path[last]].next != path[last + 1]:
                self._try_block(first, last)
                first = last + 1
        has_move: cython.bint = self._least < INT64_MAX or self._banned_count
        if not has_move or self._iteration - self._improved_at > self._patience:
            return self._restart()
        self._apply(self._chosen if self._least < INT64_MAX else self._any_banned)
        return self._note_best() if self._graph.makespan < self._run_best.makespan else 0

    def _trace_path(self) -> cython.int:
        """One critical path, chosen at random."""
        nodes, links = self._graph.nodes.data(), self.plant.earlier.data()
        operation: cython.int = NONE
        ties: cython.int = 0
        for sink in self._graph.sinks:
            if nodes[sink].head + nodes[sink].duration + nodes[sink].wait == self._graph.makespan:
                ties += 1
                operation = sink if self.below(ties) == 0 else operation
        self._path.clear()
        while operation != NONE:
            self._path.push_back(operation)
            node, other = nodes + operation, nodes + nodes[operation].previous
            first = self.plant.earlier_start[operation]
            end = self.plant.earlier_start[operation + 1] if node.ready == node.head else first
            ties = node.previous != self._graph.none and other.head + other.duration == node.head
            operation = node.previous if ties else NONE
            for i in range(first, end):
                other = nodes + links[i].operation
                if other.head + other.duration + other.wait + links[i].lag == node.head:
                    ties += 1
                    if ties == 1 or self.below(ties) == 0:
                        operation = links[i].operation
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
            if distance > NEAR_THE_END and self.below(last - first) >= NEAR_THE_END // 4:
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
        is_banned: cython.bint = False
        for i in range(first, last + 1):
            ban = self._ban(path[i], operation) if is_forward else self._ban(operation, path[i])
            is_banned |= ban[0] > self._iteration
        previous = path[target] if is_forward else nodes[path[target]].previous
        move = Move(operation, nodes[operation].option, previous, first, last)
        self._consider(move, estimate, 0, is_banned)
        return 0

    def _try_machines(self, operation: cython.int) -> cython.int:
        """The best place on each other machine."""
        nodes, none = self._graph.nodes.data(), self._graph.none
        node, row = nodes + operation, self.plant.operations.data() + operation
        if node.machine == NONE:
            return 0
        for option in range(row.first_option, row.end_option):
            way = cython.address(self.plant.options[option])
            if way.machine == node.machine or way.machine == NONE:
                continue
            rest = node.rest - node.wait + way.wait
            least: cython.int = NEVER
            previous, following, place = none, self._graph.first_on[way.machine], none
            steps: cython.int = 10
            while True:
                steps += 2
                start = max(node.ready, nodes[previous].head + nodes[previous].duration)
                estimate = start + way.duration + max(rest, nodes[following].tail)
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
                is_banned: cython.bint = self._option_banned[option] > self._iteration
                move = Move(operation, option, place, 0, -1)
                self._consider(move, least, way.duration - node.duration, is_banned)
        return 0

    def _consider(
        self, move: Move, estimate: cython.int, tie_break: int64_t, is_banned: cython.bint
    ) -> cython.void:
        if is_banned and (estimate >= self._run_best.makespan or move.last < 0):
            self._banned_count += 1
            if self.below(self._banned_count) == 0:
                self._any_banned = move
            return
        price: int64_t = (cython.cast(int64_t, estimate) << 31) + NEVER + tie_break
        if price <= self._least:
            self._ties = self._ties + 1 if price == self._least else 1
            self._least = price
            if self.below(self._ties) == 0:
                self._chosen = move

    def _ban(self, earlier: cython.int, later: cython.int) -> cython.pointer[int64_t]:
        """The iteration until which one may not be put before the other."""
        pair: uint32_t = cython.cast(uint32_t, earlier) * 40503 + later
        pair *= cython.cast(uint32_t, 2654435761)
        return self._order_banned.data() + (pair >> (32 - BAN_BITS))

    def _apply(self, move: Move) -> cython.int:
        node = cython.address(self._graph.nodes[move.operation])
        until = self._iteration + self._tenure + self.below(self._tenure)
        if move.option != node.option:
            self._option_banned[node.option] = until + self.below(self._path.size())
        for i in range(move.first, move.last + 1):
            other = self._path[i]
            if self._graph.nodes[other].position > node.position:
                self._ban(move.operation, other)[0] = until
            else:
                self._ban(other, move.operation)[0] = until
        return self._graph.move(move.operation, move.option, move.previous)

    def _note_best(self) -> cython.int:
        self._improved_at = self._iteration
        self._run_best.makespan = self._graph.makespan
        for operation in range(self.plant.size):
            self._run_best.heads[operation] = self._graph.nodes[operation].head
            self._run_best.options[operation] = self._graph.nodes[operation].option
        if self._graph.makespan < self._record:
            self._record = self._graph.makespan
            self._graph.store(self.best)
        return self.meter.spend(self.plant.size)

    def _restart(self) -> cython.int:
        self._keep_elite()
        count: cython.int = self._elites.size()
        first = self.below(count)
        second = (first + 1 + self.below(max(count - 1, 1))) % count
        noise = self._record // 2 if count < ELITE_COUNT else self._record // 50
        elites = self._elites.data()
        return self._start_between(elites + first, elites + second, noise)

    def _keep_elite(self) -> cython.int:
        """It replaces a near twin if it has one, so that the elite stays varied; else the worst."""
        count: cython.int = self._elites.size()
        rival: cython.int = 0
        for i in range(count):
            distance: int64_t = 0
            for operation in range(self.plant.size):
                distance += abs(self._elites[i].heads[operation] - self._run_best.heads[operation])
            if distance * 100 <= cython.cast(int64_t, self._record) * self.plant.size:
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
        heads, links = self._heads.data(), self.plant.earlier.data()
        job: cython.int = NONE
        shift: cython.int = 0
        for operation in range(self.plant.size):
            if self.plant.operations[operation].job != job:
                job, shift = self.plant.operations[operation].job, self.below(noise + 1)
            heads[operation] = (first.heads[operation] + second.heads[operation]) // 2 + shift
            start = self.plant.earlier_start.data() + operation
            for i in range(start[0], start[1]):
                heads[operation] = max(heads[operation], heads[links[i].operation])
            self._keys[operation] = cython.cast(int64_t, heads[operation]) << OPERATION_BITS
            self._keys[operation] += operation
            self._options[operation] = (first if self.below(2) else second).options[operation]
        sort(self._keys.begin(), self._keys.end())
        for position in range(self.plant.size):
            self._order[position] = self._keys[position] & (1 << OPERATION_BITS) - 1
        self._graph.load(self._options.data(), self._order.data())
        self.meter.spend(60 * self.plant.size)
        return self._note_best()
