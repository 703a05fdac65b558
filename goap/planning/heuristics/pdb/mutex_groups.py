"""Finite-domain variables for abstractions: groups of facts of which at most one holds.

A group grows along the operators that trade one of its facts for another, as long as h-squared
shows each new one to exclude the rest. Its last value is "none of them". What an operator does to a
group is a *relation*: pairs of a value before and after. Guards and numbers are left out, and a
conditional effect may or may not happen, so relations only ever allow too much.
"""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import Flags, Lists, Task, lists_of
from goap.planning.heuristics.pdb.atoms import AtomOperator, as_atoms

_NO_ATOMS: frozenset[int] = frozenset()

Relation = tuple[tuple[int, int], ...]


class MutexGroups(NamedTuple):
    """A task's facts as finite-domain variables, and what each operator does to them."""

    facts: list[list[int]]
    sizes: list[int]
    """One more than its facts, unless one of them always holds."""
    initial: list[int]
    goal: dict[int, int]
    atoms: list[list[int]]
    together: Flags
    """By two atoms, whether they can both hold."""
    operators: list[Ints]
    relation_ids: list[Ints]
    """For each group, the operators that mention it and their relations."""
    relation_pairs: Lists
    is_moving: Flags
    """By relation, whether it can change the value."""
    causes: list[list[int]]
    """For each group, those that the operators which change it depend on or change too."""


def find_groups(task: Task, meter: Meter) -> MutexGroups | None:
    """`None` if the task is too large, or its goal has no plain fact."""
    if (atoms := as_atoms(task, meter)) is None:
        return None
    if (rows := atoms.pairs(atoms.initial, atoms.operators, meter)) is None:
        return None
    data = b"".join(row.to_bytes(len(rows) // 8 + 1, "little") for row in rows)
    table = np.frombuffer(data, np.uint8).reshape(len(rows), -1)
    together = np.unpackbits(table, axis=1, bitorder="little")[:, : len(rows)].astype(np.bool_)
    members = _cover(atoms.operators, rows, atoms.variable.tolist(), meter)
    builder = _GroupBuilder(members, rows, meter)
    return builder.build(
        atoms.operators, task.relaxation.facts, atoms.initial, atoms.goal, together
    )


def _cover(
    operators: list[AtomOperator], rows: list[int], variable: list[int], meter: Meter
) -> list[list[int]]:
    """Each atom's group is grown, and the largest are taken first."""
    trades: list[dict[int, int]] = [{} for _ in rows]
    for operator in operators:
        meter.check()
        for old in set(operator.preconditions).intersection(operator.deletes):
            for new in operator.adds:
                trades[old][new] = trades[new][old] = 1
    last: dict[int, int] = {}
    for atom, atom_variable in enumerate(variable):
        if atom_variable in last:
            trades[atom][last[atom_variable]] = trades[last[atom_variable]][atom] = 1
        last[atom_variable] = atom

    def grown(seed: list[int], allowed: int) -> list[int]:
        members = list(seed)
        for atom in seed:
            allowed &= ~rows[atom] & ~(1 << atom)
        for atom in members:
            meter.check()
            for other in trades[atom]:
                if allowed >> other & 1:
                    members.append(other)
                    allowed &= ~rows[other] & ~(1 << other)
        return members

    free = sum(1 << atom for atom, row in enumerate(rows) if row)
    candidates, mates = [], [0] * len(rows)
    for atom in range(len(rows)):
        for other in trades[atom] if rows[atom] else ():
            if rows[other] and not (mates[atom] | rows[atom]) >> other & 1:
                candidates.append(members := grown([atom, other], free))
                mask = sum(1 << member for member in members)
                for member in members:
                    mates[member] |= mask
    groups: list[list[int]] = []
    while candidates and len(members := max(candidates, key=len)) > 1:
        meter.check()
        groups.append(members)
        taken = set(members)
        rests = ([atom for atom in atoms if atom not in taken] for atoms in candidates)
        candidates = [atoms for atoms in rests if len(atoms) > 1]
    covered = set(chain.from_iterable(groups))
    return groups + [[atom] for atom in range(len(rows)) if atom not in covered]


class _GroupBuilder:
    """Computes the relations and the causal graph of the chosen groups."""

    def __init__(self, members: list[list[int]], rows: list[int], meter: Meter) -> None:
        self._members, self._rows, self._meter = members, rows, meter
        self._place = {a: (g, v) for g, atoms in enumerate(members) for v, a in enumerate(atoms)}

    def build(
        self,
        operators: list[AtomOperator],
        facts: Ints,
        start: list[int],
        goal: list[int],
        together: Flags,
    ) -> MutexGroups:
        members, place = self._members, self._place
        initial = [len(atoms) for atoms in members]
        for atom in start:
            initial[place[atom][0]] = place[atom][1]
        mentions: list[list[int]] = [[] for _ in members]
        causes: list[dict[int, None]] = [{} for _ in members]
        numbers: dict[Relation, int] = {}
        for number, operator in enumerate(operators):
            self._meter.check()
            relations = self._relations(operator)
            for own, relation in relations.items():
                mentions[own] += number, numbers.setdefault(relation, len(numbers))
                if _is_moving(relation):
                    causes[own].update(dict.fromkeys(relations))
        listed, sizes = list(numbers), []
        for own, atoms in enumerate(members):
            none = len(atoms)
            pairs = chain.from_iterable(listed[number] for number in set(mentions[own][1::2]))
            can_be_none = initial[own] == none or any(b == none != a for a, b in pairs)
            sizes.append(none + can_be_none)
        return MutexGroups(
            facts=[facts[atoms].tolist() for atoms in members],
            sizes=sizes,
            initial=initial,
            goal=dict(place[atom] for atom in goal),
            atoms=members,
            together=together,
            operators=[np.array(mentioned[::2], np.int32) for mentioned in mentions],
            relation_ids=[np.array(mentioned[1::2], np.int32) for mentioned in mentions],
            relation_pairs=lists_of([list(chain.from_iterable(relation)) for relation in listed]),
            is_moving=np.array([_is_moving(relation) for relation in listed], np.bool_),
            causes=[[n for n in others if n != own] for own, others in enumerate(causes)],
        )

    def _relations(self, operator: AtomOperator) -> dict[int, Relation]:
        """None at all for an operator that can never be applied."""
        beside = -1
        for atom in operator.preconditions:
            beside &= self._rows[atom]
        if not all(beside >> atom & 1 for atom in operator.preconditions):
            return {}
        parts: dict[int, list[set[int]]] = {}
        for column, atoms in enumerate(operator):
            for own, value in map(self._place.__getitem__, atoms):
                parts.setdefault(own, [set() for _ in operator])[column].add(value)
        relations = {}
        for own, (preconditions, adds, deletes, may_add, may_delete) in parts.items():
            none = len(self._members[own])
            possible = (v for v, a in enumerate(self._members[own]) if beside >> a & 1)
            befores = preconditions or [*possible, none]
            pairs = []
            for before in befores:
                afters = set(adds) or {none if before in deletes else before, *may_add}
                afters |= {none} if before in may_delete and not adds else _NO_ATOMS
                pairs += [(before, after) for after in sorted(afters)]
            relations[own] = tuple(pairs)
        return relations


def _is_moving(relation: Relation) -> bool:
    return any(before != after for before, after in relation)
