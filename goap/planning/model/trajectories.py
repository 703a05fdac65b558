"""Constraints on the order of things in a plan, as in PDDL 3 (Gerevini et al., 2009).

A plan's trace is its first state, its first step, the state after that, and so on. A condition
*occurs* at each state in which it holds, and a pattern at each step that matches it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from goap.core.errors import NOWHERE, Place
from goap.core.plan import Step
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.rendering import render

Kind: TypeAlias = Literal["never", "only", "at_most_once", "eventually"]


class StepPattern(NamedTuple):
    """The steps of an action with these arguments. `None` stands for any object."""

    action: str
    args: tuple[ex.Variable | ex.Object | None, ...]


Occurrence: TypeAlias = Expression | StepPattern


@dataclass(frozen=True, slots=True)
class TrajectoryConstraint:
    """For each binding of its parameters, one of these holds of a plan's trace.

    - `never`: the subject does not occur later than `after`, or with no `after`, at all.
    - `only`: the subject occurs only later than `after`.
    - `at_most_once`: a step is taken once, or a condition holds in one unbroken stretch, at most.
    - `eventually`: the subject occurs; or with `after`, occurs at or later than each of its.
    """

    name: str
    kind: Kind
    subject: Occurrence
    after: Occurrence | None = None
    parameters: tuple[Parameter, ...] = ()
    description: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    def conditions(self) -> Iterator[Expression]:
        return (it for it in (self.subject, self.after) if isinstance(it, Expression))

    def patterns(self) -> Iterator[StepPattern]:
        return (it for it in (self.subject, self.after) if isinstance(it, StepPattern))

    def words(self, bindings: dict[str, str] | None = None) -> str:
        after = "" if self.after is None else f" after {_words(self.after, bindings or {})}"
        return f"{self.kind.replace('_', ' ')} {_words(self.subject, bindings or {})}{after}"


def _words(it: Occurrence, bindings: dict[str, str]) -> str:
    if isinstance(it, Expression):
        return f"`{render(it, bindings)}`"
    terms = (ex.bind(arg, bindings) if arg else None for arg in it.args)
    return str(Step(it.action, tuple(getattr(term, "name", "*") for term in terms)))
