"""Statements about a domain's problem: `CONDITION`, `always: CONDITION`, `never: (STEP)`,
`deadline: TIME` and `objective: MEASURES`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Literal, NamedTuple

from goap.core.amendments import PLACE, LooseningError, Proposal
from goap.core.errors import InputError, Place, shorten, unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, format_number
from goap.core.plan import Step, parse_step
from goap.io.documents.nodes import Scalar
from goap.planning.compilations.variants import takes
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.formats.domain.effects import compile_effects
from goap.planning.formats.domain.patterns import read_pattern
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.timing import read_objective, read_time
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import (
    BOOL,
    ActionSchema,
    Constraint,
    Derived,
    Problem,
    Timing,
    Weights,
)
from goap.planning.model.rendering import render

RULED_OUT = "ruled out by the request"
"""A fact that is always true, so that a failed precondition says where it came from."""
_PREFIX = re.compile(r"\s*(always|never|deadline|objective)\s*:", re.IGNORECASE)


class Wish(NamedTuple):
    """One parsed statement: a goal, a constraint, a forbidden step, a deadline or an objective."""

    kind: Literal["end", "always", "never", "deadline", "objective"]
    condition: Expression = ex.TRUE
    step: Step | None = None
    deadline: Exact | None = None
    objective: tuple[Weights, ...] = ()

    def __str__(self) -> str:
        if self.deadline is not None:
            return f"deadline: {format_number(self.deadline)}"
        if self.objective:
            return f"objective: {' then '.join(map(str, self.objective))}"
        body = str(self.step) if self.step else render(self.condition)
        return body if self.kind == "end" else f"{self.kind}: {body}"


def read_wish(problem: Problem, text: str) -> Wish:
    prefix = _PREFIX.match(text)
    body = text[prefix.end() :] if prefix else text
    if prefix and prefix[1].lower() == "never":
        return Wish("never", step=_barred(problem, body))
    if prefix and prefix[1].lower() != "always":
        return _about_time(problem, prefix[1].lower(), Scalar(body, body, PLACE))
    condition = parse_condition(problem, body.strip(), PLACE)
    if not any(isinstance(part, ex.Read) for part in ex.walk(condition)):
        raise InputError(f"`{shorten(body.strip(), 80)}` says nothing about the state", PLACE)
    return Wish("always" if prefix else "end", condition)


def with_wishes(problem: Problem, wishes: list[Wish]) -> Problem:
    """Those for the end replace the goal. With none of them it stays."""
    goals = [wish.condition for wish in wishes if wish.kind == "end"]
    constraints, actions = dict(problem.constraints), dict(problem.actions)
    derived, timing = dict(problem.derived), problem.timing
    for wish in wishes:
        if wish.objective:
            timing = replace(timing or Timing(), objective=wish.objective)
        elif wish.deadline is not None:
            timing = timing or Timing()
            if timing.deadline is None or wish.deadline < timing.deadline:
                timing = replace(timing, deadline=wish.deadline)
        elif wish.kind == "always":
            name = next(free for n in count(1) if (free := f"request {n}") not in constraints)
            constraints[name] = Constraint(name, wish.condition, place=PLACE)
        elif wish.step:
            derived[RULED_OUT] = Derived(RULED_OUT, (), BOOL, ex.TRUE)
            actions[wish.step.action] = _barring(actions[wish.step.action], wish.step)
    return replace(
        problem,
        goal=ex.conjunction(goals, PLACE) if goals else problem.goal,
        constraints=FrozenDict(constraints),
        actions=FrozenDict(actions),
        derived=FrozenDict(derived),
        timing=timing,
    )


def with_proposals(problem: Problem, proposals: Iterable[Proposal]) -> Problem:
    actions, scope = dict(problem.actions), Scope(Vocabulary.of(problem))
    for name, description, pre, effect, cost in proposals:
        place = Place(path=f"the proposal {name!r}")
        if name in actions:
            raise InputError("there is already an action of that name", place)
        actions[name] = ActionSchema(
            name,
            (),
            ex.conjunction(parse_condition(problem, text, place) for text in pre),
            compile_effects([Scalar(effect, effect, place)], scope),
            ex.Number(cost),
            description,
            place,
        )
    return replace(problem, actions=FrozenDict(actions))


def takes_times(problem: Problem) -> bool:
    """Whether it can be given a deadline or an objective."""
    return problem.has_durations and not (problem.unknown or problem.trajectory)


def _about_time(problem: Problem, kind: str, written: Scalar) -> Wish:
    if not takes_times(problem):
        needs = "durations, and neither `unknown` entries nor constraints on the order of things"
        raise InputError(f"for `{kind}`, a domain has {needs}", PLACE)
    if kind == "objective":
        return Wish("objective", objective=read_objective(written, problem))
    timing = problem.timing or Timing()
    deadline = read_time(written, timing.clock)
    if timing.deadline is not None and deadline > timing.deadline:
        reason = f"the domain's own deadline is {timing.text(timing.deadline)}"
        raise LooseningError(f"{reason}, and a request cannot put it off", PLACE)
    return Wish("deadline", deadline=deadline)


def _barred(problem: Problem, text: str) -> Step:
    action = parse_step(text, PLACE).action
    if action not in problem.actions:
        hint = "; for a state, write `always: not ...`"
        raise InputError(unknown("action", action, problem.actions) + hint, PLACE)
    return read_pattern(problem, text, PLACE)


def _barring(action: ActionSchema, pattern: Step) -> ActionSchema:
    bar = ex.Not(ex.conjunction([ex.Read(RULED_OUT), takes(action, pattern.args)]), place=PLACE)
    both = ex.conjunction([bar, action.precondition], action.precondition.place)
    return replace(action, precondition=both)
