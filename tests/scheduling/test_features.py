"""An algorithm runs on the features that it declares, is right on them, and runs on no others."""

import inspect
from collections import namedtuple
from contextlib import suppress
from dataclasses import is_dataclass, replace
from functools import cache
from typing import get_args
from unittest.mock import patch

import pytest
from hypothesis.errors import UnsatisfiedAssumption

import goap
from goap.api import rescheduling
from goap.core.frozen import FrozenDict
from goap.core.runtime.meter import Meter
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.explain.conflicts import ConflictFinder
from goap.scheduling.features.support import DECLARED, Algorithm
from goap.scheduling.features.usage import FIELDS, defaults_of, features_of
from goap.scheduling.local_search import worker
from goap.scheduling.model import shop as model
from goap.scheduling.solving import portfolio
from tests.support.exhaustive_schedules import better_schedule
from tests.support.plant_claims import HEURISTICS, levels_of
from tests.support.random_plants import PLANT_RULES, plant_writer
from tests.support.random_shops import FEATURES, ShopWriter

SHOPS_PER_FEATURE = 3
CLAIMS = {algorithm: frozenset(features) for algorithm, features in DECLARED.items()}
RUNS_WITH = {
    "annealing": ["serial SGS"],
    "sweep annealing": ["serial SGS"],
    "beam search": ["serial SGS", "semi-active decoder"],
    "semi-active decoder": ["serial SGS", "annealing"],
    "tabu search": ["serial SGS"],
    "genetic search": ["serial SGS"],
    "propagation": ["branch and bound"],
    "dominance": ["branch and bound", "propagation"],
    "shaving": ["branch and bound", "propagation"],
    "order relaxation": ["branch and bound", "propagation", "clause learning"],
}
WRITTEN_AS = {
    "changeover crews": "changeovers that need a crew",
    "unbroken": "work that may not pause",
    "graphs": "lags",
    "pins": "pinned machines",
    "zero": "makespan",
    "objectives": "objective levels",
    "set-up": "makespan",
    "progress": "running steps",
    "cleaning": "changeovers between equal lots",
    "maximum waits": "time lags",
    "groups": "changeovers with a choice of crew",
}
"""What the writers of random shops call a feature, where that is not its name."""


def only(algorithm):
    """No other runs, but those that it cannot do without."""
    kept = [algorithm, *RUNS_WITH.get(algorithm, [])]
    return patch.dict(DECLARED, {name: set() for name in DECLARED if name not in kept})


def without(feature, *algorithms):
    return patch.dict(DECLARED, {name: DECLARED[name] - {feature} for name in algorithms})


def random_shop(seed, claims):
    unclaimed = [n for n in [*FEATURES, *PLANT_RULES] if WRITTEN_AS.get(n, n) not in claims]
    if seed % 3 and "families" in claims:
        writer = plant_writer(seed, without=unclaimed)
        shop = writer.built
    else:
        writer = ShopWriter(seed, without=unclaimed)
        shop = writer.shop()
    if seed % 4 or "rescheduling" not in claims or not (first := goap.solve(shop, "fast")):
        return shop
    shop = writer.builder.downtime("m1", writer.time(2), writer.time(4)).build()
    with patch.object(rescheduling, "solve", wraps=goap.solve) as solve:
        goap.reschedule(shop, first.plan, writer.time(1), freeze=seed % 3, mode="fast")
    return solve.call_args.args[0]


@cache
def cases(claims):
    """Shops that use each of the features and no others, with their optima by brute force."""
    wanted, found = dict.fromkeys(claims, SHOPS_PER_FEATURE), []
    for seed in range(2000):
        shop = random_shop(seed, claims)
        encoded = next(encodings(shop))
        used = encoded.task.features
        if encoded.is_evidently_impossible or not used | features_of(shop) <= claims:
            continue
        if any(wanted[feature] > 0 for feature in used):
            with suppress(UnsatisfiedAssumption):
                # Brute force is quick at confirming an optimum, and slow at finding one.
                optimum = levels_of(shop, goap.solve(shop, threads=1))
                assert better_schedule(shop, optimum) is None
                found.append((shop, optimum))
                wanted |= {feature: wanted[feature] - 1 for feature in used if optimum}
        if max(wanted.values()) <= 0:
            return found
    pytest.fail(f"too few random shops use {[name for name in wanted if wanted[name] > 0]}")


