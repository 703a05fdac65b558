"""Tells domain files from PDDL, and hands each to its reader."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from goap.core.errors import InputError, Place
from goap.io.documents import DOCUMENT_SUFFIXES
from goap.io.text import PathLike, as_path, read_text
from goap.planning.model.problem import Problem

_PDDL_START = re.compile(r"\s*[;(]")


def load_problem(paths: list[PathLike], goal: str | None) -> Problem:
    kinds = [_is_pddl(path) for path in paths]
    if not any(kinds):
        from goap.planning.formats.domain.files import read_domain_files

        return read_domain_files(paths, goal)
    if not all(kinds):
        reason = "one file is PDDL and the other is not; give both in the same format"
        raise InputError(reason, Place(os.fspath(paths[1])))
    from goap.planning.formats.pddl.reader import read_pddl

    loaded = read_pddl(paths)
    if goal is None:
        return loaded
    from goap.planning.formats.domain.conditions import parse_condition

    return replace(loaded, goal=parse_condition(loaded, goal, Place(path="goal")))


def _is_pddl(path: PathLike) -> bool:
    suffix = as_path(path).suffix.lower()
    if suffix in DOCUMENT_SUFFIXES:
        return False
    return suffix == ".pddl" or _PDDL_START.match(read_text(path)) is not None
