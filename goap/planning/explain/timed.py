"""What the steps of a valid timed plan are for, and what keeps it from being over sooner.

A link goes to a step from the last one before it that changed an entry which it reads.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from goap.core.explanation import Explanation, Link
from goap.core.rendering import render_entry
from goap.planning.model.problem import Entry
from goap.planning.solving.timed.schedules import schedule_of
from goap.planning.validate.dependence import Tracer
from goap.planning.validate.timed.base import TimedReplay


def why_at_these_times(replay: TimedReplay, answer: Explanation) -> Explanation:
    schedule, timing = schedule_of(replay), replay.timing
    critical = [
        timed for timed, step in zip(replay.steps, schedule.scheduled, strict=True) if step.critical
    ]
    delays = [f"critical path: steps {', '.join(str(it.number) for it in critical)}"]
    for step in critical:
        start = step.start or 0
        times = (event.at for event in timing.timeline)
        if any(0 <= start - time <= timing.separation for time in times if time):
            delays.append(f"{step} waits for the timeline, until {timing.text(start)}")
    links = sorted(_links(replay), key=lambda link: (link.source, link.target is None, link.target))
    return replace(
        answer, plan=schedule, links=tuple(links), delays=tuple(delays if critical else ())
    )


def _links(replay: TimedReplay) -> Iterator[Link]:
    last: dict[Entry, int] = {}

    def sources(reads: Iterable[Entry]) -> Iterator[tuple[int, str]]:
        return ((last[entry], render_entry(*entry)) for entry in sorted(reads) if entry in last)

    for step in replay.steps:
        yield from (Link(n, step.number, "precondition", name) for n, name in sources(step.reads))
        last |= dict.fromkeys(step.assigns | step.increases, step.number)
    problem, end = replay.problem, Tracer(replay.problem, replay.state.changes)
    for goal in problem.goal, *(soft.condition for soft in problem.soft_goals.values()):
        end.surely(goal, {})
    yield from (Link(number, None, "goal", name) for number, name in sources(end.reads))
