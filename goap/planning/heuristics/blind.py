"""The blind heuristic."""

from goap.planning.grounding.features import Feature
from goap.planning.heuristics.base import Heuristic


class Blind(Heuristic):
    """Estimates 0 in every state, which is a lower bound on any task."""

    is_admissible = True
    supports = frozenset(Feature)
    search = "uniform-cost"
