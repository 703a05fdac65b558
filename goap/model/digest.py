"""A fingerprint of a problem's meaning, which saved plans carry.

Saved plans must keep matching their problem in every later release, so the canonical form below
is a stored format: a new feature adds to it only in problems that use that feature. Comments,
descriptions, file names and the order of declarations are left out.
"""

from __future__ import annotations

import json

from goap.model import expressions as ex
from goap.model.open_steps import OpenStep
from goap.model.problem import ActionSchema, Problem, StateTable
from goap.model.shop import Shop


def digest(problem: Problem | Shop) -> str:
    return _hash(_shop(problem) if isinstance(problem, Shop) else _problem(problem))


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
