"""Checks a domain's plan whose steps have times.

A step's effects may come at any moment while it runs. So steps that overlap must not clash, and the
constraints must hold whichever of them have had their effect.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from math import lcm
from typing import Any

from goap.core.errors import InputError, Place
from goap.core.numbers import Exact, format_number, to_exact
from goap.core.plan import Step, WrittenStep
from goap.core.rendering import render_entry
from goap.core.result import Verdict
from goap.core.schedule import ScheduledStep
from goap.planning.model.problem import Problem
from goap.planning.validate.read_write_sets import ReadWriteSets
from goap.planning.validate.replay import undefined_verdict, verify_steps
from goap.planning.validate.state import UndefinedError
from goap.scheduling.validate.bookings import BrokenRuleError
from goap.scheduling.validate.loads import ResourceUse, first_overload

MOST_OVERLAPPING_WRITERS = 12


def verify_timed(problem: Problem, steps: Sequence[Step]) -> Verdict:
    """Steps with no times are one after the other. A failure counts steps in order of start."""
    fields = [_fields(step) for step in steps]
    if all(record.get("start") is None for record in fields):
        return verify_steps(problem, steps)
    spans = [_span(record, number) for number, record in enumerate(fields, 1)]
    order = sorted(range(len(steps)), key=spans.__getitem__)
    steps, spans = [steps[n] for n in order], [spans[n] for n in order]
    verdict = verify_steps(problem, steps)
    try:
        if verdict.valid:
            _check_times(problem, steps, spans)
    except BrokenRuleError as error:
        return Verdict(exact_cost=None, failure=error.failure)
    except UndefinedError as error:
        return undefined_verdict(error)
    return verdict


def _fields(step: Step) -> Any:
    if isinstance(step, ScheduledStep):
        return step.row()
    return step.fields if isinstance(step, WrittenStep) else {}


def _span(fields: Any, number: int) -> tuple[Exact, Exact]:
    try:
        return to_exact(fields.get("start")), to_exact(fields.get("end"))
    except ValueError as error:
        reason = f"in a plan with times, each step has a start and an end: {error}"
        raise InputError(reason, Place(path=f"step {number}")) from None


def _check_times(problem: Problem, steps: Sequence[Step], spans: list[tuple[Exact, Exact]]) -> None:
    accesses = ReadWriteSets(problem, steps)
    running: list[int] = []
    for number, ((start, end), own) in enumerate(zip(spans, accesses.of, strict=True)):
        if start < 0 or end - start != own.duration:
            rule = f"starts at 0 or later and lasts {format_number(own.duration)}"
            raise BrokenRuleError("duration", number + 1, f"{steps[number]} {rule}")
        running = [other for other in running if spans[other][1] > start]
        for other in running:
            if entry := own.clashes_with(accesses.of[other]):
                message = f"{steps[other]} and {steps[number]} overlap, but one changes"
                reason = f"{render_entry(*entry)} and the other depends on it"
                raise BrokenRuleError("overlap", number + 1, f"{message} {reason}")
        running.append(number)

    for invariant in accesses.invariants():
        for position, number in enumerate(invariant.writers):
            earlier, start = invariant.writers[:position], spans[number][0]
            over = [other for other in earlier if spans[other][1] <= start]
            running = [other for other in earlier if spans[other][1] > start]
            subject = f"constraint {invariant.name!r}"
            if len(running) > MOST_OVERLAPPING_WRITERS:
                limit = f"the limit of {MOST_OVERLAPPING_WRITERS + 1} steps"
                message = f"{subject} cannot be checked: over {limit} that affect it overlap"
                raise BrokenRuleError(invariant.name, number + 1, message)
            for count in range(len(running)):
                for some in combinations(running, count):
                    if not accesses.holds_after(invariant, [*over, *some, number]):
                        late = next(steps[other] for other in running if other not in some)
                        message = f"{subject} is broken if {steps[number]} gets ahead of {late}"
                        raise BrokenRuleError(invariant.name, number + 1, message)

    scale = lcm(*(time.denominator for span in spans for time in span))
    uses: dict[str, list[ResourceUse]] = {}
    for number, ((start, end), own) in enumerate(zip(spans, accesses.of, strict=True)):
        for name, amount in own.resources.items() if start < end else ():
            use = ResourceUse(int(start * scale), int(end * scale), amount, number)
            uses.setdefault(name, []).append(use)
    for name, spells in uses.items():
        if overload := first_overload(spells, problem.resources.get(name, 1)):
            users = " and ".join(str(steps[use.number]) for use in overload[1])
            message = f"{name} is not enough for {users} at once"
            raise BrokenRuleError("capacity", max(overload[1]).number + 1, message)
