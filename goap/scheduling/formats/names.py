"""Catches a name that is spelt two ways, where one spelling would otherwise lose its rows."""

from __future__ import annotations

from goap.core.spelling import slip_of
from goap.scheduling.formats.cells import step_name
from goap.scheduling.formats.records import Record, Tables


def product_spellings(tables: Tables) -> dict[str, str]:
    """The product that each spelling in `routings` stands for."""
    ordered = {record.text("product") for record in tables["orders"]}
    alike: dict[str, dict[str, None]] = {}
    for record in tables["routings"]:
        alike.setdefault(record.text("product").casefold(), {})[record.text("product")] = None
    spellings: dict[str, str] = {}
    for names in alike.values():
        # Orders that tell two spellings apart mean two products.
        are_distinct = len(ordered & names.keys()) > 1
        spellings |= {name: name if are_distinct else next(iter(names)) for name in names}

    rows: dict[str, list[Record]] = {}
    for record in tables["routings"]:
        rows.setdefault(spellings[record.text("product")], []).append(record)
    folded = {name.casefold() for name in ordered}
    used = [name for name in rows if name.casefold() in folded]
    for name, records in rows.items():
        meant = None if name.casefold() in folded else slip_of(name, used)
        if meant and (
            len(records) == 1 < len(rows[meant]) or not _steps(records) & _steps(rows[meant])
        ):
            raise records[0].error("product", f"no order is for {name!r}; did you mean {meant!r}?")
    return spellings


def _steps(records: list[Record]) -> set[str]:
    return {step_name(record.text("step")) for record in records}
