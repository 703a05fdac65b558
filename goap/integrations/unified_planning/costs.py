"""Problems for costs that may be negative, which goap's are not.

A search reports a negative cost only if it tries the step. It could call a plan optimal and never
have seen the discount that lies further on, so their absence needs a proof of its own.
"""

from __future__ import annotations

from dataclasses import replace

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.integrations.unified_planning.objectives import ZERO, Costs, changing_names
from goap.planning.compilations.variants import with_state
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import Effect, Problem


def doubtful(problem: Problem, costs: Costs) -> Costs:
    """Those that it takes more than a look to tell from negative ones."""
    changing = changing_names(problem)
    harmless = {
        name
        for name, table in problem.state.items()
        if name not in changing
        and all(isinstance(value, str) or value >= 0 for value in table.entries.values())
        and (isinstance(table.default, str | None) or table.default >= 0)
    }
    return {name: cost for name, cost in costs.items() if not _is_never_negative(cost, harmless)}


def priced(problem: Problem, costs: Costs, in_doubt: Costs) -> Problem:
    """With these costs, except that a negative one is 0."""
    raised = {name: ex.Arithmetic("max", (cost, ZERO)) for name, cost in in_doubt.items()}
    costs = {**costs, **raised}
    actions = {name: replace(action, cost=costs[name]) for name, action in problem.actions.items()}
    return replace(problem, actions=FrozenDict(actions))


def taking_a_negative_step(problem: Problem, in_doubt: Costs) -> Problem:
    """A problem that is unsolvable if no step can ever cost less than nothing."""
    flag, actions = ex.Read(hidden("negative step")), dict(problem.actions)
    for name, cost in in_doubt.items():
        effect = Effect(flag, "=", ex.TRUE, ex.Compare("<", cost, ZERO))
        actions[name] = replace(actions[name], effects=(*actions[name].effects, effect))
    return replace(with_state(problem, flag.name, False), actions=FrozenDict(actions), goal=flag)


def _is_never_negative(cost: Expression, harmless: set[str]) -> bool:
    match cost:
        case ex.Number():
            return cost.value >= 0
        case ex.Read():
            return cost.name in harmless
        case ex.Arithmetic("+" | "*" | "/", operands):
            return all(_is_never_negative(operand, harmless) for operand in operands)
    return False
