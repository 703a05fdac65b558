"""Compiles derived values. Each takes the type of its body, so those that it reads go first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from goap.io.documents.nodes import Scalar
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.conditions import compile_condition
from goap.planning.formats.domain.outline import DerivedOutline
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.typecheck import TypedExpression
from goap.planning.formats.domain.usage import try_parse
from goap.planning.formats.domain.vocabulary import Signature
from goap.planning.model.expressions import Object
from goap.planning.model.problem import BOOL, Derived


def compile_derived(outlines: Mapping[str, DerivedOutline], scope: Scope) -> dict[str, Derived]:
    """Also adds each one to the vocabulary."""
    signatures = scope.vocabulary.signatures
    scopes = {name: scope.extended(outline.params) for name, outline in outlines.items()}
    for name, (_, parameters) in scopes.items():
        # Only one in a cycle is read before its turn, and `Problem` allows only booleans there.
        signatures[name] = Signature(tuple(p.type for p in parameters), BOOL, is_derived=True)
    compiled = {}
    for name in _reading_order(outlines):
        outline, (inner, parameters) = outlines[name], scopes[name]
        body, value_type, *_ = _body(outline, inner)
        signatures[name] = signatures[name]._replace(type=value_type)
        compiled[name] = Derived(
            name, parameters, value_type, body, outline.description, outline.place
        )
    return {name: compiled[name] for name in outlines}


def _body(outline: DerivedOutline, scope: Scope) -> TypedExpression:
    match outline.value:
        case [Scalar() as scalar]:
            typed = scope.expression(scalar)
            if isinstance(typed.expression, Object):
                return typed._replace(type=typecheck.common_type([typed], scope.vocabulary))
            return typed
    return TypedExpression(compile_condition(outline.value, scope), BOOL)


def _reading_order(outlines: Mapping[str, DerivedOutline]) -> Iterator[str]:
    """Depth first, without recursion, since a chain may be longer than Python's stack."""
    seen: set[str] = set()
    stack = [("", iter(outlines))]
    while True:
        name = next((n for n in stack[-1][1] if n in outlines and n not in seen), None)
        if name is not None:
            seen.add(name)
            stack.append((name, _mentions(outlines[name])))
        elif len(stack) > 1:
            yield stack.pop()[0]
        else:
            return


def _mentions(outline: DerivedOutline) -> Iterator[str]:
    for clause in outline.value:
        for node in clause if isinstance(clause, tuple) else (clause,):
            if isinstance(node, Scalar):
                yield node.text
                if syntax := try_parse(node):
                    yield from (atom.text for atom in syntax.atoms.values())
