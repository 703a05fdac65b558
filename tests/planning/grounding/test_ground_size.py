"""Grounding does no more than the problem needs."""

from math import inf
from unittest.mock import patch

import goap
from goap import Action
from goap.core.runtime.meter import Meter
from goap.planning.grounding import ground
from goap.planning.grounding.quantifiers import Enumerator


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


def test_a_sum_that_reads_no_parameter_is_ground_once():
    builder = goap.Builder("latency").type("place", range(12)).state("seen[place]", "bool")
    cost = "sum(not seen[p] for p in place) + (a == b)"
    builder.action("visit", params={"a": "place", "b": "place"}, effect="seen[b]", cost=cost)
    problem = builder.goal("all(seen[p] for p in place)").build()
    with patch.object(Enumerator, "extend", autospec=True, side_effect=Enumerator.extend) as loops:
        ground(problem, Meter(inf))
    assert loops.call_count == 2


def test_the_comparisons_of_a_clock_that_many_steps_set_share_their_achievers():
    places = range(60)
    builder = goap.Builder("round").type("place", places).state("seen[place]", "bool")
    builder.state("clock", "int").state("due[place, place]", "int")
    builder.init({f"due[{a}, {b}]": 60 * a + b for a in places for b in places} | {"clock": 0})
    effect = ["seen[b]", "clock = due[a, b]"]
    builder.action(
        "go", params={"a": "place", "b": "place"}, pre="clock <= due[b, a]", effect=effect
    )
    task = ground(builder.goal("all(seen[p] for p in place)").build(), Meter(inf)).task
    assert len(task.relaxation.owner) < 150_000
