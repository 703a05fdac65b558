"""Regression: what an expression will be after some effects, in terms of the state before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from goap.core.bookkeeping import hidden
from goap.planning.compilations.aliasing import renamed
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, ActionSchema, Effect, Problem, is_object_type


class NotRegressableError(Exception):
    """No expression says it, as for a callable or a derived value that the effects bear on."""


class Regression:
    """Rewrites expressions of one action to see through some of its effects."""

    def __init__(self, problem: Problem, action: ActionSchema, effects: Sequence[Effect]) -> None:
        self._problem, self._effects = problem, effects
        self._types = dict(action.parameters)
        self._written = {effect.target.name for effect in effects}
        self._fresh = count()

    def of(self, expression: Expression, types: Mapping[str, str] | None = None) -> Expression:
        """`types` are those of the variables that are bound around it, besides the action's."""
        types = {**self._types, **(types or {})}
        if isinstance(expression, ex.Aggregate):
            types |= dict(expression.parameters)
        if self._written.isdisjoint(self._problem.names_read([expression])):
            return expression
        if isinstance(expression, ex.Callback):
            raise NotRegressableError
        result = ex.map_children(expression, lambda part: self.of(part, types))
        if not isinstance(result, ex.Read):
            return result
        if derived := self._problem.derived.get(result.name):
            if not self._written.isdisjoint(self._problem.names_read([derived.body])):
                raise NotRegressableError
            return result
        return self._after(result, types)

    def followed_by(self, later: Sequence[Effect]) -> tuple[Effect, ...]:
        """Effects that do at once what these, and then the later ones, do in turn."""
        last = [e.map(lambda part, e=e: self.of(part, dict(e.parameters))) for e in later]  # type: ignore[misc]
        first = []
        for effect in self._effects:
            types = self._types | dict(effect.parameters)
            hits = list(self._hits(last, effect.target, types))
            if effect.operation == "=" and any(hit.operation == "+=" for hit in hits):
                raise NotRegressableError
            # Where one effect makes a boolean false and another makes it true, true wins anyway.
            if effect.value == ex.FALSE and all(isinstance(it.value, ex.Truth) for it in hits):
                hits = []
            undone = ex.either(*(_occurs(hit) for hit in hits if hit.operation == "="))
            if undone != ex.TRUE:
                first.append(
                    replace(effect, condition=ex.both(effect.condition, ex.negation(undone)))
                )
        return *first, *last

    def _after(self, read: ex.Read, types: Mapping[str, str]) -> Expression:
        hits, kind = (
            list(self._hits(self._effects, read, types)),
            self._problem.state[read.name].type,
        )
        if kind == BOOL:
            added = ex.either(*(_occurs(hit, hit.value) for hit in hits))
            deleted = ex.either(*(_occurs(hit, ex.negation(hit.value)) for hit in hits))
            return ex.either(added, ex.both(read, ex.negation(deleted)))
        value: Expression = read
        for hit in sorted(hits, key=lambda hit: hit.operation != "+="):
            if hit.parameters and is_object_type(kind):
                raise NotRegressableError
            amount = hit.value
            if hit.parameters:
                aggregator: ex.Aggregator = "sum" if hit.operation == "+=" else "max"
                amount = ex.Aggregate(aggregator, hit.parameters, amount, hit.condition)
            changed = ex.Arithmetic("+", (value, amount)) if hit.operation == "+=" else amount
            test = _occurs(hit)
            value = changed if test == ex.TRUE else ex.Conditional(test, changed, value)
        return value

    def _hits(
        self, effects: Iterable[Effect], read: ex.Read, types: Mapping[str, str]
    ) -> Iterator[Effect]:
        """Those that may write the entry, each under the condition that it does."""
        for effect in (effect for effect in effects if effect.target.name == read.name):
            names = {name: hidden(f"loop {next(self._fresh)}") for name, _ in effect.parameters}
            own = renamed(effect, names)
            known = {**types, **dict(own.parameters)}
            pairs = zip(own.target.args, read.args, strict=True)
            test = ex.both(*(self._equal(one, other, known) for one, other in pairs), own.condition)
            if test != ex.FALSE:
                yield replace(own, condition=test)

    def _equal(self, one: Expression, other: Expression, types: Mapping[str, str]) -> Expression:
        if one == other:
            return ex.TRUE
        first, second = (self._values(term, types) for term in (one, other))
        is_apart = first is not None and second is not None and first.isdisjoint(second)
        return ex.FALSE if is_apart else ex.Compare("==", one, other)

    def _values(self, term: Expression, types: Mapping[str, str]) -> frozenset[str] | None:
        if isinstance(term, ex.Variable):
            return self._problem.members[types[term.name]]
        return frozenset([term.name]) if isinstance(term, ex.Object) else None


def _occurs(effect: Effect, also: Expression = ex.TRUE) -> Expression:
    test = ex.both(effect.condition, also)
    return (
        ex.Aggregate("any", effect.parameters, test)
        if effect.parameters and test != ex.FALSE
        else test
    )
