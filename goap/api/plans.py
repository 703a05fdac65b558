"""Plan files: versioned JSON, and the planning competitions' text format."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goap.api.sides import digest, side_of
from goap.core.numbers import Exact, format_number, to_plain
from goap.core.plan import Plan, timestamps_of
from goap.core.schedule import Schedule, ScheduledStep
from goap.io.text import PathLike, as_path, is_folder, read_text
from goap.planning.model.problem import Problem

if TYPE_CHECKING:
    from goap.scheduling.model.shop import Shop

FORMAT = "goap-plan"
VERSION = 1

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
_TEXT_SUFFIXES = (".plan", ".ipc", ".pddl", ".soln", ".txt")
_DIGEST_COMMENT = re.compile(r"^; problem (sha256:[0-9a-f]{64})\s*$", re.MULTILINE)
_REQUEST_COMMENT = re.compile(r'^; request (\{"text": .*\})\s*$', re.MULTILINE)
# Fast Downward starts its lines with the time, as in `[t=0.01s]`.
_JSON_START = re.compile(r"\s*(?:\{|\[(?!t=))")


def is_text_plan(path: PathLike) -> bool:
    return as_path(path).suffix.lower() in _TEXT_SUFFIXES or as_path(path).name == "sas_plan"


def plan_as_text(problem: Problem | Shop, plan: Plan, cost: Exact) -> str:
    notes = [f"; cost = {format_number(cost)}", f"; problem {digest(problem)}"]
    notes += [f"; {key} {json.dumps(value)}" for key, value in _request(problem, plan).items()]
    lines = steps_as_text(problem, plan)
    for index, time in enumerate(_times_of_happenings(problem, plan)):
        lines[index] = f"{format_number(time)}: {lines[index]}"
    return "\n".join([*lines, *notes, ""])


def _times_of_happenings(problem: Problem | Shop, plan: Plan) -> list[Exact]:
    """Kept unless the order of the steps says as much. A constraint need not hold within one."""
    if side_of(problem).has_durations(problem):
        return []
    times = [timestamp.time for timestamp in timestamps_of(plan)]
    return [] if times == sorted(set(times)) else times


def steps_as_text(problem: Problem | Shop | None, plan: Plan) -> list[str]:
    if timing := getattr(problem, "timing", None):
        from goap.planning.formats.timed_plans import timed_line

        return [timed_line(step, timing) for step in plan if isinstance(step, ScheduledStep)]
    return [
        f"{step.start}: {step} [{step.minutes}]" if isinstance(step, ScheduledStep) else str(step)
        for step in plan
    ]


def plan_as_json(problem: Problem | Shop, plan: Plan, cost: Exact) -> str:
    steps = [step.to_dict() for step in plan]
    for step, time in zip(steps, _times_of_happenings(problem, plan), strict=False):
        step["start"] = to_plain(time)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "problem": {"name": problem.name, "digest": digest(problem)},
        **_request(problem, plan),
        "cost": to_plain(cost),
        "steps": steps,
        **(plan.figures() if isinstance(plan, Schedule) else {}),
    }
    return json_text(document, ensure_ascii=False) + "\n"


def _request(problem: Problem | Shop, plan: Plan) -> dict[str, Any]:
    if problem.amendment is None:
        return {}
    assumptions = problem.amendment.assumptions(step.action for step in plan)
    return {"request": problem.amendment.to_dict(), "assumptions": list(assumptions)}


def json_text(document: Mapping[str, Any], ensure_ascii: bool = True) -> str:
    """A line for each field, and for each item of a list. `indent` would take ten times as long."""
    encode = json.JSONEncoder(ensure_ascii=ensure_ascii).encode
    lines = []
    for key, value in document.items():
        items = ",\n    ".join(map(encode, value)) if isinstance(value, list) else ""
        lines.append(f"  {encode(key)}: " + (f"[\n    {items}\n  ]" if items else encode(value)))
    return "{\n" + ",\n".join(lines) + "\n}"


def load_plan(path: PathLike) -> Plan:
    """Read a saved plan, the output of `goap plan --json`, a JSON list of steps, another planner's
    plan or whole output, or a shop's schedule in CSV or a workbook."""
    if is_folder(path):
        path = as_path(path) / "schedule.csv"
    if as_path(path).suffix.lower() in TABLE_SUFFIXES:
        from goap.scheduling.formats.schedules import load_schedule

        return load_schedule(path)
    text, file = read_text(path), os.fspath(path)
    if _JSON_START.match(text):
        from goap.api.plan_json import read_json_plan

        return read_json_plan(text, file, FORMAT, VERSION)
    saved = _DIGEST_COMMENT.search(text)
    amendment = None
    if request := _REQUEST_COMMENT.search(text):
        from goap.api.plan_json import read_request

        amendment = read_request(request[1], file)
    from goap.planning.formats.planner_output import read_text_plan

    plan = read_text_plan(text, file)
    return replace(plan, problem_digest=saved[1] if saved else None, amendment=amendment)
