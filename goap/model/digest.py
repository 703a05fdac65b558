"""A fingerprint of a problem's meaning, which saved plans carry.

Saved plans must keep matching their problem in every later release, so the canonical form below
is a stored format: a new feature adds to it only in problems that use that feature. Comments,
descriptions, file names and the order of declarations are left out.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from goap.model import expressions as ex
from goap.model.open_steps import OpenStep
from goap.model.problem import ANY_OBJECT, ActionSchema, Problem, StateTable
from goap.model.shop import Shop

Part: TypeAlias = tuple[str, str, str]
"""Its kind, its name and its fingerprint."""

_KINDS = {
    "derived": "derived value",
    "actions": "action",
    "constraints": "constraint",
    "resources": "resource",
    "soft_goals": "soft goal",
}
_MOST_OUTLINED_OBJECTS = 1000
"""Beyond that only their types are, since an outline goes into each run's log."""


def digest(problem: Problem | Shop) -> str:
    return _hash(_shop(problem) if isinstance(problem, Shop) else _problem(problem))


def outline(problem: Problem | Shop) -> list[Part]:
    """A short fingerprint of each part, from which a run can say later what was edited."""
    parts = _parts_of_shop(problem) if isinstance(problem, Shop) else _parts_of_problem(problem)
    return [(kind, name, _hash(canonical)[-8:]) for kind, name, canonical in parts]


def _parts_of_problem(problem: Problem) -> Iterator[tuple[str, str, object]]:
    whole: dict[str, Any] = _problem(problem)
    for name, objects in whole["types"].items():
        if name != ANY_OBJECT:
            yield "type", name, objects
    if len(whole["types"][ANY_OBJECT]) <= _MOST_OUTLINED_OBJECTS:
        yield from (("object", name, None) for name in whole["types"][ANY_OBJECT])
    for name, table in whole["state"].items():
        yield "state", name, table[:2]
        yield "init", name, table[2:]
    for section, kind in _KINDS.items():
        yield from ((kind, name, part) for name, part in whole.get(section, {}).items())
    yield "the goal", "", whole["goal"]


def _parts_of_shop(shop: Shop) -> Iterator[tuple[str, str, object]]:
    whole: dict[str, Any] = _shop(shop)
    routings, precedences = (defaultdict[str, list[object]](list) for _ in range(2))
    for key, operation in sorted(shop.operations.items()):
        own = sorted(link for link in operation.after if link.key.job == key.job)
        routings[key.job].append([key, sorted(map(repr, operation.options)), own, operation.pin])
        precedences[key.job] += ([key, link] for link in sorted({*operation.after} - {*own}))
    for name, job in whole["jobs"].items():
        yield "order", name, [job, routings[name]]
        if precedences[name]:
            yield "the precedence of order", name, precedences[name]
    yield from (("resource", name, part) for name, part in whole["resources"].items())
    yield "the start", "", whole["clock"]
    yield "the table of changeovers", "", whole["changeovers"]
    yield "the objective", "", whole["objective"]


def open_step_digest(step: OpenStep) -> str:
    return _hash(_open_step(step))


def _hash(canonical: object) -> str:
    import hashlib

    text = json.dumps(canonical, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def _shop(shop: Shop) -> dict[str, object]:
    start = shop.clock.start
    return {
        "clock": [start and start.isoformat(), str(shop.clock.zone)],
        "resources": {
            name: [r.capacity, r.shifts, sorted(r.downtime), r.set_up_for]
            for name, r in shop.resources.items()
        },
        "jobs": {
            name: [job.product, job.release, job.due, job.deadline, str(job.weight)]
            for name, job in shop.jobs.items()
        },
        "operations": sorted(
            json.dumps([key, sorted(map(json.dumps, op.options)), sorted(op.after), op.pin])
            for key, op in shop.operations.items()
        ),
        "changeovers": sorted(map(json.dumps, shop.changeovers)),
        "objective": [{name: str(w) for name, w in rank.items()} for rank in shop.objective],
    }


def _problem(problem: Problem) -> dict[str, object]:
    soft_goals = {
        n: [_tree(its.condition), str(its.worth)] for n, its in problem.soft_goals.items()
    }
    return {
        "types": {name: sorted(type_.objects) for name, type_ in problem.types.items()},
        "state": {name: _table(table) for name, table in problem.state.items()},
        "derived": {name: [d.parameters, _tree(d.body)] for name, d in problem.derived.items()},
        "actions": {name: _action(action) for name, action in problem.actions.items()},
        "constraints": {name: _tree(c.condition) for name, c in problem.constraints.items()},
        "goal": _tree(problem.goal),
        **({"resources": problem.resources} if problem.resources else {}),
        **({"soft_goals": soft_goals} if soft_goals else {}),
    }


def _table(table: StateTable) -> list[object]:
    entries = sorted((k, str(v)) for k, v in table.entries.items() if v != table.default)
    default = None if table.default is None else str(table.default)
    return [table.subscripts, table.type, default, entries]


def _action(action: ActionSchema) -> list[object]:
    effects = [
        [_tree(e.target), e.operation, _tree(e.value), _tree(e.condition), e.parameters]
        for e in action.effects
    ]
    parts: list[object] = [
        action.parameters,
        _tree(action.precondition),
        effects,
        _tree(action.cost),
    ]
    if action.duration is not None:
        parts += [_tree(action.duration), [[_tree(what), n] for what, n in action.resources]]
    if action.approval is not None:
        parts.append({"approval": _tree(action.approval)})
    if action.model is not None:
        parts.append({"model": _open_step(action.model)})
    return parts


def _open_step(step: OpenStep) -> list[object]:
    trees = [{name: _tree(it) for name, it in its.items()} for its in (step.inputs, step.sets)]
    limits = [step.tools, step.checks, step.max_turns, step.review]
    return [step.task, *trees, step.outputs_of, step.output, *limits]


def _tree(expression: ex.Expression) -> list[object]:
    return [*_label(expression), *map(_tree, ex.children(expression))]


def _label(expression: ex.Expression) -> list[object]:
    match expression:
        case ex.Truth(value) | ex.Number(value):
            return ["value", str(value)]
        case ex.Object(name):
            return ["object", name]
        case ex.Variable(name):
            return ["variable", name]
        case ex.Read(name):
            return ["read", name]
        case ex.Not():
            return ["not"]
        case ex.And():
            return ["and"]
        case ex.Or():
            return ["or"]
        case ex.Compare(symbol) | ex.Arithmetic(symbol):
            return [symbol]
        case ex.Conditional():
            return ["if"]
        case ex.IsA(_, type_name):
            return ["in", type_name]
        case ex.Aggregate(aggregator, parameters):
            return ["over", aggregator, parameters]
        case ex.Callback(function, parameters):
            # Code cannot be fingerprinted reliably, so only its name counts.
            return ["call", getattr(function, "__name__", type(function).__name__), parameters]
    raise TypeError(f"not an expression: {expression!r}")
