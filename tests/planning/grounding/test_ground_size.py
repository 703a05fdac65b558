"""Grounding does no more than the problem needs."""

import goap
from goap import Action


def test_parameters_are_joined_and_never_multiplied_out():
    """The cross product has 2,000 ** 4 bindings."""
    path = ["road[a, b]", "road[b, c]", "road[c, d]"]
    problem = (
        goap.Builder("hops")
        .type("town", range(2000))
        .state("at[town]", "bool")
        .state("road[town, town]", "bool")
        .action(
            "hop",
            params=dict.fromkeys("abcd", "town"),
            pre=["at[a]", *path],
            effect=["not at[a]", "at[d]"],
        )
        .init({"at[0]": True, "road": [(n, n + 1) for n in range(1999)]})
        .goal("at[1998]")
        .build()
    )
    result = goap.solve(problem, "fast")
    assert (result.cost, result.stats.ground_actions) == (666, 666)


def test_irrelevant_and_unreachable_actions_are_dropped():
    chain = [Action(f"step{n}", pre=f"done{n}", effect=f"done{n + 1}") for n in range(12)]
    noise = [Action(f"noise{n}", effect=f"flag{n}") for n in range(18)]
    shortcut = Action("shortcut", pre="never", effect="done12")
    state = {"done0": True, "never": False} | {f"flag{n}": False for n in range(18)}
    problem = goap.define(state=state, goal="done12", actions=[*noise, shortcut, *chain])
    result = goap.solve(problem, "optimal", heuristic="blind")
    assert (result.cost, result.stats.ground_actions, result.stats.expanded) == (12, 12, 12)


def test_an_action_that_only_a_constraint_needs_is_kept():
    actions = [Action("back_up", effect="saved"), Action("drop", effect="dropped")]
    problem = goap.define(
        state={}, goal="dropped", actions=actions, constraints={"safe": "saved or not dropped"}
    )
    assert [step.action for step in goap.solve(problem).plan] == ["back_up", "drop"]
