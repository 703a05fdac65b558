# distutils: language = c++
"""The level of each item over time, and the first place where an operation finds its materials."""

from typing import Any

import cython
from cython.cimports.goap.scheduling.construct.stock_levels import Level, MaterialData
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class StockLevels:
    """The stock profiles of a partial schedule."""

    def __init__(self, task: Any) -> None:
        stock = task.stock
        self.receipts = vector[vector[Level]](cython.cast(cython.int, len(stock.receipts)))
        for item, receipts in enumerate(stock.receipts):
            level = 0
            for time, amount in receipts:
                level += amount
                self.receipts[item].push_back(Level(time=time, amount=level))
        self._levels = self.receipts
        modes = task.modes if stock.receipts else []
        self.materials = vector[vector[MaterialData]](cython.cast(cython.int, len(modes)))
        for number, mode in enumerate(modes):
            extra = dict(stock.by_mode.get(number, ()))
            shared = stock.materials[mode.operation] if mode.operation != NONE else []
            merged = [(item, uses + extra.pop(item, 0), yields) for item, uses, yields in shared]
            for item, uses, yields in merged + [(item, extra[item], 0) for item in extra]:
                self.materials[number].push_back(MaterialData(item=item, uses=uses, yields=yields))
        self.products = vector[MaterialData]()
        for item, yields in stock.products:
            self.products.push_back(MaterialData(item=item, uses=0, yields=yields))
        self.work = 0

    def clear(self) -> cython.int:
        for item in range(self._levels.size()):
            self._levels[item].assign(self.receipts[item].begin(), self.receipts[item].end())
        return 0

    def save(self) -> cython.int:
        self._saved = self._levels
        return 0

    def restore(self) -> cython.int:
        self._levels = self._saved
        return 0

    def obstacle(self, mode_id: cython.int, start: cython.int, end: cython.int) -> cython.int:
        """0 if it takes nothing that is missing or spoken for. Otherwise a time to wait until."""
        until: cython.int = 0
        for material in self.materials[mode_id]:
            levels = self._levels[material.item].data()
            count: cython.int = self._levels[material.item].size() if material.uses else 0
            # From the end of time backward, so that the first shortage met is the last.
            for i in range(count - 1, -1, -1):
                self.work += 1
                is_under_way: cython.bint = start < end and levels[i].time < end
                need = material.uses if is_under_way else material.uses - material.yields
                if need > 0 and levels[i].amount < need:
                    until = max(until, levels[i + 1].time if i + 1 < count else NEVER)
                    break
                if levels[i].time <= start:
                    break
        return until

    def book(
        self, mode_id: cython.int, start: cython.int, end: cython.int, sign: cython.int
    ) -> cython.int:
        """A `sign` of -1 takes a booking back."""
        for material in self.materials[mode_id]:
            self.add(material.item, start, -sign * material.uses)
            self.add(material.item, end, sign * material.yields)
        return 0

    def add(self, item: cython.int, time: cython.int, amount: int64_t) -> cython.int:
        """From a time that is not before now."""
        if not amount:
            return 0
        levels = cython.address(self._levels[item])
        i: cython.int = levels.size() - 1
        while i and levels[0][i].time > time:
            levels[0][i].amount += amount
            i -= 1
        self.work += 10 + (levels.size() - i) // 2
        if levels[0][i].time < time:
            point = Level(time=time, amount=levels[0][i].amount + amount)
            levels.insert(levels.begin() + i + 1, point)
            return 0
        levels[0][i].amount += amount
        if i and levels[0][i].amount == levels[0][i - 1].amount:
            levels.erase(levels.begin() + i)
        return 0

    def minutes_short(self) -> int64_t:
        """For how long items are below zero, and by how much in the end. 0 if none ever is."""
        total: int64_t = 0
        for item in range(self._levels.size()):
            levels = self._levels[item].data()
            count: cython.int = self._levels[item].size()
            for i in range(count):
                if levels[i].amount < 0:
                    at_the_end = min(-levels[i].amount, NEVER)
                    total += levels[i + 1].time - levels[i].time if i + 1 < count else at_the_end
        return total
