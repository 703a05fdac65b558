"""Compiles a problem into an equivalent one that uses only what PDDL has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from goap.core.errors import NOWHERE, InputError, Place
from goap.core.frozen import FrozenDict
from goap.planning.compilations.aliasing import with_alias_guard
from goap.planning.formats.pddl.export import sums
from goap.planning.formats.pddl.export.algebra import ZERO, all_of, negate, total
from goap.planning.formats.pddl.export.cases import Cases, GuardedValue, under
from goap.planning.formats.pddl.export.lowering import Lowering
from goap.planning.formats.pddl.export.workspace import Workspace
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import FALSE, TRUE, Expression, Parameter
from goap.planning.model.problem import (
    BOOL,
    DURATION,
    NO_COST,
    NUMBER,
    UNIT_COST,
    ActionSchema,
    Effect,
    Problem,
    StateTable,
    is_object_type,
)
from goap.planning.model.rendering import render
from goap.planning.model.strata import check_nesting

COST = ex.Read("")
"""Stands for `total-cost` in effects, under a name that no state can have."""
LENGTH = ex.Read(" ")
"""Likewise for `?duration`."""


class Compiled(NamedTuple):
    """A problem that uses only what PDDL has, with what is needed to print it."""

    problem: Problem
    """Costs are effects on `COST`, and an object-valued table is read as a predicate."""
    has_costs: bool
    variables: dict[str, Parameter]
    """What each variable was called at first."""


def compile_problem(source: Problem) -> Compiled:
    problem = source
    has_costs = any(action.cost != UNIT_COST for action in problem.actions.values())
    if problem.timing:
        has_costs = bool(problem.timing.objective[0].cost)
        table = StateTable(LENGTH.name, (), NUMBER, None, FrozenDict())
        problem = replace(problem, state=FrozenDict(problem.state | {table.name: table}))
    space = Workspace(problem, LENGTH.name)
    lower = Lowering(space)
    derived, actions, constraints = {}, {}, {}
    for name, definition in problem.derived.items():
        if definition.type == BOOL:
            with _writing(f"derived fact {name!r}", [definition.body], definition.place):
                parameters, names = space.open(definition.parameters)
                body = lower.condition(space.substitute(definition.body, names))
                derived[name] = replace(definition, parameters=parameters, body=body)
    for name, action in problem.actions.items():
        with _writing(f"action {name!r}", action.expressions(), action.place):
            write = _durative_action if problem.timing and action.duration else _action
            actions[name] = write(lower, action, has_costs)
    for name, constraint in problem.constraints.items():
        with _writing(f"constraint {name!r}", [constraint.condition], constraint.place):
            condition = lower.condition(space.substitute(constraint.condition, {}))
            constraints[name] = replace(constraint, condition=condition)
    with _writing("the goal", [problem.goal], problem.goal.place):
        goal = lower.condition(space.substitute(problem.goal, {}))
    with _writing("the problem", [], NOWHERE):
        compiled = replace(
            problem,
            state=FrozenDict({**source.state, **space.tables}),
            derived=FrozenDict({**derived, **space.predicates}),
            actions=FrozenDict(actions),
            constraints=FrozenDict(constraints),
            goal=goal,
        )
        if not compiled.derived:
            check_nesting(compiled.expressions(), {}, ())
    return Compiled(compiled, has_costs, space.variables)


@contextmanager
def _writing(subject: str, expressions: Iterable[Expression], place: Place) -> Iterator[None]:
    """Refuse code, and name the subject in whatever else is refused."""
    try:
        for part in (part for expression in expressions for part in ex.walk(expression)):
            if isinstance(part, ex.Callback):
                raise InputError(f"{render(part)} is a Python callable", part.place)
        yield
    except InputError as error:
        where = place if error.place == NOWHERE else error.place
        raise InputError(f"cannot write {subject} in PDDL: {error.reason}", where) from None
    except RecursionError:
        raise InputError(f"cannot write {subject} in PDDL: it nests too deeply", place) from None


def _action(lower: Lowering, action: ActionSchema, has_costs: bool) -> ActionSchema:
    parameters, names = lower.space.open(action.parameters)
    return replace(_instant(lower, action, names, has_costs), parameters=parameters)


def _durative_action(lower: Lowering, action: ActionSchema, has_costs: bool) -> ActionSchema:
    space = lower.space
    parameters, names = space.open(action.parameters, {DURATION.name: LENGTH})
    start = replace(action, effects=action.at_start or (), at_start=None)
    end = replace(action, precondition=action.at_end, cost=action.end_cost, at_start=None)
    first, last = (_instant(lower, part, names, has_costs) for part in (start, end))

    def bound(written: Expression | None, joint: ex.Operator) -> Expression | None:
        if written is None:
            return None
        is_joined = action.longest and getattr(written, "operator", None) == joint
        parts = ex.children(written) if is_joined else [written]
        cases = [lower.numbers(space.substitute(part, names)) for part in parts]
        if any(own != [GuardedValue(own[0].value)] for own in cases):
            raise InputError("its duration is no plain sum or product", written.place)
        values = tuple(lower.number(own[0].value) for own in cases)
        return ex.Arithmetic(joint, values) if is_joined else values[0]

    return replace(
        first,
        parameters=parameters,
        duration=bound(action.duration, "max"),
        longest=bound(action.longest, "min"),
        during=lower.condition(space.substitute(action.during, names)),
        at_start=first.effects,
        at_end=last.precondition,
        effects=last.effects,
        end_cost=NO_COST,
    )


def _instant(
    lower: Lowering, action: ActionSchema, names: dict[str, Expression], has_costs: bool
) -> ActionSchema:
    space = lower.space
    action = with_alias_guard(space.problem, action)
    precondition = lower.condition(space.substitute(action.precondition, names))
    effects = []
    for effect in action.effects:
        quantified, inner = space.open(effect.parameters, names)
        condition = lower.condition(space.substitute(effect.condition, inner))
        args = tuple(space.substitute(arg, inner) for arg in effect.target.args)
        value = space.substitute(effect.value, inner)
        for entry in under(space, condition, lower.entries(ex.Read(effect.target.name, args))):
            assert isinstance(entry.value, ex.Read)
            known = ex.conjuncts(all_of([precondition, entry.guard]))
            for change in _changes(lower, entry.value, effect.operation, value, known):
                guard = all_of([space.copied(entry.guard), change.condition])
                variables = quantified + entry.parameters + change.parameters
                effects.append(replace(change, condition=guard, parameters=variables))
    if has_costs:
        effects += _costs(lower, space.substitute(action.cost, names))
    return replace(
        action,
        precondition=precondition,
        effects=tuple(effect for effect in effects if effect.condition != FALSE),
        cost=UNIT_COST,
    )


def _changes(
    lower: Lowering,
    target: ex.Read,
    operation: Literal["=", "+="],
    value: Expression,
    known: list[Expression],
) -> Iterator[Effect]:
    value_type = lower.space.problem.state[target.name].type
    if value_type == BOOL:
        condition = lower.condition(value)
        yield Effect(target, "=", TRUE, condition)
        yield Effect(target, "=", FALSE, negate(condition))
    elif is_object_type(value_type):
        # Where the old and the new value are one, PDDL lets the addition win.
        yield _clearing(lower.space, target, value_type, known)
        for case in lower.objects(value):
            fact = ex.Read(target.name, (*target.args, case.value))
            yield Effect(fact, "=", TRUE, case.guard, case.parameters)
    else:
        for case in _increments(lower, value) if operation == "+=" else lower.numbers(value):
            yield Effect(target, operation, lower.number(case.value), case.guard, case.parameters)


def _clearing(
    space: Workspace, target: ex.Read, value_type: str, known: list[Expression]
) -> Effect:
    """Delete an entry's old value: by name if a condition gives it, as a modeller would."""
    for fact in known:
        if isinstance(fact, ex.Read) and (fact.name, fact.args[:-1]) == (target.name, target.args):
            return Effect(fact, "=", FALSE)
    old = space.fresh(Parameter("old", value_type))
    fact = ex.Read(target.name, (*target.args, ex.Variable(old.name)))
    return Effect(fact, "=", FALSE, parameters=(old,))


