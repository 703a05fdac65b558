"""What clients, the workflow and its activities send each other.

Temporal keeps these names and fields in the histories of open runs, so they are a stored format.
Messages are bytes of our own JSON: the SDK's sorts keys, which would reorder the audit export.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from temporalio.client import Client, WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from goap.core.errors import InputError
from goap.execution.event_types import Event

VERSION = 1
"""In each workflow's input. Whatever would replay differently must be kept to later versions."""
TASK_QUEUE = "goap"
WORKFLOW = "goap.run"
DECIDE, PLAN, CALL = "goap.decide", "goap.plan", "goap.call"
READ, TELL = "goap.read", "goap.tell"
STATUS = "goap.status"
"""The memo that says whether a run waits. Reading it needs no worker."""

LARGEST_BYTES = 1_500_000
"""Temporal refuses a payload over 2 MiB, and a codec may add to ours."""
PAGE_BYTES = 250_000
_QUERY_TIMEOUT = timedelta(seconds=15)


def pack(message: Any) -> bytes:
    data = json.dumps(message).encode()
    if len(data) > LARGEST_BYTES:
        raise InputError(f"an event of {len(data):,} bytes is over Temporal's limit of 1.5 MB")
    return data


def checked_client(client: object) -> Client:
    if not isinstance(client, Client):
        raise InputError("client is what `await temporalio.client.Client.connect(address)` gives")
    return client


def size_of(event: Event) -> int:
    return len(json.dumps(event))


def page_of(events: Iterable[Event]) -> list[Event]:
    """The first events that fit a page, or the very first alone."""
    page: list[Event] = []
    size = 0
    for event in events:
        size += size_of(event)
        if page and size > PAGE_BYTES:
            break
        page.append(event)
    return page


async def read_log(
    handle: WorkflowHandle[Any, Any], known: Iterable[Event] = (), length: int | None = None
) -> list[Event]:
    """Its first `length` events, or else all that there are when it is first asked."""
    events = list(known)
    while length is None or len(events) < length:
        reply = json.loads(await _query(handle, len(events)))
        events += reply["events"]
        length = min(length or reply["length"], reply["length"])
    return events[:length]


async def _query(handle: WorkflowHandle[Any, Any], first: int, retries: int = 2) -> bytes:
    try:
        reply: bytes = await handle.query(READ, first, rpc_timeout=_QUERY_TIMEOUT)
    except RPCError as error:
        # Temporal does not pass on a query whose worker died with it.
        if retries and error.status in (RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED):
            return await _query(handle, first, retries - 1)
        raise
    return reply
