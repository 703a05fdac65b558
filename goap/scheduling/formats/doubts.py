"""Notes on what a shop's tables say that has no effect, or looks unintended."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Set

from goap.io.notes import listed, note
from goap.scheduling.formats.records import Tables
from goap.scheduling.formats.resources import Resources
from goap.scheduling.formats.routings import Routings
from goap.scheduling.formats.settings import read_version
from goap.scheduling.model.shop import Operation, OperationId, Shop


def note_doubts(shop: Shop, tables: Tables, routings: Routings, resources: Resources) -> None:
    for doubt in (*_of_the_objective(shop), *_of_times(shop, tables), *_of_set_ups(shop, routings)):
        note(doubt)
    same = [rule.before for rule in shop.changeovers if rule.before == rule.after and rule.minutes]
    if (same := [n for n in same if n in routings.products.known]) and read_version(tables) == 1:
        note(
            "a changeover from a product to itself now applies between its lots, though format "
            f"version 1 ignored it: {listed(same)}; set `version` to 2 to confirm it"
        )
    if idle := [
        n for n, e in resources.efficiency.items() if e != 1 and n not in routings.machines
    ]:
        note(f"`efficiency` is ignored for these, which are no step's machine: {listed(idle)}")


def note_dropped_waits(
    stated: Mapping[OperationId, Operation],
    left: Mapping[OperationId, Operation],
    done: Set[OperationId],
) -> None:
    """Of the rules that `progress` sets aside, those which might still have held a step back."""
    untimed, overtaken = [], []
    for key, operation in stated.items():
        has_begun = key in done or operation.is_running
        if has_begun and any(a.key.job != key.job and a.key not in done for a in operation.after):
            overtaken.append(str(key))
        if not has_begun and (
            len(left[key].lags) < len(operation.lags)
            or any(
                earlier in done and (lag or any(mode.wait for mode in stated[earlier].modes))
                for earlier, lag, _ in operation.after
            )
        ):
            untimed.append(str(key))
    if untimed:
        note(
            "`progress` has no times, so these are free of the waits and lags that count from "
            f"work which has begun: {listed(untimed)}"
        )
    if overtaken:
        note(f"these have begun, so they wait for no other order any more: {listed(overtaken)}")


def _of_the_objective(shop: Shop) -> Iterator[str]:
    counted = {measure for rank in shop.objective for measure, weight in rank.items() if weight}
    has_due = any(job.due is not None for job in shop.jobs.values())
    counts_lateness = bool(counted & {"tardiness", "late_orders"})
    if counts_lateness and not has_due:
        yield "the objective counts lateness, but no order has a `due`"
    if "earliness" in counted and not has_due:
        yield "the objective counts earliness, but no order has a `due`"
    if "earliness" not in counted and any(job.early_weight != 1 for job in shop.jobs.values()):
        yield "the objective ignores the orders' `early_weight`, which only `earliness` counts"
    if has_due and not counts_lateness and "earliness" not in counted:
        yield (
            "the objective ignores the `due` dates; to count them, "
            "name `tardiness` or `late_orders` in the setting `objective`"
        )
    weighted = [job for job in shop.jobs.values() if job.weight != 1]
    if weighted and "tardiness" not in counted:
        yield "the objective ignores the orders' `weight`, which only `tardiness` counts"
    elif has_due and (names := [job.name for job in weighted if job.due is None]):
        yield f"the `weight` of these orders is ignored, since they have no `due`: {listed(names)}"
    if "changeover_time" in counted and not shop.changeovers:
        yield "the objective counts `changeover_time`, but there are no changeovers"


def _of_times(shop: Shop, tables: Tables) -> Iterator[str]:
    for column in "due", "deadline":
        texts = [record.text(column) for record in tables["orders"] if column in record]
        if texts and all(re.search(r"(?:[ T]00:00(:00)?|T(00)+)$", text) for text in texts):
            yield f"every `{column}` is at 00:00, the start of its day; a bare date is the end"
    names = [
        name
        for name, resource in shop.resources.items()
        if any(end <= max(start, 0) for start, end, *_ in (*resource.downtime, *resource.outages))
    ]
    if names:
        yield f"downtime that has no length, or is over by `start`, is ignored: {listed(names)}"


def _of_set_ups(shop: Shop, routings: Routings) -> Iterator[str]:
    rules, made = shop.changeovers, {*routings.products.known, *routings.families.known}
    set_ups = {name: r.set_up_for for name, r in shop.resources.items() if r.set_up_for}
    former = set(set_ups.values())
    names = [rule.before for rule in rules if rule.before not in former]
    names += [rule.after for rule in rules]
    if unknown := [name for name in names if name and name not in made]:
        yield f"changeovers name these, which are not products of the shop: {listed(unknown)}"
    machines = {rule.machine for rule in rules}
    if idle := sorted(name for name in machines - shop.changeover_machines if name):
        yield f"these have changeovers, but are the machine of no order's step: {listed(idle)}"
    if plain := [name for name in set_ups if machines.isdisjoint([name, None])]:
        yield f"`set_up_for` is ignored for these, which have no changeovers: {listed(plain)}"
    known = {*made, *(rule.before for rule in rules)}
    if unknown := [p for name, p in set_ups.items() if p not in known and name not in plain]:
        yield f"`set_up_for` names these, which no routing or changeover has: {listed(unknown)}"
