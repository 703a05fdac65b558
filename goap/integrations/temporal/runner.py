"""`Runner`: starts, watches and steers runs through a Temporal client."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from temporalio.client import (
    Client,
    WorkflowExecutionDescription,
    WorkflowExecutionStatus,
    WorkflowQueryFailedError,
    WorkflowUpdateFailedError,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from goap.core.budgets import Budget
from goap.core.errors import InputError, unknown
from goap.execution import steering
from goap.execution.errors import StoreError
from goap.execution.event_types import Ended, FromAPerson
from goap.execution.events import stamped
from goap.execution.history import History
from goap.execution.loading import subject_of_run
from goap.execution.opening import GivenPlan, checked_id, new_id, opening
from goap.execution.run import Run
from goap.integrations.temporal import messages
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

_LONGEST_POLL_SECONDS = 2


class Runner:
    """Like `goap.Runner`, but async, and workers advance the runs: nothing needs resuming."""

    def __init__(
        self,
        client: Client,
        *,
        task_queue: str = messages.TASK_QUEUE,
        heartbeat_timeout: float = 10,
    ) -> None:
        """
        Args:
            heartbeat_timeout: In the runs that it starts, a worker that is silent for so many
                seconds is taken to have died.
        """
        if not (isinstance(heartbeat_timeout, int | float) and 1 <= heartbeat_timeout <= 86_400):
            raise InputError("heartbeat_timeout is from 1 to 86,400 seconds")
        self._client, self._task_queue = messages.checked_client(client), task_queue
        self._settings = {"version": messages.VERSION, "heartbeat_timeout": heartbeat_timeout}

    async def start(
        self,
        problem: Problem | Shop,
        *,
        id: str | None = None,
        plan: GivenPlan | None = None,
        budget: Budget | None = None,
        allow: Iterable[str] | None = None,
        approve_plan: bool = False,
        confirm_goal: bool = True,
        concurrency: int = 1,
        planning_seconds: float = 10,
        inputs: Mapping[str, Any] | None = None,
        state: Mapping[Any, Any] | None = None,
        on_no_plan: Literal["fail", "ask", "bridge"] = "fail",
        tools: Iterable[str] = (),
        approve_bridges: bool = True,
    ) -> Run:
        """Returns as soon as Temporal has the run. The arguments are `goap.Runner.start`'s."""
        run = new_id(id)
        if getattr(problem, "timing", None):
            raise InputError("a timed domain keeps its times only with `goap.Runner`")
        _, started = opening(
            problem,
            plan=plan,
            budget=budget,
            allow=allow,
            approve_plan=approve_plan,
            confirm_goal=confirm_goal,
            concurrency=concurrency,
            planning_seconds=planning_seconds,
            inputs=inputs,
            state=state,
            on_no_plan=on_no_plan,
            tools=tools,
            approve_bridges=approve_bridges,
        )
        started = stamped(started | {"secret": started.get("secret", []), "hidden": []})
        with _explained():
            try:
                await self._client.start_workflow(
                    messages.WORKFLOW,
                    messages.pack({"started": started} | self._settings),
                    id=run,
                    task_queue=self._task_queue,
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                )
            except WorkflowAlreadyStartedError:
                raise InputError(f"there is already a run {run!r}; choose another id") from None
        return Run(run, History([started]))

    async def wait(self, id: str) -> Run:
        """Until the run is over or waits for a person. Cancelling this leaves the run alone."""
        delay = 0.02
        while True:
            # By polling, since Temporal allows a workflow only a few updates at once.
            described = await self._describe(id)
            is_open = described.status == WorkflowExecutionStatus.RUNNING
            if not is_open or await described.memo_value(messages.STATUS, None) == "waiting":
                history = await self._read(described)
                if history.ended or history.question:
                    return Run(id, history)
            await asyncio.sleep(delay)
            delay = min(1.3 * delay, _LONGEST_POLL_SECONDS)

    async def get(self, id: str) -> Run:
        """The run as it is now."""
        return Run(id, await self._history(id))

    async def approve(
        self,
        id: str,
        *,
        by: str | None = None,
        why: str = "",
        question: int | None = None,
        output: Any = None,
        rename: Mapping[str, str] | None = None,
        drop: Iterable[str] | None = None,
        inputs: Mapping[str, Any] | None = None,
    ) -> Run:
        """Say yes to what the run asks; with `question`, only if it is still that one."""
        approval = steering.approval(output, rename, drop, inputs)
        return await self._tell(id, approval, by, why, question)

    async def reject(
        self, id: str, *, by: str | None = None, why: str = "", question: int | None = None
    ) -> Run:
        """Say no to what the run asks."""
        return await self._tell(id, steering.answer(False), by, why, question)

    async def raise_budget(
        self, id: str, *, by: str | None = None, why: str = "", **limits: float | None
    ) -> Run:
        """Set new totals for some of the run's budgets."""
        return await self._tell(id, steering.new_budget(limits), by, why)

    async def change_goal(
        self,
        id: str,
        goal: str,
        *,
        problem: Problem | None = None,
        by: str | None = None,
        why: str = "",
    ) -> Run:
        """The run replans before its next step. Pass `problem` unless its files are here."""
        history = await self._history(id)
        subject_of_run(history, problem).check_goal(goal, history)
        return await self._tell(id, steering.new_goal(goal), by, why)

    async def change_state(
        self,
        id: str,
        state: Mapping[Any, Any],
        *,
        problem: Problem | None = None,
        by: str | None = None,
        why: str = "",
    ) -> Run:
        """Give values to entries. Pass `problem` unless its files are here."""
        history = await self._history(id)
        values = subject_of_run(history, problem).read_state(state, history)
        return await self._tell(id, steering.new_state(values), by, why)

    async def disable(self, id: str, action: str, *, by: str | None = None, why: str = "") -> Run:
        """The run plans around this action from its next step on."""
        return await self._tell(id, steering.disabling(action), by, why)

    async def cancel(
        self, id: str, *, undo: bool = False, by: str | None = None, why: str = ""
    ) -> Run:
        """A step that is running finishes first, so `wait` for the end."""
        return await self._tell(id, steering.cancellation(undo), by, why)

    async def _tell(
        self, id: str, event: FromAPerson, by: str | None, why: str, question: int | None = None
    ) -> Run:
        question = steering.admit(id, await self._history(id), event, question)
        message = messages.pack({"event": steering.signed(event, by, why), "question": question})
        with _explained():
            try:
                await self._client.get_workflow_handle(id).execute_update(messages.TELL, message)
            except (WorkflowUpdateFailedError, RPCError) as error:
                cause = error.__cause__
                if isinstance(cause, ApplicationError) and cause.type == "InputError":
                    raise InputError(cause.message) from None
                if isinstance(error, RPCError) and error.status != RPCStatusCode.NOT_FOUND:
                    raise
                # Says so, if the run has ended meanwhile.
                steering.admit(id, await self._history(id), event, question)
                raise
        return await self.get(id)

    async def _history(self, run: str) -> History:
        return await self._read(await self._describe(run))

    async def _describe(self, run: str) -> WorkflowExecutionDescription:
        checked_id(run)
        with _explained():
            try:
                found = await self._client.get_workflow_handle(run).describe()
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                raise InputError(unknown("run", run, ())) from None
        if found.workflow_type != messages.WORKFLOW:
            raise InputError(f"{run!r} is a workflow of another kind, not a run")
        return found

    async def _read(self, described: WorkflowExecutionDescription) -> History:
        status = described.status
        handle = self._client.get_workflow_handle(
            described.id, run_id=described.run_id, result_type=bytes
        )
        with _explained():
            is_complete = status == WorkflowExecutionStatus.COMPLETED
            events = json.loads(await handle.result()) if is_complete else []
            history = History(events or await messages.read_log(handle))
        if status and status != WorkflowExecutionStatus.RUNNING and not history.ended:
            reason = f"its workflow was {status.name.lower()}, and a step may have happened unseen"
            ended: Ended = {"type": "ended", "status": "failed", "reason": reason}
            history.apply(stamped(ended, now=described.close_time))
            history.question = None
        return history


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except WorkflowUpdateRPCTimeoutOrCancelledError:
        # The SDK turns the caller's own cancellation into this, which would break its timeouts.
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from None
        raise StoreError("Temporal did not answer; get the run to see if it was told") from None
    except (RPCError, WorkflowQueryFailedError, WorkflowUpdateFailedError) as error:
        raise StoreError(f"Temporal failed: {error}; are its server and a worker up?") from error
