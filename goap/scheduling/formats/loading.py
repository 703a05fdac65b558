"""Recognises the files of a shop, and hands each kind to its reader."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_YAML_BYTES
from goap.io.documents import DOCUMENT_SUFFIXES
from goap.io.text import PathLike, as_path, is_file, is_folder, read_text

if TYPE_CHECKING:
    from goap.io.documents.nodes import Pairs
    from goap.scheduling.formats.columns import Layout
    from goap.scheduling.formats.records import Tables
    from goap.scheduling.model.shop import Shop

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_BENCHMARK_SUFFIXES = (".jss", ".jsp", ".fjs", ".fjsp", ".fsp", ".sm", ".mm", ".rcp", ".sch")
_BENCHMARK_START = re.compile(
    r"(?:\s*#.*\n)*\s*(?:\d+[ \t]+\d+[ \t\d.]*\n|\*{10}|(?i:(?:nb|number)\.?\sof\sjobs))"
)
_SHOP_KEY = re.compile(r"""(?m)(?:\b(?:orders|routings)["']?|^columns|"columns")\s*:""")


def read_shop_tables(path: PathLike, layouts: list[Layout]) -> Tables:
    """Any `layouts` stand in place of its own `columns`, and their sheets may be elsewhere."""
    tables = _shop_tables(path, layouts)
    if tables is None:
        raise InputError("expected a shop's folder, workbook or YAML file", Place(os.fspath(path)))
    return tables


def load_shop(path: PathLike) -> Shop | None:
    suffix, place = as_path(path).suffix.lower(), Place(os.fspath(path))
    if (tables := _shop_tables(path, [])) is not None:
        from goap.scheduling.formats.assembly import assemble

        return assemble(tables, Path(os.path.abspath(path)).stem, place)  # noqa: PTH100
    if suffix in (".csv", ".xls", ".ods", ".numbers"):
        raise InputError("give a shop as the folder of its CSV files, or as one .xlsx file", place)
    is_unknown = suffix not in (*DOCUMENT_SUFFIXES, ".pddl") and is_file(path)
    if suffix in _BENCHMARK_SUFFIXES or (is_unknown and _BENCHMARK_START.match(read_text(path))):
        from goap.scheduling.formats.benchmarks.reading import read_benchmark

        return read_benchmark(path)
    return None


def _shop_tables(path: PathLike, layouts: list[Layout]) -> Tables | None:
    suffix, has_files = as_path(path).suffix.lower(), is_folder(path)
    root = _shop_document(path) if suffix in DOCUMENT_SUFFIXES and not has_files else None
    if root is None and not has_files and suffix not in _WORKBOOK_SUFFIXES:
        return None
    from goap.scheduling.formats import sources

    if root is not None:
        return sources.read_document(root, layouts)
    return sources.read_folder(path, layouts) if has_files else sources.read_book(path, layouts)


def _shop_document(path: PathLike) -> Pairs | None:
    text = read_text(path, MAX_YAML_BYTES)
    if not _SHOP_KEY.search(text):
        return None
    from goap.io.documents.nodes import Pairs
    from goap.io.documents.parsing import parse_document

    root = parse_document(text, os.fspath(path))
    if not isinstance(root, Pairs) or "actions" in root.by_key:
        return None
    return root if root.by_key.keys() & {"orders", "routings", "columns"} else None
