"""Rewrites a timed problem as one of instant actions, which can be ground like any other.

A *split* action becomes two *snap actions*, its start and its end, with a flag that says that it is
running. Any other is compressed into one action. The timeline's events become actions that must be
taken in their order. When each of these happens is left to a temporal network.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_TIME
from goap.core.numbers import simplest
from goap.planning.compilations.aliasing import substitute
from goap.planning.compilations.envelopes import envelopes
from goap.planning.compilations.regression import NotRegressableError, Regression
from goap.planning.compilations.soft_goals import with_hard_goals_only
from goap.planning.compilations.windows import Windows, without_windows
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import (
    BOOL,
    DURATION,
    FINEST_TIME,
    NO_COST,
    NUMBER,
    ActionSchema,
    Constraint,
    Effect,
    Problem,
    StateTable,
)


class Role(IntEnum):
    """What an operator stands for. `search/timed/operators.pxd` repeats the numbering."""

    WHOLE = 0
    START = 1
    END = 2
    EVENT = 3
    UNTIMED = 4


class Part(NamedTuple):
    """What one of the instant actions stands for."""

    role: Role
    source: str = ""
    """The timed action."""
    event: int = -1
    """The position in the timeline."""
    flag: str = ""
    """The table that says that a split step is running, or that an event has happened."""


class Snaps(NamedTuple):
    """A problem of instant actions. Those that start a step keep its duration."""

    problem: Problem
    parts: Mapping[str, Part]
    windows: Windows
    """Its `problem` is the timed one that was rewritten."""


def compressed(problem: Problem, split: Collection[str] = ()) -> Snaps:
    """For a search that may miss plans: only envelopes, and `split`, are split.

    No step overlaps another like it, and the network must keep the `during` of split steps.
    """
    needed = {
        name for name, action in problem.actions.items() if not _is_compressible(problem, action)
    }
    chosen = {*split, *needed, *envelopes(problem)}
    return _Rewriter(without_windows(problem, chosen), chosen, is_complete=False).result()


def with_every_action_split(problem: Problem) -> Snaps:
    """For a complete search. Each `during` is a constraint, and a step may overlap one like it."""
    split = {name for name, action in problem.actions.items() if action.duration is not None}
    return _Rewriter(Windows(problem, {}, {}), split, is_complete=True).result()


def reads_its_duration(action: ActionSchema) -> bool:
    return any(DURATION.name in ex.free_variables(part) for part in action.expressions())


def _is_compressible(problem: Problem, action: ActionSchema) -> bool:
    try:
        _whole(problem, action)
    except NotRegressableError:
        return False
    return True


def _whole(problem: Problem, action: ActionSchema) -> ActionSchema:
    through = Regression(problem, action, action.at_start or ())
    conditions = [action.precondition, through.of(action.during), through.of(action.at_end)]
    costs = [it for it in (action.cost, through.of(action.end_cost)) if it != NO_COST]
    return replace(
        action,
        precondition=_all_of(conditions, action),
        effects=through.followed_by(action.effects),
        cost=ex.Arithmetic("+", tuple(costs)) if costs[1:] else costs[0] if costs else NO_COST,
    )


def _all_of(conditions: list[Expression], action: ActionSchema) -> Expression:
    """Callables come last, so that the other parts guard them."""
    parts = dict.fromkeys(ex.conjuncts(ex.conjunction(conditions)))
    ordered = sorted(parts, key=lambda part: isinstance(part, ex.Callback))
    return ex.conjunction(ordered, action.precondition.place)


class _Rewriter:
    """Collects the instant actions, and the flags and rules that they need."""

    def __init__(self, windows: Windows, split: Collection[str], is_complete: bool) -> None:
        self._windows, self._source = windows, windows.problem
        self._split, self._is_complete = split, is_complete
        self._is_pddl = self._source.timing is not None and self._source.timing.is_pddl
        self._actions: dict[str, ActionSchema] = {}
        self._parts: dict[str, Part] = {}
        self._state = dict(self._source.state)
        self._constraints = dict(self._source.constraints)
        self._goals = [self._source.goal]

    def result(self) -> Snaps:
        source = self._source
        for name, action in source.actions.items():
            for variant in self._with_durations(action):
                if name in self._split:
                    self._add_snaps(variant, name)
                else:
                    whole = _lasting(_whole(source, variant), variant.duration)
                    self._add(replace(whole, longest=None), Part(Role.WHOLE, name))
        self._add_events()
        problem = replace(
            source,
            state=FrozenDict(self._state),
            actions=FrozenDict(self._actions),
            constraints=FrozenDict(self._constraints),
            goal=ex.conjunction(self._goals, source.goal.place),
            timing=None,
        )
        problem = with_hard_goals_only(problem)
        parts = {name: self._parts.get(name, Part(Role.UNTIMED)) for name in problem.actions}
        return Snaps(problem, parts, self._windows)

    def _with_durations(self, action: ActionSchema) -> Iterator[ActionSchema]:
        """Where effects read an open duration, only its least and its greatest are tried."""
        if action.duration is None or not self._is_pddl:
            yield action
            return
        least, most = action.duration, action.longest
        tests = [] if isinstance(least, ex.Number) and least.value >= 0 else [(least, NO_COST)]
        tests += [] if most is None else [(most, least)]  # type: ignore[list-item]
        conditions = [action.precondition, *(ex.Compare(">=", *pair) for pair in tests)]
        action = replace(action, precondition=_all_of(conditions, action), duration=_rounded(least))
        if most is None or not reads_its_duration(action):
            yield replace(action, longest=most and _rounded(most))
            return
        yield replace(action, longest=None)
        if most != ex.Number(MAX_TIME):
            name = hidden(f"{action.name} at its longest")
            yield replace(action, name=name, duration=_rounded(most), longest=None)

    def _add(self, action: ActionSchema, part: Part) -> None:
        # `at_start` tells grounding that the duration matters.
        instant = replace(action, at_start=(), during=ex.TRUE, at_end=ex.TRUE, end_cost=NO_COST)
        self._actions[action.name], self._parts[action.name] = instant, part

    def _add_snaps(self, action: ActionSchema, source: str) -> None:
        running = self._table(f"{action.name} runs", action, BOOL)
        effects, length = [*(action.at_start or ()), Effect(running, "=", ex.TRUE)], action.duration
        if length and reads_its_duration(action) and self._varies(length):
            length = self._table(f"{action.name} lasts", action, NUMBER)
            effects.append(Effect(length, "=", DURATION))
        before, after = [action.precondition], [running, action.at_end]
        if not self._is_complete:
            before.append(ex.Not(running))
            after.append(action.during)
            with suppress(NotRegressableError):
                through = Regression(self._source, action, action.at_start or ())
                before.append(through.of(action.during))
        elif action.during != ex.TRUE:
            name = hidden(f"during {action.name}")
            rule = _for_each(action, ex.Or((ex.Not(running), action.during)))
            self._constraints[name] = Constraint(name, rule, place=action.during.place)
        start = replace(action, precondition=_all_of(before, action), effects=tuple(effects))
        self._add(_lasting(start, action.duration), Part(Role.START, source, flag=running.name))
        end = ActionSchema(
            hidden(f"{action.name} ends"),
            action.parameters,
            ex.conjunction(after),
            (*action.effects, Effect(running, "=", ex.FALSE)),
            action.end_cost,
            place=action.place,
        )
        self._add(_lasting(end, length), Part(Role.END, source, flag=running.name))
        self._goals.append(_for_each(action, ex.Not(running)))

    def _varies(self, expression: Expression) -> bool:
        return not self._source.changing.isdisjoint(self._source.names_read([expression]))

    def _add_events(self) -> None:
        previous: Expression = ex.TRUE
        for number, event in enumerate(self._source.timeline):
            action = ActionSchema(hidden(f"event {number}"), (), ex.TRUE, event.effects, NO_COST)
            done = self._table(f"event {number}", action, BOOL)
            effects = (*event.effects, Effect(done, "=", ex.TRUE))
            in_turn = ex.conjunction([previous, ex.Not(done)])
            action = replace(action, precondition=in_turn, effects=effects)
            self._add(action, Part(Role.EVENT, event=number, flag=done.name))
            previous = done

    def _table(self, words: str, action: ActionSchema, kind: str) -> ex.Read:
        name, types = hidden(words), tuple(type_ for _, type_ in action.parameters)
        self._state[name] = StateTable(
            name, types, kind, False if kind == BOOL else 0, FrozenDict()
        )
        return ex.Read(name, tuple(ex.Variable(variable) for variable, _ in action.parameters))


def _for_each(action: ActionSchema, condition: Expression) -> Expression:
    return ex.Aggregate("all", action.parameters, condition) if action.parameters else condition


def _lasting(action: ActionSchema, duration: Expression | None) -> ActionSchema:
    def bound(expression: Expression) -> Expression:
        return substitute(expression, {DURATION.name: duration or NO_COST})

    effects = tuple(effect.map(bound) for effect in action.effects)
    return replace(action, effects=effects, cost=bound(action.cost))


def _rounded(duration: Expression) -> Expression:
    """As a plan writes it, since a validator gives effects the written duration."""
    if isinstance(duration, ex.Number):
        return ex.Number(
            simplest((duration.value / FINEST_TIME + Fraction(1, 2)) // 1 * FINEST_TIME)
        )
    grain = ex.Number(FINEST_TIME)
    middle = ex.Arithmetic("+", (duration, ex.Number(FINEST_TIME / 2)))
    return ex.Arithmetic("*", (ex.Arithmetic("//", (middle, grain)), grain), place=duration.place)
