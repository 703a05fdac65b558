"""Turns priorities into an activity list that a plant's rules let the serial SGS decode.

The operations of a cycle structure stand together, so that unscheduling one takes little back. A
step that is short of an item waits, and lends its priority to those that yield the item.
"""

from __future__ import annotations

from collections import defaultdict
from heapq import heapify, heappop, heappush

from goap.scheduling.encoding.network import TemporalNetwork
from goap.scheduling.encoding.task import NONE, ShopTask


class ListOrder:
    """A task's cycle structures, with what each waits for, uses and yields."""

    def __init__(self, task: ShopTask, network: TemporalNetwork) -> None:
        self.task, structure = task, network.structure
        count = max(structure, default=-1) + 1
        self.members: list[list[int]] = [[] for _ in range(count)]
        for operation in sorted(range(len(structure)), key=network.heads.__getitem__):
            self.members[structure[operation]].append(operation)
        self.successors: list[list[int]] = [[] for _ in range(count)]
        self.predecessors: list[list[int]] = [[] for _ in range(count)]
        arcs = {
            (structure[a], structure[b])
            for a, later in enumerate(network.successors)
            for b in later
        }
        for earlier, later in sorted(arc for arc in arcs if arc[0] != arc[1]):
            self.successors[earlier].append(later)
            self.predecessors[later].append(earlier)
        self.needs: dict[int, dict[int, int]] = defaultdict(dict)
        """By structure and item: the level that it needs at its start."""
        self.changes: dict[int, dict[int, int]] = defaultdict(dict)
        self.of_job: dict[int, set[int]] = defaultdict(set)
        """The structures of each job that yields a product."""
        for number, members in enumerate(self.members if task.stock.materials else ()):
            for operation in members:
                for item, uses, yields in task.stock.materials[operation]:
                    needs, changes = self.needs[number], self.changes[number]
                    needs[item] = max(needs.get(item, 0), uses - changes.get(item, 0))
                    changes[item] = changes.get(item, 0) + yields - uses
                job = task.operations[operation].job
                if task.stock.products[job][0] != NONE:
                    self.of_job[job].add(number)

    def ordered(self, priorities: list[int]) -> list[int]:
        """The lowest go first. A structure is as urgent as any that waits for it."""
        keys = [min([priorities[operation] for operation in members]) for members in self.members]
        for number in reversed(range(len(keys))):
            for later in self.successors[number]:
                keys[number] = min(keys[number], keys[later])
        if self.task.stock.materials:
            order = _Supply(self, keys).order()
        else:
            order = sorted(range(len(keys)), key=keys.__getitem__)
        return [operation for number in order for operation in self.members[number]]


class _Supply:
    """Lists structures by their keys, each once the stock of all time is enough for it."""

    def __init__(self, graph: ListOrder, keys: list[int]) -> None:
        self._graph, self._keys, stock = graph, keys, graph.task.stock
        self._levels = [sum(amount for _, amount in receipts) for receipts in stock.receipts]
        self._unlisted = [len(earlier) for earlier in graph.predecessors]
        self._job_left = {job: len(numbers) for job, numbers in graph.of_job.items()}
        self._eligible = [(key, n) for n, key in enumerate(keys) if not self._unlisted[n]]
        heapify(self._eligible)
        self._short: dict[int, dict[int, None]] = defaultdict(dict)
        """By item, the structures that wait for it."""
        self._listed: dict[int, None] = {}
        self._sources: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        """By item, the structures of each supply that no shortage has called for, urgent last."""
        for number, changes in graph.changes.items():
            for item in (item for item, change in changes.items() if change > 0):
                self._sources[item].append((keys[number], [number]))
        for job, numbers in graph.of_job.items():
            self._sources[stock.products[job][0]].append(
                (max(keys[n] for n in numbers), [*numbers])
            )
        for sources in self._sources.values():
            sources.sort(reverse=True)

    def order(self) -> list[int]:
        while len(self._listed) < len(self._keys):
            if not self._eligible:
                # All that are left wait for each other, so the most urgent goes without.
                waiting = (
                    n for short in self._short.values() for n in short if n not in self._listed
                )
                self._list(min(waiting, key=self._keys.__getitem__))
                continue
            _, number = heappop(self._eligible)
            needs = self._graph.needs.get(number, {})
            item = next((item for item in needs if needs[item] > max(0, self._levels[item])), None)
            if number in self._listed:
                continue
            if item is None:
                self._list(number)
            else:
                self._short[item][number] = None
                self._hurry(item, self._keys[number])
        return list(self._listed)

    def _list(self, number: int) -> None:
        graph = self._graph
        self._listed[number] = None
        for later in graph.successors[number]:
            self._unlisted[later] -= 1
            if not self._unlisted[later]:
                heappush(self._eligible, (self._keys[later], later))
        changes = list(graph.changes.get(number, {}).items())
        for job in {
            graph.task.operations[n].job for n in graph.members[number]
        } & graph.of_job.keys():
            self._job_left[job] -= 1
            changes += [] if self._job_left[job] else [graph.task.stock.products[job]]
        for item, change in changes:
            self._levels[item] += change
            for waiting in self._short.pop(item, ()) if change > 0 else ():
                heappush(self._eligible, (self._keys[waiting], waiting))

    def _hurry(self, item: int, key: int) -> None:
        """Lend a key to the next supply of the item, and to all that this waits for."""
        sources, hurried = self._sources[item], list[int]()
        while sources and not hurried:
            hurried = [number for number in sources.pop()[1] if number not in self._listed]
        while hurried:
            number = hurried.pop()
            if number not in self._listed and self._keys[number] > key:
                self._keys[number] = key
                hurried += self._graph.predecessors[number]
                if not self._unlisted[number]:
                    heappush(self._eligible, (key, number))
