"""Checks the cycles of batch machines. Lots that start together on one unit are one cycle."""

from __future__ import annotations

from collections.abc import Iterable

from goap.core.numbers import format_number
from goap.scheduling.model.shop import Shop
from goap.scheduling.validate.bookings import Booking, BrokenRuleError


def form_cycles(shop: Shop, bookings: Iterable[Booking]) -> None:
    """Make the first lot of each cycle the host of the others, and all last as the longest does."""
    cycles: dict[tuple[object, ...], list[Booking]] = {}
    started = shop.rescheduling.started if shop.rescheduling else {}
    for booking in bookings:
        if booking.mode.batch:
            place = booking.slot.machine, booking.slot.unit, booking.start, booking.key in started
            cycles.setdefault(place, []).append(booking)
    for first, *others in cycles.values():
        if first.key not in started:
            _check_cycle(shop, first, others)
        longest = max([first, *others], key=lambda booking: booking.end)
        for lot in first, *others:
            is_over = lot.key in started and not started[lot.key].remaining
            if not is_over:
                lot.end, lot.segments = longest.end, longest.segments
        host = next(lot for lot in [first, *others] if lot.end == longest.end)
        for lot in (lot for lot in [first, *others] if lot is not host):
            lot.host = host
            # The changeover is the cycle's, whichever of its rows states it.
            if host.slot.changeover_start is None and lot.slot.changeover_start is not None:
                host.slot = host.slot._replace(
                    changeover_start=lot.slot.changeover_start,
                    changeover_end=lot.slot.changeover_end,
                    changeover_crew=lot.slot.changeover_crew,
                )


def _check_cycle(shop: Shop, first: Booking, others: list[Booking]) -> None:
    def traits(lot: Booking) -> dict[str, object]:
        return {
            "are of different families": lot.mode.batch and lot.mode.batch.family,
            "have different crews": lot.mode.crew,
            "differ in whether they may pause": lot.mode.pausable,
            "are not both running": shop.operations[lot.key].is_running,
        }

    machine = str(first.mode.machine)
    cycle = f"the cycle of {machine} at {shop.clock.text(first.start)}"
    for lot in others:
        for difference, trait in traits(lot).items():
            if trait != traits(first)[difference]:
                message = f"{first.key} and {lot.key} {difference}, so cannot share {cycle}"
                raise BrokenRuleError("batch", lot.number, message)
    load = sum(lot.mode.batch.load for lot in [first, *others] if lot.mode.batch)
    size = shop.resources[machine].batch_size or 0
    if load > size:
        message = f"{cycle} has a load of {format_number(load)}, and room for {format_number(size)}"
        raise BrokenRuleError("batch", max(lot.number for lot in [first, *others]), message)
