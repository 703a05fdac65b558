"""A worker process whose handlers keep a ledger: temporal_worker ADDRESS QUEUE LEDGER ROLE.

The `victim` works normally for a while. Then some of its calls hang, and so are sure to be under
way when it is killed.
"""

import asyncio
import json
import sys
import threading
from collections import Counter
from pathlib import Path

from temporalio.client import Client

import goap
from goap.integrations.temporal import Worker
from tests.support.depot import problem

TASK = problem("ab")
HANGS = {("pack", "after"), ("drive", "before"), ("drive", "after")}
"""Actions, and where they hang relative to their effect."""
_CALLS_BEFORE_HANGING = 20


def handlers(ledger, role):
    passed, lock = Counter(), threading.Lock()

    def note(**entry):
        with lock, Path(ledger).open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def make(action):
        def handle(b, context):
            step = {"run": context.run, "action": action, "box": b}

            def reach(point):
                with lock:
                    passed[action, point] += 1
                    is_due = 0 < passed[action, point] - _CALLS_BEFORE_HANGING <= 3
                if role == "victim" and is_due and (action, point) in HANGS:
                    note(hung=point, **step)
                    threading.Event().wait()

            reach("before")
            note(key=context.idempotency_key, role=role, **step)
            reach("after")

        return goap.handler(idempotent=action == "pack")(handle)

    return {action: make(action) for action in ("pack", "drive", "post")}


async def main(address, queue, ledger, role):
    client = await Client.connect(address)
    await Worker(client, handlers(ledger, role), problems=[TASK], task_queue=queue).run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
