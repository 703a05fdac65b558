"""Whether a condition holds whichever of some pending effects have landed.

Trying each subset would take 2^n evaluations. So the condition is first evaluated on intervals,
with each entry between its least and its greatest value, which settles a sum at once. Only where
that leaves a doubt is one step's landing tried both ways.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import Entry
from goap.planning.validate.dependence import Tracer
from goap.planning.validate.read_write_sets import ReadWriteSet
from goap.planning.validate.state import Bindings, State, UndefinedError

Interval: TypeAlias = tuple[Any, Any]

_MOST_CASES = 20_000
_EITHER = False, True


class TooManyCasesError(Exception):
    """The check would take too long."""


class _NoIntervalError(Exception):
    """The value may be undefined, or is no number and is not settled."""


def landings_that_break(
    state: State, pending: Sequence[ReadWriteSet], condition: Expression, bindings: Bindings
) -> list[int] | None:
    """The positions of some effects whose landing leaves the condition false or undefined."""
    if not pending:
        return None if state.surely(condition, bindings) else []
    whole, cases = _Intervals(state, dict(enumerate(pending))), 0
    for part, case in _conjuncts(state, condition, bindings):
        trials: list[tuple[_Intervals, list[int]]] = [(whole, [])]
        while trials:
            intervals, landed = trials.pop()
            if intervals.is_sure(part, case):
                continue
            if not intervals.doubted:
                return landed
            if (cases := cases + 1) > _MOST_CASES:
                raise TooManyCasesError
            rest, chosen = dict(intervals.pending), intervals.doubted[0]
            after = rest.pop(chosen).landed_on(intervals.state)
            trials.append((_Intervals(intervals.state, rest), landed))
            trials.append((_Intervals(after, rest), [*landed, chosen]))
    return None


def _conjuncts(
    state: State, condition: Expression, bindings: Bindings
) -> Iterator[tuple[Expression, Bindings]]:
    for part in ex.conjuncts(condition):
        if isinstance(part, ex.Aggregate) and part.aggregator == "all":
            body = part.body if part.where == ex.TRUE else ex.Or((ex.Not(part.where), part.body))
            for case in state.cases(part, bindings):
                yield from _conjuncts(state, body, case)
        else:
            yield part, bindings


class _Intervals:
    """Evaluates expressions over all the states that the pending effects could leave."""

    def __init__(self, state: State, pending: dict[int, ReadWriteSet]) -> None:
        self.state, self.pending = state, pending
        self.doubted: list[int] = []
        """The pending steps that the last condition was seen to depend on."""
        self._writers: dict[Entry, list[int]] = {}
        for index, access in pending.items():
            for entry in (*access.assigns, *access.increases):
                self._writers.setdefault(entry, []).append(index)

    def is_sure(self, condition: Expression, bindings: Bindings) -> bool:
        self.doubted = []
        return bool(self._truth(condition, bindings)[0])

    def _truth(self, condition: Expression, bindings: Bindings) -> Interval:
        """What may be undefined is surely neither true nor false."""
        try:
            return self._of(condition, bindings)
        except _NoIntervalError:
            return _EITHER

    def _of(self, expression: Expression, bindings: Bindings) -> Interval:
        match expression:
            case ex.Variable(name):
                return bindings[name], bindings[name]
            case ex.Read(name, args):
                return self._read(
                    expression, (name, tuple(self._one(a, bindings) for a in args)), bindings
                )
            case ex.Not(operand):
                low, high = self._of(operand, bindings)
                return not high, not low
            case ex.And(parts) | ex.Or(parts):
                cases = ((part, bindings) for part in parts)
                return self._junction(cases, decisive=isinstance(expression, ex.Or))
            case ex.Aggregate("all", _, body, where):
                part: Expression = ex.Or((ex.Not(where), body))
                loop = self.state.cases(expression, bindings)
                return self._junction(((part, case) for case in loop), decisive=False)
            case ex.Aggregate("any", _, body, where):
                part, loop = ex.And((where, body)), self.state.cases(expression, bindings)
                return self._junction(((part, case) for case in loop), decisive=True)
            case ex.Aggregate("sum", _, body, where):
                part = body if where == ex.TRUE else ex.Conditional(where, body, ex.Number(0))
                terms = [self._of(part, case) for case in self.state.cases(expression, bindings)]
                return sum(low for low, _ in terms), sum(high for _, high in terms)
            case ex.Conditional(test, then, otherwise):
                outcomes = set(self._of(test, bindings))
                return _hull(
                    [v for it in outcomes for v in self._of(then if it else otherwise, bindings)]
                )
            case ex.Arithmetic("+" | "-" | "*" as operator, (first, *others)):
                low, high = self._of(first, bindings)
                for least, most in (self._of(other, bindings) for other in others):
                    if operator == "*":
                        low, high = _hull([a * b for a in (low, high) for b in (least, most)])
                    else:
                        least, most = (least, most) if operator == "+" else (-most, -least)
                        low, high = low + least, high + most
                return low, high
            case ex.Compare(comparator, left, right):
                return _compared(comparator, self._of(left, bindings), self._of(right, bindings))
        return self._plainly(expression, bindings)

    def _junction(self, cases: Iterable[tuple[Expression, Bindings]], decisive: bool) -> Interval:
        is_open = may_be_undefined = False
        for case in cases:
            try:
                low, high = self._of(*case)
            except _NoIntervalError:
                may_be_undefined = True
                continue
            if low == high == decisive:
                return decisive, decisive
            is_open |= low != high
        if may_be_undefined:
            raise _NoIntervalError
        return _EITHER if is_open else (not decisive, not decisive)

    def _one(self, expression: Expression, bindings: Bindings) -> Any:
        return self._of(expression, bindings)[0]

    def _read(self, read: ex.Read, entry: Entry, bindings: Bindings) -> Interval:
        if entry[0] in self.state.problem.recursive:
            return self._plainly(read, bindings)
        if entry[0] in self.state.problem.derived:
            return self._of(*self.state.definition(entry))
        writers, value = self._writers.get(entry, []), self.state.stored(*entry)
        self.doubted += writers
        if value is None:
            raise _NoIntervalError
        if not writers:
            return value, value
        accesses = [self.pending[index] for index in writers]
        low, high = _hull([value, *(it.assigns[entry] for it in accesses if entry in it.assigns)])
        for amount in (it.increases[entry] for it in accesses if entry in it.increases):
            low, high = low + min(amount, 0), high + max(amount, 0)
        return low, high

    def _plainly(self, expression: Expression, bindings: Bindings) -> Interval:
        """Its one value, if it reads nothing that is pending."""
        tracer = Tracer(self.state.problem, self.state.changes, loops=self.state.loops)
        try:
            value = tracer.evaluate(expression, bindings)
        except UndefinedError:
            value = None
        writers = sorted(index for entry in tracer.reads for index in self._writers.get(entry, ()))
        self.doubted += writers
        if writers or value is None:
            raise _NoIntervalError
        return value, value


def _hull(values: list[Any]) -> Interval:
    if isinstance(values[0], str) and len(set(values)) > 1:
        raise _NoIntervalError
    return min(values), max(values)


def _compared(comparator: ex.Comparator, left: Interval, right: Interval) -> Interval:
    if comparator in (">", ">="):
        left, right = right, left
    if comparator in ("<", ">"):
        return left[1] < right[0], left[0] < right[1]
    if comparator in ("<=", ">="):
        return left[1] <= right[0], left[0] <= right[1]
    surely, maybe = (
        left[0] == left[1] == right[0] == right[1],
        left[0] <= right[1] and right[0] <= left[1],
    )
    return (surely, maybe) if comparator == "==" else (not maybe, not surely)
