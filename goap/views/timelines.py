"""Pictures of a shop's schedule over time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from goap.core.schedule import Schedule
from goap.scheduling.model.shop import Shop
from goap.scheduling.validate.schedule import Checked
from goap.views.blocks import Picture
from goap.views.charts import BLUE, GREEN, RED, WIDTH, label
from goap.views.occupancy import Occupancy, stock_levels
from goap.views.time_axis import periods, time_marks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED, _MOST_MARKS = 50, 10
_CHARACTERS_ACROSS = 150
_MOST_ITEMS = 6
_CLOSED, _CHANGEOVER, _DOWN, _HELD = "#e6e9ef", "#3a4252", "#f3b0b7", "#e9dcc0"


def of_a_shop(checked: Checked, schedule: Schedule) -> Iterator[Picture]:
    occupancy = Occupancy(checked, max(1, *checked.finishes.values()))
    yield _gantt(checked, occupancy)
    # Without dates there are no days, and the chart above says as much.
    if checked.shop.clock.start and checked.shop.resources:
        yield _load(checked.shop, occupancy)
    yield from _stock(checked.shop, schedule, occupancy.end)


def _gantt(checked: Checked, occupancy: Occupancy) -> Picture:
    shop, end = checked.shop, occupancy.end
    lanes = [
        (name, number, lane)
        for name, own in occupancy.lanes().items()
        for number, lane in enumerate(own if any(own) else ())
    ]
    hues = {name: number for number, name in enumerate(shop.jobs)}
    dues = {name: job.due for name, job in shop.jobs.items() if job.due is not None}
    late = {name for name, due in dues.items() if checked.finishes[name] > due}

    def draw(figure: Figure) -> None:
        from matplotlib import colormaps
        from matplotlib.patches import Patch

        axes: Any = figure.subplots()
        palette = [*colormaps["Set3"].colors[:8], *colormaps["Set3"].colors[9:]]  # type: ignore[attr-defined]
        for row, (name, number, stays) in enumerate(lanes):
            if name is not None:
                # The last lanes of a pool stand for those of it that are missing.
                spare = shop.resources[name].capacity - number
                absences = (_CLOSED, occupancy.off_shift(name)), (_DOWN, occupancy.down(name))
                for colour, outages in absences:
                    away = _bars(outage[:2] for outage in outages if outage.amount >= spare)
                    axes.broken_barh(away, (row - 0.5, 1), **_ground(colour))
            held = _bars(stay[:2] for stay in stays if stay.holder)
            axes.broken_barh(held, (row - 0.3, 0.6), color=_HELD, linewidth=0)
            lane = [booking for stay in stays for booking in stay.bookings]
            others = {stay.bookings[0].key: stay.lots - 1 for stay in stays if stay.lots > 1}
            shown = (b for s in stays for b in (s.bookings[:1] if s.lots > 1 else s.bookings))
            work = [(booking.key, span) for booking in shown for span in booking.segments]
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
                text += f" +{others[key]}" if key in others else ""
                if len(lanes) <= _MOST_NAMED and length / end * _CHARACTERS_ACROSS > len(text) + 1:
                    axes.text(start + length / 2, row, text, ha="center", va="center", size=7)
        if shop.rescheduling:
            axes.axvline(shop.rescheduling.now, color=BLUE)
        named = [row for row, (_, number, _) in enumerate(lanes) if not number]
        named = named[:: len(named) // _MOST_NAMED + 1]
        axes.set_yticks(named, [label(lanes[row][0] or "no machine", 24) for row in named])
        _mark_time(axes, shop, end)
        axes.set(ylim=(max(len(lanes), 1) - 0.5, -0.5))
        resources = shop.resources.values()
        keys = [
            ("off shift", _CLOSED, any(resource.shifts for resource in resources)),
            ("down", _DOWN, any(resource.downtime or resource.outages for resource in resources)),
            ("held", _HELD, any(booking.mode.hold for booking in checked.bookings.values())),
            ("changeover", _CHANGEOVER, shop.changeovers),
            ("a late order", RED, late),
            ("now", BLUE, shop.rescheduling),
        ]
        if handles := [Patch(label=name, **_ground(colour)) for name, colour, used in keys if used]:
            figure.legend(handles=handles, loc="outside lower center", ncols=6, frameon=False)

    return Picture("Schedule", (WIDTH, 0.9 + 0.3 * min(len(lanes), 30)), draw)


def _load(shop: Shop, occupancy: Occupancy) -> Picture:
    edges, names = periods(shop.clock, occupancy.end), list(shop.resources)

    def draw(figure: Figure) -> None:
        axes: Any = figure.subplots()
        shares = [
            [busy / there if there else float("nan") for busy, there in occupancy.load(name, edges)]
            for name in names
        ]
        rows = [row - 0.5 for row in range(len(names) + 1)]
        mesh = axes.pcolormesh(edges, rows, shares, cmap="Blues", vmin=0, vmax=1)
        figure.colorbar(mesh, format="{x:.0%}", fraction=0.03, pad=0.01)
        named = range(0, len(names), len(names) // _MOST_NAMED + 1)
        axes.set_yticks(named, [label(names[row], 24) for row in named])
        axes.set(ylim=(rows[-1], rows[0]), facecolor=_CLOSED)
        _mark_time(axes, shop, occupancy.end)

    return Picture("Load by resource", (WIDTH, 0.9 + 0.17 * min(len(names), _MOST_NAMED)), draw)


def _stock(shop: Shop, schedule: Schedule, end: int) -> Iterator[Picture]:
    items = stock_levels(schedule, shop.clock, end)
    without = {item: sum(b - a for a, b, amount in items[item] if not amount) for item in items}
    shown = sorted(items, key=lambda item: -without[item])[:_MOST_ITEMS]

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, item in zip(panels, shown, strict=True):
            edges = [*(level.start for level in items[item]), end]
            axes.stairs([level.amount for level in items[item]], edges, fill=True, color=GREEN)
            axes.set_title(label(item, 90))
        _mark_time(panels[-1], shop, end)

    if shown:
        some = f": the {len(shown)} of {len(items)} items that are out longest"
        title = "Stock over time" + (some if len(shown) < len(items) else "")
        yield Picture(title, (WIDTH, 0.4 + 0.85 * len(shown)), draw)


def _ground(colour: str) -> dict[str, Any]:
    """Downtime is hatched, since any plain colour may also be an order's."""
    stripes = {"hatch": "////", "edgecolor": RED} if colour == _DOWN else {}
    return {"facecolor": colour, "linewidth": 0, **stripes}


def _mark_time(axes: Any, shop: Shop, end: int) -> None:
    marks = time_marks(shop.clock, end, _MOST_MARKS)
    axes.set_xticks(list(marks), list(marks.values()))
    axes.set_xlim(0, end)


def _bars(spans: Any) -> list[tuple[int, int]]:
    return [(start, end - start) for start, end in spans]
