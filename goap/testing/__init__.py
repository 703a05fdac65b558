"""Property tests for your own domains and shops, on Hypothesis.

Each `check_` function returns an `Outcome` that says whether its claim was proved or only sampled,
or raises `PropertyError` with the shortest failure that it found.
"""

from importlib import import_module
from typing import TYPE_CHECKING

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

_MODULES = {
    **dict.fromkeys([name for name in __all__ if name.startswith("check_")], "checks"),
    **dict.fromkeys(["Mutant", "Outcome", "PropertyError", "Report"], "outcomes"),
    **dict.fromkeys(["shops", "solvable_goals", "states", "traces", "variations"], "strategies"),
    "run": "suites",
    "Trace": "trace",
}

if TYPE_CHECKING:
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
else:

    def __getattr__(name: str) -> object:
        # Not at once, since the lints are in this package too and need no Hypothesis.
        if name not in __all__:
            raise AttributeError(f"module 'goap.testing' has no attribute {name!r}")
        import_module("goap.testing.showing")
        return getattr(import_module(f"goap.testing.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
