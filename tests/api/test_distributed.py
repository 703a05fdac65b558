"""One shop on an executor: the answer is sound whatever becomes of the jobs."""

import asyncio
import pickle
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from dataclasses import replace

import pytest
from loky import ProcessPoolExecutor

import goap
from goap.core.errors import InternalError
from goap.scheduling.solving.solver import ShopSolver
from tests.support.files import ROLLOUT
from tests.support.job_shops import job_shop
from tests.support.plant_claims import levels_of
from tests.support.random_plants import plant_writer

SHOP = job_shop(12, 8)
COUNTED = {"workers": 3, "max_expansions": 3000, "time_limit": None}


class Scripted(Executor):
    """Gives each job and its future to a function. By default the job is run at once."""

    def __init__(self, handle=lambda job, future: future.set_result(job())):
        self.handle, self.jobs, self.futures = handle, [], []

    def submit(self, job):
        self.jobs.append(job)
        self.futures.append(Future())
        self.handle(job, self.futures[-1])
        return self.futures[-1]


def silent():
    return Scripted(lambda job, future: None)


def essence(result):
    return result.rows(), result.lower_bound, result.explanation, result.stats.expanded


@pytest.fixture(scope="module")
def first():
    return goap.solve(SHOP, "fast", threads=1)


@pytest.fixture(scope="module")
def counted():
    return goap.solve(SHOP, executor=Scripted(), **COUNTED)


def test_each_epoch_starts_from_the_best_and_the_result_sums_up(first):
    executor, seen = Scripted(), []
    result = goap.solve(SHOP, executor=executor, progress=seen.append, **COUNTED)
    answers = [future.result() for future in executor.futures]
    costs = [answer.levels[0] for answer in answers]
    starts = [pickle.loads(job.shop_and_start)[1].checked.levels[0] for job in executor.jobs]
    assert starts == [first.cost] * 3 + [min(costs[:3])] * 3 + [min(costs[:6])] * 3
    assert len({job.options.seed for job in executor.jobs}) == 9
    assert {job.options.threads for job in executor.jobs} == {1}
    assert goap.verify(SHOP, result).cost == result.cost == min(costs) < first.cost
    assert result.lower_bound == max(answer.lower_bound for answer in answers)
    assert result.stats.expanded == sum(answer.steps for answer in answers) == 3000
    assert (result.status, result.stats.stopped_by) == ("feasible", "expansions")
    assert (seen[0].cost, seen[-1].cost) == (first.cost, result.cost)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_any_pool_gives_the_same_result(pool, counted):
    with pool(1) as executor:
        result = asyncio.run(goap.solve_async(SHOP, executor=executor, **COUNTED))
    assert essence(result) == essence(counted)


def test_the_order_in_which_jobs_end_does_not_matter(counted):
    executor = silent()

    def end_the_last(progress):
        for job, future in zip(executor.jobs[::-1], executor.futures[::-1], strict=True):
            if not future.done():
                future.set_result(job())
                return

    result = goap.solve(SHOP, executor=executor, progress=end_the_last, **COUNTED)
    assert essence(result) == essence(counted)


@pytest.mark.parametrize("seed", range(12))
def test_claims_equal_those_of_one_machine(seed):
    shop = plant_writer(seed).built
    expected = goap.solve(shop, threads=1)
    result = goap.solve(shop, executor=Scripted(), workers=2, time_limit=None)
    assert (result.status, result.lower_bound) == (expected.status, expected.lower_bound)
    assert not result or levels_of(shop, result) == levels_of(shop, expected)


def test_a_workers_proof_that_there_is_no_schedule_is_explained(monkeypatch):
    monkeypatch.setattr("goap.scheduling.solving.distributed._LOCAL_SHARE", 0)
    shop, executor = goap.ShopBuilder(), Scripted()
    for name in "ABC":
        shop.order(name, [{"mill": 10, "lathe": 10}], deadline=15)
    result = goap.solve(shop.build(), executor=executor, **COUNTED)
    assert executor.futures[0].result().impossible
    assert result.status == "unsolvable"
    assert result.explanation == goap.solve(shop.build(), threads=1).explanation


