"""Says in words what held up a schedule's late orders."""

from __future__ import annotations

from typing import Any

from goap.core.numbers import format_number
from goap.core.schedule import Schedule
from goap.scheduling.explain.report import report
from goap.scheduling.model.shop import Shop
from goap.scheduling.solving.checking import check_shop

_MOST_DELAYS = 10


def delays(shop: Shop, plan: Any) -> tuple[str, ...]:
    if not isinstance(plan, Schedule):
        checked = check_shop(shop, plan)[1]
        assert checked is not None
        plan = report(checked)
    orders, lines = plan.rows("orders"), []
    late = [row for row in orders if row["minutes_late"]]
    late.sort(key=lambda row: -row["minutes_late"] * shop.jobs[str(row["order"])].weight)
    for row in late[:_MOST_DELAYS] or [max(orders, key=lambda row: row["finish"])]:
        how = f"is {shop.clock.length(row['minutes_late'])} late" if late else "finishes last"
        line = f"order {row['order']} {how}"
        if row.get("waits_for"):
            line += f": waits for {row['waits_for']}"
        elif row["held_up_minutes"]:
            line += (
                f": held up by {row['held_up_by']} for {shop.clock.length(row['held_up_minutes'])}"
            )
            line += f", most of all behind {row['held_up_behind']}" if row["held_up_behind"] else ""
        elif late:
            line += f": {_without_waiting(shop, plan, row['order'])}"
        lines.append(line)
    more = len(late) - _MOST_DELAYS
    return (*lines, *([f"and {more} more"] if more > 0 else []))


def _without_waiting(shop: Shop, plan: Schedule, order: str | int) -> str:
    """What there is to say of a late order that nothing held up."""
    name, clock = str(order), shop.clock
    work = sum(step.minutes for step in plan.scheduled if step.job == order)
    facts = [f"its own steps take {clock.length(int(work))}"]
    if release := shop.jobs[name].release:
        facts.append(f"it is released at {clock.text(release)}")
    for key, operation in shop.operations.items():
        if key.job == name and operation.pin.start is not None:
            facts.append(f"step {key.step} is pinned to {clock.text(operation.pin.start)}")
        for earlier, _, transfer in operation.after if key.job == name else ():
            if transfer:
                size = format_number(transfer.size)
                facts.append(f"step {earlier.step} hands on {size} at a time")
    return ", and ".join(facts)
