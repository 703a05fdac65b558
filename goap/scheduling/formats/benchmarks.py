"""The research formats: job shops (JSPLIB), flexible ones (FJSPLIB) and projects (PSPLIB).

They are a few lines of numbers each, and are read here so that errors can name their line.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from goap.core.errors import InputError, Place, shorten
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_CAPACITY, MAX_OPERATIONS, MAX_SHOP_MINUTES
from goap.io.text import PathLike, read_text
from goap.scheduling.formats.ordering import CycleError, in_order
from goap.scheduling.model.shop import Job, Mode, Operation, OperationId, Precedence, Resource, Shop


class _Line:
    """Numbers, taken from the left."""

    def __init__(self, file: str, number: int, text: str) -> None:
        self.text = text
        self._place = Place(file, number)
        self._words = list(re.finditer(r"\S+", text))[::-1]

    def __len__(self) -> int:
        return len(self._words)

    def take(self, what: str, least: int = 0, most: int = MAX_SHOP_MINUTES) -> int:
        if not self._words:
            raise self.error(f"the line ends where {what} should be")
        word = self._words.pop()
        if not re.fullmatch(r"[0-9]{1,12}", word[0]) or not least <= int(word[0]) <= most:
            reason = f"expected {what} from {least} to {most:,}, not {shorten(word[0], 30)!r}"
            raise InputError(reason, self._place._replace(column=word.start() + 1))
        return int(word[0])

    def end(self) -> None:
        if self._words:
            raise self.error(f"the line goes on past its end, at {self._words[-1][0]!r}")

    def error(self, reason: str) -> InputError:
        return InputError(reason, self._place)


def read_benchmark(path: PathLike) -> Shop:
    file, text = os.fspath(path), read_text(path)
    lines = [
        _Line(file, number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    if not lines:
        raise InputError("the file is empty", Place(file))
    if "PRECEDENCE RELATIONS" in text:
        resources, operations = _read_project(lines, file)
    else:
        is_flexible = Path(path).suffix.lower() in (".fjs", ".fjsp") or len(lines[0]) == 3
        resources, operations = _read_job_shop(lines, is_flexible)
    try:
        ordered = in_order(operations)
    except CycleError as error:
        raise InputError(str(error), Place(file)) from None
    return Shop(
        name=Path(path).stem,
        resources=FrozenDict({resource.name: resource for resource in resources}),
        jobs=FrozenDict({key.job: Job(key.job, key.job) for key in operations}),
        operations=ordered,
        is_numbered=True,
    )


def _read_job_shop(
    lines: list[_Line], is_flexible: bool
) -> tuple[list[Resource], dict[OperationId, Operation]]:
    first, *rows = lines
    jobs = first.take("the number of jobs", 1)
    machines = first.take("the number of machines", 1, MAX_OPERATIONS)
    if len(rows) != jobs:
        raise first.error(f"this line announces {jobs} jobs, and {len(rows)} lines follow")
    operations: dict[OperationId, Operation] = {}
    size, used = 0, set[int]()
    for job, line in enumerate(rows, 1):
        after: tuple[Precedence, ...] = ()
        steps = line.take("a number of steps", 1) if is_flexible else (len(line) + 1) // 2
        for step in range(1, steps + 1):
            minutes: dict[int, int] = {}
            for _ in range(line.take("a number of machines", 1) if is_flexible else 1):
                machine, duration = line.take("a machine", 0, machines), line.take("a duration")
                minutes[machine] = min(duration, minutes.get(machine, duration))
            used.update(minutes)
            size += len(minutes)
            if size > MAX_OPERATIONS or len(used) > machines:
                limit = f"the limit of {MAX_OPERATIONS:,} operations"
                what = limit if size > MAX_OPERATIONS else f"{machines} machines"
                raise line.error(f"here the shop passes {what}")
            key = OperationId(str(job), str(step))
            modes = tuple([Mode(str(machine), n) for machine, n in minutes.items()])
            operations[key], after = Operation(key, modes, after), (Precedence(key),)
        line.end()
    return [Resource(str(machine)) for machine in sorted(used)], operations


def _read_project(
    lines: list[_Line], file: str
) -> tuple[list[Resource], dict[OperationId, Operation]]:
    def section(title: str) -> list[_Line]:
        starts = [n for n, line in enumerate(lines) if title in line.text.replace(" ", "")]
        rows = []
        for line in lines[starts[0] + 1 :] if starts else ():
            if line.text.lstrip().startswith("*"):
                break
            rows.append(line)
        if not any(line.text.lstrip()[0].isdigit() for line in rows):
            raise InputError(f"the project has no section {title}", Place(file))
        return rows

    def numbers(rows: list[_Line]) -> list[_Line]:
        return [line for line in rows if line.text.lstrip()[0].isdigit()]

    supply = section("RESOURCEAVAILABILITIES")
    if re.search(r"[ND]\s*\d", supply[0].text):
        raise supply[0].error("only renewable resources are supported")
    amounts = numbers(supply)[0]
    resources = [
        Resource(f"R{n + 1}", amounts.take("a capacity", 0, MAX_CAPACITY))
        for n in range(len(amounts))
    ]
    relations, requests = numbers(section("PRECEDENCERELATIONS")), numbers(section("REQUESTS/"))
    after: list[list[Precedence]] = [[] for _ in range(len(relations) + 1)]
    for number, line in enumerate(relations, 1):
        line.take("the activity's number", number, min(number, MAX_OPERATIONS))
        if line.take("a number of modes") != 1:
            raise line.error("projects with several modes are not supported")
        for _ in range(line.take("a number of successors")):
            after[line.take("a successor", 1, len(relations))].append(
                Precedence(OperationId("1", str(number)))
            )
        line.end()
    if len(requests) != len(relations):
        raise requests[-1].error(f"{len(relations)} activities have {len(requests)} durations")
    operations = {}
    for number, line in enumerate(requests, 1):
        line.take("the activity's number", number, number)
        line.take("the mode", 1, 1)
        key, duration = OperationId("1", str(number)), line.take("a duration")
        needs = [(r.name, line.take(f"an amount of {r.name}", 0, r.capacity)) for r in resources]
        line.end()
        crew = tuple(sorted(need for need in needs if need[1]))
        operations[key] = Operation(key, (Mode(None, duration, crew),), tuple(after[number]))
    return resources, operations
