"""The checks of `property_checks` for a timed domain, whose steps may overlap.

A counterexample is a timed plan for another goal, so it has passed the verifier, and a proof is the
complete search's word that there is no such plan.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.planning.compilations.variants import counting_steps, seeking, with_state
from goap.planning.formats.domain.claims import StepOrder
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Effect, Problem
from goap.planning.model.trajectories import TrajectoryConstraint
from goap.planning.validate.state import State
from goap.planning.validate.timed.verdicts import replayed, verify_in_time
from goap.testing import property_checks
from goap.testing.property_checks import Effort, Found, Steps, false_in, negated, watching

_STATES = 20_000
"""For each second of the time limit."""
_LOOK = hidden("look")


def always(condition: ex.Expression, problem: Problem, effort: Effort) -> Found:
    """A step that takes no time looks for a moment at which the condition is false."""
    if fault := false_in(condition, State(problem)):
        return Found((), fault, is_proven=True)
    seen = ex.Read(_LOOK)
    look = ActionSchema(_LOOK, (), negated(condition), (Effect(seen, "=", ex.TRUE),))
    watched = replace(problem, actions=FrozenDict(problem.actions | {_LOOK: look}))
    found = _reach(seeking(with_state(watched, _LOOK, False), seen), effort)
    if found.steps is None:
        return _if_exact(found, _sees_every_state(problem, condition))
    moment = next(step for step in found.steps if step.action == _LOOK).to_dict()["start"]
    steps = tuple(step for step in found.steps if step.action != _LOOK)
    faults = (false_in(condition, state) for state in _states(problem, steps))
    fault = next(filter(None, faults), "the condition is false")
    return found._replace(steps=steps, fault=f"at {moment}, {fault}")


def at_end(condition: ex.Expression, problem: Problem, effort: Effort) -> Found:
    found = _reach(seeking(problem, ex.conjunction([problem.goal, negated(condition)])), effort)
    if found.steps is None:
        return found
    # The search waits for the timeline until the condition is false, and a real plan would not.
    is_a_plan = verify_in_time(problem, found.steps).valid
    if is_a_plan and (fault := property_checks.false_after(condition, problem, found.steps)):
        return found._replace(fault=f"a plan ends where {fault}")
    return Found(remark="the timeline makes it false after a plan is over, which hides other ways")


def in_order(order: StepOrder, problem: Problem, effort: Effort) -> Found:
    found = _reach(seeking(*watching(order, problem)), effort)
    if found.steps is None:
        return _if_exact(found, _are_self_contained(problem))
    return found._replace(fault=f"a step like {order.then} starts with no {order.first} over")


def every_plan(
    fault_in: Callable[[Problem, Steps], str | None], problem: Problem, effort: Effort
) -> Found:
    found = property_checks.best_plan(fault_in, problem, effort)
    if found.steps is None and (found.is_proven or found.tried):
        return Found(tried="the planner's own plan")
    return found


def over_time(rule: TrajectoryConstraint, problem: Problem, effort: Effort) -> Found:
    return Found(remark="a timed domain is tested for `always`, `at_end` and `first` with `then`")


def no_dead_ends(problem: Problem, effort: Effort) -> Found:
    return Found(remark="dead ends are not looked for in a timed domain")


def _reach(problem: Problem, effort: Effort) -> Found:
    result = effort.prober.solve(counting_steps(problem), "auto", 1 / 2, effort.allows(_STATES))
    steps = None if result.plan is None else result.plan.steps
    tried = f"a search of {result.stats.expanded:,} states" if result.stats.expanded else ""
    return Found(steps, is_proven=result.status in ("optimal", "unsolvable"), tried=tried)


def _states(problem: Problem, steps: Steps) -> Iterator[State]:
    """On to the end of the timeline."""
    yield State(problem)
    yield from (state for _, state in replayed(seeking(problem, ex.FALSE), steps).course)


def _if_exact(found: Found, is_exact: bool) -> Found:
    if is_exact or not found.is_proven:
        return found
    return Found(tried="every state in which a step could start")


def _sees_every_state(problem: Problem, condition: ex.Expression) -> bool:
    """The step that looks cannot see effects that land early, which those with no `at_start` may.

    Nor can it see the state between a step's end and an event of the timeline at the same time.
    """
    read = problem.names_read([condition])
    timed = {effect.target.name for event in problem.timeline for effect in event.effects}
    early, exact = set[str](), set[str]()
    for action in problem.actions.values():
        names = early if action.at_start is None and action.duration else exact
        names.update(effect.target.name for effect in action.all_effects)
    if not read.isdisjoint(timed):
        return read.isdisjoint(early | exact)
    # Otherwise the steps that have landed could be left to end, and the others be left out.
    return read.isdisjoint(early) or (read.isdisjoint(exact) and _are_self_contained(problem))


def _are_self_contained(problem: Problem) -> bool:
    """Whether a step that has started can end with no help from one that starts later."""
    actions = problem.actions.values()
    written = {effect.target.name for action in actions for effect in action.all_effects}
    timed = {effect.target.name for event in problem.timeline for effect in event.effects}
    needed = problem.names_read(part for it in actions for part in (it.during, it.at_end))
    kept = problem.names_read(rule.condition for rule in problem.constraints.values())
    return needed.isdisjoint(written) and kept.isdisjoint(timed)
