"""Turns a problem into the flat integer task that the compiled search runs on."""

import goap.core.runtime  # noqa: F401  (says so, clearly, if the compiled core is not built)
from goap.planning.grounding.grounder import GoalPart, Grounded, ground

__all__ = ["GoalPart", "Grounded", "ground"]
