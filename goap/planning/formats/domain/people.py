"""What an action asks of a person: its `ask` and its `expires`."""

from __future__ import annotations

from collections.abc import Mapping

from goap.core.errors import InputError, unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.io.documents.nodes import Node, Pairs, Scalar, amount_of, expected, name_of
from goap.planning.formats.domain.documents import ActionSection, ExpirySection, QuestionSection
from goap.planning.formats.domain.outputs import compile_output, compile_sets
from goap.planning.formats.domain.scope import Scope
from goap.planning.model.open_steps import TEXT, Field
from goap.planning.model.problem import BOOL, INT, NUMBER, Expiry, Question

_LONGEST_WAIT_SECONDS = 10**9


def compile_question(action: ActionSection, scope: Scope) -> Question | None:
    if action.ask is None:
        return None
    if action.model is not None:
        raise InputError("a step is a model's or a person's, and not both", action.ask.place)
    if isinstance(action.ask, Scalar):
        section = QuestionSection.of({"question": action.ask})
    else:
        section = QuestionSection.read(action.ask, "an action's `ask`")
    if section.output is not None:
        return Question(section.question.text.strip(), compile_output(section.output, scope))
    sets = compile_sets(action.sets, scope)
    output = {name: Field(scope.vocabulary.signatures[it.name].type) for name, it in sets.items()}
    return Question(section.question.text.strip(), FrozenDict(output))


def compile_expiry(action: ActionSection, question: Question | None, scope: Scope) -> Expiry | None:
    if action.expires is None:
        return None
    if action.approval is None and question is None:
        raise InputError("only an `approval` or an `ask` can expire", action.expires.place)
    section = ExpirySection.read(action.expires, "an action's `expires`")
    seconds, default = amount_of(section.seconds, _LONGEST_WAIT_SECONDS), section.default
    fields = question.output if question else FrozenDict[str, Field]()
    word = default.text if isinstance(default, Scalar) else None
    if word == "reject" or (word == "approve" and not fields):
        return Expiry(seconds, word == "approve")
    if not fields:
        raise expected("`approve` or `reject`", default)
    return Expiry(seconds, True, FrozenDict(_default_output(default, fields, scope)))


def _default_output(node: Node, fields: Mapping[str, Field], scope: Scope) -> dict[str, Value]:
    given = dict.fromkeys(fields, node) if len(fields) == 1 else {}
    if isinstance(node, Pairs):
        given = {name: value for name, (_, value) in node.by_key.items()}
    if given.keys() != fields.keys():
        raise expected(f"`reject`, or a value for each of {', '.join(fields)}", node)
    return {name: _value(given[name], field, scope) for name, field in fields.items()}


def _value(node: Node, field: Field, scope: Scope) -> Value:
    if field.is_list:
        raise InputError("a question with a list can only expire to `reject`", node.place)
    text, value = name_of(node, "one value"), getattr(node, "value", None)
    if field.choices and text not in field.choices:
        raise InputError(unknown("choice", text, field.choices), node.place)
    if field.type not in (BOOL, INT, NUMBER):
        is_text = field.type == TEXT
        return text if is_text else scope.vocabulary.object_named(text, field.type, node.place)
    if value is None or isinstance(value, str) or isinstance(value, bool) != (field.type == BOOL):
        raise expected(f"a value of type {field.type}", node)
    if field.type == INT and value.denominator != 1:
        raise expected("a whole number", node)
    checked: Value = value
    return checked
