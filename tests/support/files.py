"""Where the tests' inputs are, and how the command is run on them."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
CASES = DATA / "cases"
ROLLOUT = CASES / "rollout.yaml"
ROLLOUT_PLAN = [
    f"({action} {replica})"
    for replica in ("web1", "web2")
    for action in ("drain", "upgrade", "restore")
]
COMMAND = [sys.executable, "-m", "goap"]


def run(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=os.environ | environment,
        timeout=120,
    )
