"""The type rules of expressions: what may stand where, and what type the result has."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from goap.core.errors import InputError, Place, shorten
from goap.core.numbers import Exact, Value, simplest, to_exact
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ANY_OBJECT, BOOL, INT, NUMBER, is_object_type
from goap.planning.model.rendering import render

_OPERATIONS: dict[str, Callable[[Any, Any], Exact]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
}
_YAML_1_1_TRUTHS = ("yes", "no", "on", "off")
_LARGEST_CONSTANT_BITS = 512


class TypedExpression(NamedTuple):
    """An expression and its type."""

    expression: Expression
    type: str
    as_object: TypedExpression | None = None
    """The other reading of a number or state name that is also an object's name."""
    branches: tuple[TypedExpression, ...] = ()
    """For a choice between objects, each one that it may come to."""


def literal(
    value: Value, place: Place, as_object: TypedExpression | None = None
) -> TypedExpression:
    if isinstance(value, bool):
        return TypedExpression(ex.Truth(value, place=place), BOOL, as_object)
    if isinstance(value, str):
        return TypedExpression(ex.Object(value, place=place), ANY_OBJECT)
    value_type = INT if type(value) is int else NUMBER
    return TypedExpression(ex.Number(value, place=place), value_type, as_object)


def condition(typed: TypedExpression) -> Expression:
    if typed.type == BOOL:
        return typed.expression
    if isinstance(typed.expression, ex.Object | ex.Number):
        hint = "; write true or false" if _is_truth_like(typed) else ""
    elif is_object_type(typed.type):
        hint = "; compare it with `==`, or give it true or false as values"
    else:
        hint = f"; compare it, as in `{_text(typed)} > 0`"
    raise _mismatch(typed, "true or false", hint)


def number(typed: TypedExpression) -> Expression:
    """For arithmetic, where true and false count as 1 and 0."""
    if is_object_type(typed.type):
        raise _mismatch(typed, "a number")
    return typed.expression


def member(typed: TypedExpression, type_name: str, vocabulary: Vocabulary) -> Expression:
    typed = typed.as_object or typed
    if isinstance(typed.expression, ex.Number):
        reason = vocabulary.not_a_member(_text(typed), type_name)
        raise InputError(reason, typed.expression.place)
    if not is_object_type(typed.type):
        raise _mismatch(typed, _describe(type_name))
    for branch in typed.branches or (typed,):
        if isinstance(branch.expression, ex.Object):
            name, place = branch.expression.name, branch.expression.place
            if name not in vocabulary.members[type_name]:
                raise InputError(vocabulary.not_a_member(name, type_name), place)
        elif not vocabulary.is_subtype(branch.type, type_name):
            raise _mismatch(branch, _describe(type_name))
    return typed.expression


def assignable(typed: TypedExpression, value_type: str, vocabulary: Vocabulary) -> Expression:
    if value_type == BOOL:
        return condition(typed)
    if is_object_type(value_type):
        return member(typed, value_type, vocabulary)
    if typed.type not in (INT, value_type):
        hint = "; declare the state as `number`, or round with `//`" if typed.type == NUMBER else ""
        raise _mismatch(typed, "a whole number" if hint else "a number", hint)
    return typed.expression


def compare(
    comparator: ex.Comparator,
    left: TypedExpression,
    right: TypedExpression,
    place: Place,
    vocabulary: Vocabulary,
) -> Expression:
    if comparator not in ("==", "!="):
        for side in (left, right):
            if side.type not in (INT, NUMBER):
                raise _mismatch(side, "a number", f"; only numbers compare with `{comparator}`")
    elif left.type != right.type:
        left, right = _alike(left, right)
        _check_comparable(left, right, vocabulary)
        _check_comparable(right, left, vocabulary)
    return ex.Compare(comparator, left.expression, right.expression, place=place)


def conditional(
    test: Expression,
    then: TypedExpression,
    otherwise: TypedExpression,
    place: Place,
    vocabulary: Vocabulary,
) -> TypedExpression:
    then, otherwise = _alike(then, otherwise)
    if _kind(then) != _kind(otherwise):
        raise _mismatch(otherwise, _describe(then.type), ", as the other branch is")
    choice = ex.Conditional(test, then.expression, otherwise.expression, place=place)
    if is_object_type(then.type):
        branches = (*(then.branches or (then,)), *(otherwise.branches or (otherwise,)))
        return TypedExpression(choice, common_type(branches, vocabulary), None, branches)
    as_object = None
    if then.as_object and otherwise.as_object:
        as_object = conditional(test, then.as_object, otherwise.as_object, place, vocabulary)
    return TypedExpression(choice, then.type if then.type == otherwise.type else NUMBER, as_object)


