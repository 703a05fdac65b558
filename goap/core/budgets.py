"""What a run may spend, over all its replans and restarts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from math import inf
from numbers import Real

from goap.core.errors import InputError, unknown
from goap.core.options import check_number


@dataclass(frozen=True, slots=True, kw_only=True)
class Budget:
    """`None` lifts a limit. A run that reaches one waits for a person."""

    steps: int | None = 1000
    tool_calls: int | None = 5000
    """Calls of handlers, retries included."""
    replans: int | None = 10
    seconds: float | None = 3600
    """Of work. Time spent waiting for a person, or with no process running, is free."""
    cost: float | None = 1_000_000
    """In the units of the actions' costs."""
    tokens: int | None = 1_000_000
    money: float | None = 10
    """Like `tokens`, as handlers report it through `Context.spend`."""

    def __post_init__(self) -> None:
        for name, limit in check_limits(asdict(self)).items():
            object.__setattr__(self, name, limit)


BUDGETS = tuple(field.name for field in fields(Budget))


def check_limits(limits: Mapping[str, object]) -> dict[str, float | None]:
    checked: dict[str, float | None] = {}
    for name, limit in limits.items():
        if name not in BUDGETS:
            raise InputError(unknown("budget", name, BUDGETS))
        check_number(f"the budget of {name}", limit, Real, 0)
        number = float(limit) if isinstance(limit, Real) else inf
        checked[name] = None if number == inf else int(number) if number % 1 == 0 else number
    return checked
