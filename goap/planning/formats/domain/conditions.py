"""Conditions: one expression, a list of them, or a mapping of name to value."""

from __future__ import annotations

from typing import TypeAlias

from goap.core.errors import InputError, Place
from goap.io.documents.nodes import Function, Items, Node, Pair, Pairs, Scalar, expected
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.callables import to_callback
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, Problem

Clause: TypeAlias = Scalar | Pair | Function


def parse_condition(problem: Problem, text: str, place: Place) -> Expression:
    """Read a condition about an existing problem. Raises `InputError` at `place`."""
    return compile_condition([condition_text(text, place)], Scope(Vocabulary.of(problem)))


def condition_text(text: object, place: Place) -> Scalar:
    if not isinstance(text, str):
        raise InputError(f"expected a condition as text, not {type(text).__name__}", place)
    return Scalar(text, text, place)


def clauses_of(node: Node | None) -> list[Clause]:
    """The items that must all hold."""
    if node is None:
        return []
    if isinstance(node, Pairs):
        return list(node.by_key.values())
    if isinstance(node, Items):
        return [clause for item in node.items for clause in clauses_of(item)]
    if isinstance(node, Function) or (isinstance(node, Scalar) and node.value is not None):
        return [node]
    raise expected("a condition", node)


def compile_condition(clauses: list[Clause], scope: Scope) -> Expression:
    parts: list[Expression] = []
    callbacks = []
    for clause in clauses:
        if isinstance(clause, tuple):
            parts.append(_equality(*clause, scope))
        elif isinstance(clause, Scalar):
            parts.append(typecheck.condition(scope.expression(clause)))
        else:
            callbacks.append(to_callback(clause, scope.variables, "bool"))
    parts += callbacks
    return ex.conjunction(parts, parts[0].place) if parts else ex.TRUE


def refuse_callables(clauses: list[Clause], where: str) -> None:
    for clause in clauses:
        if isinstance(clause, Function):
            reason = f"{where} cannot be a callable; only pre, cost, constraints and goal can"
            raise InputError(reason, clause.place)


def _equality(key: Scalar, node: Node, scope: Scope) -> Expression:
    subject = scope.key(key)
    if subject.type == BOOL and isinstance(node, Scalar) and isinstance(node.value, bool):
        return subject.expression if node.value else ex.Not(subject.expression, place=key.place)
    value = scope.value(node, key, subject.type)
    return typecheck.compare("==", subject, value, key.place, scope.vocabulary)
