"""Metrics are taken if no step can improve them, and are refused if one can."""

from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import goap
from goap.planning.formats.pddl import negative_costs
from goap.planning.formats.pddl.signs import SignProver
from goap.planning.model.expressions import And, Compare, Number
from goap.planning.validate.state import State, UndefinedError
from goap.planning.validate.transition import successor

# `tick` makes the states endless, so that only a proof will do.
TASK = """
(define (domain d) (:types spot) (:predicates (done) (uphill ?a ?b - spot))
  (:functions (cost) (x) (y) (ticks) (price) (height ?a - spot) (stock ?a - spot) - numeric)
  (:action tick :precondition (>= (ticks) 0) :effect (increase (ticks) 1))
  (:action go :parameters (?a ?b - spot) :precondition (and {pre}) :effect (and (done) {effect}))
  {more})
(define (problem p) (:domain d) (:objects low high - spot)
  (:init (= (cost) 10) (= (x) 5) (= (y) 2) (= (ticks) 0) (= (price) 3) (uphill low high)
    (= (height low) 1) (= (height high) 4) (= (stock low) 2) (= (stock high) 2) {init})
  (:goal (done)) (:metric {metric}))
"""
DRIFT = "(:action drift :effect (decrease (x) 1))"
CLIMB = "(- (height ?b) (height ?a))"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(negative_costs, "_MOST_TRIES", 3000)

    def read(effect, pre="", more="", metric="minimize (cost)", init=""):
        path = tmp_path / "task.pddl"
        path.write_text(TASK.format(effect=effect, pre=pre, more=more, metric=metric, init=init))
        return goap.load(path)

    return read


@pytest.mark.parametrize(
    ("parts", "optimum"),
    [
        ((f"(increase (cost) {CLIMB})", "(uphill ?a ?b)"), 3),
        ((f"(increase (cost) {CLIMB})", "(> (height ?b) (height ?a))"), 3),
        ((f"(increase (cost) (* (+ (ticks) 1) {CLIMB}))", "(uphill ?a ?b)"), 3),
        (("(increase (cost) (- (x) (y)))", "(> (x) (y))", DRIFT), 1),
        (("(increase (cost) (- (x) (y)))", "(not (< (x) (+ (y) 2)))", DRIFT), 2),
        (("(increase (cost) (* (price) (- (x) (y))))", "(> (x) 3) (>= 3 (y))", DRIFT), 6),
        (("(when (> (x) (y)) (increase (cost) (- (x) (y))))", "(> (x) 3)", DRIFT), 2),
        (("(forall (?s - spot) (when (> (x) 0) (increase (cost) (x))))", "(= (x) 4)", DRIFT), 8),
        (("(increase (cost) (x))", "(or (> (x) 3) (= (x) 0))", DRIFT), 0),
        (("(increase (cost) (x))", "(imply (< (x) 4) (and (> (x) 1) (not (done))))", DRIFT), 2),
        (("(when (or (> (x) 4) (= (x) 3)) (increase (cost) (x)))", "(= (x) (x))", DRIFT), 0),
        (("(increase (cost) (* (x) (x)))", "(= (x) -2)", DRIFT), 4),
        (("(increase (cost) 5) (when (> (x) 4) (decrease (cost) 2))", "", DRIFT), 3),
        (("(increase (cost) (stock ?a)) (decrease (stock ?b) 1)", "(> (stock ?b) 0)"), 2),
        (("(increase (cost) (- (x) (y))) (increase (y) 2)", "(<= (+ (y) 2) (x))"), 3),
        (("(assign (cost) (+ (cost) 4))",), 4),
        (("(scale-up (cost) 1.5)",), 5),
        (("(decrease (cost) 2)", "", "", "maximize (cost)"), 2),
        (("(increase (cost) 2)", "", "", "maximize (- 100 (* (price) (cost)) (total-time))"), 7),
        (("(increase (cost) 5) (increase (y) 1)", "", "", "maximize (- (* 2 (y)) (cost))"), 3),
        (("(decrease (x) (y))", "", "", "maximize (/ (x) 4)"), 0.5),
    ],
    ids=lambda parts: parts[0][:50] if isinstance(parts, tuple) else "",
)
def test_a_cost_that_is_never_negative_is_taken(read, parts, optimum):
    problem = read(*parts)
    result = goap.solve(problem, "optimal", max_expansions=2000)
    assert (result.status, result.cost) == ("optimal", optimum)


@pytest.mark.parametrize("total", ["cost", "total-cost"])
@pytest.mark.parametrize(
    "parts",
    [
        ("(increase (cost) (- (x) (y)))", "", DRIFT),
        ("(increase (cost) (- (x) (y)))", "(or (> (x) (y)) (done))", DRIFT),
        ("(increase (cost) (- (x) (y)))", "(>= (x) (- (y) 1))", DRIFT),
        ("(increase (cost) (x))", "(or (> (x) 3) (= (x) -1))", DRIFT),
        ("(increase (cost) (- 1000000 (ticks)))",),
        (f"(increase (cost) {CLIMB})",),
        ("(increase (cost) 1) (when (done) (decrease (cost) 2))",),
        (
            "(increase (cost) (stock ?a)) (decrease (stock ?a) 2) (decrease (stock ?b) 2)",
            "(>= (stock ?a) 2) (>= (stock ?b) 2)",
            "(:action sell :parameters (?a - spot) :effect (increase (cost) (stock ?a)))",
        ),
        ("(assign (cost) 3)",),
    ],
    ids=lambda parts: parts[0][:50],
)
def test_a_cost_that_can_be_negative_is_refused(read, parts, total):
    parts = [part.replace("(cost)", f"({total})") for part in parts]
    if "assign (total" in parts[0]:
        parts[0] += "(when (done) (assign (total-cost) 3))"
    if total == "total-cost" and "1000000" in parts[0]:
        # No step that can be found in time costs less than 0, and PDDL promises that none does.
        (note,) = read(*parts, metric="minimize (total-cost)").notes
        assert "could not be proven never to be negative" in note
        return
    with pytest.raises(goap.InputError, match="may lower the metric") as caught:
        read(*parts, metric=f"minimize ({total})")
    assert caught.value.place.line in (5, 6)


