"""Weakens conditions into Datalog rule bodies.

A body must hold whenever its condition can, so whatever a join cannot express (numbers that change,
negations of changing facts, `all`) is simply left out and checked later on each ground action.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from itertools import count, product
from typing import Any, NamedTuple, TypeAlias

from goap.core.numbers import Value
from goap.planning.grounding.catalogue import Catalogue
from goap.planning.grounding.datalog import Datalog
from goap.planning.grounding.tables import is_plain, strip_negations
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import ANY_OBJECT, StateTable, is_object_type

Atom: TypeAlias = tuple[int, tuple[int, ...]]
"""A relation and its terms: a variable's number, or `~n` for object `n`."""
Scope: TypeAlias = Mapping[str, int]

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_MAX_CLAUSES = 32
_MAX_INLINED = 200


class Conjunction(NamedTuple):
    """Atoms that must be present, and atoms that must be absent."""

    present: tuple[Atom, ...] = ()
    absent: tuple[Atom, ...] = ()


class Body(NamedTuple):
    """The body of a rule in disjunctive normal form: one of the clauses must hold."""

    clauses: tuple[Conjunction, ...]
    exact: bool
    """The condition is fixed and nothing was left out, so there is no need to check it again."""


_ALWAYS = Body((Conjunction(),), exact=True)
_UNKNOWN = Body((Conjunction(),), exact=False)


def only(*atoms: Atom, exact: bool = True) -> Body:
    return Body((Conjunction(atoms),), exact)


def both(first: Body, second: Body) -> Body | None:
    """The conjunction, or `None` if it has too many clauses."""
    if len(first.clauses) * len(second.clauses) > _MAX_CLAUSES:
        return None
    pairs = product(first.clauses, second.clauses)
    clauses = tuple(Conjunction(a.present + b.present, a.absent + b.absent) for a, b in pairs)
    return Body(clauses, first.exact and second.exact)


def every(bodies: Iterable[Body]) -> Body:
    result = _ALWAYS
    for body in bodies:
        result = both(result, body) or result._replace(exact=False)
    return result


