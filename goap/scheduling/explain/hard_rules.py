"""A shop's hard rules, each in words and with a way to take it away."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from goap.core.frozen import FrozenDict
from goap.core.numbers import format_number
from goap.scheduling.explain.relaxations import free_changeovers
from goap.scheduling.model.shop import Mode, Operation, OperationId, Pin, Precedence, Shop, TimeLag

_MOST_LOTS = 100


class HardRule(NamedTuple):
    """One of a shop's hard rules in words, and how to take it away."""

    text: str
    without: Callable[[Shop], Shop]
    is_a_date: bool = False


def hard_rules(shop: Shop) -> Iterator[HardRule]:
    """Those that are least likely to be to blame come first, and so are the first to go."""
    text = shop.clock.text
    if shop.changeover_machines:
        yield HardRule("the changeovers", lambda s: replace(s, changeovers=free_changeovers(s)))
    yield from _of_resources(shop)
    operations = shop.operations.values()
    uses = [m.item for operation in operations for m in operation.materials if m.uses]
    uses += (item for op in operations for mode in op.modes for item, n in mode.materials if n)
    for item in dict.fromkeys(uses):
        yield HardRule(_stock_text(shop, item), partial(_without_item, item))
    for operation in shop.operations.values():
        yield from _of_operation(shop, operation)
    if shop.rescheduling and shop.rescheduling.frozen:
        yield HardRule("the frozen window", _thawed)
    for name, job in shop.jobs.items():
        if job.release:
            yield HardRule(
                f"the release of {name} ({text(job.release)})",
                _with("jobs", name, release=0),
                is_a_date=True,
            )
        if job.deadline is not None:
            rule = f"the deadline of {name} ({text(job.deadline)})"
            yield HardRule(rule, _with("jobs", name, deadline=None), is_a_date=True)


def _of_resources(shop: Shop) -> Iterator[HardRule]:
    modes = [mode for operation in shop.operations.values() for mode in operation.modes]
    used = {name for mode in modes for name in mode.resources}
    used |= {
        n for rule in shop.changeovers for crew in (rule.crew, *rule.other_crews) for n, _ in crew
    }
    for name, resource in shop.resources.items():
        if name not in used:
            continue
        if resource.downtime or resource.outages:
            yield HardRule(
                f"the downtime of {name}", _with("resources", name, downtime=(), outages=())
            )
        if resource.shifts is not None:
            yield HardRule(f"the shifts of {name}", _with("resources", name, shifts=None))
        if resource.batch_size:
            room = sum(mode.batch.load for mode in modes if mode.batch and mode.machine == name)
            text = f"the batch size of {name} ({format_number(resource.batch_size)})"
            yield HardRule(
                text, _with("resources", name, batch_size=max(room, resource.batch_size))
            )
            lots = (mode.batch for mode in modes if mode.batch and mode.machine == name)
            # With changeovers, the machine is set up for one family.
            if len({lot.family for lot in lots}) > 1 and name not in shop.changeover_machines:
                text = f"{name} taking only one family in a cycle"
                yield HardRule(text, partial(_with_one_family, name))
        plenty = resource.capacity * 2 * len(shop.operations)
        if name in shop.changeover_machines or resource.batch_size:
            plenty = resource.capacity if shop.rescheduling else len(shop.operations) + 1
        cycles = " cycle" + "s" * (resource.capacity > 1) if resource.batch_size else ""
        text = f"the capacity of {name} ({resource.capacity}{cycles})"
        yield HardRule(text, _with("resources", name, capacity=plenty))


def _of_operation(shop: Shop, operation: Operation) -> Iterator[HardRule]:
    key, modes = operation.key, operation.modes
    if operation.pin != Pin():
        yield HardRule(f"the pin of {key}", _with("operations", key, pin=Pin()))
    if operation.is_running:
        yield HardRule(f"{key} running already", _with("operations", key, is_running=False))
    if not all(mode.pausable for mode in modes):
        minutes = shop.clock.length(min(mode.minutes for mode in modes))
        yield HardRule(
            f"{key} ({minutes}) not being pausable", partial(_with_modes, key, pausable=True)
        )
    if holds := dict.fromkeys(mode.hold for mode in modes if mode.hold):
        held = " or ".join(hold.resource for hold in holds)
        text = f"{key} holding {held} until step {next(iter(holds)).until}"
        yield HardRule(text, partial(_with_modes, key, hold=None))
    for link in operation.after:
        if link.transfer and link.transfer.size > 1:
            text = f"the transfer quantity of {link.key} ({format_number(link.transfer.size)})"
            yield HardRule(text, partial(_with_small_lots, key, link))
        if link.key.job != key.job:
            lag = f" by {shop.clock.length(link.lag)}" if link.lag else ""
            yield HardRule(
                f"{key} following {link.key}{lag}", partial(_without, key, "after", link)
            )
    for time_lag in operation.lags:
        yield HardRule(_lag_text(shop, key, time_lag), partial(_without, key, "lags", time_lag))


