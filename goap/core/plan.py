"""Plans, and the `(action arg ...)` notation for their steps."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goap.core.amendments import Amendment
from goap.core.display import Displayed, Source
from goap.core.errors import NOWHERE, InputError, Place, shorten
from goap.core.frozen import FrozenDict, Listing
from goap.core.numbers import Exact, to_exact

_BARE_WORD = re.compile(r'[^\s()";]+')
_WORD = re.compile(rf'"(?:[^"\\]|\\.)*"|{_BARE_WORD.pattern}')


@dataclass(frozen=True, slots=True)
class Step:
    """An action with an object for each of its parameters."""

    action: str
    args: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.args, str):
            raise InputError(f"a step's arguments are a list; write [{self.args!r}]")
        object.__setattr__(self, "args", tuple(map(str, self.args)))

    def __str__(self) -> str:
        return f"({' '.join(map(_quote, (self.action, *self.args)))})"

    def to_dict(self) -> dict[str, Any]:
        return {"action": self.action, "args": list(self.args)}

    def row(self) -> dict[str, Any]:
        return {"action": self.action, "args": self.args}


@dataclass(frozen=True, slots=True, kw_only=True)
class WrittenStep(Step):
    """A step with times, as it was written. Only its problem says what they mean."""

    fields: FrozenDict[str, Any] = field(hash=False)

    def to_dict(self) -> dict[str, Any]:
        return dict(self.fields)


class Timestamp(NamedTuple):
    """When a step is taken, and where the plan says so."""

    time: Exact
    place: Place = NOWHERE


@dataclass(frozen=True, slots=True)
class Plan(Displayed, Listing[Step]):
    """A sequence of steps. The empty plan is a plan: the goal already holds."""

    steps: tuple[Step, ...]
    problem_digest: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    """For a plan read from a file, the fingerprint of the problem that it was made for."""
    amendment: Amendment | None = field(default=None, compare=False, repr=False, kw_only=True)
    """For a plan read from a file, the request that it was made for."""
    _source: Source = field(default=Source(), compare=False, repr=False, kw_only=True)
    _timestamps: tuple[Timestamp, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    """One for each step, if it was read from text in which each has a time."""
    _reach_goal: Step | None = field(default=None, compare=False, repr=False, kw_only=True)
    """FF's last step, which is left out since it is seldom an action of the domain."""
    _guesses: FrozenDict[Any, Any] = field(
        default_factory=FrozenDict, compare=False, repr=False, kw_only=True
    )
    """What the search assumed of the unknown entries that the steps find out."""

    def __post_init__(self) -> None:
        steps = (parse_step(step) if isinstance(step, str) else step for step in self.steps)
        object.__setattr__(self, "steps", tuple(steps))

    def _items(self) -> tuple[Step, ...]:
        return self.steps

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))


def timestamps_of(steps: Sequence[Step]) -> Sequence[Timestamp]:
    """One for each step of a domain's plan, or else none."""
    if isinstance(steps, Plan) and 0 < len(steps._timestamps) == len(steps):
        return steps._timestamps
    timestamps = []
    for step in steps:
        fields = step.fields if isinstance(step, WrittenStep) else {}
        # A shop's rows have a start too.
        if "action" not in fields or "order" in fields:
            return ()
        try:
            timestamps.append(Timestamp(to_exact(fields.get("start"))))
        except ValueError:
            return ()
    return timestamps


def parse_step(text: str, place: Place = NOWHERE) -> Step:
    """Read `(drain web1)`. The brackets are optional; a name with spaces is in double quotes."""
    inside = text.strip()
    if inside.startswith("(") and inside.endswith(")"):
        inside = inside[1:-1]
    malformed = InputError(f"expected a step like (action arg ...), not {shorten(text)!r}", place)
    try:
        words = [json.loads(word) if word[0] == '"' else word for word in _WORD.findall(inside)]
    except ValueError:
        raise malformed from None
    if not words or _WORD.sub("", inside).strip():
        raise malformed
    return Step(words[0], tuple(words[1:]))


def _quote(name: str) -> str:
    is_bare = _BARE_WORD.fullmatch(name) and name.isprintable()
    return name if is_bare else json.dumps(name, ensure_ascii=False)
