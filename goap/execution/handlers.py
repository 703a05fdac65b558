"""What users write: handlers, sensors, and the exceptions that say how a step failed."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from math import isfinite
from typing import Any, NamedTuple, Never, TypeVar

from goap.core.errors import InputError, unknown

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
    """What a handler or a sensor is told about its call, if it has a parameter named `context`."""

    run: str
    step: int
    attempt: int
    idempotency_key: str
    """The same in every attempt at this step, in any process, and in no other step."""
    spent: dict[str, float] = field(default_factory=dict, repr=False)
    _inputs: tuple[dict[str, Any], dict[str, Any]] = field(default=({}, {}), repr=False)

    @property
    def inputs(self) -> dict[str, Any]:
        """Those that the run was started with."""
        from goap.execution.outputs import restored

        plain, types = self._inputs
        return {name: restored(value, types.get(name)) for name, value in plain.items()}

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
    _check_amounts(retries=retries, backoff=backoff, timeout=timeout)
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
        whole = declaration
        if hasattr(function, "goap_action") and hasattr(function, "goap_handler"):
            given = {f.name: getattr(declaration, f.name) for f in fields(Declaration)}
            changes = {key: it for key, it in given.items() if it != getattr(Declaration(), key)}
            whole = replace(function.goap_handler, **changes)
        function.goap_handler = whole  # type: ignore[attr-defined]
        return function

    return mark


def action(
    *unnamed: Never,
    name: str | None = None,
    params: Mapping[str, str] | None = None,
    **options: Any,
) -> Callable[[Function], Function]:
    """Make one function both an action and its handler.

    Give it to `define` or `Builder.actions` as an action, and to `Runner` as a handler. Its
    docstring is the action's description.

    Args:
        name: By default that of the function.
        params: Each parameter's type, as for `Builder.action`.
        options: The arguments of `Action`, such as `pre`, `effect`, `cost` and `sets`, and those of
            `handler`, such as `idempotent`.
    """
    from goap.planning.formats.builder import Action

    if unnamed:
        raise InputError('say what the action does, as in @goap.action(effect="paid")')
    of_handlers = {member.name for member in fields(Declaration)}
    of_actions = {member.name for member in fields(Action)} - {"model", "ask"}
    for key in options.keys() - of_handlers - of_actions:
        raise InputError(unknown("argument", key, sorted(of_handlers | of_actions)))
    declared = {key: value for key, value in options.items() if key in of_handlers}
    mark_as_a_handler = handler(**declared)

    def mark(function: Function) -> Function:
        own = {"description": inspect.getdoc(function) or ""}
        own |= {key: value for key, value in options.items() if key in of_actions}
        function.goap_action = Action(name or function.__name__, **own), params  # type: ignore[attr-defined,arg-type]
        return mark_as_a_handler(function) if declared else function

    return mark


class Polling(NamedTuple):
    """For how long, and how often, a sensor is read until it shows a step's effect."""

    seconds: float = 0
    interval: float = 1


def sensor(state: str, *, settle: float = 0, every: float = 1) -> Callable[[Function], Function]:
    """Mark a function that reads one name of the state from the world, given its subscripts.

    Args:
        settle: After a step, it is read again for up to so many seconds, until it shows the
            step's effect.
        every: The seconds between those readings.
    """
    if not isinstance(state, str):
        raise InputError('name the state that the sensor reads, as in @goap.sensor("stock")')
    _check_amounts(settle=settle, every=every)
    if every != 1 and not settle:
        raise InputError("`every` needs `settle`, the seconds for which a sensor is read again")

    def mark(function: Function) -> Function:
        function.goap_sensor = state  # type: ignore[attr-defined]
        function.goap_polling = Polling(settle, every)  # type: ignore[attr-defined]
        return function

    return mark


def _check_amounts(**amounts: object) -> None:
    for name, number in amounts.items():
        if number is not None and not (isinstance(number, int | float) and 0 <= number < 1e9):
            raise InputError(f"{name} must be a number of at least 0, not {number!r}")
