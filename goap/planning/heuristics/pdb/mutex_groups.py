"""Finite-domain variables for abstractions: groups of facts of which at most one holds.

A group grows along the operators that trade one of its facts for another, as long as h-squared
shows each new one to exclude the rest. Its last value is "none of them". What an operator does to a
group is a *relation*: pairs of a value before and after. Guards and numbers are left out, and a
conditional effect may or may not happen, so relations only ever allow too much.
"""

from __future__ import annotations

from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import ChangeKind, Flags, Lists, Task, lists_of
from goap.planning.heuristics.pdb.h2 import ReachablePairs

_MOST_ATOMS, _MOST_OPERATORS, _MOST_PAIR_WORK = 4000, 50_000, 300_000_000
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


class _Operator(NamedTuple):
    """An operator over atoms, with the effects that are sure and those that are conditional."""

    preconditions: list[int]
    adds: list[int]
    deletes: list[int]
    may_add: list[int]
    may_delete: list[int]


def find_groups(task: Task, meter: Meter) -> MutexGroups | None:
    """`None` if the task is too large, or its goal has no plain fact."""
    relaxation = task.relaxation
    facts = relaxation.facts
    atom_of = dict(zip(relaxation.fact_propositions.tolist(), range(len(facts)), strict=True))
    goal = [atom_of[it] for part in relaxation.goal_parts for it in part if it in atom_of]
    if not goal or len(facts) > _MOST_ATOMS or len(task.guard) > _MOST_OPERATORS:
        return None
    operators = _operators(task, meter)
    holds = task.initial[task.fact_word[facts]] & task.fact_mask[facts] == task.fact_bits[facts]
    initial = holds.nonzero()[0]
    pairs = ReachablePairs(
        task.fact_variable[facts],
        initial,
        lists_of([operator.preconditions for operator in operators]),
        lists_of([operator.adds + operator.may_add for operator in operators]),
        lists_of([operator.deletes for operator in operators]),
        meter,
    )
    if not pairs.close(_MOST_PAIR_WORK):
        return None
    table = np.frombuffer(pairs.table(), np.uint8).reshape(len(facts), -1)
    together = np.unpackbits(table, axis=1, bitorder="little")[:, : len(facts)].astype(np.bool_)
    rows = [int.from_bytes(row.tobytes(), "little") for row in table]
    members = _cover(operators, rows, task.fact_variable[facts].tolist(), meter)
    builder = _GroupBuilder(members, rows, meter)
    return builder.build(operators, facts, initial.tolist(), goal, together)


def _operators(task: Task, meter: Meter) -> list[_Operator]:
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
    columns = map(_rows, (task.preconditions, task.effects, Lists(changes.start, targets)))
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
        operators.append(_Operator(own(preconditions), *effects))
    return operators


def _cover(
    operators: list[_Operator], rows: list[int], variable: list[int], meter: Meter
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
        operators: list[_Operator],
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

    def _relations(self, operator: _Operator) -> dict[int, Relation]:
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


def _rows(lists: Lists) -> list[list[int]]:
    items = lists.items.tolist()
    return [items[first:end] for first, end in pairwise(lists.start.tolist())]
