# distutils: language = c++
"""The serial schedule generation scheme, or serial SGS (Kolisch, 1996).

It turns an activity list into a schedule: each operation in turn takes the first place where it
fits. Gaps are filled on machines that have changeovers too: going between two operations replaces
their changeover by two new ones. Pinned operations are booked first. A list that breaks a hard
rule still gets a score, by how far it does. `side_constraints` keeps the rules of a plant.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.decoder import (
    NO_PLACE,
    Choice,
    Decoder,
    free_choice,
    scrambled,
)
from cython.cimports.goap.scheduling.construct.serial_sgs import Placement, SequenceEntry, Timed
from cython.cimports.goap.scheduling.construct.side_constraints import SideConstraints
from cython.cimports.goap.scheduling.encoding.calendars import IMPOSSIBLE, NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    FINISH,
    MOVES,
    ProblemData,
)
from cython.cimports.goap.scheduling.encoding.profiles import Profiles
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.features.support import require

TAKEN_BACK_PER_OPERATION = cython.declare(cython.int, 100)
"""A list that needs more unscheduling than this is left with its violations."""


class SerialSGS(Decoder):
    """The decoder that fills gaps, and that keeps every rule."""

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        require(data.features, "serial SGS")
        Decoder.__init__(self, data, meter)
        self.fixed = self.position = 0
        self._profiles, self._placements = Profiles(data), vector[Placement](data.size)
        self._sides = SideConstraints(data, self.solution, self._profiles)
        self.looks_ahead, self.fills_gaps = self._sides.has_pinned_holder, True
        self._sequences = vector[vector[SequenceEntry]](data.resources.size())
        pinned = [i for i in range(data.size) if data.operations[i].is_pinned]
        if "batches" in data.features:
            # A cycle is led by its longest lot.
            first = [row.first_mode for row in data.task.operations]
            minutes = {i: -data.task.modes[first[i]].duration for i in pinned}
            pinned.sort(key=minutes.__getitem__)
        self._pinned, self._violation = pinned, 0
        self._positions, self._fingerprint = vector[cython.int](data.size), 0

    def able_to_stay(self, order: vector[cython.int]) -> list[int]:
        """Those of the operations that can keep their places, each given the ones before it."""
        self.choices.assign(self.data.size, free_choice())
        found = cython.declare(Placement)
        self.solution.placed.assign(self.data.size, placed_at(NONE, 0, 0))
        self._sides.forget()
        for operation in range(self.data.size):
            until = self.data.operations[operation].until
            if until != NONE and self.data.operations[until].baseline != NONE:
                baseline = self.data.operations[until].baseline
                end = self.data.finish(baseline, self.data.modes[baseline].fixed)
                self._sides.postponed[operation].held_until = end
        self._begin()
        kept = []
        for operation in order:
            baseline, ready = self.data.operations[operation].baseline, self._ready(operation)
            if self.data.operations[operation].is_pinned or baseline == NONE:
                continue
            choice = cython.address(self.choices[operation])
            if self._place(baseline, ready, NEVER, choice, True, cython.address(found)):
                self._commit(operation, cython.address(found))
                kept.append(operation)
        return kept

    def fix(self, length: cython.int) -> cython.int:
        length = 0 if self.looks_ahead else self.closed(length)
        if length < self.fixed:
            self.fixed = 0
        self.rewind()
        if length == self.fixed:
            return 0
        self.extend(length)
        self.fixed, self._saved = length, self._sequences
        self._profiles.save()
        self._sides.save()
        return self.meter.spend(50 + self.fixed)

    def rewind(self) -> cython.int:
        self._patience = TAKEN_BACK_PER_OPERATION * cython.cast(int64_t, self.data.size + 20)
        self.position = self.fixed
        if self.fixed:
            self._sequences, self._fingerprint = self._saved, self.fingerprints[self.fixed]
            self._profiles.restore()
            self._sides.restore()
        else:
            self._sides.forget()
            self._begin()
        return self.meter.spend(50 + 10 * self._sequences.size() + self.fixed)

    def extend(self, length: cython.int) -> cython.int:
        order, placements = self.order.data(), self._placements.data()
        position = self.position
        # All before `position` are booked, and move again only if they are taken back.
        while position < length:
            operation, placement = order[position], placements + position
            self._find(operation, self.choices.data() + operation, placement)
            self._commit(operation, placement)
            self._positions[operation] = position
            self.prefix_costs[position + 1] = self.prefix_costs[position] + self._cost(
                operation, placement
            )
            self.fingerprints[position + 1] = self._fingerprint
            position += 1
            if self.data.groups.empty() or self._patience < 0:
                continue
            back = self._sides.postpone_for(operation, self._positions.data())
            self._patience -= max(0, position - back)
            if back == NONE:
                position = self._begin()
            while 0 <= back < position:
                position -= 1
                self._take_back(order[position], placements + position)
        self.position = position
        return 0

    def conclude(self) -> cython.int:
        """Only now are changeovers final, since an insertion replaces one."""
        violation = self._violation
        for position in range(self.data.size):
            operation = self.order[position]
            if self.data.operations[operation].is_pinned:
                start = self.solution.placed[operation].start
                violation += max(0, self._ready(operation) - start)
            elif self._placements[position].work.mode == NONE:
                violation += NO_PLACE
        for machine in range(self._sequences.size()):
            for entry in self._sequences[machine]:
                violation += NO_PLACE if entry.changeover.mode == IMPOSSIBLE else 0
                self.solution.placed[entry.operation].changeover = entry.changeover.mode
                self.solution.placed[entry.operation].changeover_start = entry.changeover.start
        if self._sides.are_used:
            violation += self._sides.violation()
        self.solution.evaluate(violation)
        return self.meter.spend(50 + 5 * self.data.size + 5 * self._sequences.size())

    def _cost(self, operation: cython.int, placement: cython.pointer[Placement]) -> cython.double:
        """What a commit has added to `prefix_costs`."""
        row, placed = self.data.operations.data() + operation, self.solution.placed[operation]
        mode, weights = self.data.modes.data() + placed.mode, self.data.levels.data()
        cost: cython.double = 0
        if self.data.last_of_job[row.job] == operation:
            cost = self.data.job_cost(row.job, placed.end + mode.wait)
            cost += self.surcharge(row.job, placed.end + mode.wait)
        if row.is_planned and (
            mode.baseline == NONE or placed.start != self.data.modes[mode.baseline].fixed
        ):
            cost += weights.of[MOVES]
        if weights.of[CHANGEOVER_TIME] and placement.work.mode != NONE and placement.gap != NONE:
            minutes = self._minutes(placement.before.mode) + self._minutes(placement.after.mode)
            cost += weights.of[CHANGEOVER_TIME] * (minutes - self._minutes(placement.replaced.mode))
        return cost

    def _begin(self) -> cython.int:
        """Empty the schedule, and book the pinned operations with the changeovers between them."""
        self._violation = self._fingerprint = 0
        self._profiles.clear()
        if self._sides.are_used:
            self._sides.clear()
        for machine in range(self._sequences.size()):
            self._sequences[machine].clear()
        for operation in self._pinned:
            self._pin(operation, self.choices[operation].mode)
        for machine in range(self._sequences.size()):
            product, free = self.data.resources[machine].width, self.data.now
            for i in range(self._sequences[machine].size()):
                entry = cython.address(self._sequences[machine][i])
                changeover = cython.address(entry.changeover)
                changeover.mode = self.data.changeover(machine, product, entry.product)
                hint = self.data.modes[self.solution.placed[entry.operation].mode].hint
                if not self._fit_any(changeover, free, hint, entry.start):
                    changeover.mode = IMPOSSIBLE
                self._book(changeover, 1)
                product, free = entry.product, entry.end
        return 0

    def _find(
        self,
        operation: cython.int,
        choice: cython.pointer[Choice],
        found: cython.pointer[Placement],
    ) -> cython.int:
        """If its materials never come, it goes without, as one later in the list may yield them."""
        is_found: cython.bint = not self.data.operations[operation].is_pinned and (
            self._choose(operation, choice, True, found)
            or (self._sides.are_used and self._choose(operation, choice, False, found))
        )
        if not is_found:
            found.work.mode = NONE
        return 0

    def _choose(
        self,
        operation: cython.int,
        choice: cython.pointer[Choice],
        heeds_stock: cython.bint,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """Try the chosen mode, or else the baseline; failing that, take the one done soonest."""
        row = cython.address(self.data.operations[operation])
        ready = self._ready(operation)
        mode_id = row.baseline if choice.mode == NONE else choice.mode
        if mode_id != NONE and self._place(mode_id, ready, NEVER, choice, heeds_stock, found):
            return True
        trial = cython.declare(Placement)
        least: int64_t = INT64_MAX
        for mode_id in range(row.first_mode, row.end_mode):
            mode = cython.address(self.data.modes[mode_id])
            # Time that it takes from others counts too, or a busy shop fills with slow work.
            follows: cython.bint = self._sides.are_used and self.data.rules[mode_id].follows
            taken: cython.int = 0 if follows else mode.duration
            # A later start could not beat the best price so far.
            latest: cython.int = min(least - mode.duration - taken - mode.wait, NEVER)
            latest = NEVER if choice.finish_by else latest
            if self._place(mode_id, ready, latest, choice, heeds_stock, cython.address(trial)):
                finish: int64_t = trial.work.end + mode.wait
                price = max(finish, 2 * cython.cast(int64_t, choice.finish_by) - finish) + taken
                price += self._minutes(trial.before.mode)
                if price < least:
                    least, found[0] = price, trial
        return least < INT64_MAX

    def _commit(self, operation: cython.int, placement: cython.pointer[Placement]) -> cython.int:
        """Book what was found. An operation with no place gets times, and books nothing."""
        row = cython.address(self.data.operations[operation])
        placed, work = cython.address(self.solution.placed[operation]), placement.work
        if work.mode == NONE:
            if not row.is_pinned:
                ready = self._ready(operation)
                placed[0] = placed_at(row.first_mode, ready, ready)
            return 0
        placed[0] = placed_at(work.mode, work.start, work.end)
        self._book(cython.address(work), 1)
        if self._sides.are_used:
            self._sides.postponed[operation].held_until = placement.held_until
            self._sides.book(operation, 1)
        mode = cython.address(self.data.modes[work.mode])
        if placement.gap != NONE:
            sequence = cython.address(self._sequences[mode.machine])
            placement.replaced.mode = NONE
            if placement.gap < cython.cast(cython.int, sequence.size()):
                placement.replaced = sequence[0][placement.gap].changeover
                self._book(cython.address(placement.replaced), -1)
                sequence[0][placement.gap].changeover = placement.after
                self._book(cython.address(placement.after), 1)
            self._book(cython.address(placement.before), 1)
            entry = SequenceEntry(
                operation=operation,
                product=mode.product,
                start=work.start,
                end=self._sides.frees_machine(work.mode, work.end),
                changeover=placement.before,
            )
            sequence.insert(sequence.begin() + placement.gap, entry)
        self.meter.spend(25 + self._profiles.work)
        self._profiles.work = 0
        return 0

    def _take_back(self, operation: cython.int, placement: cython.pointer[Placement]) -> cython.int:
        """Undo the latest commit."""
        if placement.work.mode == NONE:
            return 0
        self._book(cython.address(placement.work), -1)
        self._sides.book(operation, -1)
        if placement.gap != NONE:
            sequence = cython.address(self._sequences[self.data.modes[placement.work.mode].machine])
            sequence.erase(sequence.begin() + placement.gap)
            self._book(cython.address(placement.before), -1)
            if placement.gap < cython.cast(cython.int, sequence.size()):
                self._book(cython.address(placement.after), -1)
                sequence[0][placement.gap].changeover = placement.replaced
                self._book(cython.address(placement.replaced), 1)
        return 0

    def _ready(self, operation: cython.int) -> cython.int:
        """The earliest start that its release and predecessors allow; NEVER if one is unplaced."""
        ready = self.data.operations[operation].release
        first = self.data.predecessor_start[operation]
        end = self.data.predecessor_start[operation + 1]
        for i in range(first, end):
            arc = self.data.predecessors[i]
            placed = cython.address(self.solution.placed[arc.operation])
            if placed.mode == NONE:
                return NEVER
            ready = max(ready, placed.end + self.data.modes[placed.mode].wait + arc.lag)
        return ready

    def _pin(self, operation: cython.int, preferred: cython.int) -> cython.int:
        """Book it on the first mode that is free, and leave its changeover for later."""
        row = cython.address(self.data.operations[operation])
        count: cython.int = row.end_mode - row.first_mode
        for i in range(count):
            mode_id = row.first_mode + (max(0, preferred - row.first_mode) + i) % count
            mode = cython.address(self.data.modes[mode_id])
            end = self.data.finish(mode_id, mode.fixed)
            self.solution.placed[operation] = placed_at(mode_id, mode.fixed, end)
            if self._sides.are_used and self.data.rules[mode_id].follows:
                cycle = self._sides.cycle_for(mode_id, mode.fixed)
                if not cycle:
                    continue
                self.solution.placed[operation].end = end = cycle.end
            if self._profiles.earliest(mode_id, 0, NEVER) == NEVER or (
                self._sides.are_used
                and (
                    self._sides.ready(operation, mode_id) == NEVER
                    or self._sides.obstacle(mode_id, mode.fixed, end, False)
                )
            ):
                continue
            frees = self._sides.frees_machine(mode_id, end)
            if self.data.changes_over(mode.machine):
                sequence = cython.address(self._sequences[mode.machine])
                gap: cython.size_t = sequence.size()
                while gap and sequence[0][gap - 1].end > mode.fixed:
                    gap -= 1
                if gap < sequence.size() and sequence[0][gap].start < frees:
                    continue
                entry = SequenceEntry(
                    operation=operation,
                    product=mode.product,
                    start=mode.fixed,
                    end=frees,
                    changeover=Timed(mode=NONE, start=0, end=0),
                )
                sequence.insert(sequence.begin() + gap, entry)
            if self._sides.are_used:
                self._sides.book(operation, 1)
            return self._profiles.book(mode_id, mode.fixed, end, 1)
        self._violation += NO_PLACE
        return 0

    def _place(
        self,
        mode_id: cython.int,
        ready: cython.int,
        latest: cython.int,
        choice: cython.pointer[Choice],
        heeds_stock: cython.bint,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """Whether the mode can start between `ready` and `latest`, and where the choice puts it."""
        if not (self._sides.are_used or choice.finish_from or choice.finish_by):
            return self._probe(mode_id, ready, latest, choice.goes_last, found)
        mode = cython.address(self.data.modes[mode_id])
        if mode.fixed == NONE:
            ready = max(ready, self.data.least_start(mode_id, FINISH, choice.finish_from))
        if not self._first_place(mode_id, ready, latest, choice, heeds_stock, found):
            # A baseline that would share a machine is followed by its twin, which takes it alone.
            twin: cython.int = mode_id + 1
            has_twin: cython.bint = (
                mode.baseline == mode_id
                and twin < self.data.operations[mode.operation].end_mode
                and mode.machine == NONE
                and self.data.modes[twin].fixed == mode.fixed
                and self.data.modes[twin].baseline == mode_id
            )
            return has_twin and self._first_place(twin, ready, latest, choice, heeds_stock, found)
        # Bisection for the last place in time: `found` is a place, and none starts after `last`.
        trial = cython.declare(Placement)
        last = min(latest, self.data.least_start(mode_id, FINISH, choice.finish_by + 1) - 1)
        middle = last
        while found.work.start < last:
            if self._first_place(mode_id, middle, last, choice, heeds_stock, cython.address(trial)):
                found[0] = trial
            else:
                last = middle - 1
            middle = found.work.start + (last - found.work.start + 1) // 2
        return True

    def _first_place(
        self,
        mode_id: cython.int,
        ready: cython.int,
        latest: cython.int,
        choice: cython.pointer[Choice],
        heeds_stock: cython.bint,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """The same as `_probe`, under the side constraints too. `found` may be set in vain."""
        if not self._sides.are_used:
            return self._probe(mode_id, ready, latest, choice.goes_last, found)
        operation = self.data.modes[mode_id].operation
        time = max(ready, self._sides.ready(operation, mode_id))
        # No start before `time` will do. Each obstacle moves `time` past itself.
        while time <= min(latest, NEVER - 1):
            if self.data.rules[mode_id].follows:
                cycle = self._sides.cycle_for(mode_id, time)
                if not cycle or cycle.start > latest:
                    return False
                found.work = Timed(mode=mode_id, start=cycle.start, end=cycle.end)
                found.gap = found.before.mode = NONE
            elif not self._probe(mode_id, time, latest, choice.goes_last, found):
                return False
            found.held_until = self._sides.postponed[operation].held_until
            time = self._sides.obstacle(mode_id, found.work.start, found.work.end, heeds_stock)
            if not time:
                return True
        return False

    def _probe(
        self,
        mode_id: cython.int,
        ready: cython.int,
        latest: cython.int,
        goes_last: cython.bint,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """Whether the mode can start between `ready` and `latest`. Only then is `found` set."""
        mode = cython.address(self.data.modes[mode_id])
        if not self.data.changes_over(mode.machine):
            start = self._profiles.earliest(mode_id, ready, latest)
            if start < NEVER:
                found.work = Timed(mode=mode_id, start=start, end=self.data.finish(mode_id, start))
                found.gap = found.before.mode = NONE
            return start < NEVER
        sequence = self._sequences[mode.machine].data()
        count: cython.int = self._sequences[mode.machine].size()
        first: cython.int = count
        # Gap i lies before entry i. Those before `first` close too soon to hold the work.
        while first and not goes_last and sequence[first - 1].start >= ready + mode.duration:
            first -= 1
        self._profiles.work += 2 * (count - first)
        for gap in range(first, count + 1):
            free = sequence[gap - 1].end if gap else self.data.now
            if free > latest:
                break
            has_room: cython.bint = gap == count or sequence[gap].start - free >= mode.duration
            if has_room and self._probe_gap(mode_id, ready, latest, gap, found):
                return True
        return False

    def _probe_gap(
        self,
        mode_id: cython.int,
        ready: cython.int,
        latest: cython.int,
        gap: cython.int,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """Whether changeover, work and changeover fit in the gap. The profiles end unchanged."""
        mode = cython.address(self.data.modes[mode_id])
        sequence = self._sequences[mode.machine].data()
        is_last: cython.bint = gap == cython.cast(cython.int, self._sequences[mode.machine].size())
        free = sequence[gap - 1].end if gap else self.data.now
        product = sequence[gap - 1].product if gap else self.data.resources[mode.machine].width
        changeover = self.data.changeover(mode.machine, product, mode.product)
        before = Timed(mode=changeover, start=0, end=0)
        after = Timed(mode=NONE, start=0, end=0)
        deadline: cython.int = NEVER
        if not is_last:
            deadline = sequence[gap].start
            after.mode = self.data.changeover(mode.machine, mode.product, sequence[gap].product)
            # A test on the machine's calendar alone comes first, as it needs no profile.
            start = max(ready, free + self._minutes(before.mode))
            end = self.data.calendars.finish(
                self.data.resources[mode.machine].calendar,
                start,
                mode.duration + self._minutes(after.mode),
            )
            self._profiles.work += 10
            if end > deadline:
                return False
            # The changeover that would be replaced must not keep its crew from the new ones.
            self._book(cython.address(sequence[gap].changeover), -1)

        latest = min(latest, deadline - mode.duration)
        latest = latest if mode.fixed == NONE else min(latest, mode.fixed)
        fits: cython.bint = self._fit_any(cython.address(before), free, mode.hint, latest)
        if fits:
            start = self._profiles.earliest(mode_id, max(ready, before.end), latest)
            end = self.data.finish(mode_id, start)
            frees = self._sides.frees_machine(mode_id, end)
            fits = start < NEVER and self._fit_any(cython.address(after), frees, NONE, deadline)
        if fits:
            found.work = Timed(mode=mode_id, start=start, end=end)
            found.gap, found.before, found.after = gap, before, after
        if not is_last:
            self._book(cython.address(sequence[gap].changeover), 1)
        return fits

    def _fit(
        self,
        changeover: cython.pointer[Timed],
        time: cython.int,
        hint: cython.int,
        deadline: cython.int,
    ) -> cython.bint:
        """Time it from `time` on. At its old start, it leaves the crew's other work in place."""
        changeover.start = changeover.end = time
        if changeover.mode < 0:
            return changeover.mode == NONE and time <= deadline
        if hint > time and self._fit(changeover, hint, NONE, deadline) and changeover.start == hint:
            return True
        changeover.start = self._profiles.earliest(changeover.mode, time, deadline)
        changeover.end = self.data.finish(changeover.mode, changeover.start)
        return changeover.end <= deadline

    def _fit_any(
        self,
        changeover: cython.pointer[Timed],
        time: cython.int,
        hint: cython.int,
        deadline: cython.int,
    ) -> cython.bint:
        """With whichever of its crews has it done soonest."""
        first = changeover.mode
        fits: cython.bint = self._fit(changeover, time, hint, deadline)
        for mode_id in range(
            first + 1, first + (self.data.rules[first].variants if first >= 0 else 0)
        ):
            other = Timed(mode=mode_id, start=0, end=0)
            if self._fit(
                cython.address(other), time, hint, changeover.end - 1 if fits else deadline
            ):
                changeover[0], fits = other, True
        return fits

    def _minutes(self, changeover: cython.int) -> cython.int:
        return self.data.modes[changeover].duration if changeover >= 0 else 0

    def _book(self, timed: cython.pointer[Timed], sign: cython.int) -> cython.int:
        if timed.mode >= 0:
            self._fingerprint += sign * scrambled(timed.mode, timed.start)
            self._profiles.book(timed.mode, timed.start, timed.end, sign)
        return 0
