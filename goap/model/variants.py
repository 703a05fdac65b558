"""Problems made from another, so that a question about it becomes a search for a plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from goap.model import expressions as ex
from goap.model.expressions import Expression, Value
from goap.model.frozen import FrozenDict
from goap.model.plan import Step
from goap.model.problem import BOOL, INT, UNIT_COST, ActionSchema, Effect, Problem, StateTable

ANY = "*"
"""In a pattern, which is a step that may stand for many."""
_HIDDEN = "\0"
"""Starts the names of bookkeeping. No file can have it, so they clash with none."""


def hidden(name: str) -> str:
    return _HIDDEN + name


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN)


def starting_from(problem: Problem, values: Mapping[tuple[str, tuple[str, ...]], Value]) -> Problem:
    changed: dict[str, dict[tuple[str, ...], Value]] = {}
    for (name, args), value in values.items():
        if name not in changed:
            changed[name] = dict(problem.state[name].entries)
        changed[name][args] = value
    tables = {n: replace(problem.state[n], entries=FrozenDict(its)) for n, its in changed.items()}
    return replace(problem, state=FrozenDict(problem.state | tables))


def counting_steps(problem: Problem) -> Problem:
    """Its cheapest plan is a shortest one."""
    actions = {name: replace(its, cost=UNIT_COST) for name, its in problem.actions.items()}
    return replace(problem, actions=FrozenDict(actions), soft_goals=FrozenDict())


def without_constraints(problem: Problem, names: Iterable[str]) -> Problem:
    gone = set(names)
    kept = {name: its for name, its in problem.constraints.items() if name not in gone}
    return replace(problem, constraints=FrozenDict(kept))


def takes(action: ActionSchema, args: Sequence[str]) -> Expression:
    """True in those of the action's steps that have these arguments."""
    pairs = zip(action.parameters, args, strict=False)
    return ex.conjunction(
        ex.Compare("==", ex.Variable(p.name), ex.Object(arg)) for p, arg in pairs if arg != ANY
    )


def with_state(problem: Problem, name: str, start: bool | int, *subscripts: str) -> Problem:
    kind = BOOL if isinstance(start, bool) else INT
    table = StateTable(name, subscripts, kind, start, FrozenDict())
    return replace(problem, state=FrozenDict(problem.state | {name: table}))


def with_effect(problem: Problem, action: str, effect: Effect) -> Problem:
    old = problem.actions[action]
    new = replace(old, effects=(*old.effects, effect))
    return replace(problem, actions=FrozenDict(problem.actions | {action: new}))


def noting(problem: Problem, patterns: Iterable[Step]) -> tuple[Problem, Expression]:
    """The problem with a flag that any such step raises, and that flag."""
    flag = ex.Read(hidden("taken"))
    problem = with_state(problem, flag.name, False)
    for pattern in patterns:
        is_meant = takes(problem.actions[pattern.action], pattern.args)
        problem = with_effect(problem, pattern.action, Effect(flag, "=", ex.TRUE, is_meant))
    return problem, flag
