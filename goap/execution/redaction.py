"""Hides the fields that are marked secret, and their values wherever else they turn up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from goap.execution.events import Event

HIDDEN = "[secret]"
_SHORTEST_SOUGHT = 4
"""A shorter value is hidden in its field only, since it would match ordinary words."""
_VOCABULARY = ("type", "at", "status", "about", "kind", "cause", "secret")
_HOLDERS = ("inputs", "output")


class Redactor:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._names: set[str] = set()
        self._values: set[str] = set()
        for event in events:
            self.learn(event)

    def learn(self, event: Event) -> Self:
        self._names.update(event.get("secret", ()))
        self._collect(event.get("hidden"), True)
        for holder in _HOLDERS if self._names else ():
            if holder in event:
                self._collect(event[holder], holder in self._names)
        return self

    def redact(self, value: Any, is_held: bool = False) -> Any:
        if not self._names:
            return value
        if isinstance(value, dict) and value.keys() == {"exact"}:
            return HIDDEN if value["exact"] in self._values else value
        if isinstance(value, dict):
            return {
                self.redact(key) if "[" in key else key: item
                if key in _VOCABULARY and not is_held
                else HIDDEN
                if key in self._names and (is_held or key == "output") and item is not None
                else self.redact(item, is_held or key in _HOLDERS)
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

    def _collect(self, value: Any, is_secret: bool) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._collect(item, is_secret or key in self._names)
        elif isinstance(value, list):
            for item in value:
                self._collect(item, is_secret)
        elif is_secret and value is not None and len(str(value)) >= _SHORTEST_SOUGHT:
            self._values.add(str(value))
