"""What a notebook shows of traces, outcomes and reports."""

from __future__ import annotations

from collections.abc import Iterator

from goap.testing.outcomes import Outcome, Report
from goap.testing.trace import Trace
from goap.views.blocks import Block, Text, table_of
from goap.views.contents import blocks_of


@blocks_of.register
def _trace(trace: Trace) -> Iterator[Block]:
    if trace.init:
        yield Text(str(trace).partition("\n")[0])
    said = (", ".join(f"`{change.outcome}`" for change in step) for step in trace._course.changes)
    rows = enumerate(zip(trace, said, strict=True), 1)
    yield from table_of({"": n, "step": step, "changes": changes} for n, (step, changes) in rows)


@blocks_of.register
def _outcome(outcome: Outcome) -> Iterator[Block]:
    yield Text(f"{outcome.name}: {outcome.explanation}".removeprefix(": "), f"{outcome.status}:")
    yield from () if outcome.trace is None else _trace(outcome.trace)


@blocks_of.register
def _report(report: Report) -> Iterator[Block]:
    yield from table_of(
        {"": outcome.status, "kind": outcome.kind, "name": outcome.name, "how": outcome.explanation}
        for outcome in report.outcomes
    )
    for outcome in report.outcomes:
        yield from () if outcome.trace is None else _outcome(outcome)
    yield from map(Text, report._remarks())
