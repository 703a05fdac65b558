"""OR-Tools CP-SAT as another engine for a shop.

It shares only the task and the argument for a horizon with goap's own searches, so each can check
the other.
"""

from goap.core.extras import needing

with needing("cpsat", "the engine `cpsat`"):
    from ortools.sat.python import cp_model

__all__ = ["cp_model"]
