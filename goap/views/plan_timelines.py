"""The Gantt chart of a domain's plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import ceil
from typing import TYPE_CHECKING, Any

from goap.core.schedule import Schedule
from goap.planning.model.problem import Timing
from goap.planning.validate.timed.base import time_of
from goap.views.blocks import Picture
from goap.views.charts import BLUE, GREY, ORANGE, RED, WIDTH, label
from goap.views.time_axis import time_marks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED, _MOST_MARKS = 50, 10


def of_a_plan(schedule: Schedule) -> Iterator[Picture]:
    steps: list[Any] = schedule.scheduled

    def draw(figure: Figure) -> None:
        axes = _draw_steps(figure, steps, [step.start for step in steps], [BLUE] * len(steps))
        axes.set_xlabel("time")
        axes.grid(axis="x", alpha=0.3)

    yield from _picture_of(steps, draw)


def of_a_timed_plan(timing: Timing, schedule: Schedule) -> Iterator[Picture]:
    """With its critical path, the events of the timeline, and the deadline."""
    steps, makespan = schedule.scheduled, schedule.measures["makespan"]
    # A deadline that is far off would squeeze the steps into a corner.
    deadline = timing.deadline if (timing.deadline or 0) <= 3 * makespan else None
    end = ceil(1.02 * max(makespan, deadline or 0, 1))

    def draw(figure: Figure) -> None:
        from matplotlib.patches import Patch

        starts = [float(time_of(step.start, timing)) for step in steps]
        axes = _draw_steps(figure, steps, starts, [ORANGE if it.critical else BLUE for it in steps])
        keys = [Patch(color=ORANGE, label="critical path")]
        lines = [axes.axvline(float(at), color=GREY, linestyle=":") for at, _ in timing.timeline]
        for line in lines[:1]:
            line.set_label("an event of the timeline")
            keys.append(line)
        if deadline is not None:
            keys.append(axes.axvline(float(deadline), color=RED, label="deadline"))
        marks = time_marks(timing.clock, end, _MOST_MARKS)
        axes.set_xticks(list(marks), list(marks.values()))
        axes.set_xlim(0, end)
        figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)

    yield from _picture_of(steps, draw, 0.3)


def _draw_steps(figure: Figure, steps: list[Any], starts: list[float], colours: list[str]) -> Any:
    axes: Any = figure.subplots()
    rows, lengths = range(1, len(steps) + 1), [step.minutes for step in steps]
    axes.barh(rows, lengths, 0.7, starts, color=colours, edgecolor=colours, linewidth=0.5)
    if len(steps) <= _MOST_NAMED:
        axes.set_yticks(rows, [label(step) for step in steps])
    else:
        axes.set_ylabel("step")
    axes.set_ylim(len(steps) + 0.6, 0.4)
    return axes


def _picture_of(
    steps: list[Any], draw: Callable[[Figure], None], legend: float = 0
) -> Iterator[Picture]:
    if steps:
        height = 0.7 + 0.22 * len(steps) if len(steps) <= _MOST_NAMED else 4
        yield Picture("When each step runs", (WIDTH, height + legend), draw)
