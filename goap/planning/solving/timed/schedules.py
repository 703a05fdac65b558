"""Turns the replay of a valid timed plan into a schedule, with what waits for what."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, to_plain
from goap.core.schedule import Schedule, ScheduledStep
from goap.planning.solving.deordering import directly_before
from goap.planning.validate.dependence import Dependence
from goap.planning.validate.timed.base import TimedReplay, TimedStep


def schedule_of(replay: TimedReplay) -> Schedule:
    steps, timing = replay.steps, replay.timing
    spans = [(step.start or 0, step.end or 0) for step in steps]
    related = _related(replay)
    before: list[int] = []
    for own, (start, _) in enumerate(spans):
        earlier = 0
        for other in (it for it in related[own] if it < own and spans[it][1] <= start):
            earlier |= before[other] | 1 << other
        before.append(earlier)
    critical, scheduled = _critical(spans, related, replay.now, timing.separation), []
    for own, (step, (start, end), after) in enumerate(
        zip(steps, spans, directly_before(before), strict=True)
    ):
        span = timing.moment(start), timing.moment(end)
        scheduled.append(
            ScheduledStep(
                step.step.action,
                step.step.args,
                job=1,
                step=step.number,
                machine=None,
                start=span[0],
                end=span[1],
                minutes=to_plain(end - start),
                crew=tuple(sorted(step.resources.items())),
                segments=(span,) if end > start else (),
                after=tuple(other + 1 for other in after),
                details=FrozenDict(critical=own in critical),
                critical=own in critical,
            )
        )
    measures = {"makespan": to_plain(replay.now), "total_cost": to_plain(replay.cost)}
    return Schedule(tuple(scheduled), measures=FrozenDict(measures), tables=FrozenDict())


def _related(replay: TimedReplay) -> list[set[int]]:
    """For each step, those that use an entry in another way, or share a resource or constraint."""
    steps, users = replay.steps, dict[Hashable, list[tuple[int, str]]]()
    for index, step in enumerate(steps):
        for thing, how in _uses(step):
            users.setdefault(thing, []).append((index, how))
    changed = {entry for step in steps for entry in step.assigns | step.increases}
    dependence = Dependence(replay.problem, changed, replay.state.loops)
    for name, rule in replay.problem.constraints.items():
        for number, part in enumerate(dependence.conjuncts(rule.condition)):
            uses = (use for entry in dependence.of(*part) for use in users[entry])
            users[name, number] = [(index, "takes") for index, how in uses if how != "reads"]
    related: list[set[int]] = [set() for _ in steps]
    for uses_of_one in users.values():
        by_way: dict[str, set[int]] = {}
        for index, how in uses_of_one:
            by_way.setdefault(how, set()).add(index)
        for index, how in uses_of_one:
            related[index].update(
                *(it for way, it in by_way.items() if way != how or how == "takes")
            )
    return related


def _uses(step: TimedStep) -> Iterator[tuple[Hashable, str]]:
    yield from ((entry, "reads") for entry in step.reads)
    yield from ((entry, "increases") for entry in step.increases)
    yield from ((thing, "takes") for thing in (*step.assigns, *step.resources))


def _critical(
    spans: list[tuple[Exact, Exact]], related: list[set[int]], makespan: Exact, gap: Exact
) -> set[int]:
    """The steps that end last, and those that a critical step starts or ends right after."""
    pending = [index for index, (_, end) in enumerate(spans) if end == makespan]
    critical = set(pending)
    while pending:
        start, end = spans[own := pending.pop()]
        for other in related[own] - critical:
            first, last = spans[other]
            if 0 <= start - last <= gap or (first < start and 0 <= end - last <= gap):
                critical.add(other)
                pending.append(other)
    return critical
