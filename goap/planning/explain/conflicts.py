"""Finds goals and constraints that no plan can meet together.

Deletion, in ever smaller chunks, gives a set with no needless member. It is a smallest one once no
smaller set meets the complement of every solvable set (Ignatiev et al., CP 2015).
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from goap.core.explanation import Conflict, Member
from goap.core.frozen import FrozenDict
from goap.core.runtime.meter import LimitError
from goap.planning.compilations.variants import is_bookkeeping, seeking, without_constraints
from goap.planning.explain.probing import Prober
from goap.planning.formats.requests import RULED_OUT
from goap.planning.grounding import ground
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.model.rendering import render
from goap.planning.validate.state import State

Chosen = frozenset[int]


class Demand(NamedTuple):
    """A goal, constraint or request that may be a member of a conflict."""

    member: Member
    condition: ex.Expression


def demands_of(problem: Problem, prober: Prober) -> list[Demand]:
    demands = [
        Demand(
            Member("constraint", name, rule.wording.replace("`", "") or render(rule.condition)),
            rule.condition,
        )
        for name, rule in problem.constraints.items()
    ]
    if problem.amendment and RULED_OUT in problem.derived:
        bars = "; ".join(text for text in problem.amendment.statements if text.startswith("never"))
        demands.append(Demand(Member("request", bars, bars), ex.TRUE))
    if problem.timing and problem.timing.deadline is not None:
        deadline = problem.timing.text(problem.timing.deadline)
        demands.append(Demand(Member("deadline", "deadline", deadline), ex.TRUE))
    for goal in dict.fromkeys(_goals(problem, prober)):
        text = render(goal)
        demands.append(Demand(Member("goal", text, text), goal))
    return demands


def _goals(problem: Problem, prober: Prober) -> Iterator[ex.Expression]:
    if problem.timing:
        # Grounding would take what only the timeline or a step's start changes for a constant.
        return _cases(State(problem), problem.goal)
    grounded = ground(problem, prober.meter(), skips_undefined=problem.skips_undefined)
    return (ex.bind(part.condition, part.bindings) for part in grounded.goal_parts)


def _cases(state: State, goal: ex.Expression) -> Iterator[ex.Expression]:
    for part in ex.conjuncts(goal):
        if isinstance(part, ex.Aggregate) and part.aggregator == "all" and part.where == ex.TRUE:
            for case in state.extend({}, part.parameters):
                yield from _cases(state, ex.bind(part.body, case))
        else:
            yield part


def demanding(problem: Problem, demands: Collection[Demand]) -> Problem:
    """The problem with only these."""
    kept = {demand.member.name for demand in demands if demand.member.kind == "constraint"}
    problem = without_constraints(problem, problem.constraints.keys() - kept)
    if RULED_OUT in problem.derived and all(demand.member.kind != "request" for demand in demands):
        lifted = replace(problem.derived[RULED_OUT], body=ex.FALSE)
        problem = replace(problem, derived=FrozenDict(problem.derived | {RULED_OUT: lifted}))
    if problem.timing and all(demand.member.kind != "deadline" for demand in demands):
        problem = replace(problem, timing=replace(problem.timing, deadline=None))
    goals = [demand.condition for demand in demands if demand.member.kind == "goal"]
    # Callables come last, so that the other parts guard them.
    goals.sort(key=lambda goal: isinstance(goal, ex.Callback))
    return seeking(problem, ex.conjunction(goals))


def find_conflict(problem: Problem, demands: list[Demand], prober: Prober) -> Conflict:
    """`problem` is known to be unsolvable."""
    search = _ConflictSearch(problem, demands, prober)
    chosen = search.shrink(frozenset(range(len(demands))))
    is_smallest = False
    with suppress(LimitError):
        if smallest := search.smallest(chosen):
            chosen, is_smallest = smallest, True
    chosen_demands = (demands[number] for number in sorted(chosen))
    members = [demand.member for demand in chosen_demands if not is_bookkeeping(demand.condition)]
    members.sort(key=lambda member: member.kind != "goal")
    is_minimal = is_smallest or all(search.is_solvable(chosen - {n}) for n in chosen)
    return Conflict(tuple(members), is_minimal, is_smallest)


class _ConflictSearch:
    """Searches the subsets of the demands for one with no plan, remembering those solved."""

    def __init__(self, problem: Problem, demands: list[Demand], prober: Prober) -> None:
        self._problem, self._demands, self._prober = problem, demands, prober
        self._all = frozenset(range(len(demands)))
        self._solvable: list[Chosen] = [frozenset()]
        self._undecided: set[Chosen] = set()

    def is_solvable(self, chosen: Chosen) -> bool | None:
        if any(chosen <= other for other in self._solvable):
            return True
        if chosen in self._undecided or not self._prober.left:
            return None
        demands = [self._demands[number] for number in sorted(chosen)]
        result = self._prober.ask(demanding(self._problem, demands))
        if result is None:
            self._undecided.add(chosen)
        elif result:
            self._solvable.append(chosen)
        return None if result is None else bool(result)

    def shrink(self, chosen: Chosen) -> Chosen:
        size = max(len(chosen) // 2, 1)
        while size:
            # Constraints go first, so that they are blamed only where they have to be.
            order = sorted(chosen, key=lambda n: (self._demands[n].member.kind == "goal", -n))
            for start in range(0, len(order), size):
                rest = chosen - set(order[start : start + size])
                if self.is_solvable(rest) is False:
                    chosen = rest
            size //= 2
        return chosen

    def smallest(self, known: Chosen) -> Chosen | None:
        """`None` if some set is undecided."""
        for size in range(1, len(known)):
            while (chosen := self._hitting(frozenset(), size)) is not None:
                answer = self.is_solvable(chosen)
                if not answer:
                    return None if answer is None else chosen
                for number in sorted(self._all - chosen):
                    if self.is_solvable(chosen | {number}):
                        chosen |= {number}
        return known

    def _hitting(self, chosen: Chosen, size: int) -> Chosen | None:
        """At most that many, and within no set that is known to be solvable."""
        self._prober.check()
        missed = [self._all - other for other in self._solvable if chosen <= other]
        if not missed:
            return chosen
        forced = {number for rest in missed if len(rest) == 1 for number in rest}
        if len(chosen) + max(len(forced), 1) > size:
            return None
        fewest = min(missed, key=len)
        for more in [forced] if forced else [{n} for n in sorted(fewest)]:
            if (found := self._hitting(chosen | more, size)) is not None:
                return found
        return None
