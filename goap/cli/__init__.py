"""The `goap` command: parse arguments, call the library, show the result."""

from goap.cli.commands import app


def main() -> None:
    app(prog_name="goap")
