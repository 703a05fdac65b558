"""Constraints over time: the compiled search against the verifier, which reads the trace itself."""

from itertools import product
from random import Random

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import goap
import goap.testing
from goap import Action
from goap.planning.compilations.monitors import with_monitors

LAMPS = ["a", "b"]
STEPS = [f"({verb} {lamp})" for verb in ("on", "off") for lamp in LAMPS]


def lamps(goal="true", lit=(), **rule):
    builder = goap.Builder("lamps").type("lamp", LAMPS).state("lit[lamp]", "bool")
    builder.action("on", params={"x": "lamp"}, effect="lit[x]", duration=rule.pop("duration", None))
    builder.action("off", params={"x": "lamp"}, effect="not lit[x]")
    builder = builder.constraint("rule", **rule) if rule else builder
    return builder.init({"lit": list(lit)}).goal(goal)


@pytest.mark.parametrize(
    ("rule", "kept", "broken", "step"),
    [
        ({"never": "(on a)"}, "on b", "on b, on a", 2),
        ({"never": "(on a)", "after": "(on b)"}, "on a, on b", "on b, off b, on a", 3),
        ({"never": "lit[a]", "after": "(on b)"}, "on a, off a, on b", "on a, on b", 2),
        ({"never": "lit[a]", "after": "lit[b]"}, "on a, on b", "on a, on b, on b", 3),
        ({"only": "(on a)", "after": "lit[b]"}, "on b, off b, on a", "on a, on b", 1),
        ({"only": "(off x)", "after": "(on x)"}, "on a, off a", "on a, off b", 2),
        ({"at_most_once": "(on *)"}, "on a, off a", "on a, on b", 2),
        ({"at_most_once": "lit[x]"}, "on a, on a, on b", "on a, off a, on a", 3),
        ({"eventually": "lit[a]"}, "on a, off a", "on b", 1),
        ({"eventually": "(off x)", "after": "(on x)"}, "on a, off a", "on a, off a, on a", 3),
    ],
)
def test_what_each_means(rule, kept, broken, step):
    loop = {"x": "lamp"} if "x" in "".join(rule.values()) else None
    problem = lamps(for_each=loop, **rule).build()
    assert goap.verify(problem, kept.split(", "))
    failure = goap.verify(problem, broken.split(", ")).failure
    assert (failure.constraint, failure.step) == ("rule", step)


def random_rule(random):
    things = ["lit[x]", "not lit[a]", "lit[a] == lit[b]", "(on x)", "(off *)", "(on b)"]
    kind = random.choice(["never", "only", "at_most_once", "eventually"])
    rule = {kind: random.choice(things), "for_each": {"x": "lamp"}}
    if kind == "only" or (kind != "at_most_once" and random.random() < 0.7):
        rule["after"] = random.choice(things)
    return rule


@given(st.integers(0, 2**32))
def test_the_flags_allow_just_the_traces_that_the_verifier_does(seed):
    random = Random(seed)
    goal = random.choice(["lit[a] and lit[b]", "lit[a] and not lit[b]", "not lit[a]"])
    builder = lamps(
        goal, random.sample(LAMPS, random.randint(0, 2)), **(rule := random_rule(random))
    )
    problem = builder.constraint("other", **(other := random_rule(random))).build()
    note(f"{goal} {rule} {other}")
    compiled, lengths = with_monitors(problem), []
    for plan in (plan for length in range(5) for plan in product(STEPS, repeat=length)):
        is_valid = goap.verify(problem, plan).valid
        assert goap.verify(compiled, plan).valid == is_valid, plan
        lengths += [len(plan)] * is_valid
    result = goap.solve(problem)
    assert result.status in ("optimal", "unsolvable")
    assert result.cost == min(lengths) if lengths else (result.cost or 5) > 4


def test_no_plan_names_the_constraint_and_a_timed_plan_keeps_its_order():
    result = goap.solve(problem := lamps("lit[a]", never="(on *)").build())
    assert (result.status, "'rule'" in result.explanation) == ("unsolvable", True)
    assert "rule" in str(goap.explain(problem, result))
    timed = lamps("lit[a] and lit[b]", duration=3, only="(on a)", after="(on b)").build()
    plan = goap.solve(timed).plan
    assert [(step.args[0], step.start) for step in plan] == [("b", 0), ("a", 3)]
    assert not goap.verify(timed, [step.to_dict() | {"start": 0, "end": 3} for step in plan]).valid


