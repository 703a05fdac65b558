"""What a lint returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from goap.core.errors import NOWHERE, Place
from goap.core.frozen import Listing

Rule: TypeAlias = Literal[
    "never-fires",
    "never-read",
    "never-written",
    "unused-parameter",
    "always-true",
    "broken-at-start",
    "free-cycle",
    "stale-read",
    "unsolvable",
    "no-plan-after-answer",
    "never-asked",
    "judged-before-search",
    "unused-resource",
    "shop-note",
    "domain-note",
]
RULES: tuple[Rule, ...] = get_args(Rule)


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that looks wrong in a domain, and the rule that says so."""

    rule: Rule
    subject: str
    """The name of the action, state, constraint or resource."""
    message: str
    place: Place = NOWHERE

    def __str__(self) -> str:
        return f"{self.place}: {self.message} [{self.rule}]".removeprefix(": ")

    def to_dict(self) -> dict[str, Any]:
        fields = {"rule": self.rule, "subject": self.subject, "message": self.message}
        return fields | {"place": self.place.to_dict()}


@dataclass(frozen=True, slots=True)
class Findings(Listing[Finding]):
    """A sequence, and so false in an `if` when there are none."""

    findings: tuple[Finding, ...]
    undecided: tuple[str, ...] = ()
    """Questions that the search could not settle in time."""

    def _items(self) -> tuple[Finding, ...]:
        return self.findings

    def __str__(self) -> str:
        lines = [*map(str, self), *(f"undecided: {text}" for text in self.undecided)]
        return "\n".join([*lines, f"{len(self) or 'no'} finding{'' if len(self) == 1 else 's'}"])

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap check --json` prints."""
        return {
            "status": "failed" if self else "passed",
            "findings": [finding.to_dict() for finding in self],
            "undecided": list(self.undecided),
        }
