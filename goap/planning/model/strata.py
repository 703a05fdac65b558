"""Orders derived values by what they read, and refuses definitions that have no meaning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from goap.core.errors import InputError
from goap.core.limits import MAX_NESTING
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression


class Stratum(NamedTuple):
    """Derived values that read each other, or one that stands alone."""

    names: tuple[str, ...]
    recursive: bool


def stratify(bodies: Mapping[str, Expression], booleans: Collection[str]) -> tuple[Stratum, ...]:
    reads = {
        name: [read.name for read in ex.reads(body) if read.name in bodies]
        for name, body in bodies.items()
    }
    strata = []
    for names in _components(reads):
        recursive = len(names) > 1 or names[0] in reads[names[0]]
        if recursive:
            for name in names:
                _check_recursion(name, bodies[name], set(names), name in booleans)
        strata.append(Stratum(names, recursive))
    return tuple(strata)


def check_nesting(
    expressions: Iterable[Expression], bodies: Mapping[str, Expression], strata: Iterable[Stratum]
) -> None:
    """Refuse chains of derived values so long that evaluating them would exhaust the stack."""
    depths: dict[str, int] = {}

    def depth(expression: Expression) -> int:
        below = max(map(depth, ex.children(expression)), default=0)
        if isinstance(expression, ex.Read):
            below = max(below, depths.get(expression.name, 0))
        if below > MAX_NESTING:
            reason = f"nested more than {MAX_NESTING} levels deep, counting derived values"
            raise InputError(reason, expression.place)
        return below + 1

    for stratum in strata:
        deepest = max(depth(bodies[name]) for name in stratum.names)
        depths.update(dict.fromkeys(stratum.names, deepest))
    for expression in expressions:
        depth(expression)


def _check_recursion(name: str, body: Expression, group: set[str], is_boolean: bool) -> None:
    for read, sign in _signed_reads(body, 1):
        if read.name not in group:
            continue
        if not is_boolean:
            reason = f"derived value {name!r} depends on itself; only true-or-false ones may"
            raise InputError(reason, read.place)
        if sign != 1:
            reason = (
                f"derived fact {name!r} depends on itself through a negation, comparison or sum "
                f"of {read.name!r}, so it has no single meaning"
            )
            raise InputError(reason, read.place)


def _signed_reads(expression: Expression, sign: int) -> Iterator[tuple[ex.Read, int]]:
    """Each read, with 1 if its being true can only help, -1 if it can only hurt, else 0."""
    if isinstance(expression, ex.Read):
        yield expression, sign
    if isinstance(expression, ex.Not):
        signs = [-sign]
    elif isinstance(expression, ex.And | ex.Or):
        signs = [sign] * len(expression.operands)
    elif isinstance(expression, ex.Aggregate) and expression.aggregator in ("all", "any"):
        signs = [sign, -sign if expression.aggregator == "all" else sign]
    else:
        signs = [0] * len(ex.children(expression))
    for part, part_sign in zip(ex.children(expression), signs, strict=True):
        yield from _signed_reads(part, part_sign)


def _components(edges: Mapping[str, list[str]]) -> list[tuple[str, ...]]:
    """Strongly connected components, each after those that it points to (Kosaraju).

    `graphlib` cannot do this: it refuses cycles, which recursive facts are.
    """
    reverse: dict[str, list[str]] = {name: [] for name in edges}
    for name, targets in edges.items():
        for target in targets:
            reverse[target].append(name)
    seen: set[str] = set()
    finished = [name for root in edges for name in _post_order(root, reverse, seen)]
    seen.clear()
    groups = (tuple(_post_order(root, edges, seen)) for root in reversed(finished))
    return [group for group in groups if group]


def _post_order(root: str, edges: Mapping[str, list[str]], seen: set[str]) -> Iterator[str]:
    if root in seen:
        return
    seen.add(root)
    stack = [(root, iter(edges[root]))]
    while stack:
        following = next((name for name in stack[-1][1] if name not in seen), None)
        if following is None:
            yield stack.pop()[0]
        else:
            seen.add(following)
            stack.append((following, iter(edges[following])))
