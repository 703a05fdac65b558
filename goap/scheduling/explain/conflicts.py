"""Finds a smallest set of a shop's orders and rules that cannot hold together.

Orders, then rules, are taken away for as long as what is left is still proven impossible. So the
set that is named really does collide, whatever a limit cuts short.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice

from goap.core.runtime.meter import LimitError, Meter
from goap.scheduling.encoding.encoder import EncodedShop
from goap.scheduling.encoding.horizon import encodings
from goap.scheduling.explain.hard_rules import hard_rules
from goap.scheduling.explain.relaxations import only, relaxed_to
from goap.scheduling.explain.shortages import shortages
from goap.scheduling.features.support import exact_algorithm, supports
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import MAKESPAN, Shop, Slot
from goap.scheduling.solving.portfolio import ShopSearch

_MOST_UNDECIDED = 5
"""After so many questions that a short search cannot settle, the set of orders is left as it is."""
_ROUNDS = 32
"""For each question: about a fifth of a second at most."""
_MOST_SMALLER_SETS = 300
_MOST_NAMED = 20


class ConflictFinder:
    """A deletion filter over orders and rules, which asks short searches what is impossible."""

    def __init__(self, new_meter: Callable[[], Meter]) -> None:
        self._new_meter = new_meter
        self._undecided = 0

    def impossible_part(self, shop: Shop) -> Shop | None:
        """An order with its lags, or a few with hard dates, if even they alone are impossible.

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
        running += (key for key, operation in shop.operations.items() if operation.is_running)
        fixed = {key.job for key in [*running, *(rescheduling.frozen if rescheduling else ())]}
        for names in islice(_tied_orders(shop), _MOST_SMALLER_SETS):
            if len(fixed | names) < len(shop.jobs) and self._undecided < _MOST_UNDECIDED:
                part = relaxed_to(shop, fixed | names)
                if self._is_impossible(part):
                    return part
        by_date = sorted(dates, key=dates.__getitem__)
        size, tries = 2, _MOST_SMALLER_SETS
        while size < 2 * max(len(by_date), 2):
            for start in range(0, max(len(by_date) - size // 2, 1), size // 2)[: tries // 2]:
                names, tries = fixed.union(by_date[start : start + size]), tries - 1
                if 0 < len(names) < len(shop.jobs) and self._undecided < _MOST_UNDECIDED:
                    part = relaxed_to(shop, names)
                    if self._is_impossible(part):
                        return part
            size *= 2
        return None

    def schedule_of_hard_orders(self, shop: Shop) -> list[Slot]:
        """For the orders with deadlines or pins alone, if a short search finds one."""
        names = {name for name, job in shop.jobs.items() if job.deadline is not None}
        names |= {
            key.job
            for key, op in shop.operations.items()
            if op.pin.start is not None or op.is_running
        }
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
        encoded, search = self._search(only(shop, names), 2 * _ROUNDS)
        return encoded.slots(*search.best.columns()) if search and search.best.is_feasible else []

    def explain(self, shop: Shop) -> str:
        """`shop` is known to be impossible."""
        if lacking := list(shortages(shop)):
            return "; ".join(lacking[:_MOST_NAMED])
        self._undecided, needless = 0, set()
        is_complete = False
        with suppress(LimitError, KeyboardInterrupt):
            for smaller in self._with_fewer_orders(shop):
                shop = smaller
            relaxed = shop
            for rule in hard_rules(shop):
                if self._is_impossible(rule.without(relaxed)):
                    relaxed = rule.without(relaxed)
                    needless.add(rule.text)
            is_complete = not self._undecided
        rules = [rule for rule in hard_rules(shop) if rule.text not in needless]
        orders = _listed(list(shop.jobs))
        text = f"order {orders} cannot be scheduled"
        if len(shop.jobs) > 1:
            text = f"orders {orders} cannot all be scheduled"
        if rules:
            text += f", because of {_listed([rule.text for rule in rules])}"
        if len(shop.jobs) == 1 and all(rule.is_a_date for rule in rules):
            text += f"; its steps take at least {_lengths(shop)}"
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
                if rest and self._is_impossible(only(shop, rest)):
                    yield (shop := only(shop, rest))
            if size == 1:
                break
            size //= 2
        # No order can be left out of that set, but a quite different one may be smaller still.
        smaller = (c for n in range(1, len(shop.jobs)) for c in combinations(everything.jobs, n))
        for _, chosen in zip(range(_MOST_SMALLER_SETS), smaller, strict=False):
            if self._undecided >= _MOST_UNDECIDED:
                return
            if self._is_impossible(only(everything, chosen)):
                yield only(everything, chosen)
                return

    def _is_impossible(self, shop: Shop) -> bool:
        """False where a short search cannot tell."""
        search = self._search(shop, _ROUNDS)[1]
        if search is None:
            return exact_algorithm(features_of(shop)) is not None
        if search.best.is_feasible:
            return False
        self._undecided += not search.is_settled
        return search.is_settled

    def _search(self, shop: Shop, rounds: int) -> tuple[EncodedShop, ShopSearch | None]:
        """Until there is any schedule. No search is needed if there evidently is none."""
        for encoded in encodings(replace(shop, objective=MAKESPAN)):
            if encoded.is_evidently_impossible:
                return encoded, None
            search = ShopSearch(encoded, self._new_meter)
            for _ in range(rounds):
                if search.best.is_feasible or search.is_over:
                    break
                search.run_round(2**60)
            if not search.needs_longer_horizon:
                break
        return encoded, search


def _lengths(shop: Shop) -> str:
    lengths = []
    for key, operation in shop.operations.items():
        minutes = min(mode.minutes + mode.wait for mode in operation.modes)
        lengths.append(f"{shop.clock.length(minutes)} (step {key.step})")
    return _listed(lengths)


def _tied_orders(shop: Shop) -> Iterator[set[str]]:
    """Each order that has time lags or holds, with those that its lags name. Large ones first."""
    tied: dict[str, set[str]] = {}
    for key, operation in shop.operations.items():
        if operation.lags or any(mode.hold for mode in operation.modes):
            tied.setdefault(key.job, {key.job}).update(lag.key.job for lag in operation.lags)
    products: set[str] = set()
    for name in sorted(tied, key=lambda name: -shop.jobs[name].quantity):
        # One order of each product stands for the others, which seldom differ in this.
        if len(tied[name]) > 1 or shop.jobs[name].product not in products:
            products.add(shop.jobs[name].product)
            yield tied[name]


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
