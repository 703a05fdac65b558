"""Turns compiled formulas and effects into PDDL's lists, noting what they need declared."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TypeAlias

from goap.core.errors import InputError, shorten
from goap.core.numbers import Exact, format_number, parse_decimal
from goap.planning.formats.pddl.export.algebra import all_of, any_of, is_term, negate, subtrahend
from goap.planning.formats.pddl.export.compilation import COST, LENGTH, Compiled
from goap.planning.formats.pddl.export.hierarchy import Hierarchy
from goap.planning.formats.pddl.export.layout import Form, typed
from goap.planning.formats.pddl.export.spelling import OPERATORS, Spellings, legal
from goap.planning.formats.pddl.vocabulary import TOTAL_COST, unused
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import TRUE, Expression, Parameter
from goap.planning.model.problem import ANY_OBJECT, Effect, is_object_type

Names: TypeAlias = Mapping[str, str]
"""The spelling of each variable in scope."""


class Printer:
    """Writes the formulas and effects of one compiled problem as PDDL."""

    def __init__(self, compiled: Compiled) -> None:
        problem = compiled.problem
        self.hierarchy = hierarchy = Hierarchy(problem)
        self.types = Spellings("type", hierarchy.parents)
        self.types[ANY_OBJECT] = ANY_OBJECT
        self.objects = Spellings("object", hierarchy.homes)
        self.symbols = Spellings("state", [*problem.state, *problem.derived], OPERATORS)
        self.requirements = {":strips"} | ({":typing"} if hierarchy.parents else set())
        self.mentioned_objects: set[str] = set()
        self.mentioned_symbols: set[str] = set()
        self.type_tests: dict[str, str] = {}
        """The predicate that lists a type's objects, for each type that needs one."""
        self.signatures = {
            name: [hierarchy.nearest[p.type] for p in derived.parameters]
            for name, derived in problem.derived.items()
        }
        """The types to declare for each symbol, widened to fit every argument that it is given."""
        for name, table in problem.state.items():
            value = [table.type] if is_object_type(table.type) else []
            self.signatures[name] = [hierarchy.nearest[t] for t in (*table.subscripts, *value)]
        self._variables = compiled.variables

    def typed(self, pairs: Iterable[tuple[str, str]]) -> list[Form]:
        has_types = bool(self.hierarchy.parents)
        return typed((name, self.types[kind] if has_types else "") for name, kind in pairs)

    def bind(
        self, parameters: Sequence[Parameter], outer: Names
    ) -> tuple[list[Form], Names, Expression]:
        """The typed list, the names inside, and the test for types that the list cannot state."""
        names, nearest = dict(outer), self.hierarchy.nearest
        for parameter in parameters:
            wanted = "?" + legal(self._variables[parameter.name].name)
            names[parameter.name] = unused(wanted, names.values())
        tests = (
            ex.IsA(ex.Variable(p.name), p.type) for p in parameters if nearest[p.type] != p.type
        )
        listed = self.typed((names[p.name], nearest[p.type]) for p in parameters)
        return listed, names, all_of(tests)

    def condition(self, condition: Expression, names: Names) -> Form:
        match condition:
            case ex.Truth(True):
                return ["and"]
            case ex.And(operands):
                return ["and", *(self.condition(operand, names) for operand in operands)]
            case ex.Truth(False) | ex.Or():
                self.requirements.add(":disjunctive-preconditions")
                match ex.children(condition):
                    case (ex.Not(test), then):
                        return ["imply", self.condition(test, names), self.condition(then, names)]
                return ["or", *(self.condition(part, names) for part in ex.children(condition))]
            case ex.Not(operand):
                is_atom = isinstance(operand, ex.Read | ex.IsA | ex.Compare)
                self.requirements.add(f":{'negative' if is_atom else 'disjunctive'}-preconditions")
                return ["not", self.condition(operand, names)]
            case ex.Aggregate(aggregator, parameters, body):
                listed, names, tests = self.bind(parameters, names)
                if aggregator == "any":
                    self.requirements.add(":existential-preconditions")
                    return ["exists", listed, self.condition(all_of([tests, body]), names)]
                self.requirements.add(":universal-preconditions")
                return ["forall", listed, self.condition(any_of([negate(tests), body]), names)]
            case ex.IsA(operand, type_name):
                if type_name not in self.type_tests:
                    self.type_tests[type_name] = self.symbols.claim(f"is-{type_name}")
                return f"({self.type_tests[type_name]} {self._term(operand, names)[0]})"
            case ex.Compare(_, left, right) if is_term(left):
                self.requirements.add(":equality")
                return f"(= {self._term(left, names)[0]} {self._term(right, names)[0]})"
            case ex.Compare(comparator, left, right):
                self.requirements.add(":numeric-fluents")
                symbol = "=" if comparator == "==" else comparator
                return [symbol, self._number(left, names), self._number(right, names)]
        return self._atom(condition, names)

    def effects(self, effects: Iterable[Effect], outer: Names) -> Form:
        forms = self.effects_at("", effects, outer)
        return forms[0] if len(forms) == 1 else ["and", *forms]

    def effects_at(self, time: str, effects: Iterable[Effect], outer: Names) -> list[Form]:
        """`time` is `at start`, `at end`, or empty in an action that has no duration."""

        def timed(form: Form) -> Form:
            return [time, form] if time else form

        forms: list[Form] = []
        for (parameters, guard), run in groupby(effects, key=lambda e: (e.parameters, e.condition)):
            listed, names, tests = self.bind(parameters, outer)
            changes = [timed(self._change(effect, names)) for effect in run]
            guard = all_of([tests, guard])
            if guard == TRUE and not parameters:
                forms += changes
                continue
            self.requirements.add(":conditional-effects")
            form: Form = changes[0] if len(changes) == 1 else ["and", *changes]
            if guard != TRUE:
                form = ["when", timed(self.condition(guard, names)), form]
            forms.append(["forall", listed, form] if parameters else form)
        return forms

    def timed_literal(self, effect: Effect) -> Form:
        if isinstance(effect.value, ex.Number):
            self.requirements.add(":numeric-fluents")
            return ["=", self._atom(effect.target, {}), literal(effect.value.value)]
        return self._change(effect, {})

    def duration(self, least: Expression, longest: Expression | None, names: Names) -> Form:
        if any(ex.reads(least)) or (longest and any(ex.reads(longest))):
            self.requirements.add(":numeric-fluents")
        if longest is None:
            return ["=", "?duration", self._number(least, names)]
        self.requirements.add(":duration-inequalities")
        bounds: list[Form] = []
        for symbol, joint, bound in (">=", "max", least), ("<=", "min", longest):
            parts = ex.children(bound) if getattr(bound, "operator", None) == joint else [bound]
            bounds += ([symbol, "?duration", self._number(part, names)] for part in parts)
        return ["and", *bounds]

    def _change(self, effect: Effect, names: Names) -> Form:
        is_cost = effect.target == COST
        target = f"({TOTAL_COST})" if is_cost else self._atom(effect.target, names)
        if isinstance(effect.value, ex.Truth):
            return target if effect.value.value else ["not", target]
        taken = subtrahend(effect.value) if effect.operation == "+=" else None
        if not is_cost or taken or isinstance(effect.value, ex.Arithmetic):
            self.requirements.add(":numeric-fluents")
        if taken:
            return ["decrease", target, self._number(taken, names)]
        verb = "increase" if effect.operation == "+=" else "assign"
        return [verb, target, self._number(effect.value, names)]

    def _number(self, number: Expression, names: Names) -> Form:
        if number == LENGTH:
            return "?duration"
        match number:
            case ex.Number(value):
                return literal(value)
            case ex.Arithmetic("-", (ex.Number(0), operand)):
                return ["-", self._number(operand, names)]
            case ex.Arithmetic(symbol, operands):
                first, *rest = [self._number(operand, names) for operand in operands]
                if symbol in "+*":
                    return _in_pairs(symbol, [first, *rest])
                return [symbol, first, _in_pairs("+" if symbol == "-" else "*", rest)]
        return self._atom(number, names)

    def _atom(self, read: Expression, names: Names) -> str:
        assert isinstance(read, ex.Read)
        self.mentioned_symbols.add(read.name)
        words, signature = [self.symbols[read.name]], self.signatures[read.name]
        for index, arg in enumerate(read.args):
            word, type_name = self._term(arg, names)
            words.append(word)
            signature[index] = self.hierarchy.join(signature[index], type_name)
        return f"({' '.join(words)})"

    def _term(self, term: Expression, names: Names) -> tuple[str, str]:
        """The spelling and the type."""
        if isinstance(term, ex.Variable):
            return names[term.name], self.hierarchy.nearest[self._variables[term.name].type]
        assert isinstance(term, ex.Object)
        self.mentioned_objects.add(term.name)
        return self.objects[term.name], self.hierarchy.homes[term.name]


def literal(value: Exact) -> str:
    parts = format_number(value).split("/")
    try:
        for part in parts:
            parse_decimal(part)
    except ValueError as error:
        raise InputError(f"cannot write {shorten('/'.join(parts), 60)} in PDDL: {error}") from None
    return parts[0] if len(parts) == 1 else f"(/ {' '.join(parts)})"


def _in_pairs(symbol: str, operands: Sequence[Form]) -> Form:
    """Before PDDL 3.1, `+` and `*` take two operands."""
    if len(operands) == 1:
        return operands[0]
    middle = (len(operands) + 1) // 2
    return [symbol, _in_pairs(symbol, operands[:middle]), _in_pairs(symbol, operands[middle:])]
