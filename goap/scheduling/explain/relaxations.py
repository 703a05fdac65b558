"""A shop with only some of its orders."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import permutations

from goap.core.frozen import FrozenDict
from goap.core.schedule import Crew
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import Changeover, Receipt, SetUp, SetUpClass, Shop
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.hours import Hours

_MOST_PAIRS_COMPARED = 5_000
_HARD_TO_RELAX = {"families", "varying capacity", "changeovers with a choice of crew"}


def only(shop: Shop, names: Collection[str]) -> Shop:
    """All that the other orders would yield is in stock from the start."""
    operations, gifts = {}, list[Receipt]()
    for key, operation in shop.operations.items():
        if key.job in names:
            operations[key] = operation._replace(
                after=tuple(link for link in operation.after if link.key.job in names),
                lags=tuple(lag for lag in operation.lags if lag.key.job in names),
            )
        else:
            gifts += (Receipt(item, yields) for item, _, yields in operation.materials if yields)
    jobs = {name: job for name, job in shop.jobs.items() if name in names}
    gifts += (
        Receipt(j.product, j.yields) for n, j in shop.jobs.items() if j.yields and n not in jobs
    )
    stock = (*shop.stock, *gifts)
    return replace(shop, jobs=FrozenDict(jobs), operations=FrozenDict(operations), stock=stock)


def relaxed_to(shop: Shop, names: Collection[str]) -> Shop:
    """Only these orders, such that any schedule of the whole shop leaves one for them.

    With other work left out, a changeover from a to c must fit where the one away from a was, or
    the one to c. So it is cut down to the shortest that either of those could have been.
    """
    part, rules = only(shop, names), list(free_changeovers(shop))
    changeovers = Changeovers(shop, Hours(shop), 0)
    machines = sorted(part.changeover_machines)
    for machine in machines if machines and _HARD_TO_RELAX.isdisjoint(features_of(shop)) else ():
        everything, kept = _products_on(shop, machine), _products_on(part, machine)
        if len(kept) * len(everything) > _MOST_PAIRS_COMPARED:
            continue
        between = {
            (a, b): changeovers.between(machine, SetUp(SetUpClass(a)), SetUpClass(b))
            for one in kept
            for other in everything
            for a, b in [(one, other), (other, one)]
        }
        away = {a: _least([between[a, b] for b in everything if b != a]) for a in kept}
        into = {c: _least([between[b, c] for b in everything if b != c]) for c in kept}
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


def free_changeovers(shop: Shop) -> tuple[Changeover, ...]:
    """Earlier slots refer to units, and only a machine with changeovers has those."""
    machines = sorted(shop.changeover_machines) if shop.rescheduling else []
    return tuple(Changeover(machine, None, None, 0) for machine in machines)


def _products_on(shop: Shop, machine: str) -> list[str]:
    set_ups = (shop.set_up(machine, unit).current for unit in shop.units(machine))
    products = {set_up.product for set_up in set_ups if set_up}
    products |= {
        shop.jobs[key.job].product
        for key, operation in shop.operations.items()
        if any(mode.machine == machine for mode in operation.modes)
    }
    return sorted(products)


def _least(rules: list[Changeover | None]) -> tuple[int, Crew]:
    """The minutes and the crew that all of these take."""
    if not rules or None in rules:
        return 0, ()
    crews = {rule.crew for rule in rules if rule}
    return min(rule.minutes for rule in rules if rule), crews.pop() if len(crews) == 1 else ()
