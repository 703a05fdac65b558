"""Times a large generated plant, and the corpus's plants, each as a whole process.

GOAP_CORPUS=path/to/corpus python -m benchmarks.plants [size corpus]
"""

from __future__ import annotations

import argparse
import csv
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import goap
from benchmarks.generated_plant import plant, write
from benchmarks.shops import THREADS, percent, print_table, run, run_goap

PARTS = ("size", "corpus")
_ORDERS = 600, 6000
_OUTPUTS = "schedule.json", "schedule.csv", "schedule.xlsx", "schedule.html"


def timings(folder: Path, seconds: float) -> Iterator[tuple[str, object]]:
    first, whole = run_goap(folder, 6 * seconds, "fast"), run_goap(folder, seconds)
    yield "steps", f"{len(first.answer['steps']):,}"
    yield "first schedule", f"{first.seconds:.1f} s"
    yield f"`--time-limit {seconds:g}`", f"{whole.seconds:.1f} s"
    yield "memory", f"{max(first.megabytes, whole.megabytes):.0f} MB"
    shop = goap.load(folder)
    result = goap.solve(shop, "fast", time_limit=None)
    for name in _OUTPUTS:
        started = time.perf_counter()
        goap.save_plan(shop, result, folder.parent / name)
        yield f"saving `{Path(name).suffix}`", f"{time.perf_counter() - started:.1f} s"
    order = "--product", "P100", "--quantity", 20, "--previous", folder.parent / "schedule.csv"
    promise = run(["goap", "promise", folder, *order, "--threads", THREADS, "--json"], 120)
    yield "`goap promise`", f"{promise.seconds:.1f} s, {promise.answer['status']}"


def measure_size(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        columns = [
            dict(timings(write(plant(orders), Path(scratch) / "plant"), seconds))
            for orders in _ORDERS
        ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["", *(f"{orders:,} orders" for orders in _ORDERS)], rows)


def measure_corpus(corpus: Path, seconds: float) -> bool:
    """Whether every answer is a schedule with a sound bound, or a right `unsolvable`."""
    with (corpus / "plants" / "suite.csv").open(newline="") as index:
        shops = list(csv.DictReader(index))
    table, is_right = [], True
    for suite in dict.fromkeys(row["suite"] for row in shops):
        gaps, proven, longest = [], 0, 0.0
        for row in (row for row in shops if row["suite"] == suite):
            ours = run_goap(corpus / "plants" / row["folder"], seconds)
            status, best = ours.answer["status"], row["best_known"]
            if best == "unsolvable":
                is_right &= status == best
            else:
                is_right &= ours.answer["verified"] and ours.answer["lower_bound"] <= int(best)
                gaps.append(ours.gap(int(best)))
            proven += status in ("optimal", "unsolvable")
            longest = max(longest, ours.seconds)
            print(f"{row['folder']}: {status} {ours.answer['cost']}, best {best}", file=sys.stderr)
        count = sum(row["suite"] == suite for row in shops)
        table.append([f"`{suite}`", count, percent(gaps), proven, f"{longest:.1f} s"])
    print_table(["suite", "shops", "mean gap", "proven", "longest run"], table)
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each shop")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if not set(parts) <= set(PARTS) or ("corpus" in parts and "GOAP_CORPUS" not in os.environ):
        parser.error(f"set GOAP_CORPUS to the folder of tasks, and choose among {PARTS}")
    if "size" in parts:
        measure_size(arguments.seconds)
    if "corpus" in parts:
        sys.exit(not measure_corpus(Path(os.environ["GOAP_CORPUS"]).resolve(), arguments.seconds))


if __name__ == "__main__":
    main()
