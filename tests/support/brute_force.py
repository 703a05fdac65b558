"""The whole state space of a small problem, by the verifier's semantics and nothing cleverer."""

import heapq
from dataclasses import replace

from goap.model.expressions import conjuncts
from goap.model.frozen import FrozenDict
from goap.verification.state import State, UndefinedError
from goap.verification.transition import step_cost, successor


class TooManyStatesError(Exception):
    pass


class StateSpace:
    """`states[0]` is the initial state, unless that breaks a constraint and there are none."""

    def __init__(self, problem, limit=400):
        self.problem = problem
        self.states = []
        self.edges = []
        self.has_undefined = False
        self._numbers = {}
        self._limit = limit
        self._add(State(problem))
        for source, state in enumerate(self.states):
            for action in problem.actions.values():
                for bindings in state.extend({}, action.parameters):
                    try:
                        if state.evaluate(action.precondition, bindings):
                            cost = step_cost(state, action, bindings)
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


def starting_from(problem, state):
    tables = dict(problem.state)
    for (name, args), value in state.changes.items():
        entries = FrozenDict({**tables[name].entries, args: value})
        tables[name] = replace(tables[name], entries=entries)
    return replace(problem, state=FrozenDict(tables))
