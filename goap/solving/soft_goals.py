"""Compiles soft goals away (Keyder and Geffner, JAIR 2009).

A plan ends by settling each in turn: for nothing if it holds, and else for its worth.
"""

from __future__ import annotations

from dataclasses import replace

from goap.model import expressions as ex
from goap.model.frozen import FrozenDict
from goap.model.problem import ActionSchema, Effect, Problem
from goap.model.variants import hidden, with_state


def with_hard_goals_only(problem: Problem) -> Problem:
    if not problem.soft_goals:
        return problem
    settled = [ex.Read(hidden(f"settled {name}")) for name in problem.soft_goals]
    actions = {
        name: replace(its, precondition=ex.conjunction([ex.Not(settled[0]), its.precondition]))
        for name, its in problem.actions.items()
    }
    for number, goal in enumerate(problem.soft_goals.values()):
        flag = settled[number]
        problem = with_state(problem, flag.name, False)
        is_next = [*settled[:number][-1:], ex.Not(flag)]
        ways = {"collect": (goal.condition, 0), "forgo": (ex.Not(goal.condition), goal.worth)}
        for verb, (test, cost) in ways.items():
            name, effects = hidden(f"{verb} {goal.name}"), (Effect(flag, "=", ex.TRUE),)
            precondition = ex.conjunction([*is_next, test])
            actions[name] = ActionSchema(name, (), precondition, effects, ex.Number(cost))
    whole = ex.conjunction([problem.goal, settled[-1]], problem.goal.place)
    return replace(problem, actions=FrozenDict(actions), goal=whole, soft_goals=FrozenDict())
