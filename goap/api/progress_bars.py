"""How far a batch has come, for a terminal, a notebook or the user's own function."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from goap.core.errors import InputError
from goap.core.progress import NotebookLine, is_in_a_notebook

_WIDTH = 30


@contextmanager
def progress_bar(
    total: int, wanted: Callable[[int, int], object] | bool
) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with the number that are done."""
    if callable(wanted):
        yield lambda done: wanted(done, total)
    elif not isinstance(wanted, bool):
        raise InputError("progress must be True, False or a function that takes `done, total`")
    elif wanted and is_in_a_notebook():
        # Rich would need ipywidgets here.
        with NotebookLine() as line:
            yield lambda done: line.show(
                f"{'█' * (_WIDTH * done // total):░<{_WIDTH}} {done:,} of {total:,}"
            )
    elif wanted and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("solving", total=total)
            yield lambda done: bar.update(task, completed=done)
    else:
        yield lambda done: None
