"""The library's quality metrics, each as a loss that a better plan makes smaller.

goap adds up costs that are never negative, so each metric also says how near those can come.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, simplest
from goap.core.plan import Step
from goap.planning.compilations.aliasing import same_entry
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ActionSchema, Problem, SoftGoal
from goap.planning.validate.replay import resolve
from goap.planning.validate.state import State
from goap.planning.validate.transition import successor

ZERO = ex.Number(0)
Costs: TypeAlias = Mapping[str, Expression]
"""What a step of each action adds to the loss. It may be negative."""


@dataclass(frozen=True)
class StepCosts:
    """A metric that sums a cost for each step."""

    by_action: Costs
    sign: int = 1
    """The metric's value is the loss times this."""

    def read_at_the_end(self) -> list[Expression]:
        return []

    def loss(self, problem: Problem, steps: Iterable[Step]) -> Exact:
        state, costs = State(problem), []
        for step in steps:
            action, bindings = resolve(problem, step)
            costs.append(state.number(self.by_action[action.name], bindings))
            state = successor(state, action, bindings)
        return simplest(sum(costs))

    def costs(self, problem: Problem) -> Costs:
        return self.by_action


@dataclass(frozen=True)
class Gains:
    """An oversubscription metric: the sum of the gains of the goals that hold at the end."""

    goals: Sequence[tuple[Expression, Exact]]
    sign: int = -1

    def read_at_the_end(self) -> list[Expression]:
        return [condition for condition, _ in self.goals]

    def loss(self, problem: Problem, steps: Iterable[Step]) -> Exact:
        state = _final_state(problem, steps)
        return -simplest(sum(gain for goal, gain in self.goals if state.evaluate(goal, {})))

    def costs(self, problem: Problem) -> Costs:
        return dict.fromkeys(problem.actions, ZERO)

    def soft_goals(self) -> FrozenDict[str, SoftGoal]:
        """A negative gain is a reward for the opposite."""
        goals = [
            SoftGoal(f"gain {number}", goal if gain > 0 else ex.Not(goal), max(gain, -gain))
            for number, (goal, gain) in enumerate(self.goals, 1)
            if gain
        ]
        return FrozenDict({goal.name: goal for goal in goals})


@dataclass(frozen=True)
class FinalValue:
    """A metric that is the value of an expression in the last state."""

    expression: Expression
    """The loss, in the last state."""
    sign: int

    def read_at_the_end(self) -> list[Expression]:
        return [self.expression]

    def loss(self, problem: Problem, steps: Iterable[Step]) -> Exact:
        return _final_state(problem, steps).number(self.expression, {})

    def costs(self, problem: Problem) -> Costs | None:
        """Only for a linear expression, of fluents that steps increase and decrease."""
        terms = _terms(self.expression, changing_names(problem))
        if terms is None:
            return None
        effects = [effect for action in problem.actions.values() for effect in action.effects]
        assigned = {effect.target.name for effect in effects if effect.operation == "="}
        if any(read.name in assigned for read, _ in terms):
            return None
        return {name: _change(action, terms) for name, action in problem.actions.items()}

    def below(self, problem: Problem, loss: Exact) -> Problem:
        """The problem of ending with a smaller loss than this."""
        better = ex.Compare("<", self.expression, ex.Number(loss))
        return replace(problem, goal=ex.conjunction([problem.goal, better]))


Objective: TypeAlias = StepCosts | Gains | FinalValue
_Terms: TypeAlias = list[tuple[ex.Read, tuple[Expression, ...]]]
"""The entries in a sum that can change, each with the fixed factors of its weight."""


def changing_names(problem: Problem) -> set[str]:
    return {effect.target.name for action in problem.actions.values() for effect in action.effects}


def _final_state(problem: Problem, steps: Iterable[Step]) -> State:
    state = State(problem)
    for step in steps:
        state = successor(state, *resolve(problem, step))
    return state


def _terms(expression: Expression, changing: set[str]) -> _Terms | None:
    def is_fixed(part: Expression) -> bool:
        return changing.isdisjoint(node.name for node in ex.walk(part) if isinstance(node, ex.Read))

    terms: _Terms = []
    pending: list[tuple[Expression, tuple[Expression, ...]]] = [(expression, ())]
    while pending:
        part, factors = pending.pop()
        match part:
            case _ if is_fixed(part):
                pass
            case ex.Read() if all(map(is_fixed, part.args)):
                terms.append((part, factors))
            case ex.Arithmetic("+", operands):
                pending += [(operand, factors) for operand in operands]
            case ex.Arithmetic("-", (left, right)):
                pending += [(left, factors), (right, (*factors, ex.Number(-1)))]
            case ex.Arithmetic("/", (left, ex.Number(divisor))) if divisor:
                pending.append((left, (*factors, ex.Number(simplest(Fraction(1, divisor))))))
            case ex.Arithmetic("*", operands) if sum(map(is_fixed, operands)) == len(operands) - 1:
                *fixed, moving = sorted(operands, key=is_fixed, reverse=True)
                pending.append((moving, (*factors, *fixed)))
            case _:
                return None
    return terms


def _change(action: ActionSchema, terms: _Terms) -> Expression:
    parts: list[Expression] = []
    for read, factors in terms:
        for effect in action.effects:
            if effect.target.name != read.name:
                continue
            value = ex.Arithmetic("*", (*factors, effect.value)) if factors else effect.value
            where = ex.conjunction([same_entry(effect.target, read), effect.condition])
            if effect.parameters:
                parts.append(ex.Aggregate("sum", effect.parameters, value, where))
            else:
                parts.append(value if where == ex.TRUE else ex.Conditional(where, value, ZERO))
    return ex.Arithmetic("+", tuple(parts)) if len(parts) > 1 else next(iter(parts), ZERO)
