"""The calling convention of users' callables, and the view of the state that they get."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

from goap.core.bookkeeping import is_hidden
from goap.core.errors import unknown
from goap.core.numbers import Exact, Value, to_exact, to_plain
from goap.core.rendering import render_entry
from goap.planning.model.expressions import Callback
from goap.planning.model.problem import Problem

Lookup: TypeAlias = Callable[[str, tuple[str, ...]], Value | None]


class StateView(Mapping[str | tuple[str, ...], Any]):
    """A read-only state: `state["fuel"]`, or `state["road", a, b]` for a subscripted entry.

    Numbers are `int` or `float`, and objects are their names. Unset entries are missing.
    """

    __slots__ = ("_lookup", "_problem")

    def __init__(self, problem: Problem, lookup: Lookup) -> None:
        self._problem = problem
        self._lookup = lookup

    def __getitem__(self, key: str | tuple[str, ...]) -> Any:
        name, args = (key, ()) if isinstance(key, str) else (key[0], key[1:])
        table = self._problem.state.get(name)
        if table is None:
            raise KeyError(unknown("state name", name, self._problem.state))
        if len(args) != len(table.subscripts):
            raise KeyError(f"write state[{', '.join([repr(name), *table.subscripts])}]")
        for arg, type_name in zip(args, table.subscripts, strict=True):
            if arg not in self._problem.members[type_name]:
                raise KeyError(unknown(type_name, str(arg), self._problem.types[type_name].objects))
        value = self._lookup(name, args)
        if value is None:
            raise KeyError(f"{render_entry(name, args)} is read but was never set")
        # An exact tenth would be less than the 0.1 in the user's code.
        return to_plain(value) if isinstance(value, Fraction) else value

    def __iter__(self) -> Iterator[str | tuple[str, ...]]:
        for name, table in self._problem.state.items():
            if is_hidden(name) or table.is_monitor:
                continue
            for args in product(*(self._problem.types[t].objects for t in table.subscripts)):
                if self._lookup(name, args) is not None:
                    yield (name, *args) if args else name

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"StateView({dict(self)!r})"


def invoke(callback: Callback, state: StateView, arguments: Mapping[str, str]) -> bool | Exact:
    """Call the user's function. Whatever it raises is passed on."""
    answer = callback.function(state, **{name: arguments[name] for name in callback.parameters})
    if answer is None:
        raise ValueError("it returned None; is a `return` missing?")
    return bool(answer) if callback.returns == "bool" else to_exact(answer)
