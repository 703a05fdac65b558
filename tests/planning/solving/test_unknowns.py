"""Plans over unknown entries: what they may rely on, against brute force and every true world."""

import heapq
from dataclasses import replace
from itertools import count, product
from random import Random

import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st

import goap
from goap import Action
from goap.core.frozen import FrozenDict
from goap.planning.compilations.variants import starting_from, values_of
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema
from goap.planning.validate.replay import Replay
from goap.planning.validate.state import State, UndefinedError
from tests.support.random_domains import cases

INSPECT = Action("inspect", effect="inspected", sets={"damaged": "is_damaged"})
RESTOCK = Action("restock", pre="not is_damaged", effect="settled")
SCRAP = Action("scrap", pre="is_damaged", effect="settled", cost=5)


def returns(*actions, state=None, **more):
    actions = actions or (INSPECT, RESTOCK, SCRAP)
    more = {"goal": "settled", "unknown": "is_damaged"} | more
    return goap.define(state=state or {}, actions=actions, **more)


def names(result):
    return [step.action for step in result.plan]


def test_the_hopeful_answer_is_assumed_and_said():
    result = goap.solve(returns())
    assert (names(result), result.cost) == (["inspect", "restock"], 2)
    assert result.assumptions == ("(inspect) finds that is_damaged is false",)
    assert (result.status, result.verified) == ("feasible", False)


@pytest.mark.parametrize("where", ["init", "effect"])
def test_the_users_assumption_comes_first_and_gives_way_if_it_allows_no_plan(where):
    state = {"is_damaged": True} if where == "init" else None
    inspect = INSPECT if state else replace(INSPECT, effect=["inspected", "is_damaged"])
    assert names(goap.solve(returns(inspect, RESTOCK, SCRAP, state=state))) == ["inspect", "scrap"]
    assert names(goap.solve(returns(inspect, RESTOCK, state=state))) == ["inspect", "restock"]


def test_the_verifier_refuses_a_step_that_comes_before_its_answer():
    verdict = goap.verify(returns(), ["(restock)"])
    assert "depends on is_damaged, which is not known yet" in verdict.explanation
    verdict = goap.verify(returns(), ["(inspect)", "(scrap)"])
    assert (verdict.valid, bool(verdict), verdict.cost) == (True, False, 6)
    assert verdict.assumptions == ("(inspect) finds that is_damaged is true",)
    assert not goap.verify(returns(), ["(inspect)", "(scrap)", "(restock)"]).valid


def test_with_nothing_to_find_it_out_there_is_no_plan():
    result = goap.solve(returns(RESTOCK, SCRAP))
    assert result.status == "unsolvable"
    assert "is_damaged is known" in str(goap.explain(returns(RESTOCK, SCRAP), result))


def test_a_plan_that_needs_no_answer_is_verified():
    result = goap.solve(returns(INSPECT, RESTOCK, Action("donate", effect="settled")))
    assert (result.status, result.verified, names(result)) == ("optimal", True, ["donate"])


def test_a_step_whose_safety_depends_on_an_unknown_waits_for_it():
    shelve, rule = Action("shelve", effect="settled"), {"safe": "not (settled and is_damaged)"}
    problem = returns(INSPECT, shelve, constraints=rule)
    assert names(goap.solve(problem)) == ["inspect", "shelve"]
    assert goap.verify(problem, ["(shelve)", "(inspect)"]).failure.constraint == "safe"


def test_what_a_step_finds_out_does_not_make_that_step_safe():
    rule = {"safe": "not (inspected and is_damaged)"}
    assert goap.solve(returns(constraints=rule)).status == "unsolvable"
    rule = {"safe": "not settled or (inspected and not is_damaged)"}
    assert names(goap.solve(returns(constraints=rule))) == ["inspect", "restock"]


def test_a_constraint_that_cannot_be_judged_is_an_assumption_and_blocks_only_its_own_entries():
    builder = goap.Builder("bank").type("account", ["a", "b"]).state("funds[account]", "int")
    builder.action("pay", params={"x": "account"}, effect="funds[x] -= 1")
    builder.constraint("no debt", "all(funds[x] >= 0 for x in account)").unknown("funds[b]")
    result = goap.solve(builder.init({"funds[a]": 1}).goal("funds[a] == 0").build())
    assert (str(result.plan), result.verified) == ("(pay a)", False)
    assert "'no debt' holds, which depends on funds[b]" in result.assumptions[0]


def test_a_number_is_assumed_to_pass_its_threshold_and_its_failure_proves_nothing():
    def problem(pre):
        count_up = Action("count", sets="stock")
        actions = [count_up, Action("ship", pre=pre, effect="shipped", cost="100 / stock")]
        return goap.define(state={"stock": 0}, unknown="stock", goal="shipped", actions=actions)

    assert goap.solve(problem("stock >= 20 and stock < 21")).cost == 6
    assert goap.solve(problem("stock * stock == 49")).status == "unknown"


def test_a_callable_waits_for_what_it_reads():
    restock = Action("restock", pre=lambda state: not state.get("is_damaged"), effect="settled")
    assert names(goap.solve(returns(INSPECT, restock))) == ["inspect", "restock"]


