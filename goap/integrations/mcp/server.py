"""Speaks the protocol: lists the tools, and passes each call on when its turn comes."""

from __future__ import annotations

from typing import Any

import goap
from goap.core.errors import InputError, printable, shorten, unknown
from goap.core.extras import needing
from goap.integrations.mcp import arguments, guides
from goap.integrations.mcp.caps import Caps
from goap.integrations.mcp.replies import as_text, failure
from goap.io.text import list_folder

with needing("mcp", "goap mcp"):
    from mcp import MCPError, types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

# The SDK brings anyio, so these come after it.
import anyio

from goap.integrations.mcp.processes import reply_from_a_process

_TOOLS: dict[str, tuple[str, type[arguments.Arguments]]] = {
    "plan": (guides.PLAN, arguments.PlanArguments),
    "verify": (guides.VERIFY, arguments.VerifyArguments),
    "explain": (guides.EXPLAIN, arguments.ExplainArguments),
    "schedule": (guides.SCHEDULE, arguments.ScheduleArguments),
}


def serve(caps: Caps) -> None:
    """Until standard input is closed."""
    anyio.run(_serve, caps, _instructions(caps))


async def _serve(caps: Caps, instructions: str) -> None:
    places = anyio.Semaphore(caps.solves)

    async def call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in _TOOLS:
            raise MCPError(types.INVALID_PARAMS, unknown("tool", call.name, _TOOLS))
        try:
            given = arguments.checked(_TOOLS[call.name][1], call.arguments or {})
        except InputError as error:
            document, is_error = failure("error", str(error))
        else:
            async with places:
                document, is_error = await reply_from_a_process(call.name, given, caps)
        text = document["explanation"] if is_error else as_text(document)
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=document, is_error=is_error
        )

    server = Server(
        "goap",
        version=goap.__version__,
        instructions=instructions,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list_tools(*_: Any) -> types.ListToolsResult:
    hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    tools = [
        types.Tool(
            name=name, description=text, input_schema=kind.model_json_schema(), annotations=hints
        )
        for name, (text, kind) in _TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


def _instructions(caps: Caps) -> str:
    names = [path.name for path in list_folder(caps.folder) if not path.name.startswith(".")]
    return (
        "A planner and scheduler whose answers are verified. Use it where steps must come in the "
        "right order, keep to hard rules or cost the least. It writes and executes nothing. "
        f"A call may take up to {caps.seconds:g} s. It reads files only in its folder, which "
        f"holds: {shorten(printable(', '.join(names)), 1000) or 'nothing'}"
    )
