"""Gantt charts, of a shop's schedule and of a plan whose steps have durations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from goap.core.schedule import Schedule
from goap.scheduling.validate.schedule import Checked
from goap.views.blocks import Picture
from goap.views.charts import BLUE, RED, WIDTH, label
from goap.views.gantt import by_machine, lanes_of, time_marks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED, _MOST_MARKS = 50, 10
_CHARACTERS_ACROSS = 150
_CLOSED, _CHANGEOVER = "#e6e9ef", "#3a4252"


def gantt(checked: Checked) -> Picture:
    shop, end = checked.shop, max(1, *checked.finishes.values())
    lanes = [
        (name, number, lane)
        for name, bookings in by_machine(checked).items()
        for number, lane in enumerate(lanes_of(bookings) if bookings else ())
    ]
    hues = {name: number for number, name in enumerate(shop.jobs)}
    dues = {name: job.due for name, job in shop.jobs.items() if job.due is not None}
    late = {name for name, due in dues.items() if checked.finishes[name] > due}

    def draw(figure: Figure) -> None:
        from matplotlib import colormaps
        from matplotlib.patches import Patch

        axes: Any = figure.subplots()
        palette = [*colormaps["Set3"].colors[:8], *colormaps["Set3"].colors[9:]]  # type: ignore[attr-defined]
        for row, (name, _, lane) in enumerate(lanes):
            if name is not None:
                windows = _bars(checked.hours.windows([(name, 1)], 0, end))
                axes.broken_barh([(0, end)], (row - 0.5, 1), color=_CLOSED, linewidth=0)
                axes.broken_barh(windows, (row - 0.5, 1), color="white", linewidth=0)
            work = [(booking.key, span) for booking in lane for span in booking.segments]
            bars = _bars(span for _, span in work)
            colours = [palette[hues[key.job] % len(palette)] for key, _ in work]
            edge = 0.3 if len(lanes) <= _MOST_NAMED else 0
            axes.broken_barh(
                bars, (row - 0.38, 0.76), facecolors=colours, edgecolors="#555", linewidth=edge
            )
            tardy = [bar for (key, _), bar in zip(work, bars, strict=True) if key.job in late]
            axes.broken_barh(tardy, (row + 0.24, 0.14), color=RED, linewidth=0)
            changing = _bars(span for booking in lane for span in booking.changeover)
            axes.broken_barh(changing, (row - 0.2, 0.4), color=_CHANGEOVER, linewidth=0)
            for (key, _), (start, length) in zip(work, bars, strict=True):
                text = label(key.job if len(shop.jobs) > 1 else key.step)
                if len(lanes) <= _MOST_NAMED and length / end * _CHARACTERS_ACROSS > len(text) + 1:
                    axes.text(start + length / 2, row, text, ha="center", va="center", size=7)
        if shop.rescheduling:
            axes.axvline(shop.rescheduling.now, color=BLUE)
        named = [row for row, (_, number, _) in enumerate(lanes) if not number]
        named = named[:: len(named) // _MOST_NAMED + 1]
        axes.set_yticks(named, [label(lanes[row][0] or "no machine", 24) for row in named])
        marks = time_marks(shop.clock, end, _MOST_MARKS)
        axes.set_xticks(list(marks), list(marks.values()))
        axes.set(xlim=(0, end), ylim=(max(len(lanes), 1) - 0.5, -0.5))
        closes = any(resource.shifts or resource.downtime for resource in shop.resources.values())
        keys = [
            ("closed", _CLOSED, closes),
            ("changeover", _CHANGEOVER, shop.changeovers),
            ("a late order", RED, late),
            ("now", BLUE, shop.rescheduling),
        ]
        if handles := [Patch(color=colour, label=name) for name, colour, used in keys if used]:
            figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)

    return Picture("Schedule", (WIDTH, 0.9 + 0.3 * min(len(lanes), 30)), draw)


def of_a_plan(schedule: Schedule) -> Iterator[Picture]:
    steps: list[Any] = schedule.scheduled

    def draw(figure: Figure) -> None:
        axes: Any = figure.subplots()
        rows = range(1, len(steps) + 1)
        lengths = [step.end - step.start for step in steps]
        starts = [step.start for step in steps]
        axes.barh(rows, lengths, 0.7, starts, color=BLUE, edgecolor=BLUE, linewidth=0.5)
        if len(steps) <= _MOST_NAMED:
            axes.set_yticks(rows, [label(step) for step in steps])
        else:
            axes.set_ylabel("step")
        axes.set(xlabel="time", ylim=(len(steps) + 0.6, 0.4))
        axes.grid(axis="x", alpha=0.3)

    if steps:
        height = 0.7 + 0.22 * len(steps) if len(steps) <= _MOST_NAMED else 4
        yield Picture("When each step runs", (WIDTH, height), draw)


def _bars(spans: Any) -> list[tuple[int, int]]:
    return [(start, end - start) for start, end in spans]
