"""How long `goap test` takes to find and shrink bugs that are planted in the examples.

python -m benchmarks.bugs
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from goap import testing

DOMAINS = Path(__file__).parents[1] / "domains"


class Bug(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    claim: str
    """The property that should fail, or nothing for the check of the handlers."""
    steps: int
    """The fewest that show it."""


BUGS = [
    Bug(
        "restored unchecked",
        "rolling-upgrade.yaml",
        "      - checked[r]\n",
        "",
        "a serving replica is healthy",
        5,
    ),
    Bug(
        "migrated with no backup",
        "rolling-upgrade.yaml",
        "    pre: backed_up\n",
        "",
        "backup before migration",
        1,
    ),
    Bug(
        "a dead end",
        "rolling-upgrade.yaml",
        "      - checked[r]\n",
        "      - checked[r] and runs[r] == v2 and (r != web2 or runs[web1] == v2)\n",
        "it can always be finished",
        1,
    ),
    Bug(
        "a policy that is too narrow",
        "refund.yaml",
        "paid_out[o] and amount[o] >",
        "paid_out[o] and is_digital[o] and amount[o] >",
        "the large refund is approved",
        3,
    ),
    Bug("a sword on credit", "game-character.yaml", "gold >= 20, ", "", "no debts", 1),
    Bug("off by one", "game-character.yaml", "wood >= 2]", "wood >= 1]", "no debts", 4),
    Bug(
        "a wrong sign",
        "production-line.yaml",
        "strokes += pieces",
        "strokes -= pieces",
        "wear is never undone by work",
        1,
    ),
    Bug(
        "`any` for `all`",
        "release-day.yaml",
        "pre: all(upgraded",
        "pre: any(upgraded",
        "old code always has its tables",
        4,
    ),
    Bug(
        "driving on an empty tank",
        "delivery/domain.yaml",
        "      - fuel[v] >= km[from, to] * litres_per_km[v]\n",
        "",
        "the tank is never below empty",
        3,
    ),
    Bug(
        "a model's answer is not heeded",
        "support-desk/domain.yaml",
        "topic_of[t] == damage and not",
        "topic_of[t] != question and not",
        "only damage is replaced",
        3,
    ),
    Bug(
        "a handler pays the wrong way",
        "refunds/handlers.py",
        'o, "credit", amount',
        'o, "card", amount',
        "",
        1,
    ),
    Bug(
        "a handler is not idempotent",
        "refunds/handlers.py",
        'pay(context.idempotency_key, o, "card"',
        'pay(os.urandom(8).hex(), o, "card"',
        "",
        1,
    ),
]


def plant(bug: Bug, folder: Path) -> tuple[Path, Path | None]:
    """The file to test, and its handlers."""
    file = Path(shutil.copytree(DOMAINS, folder / "domains")) / bug.file
    text = file.read_text("utf-8")
    assert text.count(bug.old) == 1
    file.write_text(text.replace(bug.old, bug.new), "utf-8")
    if file.suffix == ".py":
        return file.with_name("domain.yaml"), file
    return file.with_name("monday.yaml") if file.parent.name == "delivery" else file, None


def hunt(bug: Bug, folder: Path) -> testing.Outcome:
    file, handlers = plant(bug, folder)
    outcomes = testing.run(file, handlers=handlers, time_limit=5).outcomes
    return next(outcome for outcome in outcomes if outcome.name == bug.claim)


def main() -> None:
    print(
        "| bug | in | steps in the trace | `goap test`, whole process |\n| --- | --- | --- | --- |"
    )
    for bug in BUGS:
        with tempfile.TemporaryDirectory() as folder:
            file, handlers = plant(bug, Path(folder))
            command = [sys.executable, "-m", "goap", "test", str(file), "--json"]
            command += ["--handlers", str(handlers)] if handlers else []
            started = time.monotonic()
            output = subprocess.run(command, capture_output=True, check=False).stdout
            seconds = time.monotonic() - started
        outcome = next(its for its in json.loads(output)["outcomes"] if its["name"] == bug.claim)
        steps = len(outcome["trace"]["steps"]) if outcome["status"] == "failed" else "not found"
        print(f"| {bug.name} | `{bug.file}` | {steps} | {seconds:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
