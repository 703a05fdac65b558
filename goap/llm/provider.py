"""One call through litellm, with its defaults made safe and each way of failing named."""

from __future__ import annotations

import json
import logging
import os
import re
import threading
import warnings
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from goap.core.errors import InputError, shorten
from goap.llm.adapting import LIMIT_NAMES, Adaptations
from goap.llm.failures import LONGEST_WAIT_SECONDS, ServerFailure
from goap.llm.keys import own_key, stray_key_warning, without_keys, without_sent_keys
from goap.llm.models import CUT_OFF, Prompt, Reply
from goap.llm.reasoning import answer_in, text_in, was_thinking
from goap.llm.schemas import is_strict

# Or litellm fetches a price list and a list of Anthropic's headers, and reads a `.env` file from
# any parent folder.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm

litellm.suppress_debug_info = True

_ROOM_TO_THINK, _MOST_ROOM_TO_THINK = 8000, 32_000
"""Tokens. Thinking models spend their allowance before they write anything."""
_LONGEST_REPLY = 200_000
_READ_ONLY = re.compile(r".*`ReadOnly` qualifier")
_LOG = logging.getLogger("goap.llm")
_LEARNING = threading.Lock()
"""Guards what providers remember. It is not their own, so that a `Model` can be pickled."""


class Provider:
    """A model at its server. Threads may share it: a call works from a copy of what is known."""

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
            _, provider, _, self._usual_base = litellm.get_llm_provider(name)
        except Exception:
            hint = "write PROVIDER/NAME, or give a local server's address with --api-base"
            raise InputError(f"litellm knows no provider for the model {name!r}; {hint}") from None
        self._name, self._timeout = name, timeout
        self._api_base = options.get("base_url") or options.get("api_base") or api_base
        api_key = options.get("api_key") or api_key or own_key(self._api_base)
        self._options: dict[str, Any] = {"api_base": api_base, "timeout": timeout, **options}
        self._options["api_key"] = api_key
        # A local server wants no key, but OpenAI's client will not start without one.
        self._is_keyless = (
            api_base and provider == "openai" and not (api_key or os.environ.get("OPENAI_API_KEY"))
        )
        self._limit_name = next((key for key in LIMIT_NAMES if options.get(key)), LIMIT_NAMES[0])
        facts: Any = litellm.model_cost.get(name) or litellm.model_cost.get(name.partition("/")[2])
        self._price = price and (price[0] / 1e6, price[1] / 1e6)
        if price is None and facts and facts.get("input_cost_per_token") is not None:
            self._price = facts["input_cost_per_token"], facts.get("output_cost_per_token", 0)
        self._room_to_think = _ROOM_TO_THINK if (facts or {}).get("supports_reasoning") else 0
        self._adaptations = Adaptations()
        self._warnings: set[str] = set()

    def with_room(self, prompt: Prompt, tokens: float, money: float, cut_off_at: int) -> Prompt:
        with _LEARNING:
            room = self._room_to_think = max(self._room_to_think, _room_after(cut_off_at))
        price_in, price_out = self._price or (0, 0)
        payable = (money - prompt.tokens * price_in) / price_out if price_out else inf
        # A run's budget must have something left.
        limit = min(tokens - prompt.tokens, payable) - 1
        # If no more is affordable than what failed, the budget is told what is needed.
        if limit >= max(prompt.max_tokens, cut_off_at + 1):
            room = int(min(room, limit - prompt.max_tokens))
        return prompt._replace(room_to_think=room)

    def estimate(self, prompt: Prompt) -> tuple[int, float | None]:
        return self._bill(prompt.tokens, self._adaptations.limit(self._as_limited(prompt)))

    def complete(self, prompt: Prompt) -> Reply:
        prompt, adaptations = self._as_limited(prompt), self._adaptations
        while True:
            arguments = self._arguments(prompt, adaptations)
            sent, received = list[object](), list[str]()
            watch = partial(self._watch, sent, received)
            try:
                response = _completion(arguments | {"logger_fn": watch}, sent, received)
                self._remember(adaptations)
                return self._read(prompt, response, adaptations, sent)
            except Exception as error:
                failure = _failure_of(error)
                if failure.is_out_of_tokens:
                    self._remember(adaptations)
                    return self._cut_off(prompt, adaptations)
                # Nothing was generated for a refused call, so nothing was paid.
                if further := adaptations.after(failure, prompt, arguments):
                    adaptations = further
                    continue
                # Changes that did not get a call past its refusal were wrong guesses.
                if failure.may_pass:
                    self._remember(adaptations)
                return self._failed(prompt, error, failure)

    def _as_limited(self, prompt: Prompt) -> Prompt:
        """A limit among the user's options is never raised."""
        limit = self._options.get(self._limit_name)
        return prompt._replace(max_tokens=int(limit), room_to_think=0) if limit else prompt

    def _arguments(self, prompt: Prompt, adaptations: Adaptations) -> dict[str, Any]:
        strict = is_strict(prompt.schema)
        schema = {"name": prompt.purpose, "schema": prompt.schema, "strict": strict}
        first, *rest = prompt.messages
        if "response_format" in adaptations.left_out:
            shape = f"Reply with one JSON object of this schema: {json.dumps(prompt.schema)}"
            first = first | {"content": f"{first['content']}\n\n{shape}"}
        arguments = {
            "model": self._name,
            "messages": [_encodable(message) for message in (first, *rest)],
            # Retries are made where budgets see them.
            "max_retries": 0,
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": schema},
            **self._options,
            **({} if prompt.temperature is None else {"temperature": prompt.temperature}),
            **({"api_key": "none"} if self._is_keyless else {}),
        }
        for name in (*adaptations.left_out, *LIMIT_NAMES, "logger_fn"):
            arguments.pop(name, None)
        limit_name = LIMIT_NAMES[LIMIT_NAMES.index(self._limit_name) ^ adaptations.renames_limit]
        return arguments | {limit_name: adaptations.limit(prompt)}

    def _watch(self, sent: list[object], received: list[str], details: dict[str, Any]) -> None:
        """litellm calls this before and after it sends. Only it knows which key it has picked."""
        if details.get("log_event_type") == "post_api_call":
            received.append(details["original_response"])
        headers = (details.get("additional_args") or {}).get("headers") or {}
        sent += [details.get("api_key"), *headers.values()]
        if self._api_base and not (self._options["api_key"] or self._is_keyless):
            self._warn(stray_key_warning(sent, self._api_base, self._usual_base))
        if users_own := self._options.get("logger_fn"):
            users_own(details)

    def _remember(self, adaptations: Adaptations) -> None:
        with _LEARNING:
            self._adaptations = self._adaptations.joined(adaptations)
        for name in sorted(adaptations.left_out & self._options.keys()):
            self._warn(f"{self._name} refuses the option {name!r}, so it is left out")
        if adaptations.most_out < (self._options.get(self._limit_name) or 0):
            self._warn(f"{self._name} refuses so great a {self._limit_name!r}, so it is lowered")

    def _warn(self, warning: str | None) -> None:
        with _LEARNING:
            if warning is None or warning in self._warnings:
                return
            self._warnings.add(warning)
        _LOG.warning("%s", warning)

    def _read(
        self, prompt: Prompt, response: Any, adaptations: Adaptations, sent: list[object]
    ) -> Reply:
        choice = response.choices[0] if response.choices else None
        message, ending = (choice.message, choice.finish_reason) if choice else (None, None)
        content, reasoning = getattr(message, "content", None) or "", _reasoning_in(message)
        if not content.strip() and (tool_calls := getattr(message, "tool_calls", None)):
            content = tool_calls[0].function.arguments or ""
        limit, usage = adaptations.limit(prompt), getattr(response, "usage", None)
        tokens_in, tokens_out, in_all = (
            max(getattr(usage, f"{part}_tokens", 0) or 0, 0)
            for part in ("prompt", "completion", "total")
        )
        # Gemini counts thinking only in the total.
        tokens_out = max(tokens_out, in_all - tokens_in if tokens_in else 0)
        # Some servers call any ending a stop.
        is_cut_off = ending == "length" or (tokens_out >= limit and not answer_in(content, ""))
        # Unreported usage reads as none at all, and unknown is not free.
        likely_out = limit if is_cut_off else (len(content) + len(reasoning)) // 3 + 1
        bill = self._bill(tokens_in or prompt.tokens, tokens_out or likely_out)
        if is_cut_off and was_thinking(content, reasoning, limit):
            return self._cut_off(prompt, adaptations)._replace(tokens=bill[0], money=bill[1])
        text = content if is_cut_off else answer_in(content, reasoning if ending == "stop" else "")
        flaw = None
        if is_cut_off:
            flaw = CUT_OFF
        elif len(text) > _LONGEST_REPLY:
            text, flaw = "", "it is far too long"
        elif not text:
            flaw = "it was empty, or a refusal"
        return Reply(without_sent_keys(text, self._options, sent)[:_LONGEST_REPLY], *bill, flaw)

    def _cut_off(self, prompt: Prompt, adaptations: Adaptations) -> Reply:
        """While it was thinking. Its text is dropped, so that no draft is taken for the answer."""
        limit = adaptations.limit(prompt)
        roomier = self._as_limited(prompt._replace(room_to_think=_room_after(limit)))
        cut_off_at = limit if adaptations.limit(roomier) > limit else None
        return Reply("", *self._bill(prompt.tokens, limit), CUT_OFF, cut_off_at=cut_off_at)

    def _failed(self, prompt: Prompt, error: Exception, failure: ServerFailure) -> Reply:
        detail = shorten(" ".join(without_keys(str(error), self._options).split()), 300)
        if isinstance(error, litellm.exceptions.Timeout):
            # It may have been answered, and billed, all the same.
            reason = f"{self._name} gave no answer within {self._timeout:g} s"
            return Reply("", *self.estimate(prompt), error=reason, retry_after=0)
        if failure.is_quota_spent:
            return Reply(error=f"the quota for {self._name} is spent: {detail}")
        if failure.is_about_the_key:
            return Reply(error=f"the key for {self._name} is missing or refused: {detail}")
        wait = (failure.wait() or 0) if failure.may_pass else None
        if wait and wait > LONGEST_WAIT_SECONDS:
            reason = f"{self._name} takes no call for another {wait:,.0f} s: {detail}"
            return Reply(error=reason, retry_after=wait)
        return Reply(error=f"the call to {self._name} failed: {detail}", retry_after=wait)

    def _bill(self, tokens_in: int, tokens_out: int) -> tuple[int, float | None]:
        price = self._price
        money = tokens_in * price[0] + tokens_out * price[1] if price else None
        return tokens_in + tokens_out, money


