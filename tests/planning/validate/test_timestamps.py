"""Plans with timestamps: time gives the order, and steps at one time may not interfere."""

import json
from itertools import combinations, groupby
from random import Random

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import goap
from goap import Action
from tests.support.files import ROLLOUT

SWITCHES = """
(define (domain switches) (:types lamp) (:constants a b - lamp)
  (:predicates (on ?l - lamp) (any-on) (seen)) (:functions (n) (m) (total-cost))
  (:derived (any-on) (exists (?l - lamp) (on ?l)))
  (:action add :parameters (?l - lamp) :effect (on ?l))
  (:action delete :parameters (?l - lamp) :effect (not (on ?l)))
  (:action need :parameters (?l - lamp) :precondition (on ?l))
  (:action need-one :precondition (or (on a) (on b)))
  (:action need-derived :precondition (any-on))
  (:action look :parameters (?l - lamp) :effect (when (on ?l) (seen)))
  (:action forget :effect (not (seen)))
  (:action raise :effect (increase (n) 2))
  (:action lower :effect (decrease (n) 1))
  (:action reset :effect (assign (n) 0))
  (:action copy :effect (assign (m) (n)))
  (:action pay :effect (increase (total-cost) (* (n) (n))))
  (:action test :precondition (>= (n) 0)))
(define (problem p) (:domain switches) (:init (on a) (= (n) 0)) (:goal ())
  (:metric minimize (total-cost)))
"""


@pytest.fixture(scope="module")
def switches(tmp_path_factory):
    path = tmp_path_factory.mktemp("pddl") / "task.pddl"
    path.write_text(SWITCHES)
    return goap.load(path)


def written(folder, text):
    (folder / "steps.plan").write_text(text)
    return folder / "steps.plan"


@pytest.mark.parametrize(
    ("first", "second", "entry"),
    [
        ("need a", "delete a", "on[a]"),
        ("need a", "add a", "on[a]"),
        ("need b", "add b", "on[b]"),
        ("add b", "delete b", "on[b]"),
        ("need-one", "add b", "on[b]"),
        ("need-derived", "delete b", "on[b]"),
        ("look b", "add b", "on[b]"),
        ("look a", "forget", "seen"),
        ("test", "raise", "n"),
        ("copy", "lower", "n"),
        ("pay", "raise", "n"),
        ("reset", "raise", "n"),
        ("reset", "reset", "n"),
        ("add b", "add b", None),
        ("delete a", "delete a", None),
        ("need a", "need-derived", None),
        ("need a", "add b", None),
        ("look b", "forget", None),
        ("raise", "lower", None),
        ("pay", "pay", None),
    ],
)
def test_the_mutex_rule(switches, tmp_path, first, second, entry):
    for one, other in (first, second), (second, first):
        path = written(tmp_path, f"; two at once\n0.5: ({one})\n0.50: ({other}) [1]\n")
        verdict = goap.verify(switches, goap.load_plan(path))
        assert verdict.valid == (entry is None), verdict.explanation
        if entry:
            assert f"({one}) on line 2 and step 2 ({other}) on line 3" in verdict.explanation
            assert f"`{entry}`" in verdict.explanation
            assert (verdict.failure.step, verdict.failure.place.line) == (2, 3)


def test_time_gives_the_order_and_a_failure_names_the_line(switches, tmp_path):
    path = written(tmp_path, "10: (need b)\n9.5: (add b)\n")
    assert goap.load_plan(path) == goap.Plan(["(add b)", "(need b)"])
    assert goap.verify(switches, path).valid
    verdict = goap.verify(switches, written(tmp_path, "2: (add b)\n1: (need b)\n"))
    assert verdict.explanation.startswith("at step 1 (need b) on line 2, the precondition")


@pytest.mark.parametrize(
    ("early", "late"), [("1e-3", "0.002"), (".5", "1."), ("9", "1E+001"), ("2.5e-1", ".3")]
)
def test_a_time_is_written_as_any_program_prints_a_number(switches, tmp_path, early, late):
    text = f"{late}: (need b)\n{early}: (add b) [1e-4]\n"
    assert goap.verify(switches, written(tmp_path, text)).valid
    assert not goap.verify(switches, written(tmp_path, f"{early}: (need b)\n{late}: (add b)")).valid


def test_the_numbers_of_a_list_are_no_times(switches, tmp_path):
    assert goap.verify(switches, written(tmp_path, "1. (add b)\n1. (need b)\n")).valid
    assert not goap.verify(switches, written(tmp_path, "1: (add b) (need b)\n")).valid


def test_starts_in_json_are_timestamps(switches, tmp_path):
    def steps(time):
        need = {"action": "need", "args": ["b"], "start": time}
        return [need, {"action": "add", "args": ["b"], "start": 1}]

    assert goap.verify(switches, steps(2)).valid
    verdict = goap.verify(switches, written(tmp_path, json.dumps(steps(1))))
    assert "interfere" in verdict.explanation


def test_a_bad_step_in_a_happening_is_named(switches, tmp_path):
    failure = goap.verify(switches, written(tmp_path, "0: (raise)\n0: (add c)\n")).failure
    assert (failure.kind, failure.step) == ("step", 2)


@pytest.mark.parametrize("name", ["saved.plan", "saved.json"])
def test_constraints_hold_between_happenings_also_once_saved(tmp_path, name):
    problem = goap.load(ROLLOUT)
    text = "0: (drain web1)\n1: (upgrade web1)\n2: (drain web2)\n2: (restore web1)\n"
    plan = goap.load_plan(written(tmp_path, text + "3: (upgrade web2)\n4: (restore web2)\n"))
    assert not goap.verify(problem, list(plan)).valid
    goap.save_plan(problem, plan, tmp_path / name)
    assert goap.verify(problem, tmp_path / name).valid
    verdict = goap.verify(problem, written(tmp_path, "0: (drain web1)\n0: (drain web2)\n"))
    assert verdict.failure.constraint == "capacity"


