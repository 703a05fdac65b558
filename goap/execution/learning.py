"""Reads a step's output into the state: the entries that it sets, and the objects that it adds."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from goap.core.errors import InputError, unknown
from goap.core.numbers import Value, to_exact
from goap.core.rendering import render_entry, render_value
from goap.execution.event_types import CallResult, Fields
from goap.execution.outputs import restored
from goap.execution.step_state import StepState
from goap.planning.compilations.variants import with_objects
from goap.planning.model.open_steps import TEXT, Field
from goap.planning.model.problem import BOOL, INT, NUMBER, Entry, Problem

_LONGEST_NAME = 200


class Lesson(NamedTuple):
    """What one output has told the run."""

    values: dict[Entry, Value]
    objects: dict[str, list[str]]


def lesson_of(problem: Problem, task: StepState) -> Lesson:
    """Raises `InputError` if the output does not fit."""
    learns, adds = task.started.get("learns", {}), task.started.get("adds", {})
    lesson = Lesson({}, {})
    if not (learns or adds):
        return lesson
    output = fields_in(task.outcome, [*learns, *adds])
    records = [
        (kind, _name_of(item, kind, field), item)
        for field, kind in adds.items()
        for item in _items_of(output[field], field)
    ]
    for kind, name, _ in records:
        if name not in problem.members[kind] and name not in lesson.objects.get(kind, ()):
            lesson.objects.setdefault(kind, []).append(name)
    problem = with_objects(problem, lesson.objects) if lesson.objects else problem
    given = [((name, tuple(args)), field, output[field]) for field, (name, args) in learns.items()]
    for kind, name, item in records:
        for key, value in item.items() if isinstance(item, dict) else ():
            # What the run has changed of an object that it knew is newer than a search's word.
            is_new = name in lesson.objects.get(kind, ())
            if is_new and value is not None and _describes(problem, key, name):
                given.append(((key, (name,)), f"{key} of {name}", value))
    for entry, field, value in given:
        kind = problem.state[entry[0]].type
        lesson.values[entry] = _value(value, field, kind, _choices(problem, Field(kind)))
    return lesson


def news_in(lesson: Lesson, expected: Mapping[Entry, Value | None]) -> list[str]:
    """What the plan did not assume. `expected` has the entries of objects that were known."""
    news = [
        f"{render_entry(*entry)} is {render_value(value)} and not {render_value(expected[entry])}"
        for entry, value in lesson.values.items()
        if entry in expected and value != expected[entry]
    ]
    return news + [f"{kind} has {len(new)} more" for kind, new in lesson.objects.items()]


def describe_fields(problem: Problem, fields: Mapping[str, Field]) -> Fields:
    """For a question, so that an answer can be checked, and a form drawn, without the domain."""
    return {
        name: {"type": field.type} | ({} if choices is None else {"choices": list(choices)})
        for name, field in fields.items()
        for choices in [_choices(problem, field)]
    }


def check_answer(fields: Fields, answer: CallResult) -> None:
    """Raises `InputError` unless its output has just these fields, each of its type."""
    output = fields_in(answer, fields)
    for name in output.keys() - fields.keys():
        raise InputError(unknown("field", str(name), fields))
    for name, described in fields.items():
        field = Field(described["type"])
        for item in _items_of(output[name], name) if field.is_list else [output[name]]:
            _value(item, name, field.item_type, described.get("choices"))


def fields_in(outcome: CallResult, names: Collection[str]) -> dict[str, Any]:
    """An output that has just one field may be that field's value."""
    output = restored(outcome.get("output"), outcome.get("output_types"))
    if not isinstance(output, dict):
        output = dict.fromkeys(names if len(names) == 1 and output is not None else (), output)
    for name in names:
        if name not in output:
            raise InputError(f"the output has no field {name!r}")
    fields: dict[str, Any] = output
    return fields


def _choices(problem: Problem, field: Field) -> tuple[str, ...] | None:
    kind = problem.types.get(field.item_type)
    return field.choices or (kind.objects if kind else None)


def _value(value: Any, field: str, kind: str, choices: Collection[str] | None) -> Value:
    is_number = isinstance(value, int | float | Decimal | Fraction) and not isinstance(value, bool)
    if choices is not None:
        if not (isinstance(value, str) or is_number) or str(value) not in choices:
            raise InputError(f"in {field!r}, {unknown('value', str(value), choices)}")
        return str(value)
    if kind in (INT, NUMBER) and is_number:
        try:
            number = to_exact(value)
        except ValueError as error:
            raise InputError(f"in {field!r}, {error}") from None
        if kind == NUMBER or number.denominator == 1:
            return number
    elif (kind == BOOL and isinstance(value, bool)) or (kind == TEXT and isinstance(value, str)):
        return value
    wanted = {BOOL: "true or false", INT: "a whole number", NUMBER: "a number"}.get(kind, kind)
    raise InputError(f"{field!r} must be {wanted}, not {value!r:.60}")


def _items_of(value: Any, field: str) -> list[Any]:
    if not isinstance(value, list | tuple | set | frozenset):
        raise InputError(f"{field!r} must be a list, not {value!r:.60}")
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def _name_of(item: Any, kind: str, field: str) -> str:
    keys = (key for key in (kind, "id", "name") if key in item)
    name = item.get(next(keys, None)) if isinstance(item, dict) else item
    text = "" if name is None or isinstance(name, bool | float | list | dict) else str(name)
    if not (text.strip() and len(text) <= _LONGEST_NAME and text.isprintable()):
        raise InputError(
            f"each item of {field!r} must be a name of up to {_LONGEST_NAME} printable characters,"
            f" or have one as its `id` or `name`; one is {item!r:.60}"
        )
    return text


def _describes(problem: Problem, key: object, name: str) -> bool:
    """Whether the key names a table that has one entry for this object."""
    table = problem.state.get(str(key))
    return bool(
        table and len(table.subscripts) == 1 and name in problem.members[table.subscripts[0]]
    )
