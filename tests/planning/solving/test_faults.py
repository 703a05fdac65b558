"""Faults that only show in some reachable state are errors with a place, never wrong answers."""

from textwrap import dedent

import pytest

import goap
from goap import Action

TEMPLATE = dedent("""\
    types: {{slot: [a, b]}}
    state: {{n: int, x: number, "owner[slot]": slot, unset: int, done: bool}}
    init: {{n: 2, x: 1, owner: a}}
    goal: done and x != 12345
    actions:
      lower:
        pre: n > 0
        effect: n -= 1
      finish:
        params: {{s: slot}}
        pre: n == 0 and {pre}
        cost: {cost}
        effect:
          - done
          - {effect}
          - {other}
    """)


@pytest.mark.parametrize("mode", ["auto", "optimal", "fast"])
@pytest.mark.parametrize(
    ("parts", "lines", "words"),
    [
        ({"pre": "unset > 0"}, [11], "unset"),
        ({"effect": "x = 1 / n"}, [15], "division by zero"),
        ({"cost": "n - 1"}, [12], "negative"),
        ({"effect": "x = 1", "other": "x = n", "pre": "s == a"}, [15, 16], "x"),
        ({"effect": "x = (x + 4000000000) * (x + 4000000000)"}, [9, 15], "overflow"),
    ],
)
def test_a_fault_is_reported_where_it_is_written(tmp_path, mode, parts, lines, words):
    harmless = {"pre": "true", "cost": "1", "effect": "done", "other": "done"}
    (tmp_path / "faulty.yaml").write_text(TEMPLATE.format(**harmless | parts))
    with pytest.raises(goap.InputError, match=words) as caught:
        goap.solve(goap.load(tmp_path / "faulty.yaml"), mode)
    assert caught.value.place.line in lines


def test_a_guard_protects_from_either_side():
    for pre in "n != 0 and 6 / n == 3", "6 / n == 3 and n != 0":
        actions = [Action("up", effect="n += 1"), Action("finish", pre=pre, effect="done")]
        assert goap.solve(goap.define(state={"n": 0}, goal="done", actions=actions)).cost == 3


def test_a_counter_that_outgrows_64_bits_is_not_wrapped_around():
    problem = goap.define(state={"n": 3}, goal="n < 0", actions=[Action("f", effect="n = n * n")])
    with pytest.raises(goap.InputError, match="overflow"):
        goap.solve(problem)


def test_a_failing_callable_is_the_cause_of_the_error():
    action = Action("go", pre=lambda state: {}["missing"], effect="done")
    with pytest.raises(goap.InputError, match="KeyError") as caught:
        goap.solve(goap.define(state={}, goal="done", actions=[action]))
    assert isinstance(caught.value.__cause__, KeyError)


def test_a_callable_that_changes_its_mind_yields_no_plan():
    answers = iter([True])
    action = Action("go", pre=lambda state: next(answers, False), effect="done")
    with pytest.raises(goap.InternalError, match="same answer"):
        goap.solve(goap.define(state={}, goal="done", actions=[action]))


def test_an_overflow_far_off_the_best_plan_is_no_error():
    actions = [
        Action(n, effect=e) for n, e in {"a": "x += 1", "b": "y += 1", "c": "x *= 2"}.items()
    ]
    problem = goap.define(state={"x": 1, "y": 0}, goal="x == 1000 and y == 3", actions=actions)
    assert goap.solve(problem).cost == 17


def test_a_callable_compares_decimals_as_python_does():
    action = Action("go", pre=lambda state: state["x"] == 0.1, effect="done")
    assert goap.solve(goap.define(state={"x": 0.1}, goal="done", actions=[action])).cost == 1