def test_what_a_callable_reads_counts(tmp_path):
    actions = [Action("up", effect="n += 1"), Action("go", pre=lambda state: state["n"] >= 0)]
    problem = goap.define(state={"n": 0}, goal="n == 1", actions=actions)
    assert "`n`" in goap.verify(problem, written(tmp_path, "0: (up)\n0: (go)")).explanation


def test_steps_with_durations_that_start_together_share_resources(tmp_path):
    builder = goap.Builder("shop").state("a", "bool").state("b", "bool").type("tool", ["saw"])
    for name in "ab":
        builder.action(f"cut_{name}", effect=name, duration=5, resources=["saw"])
    problem = builder.goal("a and b").build()
    assert goap.verify(problem, written(tmp_path, "1: (cut_a)\n0: (cut_b)")).valid
    verdict = goap.verify(problem, written(tmp_path, "0: (cut_a)\n0: (cut_b)"))
    assert verdict.failure.constraint == "capacity"


@pytest.mark.parametrize("name", ["saved.plan", "saved.json"])
def test_a_plan_that_goap_timed_stays_valid_also_for_its_export(tmp_path, name):
    problem = (
        goap.Builder("shop")
        .state("ready", "bool")
        .state("done", "bool")
        .action("prepare", effect="ready", duration=0)
        .action("work", pre="ready", effect="done", duration=5)
        .goal("done")
        .build()
    )
    plan = goap.solve(problem).plan
    assert [step.start for step in plan] == [0, 0]
    goap.save_plan(problem, plan, tmp_path / name)
    (tmp_path / "task.pddl").write_text("".join(goap.to_pddl(problem)))
    assert goap.verify(problem, tmp_path / name).valid
    assert goap.verify(goap.load(tmp_path / "task.pddl"), tmp_path / name).valid


FACTS, NUMBERS = "pqrs", "xy"


def random_action(random):
    """Facts of which it needs any one, and effects of (condition, kind, target, source)."""
    effects = []
    for target in random.sample(FACTS + NUMBERS, random.randint(1, 2)):
        kinds = ["add", "delete"] if target in FACTS else ["increase", "increase", "assign"]
        source = random.choice([*NUMBERS, 1, 1, 2, 3]) if target in NUMBERS else None
        condition = random.choice(FACTS) if random.random() < 0.25 else None
        effects.append((condition, random.choice(kinds), target, source))
    return random.sample(FACTS, random.choice([0, 0, 1, 2])), effects


def as_pddl(name, needs, effects):
    parts = []
    for condition, kind, target, source in effects:
        plain = {"add": f"({target})", "delete": f"(not ({target}))"}
        effect = plain.get(kind, f"({kind} ({target}) {source})")
        parts.append(f"(when ({condition}) {effect})" if condition else effect)
    test = f"(or {' '.join(f'({fact})' for fact in needs)})" if needs else "()"
    return f"(:action {name} :precondition {test} :effect (and {' '.join(parts)}))"


def happen(state, actions):
    """The state after a happening, straight from the definition, or `None`."""
    if not all(not needs or any(state[fact] for fact in needs) for needs, _ in actions):
        return None
    sets, after = [], dict(state)
    for needs, effects in actions:
        of = {kind: set() for kind in ("add", "delete", "increase", "assign")}
        of["read"] = {*needs, *(condition for condition, *_ in effects)}
        for condition, kind, target, source in effects:
            if condition is None or state[condition]:
                of[kind].add(target)
                of["read"].add(source)
                amount = state.get(source, source)
                if kind == "increase":
                    amount += after[target]
                after[target] = kind == "add" if amount is None else amount
        sets.append(of)
    for pair in combinations(sets, 2):
        for a, b in pair, pair[::-1]:
            changed = b["add"] | b["delete"] | b["increase"] | b["assign"]
            if (a["read"] | a["assign"]) & changed or a["add"] & b["delete"]:
                return None
    return after


@given(seed=st.integers(0, 2**32))
def test_verdicts_agree_with_the_definition(tmp_path_factory, seed):
    random, folder = Random(seed), tmp_path_factory.mktemp("plans")
    actions = {f"a{number}": random_action(random) for number in range(5)}
    (folder / "task.pddl").write_text(
        "(define (domain d) (:predicates (p) (q) (r) (s)) (:functions (x) (y))"
        f"{' '.join(as_pddl(name, *action) for name, action in actions.items())})"
        "(define (problem p) (:domain d) (:init (p) (q) (= (x) 0) (= (y) 1))"
        "(:goal (or (r) (>= (x) (y)))))"
    )
    problem = goap.load(folder / "task.pddl")
    for _ in range(20):
        plan = [(random.randrange(3), random.choice(list(actions))) for _ in range(3)]
        state = {"p": True, "q": True, "r": False, "s": False, "x": 0, "y": 1}
        for _, group in groupby(sorted(plan), key=lambda step: step[0]):
            state = state and happen(state, [actions[name] for _, name in group])
        note(f"{actions} {plan}")
        verdict = goap.verify(problem, written(folder, "".join(f"{t}: ({n})\n" for t, n in plan)))
        assert verdict.valid == bool(state and (state["r"] or state["x"] >= state["y"]))
