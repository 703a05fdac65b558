import json
from fractions import Fraction

import pytest

import goap


def test_scalars_follow_yaml_1_2(load):
    problem = load("""
        init: {a: 010, b: 0.1, c: 1e3, d: no, e: 2024-01-31, f: 0x10, g: 12:30, h: TRUE, i: '7'}
    """)
    assert [table.default for table in problem.state.values()] == [
        10, Fraction(1, 10), 1000, "no", "2024-01-31", 16, "12:30", True, "7",
    ]  # fmt: skip


def test_a_number_that_names_an_object_keeps_its_spelling(load):
    assert load("types: {release: [1.10, 1.1, 007]}").types["release"].objects == (
        "1.10", "1.1", "007",
    )  # fmt: skip


def test_a_mappings_own_keys_win_over_merged_ones(load):
    problem = load("""
        actions:
          slow: &slow {effect: done, cost: 5}
          fast: {cost: 2, <<: *slow}
        goal: done
    """)
    assert goap.verify(problem, ["fast"]).cost == 2


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("goal: [road[a, b], x]", 1, 12, "put the whole expression in quotes"),
        ("actions:\n  a: {effect: x[r] = true}", 2, 16, "bracket of a subscript"),
        ("goal: [min(a, b) > 1]", 1, 8, "ends the value at the `,` after `min(a`"),
        ("goal:\n  - all(x for r: replica)", 2, 5, "ends the value at the `:`"),
        ("goal: a if b: c", 1, 13, "start of a mapping"),
        ("actions:\n\tgo: {}", 2, 1, "tabs"),
        ("goal: 'web-1' == at", 1, 15, "closing quote"),
        ("goal: !done", 1, 7, "negate with `not`"),
        ("goal: !!python/object/apply:os.getpid []", 1, 7, "not supported"),
        ("init: {a:1}", 1, 8, "space after the colon"),
        ("name: x\ngoal:done\ninit: {}", 2, 1, "space after it"),
        ("init: {a: 1,\n  b: 2\ngoal: a", 1, 7, "not closed"),
        ("name: 'x\n", 1, 7, "never closed"),
        ("name: a\x07b", 1, 8, "U+0007"),
        ("name: a\n---\nname: b", 3, 1, "second document"),
        ("init:\n  a: 1\n  a: 2", 3, 3, "first given on line 2"),
        ("init: {a: .inf}", 1, 11, "not a finite number"),
        ("init: {a: 1e999}", 1, 11, "overflow"),
        ("goal: &x [*x]", 1, 11, "inside the value"),
        ("name: &first a\ngoal: *frist", 2, 7, "did you mean 'first'"),
        ("name:\xa0x\ninit: {}", 1, 6, "no-break space"),
        ("actions:\n  go: {cost: }", 2, 3, "cost of 'go' is empty"),
        ("gaol: done", 1, 1, "did you mean 'goal'"),
        ("actions:\n  go: {preconditions: a}", 2, 8, "did you mean 'pre'"),
        ("actions:\n  go:\n  effect: done", 2, 3, "indented"),
        ("actions: [go]", 1, 10, "must be a mapping, not a list"),
        ("version: 2\nnovelty: 1", 1, 10, "upgrade goap"),
        ("version: 1.5", 1, 10, "version of the file format"),
    ],
)
def test_mistakes_in_yaml_get_a_place_and_a_cause(refusal, text, line, column, cause):
    error = refusal(text)
    assert cause in error.reason
    assert (error.place.line, error.place.column) == (line, column)


def test_alias_expansion_is_limited(refusal):
    levels = [f"  - &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30)]
    assert "1,000,000 values" in refusal("\n".join(["goal:", "  - &a0 x", *levels])).reason


def test_nesting_is_limited_even_through_aliases(refusal):
    assert "nested more than 100" in refusal("goal: " + "[" * 100_000).reason
    levels = [f"  - &a{n + 1} [*a{n}]" for n in range(1000)]
    assert "nested more than 100" in refusal("\n".join(["goal:", "  - &a0 x", *levels])).reason


def test_json_may_have_tabs_and_surrogate_escapes(write):
    document = {
        "actions": {"🚚": {"effect": "fuel += 0.1", "cost": 0.1}},
        "init": {"fuel": 0},
        "goal": "fuel == 0.3",
    }
    problem = goap.load(write("a.json", json.dumps(document, indent="\t").encode()))
    assert goap.verify(problem, ["🚚"] * 3).cost == 0.3


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ('{"actions": {},\n "goal": "1 < fule"}', 2, 15, "unknown name 'fule'"),
        ('{"name": "a",\n "name": "b"}', 2, 2, "given twice"),
        ('{"name": "a",\n}', 1, 13, "no comma before }"),
        ('{"name": "a"\n "goal": 1}', 2, 2, "expected a comma"),
        ("{'name': 1}", 1, 2, "double quotes"),
        ("// note\n{}", 1, 1, "no comments"),
        ('{"name": NaN}', 1, 10, "expected a value"),
        ('{"name": "\\ud83d"}', 1, 10, "surrogate"),
        ('{"name": "a\\d"}', 1, 12, "backslash"),
        ('{"goal": [', 1, 11, "end of the file"),
        ("{} {}", 1, 4, "end of the file"),
        ("[]", 1, 1, "expected a mapping"),
        pytest.param("[" * 5000, 1, 101, "nested more than 100", id="deep"),
    ],
)
def test_mistakes_in_json_get_a_place_and_a_cause(write, text, line, column, cause):
    with pytest.raises(goap.InputError) as caught:
        goap.load(write("a.json", text.encode()))
    assert cause in caught.value.reason
    assert (caught.value.place.line, caught.value.place.column) == (line, column)