class RuleWriter:
    """Numbers the variables of one family of rules, and adds those rules to the program."""

    def __init__(self, catalogue: Catalogue, program: Datalog, exact_derived: set[str]) -> None:
        self.catalogue = catalogue
        self.tables = catalogue.tables
        self.problem = catalogue.tables.problem
        self.helpers: list[int] = []
        """The relations made to project variables away."""
        self._program = program
        self._exact_derived = exact_derived
        self._variables = count()
        self._inlined = 0

    def add(self, heads: list[Atom], body: Body) -> None:
        for clause in body.clauses:
            self._program.add_rule(heads, clause.present, clause.absent)

    def declare(self, parameters: Iterable[Parameter], scope: Scope) -> tuple[Scope, Body]:
        inner, atoms = dict(scope), []
        for name, type_name in parameters:
            inner[name] = next(self._variables)
            atoms.append((self.catalogue.of_type(type_name), (inner[name],)))
        return inner, only(*atoms)

    def plain_term(self, expression: Expression, scope: Scope) -> int:
        if isinstance(expression, ex.Variable):
            return scope[expression.name]
        assert isinstance(expression, ex.Object)
        return ~self.tables.object_numbers[expression.name]

    def terms(self, args: Iterable[Expression], scope: Scope) -> tuple[tuple[int, ...], Body]:
        """A term for each object expression, and the body that binds the new variables."""
        terms, bodies = [], []
        for arg in args:
            if is_plain(arg):
                terms.append(self.plain_term(arg, scope))
            else:
                terms.append(next(self._variables))
                bodies.append(self._equals(arg, terms[-1], scope))
        return tuple(terms), every(bodies)

    def weaken(self, condition: Expression, scope: Scope, wanted: bool = True) -> Body:
        condition, positive = strip_negations(condition)
        wanted = wanted == positive
        match condition:
            case ex.Truth(value):
                return _ALWAYS if value == wanted else Body((), exact=True)
            case ex.And(operands) | ex.Or(operands):
                bodies = [self.weaken(operand, scope, wanted) for operand in operands]
                return every(bodies) if isinstance(condition, ex.And) == wanted else _some(bodies)
            case ex.Aggregate(aggregator, parameters, body, where):
                if (aggregator == "any") != wanted:
                    return _UNKNOWN
                inner, typed = self.declare(parameters, scope)
                parts = [typed, self.weaken(where, inner), self.weaken(body, inner, wanted)]
                return self._project(every(parts), scope)
            case ex.Read():
                return self._project(self._read(condition, scope, wanted), scope)
            case ex.Compare():
                return self._project(self._compare(condition, scope, wanted), scope)
            case ex.IsA(operand, type_name) if is_plain(operand):
                relation = self.catalogue.of_type(type_name)
                return _literal((relation, (self.plain_term(operand, scope),)), wanted)
        return _UNKNOWN

    def _read(self, read: ex.Read, scope: Scope, wanted: bool) -> Body:
        table = self.problem.state.get(read.name)
        if table is not None and read.name not in self.problem.changing:
            return self._fixed_test(table, read, scope, wanted, lambda value: value == wanted)
        if not wanted:
            return _UNKNOWN
        terms, binding = self.terms(read.args, scope)
        if table is not None:
            return every([binding, only((self.catalogue.of_state(table), terms), exact=False)])
        if read.name in self.problem.recursive:
            atom = self.catalogue.of_derived(read.name), terms
            return every([binding, only(atom, exact=read.name in self._exact_derived)])
        self._inlined += 1
        if self._inlined > _MAX_INLINED:
            return _UNKNOWN
        derived = self.problem.derived[read.name]
        pairs = list(zip(derived.parameters, terms, strict=True))
        typed = only(*((self.catalogue.of_type(p.type), (term,)) for p, term in pairs))
        return every([binding, typed, self.weaken(derived.body, {p.name: t for p, t in pairs})])

    def _compare(self, compare: ex.Compare, scope: Scope, wanted: bool) -> Body:
        left, right, holds = compare.left, compare.right, COMPARISONS[compare.comparator]
        if isinstance(left, ex.Read) and isinstance(right, ex.Number):
            table = self.problem.state.get(left.name)
            if table is None or left.name in self.problem.changing:
                return _UNKNOWN
            key, bound = (compare.comparator, right.value, wanted), right.value
            return self._fixed_test(table, left, scope, key, lambda v: holds(v, bound) == wanted)
        equal = wanted == (compare.comparator == "==")
        if is_plain(left) and is_plain(right):
            terms = self.plain_term(left, scope), self.plain_term(right, scope)
            return _literal((self.catalogue.equality(), terms), equal)
        if not equal or not (self._is_object(left) or self._is_object(right)):
            return _UNKNOWN
        if is_plain(left):
            left, right = right, left
        (term,), binding = self.terms([right], scope)
        return every([binding, self._equals(left, term, scope)])

    def _equals(self, expression: Expression, term: int, scope: Scope) -> Body:
        if isinstance(expression, ex.Read):
            table = self.problem.state.get(expression.name)
            if table is not None and self.catalogue.covers_unset(table):
                terms, binding = self.terms(expression.args, scope)
                exact = self.tables.is_total(table) and table.name not in self.problem.changing
                atom = self.catalogue.of_state(table), (*terms, term)
                return every([binding, only(atom, exact=exact)])
        return only((self.catalogue.of_type(ANY_OBJECT), (term,)), exact=False)

    def _fixed_test(
        self,
        table: StateTable,
        read: ex.Read,
        scope: Scope,
        key: object,
        passes: Callable[[Value], bool],
    ) -> Body:
        """Only listed entries are stored, so a test that the default passes is an absence."""
        usual = table.default is None or passes(table.default)
        if usual and not all(map(is_plain, read.args)):
            return _UNKNOWN
        relation = self.catalogue.exceptions(table, key, lambda value: passes(value) != usual)
        terms, binding = self.terms(read.args, scope)
        body = every([binding, _literal((relation, terms), not usual)])
        return body if table.default is not None else body._replace(exact=False)

    def _project(self, body: Body, scope: Scope) -> Body:
        """Hide the body's own variables, so that their witnesses do not multiply in a join."""
        outer = set(scope.values())
        clauses, exact = [], body.exact
        for clause in body.clauses:
            bound = dict.fromkeys(t for _, terms in clause.present for t in terms if t >= 0)
            if outer.issuperset(bound):
                clauses.append(clause)
                continue
            shared = tuple(variable for variable in bound if variable in outer)
            inside = [a for a in clause.absent if all(t < 0 or t in bound for t in a[1])]
            exact = exact and len(inside) == len(clause.absent)
            head = self.catalogue.create(len(shared)), shared
            self.helpers.append(head[0])
            self._program.add_rule([head], clause.present, inside)
            clauses.append(Conjunction((head,)))
        return Body(tuple(clauses), exact)

    def _is_object(self, expression: Expression) -> bool:
        if isinstance(expression, ex.Read):
            return is_object_type(self.problem.value_type(expression.name))
        return is_plain(expression)


def _literal(atom: Atom, present: bool) -> Body:
    return only(atom) if present else Body((Conjunction(absent=(atom,)),), exact=True)


def _some(bodies: list[Body]) -> Body:
    clauses = tuple(clause for body in bodies for clause in body.clauses)
    if Conjunction() in clauses or len(clauses) > _MAX_CLAUSES:
        return _UNKNOWN
    return Body(clauses, all(body.exact for body in bodies))
