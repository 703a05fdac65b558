"""Restates a timed problem in the terms of PDDL 2.2: durative actions and timed literals.

A resource becomes a number that a step raises at its start and lowers at its end. A deadline
becomes a fact that every step needs at its end, and that a timed literal takes away.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value
from goap.planning.compilations.variants import with_state
from goap.planning.formats.pddl.durative import SEPARATION
from goap.planning.formats.pddl.vocabulary import unused
from goap.planning.model import expressions as ex
from goap.planning.model.problem import (
    ANY_OBJECT,
    INT,
    ActionSchema,
    Effect,
    Problem,
    StateTable,
    TimedEvent,
    Timing,
    is_object_type,
)
from goap.planning.validate.state import State, UndefinedError


def as_durative(problem: Problem, timing: Timing) -> Problem:
    timeline = {at: tuple(_literals(problem, effects)) for at, effects in timing.timeline}
    for name, action in list(problem.actions.items()):
        if action.duration is not None:
            action = replace(action, at_start=action.at_start or (), resources=())
            for resource, amount in problem.actions[name].resources:
                problem, free = _count_of(problem, resource)
                action = _holding(action, free, amount)
            problem = replace(problem, actions=FrozenDict(problem.actions | {name: action}))
    if timing.deadline is not None:
        problem, flag = _in_time(problem)
        at: Exact = timing.deadline + SEPARATION
        timeline[at] = (*timeline.get(at, ()), Effect(flag, "=", ex.FALSE))
    events = tuple(TimedEvent(at, timeline[at]) for at in sorted(timeline))
    return replace(problem, timing=replace(timing, timeline=events))


def differences(timing: Timing) -> str:
    """For a comment in the file."""
    notes = []
    if not timing.is_pddl:
        notes.append(
            "In PDDL, events that depend on each other are a little apart, and a step's effects"
            " land just at its end. So check a plan for this file against the original domain."
        )
    if timing.clock.start:
        notes.append(f"Times are minutes from {timing.text(0)}.")
    if timing.objective[1:]:
        notes.append("The metric is the first rank of the objective.")
    return " ".join(notes)


def _literals(problem: Problem, effects: tuple[Effect, ...]) -> Iterator[Effect]:
    """A table of objects is read as a predicate, as in the rest of the export."""
    state = State(problem)
    for effect in effects:
        parts = effect.value, effect.condition, *effect.target.args
        if effect.operation != "=" or not problem.changing.isdisjoint(problem.names_read(parts)):
            reason = "a timed literal sets a fixed value, and this depends on the state"
            raise InputError(f"cannot write the timeline in PDDL: {reason}", effect.place)
        kind = problem.state[effect.target.name].type
        try:
            for case in state.extend({}, effect.parameters):
                if not state.evaluate(effect.condition, case):
                    continue
                name, args = state.entry(effect.target, case)
                value, objects = state.evaluate(effect.value, case), tuple(map(ex.Object, args))
                if not is_object_type(kind):
                    yield Effect(ex.Read(name, objects), "=", ex.constant(value))
                for other in problem.types[kind].objects if is_object_type(kind) else ():
                    fact = ex.Read(name, (*objects, ex.Object(other)))
                    yield Effect(fact, "=", ex.constant(other == value))
        except UndefinedError as error:
            raise InputError(error.reason, error.place) from None


def _count_of(problem: Problem, resource: ex.Expression) -> tuple[Problem, ex.Read]:
    """How much of it is free. The spaces keep these names apart from the domain's own."""
    objects = problem.members[ANY_OBJECT]
    if isinstance(resource, ex.Object) and resource.name not in objects:
        name = f"free {resource.name}"
        return with_state(problem, name, problem.resources.get(resource.name, 1)), ex.Read(name)
    if not problem.changing.isdisjoint(problem.names_read([resource])):
        reason = "which resource a step holds may not depend on what changes"
        raise InputError(f"cannot write this in PDDL: {reason}", resource.place)
    capacities: dict[tuple[str, ...], Value] = {
        (name,): size for name, size in problem.resources.items() if name in objects
    }
    table = StateTable("units left", (ANY_OBJECT,), INT, 1, FrozenDict(capacities))
    state = FrozenDict(problem.state | {table.name: table})
    return replace(problem, state=state), ex.Read(table.name, (resource,))


def _holding(action: ActionSchema, free: ex.Read, amount: int) -> ActionSchema:
    enough = ex.Compare(">=", free, ex.Number(amount))
    return replace(
        action,
        precondition=ex.conjunction([action.precondition, enough]),
        at_start=(*(action.at_start or ()), Effect(free, "+=", ex.Number(-amount))),
        effects=(*action.effects, Effect(free, "+=", ex.Number(amount))),
    )


def _in_time(problem: Problem) -> tuple[Problem, ex.Read]:
    flag, actions = ex.Read(unused("in-time", {*problem.state, *problem.derived})), {}
    for name, action in problem.actions.items():
        if action.duration is None:
            actions[name] = replace(
                action, precondition=ex.conjunction([action.precondition, flag])
            )
        else:
            actions[name] = replace(action, at_end=ex.conjunction([action.at_end, flag]))
    return replace(with_state(problem, flag.name, True), actions=FrozenDict(actions)), flag
