"""How long many async runs take at once in one process, each with one step of a second.

python -m benchmarks.service [POSTGRESQL_URL]
"""

from __future__ import annotations

import asyncio
import sys
import tempfile
import time
from pathlib import Path

import goap

RUNS = 500


@goap.action(effect="done")
async def work() -> None:
    await asyncio.sleep(1)


async def measure(store: str) -> float:
    problem, runner = goap.define(state={}, goal="done", actions=[work]), goap.Runner([work], store)
    started = time.perf_counter()
    runs = await asyncio.gather(*(runner.start_async(problem) for _ in range(RUNS)))
    assert all(runs)
    return time.perf_counter() - started


def main() -> None:
    print(f"| store | {RUNS} runs at once |\n| --- | --- |")
    # Beside the checkout, since the system's temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as folder:
        for name, store in zip(
            ["SQLite", "PostgreSQL"], [f"{folder}/runs.db", *sys.argv[1:]], strict=False
        ):
            print(f"| {name} | {asyncio.run(measure(store)):.1f} s |")


if __name__ == "__main__":
    main()
