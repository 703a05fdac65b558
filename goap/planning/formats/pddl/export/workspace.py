"""What the compilation of one problem keeps track of: variables, helpers and its own size.

An expression is *static* if no action can change its value. Static parts never need to be
expressed in PDDL, since they can be worked out here and written as a number or a table.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value, simplest
from goap.planning.formats.pddl.export.algebra import is_term
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import (
    ANY_OBJECT,
    BOOL,
    INT,
    NUMBER,
    Derived,
    Problem,
    StateTable,
    is_object_type,
)
from goap.planning.model.rendering import render
from goap.planning.validate.state import State, UndefinedError

MAX_EXPANSION = 1_000_000
"""Expression nodes made while compiling one problem."""

MAX_FACTS = 2_000_000
"""Entries of one table that are spelled out in `:init`."""


class Workspace:
    """The variables, tables and derived predicates that a compilation has made so far."""

    def __init__(self, problem: Problem, duration: str) -> None:
        """`duration` names the number that stands for how long a step lasts."""
        self.problem = problem
        self.tables: dict[str, StateTable] = {}
        self.predicates: dict[str, Derived] = {}
        self.variables: dict[str, Parameter] = {}
        """For each unique variable name, the parameter as its author wrote it."""
        self._initial = State(problem)
        self._spent = 0
        self._serials: Counter[str] = Counter()
        self._defined: dict[Expression, ex.Read] = {}
        self._tabulated: dict[tuple[str, Expression], str] = {}
        changing = problem.changing
        self.has_changing_numbers = any(problem.state[n].type in (INT, NUMBER) for n in changing)
        self.static_names = problem.state.keys() - changing - {duration}
        for stratum in problem.strata:
            self.static_names.update(stratum.names)
            if not all(self.is_static(problem.derived[name].body) for name in stratum.names):
                self.static_names.difference_update(stratum.names)

    def spend(self, nodes: int) -> None:
        self._spent += nodes
        if self._spent > MAX_EXPANSION:
            raise InputError(f"it expands to more than {MAX_EXPANSION:,} terms")

    def copied(self, expression: Expression) -> Expression:
        """Pay for one more appearance of an expression: sharing it saves no text."""
        self.spend(sum(1 for _ in ex.walk(expression)))
        return expression

    def kind(self, expression: Expression) -> str:
        """`BOOL`, `NUMBER` or `ANY_OBJECT`."""
        match expression:
            case ex.Variable() | ex.Object():
                return ANY_OBJECT
            case ex.Number() | ex.Arithmetic() | ex.Aggregate("sum" | "min" | "max"):
                return NUMBER
            case ex.Conditional(_, then, otherwise):
                return kind if (kind := self.kind(then)) == self.kind(otherwise) else NUMBER
            case ex.Read(name) if (value_type := self.problem.value_type(name)) != BOOL:
                return ANY_OBJECT if is_object_type(value_type) else NUMBER
        return BOOL

    def is_static(self, expression: Expression) -> bool:
        reads = (part for part in ex.walk(expression) if isinstance(part, ex.Read))
        return all(read.name in self.static_names for read in reads)

    def is_plain(self, number: Expression) -> bool:
        """Whether PDDL has this number as it stands."""
        match number:
            case ex.Read(name, args) if name in self.problem.state:
                return self.kind(number) == NUMBER and all(map(is_term, args))
            case ex.Arithmetic("+" | "-" | "*" | "/", operands):
                return all(map(self.is_plain, operands))
        return isinstance(number, ex.Number)

    def surely_in(self, expression: Expression, type_name: str) -> bool:
        members = self.problem.members
        match expression:
            case ex.Object(name):
                return name in members[type_name]
            case ex.Variable(name):
                return members[self.variables[name].type] <= members[type_name]
            case ex.Read(name):
                return members[self.problem.value_type(name)] <= members[type_name]
        return False

    def fresh(self, parameter: Parameter) -> Parameter:
        """The parameter under a name that no other variable has, so none can capture it."""
        name = f"{parameter.name}_{len(self.variables)}"
        self.variables[name] = parameter
        return Parameter(name, parameter.type)

    def open(
        self, parameters: Iterable[Parameter], outer: Mapping[str, Expression] | None = None
    ) -> tuple[tuple[Parameter, ...], dict[str, Expression]]:
        """Fresh parameters, and `outer` with the substitution that brings them in."""
        names = dict(outer or {})
        renamed = []
        for parameter in parameters:
            written = self.variables.get(parameter.name, parameter).name
            renamed.append(self.fresh(Parameter(written, parameter.type)))
            names[parameter.name] = ex.Variable(renamed[-1].name)
        return tuple(renamed), names

    def substitute(self, expression: Expression, values: Mapping[str, Expression]) -> Expression:
        self.spend(1)
        if isinstance(expression, ex.Variable):
            return self.copied(values.get(expression.name, expression))
        if isinstance(expression, ex.Aggregate):
            parameters, values = self.open(expression.parameters, values)
            expression = replace(expression, parameters=parameters)
        return ex.map_children(expression, lambda part: self.substitute(part, values))

    def ground(self, expression: Expression, objects: Mapping[str, str]) -> Expression:
        """Put objects for variables, and work out whatever that makes known."""
        values = {name: ex.Object(chosen) for name, chosen in objects.items()}
        return self.fold(self.substitute(expression, values))

    def fold(self, expression: Expression) -> Expression:
        if self.is_static(expression) and not ex.free_variables(expression):
            value = self.value(expression, {})
            return expression if value is None else ex.constant(value)
        return ex.map_children(expression, self.fold)

    def value(self, static: Expression, objects: Mapping[str, str]) -> Value | None:
        try:
            value: Value = self._initial.evaluate(static, objects)
        except UndefinedError:
            return None
        return value

    def free(self, expressions: Iterable[Expression]) -> tuple[Parameter, ...]:
        names = dict.fromkeys(name for part in expressions for name in ex.free_variables(part))
        return tuple(Parameter(name, self.variables[name].type) for name in names)

    def count(self, parameters: Iterable[Parameter]) -> int:
        return prod(len(self.problem.types[p.type].objects) for p in parameters)

    def bindings(self, parameters: Sequence[Parameter]) -> Iterator[Mapping[str, str]]:
        self.spend(self.count(parameters))
        return self._initial.extend({}, tuple(parameters))

    def define(self, stem: str, body: Expression) -> ex.Read:
        """A derived predicate that stands for a compiled condition."""
        if self.copied(body) not in self._defined:
            name, parameters = self._helper_name(stem), self.free([body])
            self.predicates[name] = Derived(name, parameters, BOOL, body)
            self._defined[body] = _read(name, parameters)
        return self._defined[body]

    def can_tabulate(self, static: Expression) -> bool:
        return self.count(self.free([static])) <= MAX_FACTS

    def tabulate(self, static: Expression, kind: str) -> Expression:
        """A constant, or a read of a new table that lists the expression's values."""
        parameters = self.free([static])
        if not parameters and (value := self._entry(static, kind, {})) is not None:
            return ex.constant(value)
        if (kind, static) not in self._tabulated:
            text = render(static, {p.name: self.variables[p.name].name for p in parameters})
            if not self.can_tabulate(static):
                raise InputError(f"`{text}` needs a table of more than {MAX_FACTS:,} entries")
            default = False if kind == BOOL else None
            entries = {
                tuple(objects.values()): value
                for objects in self._initial.extend({}, parameters)
                if (value := self._entry(static, kind, objects)) is not None
                and value is not default
            }
            name = self._helper_name("holds" if kind == BOOL else "value")
            subscripts = tuple(parameter.type for parameter in parameters)
            table = StateTable(name, subscripts, kind, default, FrozenDict(entries), text)
            self.tables[name] = table
            self._tabulated[kind, static] = name
        return _read(self._tabulated[kind, static], parameters)

    def _entry(self, static: Expression, kind: str, objects: Mapping[str, str]) -> Value | None:
        value = self.value(static, objects)
        if kind == BOOL:
            return bool(value)
        return None if value is None or isinstance(value, str) else simplest(value)

    def _helper_name(self, stem: str) -> str:
        while True:
            self._serials[stem] += 1
            name = f"{stem}-{self._serials[stem]}"
            if name not in self.problem.state and name not in self.problem.derived:
                return name


def _read(name: str, parameters: Iterable[Parameter]) -> ex.Read:
    return ex.Read(name, tuple(ex.Variable(parameter.name) for parameter in parameters))
