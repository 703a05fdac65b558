"""Time windows: conditions on entries that only the timeline sets.

No choice of steps bears on such a condition. So it is taken out of the search, and only says when a
step may start, as in LPG (Gerevini, Saetti and Serina, JAIR 2006).
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, Literal, NamedTuple

from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ActionSchema, Effect, Entry, Problem, TimedEvent

Moment = Literal["precondition", "during", "at_end"]
_MOMENTS: tuple[Moment, ...] = "precondition", "during", "at_end"
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Window(NamedTuple):
    """A test of one entry against a constant, and when in a step it must hold."""

    read: ex.Read
    comparator: str
    value: Value
    moment: Moment

    def holds_for(self, value: Value | None) -> bool:
        return value is not None and _TESTS[self.comparator](value, self.value)


class Windows(NamedTuple):
    """A problem without its windows, and what was taken out."""

    problem: Problem
    of_action: Mapping[str, list[Window]]
    changes: Mapping[Entry, list[tuple[Exact, Value]]]
    """Each value that the timeline gives an entry, in order of time."""


def without_windows(problem: Problem, split: Collection[str]) -> Windows:
    """The actions that are `split` keep their conditions, and so do all others on those names."""
    assert problem.timing is not None
    names = _only_set_by_the_timeline(problem)
    while True:
        windows, actions = dict[str, list[Window]](), dict[str, ActionSchema]()
        for name, action in problem.actions.items():
            actions[name], windows[name] = _taken_out(action, set() if name in split else names)
        kept = [
            TimedEvent(at, left)
            for at, effects in problem.timeline
            if (left := tuple(effect for effect in effects if effect.target.name not in names))
        ]
        timing = replace(problem.timing, timeline=tuple(kept))
        rest = replace(problem, actions=FrozenDict(actions), timing=timing)
        roots = [it for action in actions.values() for it in _besides_conditions(action)]
        if names.isdisjoint(read := rest.names_read([*rest.expressions(), *roots])):
            return Windows(rest, windows, _changes(problem, names))
        names -= read


def _besides_conditions(action: ActionSchema) -> Iterator[Expression]:
    yield from filter(None, (action.duration, action.longest))
    yield from (resource for resource, _ in action.resources)


def _only_set_by_the_timeline(problem: Problem) -> set[str]:
    timed = [effect for event in problem.timeline for effect in event.effects]
    others = [effect for action in problem.actions.values() for effect in action.all_effects]
    others += (effect for effect in timed if not _is_plain(effect))
    return {effect.target.name for effect in timed} - {effect.target.name for effect in others}


def _is_plain(effect: Effect) -> bool:
    is_constant = effect.operation == "=" and _constant(effect.value) is not None
    return is_constant and effect.condition == ex.TRUE and _has_plain_subscripts(effect.target)


def _has_plain_subscripts(read: ex.Read) -> bool:
    return all(isinstance(arg, ex.Variable | ex.Object) for arg in read.args)


def _constant(expression: Expression) -> Value | None:
    if isinstance(expression, ex.Truth | ex.Number):
        return expression.value
    return expression.name if isinstance(expression, ex.Object) else None


def _taken_out(action: ActionSchema, names: set[str]) -> tuple[ActionSchema, list[Window]]:
    windows, conditions = [], dict[str, Any]()
    for moment in _MOMENTS if names else ():
        whole, kept = getattr(action, moment), []
        for part in ex.conjuncts(whole):
            window = _as_window(part, moment)
            if window and window.read.name in names and _has_plain_subscripts(window.read):
                windows.append(window)
            else:
                kept.append(part)
        conditions[moment] = ex.conjunction(kept, whole.place)
    return replace(action, **conditions), windows


def _as_window(condition: Expression, moment: Moment) -> Window | None:
    match condition:
        case ex.Read():
            return Window(condition, "==", True, moment)
        case ex.Not(ex.Read() as read):
            return Window(read, "==", False, moment)
        case ex.Compare(comparator, ex.Read() as read, right):
            value = _constant(right)
            return None if value is None else Window(read, comparator, value, moment)
    return None


def _changes(problem: Problem, names: set[str]) -> dict[Entry, list[tuple[Exact, Value]]]:
    changes: dict[Entry, list[tuple[Exact, Value]]] = {}
    for at, effects in problem.timeline:
        values: dict[Entry, Value] = {}
        for effect in (effect for effect in effects if effect.target.name in names):
            value = _constant(effect.value)
            assert value is not None
            for objects in product(*(problem.types[kind].objects for _, kind in effect.parameters)):
                bindings = dict(zip(dict(effect.parameters), objects, strict=True))
                entry = entry_of(effect.target, bindings)
                values[entry] = values.get(entry) is True or value
        for entry, value in values.items():
            changes.setdefault(entry, []).append((at, value))
    return changes


def entry_of(read: ex.Read, bindings: Mapping[str, str]) -> Entry:
    """Its subscripts are variables and objects."""
    args = (ex.bind(arg, bindings) for arg in read.args)
    return read.name, tuple(arg.name for arg in args if isinstance(arg, ex.Object))
