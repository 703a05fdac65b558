"""A schedule as one HTML page that needs nothing else: a row for each machine and each order."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template

from goap.core.clock import DAY_MINUTES, Clock
from goap.core.schedule import Row, Schedule, format_crew
from goap.scheduling.model.shop import Interval, OperationId
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.schedule import Checked

_MOST_TICKS = 16
_TICK_DAYS = (1, 2, 7, 28, 364)
_TICK_MINUTES = (1, 5, 15, 30, 60, 120, 240, 360, 720, *(DAY_MINUTES * n for n in _TICK_DAYS))
_COUNTS = ("late_orders", "moved")
_GOLDEN_ANGLE = 137.508


def gantt_page(checked: Checked, schedule: Schedule, style: str, more: str) -> str:
    """`more` is HTML to go below the chart, and `style` its CSS."""
    template = Template(files(__package__).joinpath("gantt.html").read_text("utf-8"))
    chart = _Chart(checked, schedule)
    unit = " min" if checked.shop.clock.start else ""
    figures = (
        f"<li>{name.replace('_', ' ')} <b>{value:,}</b>{'' if name in _COUNTS else unit}"
        for name, value in schedule.measures.items()
        if value or name in checked.shop.objective[0]
    )
    return template.substitute(
        title=escape(checked.shop.name),
        style=style,
        more=more,
        figures="".join(figures),
        ticks="".join(chart.ticks()),
        machines="\n".join(chart.machine_rows()),
        orders="\n".join(chart.order_rows()),
    )


class _Chart:
    """Lays out the time axis and the rows of a Gantt chart."""

    def __init__(self, checked: Checked, schedule: Schedule) -> None:
        self._checked, self._schedule, self._shop = checked, schedule, checked.shop
        self._text = checked.shop.clock.text
        self._numbers = {name: number for number, name in enumerate(self._shop.jobs)}
        self._critical = {
            OperationId(*step.args[:2]) for step in schedule.scheduled if step.critical
        }
        self._crew_work: dict[str, list[tuple[int, int, int]]] = {}
        for booking in checked.bookings.values():
            changing = booking.rule.crew if booking.rule else ()
            for crew, spans in (
                (booking.mode.crew, booking.segments),
                (changing, booking.changeover),
            ):
                for name, amount in crew:
                    self._crew_work.setdefault(name, []).extend((*span, amount) for span in spans)
        finish = max(1, *checked.finishes.values())
        dues = (job.due for job in self._shop.jobs.values() if job.due and job.due < 1.25 * finish)
        self._end = max([finish, *dues]) * 101 // 100 + 1

    def ticks(self) -> Iterator[str]:
        for minute, label in time_marks(self._shop.clock, self._end, _MOST_TICKS).items():
            yield f'<span class="tick" style="{self._at(minute)}">{label}</span>'
        if state := self._shop.rescheduling:
            yield f'<span class="tick now" style="{self._at(state.now)}">now</span>'

    def machine_rows(self) -> Iterator[str]:
        figures = dict(zip(self._shop.resources, self._schedule.rows("machines"), strict=True))
        for name, bookings in by_machine(self._checked).items():
            used = figures[name]["utilisation"] if name else None
            closed = "".join([*self._closures(name), *self._crew_load(name)]) if name else ""
            for number, lane in enumerate(lanes_of(bookings)):
                label = "" if number else name or "no machine"
                note = f"{used:.0%}" if used is not None and not number else ""
                yield _row(label, note, closed + "".join(map(self._bars, lane)))

    def order_rows(self) -> Iterator[str]:
        by_job: dict[str, list[Booking]] = {name: [] for name in self._shop.jobs}
        for key, booking in self._checked.bookings.items():
            by_job[key.job].append(booking)
        rows = self._schedule.rows("orders")
        for (name, job), row in zip(self._shop.jobs.items(), rows, strict=True):
            start, finish = min(b.start for b in by_job[name]), self._checked.finishes[name]
            tip = self._order_tip(name, row)
            parts = [self._box("span", (start, finish), tip, name)]
            if row["minutes_late"] and job.due is not None:
                parts.append(self._box("late", (max(job.due, 0), finish), tip, name))
            for kind, minute in ("due", job.due), ("deadline", job.deadline):
                if minute is not None:
                    at, when = self._at(min(max(minute, 0), self._end)), self._text(minute)
                    parts.append(f'<i class="{kind}" style="{at}" title="{kind} {when}"></i>')
            yield _row(name, "late" if row["minutes_late"] else "", "".join(parts))

    def _order_tip(self, name: str, row: Row) -> str:
        length = self._shop.clock.length
        lines = [f"{name}: finishes {self._text(self._checked.finishes[name])}"]
        lines += [f"{length(row['minutes_late'])} late"] if row["minutes_late"] else []
        if row["held_up_minutes"]:
            lines.append(f"held up by {row['held_up_by']}, {length(row['held_up_minutes'])}")
        return "\n".join(lines)

    def _closures(self, name: str) -> Iterator[str]:
        time = 0
        for opens, closes in [
            *self._checked.hours.windows([(name, 1)], 0, self._end),
            (self._end, 0),
        ]:
            if opens > time:
                yield self._box("closed", (time, opens), f"closed until {self._text(opens)}")
            time = closes

    def _crew_load(self, name: str) -> Iterator[str]:
        changes: Counter[int] = Counter()
        for start, end, amount in self._crew_work.get(name, ()):
            changes.update({start: amount, end: -amount})
        capacity, load = self._shop.resources[name].capacity, 0
        for start, end in pairwise(sorted(time for time, change in changes.items() if change)):
            load += changes[start]
            if load:
                style = f"{self._across((start, end))};height:{85 * load / capacity:.0f}%"
                yield f'<div class="load" style="{style}" title="{load} of {capacity}"></div>'

    def _across(self, span: Interval) -> str:
        return f"{self._at(span[0])};width:{100 * (span[1] - span[0]) / self._end:.4f}%"

    def _bars(self, booking: Booking) -> str:
        key, mode = booking.key, booking.mode
        lines = [f"{key} ({self._shop.jobs[key.job].product})"]
        lines.append(f"{self._text(booking.start)} to {self._text(booking.end)}")
        tip = "\n".join(lines + ([f"crew: {format_crew(mode.crew)}"] if mode.crew else []))
        kind = "work critical" if key in self._critical else "work"
        label = key.job if len(self._shop.jobs) > 1 else key.step
        parts = [
            self._box("changeover", s, f"changeover for {key}", key.job) for s in booking.changeover
        ]
        if len(booking.segments) > 1:
            parts.append(self._box("pause", (booking.start, booking.end), tip, key.job))
        return "".join(parts + [self._box(kind, s, tip, key.job, label) for s in booking.segments])

    def _box(
        self, kind: str, span: Interval, tip: str, job: str | None = None, label: str = ""
    ) -> str:
        style, order = self._across(span), ""
        if job is not None:
            style += f";--hue:{self._numbers[job] * _GOLDEN_ANGLE % 360:.0f}"
            order = f' data-order="{self._numbers[job]}"'
        attributes = f'class="{kind}" style="{style}" title="{escape(tip)}"{order}'
        return f"<div {attributes}>{escape(label)}</div>"

    def _at(self, minute: int) -> str:
        return f"left:{100 * minute / self._end:.4f}%"


def time_marks(clock: Clock, end: int, most: int) -> dict[int, str]:
    """Round times, each with its label."""
    if clock.start is None:
        steps = (n * 10**power for power in range(10) for n in (1, 2, 5))
        step = next(n for n in steps if end / n <= most)
        marks = {minute: f"{minute:,}" for minute in range(0, end, step)}
    else:
        step = next((n for n in _TICK_MINUTES if end / n <= most), end)
        wall, marks = datetime(*clock.start.timetuple()[:3]), {}
        while (minute := clock.minute_on_the_wall(wall)) < end:
            has_date = not marks or (wall.hour, wall.minute) == (0, 0)
            label = f"{wall:%a} {wall.day} {wall:%b}" if has_date else ""
            if minute >= 0:
                marks[minute] = label + (f" {wall:%H:%M}" if step < DAY_MINUTES else "")
            wall += timedelta(minutes=step)
    return marks


def _row(label: str, note: str, content: str) -> str:
    text = escape(label)
    name = f'<div class="name" title="{text}"><span>{text}</span><em>{note}</em></div>'
    return f'<div class="row">{name}<div class="track">{content}</div></div>'


def by_machine(checked: Checked) -> dict[str | None, list[Booking]]:
    """The bookings that take time, for every resource. Those with no machine are under `None`."""
    bookings: dict[str | None, list[Booking]] = {name: [] for name in checked.shop.resources}
    for booking in checked.bookings.values():
        if booking.segments:
            bookings.setdefault(booking.mode.machine, []).append(booking)
    return bookings


def lanes_of(bookings: Iterable[Booking]) -> list[list[Booking]]:
    """Work that overlaps goes on separate lines."""
    lanes: list[list[Booking]] = [[]]
    free = [(0, 0)]
    for booking in sorted(bookings, key=lambda booking: booking.start):
        if booking.slot.unit:
            number = booking.slot.unit - 1
        elif free[0][0] <= booking.start:
            number = heapq.heapreplace(free, (booking.end, free[0][1]))[1]
        else:
            number = len(lanes)
            heapq.heappush(free, (booking.end, number))
        lanes += [[] for _ in range(number + 1 - len(lanes))]
        lanes[number].append(booking)
    return lanes
