"""Requests about a shop."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import permutations
from typing import Any

from goap.core.clock import DAY_MINUTES
from goap.core.errors import InputError
from goap.core.numbers import format_number
from goap.llm.briefings import some
from goap.llm.clauses import RequestClause
from goap.llm.english import cues_of
from goap.llm.grammar import MISPLACED_NOW, Example, RequestGrammar, Statement, merged_words
from goap.llm.mentions import Lexicon, Mention
from goap.scheduling.formats.requests import (
    EVERY,
    TIMES,
    ShopChange,
    minutes_of,
    read_change,
    spans_in,
)
from goap.scheduling.formats.requests import time_as_text as as_text
from goap.scheduling.formats.settings import parse_objective
from goap.scheduling.formats.times import lacks_a_day
from goap.scheduling.model.shop import MEASURES, Shop

_SYNTAX = """A statement is one of:
deadline ORDER = TIME: it must be finished by then.
due ORDER = TIME: it should be, if possible.
release ORDER = TIME: it cannot start before then.
priority ORDER = high, or low
weight ORDER = NUMBER: how much its lateness counts.
down RESOURCE = TIME to TIME, or = a day or part of one; * stands for every resource.
objective = MEASURE, or MEASURE then MEASURE. The measures are makespan (finish everything early), \
tardiness (minutes late), late_orders (how many), flow_time, changeover_time and earliness."""
_DATES = """Do not work out dates. Write a TIME in English as the request has it, such as \
Thursday, next Monday 14:00, tomorrow morning, in 3 days or 2027-01-07. A bare day is all of it."""
_VERBS = {
    "deadline": "must be finished by",
    "due": "should be finished, if possible, by",
    "release": "cannot start before",
}
_MEASURES = {
    "makespan": "the time until everything is finished (makespan)",
    "tardiness": "lateness (tardiness)",
    "late_orders": "the number of late orders",
    "flow_time": "flow time",
    "changeover_time": "changeover time",
    "earliness": "earliness",
}
_SIGNS = {
    "deadline": r"(?:must|has to|needs to)\b(?!.*\b(?:start|begin)).*\b(?:by|before)|deadline",
    "due": r"due|ideally|if possible|preferably",
    "release": r"releas\w+|(?:cannot|not|can.t) (?:start|begin) (?:before|until)",
    "high": r"urgent|rush|(?:top|high|highest) priority|prioriti[sz]e",
    "low": r"(?:low|lowest) priority",
    "weight": r"weight",
    "down": r"down|broken|maintenance|unavailable|out of (?:service|order)|closed|offline",
    "makespan": r"makespan",
    "tardiness": r"tardiness|lateness",
    "late_orders": r"late orders",
    "flow_time": r"flow.time",
    "changeover_time": r"changeovers?|set.?ups?",
    "earliness": r"earliness",
}
_QUALIFIERS = r"\b(?:if|unless|except|after|max|less|least|longer|daily|weekly|each|every\b)"
_OPEN_ENDED = r"\b(?:from|since|starting)\b(?!.*\b(?:to|until|till|for)\b)"
_MOST_LISTED = 30


class ShopGrammar(RequestGrammar):
    """The statements about a shop: dates, priorities, downtime and the objective."""

    def __init__(self, shop: Shop, words: Mapping[str, Any], now: datetime | None) -> None:
        self.words = merged_words(words, {}, {*shop.jobs, *shop.resources})
        if now is not None and not (shop.clock.start and isinstance(now, datetime)):
            raise InputError(MISPLACED_NOW)
        if now and now.tzinfo and shop.clock.zone:
            now = now.astimezone(shop.clock.zone)
        self._shop, self._now = shop, now
        self.lexicon = Lexicon(dict.fromkeys([*shop.jobs, *shop.resources]), self.words)
        self._today = shop.clock.minute_on_the_wall(now.replace(tzinfo=None)) if now else 0

    def times_in(self, text: str) -> Iterator[Mention]:
        try:
            spans = spans_in(self._shop, text, self._now)
        except (ValueError, OverflowError) as error:
            raise InputError(f"in the request, {error}") from None
        for span in spans:
            terms = tuple(map(self._term, minutes_of(self._shop, span)))
            yield from (Mention("time", terms, start, end) for start, end in span.places)

    def show(self, term: str) -> str:
        return self._moment(int(term[1:])) if re.fullmatch(r"@-?\d+", term) else term

    def read(self, text: str) -> Statement:
        change = read_change(self._shop, text, self._now)
        kind, subject, value, numbers = change
        terms = {subject} - {"", EVERY}
        if kind in (*TIMES, "down"):
            terms.update(self._term(int(number)) for number in numbers)
        times = [self._moment(int(number)) for number in numbers] if kind != "weight" else []
        times[-1:] = [self._end(int(numbers[-1]))] if kind in ("deadline", "due", "down") else times
        if kind == "objective":
            words = "minimise " + ", then ".join(
                " plus ".join(
                    ("" if w == 1 else f"{format_number(w)} x ") + _MEASURES[m]
                    for m, w in rank.items()
                )
                for rank in parse_objective(value)
            )
            terms.update(re.findall(r"\d+(?:\.\d+)?", value))
        elif kind == "down":
            what = "everything" if subject == EVERY else subject
            words = f"{what} is down from {times[0]} to {times[1]}"
        elif kind in TIMES:
            words = f"{subject} {_VERBS[kind]} {times[0]}"
        elif kind == "priority":
            words = f"{subject} has {value} priority"
        else:
            terms.add(value)
            words = f"{subject} has weight {value}"
        weight = f" (weight {format_number(numbers[0])})" if kind == "priority" else ""
        return Statement(str(change), words, words + weight, frozenset(terms), change)

    def candidates(self, clause: RequestClause) -> Iterator[str]:
        shop, named = self._shop, clause.terms("object")
        spans = [mention.terms for mention in clause.times]
        if shop.clock.start is None:
            spans = [(number, number) for number in clause.terms("number") if number.isdigit()]
        times = [[as_text(shop, int(term.lstrip("@"))) for term in span] for span in spans]
        for name in (name for name in named if name in shop.jobs):
            for start, end in times:
                by = start if re.search(r"\bbefore\b", clause.rest) else end
                yield f"deadline {name} = {by}"
                yield f"due {name} = {by}"
                yield f"release {name} = {start}"
            yield from (f"priority {name} = {level}" for level in ("high", "low"))
            yield from (f"weight {name} = {number}" for number in clause.terms("number"))
        if times:
            first_time = min((mention.start for mention in clause.times), default=0)
            until = re.search(r"\b(?:until|till|through)\b", clause.rest)
            is_open = until and (until.start() < first_time or not first_time)
            first = as_text(shop, self._today) if is_open and len(set(spans)) == 1 else times[0][0]
            for name in [name for name in named if name in shop.resources] or [EVERY]:
                yield f"down {name} = {first} to {times[-1][1]}"
        yield from (f"objective = {measure}" for measure in MEASURES)
        if len(signs := [measure for measure in MEASURES if measure in _signs_in(clause.rest)]) > 1:
            yield from (f"objective = {' then '.join(order)}" for order in permutations(signs))

    def examples(self) -> list[Example]:
        shop = self._shop
        order, later = list(shop.jobs)[-1], as_text(shop, self._today + 40 * DAY_MINUTES)
        texts = [f"priority {order} = high", f"due {order} = {later}", "objective = flow_time"]
        for name in list(shop.resources)[-1:]:
            texts.append(f"down {name} = {as_text(shop, self._today)} to {later}")
        return [Example(f"please note: {it.words}", it) for it in map(self.read, texts)]

    def briefing(self, clause: RequestClause) -> str:
        shop, named = self._shop, clause.named_so_far
        labels = {name: f"{name} ({job.product})" for name, job in shop.jobs.items()}
        orders = ", ".join(some(labels, named, _MOST_LISTED))
        resources = ", ".join(some({name: name for name in shop.resources}, named, _MOST_LISTED))
        dates = f"It is now {self._moment(self._today)}. {_DATES}"
        time = dates if shop.clock.start else "A TIME is a number."
        return f"Orders: {orders}\nResources: {resources}\n\n{_SYNTAX}\n{time}"

    def implied(self, clause: RequestClause) -> set[str]:
        """The present, and the orders for a product that the clause names."""
        products = Lexicon({job.product for job in self._shop.jobs.values()}, {})
        named = {term for mention in products.objects_in(clause.rest) for term in mention.terms}
        orders = {name for name, job in self._shop.jobs.items() if job.product in named}
        return {self._term(self._today), *orders, *self.lexicon.series_in(clause.rest)}

    def is_borne_out(
        self, clause: RequestClause, statement: Statement, wholly: bool = False
    ) -> bool:
        change: ShopChange = statement.meaning
        sign = change.value if change.kind in ("priority", "objective") else change.kind
        rest = clause.rest
        cues, words = cues_of(re.sub(_SIGNS.get(sign, "$^"), " ", rest.lower()), False)
        has_one_time = len({mention.terms for mention in clause.times}) <= 1
        return bool(
            (change.subject != EVERY or re.search(r"shop|plant|factory|every|all", rest))
            and not cues & {"not", "or"}
            and not re.search(_QUALIFIERS, rest.lower().replace("if possible", ""))
            and (has_one_time or re.search(r"\b(?:to|until|between)\b", rest))
            and not re.search(_OPEN_ENDED, clause.english.lower())
            and len(words) <= (1 if wholly else 3)
            and _signs_in(rest) == {sign}
            and statement.text in map(self._spelt, self.candidates(clause))
        )

    def are_alike(self, some: list[Statement], others: list[Statement]) -> bool:
        return {statement.words for statement in some} == {statement.words for statement in others}

    def question_about(self, clause: RequestClause) -> str | None:
        had_time = any(mention.kind == "time" for mention in clause.earlier)
        if clause.times and had_time and lacks_a_day(clause.english):
            return f"which day is meant in {clause.text!r}?"
        return None

    def clash_in(self, statements: list[Statement]) -> str | None:
        seen: dict[tuple[str, str], Statement] = {}
        for statement in statements:
            kind, subject, *_ = statement.meaning
            other = seen.setdefault((kind.replace("priority", "weight"), subject), statement)
            if other.text != statement.text and kind not in ("down", "deadline", "release"):
                hint = " To rank them, say `A then B`." if kind == "objective" else ""
                return f"which is meant: {other.words}, or {statement.words}?{hint}"
        return None

    def closing(self, statements: list[Statement]) -> list[str]:
        changes: list[ShopChange] = [statement.meaning for statement in statements]
        asked = [parse_objective(change.value) for change in changes if change.kind == "objective"]
        measures = {name for rank in (asked or [self._shop.objective])[-1] for name in rank}
        is_soft = any(change.kind in ("due", "priority", "weight") for change in changes)
        counted = {"tardiness", "late_orders"}
        if all(change.kind not in ("priority", "weight") for change in changes):
            counted.add("earliness")
        if is_soft and not measures & counted:
            objective = min(measures)
            return [f"due dates and priorities may not count while the objective is {objective}"]
        return []

    def _spelt(self, text: str) -> str | None:
        try:
            return self.read(text).text
        except InputError:
            return None

    def _term(self, minute: int) -> str:
        return f"@{minute}" if self._shop.clock.start else str(minute)

    def _end(self, minute: int) -> str:
        """Friday 00:00 would be misread by someone who said Thursday."""
        if self._moment(minute).endswith(" 00:00"):
            return f"the end of {self._moment(minute - 1).rpartition(' ')[0]}"
        return self._moment(minute)

    def _moment(self, minute: int) -> str:
        moment = self._shop.clock.moment(minute)
        if not isinstance(moment, datetime):
            return str(moment)
        return f"{moment:%A %Y-%m-%d %H:%M}"


def _signs_in(text: str) -> set[str]:
    return {
        sign for sign, pattern in _SIGNS.items() if re.search(rf"\b(?:{pattern})\b", text.lower())
    }
