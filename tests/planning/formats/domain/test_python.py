import dataclasses
import enum
import functools
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import goap
from goap import Action, Builder, define

ROLLOUT = Path(__file__).parents[3] / "data" / "cases" / "rollout.yaml"


def towns():
    return (
        Builder("towns")
        .type("town", ["a", "b"])
        .state("km[town, town]", "number")
        .state("open[town]", "bool")
        .goal(True)
    )


def test_a_builder_makes_the_problem_that_the_file_does():
    replica = {"r": "replica"}
    built = (
        Builder("rollout")
        .goal("all(serving[r] and runs[r] == v2 for r in replica)")
        .type("replica", (f"web{n}" for n in (1, 2)))
        .objects("replica", ["web3"])
        .type("version", {"v2", "v1"})
        .state("serving[replica]", "bool")
        .state("runs[replica]", "version")
        .state("budget", "int")
        .action("drain", params=replica, pre="serving[r]", effect="not serving[r]")
        .action(
            "upgrade",
            params=replica,
            pre=[{"serving[r]": False}, "budget >= 10"],
            effect=[{("runs", "r"): "v2"}, "budget -= 10"],
            cost=5,
        )
        .action("restore", params=replica, pre="not serving[r]", effect="serving[r]")
        .constraint("capacity", "sum(serving[r] for r in replica) >= 2")
        .init({"serving": True, "runs": "v1", ("runs", "web3"): "v2", "budget": 30})
        .build()
    )
    assert built == goap.load(ROLLOUT)


def test_a_builder_extends_a_file_and_builds_again():
    builder = Builder("what if").init({"budget": 10}).include(ROLLOUT)
    first = builder.derived("spare", "budget - 5").build()
    second = builder.init({"budget": 5}).goal("spare == 0").build()
    assert (first.name, first.state["budget"].default) == ("what if", 10)
    assert goap.verify(second, []).valid


@pytest.mark.parametrize(
    "km",
    [
        {("a", "b"): 0.1, ("b", "a"): np.int64(2)},
        {"a": {"b": Decimal("0.1")}, np.str_("b"): {"a": Fraction(2)}},
        zip("ab", "ba", [0.1, 2], strict=True),
        np.array([[0, 0.1], [2, 0]], dtype=np.float32),
    ],
)
def test_tables_from_python_values(km):
    table = towns().init({"km": km}).build().state["km"]
    assert (table.initial(("a", "b")), table.initial(("b", "a"))) == (Fraction(1, 10), 2)


@pytest.mark.parametrize("truths", [{"b"}, [("b",)], np.array([False, True]), {"b": np.True_}])
def test_true_entries_from_python_values(truths):
    table = towns().init({"open": truths}).build().state["open"]
    assert (table.initial(("a",)), table.initial(("b",))) == (False, True)


def test_a_table_from_a_csv_file(write):
    path = write("km.csv", "from,to,km\na,b,3\n")
    assert towns().init({"km": {"csv": path}}).build().state["km"].entries == {("a", "b"): 3}


def test_enums_and_ranges_name_objects():
    colour = enum.Enum("colour", ["red", "blue"])
    problem = towns().type("colour", colour).type("floor", range(2), extends="colour").build()
    assert problem.types["colour"].objects == ("red", "blue", "0", "1")


def test_an_action_is_a_snapshot():
    effect = {"done": True}
    action = Action("go", effect=effect, cost=0.1 + 0.2)
    effect["done"] = False
    assert goap.verify(define(state={}, actions=[action], goal="done"), ["go"]).cost == 0.3
    assert {action} == {Action("go", effect={"done": True}, cost=0.1 + 0.2)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        action.cost = 2


def test_callables_get_the_parameters_that_they_name_and_are_guarded():
    calls = []

    def allowed(state, to, limit=3):
        calls.append(to)
        return state["km", "a", to] <= limit

    def fare(rate, state, **params):
        return rate * state["km", params["start"], params["to"]]

    problem = (
        towns()
        .init({"km": 2, "open": ["b"]})
        .action(
            "go",
            params={"start": "town", "to": "town"},
            pre=[allowed, "open[to]"],
            cost=functools.partial(fare, 1.5),
        )
        .build()
    )
    assert goap.verify(problem, ["go a b"]).cost == 3
    assert not goap.verify(problem, ["go b a"]).valid
    assert calls == ["b"]


def test_callables_in_constraints_and_goals():
    problem = define(
        state={"n": 0},
        actions=[Action("up", effect="n += 1")],
        constraints={"small": lambda state: state["n"] < 3},
        goal=lambda state: state["n"] % 2 == 1,
    )
    assert goap.verify(problem, ["up"]).valid
    assert goap.verify(problem, ["up"] * 3).failure.constraint == "small"


def endless():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"pre": lambda state, twon: True}, "did you mean 'town'"),
        ({"pre": lambda: True}, "state as its first argument"),
        ({"pre": lambda town: True}, "'town' names a parameter"),
        ({"pre": {"open[town]": lambda value: value}}, "expected one value"),
        ({"pre": ["open[town]", "opne[town]"]}, "did you mean 'open'? (in `opne[town]`)"),
        ({"pre": endless()}, "contain itself"),
        ({"effect": lambda state: state}, "expected an effect"),
        ({"effect": {"if": lambda state: True, "do": "open[a]"}}, "cannot be a callable"),
        ({"cost": float("nan")}, "not a finite number"),
        ({"cost": -1}, "negative"),
        ({"cost": object()}, "type object"),
        ({"params": ["town"]}, "must be a mapping"),
    ],
)
def test_mistakes_name_their_path(fields, cause):
    with pytest.raises(goap.InputError) as caught:
        towns().action("go", **{"params": {"town": "town"}, **fields}).build()
    assert cause in caught.value.reason
    assert caught.value.place.path == f"actions.go.{next(iter(fields))}"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: define(state=[], actions=[], goal=True), "state: expected a dict"),
        (lambda: define(state={"x": None}, actions=[], goal=True), "state.x: 'x' needs a value"),
        (lambda: define(state={"bag": ["axe"]}, actions=[], goal=True), "state.bag: "),
        (lambda: define(state={}, actions=[{}], goal=True), "expected a goap.Action"),
        (lambda: define(state={}, actions=[Action("a")] * 2, goal=True), "given twice"),
        (lambda: define(state={}, actions=[], goal=None), "no goal"),
        (lambda: towns().init({"km": np.zeros((2, 3))}).build(), r"shape \(2, 2\)"),
        (lambda: towns().type("van", "v1").build(), "a list of the objects"),
        (lambda: towns().state("fuel", int).build(), "bool, int, number"),
        (lambda: towns().action("a").action("a").build(), "given twice"),
    ],
)
def test_mistakes_in_a_definition(make, message):
    with pytest.raises(goap.InputError, match=message):
        make()
