"""The temporal network of a task: which operations hang together, and whether its lags can hold.

Operations that lie on a common cycle of precedences, time lags and holds form a *cycle structure*
(Neumann, Schwindt and Zimmermann, 2003). Delaying one of them may delay all the others.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from goap.scheduling.encoding.task import END, FINISH, NONE, OVERLAPPING, START, LagRow, ShopTask

_MOST_RELAXATIONS = 2_000_000
"""After so many, a cycle of lags is left for the search to find."""


class TemporalNetwork:
    """Cycle structures, numbered so that no arc leads to a lower number."""

    def __init__(self, task: ShopTask) -> None:
        self._task, size = task, len(task.operations)
        self.structure = list(range(size))
        self.successors: list[list[int]] = [[] for _ in range(size)]
        self.heads = [0] * size
        """Within its structure, how soon each operation can start after the others."""
        self.is_contradictory = False
        """Some cycle of lags has a positive length, whatever the modes."""
        for earlier, later, _ in task.precedences:
            self.successors[earlier].append(later)
        backward = [(row.until, n) for n, row in enumerate(task.operations) if row.until != NONE]
        backward += [
            (row.source, row.target) for row in task.lags if NONE not in (row.source, row.target)
        ]
        self.has_lags = bool(backward)
        if backward:
            for source, target in backward:
                self.successors[source].append(target)
            self.structure = _strong_components(self.successors)
            self._find_heads()

    def groups(self) -> list[int]:
        """For each operation, a number that it shares with all that a lag or a hold joins it to."""
        task = self._task
        if not (self.has_lags or task.lags):
            return []
        joined: list[list[int]] = [[] for _ in self.structure]
        pairs = [(row.source, row.target) for row in task.lags]
        pairs += [(row.until, number) for number, row in enumerate(task.operations)]
        # What lies between the two ends of a maximum lag may have to move with them.
        pairs += [(a, b) for a, b, _ in task.precedences if self.structure[a] == self.structure[b]]
        for one, other in pairs:
            if NONE not in (one, other):
                joined[one].append(other)
                joined[other].append(one)
        return _strong_components(joined)

    def _find_heads(self) -> None:
        """Longest paths by Bellman and Ford. A path with as many arcs as nodes has a cycle."""
        arcs: dict[int, list[tuple[int, int]]] = {}
        nodes_in = [0] * len(self.structure)
        for number in self.structure:
            nodes_in[number] += 2
        for source, target, length in self._arcs():
            if self.structure[source // 2] == self.structure[target // 2]:
                arcs.setdefault(source, []).append((target, length))
        times, steps = ([0] * (2 * len(self.structure)) for _ in range(2))
        queue, waiting, relaxations = deque(sorted(arcs)), set(arcs), 0
        while queue and relaxations < _MOST_RELAXATIONS and not self.is_contradictory:
            waiting.remove(source := queue.popleft())
            relaxations += len(arcs[source])
            for target, length in arcs[source]:
                if times[source] + length > times[target]:
                    times[target], steps[target] = times[source] + length, steps[source] + 1
                    self.is_contradictory |= steps[target] >= nodes_in[self.structure[target // 2]]
                    if target in arcs and target not in waiting:
                        waiting.add(target)
                        queue.append(target)
        self.heads = times[::2]
        for earlier, later, _ in sorted(self._task.precedences):
            if self.structure[earlier] == self.structure[later]:
                self.heads[later] = max(self.heads[later], self.heads[earlier])

    def _arcs(self) -> Iterator[tuple[int, int, int]]:
        """Each holds in every schedule. Node 2n is the start of operation n, and 2n + 1 its end."""
        task, waits = self._task, []
        for number, row in enumerate(task.operations):
            modes = task.modes[row.first_mode : row.end_mode]
            waits.append([mode.wait for mode in modes] or [0])
            yield 2 * number, 2 * number + 1, min((mode.duration for mode in modes), default=0)
            may_stretch = any(mode.calendar and mode.pausable for mode in modes) or any(
                rules.follows for rules in task.mode_rules[row.first_mode : row.end_mode]
            )
            if not may_stretch:
                yield 2 * number + 1, 2 * number, -max((m.duration for m in modes), default=0)
        plain = (
            LagRow(a, END, b, END, 0) if lag == OVERLAPPING else LagRow(a, FINISH, b, START, lag)
            for a, b, lag in task.precedences
        )
        for source, since, target, until, lag in [*plain, *task.lags]:
            if NONE not in (source, target):
                lag += min(waits[source]) * (since == FINISH) - max(waits[target]) * (
                    until == FINISH
                )
                yield 2 * source + (since != START), 2 * target + (until != START), lag


def _strong_components(successors: list[list[int]]) -> list[int]:
    """By Kosaraju's two passes, which meet the components in topological order."""
    predecessors: list[list[int]] = [[] for _ in successors]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)
    finished, seen = [], set()
    # From the last, so that components that do not depend on each other keep their order.
    for root in reversed(range(len(successors))):
        path = [] if root in seen else [(root, iter(successors[root]))]
        seen.add(root)
        while path:
            node = next((target for target in path[-1][1] if target not in seen), None)
            if node is None:
                finished.append(path.pop()[0])
            else:
                seen.add(node)
                path.append((node, iter(successors[node])))
    components, count = [NONE] * len(successors), 0
    for root in reversed(finished):
        waiting = [root] if components[root] == NONE else []
        count += len(waiting)
        while waiting:
            if components[node := waiting.pop()] == NONE:
                components[node] = count - 1
                waiting += predecessors[node]
    return components
