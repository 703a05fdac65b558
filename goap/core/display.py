"""How the model's objects show themselves in a notebook, without depending on what draws them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol


class Renderer(Protocol):
    """What draws objects for a notebook."""

    def display(self, thing: Any, /) -> None: ...
    def as_html(self, thing: Any, /) -> str: ...


_renderers: list[Callable[[], Renderer]] = []


def show_with(load: Callable[[], Renderer]) -> None:
    """The package's `__init__` names the renderer, which is loaded when it is first needed."""
    _renderers.append(load)


class Displayed:
    """An object that a notebook shows as tables and pictures."""

    __slots__ = ()

    def _ipython_display_(self) -> None:
        _renderers[-1]().display(self)

    def _repr_html_(self) -> str:
        return _renderers[-1]().as_html(self)


class Moment(NamedTuple):
    """The best cost and the lower bound at one time during a solve."""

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
