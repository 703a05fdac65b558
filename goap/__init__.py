"""Declare actions and hard constraints; get a verified, optimal plan.

The names in `__all__` are the public interface. Everything in the subpackages is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from goap.checking import verify
from goap.model.callbacks import StateView
from goap.model.errors import GoapError, InputError, InternalError, Place
from goap.model.plan import Plan, Step
from goap.model.problem import Problem
from goap.model.result import Failure, Progress, Result, Stats, Verdict
from goap.model.schedule import Schedule, ScheduledStep
from goap.model.shop import Shop

__version__ = "0.1.0"

__all__ = [
    "Action",
    "Builder",
    "Failure",
    "GoapError",
    "InputError",
    "InternalError",
    "Place",
    "Plan",
    "Problem",
    "Progress",
    "Result",
    "Schedule",
    "ScheduledStep",
    "Shop",
    "ShopBuilder",
    "StateView",
    "Stats",
    "Step",
    "Verdict",
    "define",
    "load",
    "load_plan",
    "reschedule",
    "save_plan",
    "solve",
    "to_pddl",
    "verify",
]

# Importing numpy and pydantic takes longer than most solves, so each waits until it is needed.
_LAZY = {
    "Action": "goap.formats.python",
    "Builder": "goap.formats.python",
    "ShopBuilder": "goap.formats.shop.builder",
    "define": "goap.formats.python",
    "load": "goap.formats.loading",
    "load_plan": "goap.formats.plans",
    "reschedule": "goap.solving.rescheduling",
    "save_plan": "goap.saving",
    "solve": "goap.solving",
    "to_pddl": "goap.formats.pddl.writer",
}

if TYPE_CHECKING:
    from goap.formats.loading import load
    from goap.formats.pddl.writer import to_pddl
    from goap.formats.plans import load_plan
    from goap.formats.python import Action, Builder, define
    from goap.formats.shop.builder import ShopBuilder
    from goap.saving import save_plan
    from goap.solving import solve
    from goap.solving.rescheduling import reschedule
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'goap' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_LAZY[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
