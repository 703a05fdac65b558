"""A constraint model over integer variables, as the compiled search takes it.

A variable is known by its view, an even number. A literal is a view and a value that the view is
at least; the next odd number is the view of the variable's negation. View 0 is the constant 0.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, TypeAlias

Literal: TypeAlias = tuple[int, int]

ZERO = 0
TRUE: Literal = ZERO, 0
FALSE: Literal = ZERO, 1


class Work(NamedTuple):
    """If chosen, the mode's minutes are worked between these two variables, in its calendar."""

    when: Literal
    start: int
    end: int
    mode: int


class Feed(NamedTuple):
    """If both modes are chosen, the target starts late enough for a transfer's lots."""

    source_when: Literal
    when: Literal
    source_start: int
    start: int
    source_mode: int
    mode: int
    transfer: int


class Use(NamedTuple):
    """If chosen, an amount is taken between these two variables while the calendar is open."""

    when: Literal
    start: int
    end: int
    calendar: int
    amount: int


class Cumulative(NamedTuple):
    """Uses that may never add up to more than a capacity, less what is absent then."""

    uses: list[Use]
    capacity: int
    absences: list[tuple[int, int]]


class Event(NamedTuple):
    """A change in an item's level, at a variable plus an offset. Only a use may be a choice."""

    time: int
    offset: int
    amount: int
    when: Literal = TRUE


class Charge(NamedTuple):
    """If chosen, it adds to a measure."""

    when: Literal
    measure: int
    amount: int


def at_least(view: int, value: int) -> Literal:
    return view, value


def at_most(view: int, value: int) -> Literal:
    return view ^ 1, -value


def negated(literal: Literal) -> Literal:
    return literal[0] ^ 1, 1 - literal[1]


class Model:
    """Variables and constraints, in the order in which they are made."""

    def __init__(self) -> None:
        self.bounds = [0, 0]
        """By view, its least value."""
        self.clauses: list[list[Literal]] = []
        self.arcs: list[tuple[int, int, int, int, int]] = []
        """A source, a target, a lag, and the literal that turns the arc on."""
        self.works: list[Work] = []
        self.feeds: list[Feed] = []
        self.cumulatives: list[Cumulative] = []
        self.reservoirs: list[list[Event]] = []
        self.finishes: list[int] = []
        """By job."""
        self.charges: list[Charge] = []
        self.early: list[int] = []
        """The variables that are best tried at their least value."""

    def variable(self, low: int, high: int, *, goes_early: bool = True) -> int:
        view = len(self.bounds)
        self.bounds += low, -max(low, high)
        self.early += [view // 2] if goes_early else []
        self.clauses += [[]] if high < low else []
        return view

    def boolean(self) -> Literal:
        return at_least(self.variable(0, 1, goes_early=False), 1)

    def require_any(self, literals: Iterable[Literal], *when: Literal) -> None:
        weakest: dict[int, int] = {}
        for view, value in (*literals, *map(negated, when)):
            weakest[view] = min(value, weakest.get(view, value))
        if all(self.bounds[view] < value for view, value in weakest.items()):
            self.clauses.append(list(weakest.items()))

    def require(self, literal: Literal, *when: Literal) -> None:
        self.require_any([literal], *when)

    def require_value(self, view: int, value: int, when: Literal) -> None:
        self.require(at_least(view, value), when)
        self.require(at_most(view, value), when)

    def require_lag(self, source: int, target: int, lag: int, when: Literal = TRUE) -> None:
        """The target is at least the source plus the lag."""
        if source != target:
            self.arcs.append((source, target, lag, *when))
        elif lag > 0:
            self.require(negated(when))

    def require_equal(self, source: int, target: int, lag: int, when: Literal = TRUE) -> None:
        self.require_lag(source, target, lag, when)
        self.require_lag(target, source, -lag, when)

    def require_at_most_one(self, literals: Collection[Literal]) -> None:
        """Each gives one more variable a value of its own, which takes only linear room."""
        if len(literals) > 1:
            which = self.variable(0, len(literals) - 1)
            for number, literal in enumerate(literals):
                self.require_value(which, number, literal)

    def one_of(self, count: int, when: Literal = TRUE) -> list[Literal]:
        """Exactly one of these is true if `when` is, and none is otherwise."""
        if count == 1:
            return [when]
        literals = [self.boolean() for _ in range(count)]
        self.require_any(literals, when)
        for literal in literals:
            self.require(when, literal)
        self.require_at_most_one(literals)
        return literals

    def any_of(self, literals: Collection[Literal]) -> Literal:
        if len(literals) < 2:
            return next(iter(literals), FALSE)
        either = self.boolean()
        self.require_any(literals, either)
        for literal in literals:
            self.require(either, literal)
        return either

    @staticmethod
    def plain(rows: Iterable[Any]) -> list[dict[str, object]]:
        """As Cython takes them for structs."""
        return [
            {
                name: {"view": value[0], "value": value[1]} if isinstance(value, tuple) else value
                for name, value in row._asdict().items()
            }
            for row in rows
        ]
