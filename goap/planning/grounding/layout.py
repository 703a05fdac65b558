"""Packs the kept variables into 64-bit words, and reads a packed state back for callbacks."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from goap.core.numbers import Value, fits, simplest
from goap.planning.grounding.catalogue import Row
from goap.planning.grounding.numerics import ANY_DENOMINATOR
from goap.planning.grounding.pruning import Pruned
from goap.planning.grounding.task import UNSET
from goap.planning.model.callbacks import Lookup
from goap.planning.model.problem import BOOL, is_object_type


class Layout:
    """Where each variable lies in a packed state: its word, and its bits or its scale."""

    def __init__(self, pruned: Pruned, scales: list[int]) -> None:
        self.variables = variables = pruned.variables
        self._problem = variables.problem
        self.scales = scales

        # A variable that is not kept has no bits, so it is never tested and never changes.
        kept, booleans = pruned.kept_variables, variables.boolean_facts // 2
        widths = kept.astype(np.int64)
        offsets = widths.cumsum() - widths
        used = int(widths[:booleans].sum())
        for variable in (booleans + kept[booleans:].nonzero()[0]).tolist():
            width = widths[variable] = (int(variables.sizes[variable]) - 1).bit_length()
            if used % 64 + width > 64:
                used += -used % 64
            offsets[variable] = used
            used += width
        offsets[widths == 0] = 0

        owner = variables.variable_of
        shift = offsets[owner] & 63
        ones = ((1 << widths) - 1)[owner]
        self.fact_word = offsets[owner] >> 6
        self.fact_mask = ones << shift
        self.fact_bits = ((np.arange(len(owner)) - variables.first_fact[owner]) & ones) << shift

        fact_words = max(1, -(-used // 64))
        self.number_word: dict[int, int] = {}
        numbers: list[int] = []
        for variable in pruned.kept_numbers.nonzero()[0].tolist():
            self.number_word[variable] = fact_words + len(numbers)
            value, scale = variables.initial_numbers[variable], scales[variable]
            if scale == ANY_DENOMINATOR:
                numbers += (UNSET, 1) if value is None else (value.numerator, value.denominator)
            else:
                numbers.append(UNSET if value is None else int(value * scale))
        self.initial = np.array([0] * fact_words + numbers, np.int64)
        start = variables.initial_fact
        np.bitwise_or.at(self.initial, self.fact_word[start], self.fact_bits[start])

    def pack(self, values: Mapping[tuple[str, Row], Value]) -> tuple[list[int], list[int]] | None:
        """The facts to set, and pairs of a word and its value. `None` if one cannot be stored."""
        variables, facts, words = self.variables, [], list[int]()
        for (name, args), value in values.items():
            table = self._problem.state[name]
            if isinstance(value, bool):
                facts.append(variables.true_facts(table)[args] - (not value))
            elif isinstance(value, str):
                facts.append(variables.values(table, args)[value])
            elif (number := variables.numbers[name, args]) in self.number_word:
                word = self.number_word[number]
                scaled = value * (self.scales[number] or 1)
                if not fits(scaled) or (self.scales[number] and scaled.denominator != 1):
                    return None
                words += word, scaled.numerator
                words += () if self.scales[number] else (word + 1, scaled.denominator)
        return facts, words

    def reader(self, packed: bytes) -> Lookup:
        """Needs every variable kept, as they are wherever a callback matters."""
        words = memoryview(packed).cast("q")
        variables = self.variables

        def holds(fact: int) -> bool:
            return bool(words[self.fact_word[fact]] & self.fact_mask[fact] == self.fact_bits[fact])

        def look_up(name: str, args: Row) -> Value | None:
            table = self._problem.state[name]
            if name not in self._problem.changing:
                return table.initial(args)
            if table.type == BOOL:
                fact = variables.true_facts(table).get(args)
                return fact is not None and holds(fact)
            if is_object_type(table.type):
                facts = variables.values(table, args).items()
                return next((value for value, fact in facts if holds(fact)), None)
            variable = variables.numbers.get((name, args))
            if variable is None:
                return table.initial(args)
            word, scale = self.number_word[variable], self.scales[variable]
            if words[word] == UNSET:
                return None
            if scale == 1:
                return words[word]
            return simplest(Fraction(words[word], scale or words[word + 1]))

        return look_up
