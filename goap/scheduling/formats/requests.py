"""Statements about a shop, such as `deadline SO-1 = Thursday` or `down saw = 09:00 to 11:00`."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from goap.core.amendments import PLACE, LooseningError
from goap.core.clock import DAY_MINUTES
from goap.core.errors import InputError, shorten, unknown
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_CALENDAR_YEARS, MAX_SHOP_MINUTES
from goap.core.numbers import Exact, format_number, parse_decimal, simplest
from goap.scheduling.formats.settings import parse_objective
from goap.scheduling.formats.times import Span, find_spans
from goap.scheduling.model.shop import Interval, Shop

TIMES = ("deadline", "due", "release")
EVERY = "*"
_STATEMENT = re.compile(
    r"\s*(deadline|due|release|weight|priority|down|objective)\b\s*+(.*)=\s*+([^=]+)",
    re.IGNORECASE,
)
_PRIORITY_FACTOR = 10
_FILLERS = re.compile(r"\b(?:from|to|until|at|on|by|the|of|in|this|t)\b|[\s,-]", re.IGNORECASE)


class ShopChange(NamedTuple):
    """One parsed statement about a shop."""

    kind: str
    subject: str
    value: str
    """With every date absolute."""
    numbers: tuple[Exact, ...] = ()
    """Minutes on the shop's clock, or a weight."""

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}".rstrip() + f" = {self.value}"


def read_change(shop: Shop, text: str, now: datetime | None = None) -> ShopChange:
    """Days such as `tomorrow` count from `now`, or else from the shop's start."""
    match = _STATEMENT.fullmatch(text)
    if match is None:
        raise InputError(f"`{shorten(text, 80)}` is not like `deadline ORDER = TIME`", PLACE)
    kind, subject, value = match[1].lower(), match[2].strip(), match[3].strip()
    names = {"down": [*shop.resources, EVERY], "objective": [""]}.get(kind) or list(shop.jobs)
    subject = subject if subject in names else subject.strip("'\"")
    if subject not in names:
        raise InputError(unknown("resource" if kind == "down" else "order", subject, names), PLACE)
    try:
        change = _change(shop, kind, subject, value, now)
    except (ValueError, OverflowError) as error:
        raise InputError(str(error), PLACE) from None
    job = shop.jobs.get(subject)
    if job and kind == "deadline" and job.deadline is not None and change.numbers[0] > job.deadline:
        reason = f"{subject} must be finished by {shop.clock.text(job.deadline)}"
        raise LooseningError(f"{reason}, and a request cannot lift that", PLACE)
    if job and kind == "release" and job.release > max(change.numbers[0], 0):
        reason = f"{subject} cannot start before {shop.clock.text(job.release)}"
        raise LooseningError(f"{reason}, and a request cannot lift that", PLACE)
    return change


def with_changes(shop: Shop, changes: list[ShopChange]) -> Shop:
    jobs, resources, objective = dict(shop.jobs), dict(shop.resources), shop.objective
    for kind, subject, value, numbers in changes:
        if kind == "objective":
            objective = parse_objective(value)
        elif kind == "down":
            for name in shop.resources if subject == EVERY else [subject]:
                downtime = (*resources[name].downtime, (int(numbers[0]), int(numbers[1])))
                resources[name] = resources[name]._replace(downtime=tuple(sorted(downtime)))
        elif kind == "deadline":
            limits = (jobs[subject].deadline, int(numbers[0]))
            jobs[subject] = jobs[subject]._replace(deadline=min(n for n in limits if n is not None))
        elif kind == "release":
            release = max(jobs[subject].release, int(numbers[0]))
            jobs[subject] = jobs[subject]._replace(release=release)
        elif kind == "due":
            jobs[subject] = jobs[subject]._replace(due=int(numbers[0]))
        else:
            jobs[subject] = jobs[subject]._replace(weight=numbers[0])
    return replace(
        shop, jobs=FrozenDict(jobs), resources=FrozenDict(resources), objective=objective
    )


def spans_in(shop: Shop, text: str, now: datetime | None) -> list[Span]:
    start = now or shop.clock.start
    return find_spans(text, start.replace(tzinfo=None), shop.date_order) if start else []


def minutes_of(shop: Shop, span: Span) -> Interval:
    return shop.clock.minute_on_the_wall(span.start), shop.clock.minute_on_the_wall(span.end)


def time_as_text(shop: Shop, minute: int) -> str:
    moment = shop.clock.moment(minute)
    return f"{moment:%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else str(moment)


def _change(shop: Shop, kind: str, subject: str, value: str, now: datetime | None) -> ShopChange:
    if kind == "objective":
        parse_objective(value)
        return ShopChange(kind, subject, value.lower())
    if kind == "priority":
        others = [job.weight for job in shop.jobs.values() if job.name != subject and job.weight]
        weights = {
            "high": max(others, default=1) * _PRIORITY_FACTOR,
            "low": simplest(Fraction(min(others, default=1), _PRIORITY_FACTOR)),
        }
        if value.lower() not in weights:
            raise ValueError(unknown("priority", value, weights))
        return ShopChange(kind, subject, value.lower(), (weights[value.lower()],))
    if kind == "weight":
        if not 0 <= (weight := parse_decimal(value)) <= 10**6:
            raise ValueError("a weight is from 0 to 1,000,000")
        return ShopChange(kind, subject, format_number(weight), (weight,))
    spans = _intervals(shop, value, now)
    if kind == "down":
        minutes: tuple[int, ...] = spans[0][0], spans[-1][1]
        if len(spans) > 2 or minutes[0] >= minutes[1]:
            raise ValueError(f"{value!r} is not one period, such as `TIME to TIME`")
    elif len(spans) == 1:
        minutes = (spans[0][0 if kind == "release" else 1],)
    else:
        raise ValueError(f"{value!r} is not one time")
    if minutes[-1] < 0 and kind != "due":
        raise ValueError(f"{value!r} is before the shop's start")
    furthest = MAX_CALENDAR_YEARS // 2 * 365 * DAY_MINUTES if shop.clock.start else MAX_SHOP_MINUTES
    if max(map(abs, minutes)) > furthest:
        raise ValueError(f"{value!r} is too far from the shop's start")
    return ShopChange(kind, subject, " to ".join(time_as_text(shop, n) for n in minutes), minutes)


def _intervals(shop: Shop, text: str, now: datetime | None) -> list[Interval]:
    if shop.clock.start is None:
        if not re.fullmatch(r"\d+(?:\s+to\s+\d+)?", text):
            raise ValueError(f"this shop has no `start`, so a time is a number, not {text!r}")
        return [(int(number),) * 2 for number in re.findall(r"\d+", text)]
    spans, rest = spans_in(shop, text, now), list(text)
    for start, end in (place for span in spans for place in span.places):
        rest[start:end] = " " * (end - start)
    if not spans or _FILLERS.sub("", "".join(rest)):
        raise ValueError(f"{text!r} is not a time such as 2027-01-07 14:00 or Thursday morning")
    return [minutes_of(shop, span) for span in spans]
