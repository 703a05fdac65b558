"""A lower bound from an integer program on how often each operator is taken.

The counts of every plan meet three kinds of constraint (Pommerening et al., ICAPS 2014):

- They hold a relaxed plan, though it may have cycles (Imai and Fukunaga, JAIR 2015). The steps that
  move a comparison move it far enough.
- No fact is used up more often than it is made.
- What they add to a number and take from it leaves it where the goal, the constraints and the
  preconditions allow. This is what sees that many payments need several top-ups.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple, TypeAlias

from goap.core.runtime.meter import Meter
from goap.planning.grounding.features import RELAXABLE
from goap.planning.grounding.relaxation import GOAL
from goap.planning.grounding.task import UNSET, ChangeKind, Kind, Task
from goap.planning.heuristics.hmax import HMax
from goap.planning.search.space import StateSpace

SUPPORTS = RELAXABLE
_MOST_CONDITIONS = 20_000
_LARGEST = 10**7
"""Of a coefficient. The solver works in floats, and larger ones would strain its tolerances."""

Terms: TypeAlias = dict[int, int]
"""By column, a coefficient."""


class Row(NamedTuple):
    """The sum of its terms is at least so much."""

    terms: Terms
    least: int


class IntegerProgram(NamedTuple):
    """Minimise the costs, over whole numbers from 0 to `most`."""

    costs: list[int]
    most: list[float]
    rows: list[Row]


def counting_program(task: Task, meter: Meter) -> IntegerProgram | None:
    """Its columns are the operators, the rules and the propositions. `None` if too large."""
    relaxation, costs = task.relaxation, task.cost_ticks.clip(max=_LARGEST).tolist()
    if not task.features <= SUPPORTS or len(relaxation.conditions.items) > _MOST_CONDITIONS:
        return None
    rows = [*_relaxed_plan(task, meter), *_facts(task), *_Numbers(task).rows()]
    rows = [
        row for row in rows if all(abs(n) <= _LARGEST for n in (row.least, *row.terms.values()))
    ]
    flags = len(relaxation.owner) + relaxation.proposition_count
    return IntegerProgram(costs + [0] * flags, [inf] * len(costs) + [1.0] * flags, rows)


def _relaxed_plan(task: Task, meter: Meter) -> Iterator[Row]:
    relaxation, start = task.relaxation, HMax(StateSpace(task, meter))
    start.at_start()
    given, shortfall = set(start.given), start.shortfall
    first_rule = len(task.guard)
    first = first_rule + len(relaxation.owner)
    owners, gains = relaxation.owner.tolist(), relaxation.gain.tolist()
    achievers: list[list[int]] = [[] for _ in range(relaxation.proposition_count)]
    parts = zip(relaxation.conditions.rows(), relaxation.effects.rows(), strict=True)
    for rule, (conditions, effects) in enumerate(parts):
        needed = [first + it for it in conditions if it not in given]
        for column in needed + [owners[rule]] * (owners[rule] >= 0):
            yield Row({column: 1, first_rule + rule: -1}, 0)
        for effect in effects:
            achievers[effect].append(rule)
    yield Row({first + GOAL: 1}, 1)
    for proposition, rules in enumerate(achievers):
        if proposition not in given:
            yield Row({first_rule + rule: 1 for rule in rules} | {first + proposition: -1}, 0)
            if rules and all(gains[rule] for rule in rules):
                moves = {owners[rule]: gains[rule] for rule in rules}
                yield Row(moves | {first + proposition: -shortfall[proposition]}, 0)


def _facts(task: Task) -> Iterator[Row]:
    """An operator uses a fact up if it needs it and surely sets its variable otherwise."""
    variable = task.fact_variable.tolist()
    changes: dict[int, Terms] = {}
    lists = task.preconditions.rows(), task.effects.rows(), task.facts_set()
    for operator, (needs, sure, made) in enumerate(zip(*lists, strict=True)):
        is_set = {variable[fact] for fact in sure}
        for fact in set(made).difference(needs):
            changes.setdefault(fact, {})[operator] = 1
        for fact in set(needs).difference(made):
            if variable[fact] in is_set:
                changes.setdefault(fact, {})[operator] = -1
    goal = set(task.goal_facts())
    holds = task.holds_at_start().tolist()
    for fact, terms in changes.items():
        yield Row(terms, (fact in goal) - holds[fact])


class _Numbers:
    """The numbers that only ever change by constant steps, by word, and what is known of them."""

    def __init__(self, task: Task) -> None:
        self._task, nodes, changes = task, task.nodes, task.changes
        self._operands = nodes.operands.rows()
        self._weights = nodes.weight_rows()
        self._steps: dict[int, Terms] = {}
        uncounted = set()
        columns = (column.tolist() for column in (changes.operators(), *changes[1:]))
        for operator, kind, condition, word, value, width in zip(*columns, strict=True):
            if not width:
                continue
            is_constant = nodes.kind[value] == Kind.SUM and not self._operands[value]
            is_sure = kind == ChangeKind.INCREASE and condition == Kind.TRUE and width == 1
            if (
                is_sure
                and is_constant
                and nodes.divisor[value] == 1
                and task.initial[word] != UNSET
            ):
                steps = self._steps.setdefault(word, {})
                steps[operator] = steps.get(operator, 0) + nodes.constant.item(value)
            else:
                uncounted.add(word)
        self._steps = {word: steps for word, steps in self._steps.items() if word not in uncounted}

    def rows(self) -> Iterator[Row]:
        task = self._task
        for node in task.conjuncts([task.goal, *task.constraints]):
            if weights := self._linear(node):
                yield self._at_the_end(weights, task.nodes.constant.item(node))
        for word in self._steps:
            for sign in 1, -1:
                if (least := self._least(word, sign)) is not None:
                    yield self._at_the_end({word: sign}, -least)

    def _linear(self, node: int) -> dict[int, int] | None:
        """Of a comparison of counted numbers, the weight of each."""
        nodes, operands = self._task.nodes, self._operands[node]
        words = nodes.subject[operands].tolist()
        is_plain = nodes.kind[node] == Kind.AT_LEAST_ZERO and all(
            nodes.kind[operands] == Kind.VARIABLE
        )
        if not is_plain or not self._steps.keys() >= set(words):
            return None
        return dict(zip(words, self._weights[node], strict=True))

    def _at_the_end(self, weights: dict[int, int], constant: int) -> Row:
        terms: Terms = {}
        for word, weight in weights.items():
            constant += weight * self._task.initial.item(word)
            for operator, step in self._steps[word].items():
                terms[operator] = terms.get(operator, 0) + weight * step
        return Row(terms, -constant)

    def _least(self, word: int, sign: int) -> int | None:
        """What `sign` times the number is never below, if each step that lowers it checks it."""
        task = self._task
        least: int = sign * task.initial.item(word)
        for operator, step in self._steps[word].items():
            if sign * step < 0:
                tests = task.conjuncts([task.guard.item(operator)])
                floors = [
                    -task.nodes.constant.item(it)
                    for it in tests
                    if self._linear(it) == {word: sign}
                ]
                if not floors:
                    return None
                least = min(least, max(floors) + sign * step)
        return least
