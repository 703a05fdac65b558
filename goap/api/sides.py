"""Tells a shop from a domain's problem, and gives the side of the product that deals with it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from goap.core.errors import not_a_problem
from goap.core.fingerprints import fingerprint
from goap.planning import side as planning
from goap.planning.model.problem import Problem

if TYPE_CHECKING:
    from goap.core.amendments import Amendment
    from goap.core.deadlines import Deadline
    from goap.core.explanation import Explanation
    from goap.core.options import Options
    from goap.core.result import Result, Verdict
    from goap.scheduling.model.shop import Shop

_Subject = TypeVar("_Subject", Problem, "Shop")


class Side(Protocol):
    """What `planning/side.py` and `scheduling/side.py` each provide, for their own problems."""

    DEFAULT_SECONDS: int

    def solve(self, problem: Any, options: Options, /) -> Result: ...

    def improve(self, problem: Any, previous: Iterable[Any], options: Options, /) -> Result:
        """Solve from an earlier answer. The result has its source."""

    def verify(self, problem: Any, plan: Iterable[Any], has_changed: bool, /) -> Verdict:
        """`has_changed` says that the plan was saved for another version of the problem."""

    def amend(self, problem: Any, amendment: Amendment, /) -> Any:
        """The problem with a stored request applied to it."""

    def explain_failure(
        self, problem: Any, answer: Explanation, deadline: Deadline, /
    ) -> Explanation:
        """Adds to `answer` why the problem, which is proven unsolvable, is so."""

    def explain_plan(
        self, problem: Any, plan: Iterable[Any], answer: Explanation, deadline: Deadline, /
    ) -> Explanation:
        """Adds to `answer` what there is to say of a valid plan."""

    def has_durations(self, problem: Any, /) -> bool:
        """Whether its steps take time, so that its plans have starts and ends of their own."""

    def canonical(self, problem: Any, /) -> object:
        """Its meaning as JSON, of which the digest is taken."""

    def parts(self, problem: Any, /) -> Iterable[tuple[str, str, object]]:
        """The kind, the name and the meaning of each part that a user can edit."""


def side_of(problem: object) -> Side:
    """Raises `InputError` for anything that is neither."""
    if isinstance(problem, Problem):
        return planning
    from goap.scheduling import side as scheduling
    from goap.scheduling.model.shop import Shop

    if isinstance(problem, Shop):
        return scheduling
    raise not_a_problem(problem)


def amend(problem: _Subject, amendment: Amendment) -> _Subject:
    amended: _Subject = side_of(problem).amend(problem, amendment)
    return amended


def digest(problem: Problem | Shop) -> str:
    return fingerprint(side_of(problem).canonical(problem))


def outline(problem: Problem | Shop) -> list[tuple[str, str, str]]:
    """A short fingerprint of each part, from which a run can say later what was edited."""
    parts = side_of(problem).parts(problem)
    return [(kind, name, fingerprint(meaning)[-8:]) for kind, name, meaning in parts]
