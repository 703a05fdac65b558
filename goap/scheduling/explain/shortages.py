"""Names the items of which a shop's orders use more than there will ever be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from goap.core.numbers import Exact, format_number
from goap.io.notes import listed
from goap.scheduling.model.shop import Shop


def shortages(shop: Shop) -> Iterator[str]:
    stocked, made, used = (defaultdict[str, Exact](int) for _ in range(3))
    users: dict[str, list[str]] = defaultdict(list)
    for item, quantity, _ in shop.stock:
        stocked[item] += quantity
    for job in shop.jobs.values():
        made[job.product] += job.yields
    for key, operation in shop.operations.items():
        for item, uses, yields in operation.materials:
            used[item] += uses
            made[item] += yields
            users[item] += [key.job] if uses else []
        # Whichever mode it takes, it uses at least the least of them.
        by_mode = [dict(mode.materials) for mode in operation.modes]
        for item in by_mode[0] if by_mode else ():
            if least := min(uses.get(item, 0) for uses in by_mode):
                used[item] += least
                users[item].append(key.job)
    for item, amount in used.items():
        if (lacking := amount - stocked[item] - made[item]) > 0:
            supply = f"the stock has {format_number(stocked[item])}"
            supply += f" and the orders make {format_number(made[item])}" if made[item] else ""
            orders = "orders" if len(set(users[item])) > 1 else "order"
            yield (
                f"{item} is {format_number(lacking)} short: {format_number(amount)} are needed "
                f"for {orders} {listed(users[item])}, and {supply}"
            )
