import pytest

import goap


@pytest.mark.parametrize(
    ("effect", "after"),
    [
        ("count -= 5", "count == -2"),
        ("[count += 1, count += ready]", "count == 5"),
        ("[count *= 2, fuel /= 3]", "count == 6 and fuel == 0.1"),
        ("count //= 2", "count == 1"),
        ("count %= 2", "count == 1"),
        ("[done, not ready, has axe]", "done and not ready and 'has axe'"),
        ("[done = ready, ready = done]", "done and not ready"),
        ("done = count > 2", "done"),
        ("[done, done = true]", "done"),
        ("{at: web-1, lift: 2, has axe: true}", "at == 'web-1' and lift == 2 and 'has axe'"),
        ("{fuel: fuel - 1, 'lit[lift]': ready}", "fuel == -0.7 and lit[1]"),
        ("{if: done, do: count = 0}", "count == 3"),
        ("{for: {home: depot}, do: {at: home}}", "at == yard"),
        (
            "{for: {a: place}, if: a != home, do: {for: {b: place}, if: b != a, do: count += 1}}",
            "count == 19",
        ),
        ("{if: at == home, do: {for: {home: place}, do: count += 1}}", "count == 8"),
    ],
)
def test_what_effects_do(world, effect, after):
    problem = world(f"actions:\n  go:\n    effect: {effect}\ngoal: {after}")
    assert goap.verify(problem, ["go"]).valid


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("effect: count == 1", "write `=`"),
        ("effect: count", "write `count = ...`"),
        ("effect: done and ready", "its own item"),
        ("effect: done = true, ready = true", "its own item"),
        ("effect: count = fuel", "can be a fraction"),
        ("effect: count /= 2", "can be a fraction"),
        ("effect: count += 0.5", "can be a fraction"),
        ("effect: count = ready", "must be a number"),
        ("effect: done += 1", "not a number"),
        ("effect: fuel /= 0", "division by zero"),
        ("effect: at = lift", "type place"),
        ("effect: p = home", "is a parameter"),
        ("effect: {p: home}", "is a parameter"),
        ("effect: low = true", "is a derived value"),
        ("effect: [count = 1, count = 2]", "conflict: `count = 1` and `count = 2`"),
        ("effect: [count = 1, count += 1]", "conflict"),
        ("effect: [done, not done]", "conflict"),
        ("effect: {at: shpo}", "did you mean 'shop'"),
        ("effect: {at: web-2}", "unknown place 'web-2'; expected one of"),
        ("effect: {has ax: true}", "did you mean 'has axe'"),
        ("effect: {done: }", "needs a value"),
        ("effect: {for: {p: place}, do: done}", "already a parameter"),
        ("effect: {if: ready}", "needs the key 'do'"),
        ("effect: {if: , do: done}", "expected a condition"),
        ("effect: 3", "expected an effect"),
        ("pre: {count: true}", "must be a number"),
        ("pre: {count: fule - 1}", "did you mean 'fuel'"),
        ("pre: count += 1", "only an effect"),
        ("cost: 1 - 3", "the cost is -2"),
        ("cost: 1e13", "overflow"),
        ("cost: at", "must be a number"),
        ("cost: [1]", "not a list"),
    ],
)
def test_mistakes_in_an_action(world, line, cause):
    with pytest.raises(goap.InputError) as caught:
        world(f"derived: {{low: fuel < 1}}\nactions:\n  go:\n    params: {{p: place}}\n    {line}")
    assert cause in caught.value.reason
    assert caught.value.place.line == 5


def test_effects_that_only_sometimes_meet_are_judged_when_they_do(world):
    problem = world("""
        actions:
          move:
            params: {a: floor, b: floor}
            effect: ["not lit[a]", "lit[b]"]
        goal: lit[2]
    """)
    assert goap.verify(problem, ["move 2 2"]).valid
    assert not goap.verify(problem, ["move 2 1"]).valid


def test_derived_values_take_their_types_in_any_order(world):
    problem = world("""
        derived:
          quarter: half / 2
          half: count // 2
          base: yard
          next: shop if done else base
        goal: quarter == 0.5 and stock[base] == 4 and next == yard
    """)
    assert [d.type for d in problem.derived.values()] == ["number", "int", "depot", "place"]
    assert goap.verify(problem, []).valid


@pytest.mark.parametrize(
    ("derived", "cause"),
    [
        ("{a: b + 1, b: a + 1}", "depends on itself"),
        ("{a: not a}", "through a negation"),
        ("{'near[place]': done}", "a name and a type"),
        ("{count: 1}", "given twice"),
        pytest.param(
            "{d0: done, " + ", ".join(f"d{n}: d{n - 1}" for n in range(2000, 0, -1)) + "}",
            "nested more than 100",
            id="long chain",
        ),
    ],
)
def test_mistakes_in_derived_values(world, derived, cause):
    with pytest.raises(goap.InputError, match=cause):
        world(f"derived: {derived}")
