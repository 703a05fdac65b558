"""The job that a distributed solve sends to a worker."""

from __future__ import annotations

import os
import pickle
import time
from dataclasses import dataclass, field, replace

from goap.core.executors import sendable
from goap.core.options import Options
from goap.scheduling.solving.solver import Findings, ShopSolver

_LEAST_SHARE = 0.1
"""Of its time limit. With less than this left, a job gives its place to the next epoch."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class RemoteSearch:
    """One search of a shop, with a seed of its own, as it is sent to a worker."""

    shop_and_start: bytes
    """Pickled once for a whole epoch, since an executor would do so anew for each job."""
    options: Options
    until: float
    """By the wall clock, which machines share: a job cannot tell how long it was queued."""
    id: bytes = field(default_factory=lambda: os.urandom(16))
    """Dask reuses the result of an equal call."""

    def __call__(self) -> Findings | Exception | None:
        """`None` if it began too late. An error is returned, to tell it from the executor's own."""
        try:
            if self._seconds_left < _LEAST_SHARE * self.options.seconds:
                return None
            shop, start = pickle.loads(self.shop_and_start)
            solver = ShopSolver(shop, replace(self.options, time_limit=self._seconds_left), start)
            solver.search()
            return solver.findings()
        except Exception as error:
            return sendable(error)

    @property
    def _seconds_left(self) -> float:
        return max(min(self.until - time.time(), self.options.seconds), 0)
