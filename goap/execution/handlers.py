"""What users write: handlers, sensors, and the exceptions that say how a step failed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, TypeVar

from goap.core.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


class TransientError(Exception):
    """The step did not happen, and may work if tried again."""


class BadArgumentsError(Exception):
    """The step did not happen, and never will with these arguments. The run plans around it."""


class UnavailableError(Exception):
    """The step did not happen, and no step of this action will. The run plans around it."""


class RefusedError(Exception):
    """The business said no. A person is asked, and the step is never tried again."""


class ManualError(Exception):
    """No function does this step, so a person is asked to."""


@dataclass(slots=True)
class Context:
    """What a handler is told about its call, if it has a parameter named `context`."""

    run: str
    step: int
    attempt: int
    idempotency_key: str
    """The same in every attempt at this step, in any process, and in no other step."""
    spent: dict[str, float] = field(default_factory=dict, repr=False)

    def spend(self, *, tokens: int = 0, money: float = 0, tool_calls: int = 0) -> None:
        """Count something against the run's budget."""
        for name, amount in ("tokens", tokens), ("money", money), ("tool_calls", tool_calls):
            if not isfinite(amount) or amount < 0:
                raise ValueError(f"{name} must be a number of at least 0, not {amount!r}")
            if amount:
                self.spent[name] = self.spent.get(name, 0) + (
                    amount if isinstance(amount, int) else float(amount)
                )


@dataclass(frozen=True, slots=True, kw_only=True)
class Declaration:
    """The arguments of `goap.handler`."""

    idempotent: bool = False
    retries: int = 3
    backoff: float = 0.5
    transient: tuple[type[Exception], ...] = ()
    timeout: float | None = None
    check: Callable[..., Any] | None = None
    undo: Callable[..., Any] | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    secret: tuple[str, ...] = ()
    isolated: bool = False
    memory_limit: float | None = None


def handler(
    *,
    idempotent: bool = False,
    retries: int = 3,
    backoff: float = 0.5,
    transient: type[Exception] | Iterable[type[Exception]] = (),
    timeout: float | None = None,
    check: Callable[..., Any] | None = None,
    undo: Callable[..., Any] | None = None,
    inputs: Mapping[str, str] | None = None,
    secret: str | Iterable[str] = (),
    isolated: bool = False,
    memory_limit: float | None = None,
) -> Callable[[Function], Function]:
    """Say more about a handler. A plain function named after its action needs none of this.

    Args:
        idempotent: Calling it twice for one step does no harm, so it is repeated after a crash or
            a timeout without asking anyone.
        retries: After a transient failure, with `backoff` seconds before the first, then doubling.
        transient: Exceptions to treat like `TransientError`.
        timeout: Seconds.
        check: Says afterwards whether the step worked. It takes what the handler may, and `output`.
        undo: Called, last step first, if the run fails. It takes what `check` does.
        inputs: Further parameters, as expressions over the state.
        secret: Inputs, and fields of the output, to redact wherever the run is shown.
        isolated: Call it in a process of its own, with at most `memory_limit` MiB.
    """
    for name, number in ("retries", retries), ("backoff", backoff), ("timeout", timeout):
        if number is not None and not (isinstance(number, int | float) and 0 <= number < 1e9):
            raise InputError(f"{name} must be a number of at least 0, not {number!r}")
    if memory_limit is not None and not isolated:
        raise InputError("a memory limit needs isolated=True")
    declaration = Declaration(
        idempotent=idempotent is True,
        retries=retries,
        backoff=backoff,
        transient=(transient,) if isinstance(transient, type) else tuple(transient),
        timeout=timeout,
        check=check,
        undo=undo,
        inputs=dict(inputs or {}),
        secret=(secret,) if isinstance(secret, str) else tuple(secret),
        isolated=isolated,
        memory_limit=memory_limit,
    )

    def mark(function: Function) -> Function:
        function.goap_handler = declaration  # type: ignore[attr-defined]
        return function

    return mark


def sensor(state: str) -> Callable[[Function], Function]:
    """Mark a function that reads one name of the state from the world, given its subscripts."""
    if not isinstance(state, str):
        raise InputError('name the state that the sensor reads, as in @goap.sensor("stock")')

    def mark(function: Function) -> Function:
        function.goap_sensor = state  # type: ignore[attr-defined]
        return function

    return mark
