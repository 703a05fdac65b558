"""Runs a domain's regression scenarios."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from goap.core.numbers import Exact, format_number
from goap.core.plan import Step
from goap.core.result import Failure, Result
from goap.planning.compilations.knowledge import as_tested, with_knowledge
from goap.planning.compilations.variants import seeking, without_additions
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.claims import Scenario
from goap.planning.model.expressions import TRUE
from goap.planning.model.problem import Problem
from goap.planning.validate.plans import verify_plan, verify_taken
from goap.testing.outcomes import Outcome
from goap.testing.trace import Trace


def play(scenario: Scenario, prober: Prober, taken: set[str]) -> Outcome:
    """Adds the actions that it takes to `taken`."""
    said = []
    for outcome in _expectations(scenario, prober, taken):
        if not outcome:
            return outcome
        said.append(outcome.explanation)
    return Outcome("passed", "; ".join(said))


def judge_cost(result: Result, cost: Exact) -> Outcome:
    """`cost` is expected of the best plan."""
    expected, found = format_number(cost), result.exact_cost
    if found is not None and (found < cost or (found > cost and result.status == "optimal")):
        which = "the best plan" if result.status == "optimal" else "a plan"
        fault = f"{which} costs {format_number(found)}, and {expected} was expected"
        return Outcome("failed", fault)
    if result.status == "optimal":
        return Outcome("passed", f"the best plan costs {expected}")
    if (least := result.lower_bound or 0) > float(cost):
        return Outcome("failed", f"no plan costs {expected}: the least is {least} or more")
    return Outcome("undecided", result.explanation)


def judge_solvable(result: Result, is_expected: bool) -> Outcome:
    if result.status == "unknown":
        return Outcome("undecided", result.explanation)
    if bool(result) == is_expected:
        return Outcome("passed", "there is a plan" if result else "there is no plan")
    if result:
        return Outcome("failed", "there is a plan, and none was expected")
    return Outcome("failed", f"a plan was expected, but {result.explanation}")


def _expectations(scenario: Scenario, prober: Prober, taken: set[str]) -> Iterator[Outcome]:
    problem = scenario.problem
    free = seeking(as_tested(problem), TRUE)

    def note(steps: tuple[Step, ...]) -> None:
        actions = free.actions | problem.actions
        taken.update(actions[step.action].answers or step.action for step in steps)

    if scenario.allowed:
        note(scenario.allowed)
        failure = verify_taken(free, scenario.allowed).failure
        yield Outcome("failed", failure.message) if failure else Outcome("passed", "it is allowed")
    if steps := scenario.forbidden:
        note(steps[:-1])
        failure = verify_taken(free, steps).failure
        if failure is None:
            yield Outcome("failed", f"{steps[-1]} should be forbidden", Trace(free, steps))
        elif failure.kind == "undefined" or _is_too_soon(free, steps, failure):
            yield Outcome("failed", f"only the last step should be refused, but {failure.message}")
        else:
            yield Outcome("passed", f"{steps[-1]} is refused")
    cost = scenario.cost
    if scenario.steps is not None:
        note(scenario.steps)
        verdict = verify_plan(problem, scenario.steps, False)
        if verdict.exact_cost is None:
            yield Outcome("failed", f"its steps are no plan: {verdict.explanation}")
        elif cost is not None and cost != verdict.exact_cost:
            yield Outcome("failed", f"its steps cost {verdict.cost}, and not {format_number(cost)}")
        cost = verdict.exact_cost
    if scenario.solvable is not None:
        # On the scenario's own assumptions, a best plan has a proof.
        problem = without_additions(with_knowledge(problem))
        result = prober.solve(
            problem, "fast" if cost is None else "auto", explains=scenario.solvable
        )
        note(result.plan.steps if result.plan and scenario.steps is None else ())
        outcome = judge_solvable(result, scenario.solvable)
        outcome = judge_cost(result, cost) if outcome and cost is not None else outcome
        if outcome.status == "failed" and result.plan is not None:
            outcome = replace(outcome, trace=Trace(problem, result.plan.steps))
        yield outcome


def _is_too_soon(problem: Problem, steps: tuple[Step, ...], failure: Failure) -> bool:
    """Of steps that overlap, any may be named for what is the fault of the last."""
    if problem.timing:
        return not verify_taken(problem, steps[:-1]).valid
    return failure.step < len(steps)
