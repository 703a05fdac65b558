# distutils: language = c++
"""Runs Datalog rules to their fixpoint, which is how grounding avoids the cross product.

Rows are taken one at a time. Each is indexed and then joined with those taken before it, in every
rule that reads its relation, so no combination is tried twice (semi-naive evaluation). A join
always goes on with the atom that has the fewest matching rows under the bindings so far.
"""

from collections.abc import Sequence
from typing import TypeAlias

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.grounding.relations import Relations
from cython.cimports.libcpp.vector import vector

Atoms: TypeAlias = Sequence[tuple[int, Sequence[int]]]

UNBOUND = cython.declare(cython.int, -1)

Atom = cython.struct(relation=cython.int, rule=cython.int, first_term=cython.int)
# A rule's atoms lie end to end: the body, the atoms that must be absent, the heads.
Rule = cython.struct(body=cython.int, absent=cython.int, heads=cython.int, end=cython.int)


class TooManyRowsError(Exception):
    """Its one argument is the relation that grew last."""


@cython.final
@cython.cclass
class Datalog:
    """A Datalog program over `Relations`, and its semi-naive evaluation.

    The rows of a relation below `taken` are indexed, and have been joined with each other. The rest
    are its queue. `trail` lists the bound variables in order, for backtracking.
    """

    relations: Relations
    meter: Meter
    max_rows: cython.longlong
    max_cells: cython.longlong
    rows: cython.longlong
    cells: cython.longlong
    rules: vector[Rule]
    atoms: vector[Atom]
    terms: vector[cython.int]
    readers: vector[vector[cython.int]]
    taken: vector[cython.int]
    # By relation, then column and object: the taken rows that have this object there.
    postings: vector[vector[vector[vector[cython.int]]]]
    bindings: vector[cython.int]
    trail: vector[cython.int]
    order: vector[cython.int]
    key: vector[cython.int]

    def __init__(
        self, relations: Relations, meter: Meter, max_rows: int, max_cells: int = 2**62
    ) -> None:
        self.relations = relations
        self.meter = meter
        self.max_rows, self.max_cells = max_rows, max_cells

    def add_rule(self, heads: Atoms, body: Atoms, absent: Atoms) -> None:
        """The body must bind every variable. No rule may add to a relation in `absent`."""
        start = self.atoms.size()
        for relation, terms in (*body, *absent, *heads):
            self.atoms.push_back(
                Atom(relation=relation, rule=self.rules.size(), first_term=self.terms.size())
            )
            term: cython.int
            for term in terms:
                self.terms.push_back(term)
                if term >= cython.cast(cython.int, self.bindings.size()):
                    self.bindings.resize(term + 1, UNBOUND)
            self.key.resize(max(self.key.size(), cython.cast(cython.size_t, len(terms))))
        after_body = start + len(body)
        self.rules.push_back(
            Rule(
                body=start, absent=after_body, heads=after_body + len(absent), end=self.atoms.size()
            )
        )

    def run(self) -> None:
        """It may be run again, on other rows."""
        busy: cython.bint = True
        with cython.nogil:
            self.start()
            while busy:
                busy = False
                for relation in range(self.taken.size()):
                    while self.taken[relation] < self.relations.sizes[relation]:
                        busy = True
                        self.take(relation)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def start(self) -> cython.int:
        """Index the given rows all at once, and join each rule over them."""
        count = self.relations.arity.size()
        self.rows = self.cells = 0
        self.readers.clear()
        self.readers.resize(count)
        self.postings.clear()
        self.postings.resize(count)
        self.taken.assign(count, 0)
        for rule in range(self.rules.size()):
            for atom in range(self.rules[rule].body, self.rules[rule].absent):
                self.readers[self.atoms[atom].relation].push_back(atom)
        for relation in range(count):
            self.postings[relation].resize(self.relations.arity[relation])
            while self.taken[relation] < self.relations.sizes[relation]:
                self.index(relation)
        for rule in range(self.rules.size()):
            self.join_without(rule, -1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def index(self, relation: cython.int) -> cython.int:
        row = self.taken[relation]
        self.taken[relation] += 1
        self.meter.spend(4)
        if not self.readers[relation].empty():
            arity = self.relations.arity[relation]
            for column in range(arity):
                value: cython.size_t = self.relations.cells[relation][row * arity + column]
                if value >= self.postings[relation][column].size():
                    self.postings[relation][column].resize(value + 1)
                self.postings[relation][column][value].push_back(row)
        return row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take(self, relation: cython.int) -> cython.int:
        row = self.index(relation)
        for reader in self.readers[relation]:
            if self.match(reader, row):
                self.join_without(self.atoms[reader].rule, reader)
            self.unbind(0)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def join_without(self, rule: cython.int, matched: cython.int) -> cython.int:
        self.order.clear()
        for atom in range(self.rules[rule].body, self.rules[rule].absent):
            if atom != matched:
                self.order.push_back(atom)
        return self.join(rule, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def join(self, rule: cython.int, done: cython.size_t) -> cython.int:
        """Satisfy the atoms from `order[done]` on, in every way."""
        self.meter.spend(8 * (1 + self.order.size() - done))
        best = done
        best_rows: cython.p_int = cython.NULL
        best_count: cython.int = -1
        for position in range(done, self.order.size()):
            atom = self.order[position]
            relation = self.atoms[atom].relation
            # A fully bound atom is only a test, so it is settled before any branching.
            if self.fill_key(atom):
                row = self.relations.row_of(relation, self.key.data())
                if not 0 <= row < self.taken[relation]:
                    return 0
                if best == done:
                    best = position
                self.order[position], self.order[done] = self.order[done], atom
                done += 1
                continue
            rows: cython.p_int = cython.NULL
            count = self.candidates(relation, cython.address(rows))
            if count == 0:
                return 0
            if best_count < 0 or count < best_count:
                best, best_rows, best_count = position, rows, count
        if best_count < 0:
            return self.conclude(rule)

        # Else a rule with many inequalities would go through every way of breaking them.
        if self.rules[rule].heads - self.rules[rule].absent > 1 and self.is_ruled_out(rule):
            return 0

        atom = self.order[best]
        self.order[best], self.order[done] = self.order[done], atom
        mark = self.trail.size()
        for candidate in range(best_count):
            if self.match(atom, best_rows[candidate] if best_rows else candidate):
                self.join(rule, done + 1)
            self.unbind(mark)
        self.meter.spend(best_count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def candidates(self, relation: cython.int, rows: cython.pp_int) -> cython.int:
        """The shortest list of rows that may match `key`. No list means all taken rows."""
        count = self.taken[relation]
        for column in range(self.relations.arity[relation]):
            value = self.key[column]
            if value == UNBOUND:
                continue
            if cython.cast(cython.size_t, value) >= self.postings[relation][column].size():
                return 0
            size: cython.int = self.postings[relation][column][value].size()
            if size < count:
                count = size
                rows[0] = self.postings[relation][column][value].data()
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def conclude(self, rule: cython.int) -> cython.int:
        """The body holds: add the heads, unless an atom that must be absent is there."""
        if self.is_ruled_out(rule):
            return 0
        for atom in range(self.rules[rule].heads, self.rules[rule].end):
            self.fill_key(atom)
            relation = self.atoms[atom].relation
            if self.relations.insert(relation, self.key.data()):
                self.rows, self.cells = self.rows + 1, self.cells + self.relations.arity[relation]
            if self.rows > self.max_rows or self.cells > self.max_cells:
                self.give_up(relation)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def is_ruled_out(self, rule: cython.int) -> cython.bint:
        """By an atom that must be absent, and that is bound and there."""
        self.meter.spend(4 * (self.rules[rule].heads - self.rules[rule].absent))
        for atom in range(self.rules[rule].absent, self.rules[rule].heads):
            relation = self.atoms[atom].relation
            if self.fill_key(atom) and self.relations.row_of(relation, self.key.data()) >= 0:
                return True
        return False

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def give_up(self, relation: cython.int) -> cython.int:
        raise TooManyRowsError(relation)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_key(self, atom: cython.int) -> cython.bint:
        """Write the atom's objects to `key`, and tell whether all are known."""
        terms = self.terms.data() + self.atoms[atom].first_term
        complete: cython.bint = True
        for column in range(self.relations.arity[self.atoms[atom].relation]):
            term = terms[column]
            self.key[column] = self.bindings[term] if term >= 0 else ~term
            complete = complete and self.key[column] != UNBOUND
        return complete

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def match(self, atom: cython.int, row: cython.int) -> cython.bint:
        """Bind the atom's free variables to the row. The caller unbinds, even on a mismatch."""
        relation = self.atoms[atom].relation
        arity = self.relations.arity[relation]
        terms = self.terms.data() + self.atoms[atom].first_term
        cells = self.relations.cells[relation].data() + row * arity
        for column in range(arity):
            term = terms[column]
            value = self.bindings[term] if term >= 0 else ~term
            if value == UNBOUND:
                self.bindings[term] = cells[column]
                self.trail.push_back(term)
            elif value != cells[column]:
                return False
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def unbind(self, mark: cython.size_t) -> cython.void:
        while self.trail.size() > mark:
            self.bindings[self.trail.back()] = UNBOUND
            self.trail.pop_back()
