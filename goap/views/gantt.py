"""A schedule's charts as HTML, all on one time axis: resources, load, stock and orders.

Everything is placed in per cent of its row, so the browser alone zooms it and fits it to paper.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from string import digits

from goap.core.schedule import Row, Schedule, format_cell, format_crew
from goap.scheduling.model.shop import Interval, OperationId
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.schedule import Checked
from goap.views.dispatch_lists import format_due
from goap.views.markup import as_text
from goap.views.occupancy import Occupancy, Stay, minute_of, stock_levels
from goap.views.time_axis import periods, time_marks

_MOST_TICKS = 10
_GOLDEN_ANGLE = 137.508
_LANE, _LOT, _MARGIN, _MOST_LOTS = 28, 13, 4, 10
"""Heights in pixels. A cycle with more lots than that gets thinner ones."""


class Chart:
    """Lays out the time axis and the rows of a schedule's charts."""

    def __init__(self, checked: Checked, schedule: Schedule) -> None:
        self._checked, self._schedule, self._shop = checked, schedule, checked.shop
        self._text = cache(checked.shop.clock.text)
        self.numbers = {name: number for number, name in enumerate(self._shop.jobs)}
        self.kinds: set[str] = set()
        """The kinds of box drawn so far, for the legend."""
        self._steps = {OperationId(*step.args[:2]): step for step in schedule.scheduled}
        self._orders = dict(zip(self._shop.jobs, schedule.rows("orders"), strict=True))
        self._previous: dict[str | None, list[tuple[Interval, Row]]] = defaultdict(list)
        for row in schedule.rows("changes"):
            if row["old_start"] is not None:
                start = minute_of(self._shop.clock, row["old_start"])
                end = minute_of(self._shop.clock, row["old_end"] or row["old_start"])
                machine = None if row["old_machine"] is None else str(row["old_machine"])
                self._previous[machine].append(((start, end), row))
        ends = (span[1] for places in self._previous.values() for span, _ in places)
        finish = max(1, *checked.finishes.values(), *ends)
        dues = (job.due for job in self._shop.jobs.values() if job.due and job.due < 1.25 * finish)
        self.end = max([finish, *dues]) * 101 // 100 + 1
        self._occupancy = Occupancy(checked, self.end)
        self._names = _split_names(list(self._shop.jobs))

    def sections(self) -> dict[str, str]:
        """By title, without those that have no rows."""
        parts = {
            "Resources": self._resource_rows(),
            "Load": self._load_rows(),
            "Stock": self._stock_rows(),
            "Orders": self._order_rows(),
        }
        marks = time_marks(self._shop.clock, self.end, _MOST_TICKS).items()
        ticks = "".join(f'<span class="tick" style="{self._at(m)}">{t}</span>' for m, t in marks)
        now = ""
        if state := self._shop.rescheduling:
            now = f'<span class="now" style="{self._at(state.now)}">now</span>'
        axis = f'<div class="track"><div class="ticks">{ticks}</div>{now}</div>'
        # Only a table's heading repeats on every sheet of paper.
        return {
            title: f'<table><thead><tr><td><div class="row axis"><h2 class="name">{title}</h2>'
            f"{axis}</div><tbody>\n{rows}</table>"
            for title, part in parts.items()
            if (rows := "".join(part))
        }

    def _resource_rows(self) -> Iterator[str]:
        figures = dict(zip(self._shop.resources, self._schedule.rows("machines"), strict=True))
        lanes_of = self._occupancy.lanes()
        for name in {**lanes_of, **self._previous}:
            lanes = lanes_of.get(name) or [[]]
            lots = max((stay.lots for lane in lanes for stay in lane), default=1)
            height = max(_LANE, _LOT * min(lots, _MOST_LOTS) + 2 * _MARGIN)
            boxes = [*self._background(name)] if name in figures and name else []
            for number, lane in enumerate(lanes):
                for stay in lane:
                    boxes += self._stay(stay, number * height + _MARGIN, height - 2 * _MARGIN)
            for span, row in self._previous.get(name, ()):
                tip = f"{row['order']} step {row['step']} was here: {self._during(span)}"
                boxes.append(self._box("previous", span, tip, str(row["order"])))
            used = figures[name]["utilisation"] if name in figures and name else None
            total = height * len(lanes) + (6 if self._previous else 0)
            yield _row(name or "no machine", f"{used:.0%}" if used else "", boxes, total)

    def _background(self, name: str) -> Iterator[str]:
        """Those who are missing are shaded from the top, and a crew's work rises from below."""
        capacity = self._shop.resources[name].capacity
        for start, end, missing in self._occupancy.off_shift(name):
            if missing == capacity:
                yield self._box("closed", (start, end), f"closed until {self._text(end)}")
            else:
                tip = f"{capacity - missing} of {capacity} on shift"
                yield self._box("closed thin", (start, end), tip, style=_share(missing / capacity))
        for start, end, missing in self._occupancy.down(name):
            some = "" if missing == capacity else f"{missing} of {capacity} "
            tip = f"{some}down {self._during((start, end))}"
            yield self._box("down", (start, end), tip, style=_share(missing / capacity))
        for start, end, load in self._occupancy.crew_work(name):
            tip = f"{load:.0f} of {capacity} at work"
            yield self._box("crew", (start, end), tip, style=_share(load / capacity))

    def _stay(self, stay: Stay, top: int, height: int) -> Iterator[str]:
        place, span = f";top:{top}px;height:{height}px", (stay.start, stay.end)
        if holder := stay.holder:
            tip = f"held by {holder.key} until {self._text(stay.end)}"
            label = "" if stay.bookings else self._label(holder.key)
            yield self._box("held", span, tip, holder.key.job, label, place)
        lots = stay.lots
        for number, booking in enumerate(stay.bookings):
            key = booking.key
            for part in booking.changeover:
                tip = f"changeover for {key}\n{self._during(part)}"
                yield self._box("changeover", part, tip, key.job, style=place)
            own = f";top:{top + number * height / lots:.1f}px;height:{height / lots:.1f}px"
            yield from self._bars(booking, own if lots > 1 else place, height / lots >= _LOT - 1)
        for part in stay.bookings[0].segments if lots > 1 else ():
            yield self._box("cycle", part, "", style=place)

    def _bars(self, booking: Booking, place: str, has_label: bool) -> Iterator[str]:
        key, step = booking.key, self._steps[booking.key]
        operation = self._shop.operations[key]
        status = step.status or ("running" if operation.is_running else None)
        is_late = bool(self._orders[key.job]["minutes_late"])
        facts = {"status": status, "crew": format_crew(step.crew), "due": step.due, **step.details}
        lines = [f"{key}: {step.quantity} x {step.product}" if step.product else str(key)]
        lines.append(self._during((booking.start, booking.end)))
        lines += (f"{k.replace('_', ' ')}: {format_cell(k, v)}" for k, v in facts.items() if v)
        tip = "\n".join(lines)
        kinds = "work", status, step.critical and "critical", is_late and "tardy"
        kind = " ".join(kind for kind in kinds if kind)
        label = self._label(key, step.product) if has_label else ""
        after = " ".join(str(self._checked.bookings[arc.key].number) for arc in operation.after)
        links = f' data-step="{booking.number}" data-after="{after}"'
        if len(booking.segments) > 1:
            yield self._box("pause", (booking.start, booking.end), tip, key.job, style=place)
        for span in booking.segments:
            yield self._box(kind, span, tip, key.job, label, place, links)

    def _label(self, key: OperationId, product: str | None = None) -> str:
        """In parts, which the browser leaves out whole if they do not fit."""
        if len(self._shop.jobs) == 1:
            return f"<b>{as_text(key.step)}</b>"
        prefix, number = self._names[key.job]
        parts = ("u", product if product != key.job else None), ("s", prefix), ("b", number)
        return "".join(f"<{tag}>{as_text(text)}</{tag}>" for tag, text in parts if text)

    def _load_rows(self) -> Iterator[str]:
        edges, length = periods(self._shop.clock, self.end), self._shop.clock.length
        for name in self._shop.resources:
            boxes = []
            loads = self._occupancy.load(name, edges)
            for span, (busy, available) in zip(pairwise(edges), loads, strict=True):
                if not available:
                    boxes.append(self._box("closed", span, "closed"))
                elif busy:
                    share = min(1, busy / available)
                    tip = f"{busy:.0f} of {length(round(available))}\n{self._during(span)}"
                    kind = "load full" if share >= 0.9 else "load"
                    label = f"<b>{share:.0%}</b>"
                    boxes.append(self._box(kind, span, tip, None, label, _share(share)))
            yield _row(name, "", boxes, 22)

    def _stock_rows(self) -> Iterator[str]:
        for item, levels in stock_levels(self._schedule, self._shop.clock, self.end).items():
            most = max(level.amount for level in levels)
            boxes = [
                self._box(
                    "level" if amount else "empty",
                    (start, end),
                    f"{amount:,} in stock\n{self._during((start, end))}",
                    label=f"<b>{amount:,}</b>",
                    style=_share(amount / (most or 1)),
                )
                for start, end, amount in levels
            ]
            yield _row(item, f"max {most:,}", boxes, 40)

    def _order_rows(self) -> Iterator[str]:
        for name, row in self.latest_first():
            job, finish = self._shop.jobs[name], self._checked.finishes[name]
            span = minute_of(self._shop.clock, row["start"]), finish
            tip = self.about(name)
            label = f"<b>{as_text(job.product)}</b>" if row["product"] not in (None, name) else ""
            boxes = [self._box("span", span, tip, name, label)]
            if row["minutes_late"] and job.due is not None:
                boxes.append(self._box("late", (job.due, finish), tip, name))
            for kind, minute in ("due", job.due), ("deadline", job.deadline):
                if minute is not None and minute <= self.end:
                    self.kinds.add(kind)
                    at, when = self._at(max(minute, 0)), self._text(minute)
                    boxes.append(f'<i class="{kind}" style="{at}" title="{kind} {when}"></i>')
            yield _row(name, "late" if row["minutes_late"] else "", boxes, 20)

    def latest_first(self) -> list[tuple[str, Row]]:
        return sorted(self._orders.items(), key=lambda order: -(order[1]["minutes_late"] or 0))

    def about(self, name: str) -> str:
        job, row = self._shop.jobs[name], self._orders[name]
        parts = [f"{name}: finishes {self._text(self._checked.finishes[name])}"]
        parts += [] if job.due is None else [f"due {format_due(row['due'])}"]
        parts += [f"{self.length(row['minutes_late'])} late"] if row["minutes_late"] else []
        return "; ".join(parts + ([f"held up by {cause}"] if (cause := self.cause(row)) else []))

    def cause(self, order: Row) -> str:
        """What held an order up."""
        if not order["held_up_minutes"]:
            return ""
        text = f"{order['held_up_by']} for {self.length(order['held_up_minutes'])}"
        if order.get("waits_for"):
            return f"{text}: waits for {order['waits_for']}"
        behind = order["held_up_behind"]
        return text if behind is None else f"{text}, behind {behind}"

    def length(self, minutes: int) -> str:
        if self._shop.clock.start is None:
            return f"{minutes:,}"
        hours, rest = divmod(minutes, 60)
        parts = zip((*divmod(hours, 24), rest), ("d", "h", "min"), strict=True)
        return " ".join([f"{number} {unit}" for number, unit in parts if number][:2])

    def _during(self, span: Interval) -> str:
        return f"{self._text(span[0])} to {self._text(span[1])}"

    def _box(
        self,
        kind: str,
        span: Interval,
        tip: str,
        job: str | None = None,
        label: str = "",
        style: str = "",
        attributes: str = "",
    ) -> str:
        """`label` is HTML, and `tip` is text."""
        self.kinds.update(kind.split())
        start, end = max(span[0], 0), min(span[1], self.end)
        style = f"{self._at(start)};width:{100 * max(0, end - start) / self.end:.4f}%{style}"
        if job in self.numbers:
            style += f";--hue:{self.numbers[job] * _GOLDEN_ANGLE % 360:.0f}"
            attributes += f' data-order="{self.numbers[job]}"'
        return (
            f'<div class="{kind}" style="{style}" title="{as_text(tip)}"{attributes}>{label}</div>'
        )

    def _at(self, minute: int) -> str:
        return f"left:{100 * minute / self.end:.4f}%"


def _split_names(orders: list[str]) -> dict[str, tuple[str, str]]:
    """Such as `WO-00` and `123`. A narrow bar shows only the number, if no other order has it."""
    numbers = {name: name[len(name.rstrip(digits)) :].lstrip("0") for name in orders}
    counts = Counter(numbers.values())
    return {
        name: (name.removesuffix(number), number) if number and counts[number] == 1 else ("", name)
        for name, number in numbers.items()
    }


def _share(share: float) -> str:
    return f";--share:{share:.1%}"


def _row(label: str, note: str, boxes: Iterable[str], height: int) -> str:
    text = as_text(label)
    name = f'<div class="name" title="{text}"><span>{text}</span><em>{note}</em></div>'
    track = f'<div class="track">{"".join(boxes)}</div>'
    return f'<tr><td><div class="row" style="height:{height}px">{name}{track}</div>\n'
