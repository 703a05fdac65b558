"""Effects: statements, mappings of name to value, and `for`/`if`/`do` blocks, made flat."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from goap.core.errors import InputError, Place, shorten
from goap.io.documents.nodes import Node, Pair, Pairs, Scalar, expected, items_of
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.conditions import (
    Clause,
    clauses_of,
    compile_condition,
    refuse_callables,
)
from goap.planning.formats.domain.documents import BlockSection
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.syntax import Syntax
from goap.planning.formats.domain.translation import OPERATORS, Translator
from goap.planning.formats.domain.typecheck import TypedExpression
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import BOOL, INT, NUMBER, Effect
from goap.planning.model.rendering import render


class EffectBlock(NamedTuple):
    """Effects under a `for`, an `if` or both, not yet compiled."""

    loop: Pairs | None
    test: list[Clause]
    body: list[Change]


Change: TypeAlias = Scalar | Pair | EffectBlock

_BLOCK_KEYS = frozenset(["for", "if", "do"])
_SWAPPED_SIGN = re.compile(r"[^='\"]*(?<![-+*/%<>!])=(\+|- )")
_EXAMPLES = "an effect such as `x = 1`, `x += 1`, `done` or `not done`"


class _Assignment(NamedTuple):
    """One effect's target, operator and value, with their types."""

    target: TypedExpression
    operator: ex.Operator | None
    value: TypedExpression


def changes_of(node: Node | None) -> list[Change]:
    if isinstance(node, Pairs):
        if _BLOCK_KEYS.isdisjoint(node.by_key):
            return list(node.by_key.values())
        block = BlockSection.read(node, "an effect with for, if and do")
        if block.test is None and "if" in node.by_key:
            raise expected("a condition", node.by_key["if"][1])
        test = clauses_of(block.test)
        refuse_callables(test, "the `if` of an effect")
        return [EffectBlock(block.loop, test, changes_of(block.do))]
    if isinstance(node, Scalar) and isinstance(node.value, str):
        return [node]
    items = items_of(node)
    if node is not None and items == [node]:
        raise expected(_EXAMPLES, node)
    return [change for item in items for change in changes_of(item)]


def compile_effects(changes: list[Change], scope: Scope) -> tuple[Effect, ...]:
    effects = tuple(_flatten(changes, scope, (), ex.TRUE))
    if len(effects) > 1:
        _check_conflicts(effects)
    return effects


def _flatten(
    changes: list[Change], scope: Scope, parameters: tuple[Parameter, ...], condition: Expression
) -> Iterator[Effect]:
    for change in changes:
        if isinstance(change, EffectBlock):
            inner, added = scope.extended(change.loop)
            test = compile_condition(change.test, inner)
            both = ex.conjunction([condition, test], test.place)
            yield from _flatten(change.body, inner, parameters + added, both)
            continue
        if isinstance(change, Scalar):
            assignment, place = _statement(change, scope), change.place
        else:
            assignment, place = _setting(*change, scope), change[0].place
        target = _target(assignment.target, scope)
        operation, value = _desugar(assignment, scope, place)
        yield Effect(target, operation, value, condition, parameters, place)


def _setting(key: Scalar, node: Node, scope: Scope) -> _Assignment:
    if isinstance(node, Scalar) and node.text[:1] == "+" and node.text[1:].strip()[:1].isdigit():
        reason = f"this sets {key.text}; to add, write `{key.text} += {node.text[1:]}`"
        raise InputError(reason, node.place)
    subject = scope.key(key)
    return _Assignment(subject, None, scope.value(node, key, subject.type))


def _statement(scalar: Scalar, scope: Scope) -> _Assignment:
    if scope.is_state_name(scalar.text):
        return _switch(scope.key(scalar), True)
    if slip := _SWAPPED_SIGN.match(scalar.text):
        sign = slip[1][0]
        reason = f"`={sign}` sets a value; to change it by an amount, write `{sign}=`"
        raise InputError(reason, scalar.place_at(slip.start(1) - 1))
    return scope.translating(scalar, _translate_statement)


def _translate_statement(syntax: Syntax, translator: Translator) -> _Assignment:
    translate = translator.translate
    match syntax.tree:
        case ast.Assign([target], value):
            return _Assignment(translate(target), None, translate(value))
        case ast.AugAssign(target, op, value) if type(op) in OPERATORS:
            return _Assignment(translate(target), OPERATORS[type(op)], translate(value))
        case ast.Expr(ast.Name() | ast.Subscript() as target):
            return _switch(translate(target), True)
        case ast.Expr(ast.UnaryOp(ast.Not(), ast.Name() | ast.Subscript() as target)):
            return _switch(translate(target), False)
        case ast.Expr(ast.Compare(ops=[ast.Eq()])):
            reason = "`==` compares; to set a value in an effect, write `=`"
        case ast.Assign() | ast.Expr(ast.BoolOp() | ast.Tuple()):
            reason = "write each effect as its own item of a list"
        case _:
            reason = f"expected {_EXAMPLES}"
    raise syntax.error(reason, syntax.tree)


def _switch(target: TypedExpression, value: bool) -> _Assignment:
    place = target.expression.place
    if target.type != BOOL and isinstance(target.expression, ex.Read):
        text = render(target.expression)
        raise InputError(f"`{text}` is not true or false; write `{text} = ...`", place)
    return _Assignment(target, None, typecheck.literal(value, place))


def _target(typed: TypedExpression, scope: Scope) -> ex.Read:
    target = typed.expression
    if isinstance(target, ex.Read) and not scope.vocabulary.signatures[target.name].is_derived:
        return target
    kinds = {ex.Read: "a derived value", ex.Variable: "a parameter", ex.Object: "an object"}
    kind = kinds.get(type(target), "not a name in the state")
    reason = f"`{shorten(render(target), 80)}` is {kind}, so an effect cannot change it"
    raise InputError(reason, target.place)


def _desugar(
    assignment: _Assignment, scope: Scope, place: Place
) -> tuple[Literal["=", "+="], Expression]:
    target, operator, value = assignment
    if operator is None:
        return "=", typecheck.assignable(value, target.type, scope.vocabulary)
    if target.type not in (INT, NUMBER):
        reason = f"`{render(target.expression)}` is not a number, so `{operator}=` cannot change it"
        raise InputError(reason, place)
    if operator not in ("+", "-"):
        result = typecheck.arithmetic(operator, [target, value], place)
        return "=", typecheck.assignable(result, target.type, scope.vocabulary)
    if value.type != BOOL:
        typecheck.assignable(value, target.type, scope.vocabulary)
    increase = value if operator == "+" else typecheck.negative(value, value.expression.place)
    return "+=", increase.expression


def _check_conflicts(effects: tuple[Effect, ...]) -> None:
    first_on: dict[object, Effect] = {}
    for effect in effects:
        if effect.condition is not ex.TRUE:
            continue
        first = first_on.setdefault((effect.target, effect.parameters), effect)
        if first is effect or first.operation == effect.operation == "+=":
            continue
        if first.operation != effect.operation or first.value != effect.value:
            one, other = (
                shorten(f"{render(e.target)} {e.operation} {render(e.value)}", 80)
                for e in (first, effect)
            )
            reason = f"two effects conflict: `{one}` and `{other}`; effects happen at once"
            raise InputError(reason, effect.place)
