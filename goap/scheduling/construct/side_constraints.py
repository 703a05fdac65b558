# distutils: language = c++
"""The rules that the serial SGS keeps besides precedences and capacities.

They are time lags, transfer lots, holds, the cycles of batch machines, and stock. A maximum lag or
a hold can be broken by an operation that comes later in the list. The earlier one is then
postponed, and the SGS takes back all that it has booked since: this is the unscheduling step of
Franck, Neumann and Schwindt (2001).
"""

import cython
from cython.cimports.goap.scheduling.construct.side_constraints import Bookings, Cycle, Postponement
from cython.cimports.goap.scheduling.construct.stock_levels import StockLevels
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import FINISH, ProblemData
from cython.cimports.goap.scheduling.encoding.profiles import Profiles
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

EXACT_POSTPONEMENTS = cython.declare(cython.int, 24)
"""After so many, an operation is postponed by more than it must be, to get out of a busy time."""
MOST_POSTPONEMENTS = cython.declare(cython.int, 160)

_FEATURES = frozenset(["time lags", "transfer lots", "holds", "batches", "stock"])


class SideConstraints:
    """What a partial schedule has booked under those rules. It reads times from `solution`."""

    def __init__(self, data: ProblemData, solution: Solution, profiles: Profiles) -> None:
        self._data, self._solution, self._profiles = data, solution, profiles
        self.are_used, self.has_pinned_holder = bool(_FEATURES & data.features), False
        self._stock = StockLevels(data.task)
        self._saved: Bookings
        size: cython.int = data.size if self.are_used else 0
        self._lags_into = self._lags_from = vector[vector[cython.int]](size)
        self._transfers_into = self._holders = vector[vector[cython.int]](size)
        self._unbooked = self._yielded_at = vector[cython.int](data.jobs.size(), 0)
        for index in range(data.lags.size()):
            lag = data.lags[index]
            if lag.target != NONE:
                self._lags_into[lag.target].push_back(index)
            if lag.source != NONE and lag.target != NONE:
                self._lags_from[lag.source].push_back(index)
        for index in range(data.transfers.size()):
            self._transfers_into[data.transfers[index].target].push_back(index)
        for operation in range(size):
            row = data.operations[operation]
            if row.until != NONE:
                self._holders[row.until].push_back(operation)
                self.has_pinned_holder |= row.is_pinned
        kinds: cython.int = 0
        for rules in data.rules:
            kinds = max(kinds, rules.cycle + 1)
        self._cycles = vector[vector[Cycle]](kinds)
        self._is_booked, self.postponed = vector[cython.char](size), vector[Postponement](size)

    def forget(self) -> cython.int:
        """What was learnt from the last list."""
        nothing = Postponement(not_before=0, held_until=0, wanted_until=0, count=0, first_start=0)
        self.postponed.assign(self.postponed.size(), nothing)
        return 0

    def clear(self) -> cython.int:
        self._is_booked.assign(self._is_booked.size(), False)
        for operation in range(self.postponed.size()):
            learnt = cython.address(self.postponed[operation])
            learnt.held_until = max(learnt.held_until, learnt.wanted_until)
        for job in range(self._unbooked.size()):
            self._unbooked[job] = self._data.operations_of[job].size()
        for kind in range(self._cycles.size()):
            self._cycles[kind].clear()
        return self._stock.clear()

    def save(self) -> cython.int:
        if self.are_used:
            self._saved.postponed, self._saved.is_booked = self.postponed, self._is_booked
            self._saved.unbooked, self._saved.cycles = self._unbooked, self._cycles
        return self._stock.save()

    def restore(self) -> cython.int:
        if self.are_used:
            self.postponed, self._is_booked = self._saved.postponed, self._saved.is_booked
            self._unbooked, self._cycles = self._saved.unbooked, self._saved.cycles
        return self._stock.restore()

    def ready(self, operation: cython.int, mode_id: cython.int) -> cython.int:
        """The mode's first start, given what is booked. NEVER if a hold rules the mode out."""
        time = max(self.postponed[operation].not_before, self._fed(operation, mode_id))
        for index in self._lags_into[operation]:
            lag = cython.address(self._data.lags[index])
            if lag.source == NONE or self._is_booked[lag.source]:
                least = self._solution.time(lag.source, lag.source_point) + lag.lag
                time = max(time, self._data.least_start(mode_id, lag.target_point, least))
        return time

    def frees_machine(self, mode_id: cython.int, end: cython.int) -> cython.int:
        """When the mode's machine comes free, if its work is over at `end`."""
        mode = cython.address(self._data.modes[mode_id])
        if self.are_used and self._data.rules[mode_id].hold == mode.machine:
            return max(end, self.postponed[mode.operation].held_until)
        return end

    def cycle_for(self, mode_id: cython.int, time: cython.int) -> cython.pointer[Cycle]:
        """The first cycle from `time` on that the mode can join, if there is any."""
        mode, rules = cython.address(self._data.modes[mode_id]), self._data.rules[mode_id]
        cycles = self._cycles[rules.cycle].data()
        found: cython.pointer[Cycle] = cython.NULL
        for i in range(cython.cast(cython.int, self._cycles[rules.cycle].size()) - 1, -1, -1):
            self._profiles.work += 1
            if cycles[i].start < time:
                break
            fits: cython.bint = cycles[i].duration >= mode.duration and cycles[i].room >= rules.load
            if fits and mode.fixed in (NONE, cycles[i].start):
                found = cycles + i
        return found

    def obstacle(
        self, mode_id: cython.int, start: cython.int, end: cython.int, heeds_stock: cython.bint
    ) -> cython.int:
        """0 if its hold and its materials are to be had. Otherwise a time to wait until."""
        mode, hold = cython.address(self._data.modes[mode_id]), self._data.rules[mode_id].hold
        until: cython.int = 0
        if hold != NONE and not self._data.changes_over(hold):
            last = max(end, self.postponed[mode.operation].held_until)
            first = end if hold == mode.machine else start
            until = self._profiles.blocked_until(hold, first, last, 1) if first < last else 0
        if heeds_stock and not self._stock.materials.empty():
            until = max(until, self._stock.obstacle(mode_id, start, end))
        return until

    def book(self, operation: cython.int, sign: cython.int) -> cython.int:
        """Where the solution has it. A `sign` of -1 takes the latest booking back."""
        placed = cython.address(self._solution.placed[operation])
        mode, rules = cython.address(self._data.modes[placed.mode]), self._data.rules[placed.mode]
        self._is_booked[operation] = sign > 0
        if rules.hold != NONE and not self._data.changes_over(rules.hold):
            last = max(placed.end, self.postponed[operation].held_until)
            first = placed.end if rules.hold == mode.machine else placed.start
            if first < last:
                self._profiles.add(rules.hold, first, last, sign)
        if rules.cycle != NONE:
            self._book_cycle(placed.mode, placed.start, placed.end, sign)
        if not self._stock.materials.empty():
            self._stock.book(placed.mode, placed.start, placed.end, sign)
            self._book_product(self._data.operations[operation].job, sign)
        learnt = cython.address(self.postponed[operation])
        if sign < 0:
            learnt.held_until = max(learnt.held_until, learnt.wanted_until)
        self._profiles.work += 10 + self._stock.work
        self._stock.work = 0
        return 0

    def postpone_for(self, operation: cython.int, positions: cython.p_int) -> cython.int:
        """The first position to go back to, now that this is booked; NEVER if all is well.

        It is NONE if a pinned operation must be booked again.
        """
        back: cython.int = NEVER
        placed = self._solution.placed.data()
        for index in self._lags_from[operation]:
            lag = cython.address(self._data.lags[index])
            least = self._solution.time(operation, lag.source_point) + lag.lag
            if (
                self._is_booked[lag.target]
                and self._solution.time(lag.target, lag.target_point) < least
            ):
                start = self._data.least_start(placed[lag.target].mode, lag.target_point, least)
                if self._postpone(lag.target, start):
                    back = min(back, positions[lag.target])
        for holder in self._holders[operation]:
            guess = cython.address(self.postponed[holder])
            is_held: cython.bint = self._data.rules[placed[holder].mode].hold != NONE
            is_short: cython.bint = placed[operation].end > max(
                placed[holder].end, guess.held_until
            )
            if is_held and is_short and guess.count < MOST_POSTPONEMENTS:
                guess.wanted_until, guess.count = placed[operation].end, guess.count + 1
                back = min(
                    back, NONE if self._data.operations[holder].is_pinned else positions[holder]
                )
        return back

    def violation(self) -> int64_t:
        """By how many minutes, roughly, a complete schedule breaks these rules."""
        placed, total = self._solution.placed.data(), self._stock.minutes_short()
        for lag in self._data.lags:
            least = self._solution.time(lag.source, lag.source_point) + lag.lag
            total += max(0, least - self._solution.time(lag.target, lag.target_point))
        for operation in range(self._data.size):
            row, own = cython.address(self._data.operations[operation]), placed + operation
            rules = cython.address(self._data.rules[own.mode])
            if rules.hold != NONE:
                booked = max(own.end, self.postponed[operation].held_until)
                total += max(0, placed[row.until].end - booked)
            # Only a pinned operation is booked before those that it depends on.
            if row.is_pinned and (rules.holder != NONE or self._transfers_into[operation].size()):
                total += max(0, self._fed(operation, own.mode) - own.start)
        return total

    def _fed(self, operation: cython.int, mode_id: cython.int) -> cython.int:
        """The first start that its transfers allow, or NEVER if its holder rules the mode out."""
        placed, rules = self._solution.placed.data(), cython.address(self._data.rules[mode_id])
        if rules.holder != NONE and self._is_booked[rules.holder]:
            is_held: cython.bint = self._data.rules[placed[rules.holder].mode].hold == rules.shared
            if is_held != (self._data.modes[mode_id].machine == NONE):
                return NEVER
        time: cython.int = 0
        for index in self._transfers_into[operation]:
            transfer = cython.address(self._data.transfers[index])
            self._profiles.work += 4 * transfer.lots
            if transfer.source == NONE:
                time = max(time, self._data.fed_from(transfer, NONE, 0, mode_id))
            elif self._is_booked[transfer.source]:
                source = placed + transfer.source
                time = max(time, self._data.fed_from(transfer, source.mode, source.start, mode_id))
        return time

    def _book_cycle(
        self, mode_id: cython.int, start: cython.int, end: cython.int, sign: cython.int
    ) -> cython.int:
        rules = cython.address(self._data.rules[mode_id])
        cycles = cython.address(self._cycles[rules.cycle])
        after: cython.int = cycles.size()
        while after and cycles[0][after - 1].start > start:
            after -= 1
        if rules.follows:
            cycles[0][after - 1].room -= sign * rules.load
        elif sign < 0:
            cycles.erase(cycles.begin() + after - 1)
        else:
            duration = self._data.modes[mode_id].duration
            cycle = Cycle(start=start, end=end, duration=duration, room=rules.room - rules.load)
            cycles.insert(cycles.begin() + after, cycle)
        return 0

    def _book_product(self, job: cython.int, sign: cython.int) -> cython.int:
        """A job yields its product once all its operations are booked."""
        product = self._stock.products[job]
        is_complete: cython.bint = self._unbooked[job] == (1 if sign > 0 else 0)
        self._unbooked[job] -= sign
        if product.item == NONE or not is_complete:
            return 0
        if sign > 0:
            self._yielded_at[job] = self._data.jobs[job].finished
            for operation in self._data.operations_of[job]:
                self._yielded_at[job] = max(
                    self._yielded_at[job], self._solution.time(operation, FINISH)
                )
        return self._stock.add(product.item, self._yielded_at[job], sign * product.yields)

    def _postpone(self, operation: cython.int, start: cython.int) -> cython.bint:
        """Whether that is worth trying."""
        learnt, old = cython.address(self.postponed[operation]), self._solution.placed[operation]
        if not learnt.count:
            learnt.first_start = old.start
        if learnt.count > EXACT_POSTPONEMENTS:
            start += (start - learnt.first_start) // 8
        is_hopeless: cython.bint = start > min(self._data.horizon, NEVER // 2)
        if (
            self._data.operations[operation].is_pinned
            or is_hopeless
            or learnt.count >= MOST_POSTPONEMENTS
        ):
            return False
        learnt.not_before = max(learnt.not_before, start, old.start + 1)
        learnt.count += 1
        return True
