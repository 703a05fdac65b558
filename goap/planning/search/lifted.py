"""Searches a problem that is too large to ground (Corrêa et al., ICAPS 2020).

In each state, a join finds the steps whose preconditions hold in it. The search is best first: by
whether a state has an atom that is new at its count of open goals, and then by that count. It
finds a plan or gives up, and takes only problems of booleans, literals and plain effects.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

import numpy as np

from goap.core.limits import MAX_GROUND_SIZE
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.grounding.catalogue import Catalogue
from goap.planning.grounding.clauses import Atom, Body, Conjunction, RuleWriter, Scope, both, only
from goap.planning.grounding.datalog import Datalog, TooManyRowsError
from goap.planning.grounding.tables import Tables, is_plain, strip_negations
from goap.planning.model import expressions as ex
from goap.planning.model.problem import BOOL, ActionSchema, Problem

State: TypeAlias = frozenset[Atom]
"""The true atoms that can change, with objects' numbers for terms."""

_MOST_WORK, _WORK_FOR_AN_ATOM, _BYTES_FOR_AN_ATOM = 2_000_000_000, 100, 50
_MOST_STEPS = MAX_GROUND_SIZE // 10
"""In one state."""


class _UnsupportedError(Exception):
    """The problem has more than this search takes."""


class _Action(NamedTuple):
    """An action, with the relation that a join fills with its applicable bindings."""

    name: str
    relation: int
    adds: list[Atom]
    deletes: list[Atom]
    columns: list[int]
    """The parameters that its effects mention. Bindings that agree in them do the same."""


def search_lifted(problem: Problem, meter: Meter) -> tuple[Step, ...] | None:
    try:
        return _LiftedSearch(problem, meter).run()
    except (_UnsupportedError, TooManyRowsError):
        return None


class _LiftedSearch:
    """One search. `_parents` has each state that it has seen, with the state and step before."""

    def __init__(self, problem: Problem, meter: Meter) -> None:
        tables = [problem.state[name] for name in problem.state if name in problem.changing]
        if problem.constraints or problem.derived or any(table.type != BOOL for table in tables):
            raise _UnsupportedError
        self._problem, self._meter = problem, meter
        self._catalogue = catalogue = Catalogue(Tables(problem), meter)
        self._program = Datalog(catalogue.store, meter, _MOST_STEPS)
        self._relations = {table.name: catalogue.of_state(table) for table in tables}
        self._actions = [self._compile(action) for action in problem.actions.values()]
        parts = ex.conjuncts(problem.goal)
        goal = [self._literal(it, self._writer(), {}) for it in parts if not self._is_given(it)]
        self._wanted = {_bound(atom, []) for atom, is_wanted in goal if is_wanted}
        self._unwanted = {_bound(atom, []) for atom, is_wanted in goal if not is_wanted}
        self._parents: dict[State, tuple[State, str, list[int]] | None] = {}
        self._work = 0

    def run(self) -> tuple[Step, ...] | None:
        rows = ((it, self._catalogue.rows(it).tolist()) for it in self._relations.values())
        start = frozenset((relation, tuple(row)) for relation, own in rows for row in own)
        self._parents[start], began = None, self._meter.work
        queue, seen = [(False, self._open_goals(start), 0, start)], dict[int, set[Atom]]()
        while queue and self._work + self._meter.work - began < _MOST_WORK:
            _, count, _, state = heappop(queue)
            if not count:
                return self._path(state)
            for successor in self._new_successors(state):
                known = seen.setdefault(count := self._open_goals(successor), set())
                heappush(
                    queue, (count > 0 and successor <= known, count, len(self._parents), successor)
                )
                known |= successor
        return None

    def _open_goals(self, state: State) -> int:
        return len(self._wanted - state) + len(self._unwanted & state)

    def _new_successors(self, state: State) -> Iterator[State]:
        store = self._catalogue.store
        for relation in (*self._relations.values(), *(it.relation for it in self._actions)):
            store.clear(relation)
        for relation, row in sorted(state):
            store.add(relation, row, 1)
        self._program.run()
        for action in self._actions:
            if not store.size(action.relation):
                continue
            rows = self._catalogue.rows(action.relation)
            firsts = np.unique(rows[:, action.columns], axis=0, return_index=True)[1]
            for row in rows[firsts].tolist():
                self._meter.check()
                self._work += _WORK_FOR_AN_ATOM * (len(state) + 10 * len(row))
                if self._work > _MOST_WORK:
                    return
                rest = state.difference(_bound(atom, row) for atom in action.deletes)
                successor = rest.union(_bound(atom, row) for atom in action.adds)
                if successor not in self._parents:
                    self._meter.hold(_BYTES_FOR_AN_ATOM * len(successor))
                    self._parents[successor] = state, action.name, row
                    yield successor

    def _path(self, state: State) -> tuple[Step, ...]:
        steps, objects = [], self._catalogue.tables.objects
        while link := self._parents[state]:
            state, name, row = link
            steps.append(Step(name, tuple(objects[number] for number in row)))
        return tuple(reversed(steps))

    def _is_given(self, condition: ex.Expression) -> bool:
        """Whether it is a literal of a fixed table, and true."""
        read, is_wanted = strip_negations(condition)
        if not isinstance(read, ex.Read) or read.name in self._relations:
            return False
        names = tuple(arg.name for arg in read.args if isinstance(arg, ex.Object))
        is_ground = len(names) == len(read.args)
        return is_ground and self._problem.state[read.name].initial(names) == is_wanted

    def _writer(self) -> RuleWriter:
        return RuleWriter(self._catalogue, self._program, set())

    def _compile(self, action: ActionSchema) -> _Action:
        writer = self._writer()
        scope, body = writer.declare(action.parameters, {})
        for condition in ex.conjuncts(action.precondition):
            if self._problem.names_read([condition]).isdisjoint(self._relations):
                part = writer.weaken(condition, scope)
            else:
                atom, is_wanted = self._literal(condition, writer, scope)
                part = only(atom) if is_wanted else Body((Conjunction(absent=(atom,)),), True)
            if not (joined := both(body, part)) or not joined.exact:
                raise _UnsupportedError
            body = joined
        effects: dict[bool, list[Atom]] = {True: [], False: []}
        for effect in action.effects:
            is_simple = not effect.parameters and effect.condition == ex.TRUE
            if not is_simple or not isinstance(effect.value, ex.Truth):
                raise _UnsupportedError
            effects[effect.value.value].append(self._literal(effect.target, writer, scope)[0])
        relation = self._catalogue.create(len(scope))
        writer.add([(relation, tuple(scope.values()))], body)
        terms = {term for own in effects.values() for _, terms in own for term in terms}
        columns = sorted(term for term in terms if term >= 0)
        return _Action(action.name, relation, effects[True], effects[False], columns)

    def _literal(
        self, condition: ex.Expression, writer: RuleWriter, scope: Scope
    ) -> tuple[Atom, bool]:
        read, is_wanted = strip_negations(condition)
        if not isinstance(read, ex.Read) or not all(map(is_plain, read.args)):
            raise _UnsupportedError
        relation = self._relations.get(read.name)
        if relation is None:
            raise _UnsupportedError
        return (relation, tuple(writer.plain_term(arg, scope) for arg in read.args)), is_wanted


def _bound(atom: Atom, row: list[int]) -> Atom:
    return atom[0], tuple([row[term] if term >= 0 else ~term for term in atom[1]])
