"""Mistakes that would be valid input with another meaning."""

import pytest


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("init: {n: 1, k: 1}\ngoal:\n  - n >= 5\n    - k <= 3", 4, "joins this line"),
        ("actions: {a: {effect: {n: +2}}}\ninit: {n: 1}", 1, "write `n += 2`"),
        ("actions: {a: {effect: n =+ 2}}\ninit: {n: 1}", 1, "write `+=`"),
        ("actions: {a: {effect: n =- 2}}\ninit: {n: 1}", 1, "write `-=`"),
        ("init: {n: 1}\ngoal: {n: '>= 5'}", 2, "write `n >= 5` as a list item"),
        ("init: {at: home, home: park}\ngoal: {at: home}", 2, "both an object and"),
        ("actions: {a: {effect: not shut}}\ninit: {shutt: true}\ngoal: shut", 2, "mean 'shut'"),
        ("actions: {a: {effect: wanted}, b: {effect: wantd}}\ngoal: wanted", 1, "mean 'wanted'"),
    ],
)
def test_a_slip_is_refused(refusal, text, line, cause):
    error = refusal(text)
    assert cause in error.reason
    assert error.place.line == line


def test_a_negative_value_and_a_list_in_prose_are_no_slips(load):
    problem = load("description: Steps\n  - one\nactions: {a: {effect: n=-2}}\ninit: {n: 1}")
    assert problem.description == "Steps - one"
