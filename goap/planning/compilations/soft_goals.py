"""Compiles soft goals away, after Keyder and Geffner (JAIR 2009).

A plan ends by paying for those that it does without. The conditions stay in the goal, and in no
precondition, so that one which reads an unset value is merely not met.
"""

from __future__ import annotations

from dataclasses import replace

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.planning.compilations.variants import with_state
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Effect, Problem

_IS_OVER = ex.Read(hidden("is over"))


def with_hard_goals_only(problem: Problem) -> Problem:
    if not problem.soft_goals:
        return problem
    paid = [ex.Read(hidden(f"paid {name}")) for name in problem.soft_goals]
    unpaid = [ex.Not(flag) for flag in paid]
    problem = with_state(problem, _IS_OVER.name, False)
    actions = {
        name: replace(action, precondition=ex.conjunction([ex.Not(_IS_OVER), action.precondition]))
        for name, action in problem.actions.items()
    }
    goals = [problem.goal]
    for number, (flag, goal) in enumerate(zip(paid, problem.soft_goals.values(), strict=True)):
        problem, name = with_state(problem, flag.name, False), hidden(f"forgo {goal.name}")
        in_turn = ex.conjunction(unpaid[number:])
        effects = Effect(flag, "=", ex.TRUE), Effect(_IS_OVER, "=", ex.TRUE)
        actions[name] = ActionSchema(name, (), in_turn, effects, ex.Number(goal.worth))
        goals.append(ex.Or((flag, goal.condition)))
    whole = ex.conjunction(goals, problem.goal.place)
    return replace(problem, actions=FrozenDict(actions), goal=whole, soft_goals=FrozenDict())
