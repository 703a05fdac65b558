"""Problems in which some entries start with no value.

In the library, whether a guard protects a read of such an entry depends on what its simplifier can
see. So here a condition or an effect needs a value in every entry that it mentions. A plan that
keeps to that is valid there too, but one that does not may be, so nothing is proven.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, ActionSchema, Effect, Problem, StateTable


class UnsetValues:
    """Gives each of these tables a default, and a table that says which entries have a value."""

    def __init__(self, names: Iterable[str]) -> None:
        self._flags: Mapping[str, str] = {name: hidden(f"{name} is set") for name in names}

    def guarded(self, problem: Problem) -> Problem:
        state = dict(problem.state)
        for name, flag in self._flags.items():
            table = state[name]
            entries: FrozenDict[tuple[str, ...], Value] = FrozenDict(
                dict.fromkeys(table.entries, True)
            )
            state[flag] = StateTable(flag, table.subscripts, BOOL, False, entries)
            kind = problem.types.get(table.type)
            default = next(iter(kind.objects), None) if kind else False if table.type == BOOL else 0
            state[name] = replace(table, default=default)
        actions = {name: self._action(action) for name, action in problem.actions.items()}
        constraints = {
            name: replace(rule, condition=self._with_guards(rule.condition))
            if not name.startswith("bounds of ") or not self._mentions(rule.condition)
            else replace(rule, condition=self._where_set(rule.condition))
            for name, rule in problem.constraints.items()
        }
        events = (it._replace(effects=self._noting(it.effects)) for it in problem.timeline)
        return replace(
            problem,
            state=FrozenDict(state),
            actions=FrozenDict(actions),
            constraints=FrozenDict(constraints),
            goal=self._with_guards(problem.goal),
            timing=problem.timing and replace(problem.timing, timeline=tuple(events)),
        )

    def _action(self, action: ActionSchema) -> ActionSchema:
        first = action.effects if action.at_start is None else action.at_start
        numbers = filter(None, (action.cost, action.duration, action.longest))
        before = [*self._needs(first), *(it for number in numbers for it in self._guards(number))]
        after = () if action.at_start is None else self._needs(action.effects)
        return replace(
            action,
            precondition=ex.conjunction([self._with_guards(action.precondition), *before]),
            during=self._with_guards(action.during),
            at_end=ex.conjunction([self._with_guards(action.at_end), *after]),
            at_start=action.at_start and self._noting(action.at_start),
            effects=self._noting(action.effects),
        )

    def _needs(self, effects: Iterable[Effect]) -> Iterator[Expression]:
        for effect in effects:
            read = effect.target.args if effect.operation == "=" else (effect.target,)
            for part in effect.value, effect.condition, *read:
                yield from (_for_all(effect.parameters, guard) for guard in self._guards(part))

    def _noting(self, effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        notes = (
            replace(effect, target=self._flag(effect.target), value=ex.TRUE)
            for effect in effects
            if effect.target.name in self._flags and effect.operation == "="
        )
        return (*effects, *notes)

    def _with_guards(self, condition: Expression) -> Expression:
        return ex.conjunction([*self._guards(condition), condition])

    def _where_set(self, bounds: Expression) -> Expression:
        """The stand-in for no value need not be within a fluent's bounds."""
        if isinstance(bounds, ex.Aggregate):
            return replace(bounds, body=self._where_set(bounds.body))
        return ex.Or((ex.Not(ex.conjunction(self._guards(bounds))), bounds))

    def _mentions(self, expression: Expression) -> bool:
        return any(read.name in self._flags for read in ex.reads(expression))

    def _guards(self, expression: Expression) -> Iterator[Expression]:
        inner = (guard for part in ex.children(expression) for guard in self._guards(part))
        loop = expression.parameters if isinstance(expression, ex.Aggregate) else ()
        yield from (_for_all(loop, guard) for guard in inner)
        if isinstance(expression, ex.Read) and expression.name in self._flags:
            yield self._flag(expression)

    def _flag(self, read: ex.Read) -> ex.Read:
        return ex.Read(self._flags[read.name], read.args)


def _for_all(loop: tuple[ex.Parameter, ...], condition: Expression) -> Expression:
    return ex.Aggregate("all", loop, condition) if loop else condition
