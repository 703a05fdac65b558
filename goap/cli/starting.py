"""`goap init`: a first file to change into one's own."""

import os
import shlex
from datetime import date, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

from goap.cli.exits import reporting_errors
from goap.core.errors import InputError, printable
from goap.core.schedule import Row
from goap.io.text import write_bytes


def init(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="*.yaml for a domain, or *.xlsx for a shop."),
    ] = None,
    shop: Annotated[bool, typer.Option("--shop", help="A shop; by default shop.xlsx.")] = False,
) -> None:
    """Write a starter domain, by default domain.yaml, or a shop's workbook."""
    with reporting_errors():
        path = file or Path("shop.xlsx" if shop else "domain.yaml")
        suffix = path.suffix.lower()
        if suffix not in ((".xlsx",) if shop else (".yaml", ".yml", ".xlsx")):
            raise InputError(f"{str(path)!r}: a starter is *.yaml for a domain, *.xlsx for a shop")
        if os.path.lexists(path):
            raise InputError(f"{str(path)!r} is there already; give another name")
        if suffix == ".xlsx":
            from goap.views.workbooks import as_workbook

            write_bytes(path, as_workbook(_starter_shop(date.today())))
        else:
            write_bytes(path, (files("goap.cli") / "starters" / "domain.yaml").read_bytes())
        name = printable(shlex.quote(str(path)))
        saving = " -o schedule.xlsx -o schedule.html" if suffix == ".xlsx" else ""
        print(f"wrote {name}; now try: goap plan {name}{saving}")


def _starter_shop(today: date) -> dict[str, list[Row]]:
    monday = datetime.combine(today + timedelta(days=7 - today.weekday()), time())

    def at(day: int, hour: int) -> datetime:
        return monday + timedelta(days=day, hours=hour)

    def table(columns: str, *rows: tuple[Any, ...]) -> list[Row]:
        return [dict(zip(columns.split(), row, strict=True)) for row in rows]

    return {
        "orders": table(
            "order product quantity release due deadline weight",
            ("SO-1", "shaft", 40, None, at(0, 16), None, 1),
            ("SO-2", "flange", 60, None, at(1, 12), None, 2),
            ("SO-3", "shaft", 25, at(0, 12), at(1, 16), at(3, 16), 1),
        ),
        "routings": table(
            "product step machine minutes_per_unit crew wait_after_minutes pausable",
            ("shaft", 10, "lathe-1", 4, None, None, "yes"),
            ("shaft", 10, "lathe-2", 5, None, None, "yes"),
            ("shaft", 20, "grinder", 2.5, "fitter", None, "yes"),
            ("flange", 10, "lathe-1", 3, None, 60, "yes"),
            ("flange", 20, "grinder", 1.5, "fitter", None, "no"),
        ),
        "resources": table(
            "resource capacity calendar set_up_for",
            ("lathe-1", 1, "days", "shaft"),
            ("lathe-2", 1, "days", None),
            ("grinder", 1, "days", None),
            ("fitter", 2, "days", None),
        ),
        "shifts": table("calendar days from to", ("days", "Mon-Fri", "08:00", "16:00")),
        "downtime": table("resource from to", ("lathe-2", at(1, 8), at(1, 12))),
        "changeovers": table("machine from to minutes crew", ("lathe-1", "*", "*", 30, "fitter")),
        "settings": table(
            "setting value", ("start", at(0, 8)), ("objective", "tardiness"), ("version", 1)
        ),
    }
