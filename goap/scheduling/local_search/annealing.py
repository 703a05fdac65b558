# distutils: language = c++
"""Simulated annealing on an activity list and its choices, with either decoder.

A cursor goes along the list again and again, and a few moves are tried at each place. The search
cools by lowering its *acceptance rate*, the share of worse moves that it accepts. It has three
neighbourhoods:

- `orders` moves whole jobs in a list that keeps each job together;
- `passing` also lets one job pass another partway;
- `steps` moves operations, and the rest of their jobs, in a list that is kept in order of time.
"""

from __future__ import annotations

import cython
from cython.cimports.goap.scheduling.construct.decoder import Decoder
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import FIRST_LEVEL, SCORE_SIZE, VIOLATION
from cython.cimports.goap.scheduling.local_search.budgeted import BudgetedSearch
from cython.cimports.goap.scheduling.local_search.critical_chains import CriticalChains
from cython.cimports.goap.scheduling.local_search.early_rejection import (
    DECODED,
    DROPPED,
    UNCHANGED,
    EarlyRejection,
)
from cython.cimports.goap.scheduling.local_search.list_editor import ListEditor
from cython.cimports.goap.scheduling.local_search.moves import Moves
from cython.cimports.goap.scheduling.local_search.thermostat import Thermostat
from cython.cimports.libc.math import log, pow
from cython.cimports.libc.stdint import int64_t, uint64_t

from goap.scheduling.features.support import require

STRIDE = cython.declare(cython.int, 6)
TRIES = cython.declare(cython.int, 4)
"""At each place of the cursor."""
MOVES_TO_RECOVER = cython.declare(cython.int, 100)
"""For each operation. A search that has time for fewer stays colder in proportion, and tries
mostly the steps on critical chains."""
ONE_OTHER_IN = cython.declare(cython.int, 30)
CONVEXITY = cython.declare(cython.double, 10)
"""For each mean duration that an order is late, a minute costs so many times its price more."""
CONVEX_SHARE = cython.declare(cython.double, 0.7)
"""Of a run. By then that has faded away."""
HOPELESS_GAP = cython.declare(cython.double, 10)
"""A search that is so many temperatures behind another goes on from where the other is."""


