# distutils: language = c++
"""An incremental simple temporal network over a sequence of operators (POPF, Coles et al. 2010).

The sequence is only the order in which the search chose them. Each step is ordered after just those
that it depends on, and gets the earliest time that allows.

- Successive uses of a slot that commute, such as reads, form a *group*. A use follows the whole
  group before its own.
- A resource, and the slack of a constraint, is a pool of *tokens*. A step follows those that gave
  back the tokens that it takes, so the pool stays above zero in any order (Policella et al. 2007).
- A step that misses its last window, or the deadline, is only *late*, so that local search can mend
  it. With `is_strict` it is refused.

Only the end of a split step can delay earlier points, so only then are edges kept. Every change is
logged, and `pop` takes back the last `push`.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.planning.search.evaluator import Kind, State
from cython.cimports.goap.planning.search.exact import YES, Ratio
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.goap.planning.search.timed.network import (
    Edge,
    Mark,
    Member,
    Point,
    Slot,
    Totals,
    Use,
    UseKind,
)
from cython.cimports.goap.planning.search.timed.operators import (
    FOREVER,
    Duration,
    Role,
    TimedOperators,
)
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

NONE = cython.declare(cython.int, -1)
AS_A_START = cython.declare(cython.int, 3)


class TemporalNetwork:
    """The earliest times of the operators that have been pushed. Point 0 is the origin.

    `point_of` has the point of each. `horizon` is a time that no step may end after.
    """

    def __init__(self, timed: Any, space: StateSpace) -> None:
        self._evaluator, self._meter = space.evaluator, space.meter
        self.operators = TimedOperators(timed, space.evaluator)
        self._separation = timed.ticks(timed.timing.separation) or 1
        self.horizon, self.is_strict, self.late_by = FOREVER, False, 0
        self.point_of, self._ends = vector[cython.int](), vector[cython.int]()
        self._pending, self._marks = vector[cython.int](), vector[Mark]()
        self._old_points = vector[pair[cython.int, Point]]()
        self._old_slots = vector[pair[cython.int, Slot]]()
        self._old_amounts = vector[pair[cython.int, int64_t]]()
        self.totals = Totals(makespan=0, lateness=0, last=0, events=0)
        self.points, self._edges, self._members = vector[Point](), vector[Edge](), vector[Member]()
        self._add_point(NONE, 0, 0)

        uses = timed.uses
        space.meter.hold(16 * uses.table.shape[1])
        self._use_start, self._slack_node = ints(uses.start), ints(uses.slack_node)
        self._window_start, self._windows = ints(uses.windows.start), longs(uses.windows.items)
        self._event_start, self._events = (
            ints(timed.events_using.start),
            ints(timed.events_using.items),
        )
        cells, count = ints(uses.table.T), self.operators.of.size()
        self._uses, self._has_windows = vector[Use](), vector[cython.int](count, False)
        self._end_of = vector[cython.int](self._evaluator.facts.size(), NONE)
        self._has_splits = False
        for operator in range(count):
            if self.operators.of[operator].role == Role.END:
                self._end_of[self.operators.of[operator].flag], self._has_splits = operator, True
            for i in range(self._use_start[operator], self._use_start[operator + 1]):
                row = cells.data() + 7 * i
                self._has_windows[operator] |= row[1] == UseKind.WINDOW
                self._uses.push_back(
                    Use(
                        slot=row[0],
                        kind=row[1],
                        value=row[2],
                        first=row[3],
                        last=row[4],
                        lead=row[5],
                        trail=row[6],
                    )
                )

        # Each slot starts with one token, which the origin has given.
        initial = longs(uses.initial)
        self._slots = vector[Slot]()
        for slot in range(initial.size()):
            amount = initial[slot]
            if self._slack_node[slot] != NONE:
                amount = self._slack(slot, space.initial.data())
            self._members.push_back(Member(offset=0, amount=amount, point=0, trail=0, next=NONE))
            self._slots.push_back(
                Slot(
                    group_end=0,
                    previous_end=0,
                    group=slot,
                    previous=NONE,
                    kind=UseKind.READ,
                    value=NONE,
                    known=initial[slot],
                    holders=0,
                )
            )

    def push(self, operator: cython.int, before: State, after: State) -> cython.int:
        """Whether it can be timed. If not, nothing has changed."""
        self._marks.push_back(
            Mark(
                totals=self.totals,
                points=self.points.size(),
                edges=self._edges.size(),
                members=self._members.size(),
                old_points=self._old_points.size(),
                old_slots=self._old_slots.size(),
                old_amounts=self._old_amounts.size(),
            )
        )
        self.point_of.push_back(0)
        if self._place(operator, before, after):
            return True
        self.pop()
        return False

    def pop(self) -> cython.void:
        mark = self._marks.back()
        while cython.cast(cython.int, self._old_points.size()) > mark.old_points:
            self.points[self._old_points.back().first] = self._old_points.back().second
            self._old_points.pop_back()
        while cython.cast(cython.int, self._old_slots.size()) > mark.old_slots:
            self._slots[self._old_slots.back().first] = self._old_slots.back().second
            self._old_slots.pop_back()
        while cython.cast(cython.int, self._old_amounts.size()) > mark.old_amounts:
            self._members[self._old_amounts.back().first].amount = self._old_amounts.back().second
            self._old_amounts.pop_back()
        while cython.cast(cython.int, self.points.size()) > mark.points:
            self.points.pop_back()
        while cython.cast(cython.int, self._edges.size()) > mark.edges:
            self._edges.pop_back()
        while cython.cast(cython.int, self._members.size()) > mark.members:
            self._members.pop_back()
        while not self._ends.empty() and self._ends.back() >= mark.points:
            self._ends.pop_back()
        self.totals = mark.totals
        self._marks.pop_back()
        self.point_of.pop_back()

    def open_end(self, flag: cython.int) -> cython.int:
        """The end point of the last step that raised this flag, or NONE."""
        for i in range(self._ends.size(), 0, -1):
            if self.operators.of[self.points[self._ends[i - 1] - 1].operator].flag == flag:
                return self._ends[i - 1]
        return NONE

    def earliest(self, operator: cython.int, ready: int64_t) -> int64_t:
        """About when it would start if it came next. It leaves its lateness in `late_by`."""
        own = cython.address(self.operators.of[operator])
        length = own.least if own.role == Role.WHOLE else 0
        for i in range(self._use_start[operator], self._use_start[operator + 1]):
            use = cython.address(self._uses[i])
            if use.kind <= UseKind.HOLD:
                slot = cython.address(self._slots[use.slot])
                is_joining: cython.bint = use.kind == slot.kind and use.kind != UseKind.SET
                ready = max(
                    ready,
                    (slot.previous_end if is_joining else slot.group_end) - use.first * length,
                )
            elif use.kind == UseKind.RESOURCE:
                soonest, member = FOREVER, self._slots[use.slot].group
                while member != NONE and soonest > ready:
                    token = cython.address(self._members[member])
                    if token.amount:
                        soonest = min(soonest, self.points[token.point].time + token.offset)
                    member = token.next
                ready = ready if soonest == FOREVER else max(ready, soonest)
        return self._fit(operator, ready, length)

    def _place(self, operator: cython.int, before: State, after: State) -> cython.int:
        own = cython.address(self.operators.of[operator])
        duration: Duration = Duration(least=0, most=0)
        point: cython.int
        if own.role == Role.END:
            point = self.open_end(own.flag)
            self._old_points.push_back(pair[cython.int, Point](point, self.points[point]))
            self.points[point].operator = operator
        elif own.role == Role.EVENT:
            point = self._add_point(operator, 0, 0)
            self.points[point].latest = min(own.least, self.horizon)
            self.totals.events += 1
        elif self.operators.duration(operator, before, cython.address(duration)):
            point = self._add_point(operator, 0, duration.least if own.role == Role.WHOLE else 0)
        else:
            return False
        self.point_of[self.point_of.size() - 1] = point
        if not self._delay(point, own.least if own.role == Role.EVENT else 0, NONE):
            return False
        first, end = self._use_start[operator], self._use_start[operator + 1]
        self._meter.spend(40 + 25 * (end - first))
        for i in range(first, end):
            use = cython.address(self._uses[i])
            if use.kind <= UseKind.RELEASE and not self._order(use, point):
                return False
        # Tokens come last, since which are best depends on when the step could start without them.
        for i in range(first, end):
            use = cython.address(self._uses[i])
            if use.kind >= UseKind.RESOURCE and not self._exchange(use, point, before, after):
                return False
        if own.role != Role.START:
            return True
        # The end has no operator until it is pushed.
        last = self._add_point(NONE, 0, 0)
        self._ends.push_back(last)
        return self._require(point, duration.least, last) and self._require(
            last, -duration.most, point
        )

    def _add_point(self, operator: cython.int, time: int64_t, length: int64_t) -> cython.int:
        self.points.push_back(
            Point(
                time=time,
                latest=self.horizon - length,
                length=length,
                lateness=0,
                operator=operator,
                first_edge=NONE,
                cause=NONE,
            )
        )
        return self.points.size() - 1

    def _kind_of(self, use: cython.pointer[Use]) -> cython.int:
        """In a domain file, to give an entry the value that it has is only to read it."""
        is_idle: cython.bint = use.value != NONE and use.value == self._slots[use.slot].known
        if use.kind >= UseKind.HOLD or (
            use.kind == UseKind.SET and is_idle and not self.operators.is_pddl
        ):
            return UseKind.READ
        return use.kind

    def _joins(self, kind: cython.int, use: cython.pointer[Use]) -> cython.bint:
        slot = cython.address(self._slots[use.slot])
        is_alike: cython.bint = kind != UseKind.SET or (
            use.value != NONE and use.value == slot.value
        )
        return kind == slot.kind and is_alike

    def _order(self, use: cython.pointer[Use], point: cython.int) -> cython.int:
        slot, kind = cython.address(self._slots[use.slot]), self._kind_of(use)
        self._old_slots.push_back(pair[cython.int, Slot](use.slot, slot[0]))
        slot.holders += (use.kind == UseKind.HOLD) - (use.kind == UseKind.RELEASE)
        if kind != UseKind.READ:
            value = use.value if kind == UseKind.SET else NONE
            if slot.holders and (value == NONE or value != slot.known):
                return False
            slot.known = value
        if not self._joins(kind, use):
            slot.previous, slot.previous_end = slot.group, slot.group_end
            slot.group, slot.kind, slot.value = NONE, kind, use.value
        member = slot.previous
        while member != NONE:
            if not self._follow(member, use, point):
                return False
            member = self._members[member].next
        self._add_member(use, point, 0)
        end = self.points[point].time + self._members.back().offset
        slot.group_end = max(slot.group_end, end)
        return self._precede_what_is_due(use, kind, point)

    def _precede_what_is_due(
        self, use: cython.pointer[Use], kind: cython.int, point: cython.int
    ) -> cython.int:
        """Events and ends that are still to come will follow this use. Knowing it now prunes."""
        offset = self._members.back().offset
        for i in range(self._event_start[use.slot], self._event_start[use.slot + 1]):
            if self._events[i] >= self.totals.events:
                due = self.operators.event_times[self._events[i]] - offset
                self._old_points.push_back(pair[cython.int, Point](point, self.points[point]))
                self.points[point].latest = min(self.points[point].latest, due)
                if self.points[point].time > due:
                    return False
                break
        for last in self._ends:
            if self.points[last].operator != NONE:
                continue
            operator = self._end_of[self.operators.of[self.points[last - 1].operator].flag]
            for i in range(self._use_start[operator], self._use_start[operator + 1]):
                other = cython.address(self._uses[i])
                is_against: cython.bint = other.kind == UseKind.SET and (
                    kind != UseKind.SET or other.value != use.value
                )
                if other.slot == use.slot and is_against and not self._require(point, offset, last):
                    return False
        return True

    def _exchange(
        self, use: cython.pointer[Use], point: cython.int, before: State, after: State
    ) -> cython.int:
        """Take tokens as the use begins, and give tokens as it ends."""
        role = self.operators.of[self.points[point].operator].role
        taken: int64_t = use.value if role != Role.END else 0
        given: int64_t = use.value if role != Role.START else 0
        if use.kind == UseKind.SLACK:
            given = self._slack(use.slot, after) - self._slack(use.slot, before)
            taken, given = max(-given, 0), max(given, 0)
        elif role == Role.WHOLE and self.points[point].length == 0:
            return True
        if not self._take(use, point, taken):
            return False
        if given:
            self._old_slots.push_back(pair[cython.int, Slot](use.slot, self._slots[use.slot]))
            self._add_member(use, point, given)
        return True

    def _slack(self, slot: cython.int, state: State) -> int64_t:
        index = self._slack_node[slot]
        node = cython.address(self._evaluator._nodes[index])
        value: Ratio = Ratio(-1, 1)
        self._evaluator.set_state(state)
        if node.kind != Kind.OR:
            self._evaluator.sum(index, cython.address(value))
            return value.numerator
        for i in range(node.first, node.end):
            value.numerator += self._evaluator.test(self._evaluator._operands[i]) == YES
        return value.numerator

    def _take(self, use: cython.pointer[Use], point: cython.int, amount: int64_t) -> cython.int:
        """The latest token that causes no wait, which leaves earlier ones; or else the first."""
        while amount > 0:
            now = self.points[point].time + use.first * self.points[point].length
            best, least, member = NONE, FOREVER, self._slots[use.slot].group
            while member != NONE:
                token = cython.address(self._members[member])
                wait = self.points[token.point].time + token.offset - now
                badness = FOREVER // 2 + wait if wait > 0 else -wait
                if token.amount > 0 and badness < least:
                    best, least = member, badness
                member = token.next
                self._meter.spend(4)
            if best == NONE or not self._follow(best, use, point):
                return False
            self._old_amounts.push_back(pair[cython.int, int64_t](best, self._members[best].amount))
            share = min(amount, self._members[best].amount)
            self._members[best].amount -= share
            amount -= share
        return True

    def _add_member(
        self, use: cython.pointer[Use], point: cython.int, amount: int64_t
    ) -> cython.int:
        own = cython.address(self.points[point])
        role = self.operators.of[own.operator].role
        # A step that takes no time is over before any other at that time can have begun.
        is_instant: cython.bint = role == Role.WHOLE and own.length < self._separation
        trail = (
            AS_A_START
            if is_instant or (role == Role.START and use.kind != UseKind.HOLD)
            else use.trail
        )
        self._members.push_back(
            Member(
                offset=use.last * own.length,
                amount=amount,
                point=point,
                trail=trail,
                next=self._slots[use.slot].group,
            )
        )
        self._slots[use.slot].group = self._members.size() - 1
        return 0

    def _follow(
        self, member: cython.int, use: cython.pointer[Use], point: cython.int
    ) -> cython.int:
        earlier = cython.address(self._members[member])
        is_an_end: cython.bint = self.operators.of[self.points[point].operator].role == Role.END
        if (
            earlier.point == point
            or earlier.point == 0
            or (is_an_end and earlier.point == point - 1)
        ):
            return True
        weight = earlier.offset - use.first * self.points[point].length
        weight += self._separation if earlier.trail >= use.lead else 0
        return self._require(earlier.point, weight, point)

    def _require(self, source: cython.int, weight: int64_t, target: cython.int) -> cython.int:
        """Put `target` at least `weight` after `source`. False if no times can satisfy that."""
        if self._has_splits:
            self._old_points.push_back(pair[cython.int, Point](source, self.points[source]))
            self._edges.push_back(
                Edge(weight=weight, target=target, next=self.points[source].first_edge)
            )
            self.points[source].first_edge = self._edges.size() - 1
        if self.points[source].time + weight <= self.points[target].time:
            return True
        if not self._delay(target, self.points[source].time + weight, source):
            return False
        self._pending.assign(self._has_splits, target)
        while not self._pending.empty():
            current = self._pending.back()
            self._pending.pop_back()
            index = self.points[current].first_edge
            while index != NONE:
                edge = self._edges[index]
                time, index = self.points[current].time + edge.weight, edge.next
                self._meter.spend(8)
                if time > self.points[edge.target].time:
                    # To delay the source would delay the target again, without end.
                    if edge.target == source or not self._delay(edge.target, time, current):
                        return False
                    self._pending.push_back(edge.target)
        return True

    def _delay(self, point: cython.int, time: int64_t, cause: cython.int) -> cython.int:
        own = cython.address(self.points[point])
        if point < self._marks.back().points:
            self._old_points.push_back(pair[cython.int, Point](point, own[0]))
        if own.operator != NONE:
            time = self._fit(own.operator, max(time, own.time), own.length)
        else:
            self.late_by = max(time - self.operators.deadline, 0)
        if time > own.latest or (self.late_by and self.is_strict):
            return False
        self.totals.lateness += self.late_by - own.lateness
        own.time, own.lateness, own.cause = time, self.late_by, cause
        if time + own.length >= self.totals.makespan:
            self.totals.makespan, self.totals.last = time + own.length, point
        return True

    def _fit(self, operator: cython.int, time: int64_t, length: int64_t) -> int64_t:
        """The first time from then on that its windows allow; past FOREVER if none is so long."""
        self.late_by = 0
        has_moved: cython.bint = self._has_windows[operator]
        while has_moved:
            has_moved, self.late_by = False, 0
            for i in range(self._use_start[operator], self._use_start[operator + 1]):
                use = cython.address(self._uses[i])
                if use.kind != UseKind.WINDOW:
                    continue
                # Even a step that takes no time starts before its window closes.
                first, last = use.first * length, max(use.last * length, use.last - use.first)
                late_by = FOREVER
                for j in range(self._window_start[use.slot], self._window_start[use.slot + 1], 2):
                    start, end = self._windows[j] - first, self._windows[j + 1] - last
                    if max(start, 0) <= end and late_by:
                        late_by = max(time - end, 0)
                        has_moved |= start > time
                        time = max(time, start)
                if late_by == FOREVER:
                    return FOREVER + 1
                self.late_by += late_by
        self.late_by += max(time + length - self.operators.deadline, 0)
        return time
