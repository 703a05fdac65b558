"""What `goap.api` asks of a shop. Each function imports its part when it is called."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goap.scheduling.model.digest import canonical as canonical
from goap.scheduling.model.digest import parts as parts
from goap.scheduling.model.shop import Shop

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from goap.core.amendments import Amendment
    from goap.core.deadlines import Deadline
    from goap.core.explanation import Explanation
    from goap.core.options import Options
    from goap.core.result import Result, Verdict
    from goap.scheduling.solving.warm_starts import WarmStart

DEFAULT_SECONDS = 10


def has_durations(problem: Shop) -> bool:
    return True


def solve(problem: Shop, options: Options) -> Result:
    from goap.scheduling.solving.solver import ShopSolver

    return ShopSolver(problem, options).run()


def improve(problem: Shop, previous: Iterable[Any], options: Options) -> Result:
    from goap.scheduling.solving.improving import improve

    return improve(problem, previous, options)


def solve_on(
    executor: Executor,
    workers: int,
    problem: Shop,
    previous: Iterable[Any] | None,
    options: Options,
) -> Result:
    """A domain has nothing like this. The result has its source."""
    from goap.core.progress import watched
    from goap.scheduling.solving.distributed import DistributedSolver
    from goap.scheduling.solving.improving import improve

    def run(shop: Shop, options: Options, start: WarmStart | None = None) -> Result:
        return DistributedSolver(shop, options, start, executor=executor, workers=workers).run()

    if previous is None:
        return watched(run, problem, options)
    return improve(problem, previous, options, run)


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
