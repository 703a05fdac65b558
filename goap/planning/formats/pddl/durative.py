"""Reads the durative actions of PDDL 2.1, and the timed initial literals of PDDL 2.2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from goap.core.limits import MAX_TIME
from goap.core.numbers import Exact, is_decimal
from goap.planning.formats.pddl.actions import outline_of, read_effects
from goap.planning.formats.pddl.formulas import PddlScope, read_condition, read_fluent, read_number
from goap.planning.formats.pddl.syntax import UPDATES, Group, SExpression, Word, flatten
from goap.planning.formats.pddl.unsupported import refuse_operator, unsupported
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import DURATION, FINEST_TIME, ActionSchema, Effect, TimedEvent

SEPARATION = Fraction(1, 100)
"""VAL's default tolerance. It takes events that are much closer than that to be simultaneous."""

_KEYS = ":parameters", ":duration", ":condition", ":effect"
_START, _END, _ALL = "at start", "at end", "over all"
_DURATION_FORM = "(= ?duration NUMBER), or bounds with >= and <="


class DurativeReader:
    """Reads durative actions, and collects the conditions that may only read what never changes."""

    def __init__(self, scope: PddlScope) -> None:
        self._scope = scope
        self._must_be_static: list[tuple[Group, Expression]] = []

    def read(self, section: Group) -> ActionSchema:
        title, parts = outline_of(section, _KEYS)
        scope, parameters = self._scope.bind(parts[":parameters"].items)
        if not parts[":duration"].items:
            raise section.error(f"the durative action {title!r} needs a :duration")
        least, longest = _duration(parts[":duration"], scope)
        conditions = list(_conditions(parts[":condition"], scope))
        effects = list(self._effects(parts[":effect"], replace(scope, has_duration=True), [], ()))

        def condition(time: str) -> Expression:
            own = (part for when, part in conditions if when == time)
            return ex.conjunction(own, parts[":condition"].place)

        return ActionSchema(
            title,
            parameters,
            condition(_START),
            tuple(effect for when, effect in effects if when == _END),
            place=section.place,
            duration=least,
            during=condition(_ALL),
            at_start=tuple(effect for when, effect in effects if when == _START),
            at_end=condition(_END),
            longest=longest,
        )

    def refuse_remembered_conditions(self, changing: set[str]) -> None:
        for group, condition in self._must_be_static:
            if any(read.name in changing for read in ex.reads(condition)):
                raise unsupported(group, "effects under a condition of another time", "when")

    def _effects(
        self,
        node: SExpression,
        scope: PddlScope,
        tests: list[tuple[str, Expression]],
        loop: tuple[Parameter, ...],
    ) -> Iterator[tuple[str, Effect]]:
        for part in flatten([node], "and"):
            group = part.as_group("an effect in brackets")
            if group.head == "forall":
                inner, added, body = scope.quantify(group)
                yield from self._effects(body, inner, tests, loop + added)
            elif group.head == "when":
                test, body = group.operands(2, "(when CONDITION EFFECT)")
                inner = scope.deeper(group)
                yield from self._effects(body, inner, [*tests, *_conditions(test, inner)], loop)
            elif (time := _time_of(group)) in (_START, _END):
                self._must_be_static += ((group, test) for when, test in tests if when != time)
                condition = ex.conjunction(test for _, test in tests)
                effects = read_effects(group.items[2], scope.deeper(group), condition, loop)
                yield from ((time, effect) for effect in effects)
            elif group.head in UPDATES:
                raise unsupported(group, "continuous effects", f"{group.head} with no time")
            elif group.items:
                raise group.unexpected("(at start EFFECT) or (at end EFFECT)")


def _time_of(group: Group) -> str:
    words = [node.text for node in group.items[:2] if isinstance(node, Word)]
    return " ".join(words) if len(group.items) == 3 and isinstance(group.items[2], Group) else ""


def _conditions(node: SExpression, scope: PddlScope) -> Iterator[tuple[str, Expression]]:
    for part in flatten([node], "and"):
        group = part.as_group("a condition in brackets")
        if group.head == "forall":
            inner, loop, body = scope.quantify(group)
            for time, condition in _conditions(body, inner):
                whole = ex.Aggregate("all", loop, condition, place=group.place)
                yield time, whole if loop else condition
        elif (time := _time_of(group)) in (_START, _END, _ALL):
            yield time, read_condition(group.items[2], scope.deeper(group))
        elif group.items:
            refuse_operator(group)
            raise group.unexpected("(at start CONDITION), (over all ...) or (at end ...)")


def _duration(node: Group, scope: PddlScope) -> tuple[Expression, Expression | None]:
    """The least, and the most unless it is the same."""
    bounds: dict[str, list[Expression]] = {"=": [], ">": [], "<": []}
    for part in flatten([node], "and"):
        group = part.as_group(_DURATION_FORM)
        if _time_of(group) == _END:
            raise unsupported(group, "durations that depend on the state at the end", _END)
        group = group.items[2].as_group(_DURATION_FORM) if _time_of(group) == _START else group
        variable, amount = group.operands(2, _DURATION_FORM)
        is_named = isinstance(variable, Word) and variable.text == DURATION.name
        if not is_named or group.head not in ("=", ">=", "<=", ">", "<"):
            raise group.unexpected(_DURATION_FORM)
        bound = read_number(amount, scope.deeper(group))
        if group.head in (">", "<"):
            margin = ex.Number(SEPARATION if group.head == ">" else -SEPARATION)
            bound = ex.Arithmetic("+", (bound, margin), place=amount.place)
        bounds[group.head[0]].append(bound)
    if len(bounds["="]) == 1 and not (bounds[">"] or bounds["<"]):
        return bounds["="][0], None
    least = bounds["="] + bounds[">"] or [ex.Number(FINEST_TIME)]
    most = bounds["="] + bounds["<"] or [ex.Number(MAX_TIME)]
    return _extreme("max", least), _extreme("min", most)


def _extreme(operator: ex.Operator, bounds: list[Expression]) -> Expression:
    return ex.Arithmetic(operator, tuple(bounds)) if bounds[1:] else bounds[0]


def read_timed_literals(
    nodes: Sequence[SExpression], scope: PddlScope
) -> tuple[list[SExpression], tuple[TimedEvent, ...]]:
    """The other items of `:init`, and the timeline."""
    others, events = [], dict[Exact, list[Effect]]()
    for node in nodes:
        # An atom has no brackets inside it, and most of a large file is atoms.
        is_nested = isinstance(node, Group) and not node.plain
        time = _time_of(node).removeprefix("at ") if isinstance(node, Group) and is_nested else ""
        if not (isinstance(node, Group) and is_decimal(time)):
            others.append(node)
            continue
        at, literal = read_number(node.items[1], scope), node.items[2].as_group("a literal")
        assert isinstance(at, ex.Number)
        if not 0 <= at.value <= MAX_TIME or 10**6 % at.value.denominator:
            raise node.items[1].error(
                f"a time is from 0 to {MAX_TIME:,}, with six decimals at most"
            )
        effects = events.setdefault(at.value, [])
        if literal.head == "=":
            fluent, value = literal.operands(2, "(= (FUNCTION ...) NUMBER)")
            target = read_fluent(fluent, scope)
            effects.append(Effect(target, "=", read_number(value, scope), place=literal.place))
        else:
            effects += read_effects(literal, scope, ex.TRUE, ())
    return others, tuple(TimedEvent(at, tuple(events[at])) for at in sorted(events))
