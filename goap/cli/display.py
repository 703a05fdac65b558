"""Writes answers: plain lines to a pipe, and Rich to a terminal. Users' text is never markup."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TextIO

from goap.api.plans import json_text, steps_as_text
from goap.core.errors import printable
from goap.core.numbers import format_number
from goap.core.progress import describe
from goap.core.result import Progress, Result, Verdict
from goap.core.schedule import Row, format_cell

if TYPE_CHECKING:
    from rich.console import Console
    from rich.status import Status

    from goap.execution.run import Run
    from goap.scheduling.questions.answers import Answer
    from goap.testing import Outcome

_STYLES = {"optimal": "green", "feasible": "cyan", "unsolvable": "red", "unknown": "yellow"}
_STYLES |= {"done": "green", "failed": "red", "cancelled": "red", "waiting": "yellow"}
_STYLES |= {"proved": "green", "passed": "green", "sampled": "cyan", "undecided": "yellow"}
_STYLES |= {"unreadable": "red"}
_QUIET_SECONDS = 0.1
_MOST_STEPS_SHOWN = 100
_DETAILS = "changeover_end", "changeover_minutes", "changeover_from", "critical", "as_of"
"""The columns of a schedule's steps that its table leaves out."""


def print_json(document: Mapping[str, object]) -> None:
    print(json_text(document))


def print_error(message: str) -> None:
    _print_line(sys.stderr, "error", "red", f": {message}")


def print_note(message: str) -> None:
    _print_line(sys.stderr, "note", "yellow", f": {message}")


def print_reading(line: str) -> None:
    _print_line(sys.stderr, "read as", "cyan", f": {line}")


def print_question(text: str) -> None:
    _print_line(sys.stderr, "question", "yellow", f": {text}")


def print_result(result: Result) -> None:
    """In a pipe, a domain's output is itself a plan file: steps, then comments."""
    is_terminal = sys.stdout.isatty()
    width = len(str(len(result.plan or ())))
    if result.rows("orders"):
        _print_shop_tables(result)
    else:
        lines = steps_as_text(result._source.problem, result.plan) if result.plan else []
        for number, line in enumerate(lines, 1):
            label = f"{number:{width}}  " if is_terminal and not result.measures else ""
            _print_line(sys.stdout, label, "dim", line)
    comment = "" if is_terminal else "; "
    _print_line(
        sys.stdout, comment + result.status, _STYLES[result.status], f": {result.explanation}"
    )
    _print_line(sys.stdout, comment, "", ", ".join(result._facts()))


def print_answer(answer: Answer) -> None:
    for heading, rows in answer._tables():
        _print_line(sys.stdout, heading, "bold", "")
        _print_table(rows)
    _print_line(sys.stdout, answer.status, _STYLES[answer.status], f": {answer.explanation}")


def print_comments(text: str) -> None:
    """So that a pipe's output stays a plan file."""
    for line in text.splitlines():
        _print_line(sys.stdout, "" if sys.stdout.isatty() else "; ", "", line)


def print_outcome(outcome: Outcome) -> None:
    first, *trace = str(outcome).removeprefix(outcome.status).splitlines()
    _print_line(sys.stdout, outcome.status, _STYLES[outcome.status], first)
    print_lines(
        "\n".join(trace + ([f"    at {outcome.place}"] if not outcome and outcome.name else []))
    )
    sys.stdout.flush()


@contextmanager
def keeping_json_whole(as_json: bool) -> Iterator[None]:
    """What handlers and their subprocesses print goes to standard error."""
    if not as_json:
        yield
        return
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def _print_shop_tables(result: Result) -> None:
    """The steps themselves only where they fit a screen or two."""
    steps = result.rows()
    for row in steps:
        for column in _DETAILS:
            row.pop(column, None)
        row["pinned"] = "yes" if row["pinned"] else None
    tables = [result.rows("orders"), result.rows("machines"), result.rows("changes")]
    for rows in filter(None, [steps if len(steps) <= _MOST_STEPS_SHOWN else [], *tables]):
        _print_table(rows)
    if len(steps) > _MOST_STEPS_SHOWN:
        print_note("for every step, add --json, or -o with a .csv, .xlsx or .html file")


def _print_table(rows: list[Row]) -> None:
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    lines = [[name.replace("_", " ") for name in columns]]
    lines += [[format_cell(name, row[name]) for name in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for number, cells in enumerate(lines):
        text = "  ".join(map(str.ljust, cells, widths)).rstrip()
        _print_line(sys.stdout, *(("", "", text) if number else (text, "bold", "")))
    print()


def print_runs(runs: Iterable[Run]) -> None:
    """In one write and without Rich's layout, either of which takes seconds for a long list."""
    from goap.execution.audit import particulars

    lines, is_terminal = [], sys.stdout.isatty()
    for run in runs:
        asked = run.question
        more = f"{particulars(asked)} [question {asked['number']}]" if asked else ""
        label, text = f"{run.id}  {run.status}", run.explanation + more
        if not (label + text).isprintable():
            label, text = printable(label), printable(text)
        if is_terminal:
            label = label.join(_codes_around(_STYLES.get(run.status, "cyan")))
        lines.append(f"{label}: {text}\n")
    encoding = sys.stdout.encoding
    sys.stdout.write("".join(lines).encode(encoding, "backslashreplace").decode(encoding))


@cache
def _codes_around(style: str) -> list[str]:
    with _console(sys.stdout).capture() as capture:
        _console(sys.stdout).print("|", style=style, end="")
    return capture.get().split("|")


def print_progress(line: str) -> None:
    _print_line(sys.stdout, "", "", line)
    sys.stdout.flush()


def print_lines(text: str) -> None:
    for line in text.splitlines():
        _print_line(sys.stdout, "", "", line)


def print_verdict(verdict: Verdict) -> None:
    if verdict.failure is None:
        cost = format_number(verdict.exact_cost or 0)
        label = "valid on assumptions" if verdict.assumptions else "valid"
        _print_line(sys.stdout, label, "green", f": {verdict.explanation}; cost {cost}")
        return
    _print_line(sys.stdout, "invalid", "red", f": {verdict.explanation}")
    if verdict.failure.place.file:
        subject = "condition" if verdict.failure.condition else "step"
        _print_line(sys.stdout, "", "", f"the {subject} is at {verdict.failure.place}")


@contextmanager
def progress_line() -> Iterator[Callable[[Progress], None] | None]:
    """A live line on standard error, if that is a terminal and the solve takes a while."""
    status: Status | None = None

    def show(progress: Progress) -> None:
        nonlocal status
        if progress.seconds < _QUIET_SECONDS:
            return
        text = describe(progress)
        if status is None:
            status = _console(sys.stderr).status(text)
            status.start()
        status.update(f"{text} [dim](Ctrl-C stops with the best so far)")

    try:
        yield show if sys.stderr.isatty() else None
    finally:
        if status is not None:
            status.stop()


def _print_line(stream: TextIO, label: str, style: str, text: str) -> None:
    text = printable(text).encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    if not stream.isatty():
        print(label + text, file=stream)
        return
    from rich.text import Text

    _console(stream).print(Text.assemble((label, style), text), soft_wrap=True)


@cache
def _console(stream: TextIO) -> Console:
    from rich.console import Console

    return Console(file=stream)
