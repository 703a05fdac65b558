"""Operators after which the goal is lost, by h-squared in both directions.

Backward, h-squared finds the pairs of atoms that can hold together in a state from which the goal
can be reached. An operator that surely leaves another pair is in no plan. Without it, more pairs
may fall out (Alcázar and Torralba, ICAPS 2015). Guards and numbers are left out, and conditional
effects may or may not happen, so too few operators are found and never too many.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from operator import and_

import numpy as np

from goap.core.runtime.meter import Meter
from goap.planning.grounding.features import RELAXABLE
from goap.planning.grounding.task import Flags, Kind, Lists, Task, group
from goap.planning.heuristics.pdb.atoms import AtomOperator, AtomTask, as_atoms

SUPPORTS = RELAXABLE
_MOST_ROUNDS = 4


def without_dead_ends(task: Task, meter: Meter) -> Task | None:
    """The same task, in which those operators cannot be taken. `None` if none is found."""
    if not task.features <= SUPPORTS or (atoms := as_atoms(task, meter)) is None:
        return None
    kept = dict(enumerate(atoms.operators))
    for _ in range(_MOST_ROUNDS):
        count, kept = len(kept), _on_the_way(atoms, kept, meter)
        if len(kept) == count:
            break
    is_kept = np.zeros(len(task.guard), np.bool_)
    is_kept[list(kept)] = True
    return None if is_kept.all() else _restricted(task, is_kept)


def _on_the_way(
    atoms: AtomTask, operators: dict[int, AtomOperator], meter: Meter
) -> dict[int, AtomOperator]:
    if (forward := atoms.pairs(atoms.initial, list(operators.values()), meter)) is None:
        return operators
    reverse = {}
    for number, operator in operators.items():
        meter.check()
        if _are_together(operator.preconditions, forward):
            reverse[number] = _reversed(operator, _beside(operator.preconditions, forward))
    at_the_goal = _beside(atoms.goal, forward)
    start = [atom for atom, row in enumerate(forward) if row and at_the_goal >> atom & 1]
    if (backward := atoms.pairs(start, list(reverse.values()), meter, forward)) is None:
        return operators
    return {
        n: operators[n] for n, it in reverse.items() if _are_together(it.preconditions, backward)
    }


def _reversed(operator: AtomOperator, may_precede: int) -> AtomOperator:
    """From a state after it to one before. What it changes may have held, if it fits."""
    preconditions, adds, deletes, may_add, may_delete = operator
    after = [*adds, *(it for it in preconditions if it not in deletes and it not in may_delete)]
    changed = dict.fromkeys([*adds, *deletes, *may_add, *may_delete])
    before = [atom for atom in changed if may_precede >> atom & 1]
    return AtomOperator(after, [], [it for it in changed if it not in before], before, [])


def _beside(atoms: list[int], rows: list[int]) -> int:
    return reduce(and_, map(rows.__getitem__, atoms), -1)


def _are_together(atoms: list[int], rows: list[int]) -> bool:
    beside = _beside(atoms, rows)
    return all(beside >> atom & 1 for atom in atoms)


def _restricted(task: Task, is_kept: Flags) -> Task:
    """The operators keep their numbers. The rules of those that go keep no effects."""
    old = task.relaxation
    rules = old.effects.owners()
    is_live = (old.owner < 0) | is_kept[old.owner]
    effects: Lists = group(rules[is_live[rules]], old.effects.items[is_live[rules]], len(old.owner))
    relaxation = old._replace(effects=effects, gain=old.gain * is_live)
    return replace(task, guard=np.where(is_kept, task.guard, Kind.FALSE), relaxation=relaxation)
