"""Tells which format a benchmark file has, and makes its shop."""

from __future__ import annotations

import os
from pathlib import Path

from goap.core.errors import InputError, Place
from goap.core.frozen import FrozenDict
from goap.io.text import PathLike, read_text
from goap.scheduling.formats.benchmarks import job_shops, projects
from goap.scheduling.formats.benchmarks.lines import Instance, Line
from goap.scheduling.formats.ordering import CycleError, in_order
from goap.scheduling.model.shop import Job, Shop


def read_benchmark(path: PathLike) -> Shop:
    file, text = os.fspath(path), read_text(path).replace("\xa0", " ")
    lines = [
        Line(file, number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    if not lines:
        raise InputError("the file is empty", Place(file))
    resources, operations, stock = _instance(lines, text, file)
    try:
        ordered = in_order(operations)
    except CycleError as error:
        raise InputError(str(error), Place(file)) from None
    return Shop(
        name=Path(path).stem,
        resources=FrozenDict({resource.name: resource for resource in resources}),
        jobs=FrozenDict({key.job: Job(key.job, key.job) for key in operations}),
        operations=ordered,
        stock=stock,
        is_numbered=True,
    )


def _instance(lines: list[Line], text: str, file: str) -> Instance:
    suffix = Path(file).suffix.lower()
    if "PRECEDENCE RELATIONS" in text:
        return projects.read_psplib(lines, file)
    if suffix == ".sch" or any("[" in line.text for line in lines[1:2]):
        return projects.read_progen_max(lines)
    if suffix == ".rcp":
        return projects.read_patterson(lines)
    if suffix in (".fjs", ".fjsp") or len(lines[0]) == 3:
        return job_shops.read_job_shop(lines, is_flexible=True)
    if suffix != ".fsp":
        # JSPLIB comes first, since its first line may have further numbers too.
        try:
            return job_shops.read_job_shop([line.copy() for line in lines], is_flexible=False)
        except InputError:
            if not job_shops.is_taillard(lines):
                raise
    return job_shops.read_taillard(lines)
