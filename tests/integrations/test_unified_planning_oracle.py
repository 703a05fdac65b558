"""Random small problems, against a search of every state in the library's simulator."""

from contextlib import suppress
from fractions import Fraction
from itertools import product

from hypothesis import event, given, settings
from hypothesis import strategies as st
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines import SequentialPlanValidator, UPSequentialSimulator
from unified_planning.engines.sequential_simulator import (
    evaluate_quality_metric,
    evaluate_quality_metric_in_initial_state,
)
from unified_planning.exceptions import (
    UPConflictingEffectsException,
    UPInvalidActionError,
    UPTypeError,
)
from unified_planning.plans import SequentialPlan

from goap.integrations.unified_planning import GoapEngine

THING = up.UserType("thing")
TOOL = up.UserType("tool", THING)
OBJECTS = [up.Object("a", THING), up.Object("A", TOOL)]
BIT, HALF = up.IntType(0, 1), Fraction(1, 2)
DOMAINS = {THING: OBJECTS, TOOL: OBJECTS[1:], BIT: [0, 1], up.BoolType(): [False, True]}

ON = up.Fluent("on", x=THING)
FLAG = up.Fluent("flag", b=up.BoolType())
HELD = up.Fluent("held", THING)
COUNT = up.Fluent("count", up.IntType(0, 2), x=THING)
LEVEL = up.Fluent("level", up.RealType(-HALF, HALF))
PRICE = up.Fluent("price", up.IntType(), i=BIT)


class Maker:
    """Every fluent is bounded, so that there are few states."""

    def __init__(self, random):
        self.random = random
        self.scope = []

    def pick(self, *makers):
        return self.random.choice(makers)()

    def simple(self, type_):
        bound = [its for its in self.scope if type_.is_compatible(its.type)]
        [term] = up.get_environment().expression_manager.auto_promote(
            self.random.choice(DOMAINS[type_] + bound * 3)
        )
        return term

    def thing(self):
        return HELD() if self.random.random() < 0.25 else self.simple(THING)

    def whole(self):
        return self.pick(
            lambda: self.simple(BIT),
            lambda: COUNT(self.thing()),
            lambda: PRICE(self.simple(BIT)),
            lambda: PRICE(1 - self.simple(BIT)),
        )

    def number(self):
        return self.pick(
            self.whole,
            LEVEL,
            lambda: self.whole() + LEVEL,
            lambda: self.whole() * self.whole(),
            lambda: (self.whole() - self.whole()) / 2,
        )

    def atom(self):
        return self.pick(
            lambda: ON(self.thing()),
            lambda: FLAG(self.simple(up.BoolType())),
            lambda: FLAG(ON(self.thing())),
            lambda: self.thing().Equals(self.thing()),
            lambda: up.LE(self.number(), self.number()),
            lambda: up.LT(self.number(), self.number()),
        )

    def condition(self):
        junctions = up.And, up.Or, up.Implies, up.Iff
        return self.pick(
            self.atom,
            lambda: up.Not(self.atom()),
            lambda: self.random.choice(junctions)(self.atom(), self.atom()),
            self.quantified,
        )

    def quantified(self):
        self.scope.append(variable := up.Variable("v", self.random.choice([THING, TOOL])))
        body = up.Or(ON(variable), self.atom())
        self.scope.pop()
        return self.random.choice([up.Exists, up.Forall])(body, variable)

    def effect(self, action):
        forall = [up.Variable("w", THING)] if self.random.random() < 0.3 else []
        self.scope += forall
        add, more, less = action.add_effect, action.add_increase_effect, action.add_decrease_effect
        change, target, value = self.pick(
            lambda: (add, ON(self.simple(THING)), self.pick(up.TRUE, up.FALSE, self.atom)),
            lambda: (add, FLAG(self.simple(up.BoolType())), self.simple(up.BoolType())),
            lambda: (add, HELD, self.thing()),
            lambda: (add, COUNT(self.simple(THING)), self.whole()),
            lambda: (more, COUNT(self.simple(THING)), self.pick(lambda: 1, self.whole)),
            lambda: (self.random.choice([more, less]), LEVEL, HALF),
        )
        condition = self.pick(up.TRUE, self.atom)
        # The library drops a variable that its simplifier has removed from a condition.
        if forall and not condition.is_true():
            condition = up.Iff(ON(forall[0]), up.Not(FLAG(True)))
        with suppress(UPConflictingEffectsException, UPTypeError):
            change(target, value, condition, forall)
        self.scope = list(action.parameters)

    def problem(self):
        random, problem, costs = self.random, up.Problem("random"), {}
        problem.add_objects(OBJECTS)
        defaults = {ON: False, FLAG: random.random() < 0.5, HELD: OBJECTS[0], COUNT: 0, LEVEL: 0}
        for fluent, default in {**defaults, PRICE: 1}.items():
            problem.add_fluent(fluent, default_initial_value=default)
        problem.set_initial_value(PRICE(1), random.choice([0, 2]))
        for name in "pqr":
            types = random.choices(list(DOMAINS), k=random.randint(0, 2))
            action = up.InstantaneousAction(name, **dict(zip("xy", types, strict=False)))
            self.scope = list(action.parameters)
            if random.random() < 0.4:
                action.add_precondition(self.condition())
            for _ in range(random.randint(1, 3)):
                self.effect(action)
            problem.add_action(action)
            costs[action] = self.pick(self.whole, lambda: LEVEL + Fraction(2, 3), lambda: 2)
        self.scope = []
        if random.random() < 0.3:
            problem.add_state_invariant(up.Or(up.Not(ON(self.simple(THING))), self.condition()))
        metric = self.pick(
            up.MinimizeSequentialPlanLength,
            lambda: up.MinimizeActionCosts(costs),
            lambda: up.MinimizeExpressionOnFinalState(self.number()),
            lambda: up.MaximizeExpressionOnFinalState(self.number()),
            lambda: up.Oversubscription({self.condition(): gain for gain in (-1, HALF, 2)}),
        )
        problem.add_quality_metric(metric)
        return problem


