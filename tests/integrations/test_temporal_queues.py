"""A call that is in the log, but waits for a worker while things change."""

import asyncio
from contextlib import asynccontextmanager

import pytest
import temporalio.worker

import goap
from goap.integrations.temporal import activities, workflow
from tests.support.depot import Depot, problem
from tests.support.temporal import Crash, Gate, Site, in_a_loop, until

TASK = problem("a")


@asynccontextmanager
async def with_the_drive_queued(depot):
    """A worker finds the van ready, and stops before it can drive. Only the workflow is served."""
    site, gate = await Site.open(heartbeat_timeout=3), Gate()
    depot.sense("van_ready", lambda: not (depot.calls and gate()))
    first = asyncio.create_task(site.worker(depot.handlers, TASK).run())
    run = await site.runner.start(TASK)
    await until(lambda: gate.arrivals)
    first.cancel()
    await asyncio.sleep(1)
    gate.opened.set()
    await asyncio.wait([first])
    # One client may not have two workers on a queue.
    client, workflows = (await Site.open()).client, [workflow.RunWorkflow]
    async with temporalio.worker.Worker(client, task_queue=site.queue, workflows=workflows):
        while (await site.runner.get(run.id)).steps[-1].status != "running":
            await asyncio.sleep(0.05)
        await asyncio.sleep(3)
        yield site, run


@pytest.mark.parametrize(
    ("way", "options", "status", "calls"),
    [
        ("cancel", {}, "cancelled", ["pack a"]),
        ("disable", {"action": "drive"}, "done", ["pack a", "post a"]),
    ],
)
@in_a_loop
async def test_what_a_person_says_meanwhile_counts(way, options, status, calls):
    async with with_the_drive_queued(depot := Depot()) as (site, run):
        await getattr(site.runner, way)(run.id, **options)
        async with site.worker(depot.handlers, TASK):
            run = await site.runner.wait(run.id)
    assert (run.status, depot.calls, run.spent["steps"]) == (status, calls, len(calls))
    assert "may have happened" not in run.explanation
    assert "the call for (drive a) was not made" in run.export()


@in_a_loop
async def test_its_sensors_are_read_again():
    async with (
        with_the_drive_queued(depot := Depot()) as (site, run),
        site.worker(depot.sense("van_ready", lambda: False).handlers, TASK),
    ):
        run = await site.runner.wait(run.id)
    assert (run.status, depot.calls) == ("done", ["pack a", "post a"])
    assert [step.attempts for step in run.steps] == [1, 0, 1]


@in_a_loop
async def test_one_that_no_worker_could_begin_is_not_in_doubt():
    async with with_the_drive_queued(depot := Depot()) as (site, run):
        async with site.worker({}, TASK):
            run = await site.runner.wait(run.id)
        assert run.question["about"] == "worker"
        async with site.worker(depot.handlers, TASK):
            assert await site.answer(run)
    assert depot.calls == ["pack a", "drive a"]


def doubts_and_undos():
    """A crash, a step that fails its check and is planned again, no retries, and undoing."""
    calls, crashes = [], [Crash()]

    def noting(name):
        def call(b, context):
            calls.append((name, b, context.attempt, context.idempotency_key.partition("-")[2]))
            if name == "pack" and crashes:
                raise crashes.pop()

        return call

    declare = {"idempotent": True, "retries": 0, "undo": noting("undo")}
    handlers = {name: goap.handler(**declare)(noting(name)) for name in TASK.actions}
    return problem("ab"), handlers | {"s": goap.sensor("sent")(lambda b: False)}, None, calls


def an_open_step():
    calls, spec = [], {"task": "Settle it.", "output": {"note": "text"}, "tools": ["credit"]}
    builder = goap.Builder("claim").state("settled", "bool").goal("settled")

    def credit(euros: int) -> None:
        """Credit the claimant."""
        calls.append(euros)

    model = goap.ScriptedModel({"tool": "credit", "arguments": {"euros": 5}}, {"note": "paid"})
    return builder.action("settle", effect="settled", model=spec).build(), [credit], model, calls


@pytest.mark.parametrize("scene", [doubts_and_undos, an_open_step])
@in_a_loop
async def test_withdrawing_each_call_once_changes_nothing(scene, monkeypatch):
    async def play():
        site, (task, handlers, model, calls) = await Site.open(), scene()
        async with site.worker(handlers, task, model=model):
            run = await site.run(task)
        return run, (run.explanation, run.steps, run.spent | {"seconds": 0}, calls)

    async def every_other_time(history):
        turns.append(history)
        return [{"type": "budget_raised"}] * (len(turns) % 2)

    turns, (_, expected) = [], await play()
    monkeypatch.setattr(activities, "_events_since", every_other_time)
    run, found = await play()
    assert found == expected
    assert sum(its["type"] == "call_withdrawn" for its in run.events) == len(turns) // 2 > 2
