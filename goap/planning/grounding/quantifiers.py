"""Lists the bindings of a quantifier that its guard leaves possible, without trying them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from math import prod
from typing import TypeAlias

from goap.core.errors import InputError
from goap.core.limits import MAX_GROUND_SIZE
from goap.core.runtime.meter import Meter
from goap.planning.grounding.catalogue import Row
from goap.planning.grounding.tables import is_plain, strip_negations
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import Problem

Bindings: TypeAlias = Mapping[str, str]

_TRIED_ANYWAY = 10_000
"""An early case may settle a quantifier, however many it has."""


def required_atoms(condition: Expression, wanted: bool = True) -> list[ex.Read]:
    """Plain boolean reads that must be true for the condition to come out as `wanted`."""
    condition, positive = strip_negations(condition)
    wanted = wanted == positive
    if isinstance(condition, ex.Read):
        return [condition] if wanted and all(map(is_plain, condition.args)) else []
    if isinstance(condition, ex.And if wanted else ex.Or):
        return [atom for part in ex.children(condition) for atom in required_atoms(part, wanted)]
    return []


class Enumerator:
    """Enumerates a quantifier's bindings by joining on the reads in its guard."""

    def __init__(
        self, problem: Problem, possible: Callable[[str], Iterable[Row] | None], meter: Meter
    ) -> None:
        """`possible` gives the entries of a name that can be true, or `None` if they are many."""
        self._problem = problem
        self._possible = possible
        self._meter = meter
        self._indexes: dict[tuple[str, tuple[int, ...]], dict[Row, list[Row]] | None] = {}

    def extend(
        self, bindings: Bindings, parameters: Iterable[Parameter], guards: list[ex.Read]
    ) -> Iterator[Bindings]:
        free = dict(parameters)
        for position, guard in enumerate(guards):
            rows = self._matches(guard, bindings, free)
            if rows is not None:
                for row in rows:
                    if (chosen := self._bind(guard, row, free)) is not None:
                        rest = [Parameter(*item) for item in free.items() if item[0] not in chosen]
                        yield from self.extend({**bindings, **chosen}, rest, guards[position + 1 :])
                return
        choices = [self._problem.types[name].objects for name in free.values()]
        for count, objects in enumerate(product(*choices)):
            self._meter.check()
            if count == _TRIED_ANYWAY and prod(map(len, choices)) > MAX_GROUND_SIZE:
                raise InputError(
                    f"the problem is too large: a quantifier over {', '.join(free.values())} has "
                    f"more than the limit of {MAX_GROUND_SIZE:,} cases; narrow it with types"
                )
            yield {**bindings, **dict(zip(free, objects, strict=True))}

    def _matches(self, guard: ex.Read, bindings: Bindings, free: Bindings) -> list[Row] | None:
        known = {}
        for column, arg in enumerate(guard.args):
            if isinstance(arg, ex.Object):
                known[column] = arg.name
            elif isinstance(arg, ex.Variable) and arg.name not in free:
                known[column] = bindings[arg.name]
        if len(known) == len(guard.args):
            return None
        key = guard.name, tuple(known)
        if key not in self._indexes:
            self._indexes[key] = self._index(*key)
        index = self._indexes[key]
        return None if index is None else index.get(tuple(known.values()), [])

    def _index(self, name: str, columns: tuple[int, ...]) -> dict[Row, list[Row]] | None:
        rows = self._possible(name)
        if rows is None:
            return None
        index: dict[Row, list[Row]] = {}
        for row in rows:
            self._meter.check()
            index.setdefault(tuple(row[column] for column in columns), []).append(row)
        return index

    def _bind(self, guard: ex.Read, row: Row, free: Bindings) -> Bindings | None:
        chosen: dict[str, str] = {}
        for arg, name in zip(guard.args, row, strict=True):
            if isinstance(arg, ex.Variable) and arg.name in free:
                is_member = name in self._problem.members[free[arg.name]]
                if not is_member or chosen.setdefault(arg.name, name) != name:
                    return None
        return chosen
