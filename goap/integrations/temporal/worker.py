"""`Worker`: advances the runs of one task queue."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from typing import Self

import temporalio.worker
from temporalio.client import Client

from goap.core.errors import InputError
from goap.execution.registry import HandlerRegistry, Models
from goap.integrations.temporal.activities import Activities, Source
from goap.integrations.temporal.messages import TASK_QUEUE, checked_client
from goap.integrations.temporal.workflow import RunWorkflow


class Worker:
    """Advances runs with one set of handlers. Await `run`, or use it in `async with`."""

    def __init__(
        self,
        client: Client,
        handlers: object,
        *,
        problems: Source = (),
        task_queue: str = TASK_QUEUE,
        model: Models | None = None,
        capacity: int = 32,
        before_step: Callable[..., object] | None = None,
    ) -> None:
        """
        Args:
            handlers: As for `goap.Runner`.
            problems: Those that runs may be about, or a function from a run's id to its problem.
                Any other is read from the files that it came from.
            model: For open steps. By default `GOAP_MODEL`.
            capacity: How many steps and searches it takes on at once, each in a thread.
            before_step: As for `goap.Runner`.
        """
        if handlers is None:
            raise InputError("a worker needs handlers")
        if type(capacity) is not int or capacity < 1:
            raise InputError("capacity is at least 1")
        activities = Activities(HandlerRegistry(handlers, model, before_step), problems)
        self._worker = temporalio.worker.Worker(
            checked_client(client),
            task_queue=task_queue,
            workflows=[RunWorkflow],
            activities=[activities.decide, activities.plan, activities.call],
            max_concurrent_activities=capacity,
            # How long a run waits for the worker that had it last, which may be dead.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
            # The SDK would hold heartbeats back for most of their timeout, leaving little slack.
            max_heartbeat_throttle_interval=timedelta(seconds=0.5),
            graceful_shutdown_timeout=timedelta(seconds=30),
        )

    async def run(self) -> None:
        """Until it is cancelled. Running steps then get 30 seconds to finish."""
        await self._worker.run()

    async def __aenter__(self) -> Self:
        await self._worker.__aenter__()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        await self._worker.__aexit__(kind, *details)
