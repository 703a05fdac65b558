"""Other plans than the best: one that takes a given step, the next cheapest, and other goals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, SupportsFloat

from goap.core.bookkeeping import hidden
from goap.core.display import Displayed, Source
from goap.core.errors import InputError, InternalError, Place
from goap.core.frozen import Listing
from goap.core.numbers import format_number, to_exact, to_plain
from goap.core.options import check_number
from goap.core.plan import Plan, Step
from goap.core.progress import with_source
from goap.core.result import Result, Status
from goap.planning.compilations.variants import (
    noting,
    seeking,
    starting_from,
    with_effect,
    with_state,
)
from goap.planning.explain.probing import Prober
from goap.planning.explain.reasons import obstacle_to_step
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.formats.domain.patterns import read_pattern
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Effect, Problem
from goap.planning.side import require_domain, require_untimed
from goap.planning.solving.solver import completed
from goap.planning.validate.plans import verify_taken


@dataclass(frozen=True, slots=True, kw_only=True)
class Contrast(Displayed):
    """The best plan that takes a step. `status` speaks of the plans that take it."""

    step: Step
    status: Status
    plan: Plan | None
    cost: int | float | None
    extra_cost: int | float | None
    """Over the best plan that was found, with or without the step."""
    explanation: str

    def __str__(self) -> str:
        return "\n".join([self.explanation, *map(str, self.plan or ())])

    def to_dict(self) -> dict[str, Any]:
        fields = {n: getattr(self, n) for n in ("status", "cost", "extra_cost", "explanation")}
        steps = [step.to_dict() for step in self.plan or ()]
        return {"step": self.step.to_dict(), **fields, "steps": steps}


@dataclass(frozen=True, slots=True)
class Alternatives(Displayed, Listing[Result]):
    """Results, the cheapest first. Only those as cheap as any plan are `optimal`."""

    results: tuple[Result, ...]
    is_proven: bool
    """No plan that should be among them is left out."""
    explanation: str

    def _items(self) -> tuple[Result, ...]:
        return self.results

    def __str__(self) -> str:
        plans = ((result.cost, " ".join(map(str, result.plan or ()))) for result in self)
        lines = [f"cost {cost}: {steps or 'no steps'}" for cost, steps in plans]
        return "\n".join([*lines, self.explanation])

    def to_dict(self) -> dict[str, Any]:
        plans = [result.to_dict() for result in self]
        return {"plans": plans, "is_proven": self.is_proven, "explanation": self.explanation}


@dataclass(frozen=True, slots=True)
class RankedGoal:
    """A goal, with the best plan for it."""

    goal: str
    value: int | float
    net: int | float | None
    """Its value less its plan's cost. `None` without a plan."""
    result: Result

    def __str__(self) -> str:
        how = f"net {self.net}" if self.result else self.result.status
        return f"`{self.goal}`: value {self.value}, {how}"

    def to_dict(self) -> dict[str, Any]:
        result = self.result.to_dict()
        return {"goal": self.goal, "value": self.value, "net": self.net, "result": result}


def why_not(
    problem: Problem,
    step: str | Step,
    result: Result | None = None,
    *,
    time_limit: float | None = 10,
) -> Contrast:
    """Answer "why not this?" with the best plan that takes the step, or with why none can.

    `step` is like `"(drain web3)"`. A `*` stands for any object, and a bare action for any of its
    steps. `result` saves solving the problem again.
    """
    require_domain(problem, "why_not")
    pattern, prober = read_pattern(problem, step, Place(path="step")), Prober(time_limit)
    best = result
    if best is None or not best._is_of(problem):
        best = prober.solve(problem, share=1 / 3)
    forced, flag = noting(problem, pattern)
    forced = replace(forced, goal=ex.conjunction([flag, problem.goal]))
    other = best if best.status == "unsolvable" else prober.solve(forced, share=2 / 3)
    extra = None
    if other.exact_cost is not None:
        other = _as_own(problem, other)
        text = f"the best plan {'' if other.status == 'optimal' else 'found '}that takes {pattern}"
        text += f" costs {format_number(other.exact_cost or 0)}"
        if best.exact_cost is not None:
            extra = max((other.exact_cost or 0) - best.exact_cost, 0)
            text += f", which is {format_number(extra) if extra else 'no'} more than the best"
            text += "" if best.status == "optimal" else " found"
    elif other is best:
        text = f"there is no plan, with or without {pattern}"
    elif other.status == "unknown":
        text = f"{other.explanation} that takes {pattern}"
    else:
        text = f"no plan takes {pattern}: {_obstacle(forced, prober)}"
    return Contrast(
        step=pattern,
        status=other.status,
        plan=other.plan,
        cost=other.cost,
        extra_cost=None if extra is None else to_plain(extra),
        explanation=text,
    )