def common_type(objects: Sequence[TypedExpression], vocabulary: Vocabulary) -> str:
    names = [typed.expression.name for typed in objects if isinstance(typed.expression, ex.Object)]
    types = [typed.type for typed in objects if not isinstance(typed.expression, ex.Object)]
    return vocabulary.narrowest(names, types)[0]


def arithmetic(
    symbol: ex.Operator, operands: Sequence[TypedExpression], place: Place
) -> TypedExpression:
    parts = tuple(map(number, operands))
    if symbol in ("/", "//", "%"):
        for divisor in parts[1:]:
            if isinstance(divisor, ex.Number | ex.Truth) and not divisor.value:
                raise InputError("division by zero", divisor.place)
    is_whole = symbol == "//" or (symbol != "/" and all(o.type != NUMBER for o in operands))
    constants = [part.value for part in parts if isinstance(part, ex.Number)]
    result: Expression
    if len(constants) == len(parts):
        result = ex.Number(_calculate(symbol, constants, place), place=place)
    else:
        result = ex.Arithmetic(symbol, parts, place=place)
    return TypedExpression(result, INT if is_whole else NUMBER)


def negative(typed: TypedExpression, place: Place) -> TypedExpression:
    return arithmetic("-", [literal(0, place), typed], place)


def _calculate(symbol: ex.Operator, values: list[Exact], place: Place) -> Exact:
    result = max(values[0], -values[0]) if symbol == "abs" else values[0]
    try:
        for value in values[1:]:
            result = simplest(_OPERATIONS[symbol](result, value))
            if result.denominator.bit_length() > _LARGEST_CONSTANT_BITS:
                raise ValueError("overflow: this number has too many decimal places")
        return to_exact(result)
    except ValueError as error:
        raise InputError(str(error), place) from None


def _alike(
    left: TypedExpression, right: TypedExpression
) -> tuple[TypedExpression, TypedExpression]:
    """Beside an object, whatever can be read as an object is one."""
    if is_object_type(left.type) or is_object_type(right.type):
        return left.as_object or left, right.as_object or right
    return left, right


def _check_comparable(
    subject: TypedExpression, other: TypedExpression, vocabulary: Vocabulary
) -> None:
    constant = ex.Object | ex.Number | ex.Truth
    if isinstance(subject.expression, constant) and not isinstance(other.expression, constant):
        return  # Checked the other way round, which blames the constant.
    if is_object_type(subject.type) and isinstance(other.expression, ex.Object | ex.Number):
        member(other, subject.type, vocabulary)
    elif _kind(subject) != _kind(other):
        hint = "; write true or false" if subject.type == BOOL and _is_truth_like(other) else ""
        raise _mismatch(other, f"{_describe(subject.type)} like `{_text(subject)}`", hint)
    elif is_object_type(subject.type):
        ours, theirs = vocabulary.members[subject.type], vocabulary.members[other.type]
        may_grow = vocabulary.types[subject.type].grows or vocabulary.types[other.type].grows
        if ours and theirs and ours.isdisjoint(theirs) and not may_grow:
            reason = (
                f"`{_text(subject)}` and `{_text(other)}` can never be equal: "
                f"types {subject.type} and {other.type} share no object"
            )
            raise InputError(reason, other.expression.place)


def _is_truth_like(typed: TypedExpression) -> bool:
    return _text(typed).lower() in ("0", "1", *_YAML_1_1_TRUTHS)


def _kind(typed: TypedExpression) -> str:
    return ANY_OBJECT if is_object_type(typed.type) else BOOL if typed.type == BOOL else NUMBER


def _describe(value_type: str) -> str:
    plain = {BOOL: "true or false", INT: "a number", NUMBER: "a number", ANY_OBJECT: "an object"}
    return plain.get(value_type, f"an object of type {value_type}")


def _text(typed: TypedExpression) -> str:
    return shorten(render(typed.expression), 80)


def _mismatch(typed: TypedExpression, wanted: str, hint: str = "") -> InputError:
    is_fraction = typed.type == NUMBER and wanted == "a whole number"
    actual = "can be a fraction" if is_fraction else f"is {_describe(typed.type)}"
    reason = f"`{_text(typed)}` {actual}, but must be {wanted}{hint}"
    return InputError(reason, typed.expression.place)
