"""Runs shops through goap and CP-SAT in turn, each as a whole process, and prints the tables.

GOAP_CORPUS=path/to/corpus python -m benchmarks.shops [small jobshop flexible project large dated]
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

SUITES = ("small", "jobshop", "flexible", "project", "large", "dated")
ROOT = Path(__file__).parents[1]
THREADS = "2"


class Run(NamedTuple):
    answer: dict[str, Any]
    seconds: float
    megabytes: float

    def gap(self, best: int) -> float | None:
        return None if self.answer.get("cost") is None else 100 * (self.answer["cost"] / best - 1)


def run(arguments: Sequence[object], patience: float) -> Run:
    command, started = [sys.executable, "-m", *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, cwd=ROOT)
        timer = threading.Timer(patience, process.kill)
        timer.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        timer.cancel()
        seconds = time.perf_counter() - started
        output.seek(0)
        return Run(json.loads(output.read() or "{}"), seconds, usage.ru_maxrss / 1024)


def run_goap(path: Path, seconds: float, mode: str = "auto") -> Run:
    options = "--time-limit", seconds, "--threads", THREADS, "--mode", mode, "--json"
    return run(["goap", "plan", path, *options], 3 * seconds)


def percent(gaps: Iterable[float | None]) -> str:
    listed = list(gaps)
    return "no schedule" if None in listed else f"{mean(g or 0 for g in listed):.2f}%"


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [columns, ["---"] * len(columns), *rows] if rows else ():
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each shop")
    arguments = parser.parse_args()
    if "GOAP_CORPUS" not in os.environ or not set(arguments.suites) <= set(SUITES):
        parser.error(f"set GOAP_CORPUS to the folder of tasks, and choose among {SUITES}")
    corpus, seconds = Path(os.environ["GOAP_CORPUS"]).resolve(), arguments.seconds
    with (corpus / "scheduling" / "suite.csv").open(newline="") as index:
        instances = list(csv.DictReader(index))

    summary, large, dated, any_wrong = [], [], [], False
    for suite in arguments.suites or SUITES:
        pairs = []
        for row in (row for row in instances if row["suite"] == suite):
            path, best = corpus / "scheduling" / row["file"], int(row["best_known"])
            ours = run_goap(path, seconds)
            peer = run(["benchmarks.cp_sat", path, seconds, THREADS], 3 * seconds)
            any_wrong |= ours.answer["lower_bound"] > best
            pairs.append((best, ours, peer))
            costs = f"best {best}, goap {ours.answer['cost']}, CP-SAT {peer.answer.get('cost')}"
            print(f"{row['file']}: {costs}, {ours.seconds:.1f} s", file=sys.stderr, flush=True)
            if suite == "large":
                first = run_goap(path, seconds, "fast")
                times = f"{first.seconds:.1f} s", f"{ours.seconds:.1f} s"
                gaps = percent([ours.gap(best)]), percent([peer.gap(best)])
                large.append(
                    [path.stem, row["operations"], *times, f"{ours.megabytes:.0f} MB", *gaps]
                )
        if pairs and suite != "large":
            summary.append([f"`{suite}`", len(pairs)])
            for side in 1, 2:
                runs: list[tuple[int, Run]] = [(pair[0], pair[side]) for pair in pairs]  # type: ignore[misc]
                proven = sum(its.answer.get("status") == "optimal" for _, its in runs)
                summary[-1] += [percent(its.gap(best) for best, its in runs), proven]
        for path in [corpus / "shops" / "fortnight", ROOT / "domains" / "machine-shop"]:
            if suite == "dated":
                first, ours = run_goap(path, seconds, "fast"), run_goap(path, seconds)
                by_due_date = ours.answer["explanation"].rpartition("due date costs ")[2]
                results = first.answer["cost"], ours.answer["cost"], ours.answer["status"]
                dated.append([path.name, f"{first.seconds:.2f} s", by_due_date, *results])

    sides = "goap: mean gap", "proven", "CP-SAT: mean gap", "proven"
    print_table(["suite", "shops", *sides], summary)
    waits = "first schedule", "whole run", "memory"
    print_table(["shop", "operations", *waits, "goap: gap", "CP-SAT: gap"], large)
    print_table(["shop", "first schedule", "by due date", "first", "last", "status"], dated)
    sys.exit(any_wrong)


if __name__ == "__main__":
    main()
