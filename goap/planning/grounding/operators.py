"""Builds the ground operators: plain facts in bulk, the rest once for each distinct binding."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from goap.core.errors import InputError
from goap.core.limits import MAX_STEP_COST
from goap.core.ndarrays import Ints
from goap.core.numbers import format_number
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.compilations.aliasing import alias_guard
from goap.planning.grounding.graph import FALSE, NO_NUMBER, TRUE, UNDEFINED, Quantity, Sum
from goap.planning.grounding.instantiation import Instantiator
from goap.planning.grounding.quantifiers import Bindings, required_atoms
from goap.planning.grounding.reachability import PlainFact, Reachability, ReachedAction
from goap.planning.grounding.task import ChangeKind, Flags, Kind, Lists, table
from goap.planning.model import expressions as ex
from goap.planning.model.problem import BOOL, INT, NUMBER, Effect

Outcome = TypeVar("Outcome")

_OPERATOR_BYTES = 120
_CHANGE_BYTES = 200
_BATCH = 20_000


class GroundEffect(NamedTuple):
    """A conditional or numeric effect of one operator."""

    kind: ChangeKind
    condition: int
    target: int = 0
    """A fact, or a numeric variable."""
    value: Quantity = 0

    @property
    def is_numeric(self) -> bool:
        return self.kind in (ChangeKind.ASSIGN, ChangeKind.INCREASE)


class OperatorFacts(NamedTuple):
    """Operators and their facts, sorted by both."""

    operator: Ints
    fact: Ints

    def where(self, keep: Flags) -> OperatorFacts:
        return OperatorFacts(self.operator[keep], self.fact[keep])


class StepNames:
    """Turns an operator's number back into a step."""

    def __init__(self, objects: tuple[str, ...]) -> None:
        self._objects = objects
        self._firsts: list[int] = []
        self._actions: list[tuple[str, Ints]] = []

    def add(self, first: int, name: str, rows: Ints) -> None:
        self._firsts.append(first)
        self._actions.append((name, rows))

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self._actions)

    def arguments(self, operators: Ints, members: Mapping[str, int]) -> tuple[Ints, Lists]:
        """Of sorted operators: each one's action, and its objects as in `members` or `~number`."""
        codes = np.array([members.get(name, ~at) for at, name in enumerate(self._objects)])
        action = np.searchsorted(self._firsts, operators, "right") - 1
        parts = [
            rows[operators[action == number] - self._firsts[number]].ravel()
            for number, (_, rows) in enumerate(self._actions)
        ]
        widths = np.array([rows.shape[1] for _, rows in self._actions], np.int64)[action]
        items = codes[np.concatenate([np.zeros(0, np.int64), *parts])]
        return action, Lists(np.concatenate([[0], widths.cumsum()]), items)

    def __getitem__(self, operator: int) -> Step:
        index = bisect_right(self._firsts, operator) - 1
        name, rows = self._actions[index]
        row = rows[operator - self._firsts[index]].tolist()
        return Step(name, tuple(self._objects[number] for number in row))


