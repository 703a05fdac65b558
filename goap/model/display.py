"""How the model's objects show themselves in a notebook, without depending on what draws them."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple


class Displayed:
    __slots__ = ()

    def _ipython_display_(self) -> None:
        import_module("goap.pages.notebook").display(self)

    def _repr_html_(self) -> str:
        html: str = import_module("goap.pages.notebook").as_html(self)
        return html


class Moment(NamedTuple):
    seconds: float
    cost: int | float | None
    lower_bound: int | float


@dataclass(frozen=True, slots=True)
class Source:
    """What a result was found for, and how. Only its pictures need this."""

    problem: Any = None
    heuristic: str | None = None
    trail: tuple[Moment, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # A result must travel between processes even if its problem has callables that cannot.
        return Source, (None, self.heuristic, self.trail)
