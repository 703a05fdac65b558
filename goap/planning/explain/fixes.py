"""Looks for small changes that make a problem solvable. Each is checked by solving."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice, product
from math import lcm

from goap.core.bookkeeping import is_hidden
from goap.core.explanation import Conflict, Fix, listed
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value, fits, format_number, simplest, to_plain
from goap.core.plan import Plan
from goap.core.rendering import render_entry, render_value
from goap.planning.compilations.variants import starting_from, with_no_deadline
from goap.planning.explain.conflicts import Demand, demanding
from goap.planning.explain.needs import Need, assignment_of
from goap.planning.explain.probing import Prober
from goap.planning.model import expressions as ex
from goap.planning.model.problem import INT, NUMBER, Problem
from goap.planning.validate.state import Entry

_MOST_FIXES, _MOST_ENTRIES, _MOST_OF_A_KIND = 5, 24, 2
_REACHES = (4, 256)
"""How many times the problem's own numbers a change is first tried at."""
_FINEST = 1000
_EXPANSIONS = 2000
"""For each second of the time limit. Most changes of a number only make the search larger."""
_ORDER = "init", "limit", "constraint", "request", "goal"

Ranked = tuple[float, Fix]


def find_fixes(
    problem: Problem, demands: list[Demand], conflict: Conflict, needs: list[Need], prober: Prober
) -> tuple[Fix, ...]:
    search = _FixSearch(problem, prober)
    found = [*search.later_deadline(conflict), *search.drops(demands, conflict)]
    found += [*search.flips(needs), *search.limits(conflict), *search.amounts()]
    if all(fix.kind == "goal" for _, fix in found):
        found += search.with_several_causes(demands)
    fixes: list[Fix] = []
    for _, fix in sorted(found, key=lambda pair: (_ORDER.index(pair[1].kind), pair[0])):
        if sum(other.kind == fix.kind for other in fixes) < _MOST_OF_A_KIND:
            fixes.append(fix)
    return tuple(fixes[:_MOST_FIXES])


