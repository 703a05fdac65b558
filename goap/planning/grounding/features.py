"""What a task can have beyond STRIPS with action costs.

A heuristic or a pruning rule lists in `supports` the features for which it is sound, and runs only
on a task that has no others. So a new feature is refused by each of them until it is listed there.
"""

from enum import Enum

from goap.core.errors import InputError


class Feature(Enum):
    """Something that a ground task uses. Its value is how a message names it."""

    GENERAL_PRECONDITIONS = "preconditions that are not conjunctions of facts"
    GENERAL_GOAL = "a goal that is not a conjunction of facts"
    CONDITIONAL_EFFECTS = "conditional effects"
    NUMBERS = "numbers that change"
    STATE_DEPENDENT_COSTS = "costs that depend on the state"
    CONSTRAINTS = "constraints"
    RECURSIVE_FACTS = "recursive derived facts"
    CALLABLES = "Python callables"


STRIPS: frozenset[Feature] = frozenset()

RELAXABLE = frozenset(
    {
        Feature.GENERAL_PRECONDITIONS,
        Feature.GENERAL_GOAL,
        Feature.CONDITIONAL_EFFECTS,
        Feature.NUMBERS,
        Feature.STATE_DEPENDENT_COSTS,
        Feature.CONSTRAINTS,
        Feature.RECURSIVE_FACTS,
        Feature.CALLABLES,
    }
)
"""Those under which every plan is also a plan of `Task.relaxation`, and costs no more there."""


def require_support(
    heuristic: str, supports: frozenset[Feature], features: frozenset[Feature]
) -> None:
    if missing := sorted(feature.value for feature in features - supports):
        raise InputError(f"the heuristic {heuristic!r} does not support {' or '.join(missing)}")
