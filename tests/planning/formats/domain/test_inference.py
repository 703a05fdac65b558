import pytest

import goap
from goap import Action, define


def shapes(problem):
    return {name: (*table.subscripts, table.type) for name, table in problem.state.items()}


def test_types_come_from_init_and_effects(load):
    problem = load("""
        actions:
          go: {effect: [done, spent = fuel / 2, copy = done, location = shop, mood = happy]}
        init: {fuel: 3, location: home}
        goal: location == shop and mood == happy and spent == 1.5 and not copy
    """)
    assert {name: (table.type, table.default) for name, table in problem.state.items()} == {
        "fuel": ("number", 3),
        "location": ("text", "home"),
        "done": ("bool", False),
        "spent": ("number", None),
        "copy": ("bool", False),
        "mood": ("text", None),
    }
    assert goap.verify(problem, ["go"]).valid


def test_subscripts_and_values_take_declared_types(load):
    problem = load("""
        types:
          place: [shop]
          depot: {extends: place, objects: [yard]}
          floor: [1, 2]
        actions:
          go:
            params: {to: place, f: floor}
            pre: road[at, to] and open[to]
            effect: ["at = to", "seen[to]", "lift = f"]
        init:
          at: yard
          lift: 1
          open: true
          road: [[yard, shop]]
          stock[yard]: 3
          lit[2]: true
        goal: seen[shop] and lit[lift]
    """)
    assert shapes(problem) == {
        "at": ("place",),
        "lift": ("floor",),
        "open": ("place", "bool"),
        "road": ("place", "place", "bool"),
        "stock": ("depot", "number"),
        "lit": ("floor", "bool"),
        "seen": ("place", "bool"),
    }
    assert goap.verify(problem, ["go shop 2"]).valid


@pytest.mark.parametrize(
    "room", ["living room", "web-1", "gold-mine", "axe", "if", "3", "it's", "a/b"]
)
def test_any_text_can_be_a_value(room):
    problem = define(
        state={"location": "home", "gold": 0, "axe": False},
        actions=[Action("go", pre={"location": "home"}, effect={"location": room})],
        goal={"location": room},
    )
    assert problem.types["text"].objects == ("home", room)
    assert goap.verify(problem, ["go"]).valid


def test_text_state_can_be_copied_and_compared():
    problem = define(
        state={"at": "home", "target": "shop", "rain": True},
        actions=[
            Action("go", effect={"at": "target", "was": "at"}),
            Action("hide", effect={"at": "cave if rain else 'open field'"}),
        ],
        goal=["at == target", {"was": "cave"}],
    )
    assert set(problem.types["text"].objects) == {"home", "shop", "cave", "open field"}
    assert goap.verify(problem, ["hide", "go"]).valid


def test_a_value_that_nothing_assigns_makes_a_goal_that_never_holds():
    problem = define(state={"location": "home"}, actions=[], goal={"location": "moon"})
    assert goap.verify(problem, []).failure.kind == "goal"


@pytest.mark.parametrize(
    ("known", "written"),
    [("key12", "key21"), ("key1", "key2"), ("door_a", "door_b"), ("up_to_down", "down_to_up")],
)
def test_names_of_a_series_are_not_typos(known, written):
    problem = define(state={known: False}, actions=[Action("go", effect=written)], goal=known)
    assert list(problem.state) == [known, written]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"effect": "has_aex"}, "'has_aex' is set but never read; did you mean 'has_axe'"),
        ({"effect": {"has_ax": True}}, "did you mean 'has_axe'"),
        ({"pre": {"has_ax": True}}, "unknown name 'has_ax'; did you mean 'has_axe'"),
        ({"effect": "wood += 1"}, "unknown name 'wood'"),
        ({"effect": "fuel = fule"}, "did you mean 'fuel'"),
        ({"effect": "location = locaton"}, "did you mean 'location'"),
        ({"pre": {"location": "hmoe"}}, "did you mean 'home'"),
        ({"effect": {"has_axe": 1}}, "write true or false"),
        ({"effect": {"location": None}}, "a name such as 'nothing'"),
        ({"pre": "location"}, "compare it with `==`"),
    ],
)
def test_mistakes_in_a_flat_problem(action, cause):
    state = {"has_axe": False, "fuel": 1, "location": "home"}
    with pytest.raises(goap.InputError) as caught:
        define(state=state, actions=[Action("go", **action)], goal="has_axe")
    assert cause in caught.value.reason
    assert caught.value.place.path == f"actions.go.{next(iter(action))}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("types: {a: [x, y], b: [x, z]}\ninit:\n  on[x]: true", "could be of type a or b"),
        ("types: {place: [home]}\ninit: {at: hmoe}", "did you mean 'home'"),
        ("init:\n  on[x]: true", "unknown object 'x'"),
        ("init: {km: {csv: km.csv}}", "declare 'km' under `state`"),
        ("init: {done: no}\ngoal: done", "true or false"),
    ],
)
def test_what_cannot_be_inferred(refusal, text, cause):
    assert cause in refusal(text).reason
