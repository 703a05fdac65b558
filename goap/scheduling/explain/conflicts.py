"""Finds a smallest set of a shop's orders and rules that cannot hold together.

Orders, then rules, are taken away for as long as what is left is still proven impossible. So the
set that is named really does collide, whatever a limit cuts short.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

from goap.core.frozen import FrozenDict
from goap.core.runtime.meter import LimitError, Meter
from goap.core.schedule import Crew
from goap.scheduling.encoding.encoder import EncodedShop
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.features.support import supports
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import MAKESPAN, Changeover, Operation, OperationId, Pin, Shop, Slot
from goap.scheduling.solving.portfolio import ShopSearch
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.hours import Hours

_MOST_UNDECIDED = 5
"""After so many questions that a short search cannot settle, the set of orders is left as it is."""
_ROUNDS = 32
"""For each question: about a fifth of a second at most."""
_MOST_SMALLER_SETS = 300
_MOST_PAIRS_COMPARED = 5_000
_MOST_NAMED = 20


class _Rule(NamedTuple):
    """One of a shop's hard rules in words, and how to take it away."""

    text: str
    without: Callable[[Shop], Shop]


class ConflictFinder:
    """A deletion filter over orders and rules, which asks short searches what is impossible."""

    def __init__(self, new_meter: Callable[[], Meter]) -> None:
        self._new_meter = new_meter
        self._undecided = 0

    def impossible_part(self, shop: Shop) -> Shop | None:
        """A few orders with hard dates close together, if even they alone are impossible.

        That is much the easier proof, and it holds for the whole shop, which only adds work.
        """
        if not supports(features_of(shop), "order relaxation"):
            return None
        dates = {n: job.deadline for n, job in shop.jobs.items() if job.deadline is not None}
        for key, operation in shop.operations.items():
            if operation.pin.start is not None:
                dates[key.job] = min(dates.get(key.job, operation.pin.start), operation.pin.start)
        rescheduling = shop.rescheduling
        running = (
            [k for k, work in rescheduling.started.items() if work.remaining]
            if rescheduling
            else []
        )
        fixed = {key.job for key in [*running, *(rescheduling.frozen if rescheduling else ())]}
        by_date = sorted(dates, key=dates.__getitem__)
        size, tries = 2, _MOST_SMALLER_SETS
        while size < 2 * max(len(by_date), 2):
            for start in range(0, max(len(by_date) - size // 2, 1), size // 2)[: tries // 2]:
                names, tries = fixed.union(by_date[start : start + size]), tries - 1
                if 0 < len(names) < len(shop.jobs) and self._undecided < _MOST_UNDECIDED:
                    part = _relaxed_to(shop, names)
                    if self._is_impossible(part):
                        return part
            size *= 2
        return None

    def schedule_of_hard_orders(self, shop: Shop) -> list[Slot]:
        """For the orders with deadlines or pins alone, if a short search finds one."""
        names = {name for name, job in shop.jobs.items() if job.deadline is not None}
        names |= {key.job for key, op in shop.operations.items() if op.pin.start is not None}
        if shop.rescheduling:
            names |= {key.job for key in [*shop.rescheduling.started, *shop.rescheduling.frozen]}
        while (
            more := {
                a.key.job for k, op in shop.operations.items() if k.job in names for a in op.after
            }
            - names
        ):
            names |= more
        if not 0 < len(names) < len(shop.jobs):
            return []
        encoded, search = self._search(_only(shop, names), 2 * _ROUNDS)
        return encoded.slots(*search.best.columns()) if search and search.best.is_feasible else []

    def explain(self, shop: Shop) -> str:
        """`shop` is known to be impossible."""
        self._undecided, needless = 0, set()
        is_complete = False
        with suppress(LimitError, KeyboardInterrupt):
            for smaller in self._with_fewer_orders(shop):
                shop = smaller
            relaxed = shop
            for rule in _rules(shop):
                if self._is_impossible(rule.without(relaxed)):
                    relaxed = rule.without(relaxed)
                    needless.add(rule.text)
            is_complete = not self._undecided
        rules = [rule for rule in _rules(shop) if rule.text not in needless]
        orders = _listed(list(shop.jobs))
        text = f"order {orders} cannot be scheduled"
        if len(shop.jobs) > 1:
            text = f"orders {orders} cannot all be scheduled"
        if rules:
            text += f", because of {_listed([rule.text for rule in rules])}"
        return text + ("" if is_complete else "; fewer may collide too")

    def _with_fewer_orders(self, shop: Shop) -> Iterator[Shop]:
        everything = shop
        size = max(1, len(shop.jobs) // 2)
        while len(shop.jobs) > 1:
            names = list(shop.jobs)
            for start in range(0, len(names), size):
                rest = shop.jobs.keys() - set(names[start : start + size])
                if self._undecided >= _MOST_UNDECIDED:
                    return
                if rest and self._is_impossible(_only(shop, rest)):
                    yield (shop := _only(shop, rest))
            if size == 1:
                break
            size //= 2
        # No order can be left out of that set, but a quite different one may be smaller still.
        smaller = (c for n in range(1, len(shop.jobs)) for c in combinations(everything.jobs, n))
        for _, chosen in zip(range(_MOST_SMALLER_SETS), smaller, strict=False):
            if self._undecided >= _MOST_UNDECIDED:
                return
            if self._is_impossible(_only(everything, chosen)):
                yield _only(everything, chosen)
                return

    def _is_impossible(self, shop: Shop) -> bool:
        """False where a short search cannot tell."""
        search = self._search(shop, _ROUNDS)[1]
        if search is None:
            return supports(features_of(shop), "branch and bound")
        if search.best.is_feasible:
            return False
        self._undecided += not search.is_settled
        return search.is_settled

    def _search(self, shop: Shop, rounds: int) -> tuple[EncodedShop, ShopSearch | None]:
        """Until there is any schedule. No search is needed if some step has no place at all."""
        for encoded in encodings(replace(shop, objective=MAKESPAN)):
            if encoded.lacks_a_mode:
                return encoded, None
            search = ShopSearch(encoded.task, self._new_meter)
            for _ in range(rounds):
                if search.best.is_feasible or search.is_over:
                    break
                search.run_round(2**60)
            if not search.needs_longer_horizon:
                break
        return encoded, search


def _only(shop: Shop, names: Collection[str]) -> Shop:
    operations = {
        key: operation._replace(after=tuple(a for a in operation.after if a.key.job in names))
        for key, operation in shop.operations.items()
        if key.job in names
    }
    jobs = {name: job for name, job in shop.jobs.items() if name in names}
    return replace(shop, jobs=FrozenDict(jobs), operations=FrozenDict(operations))


def _relaxed_to(shop: Shop, names: Collection[str]) -> Shop:
    """Only these orders, such that any schedule of the whole shop leaves one for them.

    With other work left out, a changeover from a to c must fit where the one away from a was, or
    the one to c. So it is cut down to the shortest that either of those could have been.
    """
    part, between = _only(shop, names), Changeovers(shop, Hours(shop), 0).between
    rules = list(_free_changeovers(shop))
    for machine in sorted(part.changeover_machines):
        everything, kept = _products_on(shop, machine), _products_on(part, machine)
        if len(kept) * len(everything) > _MOST_PAIRS_COMPARED:
            continue
        away = {a: _least([between(machine, a, b) for b in everything if b != a]) for a in kept}
        into = {c: _least([between(machine, b, c) for b in everything if b != c]) for c in kept}
        for a, c in permutations(kept, 2):
            minutes, crew = max(away[a], into[c])
            rules.append(Changeover(machine, a, c, minutes, crew))
    rescheduling = shop.rescheduling
    if rescheduling:
        set_ups = {
            unit: old._replace(unfinished=None) for unit, old in rescheduling.set_ups.items()
        }
        rescheduling = replace(rescheduling, set_ups=FrozenDict(set_ups))
    return replace(part, changeovers=tuple(rules), rescheduling=rescheduling)


def _products_on(shop: Shop, machine: str) -> list[str]:
    products = {shop.set_up(machine, unit).product for unit in shop.units(machine)}
    products |= {
        shop.jobs[key.job].product
        for key, operation in shop.operations.items()
        if any(mode.machine == machine for mode in operation.modes)
    }
    return sorted(filter(None, products))


def _least(rules: list[Changeover | None]) -> tuple[int, Crew]:
    """The minutes and the crew that all of these take."""
    if not rules or None in rules:
        return 0, ()
    crews = {rule.crew for rule in rules if rule}
    return min(rule.minutes for rule in rules if rule), crews.pop() if len(crews) == 1 else ()


def _free_changeovers(shop: Shop) -> tuple[Changeover, ...]:
    """Earlier slots refer to units, and only a machine with changeovers has those."""
    machines = sorted(shop.changeover_machines) if shop.rescheduling else []
    return tuple(Changeover(machine, None, None, 0) for machine in machines)


def _rules(shop: Shop) -> Iterator[_Rule]:
    """Those that are least likely to be to blame come first, and so are the first to go."""
    text = shop.clock.text
    modes = [mode for operation in shop.operations.values() for mode in operation.modes]
    used = {name for mode in modes for name in mode.resources}
    used |= {name for rule in shop.changeovers for name, _ in rule.crew}
    if shop.changeover_machines:
        yield _Rule("the changeovers", _without_changeovers)
    for name, resource in shop.resources.items():
        if name not in used:
            continue
        if resource.downtime:
            yield _Rule(f"the downtime of {name}", _resource_with(name, downtime=()))
        if resource.shifts is not None:
            yield _Rule(f"the shifts of {name}", _resource_with(name, shifts=None))
        yield _Rule(f"the capacity of {name} ({resource.capacity})", _unlimited(name))
    for key, operation in shop.operations.items():
        if operation.pin != Pin():
            yield _Rule(f"the pin of {key}", _operation_with(key, lambda o: o._replace(pin=Pin())))
        if not all(mode.pausable for mode in operation.modes):
            minutes = shop.clock.length(min(mode.minutes for mode in operation.modes))
            yield _Rule(f"{key} ({minutes}) not being pausable", _operation_with(key, _pausable))
    if shop.rescheduling and shop.rescheduling.frozen:
        yield _Rule("the frozen window", _thawed)
    for name, job in shop.jobs.items():
        if job.release:
            yield _Rule(f"the release of {name} ({text(job.release)})", _job_with(name, release=0))
        if job.deadline is not None:
            rule = f"the deadline of {name} ({text(job.deadline)})"
            yield _Rule(rule, _job_with(name, deadline=None))


def _resource_with(name: str, **changes: object) -> Callable[[Shop], Shop]:
    def change(shop: Shop) -> Shop:
        changed = {name: shop.resources[name]._replace(**changes)}  # type: ignore[arg-type]
        return replace(shop, resources=FrozenDict(shop.resources | changed))

    return change


def _unlimited(name: str) -> Callable[[Shop], Shop]:
    def change(shop: Shop) -> Shop:
        demand = shop.resources[name].capacity * 2 * len(shop.operations)
        if name in shop.changeover_machines:
            demand = (
                shop.resources[name].capacity if shop.rescheduling else len(shop.operations) + 1
            )
        return _resource_with(name, capacity=demand)(shop)

    return change


def _job_with(name: str, **changes: object) -> Callable[[Shop], Shop]:
    def change(shop: Shop) -> Shop:
        changed = {name: shop.jobs[name]._replace(**changes)}  # type: ignore[arg-type]
        return replace(shop, jobs=FrozenDict(shop.jobs | changed))

    return change


def _operation_with(
    key: OperationId, edit: Callable[[Operation], Operation]
) -> Callable[[Shop], Shop]:
    return lambda shop: replace(
        shop, operations=FrozenDict(shop.operations | {key: edit(shop.operations[key])})
    )


def _pausable(operation: Operation) -> Operation:
    return operation._replace(modes=tuple(o._replace(pausable=True) for o in operation.modes))


def _without_changeovers(shop: Shop) -> Shop:
    return replace(shop, changeovers=_free_changeovers(shop))


def _thawed(shop: Shop) -> Shop:
    assert shop.rescheduling is not None
    return replace(shop, rescheduling=replace(shop.rescheduling, frozen=frozenset()))


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