class _FixSearch:
    """Proposes changes to an unsolvable problem, and keeps those with which a plan is found."""

    def __init__(self, problem: Problem, prober: Prober) -> None:
        self._problem, self._prober = problem, prober
        nodes = [node for root in problem.expressions() for node in ex.walk(root)]
        self._read = problem.names_read(problem.expressions())
        numbers = {node.value for node in nodes if isinstance(node, ex.Number)}
        for table in problem.state.values():
            values = table.default, *table.entries.values()
            numbers |= {n for n in values if n is not None and not isinstance(n, bool | str)}
        self._scale = max(1, max(numbers, default=0), -min(numbers, default=0))
        self._fine = Fraction(1, min(lcm(*(number.denominator for number in numbers)), _FINEST))

    def later_deadline(self, conflict: Conflict) -> Iterator[Ranked]:
        timing = self._problem.timing
        if timing and any(member.kind == "deadline" for member in conflict.members):
            result = self._prober.solve(with_no_deadline(self._problem), share=1 / 3)
            if result.plan is not None and result.exact_cost is not None:
                text = f"solvable with a deadline of {timing.text(result.exact_cost)}"
                text += "" if result.status == "optimal" else " (not proven the earliest)"
                yield 0, Fix("limit", "deadline", result.cost, text, result.plan)

    def drops(self, demands: list[Demand], conflict: Conflict) -> Iterator[Ranked]:
        counts = dict.fromkeys(_ORDER, 0)
        for member in sorted(conflict.members, key=lambda member: member.kind == "goal"):
            if member.kind == "deadline":
                continue
            if counts[member.kind] == _MOST_OF_A_KIND or not self._prober.left:
                continue
            rest = [demand for demand in demands if demand.member != member]
            plan = self._plan(demanding(self._problem, rest))
            if plan is not None and (plan or member.kind != "goal"):
                counts[member.kind] += 1
                named = f"`{member.name}`" if member.kind == "constraint" else f"the {member}"
                yield 0, Fix(member.kind, member.name, None, f"solvable without {named}", plan)

    def flips(self, needs: list[Need]) -> Iterator[Ranked]:
        """What no step provides, before what is merely out of reach."""
        deepest_first = needs[::-1]
        ranked = sorted(deepest_first, key=lambda need: need.is_provided)
        found = 0
        for rank, need in enumerate(ranked[:_MOST_ENTRIES]):
            assignment = assignment_of(self._problem, need.condition)
            if assignment and found < _MOST_OF_A_KIND:
                entry, value = assignment
                if plan := self._plan(starting_from(self._problem, {entry: value})):
                    found += 1
                    yield 1 + rank, self._init_fix(entry, value, plan)

    def amounts(self) -> Iterator[Ranked]:
        for distance, entry, value, plan in self.changes():
            yield distance, self._init_fix(entry, value, plan)

    def limits(self, conflict: Conflict) -> Iterator[Ranked]:
        for name in (member.name for member in conflict.members if member.kind == "constraint"):
            nodes = ex.walk(self._problem.constraints[name].condition)
            sides = (s for node in nodes if isinstance(node, ex.Compare) for s in ex.children(node))
            for side in (side for side in sides if isinstance(side, ex.Number)):
                change = partial(self._with_limit, name, side)
                for new, plan in self._nearest(side.value, self._fine, change, may_be_idle=True):
                    old = format_number(side.value)
                    text = f"solvable with {format_number(new)} in place of {old} in `{name}`"
                    yield _distance(side.value, new), Fix("limit", name, to_plain(new), text, plan)

    def with_several_causes(self, demands: list[Demand]) -> Iterator[Ranked]:
        """Drops every rule, changes a number if need be, and takes back the rules that it can."""
        rules = [demand for demand in demands if demand.member.kind != "goal"]
        kept = [demand for demand in demands if demand.member.kind == "goal"]
        if not rules:
            return
        problem, fix = self._problem, None
        plan = self._plan(demanding(problem, kept))
        if plan is None:
            amounts = _FixSearch(demanding(problem, kept), self._prober).changes()
            if (nearest := min(amounts, key=lambda pair: pair[0], default=None)) is None:
                return
            _, entry, value, plan = nearest
            problem, fix = self._with_entry(entry, value), self._init_fix(entry, value, plan)
        for rule in rules:
            if (other := self._plan(demanding(problem, [*kept, rule]))) is not None:
                kept, plan = [*kept, rule], other
        names = [rule.member.name for rule in rules if rule not in kept]
        without = f"without {listed([f'`{name}`' for name in names])}"
        if fix is None:
            yield 0, Fix("constraint", ", ".join(names), None, f"solvable {without}", plan)
        else:
            text = f"{fix.text} and {without}" if names else fix.text
            yield 0, replace(fix, text=text, plan=plan)

    def changes(self) -> Iterator[tuple[float, Entry, Exact, Plan]]:
        for entry, old in islice(self._numeric_entries(), _MOST_ENTRIES):
            unit = 1 if self._problem.state[entry[0]].type == INT else self._fine
            for new, plan in self._nearest(old, unit, partial(self._with_entry, entry)):
                yield _distance(old, new), entry, new, plan

    def _numeric_entries(self) -> Iterator[tuple[Entry, Exact]]:
        """Of small tables first, since one entry of a large one seldom decides."""
        problem = self._problem
        tables = [
            (table, [problem.types[name].objects for name in table.subscripts])
            for table in problem.state.values()
            if table.type in (INT, NUMBER) and table.name in self._read
        ]
        for table, objects in sorted(tables, key=lambda pair: sum(map(len, pair[1]))):
            for args in islice(product(*objects), 0 if is_hidden(table.name) else _MOST_ENTRIES):
                if (value := table.initial(args)) is not None and not isinstance(value, str):
                    yield (table.name, args), value

    def _nearest(
        self, old: Exact, unit: Exact, change: Callable[[Exact], Problem], may_be_idle: bool = False
    ) -> Iterator[tuple[Exact, Plan]]:
        """In each direction, by bisection. A number that is not negative stays so."""
        far = [1, *(int(reach * self._scale / unit) for reach in _REACHES)]
        for sign, tries in (1, far), (-1, far if old < 0 else [1, int(old / unit)]):

            def plan_at(units: int, sign: int = sign) -> Plan | None:
                new = simplest(old + sign * units * unit)
                if units and fits(new) and (new >= 0 or old < 0) and self._prober.left:
                    return self._plan(change(new), self._prober.effort(_EXPANSIONS))
                return None

            low = 0
            for high in tries:
                if (plan := plan_at(high)) is not None:
                    break
                low = high
            if plan is None:
                continue
            while high - low > 1:
                # Doubling first, since the answer is mostly near and far problems are large.
                middle = min((low + high) // 2, max(2 * low, 1))
                if (closer := plan_at(middle)) is None:
                    low = middle
                else:
                    high, plan = middle, closer
            # To start at the goal is no fix.
            if plan or may_be_idle:
                yield simplest(old + sign * high * unit), plan

    def _with_entry(self, entry: Entry, value: Exact) -> Problem:
        return starting_from(self._problem, {entry: value})

    def _with_limit(self, name: str, number: ex.Number, value: Exact) -> Problem:
        def swap(it: ex.Expression) -> ex.Expression:
            return ex.Number(value) if it is number else ex.map_children(it, swap)

        constraints = dict(self._problem.constraints)
        constraints[name] = replace(constraints[name], condition=swap(constraints[name].condition))
        return replace(self._problem, constraints=FrozenDict(constraints))

    def _init_fix(self, entry: Entry, value: Value, plan: Plan) -> Fix:
        subject, old = render_entry(*entry), self._problem.state[entry[0]].initial(entry[1])
        text = f"solvable with {subject} {render_value(value)} in place of {render_value(old)}"
        plain = value if isinstance(value, bool | str) else to_plain(value)
        return Fix("init", subject, plain, text, plan)

    def _plan(self, problem: Problem, expansions: int | None = None) -> Plan | None:
        result = self._prober.ask(problem, expansions)
        return None if result is None else result.plan


def _distance(old: Exact, new: Exact) -> float:
    return abs(float(new - old)) / max(abs(float(old)), abs(float(new)))
