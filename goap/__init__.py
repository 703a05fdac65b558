"""Declare actions and hard constraints; get a verified, optimal plan.

The names in `__all__` are the public interface, with those of `goap.testing` and
`goap.integrations.temporal`. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from goap.core.display import Renderer, show_with

__version__ = "0.1.0"

__all__ = [
    "Action",
    "Alternatives",
    "BadArgumentsError",
    "Batch",
    "Bottlenecks",
    "Bridge",
    "Budget",
    "Builder",
    "BusyError",
    "Comparison",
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
    "Promise",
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
    "action",
    "alternatives",
    "ask",
    "bottlenecks",
    "bridge",
    "check",
    "compare",
    "define",
    "explain",
    "handler",
    "load",
    "load_plan",
    "promise",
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

# Importing all this takes longer than most solves, so each part waits until it is needed.
_LAZY = {
    "api.awaiting": ["solve_async"],
    "api.batches": ["Batch", "solve_many"],
    "api.explaining": ["explain"],
    "api.loading": ["load"],
    "api.plans": ["load_plan"],
    "api.shop_questions": ["bottlenecks", "compare", "promise"],
    "api.rescheduling": ["reschedule"],
    "api.solving": ["solve"],
    "api.verifying": ["verify"],
    "core.budgets": ["Budget"],
    "core.errors": ["GoapError", "InputError", "InternalError", "ModelError", "Place"],
    "core.explanation": ["Explanation"],
    "core.plan": ["Plan", "Step"],
    "core.result": ["Failure", "Progress", "Result", "Stats", "Verdict"],
    "core.schedule": ["Schedule", "ScheduledStep"],
    "execution.errors": ["BusyError", "StoreError"],
    "execution.handlers": [
        *("BadArgumentsError", "RefusedError", "TransientError", "UnavailableError"),
        *("Context", "action", "handler", "sensor"),
    ],
    "execution.replay": ["Divergence"],
    "execution.run": ["Run", "RunStep"],
    "execution.runner": ["Runner"],
    "llm.asking": ["Reading", "ask"],
    "llm.bridging": ["Bridge", "bridge"],
    "llm.models": ["Model", "ScriptedModel"],
    "planning.explain.choices": [
        *("Alternatives", "Contrast", "RankedGoal"),
        *("alternatives", "rank_goals", "why_not"),
    ],
    "planning.formats.builder": ["Action", "Builder", "define"],
    "planning.formats.pddl.writer": ["to_pddl"],
    "planning.model.callbacks": ["StateView"],
    "planning.model.problem": ["Problem"],
    "planning.solving.planner": ["Planner"],
    "scheduling.formats.builder": ["ShopBuilder"],
    "scheduling.model.shop": ["Shop"],
    "scheduling.questions.answers": ["Bottlenecks", "Comparison", "Promise"],
    "testing.lints": ["Finding", "Findings", "check"],
    "views.saving": ["save_plan"],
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
    from goap.api.shop_questions import bottlenecks, compare, promise
    from goap.api.solving import solve
    from goap.api.verifying import verify
    from goap.core.budgets import Budget
    from goap.core.errors import GoapError, InputError, InternalError, ModelError, Place
    from goap.core.explanation import Explanation
    from goap.core.plan import Plan, Step
    from goap.core.result import Failure, Progress, Result, Stats, Verdict
    from goap.core.schedule import Schedule, ScheduledStep
    from goap.execution.errors import BusyError, StoreError
    from goap.execution.handlers import (
        BadArgumentsError,
        Context,
        RefusedError,
        TransientError,
        UnavailableError,
        action,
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
    from goap.planning.model.callbacks import StateView
    from goap.planning.model.problem import Problem
    from goap.planning.solving.planner import Planner
    from goap.scheduling.formats.builder import ShopBuilder
    from goap.scheduling.model.shop import Shop
    from goap.scheduling.questions.answers import Bottlenecks, Comparison, Promise
    from goap.testing.lints import Finding, Findings, check
    from goap.views.saving import save_plan
else:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"goap.{module}"), name)
                return value
        raise AttributeError(f"module 'goap' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
