"""Property tests for your own domains and shops, on Hypothesis.

Each `check_` function returns an `Outcome` that says whether its claim was proved or only sampled,
or raises `PropertyError` with the shortest failure that it found.
"""

from goap.testing import showing as _showing  # noqa: F401
from goap.testing.checks import (
    check_always,
    check_handlers,
    check_no_dead_ends,
    check_order,
    check_plans,
)
from goap.testing.outcomes import Mutant, Outcome, PropertyError, Report
from goap.testing.strategies import shops, solvable_goals, states, traces, variations
from goap.testing.suites import run
from goap.testing.trace import Trace

__all__ = [
    "Mutant",
    "Outcome",
    "PropertyError",
    "Report",
    "Trace",
    "check_always",
    "check_handlers",
    "check_no_dead_ends",
    "check_order",
    "check_plans",
    "run",
    "shops",
    "solvable_goals",
    "states",
    "traces",
    "variations",
]
