"""Hypothesis strategies over a user's own problem."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap
from typing import TypeVar

from hypothesis import strategies as st

from goap.core.errors import InputError
from goap.core.numbers import Value
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.compilations.knowledge import as_tested
from goap.planning.compilations.variants import seeking
from goap.planning.explain.state_space import Explorer
from goap.planning.model import expressions as ex
from goap.planning.model.callbacks import StateView
from goap.planning.model.problem import Problem
from goap.planning.side import require_untimed
from goap.planning.validate.replay import Replay
from goap.planning.validate.state import Entry
from goap.scheduling.model.shop import Shop
from goap.testing import varying
from goap.testing.drawn_shops import drawn_shops
from goap.testing.trace import Trace

Subject = TypeVar("Subject", Problem, Shop)

_MOST_GOAL_PARTS = 4


def traces(problem: Problem, *, max_steps: int = 30) -> st.SearchStrategy[Trace]:
    """Sequences of steps that keep every precondition and constraint."""
    explorer = _explorer(problem, "traces")
    return choices(max_steps).map(lambda drawn: Trace(explorer.problem, walk(explorer, drawn)[0]))


def states(problem: Problem, *, max_steps: int = 30) -> st.SearchStrategy[StateView]:
    """Reachable states, each read as `state["fuel"]` or `state["road", a, b]`."""
    return traces(problem, max_steps=max_steps).map(lambda trace: trace.states[-1])


def solvable_goals(problem: Problem, *, max_steps: int = 30) -> st.SearchStrategy[Problem]:
    """The problem with another goal: a few of the things that some trace changes."""
    explorer = _explorer(problem, "solvable_goals", with_answers=False)

    def with_goal(parts: list[tuple[Entry, Value]]) -> Problem:
        return replace(seeking(problem, ex.conjunction(starmap(_equality, parts))), origin=None)

    def goals(drawn: Sequence[int]) -> st.SearchStrategy[Problem]:
        changes = list(explorer.states[walk(explorer, drawn)[1]].changes.items())
        if not changes:
            return st.just(with_goal([]))
        some = st.lists(
            st.sampled_from(changes), min_size=1, max_size=_MOST_GOAL_PARTS, unique=True
        )
        return some.map(with_goal)

    return choices(max_steps).flatmap(goals)


def variations(
    problem: Subject, ranges: varying.Ranges | None = None
) -> st.SearchStrategy[Subject]:
    """The problem with its start drawn from `ranges`, by default those in its file.

    A shop's ranges are `duration`, `release` and `breakdown`. A variation may have no plan.
    """
    # The property checks draw their walks from this module.
    from goap.testing.sides import choose_tester

    if (varied := choose_tester(problem, ranges).variations()) is None:
        raise InputError("there are no ranges to vary this problem within")
    return varied


def shops(
    *, max_orders: int = 5, max_machines: int = 3, max_steps: int = 3, plant_rules: bool = True
) -> st.SearchStrategy[Shop]:
    """Small shops that have a schedule, with alternatives, crews, downtime and changeovers.

    Each also has some of the plant rules, unless `plant_rules` is false.
    """
    return drawn_shops(max_orders, max_machines, max_steps, plant_rules)


def choices(most: int) -> st.SearchStrategy[list[int]]:
    """The length is drawn first, since lists are otherwise mostly short."""
    lengths = st.integers(0, most)
    return lengths.flatmap(lambda n: st.lists(st.integers(0, 2**16), min_size=n, max_size=n))


def walk(explorer: Explorer, drawn: Sequence[int]) -> tuple[tuple[Step, ...], int]:
    """The steps, and the state that they end in. Steps that change nothing are passed over."""
    steps, state = [], 0
    for number in drawn:
        if not (moves := [move for move in explorer.moves(state) if move.target != state]):
            break
        step, _, state = moves[number % len(moves)]
        steps.append(step)
    return tuple(steps), state


def _explorer(problem: Problem, caller: str, with_answers: bool = True) -> Explorer:
    require_untimed(problem, caller)
    if failure := Replay(problem).check_constraints():
        raise InputError(failure.message, failure.place)
    return Explorer(as_tested(problem) if with_answers else problem, Meter(math.inf))


def _equality(entry: Entry, value: Value) -> ex.Expression:
    read = ex.Read(entry[0], tuple(map(ex.Object, entry[1])))
    if isinstance(value, bool):
        return read if value else ex.Not(read)
    return ex.Compare("==", read, ex.constant(value))
