"""Projects in the formats of PSPLIB, Patterson and ProGen/max.

A project is job 1, and each activity is the step of its number. Renewable resources are crews, and
non-renewable ones are stock. An activity's modes are told apart by machines named `mode 1`,
`mode 2` and so on, which have room for all the activities at once.
"""

from __future__ import annotations

import re
from itertools import product

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_CAPACITY, MAX_OPERATIONS, MAX_SHOP_MINUTES
from goap.scheduling.formats.benchmarks.lines import Instance, Line
from goap.scheduling.model.shop import (
    Mode,
    Operation,
    OperationId,
    Pin,
    Point,
    Precedence,
    Receipt,
    Resource,
    TimeLag,
)

_MOST_RESOURCES = 1000


class _Project:
    """A project's resources, and its activities as far as they have been read."""

    def __init__(self, supply: Line | _Words, names: list[str]) -> None:
        """`names` are `R1` and so on for the renewable resources, and `N1` for the others."""
        self._supply = {
            name: supply.take("a capacity", 0, MAX_CAPACITY if "R" in name else MAX_SHOP_MINUTES)
            for name in names
        }
        self.modes: dict[int, list[Mode]] = {}
        self.after: dict[int, list[Precedence]] = {}
        self.lags: dict[int, list[TimeLag]] = {}

    def read_modes(self, rows: list[Line], counts: dict[int, int]) -> None:
        """Only the first line of an activity need have its number."""
        if len(rows) != (size := sum(counts.values())) or size > MAX_OPERATIONS:
            reason = f"{len(counts)} activities with {size} modes have {len(rows)} durations"
            limit = f"the project passes the limit of {MAX_OPERATIONS:,} operations"
            raise rows[-1].error(reason if len(rows) != size else limit)
        lines = iter(rows)
        for activity, count in counts.items():
            for mode in range(1, count + 1):
                line = next(lines)
                if mode == 1 or len(line) > len(self._supply) + 2:
                    line.take("the activity's number", activity, activity)
                line.take("the mode", mode, mode)
                self.add_mode(activity, line, f"mode {mode}" if count > 1 else None)
                line.end()
            if not any(map(self._fits, self.modes[activity])):
                raise line.error(
                    "each mode of this activity needs more of a resource than there is"
                )

    def add_mode(self, activity: int, line: Line | _Words, machine: str | None) -> None:
        duration, needs = line.take("a duration"), []
        for name, supply in self._supply.items():
            # Where there is a choice, published instances have modes that can never run.
            most = supply if "R" in name and machine is None else MAX_SHOP_MINUTES
            needs.append((name, line.take(f"an amount of {name}", 0, most)))
        crew, materials = (tuple(sorted(n for n in needs if n[1] and k in n[0])) for k in "RN")
        self.modes.setdefault(activity, []).append(
            Mode(machine, duration, crew, materials=materials)
        )

    def instance(self) -> Instance:
        operations = {
            _key(activity): Operation(
                _key(activity),
                tuple(self._as_run(mode) for mode in modes if self._fits(mode)),
                tuple(self.after.get(activity, ())),
                lags=tuple(self.lags.get(activity, ())),
            )
            for activity, modes in self.modes.items()
        }
        modes = [mode for operation in operations.values() for mode in operation.modes]
        machines = sorted({mode.machine for mode in modes if mode.machine})
        used = {item for mode in modes for item, _ in mode.materials}
        return Instance(
            [Resource(name, supply) for name, supply in self._supply.items() if "R" in name]
            + [Resource(machine, len(operations)) for machine in machines],
            operations,
            tuple(Receipt(name, n) for name, n in self._supply.items() if name in used and n),
        )

    def _fits(self, mode: Mode) -> bool:
        return not mode.minutes or all(n <= self._supply[name] for name, n in mode.crew)

    def _as_run(self, mode: Mode) -> Mode:
        """A mode of no length occupies nothing, however much it asks for."""
        return mode if all(n <= self._supply[r] for r, n in mode.crew) else mode._replace(crew=())


