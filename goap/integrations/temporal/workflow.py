"""The workflow: it keeps a run's log, and has activities decide and act.

It only folds events, which needs no domain and none of the user's code. So it replays the same
whatever files have changed, and nothing slow meets Temporal's deadlock detector. As in `Driver`, a
call is in the log before it is made, and decisions are dropped if a person gets in first.
"""

from __future__ import annotations

import asyncio
import json
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from goap.core.errors import InputError
from goap.execution import steering
from goap.execution.answers import ask
from goap.execution.event_types import CallOutcome, CallWithdrawn, Event, ModelReplied, ToolEnded
from goap.execution.events import FROM_PEOPLE, due_at, stamped
from goap.execution.history import History
from goap.integrations.temporal import messages
from goap.integrations.temporal.calling import withdrawal

_Outcome = CallOutcome | ModelReplied | ToolEnded | CallWithdrawn
MOST_HISTORY_EVENTS = 24_000
MOST_HISTORY_BYTES = 20 * 2**20
"""Temporal terminates a workflow at 51,200 events or 50 MiB. The rest is room for undoing."""
_INLINE_BYTES = 16_000
"""A log this small goes with each activity. Workers query for what they lack of a longer one."""
_TRIES = 5
_UNLIMITED = timedelta(days=365)
"""Temporal demands a limit. A handler has its own, and a dead worker stops sending heartbeats."""


