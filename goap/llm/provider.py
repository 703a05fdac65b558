"""One call through litellm, with its defaults made safe and each way of failing named."""

from __future__ import annotations

import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from goap.llm.models import Prompt, Reply
from goap.llm.schemas import is_strict
from goap.model.errors import InputError, shorten

# Or the import fetches a price list, and reads a `.env` file from any parent folder.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm

litellm.suppress_debug_info = True

_THINKING_TOKENS = 8000
"""Reasoning models spend their allowance before they write anything."""
_LONGEST_REPLY = 200_000
_OPTIONAL = ("temperature", "response_format")
_NO_KEY = re.compile(r"api[_ ]?key|credentials", re.IGNORECASE)
_SECRET_OPTION = re.compile(r"key|token|secret|password|credential", re.IGNORECASE)
_NO_QUOTA = re.compile(r"insufficient_quota|exceeded your current quota|credit balance|billing")
_LOOKS_SECRET = re.compile(
    r"\bsk-[\w*-]{6,}|(?<=://)[^/\s@]+(?=@)|(?<=key=)[^&\s]+|(?<=Bearer )\S+"
)
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")


class Provider:
    def __init__(
        self,
        name: str,
        api_base: str | None,
        api_key: str | None,
        timeout: float,
        price: tuple[float, float] | None,
        options: dict[str, Any],
    ) -> None:
        if api_base and name.partition("/")[0] not in litellm.provider_list:
            name = f"openai/{name}"
        try:
            _, provider, *_ = litellm.get_llm_provider(name, api_base=api_base)
        except Exception:
            hint = "write PROVIDER/NAME, or give a local server's address with --api-base"
            raise InputError(f"litellm knows no provider for the model {name!r}; {hint}") from None
        self._name, self._api_key, self._timeout = name, api_key, timeout
        # A local server wants no key, but OpenAI's client will not start without one.
        if api_base and provider == "openai" and not os.environ.get("OPENAI_API_KEY"):
            api_key = api_key or "none"
        self._options = {"api_base": api_base, "api_key": api_key, "timeout": timeout} | options
        facts: Any = litellm.model_cost.get(name) or litellm.model_cost.get(name.partition("/")[2])
        self._headroom = _THINKING_TOKENS if (facts or {}).get("supports_reasoning") else 0
        self._price = price and (price[0] / 1e6, price[1] / 1e6)
        if price is None and facts and facts.get("input_cost_per_token") is not None:
            self._price = facts["input_cost_per_token"], facts.get("output_cost_per_token", 0)
        self._refused: set[str] = set()

    def estimate(self, prompt: Prompt) -> tuple[int, float | None]:
        return self._bill(prompt.tokens, self._max_tokens(prompt))

    def complete(self, prompt: Prompt) -> Reply:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                response = litellm.completion(**self._arguments(prompt))
            return self._read(prompt, response)
        except Exception as error:
            if not self._learn_what_is_refused(error):
                return self._failure(prompt, error)
        # Nothing was generated, so nothing was paid.
        return self.complete(prompt)

    def _max_tokens(self, prompt: Prompt) -> int:
        return int(self._options.get("max_tokens") or prompt.max_tokens + self._headroom)

    def _arguments(self, prompt: Prompt) -> dict[str, Any]:
        schema = {
            "name": prompt.purpose,
            "schema": prompt.schema,
            "strict": is_strict(prompt.schema),
        }
        optional = {
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        first, *rest = prompt.messages
        if "response_format" in self._refused:
            shape = f"Reply with one JSON object of this schema: {json.dumps(prompt.schema)}"
            first = first | {"content": f"{first['content']}\n\n{shape}"}
        return {
            "model": self._name,
            "messages": [_encodable(message) for message in (first, *rest)],
            "max_tokens": self._max_tokens(prompt),
            # Retries are made where budgets see them.
            "max_retries": 0,
            **{name: value for name, value in optional.items() if name not in self._refused},
            **self._options,
        }

    def _learn_what_is_refused(self, error: Exception) -> bool:
        """litellm's tables of what a model takes are wrong for local models, so it is tried."""
        if getattr(error, "status_code", None) not in (400, 422):
            return False
        text = str(error).replace("json_schema", "response_format")
        named = {name for name in _OPTIONAL if name in text} - self._refused
        self._refused |= named
        return bool(named)

    def _read(self, prompt: Prompt, response: Any) -> Reply:
        choice = response.choices[0] if response.choices else None
        text = (choice.message.content if choice else None) or ""
        if choice and not text and choice.message.tool_calls:
            text = choice.message.tool_calls[0].function.arguments or ""
        usage = getattr(response, "usage", None)
        # Unreported usage reads as none at all, and unknown is not free.
        tokens_in = max(getattr(usage, "prompt_tokens", 0) or 0, 0) or prompt.tokens
        tokens_out = max(getattr(usage, "completion_tokens", 0) or 0, 0) or len(text) // 3 + 1
        flaw = None
        if choice and choice.finish_reason == "length":
            flaw = "it was cut off at the limit of tokens; be brief"
        elif len(text) > _LONGEST_REPLY:
            text, flaw = "", "it is far too long"
        elif not text.strip():
            flaw = "it was empty, or a refusal"
        return Reply(text[:_LONGEST_REPLY], *self._bill(tokens_in, tokens_out), flaw)

    def _failure(self, prompt: Prompt, error: Exception) -> Reply:
        detail = shorten(" ".join(self._without_keys(str(error)).split()), 300)
        status = getattr(error, "status_code", None) or 500
        if isinstance(error, litellm.exceptions.Timeout):
            # It may have been answered, and billed, all the same.
            reason = f"{self._name} gave no answer within {self._timeout:g} s"
            return Reply("", *self.estimate(prompt), error=reason, retry_after=0)
        if status in (401, 403) or (status == 500 and _NO_KEY.search(detail)):
            return Reply(error=f"the key for {self._name} is missing or refused: {detail}")
        if _NO_QUOTA.search(str(error)):
            return Reply(error=f"the quota for {self._name} is spent: {detail}")
        may_pass = status in (408, 409, 429) or status >= 500
        wait = _retry_after(error) if may_pass else None
        return Reply(error=f"the call to {self._name} failed: {detail}", retry_after=wait)

    def _bill(self, tokens_in: int, tokens_out: int) -> tuple[int, float | None]:
        price = self._price
        money = tokens_in * price[0] + tokens_out * price[1] if price else None
        return tokens_in + tokens_out, money

    def _without_keys(self, text: str) -> str:
        keys = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
        keys += _secrets_in(self._options)
        for key in filter(None, [self._api_key, *(key for key in keys if len(key) >= 8)]):
            text = text.replace(key, "[secret]")
        return _LOOKS_SECRET.sub("[secret]", text)


def _secrets_in(options: dict[str, Any], are_headers: bool = False) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, dict):
            yield from _secrets_in(value, "headers" in str(name))
        elif isinstance(value, str) and (are_headers or _SECRET_OPTION.search(str(name))):
            yield from (value, value.rpartition(" ")[2])


def _encodable(message: dict[str, str]) -> dict[str, str]:
    return message | {"content": message["content"].encode(errors="replace").decode()}


def _retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or {}
    with suppress(TypeError, ValueError):
        return max(0.0, float(headers.get("retry-after")))  # type: ignore[arg-type]
    return 0
