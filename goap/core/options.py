"""The checked arguments of one solve."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from goap.core.errors import InputError, unknown
from goap.core.heuristics import heuristic_choices
from goap.core.result import EngineName, HeuristicName, Limit, Progress, SolveMode
from goap.core.runtime.meter import LimitError

STOPS = {
    "time": "the time limit came",
    "memory": "the memory limit came",
    "expansions": "the expansion limit came",
    "interrupt": "the search was interrupted",
}

UndefinedGoal: TypeAlias = Literal["error if no plan", "error at once", "false"]
"""What to make of a state in which the goal has no meaning."""

_MOST_THREADS = 256
_MEBIBYTE = 2**20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True, slots=True)
class Options:
    """The arguments of `goap.solve`, checked."""

    mode: SolveMode
    time_limit: float | None
    memory_limit: float | None = None
    max_expansions: int | None = None
    threads: int | None = None
    heuristic: HeuristicName = "auto"
    progress: Callable[[Progress], object] | None = None
    seed: int = 0
    engine: EngineName = "goap"
    explains: bool = True
    """Whether a proof that there is no plan is followed by a look for its cause."""
    undefined_goal: UndefinedGoal = "error if no plan"

    def __post_init__(self) -> None:
        for name, choices in (
            ("mode", get_args(SolveMode)),
            ("heuristic", heuristic_choices()),
            ("engine", get_args(EngineName)),
        ):
            if getattr(self, name) not in choices:
                raise InputError(unknown(name, str(getattr(self, name)), choices))
        check_number("the time limit", self.time_limit, Real, 0)
        check_number("the memory limit", self.memory_limit, Real, 0)
        check_number("the expansion limit", self.max_expansions, Integral, 0)
        check_number_of("threads", self.threads)
        check_number("the seed", "" if self.seed is None else self.seed, Integral, 0)
        if self.progress is not None and not callable(self.progress):
            raise InputError("progress must be a function that takes a goap.Progress")

    @property
    def seconds(self) -> float:
        return math.inf if self.time_limit is None else float(self.time_limit)

    @property
    def thread_count(self) -> int:
        return min(self.threads or cores(), _MOST_THREADS)

    @property
    def max_bytes(self) -> int:
        limit = default_mebibytes() if self.memory_limit is None else self.memory_limit
        return int(min(limit * _MEBIBYTE, 2**62))


def limit_that_stops(search: Callable[[], None]) -> Limit | None:
    try:
        search()
    except LimitError as error:
        limit: Limit = error.args[0]
        return limit
    except MemoryError:
        return "memory"
    except KeyboardInterrupt:
        return "interrupt"
    return None


def check_number(name: str, value: object, kind: type, least: int) -> None:
    if value is None:
        return
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if is_number and isinstance(value, int) and abs(value) > sys.float_info.max:
        raise InputError(f"{name} is too large")
    if not (is_number and isinstance(value, Real) and float(value) >= least):
        whole = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{name} must be {whole} of at least {least}, not {value!r}")


def check_number_of(things: str, value: object) -> None:
    check_number(f"the number of {things}", value, Integral, 1)


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@cache
def default_mebibytes() -> float:
    """Half of physical memory, or of the container's share of it."""
    size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            size = min(size, int(Path(path).read_text(encoding="ascii")))
    return size / 2 / _MEBIBYTE
