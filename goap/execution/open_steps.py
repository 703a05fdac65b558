"""Decides what comes next inside an open step. Like `decisions`, it is pure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from goap.core.errors import InputError, shorten
from goap.core.numbers import Value, to_exact
from goap.core.rendering import render_entry, render_value
from goap.execution.answers import (
    DENIALS,
    Request,
    ask,
    backoff,
    changed_domain,
    exhausted,
    retrying,
    screening,
    step_failed,
)
from goap.execution.event_types import CallResult, Event, ToolCall, ToolStarted
from goap.execution.events import decode_entries, encode_entries, plain_input
from goap.execution.history import History
from goap.execution.model_step_state import ModelStepState
from goap.execution.rules import Belief, Rules
from goap.execution.step_state import StepState
from goap.llm.client import seconds_to_wait
from goap.llm.models import Prompt
from goap.llm.schemas import ReplyError, checked
from goap.llm.steps import Ask, Check, Conversation, End, Refer, Use
from goap.planning.formats.builder import Builder
from goap.planning.model.digest import open_step_digest
from goap.planning.validate.state import Entry, State

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def carry_on(history: History, rules: Rules, task: StepState) -> Event | Request | None:
    state = task.open_step
    assert state is not None
    if not state.call:
        if history.ending:
            reason = f"{task.step} was broken off"
            return (
                None if state.may_have_happened else step_failed(task, "unavailable", reason, None)
            )
        if question := changed_domain(history, rules):
            return question
        if not _is_as_begun(history, rules, task):
            if state.may_have_happened:
                text = f"did the last tool that {task.step} called do its work? It is not known"
                return ask("tool outcome", text, step=task.number)
            # Begun anew, it would call its tools anew.
            bars = "step" if any(outcome["move"] == "Use" for outcome in state.outcomes) else None
            return step_failed(task, "unavailable", f"{task.step} is no longer as it began", bars)
        if task.delay:
            return Request("pause", task)
    match move := _conversation(rules, task).next_move(state.outcomes):
        case Ask(prompt):
            return _after_trouble(history, task, state) or calling_the_model(task, prompt)
        case Use():
            return Request("use", (task, move)) if state.call else _use(history, rules, task, move)
        case Check(output):
            return Request("vet", (task, output))
        case Refer(output, why):
            text = f"the output of {task.step} {why}. Accept it, or give another?"
            return ask("output", text, step=task.number, inputs=output)
        case End(None, why):
            return step_failed(task, "check", f"{task.step} failed: {why}", "step")
    output = move.output or {}
    if task.step.action in history.proposals and not output["achieved"]:
        why = shorten(output["result"], 300)
        return step_failed(task, "check", f"{task.step} was not achieved: {why}", "step")
    return _finish(history, rules, task, output)


def calling_the_model(task: StepState, prompt: Prompt) -> Request:
    assert task.open_step is not None
    return Request("reply" if task.open_step.call else "quote", (task, prompt))


def entries_set(task: StepState, output: Mapping[str, Any]) -> dict[Entry, Value]:
    return {
        (name, tuple(args)): value
        if isinstance(value := output[field], bool | str)
        else to_exact(value)
        for field, (name, args) in task.started["open"]["sets"].items()
    }


def needs_approval(condition: str | None, arguments: Mapping[str, Any]) -> bool:
    """Raises `InputError` if the condition does not fit the arguments."""
    if condition in (None, "true"):
        return condition is not None
    plain = {
        name: value
        for name, value in arguments.items()
        if isinstance(value, bool | int | float | str)
    }
    # Numbered, since an argument may be any text, and an object's name may not.
    texts = [value for value in plain.values() if isinstance(value, str)]
    texts += [quoted[1:-1] for quoted in _QUOTED.findall(str(condition))]
    objects = {text: f"text {number}" for number, text in enumerate(dict.fromkeys(texts))}
    builder = Builder("approval").type("text", objects.values())
    for name, value in plain.items():
        kind = "text" if isinstance(value, str) else "bool" if isinstance(value, bool) else "number"
        builder.state(name, kind).init({name: objects[value] if isinstance(value, str) else value})
    test = _QUOTED.sub(lambda quoted: repr(objects[quoted[0][1:-1]]), str(condition))
    problem = builder.goal(test).build()
    return bool(State(problem).evaluate(problem.goal, {}))


def _is_as_begun(history: History, rules: Rules, task: StepState) -> bool:
    step = rules.is_allowed(history, task.step) and rules.problem.actions[task.step.action].model
    return bool(step and open_step_digest(step) == task.started["open"]["digest"])


def _conversation(rules: Rules, task: StepState) -> Conversation:
    step, policy = rules.problem.actions[task.step.action].model, rules.policies[task.step.action]
    assert step is not None
    inputs = {
        name: plain_input(task.started["inputs"].get(name))
        for name in (*step.inputs, *step.outputs_of, *step.run_inputs)
    }
    tools = {
        name: offer.tool
        for name, offer in policy.tools.items()
        if name in task.started["open"]["tools"]
    }
    return Conversation(rules.problem, step, inputs, tools)


def _after_trouble(history: History, task: StepState, state: ModelStepState) -> Event | None:
    """What to do about a call that failed."""
    if state.trouble is None:
        return None
    wait = seconds_to_wait(state.trouble["retry_after"], state.failures)
    if wait is None:
        return ask(
            "model", f"at {task.step}, {state.trouble['error']}. Try again?", step=task.number
        )
    return exhausted(history, seconds=wait) or retrying(task, wait)


def _use(history: History, rules: Rules, task: StepState, use: Use) -> Event | Request:
    state, offer = task.open_step, rules.policies[task.step.action].tools[use.tool]
    assert state is not None
    arguments = use.arguments | (state.approval.get("inputs", {}) if state.approval else {})
    details: ToolCall = {"step": task.number, "tool": use.tool, "inputs": arguments}
    is_disabled, called = use.tool in history.disabled, f"{use.tool}, called by {task.step}"
    if state.trouble:
        kind, message = state.trouble["kind"], state.trouble["message"]
        is_repeatable = kind in ("timeout", "interrupted") and offer.policy.idempotent
        if (
            (kind == "transient" or is_repeatable)
            and state.failures <= offer.policy.retries
            and not is_disabled
        ):
            return retrying(task, backoff(offer.policy, state.failures))
        if kind in DENIALS and not state.may_have_happened:
            return {
                "type": "tool_failed",
                **details,
                "message": message,
                "bars": kind == "unavailable",
            }
        if kind == "refused":
            text = f"{called}, was refused: {message}. Has it been done some other way?"
            return ask("tool refusal", text, **details)
        return ask("tool outcome", f"did {called}, happen? It is not known: {message}", **details)
    if is_disabled:
        return {"type": "tool_failed", **details, "message": "it is disabled", "bars": True}
    try:
        checked(arguments, offer.tool.arguments)
    except ReplyError as error:
        text = f"the edit will not do: {error}. Approve {called}?"
        return ask("tool", text, step=task.number, tool=use.tool, inputs=use.arguments)
    if request := screening(history, rules, task, dict(details)):
        return request
    try:
        is_gated = needs_approval(offer.approval, {**offer.defaults, **arguments})
    except InputError:
        is_gated = True
    if is_gated and not state.approval:
        return ask("tool", f"approve {called}?", **details)
    approved_by = state.approval["by"] if state.approval else None
    started: ToolStarted = {"type": "tool_started", **details, "approved_by": approved_by}
    return exhausted(history, tool_calls=1) or started


def _finish(history: History, rules: Rules, task: StepState, output: dict[str, Any]) -> Event:
    assumed, before = decode_entries(task.started["sets"]), Belief(rules, history, None)
    sets = entries_set(task, output)
    news = [
        f"{render_entry(*entry)} is {render_value(value)} and not {render_value(planned)}"
        for entry, value in sets.items()
        if value != (planned := assumed.get(entry, before.stored(*entry)))
    ]
    surprise = f"after {task.step}, {' and '.join(news)}" if news else None
    outcome: CallResult = {"output": output, "sets": encode_entries(sets), "surprise": surprise}
    return {"type": "step_returned", "step": task.number, **outcome}
