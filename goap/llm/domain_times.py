"""The part of a request about a domain that is about time: a deadline, or what to minimise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta

from goap.core.errors import InputError
from goap.core.numbers import format_number
from goap.llm.clauses import RequestClause
from goap.llm.grammar import Statement
from goap.llm.mentions import Mention
from goap.planning.formats.requests import Wish
from goap.planning.model.problem import Timing
from goap.scheduling.formats.times import find_spans, lacks_a_day

SYNTAX = """
deadline: TIME: the plan must be over by then.
objective: makespan, to be over as soon as possible; or cost; or one `then` the other."""
_LEAD = r"(?:please |(?:it|we|this|all|everything|i) |(?:must|should|needs? to|has to|have to) )*"
_OVER = rf"{_LEAD}(?:be |have it )?(?:all )?(?:(?:done|finish(?:ed)?|over|completed?) )?"
_SIGNS = {
    "deadline": rf"{_OVER}(?:by|before|no later than|within|(?:the )?deadline(?: is)?)"
    r"(?: time| minutes?)?",
    "objective: makespan": rf"{_OVER}as (?:soon|fast|quickly|early) as (?:possible|you can)"
    rf"|{_OVER}asap|minimi[sz]e (?:the )?makespan",
    "objective: cost": rf"{_OVER}as cheaply as (?:possible|you can)|minimi[sz]e (?:the )?cost",
}


class TimeGrammar:
    """Reads and words the statements `deadline:` and `objective:`."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing

    def times_in(self, text: str) -> Iterator[Mention]:
        """A time of day is the next such time after the domain's start. A bare day is its end."""
        if (start := self._timing.clock.start) is None:
            return
        wall = start.replace(tzinfo=None)
        try:
            spans = find_spans(text, wall, None)
        except (ValueError, OverflowError) as error:
            raise InputError(f"in the request, {error}") from None
        for span in spans:
            is_past = span.end < wall and lacks_a_day(text)
            minute = self._timing.clock.minute_on_the_wall(span.end + timedelta(days=is_past))
            yield from (Mention("time", (str(minute),), *place) for place in span.places)

    def statement(self, wish: Wish) -> Statement:
        if wish.deadline is None:
            words = f"minimise {', then '.join(map(str, wish.objective))}"
            words = words.replace("makespan", "the time until all is done (makespan)")
            return Statement(str(wish), words, words, frozenset(re.findall(r"[\d.]+", words)), wish)
        at = "" if self._timing.clock.start else "time "
        words = f"be done by {at}{self._timing.text(wish.deadline)}"
        return Statement(str(wish), words, words, frozenset([format_number(wish.deadline)]), wish)

    def said_by(self, clause: RequestClause) -> str | None:
        """The statement, if the clause's own words are that and nothing else."""
        rest = " ".join(re.findall(r"[a-z]+", clause.rest.lower()))
        said = next((text for text, sign in _SIGNS.items() if re.fullmatch(sign, rest)), None)
        if said != "deadline":
            return None if clause.mentions else said
        # With dates, `by six` is an hour of the day, and which one is for a model to say.
        is_a_count = self._timing.clock.start is None or rest.endswith("within minutes")
        terms = clause.terms("number" if is_a_count else "time")
        is_alone = len({mention.terms for mention in clause.mentions}) == 1
        return f"deadline: {terms[0]}" if terms and is_alone else None
