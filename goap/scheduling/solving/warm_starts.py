"""Prepares an earlier schedule as the start of a search, with its pins and its past."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.scheduling.formats.rescheduling_state import state_at, state_stated_in
from goap.scheduling.formats.schedules import WrittenSlot, check_marks, read_slots, with_marks
from goap.scheduling.model.shop import Mode, Shop, Slot
from goap.scheduling.validate.bookings import BrokenRuleError
from goap.scheduling.validate.schedule import Checked, check_schedule, is_moved


class WarmStart(NamedTuple):
    """A schedule to search from. It need be neither whole nor valid."""

    slots: Sequence[Slot] = ()
    checked: Checked | None = None
    """If it is valid, or is once its ends and changeovers are worked out anew."""
    fault: str | None = None
    """Why it is not valid as it was written."""


class Previous(NamedTuple):
    """The rows of a user's schedule, if there is one, and the present time, if that is given."""

    rows: Sequence[WrittenSlot] = ()
    now: int | None = None

    def situate(self, shop: Shop) -> Shop:
        """The shop with marked steps pinned, and with what has begun as fact. Moves are free."""
        rows, now = self.rows, self.now
        as_of = max((row.as_of for row in rows if row.as_of is not None), default=None)
        shop = with_marks(shop, rows)
        if now is None and as_of is None:
            return shop
        rows = [row._replace(slot=_fit(shop, row.slot)) for row in rows]
        if now is None and as_of is not None and as_of >= 0:
            return replace(shop, rescheduling=state_stated_in(shop, rows))
        state = state_at(shop, rows, max(now or 0, 0), (), 0)
        return replace(shop, rescheduling=replace(state, planned=FrozenDict(), promised=0))

    def start_for(self, shop: Shop) -> WarmStart:
        """`shop` is situated."""
        if not self.rows:
            return WarmStart()
        # Whoever moves a step and marks it need not work out when it ends.
        slots = [row.slot._replace(end=None) if row.is_marked else row.slot for row in self.rows]
        try:
            checked = check_schedule(shop, slots if self.now is None else fitted(shop, slots))
        except BrokenRuleError as error:
            return WarmStart(slots, checked_for(shop, slots), str(error))
        return WarmStart(slots_of(checked), checked)


def read_previous(shop: Shop, schedule: Iterable[Any] | None, now: int | None = None) -> Previous:
    if schedule is None:
        return Previous((), now)
    rows = read_slots(shop, schedule)
    if not any(row.slot.key in shop.operations for row in rows):
        raise InputError("the previous schedule has none of this shop's steps")
    check_marks(shop, rows)
    return Previous(rows, now)


def slots_of(checked: Checked) -> list[Slot]:
    """With all that the checker worked out."""
    return [
        booking.slot._replace(
            end=booking.end,
            changeover_start=booking.changeover[0][0],
            changeover_end=booking.changeover[-1][1],
            changeover_crew=booking.rule.crew,
        )
        if booking.rule and booking.changeover
        else booking.slot._replace(end=booking.end)
        for booking in checked.bookings.values()
    ]


def fitted(shop: Shop, slots: Iterable[Slot]) -> list[Slot]:
    """A schedule of a similar shop, with only this one's steps, units, crews and facts."""
    own = {slot.key: _fit(shop, slot) for slot in slots if slot.key in shop.operations}
    if shop.rescheduling:
        own |= {key: work.slot for key, work in shop.rescheduling.started.items()}
    return list(own.values())


def checked_for(shop: Shop, slots: Iterable[Slot]) -> Checked | None:
    """The same starts and machines in this shop, if they keep its rules."""
    own = [slot._replace(end=None) for slot in fitted(shop, slots)]
    if len(own) < len(shop.operations):
        return None
    try:
        return check_schedule(shop, own)
    except BrokenRuleError as error:
        if error.failure.constraint != "changeover":
            return None
    unplaced: dict[str, Any] = dict.fromkeys(
        ["changeover_start", "changeover_end", "changeover_crew"]
    )
    try:
        return check_schedule(shop, [slot._replace(**unplaced) for slot in own])
    except BrokenRuleError:
        return None


def with_changes(checked: Checked, start: WarmStart | None) -> Checked:
    """For the report: what a rescheduled shop's search was free to move, and did."""
    state = checked.shop.rescheduling
    if state is None or start is None:
        return checked
    planned = FrozenDict({slot.key: slot for slot in fitted(checked.shop, start.slots)})
    moved = [
        key
        for key, booking in checked.bookings.items()
        if key in planned and is_moved(planned[key], booking.slot)
    ]
    shop = replace(checked.shop, rescheduling=replace(state, planned=planned))
    return replace(checked, shop=shop, moved=moved)


def _fit(shop: Shop, slot: Slot) -> Slot:
    def held(mode: Mode) -> str | None:
        return mode.hold.resource if mode.hold else None

    operation = shop.operations.get(slot.key)
    modes = [mode for mode in operation.modes if mode.machine == slot.machine] if operation else []
    if not modes:
        return slot
    mode = min(modes, key=lambda mode: (mode.crew != (slot.crew or ()), held(mode) != slot.holds))
    units = shop.units(slot.machine) if mode.takes_machine else [None]
    own = slot.unit if slot.unit in units else units[0], mode.crew, held(mode)
    if own == (slot.unit, slot.crew, slot.holds):
        return slot
    return slot._replace(unit=own[0], crew=own[1], holds=own[2])
