"""The engines, as the library's users get them, judged by the library's own validator."""

import threading
from fractions import Fraction
from itertools import pairwise

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines import SequentialPlanValidator, TimeTriggeredPlanValidator
from unified_planning.engines import ValidationResultStatus as Validity
from unified_planning.environment import Environment
from unified_planning.exceptions import UPNoSuitableEngineAvailableException
from unified_planning.model.scheduling import SchedulingProblem
from unified_planning.plans import PlanKind, SequentialPlan, TimeTriggeredPlan
from unified_planning.test.examples import get_example_problems

import goap
from goap.integrations.unified_planning import GoapEngine, register
from goap.integrations.unified_planning.features import has_time

EXAMPLES = get_example_problems()
SUPPORTED = [name for name, its in EXAMPLES.items() if GoapEngine.supports(its.problem.kind)]
TIMED = [name for name in SUPPORTED if has_time(EXAMPLES[name].problem.kind)]
UNSET = ["basic_undef_bool", "basic_undef_numeric"]


@pytest.fixture(autouse=True)
def _goap_alone(monkeypatch):
    """Other planners that are installed come first in a choice by kind."""
    register()
    factory = up.get_environment().factory
    monkeypatch.setattr(
        factory, "preference_list", [its for its in factory.preference_list if its == "goap"]
    )


def library_verdict(problem, plan):
    validator = SequentialPlanValidator()
    # It does not declare unset values, on which one test needs its word.
    validator.skip_checks = True
    return validator.validate(problem, plan)


def solve(problem, timeout=None, **params):
    return up.OneshotPlanner(name="goap", params=params).solve(problem, timeout=timeout)


def prove(problem, **params):
    planner = up.OneshotPlanner(name="goap", params=params, optimality_guarantee="SOLVED_OPTIMALLY")
    return planner.solve(problem)


def value_of(problem, plan):
    """By the library's validator, which must find the plan valid."""
    verdict = library_verdict(problem, plan)
    assert verdict.status == Validity.VALID
    return next(iter((verdict.metric_evaluations or {}).values()), None)


def best_value(problem):
    result = prove(problem)
    assert result.status == Status.SOLVED_OPTIMALLY
    assert agreed(problem, result.plan.actions)
    return value_of(problem, result.plan)


def agreed(problem, steps):
    """Whether the plan is valid, on which both validators must say the same."""
    plan = SequentialPlan(steps)
    ours = up.PlanValidator(name="goap").validate(problem, plan)
    theirs = library_verdict(problem, plan)
    for field in "status", "reason", "inapplicable_action", "metric_evaluations":
        assert getattr(ours, field) == getattr(theirs, field), plan
    return bool(ours)


def refusal(problem):
    planner = up.OneshotPlanner(name="goap")
    planner.skip_checks = True
    result = planner.solve(problem)
    assert (result.status, result.plan) == (Status.UNSUPPORTED_PROBLEM, None)
    assert planner.validate(problem, SequentialPlan([])).status == Validity.UNKNOWN
    assert [its.status for its in planner.get_solutions(problem)] == [Status.UNSUPPORTED_PROBLEM]
    return result.log_messages[0].message


def action(problem, name, **parameters):
    problem.add_action(new := up.InstantaneousAction(name, **parameters))
    return new


def fluent(problem, name, type_, default, **parameters):
    return problem.add_fluent(name, type_, default_initial_value=default, **parameters)


def counter(type_, step, goal):
    problem = up.Problem("counter")
    x = fluent(problem, "x", type_, 0)
    action(problem, "add").add_increase_effect(x, step)
    problem.add_goal(goal(x))
    return problem


def shortcut():
    """One dear step, which is found first, or three cheap ones."""
    problem = counter(up.IntType(0, 3), 1, lambda x: x.Equals(3))
    action(problem, "jump").add_effect(problem.fluent("x"), 3)
    costs = {problem.action("add"): 1, problem.action("jump"): 10}
    problem.add_quality_metric(up.MinimizeActionCosts(costs))
    return problem


