"""What a run does next: a pure function of its history and its rules.

The answer is an event to record, or a request for something that only the outside can supply. A
driver that records `step_started` or `undo_started` then makes that call.
"""

from __future__ import annotations

from fractions import Fraction

from goap.core.numbers import simplest, to_plain
from goap.core.rendering import render_entry, render_value
from goap.execution.answers import (
    DENIALS,
    Request,
    ask,
    backoff,
    changed_domain,
    exhausted,
    retrying,
    step_failed,
)
from goap.execution.audit import count_of
from goap.execution.event_types import Event
from goap.execution.events import decode_entries, encode
from goap.execution.history import History, StepState, approval_key
from goap.execution.open_steps import carry_on
from goap.execution.rules import Forecast, Rules


def decide(history: History, rules: Rules) -> Event | Request:
    if history.ended or history.question:
        return Request("stop")
    calling = sum(task.phase == "calling" for task in history.active.values())
    question = None
    for task in history.active.values():
        decision = None if task.phase == "calling" else _follow_up(history, rules, task)
        if decision and not _is_question(decision):
            return decision
        question = question or decision
    # A person is asked only once all calls are over, so that no answer meets a moving run.
    if question and not calling:
        return question
    if history.active:
        decision = _start_alongside(history, rules) if calling == len(history.active) else None
        if decision or calling:
            return decision or Request("await")
    if history.ending:
        return wind_up(history)
    if question := changed_domain(history, rules):
        return question
    request = history.settings["request"]
    if request and history.settings["confirm_goal"] and not history.is_goal_confirmed:
        return ask("goal", f"is this what you asked for: {'; '.join(request['readback'])}?")
    if history.replan:
        return _replan(history, rules)
    if history.is_surprised:
        flaw = rules.flaw_in(history, [task.step for task in history.queue])
        return _replanning("assumption", flaw) if flaw else {"type": "plan_holds"}
    if not history.queue:
        return _observe(history, rules, "goal") or _finish(history, rules)
    if decision := _cover_plan(history):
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
    return _start(history, rules, history.queue[0])


def _follow_up(history: History, rules: Rules, task: StepState) -> Event | Request | None:
    """For a step that was called and has not been concluded."""
    if task.phase == "open":
        return carry_on(history, rules, task)
    if task.phase == "returned" and history.ending and history.is_blind:
        return step_failed(task, "check", f"{task.step} could not be checked", None)
    if task.phase == "returned":
        return changed_domain(history, rules) or _verify(history, rules, task)
    return _retry_or_give_up(history, rules, task)


def _retry_or_give_up(history: History, rules: Rules, task: StepState) -> Event | Request | None:
    """For a call that raised, or whose outcome is unknown: retry it, fail it, or ask a person.

    A retry is the event `retrying`. A step that surely did not happen then goes back to the head of
    the queue, and `_start` waits out the backoff. One that may have happened stays active, in the
    phase `again`, and goes to `_repeat`.
    """
    kind, message = task.outcome["kind"], task.outcome["message"]
    # Whatever a person has disabled is not called again, even to find out how it went.
    policy = rules.policies[task.step.action] if rules.is_allowed(history, task.step) else None
    has_retries = policy is not None and task.failures <= policy.retries and not history.ending
    if task.phase == "again" and policy and policy.idempotent and not history.ending:
        return changed_domain(history, rules) or _repeat(history, rules, task)
    is_retryable = kind == "transient" or (kind == "timeout" and task.started["idempotent"])
    if task.phase == "raised" and is_retryable and has_retries and policy:
        is_unsure = kind == "timeout" or task.may_have_happened
        return retrying(task, backoff(policy, task.failures), is_unsure)
    if task.phase == "raised" and kind in DENIALS and not task.may_have_happened:
        was_retried = kind == "transient" and task.failures > 1
        how = f"failed {task.failures} times" if was_retried else "failed"
        return step_failed(task, kind, f"{task.step} {how}: {message}", DENIALS[kind])
    if history.ending:
        return None
    if kind == "manual":
        return ask(
            "manual", f"{task.step} is for a person: {message} Is it done?", step=task.number
        )
    if kind == "refused":
        text = f"{task.step} was refused: {message}. Has it been done some other way?"
        return ask("refusal", text, step=task.number)
    return ask("outcome", f"did {task.step} happen? It is not known: {message}", step=task.number)


def _repeat(history: History, rules: Rules, task: StepState) -> Event | Request:
    """Calls an idempotent step again, which may have happened already.

    What the step itself sets is therefore not looked at.
    """
    if question := exhausted(history, tool_calls=1):
        return question
    if task.delay:
        return Request("pause", task)
    if request := _observe(history, rules, f"again {task.number}"):
        return request
    if isinstance(flaw := rules.forecast(history, task), str):
        text = f"did {task.step} happen? It is not known, and it may not be repeated: {flaw}"
        return ask("outcome", text, step=task.number)
    return {"type": "step_started", "step": task.number}


