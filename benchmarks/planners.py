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

import goap

ROOT = Path(__file__).parents[1]
MARGIN = 1.0
"""Seconds of a limit that a planner which uses them all must leave, to hand in its plan."""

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


def run_goap(suite: str, domain: Path, problem: Path, limit: float, tree: Path = ROOT) -> Outcome:
    mode = "fast" if suite in ("fast", "numeric") else "optimal"
    return run_plan([domain, problem], mode, limit, tree=tree)


def run_plan(
    files: list[Path], mode: str, limit: float, threads: int = 1, tree: Path = ROOT
) -> Outcome:
    """`goap plan`, of the built checkout in `tree`."""
    own_limit = limit - MARGIN * (mode == "auto")
    options = ["--mode", mode, "--threads", str(threads), "--time-limit", str(own_limit), "--json"]
    command = [sys.executable, "-m", "goap", "plan", *map(str, files), *options]
    output, seconds = run_for(command, limit, tree)
    if output is None:
        return Outcome(None, seconds)
    result = json.loads(output)
    if result["status"] in ("error", "unsolvable"):
        return Outcome(None, seconds, result["explanation"])
    is_solved = result["status"] == "optimal" or (mode != "optimal" and result["verified"])
    return Outcome(result["cost"] if is_solved else None, seconds)


def peer_of(suite: str) -> str:
    return "Fast Downward" if suite in _FAST_DOWNWARD_SETTINGS else "ENHSP"


def run_peer(suite: str, domain: Path, problem: Path, limit: float) -> Outcome:
    """Peers are called directly, so that their packages' wrappers do not count against them."""
    if suite in _FAST_DOWNWARD_SETTINGS:
        return _run_fast_downward(suite, domain, problem, limit)
    return _run_enhsp(domain, problem, limit)


def folder_of(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        sys.exit(f"{package} is not installed; use `make bench`, or pass --alone")
    return Path(spec.origin).parent


def _run_enhsp(domain: Path, problem: Path, limit: float) -> Outcome:
    jar = folder_of("up_enhsp") / "ENHSP" / "enhsp.jar"
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder) / "plan"
        files = ["-o", str(domain), "-f", str(problem), "-sp", str(plan)]
        command = ["java", "-jar", str(jar), *files, "-planner", "sat-hmrphj"]
        output, seconds = run_for(command, limit, Path(folder))
        if output is None or not plan.exists():
            return Outcome(None, seconds)
        # Priced by the verifier, as our own plan is.
        verdict = goap.verify(goap.load(domain, problem), plan.read_text().splitlines())
    return Outcome(verdict.cost, seconds, "" if verdict.valid else "an invalid plan")


def run_kairos(domain: Path, problem: Path, limit: float) -> Outcome:
    """Its last whole plan, priced by the verifier."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--threads", "1", "--timeout", str(limit), "--output", f"{folder}/out.plan"]
        _, seconds = run_for(["kairos", str(domain), str(problem), *options], limit, Path(folder))
        plans = sorted(Path(folder).glob("out.plan*"), key=lambda path: -path.stat().st_mtime_ns)
        verdicts = (goap.verify(goap.load(domain, problem), plan) for plan in plans)
        return Outcome(next((it.cost for it in verdicts if it.valid), None), seconds)


def _run_fast_downward(suite: str, domain: Path, problem: Path, limit: float) -> Outcome:
    driver = folder_of("up_fast_downward") / "downward" / "fast-downward.py"
    before, after = _FAST_DOWNWARD_SETTINGS[suite]
    command = [sys.executable, str(driver), *before, str(domain), str(problem), *after]
    with tempfile.TemporaryDirectory() as folder:
        output, seconds = run_for(command, limit, Path(folder))
    if output is None:
        return Outcome(None, seconds)
    cost = re.search(r"Plan cost: (\d+)", output)
    return Outcome(int(cost[1]), seconds) if cost else Outcome(None, seconds, output[-200:])


def run_for(command: list[str], limit: float, folder: Path) -> tuple[str | None, float]:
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