def endless():
    """There is always a better plan."""
    problem = counter(up.IntType(), 1, lambda x: x >= 1)
    problem.add_quality_metric(up.MaximizeExpressionOnFinalState(problem.fluent("x")))
    return problem


def test_the_count_of_examples():
    assert (len(SUPPORTED), len(EXAMPLES)) == (55, 66)


@pytest.mark.parametrize("name", sorted({*SUPPORTED} - {*TIMED, *UNSET}))
def test_an_example_passes_all_three_engines(name):
    example = EXAMPLES[name]
    problem = example.problem
    solved = Status.SOLVED_OPTIMALLY if problem.quality_metrics else Status.SOLVED_SATISFICING
    result = up.OneshotPlanner(problem_kind=problem.kind).solve(problem)
    *found, last = up.AnytimePlanner(problem_kind=problem.kind).get_solutions(problem)
    assert (result.engine_name, result.status, last.status) == ("goap", solved, solved)
    assert {its.status for its in found} == {Status.INTERMEDIATE}
    values = [value_of(problem, its.plan) for its in (*found, last, result)]
    assert values[-3] == values[-2] == values[-1]
    assert example.optimum in (None, values[-1])

    steps = example.valid_plans[0].actions
    assert agreed(problem, steps)
    mutants = [steps[1:], steps[:-1], steps[::-1], [steps[0], *steps], [*steps, steps[-1]]]
    assert False in {agreed(problem, mutant) for mutant in mutants}


@pytest.mark.parametrize("name", [it for it in TIMED if not it.startswith("sched")] + UNSET)
@pytest.mark.filterwarnings("ignore:.*(simulator|Simulator|rounder)")
def test_the_library_accepts_the_plan_for_an_example_with_time_or_unset_values(name):
    problem = EXAMPLES[name].problem
    result = solve(problem)
    assert result.status == Status.SOLVED_SATISFICING
    validator = TimeTriggeredPlanValidator() if name in TIMED else SequentialPlanValidator()
    validator.skip_checks = True
    assert validator.validate(problem, result.plan).status == Validity.VALID


def check_schedule(problem, schedule):
    """The library has no validator for schedules. Gives the makespan."""

    def at(timing):
        is_global = timing.is_global()
        return timing.delay + (0 if is_global else schedule.get(timing.timepoint).constant_value())

    def number(node):
        return at(node.timing()) if node.is_timing_exp() else node.constant_value()

    ends = []
    for activity in problem.activities:
        start, end = (schedule.get(it).constant_value() for it in (activity.start, activity.end))
        assert 0 <= start == end - activity.duration.lower.constant_value()
        ends.append(end)
    assert all(number(it.arg(0)) <= number(it.arg(1)) for it, _ in problem.all_constraints())
    changes = []
    for timing, effect, owner in problem.all_effects():
        chosen = {it: schedule.get(it) for it in (owner.parameters if owner else ())}
        amount = effect.value.constant_value() * (1 if effect.is_increase() else -1)
        changes.append((at(timing), effect.fluent.substitute(chosen), amount))
    for now, entry, _ in changes:
        change = sum(amount for time, its, amount in changes if its == entry and time <= now)
        assert 0 <= problem.initial_value(entry).constant_value() + change <= entry.type.upper_bound
    return max(ends)


@pytest.mark.parametrize("name", [it for it in TIMED if it.startswith("sched")])
def test_a_scheduling_example_gets_a_valid_schedule(name):
    problem = EXAMPLES[name].problem
    assert check_schedule(problem, solve(problem, mode="fast").plan) >= 10


def test_activities_keep_their_release_dates_and_deadlines():
    problem = SchedulingProblem("dates")
    saw = problem.add_resource("saw", 1)
    long, short = problem.add_activity("long", 10), problem.add_activity("short", 2)
    long.uses(saw)
    short.uses(saw)
    short.add_release_date(3)
    short.add_deadline(5)
    problem.add_quality_metric(up.MinimizeMakespan())
    assert check_schedule(problem, solve(problem).plan) == 15
    long.add_deadline(14)
    assert solve(problem).status == Status.UNSOLVABLE_INCOMPLETELY


