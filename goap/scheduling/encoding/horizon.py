"""How far ahead a shop's shifts are unrolled."""

from __future__ import annotations

from collections.abc import Iterator

from goap.core.clock import DAY_MINUTES
from goap.core.errors import InputError
from goap.core.limits import MAX_CALENDAR_YEARS
from goap.scheduling.encoding.encoder import EncodedShop
from goap.scheduling.encoding.task import NEVER
from goap.scheduling.model.shop import Shop

_A_YEAR_AND_MORE = 55 * 7 * DAY_MINUTES
_LONGEST = MAX_CALENDAR_YEARS * 366 * DAY_MINUTES


def encodings(shop: Shop) -> Iterator[EncodedShop]:
    """With ever longer horizons, for as long as the caller asks for another.

    The first reaches a year past the last date in the shop. From that date on every year has the
    same windows, daylight saving included, so work that fits in none of them never will.
    """
    resources = shop.resources.values()
    if all(resource.shifts is None for resource in resources):
        yield EncodedShop(shop, NEVER)
    else:
        dates = [end for resource in resources for _, end in resource.downtime]
        dates += (job.release for job in shop.jobs.values())
        dates += (operation.pin.start or 0 for operation in shop.operations.values())
        horizon = (
            max([shop.rescheduling.now if shop.rescheduling else 0, *dates]) + _A_YEAR_AND_MORE
        )
        while horizon < _LONGEST:
            yield EncodedShop(shop, horizon)
            horizon *= 4
        yield EncodedShop(shop, _LONGEST)
    raise InputError(f"the shop's work reaches past the limit of {MAX_CALENDAR_YEARS} years")
