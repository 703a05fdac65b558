"""Reads the goal, whose preferences (PDDL 3) become soft goals that the metric prices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_PREFERENCES, MAX_STEP_COST
from goap.core.numbers import Exact, simplest
from goap.io.notes import note
from goap.planning.formats.pddl.definitions import Definition
from goap.planning.formats.pddl.formulas import PddlScope, read_condition, violations_of
from goap.planning.formats.pddl.syntax import Group, SExpression, flatten
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import Problem, SoftGoal

_ANONYMOUS, _FORM = "with no name", "(preference NAME CONDITION)"


class Preference(NamedTuple):
    """A preference of the goal, with the variables of the `forall`s around it."""

    name: str
    parameters: tuple[Parameter, ...]
    condition: Expression
    place: Place


def read_goal(problem: Definition, scope: PddlScope) -> tuple[Expression, list[Preference]]:
    for section in problem.sections(":goal"):
        if len(section.rest) > 1:
            raise section.rest[1].error(":goal takes one condition; join several with (and ...)")
        preferences: list[Preference] = []
        hard = _hard_part(section.rest[0], scope, (), preferences) if section.rest else ex.TRUE
        return hard, preferences
    raise problem.node.error("the problem has no :goal")


def _hard_part(
    node: SExpression, scope: PddlScope, loops: tuple[Parameter, ...], found: list[Preference]
) -> Expression:
    group = node.as_group("a condition in brackets")
    if group.head == "and":
        inner = scope.deeper(group)
        parts = [_hard_part(part, inner, loops, found) for part in flatten(group.rest, "and")]
        return ex.conjunction(parts, group.place)
    if group.head == "forall":
        inner, parameters, body = scope.quantify(group)
        count, hard = len(found), _hard_part(body, inner, loops + parameters, found)
        is_idle = not parameters or (hard == ex.TRUE and len(found) > count)
        return hard if is_idle else ex.Aggregate("all", parameters, hard, place=group.place)
    if group.head != "preference" or group.head in scope.vocabulary.predicates:
        return read_condition(group, scope)
    *named, body = group.operands(1 + (len(group.rest) > 1), _FORM)
    if not isinstance(body, Group):
        raise group.error(f"this preference has no condition; write {_FORM}")
    name = named[0].as_word("the preference's name").text if named else _ANONYMOUS
    found.append(Preference(name, loops, read_condition(body, scope.deeper(group)), group.place))
    return ex.TRUE


def soft_goals(
    preferences: list[Preference], weights: Mapping[Expression, Exact], problem: Problem
) -> Iterator[SoftGoal]:
    """One for each binding of each preference, worth its weight in the metric to minimize."""
    count, names = 0, Counter[str]()
    for name, parameters, condition, place in preferences:
        worth = simplest(weights.get(violations_of(name), 0))
        if worth < 0:
            raise InputError(f"the metric rewards breaking the preference {name}", place)
        if worth > MAX_STEP_COST:
            reason = f"the weight of the preference {name} may not exceed {MAX_STEP_COST:,}"
            raise InputError(reason, place)
        if not worth:
            note(f"the metric gives the preference {name} no weight, so it is ignored", place)
            continue
        domains = [problem.types[kind].objects for _, kind in parameters]
        if (count := count + prod(map(len, domains))) > MAX_PREFERENCES:
            raise InputError(
                f"there are more preferences than the limit of {MAX_PREFERENCES:,}", place
            )
        for objects in product(*domains):
            names[label := " ".join((name, *objects))] += 1
            bound = ex.bind(condition, dict(zip(dict(parameters), objects, strict=True)))
            suffix = f" ({names[label]})" if names[label] > 1 else ""
            yield SoftGoal(label + suffix, bound, worth, place=place)
