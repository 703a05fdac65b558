# distutils: language = c++
"""Novelty of width 2 (Lipovetzky and Geffner, AAAI 2017).

The *atoms* of a state are its true booleans, the values of its objects, the comparisons that hold
and those that only just hold, the operators' guards if they are few, and last the values of its
numbers, folded into 61 classes. A state is novel if it is the first of its partition to have some
atom, or some pair of them.
"""

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.planning.search.evaluator import State, lowest_bit
from cython.cimports.goap.planning.search.exact import YES, Ratio
from cython.cimports.goap.planning.search.pair_novelty import Field, Width
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.libcpp.unordered_map import unordered_map
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.task import Kind

MOST_GUARDS = 64
ONE = cython.declare(uint64_t, 1)
MOST_BYTES = cython.declare(int64_t, 2**28)
"""Past this, the tables are forgotten. That only makes old states seem new."""
MOST_NUMBERS = cython.declare(cython.int, 64)


class PairNovelty:
    """For each partition a table, which has for each atom a row: the atoms seen with it.

    `_rows` says where in `_seen` each row is, counting from 1. A row is made when it is first used.
    """

    def __init__(self, space: StateSpace) -> None:
        self.space, task = space, space.task
        self._first_number = task.first_number
        self._booleans = vector[uint64_t](self._first_number, 0)
        self._fields, self.atom_of_fact = vector[Field](), vector[cython.int]()
        count: cython.int = 64 * self._first_number
        for fact in space.evaluator.facts:
            if not fact.mask & fact.mask - 1:
                self._booleans[fact.word] |= fact.mask
                self.atom_of_fact.push_back(
                    64 * fact.word + lowest_bit(fact.mask) if fact.bits else -1
                )
                continue
            # The facts of a variable are in the order of its values.
            if not fact.bits:
                self._fields.push_back(Field(mask=fact.mask, word=fact.word, first_atom=count))
            self.atom_of_fact.push_back(count)
            count += 1
        self.tests, self._first_test = ints(task.relaxation.tests), count
        self.margins = vector[cython.double](self.tests.size(), 0)
        guards = set(task.guard[task.nodes.kind[task.guard] == Kind.AND].tolist())
        self._guards = vector[cython.int]()
        self._guards = sorted(guards) if len(guards) <= MOST_GUARDS else []
        self._value_words_from = (count + 2 * self.tests.size() + self._guards.size() + 63) // 64
        self.words = self._value_words_from + min(
            len(task.initial) - self._first_number, MOST_NUMBERS
        )
        self._tables, self._rows = unordered_map[uint64_t, cython.int](), vector[cython.int]()
        self._seen, self._row_count = Block(space.meter), 0

    def read(self, state: State, atoms: cython.pointer[uint64_t]) -> cython.int:
        """Write the state's atoms, and how far each comparison is above zero in `margins`."""
        self.space.meter.spend(10 + self.words + 3 * self._fields.size())
        memset(atoms, 0, 8 * self.words)
        for word in range(self._booleans.size()):
            atoms[word] = state[word] & self._booleans[word]
        for field in self._fields:
            add(
                atoms,
                field.first_atom + ((state[field.word] & field.mask) >> lowest_bit(field.mask)),
            )
        self.space.evaluator.set_state(state)
        value: Ratio = Ratio(0, 1)
        for i in range(self.tests.size()):
            self.space.evaluator.sum(self.tests[i], cython.address(value))
            self.margins[i] = value.numerator / cython.cast(
                cython.double, max(value.denominator, 1)
            )
            if self.margins[i] >= 0:
                add(atoms, self._first_test + i)
            if self.margins[i] == 0:
                add(atoms, self._first_test + self.tests.size() + i)
        for i in range(self._guards.size()):
            if self.space.evaluator.test(self._guards[i]) == YES:
                add(atoms, self._first_test + 2 * self.tests.size() + i)
        for word in range(self._value_words_from, self.words):
            atoms[word] = ONE << state[self._first_number + word - self._value_words_from] % 61
        return 0

    def visit(
        self, partition: uint64_t, atoms: cython.pointer[uint64_t], known: cython.pointer[uint64_t]
    ) -> cython.int:
        """Note a state, and give its `Width`. Any `known` atoms were seen together here before."""
        if (
            8 * self.words * self._row_count + 4 * cython.cast(int64_t, self._rows.size())
            > MOST_BYTES
        ):
            self._tables.clear()
            self._rows.clear()
            self._row_count = 0
        table = cython.address(self._tables[partition])
        if table[0] == 0:
            table[0] = self._tables.size()
            known = cython.NULL
            self._rows.resize(self._rows.size() + 64 * self.words, 0)
            self.space.meter.spend(16 * self.words)
        width: cython.int = Width.NOTHING_NEW
        for word in range(self.words):
            fresh: uint64_t = atoms[word] & ~known[word] if known else atoms[word]
            while fresh:
                atom: cython.int = 64 * word + lowest_bit(fresh)
                fresh &= fresh - 1
                width = min(width, self._note(table[0] - 1, atom, atoms, known != cython.NULL))
        return width

    def _note(
        self,
        table: cython.int,
        atom: cython.int,
        atoms: cython.pointer[uint64_t],
        mirrors: cython.bint,
    ) -> cython.int:
        """With `mirrors`, a new pair is also noted in the row of its other atom."""
        self.space.meter.spend(15 + self.words)
        row = self._row(table, atom)
        is_value: cython.bint = atom >= 64 * self._value_words_from
        width: cython.int = Width.NOTHING_NEW
        if not is_value and not row[atom >> 6] >> (atom & 63) & 1:
            width = Width.NEW_ATOM
        for word in range(self.words):
            fresh: uint64_t = atoms[word] & ~row[word]
            if not fresh:
                continue
            row[word] |= fresh
            if is_value or word >= self._value_words_from:
                width = min(width, Width.NEW_VALUE)
            else:
                width = min(width, Width.NEW_PAIR)
            while mirrors and fresh:
                self.space.meter.spend(5)
                add(self._row(table, 64 * word + lowest_bit(fresh)), atom)
                fresh &= fresh - 1
                row = self._row(table, atom)
        return width

    def _row(self, table: cython.int, atom: cython.int) -> cython.pointer[uint64_t]:
        """Valid until another row is made."""
        number = cython.address(self._rows[cython.cast(int64_t, table) * 64 * self.words + atom])
        size: int64_t = 8 * self.words
        if number[0] == 0:
            self._seen.reserve((self._row_count + 1) * size)
            memset(self._seen.data + self._row_count * size, 0, size)
            self._row_count += 1
            number[0] = self._row_count
        return cython.cast(cython.pointer[uint64_t], self._seen.data + (number[0] - 1) * size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add(atoms: cython.pointer[uint64_t], atom: cython.int) -> cython.void:
    atoms[atom >> 6] |= ONE << (atom & 63)
