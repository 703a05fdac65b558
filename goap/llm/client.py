"""Makes calls outside a run: within a budget, with retries, and keeping a list of them."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

from goap.core.budgets import Budget
from goap.core.errors import InputError, ModelError
from goap.llm.failures import LONGEST_WAIT_SECONDS
from goap.llm.models import HOW_TO_SET_UP, Model, Prompt, Reply

_TRIES = 3
"""For a call that fails in a way that may pass."""
ATTEMPTS = 3
"""For a reply that will do."""
_LOG = logging.getLogger("goap.llm")


def seconds_to_wait(retry_after: float | None, failures: int) -> float | None:
    """`None` if the call is not to be tried again."""
    if retry_after is None or retry_after > LONGEST_WAIT_SECONDS or failures >= _TRIES:
        return None
    return max(retry_after, 0.25 * 2.0**failures)


def total(calls: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    listed = list(calls)
    sums = {
        name: sum(call[name] or 0 for call in listed) for name in ("tokens", "money", "seconds")
    }
    is_priced = all(call["money"] is not None for call in listed)
    return {"calls": len(listed), **sums} | ({} if is_priced else {"money": None})


class BudgetedClient:
    """Calls a model with retries, lists the calls, and makes none that could pass the budget."""

    def __init__(
        self, model: Model | None, budget: Budget | None, earlier: Iterable[Mapping[str, Any]] = ()
    ) -> None:
        self.model, self._budget = model, budget or Budget()
        self.calls = list(earlier)

    def call(self, prompt: Prompt) -> Reply:
        """Raises `ModelError`, and `InputError` if there is no model."""
        if self.model is None:
            raise InputError(f"this needs a language model: {HOW_TO_SET_UP}")
        self.model._prepare()
        failures, cut_off_at, started = 0, 0, time.monotonic()
        while True:
            left = self._left("tokens"), self._left("money")
            prompt = self.model._with_room(prompt, *left, cut_off_at)
            tokens, money = self.model._estimate(prompt)
            self._afford(tokens=tokens, money=money or 0, seconds=0)
            reply = self.model._complete(prompt)
            call = {"model": self.model.name, "purpose": prompt.purpose, **reply._asdict()}
            self.calls.append(call | {"seconds": round(time.monotonic() - started, 6)})
            _LOG.info("%s", self.calls[-1])
            # A wait counts among the seconds of the call that follows it.
            started = time.monotonic()
            if reply.cut_off_at:
                cut_off_at = reply.cut_off_at
            elif reply.error is None:
                return reply
            elif (wait := seconds_to_wait(reply.retry_after, failures := failures + 1)) is None:
                raise ModelError(reply.error, is_limit=reply.retry_after is not None)
            else:
                self._afford(f"{reply.error}; ", seconds=wait)
                time.sleep(wait)

    def _spent(self, name: str) -> float:
        return sum(call[name] or 0 for call in self.calls)

    def _left(self, name: str) -> float:
        limit: float | None = getattr(self._budget, name)
        return inf if limit is None else limit - self._spent(name)

    def _afford(self, cause: str = "", **wanted: float) -> None:
        for name, amount in wanted.items():
            if amount > self._left(name):
                limit, needed = getattr(self._budget, name), round(self._spent(name) + amount, 6)
                reason = f"the budget of {name} is {limit}, and the next call may take it to"
                raise ModelError(f"{cause}{reason} {needed}", is_limit=True)