@workflow.defn(name=messages.WORKFLOW, sandboxed=False)
class RunWorkflow:
    """One run, as a Temporal workflow."""

    @workflow.init
    def __init__(self, message: bytes) -> None:
        order = json.loads(message)
        if order["version"] > messages.VERSION:
            # Temporal offers the run again, until a worker that was upgraded takes it.
            raise RuntimeError("this run was started by a later goap; upgrade the worker")
        self._heartbeat = timedelta(seconds=order["heartbeat_timeout"])
        self._history, self._bytes, self._clock = History(), 0, workflow.time()
        self._calls: list[asyncio.Task[_Outcome | None]] = []
        self._owed: str | None = "started"
        """The event that a worker has yet to complete, or to add, with its handlers' secrets."""
        self._losses = 0
        """Calls in a row whose outcome was lost, or that a worker could not begin."""
        self._has_given_up = False
        """A person was asked whether to try the workers again, and did not say yes."""
        self._record(order["started"])

    @workflow.run
    async def run(self, message: bytes) -> bytes:
        """Gives the log if it is short, so that reading it needs no worker."""
        work = asyncio.create_task(self._advance())
        while not work.done():
            try:
                await asyncio.shield(work)
            except asyncio.CancelledError:
                # Cancelled with Temporal's own tools. A running step still finishes first.
                if not self._history.ended:
                    told = steering.signed(steering.cancellation(False), "Temporal", "")
                    self._record(stamped(told, now=workflow.now()))
        return messages.pack(self._history.events if self._bytes <= messages.PAGE_BYTES else [])

    @workflow.query(name=messages.READ)
    def read(self, first: int) -> bytes:
        events = self._history.events
        page = messages.page_of(events[first:])
        return json.dumps({"length": len(events), "events": page}).encode()

    @workflow.update(name=messages.TELL)
    def tell(self, message: bytes) -> int:
        """Gives the event's number. It never yields, so of two answers only one is admitted."""
        self._record(stamped(json.loads(message)["event"], now=workflow.now()))
        return len(self._history.events)

    @tell.validator
    def admit(self, message: bytes) -> None:
        told = json.loads(message)
        try:
            if told["event"]["type"] not in FROM_PEOPLE:
                raise InputError("only a worker may add that event")
            run = workflow.info().workflow_id
            steering.admit(run, self._history, told["event"], told["question"])
        except InputError as error:
            raise ApplicationError(str(error), type="InputError") from None

    def _record(self, event: Event) -> None:
        asked = self._history.question
        self._history.apply(event)
        self._bytes += messages.size_of(event)
        if event["type"] not in FROM_PEOPLE:
            self._clock = workflow.time()
        if self._history.question is not asked:
            status = "waiting" if self._history.question else "active"
            workflow.upsert_memo({messages.STATUS: status})
            if asked and asked["about"] == "worker":
                self._has_given_up = event.get("yes") is not True

    def _note(self, event: Event, seconds: float = 0) -> None:
        self._record(stamped(event, seconds, workflow.now()))

    async def _advance(self) -> None:
        history = self._history
        idle_at = 0
        while not history.ended:
            if history.question and (not history.asks_aside or idle_at == len(history.events)):
                await self._wait_for_a_person()
                continue
            if not history.ending and _is_too_long():
                self._note({"type": "failing", "reason": "the run is too long for one workflow"})
            report = await self._decide(messages.DECIDE)
            if report.get("need") == "plan":
                report = await self._decide(messages.PLAN)
            idle_at = len(history.events) if report.get("need") == "stop" else 0
            await self._follow(report)

    async def _wait_for_a_person(self) -> None:
        history = self._history
        await self._settle()
        due = due_at(history.question)
        try:
            patience = max(due - workflow.now(), timedelta(milliseconds=1)) if due else None
            await workflow.wait_condition(lambda: history.question is None, timeout=patience)
        except TimeoutError:
            if due and (default := steering.expired(history, due)):
                self._note(default)
        is_cancelled = history.ending and history.ending["status"] == "cancelled"
        if is_cancelled and (ended := steering.end_at_once(history)):
            self._note(ended)

    async def _decide(self, activity: str) -> dict[str, Any]:
        """These activities change nothing outside, so Temporal may repeat them."""
        length = len(self._history.events)
        try:
            report = await self._execute(activity, self._job(), _TRIES)
        except ActivityError as error:
            report = {"trouble": f"{_TRIES} tries came to nothing ({error.cause})"}
        if "trouble" in report:
            return report
        if self._owed == "started":
            self._history.settings.update(report["introduction"])
            self._bytes += messages.size_of(report["introduction"])
            self._owed = None
        if len(self._history.events) != length:
            return {}
        self._owed = None
        for event in report["events"]:
            self._record(event)
        return report

    async def _follow(self, report: dict[str, Any]) -> None:
        need = report.get("need")
        if "trouble" in report:
            await self._get_help(report["trouble"])
        elif need == "pause":
            await workflow.sleep(report["delay"])
            self._note({"type": "paused", "step": report["step"]}, report["delay"])
        elif need == "await":
            await workflow.wait(self._calls, return_when=asyncio.FIRST_COMPLETED)
            await self._collect()
        elif need in ("step", "undo", "reply", "use"):
            self._calls.append(asyncio.create_task(self._call(self._job(), report)))
            if need != "step" or self._history.settings["concurrency"] == 1:
                await workflow.wait(self._calls[-1:])
                await self._collect()

    async def _call(self, job: bytes, due: dict[str, Any]) -> _Outcome | None:
        """Gives nothing if the outcome is lost. Only `decide` may then have the call repeated."""
        try:
            report = await self._execute(messages.CALL, job, 1, due["label"])
        except ActivityError:
            self._losses += 1
            return None
        if "trouble" in report:
            # The worker has said that it did not begin, and another one may be able to.
            await workflow.sleep(2 ** min(self._losses, _TRIES) / 4)
            self._losses += 1
            return stamped(withdrawal(due["step"], report["trouble"]), now=workflow.now())
        self._losses = 0
        outcome: _Outcome = report["outcome"]
        return outcome

    async def _collect(self) -> None:
        if all(call.result() for call in self._calls if call.done()):
            self._record_outcomes()
        else:
            await self._settle()
        if self._losses >= _TRIES:
            # An idempotent step that kills its worker would go on to kill them all.
            await self._get_help(f"{_TRIES} calls in a row were lost or could not be begun")
            self._losses = 0

    async def _settle(self) -> None:
        """`resumed` puts every open call in doubt, so those on living workers end first."""
        if self._calls:
            await workflow.wait(self._calls)
        self._record_outcomes()
        self._owed = self._owed or "resumed"

    def _record_outcomes(self) -> None:
        outcomes = [call.result() for call in self._calls if call.done()]
        self._calls = [call for call in self._calls if not call.done()]
        for outcome in sorted(filter(None, outcomes), key=lambda call: call["step"]):
            # Steps that overlap count once against the budget of seconds.
            seconds = min(outcome["seconds"], max(workflow.time() - self._clock, 0))
            outcome["seconds"] = round(seconds, 6)
            self._record(outcome)

    async def _get_help(self, trouble: str) -> None:
        """A bad deployment can be mended, so it is no reason to fail a run unasked."""
        await self._settle()
        history = self._history
        if ended := steering.end_at_once(history):
            self._note(ended)
        elif history.ending and self._has_given_up:
            reason = f"{history.ending['reason']}; steps may not be undone, since {trouble}"
            self._note({"type": "ended", "status": history.ending["status"], "reason": reason})
        else:
            self._note(ask("worker", f"no worker can go on: {trouble}. Try again?"))

    def _job(self) -> bytes:
        events = self._history.events
        inline = events if self._bytes <= _INLINE_BYTES else []
        return messages.pack({"length": len(events), "events": inline, "owed": self._owed})

    async def _execute(
        self, activity: str, job: bytes, tries: int, label: str | None = None
    ) -> dict[str, Any]:
        reply = await workflow.execute_activity(
            activity,
            job,
            result_type=bytes,
            start_to_close_timeout=_UNLIMITED,
            heartbeat_timeout=self._heartbeat,
            retry_policy=RetryPolicy(maximum_attempts=tries, backoff_coefficient=1.5),
            summary=label,
        )
        report: dict[str, Any] = json.loads(reply)
        return report


def _is_too_long() -> bool:
    info = workflow.info()
    return (
        info.get_current_history_length() > MOST_HISTORY_EVENTS
        or info.get_current_history_size() > MOST_HISTORY_BYTES
    )
