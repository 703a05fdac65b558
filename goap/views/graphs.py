"""A plan's causal links, and the states that A* looked at."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from goap.core.errors import InputError
from goap.core.explanation import Link
from goap.core.numbers import format_number
from goap.core.plan import Plan
from goap.core.runtime.meter import LimitError
from goap.planning.model.problem import Problem
from goap.planning.solving.search_tree import Visit, explored_by_a_star
from goap.views.blocks import Picture
from goap.views.charts import BLUE, GREEN, GREY, ORANGE, RED, WIDTH, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {
    "precondition": BLUE,
    "constraint": ORANGE,
    "effect": "#805ad5",
    "cost": GREY,
    "goal": GREEN,
}
_MOST_LISTED, _MOST_LANES, _MOST_TO_THE_GOAL = 40, 30, 3
_MOST_STATES, _MOST_LABELLED = 600, 70


def causes(plan: Plan, links: Sequence[Link]) -> Iterator[Picture]:
    goal = len(plan) + 1
    arrows = {(link.source, link.target or goal): link.kind for link in reversed(links)}

    def as_a_list(figure: Figure) -> None:
        axes: Any = figure.subplots()
        names = [*(f"{label(step)}  {number}" for number, step in enumerate(plan, 1)), "goal"]
        drawn = {pair: kind for pair, kind in arrows.items() if pair[1] != goal or few_for_the_goal}
        longest = max((target - source for source, target in drawn), default=1)
        for (source, target), kind in drawn.items():
            _arc(axes, source, target, ((target - source) / longest) ** 0.7, _COLOURS[kind])
        axes.scatter(
            [0] * goal, range(1, goal + 1), s=28, color=[*dots, GREEN], zorder=3, clip_on=False
        )
        axes.set_yticks(range(1, goal + 1), names)
        axes.set(xlim=(-0.01, 1.05), ylim=(goal + 0.5, 0.5), xticks=[])
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        _legend(figure, set(arrows.values()))

    def in_lanes(figure: Figure) -> None:
        from matplotlib.collections import LineCollection

        axes: Any = figure.subplots()
        points = [(n, lanes.get(step.action, len(lanes) - 1)) for n, step in enumerate(plan, 1)]
        pairs = [(s, t, kind) for (s, t), kind in arrows.items() if t != goal]
        lines = [(points[source - 1], points[target - 1]) for source, target, _ in pairs]
        colours = [_COLOURS[kind] for *_, kind in pairs]
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.6, alpha=0.55))
        axes.scatter(*zip(*points, strict=True), s=7, color=dots, zorder=3, linewidths=0)
        names = [label(name) for name in lanes]
        names[-1] += " and others" if len(actions) > len(lanes) else ""
        axes.set_yticks(range(len(lanes)), names)
        axes.set(xlabel="step", ylim=(len(lanes) - 0.5, -0.5))
        _legend(figure, set(arrows.values()))

    # Arrows from everywhere to the goal would hide the rest, so a dot's colour says it too.
    dots = [GREEN if (number, goal) in arrows else "#1c2330" for number in range(1, goal)]
    few_for_the_goal = dots.count(GREEN) <= _MOST_TO_THE_GOAL
    actions = list(dict.fromkeys(step.action for step in plan))
    lanes = {name: lane for lane, name in enumerate(actions[:_MOST_LANES])}
    if arrows and len(plan) <= _MOST_LISTED:
        yield Picture("What each step is for", (0.8 * WIDTH, 0.6 + 0.26 * goal), as_a_list)
    elif arrows:
        yield Picture("What each step is for", (WIDTH, 1.2 + 0.4 * len(lanes)), in_lanes)
        first = Plan(plan.steps[: _MOST_LISTED // 2])
        early = [
            link for link in links if link.source <= len(first) and (link.target or 0) <= len(first)
        ]
        for picture in causes(first, early):
            yield picture._replace(title=f"The first {len(first)} steps, more closely")


def search(problem: Problem, heuristic: str) -> Iterator[Picture]:
    """Only for a task that A* solves within a few hundred states."""
    visits: list[Visit] = []
    with suppress(LimitError, InputError):
        visits = explored_by_a_star(problem, heuristic, _MOST_STATES)
    if len(visits) < 2:
        return
    places, leaves = _tree_layout(visits)
    is_labelled, depth = len(visits) <= _MOST_LABELLED, max(y for _, y in places)

    def draw(figure: Figure) -> None:
        from matplotlib.collections import LineCollection

        axes: Any = figure.subplots()
        edges = [(places[visit.parent], places[n]) for n, visit in enumerate(visits) if n]
        styles = [(BLUE, 2.0) if visit.kind == "plan" else (GREY, 0.6) for visit in visits[1:]]
        colours, widths = zip(*styles, strict=True)
        axes.add_collection(LineCollection(edges, colors=colours, linewidths=widths))
        size = 36 if is_labelled else 9
        for kind, name, style in (
            ("plan", "the plan", {"color": BLUE}),
            ("expanded", "expanded", {"color": GREY}),
            ("open", "left open", {"facecolors": "white", "edgecolors": GREY}),
            ("dead", "breaks a constraint, or is a dead end", {"color": RED, "marker": "x"}),
        ):
            if chosen := [places[n] for n, visit in enumerate(visits) if visit.kind == kind]:
                xs, ys = zip(*chosen, strict=True)
                axes.scatter(xs, ys, s=size, zorder=3, label=name, linewidths=0.9, **style)
        for place, visit in zip(places, visits, strict=True) if is_labelled else ():
            if visit.estimate is not None:
                text = f"{format_number(visit.cost)}+{format_number(visit.estimate)}"
                axes.annotate(text, place, (6, 0), textcoords="offset points", size=7, va="center")
        steps = [label(visit.step or "start", 30) for visit in visits if visit.kind == "plan"]
        if len(steps) <= _MOST_LISTED:
            axes.set_yticks(range(len(steps)), steps)
        axes.set(xticks=[], xlim=(-0.5, leaves + (0.2 if is_labelled else 0)))
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        figure.legend(loc="outside lower center", ncols=4, frameon=False)

    title = f"The {len(visits)} states that A* looks at"
    title += ", with cost so far + estimate" if is_labelled else ""
    yield Picture(title, (WIDTH, min(1 + 0.42 * (depth + 1), 7)), draw)


def _tree_layout(visits: list[Visit]) -> tuple[list[tuple[float, float]], int]:
    """Each state's column and depth. A parent stands above its first child, the plan's if any."""
    children: list[list[int]] = [[] for _ in visits]
    for number, visit in enumerate(visits[1:], 1):
        children[visit.parent].append(number)
    places: list[tuple[float, float]] = [(0, 0)] * len(visits)
    taken: list[int] = []
    """At each depth, the first column that is free."""
    pending = [(0, 0, 0)]
    while pending:
        number, depth, least = pending.pop()
        taken += [0] * (depth + 1 - len(taken))
        column = max(taken[depth], least)
        places[number], taken[depth] = (column, depth), column + 1
        ranked = sorted(children[number], key=lambda child: visits[child].kind != "plan")
        pending += [(child, depth + 1, column) for child in reversed(ranked)]
    return places, max(taken)


def _arc(axes: Any, source: int, target: int, reach: float, colour: str) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    corners = [(0, source), (reach * 1.3, source), (reach * 1.3, target - 0.15), (0.01, target)]
    path = Path(corners, [Path.MOVETO, *[Path.CURVE4] * 3])
    style: Any = {"arrowstyle": "-|>", "mutation_scale": 9, "color": colour, "linewidth": 1}
    axes.add_patch(FancyArrowPatch(path=path, **style))


def _legend(figure: Figure, kinds: set[str]) -> None:
    from matplotlib.lines import Line2D

    names = {"goal": "the goal", "effect": "an effect"}
    handles = []
    for kind, colour in _COLOURS.items():
        if kind in kinds:
            marker, name = "o" if kind == "goal" else "", names.get(kind, f"a {kind}")
            handles.append(Line2D([], [], color=colour, marker=marker, label=f"for {name}"))
    figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False)
