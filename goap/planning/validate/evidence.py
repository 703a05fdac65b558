"""Finds the part of a false condition that is to blame, and the values that it saw."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from goap.core.numbers import Value
from goap.core.rendering import render_entry
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.rendering import render
from goap.planning.validate.state import Bindings, State, UndefinedError


def false_part(
    state: State, condition: Expression, bindings: Bindings
) -> tuple[Expression, Bindings]:
    """Narrow a false `and` or `all` down to its first false member."""
    parts: Iterator[tuple[Expression, Bindings]] = iter(())
    if isinstance(condition, ex.And):
        parts = ((operand, bindings) for operand in condition.operands)
    elif isinstance(condition, ex.Aggregate) and condition.aggregator == "all":
        parts = ((condition.body, case) for case in _cases(state, condition, bindings))
    for part, case in parts:
        with suppress(UndefinedError):
            if not state.evaluate(part, case):
                return false_part(state, part, case)
    return condition, bindings


def values_seen(state: State, condition: Expression, bindings: Bindings) -> dict[str, Value | None]:
    """Totals, then the entries behind them. An unset or undefined one is `None`."""
    seen: dict[str, Value | None] = {}

    def visit(expression: Expression, case: Bindings) -> None:
        if isinstance(expression, ex.Aggregate):
            if expression.aggregator not in ("all", "any"):
                seen[render(expression, case)] = state.value_of(expression, case)
            for inner in _cases(state, expression, case):
                visit(expression.where, inner)
                visit(expression.body, inner)
            return
        if isinstance(expression, ex.Read):
            with suppress(UndefinedError):
                entry = state.entry(expression, case)
                seen[render_entry(*entry)] = state.value_of(expression, case)
        for part in ex.children(expression):
            visit(part, case)

    visit(condition, bindings)
    return seen


def _cases(state: State, aggregate: ex.Aggregate, bindings: Bindings) -> Iterator[Bindings]:
    cases = state.extend(bindings, aggregate.parameters)
    return (case for case in cases if state.surely(aggregate.where, case))
