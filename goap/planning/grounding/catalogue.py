"""The relations of the reachability program: types, fixed tables, and what actions can change."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice, product

import numpy as np

from goap.core.limits import MAX_GROUND_SIZE
from goap.core.ndarrays import Ints
from goap.core.numbers import Value
from goap.core.runtime.meter import Meter
from goap.planning.grounding.relations import Relations
from goap.planning.grounding.tables import Tables, too_large
from goap.planning.model.problem import BOOL, StateTable

Row = tuple[str, ...]

_BATCH = 20_000
_MAX_STAND_IN_ROWS = 200_000


class Catalogue:
    """The relations of the reachability program, each created when it is first asked for."""

    def __init__(self, tables: Tables, meter: Meter) -> None:
        self.tables = tables
        self.store = Relations(meter)
        self.initial_rows: dict[int, int] = {}
        """By relation, how many rows it had before any rule ran."""
        self._meter = meter
        self._relations: dict[Hashable, int] = {}
        self._arity: dict[int, int] = {}

    def create(self, arity: int, rows: Iterable[Row] = ()) -> int:
        relation: int = self.store.create(arity)
        self._arity[relation] = arity
        numbers, remaining = self.tables.object_numbers, iter(rows)
        while batch := list(islice(remaining, _BATCH)):
            self.store.add(relation, [numbers[name] for row in batch for name in row], len(batch))
        self.initial_rows[relation] = self.store.size(relation)
        return relation

    def of_type(self, name: str) -> int:
        objects = self.tables.problem.types[name].objects
        return self._named(("type", name), 1, lambda: zip(objects))

    def equality(self) -> int:
        objects = self.tables.objects
        return self._named("equality", 2, lambda: zip(objects, objects, strict=True))

    def of_derived(self, name: str) -> int:
        arity = len(self.tables.problem.derived[name].parameters)
        return self._named(("derived", name), arity, tuple)

    def of_state(self, table: StateTable) -> int:
        """A boolean's true entries, or an object-valued table's entries with their values."""
        arity = len(table.subscripts) + (table.type != BOOL)
        return self._named(("state", table.name), arity, lambda: self._initial(table))

    def exceptions(self, table: StateTable, key: Hashable, unusual: Callable[[Value], bool]) -> int:
        """The listed entries of a fixed table whose values pass a test, which `key` names."""
        return self._named(
            ("exceptions", table.name, key),
            len(table.subscripts),
            lambda: (args for args, value in table.entries.items() if unusual(value)),
        )

    def covers_unset(self, table: StateTable) -> bool:
        """Whether `of_state` lets each unset entry of the table stand for every value.

        It has to for a join to reach the steps that read one, which are errors to be reported.
        """
        unset = self.tables.entry_count(table) - len(table.entries)
        values = len(self.tables.problem.types[table.type].objects)
        return table.default is not None or unset * values <= _MAX_STAND_IN_ROWS

    def rows(self, relation: int) -> Ints:
        cells = np.frombuffer(self.store.contents(relation), np.int32)
        return cells.reshape(self.store.size(relation), self._arity[relation])

    def named_rows(self, relation: int) -> Iterator[Row]:
        rows, name_of = self.rows(relation), self.tables.objects.__getitem__
        for start in range(0, len(rows), _BATCH):
            self._meter.check()
            batch = rows[start : start + _BATCH].tolist()
            self._meter.hold(200 * len(batch))
            for row in batch:
                yield tuple(map(name_of, row))

    def _named(self, key: Hashable, arity: int, rows: Callable[[], Iterable[Row]]) -> int:
        if key not in self._relations:
            self._relations[key] = self.create(arity, rows())
        return self._relations[key]

    def _initial(self, table: StateTable) -> Iterator[Row]:
        types = self.tables.problem.types
        entries: Iterable[Row] = table.entries
        if table.default if table.type == BOOL else self.covers_unset(table):
            if self.tables.entry_count(table) > MAX_GROUND_SIZE:
                raise too_large(f"state {table.name!r}", table.place)
            entries = product(*(types[name].objects for name in table.subscripts))
        for args in entries:
            value = table.initial(args)
            if value is None:
                yield from ((*args, name) for name in types[table.type].objects)
            elif isinstance(value, str):
                yield (*args, value)
            elif value:
                yield args
