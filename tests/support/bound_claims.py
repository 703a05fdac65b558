"""Works out each lower bound of a shop on its own, and checks it against a proven optimum."""

from dataclasses import replace
from random import Random
from unittest.mock import patch

import goap
from goap.api import rescheduling
from goap.core.frozen import FrozenDict
from goap.core.runtime.meter import Meter
from goap.scheduling.bounds.assignment import AssignmentRelaxation
from goap.scheduling.bounds.first_bounds import FirstBounds
from goap.scheduling.bounds.lagrangian import LagrangianRelaxation
from goap.scheduling.bounds.lower_bound import LowerBound
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.model.shop import MEASURES
from goap.scheduling.solving.portfolio import ShopSearch
from tests.support.plant_claims import undeclaring

GRIDS = {"Lagrangian": (), "long periods": (2, 3), "long cells": (3, 0)}
"""A tiny shop would otherwise have only periods and cells of one minute."""


def new_meter():
    return Meter(600)


def finished(engine, work=10**9):
    engine.run(work, 10**9)
    return engine.lower_bound


def bounds_of(shop, work=10**9):
    """By name, each in the shop's own cost. The engines need a schedule, so may be missing."""
    encoded = next(encodings(shop))
    task, data = encoded.task, ProblemData(encoded.task, encoded.network)
    first, weights = FirstBounds(data), task.levels[0]
    assert not first.times.is_impossible
    found = {"jobs alone": first.jobs_alone - task.promised}
    for name, measures in first.by_relaxation.items():
        *costs, moves = (weight * bound for weight, bound in zip(weights, measures, strict=True))
        found[name] = max(0, sum(costs) - task.promised) + moves
    with undeclaring("relaxations"):
        search = ShopSearch(encoded, new_meter)
        while not (search.best.is_feasible or search.is_over or search.steps > 2000):
            search.run_round(1000)
    together = LowerBound(data, new_meter)
    if search.best.is_feasible:
        makespan = finished(AssignmentRelaxation(search.best, new_meter(), first), work)
        found["assignment"] = weights[0] * makespan - task.promised
        for name, grid in GRIDS.items():
            engine = LagrangianRelaxation(search.best, new_meter(), first, *grid)
            found[name] = finished(engine, work) - task.promised
        while (engine := together.engine(search.best)) and engine.meter.work < work:
            finished(engine, work)
    found["together"] = together.value
    return {name: encoded.cost(max(0, bound)) for name, bound in found.items()}


def check_bounds(shop, steps=None):
    """Returns the optimum and the bounds, if an exact search that does not use them proves one."""
    with undeclaring("relaxations"):
        result = goap.solve(shop, threads=1, time_limit=None, max_expansions=steps)
    if result.status != "optimal":
        return None
    bounds = bounds_of(shop)
    assert {name: bound for name, bound in bounds.items() if bound > result.exact_cost} == {}
    return result.exact_cost, bounds


def with_each_objective(shop, measures=MEASURES):
    """In a sum, one bound that is too low could hide another that is too high."""
    return [shop, *(replace(shop, objective=(FrozenDict({name: 1}),)) for name in measures)]


def rescheduled(writer, shop, seed):
    """The shop part of the way through a first schedule, after a breakdown. Or `None`."""
    random, first = Random(seed), goap.solve(shop, "fast", threads=1)
    if not first:
        return None
    now = random.randint(0, 7)
    start = now + random.randint(-1, 3)
    times = writer.time(start), writer.time(start + random.randint(1, 4))
    shop = writer.builder.downtime(random.choice([*writer.machines, "crew"]), *times).build()
    options = {"freeze": random.choice([0, 0, 2]), "move_cost": random.choice([None, 0, 0.5])}
    with patch.object(rescheduling, "solve", wraps=goap.solve) as solve:
        goap.reschedule(shop, first.plan, writer.time(now), mode="fast", threads=1, **options)
    return solve.call_args.args[0]
