"""Numbers the entries of the state that can change, and their facts.

Booleans come first: variable `v` has the facts `2v` (false) and `2v + 1` (true).
"""

from __future__ import annotations

import numpy as np

from goap.core.errors import InputError
from goap.core.numbers import Exact, fits
from goap.core.rendering import render_entry
from goap.planning.grounding.catalogue import Catalogue, Row
from goap.planning.model.problem import BOOL, StateTable, is_object_type


class Variables:
    """The state variables of the ground task: boolean, object-valued and numeric."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.problem = problem = catalogue.tables.problem
        changing = [table for name, table in problem.state.items() if name in problem.changing]
        self.first_row: dict[str, int] = {}
        """By table, where the rows of its relation begin in `fact_of_row`."""
        self.numbers: dict[tuple[str, Row], int] = {}
        self.initial_numbers: list[Exact | None] = []
        self._booleans: dict[str, dict[Row, int]] = {}
        self.objects: dict[tuple[str, Row], dict[str | None, int]] = {}

        # A relation lists the initially true entries first.
        true_runs, rows = [], 0
        for table in changing:
            if table.type == BOOL:
                relation = catalogue.of_state(table)
                self.first_row[table.name] = rows
                true_runs.append((rows, rows + catalogue.initial_rows[relation]))
                rows += catalogue.store.size(relation)
        self.boolean_facts = self.fact_count = 2 * rows
        false_facts = np.arange(0, 2 * rows, 2)
        initial = false_facts.copy()
        for start, end in true_runs:
            initial[start:end] += 1

        row_facts: list[int] = []
        first_facts: list[int] = []
        initial_facts: list[int] = []
        for table in changing:
            if is_object_type(table.type):
                self.first_row[table.name] = rows + len(row_facts)
                self._add_objects(table, row_facts, first_facts, initial_facts)
        first_facts.append(self.fact_count)
        self.fact_of_row = np.concatenate([false_facts + 1, np.array(row_facts, np.int64)])
        self.first_fact = np.concatenate([false_facts, np.array(first_facts, np.int64)])
        self.initial_fact = np.concatenate([initial, np.array(initial_facts, np.int64)])
        self.sizes = self.first_fact[1:] - self.first_fact[:-1]
        self.variable_of = np.arange(len(self.sizes)).repeat(self.sizes)

    def true_facts(self, table: StateTable) -> dict[Row, int]:
        """For each entry of a boolean table that can be true, the fact that it is."""
        if table.name not in self._booleans:
            rows = self._catalogue.named_rows(self._catalogue.of_state(table))
            numbered = enumerate(rows, self.first_row[table.name])
            self._booleans[table.name] = {args: 2 * row + 1 for row, args in numbered}
        return self._booleans[table.name]

    def values(self, table: StateTable, args: Row) -> dict[str | None, int]:
        """An object-valued entry's fact for each value; `None` is unset. Empty if never set."""
        return self.objects.get((table.name, args), {})

    def siblings(self, fact: int) -> range:
        """All the facts of this fact's variable."""
        variable = self.variable_of[fact]
        return range(self.first_fact[variable], self.first_fact[variable + 1])

    def number(self, table: StateTable, args: Row) -> int:
        entry = table.name, args
        if entry not in self.numbers:
            value = table.initial(args)
            assert not isinstance(value, str)
            if value is not None and not fits(value):
                reason = f"overflow: {render_entry(*entry)} does not fit an exact 64-bit number"
                raise InputError(reason, table.place)
            self.numbers[entry] = len(self.initial_numbers)
            self.initial_numbers.append(value)
        return self.numbers[entry]

    def _add_objects(
        self, table: StateTable, row_facts: list[int], first: list[int], initial: list[int]
    ) -> None:
        rows = list(self._catalogue.named_rows(self._catalogue.of_state(table)))
        domains: dict[Row, list[str | None]] = {}
        for row in rows:
            domains.setdefault(row[:-1], []).append(row[-1])
        for args, values in domains.items():
            start = table.initial(args)
            assert start is None or isinstance(start, str)
            if start is None:
                values.append(None)
            facts = {value: fact for fact, value in enumerate(values, self.fact_count)}
            self.objects[table.name, args] = facts
            first.append(self.fact_count)
            initial.append(facts[start])
            self.fact_count += len(values)
        row_facts.extend(self.objects[table.name, row[:-1]][row[-1]] for row in rows)
