"""The parts of a page. All their text is plain text, whoever wrote it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from goap.core.errors import printable
from goap.core.schedule import format_cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Heading(NamedTuple):
    """The title of a section of a page."""

    text: str


class Text(NamedTuple):
    """A paragraph."""

    text: str
    label: str = ""
    """Goes first, in bold."""


class Table(NamedTuple):
    """Rows of text under column headings."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Picture(NamedTuple):
    """A chart, as a function that draws it on a matplotlib figure."""

    title: str
    inches: tuple[float, float]
    draw: Callable[[Figure], None]


Block: TypeAlias = Heading | Text | Table | Picture


def table_of(rows: Iterable[Mapping[str, Any]]) -> list[Table]:
    """Without the columns that are empty. With no rows there is no table."""
    cells = [{name: format_cell(name, value) for name, value in row.items()} for row in rows]
    columns = [name for name in (cells[0] if cells else ()) if any(row[name] for row in cells)]
    body = [[row[name] for name in columns] for row in cells]
    return [Table([name.replace("_", " ") for name in columns], body)] if cells else []


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
