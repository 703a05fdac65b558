"""Reads conditions and numeric expressions, checking names and types on the way."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import Any

from goap.core.errors import Place, unknown
from goap.core.limits import MAX_NESTING
from goap.core.numbers import fits, is_decimal, parse_decimal, simplest
from goap.planning.formats.pddl.syntax import (
    CONNECTIVES,
    UPDATES,
    Group,
    SExpression,
    Word,
    flatten,
    items,
)
from goap.planning.formats.pddl.unsupported import refuse_function, refuse_operator, unsupported
from goap.planning.formats.pddl.vocabulary import PddlSignature, PddlVocabulary, unused
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import DURATION

_COMPARATORS: dict[str, ex.Comparator] = {"=": "==", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_OPERATORS: dict[str, ex.Operator] = {"+": "+", "-": "-", "*": "*", "/": "/"}
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
}
_MISPLACED = {
    **dict.fromkeys(
        ("always", "sometime", "sometime-after", "sometime-before", "at-most-once"),
        "belongs at the top of a :constraints section",
    ),
    **dict.fromkeys(("when", *UPDATES), "is an effect, and cannot be used here"),
    **dict.fromkeys((*CONNECTIVES, *_COMPARATORS), "cannot be used here"),
}


@dataclass(frozen=True, slots=True)
class PddlScope:
    """Where a formula stands: among which variables, and how deep."""

    vocabulary: PddlVocabulary
    variables: Mapping[str, Parameter] = field(default_factory=dict)
    taken: frozenset[str] = frozenset()
    """The model's names for all enclosing variables, hidden ones included."""
    depth: int = 0
    has_duration: bool = False
    """Whether `?duration` may be read."""
    preferences: frozenset[str] | None = None
    """In the metric, those that `is-violated` may name."""

    def deeper(self, node: SExpression, levels: int = 1) -> PddlScope:
        if self.depth + levels > MAX_NESTING:
            raise node.error(f"nested more than {MAX_NESTING} levels deep")
        depth, uses = self.depth + levels, (self.has_duration, self.preferences)
        return PddlScope(self.vocabulary, self.variables, self.taken, depth, *uses)

    def bind(self, nodes: Sequence[SExpression]) -> tuple[PddlScope, tuple[Parameter, ...]]:
        """Add variables. One that hides another is renamed, so formulas can be moved inward."""
        bound: dict[str, Parameter] = {}
        taken = set(self.taken)
        for word, type_name in self.vocabulary.variables(nodes):
            if word.text in bound:
                raise word.error(f"the variable {word} is listed twice")
            bound[word.text] = Parameter(unused(word.text[1:], taken), type_name)
            taken.add(bound[word.text].name)
        inner = replace(self, variables={**self.variables, **bound}, taken=frozenset(taken))
        return inner, tuple(bound.values())

    def quantify(self, group: Group) -> tuple[PddlScope, tuple[Parameter, ...], SExpression]:
        """The scope inside a `forall` or `exists`, its variables and its body."""
        variables, body = group.operands(2, f"({group.head} (VARIABLES) BODY)")
        return *self.deeper(group).bind(variables.as_group("variables in brackets").items), body


def read_condition(node: SExpression, scope: PddlScope) -> Expression:
    group = node.as_group("a condition in brackets")
    head, place = group.head, group.place
    if not group.items:
        return ex.TRUE
    inner = scope.deeper(group)
    if head in ("and", "or"):
        parts = tuple([read_condition(part, inner) for part in flatten(group.rest, head)])
        if head == "and":
            return ex.conjunction(parts, place)
        if not parts:
            return ex.Truth(False, place=place)
        return parts[0] if len(parts) == 1 else ex.Or(parts, place=place)
    if head == "not":
        return ex.Not(read_condition(group.operands(1, "(not CONDITION)")[0], inner), place=place)
    if head == "imply":
        test, then = group.operands(2, "(imply CONDITION CONDITION)")
        unless = ex.Not(read_condition(test, inner.deeper(test)), place=test.place)
        return ex.Or((unless, read_condition(then, inner)), place=place)
    if head in ("forall", "exists"):
        inner, parameters, body = scope.quantify(group)
        aggregator: ex.Aggregator = "all" if head == "forall" else "any"
        part = read_condition(body, inner)
        return ex.Aggregate(aggregator, parameters, part, place=place) if parameters else part
    if head in _COMPARATORS:
        return _read_comparison(group, inner)
    return read_atom(group, scope, CONNECTIVES)


def read_atom(group: Group, scope: PddlScope, keywords: Sequence[str] = ()) -> ex.Read:
    """A predicate and its arguments. `keywords` are what else a misspelt one may have meant."""
    head, vocabulary = group.head, scope.vocabulary
    holds_lists = any(isinstance(part, Group) for part in group.items)
    if head not in vocabulary.predicates or holds_lists:
        refuse_operator(group)
    if head in vocabulary.predicates:
        return _apply(vocabulary.predicates[head], group, group.rest, scope)
    if not head:
        raise group.unexpected("a predicate's name after '('")
    if head in ("!=", "/=", "<>"):
        raise group.error(f"PDDL has no {head!r}; write (not (= ...))")
    if head in _MISPLACED:
        raise group.error(f"{head!r} {_MISPLACED[head]}")
    if head in vocabulary.functions:
        raise group.error(f"{head!r} is a function, but a predicate is needed here")
    if holds_lists and keywords:
        raise group.items[0].error(unknown("keyword", head, keywords))
    raise group.items[0].error(unknown("predicate", head, vocabulary.predicates))


