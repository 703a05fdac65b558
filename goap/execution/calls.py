"""Calls users' functions, sync or async, and turns whatever happens into an outcome."""

from __future__ import annotations

import asyncio
import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, get_type_hints

from pydantic import BaseModel, PydanticUserError, SecretStr, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from goap.execution import handlers
from goap.execution.binding import Function, python_name
from goap.execution.events import Event
from goap.execution.handlers import Context
from goap.model.errors import InputError, shorten

_KINDS = {
    handlers.TransientError: "transient",
    handlers.BadArgumentsError: "bad_arguments",
    handlers.UnavailableError: "unavailable",
    handlers.RefusedError: "refused",
    handlers.ManualError: "manual",
}
_LONGEST_MESSAGE = 2000
_LOOP_LOCK = threading.Lock()
_LARGEST_OUTPUT_BYTES = 2**20


def outcome_of(
    function: Function,
    inputs: Mapping[str, Any],
    context: Context,
    transient: tuple[type[Exception], ...] = (),
    timeout: float | None = None,
) -> Event:
    """Has `output` and `secret`; or else `kind` and `message`."""
    try:
        arguments = arguments_for(function, inputs, context)
    except (ValueError, TypeError, ArithmeticError) as error:
        return {"kind": "bad_arguments", "message": shorten(describe(error), _LONGEST_MESSAGE)}
    try:
        value = call(lambda: function(**arguments), timeout)
        # The step has happened by now, so a bad output is an unknown error, and goes to a person.
        adapter = _signature(function)[2].get("return")
        outcome = encode_output(adapter.validate_python(value) if adapter else value)
    except _OutOfTimeError:
        note = "" if inspect.iscoroutinefunction(function) else ", and may still be running"
        outcome = {"kind": "timeout", "message": f"it did not return within {timeout} s{note}"}
    except (Exception, SystemExit) as error:
        known = (kind for its, kind in _KINDS.items() if isinstance(error, its))
        kind = next(known, "transient" if isinstance(error, transient) else "error")
        text = str(error) if isinstance(error, tuple(_KINDS)) else describe(error)
        outcome = {"kind": kind, "message": shorten(text or kind, _LONGEST_MESSAGE)}
    return outcome | ({"spent": dict(context.spent)} if context.spent else {})


def describe(error: BaseException) -> str:
    """Pydantic's own message quotes the input, which may be a secret."""
    if not isinstance(error, ValidationError):
        return f"{type(error).__name__}: {error}"
    faults = (
        f"{'.'.join(map(str, its['loc']))}: {its['msg']}".lstrip(": ") for its in error.errors()
    )
    return f"not a valid {error.title}: {'; '.join(faults)}"


def arguments_for(
    function: Function, inputs: Mapping[str, Any], context: Context
) -> dict[str, Any]:
    """Just those that it names, as the types that it names. Raises `ValueError`."""
    names, takes_all, adapters = _signature(function)
    given = {python_name(name): value for name, value in inputs.items()}
    arguments = {"context": context} if "context" in names else {}
    for name, value in given.items():
        if name in names or takes_all:
            arguments[name] = _typed(value, adapters.get(name))
    return arguments


def call(function: Callable[[], Any], timeout: float | None = None) -> Any:
    """A thread cannot be stopped, so on a timeout a sync function is left to run on."""
    if timeout is None:
        value = function()
        return _awaited(value, None) if inspect.isawaitable(value) else value
    future = in_thread(function)
    try:
        value = future.result(timeout)
    except TimeoutError:
        if not future.done():
            raise _OutOfTimeError from None
        value = future.result()
    return _awaited(value, timeout) if inspect.isawaitable(value) else value


def in_thread(function: Callable[[], Any]) -> Future[Any]:
    """A daemon thread, so that a handler that hangs does not keep the process alive."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True, name="goap-step").start()
    return future


class _OutOfTimeError(Exception):
    """Unlike a `TimeoutError` of the handler's own."""


def _awaited(value: Awaitable[Any], timeout: float | None) -> Any:
    async def wait() -> Any:
        try:
            async with asyncio.timeout(timeout) as limit:
                return await value
        except TimeoutError:
            if limit.expired():
                raise _OutOfTimeError from None
            raise
        except (asyncio.CancelledError, SystemExit) as error:
            raise RuntimeError(f"it ended with {error!r}") from None

    return asyncio.run_coroutine_threadsafe(wait(), _event_loop()).result()


def _event_loop() -> asyncio.AbstractEventLoop:
    with _LOOP_LOCK:
        return _start_loop()


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    """One for all async handlers, so that they can share clients and sessions."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name="goap-async").start()
    return loop


_Signature = tuple[frozenset[str], bool, dict[str, TypeAdapter[Any]]]


def _signature(function: Function) -> _Signature:
    try:
        return _read_signature(function)
    except TypeError:
        return _read_signature.__wrapped__(function)


@lru_cache(maxsize=1024)
def _read_signature(function: Function) -> _Signature:
    parameters = inspect.signature(function).parameters
    takes_all = any(its.kind is its.VAR_KEYWORD for its in parameters.values())
    adapters = {}
    try:
        hints = get_type_hints(function, include_extras=True)
    except (NameError, TypeError):
        hints = {}
    for name, hint in hints.items():
        # A type that pydantic does not know is left unchecked.
        with suppress(PydanticUserError):
            adapters[name] = TypeAdapter(hint)
    return frozenset(parameters), takes_all, adapters


def _typed(value: Any, adapter: TypeAdapter[Any] | None) -> Any:
    """A number that is not whole is a `Decimal`, unless the parameter is annotated otherwise."""
    if isinstance(value, dict) and value.keys() == {"exact"}:
        exact = Fraction(value["exact"])
        value = Decimal(exact.numerator) / exact.denominator
    value = json.loads(json.dumps(value)) if isinstance(value, dict | list) else value
    return adapter.validate_python(value) if adapter else value


def encode_output(value: Any) -> Event:
    secret: list[str] = []
    output = to_jsonable_python(
        _revealed(value, "output", secret),
        fallback=repr,
        bytes_mode="base64",
        inf_nan_mode="strings",
    )
    if len(json.dumps(output)) > _LARGEST_OUTPUT_BYTES:
        raise InputError("its output is over the limit of 1 MiB; return a reference to it")
    return {"output": output, "secret": secret}


def _revealed(value: Any, name: str, secret: list[str]) -> Any:
    """Later steps need a `SecretStr`'s value, so the log keeps it and notes its field."""
    if isinstance(value, SecretStr):
        secret.append(name)
        return value.get_secret_value()
    if (members := _members(value)) is not None:
        return {key: _revealed(item, str(key), secret) for key, item in members}
    if isinstance(value, list | tuple):
        return [_revealed(item, name, secret) for item in value]
    return value


def _members(value: Any) -> Iterator[tuple[Any, Any]] | None:
    if isinstance(value, BaseModel):
        return iter(value.model_dump(by_alias=True).items())
    if is_dataclass(value) and not isinstance(value, type):
        return ((its.name, getattr(value, its.name)) for its in fields(value))
    return iter(value.items()) if isinstance(value, Mapping) else None