def _lag_text(shop: Shop, key: OperationId, lag: TimeLag) -> str:
    length = shop.clock.length
    if lag.since == "end":
        return f"the maximum wait after {lag.key} ({length(lag.most or 0)})"
    limits = [
        f"{word} {length(n)}"
        for word, n in [("at least", lag.least), ("at most", lag.most)]
        if n is not None
    ]
    return f"the {lag.since}-{lag.until} lag from {lag.key} to {key} ({', '.join(limits)})"


def _stock_text(shop: Shop, item: str) -> str:
    receipts = sorted((r.available, r.quantity) for r in shop.stock if r.item == item)
    parts = [f"{format_number(sum(quantity for time, quantity in receipts if not time))} at first"]
    started = shop.rescheduling.started if shop.rescheduling else {}
    begun = (operation for key, operation in shop.operations.items() if key in started)
    if used := sum(m.uses for operation in begun for m in operation.materials if m.item == item):
        parts.append(f"{format_number(used)} used by work that has begun")
    later = [
        f"{format_number(n)} due in at {shop.clock.text(time)}" for time, n in receipts if time
    ]
    makers = [name for name, job in shop.jobs.items() if job.yields and job.product == item]
    makers += (
        key.job
        for key, operation in shop.operations.items()
        if any(material.yields and material.item == item for material in operation.materials)
    )
    later += (f"more made by order {name}" for name in dict.fromkeys(makers))
    return f"the stock of {item} ({', '.join([*parts, *later[:2], *['...'] * (len(later) > 2)])})"


def _with(table: str, name: object, **changes: Any) -> Callable[[Shop], Shop]:
    def change(shop: Shop) -> Shop:
        rows = getattr(shop, table)
        changed: Any = FrozenDict(rows | {name: rows[name]._replace(**changes)})
        return replace(shop, **{table: changed})

    return change


def _with_modes(key: OperationId, shop: Shop, **changes: Any) -> Shop:
    modes = dict.fromkeys(mode._replace(**changes) for mode in shop.operations[key].modes)
    shop, state = _with("operations", key, modes=tuple(modes))(shop), shop.rescheduling
    if state and key in state.started:
        work = state.started[key]
        started = {**state.started, key: work._replace(mode=work.mode._replace(**changes))}
        shop = replace(shop, rescheduling=replace(state, started=FrozenDict(started)))
    return shop


def _with_one_family(machine: str, shop: Shop) -> Shop:
    def merged(mode: Mode) -> Mode:
        if mode.batch is None or mode.machine != machine:
            return mode
        return mode._replace(batch=mode.batch._replace(family=machine))

    operations = {
        key: operation._replace(modes=tuple(map(merged, operation.modes)))
        for key, operation in shop.operations.items()
    }
    return replace(shop, operations=FrozenDict(operations))


def _with_small_lots(key: OperationId, link: Precedence, shop: Shop) -> Shop:
    assert link.transfer is not None
    size = min(link.transfer.size, -(-link.transfer.pieces // _MOST_LOTS))
    small = link._replace(transfer=link.transfer._replace(size=size))
    after = tuple(small if other == link else other for other in shop.operations[key].after)
    return _with("operations", key, after=after)(shop)


def _without(key: OperationId, field: str, member: object, shop: Shop) -> Shop:
    others = tuple(other for other in getattr(shop.operations[key], field) if other != member)
    return _with("operations", key, **{field: others})(shop)


def _without_item(item: str, shop: Shop) -> Shop:
    operations = {
        key: operation._replace(
            materials=tuple(m for m in operation.materials if m.item != item),
            modes=tuple(
                mode._replace(materials=tuple(m for m in mode.materials if m[0] != item))
                for mode in operation.modes
            ),
        )
        for key, operation in shop.operations.items()
    }
    return replace(shop, operations=FrozenDict(operations))


def _thawed(shop: Shop) -> Shop:
    assert shop.rescheduling is not None
    return replace(shop, rescheduling=replace(shop.rescheduling, frozen=frozenset()))
