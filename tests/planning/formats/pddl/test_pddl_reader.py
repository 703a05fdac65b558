"""What PDDL files mean, seen through the plans that they allow and what those cost."""

from fractions import Fraction
from pathlib import Path

import pytest

import goap

CASES = Path(__file__).parents[3] / "data" / "cases"


@pytest.fixture
def read(tmp_path):
    def read(domain, problem):
        file = tmp_path / "task.pddl"
        file.write_text(f"(define (domain d) {domain}) (define (problem p) (:domain d) {problem})")
        return goap.load(file)

    return read


def cost(problem, *steps):
    """The plan's exact cost, or `None` if it is not a plan."""
    return goap.verify(problem, steps).exact_cost


@pytest.mark.parametrize(
    ("case", "steps", "expected"),
    [
        ("add-and-delete", ["flick"], 1),
        ("repeated-object", ["tie rope rope"], 1),
        ("inequality", ["tie rope rope"], None),
        ("either-type", ["wash c", "wash p"], 2),
        ("either-type", ["wash c", "wash p", "wash k"], None),
        ("late-constants", ["leave den"], 1),
        ("empty-sections", ["wait", "open"], 2),
        ("static-goal", ["finish"], None),
        ("goal-already-met", [], 0),
        ("unused-lengths", ["go a b", "go b c"], 7),
        ("windows-file", ["HEAT Pan1"], 1),
    ],
)
def test_rule_cases_in_either_order(case, steps, expected):
    files = CASES / case / "domain.pddl", CASES / case / "problem.pddl"
    assert cost(goap.load(*files), *steps) == expected
    assert goap.load(*reversed(files)) == goap.load(*files)


def test_sloppy_type_declarations(read):
    problem = read(
        "(:types rover -vehicle hover - vehicle hover - boat) (:constants r - rover)",
        "(:objects r - rover h h - hover both - rover both - boat loose) (:goal (and))",
    )
    assert {name: type_.objects for name, type_ in problem.types.items()} == {
        "object": ("r", "h", "both", "loose"),
        "rover": ("r", "both"),
        "vehicle": ("r", "h", "both"),
        "hover": ("h",),
        "boat": ("h", "both"),
    }


def test_names_that_mean_something_else_too(read):
    problem = read(
        """(:types number) (:predicates (assign ?n ?n - number) (level)) (:functions (level))
        (:action at :parameters (?n - number) :precondition (= level 2)
          :effect (and (assign?n ?n) (level)))""",
        """(:objects 1 - number) (:init (= (level) 2) (not (level)))
        (:goal (and (assign 1 1) (level)))""",
    )
    assert cost(problem, "at 1") == 1
    assert cost(problem) is None


def test_a_parameter_of_a_supertype_may_be_passed_to_a_predicate(read):
    problem = read(
        """(:types car boat - thing) (:predicates (wet ?c - car))
        (:action splash :parameters (?t - thing) :effect (wet ?t))""",
        "(:objects c - car b - boat) (:goal (forall (?t - thing) (wet ?t)))",
    )
    assert cost(problem, "splash c") is None
    assert cost(problem, "splash c", "splash b") == 2
    assert problem.state["wet"].subscripts == ("object",)


def test_an_inner_variable_never_captures_an_outer_one(read):
    problem = read(
        """(:predicates (key ?x) (open ?x))
        (:action turn :parameters (?x)
          :effect (when (key ?x) (forall (?x) (when (not (key ?x)) (forall (?x) (open ?x))))))""",
        "(:objects a b) (:init (key a) (key a)) (:goal (and (open a) (open b)))",
    )
    assert cost(problem, "turn a") == 1
    assert cost(problem, "turn b") is None


def test_rules_of_one_derived_predicate_are_alternatives(read):
    problem = read(
        """(:types hub) (:predicates (link ?a ?b) (live ?n))
        (:derived (live ?h - hub) (and))
        (:derived (live ?n) (exists (?h) (and (live ?h) (link ?h ?n))))
        (:action lay :parameters (?a ?b) :effect (link ?a ?b))""",
        "(:objects h - hub a b) (:init (link a b) (link b a)) (:goal (live b))",
    )
    assert cost(problem) is None
    assert cost(problem, "lay h a") == 1


