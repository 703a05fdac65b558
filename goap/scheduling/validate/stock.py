"""Checks that the stock of no item goes below zero."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from goap.core.numbers import Exact, format_number
from goap.scheduling.model.shop import Shop
from goap.scheduling.validate.bookings import Booking, BrokenRuleError


class Movement(NamedTuple):
    """A change in an item's stock."""

    time: int
    change: Exact
    booking: Booking | None = None
    """The step that uses or yields it."""
    job: str | None = None
    """The order that it is for or from. A receipt has none."""


def movements(
    shop: Shop, bookings: Iterable[Booking], finishes: Mapping[str, int]
) -> dict[str, list[Movement]]:
    """By item, in order of time. At one time, what comes in comes first."""
    found = defaultdict(list)
    for item, quantity, available in shop.stock:
        found[item].append(Movement(available, quantity))
    for booking in bookings:
        for item, uses in booking.mode.materials:
            found[item].append(Movement(booking.start, -uses, booking, booking.key.job))
        for item, uses, yields in shop.operations[booking.key].materials:
            for time, change in (booking.start, -uses), (booking.end, yields):
                found[item] += [Movement(time, change, booking, booking.key.job)] if change else []
    for name, finish in finishes.items():
        if (job := shop.jobs[name]).yields:
            found[job.product].append(Movement(finish, job.yields, None, name))
    return {item: sorted(found[item], key=lambda m: (m.time, m.change < 0)) for item in found}


def check_stock(shop: Shop, bookings: Iterable[Booking], finishes: Mapping[str, int]) -> None:
    """Whatever was used before now counts as used now, since the past cannot be mended."""
    now = shop.rescheduling.now if shop.rescheduling else 0
    for item, changes in movements(shop, bookings, finishes).items():
        level: Exact = 0
        for time, change, booking, _ in sorted(
            changes, key=lambda m: (max(m.time, now), m.change < 0)
        ):
            if booking and level + change < 0:
                raise BrokenRuleError(
                    "stock",
                    booking.number,
                    f"at {shop.clock.text(time)}, {booking.key} uses {format_number(-change)} of "
                    f"{item}, but only {format_number(level)} are in stock",
                )
            level += change
