"""Reads the values, keys and texts of a document as expressions, with some parameters in scope."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import TypeVar

from goap.core.errors import InputError, closest, shorten, unknown
from goap.core.numbers import is_decimal
from goap.io.documents.nodes import Node, Pairs, Scalar, expected, name_of, pairs_of
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.syntax import (
    QUOTED,
    USE_DOUBLE_EQUALS,
    Syntax,
    is_variable_name,
    parse,
)
from goap.planning.formats.domain.translation import Translator, Variables, read
from goap.planning.formats.domain.typecheck import TypedExpression
from goap.planning.formats.domain.unsupported import lacking_feature
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.expressions import Parameter
from goap.planning.model.problem import ANY_OBJECT, is_object_type

Outcome = TypeVar("Outcome")

_OPERATOR = re.compile(r"\s*(?:[<>]=?|[-+!=]=)")
_PLAIN_TEXT = re.compile(r"[^\[\]()'\"<>=*/%+]*")


def no_value(name: str, node: Node) -> InputError:
    if isinstance(node, Scalar):
        reason = (
            f"{name!r} needs a value, and {node.text or 'an empty one'} is not one; "
            "use false, 0, or a name such as 'nothing'"
        )
        return InputError(reason, node.place)
    if feature := lacking_feature(name):
        return InputError(f"{name!r}: {feature}", node.place)
    return expected(f"one value for {name!r}", node)


class Scope:
    """The names and variables that an expression may use."""

    def __init__(self, vocabulary: Vocabulary, variables: Variables | None = None) -> None:
        self.vocabulary = vocabulary
        self.variables = variables or {}

    def extended(self, declarations: Pairs | None) -> tuple[Scope, tuple[Parameter, ...]]:
        """The scope inside `params` or `for`, and the parameters that it adds."""
        if declarations is None:
            return self, ()
        added = {}
        for key, value in pairs_of(declarations):
            if not is_variable_name(key.text):
                reason = f"{key.text!r} cannot name a parameter; use letters, digits and _"
                raise InputError(reason, key.place)
            if key.text in self.variables:
                reason = f"{key.text!r} is already a parameter here; choose another name"
                raise InputError(reason, key.place)
            type_name = name_of(value, f"the type of {key.text!r}")
            added[key.text] = self.vocabulary.type_named(type_name, value.place)
        parameters = tuple(Parameter(*pair) for pair in added.items())
        return Scope(self.vocabulary, {**self.variables, **added}), parameters

    def expression(self, scalar: Scalar) -> TypedExpression:
        if scalar.value is None:
            raise expected("an expression", scalar)
        if not isinstance(scalar.value, str):
            return typecheck.literal(scalar.value, scalar.place)
        if self.is_state_name(scalar.text) and scalar.text not in self.vocabulary.objects:
            return read(scalar.text, [], scalar.place, self.vocabulary)
        return self.translating(scalar, _translate_expression)

    def is_state_name(self, text: str) -> bool:
        return text in self.vocabulary.signatures and text not in self.variables

    def key(self, key: Scalar) -> TypedExpression:
        """The left side of `name: value`."""
        if self.is_state_name(key.text):
            return read(key.text, [], key.place, self.vocabulary)
        if key.text in self.variables:
            return self.translating(key, _translate_expression)
        return self._expression_or_unknown(key, lambda: self._unknown_state(key.text))

    def value(self, node: Node, key: Scalar, value_type: str) -> TypedExpression:
        """The right side of `name: value`, where the left has `value_type`."""
        if not isinstance(node, Scalar) or node.value is None:
            raise no_value(key.text, node)
        if isinstance(node.value, str) and (comparison := _OPERATOR.match(node.text)):
            reason = f"a mapping takes plain values; write `{key.text} {node.text}` as a list item"
            if self.vocabulary.find_object(node.text) is None:
                raise InputError(reason, node.place_at(comparison.end() - 1))
        if not is_object_type(value_type) or node.text in self.variables:
            return self.expression(node)
        if (name := self.vocabulary.find_object(node.text)) is not None:
            state = self.vocabulary.signatures.get(node.text)
            if state and not state.subscripts and state.type == value_type and name != key.text:
                reason = f"{name!r} is both an object and a name in the state; rename one"
                raise InputError(reason, node.place)
            return typecheck.literal(name, node.place)
        objects = [*self.vocabulary.types[value_type].objects, *self.variables]
        return self._expression_or_unknown(node, lambda: unknown(value_type, node.text, objects))

    def translating(
        self, scalar: Scalar, translate: Callable[[Syntax, Translator], Outcome]
    ) -> Outcome:
        try:
            syntax = parse(scalar)
            return translate(syntax, Translator(syntax, self.vocabulary, self.variables))
        except InputError as error:
            cause = self._missing_quotes(scalar) or error
        if not cause.place.line and scalar.text not in cause.reason:
            # With no column to point at, the text shows which item is meant.
            raise InputError(f"{cause.reason} (in `{shorten(scalar.text, 80)}`)", cause.place)
        raise cause

    def _expression_or_unknown(self, scalar: Scalar, reason: Callable[[], str]) -> TypedExpression:
        """Text with no operators that fails as an expression was meant as one name."""
        try:
            return self.expression(scalar)
        except InputError:
            is_one_name = _PLAIN_TEXT.fullmatch(scalar.text) and " if " not in scalar.text
            if not is_one_name or " - " in scalar.text or self.is_state_name(scalar.text):
                raise
        raise InputError(reason(), scalar.place)

    def _unknown_state(self, name: str) -> str:
        known = [*self.vocabulary.signatures, *self.variables]
        if closest(name, known) is None and (feature := lacking_feature(name)):
            return f"{name!r} is no name in the state, and {feature}"
        return unknown("name", name, known)

    def _missing_quotes(self, scalar: Scalar) -> InputError | None:
        unquoted = re.sub(f"(?s){QUOTED}|['\"].*", lambda match: " " * len(match[0]), scalar.text)
        names = [*self.vocabulary.signatures, *self.vocabulary.types[ANY_OBJECT].objects]
        for name in sorted((name for name in names if name in unquoted), key=len, reverse=True):
            if re.fullmatch(r"\w+|\W+", name) or is_decimal(name):
                continue
            if match := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", unquoted):
                reason = f"in an expression, put this name in quotes: {name!r}"
                return InputError(reason, scalar.place_at(match.start()))
        return None


def _translate_expression(syntax: Syntax, translator: Translator) -> TypedExpression:
    if isinstance(syntax.tree, ast.Expr):
        return translator.translate(syntax.tree.value)
    if isinstance(syntax.tree, ast.Assign):
        raise syntax.error(USE_DOUBLE_EQUALS, syntax.tree)
    if isinstance(syntax.tree, ast.AugAssign):
        raise syntax.error("only an effect can change a value", syntax.tree)
    raise syntax.error("`:` has no meaning in an expression; to compare, write `==`", syntax.tree)
