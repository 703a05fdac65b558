"""Measures the search on plants: a large generated one, the corpus's, and the examples.

GOAP_CORPUS=path/to/corpus python -m benchmarks.plants [size corpus seeds threads]
"""

from __future__ import annotations

import argparse
import csv
import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import goap
from benchmarks.generated_plant import plant, write
from benchmarks.shops import ROOT, THREADS, percent, print_table, run, run_goap
from goap.core.runtime.meter import Meter
from goap.core.runtime.threads import Threads
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.solving.portfolio import ShopSearch

PARTS = ("size", "corpus", "seeds", "threads")
_EXAMPLES = "machine-shop", "furniture-plant"
_THREADS, _WORK_PER_THREAD = (1, 2, 4, 8, 16), 400_000_000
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
        runs, bounds = [], []
        for row in (row for row in shops if row["suite"] == suite):
            folder, best = corpus / "plants" / row["folder"], row["best_known"]
            ours = run_goap(folder, seconds)
            peer = run(["benchmarks.cp_sat", folder, seconds, THREADS], 3 * seconds)
            runs.append((best, ours, peer))
            if best == "unsolvable":
                is_right &= ours.answer["status"] == best
            else:
                is_right &= ours.answer["verified"] and ours.answer["lower_bound"] <= int(best)
                bounds.append(ours.answer["lower_bound"] / ours.answer["cost"])
            costs = f"best {best}, goap {ours.answer['cost']}, CP-SAT {peer.answer.get('cost')}"
            print(f"{row['folder']}: {costs}, {ours.seconds:.1f} s", file=sys.stderr, flush=True)
        table.append([f"`{suite}`", len(runs)])
        for side in [(best, ours) for best, ours, _ in runs], [(b, peer) for b, _, peer in runs]:
            gaps = [its.gap(int(best)) for best, its in side if best != "unsolvable"]
            proven = sum(its.answer.get("status") in ("optimal", "unsolvable") for _, its in side)
            table[-1] += [percent(gaps), proven]
        table[-1].append(f"{mean(bounds):.0%}")
    sides = "goap: mean gap", "proven", "CP-SAT: mean gap", "proven"
    print_table(["suite", "shops", *sides, "goap: bound over cost"], table)
    return is_right


def measure_seeds(seconds: float) -> None:
    rows = []
    for name in _EXAMPLES:
        command = "goap", "plan", ROOT / "domains" / name, "--threads", THREADS, "--json"
        runs = [(seed, seconds) for seed in range(5)] + [(0, 30 * seconds)]
        *costs, best = (
            run([*command, "--seed", seed, "--time-limit", limit], 3 * limit).answer["cost"]
            for seed, limit in runs
        )
        spread, behind = max(costs) / min(costs) - 1, mean(costs) / best - 1
        listed = "; ".join(f"{cost:,}" for cost in costs)
        rows.append([f"`{name}`", listed, f"{spread:.0%}", f"{best:,}", f"{behind:.0%}"])
    long = f"{30 * seconds:g} s"
    print_table(["shop", f"five seeds, {seconds:g} s", "spread", long, "mean above that"], rows)


def cost_by_work(path: Path, threads: int, seed: int) -> float:
    """As if each thread had a core: the clock plays no part."""
    shop = goap.load(path)
    assert isinstance(shop, goap.Shop)
    encoded, pool = next(encodings(shop)), Threads(threads)
    search = ShopSearch(
        encoded, lambda: Meter(math.inf), seed=seed, threads=threads, work=_WORK_PER_THREAD
    )
    while search.work < _WORK_PER_THREAD and not search.is_over:
        search.run_round(2**60, pool)
    return float(encoded.cost(search.best.levels[0]))


def measure_threads(corpus: Path) -> None:
    plants = corpus / "plants"
    paths = ROOT / "domains" / "machine-shop", plants / "tardiness-200", plants / "stages-300"
    rows = [
        [f"`{path.name}`"]
        + [f"{mean(cost_by_work(path, n, seed) for seed in range(3)):,.0f}" for n in _THREADS]
        for path in paths
    ]
    print_table(["shop", *(f"{n} thread{'s' * (n > 1)}" for n in _THREADS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each shop")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    needs_corpus = not {"corpus", "threads"}.isdisjoint(parts)
    if not set(parts) <= set(PARTS) or (needs_corpus and "GOAP_CORPUS" not in os.environ):
        parser.error(f"set GOAP_CORPUS to the folder of tasks, and choose among {PARTS}")
    corpus = Path(os.environ.get("GOAP_CORPUS", "")).resolve()
    if "size" in parts:
        measure_size(arguments.seconds)
    is_right = "corpus" not in parts or measure_corpus(corpus, arguments.seconds)
    if "seeds" in parts:
        measure_seeds(arguments.seconds)
    if "threads" in parts:
        measure_threads(corpus)
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
