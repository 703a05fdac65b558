"""Walks a problem's states in Python, on the verifier's semantics, where a question needs them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from goap.core.numbers import Exact, Value
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.compilations.aliasing import alias_guard
from goap.planning.compilations.variants import seeking
from goap.planning.grounding import ground
from goap.planning.model.expressions import TRUE, Not
from goap.planning.model.problem import ActionSchema, Problem
from goap.planning.validate.replay import Replay, resolve
from goap.planning.validate.state import Bindings, Entry, State, UndefinedError
from goap.planning.validate.transition import changes_of, step_cost

Key: TypeAlias = frozenset[tuple[Entry, Value]]


class Move(NamedTuple):
    """A transition: a step, its cost, and the number of the state that it leads to."""

    step: Step
    cost: Exact
    target: int


class Explorer:
    """States are numbered as they are met. 0 is the first, which is taken to be legal."""

    def __init__(self, problem: Problem, meter: Meter) -> None:
        self.problem = problem
        self.steps = possible_steps(problem, meter)
        self._check = meter.check
        self._resolved: dict[Step, tuple[ActionSchema, Bindings]] = {}
        self.states = [State(problem)]
        self._numbers: dict[Key, int | None] = {frozenset(): 0}
        self._moves: dict[int, list[Move]] = {}
        self._ways: list[tuple[int, Step] | None] = [None]

    def moves(self, number: int) -> list[Move]:
        """The steps that keep every constraint."""
        if number not in self._moves:
            self._moves[number] = list(self._find_moves(number))
        return self._moves[number]

    def breadth_first(self, check: Callable[[], None]) -> Iterator[int]:
        """On a fresh explorer, `path_to` then gives shortest paths."""
        number = 0
        while number < len(self.states):
            check()
            self.moves(number)
            yield number
            number += 1

    def path_to(self, number: int) -> tuple[Step, ...]:
        steps = []
        while way := self._ways[number]:
            number, step = way
            steps.append(step)
        return tuple(reversed(steps))

    def is_goal(self, number: int) -> bool:
        return self.states[number].surely(self.problem.goal, {})

    def _find_moves(self, number: int) -> Iterator[Move]:
        state = self.states[number]
        for step in self.steps:
            self._check()
            if step not in self._resolved:
                self._resolved[step] = resolve(self.problem, step)
            action, bindings = self._resolved[step]
            try:
                if state.evaluate(action.precondition, bindings):
                    cost = step_cost(state, action, bindings)
                    target = self._number(number, step, changes_of(state, action, bindings))
                    if target is not None:
                        yield Move(step, cost, target)
            except UndefinedError as error:
                is_barred = state.surely(Not(alias_guard(self.problem, action)), bindings)
                if not is_barred and not self.problem.skips_undefined:
                    path = " ".join(map(str, (*self.path_to(number), step)))
                    raise UndefinedError(f"{error.reason} (at {path})", error.place) from None

    def _number(self, source: int, step: Step, written: dict[Entry, Value]) -> int | None:
        before = self.states[source]
        changes = {**before.changes, **written}
        for entry, value in written.items():
            if value == self.problem.state[entry[0]].initial(entry[1]):
                del changes[entry]
        key = frozenset(changes.items())
        if key not in self._numbers:
            replay = Replay(self.problem)
            replay.state = State(self.problem, changes, None, before.loops)
            is_legal = replay.check_constraints() is None
            self._numbers[key] = len(self.states) if is_legal else None
            if is_legal:
                self.states.append(replay.state)
                self._ways.append((source, step))
        return self._numbers[key]


def possible_steps(problem: Problem, meter: Meter) -> list[Step]:
    """Every step that can ever be taken, and perhaps more."""
    names = ground(seeking(problem, TRUE), meter, skips_undefined=problem.skips_undefined).names
    steps: dict[Step, None] = {}
    for number in range(len(names)):
        meter.check()
        steps[names[number]] = None
    return list(steps)
