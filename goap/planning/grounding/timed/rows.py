"""Works something out for each operator of an action, once for each distinct binding."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.quantifiers import Bindings
from goap.planning.grounding.task import Lists, lists_of
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema


@dataclass(frozen=True, slots=True)
class ActionRows:
    """Some operators of one action, each with a row of objects for its parameters."""

    schema: ActionSchema
    operators: Ints
    rows: Ints
    objects: tuple[str, ...]
    meter: Meter

    def each(
        self, sources: Iterable[ex.Expression], work_out: Callable[[Bindings], Sequence[int]]
    ) -> tuple[Ints, Ints]:
        """Pairs of an operator and a number. `work_out` gets the variables that the sources use."""
        used = {name for source in sources for name in ex.free_variables(source)}
        columns = {c: name for c, (name, _) in enumerate(self.schema.parameters) if name in used}
        key = np.zeros(len(self.rows), np.int64)
        for column in columns:
            key = np.unique(key * len(self.objects) + self.rows[:, column], return_inverse=True)[1]
        results = []
        for row in self.rows[np.unique(key, return_index=True)[1]].tolist():
            self.meter.check()
            results.append(work_out({name: self.objects[row[c]] for c, name in columns.items()}))
        owners, items = gather(lists_of(results), key)
        return self.operators[owners], items


def gather(lists: Lists, chosen: Ints) -> tuple[Ints, Ints]:
    """Each item of each chosen list, with the position of that choice."""
    firsts, sizes = lists.start[chosen], lists.start[chosen + 1] - lists.start[chosen]
    owners = np.repeat(np.arange(len(chosen)), sizes)
    within = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
    return owners, lists.items[firsts[owners] + within]
