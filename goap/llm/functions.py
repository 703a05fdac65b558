"""A user's function as a language model."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from typing import Any

from goap.core.errors import InputError, shorten
from goap.core.loops import awaited
from goap.llm.models import CUT_OFF, LocalModel, Prompt, Reply, on_the_wire

_BYTES_PER_TOKEN = 3
_LONGEST_TOKEN = 8


class FunctionModel(LocalModel):
    """It gets the messages, and gives text, JSON's values, or a pydantic model. It may be async."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(getattr(function, "__name__", type(function).__name__))
        self._function = function
        try:
            signature = inspect.signature(function)
            self._takes = signature.parameters.keys() & {"schema", "temperature", "max_tokens"}
            signature.bind([], **dict.fromkeys(self._takes))
        except (TypeError, ValueError):
            raise InputError(
                f"as a model, {self.name} must take the messages, and may take `schema`, "
                "`temperature` and `max_tokens` by name"
            ) from None

    def _complete(self, prompt: Prompt) -> Reply:
        settings = prompt._asdict() | {"temperature": prompt.temperature or 0}
        try:
            answer = self._function(prompt.messages, **{n: settings[n] for n in self._takes})
            answer = awaited(answer) if inspect.isawaitable(answer) else answer
            if hasattr(answer, "model_dump_json"):
                answer = answer.model_dump(mode="json", by_alias=True)
            if prompt.purpose == "step" and isinstance(answer, dict):
                is_whole = answer.keys() == prompt.schema["properties"].keys()
                answer = answer if is_whole else on_the_wire(answer, prompt)
            text = answer if isinstance(answer, str) else json.dumps(answer)
        except Exception as error:
            return Reply(error=shorten(f"{self.name} failed with {type(error).__name__}: {error}"))
        # Nothing makes it keep to the limit, on which the budgets rest.
        tokens = prompt.tokens + min(len(text) // _BYTES_PER_TOKEN, prompt.max_tokens)
        most = _LONGEST_TOKEN * prompt.max_tokens
        return Reply(text[:most], tokens, None, CUT_OFF if len(text) > most else None)
