"""For the tests that need a Temporal server."""

import asyncio
import functools
import os
import threading
import uuid

from temporalio.client import Client

from goap.integrations.temporal import Runner, Worker
from tests.conftest import missing

PATIENCE_SECONDS = 300
"""Only so that a test that hangs fails."""


def address():
    return os.environ.get("GOAP_TEST_TEMPORAL") or missing(
        "run this test with .ci/temporal-server, which sets GOAP_TEST_TEMPORAL"
    )


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), PATIENCE_SECONDS))

    return run


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


class Crash(BaseException):
    """Ends a call with no outcome, as the death of its worker does."""


class Gate:
    """A function that blocks until it is opened."""

    def __init__(self):
        self.arrivals, self.opened = 0, threading.Event()

    def __call__(self):
        self.arrivals += 1
        assert self.opened.wait(120)


class Site:
    """A task queue of its own."""

    @classmethod
    async def open(cls, heartbeat_timeout=30, **options):
        site = cls()
        site.client, site.queue = await Client.connect(address(), **options), uuid.uuid4().hex
        site.runner = Runner(
            site.client, task_queue=site.queue, heartbeat_timeout=heartbeat_timeout
        )
        return site

    def worker(self, handlers, *problems, **options):
        options = {"problems": problems, "task_queue": self.queue} | options
        return Worker(self.client, handlers, **options)

    async def run(self, problem, **options):
        return await self.runner.wait((await self.runner.start(problem, **options)).id)

    async def answer(self, run, how="approve", **options):
        await getattr(self.runner, how)(run.id, **options)
        return await self.runner.wait(run.id)