def test_the_previous_schedule_keeps_its_promise(counted):
    rows = [row | {"pinned": row["order"] == "o3"} for row in counted.rows()]
    result = goap.solve(SHOP, previous=rows, executor=Scripted(), workers=2, max_expansions=200)
    assert result.cost <= counted.cost
    assert "8 marked steps are pinned" in result.explanation
    starts = [[row["start"] for row in it if row["pinned"]] for it in (rows, result.rows())]
    assert starts[0] == starts[1]


def test_a_first_schedule_needs_no_worker(first):
    executor = silent()
    assert goap.solve(SHOP, "fast", executor=executor, workers=2).rows() == first.rows()
    trivial = goap.ShopBuilder().order("A", [("mill", 2)]).build()
    assert goap.solve(trivial, executor=executor, workers=2).status == "optimal"
    assert not executor.jobs


def test_an_executor_with_no_worker_leaves_the_first_schedule(first):
    executor = silent()
    result = goap.solve(SHOP, executor=executor, workers=2, time_limit=1)
    assert (result.cost, result.stats.stopped_by) == (first.cost, "time")
    assert "jobs did not answer in time" in result.explanation
    assert all(future.cancelled() for future in executor.futures)


def test_a_job_that_was_queued_past_its_epoch_does_not_search(first):
    executor = Scripted(lambda job, future: future.set_result(replace(job, until=0)()))
    result = goap.solve(SHOP, executor=executor, workers=2, time_limit=600)
    assert result.cost == first.cost
    assert "6 of 6 jobs began too late" in result.explanation


def test_the_others_go_on_when_a_worker_dies(first):
    def lose_one(job, future):
        if len(executor.jobs) == 1:
            return future.set_exception(BrokenExecutor())
        return future.set_result(job())

    executor = Scripted(lose_one)
    result = goap.solve(SHOP, executor=executor, **COUNTED)
    assert result.cost < first.cost
    assert "1 of 9 jobs were lost to BrokenExecutor" in result.explanation


def test_a_closed_executor_ends_even_a_solve_with_no_limit(first):
    executor = ThreadPoolExecutor(1)
    executor.shutdown()
    result = goap.solve(SHOP, executor=executor, workers=2, time_limit=None)
    assert (result.status, result.cost) == ("feasible", first.cost)
    assert "2 of 2 jobs were lost to RuntimeError" in result.explanation


def test_ctrl_c_returns_the_best_so_far_and_cancels_the_rest(first):
    executor = silent()

    def interrupt(progress):
        if executor.jobs:
            executor.futures[0].set_result(executor.jobs[0]())
            raise KeyboardInterrupt

    result = goap.solve(SHOP, executor=executor, progress=interrupt, **COUNTED)
    assert result.stats.stopped_by == "interrupt"
    assert result.cost == executor.futures[0].result().levels[0] < first.cost
    assert [future.cancelled() for future in executor.futures] == [False, True, True]


def test_an_error_in_a_workers_search_is_raised(monkeypatch):
    def fail(solver):
        raise InternalError("in a worker")

    monkeypatch.setattr(ShopSolver, "search", fail)
    with pytest.raises(InternalError, match="in a worker"):
        goap.solve(SHOP, executor=Scripted(), **COUNTED)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"slots": [], "levels": [1]}, "the checker rejected"),
        ({"levels": [1]}, "disagree on a cost"),
        ({"lower_bound": 10**6}, "beats what was proven"),
        ({"levels": [10**6], "is_optimal": True}, "beats what was proven"),
    ],
)
def test_what_a_worker_sends_is_checked(fault, message):
    executor = Scripted(lambda job, future: future.set_result(job()._replace(**fault)))
    with pytest.raises(InternalError, match=message):
        goap.solve(SHOP, executor=executor, workers=1, max_expansions=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 2}, "needs an `executor`"),
        ({"executor": Scripted()}, "needs `workers`"),
        ({"executor": "dask", "workers": 2}, "executor, such as .* not str"),
        ({"executor": Scripted(), "workers": 0}, "number of workers"),
        ({"executor": Scripted(), "workers": 2}, "only a shop"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(goap.InputError, match=message):
        goap.solve(goap.load(ROLLOUT), **options)