def read_number(node: SExpression, scope: PddlScope) -> Expression:
    if isinstance(node, Word) and is_decimal(node.text):
        try:
            return ex.Number(parse_decimal(node.text), place=node.place)
        except ValueError as error:
            raise node.error(str(error)) from None
    if scope.has_duration and isinstance(node, Word) and node.text == DURATION.name:
        return DURATION
    if scope.preferences is not None and isinstance(node, Group) and node.head == "is-violated":
        name = node.operands(1, "(is-violated NAME)")[0].as_word("a preference's name")
        if name.text not in scope.preferences:
            raise name.error(unknown("preference", name.text, sorted(scope.preferences)))
        return violations_of(name.text)
    if not isinstance(node, Group) or node.head not in _OPERATORS:
        return read_fluent(node, scope)
    symbol, inner = _OPERATORS[node.head], scope.deeper(node)
    parts = list(flatten(node.rest, symbol)) if symbol in "+*" else node.rest
    if not parts or (symbol == "/" and len(parts) == 1):
        raise node.error(f"{symbol!r} needs two numbers")
    operands = [read_number(part, inner) for part in parts]
    if symbol == "-" and len(operands) == 1:
        operands.insert(0, ex.Number(0))
    return calculate(symbol, operands, node.place)


def violations_of(preference: str) -> ex.Read:
    """The space keeps it apart from every declared name."""
    return ex.Read(f"is-violated {preference}")


def calculate(symbol: ex.Operator, operands: Sequence[Expression], place: Place) -> Expression:
    """Arithmetic, done at once on plain numbers: `(/ 1 3)` is how PDDL spells a third."""
    if len(operands) == 1:
        return operands[0]
    values = [operand.value for operand in operands if isinstance(operand, ex.Number)]
    if len(values) == len(operands) <= MAX_NESTING and not (symbol == "/" and 0 in values[1:]):
        value = simplest(reduce(_OPERATIONS[symbol], values))
        if fits(value):
            return ex.Number(value, place=place)
    return ex.Arithmetic(symbol, tuple(operands), place=place)


def read_fluent(node: SExpression, scope: PddlScope) -> ex.Read:
    """A function and its arguments. One without arguments may go without brackets."""
    functions = scope.vocabulary.functions
    first, *args = node.items if isinstance(node, Group) and node.items else [node]
    word = first.as_word("a number or a function")
    if word.text in functions:
        return _apply(functions[word.text], node, args, scope)
    if isinstance(node, Group):
        refuse_operator(node)
    if word.text in scope.vocabulary.predicates:
        raise word.error(f"{word} is a predicate, but a number is needed here")
    if word.text not in scope.vocabulary.types.objects and word.text not in scope.variables:
        refuse_function(word, has_operands=bool(args))
    if _is_object(word, scope):
        raise word.error(f"{word} is an object, but a number is needed here")
    if not word.text[0].isalpha():
        raise node.unexpected("a function, or a number such as 1234.5")
    raise word.error(unknown("function", word.text, functions))


def _read_comparison(group: Group, scope: PddlScope) -> Expression:
    left, right = group.operands(2, f"({group.head} LEFT RIGHT)")
    is_identity = (
        group.head == "="
        and isinstance(left, Word)
        and isinstance(right, Word)
        and (_is_object(left, scope) or _is_object(right, scope))
    )
    read = _read_term if is_identity else read_number
    sides = read(left, scope), read(right, scope)
    return ex.Compare(_COMPARATORS[group.head], *sides, place=group.place)


def _is_object(word: Word, scope: PddlScope) -> bool:
    return word.text.startswith("?") or word.text in scope.vocabulary.types.objects


def _apply(
    signature: PddlSignature, node: SExpression, args: Sequence[SExpression], scope: PddlScope
) -> ex.Read:
    terms = tuple([_read_term(arg, scope) for arg in args])
    if len(args) != len(signature.types):
        wanted = items(len(signature.types), "argument")
        listed = f" ({', '.join(signature.types)})" if signature.types else ""
        raise node.error(f"{signature.name!r} takes {wanted}{listed}, but is given {len(args)}")
    types = scope.vocabulary.types
    for position, (arg, wanted) in enumerate(zip(args, signature.types, strict=True), 1):
        word = arg.as_word("an object")
        variable = scope.variables.get(word.text)
        members = types.members(wanted)
        if types.may_meet(variable.type, wanted) if variable else word.text in members:
            continue
        actual = f"has type {variable.type!r}" if variable else "does not"
        raise word.error(
            f"argument {position} of {signature.name!r} must have type {wanted!r}, "
            f"and {word} {actual}"
        )
    return ex.Read(signature.name, terms, place=node.place)


def _read_term(node: SExpression, scope: PddlScope) -> Expression:
    if isinstance(node, Group) and node.head in scope.vocabulary.functions:
        raise unsupported(node, "object fluents and other functions as arguments", node.head)
    word = node.as_word("an object or a variable")
    if word.text in scope.variables:
        return ex.Variable(scope.variables[word.text].name, place=word.place)
    if word.text.startswith("?"):
        raise word.error(unknown("variable", word.text, scope.variables))
    objects = scope.vocabulary.types.objects
    if word.text not in objects:
        raise word.error(unknown("object", word.text, [*objects, *scope.variables]))
    return ex.Object(word.text, place=word.place)
