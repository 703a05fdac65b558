"""Each search, bound and pruning rule that joins only a long solve, alone against brute force."""

from math import inf
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import goap
from goap.core.runtime.meter import Meter
from goap.planning.grounding import ground, hoisting
from goap.planning.grounding.trends import Trends
from goap.planning.heuristics.goal_sum import GoalSum
from goap.planning.heuristics.operator_counting import counting_program
from goap.planning.heuristics.pdb.dead_ends import without_dead_ends
from goap.planning.search.beam import BeamSearch
from goap.planning.search.dominance import Dominance
from goap.planning.search.local.annealing import PlanAnnealing
from goap.planning.search.local.groups import OperatorGroups, can_group
from goap.planning.search.neighbourhood import NeighbourhoodSearch
from goap.planning.search.refinement import PlanRefinement
from goap.planning.search.registry import SATISFICING_SEARCHES, by_width
from goap.planning.search.space import StateSpace
from goap.planning.search.uniform_cost import UniformCost
from goap.planning.solving import satisficing, solver
from goap.planning.solving.integer_programs import lower_bound
from tests.support.brute_force import StateSpace as BruteForce
from tests.support.random_domains import Case, cases
from tests.support.sequences import round_on_a_line, sequence_case

randoms = st.integers(0, 2**32).map(Random)


def tokens(random):
    """STRIPS with many one-way steps, and now and then a conditional effect."""
    names = [[f"t{n}_{at}" for at in range(3)] for n in range(3)]
    actions = []
    for number in range(random.randint(7, 13)):
        own, other = random.sample(names, 2)
        (old, new), (this, that) = random.sample(own, 2), random.sample(other, 2)
        pre, effect = [old], [f"not {old}", new]
        pre += random.choice([[], [], [this], [f"not {that}"]])
        effect += random.choice(
            [[], [], [], [f"not {this}"], [f"not {this}", that], [{"if": this, "do": that}]]
        )
        actions.append(goap.Action(f"a{number}", pre=pre, effect=effect, cost=random.randint(0, 4)))
    state = {name: name.endswith("_0") for own in names for name in own}
    problem = goap.define(state=state, goal=[own[-1] for own in names[:2]], actions=actions)
    space = BruteForce(problem, limit=600)
    return Case(problem, space, space.distances(problem.goal), "")


every_kind = st.one_of(cases(), randoms.map(sequence_case), randoms.map(tokens))


class Bench:
    def __init__(self, case):
        assume(not case.space.has_undefined)
        self.case, self.meter = case, Meter(inf)
        # Half the time as a large task is ground, with tables that the search looks up.
        with patch.object(hoisting, "MOST_FORMULAS", len(case.space.edges) % 2 * 1000):
            self.grounded = ground(case.problem, self.meter)
        self.task = self.grounded.task
        self.space = StateSpace(self.task, self.meter)

    def costs(self, search, work=2**50):
        """Of the plans that it finds, by the verifier."""
        costs = []
        while search.work < work and (plan := search.run(work)) is not None:
            verdict = goap.verify(self.case.problem, self.grounded.steps(plan))
            assert verdict.valid, verdict
            costs.append(verdict.exact_cost)
        return costs

    def is_exact(self):
        """Whether the search's units hold every cost."""
        units = self.grounded.units
        return all(units.join(*units.split(cost)) == cost for _, _, cost in self.case.space.edges)


@given(every_kind)
def test_beam_search_with_dominance_proves_the_optimum(case):
    bench = Bench(case)
    trends = Trends(bench.task, bench.meter)
    search, bounds, costs = BeamSearch(GoalSum(bench.space, trends), trends), [], []
    while not search.exhausted:
        costs += bench.costs(search, search.work + 300)
        bounds.append(bench.grounded.units.join(*search.lower_bound()))
    assert bool(costs) == (case.optimum is not None)
    if costs:
        assert max(bounds) <= case.optimum
        assert min(costs) == case.optimum or not bench.is_exact()