def test_few_states_are_tried_where_no_proof_is_found(tmp_path):
    (tmp_path / "task.pddl").write_text("""
    (define (domain d) (:predicates (used)) (:functions (x) (cost))
      (:action use :precondition (not (used))
        :effect (and (used) (decrease (x) 9) (increase (cost) (x)))))
    (define (problem p) (:domain d) (:init (= (x) 4)) (:goal (used)) (:metric minimize (cost)))""")
    assert goap.solve(goap.load(tmp_path / "task.pddl")).cost == 4


def test_a_fixed_negative_cost_far_away_is_found_by_grounding(read):
    problem = read(f"(increase (cost) {CLIMB})", "(> (ticks) 100000)")
    with pytest.raises(goap.InputError, match=r"\(go high low\) costs -3"):
        goap.solve(problem)


def test_values_of_an_undeclared_function_get_one_note(read):
    problem = read("(increase (cost) 1)", init="(= (hieght low) 1) (= (hieght high) 2)")
    (text,) = problem.notes
    assert "task.pddl:9:" in text
    assert "'hieght' is not declared, so its values are ignored; did you mean 'height'?" in text
    assert goap.solve(problem, "fast").cost == 1


def random_task(random):
    def entry():
        return random.choice(["(x)", "(x)", "(y)", "(f ?a)", "(f ?b)", "(f k)", "(g ?a)"])

    def number(depth):
        if not depth or random.random() < 0.4:
            return entry() if random.random() < 0.7 else random.choice(["0", "1", "2", "0.5", "-1"])
        return f"({random.choice('+--*')} {number(depth - 1)} {number(depth - 1)})"

    def test(left, right):
        comparison = f"({random.choice(['>', '>=', '>=', '<', '='])} {left} {right})"
        if random.random() < 0.25:
            comparison = f"({random.choice(['or', 'or', 'and'])} {comparison} {test(left, 1)})"
        return comparison if random.random() < 0.85 else f"(not {comparison})"

    actions = []
    for name in "one", "two":
        guards, effects = [test(number(1), number(0))][: random.randrange(2)], []
        for _ in range(random.randint(1, 2)):
            target, amount = entry().replace("g", "f"), number(random.randrange(2))
            effect = f"({random.choice(['increase', 'decrease', 'assign'])} {target} {amount})"
            guard = test(random.choice([target, target, "(- (x) (y))"]), random.choice([amount, 0]))
            if random.random() < 0.3:
                effect = f"(when {guard} {effect})"
            elif random.random() < 0.8:
                guards.append(guard)
            effects.append(f"(forall (?b) {effect})" if random.random() < 0.15 else effect)
        probes = "".join(f"(increase (probe) {number(depth)})" for depth in (0, 1, 1, 2, 2))
        actions.append(
            f"(:action {name} :parameters (?a ?b) :precondition (and {' '.join(guards)})"
            f" :effect (and {' '.join(effects)}))"
            f"(:action ask-{name} :parameters (?a ?b) :precondition (and {' '.join(guards)})"
            f" :effect (and {probes}))"
        )
    values = [
        f"(= ({name}) {random.choice([0, 1, 2, 3, 3, 0.5, -1])})"
        for name in ("x", "y", "f k", "f m", "g k", "g m")
        if random.random() < 0.95
    ]
    return (
        "(define (domain d) (:constants k m) (:functions (x) (y) (f ?a) (g ?a) (probe))"
        f"{' '.join(actions)})"
        f"(define (problem p) (:domain d) (:init {' '.join(values)}) (:goal ()))"
    )


@given(seed=st.integers(0, 2**32))
def test_what_is_proven_is_negative_in_no_state(tmp_path_factory, seed):
    path = tmp_path_factory.mktemp("pddl") / "task.pddl"
    path.write_text(text := random_task(Random(seed)))
    note(text)
    problem = goap.load(path)
    prover, actions = SignProver(problem), problem.actions
    proven = [
        (action, effect.value)
        for action in (actions["ask-one"], actions["ask-two"])
        for effect in action.effects
        if prover.proves(effect.value, action.precondition, action.parameters)
    ]
    states, seen = [State(problem)], set()
    for state in states:
        for bindings in state.extend({}, actions["one"].parameters):
            for action, number in proven:
                is_negative = Compare("<", number, Number(0))
                assert not state.surely(And((action.precondition, is_negative)), bindings)
            for action in actions["one"], actions["two"]:
                with suppress(UndefinedError):
                    if len(states) < 30 and state.evaluate(action.precondition, bindings):
                        after = successor(state, action, bindings)
                        if (key := frozenset(after.changes.items())) not in seen:
                            seen.add(key)
                            states.append(after)
