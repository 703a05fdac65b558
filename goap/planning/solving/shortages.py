"""Proves that there is no plan where the states never run out, by forgetting some numbers.

A projection without a plan is a proof, whichever numbers it keeps (`projection.py`). The
fewer it keeps, the likelier it is finite. So numbers are added one at a time, each because a plan
is found without it, and the set that results is searched for longer and longer.

This work has meters of its own, so it changes neither the other searches' turns nor their counts.
It runs between their rounds, in proportion to their work, and so alike with any number of threads.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

from goap.core.options import Options
from goap.core.runtime.meter import LimitError, Meter
from goap.planning.grounding import Grounded
from goap.planning.grounding.graph import GraphTooLargeError, Sum
from goap.planning.grounding.grounder import Instance, assemble, instantiate
from goap.planning.grounding.task import ChangeKind
from goap.planning.heuristics.ff import FastForward
from goap.planning.model.problem import Problem
from goap.planning.search.base import UndefinedStepError
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.space import StateSpace
from goap.planning.solving.projection import Projector, TooManyCopiesError
from goap.planning.validate.state import Entry

Answer = TypeVar("Answer")
Work: TypeAlias = Generator[int, None, Answer]
"""Yields the work that it is about to do, and goes on once that is granted."""
Numbers: TypeAlias = frozenset[int]

_GROUNDING = 300_000, 5_000
"""The work that a projection counts for: so much, and so much more for each operator and node."""
_GROWTH = 4
_MOST_TO_SHRINK = 12


class Shortage(NamedTuple):
    """A proof that there is no plan, by a projection onto some of the numbers."""

    numbers: list[Entry]
    """With the facts, these rule out every plan."""
    blocked: list[int]
    """For each constraint, the states that it ruled out."""


class ShortageProver:
    """Searches for an unsolvable projection, a slice of work at a time."""

    def __init__(
        self, problem: Problem, grounded: Grounded, meter: Meter, options: Options
    ) -> None:
        self._problem, self._meter, self._options = problem, meter, options
        self._skips_undefined = grounded.task.skips_undefined
        self._numbers = list(grounded.layout.number_word)
        size = len(grounded.names) + len(grounded.task.nodes.kind)
        self._grounding = _GROUNDING[0] + _GROUNDING[1] * size
        self._solvable: list[Numbers] = []
        self._efforts: dict[Numbers, int] = {}
        """For each set that has shown no plan, the work of its longest search."""
        self._proofs: dict[Numbers, list[int]] = {}
        self._work, self._due = self._prove(), 0
        self._is_over = False

    def run(self, allowance: int) -> Shortage | None:
        """Goes on as far as this much work in all allows."""
        try:
            while not self._is_over and self._due <= allowance:
                self._meter.check()
                self._due += next(self._work)
        except StopIteration as end:
            self._is_over = True
            shortage: Shortage | None = end.value
            return shortage
        except (LimitError, GraphTooLargeError, RecursionError) as error:
            # What does not fit here is no reason to stop the other searches.
            if isinstance(error, LimitError) and error.args[0] != "memory":
                raise
            self._is_over = True
        return None

    def _prove(self) -> Work[Shortage | None]:
        yield 2 * self._grounding
        meter = self._own_meter()
        instance = instantiate(self._problem, meter, self._skips_undefined)
        projector, order = Projector(instance, meter), _scarcest_first(instance, self._numbers)
        while not self._proofs:
            needed = yield from self._needed(projector, order)
            if not self._proofs:
                if len(needed) == len(order):
                    return None
                kept = frozenset(needed)
                yield from self._search(projector, kept, _GROWTH * self._efforts[kept])
                # These may be infinite too, where others would do.
                if needed:
                    order.remove(needed[0])
                    order.append(needed[0])
        [kept] = self._proofs
        shrinks = self._options.explains and len(kept) <= _MOST_TO_SHRINK
        for number in sorted(kept) if shrinks else ():
            for _ in self._search(projector, kept - {number}, self._grounding):
                self._meter.check()
            kept = min(self._proofs, key=len)
        entries = [entry for entry, n in instance.operators.variables.numbers.items() if n in kept]
        return Shortage(entries, self._proofs[kept])

    def _needed(self, projector: Projector, order: list[int]) -> Work[list[int]]:
        """Numbers that show no plan, but do without any one of them. All, if all show a plan."""
        needed: list[int] = []
        rest = order
        while rest and (yield from self._has_plan(projector, needed)):
            low, high = 0, len(rest)
            while high - low > 1:
                middle = (low + high) // 2
                if (yield from self._has_plan(projector, needed + rest[:middle])):
                    low = middle
                else:
                    high = middle
            needed, rest = [*needed, rest[low]], rest[:low]
        return order if (yield from self._has_plan(projector, needed)) else needed

    def _has_plan(self, projector: Projector, numbers: list[int]) -> Work[bool]:
        """As far as a short search can tell."""
        kept = frozenset(numbers)
        if not (self._proofs or kept in self._efforts or self._is_solvable(kept)):
            yield from self._search(projector, kept, self._grounding)
        return self._is_solvable(kept)

    def _is_solvable(self, kept: Numbers) -> bool:
        return any(kept <= other for other in self._solvable)

    def _search(self, projector: Projector, kept: Numbers, effort: int) -> Work[None]:
        """A projection that has no meaning somewhere proves nothing, like one with a plan."""
        if self._is_solvable(kept):
            return
        yield self._grounding + effort
        meter = self._own_meter()
        try:
            task = assemble(projector.onto(kept), meter).task
            search = LazyBestFirstSearch(FastForward(StateSpace(task, meter)))
            has_plan = search.run(effort) is not None
        except TooManyCopiesError:
            has_plan = True
        except UndefinedStepError as error:
            if error.args[1]:
                # A number outgrew 64 bits, so this projection is too large, and fewer may do.
                self._efforts[kept] = effort
                return
            has_plan = True
        if has_plan or search.path_to_undefined_goal() is not None:
            self._solvable.append(kept)
        elif search.exhausted:
            self._proofs[kept] = search.blocked
        else:
            self._efforts[kept] = effort

    def _own_meter(self) -> Meter:
        meter, options = self._meter, self._options
        seconds, room = options.seconds - meter.elapsed, options.max_bytes - meter.held
        return Meter(seconds, room, None, meter.check)


def _scarcest_first(instance: Instance, numbers: list[int]) -> list[int]:
    """Those that nothing adds to, then those that it takes something to add to, then the rest."""
    ease = dict.fromkeys(numbers, 0)
    for operator, changes in instance.operators.changes.items():
        for change in changes:
            value, adds = change.value, change.kind is ChangeKind.INCREASE
            may_grow = isinstance(value, Sum) or (adds and value > 0)
            if may_grow and change.target in ease:
                is_free = operator not in instance.operators.guards
                ease[change.target] = max(ease[change.target], 1 + is_free)
    return sorted(numbers, key=ease.__getitem__)
