"""Runs one planner on one task as a whole process, under a wall-clock limit."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_FAST_DOWNWARD_SETTINGS = {
    "optimal": (["--alias", "seq-opt-lmcut"], []),
    "fast": (["--alias", "lama-first"], []),
    "adl": ([], ["--search", "astar(blind())"]),
}


class Outcome(NamedTuple):
    cost: float | None
    """`None` if the task was not solved in time."""
    seconds: float
    fault: str = ""
    """Anything other than an answer or a limit."""


def run_goap(suite: str, domain: Path, problem: Path, limit: float) -> Outcome:
    mode = "fast" if suite in ("fast", "numeric") else "optimal"
    options = ["--mode", mode, "--threads", "1", "--time-limit", str(limit), "--json"]
    command = [sys.executable, "-m", "goap", "plan", str(domain), str(problem), *options]
    output, seconds = _run(command, limit, Path(__file__).parents[1])
    if output is None:
        return Outcome(None, seconds)
    result = json.loads(output)
    if result["status"] in ("error", "unsolvable"):
        return Outcome(None, seconds, result["explanation"])
    is_solved = result["status"] == "optimal" or (mode == "fast" and result["verified"])
    return Outcome(result["cost"] if is_solved else None, seconds)


def run_fast_downward(suite: str, domain: Path, problem: Path, limit: float) -> Outcome | None:
    """`None` for a suite that it cannot read."""
    if suite not in _FAST_DOWNWARD_SETTINGS:
        return None
    spec = find_spec("up_fast_downward")
    if spec is None or spec.origin is None:
        sys.exit("Fast Downward is not installed; use `make bench`, or pass --alone")
    # Its own driver is called, so that the package's wrapper does not count against it.
    driver = Path(spec.origin).parent / "downward" / "fast-downward.py"
    before, after = _FAST_DOWNWARD_SETTINGS[suite]
    command = [sys.executable, str(driver), *before, str(domain), str(problem), *after]
    with tempfile.TemporaryDirectory() as folder:
        output, seconds = _run(command, limit, Path(folder))
    if output is None:
        return Outcome(None, seconds)
    cost = re.search(r"Plan cost: (\d+)", output)
    return Outcome(int(cost[1]), seconds) if cost else Outcome(None, seconds, output[-200:])


def _run(command: list[str], limit: float, folder: Path) -> tuple[str | None, float]:
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            output, _ = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            return None, limit
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return output, time.perf_counter() - started
