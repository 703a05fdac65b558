"""Records the goap that is imported as a release: python -m tests.compatibility.record VERSION

Copy the last release's `inputs` folder first, and add to it and to the lists here whatever is new.
A record is written once and never changed.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import goap
from tests.compatibility import interface, usage

INTERNAL = {"amendment", "figures", "row", "scheduled", "tables"}
ONLY = {"goap.Problem": ["description", "name"], "goap.Shop": ["name", "notes"]}
PROBLEMS = [
    *("problem.yaml", "claims.yaml", "rollout.yaml", "release-day.yaml", "refunds/domain.yaml"),
    *("support-desk/domain.yaml", "pddl/domain.pddl pddl/problem.pddl", "features.pddl"),
    *("shop.yaml", "tables", "shop.jss", "shop.fjs", "shop.sm", "starter/shop.xlsx"),
]
SAVED = {
    "problem.yaml": ["plan.json", "plan.ipc"],
    "release-day.yaml": ["timed-plan.json", "timed.plan"],
    "shop.yaml": ["schedule.json", "schedule.xlsx", "schedule.csv", "schedule/"],
}
REFUNDS = "--handlers refunds/handlers.py --json"
SESSIONS = {
    "plans": [
        "plan rollout.yaml --json --why --why-not '(drain web3)' --plans 2 -o out.json",
        "verify rollout.yaml --plan out.json --json",
        "verify rollout-too-strict.yaml --plan out.json --json",
        "plan rollout-too-strict.yaml --json",
        "plan rollout-typo.yaml --json",
        "plan rollout.yaml --max-expansions 0 --json",
        "plan rollout.yaml --no-such-option --json",
        "plan rollout.yaml --ask 'runs[web3] == v2' --json",
        "plan release-day.yaml --json",
        "plan claims.yaml --json",
        "export rollout.yaml -o exported",
    ],
    "shops": [
        "plan shop.yaml --json --why -o out.xlsx",
        "verify shop.yaml --plan out.xlsx --json",
        "plan shop.yaml --previous out.xlsx --now '2027-03-26 15:00' --freeze 30 --json",
    ],
    "checks": ["check claims.yaml --json", "check rollout.yaml --json", "test claims.yaml --json"],
    "runs": [
        f"run refunds/domain.yaml --id a {REFUNDS}",
        "runs list --json",
        "runs budget a steps=50 --json",
        f"runs approve a {REFUNDS}",
        "runs show a --json",
        f"runs replay a {REFUNDS}",
        "runs show b --json",
        f"run refunds/domain.yaml --id c --goal 'balance < 0' {REFUNDS}",
        "run refunds/domain.yaml --dry-run --json",
    ],
}


def public_names():
    described = interface.names()
    for name, thing in described.items():
        if "attributes" in thing:
            thing["attributes"] = ONLY.get(name, sorted({*thing["attributes"]} - INTERNAL))
            thing["methods"] = {
                key: method
                | {"parameters": [p for p in method["parameters"] if p["name"] not in INTERNAL]}
                for key, method in thing["methods"].items()
                if key not in INTERNAL and name not in ONLY
            }
    return described


def session(lines):
    outcomes = [(line, *usage.run_command(line)) for line in lines]
    return [
        {"line": line, "exit": code, "fields": sorted(interface.shape(printed))}
        for line, code, printed in outcomes
    ]


def save_plans(folder):
    costs = {}
    for file, outputs in SAVED.items():
        problem = goap.load(file)
        result = goap.solve(problem, threads=1)
        for output in outputs:
            goap.save_plan(problem, result, f"{folder}/{output}")
            costs[output] = {"problem": file, "cost": result.cost}
    return costs


def save_runs(path):
    """Each of the first three waits for a yes, after which it can finish."""
    replies = [{"topic": "question"}, {"tool": "order_status", "arguments": {}}]
    replies += [{"reply": "It is due on Friday."}, {"topic": "damage"}]
    steps = ["fetch T-1", "classify T-1", "draft_reply T-1", "send_reply T-1"]
    steps += [step.replace("T-1", "T-2") for step in steps]
    desk = goap.Runner("support-desk/handlers.py", model=goap.ScriptedModel(*replies))
    refunds, problem = goap.Runner("refunds/handlers.py"), goap.load("refunds/domain.yaml")
    refunds.start(problem, id="waiting")
    desk.start(goap.load("support-desk/domain.yaml"), id="model", plan=steps)
    goap.Runner("jams.py").start(goap.load("shop.yaml"), id="shop")
    refunds.start(goap.load("refunds/domain.yaml", goal="balance < 0"), id="failed")
    refunds.start(problem, id="cancelled", approve_plan=True)
    refunds.cancel("cancelled", by="a clerk", why="not today")
    lines = []
    for database in "goap-runs.db", "ledger.db":
        with closing(sqlite3.connect(database)) as connection:
            lines += connection.iterdump()
    path.write_text("\n".join(lines).replace(str(Path.cwd()), usage.FOLDER) + "\n", "utf-8")
    return [run.to_dict() | {"state": run.state} for run in refunds.runs()]


def record(release):
    def write(name, make, *arguments):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            usage.copy_inputs(release, scratch)
            text = json.dumps(make(*arguments), indent=1, ensure_ascii=False, sort_keys=True)
        (release / f"{name}.json").write_text(text + "\n", "utf-8")

    (stored := release / "stored").mkdir()
    write("names", public_names)
    write("commands", interface.commands)
    write("mcp-tools", usage.mcp_tools)
    write("digests", lambda: {files: usage.digest_of(files) for files in PROBLEMS})
    write("plans", save_plans, stored)
    write("runs", save_runs, stored / "runs.sql")
    for name, lines in SESSIONS.items():
        write(f"commands-{name}", session, lines)


if __name__ == "__main__":
    record(Path(__file__).resolve().parent / "releases" / sys.argv[1])
