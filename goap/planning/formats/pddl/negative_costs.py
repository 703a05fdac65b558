"""Refuses a metric unless no step can improve it.

A search sees a negative cost only if it tries the step. One could lie anywhere, even past the goal,
and undo a proof. So each cost is proven not to be negative, or else every state is tried.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from goap.core.errors import NOWHERE, InputError, shorten
from goap.core.numbers import Exact, format_number
from goap.core.plan import Step
from goap.io.notes import note
from goap.planning.compilations.snaps import with_every_action_split
from goap.planning.formats.pddl.metric import Metric
from goap.planning.formats.pddl.signs import SignProver
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import ActionSchema, Problem
from goap.planning.model.rendering import render
from goap.planning.validate.state import Bindings, State, UndefinedError
from goap.planning.validate.transition import successor

_WORDS = {False: ("minimize", "lower", "fall"), True: ("maximize", "raise", "rise")}
_MOST_TRIES = 100_000
_FEW_TRIES = 2_000
"""For costs that no state changes. Grounding checks those anyway, so this only tells sooner."""


class _OutOfTriesError(Exception):
    """The search for a negative cost has used up its tries."""


class _Tries:
    """Counts the tries that are left."""

    def __init__(self, tries: int) -> None:
        self._left = tries

    def spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise _OutOfTriesError


def refuse_negative_costs(problem: Problem, metric: Metric) -> None:
    if problem.timing:
        snaps = with_every_action_split(problem)
        places = {name: metric.places.get(it.source, NOWHERE) for name, it in snaps.parts.items()}
        problem, metric = snaps.problem, metric._replace(places=places)
    prover = SignProver(problem)
    doubtful = [
        action
        for action in problem.actions.values()
        if not prover.proves(action.cost, action.precondition, action.parameters)
        and (prover.is_static(action.cost) or not _is_proven_case_by_case(problem, action, prover))
    ]
    varying = [action for action in doubtful if not prover.is_static(action.cost)]
    direction, verb, motion = _WORDS[metric.is_maximized]
    rule = f"{direction} is not supported for a metric that can {motion}"
    try:
        budget = _Tries(_MOST_TRIES if varying else _FEW_TRIES)
        found = _negative_step(problem, doubtful, budget) if doubtful else None
    except _OutOfTriesError:
        if not varying:
            return
        name, cost = varying[0].name, varying[0].cost
        if metric.is_action_costs:
            # PDDL defines action costs as not negative, so only a counterexample refuses them.
            doubt = f"the cost of {name!r}, `{shorten(render(cost))}`, could not be proven"
            note(f"{doubt} never to be negative; `optimal` rests on that", metric.places[name])
            return
        reason = (
            f"action {name!r} may {verb} the metric, and {rule}; if its cost "
            f"`{shorten(render(cost))}` is never negative, say so in its precondition"
        )
        raise InputError(reason, metric.places[name]) from None
    if found:
        step, amount = found
        reason = (
            f"this effect may {verb} the metric: {step} can cost {format_number(amount)}, "
            f"and a cost may not be negative; {rule}"
        )
        raise InputError(reason, metric.places[step.action])


def _is_proven_case_by_case(problem: Problem, action: ActionSchema, prover: SignProver) -> bool:
    """For each choice of objects that the static conditions allow, with their values put in."""
    static = [part for part in ex.conjuncts(action.precondition) if prover.is_static(part)]
    used = {name for part in (action.cost, *static) for name in ex.free_variables(part)}
    parameters = [parameter for parameter in action.parameters if parameter.name in used]
    state = State(problem, watchdog=_Tries(_MOST_TRIES).spend)

    def fold(part: Expression) -> Expression:
        if isinstance(part, ex.Read) and prover.is_static(part) and not ex.free_variables(part):
            with suppress(UndefinedError):
                return ex.constant(state.evaluate(part, {}))
        return ex.map_children(part, fold)

    def is_proven(bindings: Bindings) -> bool:
        cost, condition = (fold(ex.bind(p, bindings)) for p in (action.cost, action.precondition))
        # A step that reads a value which nothing ever sets cannot be taken.
        if any(_is_unset(state, part, prover) for part in _operands(cost)):
            return True
        return prover.proves(cost, condition, action.parameters)

    try:
        return all(map(is_proven, _bindings(state, parameters, static, {})))
    except _OutOfTriesError:
        return False


def _operands(number: Expression) -> list[Expression]:
    if isinstance(number, ex.Arithmetic):
        return [leaf for operand in number.operands for leaf in _operands(operand)]
    return [number]


def _is_unset(state: State, part: Expression, prover: SignProver) -> bool:
    is_fixed = isinstance(part, ex.Read) and prover.is_static(part)
    return is_fixed and not state.surely(ex.Compare("==", part, part), {})


def _negative_step(
    problem: Problem, doubtful: Sequence[ActionSchema], budget: _Tries
) -> tuple[Step, Exact] | None:
    """Breadth first through all the states."""
    states = [State(problem, watchdog=budget.spend)]
    seen = {frozenset[object]()}
    names = {action.name for action in doubtful}
    for state in states:
        if not all(state.surely(rule.condition, {}) for rule in problem.constraints.values()):
            continue
        for action in problem.actions.values():
            conditions = ex.conjuncts(action.precondition)
            for bindings in _bindings(state, action.parameters, conditions, {}):
                with suppress(UndefinedError):
                    if action.name in names and (cost := state.number(action.cost, bindings)) < 0:
                        return Step(action.name, tuple(bindings.values())), cost
                    after = successor(state, action, bindings)
                    key = frozenset[object](
                        (entry, value)
                        for entry, value in after.changes.items()
                        if value != problem.state[entry[0]].initial(entry[1])
                    )
                    if key not in seen:
                        seen.add(key)
                        states.append(after)
    return None


def _bindings(
    state: State, parameters: Sequence[Parameter], conditions: list[Expression], bound: Bindings
) -> Iterator[Bindings]:
    """Those under which the conditions hold. Each is tested as soon as it can be."""
    if state.watchdog:
        state.watchdog()
    later = []
    for condition in conditions:
        if any(name not in bound for name in ex.free_variables(condition)):
            later.append(condition)
        elif not state.surely(condition, bound):
            return
    if not parameters:
        yield bound
        return
    for inner in state.extend(bound, (parameters[0],)):
        yield from _bindings(state, parameters[1:], later, inner)
