"""Every claim about a shop, on random ones, against trying everything."""

import copy
from random import Random
from unittest.mock import patch

from hypothesis import given, note, settings
from hypothesis import strategies as st

import goap
from goap.api import rescheduling
from goap.core.numbers import to_plain
from goap.core.runtime.meter import Meter
from goap.scheduling.encoding.engine import Solution
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.encoding.resource_constraints import find_resource_constraints
from goap.scheduling.exact.branch_and_bound import BranchAndBound
from goap.scheduling.explain.conflicts import ConflictFinder
from goap.scheduling.formats.schedules import read_slots
from goap.scheduling.solving.checking import check_shop
from goap.scheduling.validate.schedule import check_schedule
from tests.support.exhaustive_schedules import better_schedule
from tests.support.random_shops import FEATURES, ShopWriter, shops

half_as_many = settings(max_examples=settings().max_examples // 2)


def levels_of(shop, result):
    note(f"{vars(shop)}\n{result}")
    assert result.status in ("optimal", "unsolvable")
    return check_shop(shop, result.plan)[1].levels if result else None


def levels_by_a_star_alone(shop):
    """Local search usually finds the optimum first, which would hide a branch wrongly cut."""
    encoded = next(encodings(shop))
    if encoded.is_evidently_impossible:
        return None
    if not encoded.task.operations:
        return check_schedule(shop, encoded.slots([], [], [])).levels
    search = BranchAndBound(
        Solution(ProblemData(encoded.task, encoded.network)),
        Meter(60),
        find_resource_constraints(encoded.task),
    )
    search.run(2**60, 2**60)
    if not search.best.is_feasible:
        return None
    return check_schedule(shop, encoded.slots(*search.best.columns())).levels


@given(shops())
def test_the_optimum_and_impossibility_are_those_of_exhaustive_search(shop):
    levels = levels_of(shop, goap.solve(shop, threads=1))
    assert better_schedule(shop, levels) is None
    assert levels_by_a_star_alone(shop) == levels


@given(shops(7))
def test_a_star_alone_matches_the_portfolio_on_larger_shops(shop):
    levels = levels_of(shop, goap.solve(shop, threads=2, time_limit=None))
    assert levels_by_a_star_alone(shop) == levels


@given(
    shops(6), st.sampled_from([0, 1, 10, 100, 300]), st.sampled_from(["auto", "optimal", "fast"])
)
def test_the_bound_never_exceeds_the_optimum(shop, steps, mode):
    best = goap.solve(shop, threads=1)
    result = goap.solve(shop, mode, threads=1, max_expansions=steps)
    assert result.stats.expanded <= steps
    if result.status in ("optimal", "unsolvable"):
        assert levels_of(shop, result) == levels_of(shop, best)
    if best:
        assert result.lower_bound <= best.cost


@given(shops(6))
def test_a_part_is_called_impossible_only_if_the_whole_is(shop):
    if ConflictFinder(lambda: Meter(60)).impossible_part(shop):
        assert levels_by_a_star_alone(shop) is None


@given(st.integers(0, 2**32), st.sampled_from([("alternatives",), ("crews", "pools")]))
def test_the_fast_paths_for_the_makespan_match_a_star(seed, kept):
    """Tabu search takes the first kind of shop, and the genetic search the second."""
    writer = ShopWriter(seed, 9, without=set(FEATURES))
    writer.uses = {*kept, "waits", "graphs", "releases", "zero"}
    shop = writer.shop()
    assert levels_of(shop, goap.solve(shop, threads=2)) == levels_by_a_star_alone(shop)


@given(st.integers(0, 2**32))
def test_rescheduling_is_optimal_and_leaves_the_past_alone(seed):
    writer, random = ShopWriter(seed), Random(seed)
    earlier = writer.shop()
    if random.random() < 0.5:
        # The good news will be that this breakdown is called off, and this order cancelled.
        gloomy, start = copy.deepcopy(writer.builder), random.randint(0, 6)
        gloomy.downtime(random.choice(writer.machines), writer.time(start), writer.time(start + 4))
        earlier = gloomy.order(
            "cancelled", [(writer.machines[0], 2)], release=writer.time(6)
        ).build()
    first = goap.solve(earlier, "fast", threads=1)
    if not first:
        return
    now, freeze = random.randint(0, 6), random.choice([0, 0, 2, 5])
    if random.random() < 0.7:
        start = now + random.randint(-1, 3)
        times = writer.time(start), writer.time(start + random.randint(1, 4))
        writer.builder.downtime(random.choice([*writer.machines, "crew"]), *times)
    if now > 1:
        writer.order("rush", min(writer.steps, key=lambda product: len(writer.steps[product])))
    shop = writer.builder.build()
    options = {"freeze": freeze, "move_cost": random.choice([None, None, 0, 0.5]), "threads": 1}
    with patch.object(rescheduling, "solve", wraps=goap.solve) as solve:
        result = goap.reschedule(shop, first.plan, writer.time(now), **options)
    assert result.status in ("optimal", "unsolvable")
    (situated,) = solve.call_args.args
    levels = None
    if result:
        assert goap.verify(shop, result.rows()).valid
        slots = [row.slot for row in read_slots(shop, result.plan)]
        levels = check_schedule(situated, slots).levels
    assert better_schedule(situated, levels) is None
    assert levels_by_a_star_alone(situated) == levels
    if not result:
        return
    assert result.cost == to_plain(levels[0])
    later, price = writer.time(now + random.randint(0, 4)), options["move_cost"] or None
    again = goap.reschedule(shop, result, later, move_cost=price, threads=1)
    assert again.status == "optimal"
    # Only a frozen window can have left a gain for the next repair to take.
    assert again.rows("changes") == [] or (freeze and again.cost < 0)
    before = {(step.job, step.step): step for step in first.plan}
    for step in result.plan:
        old = before.get((step.job, step.step))
        if old and old.end < writer.time(now):
            assert (step.machine, step.start, step.end) == (old.machine, old.start, old.end)
        elif old is None or old.start != step.start:
            assert step.start >= writer.time(now)


@given(shops(6), st.integers(0, 12))
def test_when_nothing_has_happened_nothing_moves(shop, minute):
    if first := goap.solve(shop, "fast", threads=1):
        result = goap.reschedule(shop, first.plan, shop.clock.moment(minute), threads=1)
        assert (result.status, result.cost, result.rows("changes")) == ("optimal", 0, [])