def test_every_other_example_is_refused():
    others = [its.problem for name, its in EXAMPLES.items() if name not in SUPPORTED]
    assert all(refusal(problem) for problem in others)
    with pytest.raises(UPNoSuitableEngineAvailableException):
        up.OneshotPlanner(problem_kind=EXAMPLES["robot_continuous"].problem.kind)


def test_registering_is_by_environment_and_harmless_twice():
    environment = Environment()
    assert "goap" not in environment.factory.engines
    register(environment)
    register(environment)
    assert environment.factory.preference_list.count("goap") == 1
    problem = up.Problem("own", environment)
    done = up.Fluent("done", environment.type_manager.BoolType(), environment=environment)
    problem.add_fluent(done, default_initial_value=False)
    problem.add_action(finish := up.InstantaneousAction("finish", _env=environment))
    finish.add_effect(done, True)
    problem.add_goal(done)
    plan = environment.factory.OneshotPlanner(name="goap").solve(problem).plan
    assert (plan.environment, [its.action for its in plan.actions]) == (environment, [finish])


def test_engines_are_chosen_by_their_guarantees():
    kind = shortcut().kind
    assert (
        up.OneshotPlanner(problem_kind=kind, optimality_guarantee="SOLVED_OPTIMALLY").name == "goap"
    )
    assert (
        up.AnytimePlanner(problem_kind=kind, anytime_guarantee="INCREASING_QUALITY").name == "goap"
    )
    with pytest.raises(UPNoSuitableEngineAvailableException):
        up.AnytimePlanner(problem_kind=kind, anytime_guarantee="OPTIMAL_PLANS")
    assert not GoapEngine.supports_plan(PlanKind.TIME_TRIGGERED_PLAN)
    with pytest.warns(UserWarning, match="cannot validate"):
        verdict = up.PlanValidator(name="goap").validate(shortcut(), TimeTriggeredPlan([]))
    assert verdict.status == Validity.UNKNOWN


def test_a_guarantee_outranks_the_fast_mode():
    problem = shortcut()
    assert solve(problem, mode="fast").status == Status.SOLVED_SATISFICING
    assert prove(problem, mode="fast").status == Status.SOLVED_OPTIMALLY


def test_bad_options_are_errors_and_ignored_arguments_are_warnings():
    with pytest.raises(goap.InputError, match="did you mean 'fast'"):
        up.OneshotPlanner(name="goap", params={"mode": "fats"})
    with pytest.warns(UserWarning, match="goap ignores heuristic"):
        up.OneshotPlanner(name="goap").solve(shortcut(), heuristic=lambda state: 0)


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"timeout": 0}, Status.TIMEOUT),
        ({"memory_limit": 0}, Status.MEMOUT),
        ({"max_expansions": 0}, Status.UNSOLVABLE_INCOMPLETELY),
    ],
)
def test_a_limit_is_never_taken_for_a_proof(limit, status):
    result = solve(EXAMPLES["counter_to_50"].problem, **limit)
    assert (result.status, result.plan) == (status, None)


def test_a_plan_before_a_limit_is_a_solution_unless_a_proof_was_required():
    problem = endless()
    result = solve(problem, max_expansions=30)
    assert result.status == Status.SOLVED_SATISFICING
    assert value_of(problem, result.plan) > 1
    assert prove(problem, max_expansions=30).status == Status.UNSOLVABLE_INCOMPLETELY


def test_better_plans_arrive_while_the_search_runs_and_closing_stops_it():
    problem, before = endless(), set(threading.enumerate())
    solutions = up.AnytimePlanner(name="goap").get_solutions(problem)
    values = [value_of(problem, next(solutions).plan) for _ in range(3)]
    assert all(earlier < later for earlier, later in pairwise(values))
    assert set(threading.enumerate()) - before
    solutions.close()
    assert not set(threading.enumerate()) - before


def test_each_better_plan_of_one_search_is_yielded():
    problem = shortcut()
    results = list(up.AnytimePlanner(name="goap").get_solutions(problem))
    assert [value_of(problem, its.plan) for its in results] == [10, 3, 3]


