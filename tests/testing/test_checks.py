import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap import Action, testing
from tests.support.files import ROLLOUT, ROOT
from tests.support.random_domains import cases
from tests.support.switchboards import boards, holds, text


def outcome_of(check, *arguments, **options):
    try:
        return check(*arguments, **options)
    except testing.PropertyError as error:
        assert not error.outcome  # noqa: PT017
        return error.outcome


def assert_shortest(outcome, lengths):
    if lengths:
        assert (outcome.status, len(outcome.trace)) == ("failed", min(lengths))
    else:
        assert outcome.status == "proved"


@pytest.fixture
def rollout():
    return goap.load(ROLLOUT)


@given(boards(solvable=True), st.booleans())
def test_always_is_proved_or_refuted_in_the_fewest_steps(board, as_a_function):
    condition = (
        (lambda state: not (state["a"] and state["b"])) if as_a_function else "not (a and b)"
    )
    bad = [n for state, n in board.distances().items() if {"a", "b"} <= state[0]]
    assert_shortest(outcome_of(testing.check_always, board.problem(), condition), bad)


@given(boards(solvable=True))
def test_the_end_of_every_plan(board):
    ends = {state: n for state, n in board.distances().items() if holds(board.goals, state)}
    bad = [n for state, n in ends.items() if "e" in state[0]]
    assert_shortest(outcome_of(testing.check_plans, board.problem(), text(("e", False))), bad)


@given(boards(solvable=True))
def test_dead_ends(board):
    bad = [n for state, n in board.distances().items() if not board.is_solvable(state)]
    assert_shortest(outcome_of(testing.check_no_dead_ends, board.problem()), bad)


@given(boards(solvable=True))
def test_order(board):
    outcome = outcome_of(testing.check_order, board.problem(), "act0", "act1")
    del board.actions["act0"]
    states = board.distances().items()
    assert_shortest(outcome, [n + 1 for s, n in states if "act1" in [m[0] for m in board.moves(s)]])


@given(cases())
@settings(max_examples=60)
def test_walking_in_python_meets_the_states_of_exhaustive_search(case):
    if case.optimum is not None and not case.space.has_undefined:
        outcome = outcome_of(testing.check_no_dead_ends, case.problem, time_limit=None)
        is_safe = len(case.distances) == len(case.space.states)
        assert outcome.status == ("proved" if is_safe else "failed")


def test_walking_passes_over_a_step_that_conflicts_for_equal_arguments():
    builder = goap.Builder("jugs").type("jug", ["x", "y"]).state("level[jug]", "int")
    effects = ["level[a] = 0", "level[b] += level[a]"]
    builder.action("pour", params={"a": "jug", "b": "jug"}, effect=effects)
    problem = builder.init({"level": 1}).goal("level[y] == 2").build()
    assert testing.check_no_dead_ends(problem).status == "proved"


def test_order_is_by_object(rollout):
    each = {"for_each": {"r": "replica"}}
    assert testing.check_order(rollout, "(drain r)", "(upgrade r)", **each).status == "proved"
    outcome = outcome_of(testing.check_order, rollout, "(drain web1)", "(upgrade *)")
    assert outcome.explanation.endswith("comes with no (drain web1) before it")
    assert outcome.trace[0].args != ("web1",)


def test_an_endless_space_is_only_sampled_and_a_deep_fault_still_found():
    actions = [Action("add", effect="n += 2"), Action("other", effect="m += 1")]
    problem = goap.define(state={"n": 0, "m": 0}, goal="n > 3 and m >= 0", actions=actions)
    assert testing.check_always(problem, "n % 2 == 0", time_limit=2).status == "sampled"
    assert len(outcome_of(testing.check_always, problem, "n < 2000 or m < 0").trace) == 1000


def test_ranges_are_proved_whole_or_shrunk_to_the_entry_at_fault(rollout):
    few = {"budget": [28, 30], "runs[web3]": ["v1", "v2"]}
    outcome = testing.check_always(rollout, "budget >= 0", ranges=few)
    assert (outcome.status, outcome.explanation) == ("proved", "by search, from all 6 starts")
    many = few | {"budget": [-1, 1000]}
    trace = outcome_of(testing.check_always, rollout, "budget >= 0", ranges=many).trace
    assert (trace.init, trace.steps) == ({"budget": -1}, ())
    assert (
        testing.check_always(rollout, "budget >= 0", ranges={"budget": [0, 999]}).status
        == "sampled"
    )


