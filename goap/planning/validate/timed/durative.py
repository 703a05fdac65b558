"""Replays a plan of durative actions, by the rules of PDDL 2.1 (Fox and Long, 2003).

The starts, ends and timed literals of one time are a *happening*. Their conditions are tested
before any of their effects, and none may interfere with another. An `over all` condition holds
after each happening from its step's start, up to but not at its end.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from goap.core.numbers import Exact, format_number
from goap.core.rendering import render_entry
from goap.planning.compilations.aliasing import alias_guard, substitute
from goap.planning.model import expressions as ex
from goap.planning.model.problem import DURATION, FINEST_TIME, ActionSchema, Entry
from goap.planning.validate.happenings import Use, uses_of
from goap.planning.validate.state import Bindings
from goap.planning.validate.timed.base import TimedReplay, TimedStep
from goap.planning.validate.transition import step_cost, successor

_TOLERANCE = FINEST_TIME
"""A written duration is rounded, so it may be this far from its formula."""


class _Snap(NamedTuple):
    """A start, an end or the timed literals of one time, as an action that takes no time."""

    label: str
    action: ActionSchema
    step: TimedStep | None = None

    @property
    def bindings(self) -> Bindings:
        return self.step.bindings if self.step else {}


class DurativeReplay(TimedReplay):
    """A walk through a plan, a happening at a time."""

    def advance(self) -> None:
        snaps = self._ends()
        if self.events and self.events[0].at == self.now:
            action = ActionSchema("", (), ex.TRUE, self.events.popleft().effects)
            snaps.append(_Snap("a timed literal", action))
        self._take([*snaps, *map(self._start, self.starting_now())])
        if instant := self._ends():
            self._take(instant)
        for name, rule in self.problem.constraints.items():
            self.require(self.state, rule.condition, {}, "constraint", self.at, None, name)
        for step in self.running:
            moment = f"{self.at}, while {step} runs"
            self.require(
                self.state, step.action.during, step.bindings, "precondition", moment, step
            )

    def _start(self, step: TimedStep) -> _Snap:
        action = step.action
        if action.duration is None:
            step.end = self.now
            return _Snap(str(step), action, step)
        moment = f"{self.at}, as {step} starts"
        self.require(self.state, action.precondition, step.bindings, "precondition", moment, step)
        least = self.state.number(action.duration, step.bindings)
        most = self.state.number(action.longest, step.bindings) if action.longest else least
        step.end = self.now + least if step.end is None else step.end
        length, step.bounds = step.end - self.now, (least, most)
        if length < 0 or not least - _TOLERANCE <= length <= most + _TOLERANCE:
            allowed = " to ".join(dict.fromkeys(map(format_number, (least, most))))
            raise self.broken("duration", step, f"{step} lasts {allowed}")
        self.running.append(step)
        held = ActionSchema("", (), action.during, ())
        step.reads.update(entry for entry, _ in uses_of(self.state, held, step.bindings))
        # The bounds are read at the start, so they count for interference.
        bounds = ex.Arithmetic("+", (action.duration, action.longest or action.duration))
        first = replace(action, effects=action.at_start or (), duration=bounds)
        return _Snap(f"the start of {step}", _lasting(first, length), step)

    def _ends(self) -> list[_Snap]:
        snaps = []
        for step in [step for step in self.running if step.end == self.now]:
            self.running.remove(step)
            action = step.action
            last = replace(action, precondition=action.at_end, cost=action.end_cost, duration=None)
            snaps.append(
                _Snap(f"the end of {step}", _lasting(last, self.now - (step.start or 0)), step)
            )
        return snaps

    def _take(self, snaps: list[_Snap]) -> None:
        users: dict[Entry, dict[Use, _Snap]] = {}
        for snap in snaps:
            moment = f"{self.at}, at {snap.label}"
            for condition in snap.action.precondition, alias_guard(self.problem, snap.action):
                self.require(
                    self.state, condition, snap.bindings, "precondition", moment, snap.step
                )
            uses = list(uses_of(self.state, snap.action, snap.bindings))
            for entry, use in uses:
                for other_use, other in users.get(entry, {}).items():
                    if other_use != use or use == "assigns":
                        name = render_entry(*entry)
                        how = f"the first {other_use} `{name}`, and the second {use} it"
                        message = f"{self.at}, {other.label} and {snap.label} interfere: {how}"
                        raise self.broken("overlap", snap.step or other.step, message)
            for entry, use in uses:
                users.setdefault(entry, {}).setdefault(use, snap)
                if step := snap.step:
                    kinds = {"reads": step.reads, "increases or decreases": step.increases}
                    kinds.get(use, step.assigns).add(entry)
        for snap in snaps:
            if snap.step:
                cost = step_cost(self.state, snap.action, snap.bindings)
                snap.step.cost, self.cost = snap.step.cost + cost, self.cost + cost
            self.state = successor(self.state, snap.action, snap.bindings)


def _lasting(action: ActionSchema, duration: Exact) -> ActionSchema:
    def bound(expression: ex.Expression) -> ex.Expression:
        return substitute(expression, {DURATION.name: ex.Number(duration)})

    effects = tuple(effect.map(bound) for effect in action.effects)
    return replace(action, effects=effects, cost=bound(action.cost))
