"""Makes a run's plans: the rest of the last one if it still verifies, or else a new one."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from goap.api.solving import solve
from goap.core.amendments import Amendment
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.loops import stop_if_cancelled
from goap.core.plan import Plan, Step
from goap.core.result import Result
from goap.core.schedule import ScheduledStep
from goap.execution.answers import ask, backoff
from goap.execution.dependencies import partial_order
from goap.execution.event_types import Event, Planned, PlannedStep, Precautions
from goap.execution.events import encode, encode_entries, extended
from goap.execution.history import History
from goap.execution.policies import Policy
from goap.execution.rules import Rules
from goap.execution.step_state import StepState
from goap.planning.compilations.variants import (
    counting_steps,
    noting,
    seeking,
    starting_from,
    takes,
)
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Problem
from goap.planning.validate.guessing import verify_hopefully
from goap.planning.validate.replay import Replay

_MOST_DROPPED = 20
"""Leading steps that the world may have made needless."""
_MOST_DOUBLINGS = 3
_SHARE_FOR_ASSUMPTIONS = 0.05
"""Of the time limit. Any answer may overturn such a plan, so a cheaper one is worth little."""


def make_plan(history: History, rules: Rules, given: Sequence[Step] | None = None) -> Event:
    """`given` is a first plan from the user, which is taken if it verifies."""
    assert history.replan is not None
    problem = as_it_stands(history, rules)
    kept = _rest_that_holds(history, rules)
    try:
        if kept is not None and given is None and history.replan["cause"] == "budget":
            other = search(history, problem).plan
            if other is not None and _fits_better(problem, other, kept):
                return planned(history, rules, problem, other, [])
        if kept is not None:
            return planned(history, rules, problem, [task.step for task in kept], kept)
        if given is not None:
            return take_plan(history, rules, given)
        result = search(history, problem)
        if result.plan is not None:
            return planned(history, rules, problem, result.plan, [])
        if not result.stats.stopped_by and (steps := _looking_for_objects(history, problem)):
            return planned(history, rules, problem, steps, [])
    except InputError as error:
        return {"type": "failing", "reason": f"planning failed: {error}"}
    return without_a_plan(history, rules, result)


def without_a_plan(history: History, rules: Rules, result: Result) -> Event:
    assert history.replan is not None
    if result.stats.stopped_by == "interrupt":
        raise KeyboardInterrupt
    if result.status == "unknown" and result.stats.stopped_by:
        return ask("planning", f"{result.explanation}; try again?")
    context = f"{history.replan['reason']}, and then " if history.plans else ""
    unhandled = sorted(rules.problem.actions.keys() - rules.actions(history))
    hint = f" (not available: {', '.join(unhandled)})" if unhandled else ""
    return {"type": "failing", "reason": f"{context}{result.explanation}{hint}"}


def _looking_for_objects(history: History, problem: Problem) -> Plan | None:
    """A plan for one more step that adds objects, since the goal may need one of those."""
    for name in (name for name, action in problem.actions.items() if action.adds):
        taken = [task.step.args for task in history.done_by_action.get(name, ())]
        actions = problem.actions | {name: _without(problem.actions[name], taken)}
        anew, flag = noting(replace(problem, actions=FrozenDict(actions)), Step(name))
        if plan := search(history, seeking(anew, flag)).plan:
            return plan
    return None


def take_plan(history: History, rules: Rules, steps: Sequence[Step]) -> Event:
    """One that was made elsewhere, if it verifies."""
    problem, trial = as_it_stands(history, rules), history
    if problem.unknown:
        trial = copy(history)
        trial.guesses = verify_hopefully(problem, steps, {})[1]
    if flaw := _flaw(trial, rules, list(steps)):
        return {"type": "failing", "reason": f"the given plan is not valid: {flaw}"}
    return planned(trial, rules, problem, steps, [])


def as_it_stands(history: History, rules: Rules) -> Problem:
    """The problem from the run's present state, with only the steps that it may take."""
    problem, allowed = rules.problem, rules.actions(history)
    actions = {
        name: _without(action, sorted(s.args for s in history.banned if s.action == name))
        for name, action in problem.actions.items()
        if name in allowed
    }
    now = starting_from(problem, history.state)
    if now.unknown:
        actions = {name: _knowing_inputs(it, rules.policies[name]) for name, it in actions.items()}
    return replace(now, actions=FrozenDict(actions), goal=rules.goal(history))


def _knowing_inputs(action: ActionSchema, policy: Policy) -> ActionSchema:
    """An expression equals itself just when it is known."""
    tests = [ex.Compare("==", it, it) for it in policy.expressions.values()]
    place = action.precondition.place
    return replace(action, precondition=ex.conjunction([*tests, action.precondition], place))


def _without(action: ActionSchema, banned: list[tuple[str, ...]]) -> ActionSchema:
    tests = [action.precondition, *(ex.Not(takes(action, args)) for args in banned)]
    return replace(action, precondition=ex.conjunction(tests, action.precondition.place))


def _flaw(history: History, rules: Rules, steps: list[Step]) -> str | None:
    return rules.unavailable_among(history, steps) or rules.flaw_in(history, steps)


def _rest_that_holds(history: History, rules: Rules) -> list[StepState] | None:
    tasks = list(history.queue)
    if not history.plans or history.needs_a_search:
        return None
    for dropped in range(min(len(tasks), _MOST_DROPPED) + 1):
        if not _flaw(history, rules, [task.step for task in tasks[dropped:]]):
            return tasks[dropped:]
    return None


