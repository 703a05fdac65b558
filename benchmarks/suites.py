"""Runs competition tasks through goap and a peer in turn, and prints the table.

GOAP_CORPUS=path/to/corpus python -m benchmarks.suites [optimal fast adl numeric]
"""

from __future__ import annotations

import argparse
import csv
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.curves import draw_solved_against_time
from benchmarks.planners import Outcome, peer_of, run_goap, run_peer

SUITES = ("optimal", "fast", "adl", "numeric")
COLUMNS = (
    "suite",
    "tasks",
    "goap solved",
    "peer",
    "peer solved",
    "wrong answers",
    "speed-up",
    "speed-up, tasks of 1 s or more",
    "speed-up, tasks under 0.3 s",
    "plan cost ratio",
)


class Task(NamedTuple):
    domain: Path
    problem: Path
    optimal_cost: int | None


class Run(NamedTuple):
    task: Task
    ours: Outcome
    peer: Outcome | None


def read_suite(corpus: Path, suite: str) -> list[Task]:
    folder = corpus / ("numeric" if suite == "numeric" else "classical")
    with (folder / "suite.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("suite", suite) == suite]
    return [
        Task(
            folder / row["domain"],
            folder / row["problem"],
            int(row["optimal_cost"]) if row.get("optimal_cost") else None,
        )
        for row in rows
    ]


def is_wrong(suite: str, run: Run) -> bool:
    """Every task has a plan, so an error or `unsolvable` is as wrong as a false optimum."""
    known: list[float | None] = [run.task.optimal_cost]
    if suite in ("optimal", "adl") and run.peer:
        known.append(run.peer.cost)
    differs = run.ours.cost is not None and any(k not in (None, run.ours.cost) for k in known)
    return differs or bool(run.ours.fault)


def summarise(suite: str, peer_name: str, runs: list[Run]) -> Sequence[object]:
    """Ratios are geometric means over the tasks that both solved."""
    peers = [run.peer for run in runs if run.peer]
    both = [
        (run.ours, run.peer)
        for run in runs
        if run.peer and run.peer.cost is not None and run.ours.cost is not None
    ]

    def mean(ratios: list[float]) -> str:
        return f"{geometric_mean(ratios):.2f}" if ratios else "-"

    return [
        f"`{suite}`",
        len(runs),
        sum(run.ours.cost is not None for run in runs),
        peer_name,
        sum(peer.cost is not None for peer in peers) if peers else "-",
        sum(is_wrong(suite, run) for run in runs),
        mean([peer.seconds / ours.seconds for ours, peer in both]),
        mean([peer.seconds / ours.seconds for ours, peer in both if peer.seconds >= 1]),
        mean([peer.seconds / ours.seconds for ours, peer in both if peer.seconds < 0.3]),
        mean([ours.cost / peer.cost for ours, peer in both if ours.cost and peer.cost]),
    ]


def _times(outcomes: list[Outcome | None]) -> list[float]:
    return [its.seconds for its in outcomes if its and its.cost is not None]


def describe(outcome: Outcome | None) -> str:
    if outcome is None:
        return ""
    cost = "-" if outcome.cost is None else outcome.cost
    return f"{cost:>9} {outcome.seconds:5.2f} s {outcome.fault}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each task")
    parser.add_argument("--alone", action="store_true", help="do not run the peers")
    parser.add_argument("--against", type=Path, help="a built checkout of goap, as the peer")
    parser.add_argument("--plot", type=Path, help="draw tasks solved against time in this file")
    parser.add_argument("--only", default="", help="tasks whose path contains this text")
    arguments = parser.parse_args()
    if "GOAP_CORPUS" not in os.environ or not set(arguments.suites) <= set(SUITES):
        parser.error(f"set GOAP_CORPUS to the folder of tasks, and choose among {SUITES}")
    corpus = Path(os.environ["GOAP_CORPUS"]).resolve()

    peer = partial(run_goap, tree=arguments.against) if arguments.against else run_peer
    table: list[Sequence[object]] = [COLUMNS, ["---"] * len(COLUMNS)]
    any_wrong, curves = False, {}
    for suite in arguments.suites or SUITES:
        runs = []
        for task in read_suite(corpus, suite):
            name = f"{task.problem.parent.name}/{task.problem.stem}"
            if arguments.only in name:
                setting = suite, task.domain, task.problem, arguments.seconds
                ours = run_goap(*setting)
                runs.append(Run(task, ours, None if arguments.alone else peer(*setting)))
                note = "WRONG" if is_wrong(suite, runs[-1]) else ""
                any_wrong = any_wrong or bool(note)
                line = f"{suite:8}{name:56}{describe(ours)}{describe(runs[-1].peer)}{note}"
                print(line, file=sys.stderr, flush=True)
        peer_name = "the other goap" if arguments.against else peer_of(suite)
        table.append(summarise(suite, peer_name, runs))
        curves[f"{suite}: {len(runs)} tasks"] = {
            "goap": _times([run.ours for run in runs]),
            peer_name: _times([run.peer for run in runs]),
        }
    for row in table:
        print("| " + " | ".join(map(str, row)) + " |")
    if arguments.plot:
        draw_solved_against_time(curves, arguments.seconds, arguments.plot)
    sys.exit(any_wrong)


if __name__ == "__main__":
    main()
