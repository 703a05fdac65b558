"""The keys about time: `objective`, `deadline`, `timeline`, `start` and `timezone`."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo, available_timezones

from goap.core.clock import DAY_MINUTES, MINUTE, Clock, is_repeated, is_skipped
from goap.core.errors import InputError, unknown
from goap.core.limits import MAX_TIME
from goap.core.numbers import Exact, is_decimal, parse_decimal, simplest
from goap.io.documents.nodes import Scalar
from goap.io.objectives import read_ranks
from goap.io.tables import dates
from goap.planning.formats.domain.effects import Change, compile_effects
from goap.planning.formats.domain.outline import Outline
from goap.planning.formats.domain.scope import Scope
from goap.planning.model.expressions import TRUE
from goap.planning.model.problem import FINEST_TIME, Problem, TimedEvent, Timing, Weights

_MEASURES = {"cost": "cost", "totalcost": "cost", "makespan": "makespan", "totaltime": "makespan"}
_TIME_OF_DAY = re.compile(r"\d\d?(?::\d\d)?\s*[ap]m|\d\d?:\d\d", re.IGNORECASE)


def with_timing(problem: Problem, outline: Outline, scope: Scope) -> Problem:
    settings, timing = outline.settings, Timing(clock=_clock(outline.settings))
    if written := settings.get("objective"):
        timing = replace(timing, objective=read_objective(written, problem))
    if written := settings.get("deadline"):
        timing = replace(timing, deadline=read_time(written, timing.clock))
    changes: dict[Exact, list[Change]] = {}
    for at, own in outline.timeline:
        changes.setdefault(read_time(at, timing.clock), []).extend(own)
    events = (TimedEvent(at, compile_effects(changes[at], scope)) for at in sorted(changes))
    timing = replace(timing, timeline=tuple(events))
    actions = problem.actions.values()
    if timing == Timing() and all(it.during == TRUE and it.at_start is None for it in actions):
        return problem
    if not (problem.has_durations or timing.timeline):
        reason = "no action has a `duration`, so every plan is over at once"
        raise InputError(reason, next(iter(settings.values())).place)
    for written in outline.unknown:
        raise InputError(_not_with_time("`unknown` entries"), written.place)
    for rule in problem.trajectory.values():
        raise InputError(_not_with_time("constraints on the order of things"), rule.place)
    return replace(problem, timing=timing)


def _not_with_time(feature: str) -> str:
    keys = "`objective: makespan`, `deadline`, `timeline`, `start`, `during` or `at_start`"
    return f"{feature} are not supported together with {keys}"


def read_objective(written: Scalar, problem: Problem) -> tuple[Weights, ...]:
    try:
        ranks = read_ranks(written.text, _MEASURES)
    except ValueError as error:
        raise InputError(str(error), written.place) from None
    if len(ranks) > len(Weights._fields):
        raise InputError("with two measures, an objective has two ranks at most", written.place)
    if problem.soft_goals and not any(rank.get("cost") for rank in ranks):
        reason = "a missed soft goal counts as cost, so the objective needs `cost`"
        raise InputError(f"{reason}, as in `cost then makespan`", written.place)
    return tuple(Weights(rank.get("cost", 0), rank.get("makespan", 0)) for rank in ranks)


def read_time(written: Scalar, clock: Clock) -> Exact:
    """A number. With a clock, also a date, or a time of day, which means the next such time."""
    text = written.text.strip()
    try:
        if is_decimal(text):
            time = parse_decimal(text)
        elif clock.start is None:
            raise ValueError(f"expected a number, not {text!r}; for dates, give the file a `start`")
        else:
            elapsed = clock.elapsed(_moment(text, clock.start))
            time = simplest(Fraction(elapsed // timedelta(seconds=1), 60))
        if not 0 <= time <= MAX_TIME:
            raise ValueError(f"{text} is before the start" if time < 0 else f"{text} is too late")
        if time % FINEST_TIME:
            raise ValueError(f"{text} is finer than 0.001")
    except ValueError as error:
        raise InputError(str(error), written.place) from None
    return time


def _moment(text: str, start: datetime) -> datetime:
    if _TIME_OF_DAY.fullmatch(text):
        ahead = dates.read_time_of_day(text) - 60 * start.hour - start.minute
        return _in_zone(start.replace(tzinfo=None) + ahead % DAY_MINUTES * MINUTE, start, text)
    moment = dates.read_moment(text, None)
    if not isinstance(moment, datetime):
        raise ValueError(f"{text} has no time of day")
    return _in_zone(moment, start, text)


def _in_zone(moment: datetime, start: datetime, text: str) -> datetime:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=start.tzinfo)
        if is_skipped(moment) or is_repeated(moment):
            raise ValueError(f"the clocks skip {text} or show it twice; give its offset from UTC")
    elif start.tzinfo is None:
        raise ValueError(f"{text} has a time zone and `start` has none; set `timezone`")
    return moment


def _clock(settings: dict[str, Scalar]) -> Clock:
    start, zone = settings.get("start"), settings.get("timezone")
    if zone and zone.text not in available_timezones():
        raise InputError(unknown("time zone", zone.text, sorted(available_timezones())), zone.place)
    if start is None or start.text == "0":
        if zone:
            raise InputError("a time zone needs a `start`", zone.place)
        return Clock()
    try:
        first = dates.read_moment(start.text, None)
        first = first if isinstance(first, datetime) else datetime(*first.timetuple()[:3])
        if first.second or not 1900 < first.year < 7000:
            raise ValueError("it must be a whole minute, in a year from 1901 to 6999")
        if zone:
            here = first.replace(tzinfo=ZoneInfo(zone.text))
            first = _in_zone(first, here, start.text).astimezone(here.tzinfo)
    except ValueError as error:
        raise InputError(f"`start` is a date and a time: {error}", start.place) from None
    return Clock(first)
