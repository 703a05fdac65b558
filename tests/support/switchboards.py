"""Tiny problems of switches and a purse, with semantics that share no code with goap."""

from collections import Counter
from dataclasses import dataclass, replace
from random import Random

from hypothesis import strategies as st

import goap

SWITCHES = "abcde"


@dataclass(frozen=True)
class Board:
    """A literal is a switch and a value. A constraint forbids two literals together."""

    actions: dict
    constraints: dict
    goals: tuple
    purse: int

    def builder(self):
        builder = goap.Builder("board").state("purse", "int").init({"purse": self.purse})
        for switch in SWITCHES:
            builder.state(switch, "bool")
        for name, (needs, sets, price, cost) in self.actions.items():
            pre = [*map(text, needs), f"purse >= {price}"]
            builder.action(name, pre=pre, effect=[*map(text, sets), f"purse -= {price}"], cost=cost)
        for name, (one, other) in self.constraints.items():
            builder.constraint(name, f"not ({text(one)} and {text(other)})")
        return builder.goal([*map(text, self.goals), "true"])

    def problem(self):
        return self.builder().build()

    def keeping(self, names):
        constraints = {name: its for name, its in self.constraints.items() if name in names}
        goals = tuple(goal for goal in self.goals if text(goal) in names)
        return replace(self, constraints=constraints, goals=goals)

    @property
    def start(self):
        return frozenset(), self.purse

    def moves(self, state):
        on, purse = state
        for name, (needs, sets, price, cost) in self.actions.items():
            after = on - {s for s, _ in sets} | {s for s, value in sets if value}, purse - price
            if holds(needs, state) and purse >= price and self.is_legal(after):
                yield name, after, cost

    def is_legal(self, state):
        return not any(holds(pair, state) for pair in self.constraints.values())

    def distances(self, start=None, by_cost=False):
        found = {start or self.start: 0} if self.is_legal(start or self.start) else {}
        pending = list(found)
        for state in pending:
            for _, after, cost in self.moves(state):
                distance = found[state] + (cost if by_cost else 1)
                if distance < found.get(after, distance + 1):
                    found[after] = distance
                    pending.append(after)
        return found

    def is_solvable(self, start=None):
        return any(holds(self.goals, state) for state in self.distances(start))

    def plans(self, most):
        """The cost of each bag of steps that some plan of at most that cost has."""
        found, seen = {}, {(self.start, ())} if self.is_legal(self.start) else set()
        pending = [(*node, 0) for node in seen]
        for state, bag, spent in pending:
            if holds(self.goals, state):
                found[bag] = spent
            for name, after, cost in self.moves(state):
                node = after, tuple(sorted([*bag, name]))
                if spent + cost <= most and node not in seen:
                    seen.add(node)
                    pending.append((*node, spent + cost))
        return found


def holds(literals, state):
    return all((switch in state[0]) == value for switch, value in literals)


def text(literal):
    return literal[0] if literal[1] else f"not {literal[0]}"


def contains(bag, other):
    return not Counter(other) - Counter(bag)


def boards(solvable=None):
    def make(seed):
        random = Random(seed)
        while True:
            board = _random_board(random)
            if solvable is None or board.is_solvable() == solvable:
                return board

    return st.integers(0, 2**32).map(make)


def _random_board(random):
    def literals(count, truth):
        return tuple((s, random.random() < truth) for s in random.sample(SWITCHES, count))

    actions = {
        f"act{n}": (
            literals(random.choice([0, 0, 1, 2]), 0.5),
            literals(random.randint(1, 2), 0.75),
            random.randint(0, 1),
            random.randint(1, 3),
        )
        for n in range(random.randint(4, 8))
    }
    constraints = {f"rule{n}": literals(2, 0.8) for n in range(random.randint(0, 3))}
    return Board(actions, constraints, literals(random.randint(2, 4), 0.85), random.randint(1, 4))
