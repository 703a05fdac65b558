"""Steps from a start, with the states that they pass through."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from goap.api.plans import steps_as_text
from goap.core.display import Displayed
from goap.core.errors import InputError
from goap.core.frozen import Listing
from goap.core.numbers import Value, to_plain
from goap.core.plan import Plan, Step
from goap.core.rendering import render_entry, render_value
from goap.core.result import Verdict
from goap.planning.compilations.knowledge import as_tested
from goap.planning.compilations.variants import seeking, starting_from
from goap.planning.model.callbacks import StateView
from goap.planning.model.expressions import TRUE
from goap.planning.model.problem import Problem
from goap.planning.side import require_domain
from goap.planning.solving.timed.schedules import schedule_of
from goap.planning.validate.course import Course
from goap.planning.validate.plans import verify_taken
from goap.planning.validate.state import Entry, State
from goap.planning.validate.timed.base import TimedReplay
from goap.planning.validate.timed.verdicts import replayed


@dataclass(frozen=True, repr=False)
class Trace(Displayed, Listing[Step]):
    """A sequence of steps that can all be taken. `str` shows what each changes."""

    _base: Problem
    steps: tuple[Step, ...] = ()
    _varied: Mapping[Entry, Value] = field(default_factory=dict)

    @cached_property
    def problem(self) -> Problem:
        """With this trace's start."""
        return starting_from(self._base, self._varied)

    @property
    def init(self) -> dict[str, Any]:
        """Where its start differs from the problem's, as `init` would say it."""
        return {
            render_entry(*entry): value if isinstance(value, bool | str) else to_plain(value)
            for entry, value in self._varied.items()
        }

    @property
    def states(self) -> list[StateView]:
        """The start, and the state after each step; in a timed domain, after each moment."""
        if self.problem.timing:
            states = [State(self.problem), *(state for _, state in self._timed.course)]
        else:
            states = self._course.states
        return [StateView(self.problem, state.stored) for state in states]

    @property
    def cost(self) -> int | float:
        return to_plain(self._timed.cost if self.problem.timing else self._course.cost)

    def replay(self, problem: Problem) -> Verdict:
        """Whether another version of the problem lets these steps be taken, from the same start."""
        require_domain(problem, "replay")
        varied = {
            entry: value for entry, value in self._varied.items() if entry[0] in problem.state
        }
        start = starting_from(as_tested(problem), varied)
        return verify_taken(seeking(start, TRUE), self.steps)

    def to_scenario(self) -> str:
        """As YAML, a scenario that passes once the last step is no longer possible."""
        if not self.steps:
            raise InputError("this trace has no step to forbid")
        fields = {"init": self.init, "forbidden": self._texts()}
        return json.dumps(
            {key: field for key, field in fields.items() if field}, ensure_ascii=False
        )

    def to_dict(self) -> dict[str, Any]:
        return {"init": self.init, "steps": [step.to_dict() for step in self]}

    def _items(self) -> tuple[Step, ...]:
        return self.steps

    def __repr__(self) -> str:
        start = [str(self.init)] if self._varied else []
        return f"<Trace: {' '.join([*start, *map(str, self)]) or 'no steps'}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would otherwise print the whole problem."""
        printer.text(repr(self))

    def __str__(self) -> str:
        return "\n".join(self._lines()) or "no steps"

    def _lines(self) -> Iterator[str]:
        if self._varied:
            values = (f"{render_entry(*e)} = {render_value(v)}" for e, v in self._varied.items())
            yield f"starting with {', '.join(values)}"
        if self.problem.timing:
            yield from self._texts()
            return
        width = max((len(str(step)) for step in self), default=0)
        for number, (step, changes) in enumerate(zip(self, self._course.changes, strict=True), 1):
            said = ", ".join(change.outcome for change in changes)
            yield f"{number:{len(str(len(self)))}} {step!s:{width}}  {said}".rstrip()

    def _texts(self) -> list[str]:
        steps = schedule_of(self._timed) if self.problem.timing else Plan(self.steps)
        return steps_as_text(self.problem, steps)

    @cached_property
    def _timed(self) -> TimedReplay:
        """A plan waits for the timeline until its goal holds. Other steps do not."""
        is_a_plan = verify_taken(self.problem, self.steps).valid
        return replayed(self.problem if is_a_plan else seeking(self.problem, TRUE), self.steps)

    @cached_property
    def _course(self) -> Course:
        return Course(self.problem, self.steps)
