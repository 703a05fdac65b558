"""Calls users' functions, sync or async, and turns whatever happens into an outcome."""

from __future__ import annotations

import inspect
import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from dataclasses import is_dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, cast, get_type_hints

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from goap.core.errors import InputError, shorten
from goap.core.loops import OutOfTimeError, awaited
from goap.execution import handlers
from goap.execution.binding import Bound, Function, python_name
from goap.execution.event_types import CallResult, Stamp
from goap.execution.events import extended, is_a_fraction
from goap.execution.handlers import Context
from goap.execution.outputs import Typed, encode_or_describe, has_bytes, loss_in, restored

_LOG = logging.getLogger("goap")
_KINDS = {
    handlers.TransientError: "transient",
    handlers.BadArgumentsError: "bad_arguments",
    handlers.UnavailableError: "unavailable",
    handlers.RefusedError: "refused",
    handlers.ManualError: "manual",
}
_LONGEST_MESSAGE = 2000


def outcome_of(
    function: Function,
    inputs: Mapping[str, Any],
    context: Context,
    transient: tuple[type[Exception], ...] = (),
    timeout: float | None = None,
) -> CallResult:
    """Has `output`, `secret` and perhaps `output_types`; or else `kind` and `message`."""
    try:
        arguments = arguments_for(function, inputs, context)
    except (ValueError, TypeError, ArithmeticError) as error:
        return {"kind": "bad_arguments", "message": shorten(describe(error), _LONGEST_MESSAGE)}
    try:
        value = call(lambda: function(**arguments), timeout)
    except OutOfTimeError:
        note = "" if inspect.iscoroutinefunction(function) else ", and may still be running"
        outcome: CallResult = {
            "kind": "timeout",
            "message": f"it did not return within {timeout} s{note}",
        }
    except (Exception, SystemExit) as error:
        known = (kind for raised, kind in _KINDS.items() if isinstance(error, raised))
        kind = next(known, "transient" if isinstance(error, transient) else "error")
        text = str(error) if isinstance(error, tuple(_KINDS)) else describe(error)
        outcome = {"kind": kind, "message": shorten(text or kind, _LONGEST_MESSAGE)}
    else:
        adapter = _signature(function)[2].get("return")
        try:
            outcome = encode_or_describe(adapter.validate_python(value) if adapter else value)
        except Exception as error:
            outcome = _refusal(str(error) if isinstance(error, InputError) else describe(error))
    return extended(outcome, spent_in(context))


def spent_in(context: Context) -> Stamp:
    return {"spent": dict(context.spent)} if context.spent else {}


def refusing_a_loss(bound: Bound, outcome: CallResult) -> CallResult:
    """An output that cannot come back equal is an error, unless nothing takes it."""
    if (reason := loss_in(outcome)) is None:
        return outcome
    if bound.is_output_taken:
        refusal = _refusal(reason)
        return refusal | {"spent": outcome["spent"]} if "spent" in outcome else refusal
    name = getattr(bound.function, "__name__", "a handler")
    _LOG.warning("the log keeps only a description of what %s returned: %s", name, reason)
    return outcome


def _refusal(reason: str) -> CallResult:
    """The step has happened by now, so it is never tried again unless a person says so."""
    message = (
        f"it returned an output that cannot be kept ({reason}), so it most likely did."
        " Approve it with the output that later steps should get"
    )
    return {"kind": "error", "message": shorten(message, _LONGEST_MESSAGE)}


def describe(error: BaseException) -> str:
    """Pydantic's own message quotes the input, which may be a secret."""
    if not isinstance(error, ValidationError):
        return f"{type(error).__name__}: {error}"
    faults = (
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ")
        for fault in error.errors()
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
        value = _ending_forks(function)
    else:
        future = in_thread(lambda: _ending_forks(function))
        if not wait([future], timeout).done:
            raise OutOfTimeError
        value = future.result()
    return awaited(value, timeout) if inspect.isawaitable(value) else value


def _ending_forks(function: Callable[[], Any]) -> Any:
    """A child that the function forks ends when it leaves it, or it would drive the run too."""
    process, code = os.getpid(), 1
    try:
        value, code = function(), 0
        return value
    except BaseException as error:
        if isinstance(error, SystemExit) and isinstance(error.code, int | None):
            code = error.code or 0
        elif os.getpid() != process:
            traceback.print_exc()
        raise
    finally:
        if os.getpid() != process:
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            os._exit(code)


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


_Signature = tuple[frozenset[str], bool, dict[str, TypeAdapter[Any]]]


def _signature(function: Function) -> _Signature:
    try:
        return _read_signature(function)
    except TypeError:
        return _read_signature.__wrapped__(function)


@lru_cache(maxsize=1024)
def _read_signature(function: Function) -> _Signature:
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    adapters = {}
    try:
        hints = get_type_hints(function, include_extras=True)
    except (NameError, TypeError):
        hints = {}
    for name, hint in hints.items():
        # A type that pydantic does not know is left unchecked.
        with suppress(PydanticUserError):
            adapters[name] = TypeAdapter(hint)
        if name not in adapters and name != "return" and is_dataclass(hint):
            # It has a field such as an array. A dataclass alone takes no `config`.
            with suppress(PydanticUserError):
                config = ConfigDict(arbitrary_types_allowed=True)
                adapters[name] = TypeAdapter(cast(Any, hint) | None, config=config)
    return frozenset(parameters), takes_all, adapters


def _typed(value: Any, adapter: TypeAdapter[Any] | None) -> Any:
    """A number that is not whole is a `Decimal`, unless the parameter is annotated otherwise."""
    plain, types = value if isinstance(value, Typed) else (value, None)
    if not types and is_a_fraction(plain):
        exact = Fraction(plain["exact"])
        plain = Decimal(exact.numerator) / exact.denominator
    value = restored(plain, types)
    if adapter is None:
        return value
    try:
        return adapter.validate_python(value)
    except ValidationError:
        # Asked for as text, a date is what the log shows. Bytes there are base64, which is not.
        if not types or has_bytes(types):
            raise
    return adapter.validate_python(restored(plain, None))
