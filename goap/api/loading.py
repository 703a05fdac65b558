"""`load`: reads a shop if the files are one, and else a domain."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from goap import scheduling
from goap.core.errors import InputError, NoGoalError, Place
from goap.core.origin import Origin
from goap.io.notes import with_notes
from goap.io.text import PathLike
from goap.planning.formats.loading import load_problem
from goap.planning.model.problem import Problem
from goap.scheduling.formats.loading import load_shop


def load(
    domain: PathLike, problem: PathLike | None = None, *, goal: str | None = None
) -> Problem | scheduling.Shop:
    """Read a `Problem` or a `Shop`.

    A problem is YAML, JSON or PDDL: one file, or a domain file and a problem file. `goal` is an
    expression that replaces the goal in the files. A shop is a folder of CSV files, a workbook,
    YAML, JSON, or a benchmark file, such as JSPLIB's or PSPLIB's.
    """
    paths = [domain] if problem is None else [domain, problem]
    return with_notes(lambda: _load(paths, goal))


def _load(paths: list[PathLike], goal: str | None) -> Problem | scheduling.Shop:
    for path in paths:
        if shop := load_shop(path):
            if len(paths) > 1 or goal is not None:
                reason = "a shop takes no second file and no goal; it has its own objective"
                raise InputError(reason, Place(os.fspath(path)))
            return replace(shop, origin=_origin(paths, goal))
    return replace(load_problem(paths, goal), origin=_origin(paths, goal))


def load_with_or_without_goal(
    domain: PathLike, problem: PathLike | None = None
) -> Problem | scheduling.Shop:
    try:
        return load(domain, problem)
    except NoGoalError:
        return load(domain, problem, goal="true")


def _origin(paths: list[PathLike], goal: str | None) -> Origin:
    return Origin(tuple(str(Path(path).absolute()) for path in paths), goal)
