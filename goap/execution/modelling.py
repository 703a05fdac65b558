"""The outside of an open step: the model, its tools, and the checks of its output."""

from __future__ import annotations

from dataclasses import replace
from math import inf
from typing import Any

from goap.core.errors import shorten
from goap.execution.answers import Request, exhausted
from goap.execution.binding import Binding
from goap.execution.calls import arguments_for, call
from goap.execution.events import Event, decode_entries
from goap.execution.history import History, Task
from goap.execution.open_steps import entries_set
from goap.execution.redaction import Redactor
from goap.execution.rules import Belief, Rules
from goap.execution.world import World, inputs_of, outcome_of_bound, trouble
from goap.llm.models import Model, Prompt
from goap.llm.steps import Use
from goap.planning.validate.replay import Replay
from goap.planning.validate.state import UndefinedError


class ModelWorld(World):
    def __init__(self, run: str, binding: Binding, rules: Rules, model: Model) -> None:
        super().__init__(run, binding, rules)
        self._model = model

    def serve(self, history: History, request: Request) -> Event:
        task, subject = request.subject
        ways: dict[str, Any] = {"quote": self._quote, "reply": self._reply, "use": self._use}
        event: Event = ways.get(request.need, self._vet)(history, task, subject)
        return event if event["type"] == "asked" else event | {"step": task.number}

    def _quote(self, history: History, task: Task, prompt: Prompt) -> Event:
        # From the log, so that a resumed run does not pay to learn it again.
        cut_off_at = max(event.get("cut_off_at") or 0 for event in history.events)
        left = _left(history, "tokens"), _left(history, "money")
        prompt = self._model._with_room(prompt, *left, cut_off_at)
        tokens, money = self._model._estimate(prompt)
        spent = {"tokens": tokens, "money": money or 0}
        called = {"type": "model_called", "model": self._model.name, "purpose": prompt.purpose}
        return exhausted(history, **spent) or called | {
            "room_to_think": prompt.room_to_think,
            "spent": spent,
        }

    def _reply(self, history: History, task: Task, prompt: Prompt) -> Event:
        assert task.errand is not None
        assert task.errand.call is not None
        redact, counted = Redactor(history.events).redact, task.errand.call["spent"]
        messages = [its | {"content": redact(its["content"])} for its in prompt.messages]
        room = task.errand.call.get("room_to_think", 0)
        reply = self._model._complete(prompt._replace(messages=messages, room_to_think=room))
        actual = {"tokens": reply.tokens, "money": reply.money or 0}
        correction = {name: amount - counted[name] for name, amount in actual.items()}
        return {"type": "model_replied", **reply._asdict(), "spent": correction}

    def _use(self, history: History, task: Task, use: Use) -> Event:
        assert task.errand
        bound = self._binding.handlers[task.step.action].tools[use.tool]
        context = self._context(history, task, f"-{len(task.errand.outcomes)}")
        context = replace(context, attempt=task.errand.failures + 1)
        given = {name: inputs_of(task).get(name) for name in bound.policy.parameters}
        outcome = outcome_of_bound(bound, use.arguments | given, context)
        return {"type": "tool_ended", "tool": use.tool, **outcome}

    def _vet(self, history: History, task: Task, output: dict[str, Any]) -> Event:
        context, fault = self._context(history, task), None
        for name, check in self._binding.handlers[task.step.action].checks.items():
            try:
                arguments = arguments_for(check, {**inputs_of(task), "output": output}, context)
                verdict = call(lambda: check(**arguments))  # noqa: B023
                if not isinstance(verdict, str) and verdict not in (True, False):
                    raise ValueError(f"it gave {verdict!r:.60}, not true, false or a complaint")
            except Exception as error:
                return trouble(f"the check {name} of {task.step}", error) | {"spent": context.spent}
            if isinstance(verdict, str) or not verdict:
                fault = shorten(verdict or f"it fails the check {name}", 1000)
                break
        breaks = None if fault else self._broken_rule(history, task, output)
        return {"type": "output_checked", "fault": fault, "breaks": breaks, "spent": context.spent}

    def _broken_rule(self, history: History, task: Task, output: dict[str, Any]) -> str | None:
        replay = Replay(self._rules.problem)
        replay.state, replay.moment = Belief(self._rules, history, None), "with it"
        replay.state.changes = decode_entries(task.started["sets"]) | entries_set(task, output)
        try:
            failure = replay.check_constraints()
        except UndefinedError as error:
            return f"leaves a constraint undefined: {error}"
        return f"is against the rules: {failure.message}" if failure else None


def _left(history: History, name: str) -> float:
    limit = history.budget[name]
    return inf if limit is None else float(limit - history.spent[name])