class Operators:
    """The ground operators before pruning, with their preconditions, effects and costs."""

    def __init__(
        self, reach: Reachability, instantiator: Instantiator, meter: Meter, skips_undefined: bool
    ) -> None:
        self._reach = reach
        self._instantiator = instantiator
        self.graph = instantiator.graph
        self.variables = instantiator.variables
        self._meter = meter
        self._skips_undefined = skips_undefined

        self.count = sum(reach.catalogue.store.size(action.relation) for action in reach.actions)
        meter.hold(_OPERATOR_BYTES * self.count)
        self.steps = StepNames(reach.tables.objects)
        self.possible: Flags = np.ones(self.count, np.bool_)
        self.guards: dict[int, int] = {}
        self.changes: dict[int, list[GroundEffect]] = {}
        self.costs: dict[Quantity, int] = {}
        """Each distinct cost, and its number in `cost_index`."""
        self.cost_index: Ints = np.zeros(self.count, np.int64)

        self._more_conditions: list[int] = []
        self._more_effects: list[int] = []
        conditions, effects, first = [], [], 0
        for action in reach.actions:
            rows = reach.catalogue.rows(action.relation)
            if len(rows):
                conditions.append(self._look_up(action, first, action.plain_conditions))
                effects.append(self._look_up(action, first, action.plain_effects))
                self._add_rest(action, first, rows)
                first += len(rows)
        self.preconditions = self._pairs(conditions, self._more_conditions)
        self.effects = self._pairs(effects, self._more_effects)

    def _look_up(self, action: ReachedAction, first: int, facts: list[PlainFact]) -> bytes:
        """A negated fact that is not found is unreachable, so it needs no test and no effect."""
        catalogue, state = self._reach.catalogue, self._reach.problem.state
        lookups = [
            (catalogue.of_state(state[name]), terms, self.variables.first_row[name], not value)
            for name, terms, value in facts
        ]
        hits: bytes = catalogue.store.project(action.relation, first, lookups)
        return hits

    def _pairs(self, looked_up: list[bytes], others: list[int]) -> OperatorFacts:
        self._meter.check()
        operator, row, negated = np.frombuffer(b"".join(looked_up), np.int32).reshape(-1, 3).T
        more_operators, more_facts = table(others, 2)
        fact = np.concatenate([self.variables.fact_of_row[row] - negated, more_facts])
        keys = np.concatenate([operator, more_operators]) << 32 | fact
        self._meter.check()
        keys.sort()
        self._meter.check()
        is_new = np.ones(len(keys), np.bool_)
        is_new[1:] = keys[1:] != keys[:-1]
        keys = keys[is_new]
        return OperatorFacts(keys >> 32, keys & 0xFFFFFFFF)

    def _add_rest(self, action: ReachedAction, first: int, rows: Ints) -> None:
        schema, instantiator = action.schema, self._instantiator
        written = self._reach.problem.actions[schema.name]
        self.steps.add(first, schema.name, rows[:, : len(written.parameters)])
        operators = range(first, first + len(rows))
        is_simple = not action.other_conditions and not action.other_effects
        if is_simple and isinstance(schema.cost, ex.Number):
            index = self._cost_number(first, schema.cost.value, schema.cost)
            self.cost_index[first : operators.stop] = index
            return

        names = [parameter.name for parameter in schema.parameters]
        objects = self._reach.tables.objects

        def cached(
            ground: Callable[[Bindings], Outcome], *sources: ex.Expression
        ) -> Callable[[list[int]], Outcome]:
            used = {name for source in sources for name in ex.free_variables(source)}
            return _by_columns(ground, {c: n for c, n in enumerate(names) if n in used}, objects)

        # Of the action as written, since hoisting may have made two subscripts look alike.
        guards = ex.conjuncts(alias_guard(self._reach.problem, written))
        conditions = [
            cached(partial(instantiator.condition, part), part)
            for part in (*action.other_conditions, *guards)
        ]
        effects = [
            cached(partial(self._ground_effect, e), e.target, e.value, e.condition)
            for e in action.other_effects
        ]
        cost_of = cached(partial(instantiator.quantity, schema.cost), schema.cost)
        for operator, row in zip(operators, self._each_row(rows), strict=True):
            guard = self.graph.all_of(ground(row) for ground in conditions) if conditions else TRUE
            if guard == FALSE:
                self.possible[operator] = False
                continue
            cost, changes = cost_of(row), [change for ground in effects for change in ground(row)]
            if self._skips_undefined and _is_always_undefined(guard, cost, changes):
                self.possible[operator] = False
                continue
            self.cost_index[operator] = self._cost_number(operator, cost, schema.cost)
            if guard != TRUE:
                self._add_guard(operator, guard)
            if changes:
                self._add_changes(operator, changes)

    def _each_row(self, rows: Ints) -> Iterator[list[int]]:
        for start in range(0, len(rows), _BATCH):
            for row in rows[start : start + _BATCH].tolist():
                self._meter.check()
                yield row

    def _cost_number(self, operator: int, cost: Quantity, source: ex.Expression) -> int:
        if cost not in self.costs:
            if not isinstance(cost, Sum) and not 0 <= cost <= MAX_STEP_COST:
                rule = "be negative" if cost < 0 else f"exceed {MAX_STEP_COST:,} (overflow)"
                step, amount = self.steps[operator], format_number(cost)
                raise InputError(f"{step} costs {amount}, and a cost may not {rule}", source.place)
            self.costs[cost] = len(self.costs)
        return self.costs[cost]

    def _add_guard(self, operator: int, guard: int) -> None:
        rest = []
        for part in self.graph.conjuncts(guard):
            node = self.graph.nodes[part]
            if node.kind is Kind.FACT:
                self._more_conditions += operator, node.subject
            else:
                rest.append(part)
        if rest:
            self.guards[operator] = self.graph.all_of(rest)

    def _add_changes(self, operator: int, changes: list[GroundEffect]) -> None:
        self._meter.hold(_CHANGE_BYTES * len(changes))
        for change in changes:
            if change.condition == TRUE and change.kind in (ChangeKind.ADD, ChangeKind.DELETE):
                self._more_effects += operator, change.target
            else:
                self.changes.setdefault(operator, []).append(change)

    def _ground_effect(self, effect: Effect, bindings: Bindings) -> list[GroundEffect]:
        instantiator, changes = self._instantiator, []
        guards = required_atoms(effect.condition)
        for inner in instantiator.enumerator.extend(bindings, effect.parameters, guards):
            condition = instantiator.condition(effect.condition, inner)
            if condition == FALSE:
                continue
            for case, row in instantiator.rows(effect.target.args, inner):
                when = self.graph.all_of([condition, case])
                if row is None:
                    changes.append(GroundEffect(ChangeKind.FAIL, when))
                else:
                    changes.extend(self._write(effect, row, when, inner))
        return [change for change in changes if change.condition != FALSE]

    def _write(
        self, effect: Effect, row: tuple[str, ...], when: int, bindings: Bindings
    ) -> Iterator[GroundEffect]:
        """An entry or value that reachability did not find has a condition that never holds."""
        instantiator, graph = self._instantiator, self.graph
        state = self._reach.problem.state[effect.target.name]
        if state.type in (INT, NUMBER):
            kind = ChangeKind.ASSIGN if effect.operation == "=" else ChangeKind.INCREASE
            amount = instantiator.quantity(effect.value, bindings)
            yield GroundEffect(kind, when, self.variables.number(state, row), amount)
        elif state.type == BOOL:
            if (fact := self.variables.true_facts(state).get(row)) is not None:
                value = instantiator.condition(effect.value, bindings)
                yield GroundEffect(ChangeKind.ADD, graph.all_of([when, value]), fact)
                when_false = graph.all_of([when, graph.negate(value)])
                yield GroundEffect(ChangeKind.DELETE, when_false, fact - 1)
        else:
            facts = self.variables.values(state, row)
            for case, name in instantiator.cases(effect.value, bindings):
                if name is None:
                    yield GroundEffect(ChangeKind.FAIL, graph.all_of([when, case]))
                elif name in facts:
                    yield GroundEffect(
                        ChangeKind.SET_OBJECT, graph.all_of([when, case]), facts[name]
                    )


def _by_columns(
    ground: Callable[[Bindings], Outcome], names: dict[int, str], objects: tuple[str, ...]
) -> Callable[[list[int]], Outcome]:
    """`ground` as a function of a row, remembered by the columns in `names`."""
    known: dict[object, Outcome] = {}
    key_of: Callable[[list[int]], object] = itemgetter(*names) if names else len

    def of_row(row: list[int]) -> Outcome:
        key = key_of(row)
        if key not in known:
            known[key] = ground({name: objects[row[column]] for column, name in names.items()})
        return known[key]

    return of_row


def _is_always_undefined(guard: int, cost: Quantity, changes: Iterable[GroundEffect]) -> bool:
    if guard == UNDEFINED or cost == NO_NUMBER:
        return True
    return any(change.condition == TRUE and change.value == NO_NUMBER for change in changes)
