"""Reads a PDDL domain and problem into the model, as `docs/reference/pddl.md` describes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from goap.core.errors import InputError, unknown
from goap.core.frozen import FrozenDict
from goap.io.text import PathLike
from goap.planning.formats.pddl.actions import read_action
from goap.planning.formats.pddl.constraints import read_constraints
from goap.planning.formats.pddl.definitions import Definition, read_definitions
from goap.planning.formats.pddl.durative import SEPARATION, DurativeReader, read_timed_literals
from goap.planning.formats.pddl.formulas import PddlScope, read_condition
from goap.planning.formats.pddl.initial import Entries, read_initial_state
from goap.planning.formats.pddl.metric import in_time, read_metric, with_cost
from goap.planning.formats.pddl.preferences import read_goal, soft_goals
from goap.planning.formats.pddl.syntax import Group, items
from goap.planning.formats.pddl.unsupported import unsupported
from goap.planning.formats.pddl.vocabulary import TOTAL_COST, PddlVocabulary, unused
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import (
    ANY_OBJECT,
    BOOL,
    NUMBER,
    ActionSchema,
    Derived,
    Effect,
    Problem,
    StateTable,
    TimedEvent,
    Timing,
    Weights,
)


def read_pddl(paths: Sequence[PathLike]) -> Problem:
    """Read a domain and a problem, from two files in either order or from one."""
    domain, problem = read_definitions(paths)
    vocabulary = PddlVocabulary(domain, problem)
    scope = PddlScope(vocabulary)
    derived = _read_derived(domain.sections(":derived"), scope)
    facts, timeline = read_timed_literals(problem.contents(":init"), scope)
    actions = _read_actions(domain, scope, timeline)
    is_timed = bool(timeline or domain.sections(":durative-action"))
    initial = read_initial_state(facts, scope)
    goal, preferences = read_goal(problem, scope)
    rules = [*domain.contents(":constraints"), *problem.contents(":constraints")]
    constraints, trajectory, goal = read_constraints(rules, goal, scope)

    for rule in trajectory if is_timed else ():
        reason = "with durative actions, constraints other than `always` are not supported"
        raise InputError(reason, rule.place)

    total_cost = vocabulary.functions[TOTAL_COST]
    if not total_cost.types:
        initial[total_cost.name].setdefault((), 0)
    tallies = {total_cost.name}
    metric, objective = None, Weights(0, 1)
    for section in problem.sections(":metric"):
        named = replace(scope, preferences=frozenset(it.name for it in preferences))
        metric = read_metric(section, named, actions, initial)
        if is_timed:
            metric, objective = in_time(metric, timeline, section)
        actions = [with_cost(action, metric.weights) for action in actions]
        tallies.update(fluent.name for fluent in metric.weights if isinstance(fluent, ex.Read))
    # A running total in the state would make every path to a state look like a new state.
    conditions = [goal, *(c.condition for c in constraints), *(d.body for d in derived)]
    conditions += (preference.condition for preference in preferences)
    conditions += (it for rule in trajectory for it in rule.conditions())
    conditions += (effect.target for event in timeline for effect in event.effects)
    tallies -= _names_read(conditions, actions)
    actions = [_without(action, tallies) for action in actions]

    tables = _tables(vocabulary, initial, actions)
    timing = Timing((objective,), timeline=timeline, separation=SEPARATION) if is_timed else None
    loaded = Problem(
        name=problem.name,
        types=vocabulary.types.to_model(),
        state=FrozenDict({name: table for name, table in tables.items() if name not in tallies}),
        derived=FrozenDict({definition.name: definition for definition in derived}),
        actions=FrozenDict({action.name: action for action in actions}),
        constraints=FrozenDict({constraint.name: constraint for constraint in constraints}),
        trajectory=FrozenDict({rule.name: rule for rule in trajectory}),
        goal=goal,
        ignore_case=True,
        skips_undefined=True,
        timing=timing,
    )
    wishes = soft_goals(preferences, metric.weights if metric else {}, loaded)
    if named_wishes := FrozenDict({wish.name: wish for wish in wishes}):
        loaded = replace(loaded, soft_goals=named_wishes)
    costs = [cost for action in actions for cost in (action.cost, action.end_cost)]
    if metric and not all(isinstance(cost, ex.Number) and cost.value >= 0 for cost in costs):
        from goap.planning.formats.pddl.negative_costs import refuse_negative_costs

        refuse_negative_costs(loaded, metric)
    return loaded


def _read_actions(
    domain: Definition, scope: PddlScope, timeline: Sequence[TimedEvent]
) -> list[ActionSchema]:
    actions, durative = dict[str, ActionSchema](), DurativeReader(scope)
    for section in *domain.sections(":action"), *domain.sections(":durative-action"):
        is_durative = section.head == ":durative-action"
        action = durative.read(section) if is_durative else read_action(section, scope)
        if (first := actions.setdefault(action.name, action)) is not action:
            reason = f"action {action.name!r} is already defined on line {first.place.line}"
            raise section.items[1].error(reason)
    effects = [effect for action in actions.values() for effect in action.all_effects]
    effects += (effect for event in timeline for effect in event.effects)
    durative.refuse_remembered_conditions(
        {effect.target.name for effect in effects} | scope.vocabulary.derived
    )
    return list(actions.values())


def _without(action: ActionSchema, tallies: set[str]) -> ActionSchema:
    def kept(effects: Iterable[Effect]) -> tuple[Effect, ...]:
        return tuple(effect for effect in effects if effect.target.name not in tallies)

    at_start = action.at_start and kept(action.at_start)
    return replace(action, effects=kept(action.effects), at_start=at_start)


def _read_derived(sections: Sequence[Group], scope: PddlScope) -> list[Derived]:
    predicates = scope.vocabulary.predicates
    rules: dict[str, list[Derived]] = {}
    for section in sections:
        first, body = section.operands(2, "(:derived (PREDICATE VARIABLES) CONDITION)")
        head = first.as_group("a predicate and its variables in brackets")
        if head.head not in predicates:
            if head.head in scope.vocabulary.functions:
                raise unsupported(head, "derived functions", head.head)
            raise head.error(unknown("predicate", head.head, predicates))
        signature = predicates[head.head]
        # Merging the rules puts each body inside an `or` and an `and`.
        inner, parameters = scope.deeper(section, 2).bind(head.rest)
        if len(parameters) != len(signature.types):
            wanted = items(len(signature.types), "argument")
            raise head.error(f"{head.head!r} takes {wanted}, not {len(parameters)}")
        rule = Derived(head.head, parameters, BOOL, read_condition(body, inner), place=head.place)
        rules.setdefault(rule.name, []).append(rule)
    return [_merge(group) for group in rules.values()]


def _merge(rules: Sequence[Derived]) -> Derived:
    """One definition that holds wherever any of a predicate's rules does."""
    if len(rules) == 1:
        return rules[0]
    parts = (part for rule in rules for part in ex.walk(rule.body))
    taken = {p.name for part in parts if isinstance(part, ex.Aggregate) for p in part.parameters}
    shared = []
    for column in zip(*(rule.parameters for rule in rules), strict=True):
        name, kind = column[0]
        agree = all(parameter.type == kind for parameter in column)
        shared.append(Parameter(unused(name, taken), kind if agree else ANY_OBJECT))
        taken.add(shared[-1].name)
    bodies = []
    for rule in rules:
        pairs = list(zip(rule.parameters, shared, strict=True))
        guards = [
            ex.IsA(ex.Variable(new.name), own.type, place=rule.place)
            for own, new in pairs
            if own.type != new.type
        ]
        body = _rename(rule.body, {own.name: new.name for own, new in pairs})
        bodies.append(ex.conjunction([*guards, body], rule.place))
    first = rules[0]
    return replace(first, parameters=tuple(shared), body=ex.Or(tuple(bodies), place=first.place))


