"""A chain of 12 actions among 18 irrelevant ones, for goap and two other GOAP libraries.

python flat_task.py LIBRARY prints the median seconds to build the task and find its plan.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from importlib import import_module
from statistics import median
from typing import Any

CHAIN, NOISE = 12, 18
STATE = {f"flag{n}": False for n in range(NOISE)} | {f"done{n}": n == 0 for n in range(CHAIN + 1)}
GOAL = {f"done{CHAIN}": True}
ACTIONS: list[tuple[str, dict[str, bool], dict[str, bool]]] = [
    (f"noise{n}", {}, {f"flag{n}": True}) for n in range(NOISE)
] + [(f"step{n}", {f"done{n}": True}, {f"done{n + 1}": True}) for n in range(CHAIN)]


def with_goap(goap: Any) -> int:
    actions = [goap.Action(name, pre=pre, effect=effect) for name, pre, effect in ACTIONS]
    return len(goap.solve(goap.define(state=STATE, goal=GOAL, actions=actions)).plan)


def with_langgoap(langgoap: Any) -> int:
    actions = [langgoap.ActionSpec(name, pre, effect) for name, pre, effect in ACTIONS]
    return len(langgoap.plan(STATE, langgoap.GoalSpec(conditions=GOAL), actions).actions)


def with_goapauto(goapauto: Any) -> int:
    actions = [(name, pre, effect, 1.0) for name, pre, effect in ACTIONS]
    planner = goapauto.Planner(actions, max_iterations=10**9, verbose=False)
    return len(planner.generate_plan(STATE, GOAL).plan)


SOLVERS: dict[str, Callable[[Any], int]] = {
    "goap": with_goap,
    "langgoap": with_langgoap,
    "goapauto": with_goapauto,
}

if __name__ == "__main__":
    library = import_module(sys.argv[1])
    samples: list[float] = []
    while sum(samples) < 1:
        started = time.perf_counter()
        length = SOLVERS[sys.argv[1]](library)
        samples.append(time.perf_counter() - started)
        assert length == CHAIN
    print(median(samples))
