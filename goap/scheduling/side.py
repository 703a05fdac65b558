"""What `goap.api` asks of a shop. Each function imports its part when it is called."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goap.scheduling.model.digest import canonical as canonical
from goap.scheduling.model.digest import parts as parts
from goap.scheduling.model.shop import Shop

if TYPE_CHECKING:
    from goap.core.amendments import Amendment
    from goap.core.deadlines import Deadline
    from goap.core.explanation import Explanation
    from goap.core.options import Options
    from goap.core.result import Result, Verdict

DEFAULT_SECONDS = 10


def has_durations(problem: Shop) -> bool:
    return True


def solve(problem: Shop, options: Options) -> Result:
    from goap.scheduling.solving.solver import ShopSolver

    return ShopSolver(problem, options).run()


def improve(problem: Shop, previous: Iterable[Any], options: Options) -> Result:
    from goap.scheduling.solving.improving import improve

    return improve(problem, previous, options)


def verify(problem: Shop, plan: Iterable[Any], has_changed: bool) -> Verdict:
    from goap.scheduling.solving.checking import check_shop

    return check_shop(problem, plan)[0]


def amend(problem: Shop, amendment: Amendment) -> Shop:
    from goap.scheduling.formats.requests import read_change, with_changes

    changes = [read_change(problem, text) for text in amendment.statements]
    return replace(with_changes(problem, changes), amendment=amendment)


def explain_failure(problem: Shop, answer: Explanation, deadline: Deadline) -> Explanation:
    """The result's own explanation already names the orders and rules that collide."""
    return answer


def explain_plan(
    problem: Shop, plan: Iterable[Any], answer: Explanation, deadline: Deadline
) -> Explanation:
    from goap.scheduling.explain.reasons import delays

    return replace(answer, delays=delays(problem, plan))
