"""Finds the comparisons that a problem's start decides, and how each depends on that start.

It follows steps from one start and differentiates as it goes, so that a comparison some steps on
is a linear form in the start's numbers. That is exact for sums, and otherwise an estimate.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from goap.core.numbers import Exact
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import INT, NUMBER, ActionSchema, Problem
from goap.planning.validate.state import Bindings, Entry, State, UndefinedError
from goap.planning.validate.transition import changes_of

Slopes: TypeAlias = dict[Entry, Exact]
"""How much a number moves with each entry of the start."""

_SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


class Threshold(NamedTuple):
    """A comparison, with how far the start is from changing its truth."""

    gap: Exact
    """The left side less the right."""
    slopes: Slopes
    signs: frozenset[int]
    """Those of the gap that help the whole condition to hold."""

    def opposite(self) -> Threshold:
        return self._replace(signs=frozenset({-1, 0, 1}) - self.signs)


def thresholds_near(
    problem: Problem,
    varied: Collection[Entry],
    claims: Sequence[Expression],
    most_states: int,
    check: Callable[[], None],
) -> Iterator[list[list[Threshold]]]:
    """For each state, nearest first, those of each condition. A state must have some new value."""
    conditions = [*claims, *(rule.condition for rule in problem.constraints.values()), problem.goal]
    conditions += (wish.condition for wish in problem.soft_goals.values())
    points = [_Point(State(problem, watchdog=check), {entry: {entry: 1} for entry in varied})]
    seen: set[object] = set()
    for point in points:
        groups = [point.thresholds(condition, {}) for condition in conditions]
        for action in problem.actions.values():
            for bindings in point.state.extend({}, action.parameters):
                groups += point.thresholds_of_step(action, bindings)
                after = point.after(action, bindings) if len(points) < most_states else None
                if after and not seen.issuperset(after.state.changes.items()):
                    seen.update(after.state.changes.items())
                    points.append(after)
        yield [group for group in groups if group]


class _Point:
    """A state, with the slopes of its numbers."""

    def __init__(self, state: State, slopes: dict[Entry, Slopes]) -> None:
        self.state, self._slopes = state, slopes
        self._problem = state.problem
        self._of_derived: dict[Entry, Slopes] = {}

    def after(self, action: ActionSchema, bindings: Bindings) -> _Point | None:
        """Constraints are not kept, since the states that break them show where they bind."""
        state, written = self.state, dict[Entry, Slopes]()
        try:
            if not state.evaluate(action.precondition, bindings):
                return None
            changes = changes_of(state, action, bindings)
            for effect in action.effects:
                is_numeric = self._problem.state[effect.target.name].type in (INT, NUMBER)
                for case in state.extend(bindings, effect.parameters) if is_numeric else ():
                    if state.evaluate(effect.condition, case):
                        entry = state.entry(effect.target, case)
                        old = written.get(entry, self._slopes.get(entry, {}))
                        new = self._slopes_of(effect.value, case)
                        written[entry] = _sum([(old, effect.operation == "+="), (new, 1)])
        except UndefinedError:
            return None
        after = State(self._problem, {**state.changes, **changes}, state.watchdog, state.loops)
        return _Point(after, self._slopes | written)

    def thresholds_of_step(self, action: ActionSchema, bindings: Bindings) -> list[list[Threshold]]:
        needed = self.thresholds(action.precondition, bindings)
        groups = [needed, self.thresholds(action.cost, bindings)]
        for effect in action.effects:
            for case in self.state.extend(bindings, effect.parameters):
                if tested := self.thresholds(effect.condition, case):
                    groups.append(needed + tested)
                groups.append(self.thresholds(effect.value, case))
        return groups

    def thresholds(self, expression: Expression, bindings: Bindings) -> list[Threshold]:
        found: list[Threshold] = []
        opened: set[Entry] = set()
        pending = [(expression, bindings, True)]
        while pending:
            part, case, holds = pending.pop()
            inner: Iterable[Bindings] = (case,)
            with suppress(UndefinedError):
                if isinstance(part, ex.Aggregate):
                    inner = self.state.cases(part, case)
                elif isinstance(part, ex.Read) and part.name in self._problem.derived:
                    if (entry := self.state.entry(part, case)) not in opened:
                        opened.add(entry)
                        pending.append((*self._definition(entry), holds))
                elif (own := self._threshold(part, case)) is not None:
                    found.append(own if holds else own.opposite())
            holds ^= isinstance(part, ex.Not)
            pending += [(child, c, holds) for c in inner for child in ex.children(part)][::-1]
        return found

    def _threshold(self, part: Expression, bindings: Bindings) -> Threshold | None:
        """Also where `min`, `max` or `abs` turns, and where a divisor is zero."""
        match part:
            case ex.Compare(comparator, left, right):
                pass
            case ex.Arithmetic("min" | "max", (left, right, *_)):
                comparator = "!="
            case ex.Arithmetic("abs" | "/" | "//" | "%", (*_, left)):
                comparator, right = "!=", ex.Number(0)
            case _:
                return None
        sides = [(self._slopes_of(left, bindings), 1), (self._slopes_of(right, bindings), -1)]
        if not (slopes := _sum(sides)):
            return None
        gap = self.state.number(left, bindings) - self.state.number(right, bindings)
        return Threshold(gap, slopes, frozenset(_SIGNS[comparator]))

    def _slopes_of(self, it: Expression, bindings: Bindings) -> Slopes:
        state = self.state
        match it:
            case ex.Read(name) if self._problem.value_type(name) in (INT, NUMBER):
                entry = state.entry(it, bindings)
                if name not in self._problem.derived:
                    return self._slopes.get(entry, {})
                if entry not in self._of_derived:
                    self._of_derived[entry] = self._slopes_of(*self._definition(entry))
                return self._of_derived[entry]
            case ex.Conditional(test, then, otherwise):
                taken = then if state.evaluate(test, bindings) else otherwise
                return self._slopes_of(taken, bindings)
            case ex.Arithmetic(operator, operands):
                return self._combined(operator, [(operand, bindings) for operand in operands])
            case ex.Aggregate("sum" | "min" | "max" as kind, _, body, where):
                cases = [(body, c) for c in state.cases(it, bindings) if state.evaluate(where, c)]
                return self._combined("+" if kind == "sum" else kind, cases)
        return {}

    def _combined(self, operator: str, operands: list[tuple[Expression, Bindings]]) -> Slopes:
        slopes = [self._slopes_of(*operand) for operand in operands]
        if not any(slopes):
            return {}
        if operator in ("+", "-"):
            sign = 1 if operator == "+" else -1
            return _sum([(slopes[0], 1), *((other, sign) for other in slopes[1:])])
        values = [self.state.number(*operand) for operand in operands]
        if operator in ("min", "max"):
            return slopes[values.index(min(values) if operator == "min" else max(values))]
        if operator in ("abs", "%"):
            return _sum([(slopes[0], -1 if operator == "abs" and values[0] < 0 else 1)])
        value, result = values[0], slopes[0]
        for factor, of_factor in zip(values[1:], slopes[1:], strict=True):
            if operator != "*":
                if not factor:
                    return {}
                factor = 1 / Fraction(factor)
                of_factor = _sum([(of_factor, -factor * factor)])
            value, result = value * factor, _sum([(result, factor), (of_factor, value)])
        return result

    def _definition(self, entry: Entry) -> tuple[Expression, Bindings]:
        derived = self._problem.derived[entry[0]]
        return derived.body, dict(zip((p.name for p in derived.parameters), entry[1], strict=True))


def _sum(parts: Iterable[tuple[Slopes, Exact]]) -> Slopes:
    total: Slopes = {}
    for slopes, factor in parts:
        for entry, slope in slopes.items():
            total[entry] = total.get(entry, 0) + slope * factor
    return {entry: slope for entry, slope in total.items() if slope}
