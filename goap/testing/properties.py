"""Tries a claim from a problem's own start and from others within its ranges."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from goap.explaining.probing import Prober
from goap.formats.domain.claims import Range
from goap.model.problem import Problem
from goap.model.variants import has_every_answer, starting_from, with_every_answer
from goap.runtime.meter import LimitError
from goap.testing import varying
from goap.testing.examiners import Effort, Examiner, Found
from goap.testing.outcomes import Outcome
from goap.testing.sampling import sample, shortened
from goap.testing.trace import Trace
from goap.testing.varying import Varied
from goap.verification.replay import Replay

_WALKS, _SAMPLED_STARTS, _MOST_STARTS = 100, 25, 64
_SHARE_OF_A_VARIATION = 0.04


def hold(
    problem: Problem,
    examine: Examiner,
    ranges: Sequence[Range],
    prober: Prober,
    seed: int,
    is_about_plans: bool = False,
) -> Outcome:
    """A claim that holds only because nothing can happen has failed."""
    if failure := Replay(problem).check_constraints():
        return Outcome("failed", f"no state is reachable: {failure.message}")
    if is_about_plans and prober.solve(problem, "fast", 1 / 4).status == "unsolvable":
        return Outcome("failed", "there is no plan at all", Trace(problem))
    return _Trial(with_every_answer(problem), examine, prober, seed, is_about_plans).run(ranges)


class _Trial:
    def __init__(
        self, problem: Problem, examine: Examiner, prober: Prober, seed: int, is_about_plans: bool
    ) -> None:
        self._problem, self._examine, self._prober, self._seed = problem, examine, prober, seed
        self._is_about_plans = is_about_plans
        self._found: dict[frozenset[object], Found | None] = {}
        """By start. `None` where the claim does not apply."""

    def run(self, ranges: Sequence[Range]) -> Outcome:
        problem, own = self._problem, Found()
        with suppress(LimitError):
            prober = self._prober.part(0.6) if ranges else self._prober
            own = self._examine(problem, Effort(prober, self._seed, _WALKS))
        if own.steps is not None:
            return self._failure({}, own)
        if not (own.is_proven or own.tried):
            return Outcome("undecided", "the time limit came before it could be tried")
        self._found[frozenset()] = own
        every = varying.every_start(problem, ranges, _MOST_STARTS)
        if (start := self._failing_start(ranges, every)) is not None:
            entries = shortened(
                tuple(start.items()), lambda its: self._fails(dict(its)), self._prober
            )
            return self._failure(dict(entries), self._found[frozenset(entries)] or Found())
        tried = [found for found in self._found.values() if found is not None]
        counts = Counter(
            "proved" if its.is_proven else "tried" if its.tried else "" for its in tried
        )
        others = sum(counts[name] for name in ("proved", "tried")) - 1
        is_whole = every is not None and all(frozenset(s.items()) in self._found for s in every)
        if is_whole and counts["proved"] == len(tried) and has_every_answer(problem):
            return Outcome(
                "proved", "by search" + (f", from all {others + 1} starts" if others else "")
            )
        text = "proved for its own start" if own.is_proven else f"it holds in {own.tried}"
        if ranges:
            text += f"; it holds from {others} more within the ranges"
        if not has_every_answer(problem):
            text += "; not every answer of a model was tried"
        return Outcome("sampled", text)

    def _failing_start(self, ranges: Sequence[Range], every: list[Varied] | None) -> Varied | None:
        first = islice(varying.extreme_starts(self._problem, ranges), _MOST_STARTS)
        for start in first if every is None else every:
            if self._prober.left and self._fails(start):
                return start
        if every is not None:
            return None
        drawn = varying.starts(self._problem, ranges)
        return sample(
            drawn,
            lambda its: its if self._fails(its) else None,
            _SAMPLED_STARTS,
            self._prober,
            self._seed,
        )

    def _fails(self, start: Varied) -> bool:
        key = frozenset(start.items())
        if key not in self._found:
            self._found[key] = Found()
            with suppress(LimitError):
                self._found[key] = self._try(starting_from(self._problem, start))
        found = self._found[key]
        return found is not None and found.steps is not None

    def _try(self, problem: Problem) -> Found | None:
        if Replay(problem).check_constraints():
            return None
        effort = Effort(self._prober, self._seed, 0, _SHARE_OF_A_VARIATION)
        found = self._examine(problem, effort)
        if self._is_about_plans and found.steps == ():
            # A start that has no plan is not a dead end that some step led into.
            result = self._prober.ask(problem)
            return found if result else None
        return found

    def _failure(self, start: Varied, found: Found) -> Outcome:
        steps = found.steps or ()
        when = (
            f"after {len(steps)} step{'' if len(steps) == 1 else 's'}" if steps else "at the start"
        )
        doubt = "" if found.is_proven or not steps else " (not proven the fewest)"
        return Outcome(
            "failed", f"{when}{doubt}: {found.fault}", Trace(self._problem, steps, start)
        )