@given(every_kind, st.sampled_from([by_width, *SATISFICING_SEARCHES.values()]), st.booleans())
def test_a_greedy_search_loses_no_plan_to_dominance_and_proves_nothing_on_a_guess(
    case, build, guesses
):
    bench = Bench(case)
    trends, search = Trends(bench.task, bench.meter), build(bench.space)
    better = trends.likely_preferences() if guesses else trends.preferences()
    search.dominance = Dominance(bench.space, better, counts_cost=False)
    plan = search.run(10**9)
    assert plan is None or goap.verify(case.problem, bench.grounded.steps(plan)).valid
    assert (plan is None) == (case.optimum is None) or (guesses and not search.exhausted)


def test_a_wrong_guess_at_what_is_better_is_no_proof():
    actions = [
        goap.Action("spill", pre="fuel >= 1", effect="fuel -= 1"),
        goap.Action("burn", pre="fuel >= 2", effect="fuel -= 2"),
        goap.Action("clean_tank", pre="fuel <= 0", effect=["clean", "fuel += 1"]),
    ]
    problem = goap.define(state={"fuel": 3, "clean": False}, goal="clean", actions=actions)
    task = ground(problem, meter := Meter(inf)).task
    search = by_width(space := StateSpace(task, meter))
    search.dominance = Dominance(space, Trends(task, meter).likely_preferences(), counts_cost=False)
    assert (search.run(10**7), search.exhausted) == (None, False)
    with patch.object(satisficing, "WORK_BEFORE_VARIANTS", 0):
        assert goap.solve(problem).cost == 3


def test_dominance_and_lost_goals_are_derived_from_the_domain():
    builder = goap.Builder("day").type("job", ["a", "b"]).state("done[job]", "bool")
    builder.state("clock", "int").state("fuel", "int").state("dial", "int")
    builder.action(
        "do",
        params={"j": "job"},
        pre=["clock <= 8", "fuel >= 2", "dial != 2"],
        effect=["done[j]", "clock = max(clock, 3) + 1", "fuel -= 2", "dial += 1"],
    )
    problem = builder.init({"clock": 9, "fuel": 9, "dial": 0}).goal("done[a]").build()
    grounded = ground(problem, meter := Meter(inf))
    trends, layout = Trends(grounded.task, meter), grounded.layout
    words = {name: layout.number_word[n] for (name, _), n in layout.variables.numbers.items()}

    def named(numbers):
        return {name for name, word in words.items() if numbers >> word & 1}

    assert list(map(named, trends.preferences())) == [{"clock"}, {"fuel"}]
    assert (named(trends.never_fall), named(trends.never_rise)) == ({"clock", "dial"}, {"fuel"})
    assert GoalSum(StateSpace(grounded.task, meter), trends).at_start() is None


@given(every_kind)
def test_counting_operators_never_bounds_above_the_optimum(case):
    assume(case.optimum is not None)
    bench = Bench(case)
    ticks = lower_bound(counting_program(bench.task, bench.meter), 60, bench.meter)
    assert bench.grounded.units.join(ticks, 0) <= case.optimum


@given(every_kind)
def test_width_search_finds_a_plan_or_runs_out_of_states(case):
    bench = Bench(case)
    search = by_width(bench.space)
    plan = search.run(2**50)
    assert search.exhausted == (plan is None) == (case.optimum is None)
    assert plan is None or goap.verify(case.problem, bench.grounded.steps(plan)).valid


@given(every_kind)
def test_dropping_the_operators_of_dead_ends_keeps_the_optimum(case):
    bench = Bench(case)
    pruned = without_dead_ends(bench.task, bench.meter) or bench.task
    space = StateSpace(pruned, bench.meter)
    assert bench.costs(UniformCost(space))[-1:] == bench.costs(UniformCost(bench.space))[-1:]
    has_plan = SATISFICING_SEARCHES["lookahead"](space).run(2**50) is not None
    assert has_plan == (case.optimum is not None)


