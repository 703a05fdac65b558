"""Decides what to make of a step that has been called: done, tried again, or given up."""

from __future__ import annotations

from fractions import Fraction

from goap.core.numbers import simplest
from goap.core.rendering import render_entry, render_value
from goap.execution.answers import (
    DENIALS,
    Request,
    ask,
    backoff,
    changed_domain,
    exhausted,
    expiring,
    observing,
    retrying,
    step_failed,
    waiting_until,
)
from goap.execution.event_types import Event, StepDone
from goap.execution.events import decode_entries, encode, encode_entries
from goap.execution.history import History
from goap.execution.inputs import source_of
from goap.execution.learning import Lesson, describe_fields, lesson_of, news_in
from goap.execution.open_steps import carry_on
from goap.execution.rules import Belief, Rules
from goap.execution.step_state import StepState
from goap.planning.validate.replay import resolve

_MOST_SENT_BACK = 2


def follow_up(history: History, rules: Rules, task: StepState) -> Event | Request | None:
    """For a step that was called and has not been concluded."""
    if task.phase == "open":
        return carry_on(history, rules, task)
    if task.phase == "returned" and history.ending and history.is_blind:
        return step_failed(task, "check", f"{task.step} could not be checked", None)
    if task.phase == "returned":
        waiting = changed_domain(history, rules) or waiting_until(history, None)
        return waiting or _verify(history, rules, task)
    return _retry_or_give_up(history, rules, task)


