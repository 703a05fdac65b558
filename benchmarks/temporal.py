"""Runs temporal competition tasks through goap, Kairos and LPG-td in turn, and prints the table.

GOAP_CORPUS=path/to/corpus python -m benchmarks.temporal

Each planner has one thread and improves its plan until the limit. A plan counts if Kairos's
validator accepts it. goap's verifier judges each plan too, and damaged copies, and must agree.
"""

from __future__ import annotations

import argparse
import csv
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import goap
from benchmarks.planners import MARGIN, ROOT, folder_of, run_for

PLANNERS = "goap", "Kairos", "LPG-td"
_STEP = re.compile(r"^\s*([\d.]+):\s*(\(.*?\))\s*(?:\[(?:D:)?([\d.]+))?", re.MULTILINE)

Line = tuple[float, str, float | None]


def plan_by(planner: str, domain: Path, problem: Path, limit: float, folder: Path) -> list[Line]:
    """The last whole plan that it wrote before the limit."""
    files, plan = [str(domain), str(problem)], str(folder / "out.plan")
    if planner == "goap":
        options = ["--threads", "1", "--time-limit", str(limit - MARGIN), "-o", plan]
        command = [sys.executable, "-m", "goap", "plan", *files, *options]
    elif planner == "Kairos":
        command = ["kairos", *files, "--threads", "1", "--timeout", str(limit), "--output", plan]
    else:
        program = str(folder_of("up_lpg") / "lpg")
        command = [
            program,
            "-o",
            files[0],
            "-f",
            files[1],
            "-n",
            "1000",
            "-seed",
            "1",
            "-out",
            plan,
        ]
    run_for(command, limit, ROOT if planner == "goap" else folder)
    written = sorted(folder.glob("out.plan*"), key=lambda path: path.stat().st_mtime_ns)
    plans = [_STEP.findall(path.read_text()) for path in written]
    steps: list[tuple[str, str, str]] = next(filter(None, reversed(plans)), [])
    return [(float(at), step, float(length) if length else None) for at, step, length in steps]


def verdicts(domain: Path, problem: Path, lines: list[Line], folder: Path) -> tuple[bool, bool]:
    """Kairos's and goap's."""
    file = folder / "judged.plan"
    texts = (f"{at:.4f}: {step}" + (f" [{n:.4f}]" if n else "") for at, step, n in sorted(lines))
    file.write_text("\n".join(texts) + "\n")
    command = ["kairos", "validate", str(domain), str(problem), str(file), "--epsilon", "0.0001"]
    theirs = subprocess.run(command, capture_output=True, check=False).returncode == 0
    return theirs, goap.verify(goap.load(domain, problem), file).valid


def damaged(lines: list[Line], count: int) -> Iterator[list[Line]]:
    """With one step left out, moved, put at the time of another, or made longer."""
    draw = random.Random(len(lines))
    for number in range(count):
        index = draw.randrange(len(lines))
        at, step, length = lines[index]
        changes: list[list[Line]] = [
            [],
            [(max(at + draw.uniform(-2, 2) * (length or 1), 0), step, length)],
            [(draw.choice(lines)[0], step, length)],
            [(at, step, length and length * 1.5)],
        ]
        yield [*lines[:index], *changes[number % len(changes)], *lines[index + 1 :]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each task")
    parser.add_argument("--only", default="", help="tasks whose path contains this text")
    parser.add_argument("--damaged", type=int, default=4, help="copies of each of goap's plans")
    arguments = parser.parse_args()
    if "GOAP_CORPUS" not in os.environ or not shutil.which("kairos"):
        parser.error("set GOAP_CORPUS to the folder of tasks, and use `make bench-temporal`")
    corpus = Path(os.environ["GOAP_CORPUS"]).resolve() / "temporal"
    with (corpus / "suite.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if arguments.only in row["problem"]]

    scores, judged, faults = {name: list[float]() for name in PLANNERS}, 0, []
    for row in rows:
        task, makespans = (corpus / row["domain"], corpus / row["problem"]), {}
        for planner in PLANNERS:
            with tempfile.TemporaryDirectory() as scratch:
                if not (lines := plan_by(planner, *task, arguments.seconds, Path(scratch))):
                    continue
                copies = damaged(lines, arguments.damaged) if planner == "goap" else ()
                pairs = [verdicts(*task, plan, Path(scratch)) for plan in (lines, *copies)]
            judged += len(pairs)
            faults += [f"{row['problem']}: {planner}: {a} but {b}" for a, b in pairs if a != b]
            if pairs[0][0]:
                makespans[planner] = max(at + (length or 0) for at, _, length in lines)
            elif planner == "goap":
                faults.append(f"{row['problem']}: goap's plan is not valid")
        for planner, makespan in makespans.items():
            scores[planner].append(min(makespans.values()) / makespan)
        shown = (
            f"{makespans[name]:10.2f}" if name in makespans else f"{'-':>10}" for name in PLANNERS
        )
        print(f"{row['problem']:75}", *shown, file=sys.stderr, flush=True)

    print(f"| planner | solved, of {len(rows)} | sum of best makespan over its own |")
    print("| --- | --- | --- |")
    for planner, own in scores.items():
        print(f"| {planner} | {len(own)} | {sum(own):.2f} |")
    print(f"\n{judged} plans were judged twice, with {len(faults)} faults.", *faults, sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
