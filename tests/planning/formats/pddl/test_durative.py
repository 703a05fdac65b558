"""Durative actions and timed literals: read, judged as PDDL 2.1 says, and written."""

import csv

import pytest

import goap
from tests.support.files import ROOT
from tests.support.timed import DOOR, TWO_WAYS, WINDOWS, load_text

DOMAIN = """(define (domain cellar)
  (:requirements :durative-actions :duration-inequalities :fluents :timed-initial-literals)
  (:predicates (lit) (mended) (home))
  (:functions (wax))
  (:durative-action burn :parameters ()
    :duration (and (>= ?duration 1) (<= ?duration (wax)))
    :condition (at start (not (lit)))
    :effect (and (at start (lit)) (at end (not (lit))) (at end (decrease (wax) ?duration))))
  (:durative-action mend :parameters () :duration (= ?duration 4)
    :condition (and (at start (home)) (over all (lit))) :effect (at end (mended))))"""
PROBLEM = """(define (problem fuse) (:domain cellar)
  (:init (= (wax) 6) (at 10 (home))) (:goal (mended)) (:metric minimize (total-time)))"""


def load(folder, domain=DOMAIN, problem=PROBLEM):
    (folder / "domain.pddl").write_text(domain)
    (folder / "problem.pddl").write_text(problem)
    return goap.load(folder / "domain.pddl", folder / "problem.pddl")


@pytest.mark.parametrize(
    ("plan", "fault"),
    [
        ("9: (burn) [6]\n10.01: (mend) [4]", None),
        ("10.01: (burn) [4]\n10.01: (mend) [4]", None),
        ("9: (burn) [6]\n10: (mend) [4]", "home"),
        ("9: (burn) [4]\n10.01: (mend) [4]", "lit"),
        ("9: (burn) [7]\n10.01: (mend) [4]", "lasts 1 to 6"),
        ("9: (burn) [6]\n10.01: (mend) [3]", "lasts 4"),
        ("9: (burn) [6]\n9: (burn) [6]\n10.01: (mend) [4]", "interfere"),
    ],
)
def test_verdicts_before_and_after_writing(tmp_path, plan, fault):
    (tmp_path / "given.plan").write_text(plan)
    problem = load(tmp_path)
    for its in problem, load(tmp_path, *goap.to_pddl(problem)):
        verdict = goap.verify(its, tmp_path / "given.plan")
        assert verdict.valid == (fault is None)
        assert fault is None or fault in verdict.explanation


def test_one_step_runs_inside_another_and_is_written_for_val(tmp_path):
    problem = load(tmp_path)
    result = goap.solve(problem, max_expansions=5000)
    assert 14.01 <= result.cost <= 14.03
    goap.save_plan(problem, result, tmp_path / "found.plan")
    assert "10.010: (mend) [4.000]\n" in (tmp_path / "found.plan").read_text()


def test_continuous_effects_are_refused_by_name(tmp_path):
    domain = DOMAIN.replace("(at end (decrease (wax) ?duration))", "(decrease (wax) (* #t 1))")
    with pytest.raises(goap.InputError, match="continuous effects"):
        load(tmp_path, domain)


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        (f"deadline: 5\n{TWO_WAYS}", 3),
        (f"deadline: 4\n{TWO_WAYS}", None),
        (f"objective: 2 * cost + makespan\n{TWO_WAYS}", 11),
        (WINDOWS, 35),
        (DOOR, 20),
        ((ROOT / "domains" / "maintenance-night.yaml").read_text(), 6),
    ],
    ids=["deadline", "missed", "weights", "windows", "door", "night"],
)
def test_a_timed_domain_file_costs_the_same_in_pddl_but_for_the_gaps(tmp_path, text, cost):
    exported = load(tmp_path, *goap.to_pddl(load_text(tmp_path, text)))
    result = goap.solve(exported, max_expansions=5000)
    assert result.cost == (cost and pytest.approx(cost, abs=0.05))


def test_a_task_of_each_competition_domain_is_solved_and_written(corpus, tmp_path):
    with (corpus / "temporal" / "suite.csv").open(newline="") as file:
        firsts = {row["domain"]: row["problem"] for row in reversed(list(csv.DictReader(file)))}
    for files in firsts.items():
        problem = goap.load(*(corpus / "temporal" / name for name in files))
        result = goap.solve(problem, "fast")
        exported = load(tmp_path, *goap.to_pddl(problem))
        assert goap.verify(exported, result).cost == pytest.approx(result.cost), files


def test_a_rounded_duration_proves_nothing(tmp_path):
    domain = """(define (domain d) (:predicates (open) (done)) (:durative-action work :parameters ()
      :duration (= ?duration 1.0006) :condition (over all (open)) :effect (at end (done))))"""
    task = "(define (problem p) (:domain d) (:init (open) (at 1.0007 (not (open)))) (:goal (done)))"
    problem = load(tmp_path, domain, task)
    assert goap.verify(problem, [{"action": "work", "start": 0}]).valid
    assert goap.solve(problem, time_limit=0.3).status != "unsolvable"
