"""Problems made from another, so that a question about it becomes a search for a plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod

from goap.core.bookkeeping import hidden, is_hidden
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.core.plan import Step
from goap.core.rendering import render_value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import (
    ANY_OBJECT,
    BOOL,
    INT,
    NO_COST,
    UNIT_COST,
    ActionSchema,
    Effect,
    Problem,
    StateTable,
    Weights,
    is_object_type,
)

ANY = "*"
"""In a pattern, which is a step that may stand for many."""
_MOST_ANSWERS = 256


def is_bookkeeping(condition: Expression) -> bool:
    """Whether it reads a hidden name, and so is not for a user to see."""
    return any(is_hidden(read.name) for read in ex.reads(condition))


def starting_from(problem: Problem, values: Mapping[tuple[str, tuple[str, ...]], Value]) -> Problem:
    changed: dict[str, dict[tuple[str, ...], Value]] = {}
    for (name, args), value in values.items():
        if name not in changed:
            changed[name] = dict(problem.state[name].entries)
        changed[name][args] = value
    tables = {n: replace(problem.state[n], entries=FrozenDict(new)) for n, new in changed.items()}
    unknown = FrozenDict({e: it for e, it in problem.unknown.items() if e not in values})
    return replace(problem, state=FrozenDict(problem.state | tables), unknown=unknown)


def with_objects(problem: Problem, added: Mapping[str, Iterable[str]]) -> Problem:
    """Each type gains these, and so do the types that it extends."""
    types, pending = dict(problem.types), [*added.items()]
    for name, objects in pending:
        old = types[name]
        types[name] = replace(old, objects=tuple(dict.fromkeys([*old.objects, *objects])))
        pending += [(parent, objects) for parent in old.parents]
        pending += [(ANY_OBJECT, objects)] if name != ANY_OBJECT else []
    unknown = dict(problem.unknown)
    for name, assumed in problem.unknown_tables.items():
        subscripts = problem.state[name].subscripts
        for args in product(*(types[kind].objects for kind in subscripts)):
            if any(arg not in problem.members[t] for arg, t in zip(args, subscripts, strict=True)):
                unknown[name, args] = assumed
    return replace(problem, types=FrozenDict(types), unknown=FrozenDict(unknown))


def without_additions(problem: Problem) -> Problem:
    """Its steps are known to add no objects."""
    actions = {name: replace(it, adds=FrozenDict()) for name, it in problem.actions.items()}
    return replace(problem, actions=FrozenDict(actions))


def counting_steps(problem: Problem) -> Problem:
    """Its cheapest plan is a shortest one."""
    actions = {
        name: replace(action, cost=UNIT_COST, end_cost=NO_COST)
        for name, action in problem.actions.items()
    }
    timing = problem.timing and replace(problem.timing, objective=(Weights(1, 0),))
    return replace(problem, actions=FrozenDict(actions), soft_goals=FrozenDict(), timing=timing)


def with_no_deadline(problem: Problem) -> Problem:
    """Its best plan is over at the earliest deadline that the problem can meet."""
    assert problem.timing is not None
    timing = replace(problem.timing, deadline=None, objective=(Weights(0, 1),))
    return replace(problem, timing=timing)


def without_constraints(problem: Problem, names: Iterable[str]) -> Problem:
    gone = set(names)
    kept = {name: rule for name, rule in problem.constraints.items() if name not in gone}
    ordering = {name: rule for name, rule in problem.trajectory.items() if name not in gone}
    return replace(problem, constraints=FrozenDict(kept), trajectory=FrozenDict(ordering))


def seeking(problem: Problem, goal: Expression) -> Problem:
    return replace(problem, goal=goal, soft_goals=FrozenDict())


def with_every_answer(problem: Problem) -> Problem:
    """One more action for each answer that a step could put into a known entry.

    A number has too many, so it keeps the value that the effects assume.
    """
    actions = {}
    for name, action in problem.actions.items():
        actions[name] = action
        sets = _known_among(problem, action)
        choices = {field: values_of(problem, read.name) for field, read in sets.items()}
        choices = {field: values for field, values in choices.items() if values}
        targets = [sets[field] for field in choices]
        kept = [effect for effect in action.effects if effect.target not in targets]
        for answer in islice(product(*choices.values()), _MOST_ANSWERS if choices else 0):
            pairs = zip(targets, answer, strict=True)
            effects = (*kept, *(Effect(read, "=", ex.constant(value)) for read, value in pairs))
            if set(effects) != set(action.effects):
                said = zip(choices, map(render_value, answer), strict=True)
                other = name + "".join(f":{field}={value}" for field, value in said)
                actions[other] = replace(action, name=other, effects=effects, answers=name)
    return replace(problem, actions=FrozenDict(actions))


def has_every_answer(problem: Problem) -> bool:
    """Whether `with_every_answer` leaves none out."""
    outputs = (_known_among(problem, action).values() for action in problem.actions.values())
    counts = (prod(len(values_of(problem, read.name)) for read in reads) for reads in outputs)
    return all(0 < count <= _MOST_ANSWERS for count in counts)


def _known_among(problem: Problem, action: ActionSchema) -> dict[str, ex.Read]:
    unknown = {name for name, _ in problem.unknown} if action.learns else ()
    return {field: read for field, read in action.learns.items() if read.name not in unknown}


def values_of(problem: Problem, name: str) -> tuple[Value, ...]:
    """None for a number."""
    kind = problem.state[name].type
    if kind == BOOL:
        return False, True
    return problem.types[kind].objects if is_object_type(kind) else ()


def forms_of(problem: Problem, name: str) -> list[ActionSchema]:
    """The action, and those that stand for its other answers."""
    return [action for action in problem.actions.values() if name in (action.name, action.answers)]


def takes(action: ActionSchema, args: Sequence[str]) -> Expression:
    """True in those of the action's steps that have these arguments."""
    pairs = zip(action.parameters, args, strict=False)
    return ex.conjunction(
        ex.Compare("==", ex.Variable(p.name), ex.Object(arg)) for p, arg in pairs if arg != ANY
    )


def with_state(problem: Problem, name: str, start: bool | int, *subscripts: str) -> Problem:
    kind = BOOL if isinstance(start, bool) else INT
    table = StateTable(name, subscripts, kind, start, FrozenDict())
    return replace(problem, state=FrozenDict(problem.state | {name: table}))


def with_effect(problem: Problem, action: str, effect: Effect, at_start: bool = False) -> Problem:
    """`at_start` counts where the action tells its start from its end."""
    old = problem.actions[action]
    if at_start and old.at_start is not None:
        new = replace(old, at_start=(*old.at_start, effect))
    else:
        new = replace(old, effects=(*old.effects, effect))
    return replace(problem, actions=FrozenDict(problem.actions | {action: new}))


def noting(problem: Problem, pattern: Step) -> tuple[Problem, Expression]:
    """The problem with a flag that any such step raises, and that flag."""
    flag = ex.Read(hidden("taken"))
    # Steps that set one entry may not overlap, but those that add to it may.
    counts = problem.timing is not None
    change = Effect(flag, "+=", ex.Number(1)) if counts else Effect(flag, "=", ex.TRUE)
    problem = with_state(problem, flag.name, 0 if counts else False)
    for action in forms_of(problem, pattern.action):
        effect = replace(change, condition=takes(action, pattern.args))
        problem = with_effect(problem, action.name, effect)
    return problem, ex.Compare(">", flag, ex.Number(0)) if counts else flag
