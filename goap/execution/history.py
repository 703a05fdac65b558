"""Folds a run's events into its state. Each takes constant time, and none needs the domain."""

from __future__ import annotations

import json
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypedDict, assert_never, cast

from goap.core.budgets import BUDGETS
from goap.core.errors import GoapError
from goap.core.numbers import Exact, Value
from goap.core.plan import Step
from goap.execution import event_types as ev
from goap.execution.event_types import EVENT_TYPES, Event
from goap.execution.events import decode, decode_entries
from goap.execution.migration import Migration, RunRecord
from goap.execution.model_step_state import ABOUT_AN_OPEN_STEP, ModelStepState
from goap.planning.validate.state import Entry

RunStatus: TypeAlias = Literal["planning", "executing", "waiting", "done", "failed", "cancelled"]
StepStatus: TypeAlias = Literal["pending", "running", "done", "failed", "skipped", "blocked"]
Phase: TypeAlias = Literal["calling", "open", "returned", "raised", "unsure", "again"]


@dataclass(slots=True)
class StepState:
    """One step of one of the run's plans."""

    number: int
    step: Step
    cost: Exact
    after: list[int]
    holds: dict[str, int]
    status: StepStatus = "pending"
    phase: Phase = "calling"
    """Of a running step. `unsure`: nobody knows if it happened. `again`: it is to be repeated."""
    attempts: int = 0
    failures: int = 0
    started: ev.Forecasted = field(default_factory=ev.Forecasted)
    outcome: ev.CallResult = field(default_factory=ev.CallResult)
    failure: str | None = None
    """Why it was given up."""
    has_passed_check: bool | None = None
    has_overlapped: bool = False
    may_have_happened: bool = False
    """In an earlier attempt."""
    delay: float = 0
    key: int = 0
    """The number in its idempotency key: its own, or that of the step that it repeats."""
    is_repeated: bool = False
    """Its latest call was a plain repeat."""
    replaces: tuple[StepState, int] | None = None
    """The unconfirmed step that it repeats, and where that stood among the undoable ones."""
    open_step: ModelStepState | None = None
    undo: Literal["calling", "done", "failed"] | None = None


class Ending(TypedDict):
    """How a run that will not reach its goal is to end."""

    status: Literal["failed", "cancelled"]
    reason: str
    undo: bool


