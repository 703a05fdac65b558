# distutils: language = c++
"""Finds a timed plan, and improves it by large neighbourhood search with annealing.

A *move* takes the current plan apart, keeps a sequence that can still be taken, and completes that
by forward search under freshly drawn weights. Or it only changes the order of the steps, which
changes who waits for whom. Each kind of move gets the same work.

A plan that is late counts as a plan here, at a penalty, so that tight windows can be worked
towards.
"""

from typing import Any

import cython
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.goap.planning.search.timed.forward import ForwardSearch, Progress
from cython.cimports.goap.planning.search.timed.improvement import Score
from cython.cimports.goap.planning.search.timed.network import TemporalNetwork
from cython.cimports.goap.planning.search.timed.operators import FOREVER, Role
from cython.cimports.goap.planning.search.timed.tree import PlanTree
from cython.cimports.goap.planning.search.timed.trimming import Trimmer
from cython.cimports.libc.math import log, sqrt
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.vector import vector

RESTART = cython.declare(cython.int, 0)
CUT = cython.declare(cython.int, 1)
DROP = cython.declare(cython.int, 2)
DROP_AND_CUT = cython.declare(cython.int, 3)
SHIFT = cython.declare(cython.int, 4)
MOVES = cython.declare(cython.int, 5)
STEP = cython.declare(cython.double, 10)
"""The effort of an average step, in the relaxed plan's weights."""
TEMPERATURE = cython.declare(cython.double, 0.01)
"""As a share of the current plan's energy."""
FOR_EARLY_ENDS = cython.declare(cython.double, 0.3)
FOR_LESS_WORK = cython.declare(cython.double, 0.05)
MULTIPLIER = cython.declare(uint64_t, 6364136223846793005)


