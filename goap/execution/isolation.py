"""Calls a handler in a process of its own, with limits on its time and memory.

That contains crashes, hangs and leaks. It is no sandbox: the handler has the user's rights.
"""

from __future__ import annotations

import inspect
import json
import logging
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any, cast

from goap.execution.binding import Bound, load_module
from goap.execution.calls import describe, outcome_of
from goap.execution.event_types import CallResult, Fields
from goap.execution.handlers import Context
from goap.execution.outputs import Typed

_LOG = logging.getLogger("goap")


def outcome_in_a_process(bound: Bound, inputs: Mapping[str, Any], context: Context) -> CallResult:
    function, declaration = bound.function, bound.declaration
    job: Fields = {"file": inspect.getfile(inspect.unwrap(function)), "name": function.__name__}
    job |= {"inputs": inputs, "context": asdict(context), "memory": declaration.memory_limit}
    job["typed"] = [name for name, value in inputs.items() if isinstance(value, Typed)]
    with tempfile.TemporaryFile() as answer:
        # Not from a pool: a timeout kills its whole group, and its memory limit cannot be lifted.
        with subprocess.Popen(
            [sys.executable, "-m", __name__, str(answer.fileno())],
            stdin=subprocess.PIPE,
            stdout=2,
            pass_fds=[answer.fileno()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        ) as process:
            try:
                assert process.stdin is not None
                with suppress(BrokenPipeError):
                    process.stdin.write(json.dumps(job).encode() + b"\n")
                    process.stdin.flush()
                process.wait(declaration.timeout)
            except subprocess.TimeoutExpired:
                return {"kind": "timeout", "message": f"it was ended after {declaration.timeout} s"}
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        answer.seek(0)
        try:
            fields = json.load(answer)
        except ValueError:
            return {"kind": "error", "message": f"its process ended with code {process.returncode}"}
    if refusal := fields.pop("unlimited", None):
        _LOG.warning(
            "the handler %s ran without its memory limit of %s MiB, which this system refuses: %s",
            *(function.__name__, declaration.memory_limit, refusal),
        )
    return cast(CallResult, fields)


def _serve(descriptor: int) -> None:
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_the_parent, daemon=True).start()
    function = getattr(load_module(job["file"]), job["name"])
    refusal = None if job["memory"] is None else _limit_memory(job["memory"])
    inputs = job["inputs"] | {name: Typed(*job["inputs"][name]) for name in job["typed"]}
    transient = function.goap_handler.transient
    outcome = outcome_of(function, inputs, Context(**job["context"]), transient)
    with os.fdopen(descriptor, "w") as answer:
        json.dump(outcome | {"unlimited": refusal}, answer)
    sys.stdout.flush()
    os._exit(0)


def _limit_memory(mebibytes: float) -> str | None:
    """Why not, if the system refuses, as macOS does."""
    try:
        size, ceiling = int(mebibytes * 2**20), resource.getrlimit(resource.RLIMIT_DATA)[1]
        size = size if ceiling == resource.RLIM_INFINITY else min(size, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))
    except (ValueError, OverflowError, OSError) as error:
        return describe(error)
    return None


def _die_with_the_parent() -> None:
    """Or a resumed run could meet its own step still running."""
    while os.read(0, 1):
        pass
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