def test_a_function_sees_every_plan_or_just_the_best(rollout):
    def is_short(trace):
        assert trace.cost <= 14, "too dear"
        return trace.states[-1]["runs", "web1"] == "v2"

    assert testing.check_plans(rollout, is_short, best_only=True).status == "proved"
    outcome = outcome_of(testing.check_plans, rollout, is_short)
    assert "is_short fails: too dear" in outcome.explanation
    assert goap.verify(rollout, outcome.trace).cost > 14


def test_a_claim_never_holds_for_want_of_anything_to_check(rollout):
    poor = goap.Builder("poor").include(ROLLOUT).init({"budget": 0}).build()
    assert outcome_of(testing.check_plans, poor, "true").explanation.endswith("no plan at all")
    illegal = goap.Builder("illegal").include(ROLLOUT).init({"serving": False}).build()
    assert outcome_of(testing.check_always, illegal, "true").status == "failed"
    assert (
        outcome_of(testing.check_always, rollout, "budget >= 0", time_limit=0).status == "undecided"
    )
    with pytest.raises(goap.InputError, match="returned None"):
        testing.check_always(rollout, lambda state: None)


def test_a_trace_becomes_a_scenario_that_passes_once_the_domain_is_mended(tmp_path):
    good = ROLLOUT.read_text()
    file = tmp_path / "domain.yaml"
    file.write_text(bad := good.replace("      - budget >= 10\n", ""))
    trace = outcome_of(testing.check_always, goap.load(file), "budget >= 0").trace
    assert not trace.replay(goap.load(ROLLOUT)).valid
    for text_, status in (bad, "failed"), (good, "passed"):
        file.write_text(f"{text_}scenarios:\n  regression: {trace.to_scenario()}\n")
        assert testing.run(file).status == status


@given(st.data())
@settings(max_examples=30)
def test_strategies_draw_only_what_is_reachable_solvable_or_in_range(data):
    problem = goap.load(ROOT / "domains" / "refund.yaml")
    trace = data.draw(testing.traces(problem))
    failure = goap.verify(problem, trace).failure
    assert failure is None or failure.kind == "goal"
    assert data.draw(testing.states(problem))["cash"] >= 0
    assert goap.solve(data.draw(testing.solvable_goals(problem)), "fast")
    varied = data.draw(testing.variations(problem, {"amount[A-1001]": [1, 2.5]}))
    assert goap.solve(varied, "fast")
    amount = data.draw(testing.states(varied, max_steps=0))["amount", "A-1001"]
    assert amount == 49.9 or 1 <= amount <= 2.5


@given(testing.shops())
@settings(max_examples=30)
def test_drawn_shops_have_schedules(shop):
    assert goap.verify(shop, goap.solve(shop, "fast")).valid


def test_a_shops_failure_shrinks_to_the_least_disturbance():
    shop = (
        goap.ShopBuilder().order("A", [("saw", 50)], deadline=60).order("B", [("mill", 5)]).build()
    )
    outcome = outcome_of(testing.check_no_dead_ends, shop, ranges={"release": [0, 100]})
    assert outcome.explanation.startswith("if order A is released 11 later: ")
    assert goap.solve(outcome.shop).status == "unsolvable"
    assert testing.check_plans(shop, "end_on[A, saw] - start[A] == 50").status == "sampled"
    assert not outcome_of(testing.check_plans, shop, lambda result: result.cost < 50)


def world(upgrade_costs=10, declines=False):
    def make():
        money = [30]

        def upgrade(r):
            money[0] -= upgrade_costs if r == "web2" else 10
            if declines:
                raise goap.RefusedError("no")

        sensor = goap.sensor("budget")(lambda: money[0])
        return {
            "drain": lambda: None,
            "restore": lambda: None,
            "upgrade": upgrade,
            "budget": sensor,
        }

    return make


def test_handlers_are_held_to_their_actions(rollout):
    outcome = testing.check_handlers(rollout, world())
    assert outcome.explanation.endswith("no sensor or check sees the effects of: drain, restore")
    outcome = outcome_of(testing.check_handlers, rollout, world(upgrade_costs=11))
    assert list(map(str, outcome.trace)) == ["(drain web2)", "(upgrade web2)"]
    assert outcome.explanation.endswith("the sensor gives budget = 19, where the domain has 20")
    outcome = outcome_of(testing.check_handlers, rollout, world(declines=True))
    assert "said that it did not happen" in outcome.explanation


