"""`Model`, which calls a provider, and `ScriptedModel`, which stands in for it in tests."""

from __future__ import annotations

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from math import isfinite
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from goap.core.errors import InputError
from goap.core.extras import MissingExtraError, how_to_add

if TYPE_CHECKING:
    from goap.llm.provider import Provider

HOW_TO_SET_UP = (
    "name a model with "
    "--model, GOAP_MODEL or goap.Model: PROVIDER/NAME as litellm spells it, with that provider's "
    "key in the environment, or a local server's model with --api-base http://localhost:11434/v1"
)
NONE_OF_THESE = "none of these"
CUT_OFF = "it was cut off at the limit of tokens; be brief"
_CONNECTING = threading.Lock()

Purpose: TypeAlias = Literal["translate", "choose", "confirm", "state", "step", "review", "bridge"]
Message: TypeAlias = dict[str, str]


class Prompt(NamedTuple):
    """The messages of one call, with the schema and the size of the reply that is wanted."""

    purpose: Purpose
    messages: list[Message]
    schema: dict[str, Any]
    max_tokens: int
    """For the answer."""
    room_to_think: int = 0
    """Further tokens, for what a thinking model writes first."""
    temperature: float | None = None

    @property
    def tokens(self) -> int:
        """An estimate that errs high: text has about four bytes to a token."""
        return len(json.dumps(self[1:3], ensure_ascii=False).encode(errors="replace")) // 3


class Reply(NamedTuple):
    """What a call gave and cost. A provider's failure is a reply too, so that it can be logged."""

    text: str = ""
    tokens: int = 0
    money: float | None = 0
    """`None` if the model's price is not known."""
    flaw: str | None = None
    """Why the text cannot be used. The model may be told, and asked again."""
    error: str | None = None
    """Why there is no answer."""
    retry_after: float | None = None
    """With an error that may pass, the least seconds to wait."""
    cut_off_at: int | None = None
    """The limit of tokens at which it was still thinking, if a greater one may be tried."""