@pytest.mark.parametrize("type_", [up.IntType(0, 5), up.RealType(None, 5)])
def test_a_step_out_of_a_types_bounds_is_inapplicable(type_):
    problem = counter(type_, 2, lambda x: x >= 5)
    assert solve(problem).status == Status.UNSOLVABLE_PROVEN
    assert not agreed(problem, [problem.action("add")()] * 3)


def test_fractions_are_exact():
    problem = counter(up.RealType(0, 2), Fraction(1, 10), lambda x: (x / 3).Equals(Fraction(1, 10)))
    problem.add_quality_metric(up.MinimizeActionCosts({}, default=up.Real(Fraction(1, 7))))
    assert best_value(problem) == Fraction(3, 7)


def test_an_initial_state_that_breaks_an_invariant_has_no_plan():
    problem = counter(up.IntType(), 1, lambda x: x >= 0)
    problem.add_state_invariant(problem.fluent("x") >= 1)
    assert solve(problem).status == Status.UNSOLVABLE_PROVEN
    assert GoapEngine().validate(problem, SequentialPlan([])).status == Validity.INVALID


@pytest.mark.parametrize(("second", "is_valid"), [(1, True), (2, False)])
def test_effects_conflict_even_on_a_fluent_that_nothing_reads(second, is_valid):
    problem = counter(up.IntType(0, 1), 1, lambda x: x >= 1)
    idle, add = fluent(problem, "idle", up.IntType(), 0), problem.action("add")
    add.add_effect(idle, 1)
    add.add_effect(idle, second, problem.fluent("x") < 1)
    assert agreed(problem, [add()]) == is_valid
    assert (solve(problem).status == Status.UNSOLVABLE_PROVEN) != is_valid


def test_equal_values_conflict_when_they_are_written_differently():
    problem = up.Problem("alias")
    slot = up.IntType(0, 1)
    x, y = fluent(problem, "x", up.IntType(), 0, i=slot), fluent(problem, "y", up.IntType(), 1)
    put = action(problem, "put", i=slot, j=slot)
    put.add_effect(x(put.i), y)
    put.add_effect(x(put.j), 1)
    problem.add_goal(up.And(x(0).Equals(1), x(1).Equals(0)))
    assert not agreed(problem, [put(0, 0)])
    assert solve(problem).status == Status.UNSOLVABLE_PROVEN


def test_names_are_case_sensitive_and_may_be_any_text():
    problem = up.Problem("odd")
    root = up.UserType("object")
    kind = up.UserType("int", root)
    names = ["a", "A", "'a b'", "a b", "1", "<true>", "(", "é\n"]
    problem.add_objects(objects := [up.Object(name, kind) for name in names])
    problem.add_object(up.Object("other", root))
    seen = fluent(problem, "is seen", up.BoolType(), False, x=root, n=up.IntType(1, 1))
    for name, type_ in ("go", kind), ("GO", root):
        go = action(problem, name, x=type_)
        go.add_effect(seen(go.x, 1), name == "go")
    # It shares a parameter's name, and is still another thing.
    x = up.Variable("x", kind)
    go.add_precondition(up.Exists(seen(x, 1), x))
    problem.add_goal(up.Forall(seen(x, 1), x))
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    assert best_value(problem) == len(names)
    steps = [problem.action("go")(its) for its in objects]
    assert not agreed(problem, steps[1:])
    assert agreed(problem, [steps[0], go(objects[1]), *steps[1:]])


def test_a_step_from_another_problem_is_invalid():
    problem = shortcut()
    assert not agreed(problem, [problem.action("jump")(), up.InstantaneousAction("add")()])


