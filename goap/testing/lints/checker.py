"""Runs the lints that suit a problem or a shop."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import singledispatch

from goap.core.errors import InputError, not_a_problem, unknown
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.claims import claims_of
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop
from goap.scheduling.solving.solver import solve_within
from goap.testing.lints import outputs, structure
from goap.testing.lints.behaviour import Searcher
from goap.testing.lints.findings import RULES, Finding, Findings


def check(
    problem: Problem | Shop, *, ignore: str | Iterable[str] = (), time_limit: float | None = 10
) -> Findings:
    """Find what is legal and probably not meant.

    `ignore` has rules, such as `"never-read"`, or rules for one name: `"never-read:notes"`.
    """
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    for rule in sorted(str(item).partition(":")[0] for item in ignored):
        if rule not in RULES:
            raise InputError(unknown("rule", rule, RULES))
    prober, undecided = Prober(time_limit), list[str]()
    kept = [
        finding
        for finding in _lint(problem, prober, undecided)
        if ignored.isdisjoint([finding.rule, f"{finding.rule}:{finding.subject}"])
    ]
    return Findings(tuple(sorted(kept, key=lambda finding: finding.place[:3])), tuple(undecided))


@singledispatch
def _lint(problem: object, prober: Prober, undecided: list[str]) -> Iterator[Finding]:
    raise not_a_problem(problem)


@_lint.register
def _lint_domain(problem: Problem, prober: Prober, undecided: list[str]) -> Iterator[Finding]:
    claims = claims_of(problem)
    yield from (Finding("domain-note", problem.name, note) for note in problem.notes)
    yield from structure.unused_parameters(problem)
    yield from structure.stale_reads(problem)
    yield from outputs.unasked_steps(problem)
    yield from outputs.constraints_on_unfound_objects(problem)
    if not problem.has_goal:
        undecided.append("all that depends on a start and a goal; add a problem file")
        return
    yield from structure.unused_names(problem, claims)
    yield from structure.unwritten_names(problem, claims)
    searcher = Searcher(problem, claims, prober)
    yield from searcher.findings()
    undecided += searcher.undecided


@_lint.register
def _lint_shop(shop: Shop, prober: Prober, undecided: list[str]) -> Iterator[Finding]:
    yield from (Finding("shop-note", shop.name, note) for note in shop.notes)
    modes = (mode for operation in shop.operations.values() for mode in operation.modes)
    used = {name for mode in modes for name in mode.resources}
    crews = (crew for rule in shop.changeovers for crew in (rule.crew, *rule.other_crews))
    used |= {name for crew in crews for name, _ in crew}
    for name in shop.resources:
        if name not in used:
            yield Finding("unused-resource", name, f"no order uses the resource `{name}`")
    result = solve_within(shop, prober, "fast")
    if result.status == "unsolvable":
        yield Finding("unsolvable", shop.name, result.explanation)
    elif not result:
        undecided.append("whether there is a schedule")
