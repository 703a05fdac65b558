"""`load`: tells the kinds of file apart, and hands each to its reader."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from goap.formats.text import PathLike, as_path, read_text
from goap.model.errors import InputError, Place
from goap.model.problem import Problem

_DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")
_PDDL_START = re.compile(r"\s*[;(]")


def load(domain: PathLike, problem: PathLike | None = None, *, goal: str | None = None) -> Problem:
    """Read a problem from YAML, JSON or PDDL: one file, or a domain file and a problem file.

    `goal` is an expression that replaces the goal in the files.
    """
    paths = [domain] if problem is None else [domain, problem]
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


def _is_pddl(path: PathLike) -> bool:
    suffix = as_path(path).suffix.lower()
    if suffix in _DOCUMENT_SUFFIXES:
        return False
    return suffix == ".pddl" or _PDDL_START.match(read_text(path)) is not None
