"""What `explain` returns, as data and as text."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from goap.core.display import Displayed
from goap.core.errors import shorten
from goap.core.plan import Plan, Step
from goap.core.result import Status

_MOST_NAMED = 8


@dataclass(frozen=True, slots=True)
class Missing:
    """A condition that no sequence of steps makes true."""

    condition: str
    step: Step | None
    """The step that comes nearest to providing it, and needs the next in the chain."""


@dataclass(frozen=True, slots=True)
class Member:
    """A goal, constraint, request or deadline that is part of a conflict."""

    kind: Literal["goal", "constraint", "request", "deadline"]
    name: str
    condition: str

    def __str__(self) -> str:
        if self.kind == "deadline":
            return f"the deadline of {self.condition}"
        return f"{self.kind} `{shorten(self.name, 120)}`"


@dataclass(frozen=True, slots=True)
class Conflict:
    """Proven: no plan meets all its members."""

    members: tuple[Member, ...]
    is_minimal: bool
    """Proven: without any one of them there is a plan."""
    is_smallest: bool
    """Proven: no conflict has fewer members."""

    def __str__(self) -> str:
        named = listed([str(member) for member in self.members])
        if not self.is_minimal:
            return f"{named} (some may be needless: not every search could be finished)"
        return named if self.is_smallest else f"{named} (not proven smallest)"


@dataclass(frozen=True, slots=True)
class Fix:
    """A change with which a plan was found and verified."""

    kind: Literal["init", "limit", "constraint", "request", "goal"]
    subject: str
    value: bool | int | float | str | None
    """The new value. `None` where the subject is dropped."""
    text: str
    plan: Plan

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("kind", "subject", "value", "text")}
        return fields | {"steps": [step.to_dict() for step in self.plan]}


@dataclass(frozen=True, slots=True)
class Link:
    """Without this change by one step, a later one would not go as it does. Steps count from 1."""

    source: int
    target: int | None
    """`None` is the goal."""
    kind: Literal["precondition", "constraint", "effect", "cost", "goal"]
    change: str
    constraint: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Explanation(Displayed):
    """Why there is no plan, or what a plan's steps are for. `str` gives it as text."""

    status: Status
    summary: str
    chain: tuple[Missing, ...] = ()
    conflict: Conflict | None = None
    fixes: tuple[Fix, ...] = ()
    """The nearest first."""
    plan: Plan | None = None
    links: tuple[Link, ...] = ()
    swaps: tuple[tuple[int, int], ...] = ()
    """Neighbours that could change places at no cost."""
    delays: tuple[str, ...] = ()
    """What held up a schedule's dearest orders, or the critical path of a timed plan."""
    is_complete: bool = True
    """False if the time limit cut it short."""
    _problem: Any = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"<Explanation: {self.status}: {shorten(self.summary, 120)}>"

    def __str__(self) -> str:
        return "\n".join([f"{self.status}: {self.summary}", *self._details()])

    def to_dict(self) -> dict[str, Any]:
        """The object under `why` in the output of `goap plan --json`."""
        conflict = self.conflict
        return {
            "chain": [
                {"condition": need.condition, "step": need.step and need.step.to_dict()}
                for need in self.chain
            ],
            "conflict": conflict
            and asdict(conflict) | {"members": [*map(asdict, conflict.members)]},
            "fixes": [fix.to_dict() for fix in self.fixes],
            "links": [asdict(link) for link in self.links],
            "swaps": [list(pair) for pair in self.swaps],
            "delays": list(self.delays),
            "is_complete": self.is_complete,
        }

    def _details(self) -> list[str]:
        lines = [f"missing: {chain_as_text(self.chain)}"] if self.chain else []
        if self.conflict:
            lines.append(f"conflict: {self.conflict}")
        lines += [f"fix: {fix.text}" for fix in self.fixes]
        for number, purpose in enumerate(self._purposes(), 1):
            lines.append(f"{number} {self.plan and self.plan[number - 1]}: {purpose}")
        if self.swaps:
            lines.append(f"could swap: {', '.join(f'{a} and {b}' for a, b in self.swaps)}")
        return [*lines, *self.delays, *([] if self.is_complete else [CUT_SHORT])]

    def _purposes(self) -> list[str]:
        """For each step."""
        uses: list[dict[str, list[str]]] = [{} for _ in self.plan or ()]
        for link in sorted(self.links, key=lambda link: link.kind == "constraint"):
            uses[link.source - 1].setdefault(link.change, []).append(_use(link))
        alone = "no later step depends on it alone" if self.is_complete else "none found so far"
        return [
            "; ".join(f"`{change}` for {_users(users)}" for change, users in use.items()) or alone
            for use in uses
        ]


CUT_SHORT = "the time limit came, so there may be more to say"


def chain_as_text(chain: tuple[Missing, ...], is_needed: bool = False) -> str:
    """With `is_needed`, it goes on from the words "a step needs"."""
    conditions = [need.condition for need in chain]
    text = ""
    for number, missing in enumerate(chain):
        text += f"`{shorten(missing.condition, 120)}`"
        is_subject = number == 0 and not is_needed
        if missing.step:
            joint = " takes" if is_subject else ", which takes"
            text += f"{joint} {missing.step}, which needs "
        elif missing.condition in conditions[:number]:
            text += ": a circle"
        elif is_subject:
            text += " is provided by no possible step"
        else:
            text += ", which no possible step provides"
    return text.removesuffix(", which needs ")


def listed(texts: list[str]) -> str:
    if len(texts) > _MOST_NAMED:
        texts = [*texts[: _MOST_NAMED - 1], f"{len(texts) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def _users(uses: list[str]) -> str:
    if len(uses) > 1 and all(use.startswith("step ") for use in uses):
        return "steps " + listed([use.removeprefix("step ") for use in uses])
    return listed(uses)


def _use(link: Link) -> str:
    if link.target is None:
        return "the goal"
    if link.kind == "constraint":
        return f"`{link.constraint}` at step {link.target}"
    return ("" if link.kind == "precondition" else f"the {link.kind} of ") + f"step {link.target}"