def steps_of(problem):
    return [
        action(*args)
        for action in problem.actions
        for args in product(*(DOMAINS[its.type] for its in action.parameters))
    ]


def explore(problem, sign):
    """Each reachable state, with the best value of the metric on arriving and the way there."""
    simulator, [metric] = UPSequentialSimulator(problem), problem.quality_metrics
    reads, steps = list(problem.initial_values), steps_of(problem)

    def key(state):
        return tuple(state.get_value(its).constant_value() for its in reads)

    start = simulator.get_initial_state()
    pending = [(start, evaluate_quality_metric_in_initial_state(simulator, metric), [])]
    best = {key(start): pending[0]}
    for state, value, path in pending:
        for step in steps:
            after = None
            with suppress(UPInvalidActionError):
                after = simulator.apply(state, step)
            if after is None:
                continue
            new = evaluate_quality_metric(
                simulator, metric, value, state, step.action, step.actual_parameters, after
            )
            if key(after) not in best or sign * new < sign * best[key(after)][1]:
                best[key(after)] = after, new, [*path, step]
                pending.append(best[key(after)])
    return simulator, list(best.values())


@settings(max_examples=settings().max_examples // 3)
@given(st.randoms(use_true_random=True))
def test_statuses_values_and_verdicts_are_those_of_the_simulator(random):
    maker = Maker(random)
    problem = maker.problem()
    if not GoapEngine.supports(problem.kind):
        # An invariant that is plainly true becomes a constant, of another kind.
        problem.clear_trajectory_constraints()
    [metric] = problem.quality_metrics
    is_gain = metric.is_oversubscription() or metric.is_maximize_expression_on_final_state()
    sign = -1 if is_gain else 1
    simulator, reached = explore(problem, sign)

    # Part of the farthest state makes a goal that takes some steps; a condition may rule it out.
    farthest, _, path = reached[-1]
    for read, start in problem.initial_values.items():
        if (end := farthest.get_value(read)) != start and random.random() < 0.7:
            problem.add_goal(read.Iff(end) if end.is_bool_constant() else read.Equals(end))
    if random.random() < 0.4:
        problem.add_goal(maker.condition())
    losses = [sign * value for state, value, _ in reached if simulator.is_goal(state)]

    result, library = GoapEngine().solve(problem), SequentialPlanValidator()
    event(result.status.name)
    assert result.status == (Status.SOLVED_OPTIMALLY if losses else Status.UNSOLVABLE_PROVEN)
    if losses:
        verdict = library.validate(problem, result.plan)
        assert verdict.metric_evaluations == {metric: sign * min(losses)}
    for steps in path, random.choices(steps_of(problem), k=3):
        plan = SequentialPlan(steps)
        ours, theirs = GoapEngine().validate(problem, plan), library.validate(problem, plan)
        for field in "status", "reason", "inapplicable_action", "metric_evaluations":
            assert getattr(ours, field) == getattr(theirs, field)
