"""Finds what must be assumed of unknown entries for a plan to work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from goap.core.numbers import Value
from goap.core.plan import Step
from goap.core.rendering import render_entry
from goap.core.result import Verdict
from goap.planning.model.problem import Entry, Problem
from goap.planning.model.unknowns import values_to_assume
from goap.planning.validate.replay import Replay, verdict_of

MOST_GUESSES = 300


def verify_hopefully(
    problem: Problem, steps: Sequence[Step], first: Mapping[Entry, Value]
) -> tuple[Verdict, dict[Entry, Value]]:
    """Under the `first` guesses or any others. If none will do, the failure that came latest."""
    failed: list[Verdict] = []
    for verdict, assumed in islice(_attempts(problem, steps, first), MOST_GUESSES + 1):
        if verdict.failure is None:
            return verdict, assumed
        failed.append(verdict)
    verdict = max(failed, key=_reach)
    if verdict.failure and len(failed) > MOST_GUESSES:
        note = f" (on the best of {MOST_GUESSES} guesses; state what you assume under `init`)"
        verdict = replace(
            verdict, failure=replace(verdict.failure, message=verdict.failure.message + note)
        )
    return verdict, {}


def _reach(verdict: Verdict) -> tuple[int, bool]:
    assert verdict.failure is not None
    return verdict.failure.step, verdict.failure.kind == "goal"


def _attempts(
    problem: Problem, steps: Sequence[Step], first: Mapping[Entry, Value]
) -> Iterator[tuple[Verdict, dict[Entry, Value]]]:
    """Depth first, changing one guess at a time, and first those that the failure has read."""
    pending, seen = [iter([dict(first)])], set[frozenset[object]]()
    while pending:
        if (guesses := next(pending[-1], None)) is None:
            pending.pop()
        elif (key := frozenset(guesses.items())) not in seen:
            replay = Replay(problem, guesses=guesses)
            verdict = verdict_of(replay, steps)
            seen |= {key, frozenset((guesses | replay.assumed).items())}
            yield verdict, replay.assumed
            pending.append(_neighbours(problem, guesses, replay.assumed, verdict))


def _neighbours(
    problem: Problem, guesses: dict[Entry, Value], assumed: dict[Entry, Value], verdict: Verdict
) -> Iterator[dict[Entry, Value]]:
    read = verdict.failure.values if verdict.failure else ()
    for entry in sorted(assumed, key=lambda entry: render_entry(*entry) not in read):
        for value in values_to_assume(problem, entry[0]):
            yield guesses | assumed | {entry: value}
