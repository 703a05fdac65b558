"""A step whose effects conflict because two subscripts are one object cannot be taken."""

import pytest
from hypothesis import given, note

import goap
from tests.support.random_domains import aliasing_cases

JUGS = """
(define (domain jugs) (:types jug) (:functions (level ?j - jug) (stain ?j - jug))
  (:action pour :parameters (?a ?b - jug) :precondition (> (level ?a) 0) :effect (and {effects})))
(define (problem fill) (:domain jugs) (:objects x y z - jug)
  (:init (= (level x) 1) (= (level y) 2) (= (level z) 4)) (:goal {goal}))
"""
POUR = "(assign (level ?a) 0) (increase (level ?b) (level ?a))"


def read(folder, *texts):
    paths = [folder / f"{number}.pddl" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    return goap.load(*paths)


def jugs(effect, goal="level[z] == 7"):
    return (
        goap.Builder("jugs")
        .type("jug", ["x", "y", "z"])
        .state("level[jug]", "int")
        .init({"level[x]": 1, "level[y]": 2, "level[z]": 4})
        .action("pour", params={"a": "jug", "b": "jug"}, pre="level[a] > 0", effect=effect)
        .goal(goal)
        .build()
    )


@pytest.fixture(params=["pddl", "python", "exported"])
def problem(request, tmp_path):
    if request.param == "pddl":
        return read(tmp_path, JUGS.format(effects=POUR, goal="(= (level z) 7)"))
    built = jugs(["level[a] = 0", "level[b] += level[a]"])
    return built if request.param == "python" else read(tmp_path, *goap.to_pddl(built))


@pytest.mark.parametrize("mode", ["auto", "optimal", "fast"])
def test_a_jug_is_not_poured_into_itself(problem, mode):
    result = goap.solve(problem, mode)
    assert result.cost == 2
    assert "undefined" not in result.explanation
    failure = goap.verify(problem, ["(pour x x)", *result.plan]).failure
    assert (failure.kind, failure.step) == ("precondition", 1)


def test_the_verifier_names_the_effects():
    verdict = goap.verify(jugs(["level[a] = 0", "level[b] += level[a]"]), ["(pour x x)"])
    assert "two effects conflict: `level[x] = 0` and `level[x] += 1`" in verdict.explanation


def test_the_export_has_the_guard_for_other_planners():
    domain, _ = goap.to_pddl(jugs(["level[a] = 0", "level[b] += level[a]"]))
    assert "(not (= ?a ?b))" in domain


def test_a_number_that_nothing_reads_blocks_the_step_too(tmp_path):
    effects = "(increase (level ?a) 1) (assign (stain ?a) 0) (assign (stain ?b) 1)"
    result = goap.solve(read(tmp_path, JUGS.format(effects=effects, goal="(= (level x) 2)")))
    assert result.cost == 1
    assert result.plan[0].args != ("x", "x")


def test_effects_that_agree_leave_the_step_allowed():
    swap = jugs(["level[a] = level[b]", "level[b] = level[a]"], goal="level[x] == 1")
    assert goap.verify(swap, ["(pour x x)"]).valid


def test_loops_in_both_effects_meet_entry_by_entry(tmp_path):
    problem = read(
        tmp_path,
        """(define (domain d) (:types bin good) (:functions (stock ?b - bin ?g - good))
          (:action tip :parameters (?a ?b - bin) :effect (forall (?g - good)
            (and (assign (stock ?a ?g) 0) (increase (stock ?b ?g) (stock ?a ?g))))))
        (define (problem p) (:domain d) (:objects x y - bin nut bolt - good)
          (:init (= (stock x nut) 1) (= (stock x bolt) 2) (= (stock y nut) 3) (= (stock y bolt) 4))
          (:goal (= (stock y bolt) 6)))""",
    )
    for each in problem, read(tmp_path, *goap.to_pddl(problem)):
        assert list(map(str, goap.solve(each).plan)) == ["(tip x y)"]


@pytest.mark.parametrize(
    "effects",
    [
        "(assign (level ?a) 0) (increase (level ?a) 1)",
        "(forall (?j - jug) (assign (level ?j) 0)) (increase (level ?b) 1)",
        "(forall (?j - jug) (assign (level ?b) (level ?j)))",
    ],
)
def test_a_conflict_for_any_arguments_is_an_error(tmp_path, effects):
    with pytest.raises(goap.InputError, match="two effects conflict") as caught:
        goap.solve(read(tmp_path, JUGS.format(effects=effects, goal="(= (level z) 1)")))
    assert caught.value.place.line == 3


@given(case=aliasing_cases(callables=False, undefined=False, rounding=False))
def test_the_search_and_the_export_agree_with_brute_force(tmp_path_factory, case):
    note(case.source)
    exported = read(tmp_path_factory.mktemp("pddl"), *goap.to_pddl(case.problem))
    for problem in case.problem, exported:
        result = goap.solve(problem)
        assert result.status == ("unsolvable" if case.optimum is None else "optimal")
        assert result.exact_cost == case.optimum