def test_a_timed_plan_keeps_the_answer_before_its_use():
    timed = (replace(action, duration=2) for action in (INSPECT, RESTOCK))
    result = goap.solve(problem := returns(*timed))
    assert result.measures == {"makespan": 4}
    rows = [step.to_dict() | {"start": 0, "end": 2} for step in result.plan]
    assert goap.verify(problem, result).valid
    assert not goap.verify(problem, rows).valid


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("unknown: [litt]", "did you mean 'lit'"),
        ("unknown: ['lit[z]']", "unknown room 'z'"),
        ("unknown: [dark]", "'dark' is derived"),
        ("  b: {sets: dark}", "derived, so it cannot be set"),
        ("  b: {sets: n, effect: n += 1}\nunknown: n", "only give the same entry the value"),
        ("  b: {sets: ['lit[x]', 'lit[y]']}", "two fields are named 'lit'"),
        ("  b: {adds: rooms}", "did you mean 'room'"),
        ("  b: {sets: }", "the `sets` of 'b' is empty"),
        ("  b: {expires: {seconds: 1, default: reject}}", "only an `approval` or an `ask`"),
        ("  b: {approval: true, expires: {seconds: 1, default: 3}}", "`approve` or `reject`"),
        ("  b: {ask: How many?, sets: n, expires: {seconds: 1, default: lots}}", "of type int"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    head = "types: {room: [x, y]}\nstate: {n: int, 'lit[room]': bool}\ngoal: n > 0\n"
    head += "derived: {dark: 'not lit[x]'}\nactions:\n  a: {effect: n = 1}\n"
    (tmp_path / "d.yaml").write_text(head + text)
    with pytest.raises(goap.InputError, match=message) as caught:
        goap.load(tmp_path / "d.yaml")
    assert caught.value.place.line


def with_unknowns(problem, random):
    """Up to three entries that the problem reads, and steps that find most of them out."""
    read = problem.names_read(problem.expressions())
    tables = [table for name, table in problem.state.items() if name in read]
    entries = [
        (table.name, args)
        for table in tables
        if values_of(problem, table.name)
        for args in product(*(problem.types[kind].objects for kind in table.subscripts))
    ]
    unknown, actions = random.sample(entries, min(len(entries), 3)), dict(problem.actions)
    for number, (name, args) in enumerate(unknown):
        sets = FrozenDict({"it": ex.Read(name, tuple(map(ex.Object, args)))})
        host = random.choice(list(actions.values()))
        if random.random() < 0.4 and all(e.target.name != name for e in host.effects):
            actions[host.name] = replace(host, sets=sets)
        elif random.random() < 0.9:
            actions[f"look{number}"] = ActionSchema(f"look{number}", (), ex.TRUE, (), sets=sets)
    return replace(problem, actions=FrozenDict(actions), unknown=FrozenDict(dict.fromkeys(unknown)))


def worlds(problem):
    choices = (values_of(problem, name) for name, _ in problem.unknown)
    return [dict(zip(problem.unknown, values, strict=True)) for values in product(*choices)]


def cheapest(problem, guesses):
    """Dijkstra's algorithm on the verifier's steps."""
    steps = [
        goap.Step(action.name, tuple(bindings.values()))
        for action in problem.actions.values()
        for bindings in State(problem).extend({}, action.parameters)
    ]
    order, seen, replay = count(), set(), Replay(problem, guesses=guesses)
    heap = [] if replay.check_constraints() else [(0, 0, replay.state)]
    while heap:
        cost, _, state = heapq.heappop(heap)
        key = frozenset(it for it in state.changes.items() if it[1] != problem.initial(*it[0]))
        if key in seen:
            continue
        seen.add(key)
        assume(len(seen) < 150)
        replay.state = state
        if replay.check(problem.goal, {}, "goal") is None:
            return cost
        for step in steps:
            replay.state = state
            if replay.take(step) is None:
                heapq.heappush(heap, (cost + replay.step_costs[-1], 1 + next(order), replay.state))
    return None


@given(cases(undefined=False), st.integers(0, 2**32))
def test_the_plan_is_the_cheapest_on_any_guess_and_safe_in_every_world(case, seed):
    problem = with_unknowns(case.problem, Random(seed))
    note(f"{case.source}\n{problem.unknown}\n{[it.sets for it in problem.actions.values()]}")
    try:
        costs = [cheapest(problem, world) for world in worlds(problem)]
        result = goap.solve(problem)
    except (UndefinedError, goap.InputError):
        assume(False)
    assert result.exact_cost == min((cost for cost in costs if cost is not None), default=None)
    assert result.plan is not None or result.status == "unsolvable"
    for world in worlds(problem) if result.plan is not None else ():
        real, planned = Replay(starting_from(problem, world)), Replay(problem, None, world)
        if real.check_constraints():
            continue
        for step in result.plan:
            assert real.take(step) is None
            planned.take(step)
            if not planned.assumed.items() <= result.plan._guesses.items():
                break
        else:
            assert real.check(problem.goal, {}, "goal") is None


def test_a_plan_that_is_best_only_on_the_users_guess_is_not_optimal():
    actions = [
        goap.Action("look", sets="lucky"),
        goap.Action("cheap", pre="lucky", effect="done"),
        goap.Action("dear", effect="done", cost=100),
    ]
    problem = goap.define(state={"lucky": False}, unknown="lucky", goal="done", actions=actions)
    result = goap.solve(problem)
    assert (result.status, result.cost, result.lower_bound) == ("feasible", 100, 0)


def test_a_derived_fact_may_be_read_at_an_unknown_object(tmp_path):
    (tmp_path / "rooms.yaml").write_text("""
    types: {room: [hall, attic]}
    state: {where: room, done: bool}
    derived: {"is_high[r in room]": r == attic}
    unknown: [where]
    actions: {look: {sets: where}, climb: {pre: "is_high[where]", effect: done}}
    goal: done
    """)
    problem = goap.load(tmp_path / "rooms.yaml")
    assert [step.action for step in goap.solve(problem).plan] == ["look", "climb"]