@cython.final
@cython.cclass
class PlanImprover:
    """Keeps the best plan, which may be late, and the current one, which moves start from."""

    tree: PlanTree
    network: TemporalNetwork
    search: ForwardSearch
    trimmer: Trimmer
    best: vector[cython.int]
    best_times: vector[int64_t]
    best_score: Score
    current: vector[cython.int]
    current_ends: vector[int64_t]
    current_score: Score
    critical: vector[cython.int]
    draft: vector[cython.int]
    waiting: vector[cython.int]
    ranks: vector[cython.double]
    spent: vector[cython.double]
    mean_duration: cython.double
    mean_cost: cython.double
    random: uint64_t
    move: cython.int
    is_searching: cython.bint
    has_plan: cython.bint
    is_better: cython.bint
    most_evaluations: int64_t
    usual_evaluations: cython.double
    began: int64_t
    failures: int64_t
    moves_since_gain = cython.declare(int64_t, visibility="readonly")

    def __init__(self, timed: Any, space: StateSpace, seed: int) -> None:
        self.tree = PlanTree(timed, space)
        self.network, self.search = self.tree.network, ForwardSearch(self.tree)
        self.trimmer, self.random = Trimmer(space), 2 * seed % 2**63 + 1
        per_cost, per_time = space.task.ticks_per_unit, timed.ticks_per_unit
        for weights in (*timed.timing.objective, (0, 1))[:2]:
            self.ranks.push_back(weights[0] / per_cost)
            self.ranks.push_back(weights[1] / per_time)
        lengths = timed.duration[0][timed.role <= Role.START]
        self.mean_duration = max(lengths.mean() if len(lengths) else 1, 1)
        self.mean_cost = max(space.task.cost_ticks.mean() if len(timed.role) else 1, 1)
        self.spent.assign(MOVES, 0)
        self.usual_evaluations = 50

    def run(self, work: int64_t) -> bool:
        """Go on for about so much work. Whether there is a new best plan."""
        meter = self.tree.space.meter
        until: int64_t = meter.work + work
        with cython.nogil:
            while meter.work < until:
                self.advance()
        return self.take_news()

    def take_news(self) -> bool:
        is_better, self.is_better = self.is_better, False
        return bool(is_better)

    def adopt(self, plan: vector[cython.int]) -> None:
        """Consider a sequence that reaches the goal, and that may or may not have times."""
        self.is_searching, self.draft = False, plan
        self.network.horizon, self.network.is_strict = FOREVER, False
        if self.replay(True) and self.tree.is_a_plan():
            self.consider()

    def best_plan(self) -> list[tuple[int, int, int, int]] | None:
        """Of each operator: its number, time, length and lateness."""
        if not self.has_plan:
            return None
        times: list[int] = self.best_times
        return list(zip(self.best, times[::3], times[1::3], times[2::3], strict=True))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        if not self.is_searching:
            self.begin_move()
        progress: cython.int = self.search.advance() if self.is_searching else Progress.STUCK
        is_slow: cython.bint = self.search.evaluations >= self.most_evaluations
        if progress == Progress.GOING and not is_slow:
            return 0
        self.is_searching = False
        self.moves_since_gain += 1
        if progress == Progress.FOUND:
            if self.move != SHIFT:
                self.usual_evaluations += 0.05 * (self.search.evaluations - self.usual_evaluations)
            self.consider()
        else:
            self.failures += not self.has_plan
        self.spent[self.move] += self.tree.space.meter.work - self.began
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def begin_move(self) -> cython.int:
        self.began, self.move = self.tree.space.meter.work, RESTART
        self.tree.space.meter.spend(200)
        for move in range(MOVES if self.has_plan and not self.current.empty() else 0):
            if self.spent[move] < self.spent[self.move]:
                self.move = move
        self.network.horizon, self.network.is_strict = FOREVER, False
        self.search.begin()
        if self.move == SHIFT:
            self.shift()
            self.is_searching, self.most_evaluations = self.replay(True), 1
            self.is_searching = self.is_searching and self.tree.is_a_plan()
            return 0
        self.take_apart()
        self.replay(False)
        self.draw_limits()
        self.draw_weights()
        self.is_searching = True
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take_apart(self) -> cython.int:
        """Leave in `draft` what is kept of the current plan."""
        count: cython.int = self.current.size()
        self.draft.clear()
        if self.move == RESTART:
            return 0
        self.draft = self.current
        if self.move != CUT:
            self.draft[self.pick()] = -1
            while self.uniform() < 0.5:
                self.draft[self.pick()] = -1
        if self.move != DROP:
            cut = self.current_ends[self.below(count)]
            for i in range(count):
                self.draft[i] = -1 if self.current_ends[i] >= cut else self.draft[i]
        kept: cython.int = 0
        for operator in self.draft:
            if operator >= 0:
                self.draft[kept], kept = operator, kept + 1
        self.draft.resize(kept)
        if self.move == DROP:
            self.trimmer.trim(cython.address(self.draft))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def shift(self) -> cython.int:
        """Move a step or two to other places. Those that need them will wait for them."""
        self.draft = self.current
        while True:
            old: cython.int = self.pick()
            reach: cython.int = self.draft.size() if self.uniform() < 0.5 else 8
            new: cython.int = old + self.below(2 * reach + 1) - reach
            operator = self.draft[old]
            self.draft.erase(self.draft.begin() + old)
            new = max(min(new, cython.cast(cython.int, self.draft.size())), 0)
            self.draft.insert(self.draft.begin() + new, operator)
            if self.uniform() < 0.7:
                return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def replay(self, waits: cython.bint) -> cython.int:
        """Make `draft` the tree's path. A step that cannot be taken `waits`, or is left out."""
        self.tree.clear()
        self.waiting.clear()
        for operator in self.draft:
            if not self.tree.extend(operator):
                self.waiting.push_back(operator)
                continue
            i: cython.size_t = 0
            while waits and i < self.waiting.size():
                if self.tree.extend(self.waiting[i]):
                    self.waiting.erase(self.waiting.begin() + i)
                    i = 0
                else:
                    i += 1
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def draw_limits(self) -> cython.int:
        score = cython.address(self.current_score)
        if not self.has_plan:
            self.network.is_strict = self.failures % 2
            self.most_evaluations = 300 << min(self.failures // 4, 12)
            return 0
        self.most_evaluations = 20 + cython.cast(int64_t, 3 * self.usual_evaluations)
        self.network.is_strict = self.uniform() < (0.5 if score.lateness else 0.9)
        if self.ranks[1] and not self.ranks[0] and not score.lateness and self.uniform() < 0.5:
            self.network.horizon = cython.cast(int64_t, score.makespan * (1 + 0.1 * self.uniform()))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def draw_weights(self) -> cython.int:
        # How much the objective makes of an average step's cost, against its duration.
        for_cost, for_time = self.ranks[0] * self.mean_cost, self.ranks[1] * self.mean_duration
        for_cost = for_cost / (for_cost + for_time) if for_cost else 0
        insight = self.uniform() if self.has_plan or self.failures % 4 else 0
        noise = 0.6 * self.uniform() if self.has_plan or self.failures else 0
        self.tree.space.meter.spend(4 * self.search.relaxed.weight.size())
        for operator in range(self.search.relaxed.weight.size()):
            own = cython.address(self.network.operators.of[operator])
            size = for_cost * self.tree.space.operators[operator].cost.ticks / self.mean_cost
            size += (1 - for_cost) * own.least / self.mean_duration if own.role <= Role.START else 0
            effort = (
                STEP
                * (1 - insight + insight * min(size, 1000))
                * (1 + noise * (self.uniform() - 0.5))
            )
            self.search.relaxed.weight[operator] = 1 + cython.cast(cython.int, effort)
        if self.move == DROP_AND_CUT or (self.move == CUT and self.uniform() < 0.5):
            # The old plan's way is nearly free, so what was dropped is fitted in along it.
            for operator in self.current:
                self.search.relaxed.weight[operator] = 1 + self.search.relaxed.weight[operator] // 4
        haste = 3 * self.uniform() * self.uniform() if self.has_plan or self.failures else 0.5
        self.search.relaxed.time_weight = haste * STEP / self.mean_duration
        self.search.lookahead = 1 << self.below(6) if self.has_plan or self.failures else 8
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def consider(self) -> cython.int:
        """The tree's path is a plan. Trim it, and accept it or not."""
        self.network.horizon, self.network.is_strict = FOREVER, False
        self.tree.operators(cython.address(self.draft))
        threshold = self.current_score.energy * (1 - TEMPERATURE * log(1 - self.uniform()))
        if self.has_plan and self.move == SHIFT and self.score().energy > threshold:
            return 0
        whole: vector[cython.int] = self.draft
        self.trimmer.trim(cython.address(self.draft))
        if self.draft.size() < whole.size() and not (self.replay(False) and self.tree.is_a_plan()):
            self.draft = whole
            self.replay(False)
        score: Score = self.score()
        if not self.has_plan or self.beats(score, self.best_score):
            self.keep_as_best(score)
        elif score.energy > threshold:
            return 0
        self.keep_as_current(score)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self) -> Score:
        totals, cost = self.network.totals, self.tree.nodes[self.tree.current()].cost
        first = self.ranks[0] * cost + self.ranks[1] * totals.makespan
        second = self.ranks[2] * cost + self.ranks[3] * totals.makespan
        squares: cython.double = 0
        work: cython.double = 0
        for point in self.network.points:
            end: cython.double = point.time + point.length
            squares, work = squares + end * end, work + point.length
        # Work that ends early, and less of it, leaves room for the next gain.
        spread = FOR_EARLY_ENDS * sqrt(squares / self.network.points.size()) + FOR_LESS_WORK * work
        energy = first + self.ranks[1] * spread + 1e-3 * second
        per_tick = self.ranks[1] + self.ranks[0] * self.mean_cost / self.mean_duration
        energy += 3 * per_tick * totals.lateness
        return Score(
            lateness=totals.lateness,
            first=first,
            second=second,
            makespan=totals.makespan,
            energy=energy,
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def beats(self, one: Score, other: Score) -> cython.bint:
        if one.lateness != other.lateness:
            return one.lateness < other.lateness
        return one.first < other.first or (one.first == other.first and one.second < other.second)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keep_as_best(self, score: Score) -> cython.int:
        self.tree.operators(cython.address(self.best))
        self.best_score, self.has_plan, self.is_better, self.moves_since_gain = score, True, True, 0
        self.best_times.clear()
        for index in self.network.point_of:
            self.best_times.push_back(self.network.points[index].time)
            self.best_times.push_back(self.network.points[index].length)
            self.best_times.push_back(self.network.points[index].lateness)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keep_as_current(self, score: Score) -> cython.int:
        """With its critical path, which leads to a late step if there is one."""
        points = cython.address(self.network.points)
        self.tree.operators(cython.address(self.current))
        self.current_score = score
        self.current_ends.clear()
        self.critical.clear()
        last: cython.int = self.network.totals.last
        self.waiting.assign(points.size(), -1)
        for i in range(self.current.size()):
            index = self.network.point_of[i]
            self.current_ends.push_back(points[0][index].time + points[0][index].length)
            self.waiting[index] = i
            if points[0][index].lateness and (not points[0][last].lateness or self.uniform() < 0.5):
                last = index
        while last > 0 and self.waiting[last] >= 0:
            self.critical.push_back(self.waiting[last])
            self.waiting[last], last = -1, points[0][last].cause
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pick(self) -> cython.int:
        """A position in the current plan, half the time on its critical path."""
        if self.uniform() < 0.5 and not self.critical.empty():
            return self.critical[self.below(self.critical.size())]
        return self.below(self.current.size())

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def uniform(self) -> cython.double:
        self.random = self.random * MULTIPLIER + 2 | 1
        return (self.random >> 11) / 9007199254740992.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def below(self, count: cython.int) -> cython.int:
        return cython.cast(cython.int, self.uniform() * count)
