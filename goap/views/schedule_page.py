"""A schedule as one HTML page that needs nothing else: late orders, charts and dispatch lists."""

from __future__ import annotations

import json
from importlib.resources import files
from statistics import median
from string import Template

from goap.core.clock import DAY_MINUTES
from goap.core.schedule import Schedule, format_cell
from goap.scheduling.validate.schedule import Checked
from goap.views.dispatch_lists import dispatch_lists, format_due
from goap.views.gantt import Chart
from goap.views.markup import STYLE, as_text
from goap.views.time_axis import midnights, time_marks

_COUNTS = ("late_orders", "moved")
_MOST_MARKS = [2**power for power in range(2, 13)]
_LEGEND = {
    "work": "work",
    "work running": "running",
    "work done": "done",
    "work tardy": "of a late order",
    "work critical": "critical path",
    "cycle": "one cycle",
    "changeover": "changeover",
    "pause": "paused",
    "held": "held",
    "crew": "crew at work",
    "closed": "off shift",
    "down": "down",
    "previous": "previous place",
    "load full": "load of 90% or more",
    "empty": "out of stock",
    "due": "due",
    "deadline": "deadline",
}


def schedule_page(checked: Checked, schedule: Schedule, tables: str) -> str:
    """`tables` is HTML to go at the end."""
    shop, chart = checked.shop, Chart(checked, schedule)
    charts = chart.sections()
    parts = {
        "Late orders": _late_orders(chart),
        **charts,
        "Dispatch lists": dispatch_lists(shop.name, schedule, chart.numbers),
        "Tables": tables,
    }
    ids = {title: title.split()[0].lower() for title, html in parts.items() if html}
    sections = {
        title: f'<section id="{name}" class="{"chart" if title in charts else "text"}">'
        f"{parts[title]}</section>\n"
        for title, name in ids.items()
    }
    unit = " min" if shop.clock.start else ""
    return Template(_file("html")).substitute(
        title=as_text(shop.name),
        style=STYLE + _file("css"),
        script=_file("js"),
        # With no `<`, no name can end the element that this stands in.
        data=json.dumps(_data(checked, chart)).replace("<", r"\u003c"),
        figures="".join(
            f"<li>{name.replace('_', ' ')} <b>{value:,}</b>{'' if name in _COUNTS else unit}"
            for name, value in schedule.measures.items()
            if value or name in shop.objective[0]
        ),
        links="".join(f'<a href="#{name}">{title}</a>' for title, name in ids.items()),
        choices="".join(
            f'<label><input type="checkbox" value="{name}" checked> {title}</label>'
            for title, name in ids.items()
        ),
        legend="".join(
            f'<li><i class="{kind}"></i>{words}'
            for kind, words in _LEGEND.items()
            if chart.kinds.issuperset(kind.split())
        ),
        late=sections.pop("Late orders", ""),
        charts="".join(sections.pop(title) for title in charts),
        rest="".join(sections.values()),
    )


def _late_orders(chart: Chart) -> str:
    rows = []
    for name, order in chart.latest_first():
        if order["minutes_late"]:
            cells = [name, order["product"] or "", format_due(order["due"])]
            cells += format_cell("finish", order["finish"]), chart.length(order["minutes_late"])
            html = "<td>".join(map(as_text, [*cells, chart.cause(order)]))
            rows.append(f'<tr data-order="{chart.numbers[name]}"><td>{html}\n')
    first = f"{len(rows):,} late order{'' if len(rows) == 1 else 's'}"
    headings = "<th>".join([first, "product", "due", "finish", "late by", "held up by"])
    return f"<table><thead><tr><th>{headings}<tbody>{''.join(rows)}</table>" if rows else ""


def _data(checked: Checked, chart: Chart) -> dict[str, object]:
    """What the script needs. The marks are made here, since the shop's time zone is known here."""
    shop = checked.shop
    levels = (time_marks(shop.clock, chart.end, most) for most in _MOST_MARKS)
    spans = [end - start for b in checked.bookings.values() for start, end in b.segments]
    return {
        "end": chart.end,
        "now": shop.rescheduling.now if shop.rescheduling else 0,
        "day": DAY_MINUTES if shop.clock.start else None,
        "midnights": midnights(shop.clock, chart.end),
        "typicalBar": median(spans) if spans else chart.end,
        "marks": list({len(marks): list(marks.items()) for marks in levels}.values()),
        "orders": [[name, job.product, chart.about(name)] for name, job in shop.jobs.items()],
    }


def _file(suffix: str) -> str:
    return files(__package__).joinpath(f"schedule_page.{suffix}").read_text("utf-8")
