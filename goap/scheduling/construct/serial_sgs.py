# distutils: language = c++
"""The serial schedule generation scheme, or serial SGS (Kolisch, 1996).

It turns an activity list into a schedule: each operation in turn takes the first place where it
fits. Gaps are filled on machines that have changeovers too: going between two operations replaces
their changeover by two new ones. Pinned operations are booked first. A list that breaks a hard
rule still gets a score, by how far it does.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.serial_sgs import (
    Choice,
    Placement,
    SequenceEntry,
    Timed,
    free_choice,
)
from cython.cimports.goap.scheduling.encoding.calendars import IMPOSSIBLE, NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import ProblemData
from cython.cimports.goap.scheduling.encoding.profiles import Profiles
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.features.support import require

NO_PLACE = cython.declare(int64_t, 2**24)
"""The violation, in minutes, that an operation or changeover with no place at all counts as."""


class SerialSGS:
    """Decodes activity lists into `solution`.

    `decode` is the whole scheme. Its parts are apart so that local search can `commit` the
    placements of an unchanged prefix without having to `find` them again.
    """

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        require(data.features, "serial SGS")
        self.solution = Solution(data)
        self._data, self._meter, self._profiles = data, meter, Profiles(data)
        self._sequences = vector[vector[SequenceEntry]](data.resources.size())
        self._pinned = [i for i in range(data.size) if data.operations[i].is_pinned]
        self._violation = 0

    def decode(self, order: vector[cython.int], modes: list[int] | None = None) -> None:
        """Schedule a list in which each operation follows its predecessors."""
        choices: vector[Choice] = vector[Choice](self._data.size, free_choice())
        for index, mode_id in enumerate(modes or ()):
            choices[index].mode = mode_id
        placement = cython.declare(Placement)
        with cython.nogil:
            self.begin(choices.data())
            # All before `operation` in the list are booked, and none of them moves again.
            for operation in order:
                self.find(operation, choices[operation], cython.address(placement))
                self.commit(operation, cython.address(placement))
            self.conclude()

    def able_to_stay(self, order: vector[cython.int]) -> list[int]:
        """Those of the operations that can keep their places, each given the ones before it."""
        choices: vector[Choice] = vector[Choice](self._data.size, free_choice())
        found = cython.declare(Placement)
        self.solution.placed.assign(self._data.size, placed_at(NONE, 0, 0))
        self.begin(choices.data())
        kept = []
        for operation in order:
            baseline, ready = self._data.operations[operation].baseline, self._ready(operation)
            if self._data.operations[operation].is_pinned or baseline == NONE:
                continue
            if self._probe(baseline, ready, NEVER, False, cython.address(found)):
                self.commit(operation, cython.address(found))
                kept.append(operation)
        return kept

    def begin(self, choices: cython.pointer[Choice]) -> cython.int:
        """Empty the schedule, and book the pinned operations with the changeovers between them."""
        self._violation = 0
        self._profiles.clear()
        for machine in range(self._sequences.size()):
            self._sequences[machine].clear()
        for operation in self._pinned:
            self._pin(operation, choices[operation].mode)
        for machine in range(self._sequences.size()):
            product, free = self._data.resources[machine].width, self._data.now
            for i in range(self._sequences[machine].size()):
                entry = cython.address(self._sequences[machine][i])
                changeover = cython.address(entry.changeover)
                changeover.mode = self._data.changeover(machine, product, entry.product)
                hint = self._data.modes[self.solution.placed[entry.operation].mode].hint
                if not self._fit(changeover, free, hint, entry.start):
                    changeover.mode = IMPOSSIBLE
                self._book(changeover, 1)
                product, free = entry.product, entry.end
        return 0

    def find(
        self, operation: cython.int, choice: Choice, found: cython.pointer[Placement]
    ) -> cython.int:
        """Try the chosen mode, or else the baseline; failing that, take the one done soonest."""
        row = cython.address(self._data.operations[operation])
        found.work.mode = NONE
        if row.is_pinned:
            return 0
        ready = self._ready(operation)
        mode_id = row.baseline if choice.mode == NONE else choice.mode
        if mode_id != NONE and self._probe(mode_id, ready, NEVER, choice.goes_last, found):
            return 0
        trial = cython.declare(Placement)
        least: int64_t = INT64_MAX
        for mode_id in range(row.first_mode, row.end_mode):
            mode = cython.address(self._data.modes[mode_id])
            # A later start could not beat the best price so far.
            latest: cython.int = min(least - 2 * mode.duration - mode.wait, NEVER)
            if self._probe(mode_id, ready, latest, choice.goes_last, cython.address(trial)):
                # Time that it takes from others counts too, or a busy shop fills with slow work.
                taken = mode.duration + self._minutes(trial.before.mode)
                price: int64_t = cython.cast(int64_t, trial.work.end) + mode.wait + taken
                if price < least:
                    least, found[0] = price, trial
        return 0

    def commit(self, operation: cython.int, placement: cython.pointer[Placement]) -> cython.int:
        """Book what `find` found, or count the violation if it found nothing."""
        row = cython.address(self._data.operations[operation])
        placed, work = cython.address(self.solution.placed[operation]), placement.work
        if row.is_pinned:
            self._violation += max(0, self._ready(operation) - placed.start)
            return 0
        if work.mode == NONE:
            ready = self._ready(operation)
            placed[0] = placed_at(row.first_mode, ready, ready)
            self._violation += NO_PLACE
            return 0
        placed[0] = placed_at(work.mode, work.start, work.end)
        self._book(cython.address(work), 1)
        mode = cython.address(self._data.modes[work.mode])
        if placement.gap != NONE:
            sequence = cython.address(self._sequences[mode.machine])
            if placement.gap < cython.cast(cython.int, sequence.size()):
                self._book(cython.address(sequence[0][placement.gap].changeover), -1)
                sequence[0][placement.gap].changeover = placement.after
                self._book(cython.address(placement.after), 1)
            self._book(cython.address(placement.before), 1)
            entry = SequenceEntry(
                operation=operation,
                product=mode.product,
                start=work.start,
                end=work.end,
                changeover=placement.before,
            )
            sequence.insert(sequence.begin() + placement.gap, entry)
        self._meter.spend(40 + 2 * self._profiles.work)
        self._profiles.work = 0
        return 0

    def conclude(self) -> cython.int:
        """Score the schedule. Only now are changeovers final, since an insertion replaces one."""
        for machine in range(self._sequences.size()):
            for entry in self._sequences[machine]:
                self._violation += NO_PLACE if entry.changeover.mode == IMPOSSIBLE else 0
                self.solution.placed[entry.operation].changeover = entry.changeover.mode
                self.solution.placed[entry.operation].changeover_start = entry.changeover.start
        self.solution.evaluate(self._violation)
        return self._meter.spend(50 + 5 * self._data.size + 5 * self._sequences.size())

    def _ready(self, operation: cython.int) -> cython.int:
        """The earliest start that its release and predecessors allow; NEVER if one is unplaced."""
        ready = self._data.operations[operation].release
        first = self._data.predecessor_start[operation]
        end = self._data.predecessor_start[operation + 1]
        for i in range(first, end):
            arc = self._data.predecessors[i]
            placed = cython.address(self.solution.placed[arc.operation])
            if placed.mode == NONE:
                return NEVER
            ready = max(ready, placed.end + self._data.modes[placed.mode].wait + arc.lag)
        return ready

    def _pin(self, operation: cython.int, preferred: cython.int) -> cython.int:
        """Book it on the first mode that is free, and leave its changeover for later."""
        row = cython.address(self._data.operations[operation])
        count: cython.int = row.end_mode - row.first_mode
        for i in range(count):
            mode_id = row.first_mode + (max(0, preferred - row.first_mode) + i) % count
            mode = cython.address(self._data.modes[mode_id])
            end = self._data.finish(mode_id, mode.fixed)
            self.solution.placed[operation] = placed_at(mode_id, mode.fixed, end)
            if self._profiles.earliest(mode_id, 0, NEVER) == NEVER:
                continue
            if self._data.changes_over(mode.machine):
                sequence = cython.address(self._sequences[mode.machine])
                gap: cython.size_t = sequence.size()
                while gap and sequence[0][gap - 1].end > mode.fixed:
                    gap -= 1
                if gap < sequence.size() and sequence[0][gap].start < end:
                    continue
                entry = SequenceEntry(
                    operation=operation,
                    product=mode.product,
                    start=mode.fixed,
                    end=end,
                    changeover=Timed(mode=NONE, start=0, end=0),
                )
                sequence.insert(sequence.begin() + gap, entry)
            return self._profiles.book(mode_id, mode.fixed, end, 1)
        self._violation += NO_PLACE
        return 0

    def _probe(
        self,
        mode_id: cython.int,
        ready: cython.int,
        latest: cython.int,
        goes_last: cython.bint,
        found: cython.pointer[Placement],
    ) -> cython.bint:
        """Whether the mode can start between `ready` and `latest`. Only then is `found` set."""
        mode = cython.address(self._data.modes[mode_id])
        if not self._data.changes_over(mode.machine):
            start = self._profiles.earliest(mode_id, ready, latest)
            if start < NEVER:
                found.work = Timed(mode=mode_id, start=start, end=self._data.finish(mode_id, start))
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
            free = sequence[gap - 1].end if gap else self._data.now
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
        mode = cython.address(self._data.modes[mode_id])
        sequence = self._sequences[mode.machine].data()
        is_last: cython.bint = gap == cython.cast(cython.int, self._sequences[mode.machine].size())
        free = sequence[gap - 1].end if gap else self._data.now
        product = sequence[gap - 1].product if gap else self._data.resources[mode.machine].width
        changeover = self._data.changeover(mode.machine, product, mode.product)
        before = Timed(mode=changeover, start=0, end=0)
        after = Timed(mode=NONE, start=0, end=0)
        deadline: cython.int = NEVER
        if not is_last:
            deadline = sequence[gap].start
            after.mode = self._data.changeover(mode.machine, mode.product, sequence[gap].product)
            # A test on the machine's calendar alone comes first, as it needs no profile.
            start = max(ready, free + self._minutes(before.mode))
            end = self._data.calendars.finish(
                self._data.resources[mode.machine].calendar,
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
        fits: cython.bint = self._fit(cython.address(before), free, mode.hint, latest)
        if fits:
            start = self._profiles.earliest(mode_id, max(ready, before.end), latest)
            end = self._data.finish(mode_id, start)
            fits = start < NEVER and self._fit(cython.address(after), end, NONE, deadline)
        if fits:
            work = Timed(mode=mode_id, start=start, end=end)
            found[0] = Placement(work=work, gap=gap, before=before, after=after)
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
        changeover.end = self._data.finish(changeover.mode, changeover.start)
        return changeover.end <= deadline

    def _minutes(self, changeover: cython.int) -> cython.int:
        return self._data.modes[changeover].duration if changeover >= 0 else 0

    def _book(self, timed: cython.pointer[Timed], sign: cython.int) -> cython.int:
        if timed.mode >= 0:
            self._profiles.book(timed.mode, timed.start, timed.end, sign)
        return 0