def test_a_step_that_computes_an_argument_outside_its_type_is_inapplicable():
    problem = up.Problem("line")
    lit = fluent(problem, "lit", up.BoolType(), False, i=up.IntType(0, 3))
    light = action(problem, "light", i=up.IntType(-1, 4))
    light.add_effect(lit(light.i), True)
    light.add_effect(lit(light.i + 1), True)
    problem.add_goal(lit(3))
    problem.add_quality_metric(up.MinimizeActionCosts({light: 10 - light.i}))
    assert best_value(problem) == 8
    assert not GoapEngine().validate(problem, SequentialPlan([light(3)]))
    problem.add_goal(lit(fluent(problem, "cursor", up.IntType(0, 4), 0)))
    assert "can fall outside" in refusal(problem)


def test_a_product_can_leave_an_arguments_type_although_the_library_infers_otherwise():
    problem = up.Problem("product")
    lit = fluent(problem, "lit", up.BoolType(), False, i=up.IntType(1, 2))
    light = action(problem, "light", i=up.IntType(-3, -1), j=up.IntType(-2, -1))
    light.add_precondition(light.i < -2)
    light.add_effect(lit(light.i * light.j), True)
    problem.add_goal(lit(2))
    assert solve(problem).status == Status.UNSOLVABLE_PROVEN


def test_a_negative_cost_beyond_the_best_plan_forbids_a_claim_of_optimality():
    problem = up.Problem("rebate")
    done, member = (fluent(problem, name, up.BoolType(), False) for name in ("done", "member"))
    buy, join, claim = (action(problem, name) for name in ("buy", "join", "claim"))
    buy.add_effect(done, True)
    join.add_effect(member, True)
    claim.add_precondition(member)
    claim.add_effect(member, False)
    problem.add_goal(done)
    problem.add_quality_metric(up.MinimizeActionCosts({buy: 1, join: 5, claim: -9}))
    assert agreed(problem, [join(), claim(), buy()])
    assert solve(problem).status == Status.SOLVED_SATISFICING
    assert prove(problem).status == Status.UNSUPPORTED_PROBLEM


def test_a_running_total_is_minimised_although_its_states_are_endless():
    problem = shortcut()
    spent = fluent(problem, "spent", up.RealType(), 7)
    action(problem, "wait").add_increase_effect(spent, 1)
    problem.action("add").add_increase_effect(spent, 1)
    problem.action("jump").add_increase_effect(spent, 10)
    problem.clear_quality_metrics()
    problem.add_quality_metric(up.MaximizeExpressionOnFinalState(1 - 3 * spent / 2))
    assert best_value(problem) == -14


@pytest.mark.filterwarnings("ignore:.*(simulator|Simulator|rounder)")
def test_a_table_of_costs_may_be_sparse_but_any_other_unset_value_rules_out_a_proof():
    problem = counter(up.IntType(0, 3), 1, lambda x: x >= 3)
    price = problem.add_fluent("price", up.IntType(), n=up.IntType(0, 3))
    for count in range(3):
        problem.set_initial_value(price(count), 10**count)
    x, add = problem.fluent("x"), problem.action("add")
    add.add_precondition(x < 3)
    problem.add_quality_metric(up.MinimizeActionCosts({add: price(x)}))
    assert best_value(problem) == 111
    problem.add_goal(up.Or(x >= 3, price(x) > 0))
    assert solve(problem).status == Status.UNSOLVABLE_INCOMPLETELY


def test_a_division_by_zero_gives_no_verdict():
    problem = counter(up.RealType(), 1, lambda x: x >= 1)
    problem.action("add").add_precondition(1 / problem.fluent("x") > 0)
    assert solve(problem).status == Status.UNSUPPORTED_PROBLEM
    plan = SequentialPlan([problem.action("add")()])
    assert GoapEngine().validate(problem, plan).status == Validity.UNKNOWN


def test_what_is_past_goaps_limits_is_refused():
    def nested(x):
        for _ in range(101):
            x = 1 - x
        return x > 0

    assert "overflow" in refusal(counter(up.IntType(), 2**63, lambda x: x >= 1))
    assert "nested" in refusal(counter(up.IntType(), 1, nested))
    assert solve(counter(up.IntType(), 1, lambda x: sum([x] * 150) >= 300)).plan is not None
    problem = shortcut()
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    assert "only one quality metric" in refusal(problem)
