"""The outside of an open step: the model, its tools, and the checks of its output."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Any, cast

from goap.core.errors import shorten
from goap.execution.answers import Request, exhausted
from goap.execution.binding import Binding
from goap.execution.calls import arguments_for, call
from goap.execution.event_types import Event, ModelReplied, ToolEnded, ToolStarted
from goap.execution.events import decode_entries
from goap.execution.executor import StepExecutor, inputs_of, outcome_of_bound, trouble
from goap.execution.history import History
from goap.execution.open_steps import entries_set
from goap.execution.redaction import Redactor
from goap.execution.rules import Belief
from goap.execution.step_state import StepState
from goap.execution.subjects import Subject
from goap.llm.models import Model, Prompt
from goap.llm.steps import Use
from goap.planning.validate.replay import Replay
from goap.planning.validate.state import UndefinedError


class ModelExecutor(StepExecutor):
    """An executor that also has a language model, for open steps."""

    def __init__(
        self, run: str, subject: Subject, binding: Binding, models: Mapping[str | None, Model]
    ) -> None:
        super().__init__(run, subject, binding)
        self._models = models

    def _model_of(self, task: StepState) -> Model:
        action = self.rules.declared.actions.get(task.step.action) if task.number else None
        return self._models[action.model.model if action and action.model else None]

    def _serve(self, history: History, request: Request) -> Event:
        task, subject = request.subject
        ways: dict[str, Any] = {"quote": self._quote, "reply": self._reply, "use": self._use}
        event: Event = ways.get(request.need, self._vet)(history, task, subject)
        return event

    def _quote(self, history: History, task: StepState, prompt: Prompt) -> Event:
        # From the log, so that a resumed run does not pay to learn it again.
        replies = (event for event in history.events if event["type"] == "model_replied")
        cut_off_at = max((reply.get("cut_off_at") or 0 for reply in replies), default=0)
        left = _left(history, "tokens"), _left(history, "money")
        prompt = self._model_of(task)._with_room(prompt, *left, cut_off_at)
        tokens, money = self._model_of(task)._estimate(prompt)
        spent = {"tokens": tokens, "money": money or 0}
        return exhausted(history, **spent) or {
            "type": "model_called",
            "step": task.number,
            "model": self._model_of(task).name,
            "purpose": prompt.purpose,
            "room_to_think": prompt.room_to_think,
            "spent": spent,
        }

    def _reply(self, history: History, task: StepState, prompt: Prompt) -> Event:
        assert task.open_step is not None
        assert task.open_step.call is not None
        assert task.open_step.call["type"] == "model_called"
        redact, counted = Redactor(history.events).redact, task.open_step.call["spent"]
        messages = [said | {"content": redact(said["content"])} for said in prompt.messages]
        room = task.open_step.call.get("room_to_think", 0)
        reply = self._model_of(task)._complete(
            prompt._replace(messages=messages, room_to_think=room)
        )
        actual = {"tokens": reply.tokens, "money": reply.money or 0}
        correction = {name: amount - counted[name] for name, amount in actual.items()}
        replied = {"type": "model_replied", "step": task.number, "spent": correction}
        return cast(ModelReplied, replied | reply._asdict())

    def _use(self, history: History, task: StepState, use: Use) -> Event:
        assert task.open_step
        bound = self._bound(history, task).tools[use.tool]
        context = self._context(history, task, f"-{len(task.open_step.outcomes)}")
        context = replace(context, attempt=task.open_step.failures + 1)
        given = {name: inputs_of(task).get(name) for name in bound.policy.parameters}
        due = cast(ToolStarted, task.open_step.call)
        outcome = outcome_of_bound(bound, due["inputs"] | given, context)
        ended = {"type": "tool_ended", "step": task.number, "tool": use.tool, **outcome}
        edited = {} if due["inputs"] == use.arguments else {"edited": due["inputs"]}
        return cast(ToolEnded, ended | edited)

    def _vet(self, history: History, task: StepState, output: dict[str, Any]) -> Event:
        context, fault = self._context(history, task), None
        for name, check in self._bound(history, task).checks.items():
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
        return {
            "type": "output_checked",
            "step": task.number,
            "fault": fault,
            "breaks": breaks,
            "spent": context.spent,
        }

    def _broken_rule(self, history: History, task: StepState, output: dict[str, Any]) -> str | None:
        rules = self.rules.given(history)
        replay = Replay(rules.problem)
        replay.state, replay.moment = Belief(rules, history, None), "with it"
        replay.state.changes = decode_entries(task.started["sets"]) | entries_set(task, output)
        try:
            failure = replay.check_constraints()
        except UndefinedError as error:
            return f"leaves a constraint undefined: {error}"
        return f"is against the rules: {failure.message}" if failure else None


def _left(history: History, name: str) -> float:
    limit = history.budget[name]
    return inf if limit is None else float(limit - history.spent[name])
