"""What `to_pddl` writes, and what it refuses."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import goap
from goap.planning.model.expressions import Callback

ROOT = Path(__file__).parents[4]
ROLLOUT = ROOT / "tests" / "data" / "cases" / "rollout.yaml"
UPGRADE = [f"{verb} web{n}" for n in (1, 2) for verb in ("drain", "upgrade", "restore")]

DEPOT = """
types: {truck: [t1, t2], place: [a, b], parcel: [p1, p2, p3]}
state:
  at[truck]: place
  carries[truck, parcel]: bool
  dist[place, place]: int
  weight[parcel]: int
  room[truck]: int
actions:
  drive:
    params: {t: truck, here: place, there: place}
    pre: ["at[t] == here", "dist[here, there] < 10"]
    effect: at[t] = there
    cost: 2 * dist[here, there] + weight[p1] // 2
  load:
    params: {t: truck, p: parcel}
    pre: sum(weight[q] for q in parcel if carries[t, q]) + weight[p] <= room[t]
    effect: carries[t, p] = true
init:
  at: a
  dist: 10
  dist[a, b]: 4
  weight: 2
  weight[p1]: 3
  room: 5
  room[t2]: 4
goal: at[t1] == b
"""


@pytest.fixture
def load(tmp_path):
    def load(text, suffix=".yaml"):
        file = tmp_path / f"task{suffix}"
        file.write_text(text, encoding="utf-8")
        return goap.load(file)

    return load


@pytest.fixture
def round_trip(load):
    return lambda problem, **options: load("".join(goap.to_pddl(problem, **options)), ".pddl")


def requirements(problem, **options):
    return set(re.search(r":requirements([^)]*)", goap.to_pddl(problem, **options)[0])[1].split())


def test_a_strips_problem_comes_out_as_a_person_would_write_it(load):
    problem = load("""
name: ferry
description: Cross the river.
types: {bank: [north, south]}
state: {side: bank}
actions:
  sail: {params: {a: bank, b: bank}, pre: side == a, effect: side = b}
init: {side: north}
goal: side == south
""")
    assert goap.to_pddl(problem) == (
        """\
; Cross the river.
(define (domain ferry)
  (:requirements :strips :typing)
  (:types bank - object)
  (:predicates (side ?b - bank))
  (:action sail
    :parameters (?a ?b - bank)
    :precondition (side ?a)
    :effect (and (not (side ?a)) (side ?b))))
""",
        """\
(define (problem ferry)
  (:domain ferry)
  (:objects north south - bank)
  (:init (side north))
  (:goal (side south)))
""",
    )


@pytest.mark.parametrize("inline", [False, True])
def test_plans_and_constraints_carry_over(round_trip, inline):
    problem = goap.load(ROLLOUT)
    copy = round_trip(problem, inline_constraints=inline)
    assert goap.verify(copy, UPGRADE).cost == 14
    assert not goap.verify(copy, ["drain web3", *UPGRADE, "restore web3"]).valid
    assert (":constraints" in requirements(problem, inline_constraints=inline)) != inline


def test_fixed_numbers_need_no_numeric_planner(load, round_trip):
    problem = load(DEPOT)
    assert ":numeric-fluents" not in requirements(problem)
    copy = round_trip(problem)
    assert goap.verify(copy, ["load t1 p1", "load t1 p2", "drive t1 a b"]).cost == 11
    assert goap.verify(copy, ["load t2 p2", "load t2 p3", "drive t1 a b"]).cost == 11
    assert goap.verify(copy, ["load t2 p1", "load t2 p2", "drive t1 a b"]).failure.step == 2
    assert goap.verify(copy, ["drive t1 a a", "drive t1 a b"]).failure.step == 1


@pytest.mark.parametrize(("replicas", "needed"), [(50, 2), (50, 25), (300, 298)])
def test_a_bound_on_a_count_stays_small(load, round_trip, replicas, needed):
    names = [f"web{n}" for n in range(1, replicas + 1)]
    text = ROLLOUT.read_text().replace("web1, web2, web3", ", ".join(names))
    problem = load(text.replace(">= 2", f">= {needed}"))
    assert len(goap.to_pddl(problem)[0]) < 100_000
    failure = goap.verify(round_trip(problem), [f"drain {name}" for name in names]).failure
    assert (failure.kind, failure.step) == ("constraint", replicas - needed + 1)


def test_numbers_stay_exact(load, round_trip):
    problem = load("""
state: {x: number}
actions: {third: {effect: x += 1 / 3, cost: 1 / 7 + x}}
init: {x: 0.1}
goal: x == 1.1
""")
    expected = Fraction(3, 7) + Fraction(13, 10)
    assert goap.verify(round_trip(problem), ["third"] * 3).exact_cost == expected


def test_names_get_legal_spellings_and_text_stays_in_its_comment(load, round_trip):
    problem = load(
        r"""
name: "a) (b"
description: "first\n(:action evil)\r(:action worse)\u2028)"
types: {city: [Rome, rome, "New York", "Zürich", "東京", "大阪", "x\n) ;"]}
state: {"'total-cost'[city]": bool}
actions:
  Visit: {params: {c: city}, effect: "'total-cost'[c] = true", cost: 2, description: "\n)"}
goal: all('total-cost'[c] for c in city)
"""
    )
    spellings = ["rome_2", "rome", "new-york", "zurich", "x", "x_2", "x_3"]
    copy = round_trip(problem)
    assert list(copy.actions) == ["visit"]
    assert list(copy.types["city"].objects) == spellings
    assert goap.verify(copy, [f"Visit {city}" for city in spellings]).cost == 14
    assert "; The object 'Rome' is written rome_2.\n" in goap.to_pddl(problem)[0]


def test_the_text_is_the_same_in_every_process(tmp_path):
    file = tmp_path / "depot.yaml"
    file.write_text(DEPOT)
    script = "import goap, sys; print(*goap.to_pddl(goap.load(sys.argv[1])), sep='', end='')"
    for seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script, file]
        text = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
        assert text == "".join(goap.to_pddl(goap.load(file)))


def test_a_remainder_of_a_changing_number_is_refused(load):
    problem = load(ROLLOUT.read_text().replace("budget >= 10", "budget % 10 == 0"))
    with pytest.raises(goap.InputError, match=r"yaml:19:9: cannot write action 'upgrade'.*'%'"):
        goap.to_pddl(problem)


def test_a_callable_is_refused():
    def approved(state):
        return True

    problem = replace(goap.load(ROLLOUT), goal=Callback(approved, (), "bool"))
    with pytest.raises(goap.InputError, match=r"the goal.*approved\(state\) is a Python callable"):
        goap.to_pddl(problem)


def test_an_exponential_expansion_is_refused(load):
    parcels = ", ".join(f"p{n}" for n in range(1, 41))
    text = DEPOT.replace("p1, p2, p3", parcels).replace("carries[t, p] = true", "weight[p] += 1")
    text = text.replace(" + weight[p1] // 2", "")
    problem = load(text.replace("at[t] = there", "carries[t, p1] = true"))
    with pytest.raises(goap.InputError, match=r"action 'load'.*more than 1,000,000 terms"):
        goap.to_pddl(problem)
