"""What a run does next: a pure function of its history and its rules.

The answer is an event to record, or a request for something that only the outside can supply. A
driver that records `step_started` or `undo_started` then makes that call.
"""

from __future__ import annotations

from itertools import islice

from goap.core.numbers import to_plain
from goap.execution.answers import (
    DENIALS,
    Request,
    ask,
    changed_domain,
    exhausted,
    expiring,
    observing,
    screening,
    waiting_until,
)
from goap.execution.audit import count_of
from goap.execution.bridges import about_the_gap, approval_of_bridge
from goap.execution.event_types import Asked, Event
from goap.execution.events import decode
from goap.execution.history import History
from goap.execution.outcomes import follow_up
from goap.execution.rules import Forecast, Rules
from goap.execution.step_state import StepState, approval_key


def decide(history: History, rules: Rules) -> Event | Request:
    if history.ended or (history.question and not history.asks_aside):
        return Request("stop")
    rules = rules.given(history)
    if (history.active or history.question) and (decision := _amid_steps(history, rules)):
        return decision
    if history.ending:
        return wind_up(history)
    if question := changed_domain(history, rules):
        return question
    is_seen = history.observed is not None or not rules.sensed
    if is_seen and (flags := rules.flags_raised(history, None)) != history.flags_on_leaving:
        return {"type": "monitored", "flags": flags}
    request = history.settings["request"]
    if request and history.settings["confirm_goal"] and not history.is_goal_confirmed:
        return ask("goal", f"is this what you asked for: {'; '.join(request['readback'])}?")
    if history.replan:
        return _replan(history, rules)
    if history.is_surprised:
        flaw = rules.flaw_in(history, [task.step for task in history.queue])
        return _replanning("assumption", flaw) if flaw else {"type": "plan_holds"}
    if not history.queue:
        waiting = history.time and waiting_until(history, decode(history.plans[-1].get("end", 0)))
        return waiting or observing(history, rules, "goal") or _finish(history, rules)
    if decision := _cover_plan(history) or approval_of_bridge(history, rules):
        return decision
    assumptions, repeats = history.plans[-1]["assumptions"], history.plans[-1].get("repeats")
    if (
        history.settings["approve_plan"] or assumptions or repeats
    ) and not history.is_plan_approved:
        steps = f"{count_of(len(history.queue))} costing {to_plain(history.queued_cost)}"
        mark = f" It rests on assumptions: {'; '.join(assumptions)}" if assumptions else ""
        if repeats:
            mark += " The same state and plan have come round again, and it is not known to be "
            mark += f"harmless to repeat {', '.join(repeats)}"
        return ask("plan", f"approve plan {len(history.plans)}, of {steps}?{mark}")
    return _start(history, rules, _edited(history) or history.queue[0])


def _amid_steps(history: History, rules: Rules) -> Event | Request | None:
    """While steps are under way, or one of them waits for a person."""
    waiting = history.question["step"] if history.question else None
    tasks = [task for task in history.active.values() if task.number != waiting]
    lasting = {task.number: task.ends for task in tasks if _is_lasting(history, task)}
    calling = sum(task.phase == "calling" for task in tasks) + len(lasting)
    question: Asked | None = None
    for task in tasks:
        is_over = task.phase != "calling" and task.number not in lasting
        decision = follow_up(history, rules, task) if is_over else None
        if isinstance(decision, dict) and decision["type"] == "asked":
            question = question or decision
        elif decision:
            return decision
    # Any other question is asked only once all calls are over, so that it meets no moving run.
    if question and not history.question and (not calling or _is_aside(history, question)):
        return question
    decision = _start_alongside(history, rules) if calling == len(tasks) else None
    if lasting and isinstance(decision, Request) and decision.need == "clock":
        return Request("clock", min(decision.subject, *lasting.values()))
    if lasting and decision is None:
        return Request("clock", min(lasting.values()))
    if decision:
        return decision
    if calling:
        return Request("await")
    # A new plan withdraws a request for approval, and the run then asks what it still needs to.
    is_outdated = not history.active and (history.replan or history.is_surprised)
    return Request("stop") if history.question and not is_outdated else None


def _is_lasting(history: History, task: StepState) -> bool:
    """Other steps count on what `at_start` has set, however soon the handler returns."""
    is_early = history.time is not None and history.time.now < task.ends and not history.ending
    return is_early and task.phase == "returned" and "at_start" in task.started


def _is_aside(history: History, question: Asked) -> bool:
    return question["about"] in ("step", "input") and history.settings.get("overlaps", False)


def _edited(history: History) -> StepState | None:
    """The step that was approved with edits, if it is still to do."""
    task = history.task(history.amendment[0]["step"]) if history.amendment else None
    return task if task and task.status == "pending" else None


