"""Runs hard tasks of twenty competition domains through goap and its peers, and prints the table.

GOAP_CORPUS=path/to/corpus python -m benchmarks.wide [--against CHECKOUT]

Each planner has one thread. The cost ratio is that of goap's plan in mode `auto` to the planner's,
as a geometric mean over the tasks that both solve.
"""

from __future__ import annotations

import argparse
import csv
import os
import sys
from pathlib import Path
from statistics import geometric_mean

from benchmarks.planners import Outcome, peer_of, run_kairos, run_peer, run_plan

_AUTO = "goap, `auto`"


def outcomes(suite: str, files: list[Path], limit: float, other: Path | None) -> dict[str, Outcome]:
    found = {"goap, `fast`": run_plan(files, "fast", limit), _AUTO: run_plan(files, "auto", limit)}
    if other:
        for mode in "fast", "auto":
            found[f"the other goap, `{mode}`"] = run_plan(files, mode, limit, tree=other)
    setting = "numeric" if suite == "numeric" else "fast"
    found[peer_of(setting)] = run_peer(setting, files[0], files[1], limit)
    if suite == "numeric":
        found["Kairos"] = run_kairos(files[0], files[1], limit)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each task")
    parser.add_argument("--against", type=Path, help="a built checkout of goap, as one more peer")
    parser.add_argument("--only", default="", help="tasks whose path contains this text")
    arguments = parser.parse_args()
    if "GOAP_CORPUS" not in os.environ:
        parser.error("set GOAP_CORPUS to the folder of tasks")
    corpus = Path(os.environ["GOAP_CORPUS"]).resolve() / "wide"
    with (corpus / "suite.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if arguments.only in row["problem"]]

    suites: dict[str, list[dict[str, Outcome]]] = {}
    for row in rows:
        files = [corpus / row["domain"], corpus / row["problem"]]
        found = outcomes(row["suite"], files, arguments.seconds, arguments.against)
        suites.setdefault(row["suite"], []).append(found)
        shown = (
            f"{it.cost or '-':>10} {it.seconds:4.1f} s {it.fault[:20]}" for it in found.values()
        )
        print(f"{row['problem'][-45:]:45}", *shown, file=sys.stderr, flush=True)

    print("| suite | planner | solved | cost ratio |\n| --- | --- | --- | --- |")
    for suite, runs in suites.items():
        for planner in runs[0]:
            pairs = [(run[_AUTO].cost, run[planner].cost) for run in runs]
            ratios = [ours / theirs for ours, theirs in pairs if ours and theirs]
            solved = sum(theirs is not None for _, theirs in pairs)
            ratio = f"{geometric_mean(ratios):.2f}" if ratios else "-"
            print(f"| {suite} | {planner} | {solved} of {len(runs)} | {ratio} |")


if __name__ == "__main__":
    main()
