"""What is shown of a run. It comes from the run's public face, so secrets stay redacted."""

from __future__ import annotations

from collections.abc import Iterator

from goap.core.errors import shorten
from goap.core.plan import Step
from goap.execution.audit import particulars
from goap.execution.run import Run
from goap.views.blocks import Block, Text, table_of


def run_blocks(run: Run) -> Iterator[Block]:
    asked = particulars(run.question) if run.question else ""
    yield Text(run.explanation + asked, f"{run.id} {run.status}:")
    plans = {number: n for n, plan in enumerate(run.plans, 1) for number in plan["steps"]}
    yield from table_of(
        {
            "": step.number,
            "plan": plans.get(step.number) if len(run.plans) > 1 else None,
            "step": Step(step.action, step.args),
            "status": "undone" if step.undone else step.status,
            "attempts": step.attempts or None,
            "output": None if step.output is None else shorten(str(step.output), 120),
            "error": step.error,
        }
        for step in run.steps
    )
    for number, plan in enumerate(run.plans[1:], 2):
        yield Text(f"because {plan['reason']}", f"plan {number}:")
