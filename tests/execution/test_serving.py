"""Runs on the caller's loop, the worker, and the service of the docs."""

import asyncio
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

import goap
from goap import Action
from tests.support.files import COMMAND, ROOT
from tests.support.snippets import blocks


def one(**options):
    return goap.define(state={}, goal="done", actions=[Action("work", effect="done", **options)])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_more_runs_than_a_server_has_connections_are_all_under_way_at_once(store):
    async def main():
        everyone = asyncio.Barrier(120)

        async def work():
            await asyncio.wait_for(everyone.wait(), 120)

        runs = (goap.Runner([work], store).start_async(one()) for _ in range(120))
        return await asyncio.gather(*runs)

    assert all(asyncio.run(main()))
    assert len(goap.Runner(store=store).runs("done")) == 120


@pytest.mark.parametrize("concurrency", [1, 2])
def test_cancelling_an_async_step_leaves_it_in_doubt_and_the_run_free(store, concurrency):
    async def main():
        began, calls = asyncio.Event(), []

        async def work():
            began.set()
            try:
                await asyncio.sleep(600)
            finally:
                calls.append("cancelled")

        runner = goap.Runner([work], store)
        task = asyncio.create_task(runner.start_async(one(), id="r", concurrency=concurrency))
        await began.wait()
        with pytest.raises(goap.BusyError):
            await runner.resume_async("r")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert ((await runner.resume_async("r")).question["about"], calls) == (
            "outcome",
            ["cancelled"],
        )

    asyncio.run(main())


def test_cancelling_waits_for_a_sync_step_and_keeps_its_outcome(db):
    began, may_end, calls = threading.Event(), threading.Event(), []

    def work():
        began.set()
        calls.append(may_end.wait(60))

    async def main():
        task = asyncio.create_task(runner.start_async(one(), id="r"))
        await asyncio.to_thread(began.wait)
        task.cancel()
        await asyncio.sleep(0)
        may_end.set()
        with pytest.raises(asyncio.CancelledError):
            await task

    runner = goap.Runner([work], db)
    asyncio.run(main())
    assert (runner.get("r").status, runner.resume("r").status, calls) == (
        "executing",
        "done",
        [True],
    )


@pytest.mark.parametrize("stuck_in", ["search", "pause"])
def test_cancelling_ends_a_search_or_a_pause(db, stuck_in):
    @goap.handler(backoff=290)
    def work():
        raise goap.TransientError

    endless = goap.define(
        state={"n": 0}, goal="n % 2 == 1", actions=[Action("work", effect="n += 2")]
    )
    runner, problem = goap.Runner([work], db), endless if stuck_in == "search" else one()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(runner.start_async(problem, id="r", planning_seconds=600), 1))
    assert runner.get("r").status == ("planning" if stuck_in == "search" else "executing")


def test_runs_are_filtered_by_status(store):
    runner = goap.Runner({"work": lambda: None}, store)
    runner.start(one(), id='a", "waiting", "')
    runner.start(one(approval=True), id="b")
    runner.start(one(pre="false"), id="c")
    assert [run.id for run in runner.runs("waiting")] == ["b"]
    assert [run.status for run in runner.runs(["failed", "done"])] == ["done", "failed"]
    assert runner.runs("unreadable") == runner.runs([]) == []
    with pytest.raises(goap.InputError, match="did you mean 'waiting'"):
        runner.runs("wating")


@contextmanager
def serving(runner, **options):
    stop = threading.Event()
    thread = threading.Thread(
        target=runner.serve, kwargs={"stop": stop, "interval": 0.02} | options
    )
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_workers_take_up_runs_that_are_answered_due_or_orphaned_once_each(store, caplog):
    calls = []

    @goap.handler(idempotent=True)
    def work(context):
        if (context.run, context.attempt) == ("orphaned", 1):
            raise KeyboardInterrupt
        calls.append(context.run)

    runner = goap.Runner([work], store)
    other = goap.define(state={}, goal="x", actions=[Action("other", effect="x", approval=True)])
    goap.Runner({"other": lambda: None}, store).start(other, id="foreign")
    for name in "answered", "waiting":
        runner.start(one(approval=True), id=name)
    runner.start(one(approval=True, expires={"seconds": 0.2, "default": "approve"}), id="due")
    with suppress(KeyboardInterrupt):
        runner.start(one(), id="orphaned")
    runner.approve("foreign")
    with serving(runner, capacity=1), serving(goap.Runner([work], store)):
        runner.approve("answered")
        until(lambda: len(runner.runs("done")) == 3 and "no handler named 'other'" in caplog.text)
    assert sorted(calls) == ["answered", "due", "orphaned"]


def test_the_command_serves_until_it_is_told_to_stop(tmp_path, db):
    (tmp_path / "h.py").write_text("def work():\n    pass\n")
    options = "--handlers", tmp_path / "h.py", "--store", db, "--interval", "0.05"
    with subprocess.Popen([*COMMAND, "runs", "serve", *options], cwd=ROOT) as worker:
        try:
            runner = goap.Runner(tmp_path / "h.py", db)
            runner.start(one(approval=True), id="r")
            runner.approve("r")
            until(lambda: runner.get("r").status == "done")
        finally:
            worker.send_signal(signal.SIGTERM)
    assert worker.returncode == 0


def test_the_service_of_the_docs(tmp_path, monkeypatch):
    import httpx

    (code,) = blocks(ROOT / "docs" / "guides" / "serving.md", "python")
    assert len(code.splitlines()) < 60
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})

    async def main():
        transport = httpx.ASGITransport(names["app"])
        async with httpx.AsyncClient(transport=transport, base_url="http://service") as client:
            assert (await client.post("/refunds/A-7")).json()["status"] == "waiting"
            assert (await client.post("/refunds/A-7")).status_code == 400
            number = (await client.get("/questions")).json()["A-7"]["number"]
            done = await client.post(f"/refunds/A-7/approve?question={number}&by=kim")
            assert done.json()["status"] == "done"

    asyncio.run(main())