def _retry_or_give_up(history: History, rules: Rules, task: StepState) -> Event | Request | None:
    """For a call that raised, or whose outcome is unknown: retry it, fail it, or ask a person.

    A retry is the event `retrying`. A step that surely did not happen then goes back to the head of
    the queue, where it waits out the backoff. One that may have happened stays active, in the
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
        if kind == "bad_arguments" and (chooser := _chooser(history, rules, task)):
            reason = f"{task.step} failed: {message}"
            return {
                "type": "sent_back",
                "step": task.number,
                "to": chooser.number,
                "reason": reason,
            }
        was_retried = kind == "transient" and task.failures > 1
        how = f"failed {task.failures} times" if was_retried else "failed"
        return step_failed(task, kind, f"{task.step} {how}: {message}", DENIALS[kind])
    if history.ending:
        return None
    if "asks" in task.started:
        return changed_domain(history, rules) or _ask_for_input(rules, task, message)
    if kind == "manual":
        return ask(
            "manual", f"{task.step} is for a person: {message} Is it done?", step=task.number
        )
    if kind == "refused":
        text = f"{task.step} was refused: {message}. Has it been done some other way?"
        return ask("refusal", text, step=task.number)
    return ask("outcome", f"did {task.step} happen? It is not known: {message}", step=task.number)


def _ask_for_input(rules: Rules, task: StepState, text: str) -> Event:
    action = rules.problem.actions.get(task.step.action)
    if action is None or action.question is None:
        return step_failed(task, "unavailable", f"{task.step} no longer asks anything", None)
    fields = describe_fields(rules.problem, action.question.output)
    text = f"for {task.step}: {text}" if task.step.args else text
    return expiring(ask("input", text, step=task.number, fields=fields), action.expiry)


def _chooser(history: History, rules: Rules, task: StepState) -> StepState | None:
    """A step in which a model or a person chose what this one was called with.

    Nothing says which argument was bad, so such steps take turns, the latest first.
    """
    if history.ending or not rules.is_allowed(history, task.step):
        return None
    policy, bindings = rules.policies[task.step.action], resolve(rules.problem, task.step)[1]
    done = history.done_by_action
    sources = [source_of(rules.problem, done.get(name, []), bindings) for name in policy.outputs]
    state = Belief(rules, history, None)
    for expression in policy.expressions.values():
        state.value_of(expression, bindings)
    chosen = {render_entry(*entry) for entry in state.reads}
    seen = task.started["allowed_by"]["values"].items()
    chosen |= {entry for entry, value in seen if value in task.step.args}
    choosers = []
    for other in reversed(history.tasks):
        if other.status != "done" or not (other.open_step or "asks" in other.started):
            continue
        sets = other.started.get("learns") or other.started.get("open", {}).get("sets", {})
        entries = {render_entry(name, args) for name, args in sets.values()}
        is_source = not chosen.isdisjoint(entries) or any(other is source for source in sources)
        # What an earlier step put in these entries is gone.
        chosen -= entries
        if (
            is_source
            and other.sent_back < _MOST_SENT_BACK
            and rules.is_allowed(history, other.step)
        ):
            choosers.append(other)
    return min(choosers, key=lambda chooser: chooser.sent_back, default=None)


def _repeat(history: History, rules: Rules, task: StepState) -> Event | Request:
    """Calls an idempotent step again, which may have happened already.

    What the step itself sets is therefore not looked at.
    """
    if question := exhausted(history, tool_calls=1):
        return question
    if task.delay:
        return Request("pause", task)
    if request := observing(history, rules, f"again {task.number}"):
        return request
    if request := waiting_until(history, None):
        return request
    if isinstance(
        flaw := rules.harm_of_lateness(history, task) or rules.forecast(history, task), str
    ):
        text = f"did {task.step} happen? It is not known, and it may not be repeated: {flaw}"
        return ask("outcome", text, step=task.number)
    return {"type": "step_started", "step": task.number}


def _verify(history: History, rules: Rules, task: StepState) -> Event | Request:
    expected, increases = rules.effects_of(history, task)
    expected |= decode_entries(task.outcome.get("sets", ()))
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
            failed = step_failed(task, "check", reason, None if is_safe else "step")
            flags = [] if history.ending else rules.flags_raised(history, task.step)
            return failed | {"flags": flags} if flags else failed
        # The sensor may only be slow, and another way to the same end would then pay twice.
        text = f"{reason}. Look again? If not, it is taken not to have happened."
        return ask("check", text, step=task.number, reason=reason)
    try:
        # A dry run has no output, and takes each to be as the plan assumes.
        is_dry = "sets" in task.outcome and not task.open_step
        lesson = Lesson({}, {}) if is_dry else lesson_of(rules.problem, task)
    except ValueError as error:
        if history.ending:
            return step_failed(task, "check", f"{task.step} returned, but {error}", None)
        text = (
            f"{task.step} returned, but {error}. Approve it with an output, or reject to call it "
            "again, which does its work once more"
        )
        return ask("outcome", text, step=task.number)
    assumed = []
    for (name, args), value in expected.items():
        if name not in rules.sensed and (name, args) not in lesson.values:
            if task.has_overlapped and (name, args) in increases:
                before = history.state.get((name, args), rules.problem.initial(name, args))
                value = simplest(Fraction(before or 0) + Fraction(increases[name, args]))
            assumed.append([name, list(args), encode(value)])
    observed = [render_entry(*entry) for entry in sensed]
    done: StepDone = {
        "type": "step_done",
        "step": task.number,
        "observed": observed,
        "assumed": assumed + encode_entries(lesson.values),
        "checked": bool(task.has_passed_check),
    }
    return _with_news(done, history, rules, task, lesson)


def _with_news(
    done: StepDone, history: History, rules: Rules, task: StepState, lesson: Lesson
) -> StepDone:
    """With the reason to plan again, if the output is not as the plan assumed."""
    planned, before = decode_entries(task.started["sets"]), Belief(rules, history, None)
    entries = [(name, tuple(args)) for name, args in task.started.get("learns", {}).values()]
    news = news_in(lesson, {entry: planned.get(entry, before.stored(*entry)) for entry in entries})
    is_learning = bool(task.started.get("guessed") or lesson.objects)
    reasons = [f"after {task.step}, {' and '.join(news)}"] if news else []
    if (surprise := task.outcome.get("surprise")) and (news or is_learning):
        reasons.append(surprise)
    if lesson.objects:
        done["objects"] = lesson.objects
    if reasons:
        done["news"] = {
            "cause": "learned" if is_learning else "output",
            "reason": "; ".join(reasons),
        }
    return done
