"""Tries a claim from a problem's own start and from others within its ranges."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from goap.core.runtime.meter import LimitError
from goap.planning.compilations.knowledge import as_tested
from goap.planning.compilations.variants import has_every_answer, starting_from, values_of
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.ranges import Range, Varied, every_start
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import Problem
from goap.planning.model.unknowns import values_to_assume
from goap.planning.validate.replay import Replay
from goap.testing import property_checks, timed_checks, varying
from goap.testing.edges import Edges
from goap.testing.outcomes import Outcome
from goap.testing.property_checks import Effort, Found, PropertyCheck
from goap.testing.sampling import sample, shortened
from goap.testing.trace import Trace

_WALKS, _SAMPLED_STARTS, _MOST_STARTS = 100, 25, 64
_SHARE_OF_A_VARIATION, _SHARE_OF_THE_EDGES = 0.04, 0.8


def checks_for(problem: Problem) -> Any:
    """One of two modules, which have a function of the same name for each kind of property."""
    return timed_checks if problem.timing else property_checks


def hold(
    problem: Problem,
    claim: PropertyCheck,
    ranges: Sequence[Range],
    prober: Prober,
    seed: int,
    is_about_plans: bool = False,
    conditions: Sequence[Expression] = (),
) -> Outcome:
    """A claim that holds only because nothing can happen has failed.

    `conditions` are the claim's own, for their thresholds.
    """
    if failure := Replay(problem).check_constraints():
        return Outcome("failed", f"no state is reachable: {failure.message}")
    if is_about_plans and prober.solve(problem, "fast", 1 / 4).status == "unsolvable":
        return Outcome("failed", "there is no plan at all", Trace(problem))
    trial = _Trial(as_tested(problem), claim, prober, seed, is_about_plans, _left_out(problem))
    varied = {span.entry for span in ranges}
    truths = [
        Range(entry, values_to_assume(problem, entry[0]), False)
        for entry in problem.unknown
        if entry not in varied
    ]
    return trial.run([*ranges, *truths], conditions)


def _left_out(problem: Problem) -> list[str]:
    remarks = {
        "not every answer of a model was tried"
        if any(action.model for action in problem.actions.values())
        else "not every output was tried": not has_every_answer(problem),
        "not every value of an unknown number was tried": any(
            not values_of(problem, name) for name, _ in problem.unknown
        ),
        "no object that a run adds was tried": any(kind.grows for kind in problem.types.values()),
    }
    return [remark for remark, applies in remarks.items() if applies]


@dataclass
class _Trial:
    """Checks one property from many starts, and remembers what each gave."""

    problem: Problem
    claim: PropertyCheck
    prober: Prober
    seed: int
    is_about_plans: bool
    left_out: list[str]
    """Why no search can be a proof."""
    found: dict[frozenset[object], Found | None] = field(default_factory=dict)
    """By start. `None` where the claim does not apply."""

    def run(self, ranges: Sequence[Range], conditions: Sequence[Expression]) -> Outcome:
        problem, own = self.problem, Found()
        with suppress(LimitError):
            prober = self.prober.part(0.6) if ranges else self.prober
            own = self.claim(problem, Effort(prober, self.seed, _WALKS))
        if own.steps is not None:
            return self._failure({}, own)
        if not (own.is_proven or own.tried):
            return Outcome(
                "undecided", own.remark or "the time limit came before it could be tried"
            )
        self.found[frozenset()] = own
        every = every_start(problem, ranges, _MOST_STARTS)
        if every is None:
            start = self._failing_start(ranges, conditions)
        else:
            start = next((one for one in every if self.prober.left and self._fails(one)), None)
        if start is not None:
            entries = shortened(
                tuple(start.items()), lambda kept: self._fails(dict(kept)), self.prober
            )
            return self._failure(dict(entries), self.found[frozenset(entries)] or Found())
        is_whole = every is not None and all(frozenset(s.items()) in self.found for s in every)
        return self._success(own, bool(ranges), is_whole)

    def _success(self, own: Found, has_ranges: bool, is_whole: bool) -> Outcome:
        tried = [found for found in self.found.values() if found is not None]
        others = sum(bool(found.is_proven or found.tried) for found in tried) - 1
        skipped, remarks = len(self.found) - len(tried), [own.remark]
        if skipped:
            why = "break a constraint" + (" or have no plan" if self.is_about_plans else "")
            remarks.append(f"{skipped} starts within the ranges were passed over, as they {why}")
        remarks += self.left_out
        if is_whole and not self.left_out and all(found.is_proven for found in tried):
            starts = f", from {'' if skipped else 'all '}{others + 1} starts" if others else ""
            return Outcome("proved", "; ".join(filter(None, [f"by search{starts}", *remarks])))
        text = "proved for its own start" if own.is_proven else f"it holds in {own.tried}"
        text += f"; it holds from {others} more within the ranges" if has_ranges else ""
        return Outcome("sampled", "; ".join(filter(None, [text, *remarks])))

    def _failing_start(
        self, ranges: Sequence[Range], conditions: Sequence[Expression]
    ) -> Varied | None:
        check = self.prober.part(_SHARE_OF_THE_EDGES).check
        with suppress(LimitError):
            for start in Edges(self.problem, ranges, conditions, check).starts():
                check()
                if self._fails(start):
                    return start

        def if_failing(start: Varied) -> Varied | None:
            return start if self._fails(start) else None

        drawn = varying.starts(self.problem, ranges)
        return sample(drawn, if_failing, _SAMPLED_STARTS, self.prober, self.seed)

    def _fails(self, start: Varied) -> bool:
        key = frozenset(start.items())
        if key not in self.found:
            self.found[key] = Found()
            with suppress(LimitError):
                self.found[key] = self._try(starting_from(self.problem, start))
        found = self.found[key]
        return found is not None and found.steps is not None

    def _try(self, problem: Problem) -> Found | None:
        if Replay(problem).check_constraints():
            return None
        effort = Effort(self.prober, self.seed, 0, _SHARE_OF_A_VARIATION)
        found = self.claim(problem, effort)
        if self.is_about_plans and found.steps == ():
            # A start that has no plan is not a dead end that some step led into.
            result = self.prober.ask(problem)
            return found if result else None
        return found

    def _failure(self, start: Varied, found: Found) -> Outcome:
        steps = found.steps or ()
        when = "at the start"
        if steps:
            when = f"after {len(steps)} step{'' if len(steps) == 1 else 's'}"
            when += "" if found.is_proven else " (not proven the fewest)"
        return Outcome("failed", f"{when}: {found.fault}", Trace(self.problem, steps, start))