class SimulatedAnnealing(BudgetedSearch):
    """The general local search: each step tries one move, and accepts or drops it."""

    def __init__(self, decoder: Decoder, seed: uint64_t) -> None:
        require(decoder.data.features, "annealing")
        Engine.__init__(self, Solution(decoder.data), decoder.meter, seed)
        self.meter.hold(300 * self.data.size)
        self._decoder, self.current = decoder, Solution(self.data)
        self._editor, self._rejection = ListEditor(decoder), EarlyRejection(decoder, self.current)
        self._moves = Moves(decoder, self._editor, self.current, ~self._random)
        self._thermostat, self._chains = Thermostat(self.meter), CriticalChains(self.data)

    def begin(
        self,
        order: list[int],
        choices: list[tuple[int, ...]],
        neighbourhood: str,
        work: int64_t,
        cooling: tuple[float, float],
        is_convex: bool,
    ) -> None:
        """It cools from the first acceptance rate to the second.

        If `is_convex`, tardiness at first costs as its square. While a schedule is still poor, it
        would pay to put an order off for days, and such an order seldom comes back.
        """
        self.allow(work)
        self._moves_steps, self._may_split = neighbourhood == "steps", neighbourhood == "passing"
        self._first_rate, self._last_rate = cooling
        self._first_step, self._is_hurried = self.meter.expanded, False
        self._thermostat.reset()
        minutes = sum([self.data.modes[row.first_mode].duration for row in self.data.operations])
        self._first_convexity = is_convex * CONVEXITY * self.data.size / max(minutes, 1)
        self._decoder.convexity = self._first_convexity
        self._decoder.decode(order, choices)
        self._start_over()

    def best_list(self) -> tuple[list[int], list[tuple[int, ...]]]:
        choices: list[tuple[int, ...]] = [
            (c.mode, c.goes_last, c.finish_from, c.finish_by) for c in self._best_choices
        ]
        return self._best_order, choices

    def follow(self, leader: SimulatedAnnealing) -> None:
        """Take the list of one that is in the same stage, if that is far ahead."""
        own, other = self.current.score, leader.current.score
        gap: cython.double = own.level[FIRST_LEVEL] - other.level[FIRST_LEVEL]
        gap += self._surcharge(self.current) - self._surcharge(leader.current)
        is_behind: cython.bint = gap > HOPELESS_GAP * self._thermostat.temperatures[FIRST_LEVEL]
        if leader.current.beats(self.current) and (is_behind or own.level[VIOLATION]):
            self._decoder.order, self._decoder.choices = (
                leader._editor.kept,
                leader._decoder.choices,
            )
            self._decoder.run()
            self._start_over()

    def advance(self) -> cython.int:
        if not self._tries_left:
            self._move_cursor()
        self._tries_left -= 1
        if self._moves_steps:
            width: cython.int = (
                1 if self._is_hurried else min(STRIDE, self.data.size - self._cursor)
            )
            self._moves.move_steps(self._cursor, self._cursor + self.random_below(width))
        else:
            self._moves.move_runs(self._cursor, self._may_split)
        if self._editor.first < self._editor.end:
            self._try()
        work, self._editor.work = self._editor.work, 0
        return self.meter.spend(work)

    def _start_over(self) -> cython.int:
        """The decoder has just decoded a new list."""
        self._editor.reset(not (self._moves_steps or self._may_split))
        self._cursor, self._tries_left = 0, TRIES
        return self._take(0)

    def _move_cursor(self) -> cython.int:
        age = self.age()
        self.is_finished, self._tries_left = age >= 1, TRIES
        count: cython.int = self.data.size if self._moves_steps else self.data.jobs.size()
        moves: cython.double = (self.meter.expanded - self._first_step) / (age * count)
        rate = self._first_rate * pow(self._last_rate / self._first_rate, age)
        self._thermostat.acceptance_rate = rate * min(1, moves / MOVES_TO_RECOVER)
        self._is_hurried = self._moves_steps and moves < MOVES_TO_RECOVER
        if self._is_hurried:
            self._cursor, self._tries_left = self._next_critical(), 1
        elif self._moves_steps:
            self._cursor += STRIDE
        else:
            self._cursor = self._editor.run_end(self._cursor)
        if self._cursor >= self.data.size:
            self._cursor = 0
            left: cython.double = max(0, 1 - age / CONVEX_SHARE)
            self._decoder.convexity = self._first_convexity * left * left
            self._tidy()
        return self._decoder.fix(self._cursor)

    def _next_critical(self) -> cython.int:
        """A few others are taken too, since the chains leave some causes out."""
        order, position = self._decoder.order.data(), self._cursor + 1
        while position < self.data.size and not self._chains.is_critical[order[position]]:
            if self.random_below(ONE_OTHER_IN) == 0:
                break
            position += 1
        return position

    def _tidy(self) -> cython.int:
        """Bring the list back into the shape that its moves count on, unless that is too dear."""
        if self._moves_steps:
            self._editor.sort_by_start(self.current, not self._decoder.fills_gaps)
        elif self._may_split:
            self._editor.regroup(self.current)
        if self._editor.first < self._editor.end:
            self._decoder.run()
            if self._accepts(self._tolerance()):
                self._editor.keep()
                return self._take(0)
            self._editor.undo()
        # A move that seemed to change nothing was taken on trust, so the score is worked out anew.
        self._decoder.run()
        return self._take(0)

    def _try(self) -> cython.int:
        if self._editor.first < self._decoder.fixed:
            self._decoder.fix(0)
        tolerance = self._tolerance()
        outcome = self._rejection.run(
            self._editor.end, tolerance * self._thermostat.temperatures[FIRST_LEVEL]
        )
        # Such moves would only break up the runs.
        if outcome == UNCHANGED and not self._may_split:
            self._editor.keep()
            return self._rejection.keep_prefixes(self._decoder.fixed, self._decoder.position)
        if outcome == DROPPED:
            self._thermostat.note(FIRST_LEVEL, self._rejection.rise)
        elif outcome == DECODED and self._accepts(tolerance):
            self._rejection.note_accepted()
            self._editor.keep()
            return self._take(self._decoder.fixed)
        self._editor.undo()
        return 0

    def _take(self, first: cython.int) -> cython.int:
        """The decoder's schedule becomes the current one. Its list is new from this position on."""
        self.current.copy_from(self._decoder.solution)
        self._rejection.follow(first)
        if self._is_hurried or not first:
            self._chains.trace(self._decoder.order.data(), self.current)
            self.meter.spend(5 * self.data.size)
        if self.current.beats(self.best):
            self.best.copy_from(self.current)
            self._best_order, self._best_choices = self._decoder.order, self._decoder.choices
        return self.meter.spend(10 + self.data.size // 2)

    def _accepts(self, tolerance: cython.double) -> cython.bint:
        """The Metropolis rule, on the first level that differs. A valid schedule stays valid."""
        new, old = self._decoder.solution.score, self.current.score
        for level in range(SCORE_SIZE):
            rise: cython.double = new.level[level] - old.level[level]
            if level == FIRST_LEVEL and self._decoder.convexity:
                rise += self._surcharge(self._decoder.solution) - self._surcharge(self.current)
            if rise < 0:
                return True
            if rise > 0 and level == VIOLATION and not old.level[VIOLATION]:
                return False
            if rise > 0:
                self._thermostat.note(level, rise)
                return rise <= tolerance * self._thermostat.temperatures[level]
        return True

    def _surcharge(self, solution: Solution) -> cython.double:
        total: cython.double = 0
        for job in range(solution.finishes.size()):
            total += self._decoder.surcharge(job, solution.finishes[job])
        return total

    def _tolerance(self) -> cython.double:
        """By how many temperatures a move may be worse. It is drawn first, for early rejection."""
        return -log((1 + self.random_below(1 << 30)) / 1073741824.0)
