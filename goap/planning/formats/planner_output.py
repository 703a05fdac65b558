"""Finds the plan in a text file, which may be all that a planner printed.

What stands around the plan is passed over only if one of the headings below is there, and then
only if it could not be a step.
"""

from __future__ import annotations

import re
from contextlib import suppress

from goap.core.errors import InputError, Place, shorten
from goap.core.plan import Plan
from goap.planning.formats.plan_text import NAME, NUMBER, PlanLine, in_order, read_line

_CLOCK = r"(?:\[t=[^\]]*\] )?"
_HEADING = re.compile(
    r"ff: found legal plan as follows"
    r"|\S+: goal can be simplified to TRUE\. The empty plan solves it"  # FF and LPG
    r"|Plan computed:|No action in solution\."  # LPG
    r"|.*;;;; Solution Found|; Plan found with metric \S+"  # POPF and OPTIC
    r"|Problem Solved|Found Plan:"  # ENHSP
    rf"|{_CLOCK}Solution found!"  # Fast Downward
    r"|PLAN FOUND: \d+ steps"  # Madagascar
)
_SUBHEADING = re.compile(rf"step|Time: \(ACTION\).*|{_CLOCK}Actual search time:.*")
_LENGTH = re.compile(
    rf"{_CLOCK}Plan length: (\d{{1,9}}) step\(s\)\.|Plan-Length: ?(\d{{1,9}})"
    r"|(\d{1,9}) actions in the plan\.|Actions: +(\d{1,9})"
)
_NO_PLAN = re.compile(
    r"^no solution|problem (?:is |proven )?unsolvable|unsolvable problem|no plan will solve it"
    r"|no plan exists|search stopped without finding a solution|plan not found",
    re.IGNORECASE,
)
_PLAN_FILE = re.compile(r"Plan file: +(\S+)")
_START_OF_A_STEP = re.compile(rf"\((?!G\))|(?i:step\s*)?{NUMBER}\s*:\s*[^\s\d]")
_DAMAGED_STEP = re.compile(rf"[\w.]+\s*:\s*\(|{NAME}\(|[\w\s.-]+(?:\(\d*)?$")
_LIST_OF_ACHIEVERS = "Looking for achievers"
"""POPF follows this with a line of ground actions."""


def read_text_plan(text: str, file: str) -> Plan:
    lines = [(line, Place(file, number)) for number, line in enumerate(text.split("\n"), 1)]
    headings = sum(1 for line, _ in lines if _HEADING.fullmatch(line.strip()))
    if headings < 2:
        try:
            steps = [step for line, place in lines for step in read_line(line, place)]
        except InputError as error:
            if not headings:
                raise _why_no_plan(lines) or error from None
        else:
            return in_order(steps)
    return in_order(_last_plan(lines))


def _last_plan(lines: list[tuple[str, Place]]) -> list[PlanLine]:
    """A planner that prints several plans prints its best one last."""
    steps: list[PlanLine] = []
    is_in_plan = is_counted = False
    previous = ""
    for line, place in lines:
        text = line.strip()
        if _HEADING.fullmatch(text):
            steps, is_in_plan, is_counted = [], True, True
        elif length := _LENGTH.fullmatch(text):
            if is_counted and (count := int("".join(length.groups("")))) != len(steps):
                reason = f"the planner counts {count} in its plan, but {len(steps)} steps are here"
                raise InputError(f"{reason}; give the file that it wrote the plan to", place)
            is_in_plan = is_counted = False
        elif is_in_plan and not _SUBHEADING.fullmatch(text):
            try:
                steps += read_line(line, place)
            except InputError:
                if _START_OF_A_STEP.match(text) or _DAMAGED_STEP.match(text):
                    raise
                is_in_plan = False
        elif not previous.startswith(_LIST_OF_ACHIEVERS) and _might_be_a_step(text, place):
            reason = f"{shorten(text, 60)!r} looks like a step, but is outside the planner's plan"
            raise InputError(reason, place)
        previous = text
    return steps


def _might_be_a_step(text: str, place: Place) -> bool:
    with suppress(InputError):
        return bool(read_line(text, place)) and not text.startswith("(G)")
    return bool(_START_OF_A_STEP.match(text))


def _why_no_plan(lines: list[tuple[str, Place]]) -> InputError | None:
    for line, place in reversed(lines):
        if saved := _PLAN_FILE.search(line):
            return InputError(f"not a plan: the planner wrote it to {saved[1]!r}", place)
        if not line.startswith(";") and _NO_PLAN.search(line):
            return InputError(f"not a plan: the planner says {shorten(line.strip(), 100)!r}", place)
    return None
