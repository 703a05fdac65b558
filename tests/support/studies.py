"""Variations for batches, built by functions that a worker process can import."""

from pathlib import Path

import goap
from tests.support.files import DATA, ROLLOUT
from tests.support.random_domains import random_case


def rollout_with_budget(budget):
    return goap.Builder("rollout").include(ROLLOUT).init({"budget": budget}).build()


def variation(number):
    """Domains with every feature, some of which are in error; budgets; and shops."""
    if number % 10 == 0:
        shops = sorted(path for path in (DATA / "shops").iterdir() if path.is_dir())
        return goap.load(shops[number // 10 % len(shops)])
    return rollout_with_budget(number // 10) if number % 10 == 1 else random_case(number).problem


def essence(result):
    return result.status, result.plan, result.exact_cost, result.lower_bound, result.explanation


class OutOfStockError(Exception):
    def __init__(self, count, part):
        super().__init__(f"{count} of {part}")


def fail_unpicklably():
    raise OutOfStockError(3, "bolts")


def write_errand(path, cost):
    Path(path).write_text(f"actions:\n  go: {{effect: there, cost: {cost}}}\ngoal: there\n")
