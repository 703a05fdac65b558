"""The canonical form of a shop, which its digest is taken of. It is a stored format."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from goap.scheduling.model.shop import (
    Changeover,
    Job,
    Mode,
    Operation,
    Pin,
    Precedence,
    Resource,
    Shift,
    Shop,
)


def parts(shop: Shop) -> Iterator[tuple[str, str, object]]:
    whole: dict[str, Any] = canonical(shop)
    routings, precedences = (defaultdict[str, list[object]](list) for _ in range(2))
    for key, operation in sorted(shop.operations.items()):
        own = [arc for arc in operation.after if arc.key.job == key.job]
        routings[key.job].append(_operation(operation._replace(after=tuple(own))))
        others = sorted({*operation.after} - {*own})
        precedences[key.job] += ([key, _whole(arc)] for arc in others)
    for name, job in whole["jobs"].items():
        yield "order", name, [job, routings[name]]
        if precedences[name]:
            yield "the precedence of order", name, precedences[name]
    yield from (("resource", name, part) for name, part in whole["resources"].items())
    yield "the start", "", whole["clock"]
    yield "the table of changeovers", "", whole["changeovers"]
    yield "the objective", "", whole["objective"]
    if shop.stock:
        yield "the table of stock", "", whole["stock"]


_RELEASED: dict[type, tuple[str, ...]] = {
    Resource: ("name", "capacity", "shifts", "downtime", "set_up_for"),
    Job: ("name", "product", "quantity", "release", "due", "deadline", "weight"),
    Operation: ("key", "modes", "after", "pin"),
    Mode: ("machine", "minutes", "crew", "wait", "pausable"),
    Precedence: ("key", "lag"),
    Pin: ("machine", "start"),
    Changeover: ("machine", "before", "after", "minutes", "crew"),
    Shift: ("weekday", "start", "end"),
}
"""The fields of format version 1. Any other counts by its name, where it is not at its default."""


def canonical(shop: Shop) -> dict[str, object]:
    start = shop.clock.start
    return {
        "clock": [start and start.isoformat(), str(shop.clock.zone)],
        "resources": {name: _resource(resource) for name, resource in shop.resources.items()},
        "jobs": {
            name: [job.product, job.release, job.due, job.deadline, str(job.weight), *_newer(job)]
            for name, job in shop.jobs.items()
        },
        "operations": sorted(map(_operation, shop.operations.values())),
        "changeovers": sorted(json.dumps(_whole(rule)) for rule in shop.changeovers),
        "objective": [{name: str(w) for name, w in level.items()} for level in shop.objective],
        **({"stock": sorted(map(str, shop.stock))} if shop.stock else {}),
    }


def _resource(resource: Resource) -> list[object]:
    shifts = None if resource.shifts is None else list(map(_whole, resource.shifts))
    downtime = sorted(resource.downtime)
    return [resource.capacity, shifts, downtime, resource.set_up_for, *_newer(resource)]


def _operation(operation: Operation) -> str:
    modes = sorted(json.dumps(_whole(mode)) for mode in operation.modes)
    after = list(
        map(_whole, sorted(operation.after, key=lambda arc: (*arc[:2], str(arc.transfer))))
    )
    return json.dumps([operation.key, modes, after, _whole(operation.pin), *_newer(operation)])


def _whole(record: Any) -> list[object]:
    return [*(getattr(record, name) for name in _RELEASED[type(record)]), *_newer(record)]


def _newer(record: Any) -> list[object]:
    released, defaults = _RELEASED[type(record)], record._field_defaults
    if len(record) == len(released):
        return []
    fields = {name: value for name, value in record._asdict().items() if name not in released}
    given = {name: str(value) for name, value in sorted(fields.items()) if value != defaults[name]}
    return [given] if given else []
