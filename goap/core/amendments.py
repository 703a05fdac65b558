"""What a request in words, or a model's proposals, added to a problem.

It is plain data, which plans and runs store, so that they can be checked with no model at hand.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goap.core.errors import InputError, Place


class Proposal(NamedTuple):
    """A step that a model says would bridge a gap. Nothing vouches for it."""

    name: str
    description: str
    pre: tuple[str, ...]
    effect: str
    cost: int

    def __str__(self) -> str:
        return f"({self.name}) would achieve `{self.effect}`: {self.description}"


@dataclass(frozen=True, slots=True)
class Amendment:
    """The statements of a request and the steps that a model proposed, as a plan stores them."""

    request: str | None = None
    statements: tuple[str, ...] = ()
    readback: tuple[str, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    read_by: str | None = None
    """The model, unless the request was made of statements."""
    calls: tuple[Mapping[str, Any], ...] = field(default=(), compare=False)
    """The model calls that it took."""

    def assumptions(self, actions: Iterable[str]) -> tuple[str, ...]:
        """Of a plan that takes these actions."""
        taken = set(actions)
        return tuple(str(proposal) for proposal in self.proposals if proposal.name in taken)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.request,
            "statements": list(self.statements),
            "readback": list(self.readback),
            "read_by": self.read_by,
            "proposals": [
                proposal._asdict() | {"pre": list(proposal.pre)} for proposal in self.proposals
            ],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Amendment:
        proposals = (Proposal(**row | {"pre": tuple(row["pre"])}) for row in stored["proposals"])
        statements, readback = tuple(stored["statements"]), tuple(stored["readback"])
        return cls(stored["text"], statements, readback, tuple(proposals), stored["read_by"])


PLACE = Place(path="request")


class LooseningError(InputError):
    """The statement would lift a hard rule."""
