"""Uses goap as a program would, in a folder of a release's inputs."""

import json
import shlex
import shutil
from pathlib import Path

from typer.testing import CliRunner

import goap

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
FOLDER = "{folder}"
"""Stands in a recorded store for the folder of the inputs."""


def copy_inputs(release, folder):
    shutil.copytree(release / "inputs", folder, dirs_exist_ok=True)


def run_command(line):
    """Its exit code, and the JSON that it printed."""
    from goap.cli.commands import app

    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    is_json = "--json" in line or line == "schema"
    return result.exit_code, json.loads(result.stdout) if is_json else None


def digest_of(files):
    """The fingerprint that a saved plan carries."""
    problem = goap.load(*files.split())
    goap.save_plan(problem, goap.solve(problem, mode="fast", threads=1), "digest.json")
    return goap.load_plan("digest.json").problem_digest


def mcp_tools():
    """The schema of each tool's arguments, from a server of its own."""
    import asyncio
    import sys

    from mcp import Client, StdioServerParameters

    async def listed():
        server = StdioServerParameters(command=sys.executable, args=["-m", "goap", "mcp"])
        async with Client(server) as client:
            return (await client.list_tools()).tools

    return {tool.name: tool.input_schema for tool in asyncio.run(listed())}
