# distutils: language = c++
"""Stock for a decoder that fills no gaps: items are handed out in the order of the list.

A step starts once the receipts, and the yields listed before it, cover its use and all uses listed
before it. So no level is ever below zero: of the steps that have started by any time, the one that
is listed last has waited for enough for them all.
"""

from typing import Any

import cython
from cython.cimports.goap.scheduling.construct.stock_levels import MaterialData, StockLevels
from cython.cimports.goap.scheduling.construct.supplies import Totals
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class Supplies:
    """A log for each item. It is only added to, so going back takes no more than `lasts`."""

    def __init__(self, task: Any) -> None:
        self.stock = StockLevels(task)
        self.lasts = cython.NULL
        # Work that was reported may have taken what was not there. No list here makes up for that.
        self.is_overdrawn = min([receipts[0][1] for receipts in task.stock.receipts], default=0) < 0
        self._logs = vector[vector[Totals]](self.stock.receipts.size())
        nothing = Totals(used=0, yielded=0, time=0)
        for item in range(self._logs.size()):
            self._logs[item].push_back(nothing)
        for mode_id in range(self.stock.materials.size()):
            for material in self.stock.materials[mode_id]:
                self._logs[material.item].push_back(nothing)
        for material in self.stock.products:
            if material.item != NONE:
                self._logs[material.item].push_back(nothing)

    def ready(self, mode_id: cython.int) -> cython.int:
        """NEVER if all that is listed is too little."""
        time: cython.int = 0
        for material in self.stock.materials[mode_id]:
            log, last = self._logs[material.item].data(), self.lasts[material.item]
            needed = log[last].used + material.uses
            soonest: cython.int = NEVER if material.uses else 0
            low: cython.int = 0
            high: cython.int = last
            # The more yields it waits for, the sooner the receipts make up the rest.
            while material.uses and low <= high:
                middle = (low + high) // 2
                received = self._received(material.item, needed - log[middle].yielded)
                soonest = min(soonest, max(received, log[middle].time))
                if received > log[middle].time:
                    low = middle + 1
                else:
                    high = middle - 1
            time = max(time, soonest)
        return time

    def book(self, mode_id: cython.int, end: cython.int) -> cython.void:
        for i in range(self.stock.materials[mode_id].size()):
            self.add(self.stock.materials[mode_id].data() + i, end)

    def add(self, material: cython.pointer[MaterialData], time: cython.int) -> cython.void:
        """Its yield is there at that time."""
        last = self._logs[material.item].data() + self.lasts[material.item]
        last[1] = Totals(
            used=last.used + material.uses,
            yielded=last.yielded + material.yields,
            time=max(last.time, time) if material.yields else last.time,
        )
        self.lasts[material.item] += 1

    def _received(self, item: cython.int, amount: int64_t) -> cython.int:
        """When the receipts alone come to so much."""
        levels = self.stock.receipts[item].data()
        low: cython.int = 0
        high: cython.int = self.stock.receipts[item].size()
        count = high
        while low < high:
            middle = (low + high) // 2
            if levels[middle].amount < amount:
                low = middle + 1
            else:
                high = middle
        return levels[low].time if low < count else NEVER