class History:
    """A run's state, as its events so far have made it."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.settings = cast(ev.Started, {})
        """The first event, with what has been changed since."""
        self.digest = ""
        self.outline: list[Any] | None = None
        self.edits = 0
        """How many changes of the domain people have approved."""
        self.is_edited = False
        """One of them has come since the last plan."""
        self.written_off: set[int] = set()
        """Steps whose records a person has dropped."""
        self.retired: set[int] = set()
        """Finished steps that left the shop when nothing came in their place."""
        self.unsettled: list[RunRecord] = []
        """What the last question about an edit listed, and its answer passed over."""
        self.goal: str | None = None
        self.budget: dict[str, float | None] = {}
        self.spent: dict[str, Any] = dict.fromkeys(BUDGETS, 0)
        self.state: dict[Entry, Value] = {}
        """What differs, or may differ, from the problem's initial state."""
        self.observed: object = None
        """What the sensors were last read for, if nothing has happened since."""
        self.is_surprised = False
        """The sensors showed something new, and the plan has not been checked against it."""
        self.tasks: list[StepState] = []
        self.queue: deque[StepState] = deque()
        self.queued_cost: Exact = 0
        self.active: dict[int, StepState] = {}
        self.undoable: list[StepState] = []
        self.done_by_action: dict[str, list[StepState]] = {}
        self.plans: list[ev.Planned] = []
        self.replan: ev.Cause | None = {"cause": "start", "reason": "the run has begun"}
        self.needs_a_search = False
        """The rest of the plan may still verify, but has steps that now serve nothing."""
        self.is_goal_confirmed = False
        self.is_blind = False
        """A sensor or check is broken, and nobody has said to try it again."""
        self.unconfirmed: dict[Step, StepState] = {}
        """Steps that returned and failed their checks. They may have happened all the same."""
        self.is_plan_approved = False
        self.banned: set[Step] = set()
        self.disabled: set[str] = set()
        self.approvals: dict[str, ev.Answered] = {}
        self.question: ev.Asked | None = None
        self.ending: Ending | None = None
        self.ended: ev.Ended | None = None
        self.fingerprints: Counter[str] = Counter()
        """How often each state has come with each plan."""
        for event in events:
            self.apply(event)

    @property
    def status(self) -> RunStatus:
        if self.ended:
            return self.ended["status"]
        if self.question:
            return "waiting"
        return "planning" if self.replan and not self.active and not self.ending else "executing"

    def apply(self, event: Event) -> None:
        if event["type"] not in EVENT_TYPES:
            raise GoapError(f"the log has an event {event['type']!r} of a later goap; upgrade")
        self.events.append(event)
        self.spent["seconds"] += event.get("seconds", 0)
        for name, amount in event["spent"].items() if "spent" in event else ():
            self.spent[name] += amount
        match event["type"]:
            case "observed":
                self.state.update(decode_entries(event["values"]))
                self.observed = event["for"]
                self.is_surprised |= event["is_news"]
            case "started":
                self.settings, self.budget = event, dict(event["budget"])
                self.digest, self.outline = event["digest"], event.get("outline")
            case "resumed":
                self._on_resumed(event)
            case "plan_holds":
                self.is_surprised = False
            case "replanning":
                self.replan = event
            case "planned":
                self._on_planned(event)
            case "step_started":
                self._on_step_started(event)
            case "call_withdrawn":
                self._on_call_withdrawn(event)
            case "step_returned":
                task = self.active[event["step"]]
                task.phase, task.outcome, self.observed = "returned", event, None
            case "step_raised":
                task = self.active[event["step"]]
                task.phase, task.outcome, task.failures = "raised", event, task.failures + 1
            case "retrying":
                self._on_retrying(event)
            case "paused":
                self.tasks[event["step"] - 1].delay, self.observed = 0, None
            case "checked":
                self.active[event["step"]].has_passed_check = event["passed"]
            case "step_done":
                self._on_step_done(event)
            case "step_failed":
                self._on_step_failed(event)
            case "asked":
                self.question, self.is_blind = event, event["about"] == "sensor"
                if "step" in event:
                    self.tasks[event["step"] - 1].status = "blocked"
            case "answered":
                self._on_answered(event)
            case "budget_raised":
                self.budget.update(event["budget"])
                if self.question and self.question["about"] == "budget":
                    self.question = None
            case "goal_changed":
                self.goal, self.needs_a_search = event["goal"], True
                reason = f"{event['by']} changed the goal to `{event['goal']}`"
                self._replan_for_a_person("goal", reason)
            case "action_disabled":
                self.disabled.add(event["action"])
                reason = f"{event['by']} disabled {event['action']!r}"
                self._replan_for_a_person("unavailable", reason)
            case "cancel_requested":
                self._close_question()
                why = f" ({event['why']})" if event["why"] else ""
                self._end_with("cancelled", f"{event['by']} cancelled it{why}", event["undo"])
            case "failing":
                self._end_with("failed", event["reason"], undo=True)
            case "undo_started":
                self.undoable[-1].undo = "calling"
                self.spent["tool_calls"] += 1
            case "undo_ended":
                self.undoable.pop().undo = "failed" if event["error"] else "done"
            case "ended":
                self._on_ended(event)
            case (
                "model_called"
                | "model_replied"
                | "tool_started"
                | "tool_ended"
                | "tool_failed"
                | "output_checked"
            ):
                self._within_an_open_step(event)
            case _:
                assert_never(event)

    def _on_resumed(self, event: ev.Resumed) -> None:
        self.observed = None
        if "origin" in event:
            self.settings = self.settings | {"origin": event["origin"]}
        if self.question and self.question["about"] == "domain":
            # It is about files that have changed again since.
            self.question = None
        for task in self.active.values():
            if task.open_step:
                task.open_step.interrupt()
            if task.phase == "calling":
                task.phase = "again" if task.started["idempotent"] else "unsure"
                task.may_have_happened = True
                task.outcome = {"kind": "interrupted", "message": "the process ended during it"}
        if self.undoable and self.undoable[-1].undo == "calling":
            # Even if its step is idempotent, an undo such as `stock += 1` need not be.
            self.undoable.pop().undo = "failed"

    def _on_planned(self, event: ev.Planned) -> None:
        self.spent["replans"] += bool(self.plans)
        self.plans.append(event)
        self.fingerprints[event["fingerprint"]] += 1
        self.state.update(decode_entries(event.get("assumed", ())))
        self.retired.update(event.get("retired", ()))
        kept = {row["number"] for row in event["steps"]}
        self.is_plan_approved &= kept <= {task.number for task in self.queue}
        self.is_plan_approved &= "repeats" not in event
        self._pass_over(task for task in self.queue if task.number not in kept)
        self.queue.clear()
        for row in event["steps"]:
            if row["number"] > len(self.tasks):
                self.tasks.append(
                    StepState(row["number"], Step(row["action"], tuple(row["args"])), 0, [], {})
                )
            task = self.tasks[row["number"] - 1]
            task.cost, task.after, task.holds = decode(row["cost"]), row["after"], row["holds"]
            self.queue.append(task)
        self.queued_cost = sum(task.cost for task in self.queue)
        if "delay" in event:
            self.queue[0].delay = event["delay"]
        self.replan, self.is_surprised, self.needs_a_search = None, False, False
        self.is_edited = False

    def _on_answered(self, event: ev.Answered) -> None:
        question, is_yes = self.question, event["yes"] is True
        assert question is not None
        self._close_question()
        self.observed = None
        self.is_blind &= not is_yes
        who = f"{event['by']} said no" + (f" ({event['why']})" if event["why"] else "")
        if question["about"] in ABOUT_AN_OPEN_STEP:
            task = self.active[question["step"]]
            assert task.open_step is not None
            task.open_step.answer(question["about"], event)
            if question["about"] == "model" and not is_yes:
                self._conclude(task, "failed")
                self._bar(task.step, "unavailable", f"{who} to: {question['text']}")
        elif "step" in question:
            self._answer_for_step(self.tasks[question["step"] - 1], question, event, who)
        elif not is_yes:
            self._end_with("failed", f"{who} to: {question['text']}", undo=True)
        elif question["about"] == "goal":
            self.is_goal_confirmed = True
        elif question["about"] == "plan":
            self.is_plan_approved = True
        elif question["about"] == "domain":
            self._take_the_new_domain(question, event)
        elif question["about"] == "budget":
            self.budget[question["budget"]] = question["proposed"]

    def _take_the_new_domain(self, question: ev.Asked, answer: ev.Answered) -> None:
        migration = Migration(self, question, answer)
        migration.apply()
        self.unsettled = migration.unsettled
        # A step of the same name may now do something else.
        self.digest, self.approvals, self.is_plan_approved = question["digest"], {}, False
        self.outline, self.edits, self.is_edited = question.get("outline"), self.edits + 1, True
        if "actions" in question:
            self.settings = self.settings | {"actions": question["actions"]}
        self.replan = {"cause": "domain", "reason": "the domain has changed"}

    def _answer_for_step(
        self, task: StepState, question: ev.Asked, answer: ev.Answered, who: str
    ) -> None:
        is_yes = answer["yes"] is True
        if question["about"] == "step":
            if is_yes:
                self.approvals[approval_key(task.step, question)] = answer
            else:
                self._bar(task.step, "rejected", f"{who} to {task.step}")
        elif question["about"] == "check":
            task.has_passed_check = None
            if not is_yes:
                self._conclude(task, "failed")
                task.failure = question["reason"]
                self._bar(task.step, "check", question["reason"])
        elif is_yes:
            task.phase, task.outcome = "returned", {"output": answer.get("output")}
            task.outcome["output_types"] = answer.get("output_types")
        elif question["about"] in ("refusal", "manual"):
            self._conclude(task, "failed")
            self._bar(task.step, "refused", f"{task.step} was refused: {task.outcome['message']}")
        else:
            self._requeue(task, 0)

    def _replan_for_a_person(self, cause: str, reason: str) -> None:
        self.replan = {"cause": cause, "reason": reason}
        if self.question and self.question["about"] in ("step", "plan"):
            self._close_question()

    def _close_question(self) -> None:
        if self.question and "step" in self.question:
            task = self.tasks[self.question["step"] - 1]
            task.status = "running" if task.number in self.active else "pending"
        self.question = None

    def _on_step_started(self, event: ev.StepStarted) -> None:
        task = self.tasks[event["step"] - 1]
        task.is_repeated, task.replaces = task.number in self.active, None
        if not task.is_repeated:
            self.queue.popleft()
            self.queued_cost -= task.cost
            task.started, task.key = event, task.key or task.number
            if self.unconfirmed and (earlier := self.unconfirmed.pop(task.step, None)):
                task.key, task.may_have_happened = earlier.key, True
                numbers = [other.number for other in self.undoable]
                position = numbers.index(earlier.number) if earlier.number in numbers else -1
                task.replaces = earlier, position
                self.undoable = [other for other in self.undoable if other is not earlier]
            for other in self.active.values():
                other.has_overlapped = task.has_overlapped = True
            self.active[task.number] = task
        if not task.attempts:
            self.spent["steps"] += 1
            self.spent["cost"] += task.cost
        self.spent["tool_calls"] += 1
        task.status, task.phase, task.attempts = "running", "calling", task.attempts + 1
        if "open" in event:
            task.phase, task.open_step = "open", ModelStepState()
        self.observed = None

    def _on_call_withdrawn(self, event: ev.CallWithdrawn) -> None:
        """Takes back what was counted for the call, so that it is decided anew."""
        task, self.observed = self.tasks[event["step"] - 1], None
        if task.open_step and (call := task.open_step.call):
            task.open_step.call = None
            for name, amount in call.get("spent", {"tool_calls": 1}).items():
                self.spent[name] -= amount
            return
        self.spent["tool_calls"] -= 1
        if task.undo:
            task.undo = None
            return
        task.attempts -= 1
        if task.is_repeated:
            task.phase = "again"
            return
        if not task.attempts:
            self.spent["steps"] -= 1
            self.spent["cost"] -= task.cost
        if task.replaces:
            earlier, position = task.replaces
            self.unconfirmed[task.step] = earlier
            if position >= 0:
                self.undoable.insert(position, earlier)
        self._requeue(task, 0)

    def _within_an_open_step(self, event: ev.WithinAnOpenStep) -> None:
        state = self.active[event["step"]].open_step
        assert state is not None
        state.apply(event)
        self.spent["tool_calls"] += event["type"] == "tool_started"

    def _on_retrying(self, event: ev.Retrying) -> None:
        task = self.active[event["step"]]
        if task.open_step:
            task.open_step.trouble, task.delay = None, event["delay"]
        elif event["may_have_happened"]:
            task.phase, task.delay, task.may_have_happened = "again", event["delay"], True
        else:
            self._requeue(task, event["delay"])

    def _on_step_done(self, event: ev.StepDone) -> None:
        task = self.active[event["step"]]
        self._conclude(task, "done")
        self.state.update(decode_entries(event["assumed"]))
        if surprise := task.outcome.get("surprise"):
            self.replan, self.needs_a_search = {"cause": "output", "reason": surprise}, True
        self.done_by_action.setdefault(task.step.action, []).append(task)
        if task.started["has_undo"]:
            self.undoable.append(task)

    def _on_step_failed(self, event: ev.StepFailed) -> None:
        task = self.active[event["step"]]
        self._conclude(task, "failed")
        task.failure, self.replan = event["reason"], event
        if task.phase == "returned":
            self.unconfirmed[task.step] = task
            self.undoable += [task] if task.started["has_undo"] else []
        if event["bars"] == "step":
            self.banned.add(task.step)
        elif event["bars"] == "action":
            self.disabled.add(task.step.action)

    def _on_ended(self, event: ev.Ended) -> None:
        self.ended = event
        self._pass_over(self.queue)
        for task in self.active.values():
            task.status = "failed"

    def _pass_over(self, tasks: Iterable[StepState]) -> None:
        for task in tasks:
            is_barred = task.step in self.banned or task.step.action in self.disabled
            task.status = "blocked" if is_barred else "skipped"

    def _end_with(self, status: Literal["failed", "cancelled"], reason: str, undo: bool) -> None:
        self.ending = self.ending or {"status": status, "reason": reason, "undo": undo}
        self.ending["undo"] |= undo

    def _conclude(self, task: StepState, status: StepStatus) -> None:
        del self.active[task.number]
        task.status = status
        if self.approvals and status != "pending":
            self.approvals.pop(approval_key(task.step, task.started), None)

    def _requeue(self, task: StepState, delay: float) -> None:
        self._conclude(task, "pending")
        task.delay, task.may_have_happened = delay, False
        self.queue.appendleft(task)
        self.queued_cost += task.cost
        self.observed = None

    def _bar(self, step: Step, cause: str, reason: str) -> None:
        self.banned.add(step)
        self.replan = {"cause": cause, "reason": reason}


def approval_key(step: Step, event: ev.Forecasted | ev.Particulars) -> str:
    """An approval holds only while the inputs and the figures that it was given on do."""
    return json.dumps([step.action, step.args, event["inputs"], event["grounds"]], sort_keys=True)
