"""The process that answers one call: a line of JSON in, and a reply out."""

from __future__ import annotations

import json
import os
import resource
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

from goap.core.errors import InputError
from goap.integrations.mcp.answers import answer
from goap.integrations.mcp.caps import Caps
from goap.integrations.mcp.replies import ToolReply, failure, fitted


def _main() -> None:
    tool, arguments, fields = json.loads(sys.stdin.buffer.readline())
    caps = Caps(*fields)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)
        size = caps.mebibytes * 2**20
        # It fails where a lower limit is in force, and on macOS.
        with suppress(ValueError, OSError, OverflowError):
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))
        json.dump(_reply(tool, arguments, caps), output)
    # Freeing a large search piece by piece would delay the answer.
    os._exit(0)


def _reply(tool: str, arguments: dict[str, Any], caps: Caps) -> ToolReply:
    try:
        # So that paths are relative to the folder, in messages too.
        os.chdir(caps.folder)
        return ToolReply(fitted(answer(tool, arguments, caps), caps.answer_characters))
    except InputError as error:
        return failure("error", str(error), error.place)
    except MemoryError:
        # Only once this block is left does the traceback let go of the memory.
        pass
    except Exception as error:
        traceback.print_exc()
        return failure("error", f"goap failed: {type(error).__name__}: {error}")
    return failure("unknown", f"this needs more than the server's cap of {caps.mebibytes} MiB")


def _end_with_the_server() -> None:
    while os.read(0, 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    _main()
