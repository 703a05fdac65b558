"""Hides the fields that are marked secret, and their values wherever else they turn up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from goap.execution.events import is_a_fraction

HIDDEN = "[secret]"
_SHORTEST_SOUGHT = 4
"""A shorter value is hidden in its field only, since it would match ordinary words."""
_VOCABULARY = ("type", "at", "status", "about", "kind", "cause", "secret")
_HOLDERS = ("inputs", "output")
_TYPES = ("output_types", "input_types")
"""They may quote the keys of a secret."""
_ROWS = ("values", "sets", "guesses", "guessed", "assumed")


class Redactor:
    """The secret names and values of one run, as its events have revealed them."""

    def __init__(self, events: Sequence[Mapping[str, Any]] = ()) -> None:
        self._names: set[str] = set()
        self._values: set[str] = set()
        self._actions: dict[int, str] = {}
        for event in events:
            self.learn(event)

    def learn(self, event: Mapping[str, Any]) -> None:
        if not (self._names or event.get("secret") or event["type"] == "planned"):
            return
        self._names.update(event.get("secret", ()))
        self._collect(event.get("hidden"), True)
        if event["type"] == "planned":
            self._actions |= {row["number"]: row["action"] for row in event["steps"]}
        if self._names and "inputs" in event:
            self._collect(event["inputs"], False)
        if self._names and "output" in event:
            # A later step may take this one's whole output as a secret input.
            names = "output", self._actions.get(event.get("step", 0))
            self._collect(event["output"], not self._names.isdisjoint(names))
        for field in _ROWS if self._names else ():
            for name, _, value in event.get(field, ()):
                self._collect(value, name in self._names)

    def redact(self, value: Any, is_held: bool = False) -> Any:
        if not self._names:
            return value
        if is_a_fraction(value):
            return HIDDEN if value["exact"] in self._values else value
        if isinstance(value, dict):
            return {
                self.redact(key) if "[" in key else key: self._field(key, item, is_held)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.redact(item, is_held) for item in value]
        if isinstance(value, str):
            for secret in sorted((s for s in self._values if s in value), key=len, reverse=True):
                value = value.replace(secret, HIDDEN)
        elif isinstance(value, int | float) and str(value) in self._values:
            return HIDDEN
        return value

    def _field(self, key: str, item: Any, is_held: bool) -> Any:
        if key in _VOCABULARY and not is_held:
            return item
        is_secret = key in self._names and (is_held or key == "output")
        if (is_secret and item is not None) or (key in (*_TYPES, "outline") and not is_held):
            return HIDDEN
        return self.redact(item, is_held or key in _HOLDERS)

    def _collect(self, value: Any, is_secret: bool) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._collect(item, is_secret or key in self._names)
        elif isinstance(value, list):
            for item in value:
                self._collect(item, is_secret)
        elif is_secret and value is not None and len(str(value)) >= _SHORTEST_SOUGHT:
            self._values.add(str(value))
