"""Users' kinds of problem at scale, a prepared planner, and the memory that a state takes.

python -m benchmarks.scaling
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import goap
from benchmarks import flat_task
from goap.core.result import SolveMode
from goap.core.runtime.meter import Meter
from goap.planning.grounding import ground
from goap.planning.search.space import StateSpace
from goap.planning.search.uniform_cost import UniformCost

DOMAINS = Path(__file__).parents[1] / "domains"
SECONDS, STATES = 10, 10_000_000


def rolling_upgrade(replicas: int) -> goap.Problem:
    """The example with more replicas, of three sizes, and room for a tenth of them to be out."""
    sizes = {f"web{n}": 100 + 50 * (n % 3) for n in range(1, replicas + 1)}
    zones = {name: "east" if n % 2 else "west" for n, name in enumerate(sizes)}
    builder = goap.Builder("upgrade").include(DOMAINS / "rolling-upgrade.yaml")
    builder.objects("replica", list(sizes)[4:])
    demand = sum(sizes.values()) * 9 // 10
    return builder.init({"capacity": sizes, "zone_of": zones, "demand": demand}).build()


def refunds(orders: int) -> goap.Problem:
    amounts = {f"B-{n}": (n * 7919 % 6000 + 1) * 0.95 for n in range(orders - 3)}
    builder = (
        goap.Builder("refunds").include(DOMAINS / "refund.yaml").objects("order", list(amounts))
    )
    return builder.init({("amount", name): its for name, its in amounts.items()}).build()


def production_line(batches: int) -> goap.Problem:
    names = [f"b{n}" for n in range(6, batches + 1)]
    builder = goap.Builder("line").include(DOMAINS / "production-line.yaml").objects("batch", names)
    for n, name in enumerate(names):
        builder.init(
            {("shape_of", name): ["door", "hood"][n % 2], ("pieces", name): 60 + n * 37 % 70}
        )
        builder.init({("colour_of", name): ["white", "red", "black"][n % 3]})
    return builder.build()


TASKS: list[tuple[Callable[[int], goap.Problem], int, SolveMode, int]] = [
    (rolling_upgrade, 50, "auto", 1),
    (rolling_upgrade, 500, "fast", 1),
    (refunds, 7, "auto", 1),
    (refunds, 7, "auto", 2),
    (refunds, 12, "auto", 1),
    (refunds, 200, "fast", 1),
    (production_line, 10, "auto", 1),
    (production_line, 200, "fast", 1),
]


def replanning_seconds() -> float:
    """The flat task's whole chain of 12 steps, from a start that differs each time."""
    actions = [goap.Action(name, pre=pre, effect=effect) for name, pre, effect in flat_task.ACTIONS]
    planner = goap.Planner(goap.define(state=flat_task.STATE, goal=flat_task.GOAL, actions=actions))
    times = []
    for number in range(5000):
        state = {f"flag{n}": bool(number >> n & 1) for n in range(4)} | {"done0": True}
        started = time.perf_counter()
        result = planner.plan(state)
        times.append(time.perf_counter() - started)
        assert (result.cost, result.verified) == (flat_task.CHAIN, True)
    return median(times)


def bytes_for_a_state() -> tuple[int, float]:
    """Packed, and in all by the growth of the process: 10 million states of the 15-puzzle."""
    cells = [f"c{n}" for n in range(16)]
    near = [
        (a, b)
        for i, a in enumerate(cells)
        for j, b in enumerate(cells)
        if abs(i // 4 - j // 4) + abs(i % 4 - j % 4) == 1
    ]
    builder = goap.Builder("puzzle").type("cell", cells).type("tile", range(16))
    builder.state("on[cell]", "tile").state("near[cell, cell]", "bool")
    builder.action(
        "slide",
        params={"a": "cell", "b": "cell"},
        pre=["near[a, b]", "on[b] == 0"],
        effect=["on[b] = on[a]", "on[a] = 0"],
    )
    # Two tiles are swapped, so the goal is never reached.
    builder.init({"near": near, "on": dict(zip(cells, [0, 2, 1, *range(3, 16)], strict=True))})
    meter = Meter(math.inf)
    task = ground(builder.goal([f"on[c{n}] == {n}" for n in range(16)]).build(), meter).task
    before, search = _resident_bytes(), UniformCost(StateSpace(task, meter))
    while search.state_count < STATES:
        search.run(1_000_000)
    return task.initial.nbytes, (_resident_bytes() - before) / search.state_count


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    packed, whole = bytes_for_a_state()
    print(f"Blind search, {STATES:,} states of {packed} bytes: {whole:.1f} bytes each\n")
    print("| problem | size | mode | threads | status | cost | lower bound | seconds |")
    print("| --- " * 8 + "|")
    for make, size, mode, threads in TASKS:
        started = time.perf_counter()
        result = goap.solve(make(size), mode, time_limit=SECONDS, threads=threads)
        cells = (
            make.__name__.replace("_", " "),
            size,
            f"`{mode}`",
            threads,
            result.status,
            result.cost,
        )
        seconds = f"{time.perf_counter() - started:.1f}"
        print("| " + " | ".join(map(str, (*cells, result.lower_bound, seconds))) + " |", flush=True)
    print(f"\nA prepared planner, 30 actions: {1e6 * replanning_seconds():.0f} microseconds")


if __name__ == "__main__":
    main()
