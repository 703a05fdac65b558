"""A task as plain operators over *atoms*, the facts that its relaxation needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import ChangeKind, Lists, Task, lists_of
from goap.planning.heuristics.pdb.h2 import ReachablePairs

_MOST_ATOMS, _MOST_OPERATORS, _MOST_PAIR_WORK = 4000, 50_000, 300_000_000


class AtomOperator(NamedTuple):
    """An operator over atoms, with the effects that are sure and those that are conditional."""

    preconditions: list[int]
    adds: list[int]
    deletes: list[int]
    may_add: list[int]
    may_delete: list[int]


class AtomTask(NamedTuple):
    """What is left of a task without its guards and numbers."""

    variable: Ints
    initial: list[int]
    goal: list[int]
    operators: list[AtomOperator]

    def pairs(
        self,
        start: list[int],
        operators: list[AtomOperator],
        meter: Meter,
        within: list[int] | None = None,
    ) -> list[int] | None:
        """For each atom, a bit for each that h-squared reaches beside it. `None` if too slow."""
        count = len(self.variable)
        size = 8 * (count // 64 + 1)
        rows = within or [2**count - 1] * count
        pairs = ReachablePairs(
            self.variable,
            start,
            lists_of([operator.preconditions for operator in operators]),
            lists_of([operator.adds + operator.may_add for operator in operators]),
            lists_of([operator.deletes for operator in operators]),
            b"".join(row.to_bytes(size, "little") for row in rows),
            meter,
        )
        if not pairs.close(_MOST_PAIR_WORK):
            return None
        table = pairs.table()
        return [
            int.from_bytes(table[at : at + size], "little") for at in range(0, len(table), size)
        ]


def as_atoms(task: Task, meter: Meter) -> AtomTask | None:
    """`None` if the task is too large, or its goal has no plain fact."""
    relaxation = task.relaxation
    facts = relaxation.facts
    atom_of = dict(zip(relaxation.fact_propositions.tolist(), range(len(facts)), strict=True))
    goal = [atom_of[it] for part in relaxation.goal_parts for it in part if it in atom_of]
    if not goal or len(facts) > _MOST_ATOMS or len(task.guard) > _MOST_OPERATORS:
        return None
    initial = task.holds_at_start()[facts].nonzero()[0].tolist()
    return AtomTask(task.fact_variable[facts], initial, goal, _operators(task, meter))


def _operators(task: Task, meter: Meter) -> list[AtomOperator]:
    variable, facts = task.fact_variable.tolist(), task.relaxation.facts.tolist()
    atom_of = {fact: atom for atom, fact in enumerate(facts)}
    atoms_of: dict[int, list[int]] = {}
    for atom, fact in enumerate(facts):
        atoms_of.setdefault(variable[fact], []).append(atom)

    def own(made: list[int]) -> list[int]:
        return [atom_of[fact] for fact in made if fact in atom_of]

    def displaced(made: list[int]) -> list[int]:
        return [a for fact in made for a in atoms_of.get(variable[fact], ()) if facts[a] != fact]

    changes = task.changes
    targets = np.where(changes.kind <= ChangeKind.SET_OBJECT, changes.target, -1)
    columns = map(Lists.rows, (task.preconditions, task.effects, Lists(changes.start, targets)))
    operators = []
    for number, (preconditions, sure, doubtful) in enumerate(zip(*columns, strict=True)):
        meter.check()
        preconditions += task.implied.get(number, ())
        if doubtful := [fact for fact in doubtful if fact >= 0]:
            # A conditional effect may override a plain one.
            contested = {variable[fact] for fact in doubtful}
            doubtful += [fact for fact in sure if variable[fact] in contested]
            sure = [fact for fact in sure if variable[fact] not in contested]
        effects = own(sure), displaced(sure), own(doubtful), displaced(doubtful)
        operators.append(AtomOperator(own(preconditions), *effects))
    return operators
