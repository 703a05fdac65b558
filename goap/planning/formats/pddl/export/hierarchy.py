"""Arranges types in a tree, which is the only shape that all planners read."""

from __future__ import annotations

from goap.planning.model.problem import ANY_OBJECT, Problem


class Hierarchy:
    """A type that overlaps another without containing it stays out, and is tested by predicate."""

    def __init__(self, problem: Problem) -> None:
        self.parents: dict[str, str] = {}
        """The tree, parents first, without its root `object`."""
        self.homes = dict.fromkeys(problem.types[ANY_OBJECT].objects, ANY_OBJECT)
        """Each object's narrowest type in the tree."""
        self.nearest = {ANY_OBJECT: ANY_OBJECT}
        """For every type, the narrowest one in the tree that holds all its objects."""
        for name in _widest_first(problem):
            objects, parents = problem.types[name].objects, problem.types[name].parents
            homes = list(dict.fromkeys(self.homes[item] for item in objects))
            if len(homes) > 1:
                self.nearest[name] = self.join(*homes)
                continue
            declared = [self.nearest[parent] for parent in parents if parent in self.nearest]
            self.parents[name] = (homes or declared or [ANY_OBJECT])[0]
            self.nearest[name] = name
            self.homes.update(dict.fromkeys(objects, name))

    def join(self, first: str, *others: str) -> str:
        """The narrowest type in the tree that is above or equal to all these."""
        lineages = [self._lineage(other) for other in others]
        return next(name for name in self._lineage(first) if all(name in up for up in lineages))

    def _lineage(self, name: str) -> list[str]:
        lineage = [name]
        while lineage[-1] != ANY_OBJECT:
            lineage.append(self.parents[lineage[-1]])
        return lineage


def _widest_first(problem: Problem) -> list[str]:
    def rank(name: str) -> tuple[int, int]:
        ancestors = [name]
        for current in ancestors:
            ancestors += [up for up in problem.types[current].parents if up not in ancestors]
        return -len(problem.types[name].objects), len(ancestors)

    return sorted((name for name in problem.types if name != ANY_OBJECT), key=rank)