def test_every_algorithm_declares_its_features():
    assert set(DECLARED) == set(get_args(Algorithm))


@pytest.mark.parametrize(
    "algorithm",
    ["branch and bound", "propagation", "dominance", "shaving", "clause learning", "CP-SAT"],
)
def test_an_exact_algorithm_proves_the_optimum_on_all_that_it_declares(algorithm):
    engine = "cpsat" if algorithm == "CP-SAT" else "goap"
    for shop, optimum in cases(CLAIMS[algorithm]):
        with only(algorithm):
            result = goap.solve(shop, engine=engine, threads=1, time_limit=60)
        assert result.status == ("optimal" if optimum else "unsolvable")
        assert levels_of(shop, result) == optimum


@pytest.mark.parametrize("algorithm", HEURISTICS)
@pytest.mark.slow
def test_a_heuristic_gives_valid_schedules_and_no_proof_on_all_that_it_declares(algorithm):
    reached = set()
    for shop, optimum in cases(CLAIMS[algorithm]):
        with only(algorithm):
            result = goap.solve(shop, threads=1, max_expansions=300, time_limit=None)
        assert result.status == ("feasible" if result else "unknown")
        assert result.lower_bound is None
        if result:
            assert levels_of(shop, result) >= optimum
        if result and levels_of(shop, result) == optimum:
            has_run = result.stats.expanded or algorithm == "serial SGS"
            reached |= features_of(shop) | next(encodings(shop)).task.features if has_run else set()
    assert reached == CLAIMS[algorithm]


@pytest.mark.slow
def test_orders_are_impossible_alone_only_if_the_shop_is_on_all_that_is_declared():
    verdicts = set()
    for shop, optimum in cases(CLAIMS["order relaxation"]):
        with only("order relaxation"):
            part = ConflictFinder(lambda: Meter(60)).impossible_part(shop)
        verdicts.add((part is None, optimum is None))
    assert (False, False) not in verdicts
    assert (False, True) in verdicts


def job_shop(crew=None, **dates):
    """Four orders on three machines. The first may not start at once."""
    builder = goap.ShopBuilder().resource("crew", 2 if crew else 1)
    for machine in range(3):
        builder.resource(machine)
    for job in range(4):
        for step in range(3):
            work = (job + step * (1 + job % 2)) % 3, 1 + (5 * job + 3 * step) % 7
            builder.step(job, step, work, crew=crew)
        builder.order(job, release=0 if job else 2, **dates)
    return builder.build()


def flow_shop():
    builder = goap.ShopBuilder(objective="flow_time")
    for job in range(5):
        steps = [(machine, 1 + (5 * job + 3 * machine) % 7) for machine in range(3)]
        builder.order(job, steps, release=0 if job else 2)
    return builder.build()


@pytest.mark.parametrize(
    ("algorithm", "name", "shop"),
    [
        ("serial SGS", "SerialSGS", job_shop()),
        ("tabu search", "TabuSearch", job_shop()),
        ("genetic search", "GeneticSearch", job_shop(crew={"crew": 1})),
        ("annealing", "SimulatedAnnealing", job_shop(deadline=99)),
        ("semi-active decoder", "SemiActiveDecoder", job_shop(deadline=99)),
        ("sweep annealing", "SweepAnnealing", job_shop()),
        ("beam search", "BeamSearch", flow_shop()),
        ("branch and bound", "BranchAndBound", job_shop()),
    ],
)
def test_an_engine_is_not_run_on_a_feature_that_it_does_not_declare(algorithm, name, shop):
    module = portfolio if hasattr(portfolio, name) else worker
    # A proof would end the search before each method has had its turn.
    provers = ["branch and bound", "clause learning"] * (module is worker)
    with (
        without("releases", *provers),
        patch.object(module, name, wraps=getattr(module, name)) as engine,
    ):
        with without("releases", algorithm):
            assert goap.solve(shop, threads=1, max_expansions=20_000)
        assert not engine.called
        goap.solve(shop, threads=1, max_expansions=20_000)
        assert engine.called


@pytest.mark.parametrize("algorithm", ["dominance", "propagation", "shaving"])
def test_a_pruning_rule_is_not_run_on_a_feature_that_it_does_not_declare(algorithm):
    def steps():
        return goap.solve(job_shop(crew={"crew": 1}), threads=1).stats.expanded

    with only(algorithm):
        with without("releases", algorithm):
            undeclared = steps()
        with patch.dict(DECLARED, {algorithm: set()}):
            assert undeclared == steps()
        assert undeclared != steps()


