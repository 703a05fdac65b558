"""What a server takes, as learned from its refusals. litellm's tables do not know local models."""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

from goap.llm.failures import ServerFailure
from goap.llm.models import Prompt

LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_TUNING = (
    *("temperature", "seed", "top_p", "top_k", "min_p", "logit_bias", "logprobs", "top_logprobs"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
    *("reasoning_effort", "verbosity"),
)
_DISPENSABLE = {name: rf"\b{name.replace('_', '_?')}\b" for name in _TUNING}
_DISPENSABLE["stop"] = r"\bstop(?:_?sequences?)?\b"
_DISPENSABLE["response_format"] = (
    r"response[_ ]?(?:format|schema|mime)|json[_ ](?:schema|mode)|structured output|output_format"
)
"""How errors name the parameters that a call can do without. A reply is checked in any case."""
_LIMIT = re.compile(r"max_?(?:completion_|new_|output_?)?tokens", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"unsupported|not support", re.IGNORECASE)
_TOO_MANY = re.compile(
    r"too (?:large|high|big|long)|exceed|context (?:length|window)|at most|less than|range"
    r"|[<>]=? \d|fewer",
    re.IGNORECASE,
)
_MOST_IN_ALL = re.compile(r"(?:context length (?:is|of)|\(TPM\): Limit) (\d+)")
_MOST_OUT = re.compile(r"(?:at most|less than or equal to|only afford|\d >|<=|\[1,)\W{0,3}(\d+)")


class Adaptations(NamedTuple):
    """How calls to one server differ from the usual."""

    left_out: frozenset[str] = frozenset()
    renames_limit: bool = False
    """Whether the limit of tokens goes by the other of its two names."""
    most_out: float = inf
    most_in_all: float = inf
    """Tokens of the prompt and the reply together."""

    def limit(self, prompt: Prompt) -> int:
        # The prompt's size is an estimate that errs high, so it only takes room from thinking.
        fitting = max(self.most_in_all - prompt.tokens, prompt.max_tokens)
        return int(min(prompt.max_tokens + prompt.room_to_think, fitting, self.most_out))

    def joined(self, other: Adaptations) -> Adaptations:
        return Adaptations(
            self.left_out | other.left_out,
            self.renames_limit or other.renames_limit,
            min(self.most_out, other.most_out),
            min(self.most_in_all, other.most_in_all),
        )

    def after(
        self, failure: ServerFailure, prompt: Prompt, sent: Mapping[str, Any]
    ) -> Adaptations | None:
        """One change that may get past a refusal. Each can be made only once, or lowers a limit."""
        text, limit = failure.text, self.limit(prompt)
        is_refusal = failure.status in (400, 402, 413, 422) or failure.is_too_large
        if not is_refusal and not (failure.status in (500, 501) and _UNSUPPORTED.search(text)):
            return None
        is_about_size = _LIMIT.search(text) or _MOST_IN_ALL.search(text) or failure.is_too_large
        if is_about_size and _TOO_MANY.search(text):
            stated = [self._replace(most_in_all=int(n)) for n in _MOST_IN_ALL.findall(text)]
            stated += [self._replace(most_out=int(n)) for n in _MOST_OUT.findall(text)]
            halved = self._replace(most_out=max(limit // 2, prompt.max_tokens))
            return next((way for way in (*stated, halved) if 0 < way.limit(prompt) < limit), None)
        ways = [
            (match.start(), self._replace(left_out=self.left_out | {name}))
            for name, pattern in _DISPENSABLE.items()
            if name in sent and (match := re.search(pattern, text, re.IGNORECASE))
        ]
        # The limit is never left out, since the budgets rest on it.
        if not self.renames_limit and (match := _LIMIT.search(text)):
            ways.append((match.start(), self._replace(renames_limit=True)))
        return min(ways, key=lambda way: way[0])[1] if ways else None
