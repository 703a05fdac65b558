"""What running a plan costs beyond its handlers, and listing runs, on SQLite with durable commits.

python -m benchmarks.runs
"""

from __future__ import annotations

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from statistics import mean

import goap

STEPS, WINDOW, RUNS = 10_000, 1_000, 10_000


def bare_commit_seconds(folder: Path) -> float:
    """What the disk alone takes, which no durable step can beat."""
    with (folder / "probe").open("wb", buffering=0) as file:
        started = time.perf_counter()
        for _ in range(200):
            file.write(bytes(500))
            os.fdatasync(file.fileno())
        return (time.perf_counter() - started) / 200


def measure(folder: Path, has_sensor: bool) -> list[str]:
    builder = goap.Builder("items").type("item", range(STEPS)).state("done[item]", "bool")
    builder.action("work", params={"i": "item"}, pre="not done[i]", effect="done[i]")
    problem = builder.goal("all(done[i] for i in item)").build()
    moments: dict[str, float] = {}

    def work(i: str) -> None:
        moments[i] = time.perf_counter()

    @goap.sensor("done")
    def is_done(i: str) -> bool:
        return i in moments

    store = folder / f"{has_sensor}.db"
    runner = goap.Runner([work, is_done] if has_sensor else [work], store)
    plan = [f"(work {n})" for n in range(STEPS)]
    assert runner.start(problem, id="r", plan=plan, budget=goap.Budget(steps=None, tool_calls=None))
    gaps = [1000 * (later - earlier) for earlier, later in pairwise(moments.values())]
    started = time.perf_counter()
    assert len(goap.Runner(store=store).get("r").steps) == STEPS
    reopening = f"{time.perf_counter() - started:.2f} s"
    first, last = (f"{mean(window):.2f} ms" for window in (gaps[:WINDOW], gaps[-WINDOW:]))
    return ["observed by a sensor" if has_sensor else "assumed", first, last, reopening]


def listing_seconds(folder: Path) -> list[str]:
    """The whole command, on runs of five steps that are done, failed, waiting or cut off."""
    builder = goap.Builder("items").type("item", range(5)).state("done[item]", "bool")
    builder.action("work", params={"i": "item"}, pre="not done[i]", effect="done[i]")
    problem = builder.goal("all(done[i] for i in item)").build()

    def work(i: str, context: goap.Context) -> None:
        fate = int(context.run) % 4
        if fate and context.step == 5:
            raise [goap.UnavailableError("closed"), OSError("lost"), KeyboardInterrupt()][fate - 1]

    store = folder / "many.db"
    runner, plan = goap.Runner([work], store), [f"(work {n})" for n in range(5)]
    for number in range(RUNS):
        with suppress(KeyboardInterrupt):
            runner.start(problem, id=str(number), plan=plan)

    def timed(*flags: str) -> str:
        command = [sys.executable, "-m", "goap", "runs", "list", "--store", str(store), *flags]
        started = time.perf_counter()
        assert subprocess.check_output(command).count(b"\n") >= RUNS
        return f"{time.perf_counter() - started:.2f} s"

    cells = [timed(), timed("--json")]
    with closing(sqlite3.connect(store)) as database:
        database.execute("DROP TABLE goap_heads")
    return [*cells, timed(), timed()]


def main() -> None:
    print("| effects | a step, first 1,000 | a step, last 1,000 of 10,000 | reopening the run |")
    print("| --- | --- | --- | --- |")
    # Beside the checkout, since the system's temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as name:
        for has_sensor in False, True:
            print("| " + " | ".join(measure(Path(name), has_sensor)) + " |")
        print("\n| listing 10,000 runs | with --json | an older store, first time | second time |")
        print("| --- | --- | --- | --- |")
        print("| " + " | ".join(listing_seconds(Path(name))) + " |")
        print(
            f"\nA bare write and sync takes {1000 * bare_commit_seconds(Path(name)):.2f} ms here."
        )


if __name__ == "__main__":
    main()