def _verify(history: History, rules: Rules, task: StepState) -> Event | Request:
    expected = decode_entries([*task.started["sets"], *task.outcome.get("sets", ())])
    increases = decode_entries(task.started["increases"])
    sensed = [entry for entry in expected if entry[0] in rules.sensed]
    if sensed and history.observed != f"after {task.number}":
        return Request("observe", f"after {task.number}")
    policy = rules.policies.get(task.step.action)
    if policy and policy.has_check and task.has_passed_check is None:
        return Request("check", task)
    flaws = ["its check is false"] if task.has_passed_check is False else []
    for entry in sensed:
        seen = history.state.get(entry)
        # Steps that overlap may each have added their part by now.
        if seen != expected[entry] and not (task.has_overlapped and entry in increases):
            shown = render_value(seen), render_value(expected[entry])
            flaws.append(f"{render_entry(*entry)} is {shown[0]} and not {shown[1]}")
    if flaws:
        reason, is_safe = f"after {task.step}, {' and '.join(flaws)}", task.started["idempotent"]
        if is_safe or task.has_passed_check is False or history.ending:
            return step_failed(task, "check", reason, None if is_safe else "step")
        # The sensor may only be slow, and another way to the same end would then pay twice.
        text = f"{reason}. Look again? If not, it is taken not to have happened."
        return ask("check", text, step=task.number, reason=reason)
    assumed = []
    for (name, args), value in expected.items():
        if name not in rules.sensed:
            if task.has_overlapped and (name, args) in increases:
                before = history.state.get((name, args), rules.problem.state[name].initial(args))
                value = simplest(Fraction(before or 0) + Fraction(increases[name, args]))
            assumed.append([name, list(args), encode(value)])
    observed = [render_entry(*entry) for entry in sensed]
    return {
        "type": "step_done",
        "step": task.number,
        "observed": observed,
        "assumed": assumed,
        "checked": bool(task.has_passed_check),
    }


def _start_alongside(history: History, rules: Rules) -> Event | Request | None:
    """Anything out of the ordinary waits until the running steps are over."""
    is_calm = not (history.ending or history.replan) and rules.digest == history.digest
    if not is_calm or not history.queue or len(history.active) >= history.settings["concurrency"]:
        return None
    task = history.queue[0]
    if task.delay or any(history.tasks[number - 1].status != "done" for number in task.after):
        return None
    for name, amount in task.holds.items():
        in_use = sum(other.holds.get(name, 0) for other in history.active.values())
        if in_use + amount > rules.problem.resources.get(name, 1):
            return None
    decision = _start(history, rules, task)
    return decision if isinstance(decision, Request) or decision["type"] == "step_started" else None


def _start(history: History, rules: Rules, task: StepState) -> Event | Request:
    if not rules.is_allowed(history, task.step):
        return _replanning("unavailable", f"{task.step} is no longer available")
    if task.delay:
        return Request("pause", task)
    is_new = not task.attempts
    question = exhausted(history, tool_calls=1, steps=is_new, cost=is_new * task.cost)
    if decision := question or _observe(history, rules, f"before {task.number}"):
        return decision
    forecast = rules.forecast(history, task)
    if not isinstance(forecast, Forecast):
        return _replanning("assumption", forecast)
    fields, condition = forecast
    if approval := history.approvals.get(approval_key(task.step, fields)):
        fields["approved_by"] = approval["by"]
    elif condition:
        why = "" if condition == "always" else f", given that `{condition}`"
        inputs, grounds = fields["inputs"], fields["grounds"]
        text = f"approve {task.step}{why}?"
        return ask("step", text, step=task.number, inputs=inputs, grounds=grounds)
    return {"type": "step_started", "step": task.number, **fields}


def _replan(history: History, rules: Rules) -> Event | Request:
    decision = exhausted(history, replans=bool(history.plans))
    return decision or _observe(history, rules, "plan") or Request("plan")


def _finish(history: History, rules: Rules) -> Event:
    if flaw := rules.unmet_goal(history):
        return _replanning("check", flaw)
    return {"type": "ended", "status": "done", "reason": "the goal holds"}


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


def _observe(history: History, rules: Rules, purpose: str) -> Request | None:
    return Request("observe", purpose) if rules.sensed and history.observed != purpose else None


def _is_question(decision: Event | Request) -> bool:
    return isinstance(decision, dict) and decision["type"] == "asked"


def _replanning(cause: str, reason: str) -> Event:
    return {"type": "replanning", "cause": cause, "reason": reason}
