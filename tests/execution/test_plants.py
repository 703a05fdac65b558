"""Runs of shops under the rules of a plant."""

import threading
from collections import Counter

import pytest

import goap
from tests.support.random_plants import plant_writer


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs.db"


def plant(*resources):
    builder = goap.ShopBuilder()
    for name in resources:
        builder.resource(name)
    return builder


def run_alongside(shop, store, process=lambda job, step, machine: None):
    """When each step started and ended, by its place in the log. All that may overlap does."""
    run = goap.Runner({"process": process}, store).start(shop, concurrency=8)
    assert run.status == "done", run.explanation
    events = list(run.events)
    planned = next(event for event in events if event["type"] == "planned")
    names = {step["number"]: "".join(step["args"][:2]) for step in planned["steps"]}
    return [
        {names[e["step"]]: n for n, e in enumerate(events) if e["type"] == kind}
        for kind in ("step_started", "step_done")
    ]


def tables():
    builder = goap.ShopBuilder().step("table", 1, ("bench", 10)).step("leg", 1, ("lathe", 5))
    builder.material("table", 1, "leg", uses=4)
    return builder.order("A", product="table").order("W", product="leg", quantity=4)


def fixtures(*orders):
    builder = plant("mill", "drill", "jig")
    builder.step("p", 1, ("mill", 10), holds="jig", until_step=2).step("p", 2, ("drill", 10))
    for number, name in enumerate(orders):
        builder.order(name, product="p", release=number)
    return builder


def by_product():
    builder = goap.ShopBuilder().order("A", [("bench", 5)]).order("W", [("saw", 5), ("mill", 50)])
    return builder.material("W", 1, "offcut", yields=1).material("A", 1, "offcut", uses=1)


def lagged(kind):
    builder = goap.ShopBuilder().order("A", [("saw", 5)]).order("B", [("mill", 9)])
    return builder.precedence("A", "B", kind=kind, lag=1, max_lag=20)


def handed_on():
    builder = goap.ShopBuilder().step("p", 1, ("saw", 1), transfer_quantity=5, setup=10)
    builder.step("p", 2, ("mill", 5)).order("A", product="p", quantity=20)
    return builder.progress("A", 1, 10)


@pytest.mark.parametrize(
    ("builder", "earlier", "later"),
    [
        (tables(), "W1", "A1"),
        (by_product(), "W1", "A1"),
        (fixtures("A", "B"), "A2", "B1"),
        (lagged("finish-start"), "B1", "A1"),
        (lagged("finish-finish"), "B1", "A1"),
        (handed_on(), "A1", "A2"),
    ],
    ids=["product", "yield", "hold", "lag", "finish-finish", "transfer"],
)
def test_a_step_waits_for_what_it_needs(store, builder, earlier, later):
    starts, ends = run_alongside(builder.build(), store)
    assert ends[earlier] < starts[later]


def test_a_start_start_lag_orders_the_starts_and_lets_the_steps_overlap(store):
    together = threading.Barrier(2, timeout=20)
    shop = lagged("start-start").build()
    starts, _ = run_alongside(shop, store, lambda job, step, machine: together.wait())
    assert starts["B1"] < starts["A1"]


def test_the_lots_of_a_cycle_run_together_and_the_next_cycle_waits(store):
    builder = plant("loader").resource("kiln", batch_size=2)
    builder.step("tile", 1, ("kiln", 0), fixed=60, crew="loader")
    for name, release in zip("ABCD", (0, 0, 50, 50), strict=True):
        builder.order(name, product="tile", release=release)
    together = threading.Barrier(2, timeout=20)
    starts, ends = run_alongside(builder.build(), store, lambda job, step, machine: together.wait())
    assert max(ends["A1"], ends["B1"]) < min(starts["C1"], starts["D1"])


def test_a_step_that_progress_has_finished_is_not_run_for_what_it_holds(store):
    starts, ends = run_alongside(fixtures("A", "B").progress("B", 1, 1).build(), store)
    assert list(starts) == ["B2", "A1", "A2"]
    assert ends["B2"] < starts["A1"]


def edited(store, before, jam, after):
    """The run's status and its calls, once it has jammed at a step and the shop is edited."""
    calls, jams = [], [jam]

    def process(job, step, machine):
        if job + step in jams:
            raise RuntimeError(jams.pop())
        calls.append(job + step)

    runner = goap.Runner({"process": process}, store)
    assert runner.start(before.build(), id="r").question["about"] == "outcome"
    runner.reject("r")
    runner.resume("r", after.build())
    runner.approve("r")
    return runner.resume("r", after.build()), calls


def test_after_an_edit_a_finished_orders_product_is_in_stock(store):
    run, calls = edited(store, tables(), "A1", tables().order("X", [("bench", 1)], release=99))
    assert (run.status, calls) == ("done", ["W1", "A1", "X1"])


def test_after_an_edit_what_was_used_is_gone(store):
    def shop():
        builder = goap.ShopBuilder().step("p", 1, ("saw", 1)).step("p", 2, ("mill", 1))
        return builder.material("p", 1, "bar", uses=2).stock("bar", 3).order("A", product="p")

    run, calls = edited(store, shop(), "A2", shop().order("B", product="p"))
    assert (run.status, calls) == ("waiting", ["A1"])
    assert "bar is 1 short" in run.explanation


def test_after_an_edit_a_hold_is_still_in_force_and_its_step_is_not_run_again(store):
    run, calls = edited(store, fixtures("A"), "A2", fixtures("B", "A"))
    assert (run.status, calls) == ("done", ["A1", "A2", "B1", "B2"])


@pytest.mark.parametrize("seed", range(15))
def test_a_random_plant_runs_each_step_once_and_never_overdraws_its_stock(store, seed):
    shop = plant_writer(seed, 6).built
    if not goap.solve(shop, "fast"):
        assert goap.Runner({"process": print}, store).start(shop).status == "failed"
        return
    calls = Counter()
    starts, ends = run_alongside(shop, store, lambda job, step, machine: calls.update([job + step]))
    assert set(calls.values()) <= {1}
    moves = [(-1, receipt.item, receipt.quantity) for receipt in shop.stock]
    for key, operation in shop.operations.items():
        for item, uses, yields in operation.materials:
            name = "".join(key)
            moves += [(starts.get(name, -1), item, -uses), (ends.get(name, -1), item, yields)]
    for name, job in shop.jobs.items():
        finish = max(ends.get("".join(key), -1) for key in shop.operations if key.job == name)
        moves.append((finish, job.product, job.yields))
    levels = Counter()
    for _, item, change in sorted(moves):
        levels[item] += change
        assert levels[item] >= 0
