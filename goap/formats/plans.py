"""Plan files: versioned JSON, and the planning competitions' text format."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from goap.formats.text import PathLike, as_path, is_folder, read_text
from goap.model.digest import digest
from goap.model.errors import InputError, Place, shorten
from goap.model.frozen import FrozenDict
from goap.model.numbers import Exact, format_number, to_plain
from goap.model.plan import Plan, Step, WrittenStep, parse_step
from goap.model.problem import Problem
from goap.model.schedule import Schedule, ScheduledStep
from goap.model.shop import Shop

FORMAT = "goap-plan"
VERSION = 1

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
_TEXT_SUFFIXES = (".plan", ".ipc", ".pddl", ".soln", ".txt")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_DIGEST_COMMENT = re.compile(r"^; problem (sha256:[0-9a-f]{64})\s*$", re.MULTILINE)
_REQUEST_COMMENT = re.compile(r'^; request (\{"text": .*\})\s*$', re.MULTILINE)
# An optional number or time, the step, and an optional duration.
_TEXT_STEP = re.compile(
    rf'\s*(?:(?P<time>\d{{1,30}}(?:\.\d{{1,30}})?)\s*[:.)]\s*)?(?P<step>\((?:{_QUOTED}|[^()";])*\))'
    r"(?:\s*\[(?P<length>\d{1,30}(?:\.\d{1,30})?)\])?"
)


def is_text_plan(path: PathLike) -> bool:
    return as_path(path).suffix.lower() in _TEXT_SUFFIXES or as_path(path).name == "sas_plan"


def plan_as_text(problem: Problem | Shop, plan: Plan, cost: Exact) -> str:
    notes = [f"; cost = {format_number(cost)}", f"; problem {digest(problem)}"]
    notes += [f"; {key} {json.dumps(value)}" for key, value in _request(problem, plan).items()]
    return "\n".join([*map(step_as_text, plan), *notes, ""])


def step_as_text(step: Step) -> str:
    return (
        f"{step.start}: {step} [{step.minutes}]" if isinstance(step, ScheduledStep) else str(step)
    )


def plan_as_json(problem: Problem | Shop, plan: Plan, cost: Exact) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "problem": {"name": problem.name, "digest": digest(problem)},
        **_request(problem, plan),
        "cost": to_plain(cost),
        "steps": [step.to_dict() for step in plan],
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
    """Read a saved plan, the output of `goap plan --json`, a JSON list of steps, IPC text, or a
    shop's schedule in CSV or a workbook."""
    if is_folder(path):
        path = as_path(path) / "schedule.csv"
    if as_path(path).suffix.lower() in TABLE_SUFFIXES:
        from goap.formats.shop.schedules import load_schedule

        return load_schedule(path)
    text, file = read_text(path), os.fspath(path)
    if text.lstrip().startswith(("{", "[")):
        from goap.formats.plan_json import read_json_plan

        return read_json_plan(text, file, FORMAT, VERSION)
    saved = _DIGEST_COMMENT.search(text)
    amendment = None
    if request := _REQUEST_COMMENT.search(text):
        from goap.formats.plan_json import read_request

        amendment = read_request(request[1], file)
    steps = tuple(_read_text_steps(text, file))
    return Plan(steps, problem_digest=saved[1] if saved else None, amendment=amendment)


def _read_text_steps(text: str, file: str) -> Iterable[Step]:
    latest = 0.0
    for number, line in enumerate(text.split("\n"), 1):
        position = 0
        while match := _TEXT_STEP.match(line, position):
            place = Place(file, number, match.start("step") + 1)
            if match["time"]:
                if float(match["time"]) < latest:
                    raise InputError("this step is numbered lower than the one before it", place)
                latest = float(match["time"])
            step = parse_step(match["step"], place)
            if match["time"] and match["length"]:
                times = {"start": latest, "end": latest + float(match["length"])}
                step = WrittenStep(
                    step.action, step.args, fields=FrozenDict(step.to_dict() | times)
                )
            yield step
            position = match.end()
        rest = line[position:].lstrip()
        if rest and not rest.startswith(";"):
            place = Place(file, number, len(line) - len(rest) + 1)
            raise InputError(
                f"expected a step like (action arg ...), not {shorten(rest, 60)!r}", place
            )
