"""`Planner`: many small plans in one domain, without grounding it each time."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from goap.core.errors import InputError, Place
from goap.core.numbers import Value
from goap.core.options import Options, check_number
from goap.core.progress import watched
from goap.core.result import Result
from goap.core.runtime.meter import LimitError
from goap.planning.compilations.variants import starting_from
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.formats.domain.initial import read_entry, read_value
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import Problem
from goap.planning.side import DEFAULT_SECONDS, require_domain
from goap.planning.solving.reusable import ReusableGrounding
from goap.planning.solving.solver import completed, solve_domain
from goap.planning.validate.state import Entry

_MOST_GOALS, _LONGEST_WAIT = 256, 0.1


class Planner:
    """Solves one problem from many states, and reuses its grounding between the calls.

    It is for an agent or a game that replans again and again, and may be shared between threads.

    The first call with a goal, or with a name in the state that it has not been given before,
    prepares for any such state. A search of more than a few hundredths of a second goes to `solve`.
    """

    def __init__(self, problem: Problem) -> None:
        require_domain(problem, "a planner")
        self._problem = problem
        self._entries: dict[object, Entry] = {}
        self._free: dict[str, int] = {}
        """The tables that have been given, each with the denominator of its numbers so far."""
        self._prepared: dict[str | None, ReusableGrounding | None] = {}
        self._lock = threading.Lock()

    def plan(
        self,
        state: Mapping[Any, Any] | None = None,
        goal: str | None = None,
        *,
        time_limit: float | None = DEFAULT_SECONDS,
    ) -> Result:
        """A verified plan, as from `solve`.

        Args:
            state: Where it differs from the problem's own start. A key is `"fuel"`,
                `("road", a, b)` or `"road[a, b]"`.
            goal: In place of the problem's own.
        """
        began = time.monotonic()
        check_number("the time limit", time_limit, Real, 0)
        seconds = math.inf if time_limit is None else time_limit
        values = self._values(state)
        result = None
        if not self._problem.timing and self._lock.acquire(timeout=min(seconds / 2, _LONGEST_WAIT)):
            try:
                prepared = self._prepare(values, goal, seconds)
                result = None if prepared is None else prepared.solve(values, began, seconds)
            finally:
                self._lock.release()
        if result is None:
            left = max(seconds - (time.monotonic() - began), 0)
            return watched(solve_domain, self.problem(state, goal), Options("auto", left))
        if self._problem.amendment or self._problem.has_durations:
            return completed(self.problem(state, goal), result)
        return result

    def problem(self, state: Mapping[Any, Any] | None = None, goal: str | None = None) -> Problem:
        """What `plan` solves, for `explain`, `verify` or a run."""
        start = starting_from(self._problem, self._values(state))
        return replace(start, goal=self._goal(goal), origin=None)

    def _values(self, state: Mapping[Any, Any] | None) -> dict[Entry, Value]:
        if state is not None and not isinstance(state, dict | Mapping):
            raise InputError(f"expected the state as a dict, not {type(state).__name__}")
        values = {}
        for key, value in state.items() if state else ():
            if (entry := self._entries.get(key)) is None:
                entry = self._entries[key] = read_entry(self._problem, key)
            values[entry] = read_value(self._problem, entry, value)
        return values

    def _goal(self, text: str | None) -> Expression:
        if text is None:
            return self._problem.goal
        return parse_condition(self._problem, text, Place(path="goal"))

    def _prepare(
        self, values: dict[Entry, Value], goal: str | None, seconds: float
    ) -> ReusableGrounding | None:
        for (name, _), value in values.items():
            known = self._free.get(name)
            denominator = 1 if isinstance(value, int | str) else value.denominator
            if known is None or (known % denominator and known <= ReusableGrounding.FINEST):
                self._free[name] = math.lcm(known or 1, denominator)
                self._prepared.clear()
        if not isinstance(goal, str | None) or goal not in self._prepared:
            problem = replace(self._problem, goal=self._goal(goal))
            if len(self._prepared) >= _MOST_GOALS:
                del self._prepared[next(iter(self._prepared))]
            try:
                self._prepared[goal] = ReusableGrounding(problem, self._free, seconds / 2)
            except InputError:
                # Ready for any state, it may be too large where the real one is not.
                self._prepared[goal] = None
            except LimitError:
                return None
        return self._prepared[goal]