def _fits_better(problem: Problem, plan: Plan, kept: list[StepState]) -> bool:
    replay = Replay(problem, guesses=plan._guesses)
    replay.run(plan)
    return len(plan) < len(kept) or sum(replay.step_costs) < sum(task.cost for task in kept)


def search(history: History, problem: Problem) -> Result:
    seconds = history.settings["planning_seconds"]
    for share in (_SHARE_FOR_ASSUMPTIONS, 1) if problem.unknown else (1,):
        result = solve(problem, time_limit=seconds * share, progress=stop_if_cancelled)
        if result.plan is not None or result.stats.stopped_by != "time":
            break
    limits = [(history.budget[name], history.spent[name]) for name in ("steps", "tool_calls")]
    room = min((limit - spent for limit, spent in limits if limit is not None), default=None)
    is_for_budget = history.replan is not None and history.replan["cause"] == "budget"
    if is_for_budget and room is not None and len(result.plan or ()) > room:
        shortest = solve(counting_steps(problem), time_limit=seconds)
        if shortest.plan is not None and len(shortest.plan) <= room:
            return shortest
    return result


def planned(
    history: History, rules: Rules, problem: Problem, steps: Sequence[Step], kept: list[StepState]
) -> Planned:
    first = len(history.tasks) + 1
    numbers = [task.number for task in kept] or list(range(first, first + len(steps)))
    guesses = steps._guesses if isinstance(steps, Plan) and steps._guesses else history.guesses
    replay = Replay(problem, guesses=guesses)
    replay.run(steps)
    order = None
    if history.settings.get("overlaps"):
        order = partial_order(problem, rules.policies, steps, replay.assumed)
    rows: list[PlannedStep] = []
    for index, (step, cost) in enumerate(zip(steps, replay.step_costs, strict=True)):
        # Times say what may overlap only for the state that they were worked out in.
        after, holds = numbers[max(index - 1, 0) : index], {}
        if order:
            after, holds = [numbers[other] for other in order[index][0]], order[index][1]
        elif isinstance(step, ScheduledStep) and isinstance(steps, Plan):
            after, holds = [numbers[number - 1] for number in step.after or ()], dict(step.crew)
        rows.append(
            {
                "number": numbers[index],
                "action": step.action,
                "args": list(step.args),
                "cost": encode(cost),
                "after": after,
                "holds": holds,
            }
        )
    event = plan_event(history, rules, problem, steps, rows)
    if replay.assumed:
        event["guesses"] = encode_entries(replay.assumed)
    return event


def plan_event(
    history: History, rules: Rules, problem: Problem, steps: Sequence[Step], rows: list[PlannedStep]
) -> Planned:
    assert history.replan is not None
    state = sorted((entry, str(value)) for entry, value in _news(problem))
    identity = repr([state, history.goal, [(row["action"], row["args"]) for row in rows]])
    fingerprint = hashlib.sha256(identity.encode()).hexdigest()
    event: Planned = {
        "type": "planned",
        "cause": history.replan["cause"],
        "reason": history.replan["reason"],
        "steps": rows,
        "assumptions": list(
            (problem.amendment or Amendment()).assumptions(s.action for s in steps)
        ),
        "hidden": sorted(_secret_arguments(rules, steps)),
        "fingerprint": fingerprint,
    }
    return extended(event, _precautions(history, rules, steps, history.fingerprints[fingerprint]))


def _precautions(history: History, rules: Rules, steps: Sequence[Step], rounds: int) -> Precautions:
    """For a state and a plan that have come round so many times before."""
    assert history.replan is not None
    cause = history.replan["cause"]
    if not (rounds and steps and cause in ("assumption", "check", "output")):
        return {}
    # Where a model's answer sends the plan back, the domain means its handlers to run again.
    done = [task for task in history.tasks if task.status == "done"]
    is_meant = cause == "output" and not any(
        "learns" in task.started and "asks" not in task.started for task in done[-1:]
    )
    unsafe = {task.step for task in done if not (is_meant or task.started["idempotent"])}
    for event in (event for event in history.events if event["type"] == "tool_started"):
        step = history.tasks[event["step"] - 1].step
        offer = rules.policies.get(step.action, Policy()).tools.get(event["tool"])
        unsafe |= set() if offer and offer.policy.idempotent else {step}
    if repeats := [str(step) for step in dict.fromkeys(steps) if step in unsafe]:
        return {"repeats": repeats}
    # The world may only be slow to show what was done.
    delay = backoff(rules.policies[steps[0].action], min(rounds, _MOST_DOUBLINGS))
    return {"delay": delay} if cause == "check" else {}


def _secret_arguments(rules: Rules, steps: Sequence[Step]) -> set[str]:
    return {
        arg
        for step in steps
        for parameter, arg in zip(
            rules.problem.actions[step.action].parameters, step.args, strict=True
        )
        if parameter.name in rules.policies[step.action].secret
    }


def _news(problem: Problem) -> list[tuple[object, object]]:
    """The state, in a form that does not depend on which entries happen to have been read."""
    return [
        ((name, args), value)
        for name, table in problem.state.items()
        for args, value in table.entries.items()
        if value != table.default
    ]
