"""Numbers against steps, and against time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from goap.core.display import Moment
from goap.core.errors import shorten
from goap.core.rendering import render_entry
from goap.planning.model.problem import INT, NUMBER, Problem
from goap.planning.validate.course import Course
from goap.views.blocks import Picture, printable_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY, RED, GREEN = "#2b6cb0", "#d9730d", "#8a94a6", "#c0182b", "#2f855a"
WIDTH = 9.0

_MOST_ENTRIES, _MOST_MARKED = 6, 40


def label(text: object, length: int = 44) -> str:
    return shorten(printable_lines(str(text)).replace("\n", " "), length)


def numbers(problem: Problem, course: Course) -> Iterator[Picture]:
    """A panel for each, since they have scales of their own."""
    changed = Counter(change.entry for changes in course.changes for change in changes)
    entries = [e for e, _ in changed.most_common() if problem.state[e[0]].type in (INT, NUMBER)]
    shown = entries[:_MOST_ENTRIES]

    def draw(figure: Figure) -> None:
        from matplotlib.ticker import MaxNLocator

        panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, entry in zip(panels, shown, strict=True):
            values = [state.stored(*entry) for state in course.states]
            heights = [float("nan" if value is None else value) for value in values]
            _plot_steps(axes, range(len(heights)), heights, color=BLUE)
            axes.set_title(label(render_entry(*entry), 90))
            are_whole = all(map(float.is_integer, heights))
            axes.yaxis.set_major_locator(MaxNLocator(3, integer=are_whole))
            axes.grid(axis="y", alpha=0.3)
        panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
        panels[-1].set_xlabel("after step")

    if shown:
        some = "" if shown == entries else f": the {len(shown)} of {len(entries)} that change most"
        yield Picture(f"Numbers over the plan{some}", (WIDTH, 0.5 + 1.05 * len(shown)), draw)


def cost_and_bound(trail: Sequence[Moment]) -> Iterator[Picture]:
    def draw(figure: Figure) -> None:
        axes: Any = figure.subplots()
        is_brief = trail[-1].seconds < 1
        for name, colour, column in ("best cost", BLUE, 1), ("lower bound", ORANGE, 2):
            if known := [moment for moment in trail if moment[column] is not None]:
                times = [moment.seconds * (1000 if is_brief else 1) for moment in known]
                heights = [moment[column] for moment in known]
                _plot_steps(axes, times, heights, color=colour, label=name)
        axes.set(xlabel="milliseconds" if is_brief else "seconds", xlim=(0, None))
        axes.update_datalim([(0, 0)])
        axes.autoscale(axis="y")
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.grid(axis="y", alpha=0.3)
        figure.legend(loc="outside upper right", frameon=False, ncols=2)

    if any(moment.cost is not None or moment.lower_bound for moment in trail):
        yield Picture("Cost and bound over time", (WIDTH, 2.5), draw)


def _plot_steps(axes: Any, xs: Sequence[float], ys: Sequence[float | None], **style: str) -> None:
    marker = "o" if len(xs) <= _MOST_MARKED else ""
    axes.plot(xs, ys, drawstyle="steps-post", marker=marker, markersize=3, **style)
