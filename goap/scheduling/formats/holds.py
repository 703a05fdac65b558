"""Works out which steps of a routing lie within a hold, and may use the machine that it holds."""

from __future__ import annotations

from collections.abc import Set
from itertools import combinations

from goap.scheduling.formats.routings import Routing, RoutingMode


def resolve_holds(steps: Routing, changeover_machines: Set[str]) -> None:
    """Mark the modes that may run on a held machine, and refuse what would be ambiguous."""
    if not any(way.mode.hold for step in steps.values() for way in step.modes):
        return
    before = {name: _steps_before(name, steps) for name in steps}
    for name in sorted(steps, key=lambda name: len(before[name])):
        holding = [(way, way.mode.hold) for way in steps[name].modes if way.mode.hold]
        if not holding:
            continue
        until = holding[0][1].until
        for way, hold in holding:
            if hold.until != until:
                reason = f"row {holding[0][0].record.number} of this step differs"
                raise way.record.error("until_step", reason)
            if name != until and name not in before[until]:
                raise way.record.error("until_step", f"step {until} does not follow step {name}")
            if hold.resource in changeover_machines and hold.resource != way.mode.machine:
                reason = f"{hold.resource} has changeovers, so only a step on it can hold it"
                raise way.record.error("holds", reason)
        within = [s for s in steps if name in before[s] and (s == until or s in before[until])]
        _share_held_machines(name, within, before, steps)


def _share_held_machines(
    holder: str, within: list[str], before: dict[str, set[str]], steps: Routing
) -> None:
    holds = {way.mode.hold for way in steps[holder].modes}
    held = {hold.resource for hold in holds if hold}
    users = []
    for name in within:
        for number, way in enumerate(steps[name].modes):
            mode = way.mode
            for resource in held.intersection(dict(mode.crew)):
                reason = f"step {holder} holds {resource} for it, so leave that out of its crew"
                raise way.record.error("crew", reason)
            if mode.hold and mode.hold.resource in held:
                if len(holds) > 1 or mode.hold.until not in within:
                    reason = f"step {holder} holds {mode.hold.resource} already; let that hold last"
                    raise way.record.error("holds", reason)
                mode = mode._replace(hold=None)
            if mode.machine in held:
                _require_one_holder(way, holder)
                mode = mode._replace(held_by=holder)
                users.append(name)
            steps[name].modes[number] = way._replace(mode=mode)
    for first, second in combinations(dict.fromkeys(users), 2):
        if first not in before[second] and second not in before[first]:
            reason = f"steps {first} and {second} both use what step {holder} holds"
            raise steps[second].rows[0].error("after", f"{reason}, so one must follow the other")
    for name in [holder, *within] if users else ():
        row = steps[name].row_with("transfer_quantity")
        if row and steps[name].transfer_size and any(name in before[user] for user in users):
            reason = f"a later step uses the machine that step {holder} holds"
            raise row.error("transfer_quantity", f"{reason}, so the two cannot overlap")


def _require_one_holder(way: RoutingMode, holder: str) -> None:
    if way.mode.held_by not in (None, holder):
        reason = f"steps {way.mode.held_by} and {holder} both hold {way.mode.machine} meanwhile"
        raise way.record.error("machine", reason)


def _steps_before(name: str, steps: Routing) -> set[str]:
    found, waiting = set(), list(steps[name].after)
    while waiting:
        if (earlier := waiting.pop()) not in found:
            found.add(earlier)
            waiting += steps[earlier].after
    return found
