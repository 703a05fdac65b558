"""Rows as CSV."""

from __future__ import annotations

import csv
import re
from datetime import datetime
from types import SimpleNamespace

from goap.core.clock import format_moment
from goap.core.errors import InputError, shorten
from goap.core.schedule import Row
from goap.io.tables.escapes import guard

_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


def as_csv(rows: list[Row]) -> bytes:
    lines: list[str] = []
    # The writer quotes a carriage return only if its own line end has one.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(map(_cell, rows[0]))
    writer.writerows(map(_cell, row.values()) for row in rows)
    text = "".join(line.removesuffix("\r\n") + "\n" for line in lines)
    # Without the mark, Excel takes UTF-8 for the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = guard(value)
        if _NOT_TEXT.search(text) or len(text) > csv.field_size_limit():
            raise InputError(f"a CSV file cannot hold {shorten(text, 40)!r}; save it as .json")
        return text
    if isinstance(value, datetime):
        return format_moment(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value
