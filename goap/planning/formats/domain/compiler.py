"""Compiles documents, from files or from Python, into one problem."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from goap.core.errors import InputError, NoGoalError, Place, closest, unknown
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_CAPACITY, MAX_STEP_COST
from goap.core.numbers import format_number
from goap.io.documents.nodes import (
    Function,
    Node,
    Pairs,
    Scalar,
    amount_of,
    count_of,
    expected,
    items_of,
    name_of,
)
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.callables import to_callback
from goap.planning.formats.domain.conditions import compile_condition
from goap.planning.formats.domain.derived import compile_derived
from goap.planning.formats.domain.documents import Document
from goap.planning.formats.domain.effects import compile_effects
from goap.planning.formats.domain.inference import infer_state
from goap.planning.formats.domain.initial import InitialValues, read_initial
from goap.planning.formats.domain.objects import collect_types
from goap.planning.formats.domain.open_steps import compile_open_step
from goap.planning.formats.domain.outline import Outline, StateOutline, merge
from goap.planning.formats.domain.outputs import compile_adds, compile_sets
from goap.planning.formats.domain.people import compile_expiry, compile_question
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.trajectories import read_over_time, refuse_unknowns
from goap.planning.formats.domain.unknowns import check_assumptions, read_unknown, with_growing
from goap.planning.formats.domain.unsupported import lacking_feature
from goap.planning.formats.domain.vocabulary import Signature, Vocabulary
from goap.planning.model.expressions import Expression, Number, Object
from goap.planning.model.problem import (
    BOOL,
    INT,
    NUMBER,
    UNIT_COST,
    ActionSchema,
    Constraint,
    Problem,
    SoftGoal,
    StateTable,
    is_object_type,
)

_OTHER_TYPE_NAMES = dict.fromkeys(["float", "decimal", "real", "numeric"], NUMBER)
_OTHER_TYPE_NAMES |= {"integer": INT, "boolean": BOOL}


def compile_problem(documents: Sequence[Document], default_name: str, place: Place) -> Problem:
    """Later documents add to earlier ones, and override their `init` and `goal`."""
    outline = merge(documents)
    vocabulary = Vocabulary(with_growing(collect_types(documents), outline))
    if outline.state:
        for name, declaration in outline.state.items():
            vocabulary.signatures[name] = _signature(name, declaration, vocabulary)
        places = {name: declaration.place for name, declaration in outline.state.items()}
    else:
        vocabulary, places = infer_state(outline, vocabulary)
    scope = Scope(vocabulary)
    derived = compile_derived(outline.derived, scope)
    initial = read_initial(outline.inits, vocabulary)
    state = _tables(outline, initial, places, vocabulary)
    entries, tables = read_unknown(outline.unknown, initial, vocabulary)
    capacities = {name: count_of(n, MAX_CAPACITY) for name, (_, n) in outline.resources.items()}
    actions = {name: _action(name, outline, scope, capacities) for name in outline.actions}
    check_assumptions(actions.values(), {*tables, *(name for name, _ in entries)})
    constraints = {
        name: Constraint(name, compile_condition(rule.always, scope), rule.description, rule.place)
        for name, rule in outline.constraints.items()
        if rule.over_time is None
    }
    soft_goals = {
        name: SoftGoal(name, compile_condition(goal, scope), amount_of(worth), description, at)
        for name, (goal, worth, description, at) in outline.soft_goals.items()
    }
    if outline.goal is None and not soft_goals:
        raise NoGoalError("there is no goal; give one, or add a problem file that has one", place)
    problem = Problem(
        name=outline.name or default_name,
        types=FrozenDict(vocabulary.types),
        state=FrozenDict(state),
        derived=FrozenDict(derived),
        actions=FrozenDict(actions),
        constraints=FrozenDict(constraints),
        goal=compile_condition(outline.goal or [], scope),
        description=outline.description,
        resources=FrozenDict(capacities),
        words=FrozenDict(_words(outline, vocabulary)),
        soft_goals=FrozenDict(soft_goals),
        claims=outline.claims,
        unknown=FrozenDict(entries),
        unknown_tables=FrozenDict(tables),
    )
    problem = _with_trajectory(problem, outline)
    has_moments = any(it.during or it.at_start is not None for it in outline.actions.values())
    if not (has_moments or outline.timeline or outline.settings):
        return problem
    from goap.planning.formats.domain.timing import with_timing

    return with_timing(problem, outline, scope)


def _with_trajectory(problem: Problem, outline: Outline) -> Problem:
    """These come last, since they name actions."""
    rules = {}
    for name, (_, _, place, section) in outline.constraints.items():
        if section is not None:
            rules[name] = read_over_time(problem, name, section, place)
            refuse_unknowns(problem, rules[name])
    return replace(problem, trajectory=FrozenDict(rules)) if rules else problem


def _signature(name: str, declaration: StateOutline, vocabulary: Vocabulary) -> Signature:
    subscripts = tuple(vocabulary.type_named(s.text, s.place) for s in declaration.subscripts)
    node, choices = declaration.type, [BOOL, INT, NUMBER, *vocabulary.types]
    value_type = name_of(node, f"the type of {name!r}: bool, int, number or one under `types`")
    if value_type in choices:
        return Signature(subscripts, value_type)
    if isinstance(node, Scalar) and (
        not isinstance(node.value, str) or node.text in vocabulary.objects
    ):
        reason = f"`state` gives the type of {name!r}; its value, {node.text}, belongs in `init`"
    elif value_type in _OTHER_TYPE_NAMES:
        reason = f"unknown type {value_type!r}; did you mean {_OTHER_TYPE_NAMES[value_type]!r}?"
    elif feature := lacking_feature(value_type.partition("[")[0]):
        reason = f"there is no type {value_type!r}: {feature}"
    else:
        reason = unknown("type", value_type, choices)
    raise InputError(reason, node.place)


def _tables(
    outline: Outline,
    values: Mapping[str, InitialValues],
    places: dict[str, Place],
    vocabulary: Vocabulary,
) -> dict[str, StateTable]:
    tables = {}
    for name, initial in values.items():
        subscripts, value_type, _ = vocabulary.signatures[name]
        entries = FrozenDict(initial.entries)
        description = outline.state[name].description if outline.state else ""
        tables[name] = StateTable(
            name, subscripts, value_type, initial.default, entries, description, places[name]
        )
    return tables


def _words(outline: Outline, vocabulary: Vocabulary) -> dict[str, tuple[str, ...]]:
    words = {}
    for name, (key, node) in outline.words.items():
        groups = vocabulary.objects, vocabulary.types, vocabulary.signatures, outline.actions
        if not any(name in group for group in groups):
            known = (other for group in groups for other in sorted(group))
            raise InputError(unknown("name", name, known), key.place)
        if said := tuple(name_of(item, "a word or phrase") for item in items_of(node)):
            words[name] = said
    return words


def _action(
    name: str, outline: Outline, outer: Scope, capacities: Mapping[str, int]
) -> ActionSchema:
    section, pre, effect, approval, place, during, at_start = outline.actions[name]
    scope, parameters = outer.extended(section.params)
    action = ActionSchema(
        name,
        parameters,
        compile_condition(pre, scope),
        compile_effects(effect, scope),
        _cost(section.cost, scope),
        section.prose,
        place,
        _duration(section.duration, scope),
        tuple(_holdings(section.resources, scope, capacities)),
        None if approval is None else compile_condition(approval, scope),
        compile_open_step(section, scope, outline.actions),
    )
    if during:
        action = replace(action, during=compile_condition(during, scope))
    if at_start is not None:
        action = replace(action, at_start=compile_effects(at_start, scope))
    if section.given.isdisjoint(["ask", "sets", "adds", "expires"]):
        return action
    question = compile_question(section, scope)
    output = action.model.output if action.model else question.output if question else None
    return replace(
        action,
        sets=compile_sets(None if action.model else section.sets, scope, output),
        adds=compile_adds(section.adds, scope, output),
        question=question,
        expiry=compile_expiry(section, question, scope),
    )


def _cost(node: Node | None, scope: Scope) -> Expression:
    if node is None:
        return UNIT_COST
    if isinstance(node, Function):
        return to_callback(node, scope.variables, "number")
    if not isinstance(node, Scalar):
        raise expected("a number or an expression as the cost", node)
    cost = typecheck.number(scope.expression(node))
    if isinstance(cost, Number) and cost.value < 0:
        reason = f"the cost is {format_number(cost.value)}, and a cost may not be negative"
        raise InputError(reason, node.place)
    if isinstance(cost, Number) and cost.value > MAX_STEP_COST:
        raise InputError(f"overflow: a step may cost at most {MAX_STEP_COST:,}", node.place)
    return cost


def _duration(node: Node | None, scope: Scope) -> Expression | None:
    if node is None:
        return None
    if not isinstance(node, Scalar):
        error = expected("a number or an expression as the duration", node)
        raise InputError(f"{error.reason}; ranges of durations are not supported", node.place)
    duration = typecheck.number(scope.expression(node))
    if isinstance(duration, Number) and duration.value < 0:
        raise InputError("a duration may not be negative", node.place)
    return duration


def _holdings(
    node: Node | None, scope: Scope, capacities: Mapping[str, int]
) -> Iterator[tuple[Expression, int]]:
    """Each is a declared resource, or an expression for an object, such as a parameter."""
    items = [(item, 1) for item in items_of(node)]
    if isinstance(node, Pairs):
        items = [(key, count_of(amount, MAX_CAPACITY)) for key, amount in node.by_key.values()]
    for item, amount in items:
        if not isinstance(item, Scalar):
            raise expected("a resource or an object", item)
        is_named = item.text in capacities or item.text in scope.vocabulary.objects
        if is_named and item.text not in scope.variables:
            yield Object(item.text, place=item.place), amount
            continue
        try:
            held = scope.expression(item)
        except InputError as error:
            meant = closest(item.text, capacities)
            hint = f"did you mean {meant!r}?" if meant else "list it under `resources`"
            if item.text.isidentifier():
                raise InputError(f"unknown resource {item.text!r}; {hint}", item.place) from None
            raise error
        if not is_object_type(held.type):
            raise expected("a resource or an object", item)
        yield held.expression, amount