def test_a_step_that_cuts_off_the_goal_is_found_though_the_relaxation_recovers():
    actions = [
        goap.Action("enter", pre=["outside", "bare"], effect=["not outside", "inside"]),
        goap.Action("leave", pre=["inside", "bare"], effect=["not inside", "outside"]),
        goap.Action("fetch", pre="inside", effect="fetched"),
        goap.Action("paint_from_inside", pre=["inside", "bare"], effect=["not bare", "painted"]),
        goap.Action("paint_from_outside", pre=["outside", "bare"], effect=["not bare", "painted"]),
    ]
    state = {"outside": True, "bare": True, "inside": False, "fetched": False, "painted": False}
    problem = goap.define(state=state, goal=["outside", "fetched", "painted"], actions=actions)
    grounded = ground(problem, meter := Meter(inf))
    dropped = (without_dead_ends(grounded.task, meter).guard == 0).nonzero()[0]
    assert [step.action for step in grounded.steps(dropped)] == ["paint_from_inside"]


@given(every_kind, st.booleans())
def test_local_search_gives_only_valid_plans_and_ever_cheaper(case, adopts):
    bench = Bench(case)
    assume(can_group(bench.task))
    first = SATISFICING_SEARCHES["lookahead"](bench.space).run(2**50)
    searches = [PlanAnnealing(bench.space, OperatorGroups(bench.task, bench.meter), 0)]
    if first is not None and adopts:
        searches.append(NeighbourhoodSearch(bench.space))
        for search in searches:
            search.adopt(first)
    for search in searches:
        costs = bench.costs(search, 400_000)
        assert costs == sorted(set(costs), reverse=True)
    if len(searches) > 1 and bench.is_exact() and first and not bench.grounded.callbacks.calls:
        assert costs[-1] == case.optimum


@given(every_kind, randoms)
def test_refining_a_plan_with_random_detours_gives_one_that_is_no_dearer(case, random):
    bench = Bench(case)
    assume(case.optimum is not None and not bench.grounded.callbacks.calls)
    plan = SATISFICING_SEARCHES["type-based"](bench.space).run(2**50)
    for _ in range(60):
        at = random.randint(0, len(plan))
        more = random.choices(range(len(bench.task.guard) or 1), k=random.randint(1, 2))
        longer = plan[:at] + more * bool(len(bench.task.guard)) + plan[at:]
        if goap.verify(case.problem, bench.grounded.steps(longer)):
            plan = longer
    refined = PlanRefinement(bench.space).refine(plan, 2**50)
    before, after = (goap.verify(case.problem, bench.grounded.steps(it)) for it in (plan, refined))
    assert after.valid
    assert after.exact_cost <= before.exact_cost or not bench.is_exact()


def test_refining_takes_two_wandering_robots_straight_to_their_work():
    builder = goap.Builder("aisle").type("robot", ["a", "b"])
    builder.state("x[robot]", "int").state("done[robot]", "bool").init({"x[a]": 0, "x[b]": 0})
    builder.action("left", params={"r": "robot"}, effect="x[r] -= 1")
    builder.action("right", params={"r": "robot"}, effect="x[r] += 1")
    builder.action("work", params={"r": "robot"}, pre="x[r] == 2", effect="done[r]")
    grounded = ground(builder.goal("done[a] and done[b]").build(), meter := Meter(inf))
    numbers = {str(step): n for n, step in enumerate(grounded.steps(range(6)))}
    moves = ["left", *["right"] * 4, "left", "work", "left"]
    plan = [numbers[f"({move} {robot})"] for move in moves for robot in "ab"]
    refined = PlanRefinement(StateSpace(grounded.task, meter)).refine(plan, 10**6)
    assert [step.action for step in grounded.steps(refined)] == ["right", "right", "work"] * 2


@given(randoms)
def test_annealing_alone_finds_the_best_round(random):
    problem, optimum = round_on_a_line(12, random)
    grounded = ground(problem, meter := Meter(inf))
    search = PlanAnnealing(
        StateSpace(grounded.task, meter), OperatorGroups(grounded.task, meter), 0
    )
    cost = inf
    while cost > optimum and (plan := search.run(20_000_000)):
        cost = goap.verify(problem, grounded.steps(plan)).cost
    assert cost == optimum


