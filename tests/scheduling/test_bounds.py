"""Each lower bound is never above an optimum, and is tight where its relaxation loses nothing."""

import csv
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap.core.progress import describe
from tests.support.bound_claims import bounds_of, check_bounds, rescheduled, with_each_objective
from tests.support.exhaustive_schedules import better_schedule
from tests.support.plant_claims import levels_of, undeclaring
from tests.support.random_plants import PLANT_RULES, plant_writer, plants, with_materials_by_mode
from tests.support.random_shops import ShopWriter, shops

SEEDS = st.integers(0, 2**32)
BETTER_KNOWN = {"max-lags-ubo50-14": 153, "max-lags-ubo100-11": 243}
"""Than the corpus lists."""


@given(shops(5) | plants(5))
def test_no_bound_is_above_the_optimum_of_any_measure(shop):
    for each in with_each_objective(shop):
        check_bounds(each, 2000)


@pytest.mark.parametrize("rule", PLANT_RULES)
@settings(max_examples=settings().max_examples // 10)
@given(SEEDS)
def test_nor_under_each_rule_alone(rule, seed):
    for each in with_each_objective(plant_writer(seed, rule=rule).built):
        check_bounds(each, 2000)


@given(SEEDS)
def test_nor_after_a_breakdown(seed):
    writer = plant_writer(seed, 5) if seed % 2 else ShopWriter(seed, 5)
    if shop := rescheduled(writer, writer.built if seed % 2 else writer.shop(), seed):
        check_bounds(shop, 2000)


@settings(max_examples=settings().max_examples // 5)
@given(SEEDS)
def test_nor_with_materials_that_depend_on_the_mode(seed):
    check_bounds(with_materials_by_mode(plant_writer(seed, rule="groups").built, Random(seed)))


def sequenced_shop(seed):
    """It has longer routes than other random shops, with no waits or with many changeovers."""
    random, builder, names = Random(seed), goap.ShopBuilder(), "abcd"
    for name in names:
        for step in range(3):
            machines = random.sample(range(3), random.choice([1, 1, 1, 2]))
            work = {f"m{machine}": random.randint(0, 6) for machine in machines}
            wait = random.choice([0, 0, 0, 1, None]) if seed % 3 and step < 2 else None
            builder.step(name, step, work, max_wait=wait)
        builder.order(name, release=random.choice([0, 0, 3]))
    for before, after in product(names, repeat=2) if seed % 3 < 2 else ():
        builder.changeover("*", before, after, random.choice([0, 1, 4, 9]))
    return builder.build()


@settings(max_examples=settings().max_examples // 2)
@given(SEEDS)
def test_nor_where_the_order_on_a_machine_matters(seed):
    for each in with_each_objective(sequenced_shop(seed), ["changeover_time"]):
        check_bounds(each, 2000)


@settings(max_examples=settings().max_examples // 2)
@given(shops() | plants())
def test_brute_force_finds_nothing_below_the_bounds(shop):
    if result := goap.solve(shop, threads=1):
        levels = levels_of(shop, result)
        assert better_schedule(shop, levels) is None
        assert max(bounds_of(shop).values()) <= levels[0]


def on_one_mill(objective, minutes, **columns):
    """Each column has a value for each order."""
    builder = goap.ShopBuilder(objective=objective)
    for number, length in enumerate(minutes):
        builder.order(number, [("mill", length)], **{k: v[number] for k, v in columns.items()})
    return builder


def chain_over_a_night():
    builder = goap.ShopBuilder().resource("saw").resource("mill").downtime("mill", 4, 20)
    return builder.step("a", 1, ("saw", 2), wait_after=1).step("a", 2, ("mill", 3)).order("a")


def lag_from_start_to_start():
    return on_one_mill("makespan", [2, 3]).precedence(0, 1, kind="start-start", lag=9)


def transfer_lots():
    builder = goap.ShopBuilder().step("pin", 1, ("saw", 1), transfer_quantity=10)
    return builder.step("pin", 2, ("mill", 2)).order("a", product="pin", quantity=100)


def bottleneck():
    builder = goap.ShopBuilder()
    for name in "abc":
        builder.order(name, [(f"saw {name}", 2), ("mill", 5), (f"drill {name}", 3)])
    return builder


def two_ovens():
    builder = goap.ShopBuilder().resource("oven", 2).resource("saw", 6)
    for name in "bcdef":
        builder.order(name, [("saw", 7), ("oven", 3)])
    return builder.order("a", [("saw", 1), ("oven", 9)])


def thin_crew():
    builder = goap.ShopBuilder().resource("fitter", 2).downtime("fitter", 0, 4, amount=1)
    for name in "abcd":
        builder.step(name, 1, (None, 2), crew="fitter").order(name)
    return builder


def either_machine():
    builder = goap.ShopBuilder()
    for name in "abcd":
        builder.order(name, [{"mill": 3, "lathe": 3}])
    return builder


def kiln():
    builder = (
        goap.ShopBuilder().resource("kiln", batch_size=2).step("tile", 1, ("kiln", 0), fixed=5)
    )
    for name in "abcd":
        builder.order(name, product="tile")
    return builder


def boards(objective, weights=(1, 1, 1)):
    """One board is there, and the others come at minutes 10 and 20."""
    builder = goap.ShopBuilder(objective=objective)
    for number, name in enumerate("abc"):
        builder.order(name, [(f"saw {name}", 2)], due=2, weight=weights[number])
        builder.material(name, 1, "board", uses=1).stock("board", 1, available=10 * number)
    return builder


def legs():
    """The table's legs are made by an order that has no date, and that shares a lathe."""
    builder = goap.ShopBuilder(objective="tardiness").material("table", 1, "leg", uses=1)
    builder.order("table", [("bench", 1)], due=5).order("leg", [("lathe", 4)])
    return builder.order("rail", [("lathe", 4)], due=4)


def two_families(objective):
    builder = on_one_mill(objective, [1, 1, 1, 1]).changeover("mill", "*", "*", 10)
    for before, after in (0, 1), (1, 0), (2, 3), (3, 2):
        builder.changeover("mill", before, after, 1)
    return builder


def one_cheap_way_out():
    """Each product is cheap to reach from the first, which only one can follow."""
    builder = on_one_mill("makespan", [1, 1, 1]).changeover("mill", "*", "*", 10)
    return builder.changeover("mill", 0, "*", 1)


def no_wait():
    builder = goap.ShopBuilder()
    for name, minutes in {"a": (1, 5, 1), "b": (4, 1, 4), "c": (2, 2, 6)}.items():
        for step, length in enumerate(minutes):
            builder.step(name, step, (f"m{step}", length), max_wait=0 if step < 2 else None)
        builder.order(name)
    return builder


TIGHT = {
    "a wait and a night": ("heads and tails", 22, chain_over_a_night()),
    "a time lag": ("heads and tails", 11, lag_from_start_to_start()),
    "transfer lots": ("heads and tails", 210, transfer_lots()),
    "a deadline before the due date": (
        *("jobs alone", 4),
        on_one_mill("earliness", [2], due=[9], deadline=[5]),
    ),
    "a head, the work and a tail": ("resources", 2 + 15 + 3, bottleneck()),
    "a crew that is thin at first": ("resources", 6, thin_crew()),
    "full batches": ("resources", 10, kiln()),
    "the shortest first": ("resources", 1 + 3 + 6, on_one_mill("flow_time", [3, 1, 2])),
    "the earliest due first": ("resources", 3, on_one_mill("tardiness", [2] * 3, due=[2, 3, 4])),
    "the heaviest first": (
        *("resources", 2 * 2 + 4),
        on_one_mill("tardiness", [2] * 3, due=[2] * 3, weight=[1, 2, 3]),
    ),
    "the longest is late": ("resources", 1, on_one_mill("late_orders", [4, 2, 2], due=[4, 5, 5])),
    "an oven that is idle at first": ("parallel machines", 16, two_ovens()),
    "either machine": ("alternatives", 6, either_machine()),
    "the last receipt": ("stock", 22, boards("makespan")),
    "each receipt": ("stock", 2 * 10 + 20, boards("tardiness", (1, 2, 3))),
    "one change of family": ("set-ups", 12, two_families("changeover_time")),
    "changeovers take time": ("set-ups", 16, two_families("makespan")),
    "one successor each": ("assignment", 14, one_cheap_way_out()),
    "no waits": ("assignment", 15, no_wait()),
    "Smith's rule": (
        *("Lagrangian", 5 * 2 + 3 * 5 + 6),
        on_one_mill("tardiness", [2, 3, 1], due=[0] * 3, weight=[5, 3, 1]),
    ),
    "one early and one late": (
        *("Lagrangian", 4),
        on_one_mill("earliness + tardiness", [2] * 3, due=[9] * 3),
    ),
    "stock that an order makes": ("Lagrangian", 4, legs()),
}


@pytest.mark.parametrize("case", TIGHT)
def test_a_bound_is_tight_where_its_relaxation_loses_nothing(case):
    name, cost, builder = TIGHT[case]
    optimum, bounds = check_bounds(builder.build())
    assert (optimum, bounds[name], bounds["together"]) == (cost, cost, cost)


def test_a_move_that_cannot_be_avoided_is_counted():
    builder = on_one_mill("makespan", [2]).resource("mill").resource("saw").order("b", [("saw", 9)])
    plan = goap.solve(builder.build()).plan
    shop = builder.downtime("mill", 0, 3).build()
    result = goap.reschedule(shop, plan, 0, move_cost=5, mode="fast", max_expansions=0)
    assert (result.status, result.cost, result.stats.expanded) == ("optimal", 5, 0)


@pytest.mark.parametrize(("minutes", "weight"), [(10**7, 1), (1, 10**8), (10**7, 10**8)])
def test_long_times_and_large_weights_do_not_overflow(minutes, weight):
    lengths, weights = [2 * minutes, 3 * minutes, minutes], [5 * weight, 3 * weight + 1, weight]
    shop = on_one_mill("tardiness", lengths, due=[0] * 3, weight=weights).build()
    optimum, bounds = check_bounds(shop)
    assert bounds["together"] > 0.8 * optimum


def flow_shop(objective):
    builder, random = goap.ShopBuilder(objective=objective), Random(1)
    for job in range(30):
        builder.order(job, [(machine, random.randint(1, 20)) for machine in range(5)])
    return builder.build()


def test_progress_shows_the_gap_closing_from_below():
    seen = []
    options = {"threads": 1, "time_limit": None, "max_expansions": 200_000}
    result = goap.solve(flow_shop("flow_time"), progress=seen.append, **options)
    bounds = [each.lower_bound for each in seen if each.phase == "searching"]
    assert bounds == sorted(bounds)
    assert 0 < bounds[0] < bounds[-1] == result.lower_bound < result.cost
    assert f"lower bound {result.lower_bound}, gap " in describe(seen[-1])


@pytest.mark.parametrize(
    ("cost", "bound", "text"),
    [(200, 150, "150, gap 25.0%"), (10**6, 10**6 - 1, "gap 0.1%"), (None, 3, "3"), (0, -2, "-2")],
)
def test_the_gap_is_a_share_of_the_cost_and_is_rounded_up(cost, bound, text):
    progress = goap.Progress(phase="searching", seconds=1, expanded=1, cost=cost, lower_bound=bound)
    assert describe(progress).endswith(text)


def test_a_schedule_that_meets_the_bound_is_optimal_only_with_one_level():
    def status(objective):
        return goap.solve(on_one_mill(objective, [3, 1, 2]).build(), max_expansions=0).status

    assert (status("makespan"), status("makespan then flow_time")) == ("optimal", "feasible")
    with undeclaring("relaxations"):
        assert status("makespan") == "feasible"


@pytest.mark.slow
def test_no_bound_is_above_a_known_schedule_of_the_corpus(corpus):
    with (corpus / "plants" / "suite.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["best_known"] != "unsolvable"]
    for row in rows:
        known = BETTER_KNOWN.get(row["folder"], int(row["best_known"]))
        bounds = bounds_of(goap.load(corpus / "plants" / row["folder"]), work=5_000_000)
        assert known / 5 < max(bounds.values()) <= known, row["folder"]