def _start_alongside(history: History, rules: Rules) -> Event | Request | None:
    """Anything out of the ordinary waits until the running steps are over."""
    is_calm = not (history.ending or history.replan) and rules.digest == history.digest
    running = sum(task.status != "blocked" for task in history.active.values())
    if not is_calm or running >= history.settings["concurrency"]:
        return None
    if history.is_surprised and not history.active:
        return None
    candidates = history.queue if history.settings.get("overlaps") else islice(history.queue, 1)
    task = next((task for task in candidates if _is_ready(history, rules, task)), None)
    if task is None:
        return None
    decision = _start(history, rules, task)
    if isinstance(decision, Request) or decision["type"] == "step_started":
        return decision
    if decision["type"] == "asked":
        return decision if _is_aside(history, decision) and not history.question else None
    return None if history.active else decision


def _is_ready(history: History, rules: Rules, task: StepState) -> bool:
    if task.status == "blocked" or (task.delay and history.active):
        return False
    if any(history.tasks[number - 1].status != "done" for number in task.after):
        return False
    for name, amount in task.holds.items():
        in_use = sum(other.holds.get(name, 0) for other in history.active.values())
        if in_use + amount > rules.problem.resources.get(name, 1):
            return False
    if history.question is None or not rules.is_allowed(history, task.step):
        return True
    # A run has one question at a time, so a step that would ask another waits its turn.
    forecast = rules.forecast(history, task)
    if isinstance(forecast, str):
        return True
    is_approved = approval_key(task.step, forecast.fields) in history.approvals
    return (is_approved or not forecast.approval) and "asks" not in forecast.fields


def _start(history: History, rules: Rules, task: StepState) -> Event | Request:
    if not rules.is_allowed(history, task.step):
        return _replanning("unavailable", f"{task.step} is no longer available")
    if task.delay:
        return Request("pause", task)
    if task.span and (request := waiting_until(history, task.span[0])):
        return request
    if task.span and (harm := rules.harm_of_lateness(history, task)):
        return _replanning("late", harm)
    is_new = not task.attempts
    question = exhausted(history, tool_calls=1, steps=is_new, cost=is_new * task.cost)
    if decision := question or observing(history, rules, f"before {task.number}"):
        return decision
    if task is _edited(history):
        return Request("amend", task)
    forecast = rules.forecast(history, task)
    if not isinstance(forecast, Forecast):
        return _replanning("assumption", forecast)
    fields, condition = forecast
    if request := screening(history, rules, task, dict(fields)):
        return request
    if approval := history.approvals.get(approval_key(task.step, fields)):
        fields["approved_by"] = approval["by"]
    elif condition:
        why = "" if condition == "always" else f", given that `{condition}`"
        inputs, grounds = fields["inputs"], fields["grounds"]
        text = f"approve {task.step}{why}?"
        action = rules.problem.actions[task.step.action]
        question = ask("step", text, step=task.number, inputs=inputs, grounds=grounds)
        return expiring(question, None if action.question else action.expiry)
    return {"type": "step_started", "step": task.number, **fields}


def _replan(history: History, rules: Rules) -> Event | Request:
    assert history.replan is not None
    if history.gap:
        return about_the_gap(history, rules)
    decision = exhausted(history, replans=history.counts_as_a_replan(history.replan["cause"]))
    look = waiting_until(history, None) if history.time and history.time.zero else None
    return decision or look or observing(history, rules, "plan") or Request("plan")


def _finish(history: History, rules: Rules) -> Event:
    if flaw := rules.unmet_goal(history):
        return _replanning("check", flaw)
    return {"type": "ended", "status": "done", "reason": rules.success(history)}


def wind_up(history: History) -> Event | Request:
    assert history.ending is not None
    if history.ending["undo"] and history.undoable:
        task = history.undoable[-1]
        return Request("await") if task.undo else {"type": "undo_started", "step": task.number}
    doubtful = [*filter(_may_have_happened, history.active.values()), *history.unconfirmed.values()]
    notes = [f"{task.step} may have happened" for task in doubtful if task.undo is None]
    notes += (f"{task.step} may not be undone" for task in history.tasks if task.undo == "failed")
    reason = "; ".join([history.ending["reason"], *notes])
    return {"type": "ended", "status": history.ending["status"], "reason": reason}


def _may_have_happened(task: StepState) -> bool:
    is_denied = task.phase == "raised" and task.outcome["kind"] in ("refused", *DENIALS)
    is_denied |= "asks" in task.started
    return task.may_have_happened or not is_denied


def _cover_plan(history: History) -> Event | None:
    """A plan that the budget cannot see through is not begun: first another is looked for."""
    retried = history.queue[0] if history.queue[0].attempts else None
    steps = len(history.queue) - bool(retried)
    cost = history.queued_cost - (retried.cost if retried else 0)
    question = exhausted(history, steps=steps, tool_calls=len(history.queue), cost=cost)
    if question is None or question["budget"] not in ("steps", "tool_calls", "cost"):
        return question
    if history.plans[-1]["cause"] == "budget" or exhausted(history, replans=1):
        return question
    return _replanning("budget", f"the budget of {question['budget']} cannot cover the plan")


def _replanning(cause: str, reason: str) -> Event:
    return {"type": "replanning", "cause": cause, "reason": reason}