@given(randoms)
def test_a_search_without_grounding_agrees(random):
    builder = goap.Builder("ties").type("atom", list("abc")).state("tied[atom, atom]", "bool")
    builder.state("heavy[atom]", "bool").init({"heavy[a]": True, "tied[a, b]": True})
    literals = [f"{no}tied[{x}, {y}]" for no in ("", "", "not ") for x, y in ("xy", "yz", "za")]
    for number in range(2):
        pre = random.sample(["x != y", "heavy[z]", "not heavy[y]", *literals], 2)
        effect = [
            f"tied[{random.choice('yz')}, x]",
            random.choice(["not tied[x, y]", "not tied[z, z]"]),
        ]
        builder.action(f"act{number}", params=dict.fromkeys("xyz", "atom"), pre=pre, effect=effect)
    problem = builder.goal(["tied[c, a]", random.choice(["not tied[a, b]", "tied[b, c]"])]).build()
    expected = goap.solve(problem, "optimal")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "CELLS_BEFORE_LIFTING", -1)
        fast, best = goap.solve(problem, "fast"), goap.solve(problem)
    assert (best.status, best.cost) == (expected.status, expected.cost)
    assert (bool(fast), bool(fast) and fast.stats.ground_actions) == (bool(expected), 0)


def test_a_beam_that_doubles_a_number_until_it_overflows_is_only_cut_there():
    actions = [goap.Action("double", effect="money = money * 2", cost=1)]
    actions += [goap.Action("work", effect="count += 1", cost=40)]
    goal = ["count >= 2", "money >= 4"]
    grounded = ground(
        goap.define(state={"money": 1, "count": 0}, goal=goal, actions=actions), meter := Meter(inf)
    )
    trends = Trends(grounded.task, meter)
    search = BeamSearch(GoalSum(StateSpace(grounded.task, meter), trends), trends)
    plans = list(iter(lambda: search.run(3_000_000), None))
    assert (len(plans[-1]), search.exhausted) == (4, False)


def test_a_plan_found_without_grounding_may_have_an_undefined_cost(tmp_path, monkeypatch):
    (path := tmp_path / "task.pddl").write_text("""
    (define (domain d) (:predicates (at ?a)) (:functions (km ?a ?b) (total-cost))
      (:action go :parameters (?a ?b) :precondition (at ?a)
        :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (km ?a ?b)))))
    (define (problem p) (:domain d) (:objects a b c) (:init (at a) (= (km a b) 1) (= (km b c) 1))
      (:goal (at c)) (:metric minimize (total-cost)))""")
    monkeypatch.setattr(solver, "CELLS_BEFORE_LIFTING", 0)
    assert goap.solve(goap.load(path), "fast").cost == 2


def test_a_large_number_beside_a_fine_one_does_not_overflow():
    actions = [goap.Action("go", pre="max(x, 0.001) > 5", effect=["done", "x += 1"])]
    assert goap.solve(goap.define(state={"x": 10**16, "done": False}, goal="done", actions=actions))


def test_a_jump_does_not_pass_over_a_state_that_breaks_a_constraint():
    actions = [goap.Action("step", pre="n < 9", effect="n += 1")]
    problem = goap.define(
        state={"n": 0}, goal="n == 9", actions=actions, constraints={"gap": "n != 1"}
    )
    search = by_width(StateSpace(ground(problem, meter := Meter(inf)).task, meter))
    assert (search.run(2**50), search.exhausted) == (None, True)


def test_annealing_meets_a_quota_with_several_steps_in_place_of_one():
    sizes = {"whole": (8, 30), **{f"part{n}": (1, 3) for n in range(8)}}
    actions = [
        goap.Action(
            name, pre=f"not has_{name}", effect=[f"has_{name}", f"got += {size}"], cost=cost
        )
        for name, (size, cost) in sizes.items()
    ]
    state = {"got": 0} | {f"has_{name}": False for name in sizes}
    problem = goap.define(state=state, goal="got >= 8", actions=actions)
    task = (grounded := ground(problem, meter := Meter(inf))).task
    search = PlanAnnealing(StateSpace(task, meter), OperatorGroups(task, meter), 0)
    search.adopt([0])
    assert goap.verify(problem, grounded.steps(search.run(3_000_000))).cost == 24
