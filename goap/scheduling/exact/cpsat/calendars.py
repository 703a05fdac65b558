"""Working time up to a horizon, as domains of the start of some work."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from goap.core.ndarrays import Ints
from goap.scheduling.exact.cpsat import cp_model


class Calendars:
    """Says how long work lasts on the clock. That is its *span*: its minutes and its pauses."""

    def __init__(self, model: Any, windows: list[Ints], horizon: int) -> None:
        self._model, self._horizon = model, horizon
        self._windows = [rows[rows[:, 0] < horizon].clip(0, horizon) for rows in windows]
        self._starts: dict[tuple[int, int], dict[int, Any]] = {}

    def span(self, calendar: int, start: Any, minutes: int, when: Any, pausable: bool) -> Any:
        """If `when`, the work starts in a window, and this expression is its span.

        Shifts repeat, so there are few spans, and each gets a Boolean and a domain of starts.
        """
        if not (calendar and minutes):
            return minutes
        if (calendar, minutes) not in self._starts:
            self._starts[calendar, minutes] = self._starts_by_span(calendar, minutes)
        model, literals, pauses = self._model, [], []
        for span, starts in self._starts[calendar, minutes].items():
            if pausable or span == minutes:
                literals.append(literal := model.new_bool_var(""))
                model.add_linear_expression_in_domain(start, starts).only_enforce_if(literal)
                pauses.append((span - minutes) * literal)
        model.add_exactly_one([~when, *literals])
        return minutes + sum(pauses)

    def fixed_span(self, calendar: int, start: int, minutes: int) -> int:
        """Running work may start while it is closed. What does not fit ends past the horizon."""
        if not (calendar and minutes):
            return minutes
        for opens, closes in self._windows[calendar].clip(start).tolist():
            if minutes <= closes - opens:
                return int(opens + minutes - start)
            minutes -= closes - opens
        return max(start, self._horizon) + minutes - start

    def edges(self, calendar: int) -> Ints:
        """The times at which it opens and closes, in turn."""
        return self._windows[calendar].ravel()

    def _starts_by_span(self, calendar: int, minutes: int) -> dict[int, Any]:
        opens, closes = self._windows[calendar].T
        worked = np.concatenate([[0], (closes - opens).cumsum()])

        def on_the_clock(working_minutes: Ints) -> Ints:
            window = worked.searchsorted(working_minutes, "right") - 1
            times: Ints = opens[window] + working_minutes - worked[window]
            return times

        # The span changes only where the first or the last minute passes into another window.
        cuts = np.union1d(worked, worked - minutes + 1)
        cuts = cuts[(cuts >= 0) & (cuts <= worked[-1] - minutes + 1)]
        firsts = on_the_clock(cuts[:-1])
        spans = on_the_clock(cuts[:-1] + minutes - 1) + 1 - firsts
        ranges = defaultdict(list)
        for span, *pair in np.column_stack([spans, firsts, firsts + np.diff(cuts) - 1]).tolist():
            ranges[span].append(pair)
        return {span: cp_model.Domain.from_intervals(pairs) for span, pairs in ranges.items()}
