# distutils: language = c++
"""What the searches share that must know at their start how long they have."""

import cython
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.libc.stdint import int64_t


class BudgetedSearch(Engine):
    """A search that paces itself by a budget of work, and `is_finished` when that is spent."""

    def allow(self, work: int64_t) -> None:
        """Begin a run. `best` is then that of this run alone."""
        self._began, self._budget = self.meter.work, max(work, 1)
        self.best, self.is_finished = Solution(self.data), False

    @property
    def progress(self) -> float:
        age: float = self.age()
        return age

    def age(self) -> cython.double:
        """The share of the budget that is spent."""
        return min(1, (self.meter.work - self._began) / cython.cast(cython.double, self._budget))

    def hurry(self, age: cython.double) -> None:
        """Go on as if at least this share were spent."""
        spent = cython.cast(int64_t, min(age, 1) * self._budget) + 1
        self._began = min(self._began, self.meter.work - spent)
