"""Runs rounds of vans and queues through goap, didppy and PyVRP in turn, and prints the table.

GOAP_CORPUS=path/to/corpus python -m benchmarks.sequences

goap reads the plain domain file, and the peers have models written for them. A gap is how far a
cost is above the best known one. PyVRP has no way to use a second thread, and does not do queues.
"""

from __future__ import annotations

import argparse
import csv
import os
import sys
from pathlib import Path
from statistics import mean

from benchmarks.planners import MARGIN, ROOT, run_for, run_plan

SOLVERS = "goap", "didppy", "PyVRP"


def cost_by(solver: str, folder: Path, limit: float, threads: int) -> float | None:
    if solver == "goap":
        return run_plan([folder / "domain.yaml"], "auto", limit, threads).cost
    if solver == "PyVRP" and not (folder / "km.csv").exists():
        return None
    setting = solver, str(folder), str(limit - MARGIN), str(threads)
    output, _ = run_for([sys.executable, "-m", "benchmarks.sequence_peers", *setting], limit, ROOT)
    # didppy prints remarks on its model first.
    last = output.splitlines()[-1] if output else ""
    return float(last) if last else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each task")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if "GOAP_CORPUS" not in os.environ:
        parser.error("set GOAP_CORPUS to the folder of tasks")
    corpus = Path(os.environ["GOAP_CORPUS"]).resolve() / "sequences"
    with (corpus / "suite.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))

    families: dict[str, list[list[float | None]]] = {}
    for row in rows:
        setting = corpus / row["folder"], arguments.seconds, arguments.threads
        costs = [cost_by(solver, *setting) for solver in SOLVERS]
        gaps = [cost and 100 * (cost / float(row["best_known"]) - 1) for cost in costs]
        families.setdefault(row["suite"], []).append(gaps)
        print(row["folder"], *costs, file=sys.stderr, flush=True)

    print(f"| family | tasks | {' | '.join(f'{solver}: mean gap' for solver in SOLVERS)} |")
    print("| --- " * (2 + len(SOLVERS)) + "|")
    for family, runs in families.items():
        cells = []
        for column in zip(*runs, strict=True):
            own = [gap for gap in column if gap is not None]
            lacking = f", on {len(own)}" if len(own) < len(runs) else ""
            cells.append(f"{mean(own):.2f}%{lacking}" if own else "-")
        print(f"| `{family}` | {len(runs)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
