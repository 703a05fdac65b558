"""What each machine does on each day, as HTML tables that print on whole pages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import groupby
from typing import Any

from goap.core.clock import format_moment
from goap.core.schedule import Row, Schedule, format_cell
from goap.views.markup import as_text

_IN_HEADINGS = "machine", "unit"
_FIRST = "start", "end", "order", "step", "product", "quantity", "crew", "due"
_LONGEST_UNWRAPPED, _MOST_OTHER_COLUMNS = 16, 6
_MIDNIGHT, _DAY = time(), timedelta(days=1)


def dispatch_lists(title: str, schedule: Schedule, numbers: Mapping[str, int]) -> str:
    """`numbers` identifies the orders to the page's script."""
    rows = [row for row in schedule.rows("dispatch") if row["activity"] != "pause"]
    statuses = {(step.job, step.step): step.status for step in schedule.scheduled}
    machines = groupby(rows, lambda row: (row["machine"], row["unit"]))
    return "".join(_machine(title, list(own), numbers, statuses) for _, own in machines)


def _machine(
    title: str, rows: list[Row], numbers: Mapping[str, int], statuses: Mapping[Any, str | None]
) -> str:
    machine, unit = rows[0]["machine"], rows[0]["unit"]
    name = as_text(f"{machine} unit {unit}" if unit else str(machine))
    others = (c for c in rows[0] if c not in (*_IN_HEADINGS, *_FIRST, "activity"))
    filled = [c for c in others if any(row[c] is not None for row in rows)]
    if len(filled) > _MOST_OTHER_COLUMNS:
        # Side by side, they would run off the paper.
        rows = [row | {"details": _joined(row, filled)} for row in rows]
        filled = ["details"]
    columns = [*_FIRST[2:], *filled]
    headings = "".join(f"<th>{as_text(c.replace('_', ' '))}" for c in [*_FIRST[:2], *columns])
    cell = cache(_cell)
    days: dict[date | None, list[str]] = {}
    begun: set[object] = set()
    for row in sorted(rows, key=_start):
        cells = "".join(cell(_text(column, row[column])) for column in columns)
        work = row["order"], row["step"], row["activity"]
        is_late = row["due"] is not None and row["end"] > row["due"]
        is_changeover = row["activity"] == "changeover"
        status = statuses[row["order"], row["step"]]
        is_over = status == "done" or (is_changeover and status == "running")
        kind = "setting-up" * is_changeover + " overdue" * is_late + " over" * is_over
        for day, start, end in _by_day(row):
            notes = ["changeover"] * is_changeover + ["running"] * (
                status == "running" and not is_over
            )
            notes += ["continued"] * (work in begun) + ["late"] * is_late
            begun.add(work)
            days.setdefault(day, []).append(
                f'<tr class="{kind}" data-order="{numbers[str(row["order"])]}"><td>{start}<td>{end}'
                f"{cells}<td>{', '.join(notes)}<td>{'✓' * is_over}\n"
            )
    tables = []
    for day in sorted(days, key=str):
        when = f"{day:%A} {day.day} {day:%B %Y}" if day else ""
        heading = f"<b>{name}</b> {when}<small>{as_text(title)}</small>"
        tables.append(
            f'<table data-day="{day or ""}"><thead><tr><th colspan="{len(columns) + 4}">{heading}'
            f'<tr>{headings}<th>note<th class="tick-box">done<tbody>\n{"".join(days[day])}</table>'
        )
    lines = sum(len(own) + 3 for own in days.values())
    return f'<article data-machine="{name}" style="--lines:{lines}">{"".join(tables)}</article>\n'


def _joined(row: Row, columns: list[str]) -> str:
    given = (column for column in columns if row[column] is not None)
    return "; ".join(f"{c.replace('_', ' ')}: {format_cell(c, row[c])}" for c in given)


def _start(row: Row) -> Any:
    """Times of one zone compare by the wall clock, which repeats an hour."""
    start = row["start"]
    return start.timestamp() if isinstance(start, datetime) and start.tzinfo else start


def _by_day(row: Row) -> Iterator[tuple[date | None, str, str]]:
    """Work that runs past midnight is on the list of each of its days."""
    start, end = row["start"], row["end"]
    if not isinstance(start, datetime):
        yield None, f"{start:,}", f"{end:,}"
        return
    day, since = start.date(), _hour(start)
    last = end.date() - _DAY if end.time() == _MIDNIGHT else end.date()
    while day < last:
        yield day, since, "24:00"
        day, since = day + _DAY, "00:00"
    yield day, since, _hour(end) if end.date() == day else "24:00"


def _hour(moment: datetime) -> str:
    return format_moment(moment).partition(" ")[2]


def _cell(text: str) -> str:
    return ('<td class="long">' if len(text) > _LONGEST_UNWRAPPED else "<td>") + as_text(text)


def _text(column: str, value: object) -> str:
    return format_due(value) if column == "due" else format_cell(column, value)


def format_due(due: object) -> str:
    """Midnight is shown as the day that it ends, which is what a due date with no time means."""
    if isinstance(due, datetime) and due.time() == _MIDNIGHT:
        return str(due.date() - _DAY)
    return format_cell("due", due)