@pytest.mark.parametrize(
    ("effect", "result"),
    [
        ("(assign (x) (+ 0.1 0.1 0.1))", "0.3"),
        ("(increase (x) (* (x) (y) 2))", "42"),
        ("(decrease x (- (y)))", "9"),
        ("(and (increase (x) 1) (increase (x) -3))", "4"),
        ("(scale-up (x) (y))", "18"),
        ("(scale-down (x) 18)", "(/ 1 3)"),
        ("(and (assign (y) 0) (assign (x) (- (x) (y))))", "3"),
    ],
)
def test_numeric_effects(read, effect, result):
    problem = read(
        f"(:functions (x) (y) - number) (:action go :effect {effect})",
        f"(:init (= (x) 6) (= (x) 6.0) (= y 3)) (:goal (= (x) {result}))",
    )
    assert cost(problem, "go") == 1
    assert cost(problem) is None


def test_constraints_of_both_files_hold_in_every_state(read):
    problem = read(
        """(:predicates (on ?x) (hot)) (:constraints (always (not (hot))))
        (:action heat :effect (hot)) (:action flip :parameters (?x) :effect (not (on ?x)))""",
        """(:objects a b) (:init (on a) (on b)) (:goal ())
        (:constraints (and (forall (?x) (and (always (imply (= ?x b) (on ?x)))))))""",
    )
    assert cost(problem, "flip a") == 1
    assert goap.verify(problem, ["heat"]).failure.constraint == "always-1"
    assert goap.verify(problem, ["flip b"]).failure.constraint == "always-2"


FLEET = """(:predicates (busy ?t)) (:functions (fuel ?t) (price) (clock))
  (:action burn :parameters (?t) :effect (and (increase (fuel ?t) 2) (increase (total-cost) 7)))
  (:action idle :effect (forall (?t) (when (busy ?t) (increase (total-cost) 0.25))))
  (:action wait :effect (forall (?t) (assign (clock) 10)))"""
FLEET_TASK = """(:objects a b c) (:goal ())
  (:init (busy a) (busy b) (= (fuel a) 0) (= (fuel b) 0) (= (price) 3) (= (clock) 4))"""


@pytest.mark.parametrize(
    ("metric", "costs"),
    [
        ("", [1, 1, 1, 1]),
        ("(total-cost)", [7, 7, Fraction(1, 2), 0]),
        ("total-time", [1, 1, 1, 1]),
        ("(+ 100 (total-time) (* (price) (fuel a)) (/ (fuel b) 2))", [7, 2, 1, 1]),
        ("(- (* 0 (clock)) (- (fuel b)))", [0, 2, 0, 0]),
    ],
)
def test_a_step_costs_what_it_adds_to_the_metric(read, metric, costs):
    problem = read(FLEET, FLEET_TASK + (metric and f"(:metric minimize {metric})"))
    assert [cost(problem, step) for step in ("burn a", "burn b", "idle", "wait")] == costs


def test_a_metric_fluent_stays_in_the_state_only_if_it_is_read(read):
    metric = "(:metric minimize (total-cost))"
    assert "total-cost" not in read(FLEET, FLEET_TASK + metric).state
    capped = read(FLEET, f"{FLEET_TASK} {metric} (:constraints (always (<= (total-cost) 10)))")
    assert cost(capped, "burn a") == 7
    assert cost(capped, "burn a", "burn a") is None


@pytest.mark.parametrize("metric", ["(- (fuel a) (fuel b))", "(clock)"])
def test_a_metric_that_can_fall_is_refused(read, metric):
    with pytest.raises(goap.InputError, match="may lower the metric"):
        read(FLEET, f"{FLEET_TASK} (:metric minimize {metric})")


def test_long_chains_of_one_operator_do_not_count_as_nesting(read):
    depth = 3000
    total = "(+ (x) " * depth + "0" + ")" * depth
    effect = "(and " * depth + "(p)" + ")" * depth
    problem = read(
        f"(:predicates (p)) (:functions (x)) (:action go :effect {effect})",
        f"(:init (= (x) 1)) (:goal {'(and (p) ' * depth}(= {total} {depth}){')' * depth})",
    )
    assert cost(problem, "go") == 1


def test_the_flag_of_an_unsupported_feature_passes_if_the_feature_is_not_used(read):
    assert cost(read("(:requirements :durative-actions :preferences)", "(:goal (and))")) == 0
