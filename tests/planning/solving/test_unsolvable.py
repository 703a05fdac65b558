import goap
from goap import Action
from tests.support.files import CASES

ACTIONS = [
    Action("buy_axe", pre="gold >= 5", effect=["axe", "gold -= 5"]),
    Action("buy_rope", pre="gold >= 5", effect=["rope", "gold -= 5"]),
    Action("fly", pre="wings", effect="airborne"),
]


def why(goal, **constraints):
    state = {"gold": 8, "wings": False}
    result = goap.solve(
        goap.define(state=state, goal=goal, actions=ACTIONS, constraints=constraints)
    )
    assert (result.status, result.plan, result.lower_bound) == ("unsolvable", None, None)
    return result.explanation


def test_only_the_unreachable_goal_is_named():
    assert why(["axe", "airborne"]) == "no sequence of steps can achieve the goal `airborne`"


def test_goals_that_exclude_each_other_are_named_together():
    assert why(["axe", "rope"]).endswith("the goals `axe`, `rope` together")


def test_only_the_constraint_in_the_way_is_named():
    explanation = why("axe", reserve="gold >= 4", tidy="not rope")
    assert "reserve" in explanation
    assert "tidy" not in explanation


def test_a_constraint_is_not_blamed_where_dropping_it_would_not_help():
    assert "reserve" not in why(["axe", "rope"], reserve="gold >= 4")


def test_a_constraint_broken_at_the_start_is_named_even_if_the_goal_holds():
    assert "in the initial state, constraint 'rich' is broken" in why("true", rich="gold > 100")


def test_the_reference_example():
    result = goap.solve(goap.load(CASES / "rollout-too-strict.yaml"))
    assert "without breaking constraint 'capacity'" in result.explanation
