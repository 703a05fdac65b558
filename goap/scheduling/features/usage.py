"""The features that a shop uses.

They are read off the model's fields, so that none can be forgotten: a field that `FIELDS` does not
list is a feature under its own name wherever it is not at its default, and nothing declares that.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator
from functools import cache
from operator import attrgetter, countOf
from typing import Any, Literal, TypeAlias

from goap.scheduling.model.shop import Measure, Shop

Feature: TypeAlias = Literal[
    "precedences",
    "lags",
    "time lags",
    "transfer lots",
    "waits",
    "releases",
    "deadlines",
    "alternatives",
    "pools",
    "crews",
    "shifts",
    "dated shifts",
    "calendars that end",
    "downtime",
    "varying capacity",
    "holds",
    "batches",
    "stock",
    "running steps",
    "work that may not pause",
    "changeovers",
    "changeovers that need a crew",
    "changeovers with a choice of crew",
    "changeovers between equal lots",
    "families",
    "pinned machines",
    "pinned starts",
    "objective levels",
    "rescheduling",
    Measure,
]

FIELDS: dict[str, tuple[str, dict[str, Feature]]] = {
    "Shop": (
        "name resources jobs operations clock date_order objective notes origin amendment "
        "passed_over states_progress details tables is_numbered",
        {"changeovers": "changeovers", "stock": "stock", "rescheduling": "rescheduling"},
    ),
    "Resource": (
        # The last two count only through the modes on it.
        "name batch_size families",
        {
            "capacity": "pools",
            "shifts": "shifts",
            "downtime": "downtime",
            "set_up_for": "changeovers",
            "outages": "varying capacity",
        },
    ),
    "Shift": ("weekday start end", {"capacity": "varying capacity", "day": "dated shifts"}),
    # A due date and a weight count only through a measure.
    "Job": (
        "name product quantity due weight early_weight",
        {"release": "releases", "deadline": "deadlines", "yields": "stock"},
    ),
    "Operation": (
        "key modes pin pieces_done",
        {
            "after": "precedences",
            "lags": "time lags",
            "materials": "stock",
            "is_running": "running steps",
        },
    ),
    "Mode": (
        "machine minutes pace",
        {
            "crew": "crews",
            "wait": "waits",
            "pausable": "work that may not pause",
            "family": "families",
            "batch": "batches",
            "hold": "holds",
            "held_by": "holds",
            "materials": "stock",
        },
    ),
    "Precedence": ("key", {"lag": "lags", "transfer": "transfer lots"}),
    "Pin": ("", {"machine": "pinned machines", "start": "pinned starts"}),
    "Changeover": (
        "machine before after minutes",
        {
            "crew": "changeovers that need a crew",
            "other_crews": "changeovers with a choice of crew",
            "families": "families",
        },
    ),
    "ReschedulingState": (
        "now started set_ups planned frozen promised move_cost counts_gains added",
        {},
    ),
    "StartedOperation": ("slot mode remaining lots_done", {}),
    "SetUp": ("current unfinished started is_used", {}),
    # Each of these is itself the value of a field that has a feature.
    "Outage": ("start end amount", {}),
    "Hold": ("resource until", {}),
    "BatchLot": ("family load", {}),
    "Pace": ("lead per_piece", {}),
    "Transfer": ("size pieces in_hand", {}),
    "TimeLag": ("key since until least most", {}),
    "Material": ("item uses yields", {}),
    "Receipt": ("item quantity available", {}),
}
"""For each record: its plain fields, which every engine handles, and those that use a feature
when they are not at their default."""


def features_of(shop: Shop) -> frozenset[str]:
    used = {feature for records in _records(shop) for feature in _features_of_fields(records)}
    used.update(name for level in shop.objective for name, weight in level.items() if weight)
    operations = shop.operations.values()
    by_value: dict[Feature, bool] = {
        # Units that each have a set-up of their own are alternatives too.
        "alternatives": any(len(operation.modes) > 1 for operation in operations)
        or any(len(shop.units(machine)) > 1 for machine in shop.changeover_machines),
        "changeovers between equal lots": any(
            rule.before is not None and rule.before == rule.after for rule in shop.changeovers
        ),
        "objective levels": len(shop.objective) > 1,
    }
    return frozenset(used.union(feature for feature, is_used in by_value.items() if is_used))


def _records(shop: Shop) -> Iterator[Collection[Any]]:
    """All the records of each kind."""
    operations, resources = shop.operations.values(), shop.resources.values()
    yield from ([shop], resources, shop.jobs.values(), operations, shop.changeovers)
    yield [shift for resource in resources for shift in resource.shifts or ()]
    modes = [mode for operation in operations for mode in operation.modes]
    # One that has started and is over still counts while it holds a resource.
    started = shop.rescheduling.started.values() if shop.rescheduling else ()
    modes += [work.mode for work in started if work.mode.hold]
    arcs = [arc for operation in operations for arc in operation.after]
    yield from (modes, arcs, [operation.pin for operation in operations], shop.stock)
    yield [outage for resource in resources for outage in resource.outages]
    for name in "hold", "batch", "pace":
        yield list(filter(None, map(attrgetter(name), modes)))
    yield [arc.transfer for arc in arcs if arc.transfer]
    yield [lag for operation in operations for lag in operation.lags]
    yield [material for operation in operations for material in operation.materials]
    if state := shop.rescheduling:
        yield from ([state], state.started.values(), state.set_ups.values())


def _features_of_fields(records: Collection[Any]) -> Iterator[str]:
    for kind in set(map(type, records)):
        for name, default, feature in _telling_fields(kind):
            if countOf(map(attrgetter(name), records), default) < len(records):
                yield feature


@cache
def _telling_fields(kind: type) -> list[tuple[str, object, str]]:
    """Each field that is not plain, with its default and its feature."""
    plain, features = FIELDS.get(kind.__name__, ("", {}))
    return [
        (name, default, features.get(name, f"{kind.__name__}.{name}"))
        for name, default in defaults_of(kind).items()
        if name not in plain.split()
    ]


def defaults_of(kind: Any) -> dict[str, object]:
    """By field. One that has no plain default gets a value that equals no other."""
    if dataclasses.is_dataclass(kind):
        return {field.name: field.default for field in dataclasses.fields(kind)}
    return dict.fromkeys(kind._fields, dataclasses.MISSING) | dict(kind._field_defaults)
