"""Compiles a problem's properties, scenarios and ranges, which only tests and lints read."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from goap.core.errors import InputError, Place
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_MAGNITUDE
from goap.core.numbers import Exact, parse_decimal
from goap.core.plan import Step, WrittenStep, parse_step
from goap.io.documents.nodes import (
    Node,
    Pairs,
    Scalar,
    amount_of,
    expected,
    is_empty,
    items_of,
    name_of,
    truth_of,
)
from goap.planning.compilations.knowledge import as_tested
from goap.planning.formats.domain.conditions import clauses_of, compile_condition, refuse_callables
from goap.planning.formats.domain.documents import PropertySection, ScenarioSection
from goap.planning.formats.domain.initial import with_initial
from goap.planning.formats.domain.outline import KINDS, is_over_time
from goap.planning.formats.domain.patterns import read_pattern
from goap.planning.formats.domain.ranges import Range, read_ranges
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.timing import read_time
from goap.planning.formats.domain.trajectories import read_over_time
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.model.trajectories import TrajectoryConstraint
from goap.planning.validate.replay import resolve

_START = re.compile(r"([^(]+): *(?=\()")
_LENGTH = re.compile(r"(?<=\)) *\[(\d{1,15}(?:\.\d{1,15})?)\](?: ;.*)?$")
"""What stands before and after a step of a timed plan."""


class Property(NamedTuple):
    """A named claim about all states or all plans."""

    name: str
    kind: Literal["always", "at_end", "order", "no_dead_ends", "over_time"]
    place: Place
    condition: ex.Expression = ex.TRUE
    order: StepOrder | None = None
    rule: TrajectoryConstraint | None = None

    @property
    def is_about_plans(self) -> bool:
        is_owed = self.rule is not None and self.rule.kind == "eventually"
        return is_owed or self.kind in ("at_end", "no_dead_ends")


class StepOrder(NamedTuple):
    """The claim that no step like `then` is taken before one like `first`."""

    first: Step
    then: Step
    variables: tuple[ex.Parameter, ...]


class Scenario(NamedTuple):
    """A problem, and what is expected of its plans."""

    name: str
    place: Place
    problem: Problem
    solvable: bool | None
    cost: Exact | None
    steps: tuple[Step, ...] | None
    allowed: tuple[Step, ...] | None
    forbidden: tuple[Step, ...] | None


class Claims(NamedTuple):
    """All that a domain file states for tests."""

    properties: list[Property]
    scenarios: list[Scenario]
    ranges: list[Range]


def claims_of(problem: Problem) -> Claims:
    if (written := problem.claims) is None:
        return Claims([], [], [])
    scope = Scope(Vocabulary.of(problem))
    return Claims(
        [_property(problem, scope, *pair) for pair in written.properties.values()],
        [_scenario(problem, scope, *pair) for pair in written.scenarios.values()],
        read_ranges(problem, written.ranges.values()),
    )


def read_order(problem: Problem, first: Scalar, then: Scalar, loop: Pairs | None) -> StepOrder:
    _, variables = Scope(Vocabulary.of(problem)).extended(loop)
    types = dict(variables)
    patterns = [read_pattern(problem, step.text, step.place, types) for step in (first, then)]
    for pattern, written in zip(patterns, (first, then), strict=True):
        parameters = problem.actions[pattern.action].parameters
        for arg, (_, taken) in zip(pattern.args, parameters, strict=True):
            if arg in types and problem.members[types[arg]].isdisjoint(problem.members[taken]):
                reason = f"{arg} is a {types[arg]}, and {pattern.action!r} takes a {taken} there"
                raise InputError(reason, written.place)
    if unused := [name for name in types if name not in patterns[1].args]:
        raise InputError(f"`then` does not use the variable {unused[0]!r}", then.place)
    return StepOrder(patterns[0], patterns[1], variables)


def property_section(key: Scalar, node: Node) -> PropertySection:
    """With the short form written out, and just one claim in it."""
    if is_empty(node):
        raise InputError(f"property {key.text!r} is empty; are its keys indented?", key.place)
    own_keys = PropertySection.keys.keys() - {*KINDS, "after"}
    if not isinstance(node, Pairs) or not (node.by_key.keys() & own_keys or is_over_time(node)):
        return PropertySection.of({"always": node})
    section = PropertySection.read(node, f"property {key.text!r}")
    over_time = section.given & {*KINDS, "after"}
    is_order = section.first or section.then or (section.loop and not over_time)
    claims = section.always, section.at_end, is_order, section.no_dead_ends, over_time
    if sum(map(bool, claims)) != 1 or (is_order and not (section.first and section.then)):
        reason = "a property has one of `always`, `at_end`, `no_dead_ends`, or `first` with `then`"
        reason += "; or of `never`, `only`, `at_most_once` and `eventually`"
        raise InputError(reason, key.place)
    if section.no_dead_ends and not truth_of(section.no_dead_ends):
        raise InputError("`no_dead_ends: false` would claim nothing", section.no_dead_ends.place)
    return section


def condition_of(node: Node | None, scope: Scope) -> ex.Expression:
    clauses = clauses_of(node)
    refuse_callables(clauses, "a property")
    if not clauses and node is not None:
        raise expected("a condition", node)
    return compile_condition(clauses, scope)


def _property(problem: Problem, scope: Scope, key: Scalar, node: Node) -> Property:
    section = property_section(key, node)
    if section.first and section.then:
        order = read_order(problem, section.first, section.then, section.loop)
        return Property(key.text, "order", key.place, order=order)
    if not section.given.isdisjoint([*KINDS, "after"]):
        rule = read_over_time(problem, key.text, section, key.place)
        return Property(key.text, "over_time", key.place, ex.TRUE, rule=rule)
    if section.no_dead_ends:
        return Property(key.text, "no_dead_ends", key.place)
    condition = condition_of(section.always or section.at_end, scope)
    return Property(key.text, "always" if section.always else "at_end", key.place, condition)


def _scenario(problem: Problem, scope: Scope, key: Scalar, node: Node) -> Scenario:
    section = ScenarioSection.read(node, f"scenario {key.text!r}")
    for name in section.given:
        if getattr(section, name) is None:
            raise InputError(f"the `{name}` of {key.text!r} is empty", key.place)
    if section.init:
        problem = with_initial(problem, section.init)
    if section.goal:
        problem = replace(problem, goal=compile_condition(clauses_of(section.goal), scope))
    solvable = truth_of(section.solvable) if section.solvable else None
    cost = amount_of(section.cost, MAX_MAGNITUDE) if section.cost else None
    steps = _steps(problem, section.steps)
    answered = as_tested(problem)
    allowed, forbidden = _steps(answered, section.allowed), _steps(answered, section.forbidden)
    if () in (allowed, forbidden):
        raise InputError("`allowed` and `forbidden` need at least one step", key.place)
    if cost is not None or steps is not None:
        if solvable is False:
            raise InputError("with `solvable: false` there is no cost and no steps", key.place)
        solvable = True
    if solvable is None and (section.goal or (allowed is None and forbidden is None)):
        solvable = True
    return Scenario(key.text, key.place, problem, solvable, cost, steps, allowed, forbidden)


def _steps(problem: Problem, node: Node | None) -> tuple[Step, ...] | None:
    """A misspelt step must not pass for one that is forbidden."""
    steps = []
    for item in items_of(node):
        text = name_of(item, "a step like (action arg ...)")
        start = _START.match(text) if problem.timing else None
        written = _LENGTH.sub("", text[start.end() :]) if start else text
        try:
            action, bindings = resolve(problem, parse_step(written, item.place))
        except InputError as error:
            raise InputError(error.reason, item.place) from None
        step = Step(action.name, tuple(bindings.values()))
        if start and problem.timing:
            time = read_time(Scalar(start[1], start[1], item.place), problem.timing.clock)
            fields: dict[str, Any] = {"start": time}
            if length := _LENGTH.search(text):
                fields["end"] = time + parse_decimal(length[1])
            step = WrittenStep(step.action, step.args, fields=FrozenDict(fields))
        steps.append(step)
    return None if node is None else tuple(steps)
