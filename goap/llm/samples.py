"""Tells conditions apart by trying them on made-up states.

Agreement is evidence and not proof. It only decides whether a person is asked back.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from random import Random

from goap.core.numbers import Value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, INT, Problem, is_object_type
from goap.planning.validate.state import Entry, State, UndefinedError

_STATES = 400
_MOST_READS = 200_000


class _EnoughError(Exception):
    """Ends a comparison that has used up its work."""


def may_differ(problem: Problem, one: Expression, other: Expression) -> bool:
    changing = {e.target.name for action in problem.actions.values() for e in action.effects}
    parts = [*ex.walk(one), *ex.walk(other)]
    numbers = [part.value for part in parts if isinstance(part, ex.Number)]
    objects = [part.name for part in parts if isinstance(part, ex.Object)]
    random, reads = Random(0), iter(range(_MOST_READS))
    for _ in range(_STATES):
        state = _MadeUp(problem, changing, numbers or [0], objects, random, reads)
        try:
            if state.evaluate(one, {}) != state.evaluate(other, {}):
                return True
        except UndefinedError:
            continue
        except _EnoughError:
            break
    return False


class _MadeUp(State):
    """Most entries of a table share one value, or `all` would never hold of a large type."""

    def __init__(
        self,
        problem: Problem,
        changing: set[str],
        numbers: list[int | Fraction],
        objects: list[str],
        random: Random,
        reads: Iterator[int],
    ) -> None:
        super().__init__(problem, watchdog=self._count)
        self._changing, self._numbers, self._objects = changing, numbers, objects
        self._random, self._reads = random, reads
        self._stray = random.choice([0, 0.02, 0.2, 0.5, 1])
        self._values: dict[Entry, Value | None] = {}
        self._usual: dict[str, Value | None] = {}
        self._varies_all = random.random() < 0.25

    def _count(self) -> None:
        if next(self._reads, None) is None:
            raise _EnoughError

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        if name not in self._changing and not self._varies_all:
            return super().stored(name, args)
        if (name, args) not in self._values:
            usual = self._usual.setdefault(name, self._draw(name))
            is_stray = self._random.random() < self._stray
            self._values[name, args] = self._draw(name) if is_stray else usual
        return self._values[name, args]

    def _draw(self, name: str) -> Value | None:
        kind, choose = self.problem.state[name].type, self._random.choice
        if kind == BOOL:
            return choose([True, False])
        if is_object_type(kind):
            named = [name for name in self._objects if name in self.problem.members[kind]]
            everything = self.problem.types[kind].objects
            return choose([*named, choose(everything)]) if everything else None
        steps: list[int | Fraction] = [-1, 0, 0, 1, 10**6, -(10**6)]
        steps += [] if kind == INT else [Fraction(1, 1000), Fraction(-1, 1000)]
        return choose([*self._numbers, 0]) + choose(steps)
