"""The plot of tasks solved against time."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

_FIRST_SECOND = 0.1


def draw_solved_against_time(
    curves: dict[str, dict[str, list[float]]], limit: float, file: Path
) -> None:
    """`curves` has, by suite and planner, the seconds of each task that was solved."""
    figure = Figure(figsize=(3 * len(curves), 3), layout="constrained")
    for number, (title, planners) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), number)
        for planner, times in planners.items():
            seconds = [_FIRST_SECOND, *sorted(times), limit]
            axes.step(seconds, [*range(len(times) + 1), len(times)], where="post", label=planner)
        axes.set(title=title, xscale="log", xlim=(_FIRST_SECOND, limit), xlabel="seconds")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.locator_params("y", integer=True)
        axes.set_ylim(bottom=0)
        axes.legend(loc="lower right", frameon=False)
    figure.axes[0].set_ylabel("tasks solved")
    figure.savefig(file, dpi=110)
