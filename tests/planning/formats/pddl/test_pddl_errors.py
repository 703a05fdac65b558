"""Bad PDDL gets its place and cause. In each sample, `@` marks where the message must point."""

import pytest

import goap

DECLARATIONS = """(:types truck city) (:constants home - city)
(:predicates (at ?t - truck ?c - city) (ready) (safe)) (:functions (fuel) (load))"""


def task(domain="", problem="(:goal (ready))", declarations=DECLARATIONS):
    return (
        f"(define (domain d)\n{declarations}\n{domain})\n"
        f"(define (problem p) (:domain d) (:objects t - truck)\n{problem})"
    )


def action(body):
    return task(f"(:action go :parameters (?t - truck ?c - city) {body})")


def init(facts):
    return task(problem=f"(:init {facts}) (:goal (ready))")


def metric(text, effect="(increase (fuel) 1)"):
    go = f"(:action go :effect (and {effect} (increase (load) 1)))"
    return task(go, f"(:goal (ready)) (:metric {text})")


def constraint(text):
    return task(problem=f"(:goal (ready)) (:constraints {text})")


MISTAKES = [
    (action(":precondition (@raedy)"), "unknown predicate 'raedy'; did you mean 'ready'?"),
    (action(":precondition (@adn (ready))"), "did you mean 'and'?"),
    (action(":precondition (at ?t @?cc)"), "unknown variable '?cc'; did you mean '?c'?"),
    (action(":precondition (at ?t @hme)"), "unknown object 'hme'; did you mean 'home'?"),
    (action(":precondition @(at ?t)"), "'at' takes 2 arguments (truck, city), but is given 1"),
    (action(":precondition (at @?c ?t)"), "argument 1 of 'at' must have type 'truck'"),
    (action(":precondition @(fuel)"), "'fuel' is a function"),
    (action(":precondition (> (@ready) 1)"), "'ready' is a predicate"),
    (action(":precondition (> (@fule) 1)"), "did you mean 'fuel'?"),
    (action(":precondition (> (fuel) @1,5)"), "a number such as 1234.5"),
    (action(":precondition (> (fuel) @1e99)"), "overflow"),
    (action(":precondition @(not (ready) (safe))"), "expected (not CONDITION)"),
    (action(":precondition (ready) @(safe)"), "join several with (and ...)"),
    (action(":effect @(or (ready) (safe))"), "'or' cannot be used here"),
    (action(":effect (@incrase (fuel) 1)"), "did you mean 'increase'?"),
    (action("@:efect (ready)"), "did you mean ':effect'?"),
    (action(":effect (ready) @:effect (safe)"), ":effect is given twice"),
    (task("(:action go :parameters (?x @?x))"), "'?x' is listed twice"),
    (task("(:action go :parameters (?x - @truk))"), "did you mean 'truck'?"),
    (task("(:action go) (:action @GO)"), "action 'go' is already defined on line 4"),
    (task(declarations="(:types truck) (:functions (f) - @numbr)"), "did you mean 'number'?"),
    (init("(= (@ready) 1)"), "'ready' is a predicate"),
    (action(":precondition @(!= ?t ?c)"), "write (not (= ...))"),
    (task("(@:acton go)"), "did you mean ':action'?"),
    (task("@(:init)"), ":init belongs in the problem"),
    (task("(:requirements @:stirps)"), "did you mean ':strips'?"),
    (task("(:derived (safe) (not @(safe)))"), "depends on itself through a negation"),
    (task("(:derived (safe) (ready)) (:action go :effect @(safe))"), "is a derived predicate"),
    (task(declarations="(:types truck - city @city - truck)"), "its own supertype"),
    (task(declarations="(:types truck) (:predicates (p) (@p ?x))"), "already declared on line 2"),
    (init("(at @home home)"), "argument 1 of 'at' must have type 'truck'"),
    (init("(at t @?c)"), "unknown variable '?c'"),
    (init("(= (fuel) 1) @(= (fuel) 2)"), "(fuel) is set to 2, but already has another value"),
    (init("(= (fuel) @(load))"), "expected a number"),
    (init("@(not (ready)) (ready)"), "(ready) is given as both true and false"),
    (task(problem="(:goal (at t @t))"), "argument 2 of 'at' must have type 'city'"),
    (task(problem="(:goal (ready)) @(:goal (safe))"), ":goal is given twice"),
    (task(problem="").replace("(define (p", "@(define (p"), "the problem has no :goal"),
    (task().replace("(:domain d)", "(:domain @e)"), "the problem is for the domain 'e'"),
    (task() + "@(define (domain e))", "this is a second domain"),
    (metric("minimize (fuel)", "@(decrease (fuel) 2)"), "may lower the metric"),
    (
        action(":precondition " + "(not " * 100 + "@" + "(not " * 5000 + "(safe)" + ")" * 5100),
        "100",
    ),
]

