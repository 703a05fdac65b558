"""What one step costs and what it does to a state."""

from __future__ import annotations

from goap.core.limits import MAX_STEP_COST
from goap.core.numbers import OUTGROWN, Exact, Value, fits, format_number, simplest
from goap.core.rendering import render_entry, render_value
from goap.planning.model.expressions import TRUE
from goap.planning.model.problem import BOOL, INT, NUMBER, ActionSchema, Effect
from goap.planning.validate.state import Bindings, Entry, State, UndefinedError


def step_cost(state: State, action: ActionSchema, bindings: Bindings) -> Exact:
    cost = state.number(action.cost, bindings)
    if cost < 0:
        reason = f"the cost is {format_number(cost)}, and a cost may not be negative"
        raise UndefinedError(reason, action.cost.place)
    if cost > MAX_STEP_COST:
        reason = f"overflow: a step may cost at most {MAX_STEP_COST:,}"
        raise UndefinedError(reason, action.cost.place)
    return cost


def writes_of(
    state: State, action: ActionSchema, bindings: Bindings
) -> dict[Entry, list[tuple[Effect, Value]]]:
    writes: dict[Entry, list[tuple[Effect, Value]]] = {}
    for effect in action.effects:
        is_numeric = state.problem.state[effect.target.name].type in (INT, NUMBER)
        evaluate = state.number if is_numeric else state.evaluate
        for case in state.extend(bindings, effect.parameters) if effect.parameters else (bindings,):
            if effect.condition is TRUE or state.evaluate(effect.condition, case):
                write = effect, evaluate(effect.value, case)
                writes.setdefault(state.entry(effect.target, case), []).append(write)
    return writes


def changes_of(state: State, action: ActionSchema, bindings: Bindings) -> dict[Entry, Value]:
    writes = writes_of(state, action, bindings)
    return {entry: _combine(state, entry, effects) for entry, effects in writes.items()}


def successor(state: State, action: ActionSchema, bindings: Bindings) -> State:
    """The state after the action's effects. Its precondition is the caller's business."""
    return state.changed(changes_of(state, action, bindings))


def _combine(state: State, entry: Entry, writes: list[tuple[Effect, Value]]) -> Value:
    if state.problem.state[entry[0]].type == BOOL:
        return any(value for _, value in writes)
    first, result = writes[0]
    for effect, value in writes[1:]:
        if effect.operation != first.operation or (effect.operation == "=" and value != result):
            name = render_entry(*entry)
            raise UndefinedError(
                f"two effects conflict: `{name} {first.operation} {render_value(result)}` "
                f"and `{name} {effect.operation} {render_value(value)}`",
                effect.place,
            )
    if first.operation == "+=":
        terms = [state.read(entry, first.target), *(value for _, value in writes)]
        result = simplest(sum(term for term in terms if not isinstance(term, str)))
    if not isinstance(result, str) and not fits(result):
        reason = f"overflow: in {render_entry(*entry)}, {OUTGROWN}"
        raise UndefinedError(reason, first.place)
    return result
