"""Grounds one expression under given bindings, folding in whatever never changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, TypeAlias, TypeVar

from goap.core.runtime.meter import Meter
from goap.planning.grounding.catalogue import Row
from goap.planning.grounding.graph import (
    FALSE,
    NO_NUMBER,
    TRUE,
    UNDEFINED,
    Graph,
    GraphNode,
    Quantity,
    add,
    as_number,
)
from goap.planning.grounding.quantifiers import Bindings, Enumerator, required_atoms
from goap.planning.grounding.reachability import Reachability
from goap.planning.grounding.task import Kind
from goap.planning.grounding.variables import Variables
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, INT, NUMBER, is_object_type

_Part = TypeVar("_Part", bound=Expression)
_Ground = TypeVar("_Ground")
Cases: TypeAlias = list[tuple[int, str | None]]
"""An object that depends on the state: exclusive conditions, with `None` where it is unset."""


class Instantiator:
    """Turns the problem's expressions, under bindings, into nodes of one `Graph`."""

    def __init__(self, reach: Reachability, variables: Variables, meter: Meter) -> None:
        self.problem = reach.problem
        self.variables = variables
        self.graph = Graph(variables.boolean_facts, meter)
        self.callbacks: list[tuple[ex.Callback, Bindings]] = []
        self.enumerator = Enumerator(self.problem, self._possible, meter)
        self._reach = reach
        self._changing = reach.problem.changing
        self._meter = meter
        self._conditions: dict[tuple[str, Row], int] = {}
        self._quantities: dict[tuple[str, Row], Quantity] = {}
        self._remembered: dict[Expression, dict[Row, Any]] = {}
        self._memos: dict[int, tuple[Expression, list[str], dict[Row, Any]]] = {}
        """By the identity of an expression, which is held so that it stays its own."""
        self._cases: dict[tuple[str, Row], Cases] = {}
        self._recursive_rows: dict[str, dict[Row, None]] = {}
        self._recursive_entries: list[tuple[str, Row]] = []

    def finish(self) -> None:
        """Ground the recursive facts that were mentioned, and those that they mention."""
        bodies = self.graph.derived_bodies
        while len(bodies) < len(self._recursive_entries):
            bodies.append(self.condition(*self._definition(*self._recursive_entries[len(bodies)])))

    def condition(self, expression: Expression, bindings: Bindings) -> int:
        graph = self.graph
        match expression:
            case ex.Read(name, args):
                return graph.any_of(
                    graph.all_of([case, UNDEFINED if row is None else self._truth(name, row)])
                    for case, row in self.rows(args, bindings)
                )
            case ex.And(operands):
                return graph.all_of(self.condition(part, bindings) for part in operands)
            case ex.Or(operands):
                return graph.any_of(self.condition(part, bindings) for part in operands)
            case ex.Not(operand):
                return graph.negate(self.condition(operand, bindings))
            case ex.Truth(value):
                return TRUE if value else FALSE
            case ex.Compare():
                return self._compare(expression, bindings)
            case ex.Aggregate():
                return self._once(self._quantify, expression, bindings)
            case ex.Conditional(test, then, otherwise):
                branches = self._branches(test, then, otherwise, bindings)
                ways = [graph.all_of([case, self.condition(it, bindings)]) for case, it in branches]
                return graph.any_of(ways)
            case ex.IsA(operand, type_name):
                members = self.problem.members[type_name]
                cases = self.cases(operand, bindings)
                matches = [case for case, name in cases if name in members]
                return graph.any_of([*matches, self._unset(cases)])
            case ex.Callback():
                return self._callback(Kind.TEST_CALLBACK, expression, bindings)
        raise TypeError(f"not a condition: {expression!r}")

    def quantity(self, expression: Expression, bindings: Bindings) -> Quantity:
        graph = self.graph
        match expression:
            case ex.Number(value):
                return value
            case ex.Read(name) if self.problem.value_type(name) != BOOL:
                return self._look_up(expression, bindings)
            case ex.Arithmetic(operator, operands):
                return self._calculate(operator, [self.quantity(o, bindings) for o in operands])
            case ex.Conditional(test, then, otherwise):
                branches = self._branches(test, then, otherwise, bindings)
                values = [self.quantity(part, bindings) for _, part in branches]
                return values[0] if len(values) == 1 else graph.if_else(branches[0][0], *values)
            case ex.Aggregate("sum" | "min" | "max"):
                return self._once(self._aggregate, expression, bindings)
            case ex.Callback(returns="number"):
                return as_number(self._callback(Kind.NUMBER_CALLBACK, expression, bindings))
        return as_number(self.condition(expression, bindings))

    def cases(self, expression: Expression, bindings: Bindings) -> Cases:
        options: list[tuple[int, Cases]]
        match expression:
            case ex.Variable(name):
                return [(TRUE, bindings[name])]
            case ex.Object(name):
                return [(TRUE, name)]
            case ex.Read(name, args):
                options = [
                    (case, [(TRUE, None)] if row is None else self._object(name, row))
                    for case, row in self.rows(args, bindings)
                ]
            case ex.Conditional(test, then, otherwise):
                branches = self._branches(test, then, otherwise, bindings)
                options = [(case, self.cases(part, bindings)) for case, part in branches]
            case _:
                raise TypeError(f"not an object: {expression!r}")
        if len(options) == 1 and options[0][0] == TRUE:
            return options[0][1]
        ways: dict[str | None, list[int]] = {}
        for outer, inner_cases in options:
            for inner, value in inner_cases:
                ways.setdefault(value, []).append(self.graph.all_of([outer, inner]))
        return [(self.graph.any_of(conditions), value) for value, conditions in ways.items()]

    def rows(self, args: Iterable[Expression], bindings: Bindings) -> list[tuple[int, Row | None]]:
        """The entries that subscripts may pick, each with the condition under which they do."""
        rows: list[tuple[int, Row]] = [(TRUE, ())]
        unset: list[tuple[int, Row | None]] = []
        for arg in args:
            if isinstance(arg, ex.Variable):
                rows = [(case, (*row, bindings[arg.name])) for case, row in rows]
                continue
            options, longer = self.cases(arg, bindings), []
            for case, row in rows:
                for option, name in options:
                    if name is None:
                        unset.append((self.graph.all_of([case, option]), None))
                    else:
                        longer.append((self.graph.all_of([case, option]), (*row, name)))
            rows = longer
        return [*rows, *unset]

    def _look_up(self, read: ex.Read, bindings: Bindings) -> Quantity:
        row = tuple([bindings[arg.name] for arg in read.args if type(arg) is ex.Variable])
        if len(row) == len(read.args):
            return self._number(read.name, row)
        return self._once(self._choose_entry, read, bindings)

    def _once(
        self, ground: Callable[[_Part, Bindings], _Ground], expression: _Part, bindings: Bindings
    ) -> _Ground:
        """Remembered by the variables that the expression reads, which are often few."""
        if id(expression) not in self._memos:
            names = sorted(ex.free_variables(expression))
            known = self._remembered.setdefault(expression, {})
            self._memos[id(expression)] = expression, names, known
        _, names, known = self._memos[id(expression)]
        if (row := tuple([bindings[name] for name in names])) not in known:
            known[row] = ground(expression, bindings)
        outcome: _Ground = known[row]
        return outcome

    def _choose_entry(self, read: ex.Read, bindings: Bindings) -> Quantity:
        """Where its subscripts depend on the state, it has a case for each of their values."""
        options = [
            (case, NO_NUMBER if entry is None else self._number(read.name, entry))
            for case, entry in self.rows(read.args, bindings)
        ]
        return self.graph.select(Kind.CHOICE, options)

    def _aggregate(self, loop: ex.Aggregate, bindings: Bindings) -> Quantity:
        options = [
            (case, self.quantity(loop.body, inner))
            for inner in self.enumerator.extend(
                bindings, loop.parameters, required_atoms(loop.where)
            )
            if (case := self.condition(loop.where, inner)) != FALSE
        ]
        if loop.aggregator == "sum":
            return add((self.graph.if_else(case, value, 0), 1) for case, value in options)
        return self.graph.select(
            Kind.MINIMUM if loop.aggregator == "min" else Kind.MAXIMUM, options
        )

    def _quantify(self, loop: ex.Aggregate, bindings: Bindings) -> int:
        found = self.graph.any_of(self._witnesses(loop, bindings))
        return found if loop.aggregator == "any" else self.graph.negate(found)

    def _branches(
        self, test: Expression, then: Expression, otherwise: Expression, bindings: Bindings
    ) -> list[tuple[int, Expression]]:
        case = self.condition(test, bindings)
        branches = [(case, then), (self.graph.negate(case), otherwise)]
        return [branch for branch in branches if branch[0] != FALSE]

    def _witnesses(self, aggregate: ex.Aggregate, bindings: Bindings) -> Iterator[int]:
        """The ways for an `any` to hold, or for an `all` to fail."""
        wanted = aggregate.aggregator == "any"
        guards = required_atoms(aggregate.where) + required_atoms(aggregate.body, wanted)
        for inner in self.enumerator.extend(bindings, aggregate.parameters, guards):
            if (case := self.condition(aggregate.where, inner)) != FALSE:
                body = self.condition(aggregate.body, inner)
                yield self.graph.all_of([case, body if wanted else self.graph.negate(body)])

    def _compare(self, compare: ex.Compare, bindings: Bindings) -> int:
        graph, comparator = self.graph, compare.comparator
        kinds = self._type_of(compare.left), self._type_of(compare.right)
        if is_object_type(kinds[0]):
            left, right = self.cases(compare.left, bindings), self.cases(compare.right, bindings)
            others = {name: case for case, name in right if name is not None}
            matches = [graph.all_of([case, others[name]]) for case, name in left if name in others]
            equal = graph.any_of([*matches, self._unset(left), self._unset(right)])
        elif kinds == (BOOL, BOOL) and comparator in ("==", "!="):
            sides = [self.condition(side, bindings) for side in (compare.left, compare.right)]
            equal = graph.any_of([graph.all_of(sides), graph.all_of(map(graph.negate, sides))])
        else:
            sign = -1 if comparator in ("<", "<=") else 1
            first = self.quantity(compare.left, bindings)
            excess = add([(first, sign), (self.quantity(compare.right, bindings), -sign)])
            holds = graph.positive(excess, or_zero=comparator not in ("<", ">"))
            if comparator not in ("==", "!="):
                return holds
            equal = graph.all_of([holds, graph.positive(add([(excess, -1)]), or_zero=True)])
        return equal if comparator == "==" else graph.negate(equal)

    def _unset(self, cases: Cases) -> int:
        """Undefined where the object is unset, and otherwise false."""
        unset = self.graph.any_of(case for case, name in cases if name is None)
        return self.graph.all_of([unset, UNDEFINED])

    def _type_of(self, expression: Expression) -> str:
        match expression:
            case ex.Read(name):
                return self.problem.value_type(name)
            case ex.Variable() | ex.Object():
                return "object"
            case ex.Number() | ex.Arithmetic() | ex.Aggregate("sum" | "min" | "max"):
                return NUMBER
            case ex.Conditional(_, then, otherwise):
                first = self._type_of(then)
                return self._type_of(otherwise) if first == BOOL else first
        return BOOL

    def _calculate(self, operator: ex.Operator, values: list[Quantity]) -> Quantity:
        graph = self.graph
        match operator:
            case "+" | "-":
                sign = 1 if operator == "+" else -1
                return add([(values[0], 1), *((value, sign) for value in values[1:])])
            case "*":
                return reduce(graph.multiply, values)
            case "/":
                return reduce(graph.divide, values)
            case "//":
                return reduce(lambda a, b: graph.floor(graph.divide(a, b)), values)
            case "%":
                return reduce(self._remainder, values)
            case "abs":
                values.append(add([(values[0], -1)]))
        kind = Kind.MINIMUM if operator == "min" else Kind.MAXIMUM
        return graph.select(kind, [(TRUE, value) for value in values])

    def _remainder(self, left: Quantity, right: Quantity) -> Quantity:
        times = self.graph.floor(self.graph.divide(left, right))
        return add([(left, 1), (self.graph.multiply(times, right), -1)])

    def _callback(self, kind: Kind, callback: ex.Callback, bindings: Bindings) -> int:
        self.callbacks.append((callback, bindings))
        return self.graph.add_node(GraphNode(kind, len(self.callbacks) - 1))

    def _truth(self, name: str, row: Row) -> int:
        table = self.problem.state.get(name)
        if table is None:
            if (name, row) not in self._conditions:
                self._conditions[name, row] = self._derived_truth(name, row)
            return self._conditions[name, row]
        if name not in self._changing:
            return TRUE if table.initial(row) else FALSE
        fact = self.variables.true_facts(table).get(row)
        return FALSE if fact is None else self.graph.fact(fact)

    def _derived_truth(self, name: str, row: Row) -> int:
        stratum = self.problem.recursive.get(name)
        if stratum is None:
            pairs = zip(self.problem.derived[name].parameters, row, strict=True)
            if any(arg not in self.problem.members[parameter.type] for parameter, arg in pairs):
                return FALSE
            return self.condition(*self._definition(name, row))
        if row not in self._derivable(name):
            return FALSE
        if name in self._reach.exact_derived:
            return TRUE
        self._recursive_entries.append((name, row))
        self.graph.derived_strata.append(stratum)
        return self.graph.add_node(GraphNode(Kind.DERIVED, len(self._recursive_entries) - 1))

    def _number(self, name: str, row: Row) -> Quantity:
        table = self.problem.state.get(name)
        if table is None:
            if (name, row) not in self._quantities:
                self._quantities[name, row] = self.quantity(*self._definition(name, row))
            return self._quantities[name, row]
        assert table.type in (INT, NUMBER)
        if name in self._changing:
            variable = self.variables.number(table, row)
            return as_number(self.graph.add_node(GraphNode(Kind.VARIABLE, variable)))
        value = table.initial(row)
        assert not isinstance(value, str)
        return NO_NUMBER if value is None else value

    def _object(self, name: str, row: Row) -> Cases:
        if (name, row) not in self._cases:
            table = self.problem.state.get(name)
            if table is None:
                cases = self.cases(*self._definition(name, row))
            elif len(facts := self.variables.values(table, row)) > 1:
                cases = [(self.graph.fact(fact), value) for value, fact in facts.items()]
            else:
                value = table.initial(row)
                assert value is None or isinstance(value, str)
                cases = [(TRUE, value)]
            self._cases[name, row] = cases
        return self._cases[name, row]

    def _definition(self, name: str, row: Row) -> tuple[Expression, Bindings]:
        self._meter.check()
        derived = self.problem.derived[name]
        return derived.body, {p.name: arg for p, arg in zip(derived.parameters, row, strict=True)}

    def _derivable(self, name: str) -> dict[Row, None]:
        if name not in self._recursive_rows:
            catalogue = self._reach.catalogue
            rows = catalogue.named_rows(catalogue.of_derived(name))
            self._recursive_rows[name] = dict.fromkeys(rows)
        return self._recursive_rows[name]

    def _possible(self, name: str) -> Iterable[Row] | None:
        table = self.problem.state.get(name)
        if table is None:
            return self._derivable(name) if name in self.problem.recursive else None
        if name in self._changing:
            return self.variables.true_facts(table)
        return None if table.default else (row for row, value in table.entries.items() if value)
