"""Makes calls outside a run: within a budget, with retries, and keeping a list of them."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Mapping
from typing import Any

from goap.llm.models import HOW_TO_SET_UP, Model, Prompt, Reply
from goap.model.budgets import Budget
from goap.model.errors import InputError, ModelError

TRIES = 3
"""For a call that fails in a way that may pass."""
ATTEMPTS = 3
"""For a reply that will do."""
_LONGEST_WAIT_SECONDS = 60
_LOG = logging.getLogger("goap.llm")


def seconds_to_wait(reply: Reply, failures: int) -> float:
    return min(max(reply.retry_after or 0, 0.25 * 2.0**failures), _LONGEST_WAIT_SECONDS)


def total(calls: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    listed = list(calls)
    sums = {name: sum(its[name] or 0 for its in listed) for name in ("tokens", "money", "seconds")}
    is_priced = all(its["money"] is not None for its in listed)
    return {"calls": len(listed), **sums} | ({} if is_priced else {"money": None})


class Tab:
    def __init__(
        self, model: Model | None, budget: Budget | None, earlier: Iterable[Mapping[str, Any]] = ()
    ) -> None:
        self.model, self._budget = model, budget or Budget()
        self.calls = list(earlier)

    def call(self, prompt: Prompt) -> Reply:
        """Raises `ModelError`, and `InputError` if there is no model."""
        if self.model is None:
            raise InputError(f"this needs a language model: {HOW_TO_SET_UP}")
        for failures in range(1, TRIES + 1):
            self._afford(*self.model._estimate(prompt))
            started = time.monotonic()
            reply = self.model._complete(prompt)
            call = {"model": self.model.name, "purpose": prompt.purpose, **reply._asdict()}
            self.calls.append(call | {"seconds": round(time.monotonic() - started, 6)})
            _LOG.info("%s", self.calls[-1])
            if reply.error is None:
                return reply
            if reply.retry_after is None or failures == TRIES:
                break
            time.sleep(seconds_to_wait(reply, failures))
        raise ModelError(str(reply.error), is_limit=reply.retry_after is not None)

    def _afford(self, tokens: int, money: float | None) -> None:
        for name, wanted in ("tokens", tokens), ("money", money or 0), ("seconds", 0):
            limit = getattr(self._budget, name)
            needed = wanted + sum(call[name] or 0 for call in self.calls)
            if limit is not None and needed > limit:
                reason = f"the budget of {name} is {limit}, and the next call may take it to"
                raise ModelError(f"{reason} {round(needed, 6)}", is_limit=True)
