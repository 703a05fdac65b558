"""Runs of a timed domain, whose steps start at their planned times and in that order.

A run plans only while no step is under way. So its problem is the domain's own, from the present
state, with the rest of the timeline, and with no step allowed before now.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from fractions import Fraction
from typing import Any

from goap.core.bookkeeping import hidden
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, format_number
from goap.core.plan import Plan, Step, WrittenStep
from goap.execution.event_types import Event, PlannedStep, TimePassed
from goap.execution.events import decode, decode_entries, encode, encode_entries
from goap.execution.history import History
from goap.execution.planning import as_it_stands, plan_event, search, without_a_plan
from goap.execution.policies import Policy
from goap.execution.rules import Belief, Forecast, Rules, Values, increases_among
from goap.execution.step_state import StepState
from goap.execution.subjects import DomainSubject
from goap.planning.compilations.variants import with_state
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Effect, Problem, TimedEvent, Timing
from goap.planning.solving.timed.schedules import schedule_of
from goap.planning.validate.replay import Replay, as_steps, resolve
from goap.planning.validate.state import UndefinedError
from goap.planning.validate.timed.verdicts import replayed, verify_in_time
from goap.planning.validate.transition import changes_of, writes_of

_GRACE = Fraction(1, 10)
"""No step starts on the dot, so one that is later by less than this is on time."""
_HAS_BEGUN, _THREADS = ex.Read(hidden("has begun")), hidden("the run's `concurrency`")


class TimedSubject(DomainSubject):
    """A timed domain's problem."""

    def __init__(self, problem: Problem) -> None:
        if problem.timing and problem.timing.is_pddl:
            raise InputError("a run takes a timed domain file, but not PDDL's durative actions")
        super().__init__(problem)

    def _rules(self, policies: Mapping[str, Policy], sensed: frozenset[str]) -> Rules:
        return TimedRules(self.problem, self.digest, policies, sensed)

    def encode_plan(self, plan: Iterable[Any]) -> list[Any]:
        steps = plan if isinstance(plan, Plan) else as_steps(plan)
        if not (verdict := verify_in_time(self.problem, steps)).valid:
            raise InputError(f"the given plan is not valid: {verdict.explanation}")
        timed = replayed(self.problem, steps).steps
        return [[encode(it.start or 0), it.step.action, *it.step.args] for it in timed]

    def plan(self, history: History, rules: Rules) -> Event:
        problem = _from_now(history, rules)
        try:
            if (given := None if history.plans else history.settings["plan"]) is not None:
                steps = [_at(Step(name, tuple(args)), decode(at)) for at, name, *args in given]
                if flaw := _flaw(history, rules, problem, steps):
                    return {"type": "failing", "reason": f"the given plan is not valid: {flaw}"}
                return _planned(history, rules, problem, steps, [])
            if history.plans and not history.needs_a_search and history.queue:
                rest = _put_off(history)
                if not _flaw(history, rules, problem, rest):
                    return _planned(history, rules, problem, rest, list(history.queue))
            result = search(history, problem)
        except InputError as error:
            return {"type": "failing", "reason": f"planning failed: {error}"}
        if result.plan is not None:
            return _planned(history, rules, problem, result.plan.steps, [])
        if history.settings["concurrency"] == 1 and not result.stats.stopped_by:
            remark = " (with `concurrency` 1, no steps overlap)"
            result = replace(result, explanation=result.explanation + remark)
        return without_a_plan(history, rules, result)


