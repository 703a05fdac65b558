"""How long a user waits: for a small task, for the command, and after Ctrl-C.

python -m benchmarks.latency [--peers PYTHON]
"""

from __future__ import annotations

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[1]
PLAN = [sys.executable, "-m", "goap", "plan"]
LIMIT_SECONDS, IMPORT_SECONDS = 10, 3


def flat_task(python: str, library: str) -> str:
    command = [python, str(ROOT / "benchmarks" / "flat_task.py"), library]
    try:
        output = subprocess.check_output(command, timeout=LIMIT_SECONDS + IMPORT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no plan in {LIMIT_SECONDS} s"
    return f"{float(output) * 1000:.1f} ms"


def whole_command() -> float:
    started = time.perf_counter()
    subprocess.check_output([*PLAN, "domains/rolling-upgrade.yaml"], cwd=ROOT)
    return time.perf_counter() - started


def after_ctrl_c(delay: float) -> float:
    """Until the process has gone, in a search that fills memory quickly."""
    command = [*PLAN, "tests/data/endless.yaml", "--heuristic", "blind", "--json"]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        time.sleep(delay)
        pressed = time.perf_counter()
        process.send_signal(signal.SIGINT)
        assert b'"interrupt"' in process.communicate()[0]
    return time.perf_counter() - pressed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON", help="one that has langgoap and goapauto")
    peers = parser.parse_args().peers
    rows = {"30 flat actions, goap: built, solved and verified": flat_task(sys.executable, "goap")}
    for library in ("langgoap", "goapauto") if peers else ():
        rows[f"30 flat actions, {library}"] = flat_task(peers, library)
    seconds = median(whole_command() for _ in range(21))
    rows["`goap plan domains/rolling-upgrade.yaml`, whole process"] = f"{seconds:.2f} s"
    seconds = max(map(after_ctrl_c, (1, 2, 4, 8, 16)))
    rows["Ctrl-C to exit, worst of five between 1 and 16 s into a search"] = f"{seconds:.2f} s"
    print("| wait | time |\n| --- | --- |")
    for what, figure in rows.items():
        print(f"| {what} | {figure} |")


if __name__ == "__main__":
    main()