class Model:
    """A language model that litellm can reach. Making one imports and contacts nothing."""

    def __init__(
        self,
        name: str,
        *,
        api_base: str | None = None,
        api_key: str | None = None,
        timeout: float = 120,
        price: tuple[float, float] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """
        Args:
            name: `PROVIDER/NAME`. With `api_base`, a bare name means an OpenAI-style server.
            api_key: By default from `GOAP_API_KEY`, or else the provider's usual variable.
            timeout: Seconds for each call.
            price: Money for a million tokens in, and for a million out. By default from litellm.
            options: Further arguments of `litellm.completion`, such as `max_tokens`.
        """
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a model's name is text; {HOW_TO_SET_UP}")
        if not _is_amount(timeout) or timeout == 0:
            raise InputError(f"the timeout must be some seconds, not {timeout!r}")
        if price is not None and not (len(price) == 2 and all(map(_is_amount, price))):
            raise InputError("the price is two numbers: for a million tokens in, and out")
        if api_base and not api_base.startswith(("http://", "https://")):
            raise InputError("the API base is a URL that starts with http:// or https://")
        self.name = name
        self._settings = api_base or None, api_key, timeout, price, dict(options or {})
        self._provider: Provider | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    def _address(self) -> dict[str, Any] | None:
        """The arguments with which to reach it again, unless they might hold a key."""
        api_base, _, timeout, price, options = self._settings
        if options or any(mark in (api_base or "") for mark in "@?"):
            return None
        return {"name": self.name, "api_base": api_base, "timeout": timeout, "price": price}

    def _sibling(self, name: str) -> Model:
        """The model that a step names. A bare name is another on the same server."""
        api_base, api_key, timeout, _, _ = self._settings
        if name == self.name:
            return self
        if "/" in name:
            return Model(name, timeout=timeout)
        return Model(name, api_base=api_base, api_key=api_key, timeout=timeout)

    def _prepare(self) -> None:
        """Raises `InputError` now, if it is going to."""
        self._connect()

    def _with_room(self, prompt: Prompt, tokens: float, money: float, cut_off_at: int) -> Prompt:
        """With the room that it needs to think, or as much as the `tokens` and `money` left allow.

        Args:
            cut_off_at: A limit that has proved too low, or 0.
        """
        return self._connect().with_room(prompt, tokens, money, cut_off_at)

    def _estimate(self, prompt: Prompt) -> tuple[int, float | None]:
        """The most tokens and money that the call should take."""
        return self._connect().estimate(prompt)

    def _complete(self, prompt: Prompt) -> Reply:
        return self._connect().complete(prompt)

    def _connect(self) -> Provider:
        with _CONNECTING:
            if self._provider is None:
                if find_spec("litellm") is None:
                    raise MissingExtraError(f"a language model needs litellm; {how_to_add('llm')}")
                from goap.llm.provider import Provider

                self._provider = Provider(self.name, *self._settings)
            return self._provider


ModelLike: TypeAlias = Model | str | Callable[..., Any]


class LocalModel(Model):
    """One that is reached without litellm. It also stands in for any model that a step names."""

    def _address(self) -> None:
        return None

    def _sibling(self, name: str) -> Model:
        return self

    def _prepare(self) -> None:
        pass

    def _with_room(self, prompt: Prompt, tokens: float, money: float, cut_off_at: int) -> Prompt:
        return prompt

    def _estimate(self, prompt: Prompt) -> tuple[int, float | None]:
        return prompt.tokens + prompt.max_tokens, 0


class ScriptedModel(LocalModel):
    """Gives these replies in turn, which are checked like any model's. It needs no extra.

    A clause of a request takes a statement, a list of them, `{"question": ...}` or
    `{"cannot": ...}`. An open step takes its output or `{"tool": ..., "arguments": {...}}`, and a
    review `{"critique": ..., "score": ...}`. A gap takes a list of steps. An exception is a call
    that fails. `prompts` has the text of each call that took a reply.
    """

    def __init__(self, *replies: Any) -> None:
        super().__init__("scripted")
        self._replies = deque(replies)
        self.prompts: list[str] = []

    def _complete(self, prompt: Prompt) -> Reply:
        fields = prompt.schema["properties"]
        # Calls that only narrow down or double-check are not the script's business.
        if prompt.purpose == "translate":
            return Reply(json.dumps({"english": prompt.messages[-1]["content"]}))
        if prompt.purpose == "choose":
            return Reply(json.dumps({"means": NONE_OF_THESE}))
        if prompt.purpose == "confirm":
            options = [option for option in fields["means"]["enum"] if option != NONE_OF_THESE]
            return Reply(json.dumps({"means": options[-1]}))
        self.prompts.append("\n\n".join(message["content"] for message in prompt.messages))
        if not self._replies:
            return Reply(error="the script has no more replies")
        reply = self._replies.popleft()
        if isinstance(reply, BaseException):
            return Reply(error=f"{type(reply).__name__}: {reply}")
        text = json.dumps(on_the_wire(reply, prompt), default=str)
        return Reply(text, prompt.tokens + len(text) // 3)


def on_the_wire(reply: Any, prompt: Prompt) -> Any:
    """A bare answer, in the form that the prompt asks for."""
    if prompt.purpose == "state":
        statements = [reply] if isinstance(reply, str) else reply
        return {"answer": reply if isinstance(reply, dict) else {"statements": statements}}
    if prompt.purpose == "bridge":
        return {"steps": reply}
    if prompt.purpose == "step":
        is_call = isinstance(reply, dict) and reply.keys() == {"tool", "arguments"}
        act = reply if is_call else {"output": reply}
        return {"thought": "", "act": act} if "act" in prompt.schema["properties"] else act
    return reply


def resolve_model(model: ModelLike | None) -> Model | None:
    if isinstance(model, Model):
        return model
    if callable(model):
        from goap.llm.functions import FunctionModel

        return FunctionModel(model)
    name = os.environ.get("GOAP_MODEL") if model is None else model
    return Model(name, api_base=os.environ.get("GOAP_API_BASE")) if name else None


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and isfinite(value) and value >= 0
