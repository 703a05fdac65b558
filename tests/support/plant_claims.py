"""Checks every claim about a random plant, by each engine, against exhaustive search."""

from random import Random
from unittest.mock import patch

import goap
from goap.api import rescheduling
from goap.core.numbers import to_plain
from goap.core.runtime.meter import Meter
from goap.scheduling.explain.conflicts import ConflictFinder
from goap.scheduling.features.support import DECLARED
from goap.scheduling.formats.schedules import read_slots
from goap.scheduling.validate.schedule import check_schedule
from tests.support.exhaustive_schedules import MOST_WORK, better_schedule

HEURISTICS = [
    *("serial SGS", "semi-active decoder", "annealing", "beam search", "sweep annealing"),
    *("tabu search", "genetic search"),
]


def undeclaring(*algorithms):
    return patch.dict(DECLARED, {name: set() for name in algorithms})


def levels_of(shop, result):
    if not result:
        return None
    return check_schedule(shop, [row.slot for row in read_slots(shop, result.plan)]).levels


def check_claims(shop, most_work=MOST_WORK):
    """Returns the result of an ordinary solve."""
    result = goap.solve(shop, threads=1, time_limit=60)
    assert result.status in ("optimal", "unsolvable")
    levels = levels_of(shop, result)
    # The heuristics usually find the optimum first, which would hide a branch wrongly cut.
    with undeclaring(*HEURISTICS, "branch and bound", "order relaxation", "relaxations"):
        alone = goap.solve(shop, threads=1, time_limit=60)
    assert (alone.status, levels_of(shop, alone)) == (result.status, levels)
    with undeclaring("branch and bound", "clause learning"):
        guess = goap.solve(shop, threads=1, max_expansions=200)
    assert not guess or levels_of(shop, guess) >= levels
    for steps in 0, 30:
        early = goap.solve(shop, threads=1, max_expansions=steps)
        assert early.status in (result.status, "feasible", "unknown")
        assert early.status != "optimal" or levels_of(shop, early) == levels
        assert not result or early.lower_bound <= result.cost
    assert not (result and ConflictFinder(lambda: Meter(60)).impossible_part(shop))
    assert better_schedule(shop, levels, most_work) is None
    return result


def check_rescheduling(writer, seed, most_work=MOST_WORK):
    shop, random = writer.built, Random(seed)
    first = goap.solve(shop, "fast", threads=1)
    if not first:
        return
    now = random.randint(0, 7)
    same = goap.reschedule(shop, first.plan, writer.time(now), freeze=seed % 4, threads=1)
    assert (same.status, same.cost, same.rows("changes")) == ("optimal", 0, [])

    if random.random() < 0.7:
        start = now + random.randint(-1, 3)
        times = writer.time(start), writer.time(start + random.randint(1, 4))
        writer.builder.downtime(random.choice([*writer.machines, "crew"]), *times)
    if now > 2 and random.random() < 0.5:
        writer.order("rush", min(writer.orders.values(), key=lambda p: len(writer.steps[p])))
    try:
        shop = writer.builder.build()
    except goap.InputError:
        return
    options = {"freeze": random.choice([0, 0, 2, 5]), "move_cost": random.choice([None, 0, 0.5])}
    with patch.object(rescheduling, "solve", wraps=goap.solve) as solve:
        result = goap.reschedule(shop, first.plan, writer.time(now), threads=1, **options)
    (situated,) = solve.call_args.args
    if result:
        verdict = goap.verify(shop, result.rows())
        assert verdict.valid, verdict.explanation
        assert result.cost == to_plain(levels_of(situated, result)[0])
    assert check_claims(situated, most_work).status == result.status
