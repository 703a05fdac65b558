"""Declare actions and hard constraints; get a verified, optimal plan.

The names in `__all__` are the public interface, with those of `goap.testing` and
`goap.integrations.temporal`. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from goap.checking import verify
from goap.model.callbacks import StateView
from goap.model.errors import GoapError, InputError, InternalError, ModelError, Place
from goap.model.plan import Plan, Step
from goap.model.problem import Problem
from goap.model.result import Failure, Progress, Result, Stats, Verdict
from goap.model.schedule import Schedule, ScheduledStep
from goap.model.shop import Shop

__version__ = "0.1.0"

__all__ = [
    "Action",
    "Alternatives",
    "BadArgumentsError",
    "Batch",
    "Bridge",
    "Budget",
    "Builder",
    "BusyError",
    "Context",
    "Contrast",
    "Divergence",
    "Explanation",
    "Failure",
    "Finding",
    "Findings",
    "GoapError",
    "InputError",
    "InternalError",
    "Model",
    "ModelError",
    "Place",
    "Plan",
    "Planner",
    "Problem",
    "Progress",
    "RankedGoal",
    "Reading",
    "RefusedError",
    "Result",
    "Run",
    "RunStep",
    "Runner",
    "Schedule",
    "ScheduledStep",
    "ScriptedModel",
    "Shop",
    "ShopBuilder",
    "StateView",
    "Stats",
    "Step",
    "StoreError",
    "TransientError",
    "UnavailableError",
    "Verdict",
    "alternatives",
    "ask",
    "bridge",
    "check",
    "define",
    "explain",
    "handler",
    "load",
    "load_plan",
    "rank_goals",
    "reschedule",
    "save_plan",
    "sensor",
    "solve",
    "solve_async",
    "solve_many",
    "to_pddl",
    "verify",
    "why_not",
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
    "BadArgumentsError": "goap.execution.handlers",
    "Budget": "goap.model.budgets",
    "BusyError": "goap.execution.errors",
    "Context": "goap.execution.handlers",
    "Divergence": "goap.execution.replay",
    "RefusedError": "goap.execution.handlers",
    "Run": "goap.execution.run",
    "RunStep": "goap.execution.run",
    "Runner": "goap.execution.runner",
    "StoreError": "goap.execution.errors",
    "TransientError": "goap.execution.handlers",
    "UnavailableError": "goap.execution.handlers",
    "Bridge": "goap.llm.bridging",
    "Model": "goap.llm.models",
    "Reading": "goap.llm.asking",
    "ScriptedModel": "goap.llm.models",
    "ask": "goap.llm.asking",
    "bridge": "goap.llm.bridging",
    "handler": "goap.execution.handlers",
    "sensor": "goap.execution.handlers",
    "solve": "goap.solving",
    "solve_async": "goap.solving.awaiting",
    "solve_many": "goap.solving.batches",
    "Batch": "goap.solving.batches",
    "Planner": "goap.solving.prepared",
    "to_pddl": "goap.formats.pddl.writer",
    "Alternatives": "goap.explaining.choices",
    "Contrast": "goap.explaining.choices",
    "RankedGoal": "goap.explaining.choices",
    "alternatives": "goap.explaining.choices",
    "rank_goals": "goap.explaining.choices",
    "why_not": "goap.explaining.choices",
    "Explanation": "goap.explaining.answers",
    "explain": "goap.explaining.reasons",
    "check": "goap.linting",
    "Finding": "goap.linting",
    "Findings": "goap.linting",
}

if TYPE_CHECKING:
    from goap.execution.errors import BusyError, StoreError
    from goap.execution.handlers import (
        BadArgumentsError,
        Context,
        RefusedError,
        TransientError,
        UnavailableError,
        handler,
        sensor,
    )
    from goap.execution.replay import Divergence
    from goap.execution.run import Run, RunStep
    from goap.execution.runner import Runner
    from goap.explaining.answers import Explanation
    from goap.explaining.choices import (
        Alternatives,
        Contrast,
        RankedGoal,
        alternatives,
        rank_goals,
        why_not,
    )
    from goap.explaining.reasons import explain
    from goap.formats.loading import load
    from goap.formats.pddl.writer import to_pddl
    from goap.formats.plans import load_plan
    from goap.formats.python import Action, Builder, define
    from goap.formats.shop.builder import ShopBuilder
    from goap.linting import Finding, Findings, check
    from goap.llm.asking import Reading, ask
    from goap.llm.bridging import Bridge, bridge
    from goap.llm.models import Model, ScriptedModel
    from goap.model.budgets import Budget
    from goap.saving import save_plan
    from goap.solving import solve
    from goap.solving.awaiting import solve_async
    from goap.solving.batches import Batch, solve_many
    from goap.solving.prepared import Planner
    from goap.solving.rescheduling import reschedule
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'goap' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_LAZY[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
