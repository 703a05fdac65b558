"""Checks trajectory constraints on a plan's trace, straight from their definitions."""

from __future__ import annotations

from collections.abc import Sequence

from goap.core.plan import Step
from goap.core.result import Failure
from goap.planning.model import expressions as ex
from goap.planning.model.trajectories import Occurrence, StepPattern, TrajectoryConstraint
from goap.planning.validate.state import Bindings, State


def first_breach(states: Sequence[State], steps: Sequence[Step]) -> Failure | None:
    """There is a state before each step, and one after the last."""
    breaches = []
    for rule in states[0].problem.trajectory.values():
        for case in states[0].extend({}, rule.parameters):
            if (position := _breach(rule, case, states, steps)) is not None:
                breaches.append((position, rule, dict(case)))
    if not breaches:
        return None
    position, rule, case = min(breaches, key=lambda breach: breach[0])
    number = min((position + 1) // 2, len(steps))
    moment = "in the initial state"
    if position > 2 * len(steps):
        moment = "at the end of the plan"
    elif position:
        moment = f"{'at' if position % 2 else 'after'} step {number} {steps[number - 1]}"
    return Failure(
        kind="constraint",
        step=number,
        message=f"{moment}, constraint {rule.name!r} is broken: {rule.words(case)}",
        condition=rule.words(case),
        constraint=rule.name,
        place=rule.place,
    )


def _breach(
    rule: TrajectoryConstraint, case: Bindings, states: Sequence[State], steps: Sequence[Step]
) -> int | None:
    """Its position in the trace, where states are even and steps odd."""
    own = _positions(rule.subject, case, states, steps)
    earlier = [-1] if rule.after is None else _positions(rule.after, case, states, steps)
    match rule.kind:
        case "never":
            return next((n for n in own if earlier and earlier[0] < n), None)
        case "only":
            return next((n for n in own if not (earlier and earlier[0] < n)), None)
        case "at_most_once":
            starts = (
                own
                if isinstance(rule.subject, StepPattern)
                else sorted({*own} - {n + 2 for n in own})
            )
            return starts[1] if starts[1:] else None
    is_owed = earlier and not (own and own[-1] >= earlier[-1])
    return 2 * len(steps) + 1 if is_owed else None


def _positions(
    it: Occurrence, case: Bindings, states: Sequence[State], steps: Sequence[Step]
) -> list[int]:
    if isinstance(it, ex.Expression):
        return [2 * n for n, state in enumerate(states) if state.evaluate(it, case)]
    wanted = [arg and states[0].evaluate(arg, case) for arg in it.args]
    return [
        2 * n + 1
        for n, step in enumerate(steps)
        if step.action == it.action
        and all(name in (None, arg) for name, arg in zip(wanted, step.args, strict=True))
    ]