def test_handlers_that_nothing_observes_are_refused(rollout):
    blind = dict.fromkeys(["drain", "upgrade", "restore"], lambda: None)
    with pytest.raises(goap.InputError, match="nothing can be compared"):
        testing.check_handlers(rollout, lambda: blind)
    with pytest.raises(goap.InputError, match="fresh world"):
        testing.check_handlers(rollout, blind)


def counter(**more):
    actions = [Action("inc", effect="n += 1"), Action("use", pre="left > 0", effect="left -= 1")]
    return goap.define(state={"n": 0, "left": 2}, goal="n == 1", actions=actions, **more)


def test_a_condition_with_no_meaning_fails_even_in_an_endless_space():
    for condition in "n / left >= 0", lambda state: state["n"] / state["left"] >= 0:
        outcome = outcome_of(testing.check_always, counter(), condition)
        assert list(map(str, outcome.trace)) == ["(use)", "(use)"]
        assert "division by zero" in outcome.explanation
    assert "did you mean 'left'" in str(
        outcome_of(testing.check_always, counter(), lambda s: s["lfet"])
    )


def test_a_goal_with_no_meaning_yet_is_no_failure_of_a_plan():
    problem = goap.define(
        state={}, goal="at == home", actions=[Action("go", effect={"at": "home"})]
    )
    assert testing.check_plans(problem, "at == home").status == "proved"


def test_a_forgotten_all_is_refused(rollout):
    with pytest.raises(goap.InputError, match="returned a generator"):
        testing.check_always(rollout, lambda state: (state["budget"] < n for n in [0]))


def test_a_proof_says_what_it_did_not_cover():
    problem = counter(constraints={"cap": "n <= 3", "unused": "left == 2"})
    assert "no step like (use) can ever" in testing.check_order(problem, "inc", "use").explanation
    outcome = testing.check_always(problem, "n < 5", ranges={"n": [20, 30]})
    assert "starts within the ranges were passed over" in outcome.explanation


def test_variations_with_no_schedule_are_not_counted_as_holding():
    builder = goap.ShopBuilder().order("A", [("saw", 30)], deadline=40)
    ranges = {"duration": [10, 20]}
    outcome = testing.check_plans(builder.build(), "makespan <= 200", ranges=ranges)
    assert "of 0 variations" in outcome.explanation
    shop = builder.order("B", [("saw", 30)]).build()
    assert not outcome_of(testing.check_plans, shop, "makespan <= 200", ranges=ranges)


def test_an_idempotent_handler_must_bear_a_second_call():
    def make():
        keys = []

        @goap.handler(idempotent=True)
        def use(context):
            if context.idempotency_key in keys:
                raise RuntimeError("duplicate key")
            keys.append(context.idempotency_key)

        return {"inc": lambda: None, "use": use, "left": goap.sensor("left")(lambda: 2 - len(keys))}

    assert "a second call gave RuntimeError" in str(
        outcome_of(testing.check_handlers, counter(), make)
    )


def test_a_world_that_is_not_fresh_is_an_error_and_not_a_finding(rollout):
    handlers = world()()
    with pytest.raises(goap.InputError, match="not fresh"):
        testing.check_handlers(rollout, lambda: handlers)


def test_a_longer_order_hands_its_transfer_lots_on_later():
    builder = goap.ShopBuilder().step("pin", 1, ("saw", 1), transfer_quantity=10)
    shop = builder.step("pin", 2, ("mill", 2)).order("A", product="pin", quantity=100).build()
    claim = "start_on[A, mill] - start_on[A, saw] < 20"
    outcome = outcome_of(testing.check_plans, shop, claim, ranges={"duration": [2, 2]})
    assert goap.solve(outcome.shop).cost == 420


def test_a_held_resource_is_in_use_until_its_hold_ends():
    builder = goap.ShopBuilder().step("cider", 1, ("vat", 60), holds="vat", until_step=2)
    shop = builder.step("cider", 2, ("bottler", 10)).order("A", product="cider").build()
    assert testing.check_plans(shop, "end_on[A, vat] == 70").status == "sampled"
