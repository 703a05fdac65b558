"""Calls a handler in a process of its own, with limits on its time and memory.

That contains crashes, hangs and leaks. It is no sandbox: the handler has the user's rights.
"""

from __future__ import annotations

import inspect
import json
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
from typing import Any

from goap.execution.binding import Bound, load_module
from goap.execution.calls import outcome_of
from goap.execution.events import Event
from goap.execution.handlers import Context


def outcome_in_a_process(bound: Bound, inputs: Mapping[str, Any], context: Context) -> Event:
    function, declaration = bound.function, bound.declaration
    job = {"file": inspect.getfile(inspect.unwrap(function)), "name": function.__name__}
    job |= {"inputs": inputs, "context": asdict(context), "memory": declaration.memory_limit}  # type: ignore[dict-item]
    with tempfile.TemporaryFile() as answer:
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
            outcome: Event = json.load(answer)
        except ValueError:
            return {"kind": "error", "message": f"its process ended with code {process.returncode}"}
    return outcome


def _serve(descriptor: int) -> None:
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_the_parent, daemon=True).start()
    function = getattr(load_module(job["file"]), job["name"])
    if job["memory"] is not None:
        size = int(job["memory"] * 2**20)
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))
    transient = function.goap_handler.transient
    outcome = outcome_of(function, job["inputs"], Context(**job["context"]), transient)
    with os.fdopen(descriptor, "w") as answer:
        json.dump(outcome, answer)
    sys.stdout.flush()
    os._exit(0)


def _die_with_the_parent() -> None:
    """Or a resumed run could meet its own step still running."""
    while os.read(0, 1):
        pass
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
