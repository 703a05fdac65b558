"""What a server's error says: whether waiting will help, and for how long."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import isfinite
from typing import NamedTuple

LONGEST_WAIT_SECONDS = 120
"""Enough for any limit per minute. A longer wait is for a person to decide on."""

_NO_KEY = re.compile(r"api[_ ]?key|credentials", re.IGNORECASE)
# Gemini names a delay of seconds even when the day's quota is spent, or is none at all.
_NONE_LEFT_TODAY = re.compile(r"\blimit: 0\b|PerDay|_per_day", re.IGNORECASE)
_NO_QUOTA = re.compile(
    r"insufficient[_ ](?:quota|credits|balance|funds)|credit[_ ]balance|key limit exceeded"
    r"|(?:spend|spending|usage|hard)[_ ]limit",
    re.IGNORECASE,
)
# These also come with limits that pass in seconds: in Gemini's stock sentence, in a link to
# upgrade, and in Groq's rolling day.
_LONG_PERIOD = re.compile(r"per[ -](?:day|month)|\bdaily\b|\bmonthly\b", re.IGNORECASE)
_PAYMENT = re.compile(r"exceeded your current quota|billing", re.IGNORECASE)
_SHORT_PERIOD = re.compile(r"per[ _-]?(?:min|sec)|/ ?min(?:ute)?\b|\b[RT]PM\b", re.IGNORECASE)
_TOO_LARGE = re.compile(r"request too large", re.IGNORECASE)
_OUT_OF_TOKENS = re.compile(r"max completion tokens reached|output limit was reached")
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?)(?![a-z])"
_UNIT_SECONDS = {
    "ms": 1e-3,
    "mil": 1e-3,
    "s": 1,
    "sec": 1,
    "m": 60,
    "min": 60,
    "h": 3600,
    "hou": 3600,
}
_STATED_WAIT = re.compile(
    rf"(?:(?:retry|try again) (?:in|after)|retry_?delay\W+|please wait) ?((?:{_SPAN} ?)+)",
    re.IGNORECASE,
)
_STATED_RESET = re.compile(r"x-ratelimit-reset\W+(\d+)", re.IGNORECASE)


class ServerFailure(NamedTuple):
    """An error from a server, or from litellm in its place."""

    status: int
    text: str
    """The message and the body, which may hold keys."""
    headers: Mapping[str, str]

    @property
    def is_about_the_key(self) -> bool:
        return self.status in (401, 403) or (self.status == 500 and bool(_NO_KEY.search(self.text)))

    @property
    def is_out_of_tokens(self) -> bool:
        """OpenAI and Groq report some replies that were cut off as bad requests."""
        return self.status == 400 and bool(_OUT_OF_TOKENS.search(self.text))

    @property
    def is_too_large(self) -> bool:
        """For a whole minute's allowance, so that waiting cannot help."""
        return bool(_TOO_LARGE.search(self.text))

    @property
    def is_quota_spent(self) -> bool:
        """A short wait, or a limit per minute, outweighs words such as "usage limit"."""
        if self.status == 402 or _NONE_LEFT_TODAY.search(self.text):
            return True
        wait = self.wait()
        if self.may_pass and wait is not None and wait <= LONGEST_WAIT_SECONDS:
            return False
        is_long = bool(_LONG_PERIOD.search(self.text))
        if not is_long and _SHORT_PERIOD.search(self.text):
            return False
        if _NO_QUOTA.search(self.text):
            return True
        if self.is_about_the_key or self.status >= 500 or self.is_too_large:
            return False
        return is_long or bool(_PAYMENT.search(self.text))

    @property
    def may_pass(self) -> bool:
        return (self.status in (408, 409, 429) or self.status >= 500) and not self.is_too_large

    def wait(self) -> float | None:
        """Seconds, if the server says: as it asks, or else until the limit that was hit resets."""
        asked = [self._retry_after()]
        asked += [_seconds(match[1]) for match in _STATED_WAIT.finditer(self.text)]
        waits = [wait for wait in asked if wait is not None] or self._resets()
        return max(0.0, *waits) if waits and all(map(isfinite, waits)) else None

    def _retry_after(self) -> float | None:
        with suppress(KeyError, ValueError):
            return float(self.headers["retry-after-ms"]) / 1000
        with suppress(KeyError, ValueError):
            return float(self.headers["retry-after"])
        with suppress(KeyError, ValueError):
            return parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time()
        return None

    def _resets(self) -> list[float]:
        if self.status != 429:
            return []
        resets = [
            _seconds(self.headers.get(f"x-ratelimit-reset-{unit}", ""))
            for unit in ("requests", "tokens")
            if self.headers.get(f"x-ratelimit-remaining-{unit}") == "0"
        ]
        # OpenRouter gives a moment in milliseconds, in a header or in the body.
        header = f"x-ratelimit-reset: {self.headers.get('x-ratelimit-reset')}"
        moments = map(float, _STATED_RESET.findall(f"{header} {self.text}"))
        return resets + [moment / 1000 - time.time() for moment in moments if moment > 1e12]


def _seconds(duration: str) -> float:
    """Of `20ms`, `9m38.016s` or `60 seconds`."""
    spans = re.findall(_SPAN, duration.lower())
    return sum(float(amount) * _UNIT_SECONDS[unit[:3]] for amount, unit in spans)
