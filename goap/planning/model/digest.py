"""The canonical form of a problem, which its digest is taken of. It is a stored format."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from goap.core.fingerprints import fingerprint
from goap.planning.model import expressions as ex
from goap.planning.model.open_steps import OpenStep
from goap.planning.model.problem import (
    ANY_OBJECT,
    ActionSchema,
    Effect,
    Problem,
    StateTable,
    Timing,
)
from goap.planning.model.trajectories import Occurrence, StepPattern

_KINDS = {
    "derived": "derived value",
    "actions": "action",
    "constraints": "constraint",
    "trajectory": "constraint",
    "resources": "resource",
    "soft_goals": "soft goal",
}
_MOST_OUTLINED_OBJECTS = 1000
"""Beyond that only their types are, since an outline goes into each run's log."""


def parts(problem: Problem) -> Iterator[tuple[str, str, object]]:
    whole: dict[str, Any] = canonical(problem)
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
    if "unknown" in whole:
        yield "what is unknown", "", whole["unknown"]
    yield from ((f"the {name}", "", part) for name, part in whole.get("timing", {}).items())
    yield "the goal", "", whole["goal"]


def open_step_digest(step: OpenStep) -> str:
    return fingerprint(_open_step(step))


def canonical(problem: Problem) -> dict[str, object]:
    soft_goals = {
        n: [_tree(goal.condition), str(goal.worth)] for n, goal in problem.soft_goals.items()
    }
    trajectory = {
        name: [rule.kind, rule.parameters, _occurrence(rule.subject), _occurrence(rule.after)]
        for name, rule in problem.trajectory.items()
    }
    unknown = [
        sorted((key, str(value)) for key, value in assumed.items())
        for assumed in (problem.unknown, problem.unknown_tables)
    ]
    return {
        "types": {name: sorted(type_.objects) for name, type_ in problem.types.items()},
        "state": {name: _table(table) for name, table in problem.state.items()},
        "derived": {name: [d.parameters, _tree(d.body)] for name, d in problem.derived.items()},
        "actions": {name: _action(action) for name, action in problem.actions.items()},
        "constraints": {name: _tree(c.condition) for name, c in problem.constraints.items()},
        "goal": _tree(problem.goal),
        **({"resources": problem.resources} if problem.resources else {}),
        **({"soft_goals": soft_goals} if soft_goals else {}),
        **({"trajectory": trajectory} if trajectory else {}),
        **({"unknown": unknown} if any(unknown) else {}),
        **({"timing": _timing(problem.timing)} if problem.timing else {}),
    }


def _timing(timing: Timing) -> dict[str, object]:
    start = timing.clock.start
    return {
        "objective": [list(map(str, weights)) for weights in timing.objective],
        "deadline": str(timing.deadline),
        "timeline": [[str(at), _effects(effects)] for at, effects in timing.timeline],
        "start": start and start.isoformat(),
        "separation": str(timing.separation),
    }


def _effects(effects: Iterable[Effect]) -> list[object]:
    return [
        [_tree(e.target), e.operation, _tree(e.value), _tree(e.condition), e.parameters]
        for e in effects
    ]


def _table(table: StateTable) -> list[object]:
    entries = sorted((k, str(v)) for k, v in table.entries.items() if v != table.default)
    default = None if table.default is None else str(table.default)
    return [table.subscripts, table.type, default, entries]


def _action(action: ActionSchema) -> list[object]:
    precondition, cost = _tree(action.precondition), _tree(action.cost)
    parts: list[object] = [action.parameters, precondition, _effects(action.effects), cost]
    if action.duration is not None:
        parts += [_tree(action.duration), [[_tree(what), n] for what, n in action.resources]]
    if action.approval is not None:
        parts.append({"approval": _tree(action.approval)})
    if action.model is not None:
        parts.append({"model": _open_step(action.model)})
    if action.sets:
        parts.append({"sets": {name: _tree(read) for name, read in action.sets.items()}})
    if action.adds:
        parts.append({"adds": action.adds})
    if action.question:
        parts.append({"ask": action.question})
    if action.expiry:
        seconds, approves, output = action.expiry
        parts.append({"expires": [str(seconds), approves, {n: str(v) for n, v in output.items()}]})
    if action.during != ex.TRUE:
        parts.append({"during": _tree(action.during)})
    if action.at_start is not None:
        ending = _tree(action.at_end), _tree(action.end_cost)
        parts.append({"at_start": _effects(action.at_start), "at_end": ending})
    if action.longest is not None:
        parts.append({"longest": _tree(action.longest)})
    return parts


def _open_step(step: OpenStep) -> list[object]:
    inputs = {name: _tree(it) for name, it in step.inputs.items()}
    sets = {name: _tree(it) for name, it in step.sets.items()}
    limits = [step.tools, step.checks, step.max_turns, step.review]
    newer = {name: getattr(step, name) for name in ("run_inputs", "model", "temperature", "schema")}
    given = {name: value for name, value in newer.items() if value not in (None, ())}
    return [step.task, inputs, sets, step.outputs_of, step.output, *limits, *[given] * bool(given)]


def _occurrence(it: Occurrence | None) -> object:
    if isinstance(it, StepPattern):
        return ["step", it.action, [arg and _tree(arg) for arg in it.args]]
    return it and _tree(it)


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
