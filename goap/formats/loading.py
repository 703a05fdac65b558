"""`load`: tells the kinds of file apart, and hands each to its reader."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goap.formats.notes import with_notes
from goap.formats.text import PathLike, as_path, is_file, is_folder, read_text
from goap.model.errors import InputError, NoGoalError, Place
from goap.model.limits import MAX_YAML_BYTES
from goap.model.problem import Origin, Problem

if TYPE_CHECKING:
    from goap.formats.domain.nodes import Pairs
    from goap.formats.shop.records import Tables
    from goap.model.shop import Shop

_DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_BENCHMARK_SUFFIXES = (".jss", ".jsp", ".fjs", ".fjsp", ".sm", ".mm")
_PDDL_START = re.compile(r"\s*[;(]")
_BENCHMARK_START = re.compile(r"(?:\s*#.*\n)*\s*(?:\d+[ \t]+\d+[ \t\d.]*\n|\*{10})")
_SHOP_KEY = re.compile(r"""\b(?:orders|routings)["']?\s*:""")


def load(domain: PathLike, problem: PathLike | None = None, *, goal: str | None = None) -> Any:
    """Read a `Problem` or a `Shop`.

    A problem is YAML, JSON or PDDL: one file, or a domain file and a problem file. `goal` is an
    expression that replaces the goal in the files. A shop is a folder of CSV files, a workbook,
    YAML, JSON, or a JSPLIB, FJSPLIB or PSPLIB file.
    """
    paths = [domain] if problem is None else [domain, problem]
    return with_notes(lambda: _load(paths, goal))


def _load(paths: list[PathLike], goal: str | None) -> Problem | Shop:
    for path in paths:
        if shop := _load_shop(path):
            if len(paths) > 1 or goal is not None:
                reason = "a shop takes no second file and no goal; it has its own objective"
                raise InputError(reason, Place(os.fspath(path)))
            return replace(shop, origin=_origin(paths, goal))
    return replace(_load_problem(paths, goal), origin=_origin(paths, goal))


def load_with_or_without_goal(domain: PathLike, problem: PathLike | None = None) -> Any:
    try:
        return load(domain, problem)
    except NoGoalError:
        return load(domain, problem, goal="true")


def read_shop_tables(path: PathLike) -> Tables:
    tables = _shop_tables(path)
    if tables is None:
        raise InputError("expected a shop's folder, workbook or YAML file", Place(os.fspath(path)))
    return tables


def _origin(paths: list[PathLike], goal: str | None) -> Origin:
    return Origin(tuple(str(Path(path).absolute()) for path in paths), goal)


def _load_problem(paths: list[PathLike], goal: str | None) -> Problem:
    kinds = [_is_pddl(path) for path in paths]
    if not any(kinds):
        from goap.formats.domain.files import read_domain_files

        return read_domain_files(paths, goal)
    if not all(kinds):
        reason = "one file is PDDL and the other is not; give both in the same format"
        raise InputError(reason, Place(os.fspath(paths[1])))
    from goap.formats.pddl.reader import read_pddl

    loaded = read_pddl(paths)
    if goal is None:
        return loaded
    from goap.formats.domain.conditions import parse_condition

    return replace(loaded, goal=parse_condition(loaded, goal, Place(path="goal")))


def _load_shop(path: PathLike) -> Shop | None:
    suffix, place = as_path(path).suffix.lower(), Place(os.fspath(path))
    if (tables := _shop_tables(path)) is not None:
        from goap.formats.shop.assembly import assemble

        return assemble(tables, Path(os.path.abspath(path)).stem, place)  # noqa: PTH100
    if suffix in (".csv", ".xls", ".ods", ".numbers"):
        raise InputError("give a shop as the folder of its CSV files, or as one .xlsx file", place)
    is_unknown = suffix not in (*_DOCUMENT_SUFFIXES, ".pddl") and is_file(path)
    if suffix in _BENCHMARK_SUFFIXES or (is_unknown and _BENCHMARK_START.match(read_text(path))):
        from goap.formats.shop.benchmarks import read_benchmark

        return read_benchmark(path)
    return None


def _shop_tables(path: PathLike) -> Tables | None:
    suffix, has_files = as_path(path).suffix.lower(), is_folder(path)
    root = _shop_document(path) if suffix in _DOCUMENT_SUFFIXES and not has_files else None
    if root is None and not has_files and suffix not in _WORKBOOK_SUFFIXES:
        return None
    from goap.formats.shop import sources

    if root is not None:
        return sources.read_document(root)
    return sources.read_folder(path) if has_files else sources.read_book(path)


def _shop_document(path: PathLike) -> Pairs | None:
    text = read_text(path, MAX_YAML_BYTES)
    if not _SHOP_KEY.search(text):
        return None
    from goap.formats.domain.nodes import Pairs
    from goap.formats.domain.parsing import parse_document

    root = parse_document(text, os.fspath(path))
    if not isinstance(root, Pairs) or "actions" in root.by_key:
        return None
    return root if root.by_key.keys() & {"orders", "routings"} else None


def _is_pddl(path: PathLike) -> bool:
    suffix = as_path(path).suffix.lower()
    if suffix in _DOCUMENT_SUFFIXES:
        return False
    return suffix == ".pddl" or _PDDL_START.match(read_text(path)) is not None
