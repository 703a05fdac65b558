"""The files that a command reads and writes."""

import os
from pathlib import Path
from typing import Any

import goap
from goap.cli import display
from goap.core.errors import InputError
from goap.io.text import noting_files_read


def load(domain: str, problem: str | None, goals: list[str] | None) -> tuple[Any, list[Path]]:
    """The problem, and every file that it was read from."""
    parts = [f"({goal})" if len(goals or ()) > 1 else goal for goal in goals or ()]
    with noting_files_read() as files:
        loaded = goap.load(domain, problem, goal=" and ".join(parts) if parts else None)
    for note in loaded.notes:
        display.print_note(note)
    return loaded, files


def check_output(path: Path, inputs: list[Path]) -> None:
    """Before a long search, not after it."""
    # Unlike `Path`'s methods, these do not raise for a name that is too long or not allowed.
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise InputError(f"cannot write {str(path)!r}: its folder does not exist")
    if any(os.path.realpath(name) == os.path.realpath(path) for name in inputs):
        raise InputError(f"cannot write {str(path)!r}: it is one of the input files")
