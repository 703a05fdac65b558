"""The object that a call ends in: an answer that fits a model's context, or a failure."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections import Counter
from typing import Any, NamedTuple

from goap.core.errors import NOWHERE, Place, shorten

_LONGEST_TEXT = 1000
_ESSENTIALS = ("job", "step", "machine", "unit", "start", "end")


class ToolReply(NamedTuple):
    """The JSON object that a tool returns, and whether it reports an error."""

    document: dict[str, Any]
    is_error: bool = False


def failure(status: str, message: str, place: Place = NOWHERE) -> ToolReply:
    where = place._replace(file=shorten(place.file)).to_dict()
    message = shorten(message, _LONGEST_TEXT)
    return ToolReply({"status": status, "explanation": message, "place": where}, is_error=True)


def as_text(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False)


def fitted(document: dict[str, Any], characters: int) -> dict[str, Any]:
    """If it is too long, a schedule loses its details. Then lists are cut, and it says so."""
    if len(as_text(document)) > characters and "orders" in document:
        document = _in_brief(document)
    if len(as_text(document)) <= characters:
        return document
    too_many = bisect_left(
        range(characters), True, key=lambda most: len(as_text(_cut(document, most))) > characters
    )
    return _cut(document, max(too_many - 1, 0))


def _in_brief(document: dict[str, Any]) -> dict[str, Any]:
    steps = [
        {key: step[key] for key in _ESSENTIALS if step.get(key) is not None}
        for step in document["steps"]
    ]
    late = [
        {key: order[key] for key in ("order", "minutes_late")}
        for order in document["orders"]
        if order["minutes_late"]
    ]
    note = "; to fit, steps have only their machines and times, and only late orders are listed"
    brief = {"steps": steps, "orders": late, "explanation": document["explanation"] + note}
    return document | brief


def _cut(document: dict[str, Any], most: int) -> dict[str, Any]:
    omitted = Counter[str]()

    def first(items: list[Any], path: str) -> list[Any]:
        # A step that lacked some of its arguments would be another step.
        if len(items) <= most or path.endswith(".args"):
            return items
        omitted[path] += len(items) - most
        return items[:most]

    def cut(value: Any, path: str) -> Any:
        if isinstance(value, list | tuple):
            return [cut(item, path) for item in first(list(value), path)]
        if path == "failure.values":
            return dict(first(list(value.items()), path))
        if isinstance(value, dict):
            return {key: cut(item, f"{path}.{key}") for key, item in value.items()}
        return shorten(value, _LONGEST_TEXT) if isinstance(value, str) else value

    kept = {key: cut(value, key) for key, value in document.items()}
    kept["explanation"] += "; this answer is too long, and lacks the items counted in `omitted`"
    return kept | {"omitted": dict(omitted)}
