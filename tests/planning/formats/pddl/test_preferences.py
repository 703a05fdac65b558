"""Preferences in a PDDL goal are soft goals."""

import pytest

import goap

TASK = """
(define (domain round) (:requirements :preferences) (:types customer)
  (:predicates (served ?c - customer) (home)) (:functions (km ?c - customer) (total-cost))
  {action}
  (:action rest :effect (home)))
(define (problem p) (:domain round) (:objects near far - customer)
  (:init (= (km near) 3) (= (km far) 50))
  (:goal (and (home) {wish})) {metric})
"""
SERVE = """(:action serve :parameters (?c - customer)
    :effect (and (served ?c) (increase (total-cost) (km ?c))))"""
DRIVE = """(:durative-action serve :parameters (?c - customer) :duration (= ?duration (km ?c))
    :effect (at end (served ?c)))"""
EACH = "(forall (?c - customer) (preference visit (served ?c)))"
PRICED = "(:metric minimize (+ (total-cost) (* 40 (is-violated visit))))"


@pytest.fixture
def read(tmp_path):
    def read(wish=EACH, metric=PRICED, action=SERVE):
        (path := tmp_path / "task.pddl").write_text(TASK.format(**locals()))
        return goap.load(path)

    return read


@pytest.mark.parametrize(
    ("wish", "metric", "cost", "missed"),
    [
        (EACH, PRICED, 43, ("visit far",)),
        (EACH, "(:metric maximize (- 99 (+ (total-cost) (* (is-violated visit) 60))))", 53, ()),
        ("(preference visit (forall (?c - customer) (served ?c)))", PRICED, 40, ("visit",)),
        (
            "(preference visit (served near)) (preference visit (served far))",
            PRICED,
            43,
            ("visit (2)",),
        ),
        (
            "(forall (?c - customer) (and (served ?c) (preference visit (not (home)))))",
            PRICED,
            133,
            ("visit near", "visit far"),
        ),
    ],
)
def test_a_plan_pays_for_each_preference_that_it_breaks(read, wish, metric, cost, missed):
    result = goap.solve(problem := read(wish, metric))
    assert (result.status, result.cost, result.missed) == ("optimal", cost, missed)
    assert goap.verify(problem, result).cost == cost


def test_preferences_are_weighed_against_the_makespan(read):
    problem = read(metric=PRICED.replace("total-cost", "total-time"), action=DRIVE)
    result = goap.solve(problem, max_expansions=20_000)
    assert (result.cost, result.missed) == (43, ("visit far",))


@pytest.mark.parametrize("wish", [EACH, "(preference (served far))"])
def test_a_preference_with_no_weight_is_ignored_with_a_note(read, wish):
    problem = read(wish, "(:metric minimize (total-cost))")
    assert "no weight, so it is ignored" in problem.notes[0]
    assert goap.solve(problem).cost == 0


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("minimize (is-violated vist)", "unknown preference 'vist'; did you mean 'visit'"),
        ("maximize (is-violated visit)", "the metric rewards breaking the preference visit"),
        ("minimize (* (total-cost) (is-violated visit))", "non-linear"),
        ("minimize (* 1e13 (is-violated visit))", "weight of the preference visit may not exceed"),
    ],
)
def test_a_metric_that_makes_no_soft_goals_is_refused(read, metric, message):
    with pytest.raises(goap.InputError, match=message):
        read(metric=f"(:metric {metric})")


def test_a_preference_needs_a_condition(read):
    with pytest.raises(goap.InputError, match="this preference has no condition"):
        read("(preference visit)")
