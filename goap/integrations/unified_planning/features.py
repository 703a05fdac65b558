"""The features of a problem's kind that goap gives the library's own meaning."""

from __future__ import annotations

from goap.core.errors import InputError
from goap.integrations.unified_planning.library import model

_VERSION = 2
"""Of the library's list of features. It translates kinds between versions."""

_FEATURES = frozenset(
    {
        "ACTION_BASED",
        "SIMPLE_NUMERIC_PLANNING",
        "GENERAL_NUMERIC_PLANNING",
        "FLAT_TYPING",
        "HIERARCHICAL_TYPING",
        "BOOL_FLUENT_PARAMETERS",
        "BOUNDED_INT_FLUENT_PARAMETERS",
        "BOOL_ACTION_PARAMETERS",
        "BOUNDED_INT_ACTION_PARAMETERS",
        "BOUNDED_TYPES",
        "INT_FLUENTS",
        "REAL_FLUENTS",
        "OBJECT_FLUENTS",
        "NEGATIVE_CONDITIONS",
        "DISJUNCTIVE_CONDITIONS",
        "EQUALITIES",
        "EXISTENTIAL_CONDITIONS",
        "UNIVERSAL_CONDITIONS",
        "CONDITIONAL_EFFECTS",
        "FORALL_EFFECTS",
        "INCREASE_EFFECTS",
        "DECREASE_EFFECTS",
        "STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
        "STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS",
        "STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS",
        "FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
        "FLUENTS_IN_NUMERIC_ASSIGNMENTS",
        "FLUENTS_IN_OBJECT_ASSIGNMENTS",
        "STATE_INVARIANTS",
        "PLAN_LENGTH",
        "ACTIONS_COST",
        "STATIC_FLUENTS_IN_ACTIONS_COST",
        "FLUENTS_IN_ACTIONS_COST",
        "INT_NUMBERS_IN_ACTIONS_COST",
        "REAL_NUMBERS_IN_ACTIONS_COST",
        "FINAL_VALUE",
        "OVERSUBSCRIPTION",
        "INT_NUMBERS_IN_OVERSUBSCRIPTION",
        "REAL_NUMBERS_IN_OVERSUBSCRIPTION",
        "UNDEFINED_INITIAL_NUMERIC",
        "UNDEFINED_INITIAL_SYMBOLIC",
        "CONTINUOUS_TIME",
        "DISCRETE_TIME",
        "DURATION_INEQUALITIES",
        "STATIC_FLUENTS_IN_DURATIONS",
        "FLUENTS_IN_DURATIONS",
        "INT_TYPE_DURATIONS",
        "REAL_TYPE_DURATIONS",
        "SELF_OVERLAPPING",
        "TIMED_EFFECTS",
        "TIMED_GOALS",
        "MAKESPAN",
        "SCHEDULING",
    }
)


def supported_kind() -> model.ProblemKind:
    return model.ProblemKind(_FEATURES, version=_VERSION)


def require_supported(kind: model.ProblemKind) -> None:
    """The library only warns when an engine was chosen by name."""
    if others := kind.features - _FEATURES:
        raise InputError(f"goap does not support {', '.join(sorted(others))}")


def has_time(kind: model.ProblemKind) -> bool:
    return not kind.features.isdisjoint(
        ["CONTINUOUS_TIME", "DISCRETE_TIME", "TIMED_EFFECTS", "TIMED_GOALS", "SCHEDULING"]
    )
