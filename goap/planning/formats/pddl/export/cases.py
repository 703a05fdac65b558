"""Values that PDDL can state only piece by piece.

A value such as `dist[at[t], b]` or `2 if wet else 1` becomes a list of cases. Wherever the value
is defined, exactly one case holds, for exactly one choice of its parameters.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from goap.planning.formats.pddl.export.algebra import all_of, any_of, exists, negate
from goap.planning.formats.pddl.export.workspace import Workspace
from goap.planning.model.expressions import FALSE, TRUE, Expression, Parameter, conjuncts


class GuardedValue(NamedTuple):
    """The value that an expression has where a guard holds."""

    value: Expression
    guard: Expression = TRUE
    parameters: tuple[Parameter, ...] = ()


Cases: TypeAlias = list[GuardedValue]


def under(space: Workspace, guard: Expression, cases: Iterable[GuardedValue]) -> Cases:
    narrowed = (case._replace(guard=all_of([space.copied(guard), case.guard])) for case in cases)
    return [case for case in narrowed if case.guard != FALSE]


def combine(
    space: Workspace,
    operands: Sequence[Cases],
    build: Callable[[tuple[Expression, ...]], Expression],
) -> Cases:
    """The cases of a value that is built from several others."""
    choices: list[tuple[tuple[GuardedValue, ...], dict[Expression, None]]] = [((), {})]
    for cases in operands:
        longer = []
        for case in cases:
            tests = dict.fromkeys(conjuncts(case.guard))
            for choice, known in choices:
                space.spend(1 + len(known))
                # Operands often branch on the same test, and then most combinations are void.
                if not any(negate(test) in known for test in tests):
                    longer.append(((*choice, case), known | tests))
        choices = longer
    return [
        GuardedValue(
            build(tuple(case.value for case in choice)),
            space.copied(all_of(known)),
            tuple(parameter for case in choice for parameter in case.parameters),
        )
        for choice, known in choices
    ]


def holds(cases: Iterable[GuardedValue]) -> Expression:
    """One condition, from cases whose values are conditions."""
    return any_of(exists(case.parameters, all_of([case.guard, case.value])) for case in cases)


def branches(cases: Cases) -> bool:
    return len(cases) != 1 or bool(cases[0].parameters)