def alternatives(
    problem: Problem, k: int = 3, *, detours: bool = False, time_limit: float | None = 10
) -> Alternatives:
    """The `k` cheapest plans that differ by more than the order of their steps.

    A plan that has all the steps of an earlier one, and more, counts only with `detours`.
    """
    require_untimed(problem, "alternatives")
    check_number("the number of plans", "" if k is None else k, Integral, 1)
    prober, results, is_proven = Prober(time_limit), list[Result](), True
    while len(results) < k:
        earlier = [Counter(result.plan or ()) for result in results]
        share = max(1 / (k - len(results)), 0.5)
        result = prober.solve(_unlike(problem, earlier, detours), share=share)
        is_proven &= result.status in ("optimal", "unsolvable")
        if result.plan is None:
            break
        results.append(result)
    bound = results[0].lower_bound if results else None
    least = results[0].exact_cost if results and results[0].status == "optimal" else None
    ranked = []
    for result in sorted(results, key=lambda result: result.exact_cost or 0):
        if result.exact_cost != least:
            why = "there are cheaper plans" if least is not None else "it is not proven best"
            result = replace(result, status="feasible", explanation=why)
        ranked.append(_as_own(problem, replace(result, lower_bound=bound)))
    if not is_proven:
        text = "a limit came, so there may be other or cheaper plans"
    elif len(results) == k:
        text = "no other plan is cheaper than the last"
    elif results:
        text = "there is no other plan" + ("" if detours else ", but for these with more steps")
    else:
        text = "there is no plan"
    return Alternatives(tuple(ranked), is_proven, text)


def rank_goals(
    problem: Problem, values: Mapping[str, SupportsFloat], *, time_limit: float | None = 10
) -> list[RankedGoal]:
    """Solve for each goal in place of the problem's, soft ones too. The best net value is first."""
    require_domain(problem, "rank_goals")
    if not isinstance(values, Mapping):
        raise InputError(f"expected a dict of goals to values, not {type(values).__name__}")
    prober, goals, ranked = Prober(time_limit), [], []
    for text, value in values.items():
        place = Place(path=f"the goal {text!r:.80}")
        try:
            goals.append((text, parse_condition(problem, text, place), to_exact(value)))
        except ValueError as error:
            raise (
                error if isinstance(error, InputError) else InputError(str(error), place)
            ) from None
    for number, (text, goal, worth) in enumerate(goals):
        sought = replace(seeking(problem, goal), origin=None)
        result = _as_own(sought, prober.solve(sought, share=1 / (len(goals) - number)))
        net = None if result.exact_cost is None else to_plain(worth - result.exact_cost)
        ranked.append(RankedGoal(text, to_plain(worth), net, result))
    return sorted(ranked, key=lambda goal: (goal.net is None, -(goal.net or 0)))


def _as_own(problem: Problem, result: Result) -> Result:
    """A result for a problem made from this one, with its plan checked on this one."""
    if result.plan is not None:
        verdict = verify_taken(problem, result.plan.steps)
        if verdict.exact_cost != result.exact_cost:
            reason = f"the plan does not carry over: {verdict.explanation}"
            raise InternalError(f"a bug in goap: {reason}")
    return with_source(completed(problem, result), Source(problem, None))


def _obstacle(forced: Problem, prober: Prober) -> str:
    if (obstacle := obstacle_to_step(forced, prober)) is None:
        return "the time limit came before the reason was found"
    return obstacle or "no sequence of steps makes it possible"


def _unlike(problem: Problem, earlier: list[Counter[Step]], detours: bool) -> Problem:
    """Counts the steps of the earlier plans, and asks for other counts (Katz et al., AAAI 2020)."""
    most: Counter[Step] = Counter()
    for counts in earlier:
        most |= counts
    strays = ex.Read(hidden("strays"))
    problem = with_state(problem, strays.name, False) if detours else problem
    for name, action in list(problem.actions.items()):
        types = [parameter.type for parameter in action.parameters]
        args = tuple(ex.Variable(parameter.name) for parameter in action.parameters)
        count, cap = ex.Read(hidden(f"count {name}"), args), ex.Read(hidden(f"cap {name}"), args)
        caps = {(cap.name, step.args): n for step, n in most.items() if step.action == name}
        is_within: ex.Expression = ex.FALSE
        if caps:
            problem = with_state(with_state(problem, count.name, 0, *types), cap.name, 0, *types)
            problem, is_within = starting_from(problem, caps), ex.Compare("<", count, cap)
            problem = with_effect(problem, name, Effect(count, "+=", ex.Number(1), is_within))
        if detours:
            problem = with_effect(problem, name, Effect(strays, "=", ex.TRUE, ex.Not(is_within)))

    def count_of(step: Step) -> ex.Read:
        return ex.Read(hidden(f"count {step.action}"), tuple(map(ex.Object, step.args)))

    goals = []
    for counts in earlier:
        ways: list[ex.Expression] = [ex.FALSE]
        ways += [ex.Compare("<", count_of(step), ex.Number(n)) for step, n in counts.items()]
        if detours:
            ways += [strays, *(ex.Compare(">", count_of(s), ex.Number(counts[s])) for s in most)]
        goals.append(ex.Or(tuple(ways)))
    return replace(problem, goal=ex.conjunction([*goals, problem.goal]))
