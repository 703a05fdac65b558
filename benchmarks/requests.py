"""How well a model reads requests: right, asked back, or silently wrong.

python -m benchmarks.requests MODEL [--api-base URL] [--tuning] [--verbose] [SUITE ...]
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

import goap
from goap.io.text import PathLike
from goap.llm.samples import may_differ
from goap.planning.formats.loading import load_problem
from goap.planning.formats.requests import read_wish
from goap.planning.model import expressions as ex
from goap.planning.model.rendering import render

ROOT = Path(__file__).parents[1]
COLOURS = "red blue orange yellow white magenta black cyan green violet silver gold"
BLOCKS = {chr(ord("a") + n): f"{colour} block" for n, colour in enumerate(COLOURS.split())}
"""What PlanBench's English calls the objects of its PDDL."""
LAST_TUNING_ID, REPORTED = 100, 100


class Case(NamedTuple):
    problem: Any
    request: str
    expected: str | None
    words: dict[str, str]


def planbench(is_tuning: bool) -> Iterator[Case]:
    folder = Path(os.environ["GOAP_CORPUS"]) / "planbench"
    rows = [json.loads(line) for line in (folder / "blocksworld.jsonl").read_text().splitlines()]
    rows = [row for row in rows if (row["id"] <= LAST_TUNING_ID) == is_tuning]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "problem.pddl"
        # Evenly spread, since later tasks have more blocks.
        for row in rows[:: max(len(rows) // REPORTED, 1)][:REPORTED]:
            file.write_text(row["problem"])
            paths: list[PathLike] = [folder / "domain.pddl", file]
            goal, problem = render(load_problem(paths, None).goal), load_problem(paths, "true")
            words = {name: BLOCKS[name] for name in problem.types["object"].objects}
            yield Case(problem, row["goal_text"], goal, words)


def freer(is_tuning: bool) -> Iterator[Case]:
    sets = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    for files, requests in sets["tuning" if is_tuning else "held out"].items():
        problem = goap.load(*(ROOT / "domains" / name for name in files.split()))
        yield from (Case(problem, request, expected, {}) for request, expected in requests.items())


def is_right(case: Case, reading: goap.Reading) -> bool:
    if case.expected is None or not reading:
        return case.expected is None and not reading
    sides = goap.ask(case.problem, case.expected).statements, reading.statements
    if isinstance(case.problem, goap.Shop):
        return set(sides[0]) == set(sides[1])
    wishes = [[read_wish(case.problem, text) for text in side] for side in sides]
    if len({frozenset(wish.step for wish in side if wish.step) for side in wishes}) > 1:
        return False
    for kind in "end", "always":
        one, other = (
            ex.conjunction(w.condition for w in side if w.kind == kind) for side in wishes
        )
        if may_differ(case.problem, one, other):
            return False
    return True


SUITES = {"planbench": planbench, "freer": freer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=" or ".join(SUITES))
    parser.add_argument("--api-base")
    parser.add_argument("--tuning", action="store_true", help="the cases that are not reported")
    parser.add_argument("--verbose", action="store_true", help="show each that is not right")
    options = parser.parse_intermixed_args()
    model = goap.Model(options.model, api_base=options.api_base, timeout=600)
    print("| suite | requests | right | asked back | silently wrong | calls each | seconds each |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for suite in options.suites or SUITES:
        counts: Counter[str] = Counter()
        for case in SUITES[suite](options.tuning):
            reading = goap.ask(case.problem, case.request, model, words=case.words)
            grade = "right" if is_right(case, reading) else "wrong" if reading else "asked"
            counts.update(
                {grade: 1, "all": 1} | {n: reading.usage[n] for n in ("calls", "seconds")}
            )
            if options.verbose and grade != "right":
                print(f"{grade}: {case.request}\n    {reading.explanation}", file=sys.stderr)
        grades = " | ".join(str(counts[name]) for name in ("all", "right", "asked", "wrong"))
        each = " | ".join(f"{counts[name] / counts['all']:.1f}" for name in ("calls", "seconds"))
        print(f"| `{suite}` | {grades} | {each} |", flush=True)


if __name__ == "__main__":
    main()
