"""Checks the times between operations: precedences, transfer lots and time lags."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor

from goap.core.numbers import Exact, format_number
from goap.scheduling.model.shop import Interval, Mode, OperationId, Shop, TimeLag, Transfer
from goap.scheduling.validate.bookings import Booking, BrokenRuleError

_VERBS = {"start": "starts", "end": "ends", "finish": "finishes"}


def check_order(shop: Shop, booking: Booking, others: Mapping[OperationId, Booking]) -> None:
    """What has started is a fact, so a lag binds it only to what has not."""
    operation, text = shop.operations[booking.key], shop.clock.text
    started = shop.rescheduling.started if shop.rescheduling else {}
    for key, lag, transfer in () if booking.key in started else operation.after:
        if transfer:
            _check_transfer(shop, others[key], booking, transfer)
        elif booking.start < others[key].done + lag:
            raise BrokenRuleError(
                "precedence",
                booking.number,
                f"{booking.key} starts at {text(booking.start)}, but must wait for "
                f"{key} until {text(others[key].done + lag)}",
            )
    for time_lag in operation.lags:
        if booking.key not in started or time_lag.key not in started:
            _check_lag(shop, others[time_lag.key], booking, time_lag)


def minutes_to_make(mode: Mode, transfer: Transfer) -> Iterator[int]:
    """For each transfer lot, the minutes of work after which its last piece is done."""
    assert mode.pace is not None
    for before in _pieces_before(transfer):
        minutes = mode.pace.lead + (before + transfer.size) * mode.pace.per_piece
        is_last = before + transfer.size >= transfer.pieces
        yield mode.minutes if is_last else min(ceil(minutes), mode.minutes)


def minutes_to_reach(mode: Mode, transfer: Transfer) -> Iterator[int]:
    """For each transfer lot, the minutes of work after which the next step needs it."""
    assert mode.pace is not None
    for before in _pieces_before(transfer):
        pieces = transfer.in_hand + before
        # A set-up needs the part, and a step with no time per piece works all pieces at once.
        minutes = mode.pace.lead + pieces * mode.pace.per_piece
        yield min(floor(minutes), max(mode.minutes - 1, 0)) if pieces and mode.pace.per_piece else 0


def time_after(segments: Sequence[Interval], start: int, minutes: int) -> int:
    """When so many minutes of the work are over."""
    for opens, closes in segments if minutes else ():
        if minutes <= closes - opens:
            return opens + minutes
        minutes, start = minutes - (closes - opens), closes
    return start


def arrivals(shop: Shop, maker: Booking, transfer: Transfer) -> list[int]:
    """When each transfer lot is ready for the next step."""
    started = shop.rescheduling.started.get(maker.key) if shop.rescheduling else None
    if started:
        return [time + maker.mode.wait for time in started.lots_done]
    minutes = minutes_to_make(maker.mode, transfer)
    return [time_after(maker.segments, maker.start, n) + maker.mode.wait for n in minutes]


def _pieces_before(transfer: Transfer) -> Iterator[Exact]:
    return (lot * transfer.size for lot in range(-(-transfer.pieces // transfer.size)))


def _check_transfer(shop: Shop, maker: Booking, taker: Booking, transfer: Transfer) -> None:
    reached = minutes_to_reach(taker.mode, transfer)
    for lot, (arrival, minutes) in enumerate(
        zip(arrivals(shop, maker, transfer), reached, strict=True)
    ):
        needed = taker.start
        if taker.segments:
            needed = time_after(taker.segments, taker.start, minutes + 1) - 1
        if needed < arrival:
            raise BrokenRuleError(
                "transfer",
                taker.number,
                f"{taker.key} needs transfer lot {lot + 1} of {format_number(transfer.size)} "
                f"pieces at {shop.clock.text(needed)}, but {maker.key} hands it on at "
                f"{shop.clock.text(arrival)}",
            )


def _check_lag(shop: Shop, earlier: Booking, later: Booking, lag: TimeLag) -> None:
    since, until = earlier.at(lag.since), later.at(lag.until)
    if lag.least is not None and until < since + lag.least:
        bound = f"no sooner than {shop.clock.text(since + lag.least)}"
    elif lag.most is not None and until > since + lag.most:
        bound = f"no later than {shop.clock.text(since + lag.most)}"
    else:
        return
    raise BrokenRuleError(
        "max_wait" if lag.since == "end" else "precedence",
        later.number,
        f"{later.key} {_VERBS[lag.until]} at {shop.clock.text(until)}, but must {lag.until} "
        f"{bound}, since {earlier.key} {_VERBS[lag.since]} at {shop.clock.text(since)}",
    )