def _rename(expression: Expression, names: dict[str, str]) -> Expression:
    if isinstance(expression, ex.Variable):
        return replace(expression, name=names.get(expression.name, expression.name))
    return ex.map_children(expression, lambda part: _rename(part, names))


def _names_read(conditions: Iterable[Expression], actions: Iterable[ActionSchema]) -> set[str]:
    roots = list(conditions)
    for action in actions:
        roots += [action.precondition, action.cost, action.during, action.at_end, action.end_cost]
        roots += filter(None, (action.duration, action.longest))
        roots += [part for e in action.all_effects for part in (e.condition, e.value)]
    return {part.name for root in roots for part in ex.walk(root) if isinstance(part, ex.Read)}


def _tables(
    vocabulary: PddlVocabulary, initial: dict[str, Entries], actions: Iterable[ActionSchema]
) -> dict[str, StateTable]:
    tables = {}
    for signatures, kind in ((vocabulary.predicates, BOOL), (vocabulary.functions, NUMBER)):
        for name, types, place in signatures.values():
            if name not in vocabulary.derived:
                default, entries = False if kind == BOOL else None, FrozenDict(initial[name])
                tables[name] = StateTable(name, types, kind, default, entries, place=place)
    # An effect may write outside the declared types, through a parameter of a supertype.
    for action in actions:
        for effect in action.all_effects:
            table = tables[effect.target.name]
            variables = dict(action.parameters + effect.parameters)
            subscripts = tuple(
                ANY_OBJECT
                if isinstance(arg, ex.Variable)
                and not vocabulary.types.covers(declared, variables[arg.name])
                else declared
                for declared, arg in zip(table.subscripts, effect.target.args, strict=True)
            )
            tables[table.name] = replace(table, subscripts=subscripts)
    return tables
