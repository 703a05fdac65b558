"""Works out when each transfer lot is made and needed, in minutes of each mode's work."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

from goap.core.numbers import Exact
from goap.scheduling.model.shop import Mode, Transfer


def lots_of(transfer: Transfer) -> int:
    return -(-transfer.pieces // transfer.size)


def minutes_until_made(mode: Mode, transfer: Transfer) -> list[int]:
    """Rounded up. The last lot is done when the step is."""
    assert mode.pace is not None
    step = transfer.size * mode.pace.per_piece
    ends = _rounded_down(-mode.pace.lead - step, -step, lots_of(transfer) - 1)
    return [*(min(-minutes, mode.minutes) for minutes in ends), mode.minutes]


def minutes_until_needed(mode: Mode, transfer: Transfer) -> list[int]:
    """Rounded down. With no pieces in hand, even the set-up waits for the first lot."""
    assert mode.pace is not None
    lead, per_piece = mode.pace
    if not per_piece or not mode.minutes:
        return [0] * lots_of(transfer)
    first = lead + transfer.in_hand * per_piece
    starts = _rounded_down(first, transfer.size * per_piece, lots_of(transfer))
    needed = [min(minutes, mode.minutes - 1) for minutes in starts]
    return needed if transfer.in_hand else [0, *needed[1:]]


def _rounded_down(first: Exact, step: Exact, count: int) -> Iterator[int]:
    scale = lcm(first.denominator, step.denominator)
    base, stride = int(first * scale), int(step * scale)
    return ((base + number * stride) // scale for number in range(count))
