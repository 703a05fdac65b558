"""The expression tree of conditions, costs and effect values.

An expression is a truth value, a number or an object. Readers check types, so the rest of the
library may assume them. Where a number is expected, a truth value counts as 0 or 1.

An expression can also be *undefined*: it reads a value that was never set, or divides by zero.
That spreads upward, except that `and` and `all` are false if any part is false, `or` and `any`
are true if any part is true, and a conditional looks only at the branch that it takes. So a guard
protects its neighbours in whichever order they are written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from goap.core.errors import NOWHERE, Place
from goap.core.numbers import Exact, Value

Comparator: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]
Operator: TypeAlias = Literal["+", "-", "*", "/", "//", "%", "min", "max", "abs"]
Aggregator: TypeAlias = Literal["all", "any", "sum", "min", "max"]


class Parameter(NamedTuple):
    """A name that ranges over the objects of a type."""

    name: str
    type: str


@dataclass(frozen=True, slots=True)
class Expression:
    """A node of an expression tree. Its place in the source has no part in equality."""

    place: Place = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Truth(Expression):
    """The constant true or false."""

    value: bool


@dataclass(frozen=True, slots=True)
class Number(Expression):
    """An exact numeric constant."""

    value: Exact


@dataclass(frozen=True, slots=True)
class Object(Expression):
    """An object, by name."""

    name: str


@dataclass(frozen=True, slots=True)
class Variable(Expression):
    """A parameter of the nearest enclosing action, effect, aggregate or derived value."""

    name: str


@dataclass(frozen=True, slots=True)
class Read(Expression):
    """One entry of the state, or a derived value."""

    name: str
    args: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class Not(Expression):
    """The negation of a condition."""

    operand: Expression


@dataclass(frozen=True, slots=True)
class And(Expression):
    """A conjunction. With no operands it is true."""

    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Or(Expression):
    """A disjunction. With no operands it is false."""

    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Compare(Expression):
    """Two numbers under any comparator; two objects or two truth values under `==` or `!=`."""

    comparator: Comparator
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Arithmetic(Expression):
    """`abs` of one operand, or another operator folded from the left over two or more.

    `/` is exact; `//` and `%` round as Python's do. A negation is `0 - x`.
    """

    operator: Operator
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Conditional(Expression):
    """`then if test else otherwise`."""

    test: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True, slots=True)
class IsA(Expression):
    """Whether an object belongs to a type."""

    operand: Expression
    type: str


TRUE = Truth(True)
FALSE = Truth(False)


@dataclass(frozen=True, slots=True)
class Aggregate(Expression):
    """`body` over each binding of `parameters` that satisfies `where`.

    `min` and `max` of nothing are undefined.
    """

    aggregator: Aggregator
    parameters: tuple[Parameter, ...]
    body: Expression
    where: Expression = TRUE


@dataclass(frozen=True, slots=True)
class Callback(Expression):
    """A user's function, called as `function(state, **parameters)`.

    It is a whole cost, or one item of a precondition, constraint or goal. It comes after the
    other items, so that they guard it.
    """

    function: Callable[..., Any]
    parameters: tuple[str, ...]
    returns: Literal["bool", "number"]


def children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Read():
            return expression.args
        case And() | Or() | Arithmetic():
            return expression.operands
        case Not() | IsA():
            return (expression.operand,)
        case Compare():
            return (expression.left, expression.right)
        case Conditional():
            return (expression.test, expression.then, expression.otherwise)
        case Aggregate():
            return (expression.body, expression.where)
    return ()


def map_children(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """A copy of the expression with `change` applied to each direct child."""
    parts = tuple(map(change, children(expression)))
    match expression:
        case Read():
            return replace(expression, args=parts)
        case And() | Or() | Arithmetic():
            return replace(expression, operands=parts)
        case Not() | IsA():
            return replace(expression, operand=parts[0])
        case Compare():
            return replace(expression, left=parts[0], right=parts[1])
        case Conditional():
            return replace(expression, test=parts[0], then=parts[1], otherwise=parts[2])
        case Aggregate():
            return replace(expression, body=parts[0], where=parts[1])
    return expression


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and everything in it, parents first."""
    pending = [expression]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(children(current)))


def reads(expression: Expression) -> Iterator[Read]:
    return (part for part in walk(expression) if isinstance(part, Read))


def free_variables(expression: Expression) -> tuple[str, ...]:
    """The variables that the expression needs from outside, in order of appearance."""
    if isinstance(expression, Variable):
        return (expression.name,)
    if isinstance(expression, Callback):
        return expression.parameters
    names = dict.fromkeys(name for part in children(expression) for name in free_variables(part))
    if isinstance(expression, Aggregate):
        for parameter in expression.parameters:
            names.pop(parameter.name, None)
    return tuple(names)


def bind(expression: Expression, objects: Mapping[str, str]) -> Expression:
    """The expression with these objects in place of its variables."""
    if isinstance(expression, Variable) and expression.name in objects:
        return Object(objects[expression.name], place=expression.place)
    if isinstance(expression, Aggregate):
        objects = {k: v for k, v in objects.items() if k not in dict(expression.parameters)}
    return map_children(expression, lambda part: bind(part, objects)) if objects else expression


def conjuncts(condition: Expression) -> list[Expression]:
    """The parts that must all hold, with nested `and`s opened."""
    if isinstance(condition, And):
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [] if isinstance(condition, Truth) and condition.value else [condition]


def conjunction(conditions: Iterable[Expression], place: Place = NOWHERE) -> Expression:
    parts = tuple(part for condition in conditions for part in conjuncts(condition))
    if not parts:
        return TRUE
    return parts[0] if len(parts) == 1 else And(parts, place=place)


def both(*parts: Expression) -> Expression:
    """`and`, with the constants folded away; and likewise the next two for `or` and `not`."""
    return FALSE if FALSE in parts else conjunction(parts)


def either(*parts: Expression) -> Expression:
    left = tuple(part for part in parts if part != FALSE)
    if TRUE in left:
        return TRUE
    return Or(left) if left[1:] else left[0] if left else FALSE


def negation(part: Expression) -> Expression:
    return Truth(not part.value) if isinstance(part, Truth) else Not(part)


def constant(value: Value, place: Place = NOWHERE) -> Expression:
    if isinstance(value, bool):
        return Truth(value, place=place)
    return Object(value, place=place) if isinstance(value, str) else Number(value, place=place)
