"""`goap mcp`: the planner as tools for an agent."""

import os
import signal
from typing import Annotated

import typer

from goap.cli.exits import reporting_errors
from goap.core.errors import InputError
from goap.io.text import is_folder

_LONGEST_SECONDS = 24 * 3600


def mcp(
    folder: Annotated[
        str | None,
        typer.Argument(metavar="[FOLDER]", help="All that may be read.", show_default="this one"),
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="S", help="The most seconds for a call.")
    ] = 30,
    memory_limit: Annotated[
        int, typer.Option(metavar="MIB", min=256, help="The most memory for a call.")
    ] = 2048,
    max_solves: Annotated[
        int, typer.Option(metavar="N", min=1, help="Calls at once; others wait.")
    ] = 2,
    max_answer: Annotated[
        int, typer.Option(metavar="N", min=4000, help="Characters; longer answers are cut.")
    ] = 50_000,
) -> None:
    """Serve plan, verify, explain and schedule to an agent, by MCP over stdio."""
    with reporting_errors():
        if not 0 < time_limit <= _LONGEST_SECONDS:
            raise InputError(f"--time-limit must be above 0 and at most {_LONGEST_SECONDS}")
        if folder is not None and not (folder and is_folder(folder)):
            raise InputError(f"{folder!r} is not a folder")
        root = os.path.realpath(folder or ".")
        if folder is None and root == os.sep:
            # Desktop clients start their servers there.
            raise InputError("name the folder to serve; this one is the whole file system")
        from goap.integrations.mcp.caps import Caps
        from goap.integrations.mcp.server import serve

        # An orderly exit would wait for a line of input. Solves end when this process does.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        serve(Caps(root, time_limit, memory_limit, max_solves, max_answer))