def _completion(arguments: dict[str, Any], sent: list[object], received: list[str]) -> Any:
    try:
        return _call_litellm(arguments, sent)
    except Exception:
        # litellm takes `content` as a list of blocks only from a server that it knows for Mistral.
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            body = json.loads(received[0])
            message = body["choices"][0]["message"]
            if isinstance(blocks := message["content"], list):
                message["content"] = text_in(blocks, "text")
                if thinking := text_in(blocks, "thinking"):
                    message["reasoning_content"] = thinking
                return litellm.ModelResponse(choices=body["choices"][:1], usage=body.get("usage"))
        raise


def _call_litellm(arguments: dict[str, Any], sent: list[object]) -> Any:
    try:
        return litellm.completion(**arguments)
    except Exception as error:
        if sent or not _READ_ONLY.search(str(error)):
            raise
    # pydantic warns as litellm first loads a provider. litellm has a filter for that, but pytest
    # and the like drop it and make warnings errors. So it is lent for this one call, which unlike
    # `catch_warnings` undoes nothing that another thread does meanwhile.
    filters: Any = warnings.filters
    filters.insert(0, lent := ("ignore", _READ_ONLY, UserWarning, None, 0))
    try:
        return litellm.completion(**arguments)
    finally:
        with suppress(ValueError):
            filters.remove(lent)


def _room_after(cut_off_at: int) -> int:
    if not cut_off_at:
        return 0
    return _ROOM_TO_THINK if cut_off_at < _ROOM_TO_THINK else _MOST_ROOM_TO_THINK


def _reasoning_in(message: Any) -> str:
    """Where litellm leaves it depends on the provider."""
    extras = getattr(message, "provider_specific_fields", None) or {}
    if extras.get("refusal") or getattr(message, "refusal", None):
        return ""
    fields = [getattr(message, name, None) for name in ("reasoning_content", "reasoning")]
    return next((text for text in (*fields, extras.get("reasoning")) if text), "")


def _failure_of(error: Exception) -> ServerFailure:
    headers = getattr(error, "litellm_response_headers", None) or {}
    # Older releases of litellm leave the body on the error that they replace.
    bodies = (getattr(each, "body", None) for each in (error.__context__, error))
    return ServerFailure(
        getattr(error, "status_code", None) or 500,
        f"{error} {next(filter(None, bodies), '')}",
        {name.lower(): value for name, value in headers.items()},
    )


def _encodable(message: dict[str, str]) -> dict[str, str]:
    return message | {"content": message["content"].encode(errors="replace").decode()}
