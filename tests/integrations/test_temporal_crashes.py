"""Two worker processes, one of which is killed. Effects are counted outside of goap's log."""

import asyncio
import json
import subprocess
import sys
from collections import Counter, defaultdict

from tests.support.files import ROOT
from tests.support.temporal import Site, address, in_a_loop, until
from tests.support.temporal_worker import HANGS, TASK

RUNS = 200


@in_a_loop
async def test_of_200_runs_none_is_lost_or_doubled_when_a_worker_is_killed(tmp_path):
    site, ledger = await Site.open(heartbeat_timeout=10), tmp_path / "ledger"
    ledger.touch()
    ids = [(await site.runner.start(TASK)).id for _ in range(RUNS)]
    asked = {}

    def entries(having):
        whole_lines = ledger.read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, whole_lines) if having in entry]

    def step_of(entry):
        return entry["run"], entry["action"], entry["box"]

    async def see_through(id):
        """As a person would, by looking at the ledger."""
        while (run := await site.runner.wait(id)).question:
            assert run.question["about"] == "outcome"
            step = run.steps[run.question["step"] - 1]
            key = id, step.action, *step.args
            asked[key] = key in map(step_of, entries("key"))
            await (site.runner.approve if asked[key] else site.runner.reject)(id)
        return run

    command = [sys.executable, "-m", "tests.support.temporal_worker", address(), site.queue, ledger]
    workers = [subprocess.Popen([*command, role], cwd=ROOT) for role in ("victim", "survivor")]
    try:
        await until(lambda: {(its["action"], its["hung"]) for its in entries("hung")} == HANGS)
        workers[0].kill()
        workers[0].wait()
        effects_by_then = len(entries("key"))
        runs = await asyncio.gather(*map(see_through, ids))
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()

    assert Counter(run.status for run in runs) == {"done": RUNS}
    assert effects_by_then < 4 * RUNS
    keys = defaultdict(list)
    for entry in entries("key"):
        keys[step_of(entry)].append(entry["key"])
    assert set(keys) == {(id, act, box) for id in ids for act in ("pack", "drive") for box in "ab"}
    assert all(len(its) == 1 for (_, action, _), its in keys.items() if action == "drive")
    assert all(len(set(its)) == 1 for its in keys.values())
    assert len({its[0] for its in keys.values()}) == len(keys)
    assert {action for _, action, _ in asked} == {"drive"}
    for entry in entries("hung"):
        if entry["action"] == "pack":
            assert len(keys[step_of(entry)]) == 2
        else:
            assert asked[step_of(entry)] == (entry["hung"] == "after")
    repeated = sum(len(its) > 1 for its in keys.values())
    print(f"killed after {effects_by_then} effects; {repeated} repeated; {Counter(asked.values())}")
