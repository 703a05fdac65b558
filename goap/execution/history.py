"""Folds a run's events into its state. Each takes constant time, and none needs the domain."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypeAlias, TypedDict, assert_never, cast

from goap.core.budgets import BUDGETS
from goap.core.errors import GoapError
from goap.core.numbers import Exact, Value
from goap.core.plan import Step
from goap.execution import event_types as ev
from goap.execution.answering import apply_answer
from goap.execution.event_types import EVENT_TYPES, Event
from goap.execution.events import decode, decode_entries
from goap.execution.migration import RunRecord
from goap.execution.model_step_state import ModelStepState
from goap.execution.run_time import RunTime, take_back
from goap.execution.step_state import StepState, StepStatus, approval_key
from goap.planning.validate.state import Entry

RunStatus: TypeAlias = Literal["planning", "executing", "waiting", "done", "failed", "cancelled"]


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
        self.has_given_values = False
        """Some of it was given by a person."""
        self.flags_on_leaving: ev.Entries = []
        """What constraints over time must remember of this state, even if no step ends it."""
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
        self.failed: dict[Step | str, str] = {}
        """Those of the banned and the disabled that a failure ruled out, and not a person."""
        self.guesses: dict[Entry, Value] = {}
        """What the plan assumes that its steps will find out."""
        self.objects: dict[str, tuple[str, ...]] = {}
        """What steps have added to each type. Like `proposals`, it is replaced and not changed."""
        self.proposals: dict[str, ev.Fields] = {}
        """The steps that a model has proposed during the run, by name."""
        self.proposals_allowed: Counter[str] = Counter()
        """How many more steps of each action the last approval of a bridge covers."""
        self.gap: ev.GapFound | None = None
        """What a model is now asked to bridge, in the conversation that counts as step 0."""
        self.bridging = _conversation_about_a_gap()
        self.may_bridge = True
        self.amendment: tuple[ev.Asked, ev.Answered] | None = None
        """An approval with edited inputs, which are still to be checked."""
        self.overrides: dict[Step, tuple[ev.Fields, ev.Fields]] = {}
        """The inputs, with their types, that people have put in place of a step's own."""
        self.stored: dict[str, ev.Fields] = {}
        """Each version of the problem that the log holds, by digest."""
        self.approvals: dict[str, ev.Answered] = {}
        self.time: RunTime | None = None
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

    @property
    def asks_aside(self) -> bool:
        """Whether its question holds up only the steps that depend on one step."""
        is_of_a_step = self.question is not None and self.question["about"] in ("step", "input")
        return is_of_a_step and self.settings.get("overlaps", False)

    def task(self, number: int) -> StepState:
        return self.tasks[number - 1] if number else self.bridging

    def apply(self, event: Event) -> None:
        if event["type"] not in EVENT_TYPES:
            raise GoapError(f"the log has an event {event['type']!r} of a later goap; upgrade")
        self.events.append(event)
        self.spent["seconds"] += event.get("seconds", 0)
        for name, amount in event["spent"].items() if "spent" in event else ():
            self.spent[name] += amount
        if self.time:
            self.time.is_fresh = False
        match event["type"]:
            case "time_passed":
                self._on_time_passed(event)
            case "observed":
                self.state.update(decode_entries(event["values"]))
                self.observed = event["for"]
                self.is_surprised |= event["is_news"]
                self._leave_the_state(event["is_news"])
            case "monitored":
                self.flags_on_leaving = event["flags"]
            case "started":
                self.settings, self.budget = event, dict(event["budget"])
                self.digest, self.outline = event["digest"], event.get("outline")
                self._give(event.get("values", []))
                self._keep_the_problem(event)
                if "seconds_per_unit" in event:
                    zero = event.get("time_zero")
                    self.time = RunTime(datetime.fromisoformat(zero) if zero else None)
            case "resumed":
                self._on_resumed(event)
            case "plan_holds":
                self.is_surprised = False
            case "replanning":
                self.replan = event
            case "planned":
                self._on_planned(event)
            case "gap_found":
                self.gap, self.bridging = event, _conversation_about_a_gap()
            case "screened":
                self._on_screened(event)
            case "inputs_edited":
                self._on_inputs_edited(event)
            case "sent_back":
                self._on_sent_back(event)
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
                self.task(event["step"]).delay, self.observed = 0, None
            case "checked":
                self.active[event["step"]].has_passed_check = event["passed"]
            case "step_done":
                self._on_step_done(event)
            case "step_failed":
                self._on_step_failed(event)
            case "asked":
                self.close_question()
                self.question, self.is_blind = event, event["about"] == "sensor"
                self.amendment = None if event["about"] == "step" else self.amendment
                self.gap = None if event["about"] == "no plan" else self.gap
                if "step" in event:
                    self.tasks[event["step"] - 1].status = "blocked"
            case "answered":
                apply_answer(self, event)
            case "budget_raised":
                self.budget.update(event["budget"])
                if self.question and self.question["about"] == "budget":
                    self.question = None
            case "goal_changed":
                self.goal, self.needs_a_search = event["goal"], True
                reason = f"{event['by']} changed the goal to `{event['goal']}`"
                self._replan_for_a_person("goal", reason)
            case "state_changed":
                self._on_state_changed(event)
            case "action_disabled":
                self.disabled.add(event["action"])
                self.failed.pop(event["action"], None)
                reason = f"{event['by']} disabled {event['action']!r}"
                self._replan_for_a_person("unavailable", reason)
            case "cancel_requested":
                self.close_question()
                why = f" ({event['why']})" if event["why"] else ""
                self.end_with("cancelled", f"{event['by']} cancelled it{why}", event["undo"])
            case "failing":
                self.close_question()
                self.end_with("failed", event["reason"], undo=True)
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

    def _on_time_passed(self, event: ev.TimePassed) -> None:
        assert self.time is not None
        self.time.zero = self.time.zero or datetime.fromisoformat(event["at"])
        self.time.now, self.time.is_fresh = decode(event["now"]), True
        self.time.breaches += tuple(event.get("breaches", ()))
        self.state.update(decode_entries(event["values"]))

    def _on_resumed(self, event: ev.Resumed) -> None:
        self.observed = None
        self._keep_the_problem(event)
        if "origin" in event:
            self.settings = self.settings | {"origin": event["origin"]}
        if self.question and self.question["about"] in ("domain", "no plan"):
            # It is about files that have changed since.
            self.question = None
        assert self.bridging.open_step is not None
        self.bridging.open_step.interrupt()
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

    def _keep_the_problem(self, event: ev.Started | ev.Resumed) -> None:
        if "stored" in event:
            self.stored[event["stored"]["digest"]] = event["stored"]

    def _on_planned(self, event: ev.Planned) -> None:
        self.close_question()
        self.spent["replans"] += self.counts_as_a_replan(event["cause"])
        self.guesses, self.gap = decode_entries(event.get("guesses", ())), None
        if "proposals" in event:
            self.proposals = self.proposals | {row["name"]: row for row in event["proposals"]}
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
            task.span = (decode(row["start"]), decode(row["end"])) if "start" in row else None
            self.queue.append(task)
        if self.time:
            self.time.planned_at, self.time.planned_from = self.time.now, dict(self.state)
        self.queued_cost = sum(task.cost for task in self.queue)
        if "delay" in event:
            self.queue[0].delay = event["delay"]
        self.replan, self.is_surprised, self.needs_a_search = None, False, False
        self.is_edited = False

    def counts_as_a_replan(self, cause: str) -> bool:
        """Finding out what was unknown is no going round in circles: it happens once for each."""
        return bool(self.plans) and cause != "learned"

    def _on_screened(self, event: ev.Screened) -> None:
        task, veto = self.task(event["step"]), event["veto"]
        if veto is not None and "tool" in event and task.open_step:
            task.open_step.refuse(f"it was vetoed: {veto}")
        elif veto is not None:
            self.bar(task.step, "vetoed", f"{task.step} was vetoed: {veto}")

    def _on_inputs_edited(self, event: ev.InputsEdited) -> None:
        assert self.amendment is not None
        task, answer = self.task(event["step"]), self.amendment[1]
        old, task.step = task.step, Step(task.step.action, tuple(event["args"]))
        inputs, types = self.overrides.pop(old, ({}, {}))
        names = event["overrides"]
        self.overrides[task.step] = (
            inputs | {name: answer["inputs"][name] for name in names},
            types | {name: answer["input_types"].get(name) for name in names},
        )
        self._give(event["values"])
        self.approvals[approval_key(task.step, event)], self.amendment = answer, None
        if event["values"] or task.step != old:
            self.replan = {"cause": "edited", "reason": f"{answer['by']} edited {old}"}

    def _on_sent_back(self, event: ev.SentBack) -> None:
        task, chooser = self.active[event["step"]], self.task(event["to"])
        self.conclude(task, "failed")
        task.failure = event["reason"]
        self.replan = {"cause": "bad_arguments", "reason": event["reason"]}
        self.needs_a_search = True
        self.done_by_action[chooser.step.action].remove(chooser)
        self.active[chooser.number], chooser.status = chooser, "running"
        chooser.sent_back += 1
        # Its effects have been counted. Only its output is new.
        chooser.started = chooser.started | {"sets": [], "increases": [], "guessed": []}
        chooser.started.pop("at_start", None)
        if chooser.open_step:
            chooser.phase = "open"
            chooser.open_step.reopen(event["reason"])
        else:
            text = f"{event['reason']}. {chooser.started['asks']}"
            chooser.phase, chooser.outcome = "raised", {"kind": "manual", "message": text}

    def _give(self, values: ev.Entries) -> None:
        self.state.update(decode_entries(values))
        self.has_given_values |= bool(values)

    def _leave_the_state(self, has_changed: bool = True) -> None:
        if has_changed:
            self.state.update(decode_entries(self.flags_on_leaving))
            self.flags_on_leaving = []

    def _on_state_changed(self, event: ev.StateChanged) -> None:
        self._leave_the_state()
        self._give(event["values"])
        self.needs_a_search, self.observed = True, None
        self._replan_for_a_person("state", f"{event['by']} changed the state")

    def _replan_for_a_person(self, cause: str, reason: str) -> None:
        self.replan, self.gap = {"cause": cause, "reason": reason}, None
        if self.question and self.question["about"] in ("step", "plan", "bridge", "no plan"):
            self.close_question()

    def close_question(self) -> None:
        if self.question and "step" in self.question:
            task = self.tasks[self.question["step"] - 1]
            task.status = "running" if task.number in self.active else "pending"
        self.question = None

    def _on_step_started(self, event: ev.StepStarted) -> None:
        task = self.tasks[event["step"] - 1]
        task.is_repeated, task.replaces = task.number in self.active, None
        self.flags_on_leaving = []
        if not task.is_repeated:
            del self.queue[next(n for n, other in enumerate(self.queue) if other is task)]
            self.proposals_allowed[task.step.action] -= not task.attempts
            self.queued_cost -= task.cost
            task.started, task.key = event, task.key or task.number
            if self.time and task.span:
                task.ends = self.time.now + task.span[1] - task.span[0]
                self.state.update(decode_entries(row[:3] for row in event.get("at_start", ())))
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
        elif "asks" in event:
            task.phase, task.outcome = "raised", {"kind": "manual", "message": event["asks"]}
        self.observed = None

    def _on_call_withdrawn(self, event: ev.CallWithdrawn) -> None:
        """Takes back what was counted for the call, so that it is decided anew."""
        task, self.observed = self.task(event["step"]), None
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
        self.requeue(task, 0)

    def _within_an_open_step(self, event: ev.WithinAnOpenStep) -> None:
        state = self.task(event["step"]).open_step
        assert state is not None
        state.apply(event)
        self.spent["tool_calls"] += event["type"] == "tool_started"

    def _on_retrying(self, event: ev.Retrying) -> None:
        task = self.task(event["step"])
        if task.open_step:
            task.open_step.trouble, task.delay = None, event["delay"]
        elif event["may_have_happened"]:
            task.phase, task.delay, task.may_have_happened = "again", event["delay"], True
        else:
            self.requeue(task, event["delay"])

    def _on_step_done(self, event: ev.StepDone) -> None:
        task = self.active[event["step"]]
        self.conclude(task, "done")
        self.state.update(decode_entries(event["assumed"]))
        if added := event.get("objects"):
            grown = {name: (*self.objects.get(name, ()), *new) for name, new in added.items()}
            self.objects = self.objects | grown
        if "news" in event:
            self.replan, self.needs_a_search = event["news"], True
        elif surprise := task.outcome.get("surprise"):
            self.replan, self.needs_a_search = {"cause": "output", "reason": surprise}, True
        self.done_by_action.setdefault(task.step.action, []).append(task)
        if task.started["has_undo"]:
            self.undoable.append(task)

    def _on_step_failed(self, event: ev.StepFailed) -> None:
        task = self.active[event["step"]]
        self.conclude(task, "failed")
        task.failure, self.replan = event["reason"], event
        self.state.update(decode_entries(event.get("flags", ())))
        if task.phase == "returned":
            self.unconfirmed[task.step] = task
            self.undoable += [task] if task.started["has_undo"] else []
        if event["bars"] == "step":
            self.banned.add(task.step)
            self.failed[task.step] = event["cause"]
        elif event["bars"] == "action" and task.step.action not in self.disabled:
            self.failed[task.step.action] = event["cause"]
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

    def end_with(self, status: Literal["failed", "cancelled"], reason: str, undo: bool) -> None:
        self.ending = self.ending or {"status": status, "reason": reason, "undo": undo}
        self.ending["undo"] |= undo

    def conclude(self, task: StepState, status: StepStatus) -> None:
        del self.active[task.number]
        task.status = status
        if status != "done":
            take_back(self.state, task.started.get("at_start", []))
        if status != "pending":
            self.overrides.pop(task.step, None)
        if self.approvals and status != "pending":
            self.approvals.pop(approval_key(task.step, task.started), None)

    def requeue(self, task: StepState, delay: float) -> None:
        self.conclude(task, "pending")
        task.delay, task.may_have_happened = delay, False
        self.queue.appendleft(task)
        self.queued_cost += task.cost
        self.observed = None

    def bar(self, step: Step, cause: str, reason: str) -> None:
        self.banned.add(step)
        self.replan = {"cause": cause, "reason": reason}


def _conversation_about_a_gap() -> StepState:
    return StepState(0, Step("bridge"), 0, [], {}, open_step=ModelStepState())
