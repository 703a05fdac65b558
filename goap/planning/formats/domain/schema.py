"""The JSON Schema of domain files, for completion and checking in editors.

It is written out because sections hold nodes, whose types do not say which forms a value may take.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from goap.planning.formats.domain import documents as doc
from goap.planning.formats.domain.outline import KINDS

Schema: TypeAlias = dict[str, Any]

_SECTIONS: dict[str, type[doc.Section]] = {
    "type": doc.TypeSection,
    "state": doc.StateSection,
    "derived": doc.DerivedSection,
    "action": doc.ActionSection,
    "model": doc.ModelSection,
    "event": doc.EventSection,
    "ask": doc.QuestionSection,
    "expiry": doc.ExpirySection,
    "tool": doc.ToolSection,
    "review": doc.ReviewSection,
    "block": doc.BlockSection,
    "constraint": doc.ConstraintSection,
    "soft_goal": doc.SoftGoalSection,
    "property": doc.PropertySection,
    "scenario": doc.ScenarioSection,
    "csv_column": doc.CsvColumnSection,
    "csv_table": doc.CsvTableSection,
}


def json_schema() -> Schema:
    sections = {name: _section(model) for name, model in _SECTIONS.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "goap domain file",
        **_section(doc.Document),
        "$defs": sections | _shapes(),
    }


def _section(model: type[doc.Section]) -> Schema:
    properties = {}
    for key, field in model.keys.items():
        shape = _ref(field.shape)
        shape = shape if field.is_required else _either(shape, {"type": "null"})
        properties[key] = {"description": field.description, **shape}
    return {
        "description": model.__doc__,
        "type": "object",
        "properties": properties,
        "required": [key for key, field in model.keys.items() if field.is_required],
        "additionalProperties": False,
    }


def _shapes() -> dict[str, Schema]:
    text, nothing = _ref("text"), {"type": "null"}
    conditions, members = _ref("conditions"), _ref("members")
    type_ = _either(nothing, members, _ref("type"))
    file_name = {"type": "string", "pattern": r"\.(csv|tsv|txt)$"}
    is_csv = {"required": ["csv"], "properties": {"csv": file_name}}
    table = {"not": is_csv, **_map("table")}
    return {
        "text": {"type": ["string", "number", "boolean"]},
        "expression": {"type": ["string", "number", "boolean"]},
        "version": {"enum": [doc.FORMAT_VERSION, str(doc.FORMAT_VERSION)]},
        "layout": {"enum": ["long", "matrix"]},
        "decimal": {"enum": [".", ","]},
        "value_type": {"type": "string", "examples": ["bool", "int", "number"]},
        "names": _either(text, _list(text)),
        "members": _either(_list(text), _ref("csv_column")),
        "amounts": _map({"type": "integer", "minimum": 1}),
        "count": {"type": "integer", "minimum": 1},
        "synonyms": _map("names"),
        "fields": _map("names"),
        "inputs": _either(text, _map("expression"), _list(_ref("inputs"))),
        "tools": _either(text, _map(_either(nothing, _ref("tool"))), _list(_ref("tools"))),
        "timeline": _either(_ref("event"), _list(_ref("event"))),
        "question": _either(text, _ref("ask")),
        "targets": _either(_ref("names"), _map("text")),
        "holdings": _either(_ref("names"), _ref("amounts")),
        "parameters": _map("text"),
        "objects": _map(type_),
        "types": _either(_list(text), _ref("objects")),
        "conditions": _either(_ref("expression"), _list(conditions), _map("expression")),
        "effects": _either(
            {"type": "string"},
            _list(_ref("effects")),
            _long_form("block", ["for", "if", "do"], _map("expression")),
        ),
        "table": _either(text, _list(_ref("names")), table, _ref("csv_table")),
        "states": _map(_either(_ref("value_type"), _ref("state"))),
        "definitions": _map(_long_form("derived", ["value", "params", "description"], conditions)),
        "actions": _map("action"),
        "constraints": _map(
            _long_form("constraint", ["always", "description", *KINDS], conditions)
        ),
        "tables": _map("table"),
        "truth": {"type": "boolean"},
        "amount": {"type": "number", "minimum": 0},
        "soft_goals": _map("soft_goal"),
        "properties": _map(_long_form("property", list(doc.PropertySection.keys), conditions)),
        "scenarios": _map("scenario"),
        "ranges": _map(_list(text)),
    }


def _long_form(section: str, telling_keys: list[str], short_form: Schema) -> Schema:
    """A mapping with any of these keys is the section; anything else is the short form."""
    is_long = {"type": "object", **_either(*({"required": [key]} for key in telling_keys))}
    return _either(_ref(section), {"not": is_long, **short_form})


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _either(*options: Schema) -> Schema:
    return {"anyOf": list(options)}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _map(value: Schema | str) -> Schema:
    values = _ref(value) if isinstance(value, str) else value
    return {"type": "object", "additionalProperties": values}
