"""Builds the AND/OR graph that every heuristic explores.

Heuristics are admissible because this graph only ever errs toward the possible:

- Of the constraints it has only what implications.py finds. Callbacks, undefined values and
  negated recursive facts count as true.
- `and` and `or` become free rules. A conditional effect is a rule of its own that shares its
  operator's cost.
- A comparison is true if it holds in the state; otherwise it needs an effect that moves it the
  right way (subgoaling; Scala, Haslum and Thiebaux, "Heuristics for numeric planning via
  subgoaling", 2016).
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.achievers import FEW, Achievers
from goap.planning.grounding.encoding import Encoder
from goap.planning.grounding.graph import TRUE
from goap.planning.grounding.numerics import Numerics
from goap.planning.grounding.pruning import Pruned
from goap.planning.grounding.task import ChangeKind, Kind, Relaxation, group, table

ALWAYS, GOAL = 0, 1

_FIRST_FACT = 2
_FREE = -1
_MAX_ACHIEVERS = 1_000_000
"""Past this many numeric rules, further comparisons count as true: weaker, but not slower."""
_MAX_OWN_ACHIEVERS = 100_000
"""Past this many, comparisons share their rules, and so no longer count repeated steps."""
_MAX_OTHER_VALUES = 256
_RULE_BYTES = 300


class RelaxationBuilder:
    """Builds the `Relaxation` of a task, the AND/OR graph that the heuristics explore.

    Rule `n` starts out as operator `n`; other rules and propositions are added as needed.
    """

    def __init__(self, pruned: Pruned, numerics: Numerics, encoder: Encoder, meter: Meter) -> None:
        self._pruned = pruned
        self._variables = pruned.variables
        self._graph = pruned.graph
        self._encoder = encoder
        self._achievers = Achievers(pruned, numerics, meter)
        self._meter = meter
        self._operator_count = len(pruned.original)
        self._proposition_count = _FIRST_FACT + pruned.variables.fact_count
        self._propositions: dict[int, int] = {}
        self._unexplained: list[int] = []
        self._applicable: dict[int, int] = {}
        self._achievers_left = _MAX_ACHIEVERS
        self._shared: dict[int, tuple[list[int], object]] = {}
        """By the identity of a set of achievers, which is held so that it stays its own."""
        # Each of these lists holds pairs, end to end.
        self._conditions: list[int] = []
        self._effects: list[int] = []
        self._owners_and_gains: list[int] = []
        self._tests: list[int] = []

    def build(
        self,
        goal_parts: list[int],
        consequences: list[int],
        operator_cost: Ints,
        implied: dict[int, list[int]],
    ) -> Relaxation:
        needs = [self._needs(part) for part in goal_parts]
        further = [self._proposition(node) for node in consequences]
        self._add_rule([need for part in (*needs, further) for need in part], [GOAL])
        for operator in self._pruned.guards | implied:
            self._meter.check()
            guards = self._pruned.guards.get(operator, TRUE), *implied.get(operator, ())
            for need in dict.fromkeys(need for guard in guards for need in self._needs(guard)):
                self._conditions += operator, need
        for operator, changes in self._pruned.changes.items():
            by_condition: dict[int, list[int]] = {}
            for change in changes:
                if not change.is_numeric and change.kind is not ChangeKind.FAIL:
                    fact = _FIRST_FACT + change.target
                    by_condition.setdefault(change.condition, []).append(fact)
            for condition, facts in by_condition.items():
                self._add_rule(self._triggered(operator, condition), facts, operator)
        while self._unexplained:
            self._explain(self._unexplained.pop())
        return self._assemble(needs, operator_cost)

    def _needs(self, condition: int) -> list[int]:
        return [self._proposition(part) for part in self._graph.conjuncts(condition)]

    def _proposition(self, number: int) -> int:
        node = self._graph.nodes[number]
        if node.kind is Kind.FACT:
            return _FIRST_FACT + node.subject
        if node.kind in (Kind.UNDEFINED, Kind.NOT, Kind.TEST_CALLBACK):
            return ALWAYS
        if number not in self._propositions:
            self._propositions[number] = self._new_proposition()
            self._unexplained.append(number)
        return self._propositions[number]

    def _new_proposition(self) -> int:
        self._proposition_count += 1
        return self._proposition_count - 1

    def _explain(self, number: int) -> None:
        """Add the rules that make a node's proposition true. A false node gets none."""
        node, head = self._graph.nodes[number], [self._propositions[number]]
        if node.kind is Kind.OR:
            for option in node.conditions:
                self._add_rule(self._needs(option), head)
        elif node.kind is Kind.DERIVED:
            self._add_rule(self._needs(self._graph.derived_bodies[node.subject]), head)
        elif node.kind is Kind.NOT_FACT:
            siblings = self._variables.siblings(node.subject)
            if len(siblings) > _MAX_OTHER_VALUES:
                self._add_rule([], head)
                return
            for fact in siblings:
                if fact != node.subject:
                    self._add_rule([_FIRST_FACT + fact], head)
        elif node.kind in (Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO):
            self._explain_comparison(number, head)

    def _explain_comparison(self, number: int, head: list[int]) -> None:
        gains = None
        if self._achievers_left > 0:
            gains = self._achievers.of(number, self._encoder.comparison(number))
        if gains is None:
            self._add_rule([], head)
            return
        self._tests += head[0], self._encoder.node(number)
        is_short_of_room = self._achievers_left < _MAX_ACHIEVERS - _MAX_OWN_ACHIEVERS
        if id(gains) in self._shared:
            self._add_rule(self._shared[id(gains)][0], head)
            return
        if len(gains) > FEW and (is_short_of_room or not any(gains.values())):
            # One proposition, that a step has moved the sum, serves every comparison of that sum.
            moved = [self._new_proposition()]
            self._shared[id(gains)] = moved, gains
            self._add_rule(moved, head)
            head, gains = moved, dict.fromkeys(gains, 0)
        self._achievers_left -= len(gains)
        for (operator, condition), gain in gains.items():
            self._add_rule(self._triggered(operator, condition), head, operator, gain)

    def _triggered(self, operator: int, condition: int) -> list[int]:
        if operator not in self._applicable:
            self._applicable[operator] = self._new_proposition()
        return [self._applicable[operator], *(self._needs(condition) if condition != TRUE else ())]

    def _add_rule(
        self, needs: Iterable[int], effects: Iterable[int], owner: int = _FREE, gain: int = 0
    ) -> int:
        self._meter.check()
        self._meter.hold(_RULE_BYTES)
        rule = self._operator_count + len(self._owners_and_gains) // 2
        self._owners_and_gains += owner, gain
        for need in dict.fromkeys(needs):
            self._conditions += rule, need
        for effect in effects:
            self._effects += rule, effect
        return rule

    def _assemble(self, goal_needs: list[list[int]], operator_cost: Ints) -> Relaxation:
        # An operator with triggered rules turns into a free rule for "it is applicable", so that
        # they share its preconditions. Its plain effects move to one more such rule.
        owner = np.arange(self._operator_count)
        plain_rule = owner.copy()
        for operator, applicable in self._applicable.items():
            owner[operator] = _FREE
            self._effects += operator, applicable
            plain_rule[operator] = self._add_rule([applicable], [], operator)

        pre, eff = self._pruned.preconditions, self._pruned.effects
        more_owners, more_gains = table(self._owners_and_gains, 2)
        owner = np.concatenate([owner, more_owners])
        gain = np.concatenate([np.zeros(self._operator_count, np.int64), more_gains])
        conditions_added, effects_added = table(self._conditions, 2), table(self._effects, 2)
        needer, need = np.hstack([(pre.operator, _FIRST_FACT + pre.fact), conditions_added])
        maker, made = np.hstack([(plain_rule[eff.operator], _FIRST_FACT + eff.fact), effects_added])
        self._meter.check()

        # Keep only the propositions that something needs, and the rules that make one.
        is_needed = np.zeros(self._proposition_count, np.bool_)
        is_needed[need] = is_needed[:_FIRST_FACT] = True
        maker, made = maker[is_needed[made]], made[is_needed[made]]
        is_useful = np.zeros(len(owner), np.bool_)
        is_useful[maker] = True
        needer, need = needer[is_useful[needer]], need[is_useful[needer]]
        is_unconditional = is_useful.copy()
        is_unconditional[needer] = False
        unconditional = is_unconditional.nonzero()[0]
        needer = np.concatenate([needer, unconditional])
        need = np.concatenate([need, np.full(len(unconditional), ALWAYS)])
        self._meter.check()

        proposition, rule = is_needed.cumsum() - 1, is_useful.cumsum() - 1
        rule_count = int(rule[-1]) + 1
        conditions = group(rule[needer], proposition[need], rule_count)
        self._meter.check()
        facts = is_needed[_FIRST_FACT : _FIRST_FACT + self._variables.fact_count].nonzero()[0]
        test_propositions, tests = table(self._tests, 2)
        return Relaxation(
            proposition_count=int(proposition[-1]) + 1,
            conditions=conditions,
            effects=group(rule[maker], proposition[made], rule_count),
            owner=owner[is_useful],
            gain=gain[is_useful],
            operator_cost=operator_cost,
            fact_propositions=proposition[_FIRST_FACT + facts],
            facts=facts,
            test_propositions=proposition[test_propositions],
            tests=tests,
            goal_parts=[[proposition.item(need) for need in part] for part in goal_needs],
        )