BRACKETS = [
    (action(":precondition (and @(at ?t ?c (ready)) :effect (safe)"), "a ')' is missing"),
    (action(":effect (and @(not (ready) (safe))"), "closes this '(not'"),
    (task("@(:action go :effect (safe)\n(:action stop)"), "closes this '(:action'"),
    (action(":precondition (and (ready))@) :effect (safe)"), "one ')' too many"),
    (init("(ready)@) (safe)"), "one ')' too many"),
    (task() + "@)", "one ')' too many"),
]

UNSUPPORTED = [
    (task("@(:durative-action fly)"), "needs a :duration"),
    (task("@(:process leak)"), "processes"),
    (task("@(:event burst)"), "events"),
    (task("(:requirements @:open-world)"), "unsupported requirement ':open-world'"),
    (task(declarations="(:types truck) (:functions @(owner) - truck)"), "object fluents"),
    (init("(at @-10 (ready))"), "a time is from 0"),
    (task(problem="(:goal (not @(preference p (ready))))"), "preferences"),
    (constraint("(and (always (safe)) @(hold-after 1 (ready)))"), "(hold-after)"),
    (constraint("(forall (?x) @(within 3 (ready)))"), "(within)"),
    (action(":effect @(oneof (ready) (safe))"), "non-deterministic"),
    (metric("maximize (fuel)", "@(increase (fuel) 1)"), "maximize is not supported for a metric"),
    (task("(:requirements @:probabilistic-effects)"), "probabilistic outcomes"),
    (task("(:requirements @:non-deterministic)"), "non-deterministic"),
    (task("(:requirements @:hierarchy)"), "HDDL"),
    (task("(:requirements @:multi-agent)"), "multi-agent"),
    (task("(:requirements @:numeric-preconditions)"), "unknown or unsupported requirement"),
    (task("@(:method m)"), "hierarchical"),
    (task(declarations="(:predicates (p) @(:private (q)))"), "multi-agent"),
    (task("(:action go @:agent ?a - truck)"), "multi-agent"),
    (task("(:action go :parameters (?x - @number))"), "numeric parameters"),
    (task("(:derived @(fuel) 3)"), "derived functions"),
    (action("@:duration (= ?duration 1)"), "outside a :durative-action"),
    (action("@:observe (ready)"), "sensing"),
    (action(":precondition (< (@total-time) 5)"), "(total-time)"),
    (action(":precondition (< (@sqrt (fuel)) 5)"), "mathematical functions"),
    (action(":precondition (< (@^ (fuel) 2) 5)"), "mathematical functions"),
    (action(":precondition (at ?t @(fuel))"), "object fluents"),
    (action(":effect (increase (@reward) 1)"), "rewards"),
    (action(":effect (increase (fuel) (* @#t 2))"), "continuous effects"),
    (action(":effect @(probabilistic 0.5 (ready))"), "probabilistic"),
    (init("@(or (ready) (safe))"), "uncertain facts"),
    (task(problem="(:goal @(eventually (ready)))"), "temporal logic"),
    (task(problem="(:goal (ready)) @(:goal-reward 5)"), "rewards"),
    (metric("minimize @(* (fuel) (load))"), "non-linear metrics"),
    (task(problem="(:goal (> @(is-violated p) 0))"), "preferences"),
]


@pytest.mark.parametrize(
    ("marked", "cause"), MISTAKES + BRACKETS + UNSUPPORTED, ids=lambda text: text[-30:]
)
def test_the_message_has_the_place_and_the_cause(tmp_path, marked, cause):
    file = tmp_path / "task.pddl"
    file.write_text(marked.replace("@", ""))
    lines = marked[: marked.index("@")].split("\n")
    with pytest.raises(goap.InputError) as caught:
        goap.load(file)
    assert cause in caught.value.reason
    assert "did you mean" not in caught.value.reason or (marked, cause) not in UNSUPPORTED
    assert str(caught.value.place) == f"{file}:{len(lines)}:{len(lines[-1]) + 1}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(define (domain d))", "give the problem file as well"),
        ("(define (problem p))", "give the domain file as well"),
        ("; nothing yet", "the file is empty"),
    ],
)
def test_a_missing_half_is_named(tmp_path, text, cause):
    file = tmp_path / "task.pddl"
    file.write_text(text)
    with pytest.raises(goap.InputError, match=cause):
        goap.load(file)