def test_a_run_remembers_across_plans_and_goals(tmp_path):
    calls = []
    actions = [
        Action("restart", effect="up"),
        Action("rebuild", effect="up", cost=9),
        Action("probe", pre="up", effect="probed", sets="up"),
        Action("report"),
    ]
    rules = {
        "once": {"at_most_once": "(restart)"},
        "told": {"eventually": "(report)", "after": "(rebuild)"},
    }
    problem = goap.define(state={}, goal="up and probed", actions=actions, constraints=rules)
    handlers = {it.name: lambda it=it: calls.append(it.name) or False for it in actions}
    runner = goap.Runner(handlers, tmp_path / "runs.db")
    runner.start(problem, id="r", approve_plan=True)
    runner.change_goal("r", "probed and up")
    while runner.resume("r").question:
        runner.approve("r")
    assert (calls.count("restart"), calls[-2:]) == (1, ["rebuild", "report"])
    assert runner.get("r").status == "done"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"only": "lit[a]"}, "needs an `after`"),
        ({"never": "lit[a]", "eventually": "lit[b]"}, "needs just one of"),
        ({"at_most_once": "(on a)", "after": "lit[b]"}, "has no `after`"),
        ({"never": "(onn a)"}, "did you mean 'on'"),
        ({"never": "(on c)"}, "unknown lamp 'c'"),
        ({"never": "on"}, r"in brackets: \(on\)"),
        ({"condition": "lit[a]", "after": "lit[b]"}, "with `always` has no `after`"),
    ],
)
def test_mistakes_are_named(rule, message):
    with pytest.raises(goap.InputError, match=message):
        lamps(**rule).build()


def test_a_condition_over_time_cannot_read_what_is_unknown():
    with pytest.raises(goap.InputError, match="cannot read the unknown 'lit'"):
        lamps(eventually="lit[a]").unknown("lit[b]").build()


PDDL = """
(define (domain d) (:requirements :constraints) (:constants a b) (:predicates (lit ?x))
  (:action on :parameters (?x) :effect (lit ?x))
  (:action off :parameters (?x) :effect (not (lit ?x))))
(define (problem p) (:domain d) (:init) (:goal (lit a)) (:constraints {}))
"""


@pytest.mark.parametrize(
    ("constraint", "cost"),
    [
        ("(sometime (lit b))", 2),
        ("(at end (lit b))", 2),
        ("(sometime-before (lit a) (lit b))", 2),
        ("(and (sometime-after (lit a) (lit b)) (at end (not (lit b))))", None),
        ("(and (sometime (lit b)) (sometime-after (lit b) (not (lit b))))", 3),
        ("(forall (?x) (and (sometime (lit ?x)) (sometime-after (lit ?x) (not (lit ?x)))))", None),
        ("(and (at-most-once (not (lit b))) (sometime (lit b)) (at end (not (lit b))))", None),
    ],
)
def test_pddl_3_is_read_and_an_export_keeps_the_optimum(tmp_path, constraint, cost):
    (tmp_path / "t.pddl").write_text(PDDL.format(constraint))
    problem = goap.load(tmp_path / "t.pddl")
    (tmp_path / "again.pddl").write_text("\n".join(goap.to_pddl(problem)))
    assert goap.solve(problem).cost == goap.solve(goap.load(tmp_path / "again.pddl")).cost == cost


def test_properties_say_the_same_things():
    builder = lamps("lit[a]", only="(off x)", after="(on x)", for_each={"x": "lamp"})
    builder.property("holds", only="(off b)", after="lit[b]").property("also", eventually="(on a)")
    builder.property("twice", at_most_once="lit[x]", for_each={"x": "lamp"})
    builder.property("never lit", eventually="lit[b]")
    outcomes = goap.testing.run(builder.build()).outcomes
    assert [it.status for it in outcomes] == ["proved", "proved", "failed", "failed"]
    assert (len(outcomes[2].trace), "at most once `lit[" in outcomes[2].explanation) == (3, True)
