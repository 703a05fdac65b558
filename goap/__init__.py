"""Declare actions and hard constraints; get a verified, optimal plan.

The names in `__all__` are the public interface, with those of `goap.testing` and
`goap.integrations.temporal`. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from goap.api.verifying import verify
from goap.core.display import Renderer, show_with
from goap.core.errors import GoapError, InputError, InternalError, ModelError, Place
from goap.core.plan import Plan, Step
from goap.core.result import Failure, Progress, Result, Stats, Verdict
from goap.core.schedule import Schedule, ScheduledStep
from goap.planning.model.callbacks import StateView
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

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
    "Action": "goap.planning.formats.builder",
    "Builder": "goap.planning.formats.builder",
    "ShopBuilder": "goap.scheduling.formats.builder",
    "define": "goap.planning.formats.builder",
    "load": "goap.api.loading",
    "load_plan": "goap.api.plans",
    "reschedule": "goap.api.rescheduling",
    "save_plan": "goap.views.saving",
    "BadArgumentsError": "goap.execution.handlers",
    "Budget": "goap.core.budgets",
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
    "solve": "goap.api.solving",
    "solve_async": "goap.api.awaiting",
    "solve_many": "goap.api.batches",
    "Batch": "goap.api.batches",
    "Planner": "goap.planning.solving.planner",
    "to_pddl": "goap.planning.formats.pddl.writer",
    "Alternatives": "goap.planning.explain.choices",
    "Contrast": "goap.planning.explain.choices",
    "RankedGoal": "goap.planning.explain.choices",
    "alternatives": "goap.planning.explain.choices",
    "rank_goals": "goap.planning.explain.choices",
    "why_not": "goap.planning.explain.choices",
    "Explanation": "goap.core.explanation",
    "explain": "goap.api.explaining",
    "check": "goap.testing.lints",
    "Finding": "goap.testing.lints",
    "Findings": "goap.testing.lints",
}


def _notebook() -> Renderer:
    from goap.views import notebook

    return notebook


show_with(_notebook)

if TYPE_CHECKING:
    from goap.api.awaiting import solve_async
    from goap.api.batches import Batch, solve_many
    from goap.api.explaining import explain
    from goap.api.loading import load
    from goap.api.plans import load_plan
    from goap.api.rescheduling import reschedule
    from goap.api.solving import solve
    from goap.core.budgets import Budget
    from goap.core.explanation import Explanation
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
    from goap.llm.asking import Reading, ask
    from goap.llm.bridging import Bridge, bridge
    from goap.llm.models import Model, ScriptedModel
    from goap.planning.explain.choices import (
        Alternatives,
        Contrast,
        RankedGoal,
        alternatives,
        rank_goals,
        why_not,
    )
    from goap.planning.formats.builder import Action, Builder, define
    from goap.planning.formats.pddl.writer import to_pddl
    from goap.planning.solving.planner import Planner
    from goap.scheduling.formats.builder import ShopBuilder
    from goap.testing.lints import Finding, Findings, check
    from goap.views.saving import save_plan
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'goap' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_LAZY[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
