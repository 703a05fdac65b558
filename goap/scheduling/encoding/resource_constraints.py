"""The sets of modes that compete for something, which is where bounds come from."""

from __future__ import annotations

from typing import NamedTuple

from goap.scheduling.encoding.task import NONE, ShopTask

_MOST_DISJUNCTIVE = 300
"""Sequencing takes quadratic time, so a larger set only has its load checked."""
_MOST_MACHINE_SETS = 40
_MOST_OPERATIONS_FOR_CLIQUES = 150
_MOST_CLIQUES = 8


class ResourceConstraint(NamedTuple):
    """Modes that share a capacity: of a resource, of a set of machines, or of a clique."""

    members: list[tuple[int, int]]
    """A mode and the amount that it takes, in order of mode."""
    supply: list[tuple[int, int]]
    """A calendar and a capacity."""
    is_disjunctive: bool
    """The members run one at a time, and none runs in another's pause."""


def find_resource_constraints(task: ShopTask) -> list[ResourceConstraint]:
    held: list[list[int]] = [[] for _ in task.resources]
    crewed: list[list[tuple[int, int]]] = [[] for _ in task.resources]
    for number, mode in enumerate(task.modes):
        if mode.operation != NONE:
            if mode.machine != NONE:
                held[mode.machine].append(number)
            for crew, amount in task.needs[mode.first_need : mode.end_need]:
                crewed[crew].append((number, amount))

    constraints = []
    for resource, machine_of, crew_of in zip(task.resources, held, crewed, strict=True):
        supply = [(resource.calendar, resource.capacity)]
        members = sorted([*((number, 1) for number in machine_of), *crew_of])
        # A crew is free while work pauses, unless it pauses only when the crew itself does.
        unbroken = [(n, 1) for n, _ in crew_of if task.modes[n].calendar == resource.calendar]
        disjunctive = sorted([*((number, 1) for number in machine_of), *unbroken])
        if resource.capacity == 1 and 1 < len(disjunctive) <= _MOST_DISJUNCTIVE:
            constraints.append(ResourceConstraint(disjunctive, supply, is_disjunctive=True))
            operations = {task.modes[number].operation for number, _ in members}
            if len(disjunctive) == len(members) == len(operations):
                continue
        if len(members) > 1:
            constraints.append(ResourceConstraint(members, supply, is_disjunctive=False))
    return constraints + _machine_sets(task, held) + _cliques(task)


def _machine_sets(task: ShopTask, held: list[list[int]]) -> list[ResourceConstraint]:
    """Alternative machines together must do all the work that can go nowhere else."""
    sets: dict[frozenset[int], None] = {}
    for row in task.operations:
        machines = frozenset(o.machine for o in task.modes[row.first_mode : row.end_mode])
        if len(machines) > 1 and NONE not in machines:
            sets[machines] = None
    if not sets:
        return []
    largest_first = sorted([frozenset().union(*sets), *sets], key=len, reverse=True)
    return [
        ResourceConstraint(
            sorted((number, 1) for machine in machines for number in held[machine]),
            [(task.resources[m].calendar, task.resources[m].capacity) for m in sorted(machines)],
            is_disjunctive=False,
        )
        for machines in list(dict.fromkeys(largest_first))[:_MOST_MACHINE_SETS]
    ]


def _cliques(task: ShopTask) -> list[ResourceConstraint]:
    """Operations of which no two can overlap, for want of a pool or by their order."""
    if not task.needs or len(task.operations) > _MOST_OPERATIONS_FOR_CLIQUES:
        return []
    before: list[set[int]] = [set() for _ in task.operations]
    for earlier, later, _ in sorted(task.precedences):
        before[later] |= {earlier} | before[earlier]
    amounts: dict[int, dict[int, int]] = {}
    for number, row in enumerate(task.operations):
        mode = task.modes[row.first_mode] if row.end_mode - row.first_mode == 1 else None
        if mode and mode.duration and mode.calendar == 0:
            amounts[number] = dict(task.needs[mode.first_need : mode.end_need])
            amounts[number] |= {mode.machine: 1} if mode.machine != NONE else {}

    def exclude_each_other(a: int, b: int) -> bool:
        shared = amounts[a].keys() & amounts[b].keys()
        is_short = any(amounts[a][r] + amounts[b][r] > task.resources[r].capacity for r in shared)
        return is_short or a in before[b] or b in before[a]

    def duration(number: int) -> int:
        return task.modes[task.operations[number].first_mode].duration

    rivals = {a: {b for b in amounts if a != b and exclude_each_other(a, b)} for a in amounts}
    by_promise = sorted(amounts, key=lambda a: -duration(a) * len(rivals[a]))
    cliques = set()
    for first in by_promise:
        clique, allowed = [first], rivals[first]
        for other in by_promise:
            if other in allowed:
                clique.append(other)
                allowed = allowed & rivals[other]
        cliques.add(tuple(sorted(clique)))
    heaviest = sorted(cliques, key=lambda clique: (-sum(map(duration, clique)), clique))
    return [
        ResourceConstraint(
            [(task.operations[a].first_mode, 1) for a in clique], [(0, 1)], is_disjunctive=True
        )
        for clique in heaviest[:_MOST_CLIQUES]
    ]
