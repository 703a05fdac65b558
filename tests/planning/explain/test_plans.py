import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from goap import Action
from tests.support.files import ROLLOUT, ROLLOUT_PLAN, ROOT, run
from tests.support.switchboards import SWITCHES, boards, contains, holds


def links(problem, plan):
    return [(it.source, it.target, it.kind, it.change) for it in goap.explain(problem, plan).links]


def test_links_reach_preconditions_constraints_and_the_goal():
    assert links(goap.load(ROLLOUT), ROLLOUT_PLAN)[:5] == [
        (1, 2, "precondition", "not serving[web1]"),
        (1, 3, "precondition", "not serving[web1]"),
        (2, None, "goal", "runs[web1] = v2"),
        (3, 4, "constraint", "serving[web1]"),
        (3, None, "goal", "serving[web1]"),
    ]


def test_links_reach_effects_costs_and_sums_and_leave_out_a_needless_step():
    actions = [
        Action("sharpen", effect="sharp"),
        Action("oil", effect="oiled"),
        Action("hum", effect="happy"),
        Action("chop", effect="wood += 2 if sharp else 1", cost="1 if oiled else 5"),
    ]
    problem = goap.define(state={"wood": 0}, goal="wood >= 4", actions=actions)
    assert links(problem, ["sharpen", "oil", "hum", "chop", "chop"]) == [
        (1, 4, "effect", "sharp"),
        (1, 5, "effect", "sharp"),
        (2, 4, "cost", "oiled"),
        (2, 5, "cost", "oiled"),
        (4, None, "goal", "wood += 2"),
        (5, None, "goal", "wood += 2"),
    ]


def test_a_step_that_only_a_constraint_needs_is_linked_to_it():
    why = goap.explain(goap.load(ROOT / "domains" / "rolling-upgrade.yaml"))
    assert "(migrate): `migrated` for `schema first` at step" in str(why)


@given(boards(solvable=True))
def test_swaps_are_just_the_neighbours_that_leave_a_plan(board):
    problem = board.problem()
    why = goap.explain(problem, time_limit=None)
    steps = list(why.plan)
    expected = [
        (n + 1, n + 2)
        for n in range(len(steps) - 1)
        if steps[n] != steps[n + 1]
        and goap.verify(problem, [*steps[:n], steps[n + 1], steps[n], *steps[n + 2 :]])
    ]
    assert list(why.swaps) == expected


@given(boards(solvable=True), st.booleans())
def test_the_cheapest_plans_are_those_of_exhaustive_search(board, detours):
    found = goap.alternatives(board.problem(), 3, detours=detours, time_limit=None)
    bags = [tuple(sorted(step.action for step in result.plan)) for result in found]
    plans = board.plans(found[-1].cost + 2)
    assert found.is_proven
    assert [plans[bag] for bag in bags] == [result.cost for result in found]
    assert [it.status == "optimal" for it in found] == [
        it.cost == min(plans.values()) for it in found
    ]
    assert len(set(bags)) == len(bags)
    for bag, cost in plans.items():
        is_a_detour = not detours and any(contains(bag, other) for other in bags)
        assert bag in bags or is_a_detour or (len(found) == 3 and cost >= found[-1].cost)


@given(boards(solvable=True))
def test_why_not_gives_the_best_plan_with_the_step(board):
    contrast = goap.why_not(board.problem(), "act0", time_limit=None)
    plans = board.plans(contrast.cost or 9)
    costs = [cost for bag, cost in plans.items() if "act0" in bag]
    assert contrast.cost == min(costs, default=None)
    assert contrast.status == ("optimal" if costs else "unsolvable")
    if costs:
        assert contrast.extra_cost == min(costs) - min(plans.values())


def test_why_not_names_what_the_step_conflicts_with():
    problem = goap.Builder("tight").include(ROLLOUT).init({"budget": 20}).build()
    assert goap.why_not(problem, "(upgrade web3)").explanation == (
        "no plan takes (upgrade web3): it conflicts with goal `runs[web1] == v2` "
        "and goal `runs[web2] == v2`"
    )


@given(boards(), st.dictionaries(st.sampled_from(SWITCHES), st.integers(0, 6), min_size=1))
def test_soft_goals_are_met_just_where_that_is_cheaper(board, worths):
    builder = board.builder()
    for switch, worth in worths.items():
        builder.soft_goal(f"have {switch}", switch, worth)
    totals = [
        cost + sum(worth for switch, worth in worths.items() if switch not in state[0])
        for state, cost in board.distances(by_cost=True).items()
        if holds(board.goals, state)
    ]
    result = goap.solve(builder.build())
    assert (result.status, result.cost) == (
        ("optimal", min(totals)) if totals else ("unsolvable", None)
    )
    if result:
        own = sum(board.actions[step.action][3] for step in result.plan)
        assert own + sum(worths[name[-1]] for name in result.missed) == result.cost
        assert goap.verify(builder.build(), result.plan).cost == result.cost


def test_goals_are_ranked_by_value_less_cost():
    values = {"budget == 5": 99, "runs[web1] == v2": 10, "not serving[web1]": 6}
    ranked = goap.rank_goals(goap.load(ROLLOUT), values)
    assert [(rank.goal, rank.net, rank.result.status) for rank in ranked] == [
        ("not serving[web1]", 5, "optimal"),
        ("runs[web1] == v2", 4, "optimal"),
        ("budget == 5", None, "unsolvable"),
    ]


def test_the_command_answers_in_json_and_keeps_its_text_a_plan(tmp_path):
    asks = "plan", ROLLOUT, "--why", "--why-not", "(upgrade web3)", "--plans", "2"
    answer = json.loads(run(*asks, "--json").stdout)
    assert answer["why"]["links"][0]["target"] == 2
    assert (answer["why_not"]["cost"], answer["why_not"]["extra_cost"]) == (21, 7)
    assert [plan["cost"] for plan in answer["alternatives"]["plans"]] == [14]
    (tmp_path / "a.plan").write_text(run(*asks).stdout)
    assert goap.verify(goap.load(ROLLOUT), tmp_path / "a.plan").cost == 14


def test_a_schedule_says_what_held_up_a_late_order():
    builder = goap.ShopBuilder(objective="tardiness").order("A", [("saw", 20)], due=20, weight=9)
    why = goap.explain(builder.order("B", [("saw", 10)], due=15).build())
    assert why.delays == ("order B is 15 late: held up by saw for 20, most of all behind A",)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda problem: goap.explain(problem, ["(restore web1)"]), "the plan is not valid"),
        (lambda problem: goap.why_not(problem, "(drain web9)"), "unknown replica 'web9'"),
        (lambda problem: goap.alternatives(problem, 0), "at least 1"),
        (lambda problem: goap.rank_goals(problem, {"budget > 0": "much"}), "not a finite number"),
        (lambda problem: goap.explain(problem, time_limit=-1), "the time limit"),
    ],
)
def test_a_bad_question_is_refused(call, message):
    with pytest.raises(goap.InputError, match=message):
        call(goap.load(ROLLOUT))


@pytest.mark.parametrize("wish", ["parked == home", lambda state: state.get("parked") == "home"])
@pytest.mark.parametrize(("worth", "cost", "missed"), [(5, 2, ()), (0.5, 1.5, ("car",))])
def test_a_soft_goal_on_unset_state_is_just_not_met(wish, worth, cost, missed):
    builder = goap.Builder("day").action("work", effect="done").goal("done")
    builder.action("park", effect={"parked": "home"}).soft_goal("car", wish, worth)
    result = goap.solve(builder.build())
    assert (result.status, result.cost, result.missed) == ("optimal", cost, missed)
