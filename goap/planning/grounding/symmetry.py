"""Finds objects that the problem cannot tell apart (Fox and Long, 1999).

Two are interchangeable if they have the same types, no rule names them, and swapping them leaves
the initial state and the goal as they were. Grounding then treats them alike too. A callable may
tell any two apart, so a problem that has one has no such objects.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.layout import Layout
from goap.planning.grounding.numerics import ANY_DENOMINATOR
from goap.planning.grounding.operators import StepNames
from goap.planning.grounding.task import Lists, lists_of
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ANY_OBJECT, BOOL, Problem

_SELF = "\0"


class Symmetries(NamedTuple):
    """The classes of interchangeable objects, as arrays. A member is an object in such a class.

    A probe reads the state: a fact, or else `~word` for a word of a number.
    """

    class_start: Ints
    """Members are numbered a class at a time."""
    probes: Lists
    """By member, of what involves no other of its class. Within a class they correspond."""
    ties: Lists
    """By member, the facts that involve another of its class."""
    action: Ints
    args: Lists
    """By operator: a member, or `~number` for any other object."""


def find_symmetries(
    layout: Layout, names: StepNames, original: Ints, meter: Meter
) -> Symmetries | None:
    classes = _interchangeable(layout.variables.problem, meter)
    class_of = {name: number for number, alike in enumerate(classes) for name in alike}
    probes: dict[str, dict[Hashable, int]] = {name: {} for name in class_of}
    ties: dict[str, list[int]] = {name: [] for name in class_of}
    unfit: set[int] = set()
    for key, objects, probe in _stored(layout) if classes else ():
        meter.check()
        involved = [name for name in dict.fromkeys(objects) if name in class_of]
        for name in involved:
            if sum(class_of[other] == class_of[name] for other in involved) == 1:
                probes[name][key, _seen_by(name, objects)] = probe
            elif probe < 0:
                unfit.add(class_of[name])
            else:
                ties[name].append(probe)
    kept = [
        members
        for number, members in enumerate(classes)
        if number not in unfit
        and all(probes[m].keys() == probes[members[0]].keys() for m in members)
    ]
    if not kept:
        return None
    members = [name for alike in kept for name in alike]
    aligned = [[probes[name][key] for key in probes[alike[0]]] for alike in kept for name in alike]
    action, args = names.arguments(original, {name: at for at, name in enumerate(members)})
    starts, tied = np.cumsum([0, *map(len, kept)]), [ties[name] for name in members]
    return Symmetries(starts, lists_of(aligned), lists_of(tied), action, args)


def _interchangeable(problem: Problem, meter: Meter) -> list[list[str]]:
    """Objects that stand in the same entries and goals. Two that share one never do."""
    roots = [*(it for it in problem.expressions() if it is not problem.goal)]
    nodes = [node for root in (*roots, problem.goal) for node in ex.walk(root)]
    if any(isinstance(node, ex.Callback) for node in nodes):
        return []
    named = {name for root in roots for name in _objects_in(root)}
    named |= {table.default for table in problem.state.values() if isinstance(table.default, str)}
    roles: dict[str, set[Hashable]] = {
        name: set() for name in problem.types[ANY_OBJECT].objects if name not in named
    }
    for kind in problem.types.values():
        for name in roles.keys() & problem.members[kind.name]:
            roles[name].add(kind.name)
    for table in problem.state.values():
        for args, value in table.entries.items():
            meter.check()
            objects, number = ((*args, value), None) if isinstance(value, str) else (args, value)
            for name in roles.keys() & objects if value != table.default else ():
                roles[name].add((table.name, _seen_by(name, objects), number))
    for goal in ex.conjuncts(problem.goal):
        for name in roles.keys() & _objects_in(goal):
            meter.check()
            roles[name].add(_with_self(goal, name))
    classes: dict[frozenset[Hashable], list[str]] = {}
    for name, role in roles.items():
        classes.setdefault(frozenset(role), []).append(name)
    return [members for members in classes.values() if len(members) > 1]


def _stored(layout: Layout) -> Iterator[tuple[Hashable, tuple[str, ...], int]]:
    """All that a state holds: what it is, the objects that it involves, and its probe."""
    variables, problem = layout.variables, layout.variables.problem
    for name in variables.first_row:
        if problem.state[name].type == BOOL:
            for args, fact in variables.true_facts(problem.state[name]).items():
                if layout.fact_mask[fact]:
                    yield name, args, fact
    for (name, args), facts in variables.objects.items():
        for value, fact in facts.items():
            if value is not None and layout.fact_mask[fact]:
                yield name, (*args, value), fact
    for (name, args), variable in variables.numbers.items():
        if (word := layout.number_word.get(variable)) is not None:
            scale = layout.scales[variable]
            for offset in range(2 if scale == ANY_DENOMINATOR else 1):
                yield (name, scale, offset), args, ~(word + offset)


def _seen_by(name: str, objects: tuple[str, ...]) -> tuple[str, ...]:
    return tuple([_SELF if other == name else other for other in objects])


def _objects_in(expression: ex.Expression) -> set[str]:
    return {node.name for node in ex.walk(expression) if isinstance(node, ex.Object)}


def _with_self(it: ex.Expression, name: str) -> ex.Expression:
    if isinstance(it, ex.Object) and it.name == name:
        return ex.Object(_SELF)
    return ex.map_children(it, lambda part: _with_self(part, name))
