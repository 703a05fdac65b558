"""Shapes of replies: their JSON Schemas, in the subset that providers share, and their checking."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from goap.core.errors import shorten
from goap.llm.models import CUT_OFF, Message, Prompt, Purpose, Reply

MOST_CHOICES = 250
"""In a schema. OpenAI takes 1,000, but limits their total length once there are more than this."""

_KEYWORDS = ("type", "enum", "required", "description", "additionalProperties")
_THINKING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)
_FENCE = re.compile(r"[^{]*```(?:json)?\s*(\{.*\})\s*```[^}]*", re.DOTALL)
_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False)


class ReplyError(ValueError):
    """What is wrong with a reply, in words that the model can act on."""


def record(fields: Mapping[str, Any], title: str = "reply") -> type[BaseModel]:
    """Exactly these fields, under any names. Each is a type, or a type and its default."""
    definitions: dict[str, Any] = {}
    for number, (name, kind) in enumerate(fields.items()):
        annotation, default = kind if isinstance(kind, tuple) else (kind, ...)
        definitions[f"field_{number}"] = annotation, Field(default, alias=name)
    return create_model(title, __config__=_CONFIG, **definitions)


def one_of(choices: Iterable[str]) -> Any:
    return Literal[tuple(choices)]


def prompt_for(
    purpose: Purpose, turns: Iterable[str], shape: type[BaseModel], max_tokens: int
) -> Prompt:
    """The first turn is the system's. After it the user and the model take turns."""
    messages: list[Message] = [
        {"role": ("assistant", "user")[number % 2] if number else "system", "content": text or "-"}
        for number, text in enumerate(turns)
    ]
    return Prompt(purpose, messages, schema_of(shape), max_tokens)


def room_after(reply: Reply, max_tokens: int) -> int:
    """For the next attempt at an answer."""
    return max_tokens * (4 if reply.flaw == CUT_OFF else 1)


def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """Bounds and formats are left out, since providers differ on them. `parse` checks them."""
    schema = shape.model_json_schema()
    room = [MOST_CHOICES]

    def plain(node: dict[str, Any], within: tuple[str, ...]) -> dict[str, Any]:
        if name := node.get("$ref", "").rpartition("/")[2]:
            return {} if name in within else plain(schema["$defs"][name], (*within, name))
        kept = {key: node[key] for key in _KEYWORDS if key in node}
        kept |= {"enum": [node["const"]]} if "const" in node else {}
        if choices := kept.pop("enum", None):
            is_plain = not any(re.search(r'["\\\n]', str(choice)) for choice in choices)
            if is_plain and len(choices) <= room[0]:
                kept["enum"], room[0] = choices, room[0] - len(choices)
        if "properties" in node:
            kept["properties"] = {
                n: plain(field, within) for n, field in node["properties"].items()
            }
        if isinstance(kept.get("additionalProperties"), dict):
            kept["additionalProperties"] = plain(kept["additionalProperties"], within)
        if kept.get("type") == "array":
            kept["items"] = plain(node.get("items", {}), within)
        if options := node.get("anyOf") or node.get("oneOf"):
            kept["anyOf"] = [plain(option, within) for option in options]
        return kept

    return plain(schema, ())


def is_strict(schema: dict[str, Any]) -> bool:
    """Whether OpenAI can enforce it: all is typed, and no object has optional or unnamed fields."""
    return all(
        node.get("additionalProperties") is False
        and set(node.get("required", ())) == set(node.get("properties", ()))
        if node.get("type") == "object"
        else "type" in node or "anyOf" in node
        for node in _nodes(schema)
    )


def json_in(reply: Reply) -> Any:
    """Raises `ReplyError`."""
    if reply.flaw:
        raise ReplyError(reply.flaw)
    thinking = _THINKING.match(reply.text)
    text = reply.text[thinking.end() if thinking else 0 :]
    fenced = _FENCE.fullmatch(text) if 0 <= text.find("```") < min(text.find("{"), 500) else None
    try:
        return json.loads(fenced[1] if fenced else text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ReplyError(f"it is not one JSON object ({shorten(str(error), 80)})") from None


def checked(value: Any, shape: type[BaseModel]) -> dict[str, Any]:
    """The value itself, if it has the shape with no conversion. Raises `ReplyError`."""
    try:
        shape.model_validate_json(json.dumps(value, allow_nan=False), strict=True)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'it'}: {e['msg']}" for e in error.errors()[:4])
        raise ReplyError(shorten("; ".join(faults), 400)) from None
    except (ValueError, RecursionError):
        raise ReplyError("it has a value that JSON does not allow") from None
    return dict(value)


def parse(reply: Reply, shape: type[BaseModel]) -> dict[str, Any]:
    return checked(json_in(reply), shape)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    items = [node["items"]] if "items" in node else []
    for inner in (*node.get("properties", {}).values(), *node.get("anyOf", ()), *items):
        yield from _nodes(inner)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return mapping
