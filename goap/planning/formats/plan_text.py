"""Reads the steps of a text plan, as goap and other planners write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from goap.core.errors import InputError, Place, shorten
from goap.core.frozen import FrozenDict
from goap.core.plan import Plan, Step, Timestamp, WrittenStep, parse_step

NAME = r"[^\W\d][\w.-]*"
_WORDS = rf"{NAME}(?:[ \t]+\w[\w.-]*)*"
NUMBER = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?0?\d{1,2})?"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
# A colon follows a time, and a stop or a bracket the number of an item in a list.
_LABEL = rf"(?:(?i:step)\s*)?(?P<number>{NUMBER})\s*(?P<mark>[:.)])\s*"
# LPG puts a cost beside the duration, and LPG-td a stray bracket after it.
_DURATION = rf"(?:\s*\[\s*(?:D:\s*)?(?P<length>{NUMBER})(?:;\s*C:\s*-?{NUMBER})?\s*\]\)?)?"
_END = r"\s*(?:;.*)?"

_BRACKETED = re.compile(rf'\s*(?:{_LABEL})?(?P<step>\((?:{_QUOTED}|[^()";])*\)){_DURATION}')
_FF = re.compile(rf"\s*{_LABEL}(?P<step>{_WORDS}){_DURATION}{_END}")
_FAST_DOWNWARD = re.compile(rf"\s*(?P<step>{_WORDS})[ \t]+\(\d+\){_END}")
# The actions of one of Madagascar's steps may interfere, and are to be taken as they are listed.
_MADAGASCAR_CALL = re.compile(rf"({NAME})\(([\w., -]*)\)")
_MADAGASCAR = re.compile(rf"\s*(?:STEP {NUMBER}:\s*)?(?:{_MADAGASCAR_CALL.pattern}\s*)*(?:;.*)?")


class PlanLine(NamedTuple):
    """A step, and the number that stands before it."""

    step: Step
    place: Place
    number: Fraction | None = None
    is_time: bool = False
    is_reach_goal: bool = False


def read_line(line: str, place: Place) -> list[PlanLine]:
    """The steps on one line. Raises `InputError` if it has anything else but a comment."""
    if (match := _FF.fullmatch(line)) and match["mark"] == ":":
        is_reach_goal = match["step"].upper() == "REACH-GOAL"
        return [_numbered(match, place)._replace(is_reach_goal=is_reach_goal)]
    if match := _FAST_DOWNWARD.fullmatch(line):
        return [PlanLine(parse_step(match["step"]), place)]
    if _MADAGASCAR.fullmatch(line):
        calls = _MADAGASCAR_CALL.findall(line.partition(";")[0])
        return [PlanLine(Step(name, args.replace(",", " ").split()), place) for name, args in calls]
    return list(_bracketed_steps(line, place))


def _bracketed_steps(line: str, place: Place) -> Iterator[PlanLine]:
    position, previous = 0, None
    while match := _BRACKETED.match(line, position):
        current = _numbered(match, place)
        if previous and previous.is_time and current.number is None:
            current = current._replace(number=previous.number, is_time=True)
        yield current
        position, previous = match.end(), current
    rest = line[position:].lstrip()
    if rest and not rest.startswith(";"):
        reason = f"expected a step like (action arg ...), not {shorten(rest, 60)!r}"
        raise InputError(reason, place._replace(column=len(line) - len(rest) + 1))


def _numbered(match: re.Match[str], line: Place) -> PlanLine:
    place = line._replace(column=match.start("step") + 1)
    step = parse_step(match["step"], place)
    if match["number"] is None:
        return PlanLine(step, place)
    number = Fraction(match["number"])
    if match["length"]:
        times = {"start": float(number), "end": float(number + Fraction(match["length"]))}
        step = WrittenStep(step.action, step.args, fields=FrozenDict(step.to_dict() | times))
    return PlanLine(step, place, number, is_time=match["mark"] == ":")


def in_order(plan_lines: Iterable[PlanLine]) -> Plan:
    """By time if every step has one, and otherwise as they are written."""
    lines = list(plan_lines)
    # FF ends the plan for a disjunctive goal with a step of its own.
    omitted = lines.pop().step if lines and lines[-1].is_reach_goal else None
    timestamps: tuple[Timestamp, ...] = ()
    if all(line.is_time for line in lines):
        lines.sort(key=lambda line: line.number or 0)
        timestamps = tuple(Timestamp(line.number or 0, line.place) for line in lines)
    else:
        _check_numbers([line for line in lines if line.number is not None])
    return Plan(tuple(line.step for line in lines), _timestamps=timestamps, _reach_goal=omitted)


def _check_numbers(numbered: list[PlanLine]) -> None:
    for before, line in pairwise(numbered):
        if (line.number or 0) < (before.number or 0):
            reason = "this step is numbered lower than the one before it"
        elif line.number == before.number and line.is_time and line.place.line > before.place.line:
            reason = "this step has the time of the one before it"
        else:
            continue
        advice = "to order a plan by time, start every step with its time and a colon"
        raise InputError(f"{reason}; {advice}", line.place)
