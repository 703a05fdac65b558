import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from distributed import Client

import goap
from tests.conftest import missing
from tests.support.files import ROOT
from tests.support.job_shops import job_shop
from tests.support.snippets import blocks
from tests.support.studies import essence, variation, write_errand


@pytest.fixture(scope="module")
def client():
    if not os.environ.get("GOAP_TEST_DASK"):
        missing("set GOAP_TEST_DASK=1 to start a Dask cluster on loopback")
    size = {"n_workers": 2, "threads_per_worker": 1}
    with Client(**size, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        yield client


def test_a_thousand_solves_on_a_cluster_equal_the_serial_ones(client):
    serial, cases = [], []
    for number in range(1000):
        # Half are sent whole, and half are built by the worker.
        cases.append(partial(variation, number))
        try:
            problem = variation(number)
            cases[-1] = problem if number // 10 % 2 else cases[-1]
            serial.append(essence(goap.solve(problem, threads=1)))
        except goap.InputError as error:
            serial.append(("error", str(error)))
    batch = goap.solve_many(cases, executor=client.get_executor())
    outcomes = {key: essence(result) for key, result in batch.results.items()}
    outcomes |= {key: ("error", str(error)) for key, error in batch.errors.items()}
    assert [outcomes[number] for number in range(1000)] == serial
    counts = Counter(its[0] for its in serial)
    print(counts)
    assert min(counts[status] for status in ("optimal", "unsolvable", "error")) >= 10


def test_a_problem_that_kills_its_worker_fails_alone(client):
    cases = [partial(variation, 201 + 10 * n) for n in range(6)]
    batch = goap.solve_many([*cases, lambda: os._exit(1)], executor=client.get_executor())
    assert [result.cost for result in batch.results.values()] == [14] * 6
    assert list(batch.errors) == [6]


def test_the_page_runs(client, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", client.scheduler.address)
    batch, shop = blocks(ROOT / "docs" / "guides" / "dask.md", "python")
    exec(batch, {})
    exec(shop, {})


def test_a_shop_on_a_cluster_gets_the_schedule_that_it_gets_on_threads(client):
    shop = job_shop(12, 8)
    options = {"workers": 3, "max_expansions": 3000, "time_limit": None}
    with ThreadPoolExecutor(1) as pool:
        expected = goap.solve(shop, executor=pool, **options)
    result = goap.solve(shop, executor=client.get_executor(), **options)
    assert (result.rows(), result.explanation) == (expected.rows(), expected.explanation)
    assert result.stats.expanded == 3000


def test_no_problem_is_answered_with_an_earlier_result(client, tmp_path, monkeypatch):
    # Dask forgets a result at some time after its last future is gone, so these are kept.
    futures, submit = [], client.submit

    def submit_and_keep(*arguments, **options):
        futures.append(submit(*arguments, **options))
        return futures[-1]

    monkeypatch.setattr(client, "submit", submit_and_keep)
    monkeypatch.chdir(tmp_path)
    for cost in 1, 2:
        write_errand("domain.yaml", cost)
        batch = goap.solve_many(["domain.yaml"] * 2, executor=client.get_executor())
        assert [row["cost"] for row in batch.rows()] == [cost, cost]
    assert len({future.key for future in futures}) == 4