class TimedRules(Rules):
    """The rules of a timed run, in which a step has effects at its start too."""

    def forecast(self, history: History, task: StepState, sense: Any = None) -> Forecast | str:
        forecast = super().forecast(history, task, sense)
        if isinstance(forecast, str):
            return forecast
        fields, (action, bindings) = forecast.fields, resolve(self.problem, task.step)
        replay = Replay(self.problem)
        replay.state = before = Belief(self, history, sense)
        replay.moment = f"as {task.step} starts"
        try:
            if action.at_start is not None:
                first, added = decode_entries(fields["sets"]), decode_entries(fields["increases"])
                fields["at_start"] = [
                    [*row, encode(before.stored(*entry)), entry in added]  # type: ignore[arg-type]
                    for entry, row in zip(first, fields["sets"], strict=True)
                ]
                replay.state = after = before.changed(first)
                last = changes_of(after, action, bindings)
                increases = increases_among(last, writes_of(after, action, bindings), after)
                fields["sets"], fields["increases"] = map(encode_entries, (last, increases))
            failure = replay.check(action.during, bindings, "precondition")
        except UndefinedError as error:
            return f"at {task.step}, {error}"
        return failure.message if failure else forecast

    def effects_of(self, history: History, task: StepState) -> tuple[Values, Values]:
        """Those at the end read the state at the end, unless a sensor shows them already."""
        forecast, increases = super().effects_of(history, task)
        if "at_start" not in task.started:
            return forecast, increases
        try:
            last = changes_of(Belief(self, history, None), *resolve(self.problem, task.step))
        except (UndefinedError, InputError):
            return forecast, increases
        sensed = {entry: value for entry, value in forecast.items() if entry[0] in self.sensed}
        own = {entry: value for entry, value in last.items() if entry[0] not in self.sensed}
        return own | sensed, {entry: increases[entry] for entry in increases.keys() & sensed}

    def flaw_in(self, history: History, steps: list[Step], sense: Any = None) -> str | None:
        """`steps` are those of the queue, or none."""
        if not steps:
            return super().flaw_in(history, steps, sense)
        return _flaw(history, self, _from_now(history, self), _put_off(history))

    def harm_of_lateness(self, history: History, task: StepState) -> str | None:
        """The whole plan is replayed, with this step and those that are still to start put off."""
        assert history.time is not None
        if (delay := _delay(history, task)) <= _GRACE:
            return None
        then = copy(history)
        then.state = history.time.planned_from
        then.time = replace(history.time, now=history.time.planned_at)
        late = {other.number for other in (task, *history.queue)}
        steps = [
            _at(other.step, other.span[0] + delay * (other.number in late))
            for other in (history.task(row["number"]) for row in history.plans[-1]["steps"])
            if other.span
        ]
        flaw = _flaw(history, self, _from_now(then, self), steps)
        return flaw and f"{task.step} is {format_number(delay)} late, so {flaw}"

    def time_passing(self, history: History, now: Exact) -> TimePassed:
        assert history.time is not None
        state, values = Belief(self, history, None), Values()
        overdue = [task for task in history.active.values() if now > task.ends + _GRACE]
        breaches = [*self._breaches(overdue, state)]
        for at, effects in self.problem.timeline:
            if history.time.now < at <= now:
                event = ActionSchema("timeline", (), ex.TRUE, effects)
                values |= changes_of(state.changed(values), event, {})
                if at + _GRACE < now:
                    breaches += self._breaches(overdue, state.changed(values))
        passed: TimePassed = {
            "type": "time_passed",
            "now": encode(now),
            "values": encode_entries(values),
        }
        if news := [it for it in dict.fromkeys(breaches) if it not in history.time.breaches]:
            passed["breaches"] = news
        return passed

    def success(self, history: History) -> str:
        assert history.time is not None
        timing, flaws = _timing(self), list(history.time.breaches)
        if timing.deadline is not None and history.time.now > timing.deadline + _GRACE:
            now, deadline = map(timing.text, (history.time.now, timing.deadline))
            flaws.insert(0, f"only at {now}, after the deadline of {deadline}")
        return ", but ".join(filter(None, [super().success(history), "; ".join(flaws)]))

    def _breaches(self, overdue: list[StepState], state: Belief) -> Iterator[str]:
        for task in (task for task in overdue if task.step.action in self.problem.actions):
            action, bindings = resolve(self.problem, task.step)
            if not state.surely(action.during, bindings):
                yield f"{task.step} overran, until its `during` was false"
            for name, rule in self.problem.constraints.items():
                if not state.surely(rule.condition, {}):
                    yield f"{task.step} overran, until the constraint {name!r} was false"


def _timing(rules: Rules) -> Timing:
    assert rules.problem.timing is not None
    return rules.problem.timing


def _from_now(history: History, rules: Rules) -> Problem:
    """Each step also holds one of the run's threads, so that the plan needs no more of them."""
    assert history.time is not None
    problem, timing, now = as_it_stands(history, rules), _timing(rules), history.time.now
    timeline = [event for event in timing.timeline if event.at > now]
    gate: ex.Expression = ex.TRUE
    if now > 0:
        problem, gate = with_state(problem, _HAS_BEGUN.name, False), _HAS_BEGUN
        timeline.insert(0, TimedEvent(now, (Effect(_HAS_BEGUN, "=", ex.TRUE),)))
    actions = {
        name: replace(
            action,
            precondition=ex.conjunction([gate, action.precondition], action.precondition.place),
            resources=(*action.resources, (ex.Object(_THREADS), 1)),
        )
        for name, action in problem.actions.items()
    }
    return replace(
        problem,
        actions=FrozenDict(actions),
        resources=FrozenDict(problem.resources | {_THREADS: history.settings["concurrency"]}),
        timing=replace(timing, timeline=tuple(timeline)),
    )


def _at(step: Step, start: Exact) -> Step:
    return WrittenStep(step.action, step.args, fields=FrozenDict(start=start))


def _delay(history: History, task: StepState) -> Exact:
    assert history.time is not None
    return max(history.time.now - task.span[0], 0) if task.span else 0


def _put_off(history: History) -> list[Step]:
    """The rest of the plan, as much later as its first step is."""
    delay = _delay(history, history.queue[0])
    return [_at(task.step, task.span[0] + delay) for task in history.queue if task.span]


def _flaw(history: History, rules: Rules, problem: Problem, steps: list[Step]) -> str | None:
    if reason := rules.unavailable_among(history, steps):
        return reason
    verdict = verify_in_time(problem, steps)
    return None if verdict.valid else verdict.explanation


def _planned(
    history: History, rules: Rules, problem: Problem, steps: Iterable[Step], kept: list[StepState]
) -> Event:
    replay = replayed(problem, list(steps))
    first = len(history.tasks) + 1
    numbers = [task.number for task in kept] or list(range(first, first + len(replay.steps)))
    # The run counts its own threads, which need not order the steps.
    for timed in replay.steps:
        del timed.resources[_THREADS]
    rows: list[PlannedStep] = [
        {
            "number": number,
            "action": step.action,
            "args": list(step.args),
            "cost": encode(timed.cost),
            "after": [numbers[other - 1] for other in step.after or ()],
            "holds": timed.resources,
            "start": encode(timed.start or 0),
            "end": encode(timed.end or 0),
        }
        for number, timed, step in zip(
            numbers, replay.steps, schedule_of(replay).scheduled, strict=True
        )
    ]
    event = plan_event(history, rules, problem, [timed.step for timed in replay.steps], rows)
    if replay.now > max((timed.end or 0 for timed in replay.steps), default=0):
        # The goal waits for the timeline.
        event["end"] = encode(replay.now)
    return event
