# distutils: language = c++
"""The neighbourhoods of an activity list: random moves of whole jobs, and of single steps.

A move begins at a cursor, and leaves all before it alone, so that need not be decoded again.
"""

import cython
from cython.cimports.goap.scheduling.construct.decoder import Choice, Decoder
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution, draw
from cython.cimports.goap.scheduling.encoding.problem_data import CHANGEOVER_TIME, MOVES
from cython.cimports.goap.scheduling.local_search.list_editor import ListEditor
from cython.cimports.libc.math import pow
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

# Percentages. Of the moves of runs:
OF_A_CHOICE = cython.declare(cython.int, 10)
SPLITS = cython.declare(cython.int, 50)
SWAPS = cython.declare(cython.int, 33)
OF_SEVERAL_RUNS = cython.declare(cython.int, 25)
# Of the moves of steps:
RETURNS = cython.declare(cython.int, 30)
OF_A_TIME = cython.declare(cython.int, 15)
OF_A_MODE = cython.declare(cython.int, 30)
EXCHANGES = cython.declare(cython.int, 20)
CARRIES = cython.declare(cython.int, 35)
# How many rivals a step or a job passes, on average.
NEAR = cython.declare(cython.int, 3)
FAR = cython.declare(cython.int, 20)


class Moves:
    """Makes one move at a time, for the caller to keep or undo through the editor."""

    def __init__(
        self, decoder: Decoder, editor: ListEditor, current: Solution, seed: uint64_t
    ) -> None:
        data = self._data = decoder.data
        self._decoder, self._editor, self._current, self._random = decoder, editor, current, seed
        self._may_wait = not data.features.isdisjoint(["earliness", "batches"])
        self._may_wait &= decoder.fills_gaps or not decoder.looks_ahead
        self._may_go_last = False
        self._places = self._other_places = self._operations = vector[cython.int]()
        for level in data.levels:
            self._may_go_last |= decoder.fills_gaps and level.of[CHANGEOVER_TIME] > 0

    def move_runs(self, cursor: cython.int, may_split: cython.bint) -> cython.int:
        """Move the run that begins at the cursor, or put a later one there, or swap the two.

        With `may_split`, only a part of a run may move, so that one job passes another partway.
        """
        size, order = self._data.size, self._decoder.order.data()
        middle = self._editor.run_end(cursor)
        length = middle - cursor
        self._editor.work += 40
        if self._chance(OF_A_CHOICE):
            position = cursor + self._below(length)
            if self._may_wait and self._below(2):
                return self._retime(position)
            if self._choose_anew(position):
                return 0
        if middle == size:
            return 0
        runs = (size - cursor - 1) // length
        other = min(middle + self._near(runs) * length + self._below(length), size - 1)
        end, job = self._editor.run_end(other), self._data.operations[order[other]].job
        while other > middle and self._data.operations[order[other - 1]].job == job:
            other -= 1
        is_forward: cython.bint = self._below(2)
        if may_split and self._chance(SPLITS):
            count = 1 + self._below(length if is_forward else end - other)
            if is_forward:
                return self._editor.shift(middle - count, count, end - 1)
            return self._editor.shift(other + count - 1, count, cursor)
        if self._chance(SWAPS):
            self._editor.rotate(cursor, other, end, False)
            return self._editor.rotate(cursor + end - other, middle + end - other, end, True)
        for _ in range(1 + self._near(runs) if self._chance(OF_SEVERAL_RUNS) else 0):
            if is_forward and middle < other:
                middle = self._editor.run_end(middle)
            elif not is_forward and end < size:
                end = self._editor.run_end(end)
        return self._editor.rotate(cursor, middle if is_forward else other, end, is_forward)

    def move_steps(self, cursor: cython.int, position: cython.int) -> cython.int:
        """Change the mode or the time of the operation there, or its order with a later rival."""
        operation = self._decoder.order[position]
        mode_id: cython.int = self._current.placed[operation].mode
        self._editor.work += 40
        returns: cython.bint = self._data.levels[0].of[MOVES] > 0 and self._chance(RETURNS)
        if returns and self._restore_baseline(cursor, position):
            return 0
        waits: cython.bint = self._data.rules[mode_id].cycle != NONE or self._decoder.fills_gaps
        if self._may_wait and waits and self._chance(OF_A_TIME):
            self._retime(position)
            if self._below(2):
                return 0
        if self._chance(OF_A_MODE) and self._choose_anew(position):
            if self._chance(20):
                return 0
            if self._decoder.choices[operation].mode != NONE:
                mode_id = self._decoder.choices[operation].mode
        kind = self._below(100)
        is_far: cython.bint = kind < EXCHANGES + CARRIES and self._chance(30)
        other = self._rival(position, mode_id, FAR if is_far else NEAR)
        if other == position:
            return 0
        machine = self._data.modes[self._current.placed[self._decoder.order[other]].mode].machine
        if (machine != self._data.modes[mode_id].machine or machine == NONE) and self._below(2):
            self._prefer(other, NONE)
        if kind < EXCHANGES:
            return self._exchange_jobs(position, other)
        if kind < EXCHANGES + CARRIES:
            return self._carry_job(position, other, 2 * self._below(2) - 1)
        if self._below(2):
            return self._editor.shift(position, 1, other)
        return self._editor.shift(other, 1, position)

    def _exchange_jobs(self, position: cython.int, other: cython.int) -> cython.int:
        """From these two operations on, their jobs take each other's places and machines."""
        order, operations = self._decoder.order.data(), self._data.operations.data()
        is_one_job: cython.bint = operations[order[position]].job == operations[order[other]].job
        if self._editor.are_jobs_linked or is_one_job:
            return self._editor.shift(other, 1, position)
        places, others = cython.address(self._places), cython.address(self._other_places)
        self._find_job(position, position, places)
        self._find_job(other, position, others)
        self._operations.clear()
        for place in places[0]:
            self._operations.push_back(order[place])
        skipped: cython.int = 0
        for place in others[0]:
            self._operations.push_back(order[place])
            skipped += place < other
        own: cython.int = places.size()
        count: cython.int = min(places.size(), others.size() - skipped)
        for i in range(1 + self._below(count) if self._below(2) else count):
            places[0][i], others[0][skipped + i] = others[0][skipped + i], places[0][i]
        # Each job fills its places in its own order, so no precedence breaks.
        sort(places.begin(), places.end())
        sort(others.begin(), others.end())
        count = self._operations.size()
        for i in range(count):
            place = places[0][i] if i < own else others[0][i - own]
            if order[place] != self._operations[i]:
                mode_id = self._current.placed[order[place]].mode
                order[place] = self._operations[i]
                self._editor.touch(place, place + 1)
                self._prefer(place, self._data.modes[mode_id].machine)
        return 0

    def _carry_job(
        self, position: cython.int, other: cython.int, direction: cython.int
    ) -> cython.int:
        """Move the rest of one job as far as its operation must go to pass the other."""
        self._find_job(position if direction > 0 else other, position, cython.address(self._places))
        count: cython.int = self._places.size()
        # The one that leads goes first, so that the others are still in their places.
        for i in range(count):
            place = self._places[count - 1 - i if direction > 0 else i]
            target = place + direction * (other - position)
            target = (
                min(target, self._data.size - 1) if direction > 0 else max(target, position + i)
            )
            if target != place:
                self._prefer(place, NONE)
                self._editor.shift(place, 1, target)
        return 0

    def _restore_baseline(self, cursor: cython.int, position: cython.int) -> cython.int:
        """Give a moved operation from here on, if any, the first call on its earlier place."""
        order, placed = self._decoder.order.data(), self._current.placed.data()
        source: cython.int = NONE
        count: cython.int = 0
        for other in range(position, self._data.size):
            baseline = self._data.operations[order[other]].baseline
            if baseline != NONE and placed[order[other]].mode != baseline:
                count += 1
                # Reservoir sampling: a uniform choice in one pass.
                source = other if self._below(count) == 0 else source
        self._editor.work += self._data.size - position
        if source == NONE:
            return False
        start = self._data.modes[self._data.operations[order[source]].baseline].fixed
        self._editor.choice(source).mode = NONE
        for target in range(cursor, source):
            if placed[order[target]].end > start:
                self._editor.shift(source, 1, target)
                break
        return True

    def _retime(self, position: cython.int) -> cython.int:
        """Aim the operation there at its due date, at a time near its present one, or at none."""
        operation = self._decoder.order[position]
        placed, job = self._current.placed[operation], self._data.operations[operation].job
        mode = cython.address(self._data.modes[placed.mode])
        aim: cython.int = 0
        if self._data.early_weights[job] and self._below(2):
            aim = self._data.jobs[job].due
        elif self._below(3):
            reach = 1 + self._below(1 + mode.duration)
            aim = placed.end + mode.wait + (reach if self._below(2) else -reach)
        aim = min(max(aim, 0), NEVER // 2)
        is_floor: cython.bint = self._below(2)
        choice = self._editor.choice(position)
        choice.finish_from, choice.finish_by = aim if is_floor else 0, 0 if is_floor else aim
        return 0

    def _choose_anew(self, position: cython.int) -> cython.int:
        """Whether the operation there has anything to choose."""
        operation = self._decoder.order[position]
        row = cython.address(self._data.operations[operation])
        count: cython.int = row.end_mode - row.first_mode
        if self._may_go_last and not row.is_pinned and self._chance(25):
            choice = self._editor.choice(position)
            choice.goes_last = not choice.goes_last
            return True
        if count == 1:
            return False
        choice = self._editor.choice(position)
        if choice.mode != NONE and self._chance(33):
            choice.mode = NONE
        else:
            choice.mode = row.first_mode + self._below(count - 1)
            choice.mode += choice.mode >= self._current.placed[operation].mode
        return True

    def _prefer(self, position: cython.int, machine: cython.int) -> cython.int:
        """Put the operation there on this machine if it can, or else leave it to the decoder."""
        operation = self._decoder.order[position]
        row = self._data.operations.data() + operation
        chosen: cython.int = NONE
        for mode_id in range(row.first_mode, row.end_mode if machine != NONE else 0):
            chosen = mode_id if self._data.modes[mode_id].machine == machine else chosen
        choice = self._decoder.choices[operation]
        has_choice: cython.bint = row.end_mode - row.first_mode > 1 and choice.mode != chosen
        if not row.is_pinned and (has_choice or choice.finish_from or choice.finish_by):
            self._editor.choice(position)[0] = Choice(
                mode=chosen, goes_last=choice.goes_last, finish_from=0, finish_by=0
            )
        return 0

    def _rival(self, position: cython.int, mode_id: cython.int, patience: cython.int) -> cython.int:
        """The position of one of the next few that have a machine or crew that it may want."""
        order, modes = self._decoder.order.data(), self._data.modes.data()
        own, placed = modes + mode_id, self._current.placed.data()
        has_crew: cython.bint = own.first_need < own.end_need
        row = self._data.operations.data() + order[position]
        also = modes[row.first_mode + self._below(row.end_mode - row.first_mode)].machine
        cycle = self._data.rules[mode_id].cycle
        by_crew: cython.bint = has_crew and (own.machine == NONE or self._chance(25))
        by_nothing: cython.bint = own.machine == NONE and not has_crew and cycle == NONE
        found = position
        for other in range(position + 1, self._data.size):
            mode = modes + placed[order[other]].mode
            is_rival: cython.bint = mode.machine != NONE and mode.machine in (own.machine, also)
            is_rival |= by_nothing or (by_crew and mode.first_need < mode.end_need)
            if is_rival or (
                cycle != NONE and self._data.rules[placed[order[other]].mode].cycle != NONE
            ):
                found = other
                if self._below(patience) == 0:
                    break
        self._editor.work += 2 * (found - position)
        return found

    def _find_job(
        self, position: cython.int, first: cython.int, places: cython.pointer[vector[cython.int]]
    ) -> cython.int:
        """The places, from `first` on, of the job that has this position."""
        order, operations = self._decoder.order.data(), self._data.operations.data()
        job = operations[order[position]].job
        places.clear()
        for place in range(first, self._data.size):
            if operations[order[place]].job == job:
                places.push_back(place)
        self._editor.work += (self._data.size - first) // 2
        return 0

    def _chance(self, percent: cython.int) -> cython.bint:
        return self._below(100) < percent

    def _below(self, limit: cython.int) -> cython.int:
        return draw(cython.address(self._random), limit)

    def _near(self, limit: cython.int) -> cython.int:
        """From 0 up to `limit`, with each doubling as likely as the last."""
        share: cython.double = self._below(1 << 20) / 1048576.0
        return cython.cast(cython.int, pow(limit + 1, share)) - 1
