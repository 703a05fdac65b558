"""No name that a question adds to a problem shows in an answer."""

import json
import re
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap import Action, testing
from goap.core.frozen import FrozenDict
from goap.planning.model.problem import SoftGoal
from tests.support.random_domains import cases

INTERNAL = re.compile(r"\0|x00|u0000|[`'](taken|seen`|too soon|strays|(count|cap|paid|forgo) )")

DOOR = [
    Action("climb", effect="inside"),
    Action("unlock", pre="has_key", effect="inside"),
    Action("forge", pre="hot", effect="has_key"),
    Action("smash", effect=["inside", "broken"]),
]


def door():
    rules = {"whole": "not broken"}
    return goap.define(state={"hot": False}, goal="inside", actions=DOOR, constraints=rules)


def test_check_says_why_an_action_never_fires():
    said = [finding.message for finding in goap.check(door()) if finding.rule == "never-fires"]
    assert said == [
        "`unlock` can never fire: (unlock) needs `has_key`, which takes (forge), which needs "
        "`hot`, which no possible step provides",
        "`forge` can never fire: (forge) needs `hot`, which no possible step provides",
        "`smash` can never fire: it conflicts with constraint `whole`",
    ]


def test_why_not_says_what_a_step_needs():
    assert goap.why_not(door(), "forge").explanation == (
        "no plan takes (forge): (forge) needs `hot`, which no possible step provides"
    )


def test_a_callable_that_misreads_the_state_is_offered_only_its_names():
    builder = goap.Builder("wish").action("go", pre=lambda state: state["elsewhere"], effect="here")
    problem = builder.soft_goal("arrive", "here", 5).build()
    for ask in goap.solve, goap.alternatives, lambda problem: goap.why_not(problem, "go"):
        with pytest.raises(goap.InputError, match="expected one of: here") as caught:
            ask(problem)
        assert not INTERNAL.search(str(caught.value))


def texts_of(ask):
    try:
        answer = ask()
    except testing.PropertyError as error:
        answer = error.outcome
    except goap.InputError as error:
        return [str(error)]
    page = getattr(answer, "_repr_html_", str)()
    return [str(answer), repr(answer), json.dumps(answer.to_dict(), default=str), page or ""]


@settings(max_examples=settings().max_examples // 8)
@given(cases(), st.integers(0, 2**32).map(Random))
def test_over_random_domains(case, random):
    wishes = {"wish": SoftGoal("wish", case.problem.goal, 2)}
    problem = replace(case.problem, soft_goals=FrozenDict(random.choice([wishes, {}])))
    first, then = random.sample(list(problem.actions), 2)
    for ask in (
        lambda: goap.solve(problem),
        lambda: goap.check(problem, time_limit=1),
        lambda: goap.explain(problem, time_limit=1),
        lambda: goap.why_not(problem, then, time_limit=1),
        lambda: goap.alternatives(problem, 2, detours=True, time_limit=1),
        lambda: testing.check_order(problem, first, then, time_limit=1),
        lambda: goap.Planner(problem).plan({"heavy[a]": True}),
    ):
        for text in texts_of(ask):
            assert not INTERNAL.search(text), text
