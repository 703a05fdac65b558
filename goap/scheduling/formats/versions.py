"""Lets a shop that was written for format version 1 load, whatever its extra columns hold.

That version passed over every column and table that it did not know. Some of those names now have
a meaning, which a user's column of the same name may not have.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from goap.core.errors import InputError
from goap.io.notes import collecting_notes, note
from goap.scheduling.formats.records import Tables
from goap.scheduling.formats.schema import NEWER_TABLES, SHOP_TABLES
from goap.scheduling.formats.settings import FORMAT_VERSION, read_version
from goap.scheduling.model.shop import Shop

_READ_WITH = {"until_step": "holds", "max_lag_minutes": "kind", "stock": "materials"}
"""One of a pair would be misread without the other."""


class _Part(NamedTuple):
    """A newer table, or a newer column."""

    table: str
    column: str | None = None

    def __str__(self) -> str:
        return f"`{self.column}` in {self.table}" if self.column else f"the table `{self.table}`"


def read_with_newer_parts(tables: Tables, assemble: Callable[[Tables], Shop]) -> Shop:
    """A part with a fault is passed over, if the shop does not need any of them to load."""
    parts = _newer_parts(tables) if read_version(tables) < FORMAT_VERSION else []
    if not parts:
        return assemble(tables)

    def attempt(left_out: Collection[_Part]) -> tuple[Shop, list[str]]:
        with collecting_notes() as notes:
            return assemble(_without(tables, left_out)), notes

    left_out: list[_Part] = []
    try:
        shop, notes = attempt(())
    except InputError as fault:
        left_out, loaded = parts, None
        with suppress(InputError):
            loaded = attempt(left_out)
        if loaded is None:
            raise fault from None
        shop, notes = loaded
        faults: dict[str, InputError] = {}
        # Twice, since one part may need a later one, as `holds` may name one of the `groups`.
        for group in (g for _ in range(2) for g in _groups(parts) if g[0] in left_out):
            name, rest = " and ".join(map(str, group)), [p for p in left_out if p not in group]
            try:
                (shop, notes), left_out = attempt(rest), rest
                faults.pop(name, None)
            except InputError as error:
                faults[name] = error
        for name, cause in faults.items():
            note(f"{name}: not read, because of this fault: {cause}")
        shop = replace(shop, passed_over=tuple(faults))
    if read := [part for part in parts if part not in left_out]:
        note(
            f"these are now read, though format version 1 passed them over: "
            f"{', '.join(map(str, read))}; set `version` to {FORMAT_VERSION} to confirm it, "
            "and a fault in them is then an error"
        )
    for text in notes:
        note(text)
    return shop


def _newer_parts(tables: Tables) -> list[_Part]:
    parts = []
    for table, columns in SHOP_TABLES.items():
        older = [record for record in tables.get(table, []) if record.may_be_older]
        if table in NEWER_TABLES:
            parts += [_Part(table)] if older else []
        else:
            parts += (_Part(table, c) for c in columns.newer if any(c in row for row in older))
    return parts


def _groups(parts: list[_Part]) -> Collection[list[_Part]]:
    groups: dict[tuple[str, str], list[_Part]] = {}
    for part in parts:
        name = part.column or part.table
        key = part.table if part.column else "", _READ_WITH.get(name, name)
        groups.setdefault(key, []).append(part)
    return groups.values()


def _without(tables: Tables, parts: Collection[_Part]) -> Tables:
    kept: Tables = {}
    for table, records in tables.items():
        columns = {part.column for part in parts if part.table == table}
        kept[table] = []
        for record in records:
            if columns and record.may_be_older:
                cells = {c: cell for c, cell in record.cells.items() if c not in columns}
                others = {c: cell.text for c, cell in record.cells.items() if c in columns}
                cells = {} if None in columns else cells
                record = replace(record, cells=cells, others={**record.others, **others})
            kept[table] += [record] if record.cells else []
    return kept