def _costs(lower: Lowering, cost: Expression) -> Iterator[Effect]:
    space = lower.space
    for amount, guard, parameters in _increments(lower, cost):
        # Classical planners take a number or a function as a cost, but no arithmetic.
        is_formula = isinstance(amount, ex.Arithmetic)
        wants_table = is_formula and not space.has_changing_numbers and space.can_tabulate(amount)
        value = space.tabulate(amount, NUMBER) if wants_table else lower.number(amount)
        yield Effect(COST, "+=", value, guard, parameters)


def _increments(lower: Lowering, number: Expression) -> Cases:
    """Cases that add up to the number. Increases add up too, so a sum needs no expanding."""
    space = lower.space

    def is_simple(part: Expression) -> bool:
        return space.is_static(part) or space.is_plain(part)

    space.spend(1)
    number = number if is_simple(number) else sums.inline(space, number)
    if is_simple(number):
        cases = [GuardedValue(number)]
    elif isinstance(number, ex.Conditional):
        cases = lower.either_branch(number, lambda branch: _increments(lower, branch))
    elif isinstance(number, ex.Aggregate) and number.aggregator == "sum":
        inner = under(space, lower.condition(number.where), _increments(lower, number.body))
        cases = [case._replace(parameters=number.parameters + case.parameters) for case in inner]
    elif parts := sums.summands(number, is_simple):
        cases = [
            case._replace(value=scale(case.value))
            for part, scale in parts
            for case in _increments(lower, part)
        ]
    else:
        cases = lower.numbers(number)
    always = [case.value for case in cases if case == GuardedValue(case.value)]
    guarded = [case for case in cases if case != GuardedValue(case.value)]
    return [case for case in (GuardedValue(total(always)), *guarded) if case.value != ZERO]
