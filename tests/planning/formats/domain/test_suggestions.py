"""A suggestion only where it is likely right, and a feature that we lack by its name."""

import pytest

import goap
from goap import Action


def refusal_of(written, known):
    builder = goap.Builder("names").type("thing", [known]).state("at", "thing")
    with pytest.raises(goap.InputError) as caught:
        builder.init({"at": written}).goal("true").build()
    return caught.value.reason


@pytest.mark.parametrize(
    "pair",
    [
        *["drian drain", "mni min", "budgt budget", "fuell fuel", "fuek fuel", "vehical vehicle"],
        *["WEB1 web1", "web-1 web1", "web01 web1", "hasAxe has_axe", "Koln Köln", "wbe1 web1"],
        *["trucks truck", "box boxes", "batteries battery", "has_ax has_axe", "udget budget"],
    ],
)
def test_a_slip_gets_a_suggestion(pair):
    written, known = pair.split()
    assert f"did you mean {known!r}" in refusal_of(written, known)


@pytest.mark.parametrize(
    "pair",
    [
        *["web3 web1", "server12 server21", "room_c room_a", "web web1", "dockB dockA"],
        *["unlock lock", "is_unlocked is_locked", "unavailable available", "decrease increase"],
        *["max min", "max_load min_load", "maximize minimize", "export import", "south north"],
        *["cat car", "at cat", "gold goal", "food wood", "has_food has_wood", "height width"],
    ],
)
def test_another_name_gets_the_choices(pair):
    written, known = pair.split()
    assert refusal_of(written, known).endswith(f"expected one of: {known}")


def test_the_nearest_of_several_is_suggested():
    builder = goap.Builder("names").type("thing", ["wbe2", "web1", "webs1"]).state("at", "thing")
    with pytest.raises(goap.InputError, match="did you mean 'web1'"):
        builder.init({"at": "wbe1"}).goal("true").build()


def test_an_unread_name_that_only_rhymes_with_another_is_state():
    actions = [Action("forage", effect=["has_food", "has_wood"])]
    assert goap.solve(goap.define(state={}, goal="has_wood", actions=actions)).cost == 1


@pytest.mark.parametrize(
    ("top", "action", "feature"),
    [
        ("Maximize: n", "effect: done", "objectives"),
        ("beliefs: [n]", "effect: done", "belief states"),
        ("sets: {}", "effect: done", "sets"),
        ("preferences: []", "effect: done", "preferences"),
        ("constraints: {c: {sometime: done}}", "effect: done", "order of states"),
        ("state: {n: set, done: bool}", "effect: done", "sets"),
        ("state: {n: {type: int, max: 3}, done: bool}", "effect: done", "bounds"),
        ("", "at-start: done", "with a time in this form"),
        ("", "effect: {at_end: done}", "with a time in this form"),
        ("", "effect: {at_start: [done]}", "with a time in this form"),
        ("", "effect: {probability: 0.5, do: done}", "probabilities"),
        ("", "effect: [{probability: 0.5, effect: done}]", "probabilities"),
        ("", "effect: {if: done, do: done, else: done}", "`else`"),
        ("", "effect: done, duration: [1, 2]", "durations"),
    ],
)
def test_a_key_of_a_lacking_feature_is_refused_by_its_name(tmp_path, top, action, feature):
    file = tmp_path / "domain.yaml"
    file.write_text(f"init: {{n: 1, done: false}}\ngoal: done\nactions:\n  go: {{{action}}}\n{top}")
    with pytest.raises(goap.InputError, match=f"{feature}.* not supported") as caught:
        goap.load(file)
    assert caught.value.place.line == (5 if top else 4)
    assert "did you mean" not in caught.value.reason


@pytest.mark.parametrize(
    ("goal", "said"),
    [
        ("sin(n) > 0", "trigonometry are not supported"),
        ("math.sqrt(n) > 0", "modules and methods are not supported"),
        ("round(n) > 0", "`x // 1` rounds down"),
        ("n ** 2 > 0", "powers are not supported"),
        ("n << 2 > 0", "shifts are not supported"),
        ("n > 0 -> n > 1", "implication"),
        ("n mod 2 == 0", "write `%`"),
        ("maximize n", "objectives other than"),
        ({"maximize": "n"}, "objectives other than"),
    ],
)
def test_a_lacking_function_or_operator_is_refused_by_its_name(goal, said):
    with pytest.raises(goap.InputError, match=said):
        goap.define(state={"n": 1}, goal=goal, actions=[])


def test_an_unknown_start_is_refused_by_its_name():
    with pytest.raises(
        goap.InputError, match="list an entry that has no value yet under `unknown`"
    ):
        goap.Builder("door").state("open", "bool").init({"open": "unknown"}).goal("open").build()


def test_the_words_for_lacking_features_are_still_free_as_names():
    actions = [Action("go", effect={"at_end": True, "deadline": 3, "probability": 0.5})]
    assert goap.solve(goap.define(state={}, goal="deadline == 3", actions=actions)).cost == 1
