"""Groups the operators that are one step, taken from different states.

Driving to a customer is another operator for each place that the van may come from. Local search
edits a list of groups, and each group stands for its cheapest member that can be taken. So a step
can be put anywhere in a plan. The grouping only shapes the neighbourhoods; any would be sound.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from goap.core.runtime.meter import Meter
from goap.planning.grounding.footprints import Footprints, union
from goap.planning.grounding.task import Kind, Task, lists_of

_MOST_OPERATORS, _MOST_WORDS, _MOST_PAIRS = 80_000, 5_000_000, 3_000_000


def can_group(task: Task) -> bool:
    """Whether the sets of bits stay small, and the pairs of them that are compared stay few."""
    conditions = len(task.conjuncts(task.constraints))
    conditions += int((task.nodes.kind[task.goal_conjuncts()] != Kind.FACT).sum())
    words = (len(task.guard) + len(task.nodes.kind)) * len(task.initial)
    is_small = 0 < len(task.guard) <= _MOST_OPERATORS and words <= _MOST_WORDS
    return is_small and conditions**2 <= _MOST_PAIRS


class OperatorGroups:
    """A partition of a task's operators, and what local search needs to know of each group."""

    def __init__(self, task: Task, meter: Meter) -> None:
        prints = Footprints(task, meter)
        preconditions, made = task.preconditions.rows(), task.facts_set()
        members = _partition(task, prints, preconditions, meter)
        self.members = lists_of(members)
        """Cheapest first."""
        self.of_operator = np.zeros(len(task.guard), np.int64)
        self.of_operator[self.members.items] = self.members.owners()

        writes = [union(prints.writes[operator] for operator in own) for own in members]
        tests = [union(prints.tests[operator] for operator in own) for own in members]
        rules = task.conjuncts(task.constraints)
        at_risk = [_reading(bits, rules, prints, meter) for bits in writes]
        self.constraints = lists_of(at_risk)
        """The conjuncts that a group may make false."""
        self.selectors = prints.as_words(tests)
        """The bits that say which members' plain preconditions hold."""
        reads = (
            union((*(prints.reads[it] for it in own), *(prints.of_node[it] for it in nodes)))
            for own, nodes in zip(members, at_risk, strict=True)
        )
        self.footprints = prints.as_words(list(map(union, zip(reads, writes, tests, strict=True))))
        """From two states that agree in these bits, a group does the same, and to these alone."""

        needs = [
            _common([*preconditions[it], *task.implied.get(it, ())] for it in own)
            for own in members
        ]
        self.needs = lists_of(needs)
        """The facts that every member needs."""
        setters: list[list[int]] = [[] for _ in task.fact_word]
        for group, own in enumerate(members):
            for fact in {fact for operator in own for fact in made[operator]}:
                setters[fact].append(group)
        self.setters = lists_of(setters)
        """By fact."""
        self.goals = task.goal_conjuncts()
        self.achievers = lists_of(
            [
                setters[task.nodes.subject[node]]
                if task.nodes.kind[node] == Kind.FACT
                else _writing(prints.of_node[node], writes, meter)
                for node in self.goals
            ]
        )
        """By conjunct of the goal, the groups that may make it true."""


def _partition(
    task: Task, prints: Footprints, preconditions: list[list[int]], meter: Meter
) -> list[list[int]]:
    """Members have the same effects, but for what they give up, such as the place that is left.

    Operators that also have the same preconditions are choices, and go in different groups.
    """
    is_set = np.zeros(len(task.fact_word) + 1, np.bool_)
    is_set[task.effects.items] = True
    is_boolean = np.bincount(task.fact_variable)[task.fact_variable] == 2
    is_given_up = (is_boolean & (task.fact_bits == 0) & is_set[1:]).tolist()
    numbers = 64 * task.first_number
    groups: dict[object, list[int]] = {}
    twins = Counter[object]()
    for operator, effects in enumerate(task.effects.rows()):
        meter.check()
        kept = tuple(fact for fact in effects if not is_given_up[fact]) or tuple(effects)
        key = kept, prints.writes[operator] >> numbers
        twins[twin := (key, tuple(preconditions[operator]))] += 1
        groups.setdefault((key, twins[twin]), []).append(operator)
    costs = task.cost_ticks.tolist()
    return [sorted(own, key=costs.__getitem__) for own in groups.values()]


def _common(lists: Iterator[list[int]]) -> list[int]:
    return sorted(set(next(lists)).intersection(*lists))


def _reading(bits: int, nodes: Iterable[int], prints: Footprints, meter: Meter) -> list[int]:
    meter.check()
    return [node for node in nodes if prints.of_node[node] & bits]


def _writing(bits: int, writes: list[int], meter: Meter) -> list[int]:
    meter.check()
    return [group for group, own in enumerate(writes) if own & bits]
