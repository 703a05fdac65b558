"""Plan files: versioned JSON, and the planning competitions' text format."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable

from goap.formats.text import PathLike, as_path, read_text, write_text
from goap.model.digest import digest
from goap.model.errors import InputError, Place, shorten
from goap.model.numbers import format_number
from goap.model.plan import Plan, Step, parse_step
from goap.model.problem import Problem
from goap.verification.replay import StepLike, as_steps, verify

FORMAT = "goap-plan"
VERSION = 1

_TEXT_SUFFIXES = (".plan", ".ipc", ".pddl", ".soln", ".txt")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_DIGEST_COMMENT = re.compile(r"^; problem (sha256:[0-9a-f]{64})\s*$", re.MULTILINE)
# An optional number or time, the step, and an optional duration.
_TEXT_STEP = re.compile(
    rf'\s*(?:(?P<time>\d{{1,30}}(?:\.\d{{1,30}})?)\s*[:.)]\s*)?(?P<step>\((?:{_QUOTED}|[^()";])*\))'
    r"(?:\s*\[[\d.]+\])?"
)


def save_plan(problem: Problem, plan: Iterable[StepLike], path: PathLike) -> None:
    """Verify a plan and write it with a fingerprint of its problem.

    The file is JSON, or IPC text if it is named `sas_plan` or ends in `.plan`, `.ipc`, `.pddl`,
    `.soln` or `.txt`.
    """
    steps = as_steps(plan)
    verdict = verify(problem, steps)
    if verdict.exact_cost is None:
        raise InputError(f"the plan is not saved, since it is not valid: {verdict.explanation}")
    file = as_path(path)
    if file.suffix.lower() in _TEXT_SUFFIXES or file.name == "sas_plan":
        notes = [f"; cost = {format_number(verdict.exact_cost)}", f"; problem {digest(problem)}"]
        text = "\n".join([*map(str, steps), *notes])
    else:
        document = {
            "format": FORMAT,
            "version": VERSION,
            "problem": {"name": problem.name, "digest": digest(problem)},
            "cost": verdict.cost,
            "steps": [step.to_dict() for step in steps],
        }
        text = json.dumps(document, indent=2, ensure_ascii=False)
    write_text(path, text + "\n")


def load_plan(path: PathLike) -> Plan:
    """Read a saved plan, the output of `goap plan --json`, a JSON list of steps, or IPC text."""
    text, file = read_text(path), os.fspath(path)
    if text.lstrip().startswith(("{", "[")):
        from goap.formats.plan_json import read_json_plan

        return read_json_plan(text, file, FORMAT, VERSION)
    saved = _DIGEST_COMMENT.search(text)
    return Plan(tuple(_read_text_steps(text, file)), problem_digest=saved[1] if saved else None)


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
            yield parse_step(match["step"], place)
            position = match.end()
        rest = line[position:].lstrip()
        if rest and not rest.startswith(";"):
            place = Place(file, number, len(line) - len(rest) + 1)
            raise InputError(
                f"expected a step like (action arg ...), not {shorten(rest, 60)!r}", place
            )
