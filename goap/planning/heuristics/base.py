# distutils: language = c++
"""What a search asks of a heuristic."""

from cython.cimports.goap.planning.heuristics.base import DEAD_END
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t

from goap.planning.grounding.features import STRIPS, require_support


class Heuristic:
    """An estimate of the cost from a state to the goal. A subclass overrides `estimate`.

    It also declares what may be concluded from it. The defaults claim the least.
    """

    is_admissible = False
    """Whether it never exceeds the true cost. If it may, A* proves no bound with it."""
    supports = STRIPS
    """The features under which DEAD_END is never wrong, and `is_admissible` holds."""
    search = "astar"
    """Its search, by name in `search/registry.py`."""

    def __init__(self, space: StateSpace) -> None:
        require_support(type(self).__name__, self.supports, space.task.features)
        self.space = space
        # A heuristic with a landmark cache builds on what it found in a state's ancestors.
        self.landmarks = None
        # Whether a state's estimate can rise as the search goes on.
        self.is_improving = False

    def at_start(self) -> int | None:
        """The estimate for the initial state, or `None` if that is a dead end."""
        self.space.evaluator.set_state(self.space.initial.data())
        ticks: int64_t = self.estimate(self.space.initial.data())
        return None if ticks == DEAD_END else ticks

    def estimate(self, state: State) -> int64_t:
        """The ticks from `state` to the goal, from 0 to LARGE; or DEAD_END if there is no plan.

        The evaluator has been set to `state`.
        """
        return 0

    def revisit(self, state: State) -> int64_t:
        """If it `is_improving`, the estimate again, for a state that is about to be expanded."""
        return self.estimate(state)
