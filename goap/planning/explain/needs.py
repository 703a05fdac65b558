"""Traces an unreachable goal back through preconditions, to what no action provides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, TypeAlias

from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.compilations.variants import values_of
from goap.planning.explain.unsolvable import goal_parts_reached
from goap.planning.grounding import ground
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import Effect, Problem
from goap.planning.validate.state import Entry, State

_MOST_STEPS, _MOST_NEEDS = 200, 200
"""For one need, and in all."""


@dataclass(slots=True)
class Need:
    """A ground condition that no sequence of steps can make true."""

    condition: Expression
    is_provided: bool = False
    """Some step would make it true, if that step could be taken."""
    ways: list[tuple[Step, list[Need]]] = field(default_factory=list)
    """Those steps, and what each lacks; the nearest to possible first."""


class _Branch(NamedTuple):
    """An `and` or an `or` in a ground condition."""

    needs_all: bool
    parts: list[_Tree]


_Tree: TypeAlias = _Branch | Expression


def trace(
    problem: Problem, meter: Meter, blames_data: bool = False
) -> tuple[list[Need], list[Need]]:
    """What the goal lacks, and every need behind that. Constraints are not looked at.

    With `blames_data`, a false comparison of values that never change is a need like any other.
    """
    tracer = _NeedTracer(problem, meter, blames_data)
    [lacking] = tracer.lacking([tracer.expand(problem.goal, {}, True)])
    done = 0
    while level := list(tracer.needs.values())[done:_MOST_NEEDS]:
        done += len(level)
        ways = [(need, *way) for need in level for way in tracer.ways_to(need.condition)]
        lacks = tracer.lacking([tree for _, _, tree in ways])
        for (need, step, _), missing in zip(ways, lacks, strict=True):
            if missing is not None:
                need.is_provided = True
                need.ways.append((step, missing))
        for need in level:
            need.ways.sort(key=lambda way: len(way[1]))
    return lacking or [], list(tracer.needs.values())[:done]


def assignment_of(problem: Problem, condition: Expression) -> tuple[Entry, Value] | None:
    """If it is one entry having one value, which an effect could bring about."""
    value: Value
    match condition:
        case ex.Read() as read:
            value = True
        case ex.Not(ex.Read() as read):
            value = False
        case ex.Compare("==", ex.Read() as read, ex.Object(value)):
            pass
        case _:
            return None
    table, args = problem.state.get(read.name), _objects(read)
    if table is None or args is None or value not in values_of(problem, read.name):
        return None
    return (read.name, tuple(args)), value


class _NeedTracer:
    """Grounds conditions, and finds their parts that the delete relaxation cannot reach."""

    def __init__(self, problem: Problem, meter: Meter, blames_data: bool) -> None:
        self._problem, self._meter, self._blames_data = problem, meter, blames_data
        self._start = State(problem, watchdog=meter.check)
        self._inlined = problem.derived.keys() - problem.recursive.keys()
        self._is_reached: dict[Expression, bool] = {}
        self.needs: dict[Expression, Need] = {}

    def expand(self, it: Expression, bindings: Mapping[str, str], holds: bool) -> _Tree:
        self._meter.check()
        match it:
            case ex.Not(operand):
                return self.expand(operand, bindings, not holds)
            case ex.And(parts) | ex.Or(parts):
                trees = [self.expand(part, bindings, holds) for part in parts]
                return _Branch(isinstance(it, ex.And) == holds, trees)
            case ex.Aggregate("all" | "any" as kind, parameters, body, where):
                inner = ex.Or((ex.Not(where), body)) if kind == "all" else ex.And((where, body))
                # What a fixed `if` leaves out is no way round, and what it lets in is no need.
                trees = []
                for case in self._start.extend(bindings, parameters):
                    if (test := self._ground(where, case, True)) != ex.FALSE:
                        trees.append(self.expand(body if test == ex.TRUE else inner, case, holds))
                return _Branch((kind == "all") == holds, trees)
            case ex.Callback():
                return ex.TRUE
        leaf, wanted = self._ground(it, bindings), holds
        if isinstance(leaf, ex.Read) and leaf.name in self._inlined:
            derived, names = self._problem.derived[leaf.name], _objects(leaf)
            if names is not None:
                case = dict(zip((p.name for p in derived.parameters), names, strict=True))
                return self.expand(derived.body, case, holds)
        if isinstance(leaf, ex.Compare) and leaf.comparator == "!=":
            leaf, holds = replace(leaf, comparator="=="), not holds
        if not any(ex.reads(leaf)):
            is_met = self._start.surely(leaf, {}) == holds
            may_blame = self._blames_data and not is_met
            if not may_blame or self._problem.names_read([it]).isdisjoint(self._problem.state):
                return ex.Truth(is_met)
            leaf, holds = ex.bind(it, bindings), wanted
        return leaf if holds else ex.Not(leaf)

    def lacking(self, trees: list[_Tree]) -> list[list[Need] | None]:
        """For each tree, its leaves that are in the way. `None` if no state could satisfy it."""
        self._probe(list(dict.fromkeys(leaf for tree in trees for leaf in _leaves(tree))))
        found = map(self._missing, trees)
        return [None if leaves is None else self._needs_for(leaves) for leaves in found]

    def _needs_for(self, leaves: list[Expression]) -> list[Need]:
        return [self.needs.setdefault(leaf, Need(leaf)) for leaf in dict.fromkeys(leaves)]

    def ways_to(self, condition: Expression) -> Iterator[tuple[Step, _Tree]]:
        return islice(self._ways_to(condition), _MOST_STEPS)

    def _ways_to(self, condition: Expression) -> Iterator[tuple[Step, _Tree]]:
        wanted = assignment_of(self._problem, condition)
        reads, members = list(ex.reads(condition)), self._problem.members
        for action in self._problem.actions.values():
            writes = ((e, r) for e in action.effects for r in reads if e.target.name == r.name)
            for effect, read in writes:
                pairs = list(zip(effect.target.args, read.args, strict=True))
                pairs += [(effect.value, ex.constant(wanted[1]))] if wanted else []
                parameters = *action.parameters, *effect.parameters
                types = dict(parameters)
                fixed = {
                    ours.name: theirs.name
                    for ours, theirs in pairs
                    if isinstance(ours, ex.Variable) and isinstance(theirs, ex.Object)
                }
                if any(value not in members[types[name]] for name, value in fixed.items()):
                    continue
                free = tuple(p for p in parameters if p.name not in fixed)
                for case in self._start.extend(fixed, free):
                    if self._may_match(pairs, case) and self._may_help(effect, condition, case):
                        both = ex.And((action.precondition, effect.condition))
                        step = Step(action.name, tuple(case[p.name] for p in action.parameters))
                        yield step, self.expand(both, case, True)

    def _may_match(
        self, pairs: list[tuple[Expression, Expression]], case: Mapping[str, str]
    ) -> bool:
        grounded = ((self._ground(ours, case), theirs) for ours, theirs in pairs)
        constants = ex.Object, ex.Truth
        return all(
            a == b for a, b in grounded if isinstance(a, constants) and isinstance(b, constants)
        )

    def _may_help(self, effect: Effect, condition: Expression, case: Mapping[str, str]) -> bool:
        """Spending does not provide more."""
        if not isinstance(condition, ex.Compare) or effect.operation != "+=":
            return True
        change = self._ground(effect.value, case)
        sign = {">": 1, "<": -1}.get(condition.comparator[0])
        is_plain = isinstance(condition.left, ex.Read) and condition.left.name == effect.target.name
        return not (sign and is_plain and isinstance(change, ex.Number)) or change.value * sign > 0

    def _ground(
        self, it: Expression, bindings: Mapping[str, str], is_inner: bool = False
    ) -> Expression:
        """Within a leaf, what no action changes is replaced by its value."""
        if isinstance(it, ex.Variable):
            return ex.Object(bindings[it.name]) if it.name in bindings else it
        if isinstance(it, ex.Aggregate):
            bindings = {k: v for k, v in bindings.items() if k not in dict(it.parameters)}
        it = ex.map_children(it, lambda part: self._ground(part, bindings, True))
        names, problem = {read.name for read in ex.reads(it)}, self._problem
        is_fixed = names.isdisjoint(problem.changing) and names.isdisjoint(problem.derived)
        if is_fixed and not ex.free_variables(it) and (is_inner or not names):
            value = self._start.value_of(it, {})
            return it if value is None else ex.constant(value)
        return it

    def _probe(self, leaves: list[Expression]) -> None:
        self._is_reached |= {leaf: True for leaf in leaves if self._start.surely(leaf, {})}
        leaves = [leaf for leaf in leaves if leaf not in self._is_reached]
        if not leaves:
            return
        # An `or` keeps each a part of the goal by itself.
        goal = ex.And(tuple(ex.Or((leaf, ex.FALSE)) for leaf in leaves))
        task = ground(replace(self._problem, goal=goal, constraints=FrozenDict()), self._meter).task
        self._is_reached.update(zip(leaves, goal_parts_reached(task, self._meter), strict=True))

    def _missing(self, tree: _Tree) -> list[Expression] | None:
        if isinstance(tree, ex.Truth):
            return [] if tree.value else None
        if not isinstance(tree, _Branch):
            return [] if self._is_reached[tree] else [tree]
        parts = [self._missing(part) for part in tree.parts]
        possible = [part for part in parts if part is not None]
        if len(possible) < len(parts) if tree.needs_all else not possible:
            return None
        is_met = not tree.needs_all and [] in possible
        return [] if is_met else [leaf for part in possible for leaf in part]


def _leaves(tree: _Tree) -> Iterator[Expression]:
    if isinstance(tree, _Branch):
        for part in tree.parts:
            yield from _leaves(part)
    elif not isinstance(tree, ex.Truth):
        yield tree


def _objects(read: ex.Read) -> list[str] | None:
    names = [arg.name for arg in read.args if isinstance(arg, ex.Object)]
    return names if len(names) == len(read.args) else None
