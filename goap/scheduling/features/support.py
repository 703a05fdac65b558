"""The features for which each engine, decoder and bound is sound. It runs on no others.

Declaring a feature is a claim that tests/scheduling/test_features.py checks against brute force.
"""

from __future__ import annotations

from collections.abc import Set
from typing import Literal, TypeAlias, get_args

from goap.core.errors import InputError
from goap.scheduling.features.usage import Feature

Algorithm: TypeAlias = Literal[
    "serial SGS",
    "semi-active decoder",
    "annealing",
    "beam search",
    "sweep annealing",
    "tabu search",
    "genetic search",
    "branch and bound",
    "clause learning",
    "dominance",
    "propagation",
    "shaving",
    "order relaxation",
    "relaxations",
    "CP-SAT",
]

# A new feature goes on the line of each algorithm that is sound for it, and not into these sets.
_JOB_SHOP: set[Feature] = {
    *("precedences", "lags", "waits", "releases", "makespan"),
    # The encoder applies the first, and the second matters only under a calendar.
    *("pinned machines", "work that may not pause"),
}
_ALWAYS_OPEN: set[Feature] = {
    *_JOB_SHOP,
    *("alternatives", "pools", "crews", "changeovers", "deadlines", "pinned starts"),
    *("tardiness", "late_orders", "flow_time", "changeover_time", "objective levels"),
}
_LEFT_SHIFTABLE: set[Feature] = {
    *_ALWAYS_OPEN,
    *("shifts", "downtime", "changeovers that need a crew", "rescheduling"),
    *("dated shifts", "varying capacity", "running steps"),
    *("families", "changeovers between equal lots"),
}
"""Under these, it does no harm to start work that is not pinned as early as it can."""
_PLANT: set[Feature] = {
    *_LEFT_SHIFTABLE,
    *("time lags", "transfer lots", "holds", "stock", "earliness"),
    *("calendars that end", "changeovers with a choice of crew"),
}

DECLARED: dict[Algorithm, set[Feature]] = {
    # With the dispatch rules. It gives the first schedule, which every local search needs.
    "serial SGS": {*_PLANT, "batches"},
    "semi-active decoder": {*_PLANT, "batches"},
    "annealing": {*_PLANT, "batches"},
    # With the semi-active decoder.
    "beam search": {
        *(_ALWAYS_OPEN - {"pinned starts", "lags"}),
        *("shifts", "dated shifts", "downtime", "varying capacity", "time lags", "transfer lots"),
        *("changeovers that need a crew", "changeovers with a choice of crew"),
        *("families", "changeovers between equal lots"),
    },
    "sweep annealing": {
        *_JOB_SHOP,
        *("alternatives", "pools", "changeovers", "families", "changeovers between equal lots"),
    },
    "tabu search": {*_JOB_SHOP, "alternatives"},
    # With its decoder for the RCPSP.
    "genetic search": {*_JOB_SHOP, "pools", "crews"},
    # Its branching, and the encoder's dropping of modes that fit nowhere.
    "branch and bound": {*_LEFT_SHIFTABLE},
    # With the encoder's evident proofs. It runs where the branch and bound cannot.
    "clause learning": {*_PLANT, "batches"},
    # The branch and bound does without any of these three that lacks a feature. Dominance and
    # shaving run only with propagation.
    "dominance": {*_LEFT_SHIFTABLE},
    "propagation": {*_LEFT_SHIFTABLE},
    "shaving": {*_LEFT_SHIFTABLE},
    # If some of the orders are impossible alone, so is the shop: no order helps another,
    # once what the others yield is given as stock. A lot may help, by making a cycle longer.
    "order relaxation": {*_PLANT},
    # The lower bounds of `scheduling/bounds`. They leave out each rule that they cannot use.
    "relaxations": {*_PLANT, "batches"},
    "CP-SAT": {*_PLANT, "batches"},
}


def supports(features: Set[str], *algorithms: Algorithm) -> bool:
    return all(features <= DECLARED[algorithm] for algorithm in algorithms)


def exact_algorithm(features: Set[str]) -> Algorithm | None:
    exact: tuple[Algorithm, ...] = "branch and bound", "clause learning"
    return next((algorithm for algorithm in exact if supports(features, algorithm)), None)


def undeclared(features: Set[str], algorithm: Algorithm) -> list[str]:
    """The names of those that it lacks, in the order in which `Feature` lists them."""
    lacking = features - DECLARED[algorithm]
    known = [feature for feature in get_args(Feature) if feature in lacking]
    return known + sorted(lacking - set(known))


def require(features: Set[str], algorithm: Algorithm) -> None:
    if lacking := undeclared(features, algorithm):
        raise InputError(f"goap's own engine cannot schedule a shop with {' or '.join(lacking)}")
