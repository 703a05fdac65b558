"""`solve_async` answers as `solve` does, and a cancelled one leaves nothing running."""

import asyncio
import threading
from contextvars import ContextVar

import anyio
import pytest

import goap
from tests.support.files import DATA, ROLLOUT, ROOT

ENDLESS = pytest.mark.parametrize("path", [DATA / "endless.yaml", ROOT / "domains/machine-shop"])
PATIENCE = 30


async def searching(path):
    """A solve that is under way, its thread, and every report that it makes."""
    loop, has_begun, threads, reports = asyncio.get_running_loop(), asyncio.Event(), [], []

    def progress(moment):
        threads.append(threading.current_thread())
        reports.append(moment)
        if moment.phase == "searching":
            loop.call_soon_threadsafe(has_begun.set)

    solve = goap.solve_async(goap.load(path), time_limit=2 * PATIENCE, progress=progress)
    task = asyncio.create_task(solve)
    await has_begun.wait()
    return task, threads[0], reports


@pytest.mark.parametrize("path", [ROLLOUT, DATA / "shops" / "shared-crew"])
def test_it_answers_as_solve_does(path):
    problem = goap.load(path)
    result = asyncio.run(goap.solve_async(problem, "optimal", threads=1))
    assert result.status == "optimal"
    assert result.plan == goap.solve(problem, "optimal", threads=1).plan


@ENDLESS
def test_a_limit_gives_the_best_so_far(path):
    result = asyncio.run(goap.solve_async(goap.load(path), max_expansions=300))
    assert (result.status, result.stats.stopped_by) == ("feasible", "expansions")


@ENDLESS
def test_cancelling_ends_the_thread_before_it_returns(path):
    async def main():
        task, thread, _ = await searching(path)
        task.cancel()
        await asyncio.wait([task], timeout=PATIENCE)
        assert task.cancelled()
        assert not thread.is_alive()

    asyncio.run(main())


def test_cancelling_one_solve_spares_another():
    async def main():
        first, _, _ = await searching(DATA / "endless.yaml")
        second, _, reports = await searching(DATA / "endless.yaml")
        first.cancel()
        await asyncio.wait([first])
        seen = len(reports)
        while len(reports) < seen + 2:
            assert not second.done()
            await asyncio.sleep(0.01)

    asyncio.run(main())


def test_a_timeout_cancels_it():
    solve = goap.solve_async(goap.load(DATA / "endless.yaml"), time_limit=None)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(solve, 0.05))
    assert not [its for its in threading.enumerate() if its.name.startswith("goap-solve")]


def test_the_search_ends_when_its_wait_is_cancelled_again_and_again():
    """As anyio does, and so the frameworks that are built on it."""
    threads = []

    async def main():
        loop = asyncio.get_running_loop()
        with anyio.CancelScope() as scope:

            def progress(_):
                threads.append(threading.current_thread())
                loop.call_soon_threadsafe(scope.cancel)

            problem = goap.load(DATA / "endless.yaml")
            await goap.solve_async(problem, time_limit=2 * PATIENCE, progress=progress)
        assert scope.cancelled_caught

    asyncio.run(main())
    threads[0].join(PATIENCE)
    assert not threads[0].is_alive()


@ENDLESS
def test_progress_can_stop_it_with_a_result(path):
    def progress(moment):
        if moment.cost is not None:
            raise KeyboardInterrupt

    result = asyncio.run(goap.solve_async(goap.load(path), progress=progress))
    assert (result.status, result.stats.stopped_by) == ("feasible", "interrupt")


def test_the_callers_context_reaches_the_thread():
    request, seen = ContextVar("request", default=None), set()

    async def main():
        request.set("R-1")
        await goap.solve_async(goap.load(ROLLOUT), progress=lambda _: seen.add(request.get()))

    asyncio.run(main())
    assert seen == {"R-1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_limt": 1}, "did you mean 'time_limit'"),
        ({"progress": 1}, "must be a function"),
        ({"progress": asyncio.sleep}, "cannot be async"),
        ({"engine": "cpsat"}, "solves only shops"),
    ],
)
def test_errors_reach_the_caller(options, message):
    with pytest.raises(goap.InputError, match=message):
        asyncio.run(goap.solve_async(goap.load(ROLLOUT), **options))
