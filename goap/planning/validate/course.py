"""The states that steps pass through, and what each changes. For showing, not for checking."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from goap.core.numbers import Exact, Value, format_number, simplest
from goap.core.plan import Step
from goap.core.rendering import render_entry, render_value
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import missed_in, resolve
from goap.planning.validate.state import Entry, State
from goap.planning.validate.transition import step_cost, successor, writes_of


class StateChange(NamedTuple):
    """What one step did to one entry."""

    entry: Entry
    old: Value | None
    new: Value
    is_increase: bool

    def __str__(self) -> str:
        name = render_entry(*self.entry)
        if isinstance(self.new, bool):
            return name if self.new else f"not {name}"
        if self.is_increase:
            amount: Exact = self.new - self.old  # type: ignore[operator]
            return f"{name} {'-' if amount < 0 else '+'}= {format_number(max(amount, -amount))}"
        return f"{name} = {render_value(self.new)}"

    @property
    def outcome(self) -> str:
        """With the new value, even for an increase."""
        return f"{self} (now {render_value(self.new)})" if self.is_increase else str(self)


class Course:
    """The states, changes and step costs along a sequence of steps."""

    def __init__(self, problem: Problem, steps: Iterable[Step]) -> None:
        self.states = [State(problem)]
        self.changes: list[list[StateChange]] = []
        self.costs: list[Exact] = []
        for step in steps:
            before, (action, bindings) = self.states[-1], resolve(problem, step)
            after = successor(before, action, bindings)
            changes = []
            for entry, ((effect, _), *_) in writes_of(before, action, bindings).items():
                old, new = before.stored(*entry), after.changes[entry]
                if old != new and not problem.state[entry[0]].is_monitor:
                    changes.append(StateChange(entry, old, new, effect.operation == "+="))
            self.changes.append(changes)
            self.costs.append(step_cost(before, action, bindings))
            self.states.append(after)

    @property
    def cost(self) -> Exact:
        """With the worth of the soft goals that are missed."""
        return simplest(sum(self.costs) + sum(goal.worth for goal in missed_in(self.states[-1])))
