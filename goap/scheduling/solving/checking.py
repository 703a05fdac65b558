"""Reads anyone's schedule, and hands it to the checker."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from goap.core.result import Verdict
from goap.scheduling.formats.rescheduling_state import state_stated_in
from goap.scheduling.formats.schedules import read_slots, with_marks
from goap.scheduling.model.shop import Shop
from goap.scheduling.validate.bookings import BrokenRuleError, weigh
from goap.scheduling.validate.schedule import Checked, check_schedule


def check_shop(shop: Shop, schedule: Iterable[Any]) -> tuple[Verdict, Checked | None]:
    rows = read_slots(shop, schedule)
    shop = replace(with_marks(shop, rows), rescheduling=state_stated_in(shop, rows))
    try:
        checked = check_schedule(shop, [row.slot for row in rows])
    except BrokenRuleError as error:
        failure = error.failure
        if failure.kind != "goal":
            failure = replace(failure, place=rows[failure.step - 1].record.place)
        return Verdict(exact_cost=None, failure=failure), None
    cost = weigh(shop.objective[0], checked.measures)
    since = shop.clock.text(shop.rescheduling.now) if shop.rescheduling else None
    return Verdict(exact_cost=cost, failure=None, checked_from=since), checked
