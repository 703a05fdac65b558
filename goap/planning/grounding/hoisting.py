"""Turns an action's reads of object-valued state into hidden parameters.

`cost: dist[at[t], b]` becomes `cost: dist[a, b]` under the precondition `at[t] == a`. Each operator
then has a constant cost and plain effects, which heuristics see exactly.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from math import prod
from typing import TypeGuard

from goap.core.bookkeeping import hidden
from goap.planning.grounding.tables import Tables, is_plain
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import INT, NUMBER, ActionSchema, is_object_type

_MAX_COPIES = 1024
"""Each read multiplies the operators by its values; past this, it is left to a case split."""
MOST_FORMULAS = 3000
"""Operators with formulas on changing numbers are ground one by one, which is slow. Past so many, a
read that only picks numbers from tables is left to the search, which looks them up."""


def hoist(action: ActionSchema, tables: Tables) -> ActionSchema:
    if not tables.has_objects:
        return action
    hoister = _Hoister(tables, action)
    kept, others = [], []
    for part in ex.conjuncts(action.precondition):
        read, term = tables.as_value_test(part) or (None, None)
        if read and term and read not in hoister.stand_ins:
            hoister.stand_ins[read] = term
            kept.append(part)
        else:
            others.append(part)
    # The first pass chooses the reads, so that the second replaces every mention of them.
    rest = replace(action, precondition=ex.conjunction(others))
    hoister.rewrite_action(rest)
    rest = hoister.rewrite_action(rest)
    return replace(
        rest,
        parameters=(*action.parameters, *hoister.parameters),
        precondition=ex.conjunction([*kept, *hoister.definitions, rest.precondition]),
    )


class _Hoister:
    """Rewrites one action, and collects the parameters and preconditions that this adds."""

    def __init__(self, tables: Tables, action: ActionSchema) -> None:
        self.tables, self.action = tables, action
        self.stand_ins: dict[ex.Read, Expression] = {}
        self.parameters: list[Parameter] = []
        self.definitions: list[Expression] = []
        self.copies = 1

    def rewrite_action(self, action: ActionSchema) -> ActionSchema:
        cost = self.rewrite(action.cost, frozenset())
        effects = []
        for effect in action.effects:
            inner = frozenset(parameter.name for parameter in effect.parameters)
            effects.append(effect.map(partial(self.rewrite, inner=inner)))
        precondition = self.rewrite(action.precondition, frozenset())
        if action.duration and action.at_start is not None:
            action = replace(action, duration=self.rewrite(action.duration, frozenset()))
        return replace(action, precondition=precondition, effects=tuple(effects), cost=cost)

    def rewrite(
        self, expression: Expression, inner: frozenset[str], new: bool = True
    ) -> Expression:
        """`inner` are the variables bound inside the action, which a parameter cannot depend on."""
        if isinstance(expression, ex.Aggregate):
            inner = inner | {parameter.name for parameter in expression.parameters}
        if isinstance(expression, ex.Compare):
            # A read that is compared with a plain term is a fact already.
            left = self.rewrite(expression.left, inner, new=not is_plain(expression.right))
            right = self.rewrite(expression.right, inner, new=not is_plain(left))
            return replace(expression, left=left, right=right)
        result = ex.map_children(expression, lambda child: self.rewrite(child, inner))
        if not isinstance(result, ex.Read) or not inner.isdisjoint(ex.free_variables(result)):
            return result
        if new and result not in self.stand_ins:
            self._add_parameter(result)
        stand_in = self.stand_ins.get(result, result)
        return stand_in if inner.isdisjoint(ex.free_variables(stand_in)) else result

    def _add_parameter(self, read: ex.Read) -> None:
        problem = self.tables.problem
        table = problem.state.get(read.name)
        if table is None or not is_object_type(table.type) or not self.tables.is_total(table):
            return
        if not all(map(is_plain, read.args)):
            return
        if read.name in problem.changing:
            copies = self.copies * len(problem.types[table.type].objects)
            if (self.copies > 1 and copies > _MAX_COPIES) or self._is_too_slow(read, copies):
                return
            self.copies = copies
        variable = ex.Variable(hidden(str(len(self.parameters))))
        self.parameters.append(Parameter(variable.name, table.type))
        self.definitions.append(ex.Compare("==", read, variable))
        self.stand_ins[read] = variable

    def _is_too_slow(self, read: ex.Read, copies: int) -> bool:
        problem, action = self.tables.problem, self.action
        size = copies * prod(len(problem.types[kind].objects) for _, kind in action.parameters)
        if size <= MOST_FORMULAS or problem.timing:
            return False

        def is_number(part: Expression) -> TypeGuard[ex.Read]:
            return isinstance(part, ex.Read) and problem.value_type(part.name) in (INT, NUMBER)

        def narrows(part: Expression) -> bool:
            """As `road[at, to]` or `km[at, to] > 0` may, so that few of the copies are reached."""
            if isinstance(part, ex.Compare) and isinstance(part.right, ex.Number):
                return is_number(part.left) and read in part.left.args
            return isinstance(part, ex.Read) and not is_number(part) and read in part.args

        values = (part for effect in action.effects for part in (effect.target, effect.value))
        parts = [it for root in (action.precondition, action.cost, *values) for it in ex.walk(root)]
        has_formulas = any(is_number(it) and it.name in problem.changing for it in parts)
        return has_formulas and not any(map(narrows, parts))