class _Words:
    """Numbers, taken from the left, wherever their lines end."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines[::-1]

    def take(self, what: str, least: int = 0, most: int = MAX_SHOP_MINUTES) -> int:
        return self.line().take(what, least, most)

    def line(self) -> Line:
        while len(self._lines) > 1 and not self._lines[-1]:
            self._lines.pop()
        return self._lines[-1]


def read_psplib(lines: list[Line], file: str) -> Instance:
    def section(title: str) -> tuple[Line, list[Line]]:
        starts = [n for n, line in enumerate(lines) if title in line.text.replace(" ", "")]
        rows = []
        for line in lines[starts[0] + 1 :] if starts else ():
            if line.text.lstrip().startswith("*"):
                break
            rows.append(line)
        if not any(line.is_numbers for line in rows):
            raise InputError(f"the project has no section {title}", Place(file))
        return rows[0], [line for line in rows if line.is_numbers]

    heading, (supply, *_) = section("RESOURCEAVAILABILITIES")
    kinds = re.findall(r"([RND])\s*\d", heading.text)
    if "D" in kinds:
        raise heading.error("doubly constrained resources are not supported")
    kinds = kinds if "N" in kinds else ["R"] * len(supply)
    project = _Project(supply, [f"{k}{kinds[: n + 1].count(k)}" for n, k in enumerate(kinds)])
    supply.end()
    relations, counts = section("PRECEDENCERELATIONS")[1], {}
    for number, line in enumerate(relations, 1):
        line.take("the activity's number", number, min(number, MAX_OPERATIONS))
        counts[number] = line.take("a number of modes", 1, MAX_OPERATIONS)
        _read_successors(line, number, len(relations), project)
        line.end()
    project.read_modes(section("REQUESTS/")[1], counts)
    return project.instance()


def read_patterson(lines: list[Line]) -> Instance:
    words = _Words(lines)
    activities = words.take("the number of activities", 1, MAX_OPERATIONS)
    count = words.take("the number of resources", 0, _MOST_RESOURCES)
    project = _Project(words, [f"R{n + 1}" for n in range(count)])
    for number in range(1, activities + 1):
        project.add_mode(number, words, None)
        _read_successors(words, number, activities, project)
    words.line().end()
    return project.instance()


def read_progen_max(lines: list[Line]) -> Instance:
    """Its activities count from 0, and its lags, in brackets, are from start to start."""
    first, *rows = lines
    last = first.take("the number of activities", 0, MAX_OPERATIONS) + 1
    names = [f"R{n + 1}" for n in range(first.take("the number of resources", 0, _MOST_RESOURCES))]
    if first:
        names += (f"N{n + 1}" for n in range(first.take("a number", 0, _MOST_RESOURCES)))
    if first and first.take("a number"):
        raise first.error("doubly constrained resources are not supported")
    first.end()
    if len(rows) < 2 * (last + 1) + bool(names):
        raise first.error(f"this line announces {last - 1} activities, and too few lines follow")
    supply = rows.pop() if names else first
    project, counts = _Project(supply, names), {}
    supply.end()
    for number, line in enumerate(rows[: last + 1]):
        line.take("the activity's number", number, number)
        counts[number] = line.take("a number of modes", 1, MAX_OPERATIONS)
    project.read_modes(rows[last + 1 :], counts)
    for number, line in enumerate(rows[: last + 1]):
        count = line.take("a number of successors")
        for later in [line.take("a successor", 0, last) for _ in range(count)]:
            if later == number:
                raise line.error("this activity is its own successor")
            project.lags.setdefault(later, []).append(_time_lag(line, number, later, project))
        line.end()
    instance = project.instance()
    if 0 in project.lags:
        # A lag back to activity 0 is a deadline, which counts from the start of the project.
        instance.operations[_key(0)] = instance.operations[_key(0)]._replace(pin=Pin(start=0))
    return instance


def _time_lag(line: Line, earlier: int, later: int, project: _Project) -> TimeLag:
    """The file has one for each pair of modes, which may be one lag from an end or to an end."""
    pairs = list(product(project.modes[earlier], project.modes[later]))
    is_bracketed = line.skip("[")
    lags = [line.take("a lag", -MAX_SHOP_MINUTES) for _ in pairs]
    if is_bracketed and not line.skip("]"):
        raise line.error(f"expected ] after the lag of each pair of modes, {len(pairs)} in all")
    points: tuple[Point, Point] = "start", "end"
    for since, until in product(points, points):
        least = {
            lag - (since == "end") * before.minutes + (until == "end") * after.minutes
            for lag, (before, after) in zip(lags, pairs, strict=True)
        }
        if len(least) == 1:
            return TimeLag(_key(earlier), since, until, least.pop(), None)
    raise line.error(
        f"the lag to activity {later} depends on the modes by more than their durations, "
        "which is not supported"
    )


def _read_successors(line: Line | _Words, activity: int, last: int, project: _Project) -> None:
    for _ in range(line.take("a number of successors")):
        later = line.take("a successor", 1, last)
        project.after.setdefault(later, []).append(Precedence(_key(activity)))


def _key(activity: int) -> OperationId:
    return OperationId("1", str(activity))
