# distutils: language = c++
"""What a search asks of a heuristic. The base class is the blind one."""

from cython.cimports.goap.planning.heuristics.base import DEAD_END
from cython.cimports.goap.planning.heuristics.landmark_cache import LandmarkCache
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t


class Heuristic:
    def __init__(self, space: StateSpace, landmarks: LandmarkCache = None) -> None:
        """A heuristic with `landmarks` builds on what it found in a state's ancestors."""
        self.space = space
        self.landmarks = landmarks
        self.is_improving = False

    def at_start(self) -> int | None:
        """The estimate for the initial state, or `None` if that is a dead end."""
        self.space.evaluator.look_at(self.space.initial.data())
        ticks: int64_t = self.estimate(self.space.initial.data())
        return None if ticks == DEAD_END else ticks

    def estimate(self, state: State) -> int64_t:
        """Ticks from `state`, which the evaluator is looking at, to the goal; or DEAD_END."""
        return 0

    def revisit(self, state: State) -> int64_t:
        """If it `is_improving`, the estimate again, for a state that is about to be expanded."""
        return self.estimate(state)
