"""The activities: they fetch a run's log, and send heartbeats while threads do the work."""

from __future__ import annotations

import asyncio
import json
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any, TypeAlias, TypeVar

from temporalio import activity
from temporalio.client import WorkflowHandle
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from goap.core.errors import GoapError, InputError, shorten
from goap.execution.calls import describe, in_thread
from goap.execution.event_types import Event, Fields, Resumed
from goap.execution.events import extended, with_secrets
from goap.execution.executor import StepExecutor
from goap.execution.history import History
from goap.execution.loading import subject_of, subject_of_run
from goap.execution.registry import HandlerRegistry
from goap.execution.subjects import Subject
from goap.integrations.temporal import messages
from goap.integrations.temporal.calling import prepare_call, seconds_waited
from goap.integrations.temporal.deciding import decide_ahead
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

Source: TypeAlias = Iterable[Problem | Shop] | Callable[[str], Problem | Shop | None]
_Result = TypeVar("_Result")
_MOST_RUNS_KEPT = 256
_BEATS_PER_TIMEOUT = 5
_PROMPT_SECONDS = 1
"""A call that begins sooner is as good as running, and is spared a query."""


class _TroubleError(Exception):
    """Trying again on this worker would not help."""


@dataclass(slots=True)
class _Kept:
    """What a worker remembers of a run, only to save fetching and loading it again."""

    events: list[Event] = field(default_factory=list)
    executors: dict[int, StepExecutor] = field(default_factory=dict)
    """By the count of `resumed` events: as locally, each resumption reads the problem anew."""


class Activities:
    """What a worker does for its runs: deciding, planning and calling."""

    def __init__(self, registry: HandlerRegistry, problems: Source) -> None:
        if not callable(problems) and not isinstance(problems, Iterable):
            raise InputError("problems is a list of problems, or a function of a run's id")
        self._registry, self._make = registry, problems if callable(problems) else None
        listed = () if callable(problems) else problems
        self._listed = {subject_of(problem).digest: problem for problem in listed}
        self._kept: OrderedDict[str | None, _Kept] = OrderedDict()

    @activity.defn(name=messages.DECIDE)
    async def decide(self, job: bytes) -> bytes:
        return await self._decide(json.loads(job), may_plan=False)

    @activity.defn(name=messages.PLAN)
    async def plan(self, job: bytes) -> bytes:
        return await self._decide(json.loads(job), may_plan=True)

    @activity.defn(name=messages.CALL)
    async def call(self, job: bytes) -> bytes:
        async with _beating():
            try:
                executor, history = await self._load(json.loads(job))
                later = await _events_since(history)
                prepare = partial(prepare_call, executor, history, later, _timeout())
                call = await _off_the_loop(prepare)
            except (_TroubleError, RPCError) as error:
                return messages.pack({"trouble": str(error)})
            try:
                return await _off_the_loop(lambda: messages.pack({"outcome": call()}))
            except _TroubleError:
                # Not `trouble`, which would say that the call was not begun.
                raise ApplicationError("the call was broken off", non_retryable=True) from None

    async def _decide(self, job: Fields, may_plan: bool) -> bytes:
        def work() -> bytes:
            resumed: Resumed = {"type": "resumed"}
            first = extended(resumed, executor.rules.secrets()) if owed == "resumed" else None
            report = decide_ahead(executor, history, first, may_plan)
            if owed == "started":
                model = self._registry.model_address()
                started = with_secrets(history.settings, executor.rules.secrets())
                secrets = {"secret": started["secret"], "hidden": started["hidden"]}
                report["introduction"] = {"model": model, **secrets}
            return messages.pack(report)

        owed = job["owed"]
        async with _beating():
            try:
                executor, history = await self._load(job)
                return await _off_the_loop(work)
            except _TroubleError as error:
                # Whoever mends it may have changed the files.
                self._kept.pop(activity.info().workflow_run_id, None)
                return messages.pack({"trouble": str(error)})

    async def _load(self, job: Fields) -> tuple[StepExecutor, History]:
        info = activity.info()
        run, execution = str(info.workflow_id), info.workflow_run_id
        kept = self._kept[execution] = self._kept.pop(execution, _Kept())
        if len(self._kept) > _MOST_RUNS_KEPT:
            self._kept.popitem(last=False)
        events = await messages.read_log(_handle(), job["events"] or kept.events, job["length"])
        # Once its first event is complete, a log only grows.
        if job["owed"] != "started" and len(events) > len(kept.events):
            kept.events = events

        def load() -> tuple[StepExecutor, History]:
            history = History(events)
            turn = sum(event["type"] == "resumed" for event in events) + (job["owed"] == "resumed")
            if (executor := kept.executors.get(turn)) is None:
                subject = self._subject(run, history)
                executor = self._registry.executor(run, subject, history.settings)
                kept.executors = {turn: executor}
            return executor, history

        return await _off_the_loop(load)

    def _subject(self, run: str, history: History) -> Subject:
        """A problem is found on the worker. It never travels, since it may hold the user's code."""
        settings = history.settings
        # Never by name: approving a "changed" problem could then run another customer's.
        problem = self._make(run) if self._make else self._listed.get(history.digest)
        if problem is None and settings["origin"] is None:
            name = settings["problem"]
            raise InputError(f"{name!r} was made in Python, and is not in the worker's `problems`")
        return subject_of_run(history, problem)


async def _events_since(history: History) -> list[Event]:
    """What was added while a call waited for a worker."""
    info = activity.info()
    # The server's clock is the surer one, but does not see this worker's own delays.
    queued = (info.started_time - info.scheduled_time).total_seconds()
    if max(queued, seconds_waited(history)) < _PROMPT_SECONDS:
        return []
    return (await messages.read_log(_handle(), history.events))[len(history.events) :]


def _handle() -> WorkflowHandle[Any, Any]:
    info = activity.info()
    return activity.client().get_workflow_handle(str(info.workflow_id), run_id=info.workflow_run_id)


async def _off_the_loop(work: Callable[[], _Result]) -> _Result:
    def guarded() -> _Result | _TroubleError:
        try:
            return work()
        except BaseException as error:
            # Even a `KeyboardInterrupt` from one run's code must not end the worker's loop.
            text = str(error) if isinstance(error, GoapError) else describe(error)
            return _TroubleError(shorten(text, 1000))

    # A thread cannot be cancelled, so neither is its future.
    result: _Result | _TroubleError = await asyncio.shield(asyncio.wrap_future(in_thread(guarded)))
    if isinstance(result, _TroubleError):
        raise result
    return result


@asynccontextmanager
async def _beating() -> AsyncIterator[None]:
    async def beat() -> None:
        while True:
            await asyncio.sleep(_timeout().total_seconds() / _BEATS_PER_TIMEOUT)
            activity.heartbeat()

    beats = asyncio.create_task(beat())
    try:
        yield
    finally:
        beats.cancel()


def _timeout() -> timedelta:
    timeout = activity.info().heartbeat_timeout
    assert timeout is not None
    return timeout
