# distutils: language = c++
"""A* over starts and ends in order of time, with zones for the times that are still open.

A step may start at any time, and not only as another ends, so the search is complete where one over
decision epochs is not (Cushing et al., IJCAI 2007). If no action has `at_start`, it loses nothing
by starting steps only as something else happens, and does so.

A node is a state, the steps that are running, a cost and a zone. It is dropped if another has the
same state and steps, no greater cost, and a zone that includes its own. Once the timeline is over,
to be earlier never does harm, so the zone may then be shifted. That ends the search on every cycle.

Every valid plan is one of its paths, but not every path is a valid plan: it does not know all that
the verifier counts as a clash, nor PDDL's separation. So its bounds and proofs hold, and its plans
are candidates. Where it must leave a node out, the bound stops at that node's.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE, Heuristic
from cython.cimports.goap.planning.search.exact import NO, OVERFLOW, YES, wide
from cython.cimports.goap.planning.search.space import Cost, StateSpace, cheaper
from cython.cimports.goap.planning.search.timed.complete import Node
from cython.cimports.goap.planning.search.timed.earliest import EarliestGoal
from cython.cimports.goap.planning.search.timed.operators import Duration, Role, TimedOperators
from cython.cimports.goap.planning.search.timed.overlaps import Lock, PendingEffects, Writing
from cython.cimports.goap.planning.search.timed.zone import (
    FIRST_END,
    MOST_RUNNING,
    NOW,
    ORIGIN,
    Zone,
    includes,
)
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.queue import priority_queue
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.timed.locks import locks_of
from goap.planning.grounding.timed.uses import UseKind
from goap.planning.grounding.timed.variables import owners_of

NONE = cython.declare(cython.int, -1)
MOST_COPIES = cython.declare(cython.int, 6)
"""Of one step, running at once."""


@cython.final
@cython.cclass
class ZoneSearch:
    """A key is a state, followed by the start operators of the running steps in rising order.

    Ranks are whole numbers: `weights` has, for each of two, its weight on cost and on time.
    """

    space: StateSpace
    operators: TimedOperators
    earliest: EarliestGoal
    cheapest: Heuristic
    pending: PendingEffects
    zone: Zone
    keys: StateStore
    nodes: vector[Node]
    zones: vector[int64_t]
    first_rival: vector[cython.int]
    queue: priority_queue[pair[pair[int64_t, int64_t], cython.int]]
    weights: vector[int64_t]
    current: vector[uint64_t]
    successor: vector[uint64_t]
    running: vector[cython.int]
    following: vector[cython.int]
    applicable: vector[cython.int]
    end_of: vector[cython.int]
    holding_start: vector[cython.int]
    holdings: vector[cython.int]
    amounts: vector[int64_t]
    capacities: vector[int64_t]
    bound: pair[int64_t, int64_t]
    reached: pair[int64_t, int64_t]
    given_up_at: pair[int64_t, int64_t]
    words: cython.int
    events: cython.int
    may_start_any_time: cython.bint
    is_urgent: cython.bint
    found: cython.int
    undefined: pair[cython.int, cython.int]

    def __init__(self, timed: Any, space: StateSpace, weights: list[int], cheapest: Any) -> None:
        """`cheapest` is admissible for the cost, or `None` if that has no weight."""
        self.space, self.weights, self.cheapest = space, weights, cheapest
        self.operators, self.earliest = (
            TimedOperators(timed, space.evaluator),
            EarliestGoal(timed, space),
        )
        self.pending = PendingEffects(locks_of(timed), timed.variables.count, space)
        self.zone, self.words = Zone(), space.initial.size()
        self.keys = StateStore(self.words + MOST_RUNNING // 2, False, False, space.meter)
        self.current = self.successor = space.initial
        self.current.resize(self.words + MOST_RUNNING // 2)
        self.successor.resize(self.words + MOST_RUNNING // 2)
        self.may_start_any_time = ((timed.role == Role.START) & (timed.is_pending == 0)).any()
        self.may_start_any_time |= timed.timing.is_pddl
        self.end_of.assign(space.evaluator.facts.size(), NONE)
        for operator in range(self.operators.of.size()):
            if self.operators.of[operator].role == Role.END:
                self.end_of[self.operators.of[operator].flag] = operator
        uses = timed.uses
        is_held = uses.table[1] == UseKind.RESOURCE
        self.holding_start = ints(
            owners_of(uses.start)[is_held].searchsorted(list(range(len(uses.start))))
        )
        self.holdings, self.amounts = ints(uses.table[0][is_held]), longs(uses.table[2][is_held])
        self.capacities = longs(uses.initial)
        self.bound = self.given_up_at = pair[int64_t, int64_t](DEAD_END, DEAD_END)
        self.reached, self.found = pair[int64_t, int64_t](0, 0), NONE
        self.undefined = pair[cython.int, cython.int](NONE, NONE)
        none = cython.declare(Node)
        none.cost, none.parent, none.operator, none.ended = Cost(ticks=0, parts=0), NONE, NONE, NONE
        if self.pending.keep_constraints(self.successor.data(), 0):
            self.add(none)

    @property
    def is_exhausted(self) -> bool:
        return bool(self.queue.empty())

    @property
    def size(self) -> int:
        return int(self.nodes.size())

    def lower_bound(self) -> tuple[int, int] | None:
        """Ranks that no plan can beat; `None` if none beats the bound."""
        least = self.given_up_at if self.queue.empty() else min(self.given_up_at, self.reached)
        return None if least >= self.bound else (least.first, least.second)

    def tighten(self, first: int, second: int) -> None:
        self.bound = min(
            self.bound, pair[int64_t, int64_t](min(first, DEAD_END), min(second, DEAD_END))
        )

    def run(self, work: int64_t) -> list[tuple[int, int, int, int]] | None:
        """Go on for about so much work, or until there is a candidate."""
        until: int64_t = self.space.meter.work + work
        self.found = NONE
        with cython.nogil:
            while self.found == NONE and not self.queue.empty() and self.space.meter.work < until:
                self.advance()
        return None if self.found == NONE else self.path(self.found)

    def take_undefined(self) -> tuple[list[tuple[int, int, int, int]], int] | None:
        """A path, and an operator after it that has no meaning. Such operators are passed over."""
        node, operator = self.undefined.first, self.undefined.second
        self.undefined.first = NONE
        return None if node == NONE else (self.path(node), operator)

    def path(self, index: cython.int) -> list[tuple[int, int, int, int]]:
        """Each operator, the running step that it ends, and its least and greatest duration."""
        path = []
        while self.nodes[index].parent != NONE:
            node = self.nodes[index]
            path.append((node.operator, node.ended, node.duration.least, node.duration.most))
            index = node.parent
        return path[::-1]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        top = self.queue.top()
        self.queue.pop()
        index: cython.int = top.second
        ranks = pair[int64_t, int64_t](-top.first.first, -top.first.second)
        self.space.meter.spend(40)
        if self.nodes[index].is_dominated or ranks >= self.bound:
            return 0
        self.reached = ranks
        self.load(index)
        self.space.evaluator.set_state(self.current.data())
        if (
            self.running.empty()
            and not self.is_urgent
            and self.space.evaluator.test(self.space.goal) == YES
        ):
            # Whether it is a plan is for the verifier to say, so the search goes on from here too.
            self.found, self.given_up_at = index, min(self.given_up_at, ranks)
        self.space.meter.count_expansion()
        self.applicable.clear()
        self.space.meter.spend(
            2 * self.space.generator.collect(self.current.data(), cython.address(self.applicable))
        )
        for operator in self.applicable:
            own = cython.address(self.operators.of[operator])
            if own.role != Role.END:
                self.try_event(index, operator, NONE)
            for position in range(self.running.size() if own.role == Role.END else 0):
                if self.operators.of[self.running[position]].flag == own.flag:
                    self.try_event(index, operator, position)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def load(self, index: cython.int) -> cython.int:
        memcpy(self.current.data(), self.keys.state(self.nodes[index].key), 8 * self.current.size())
        slots = cython.cast(cython.p_int, self.current.data() + self.words)
        self.running.clear()
        self.pending.unlock_all()
        for position in range(MOST_RUNNING):
            operator = slots[position] - 1
            if operator != NONE:
                self.running.push_back(operator)
                if self.operators.of[operator].is_pending:
                    self.pending.lock(
                        operator, self.end_of[self.operators.of[operator].flag], self.current.data()
                    )
        self.events = self.keys.record(self.nodes[index].key).operator
        self.pending.ends.clear()
        # Under PDDL's rules, what one event breaks another of the same time may mend.
        self.is_urgent = self.operators.is_pddl and not self.pending.keep_constraints(
            self.current.data(), 0
        )
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def try_event(self, parent: cython.int, operator: cython.int, ended: cython.int) -> cython.int:
        own = cython.address(self.operators.of[operator])
        node = cython.declare(Node)
        node.parent, node.operator, node.ended = parent, operator, ended
        node.duration = Duration(least=0, most=0)
        self.space.meter.spend(60 + 4 * self.running.size() * self.running.size())
        self.space.meter.generated += 1
        self.space.evaluator.set_state(self.current.data())
        outcome = self.space.evaluator.test(self.space.operators[operator].guard)
        if outcome == NO or not self.place(parent, operator, ended):
            return 0
        if outcome == YES:
            outcome = self.space.step_cost(operator, cython.address(node.cost))
        if outcome == YES:
            outcome = self.space.apply(operator, self.current.data(), self.successor.data())
        if outcome == YES and own.role == Role.START:
            is_defined: cython.bint = self.operators.duration(
                operator, self.current.data(), cython.address(node.duration)
            )
            outcome = YES if is_defined else NO if self.operators.is_pddl else YES + 1
        if outcome != YES:
            return self.pass_over(parent, operator, outcome)
        node.cost = self.space.total(self.nodes[parent].cost, node.cost)
        if not self.keeps_locks(parent, operator) or not self.list_following(
            operator, ended, node.duration
        ):
            return 0
        self.pending.ends.clear()
        for start in self.following:
            flag = cython.address(self.space.evaluator.facts[self.operators.of[start].flag])
            # An end lowers the flag, though a step just like it may still be running.
            self.successor[flag.word] |= flag.bits
            if self.operators.of[start].is_pending:
                self.pending.ends.push_back(self.end_of[self.operators.of[start].flag])
        if self.operators.is_pddl or self.pending.keep_constraints(self.successor.data(), 0):
            self.add(node)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def pass_over(
        self, parent: cython.int, operator: cython.int, outcome: cython.int
    ) -> cython.int:
        if outcome == OVERFLOW:
            self.given_up_at = min(self.given_up_at, self.reached)
        elif outcome != NO and self.undefined.first == NONE and not self.space.skips_undefined:
            self.undefined = pair[cython.int, cython.int](parent, operator)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def place(self, parent: cython.int, operator: cython.int, ended: cython.int) -> cython.int:
        """Make `zone` the times at which the operator could come next. False if there are none."""
        role = self.operators.of[operator].role
        self.zone.load(self.zones.data() + self.nodes[parent].zone, FIRST_END + self.running.size())
        if role == Role.UNTIMED:
            return self.running.empty()
        if not self.is_urgent and (self.may_start_any_time or role >= Role.END):
            self.zone.wait()
        # In a domain file, ends come first at any one time, then the timeline, and then starts.
        gap: int64_t = role != Role.END and not self.operators.is_pddl
        for point in range(FIRST_END, self.zone.size):
            if not self.zone.require(point, NOW, -gap):
                return False
        if role == Role.END and not self.zone.require(NOW, FIRST_END + ended, 0):
            return False
        if self.events == cython.cast(cython.int, self.operators.event_times.size()):
            return True
        due = self.operators.event_times[self.events]
        if role == Role.EVENT:
            return self.zone.require(ORIGIN, NOW, due) and self.zone.require(NOW, ORIGIN, -due)
        return self.zone.require(ORIGIN, NOW, due - gap)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keeps_locks(self, parent: cython.int, operator: cython.int) -> cython.int:
        own = cython.address(self.operators.of[operator])
        before, after = self.current.data(), self.successor.data()
        if own.role == Role.EVENT:
            return self.pending.writes(operator, before, after, Lock.IS_READ) != Writing.CLASHING
        if own.role == Role.END and own.is_pending:
            return True
        if self.pending.reads_what_is_locked(operator):
            return False
        if own.role != Role.START or not own.is_pending:
            return self.pending.writes(operator, before, after, 0) != Writing.CLASHING
        end = self.end_of[own.flag]
        if end == NONE or self.pending.reads_what_is_locked(end):
            return False
        outcome = self.pending.land(end, after)
        if outcome != YES:
            return self.pass_over(parent, operator, outcome)
        # No plan needs a pending step that changes nothing.
        return self.pending.writes(end, after, self.pending.landed(), 0) == Writing.FREELY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def list_following(
        self, operator: cython.int, ended: cython.int, duration: Duration
    ) -> cython.int:
        """Update `following` and the zone for the steps that run after it. False if too many do."""
        self.following = self.running
        if ended != NONE:
            self.following.erase(self.following.begin() + ended)
            self.zone.remove(FIRST_END + ended)
        if self.operators.of[operator].role != Role.START:
            return True
        if self.end_of[self.operators.of[operator].flag] == NONE:
            return False
        position: cython.int = 0
        copies: cython.int = 0
        for other in self.running:
            position, copies = position + (other <= operator), copies + (other == operator)
        self.following.insert(self.following.begin() + position, operator)
        for i in range(self.holding_start[operator], self.holding_start[operator + 1]):
            if (
                duration.least
                and self.load_on(self.holdings[i]) > self.capacities[self.holdings[i]]
            ):
                return False
        if self.running.size() == MOST_RUNNING or copies == MOST_COPIES:
            self.given_up_at = min(self.given_up_at, self.reached)
            return False
        self.zone.insert(FIRST_END + position, duration.least, duration.most)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load_on(self, resource: cython.int) -> int64_t:
        load: int64_t = 0
        for operator in self.following:
            for i in range(self.holding_start[operator], self.holding_start[operator + 1]):
                load += self.amounts[i] if self.holdings[i] == resource else 0
        return load

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add(self, node: Node) -> cython.int:
        """Queue the node whose state is in `successor`, unless it is of no use."""
        slots = cython.cast(cython.p_int, self.successor.data() + self.words)
        for position in range(MOST_RUNNING):
            is_used: cython.bint = position < cython.cast(cython.int, self.following.size())
            slots[position] = self.following[position] + 1 if is_used else 0
        node.key, node.zone, node.is_dominated = (
            self.keys.insert(self.successor.data()),
            self.zones.size(),
            False,
        )
        # A key's record has no other use here, and so holds the number of events that are past.
        events: cython.int = self.events + (
            node.operator != NONE and self.operators.of[node.operator].role == Role.EVENT
        )
        self.keys.record(node.key).operator = events
        self.first_rival.resize(self.keys.count, NONE)
        cells: cython.int = self.zone.size * self.zone.size
        self.zones.resize(node.zone + cells)
        self.zone.store(self.zones.data() + node.zone)
        is_open: cython.bint = events == cython.cast(cython.int, self.operators.event_times.size())
        ranks = self.bound
        if not self.is_dominated(node, is_open):
            self.estimate(node.cost, cython.address(ranks))
        if ranks >= self.bound:
            self.zones.resize(node.zone)
            return 0
        self.space.meter.hold(16 * cells + 200)
        index: cython.int = self.nodes.size()
        node.rival, self.first_rival[node.key] = self.first_rival[node.key], index
        self.nodes.push_back(node)
        # Among equals the newest comes first, which dives for a plan.
        key = pair[int64_t, int64_t](-ranks.first, -ranks.second)
        self.queue.push(pair[pair[int64_t, int64_t], cython.int](key, index))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def is_dominated(self, node: Node, may_be_later: cython.bint) -> cython.int:
        """If not, those that it dominates are dropped."""
        own, size = self.zones.data() + node.zone, self.zone.size
        link = cython.address(self.first_rival[node.key])
        while link[0] != NONE:
            rival = cython.address(self.nodes[link[0]])
            other = self.zones.data() + rival.zone
            self.space.meter.spend(10 + size)
            is_free: cython.bint = self.cheapest is None
            if (is_free or not cheaper(node.cost, rival.cost)) and includes(
                other, own, size, may_be_later
            ):
                return True
            if (is_free or not cheaper(rival.cost, node.cost)) and includes(
                own, other, size, may_be_later
            ):
                rival.is_dominated, link[0] = True, rival.rival
            else:
                link = cython.address(rival.rival)
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, cost: Cost, ranks: cython.pointer[pair[int64_t, int64_t]]) -> cython.int:
        """At a dead end, `ranks` are left as they are."""
        state = self.successor.data()
        self.earliest.now = time = self.zone.soonest(NOW)
        for position in range(self.following.size()):
            end, soonest = (
                self.end_of[self.operators.of[self.following[position]].flag],
                self.zone.soonest(FIRST_END + position),
            )
            time = max(time, soonest)
            is_first: cython.bint = (
                position == 0 or self.following[position - 1] != self.following[position]
            )
            self.earliest.release[end] = (
                soonest if is_first else min(self.earliest.release[end], soonest)
            )
        self.space.evaluator.set_state(state)
        time = max(time, self.earliest.estimate(state))
        for start in self.following:
            self.earliest.release[self.end_of[self.operators.of[start].flag]] = 0
        if time == DEAD_END or time > self.operators.deadline:
            return 0
        ticks = cost.ticks if self.cheapest is None else cost.ticks + self.cheapest.estimate(state)
        ranks.first = _rank(self.weights[0], self.weights[1], ticks, time)
        ranks.second = _rank(self.weights[2], self.weights[3], ticks, time)
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rank(per_cost: wide, per_time: wide, ticks: int64_t, time: int64_t) -> int64_t:
    total: wide = per_cost * ticks + per_time * time
    return LARGE if total > LARGE else cython.cast(int64_t, total)