def test_orders_are_not_looked_at_alone_under_a_feature_that_this_does_not_declare():
    shop = job_shop(deadline=5)
    assert ConflictFinder(lambda: Meter(60)).impossible_part(shop)
    with without("releases", "order relaxation"):
        assert ConflictFinder(lambda: Meter(60)).impossible_part(shop) is None


def test_with_no_exact_engine_not_even_the_evident_is_claimed():
    def shop(deadline=None, start=None):
        builder = goap.ShopBuilder(objective="tardiness").resource("mill").downtime("mill", 0, 1)
        builder.order("a", [("mill", 2)], due=9, deadline=deadline)
        return (builder if start is None else builder.pin("a", 1, start=start)).build()

    shops = shop(), shop(deadline=1), shop(start=0)
    assert [goap.solve(shop).status for shop in shops] == ["optimal", "unsolvable", "unsolvable"]
    with without("downtime", "branch and bound", "clause learning"):
        results = [goap.solve(shop, max_expansions=20_000) for shop in shops]
    assert [result.status for result in results] == ["feasible", "unknown", "unknown"]
    assert results[0].cost == 0
    for result in results:
        assert result.lower_bound is None
        assert "no exact engine supports downtime" in result.explanation


@pytest.mark.parametrize("engine", ["goap", "cpsat"])
def test_a_new_field_is_refused_by_its_name_wherever_it_is_used(engine):
    defaults = [*model.Job._field_defaults.values(), 1]
    job = namedtuple("Job", [*model.Job._fields, "shelf_life"], defaults=defaults)
    shop = job_shop()

    def with_shelf_life(days):
        jobs = {name: job(*old, days) for name, old in shop.jobs.items()}
        return replace(shop, jobs=FrozenDict(jobs))

    assert goap.solve(with_shelf_life(1), engine=engine).status == "optimal"
    with pytest.raises(goap.InputError, match=r"Job\.shelf_life"):
        goap.solve(with_shelf_life(2), engine=engine)


def test_a_new_measure_is_refused_by_its_name():
    with pytest.raises(goap.InputError, match="cannot schedule a shop with energy"):
        goap.solve(replace(job_shop(), objective=(FrozenDict(energy=1),)))


def test_clause_learning_is_not_run_on_a_feature_that_it_does_not_declare():
    builder = goap.ShopBuilder().step("a", 1, ("saw", 2), max_wait=0).step("a", 2, ("mill", 3))
    shop = builder.order("a").build()
    assert goap.solve(shop).status == "optimal"
    with without("time lags", "clause learning"):
        assert goap.solve(shop, max_expansions=100).status == "feasible"


def test_every_field_of_the_model_is_plain_or_has_a_feature():
    records = {
        name: sorted(defaults_of(kind))
        for name, kind in inspect.getmembers(model, inspect.isclass)
        if kind.__module__ == model.__name__ and (is_dataclass(kind) or hasattr(kind, "_fields"))
    }
    # These are names, and an answer. None holds a rule.
    del records["OperationId"], records["SetUpClass"], records["Slot"]
    assert records == {name: sorted([*a.split(), *b]) for name, (a, b) in FIELDS.items()}


def test_a_feature_that_no_work_meets_leaves_the_fast_engine_in_place():
    builder = goap.ShopBuilder().resource("mill").resource("idle").downtime("idle", 0, 5)
    shop = builder.order("a", [("mill", 2)]).changeover("mill", "x", "y", 3).build()
    assert features_of(shop) == {"makespan", "downtime", "changeovers"}
    assert next(encodings(shop)).task.features == {"makespan"}


def test_a_changeover_whose_crews_never_meet_is_not_overlooked():
    builder = goap.ShopBuilder(start="2027-01-04 08:00").resource("mill").resource("saw")
    builder.shift("early", "Mon", "06:00", "07:00").resource("fitter", calendar="early")
    builder.shift("late", "Mon", "18:00", "19:00").resource("tester", calendar="late")
    builder.order("a", [("mill", 1), ("saw", 5)]).order("b", [("mill", 5)])
    shop = builder.changeover("mill", "a", "b", 1, crew={"fitter": 1, "tester": 1}).build()
    result = goap.solve(shop, threads=2)
    assert (result.status, result.cost) == ("optimal", 11)
