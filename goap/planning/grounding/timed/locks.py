"""What each operator surely reads, and what it may write, for the complete search.

That search may allow an overlap that the verifier forbids, but never the reverse. So these reads
are only those that no evaluation could do without.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.planning.grounding.task import ChangeKind, Kind, Lists, group, lists_of
from goap.planning.grounding.timed.task import TimedTask


class Locks(NamedTuple):
    """By operator. The flags of running steps are left out."""

    reads: Lists
    writes: Lists
    """Positions in the next four arrays."""
    variable: Ints
    target: Ints
    kind: Ints
    width: Ints
    """The words that a numeric target takes."""


def locks_of(timed: TimedTask) -> Locks:
    task, variables, changes = timed.grounded.task, timed.variables, timed.grounded.task.changes
    flags = task.fact_variable[timed.flag[timed.flag >= 0]]
    hidden, reads = set(flags.tolist()), []
    for operator, guard in enumerate(task.guard.tolist() if timed.is_pending.any() else ()):
        facts = task.preconditions.items[slice(*task.preconditions.start[operator : operator + 2])]
        own = {*task.fact_variable[facts].tolist(), *variables.must_read(guard)}
        for index in range(*changes.start[operator : operator + 2]):
            is_numeric = changes.kind[index] in (ChangeKind.ASSIGN, ChangeKind.INCREASE)
            if is_numeric and changes.condition[index] == Kind.TRUE:
                own |= variables.must_read(changes.value[index])
        reads.append(sorted(own - hidden))
    operators, variable, target, kind = variables.writes()
    kept = (~np.isin(variable, flags)).nonzero()[0]
    count, ratios = len(timed.role), changes.target[changes.width == 2]
    width = 1 + np.isin(target, ratios)
    # Where one effect may assign a number and another increase it, the weaker lock is taken.
    is_increase = kind == ChangeKind.INCREASE
    kind[np.isin(operators << 32 | variable, (operators << 32 | variable)[is_increase])] = (
        ChangeKind.INCREASE
    )
    return Locks(
        lists_of(reads or [[]] * count),
        group(operators[kept], kept, count),
        variable,
        target,
        kind,
        width,
    )
