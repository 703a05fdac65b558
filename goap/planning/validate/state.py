"""One state of a problem, and what expressions mean in it. This file is the semantics."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

from goap.core.errors import InputError, Place
from goap.core.numbers import Exact, Value, simplest
from goap.core.rendering import render_entry
from goap.planning.model import expressions as ex
from goap.planning.model.callbacks import StateView, invoke
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import Entry as Entry
from goap.planning.model.problem import Problem
from goap.planning.model.rendering import render

Bindings: TypeAlias = Mapping[str, str]
Loops: TypeAlias = dict[tuple[object, ...], tuple[Expression, list[Bindings] | None]]
"""The cases of each loop whose `if` no action can change. Every state of a problem has the same."""

_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
}


class UndefinedError(InputError):
    """The problem gives no meaning to an expression or a step in this state."""


class UnknownError(UndefinedError):
    """An expression depends on an entry that is not known yet. That is no fault of the problem."""

    def __init__(self, entry: Entry, place: Place) -> None:
        super().__init__(f"{render_entry(*entry)} is not known yet", place)
        self.entry = entry


class State:
    """The initial state with some entries changed."""

    def __init__(
        self,
        problem: Problem,
        changes: Mapping[Entry, Value] | None = None,
        watchdog: Callable[[], None] | None = None,
        loops: Loops | None = None,
    ) -> None:
        """`watchdog` is called throughout long loops, and can end them by raising."""
        self.problem = problem
        self.changes = changes or {}
        self.watchdog = watchdog
        self.loops = {} if loops is None else loops
        self._derived: dict[Entry, Value | UndefinedError] = {}
        self._fixpoint: _Fixpoint | None = None

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        value = self.changes.get((name, args))
        return self.problem.initial(name, args) if value is None else value

    def changed(self, changes: Mapping[Entry, Value]) -> State:
        return State(self.problem, {**self.changes, **changes}, self.watchdog, self.loops)

    def is_unknown(self, entry: Entry) -> bool:
        return entry in self.problem.unknown and self.stored(*entry) is None

    def extend(self, bindings: Bindings, parameters: tuple[Parameter, ...]) -> Iterator[Bindings]:
        """`bindings` with each choice of objects for the parameters."""
        if len(parameters) == 1:
            # The usual case, and twice as fast.
            [(name, kind)] = parameters
            if self.watchdog:
                self.watchdog()
            yield from ({**bindings, name: member} for member in self.problem.types[kind].objects)
            return
        names = [parameter.name for parameter in parameters]
        for objects in product(*(self.problem.types[p.type].objects for p in parameters)):
            if self.watchdog:
                self.watchdog()
            yield {**bindings, **dict(zip(names, objects, strict=True))}

    def entry(self, read: ex.Read, bindings: Bindings) -> Entry:
        return read.name, tuple([self.evaluate(arg, bindings) for arg in read.args])

    def number(self, expression: Expression, bindings: Bindings) -> Exact:
        return simplest(self.evaluate(expression, bindings))

    def evaluate(self, expression: Expression, bindings: Bindings) -> Any:
        match expression:
            case ex.Variable():
                return bindings[expression.name]
            case ex.Read():
                return self.read(self.entry(expression, bindings), expression)
            case ex.Truth() | ex.Number():
                return expression.value
            case ex.Object():
                return expression.name
            case ex.Not():
                return not self.evaluate(expression.operand, bindings)
            case ex.And():
                return not self._any_is(False, ((part, bindings) for part in expression.operands))
            case ex.Or():
                return self._any_is(True, ((part, bindings) for part in expression.operands))
            case ex.Compare(comparator, left, right):
                sides = self.evaluate(left, bindings), self.evaluate(right, bindings)
                return _OPERATIONS[comparator](*sides)
            case ex.Arithmetic():
                return self._calculate(expression, bindings)
            case ex.Conditional(test, then, otherwise):
                return self.evaluate(then if self.evaluate(test, bindings) else otherwise, bindings)
            case ex.IsA(operand, type_name):
                return self.evaluate(operand, bindings) in self.problem.members[type_name]
            case ex.Aggregate():
                return self._aggregate(expression, bindings)
            case ex.Callback():
                return self._call(expression, bindings)
        raise TypeError(f"not an expression: {expression!r}")

    def value_of(self, expression: Expression, bindings: Bindings) -> Value | None:
        """`None` where it is undefined."""
        try:
            value: Value = self.evaluate(expression, bindings)
        except UndefinedError:
            return None
        return value

    def surely(self, condition: Expression, bindings: Bindings) -> bool:
        """False also where it is undefined."""
        return bool(self.value_of(condition, bindings))

    def definition(self, entry: Entry) -> tuple[Expression, Bindings]:
        """Of a derived value. It is false for arguments outside its parameters' types."""
        derived = self.problem.derived[entry[0]]
        pairs = list(zip(derived.parameters, entry[1], strict=True))
        if any(arg not in self.problem.members[parameter.type] for parameter, arg in pairs):
            return ex.FALSE, {}
        return derived.body, {parameter.name: arg for parameter, arg in pairs}

    def read(self, entry: Entry, source: Expression) -> Value:
        if entry[0] in self.problem.derived:
            outcome = self._derive(entry)
            if isinstance(outcome, UndefinedError):
                raise outcome
            return outcome
        value = self.stored(*entry)
        if value is None and entry in self.problem.unknown:
            raise UnknownError(entry, source.place)
        if value is None:
            raise UndefinedError(f"{render_entry(*entry)} is read but was never set", source.place)
        return value

    def _any_is(self, wanted: bool, parts: Iterable[tuple[Expression, Bindings]]) -> bool:
        """An undefined part matters only if no other part decides the answer."""
        undefined = None
        for part, bindings in parts:
            try:
                if self.evaluate(part, bindings) == wanted:
                    return True
            except UndefinedError as error:
                # Once it is known, an unknown part may guard an undefined one.
                if undefined is None or type(error) is UnknownError is not type(undefined):
                    undefined = error
        if undefined:
            raise undefined
        return False

    def _calculate(self, expression: ex.Arithmetic, bindings: Bindings) -> Exact:
        values = [self.number(operand, bindings) for operand in expression.operands]
        if expression.operator == "abs":
            return max(values[0], -values[0])
        try:
            return simplest(reduce(_OPERATIONS[expression.operator], values))
        except ZeroDivisionError:
            reason = f"division by zero in `{render(expression, bindings)}`"
            raise UndefinedError(reason, expression.place) from None

    def _aggregate(self, expression: ex.Aggregate, bindings: Bindings) -> Value:
        body, where = expression.body, expression.where
        cases = self.cases(expression, bindings)
        if expression.aggregator == "any":
            witness = ex.And((where, body))
            return self._any_is(True, ((witness, case) for case in cases))
        if expression.aggregator == "all":
            exception = ex.And((where, ex.Not(body)))
            return not self._any_is(True, ((exception, case) for case in cases))
        values = [self.number(body, case) for case in cases if self.evaluate(where, case)]
        if expression.aggregator == "sum":
            return simplest(sum(values))
        if not values:
            reason = f"`{render(expression, bindings)}` has no values to choose from"
            raise UndefinedError(reason, expression.place)
        return min(values) if expression.aggregator == "min" else max(values)

    def cases(self, loop: ex.Aggregate, bindings: Bindings) -> Iterable[Bindings]:
        """Skips those that a fixed `if` rules out, or a sparse table would cost its square."""
        # A subclass may note what is read, and so skips only where that saves most.
        if loop.where is ex.TRUE or (len(loop.parameters) == 1 and type(self) is not State):
            return self.extend(bindings, loop.parameters)
        if (key := (id(loop), *bindings.items())) not in self.loops:
            kept = None
            if fixed := [part for part in ex.conjuncts(loop.where) if self._is_fixed(part)]:
                cases, test = self.extend(bindings, loop.parameters), ex.And(tuple(fixed))
                kept = [case for case in cases if self.value_of(test, case) is not False]
            self.loops[key] = loop, kept
        kept = self.loops.get(key, (loop, None))[1]
        return self.extend(bindings, loop.parameters) if kept is None else kept

    def _is_fixed(self, condition: Expression) -> bool:
        fixed = self.problem.state.keys() - self.problem.changing - self.problem.learned
        return not any(
            isinstance(part, ex.Callback) or (isinstance(part, ex.Read) and part.name not in fixed)
            for part in ex.walk(condition)
        )

    def _call(self, callback: ex.Callback, bindings: Bindings) -> Value:
        if self.watchdog:
            self.watchdog()
        missed: list[Entry] = []

        def look_up(name: str, args: tuple[str, ...]) -> Value | None:
            missed.extend(filter(self.is_unknown, [(name, args)]))
            return self.stored(name, args)

        view = StateView(self.problem, look_up if self.problem.unknown else self.stored)
        try:
            value = invoke(callback, view, bindings)
        except Exception as error:
            if not missed:
                reason = f"{render(callback, bindings)} failed with {type(error).__name__}: {error}"
                raise UndefinedError(reason, callback.place) from error
        # Even if the function made do without the entry.
        if missed:
            raise UnknownError(missed[0], callback.place)
        return value

    def _derive(self, entry: Entry) -> Value | UndefinedError:
        if entry in self._derived:
            return self._derived[entry]
        outer = self._fixpoint
        if outer is not None and entry[0] in outer.names:
            return outer.assume(entry)
        stratum = next(stratum for stratum in self.problem.strata if entry[0] in stratum.names)
        self._fixpoint = _Fixpoint(stratum.names)
        try:
            self._derived.update(self._fixpoint.solve(entry, self._apply_definition))
        finally:
            self._fixpoint = outer
        return self._derived[entry]

    def _apply_definition(self, entry: Entry) -> Value | UndefinedError:
        try:
            value: Value = self.evaluate(*self.definition(entry))
        except UndefinedError as error:
            return error
        return value


class _Fixpoint:
    """The least solution for the derived entries that one question depends on.

    Each starts false and is looked at again whenever one that it read has changed. Recursion is
    never negated, so an entry only rises, from false through undefined to true.
    """

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self._values: dict[Entry, Value | UndefinedError] = {}
        self._readers: dict[Entry, dict[Entry, None]] = {}
        self._pending: dict[Entry, None] = {}
        self._current: Entry | None = None

    def assume(self, entry: Entry) -> Value | UndefinedError:
        if entry not in self._values:
            self._values[entry] = False
            self._readers[entry] = {}
            self._pending[entry] = None
        if self._current is not None:
            self._readers[entry][self._current] = None
        return self._values[entry]

    def solve(
        self, question: Entry, evaluate: Callable[[Entry], Value | UndefinedError]
    ) -> dict[Entry, Value | UndefinedError]:
        self.assume(question)
        while self._pending:
            entry = self._current = self._pending.popitem()[0]
            before, after = self._values[entry], evaluate(entry)
            self._values[entry] = after
            still_undefined = all(isinstance(it, UndefinedError) for it in (before, after))
            if after != before and not still_undefined:
                self._pending.update(self._readers[entry])
        return self._values
