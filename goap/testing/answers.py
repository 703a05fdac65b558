"""Follows a run through each answer that its steps could give, to find one that leaves no plan."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from goap.core.numbers import Value
from goap.core.plan import Plan, Step
from goap.core.rendering import render_entry, render_value
from goap.planning.compilations.monitors import with_monitors
from goap.planning.compilations.variants import starting_from, values_of
from goap.planning.explain.probing import Prober
from goap.planning.model.problem import Entry, Problem
from goap.planning.model.unknowns import values_to_assume
from goap.planning.validate.replay import Replay, resolve
from goap.testing.outcomes import Outcome

_MOST_PLANS, _MOST_ANSWERS, _SHARE = 500, 256, 0.1


class _Branch(NamedTuple):
    """Where a run stands when it must plan, and the steps and answers that led there."""

    values: dict[Entry, Value]
    story: tuple[str, ...]


def has_answers(problem: Problem) -> bool:
    """Those of a timed domain are not followed."""
    sets = not problem.timing and any(action.sets for action in problem.actions.values())
    return bool(problem.unknown) or sets


def every_answer(problem: Problem, prober: Prober) -> Outcome:
    """Breadth first, so the fault that it finds takes the fewest surprises."""
    problem = with_monitors(problem)
    pending, seen, plans = deque([_Branch({}, ())]), set[frozenset[object]](), 0
    is_whole = all(values_of(problem, name) for name in problem.learned)
    while pending and plans < _MOST_PLANS and prober.left:
        values, story = pending.popleft()
        if (key := frozenset(values.items())) in seen:
            continue
        seen.add(key)
        start = starting_from(problem, values)
        result = prober.solve(start, share=_SHARE, explains=True)
        if result.plan is None and not result.stats.stopped_by:
            lead = f"if {', then '.join(story)}, there is no plan" if story else "there is no plan"
            return Outcome("failed", f"{lead}: {result.explanation}")
        is_whole &= result.plan is not None
        plans += result.plan is not None
        branches = _surprises(start, result.plan or Plan(()), _Branch(values, story))
        pending += islice(branches, _MOST_PLANS)
    if not plans:
        return Outcome("undecided", "the time limit came before any plan")
    if plans == 1 and not is_whole:
        return Outcome("undecided", "no answer but the assumed one was tried")
    if pending or not is_whole:
        return Outcome("sampled", f"there is a plan after each of {plans - 1} answers tried")
    return Outcome("proved", f"there is a plan after each of the {plans - 1} other answers")


def _surprises(problem: Problem, plan: Plan, root: _Branch) -> Iterator[_Branch]:
    replay, story = Replay(problem, guesses=plan._guesses), root.story
    for step in plan:
        action, bindings = resolve(problem, step)
        entries = [replay.state.entry(read, bindings) for read in action.learns.values()]
        if action.model:
            # A model's answer about a known entry is checked before it counts.
            entries = list(filter(replay.state.is_unknown, entries))
        replay.take(step)
        choices = (values_to_assume(problem, name) for name, _ in entries)
        assumed = {entry: replay.state.stored(*entry) for entry in entries}
        for values in islice(product(*choices), _MOST_ANSWERS if entries else 0):
            if (answer := dict(zip(entries, values, strict=True))) != assumed:
                changes = {**root.values, **replay.state.changes, **answer}
                yield _Branch(changes, (*story, _finding(step, answer)))
        story = (*story, _finding(step, assumed)) if entries else story


def _finding(step: Step, answer: dict[Entry, Value] | dict[Entry, Value | None]) -> str:
    said = (f"{render_entry(*entry)} is {render_value(value)}" for entry, value in answer.items())
    return f"{step} finds that {' and '.join(said)}"
