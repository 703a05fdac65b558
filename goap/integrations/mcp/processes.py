"""Gives each call a process of its own.

A search keeps to its limits, but parsing and verifying look at no clock and count no memory. Only
a process can be stopped whatever it is doing, and can die without taking the server along.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio

import goap
from goap.integrations.mcp.caps import Caps
from goap.integrations.mcp.replies import ToolReply, failure

_GRACE_SECONDS = 3
"""For starting, and for checking and reporting what a search had when its time was up."""


async def reply_from_a_process(tool: str, arguments: dict[str, Any], caps: Caps) -> ToolReply:
    # -P keeps the current folder, which may be the served one, from supplying modules.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
    # Not as `execution/isolation.py` does, which blocks: a client may cancel a call at any time.
    # Not `run_process`, which closes stdin: the worker ends when it closes, as the server has died.
    process = await anyio.open_process(command, stderr=None, env=_environment(caps))
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        with anyio.fail_after(caps.seconds + _GRACE_SECONDS):
            with suppress(anyio.BrokenResourceError, ConnectionError):
                await process.stdin.send(json.dumps([tool, arguments, caps]).encode() + b"\n")
            output = b"".join([chunk async for chunk in process.stdout])
            code = await process.wait()
    except TimeoutError:
        return failure("unknown", f"this takes more than the server's cap of {caps.seconds:g} s")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        with anyio.CancelScope(shield=True):
            await process.aclose()
    if code != 0:
        return failure("error", f"the solver ended with code {code}; it may have lacked memory")
    return ToolReply(*json.loads(output))


def _environment(caps: Caps) -> dict[str, str]:
    """It finds this copy of goap, and no modules in the folder, where `python -m` would look."""
    barred = {Path(caps.folder)} - {Path(goap.__file__).resolve().parents[1]}
    paths = [Path(entry).resolve() for entry in sys.path]
    allowed = os.pathsep.join(str(path) for path in paths if path not in barred)
    # Each thread for linear algebra, which no search uses, would take memory under the cap.
    return os.environ | {"PYTHONPATH": allowed, "OPENBLAS_NUM_THREADS": "1"}
