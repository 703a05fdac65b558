"""The whole state space of a small problem, by the verifier's semantics and nothing cleverer."""

import heapq
from dataclasses import replace
from itertools import combinations

from goap.core.frozen import FrozenDict
from goap.planning.model.expressions import conjuncts, free_variables
from goap.planning.validate.state import State, UndefinedError
from goap.planning.validate.transition import step_cost, successor, writes_of


class TooManyStatesError(Exception):
    pass


class StateSpace:
    """`states[0]` is the initial state, unless that breaks a constraint and there are none."""

    def __init__(self, problem, limit=400):
        self.problem = problem
        self.states = []
        self.edges = []
        self.has_undefined = False
        self.has_aliased = False
        self._numbers = {}
        self._limit = limit
        self._add(State(problem))
        for source, state in enumerate(self.states):
            for action in problem.actions.values():
                for bindings in state.extend({}, action.parameters):
                    try:
                        if not state.evaluate(action.precondition, bindings):
                            continue
                        cost = step_cost(state, action, bindings)
                        if conflicts_by_alias(state, action, bindings):
                            self.has_aliased = True
                            continue
                        target = self._add(successor(state, action, bindings))
                        if target is not None:
                            self.edges.append((source, target, cost))
                    except UndefinedError:
                        self.has_undefined = True

    def distances(self, goal):
        """The cheapest way to the goal from each state that has one."""
        for part in conjuncts(goal):
            # A part that no state defines is an error, even if the others are never met.
            self._holds(State(self.problem), part)
        heap = [(0, n) for n, state in enumerate(self.states) if self._holds(state, goal)]
        into = {}
        for source, target, cost in self.edges:
            into.setdefault(target, []).append((source, cost))
        settled = {}
        while heap:
            distance, number = heapq.heappop(heap)
            if number not in settled:
                settled[number] = distance
                for source, cost in into.get(number, ()):
                    heapq.heappush(heap, (distance + cost, source))
        return settled

    def _add(self, state):
        key = frozenset(
            (entry, value)
            for entry, value in state.changes.items()
            if value != self.problem.state[entry[0]].initial(entry[1])
        )
        if key not in self._numbers:
            constraints = self.problem.constraints.values()
            is_legal = all(self._holds(state, c.condition) for c in constraints)
            self._numbers[key] = len(self.states) if is_legal else None
            if is_legal:
                self.states.append(state)
            if len(self.states) > self._limit:
                raise TooManyStatesError
        return self._numbers[key]

    def _holds(self, state, condition):
        try:
            return state.evaluate(condition, {})
        except UndefinedError:
            self.has_undefined = True
            return False


def conflicts_by_alias(state, action, bindings):
    """Whether two writes conflict that met through different subscripts, neither from a loop."""

    def is_looped(effect, arg):
        return set(free_variables(arg)) & set(dict(effect.parameters))

    return any(
        one != other and not is_looped(first, one) and not is_looped(second, other)
        for (name, _), writes in writes_of(state, action, bindings).items()
        if state.problem.state[name].type != "bool"
        for (first, old), (second, new) in combinations(writes, 2)
        if first.operation != second.operation or (first.operation == "=" and old != new)
        for one, other in zip(first.target.args, second.target.args, strict=True)
    )


def starting_from(problem, state):
    tables = dict(problem.state)
    for (name, args), value in state.changes.items():
        entries = FrozenDict({**tables[name].entries, args: value})
        tables[name] = replace(tables[name], entries=entries)
    return replace(problem, state=FrozenDict(tables))
