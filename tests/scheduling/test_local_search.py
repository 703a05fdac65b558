"""Each decoder and each method of local search alone, against the checker and brute force."""

from itertools import combinations, permutations, product
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import goap
from goap.scheduling.local_search.methods import Stage, methods_for
from tests.support.exhaustive_schedules import better_schedule
from tests.support.plant_claims import levels_of
from tests.support.searches import Bench, random_plant

COOLING = 0.2, 0.01
SEEDS = st.integers(0, 2**32)


@given(SEEDS)
def test_whatever_list_a_decoder_calls_valid_the_checker_accepts_at_the_same_cost(seed):
    bench, random = Bench(random_plant(seed, 8)), Random(seed)
    assume(bench.is_searchable)
    for fills_gaps in [False] * 8 + [True] * 2:
        bench.levels(bench.decode(*bench.random_list(random), fills_gaps))


@pytest.mark.parametrize(
    ("neighbourhood", "fills_gaps"), [*product(["orders", "passing", "steps"], [False, True])]
)
def test_annealing_gives_valid_schedules_and_mostly_the_optimum(neighbourhood, fills_gaps):
    reached = []
    for seed in range(60):
        bench = Bench(random_plant(seed, 4))
        if bench.is_searchable:
            found = bench.levels(bench.run(Stage(neighbourhood, 1, COOLING, fills_gaps)).solution)
            optimum = levels_of(bench.shop, goap.solve(bench.shop, threads=1))
            assert found is None or found >= optimum
            reached += [found == optimum] if optimum else []
    assert sum(reached) >= 0.8 * len(reached) > 20


@given(SEEDS)
@settings(max_examples=40)
def test_a_list_that_was_decoded_in_parts_gives_the_same_afresh(seed):
    bench = Bench(random_plant(seed, 14))
    assume(bench.is_searchable)
    for method in methods_for(bench.task):
        bench.levels(bench.run(*method, seed=seed).solution)


def flow_shop(random, objective, jobs, machines, **rules):
    builder = goap.ShopBuilder(objective=objective)
    for job in range(jobs):
        for machine in range(machines):
            own = rules if machine < machines - 1 else {}
            builder.step(job, machine + 1, (machine, random.randint(1, 9)), **own)
        builder.order(job, due=random.randint(5, 30), weight=random.randint(1, 3))
    return builder.build()


@given(SEEDS, st.sampled_from(["makespan", "tardiness", "flow_time", "late_orders"]), st.booleans())
@settings(max_examples=25)
def test_a_wide_beam_is_as_good_as_the_best_of_all_sequences(seed, objective, has_no_wait):
    rules = {"max_wait": 0} if has_no_wait else {}
    bench = Bench(flow_shop(Random(seed), objective, 5, 3, **rules))
    every = (bench.decode(bench.rules.by_job(order)).levels for order in permutations(range(5)))
    assert bench.levels(bench.run(Stage("beam"), work=10**7).solution) <= min(every)


def test_in_a_beam_one_order_passes_another_where_no_sequence_is_best():
    builder = goap.ShopBuilder()
    for name, minutes in ("a", [1, 4, 4, 1]), ("b", [4, 1, 1, 4]):
        builder.order(name, list(enumerate(minutes)))
    bench = Bench(builder.build())
    assert {bench.decode(bench.rules.by_job(keys)).levels[0] for keys in ([0, 1], [1, 0])} == {14}
    assert bench.levels(bench.run(Stage("beam")).solution) == [12]


@given(SEEDS, st.sampled_from(["tardiness + earliness", "tardiness + 3 * earliness + flow_time"]))
@settings(max_examples=25)
def test_the_timing_of_a_sequence_on_one_machine_is_the_best_of_all_starts(seed, objective):
    random, builder = Random(seed), goap.ShopBuilder(objective=objective)
    jobs = [
        [random.randint(1, 4), *(random.randint(0, n) for n in (8, 20, 5, 5))] for _ in range(5)
    ]
    for name, (minutes, release, due, weight, early) in enumerate(jobs):
        dates = {"release": release, "due": due, "weight": weight, "early_weight": early}
        builder.order(name, [("mill", minutes)], **dates)
    early_factor, flow_factor = (3, 1) if "flow_time" in objective else (1, 0)
    by_end = {0: 0}
    for minutes, release, due, weight, early in jobs:
        by_end = {
            end: min(cost for before, cost in by_end.items() if before <= end - minutes)
            + max(weight * (end - due), early_factor * early * (due - end))
            + flow_factor * (end - release)
            for end in range(max(min(by_end), release) + minutes, 60)
        }
    bench = Bench(builder.build())
    assert bench.levels(bench.decode(list(range(5)))) == [min(by_end.values())]


@given(SEEDS)
@settings(max_examples=settings().max_examples // 6)
def test_sweeps_find_the_shortest_makespan_with_pools_alternatives_and_changeovers(seed):
    random, builder = Random(seed), goap.ShopBuilder().resource("bench", 2)
    builder.resource("mill").resource("saw")
    for job in "abc":
        for step in 1, 2:
            machines = random.sample(["bench", "mill", "saw"], random.randint(1, 2))
            for machine in machines:
                work, wait = (machine, random.randint(1, 4)), random.choice([0, 0, 2])
                builder.step(job, step, work, wait_after=wait)
        builder.order(job, release=random.choice([0, 0, 3]))
        builder.changeover("mill", job, "*", random.randint(0, 3))
    bench = Bench(builder.build())
    stages = [Stage("sweeps", 0.1, (1, 0.05))] * 10
    found = bench.levels(bench.run(*stages, work=500_000).solution)
    assert better_schedule(bench.shop, found, 200_000) is None


def test_more_threads_do_better_on_the_same_work_each_and_always_the_same():
    builder, random = goap.ShopBuilder(objective="tardiness"), Random(3)
    for job in range(15):
        steps = [(machine, random.randint(1, 50)) for machine in random.sample(range(6), 6)]
        builder.order(job, steps, due=random.randint(150, 400), weight=random.randint(1, 4))

    def costs(threads):
        options = {"threads": threads, "max_expansions": 10_000 * threads, "time_limit": None}
        return [goap.solve(builder.build(), seed=seed, **options).cost for seed in range(3)]

    assert sum(many := costs(16)) < sum(costs(1))
    assert many == costs(16)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 25)), min_size=1, max_size=7))
def test_the_first_schedule_on_one_machine_has_the_fewest_late_orders(jobs):
    builder = goap.ShopBuilder(objective="late_orders")
    for name, (minutes, due) in enumerate(jobs):
        builder.order(name, [("mill", minutes)], due=due)
    by_date = sorted(jobs, key=lambda job: job[1])
    on_time = max(
        count
        for count in range(len(jobs) + 1)
        for kept in combinations(by_date, count)
        if all(sum(m for m, _ in kept[: n + 1]) <= due for n, (_, due) in enumerate(kept))
    )
    assert goap.solve(builder.build(), "fast").cost == len(jobs) - on_time
