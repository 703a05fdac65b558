"""One of the library's problems as goap's, each of whose plans is valid there.

What cannot be given the library's meaning raises `InputError`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.core.plan import Step
from goap.integrations.unified_planning.conflicts import Conflicts
from goap.integrations.unified_planning.features import require_supported
from goap.integrations.unified_planning.formulas import VALUE_OF, Formulas, Scope, negative
from goap.integrations.unified_planning.library import model, plans
from goap.integrations.unified_planning.objectives import FinalValue, Gains, Objective, StepCosts
from goap.integrations.unified_planning.unset_values import UnsetValues
from goap.integrations.unified_planning.vocabulary import UpVocabulary, exact, spelled
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import (
    ANY_OBJECT,
    BOOL,
    INT,
    NUMBER,
    UNIT_COST,
    ActionSchema,
    Constraint,
    Problem,
    StateTable,
    Timing,
)


class Conversion:
    """`problem` says which plans are valid, and `objective` which of them are better.

    Where the library allows more plans than `problem` does, `doubt` says why.
    """

    def __init__(self, source: model.Problem) -> None:
        require_supported(source.kind)
        self.source, self.doubt = source, ""
        self._vocabulary = vocabulary = UpVocabulary(source)
        self._formulas = formulas = Formulas(source, vocabulary)
        self._conflicts = Conflicts(source, vocabulary, formulas)
        self._actions = {spelled(action.name): action for action in self._source_actions()}
        self._scopes = {
            name: formulas.bind(action.parameters) for name, action in self._actions.items()
        }

        # Before the actions, whose preconditions guard the arguments in their costs too.
        self.objective = self._objective()
        actions = {name: self._action(name, scope) for name, scope in self._scopes.items()}
        goal, timing = self._goal(), self._timing()
        constraints = [*self._invariants(), *self._bounds()]
        # The tables and the types come last, since the expressions add to them.
        tables = {table.name: table for table in self._tables()}
        self.problem = Problem(
            name=source.name or "problem",
            types=vocabulary.types(),
            state=FrozenDict(tables),
            derived=FrozenDict(),
            actions=FrozenDict(actions),
            constraints=FrozenDict({constraint.name: constraint for constraint in constraints}),
            goal=goal,
            timing=timing,
        )
        self._guard_unset_values()

    def plan(self, steps: Sequence[Step]) -> plans.Plan:
        return plans.SequentialPlan(list(map(self._instance, steps)), self.source.environment)

    def _instance(self, step: Step) -> plans.ActionInstance:
        constants = self._vocabulary.constants
        return plans.ActionInstance(self._actions[step.action], [constants[it] for it in step.args])

    def _source_actions(self) -> Iterable[model.Action]:
        return list(self.source.actions)

    def _goal(self) -> Expression:
        return ex.conjunction(self._formulas.translate(part, {}) for part in self.source.goals)

    def _timing(self) -> Timing | None:
        return None

    def step(self, instance: plans.ActionInstance) -> Step:
        name = spelled(instance.action.name)
        if self._actions.get(name) != instance.action:
            raise InputError(f"{instance.action.name} is not an action of the problem")
        return Step(name, tuple(map(self._vocabulary.argument, instance.actual_parameters)))

    def _action(self, name: str, scope: Scope) -> ActionSchema:
        action, formulas = self._actions[name], self._formulas
        conditions = [formulas.translate(condition, scope) for condition in action.preconditions]
        effects = tuple(formulas.effect(effect, scope) for effect in action.effects)
        conditions += formulas.range_guards(scope)
        conditions += self._conflicts.guards(action.effects, scope)
        return ActionSchema(name, tuple(scope.values()), ex.conjunction(conditions), effects)

    def _invariants(self) -> Iterator[Constraint]:
        for number, invariant in enumerate(self.source.state_invariants, 1):
            yield Constraint(f"invariant {number}", self._formulas.translate(invariant, {}))

    def _bounds(self) -> Iterator[Constraint]:
        for fluent in self.source.fluents:
            if not (fluent.type.is_int_type() or fluent.type.is_real_type()):
                continue
            low, high = fluent.type.lower_bound, fluent.type.upper_bound
            parameters = tuple(
                Parameter(f"#{index}", self._vocabulary.type(parameter.type).name)
                for index, parameter in enumerate(fluent.signature)
            )
            read = ex.Read(spelled(fluent.name), tuple(ex.Variable(p.name) for p in parameters))
            limits = [] if low is None else [ex.Compare(">=", read, ex.Number(exact(low)))]
            limits += [] if high is None else [ex.Compare("<=", read, ex.Number(exact(high)))]
            if limits:
                within = ex.conjunction(limits)
                condition = ex.Aggregate("all", parameters, within) if parameters else within
                yield Constraint(f"bounds of {read.name}", condition)

    def _objective(self) -> Objective | None:
        if not self.source.quality_metrics:
            return None
        metric, *others = self.source.quality_metrics
        if others:
            raise InputError("a problem may have only one quality metric")
        translate = self._formulas.translate
        if metric.is_minimize_sequential_plan_length():
            return StepCosts(dict.fromkeys(self._actions, UNIT_COST))
        if metric.is_minimize_action_costs():
            return StepCosts({name: self._cost(metric, name) for name in self._actions})
        if metric.is_minimize_makespan():
            raise InputError("with no durative action or timed effect, there is no makespan")
        if metric.is_oversubscription():
            goals = metric.goals.items()
            return Gains([(translate(goal, {}), exact(gain)) for goal, gain in goals])
        value = translate(metric.expression, {})
        if metric.is_maximize_expression_on_final_state():
            return FinalValue(negative(value), sign=-1)
        return FinalValue(value, sign=1)

    def _cost(self, metric: model.MinimizeActionCosts, name: str) -> Expression:
        cost = metric.get_action_cost(self._actions[name])
        if cost is None:
            raise InputError(f"the action {name} has no cost, and the metric has no default")
        return self._formulas.translate(cost, self._scopes[name])

    def _tables(self) -> Iterator[StateTable]:
        vocabulary = self._vocabulary
        entries: dict[model.Fluent, dict[tuple[str, ...], Value]] = {}
        for read, value in self.source.explicit_initial_values.items():
            args = tuple(map(vocabulary.argument, read.args))
            entries.setdefault(read.fluent(), {})[args] = vocabulary.value(value, read.type)
        for fluent in self.source.fluents:
            yield self._table(fluent, entries.get(fluent, {}))
        numbers: dict[tuple[str, ...], Value] = {
            (name,): constant.constant_value()
            for name, constant in vocabulary.constants.items()
            if constant.is_int_constant()
        }
        if numbers:
            yield StateTable(VALUE_OF, (ANY_OBJECT,), INT, 0, FrozenDict(numbers))

    def _table(self, fluent: model.Fluent, entries: dict[tuple[str, ...], Value]) -> StateTable:
        vocabulary, type_ = self._vocabulary, fluent.type
        default = self.source.fluents_defaults.get(fluent)
        subscripts = tuple(vocabulary.type(parameter.type).name for parameter in fluent.signature)
        value = None if default is None else vocabulary.value(default, type_)
        if type_.is_bool_type():
            kind, value = BOOL, bool(value)
        elif type_.is_user_type():
            kind = vocabulary.type(type_).name
        else:
            kind = INT if type_.is_int_type() else NUMBER
        return StateTable(spelled(fluent.name), subscripts, kind, value, FrozenDict(entries))

    def _guard_unset_values(self) -> None:
        """A step's cost has no bearing on which plans are valid, so its table may be sparse."""
        problem, unset = self.problem, set()
        for fluent in self.source.fluents:
            table = problem.state[spelled(fluent.name)]
            size = prod(len(problem.types[subscript].objects) for subscript in table.subscripts)
            if fluent not in self.source.fluents_defaults and len(table.entries) < size:
                unset.add(table.name)
        at_the_end = self.objective.read_at_the_end() if self.objective else ()
        for name in sorted(problem.names_read(at_the_end) & unset):
            raise InputError(f"{name} needs a default, or an initial value for every entry")
        durations = (it for a in problem.actions.values() for it in (a.duration, a.longest) if it)
        if read := sorted(problem.names_read([*problem.expressions(), *durations]) & unset):
            self.problem = UnsetValues(read).guarded(problem)
            self.doubt = f"goap took no step that mentions an entry of {read[0]} that has no value"
