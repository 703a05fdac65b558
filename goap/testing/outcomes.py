"""What checks return and raise."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, field
from textwrap import indent
from typing import Any, Literal, TypeAlias

from goap.core.display import Displayed
from goap.core.errors import NOWHERE, Place
from goap.scheduling.model.shop import Shop
from goap.testing.trace import Trace

Standing: TypeAlias = Literal["proved", "sampled", "passed", "failed", "undecided"]


@dataclass(frozen=True, slots=True)
class Outcome(Displayed):
    """Of one claim. It is true in an `if` unless it failed or was undecided."""

    status: Standing
    """A property is `proved` or `sampled`; a scenario has `passed`."""
    explanation: str
    trace: Trace | None = None
    shop: Shop | None = field(default=None, repr=False)
    """The variation of a shop on which it failed."""
    name: str = ""
    kind: Literal["property", "scenario", "handlers"] = "property"
    place: Place = NOWHERE

    def __bool__(self) -> bool:
        return self.status not in ("failed", "undecided")

    def __str__(self) -> str:
        title = f"{self.kind} `{self.name}`: " if self.name else ""
        title = "handlers: " if self.kind == "handlers" else title
        has_lines = self.trace is not None and (self.trace or self.trace.init)
        lines = f"\n{indent(str(self.trace), '    ')}" if has_lines else ""
        return f"{self.status}: {title}{self.explanation}{lines}"

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("kind", "name", "status", "explanation")}
        trace = None if self.trace is None else self.trace.to_dict()
        return fields | {"trace": trace, "place": self.place.to_dict()}


class PropertyError(AssertionError):
    """A claim failed, or could not be tried at all. `outcome` has the particulars."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome
        self.trace = outcome.trace

    def __str__(self) -> str:
        return str(self.outcome)


@dataclass(frozen=True, slots=True)
class Mutant:
    """The domain without one precondition or constraint."""

    kind: Literal["precondition", "constraint"]
    subject: str
    """The action or the constraint."""
    condition: str
    place: Place = NOWHERE
    status: Literal["caught", "survived", "undecided"] = "survived"
    caught_by: str | None = None
    """A property or scenario that then fails."""

    def __str__(self) -> str:
        if self.kind == "constraint":
            return f"the constraint `{self.subject}`"
        return f"the precondition `{self.condition}` of `{self.subject}`"


@dataclass(frozen=True, slots=True, repr=False)
class Report(Displayed):
    """It is true in an `if` when every claim held."""

    outcomes: tuple[Outcome, ...]
    uncovered: tuple[str, ...] = ()
    """The actions that no scenario takes."""
    mutants: tuple[Mutant, ...] = ()

    @property
    def survivors(self) -> list[Mutant]:
        """What could be dropped from the domain, and no property or scenario would notice."""
        return [mutant for mutant in self.mutants if mutant.status == "survived"]

    @property
    def status(self) -> Literal["passed", "failed", "unknown"]:
        if any(outcome.status == "failed" for outcome in self.outcomes):
            return "failed"
        return "passed" if all(self.outcomes) else "unknown"

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        return f"<Report: {self._tally()}>"

    def __str__(self) -> str:
        return "\n".join([*map(str, self.outcomes), *self._remarks()])

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap test --json` prints."""
        return {
            "status": self.status,
            "explanation": self._tally(),
            "outcomes": [outcome.to_dict() for outcome in self.outcomes],
            "uncovered": list(self.uncovered),
            "mutants": [
                asdict(mutant) | {"place": mutant.place.to_dict()} for mutant in self.mutants
            ],
        }

    def _remarks(self) -> list[str]:
        lines = [f"no scenario takes: {', '.join(self.uncovered)}"] if self.uncovered else []
        verdicts = {"survived": "nothing would miss", "undecided": "the time ran out without"}
        for mutant in (mutant for mutant in self.mutants if mutant.status in verdicts):
            lines.append(f"{mutant.place}: {verdicts[mutant.status]} {mutant}".removeprefix(": "))
        return [*lines, self._tally()]

    def _tally(self) -> str:
        counts = Counter(outcome.status for outcome in self.outcomes)
        text = ", ".join(f"{count} {status}" for status, count in counts.items())
        if self.mutants:
            caught = sum(mutant.status == "caught" for mutant in self.mutants)
            text += f"; {caught} of {len(self.mutants)} mutants caught"
        return text
