import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from goap.core.errors import Place
from goap.planning.formats.domain.conditions import parse_condition


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("ready and not done", True),
        ("done == False and ready == true", True),
        ("0.1 * count == fuel", True),
        ("1 / 3 * 3 == 1", True),
        ("1 < count <= 3", True),
        ("1 < count < 3", False),
        ("-7 // 2 == -4 and -7 % count == 2", True),
        ("count - 1 - 1 == 1 and count * 2 - 1 == 5", True),
        ("count * 2 - 1 + 2 - 3 + 4 - 5 + count == 6", True),
        ("ready + ready + done == 2", True),
        ("min(count, 2, 5) + max(fuel, 1) + abs(1 - count) == 5", True),
        ("(count if done else 1_000) == 1000", True),
        ("at in [shop, home] and at not in ['web-1', Köln]", True),
        ("at in []", False),
        ("at in depot or yard not in place", False),
        ("lift == 1 and lit[2] and not lit[lift]", True),
        ("lit[1 if done else 2]", True),
        ("road[at if ready else yard, shop]", True),
        ("any(road[from, class] for from in place for class in place)", True),
        ("sum(1 for a in place if a != home for b in place if a != b) == 16", True),
        ("min(stock[d] for d in depot) == 4", True),
        ("all(road[home, at] for at in depot)", False),
        ("not 'has axe'", True),
        ("has axe", False),
        pytest.param(" + ".join(["count"] * 900) + " == 2700", True, id="long sum"),
        pytest.param("0" + " + count - 2" * 400 + " == 400", True, id="long mixed sum"),
        pytest.param(" or ".join(["done"] * 5000), False, id="long or"),
        pytest.param("not " * 98 + "ready", True, id="deep"),
    ],
)
def test_meaning(world, text, holds):
    verdict = goap.verify(world(f"goal: {text}"), [])
    assert verdict.valid if holds else verdict.failure.kind == "goal"


@pytest.mark.parametrize(
    ("text", "culprit", "cause"),
    [
        ("at == Köln and fule > 1", "fule", "did you mean 'fuel'"),
        ("ready and at == web-1", "web-1", "put this name in quotes: 'web-1'"),
        ("ready and has axe", "has axe", "put this name in quotes: 'has axe'"),
        ("road[home]", "road", "takes 2 subscripts, as in road[place, place]"),
        ("not road", "road", "takes 2 subscripts"),
        ("done[home]", "done", "takes no subscripts"),
        ("road(home, shop)", "road", "square brackets"),
        ("stock[at] > 0", "at]", "must be an object of type depot"),
        ("stock[home] > 0", "home", "'home' is of type place, but type depot"),
        ("lit[3]", "3", "unknown floor '3'"),
        ("ready and count", "count", "compare it, as in `count > 0`"),
        ("ready and at == lift", "lift", "share no object"),
        ("at == 1", "1", "is of type floor"),
        ("done == 1", "1", "write true or false"),
        ("done == yes", "yes", "write true or false"),
        ("1 + at > 1", "at", "must be a number"),
        ("lift < 2", "lift", "only numbers compare"),
        ("(1 if done else home) > count", "1", "must be a number"),
        ("count = 1", "count", "write `==`"),
        ("ready and count = 1", "=", "write `==`"),
        ("count / (2 - 2) > 1", "2 - 2", "division by zero"),
        ("count > 9223372036854775807 + 1", "922", "overflow"),
        ("ready && done", "&&", "write `and`"),
        ("at is home", "is", "write `==`"),
        ("count ≥ 1", "≥", "write `>=`"),
        ("any(done for p in plaec)", "plaec", "did you mean 'place'"),
        ("any(done for p in [home])", "[", "name of a type"),
        ("mni(1, 2) > 0", "mni", "did you mean 'min'"),
        ("sum(1, 2) > 0", "sum", "sum(... for x in type)"),
        ("ready and count.5 > 1", "count", "`.` has no meaning"),
        ("count > 1.2.3", "1.2", "`.` has no meaning"),
        ("at.name == home", "at", "`.` has no meaning"),
        ("ready and (done", "(", "never closed"),
        ("exec('done')", "exec", "unknown function"),
    ],
)
def test_mistakes_point_at_the_culprit(world, text, culprit, cause):
    with pytest.raises(goap.InputError) as caught:
        world(f"goal: {text}")
    assert cause in caught.value.reason
    assert caught.value.place.column == len("goal: ") + text.index(culprit) + 1


@pytest.mark.parametrize(
    "text",
    [
        'goal: "ready and fule > 0"',
        "goal: 'at == ''web-1'' and fule > 0'",
        "goal: &g ready and fule > 0",
        "goal: ready and\n   done and\n     fule > 0",
        "goal: >-  # a note\n  ready and\n  fule > 0\n",
        "goal: |\n  ready and\n\n    fule > 0\n",
    ],
)
def test_places_survive_quoting_and_folding(world, text):
    with pytest.raises(goap.InputError) as caught:
        world(text)
    _, line, column, _ = caught.value.place
    assert text.split("\n")[line - 1][column - 1 :].startswith("fule")


@pytest.mark.parametrize(
    "text",
    [
        "not " * 101 + "done",
        "not " * 50_000 + "done",
        "(" * 500 + "done" + ")" * 500,
        "count" + " * 2 // 3" * 60 + " > 0",
        "count" + " + 1" * 100_000 + " > 0",
        "(" * 30 + "done" + " in [true, false])" * 30,
    ],
    ids=len,
)
def test_outsize_expressions_are_refused(world, text):
    with pytest.raises(goap.InputError, match=r"nested|too large"):
        world(f"goal: {text}")


def test_any_text_is_a_condition_or_an_input_error(world):
    problem = world("goal: true")
    words = "at home done count lit road place 1 0.5 'x' not and if else for in any min _ é"
    marks = [*"()[]{},:.+-*/%<='\" \n", "==", "+=", ":=", "->", "...", "<<"]

    @given(st.lists(st.sampled_from([f" {word} " for word in words.split()] + marks), max_size=9))
    def check(parts):
        try:
            goal = parse_condition(problem, "".join(parts), Place(path="goal"))
        except goap.InputError:
            return
        goap.verify(replace(problem, goal=goal), [])

    check()


def test_a_condition_folds_case_for_a_problem_that_ignores_it(world):
    problem = world("goal: road[at, shop]")
    place = Place(path="goal")
    folding = replace(problem, ignore_case=True)
    assert parse_condition(folding, "Road[AT, 'Shop']", place) == problem.goal
    with pytest.raises(goap.InputError, match="goal: unknown name 'Road'"):
        parse_condition(problem, "Road[at, shop]", place)


def test_conditions_need_neither_pydantic_nor_yaml():
    code = "import sys, goap.planning.formats.domain.conditions;"
    code += "print({'pydantic', 'yaml'} & {*sys.modules})"
    root = goap.__path__[0] + "/.."
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"set()"
