"""`promise`, `compare` and `bottlenecks`: reads their arguments, and hands them on."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, SupportsFloat

from goap.api.loading import load
from goap.api.rescheduling import as_shop
from goap.api.verifying import as_plan
from goap.core.deadlines import Deadline
from goap.core.errors import InputError
from goap.core.options import Options
from goap.core.result import Result
from goap.io.notes import collecting_notes, note
from goap.io.text import PathLike, is_folder
from goap.scheduling.formats.additions import read_addition, with_new_order, with_rows
from goap.scheduling.formats.schedules import read_time
from goap.scheduling.model.shop import Shop
from goap.scheduling.questions import comparing
from goap.scheduling.questions.answers import Bottlenecks, Comparison, Promise
from goap.scheduling.questions.bottlenecks import find_bottlenecks
from goap.scheduling.questions.promising import find_promise
from goap.scheduling.solving.warm_starts import Previous, read_previous

_TABLE_FILES = ".yaml", ".yml", ".json", ".xlsx", ".xlsm"


def promise(
    shop: Shop,
    product: str | int,
    quantity: SupportsFloat = 1,
    *,
    by: str | int | date | datetime | None = None,
    order: str | int | None = None,
    previous: Iterable[Any] | Result | PathLike | None = None,
    now: str | int | date | datetime | None = None,
    time_limit: float | None = 5,
    threads: int | None = None,
    seed: int = 0,
) -> Promise:
    """Find the earliest finish of a new order that makes no other late, nor a late one later.

    Args:
        product: Any that has a routing, whether or not it is on order.
        by: A wanted date. If it is earlier, the answer says what it costs which orders.
        order: The new order's name; by default `new`.
        previous: The schedule that people work to. Without it, one is made first.
        now: With `previous`: work before this has happened as planned.
        time_limit: Seconds for all of it, or `None` for no limit.
    """
    deadline, options = Deadline(time_limit), _options(threads, seed)
    larger, name = with_new_order(as_shop(shop), order, product, quantity)
    wanted = read_time(shop, "by", by, "by")
    earlier = _previous(shop, previous, now)
    return find_promise(shop, larger, name, wanted, earlier, deadline, options)


def compare(
    scenarios: Mapping[str, Any] | Iterable[Any],
    *,
    previous: Iterable[Any] | Result | PathLike | None = None,
    now: str | int | date | datetime | None = None,
    time_limit: float | None = 10,
    threads: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Solve two or more scenarios, and say how each differs from the first.

    Args:
        scenarios: By name, or in a list. Each is a shop or its path. After the first, one may
            also be rows to add to the first: a dict of tables, such as `{"shifts": [row]}`, or
            the path of tables that lack `orders` or `routings`.
        previous: A schedule of the first to start from. Its marked steps are pinned in all.
        now: With `previous`: work before this has happened as planned.
        time_limit: Seconds for all of them, or `None` for no limit.
    """
    deadline, options = Deadline(time_limit), _options(threads, seed)
    if isinstance(scenarios, Mapping):
        given = [(str(name), scenario) for name, scenario in scenarios.items()]
    elif isinstance(scenarios, Iterable) and not isinstance(scenarios, str):
        given = [(name_of(scenario), scenario) for scenario in scenarios]
    else:
        raise InputError("expected the scenarios in a list, or in a dict by their names")
    if len(given) < 2:
        raise InputError("a comparison needs a base and at least one more scenario")
    shops: dict[str, Shop] = {}
    for number, (name, scenario) in enumerate(given, 1):
        while name in shops:
            name = f"{name} {number}"
        shops[name] = read_scenario(name, scenario, next(iter(shops.values()), None))
    earlier = _previous(next(iter(shops.values())), previous, now)
    return comparing.compare(shops, earlier, deadline, options)


def bottlenecks(
    shop: Shop,
    *,
    previous: Iterable[Any] | Result | PathLike | None = None,
    now: str | int | date | datetime | None = None,
    time_limit: float | None = 10,
    threads: int | None = None,
    seed: int = 0,
) -> Bottlenecks:
    """Find what one more unit or shift of a resource, or more of an item, would gain.

    Args:
        previous: A schedule to start from. Its marked steps stay pinned.
        now: With `previous`: work before this has happened as planned.
        time_limit: Seconds for all the solves, or `None` for no limit.
    """
    deadline, options = Deadline(time_limit), _options(threads, seed)
    return find_bottlenecks(shop, _previous(as_shop(shop), previous, now), deadline, options)


def name_of(scenario: object) -> str:
    if isinstance(scenario, str | os.PathLike):
        return Path(os.path.abspath(scenario)).stem  # noqa: PTH100
    return str(getattr(scenario, "name", "scenario"))


def read_scenario(name: str, given: Any, base: Shop | None, *, adds: bool = False) -> Shop:
    """With `adds`, tables are added to the base even if they could be a whole shop."""
    is_path = isinstance(given, str | os.PathLike)
    if not is_path and not isinstance(given, Mapping):
        return as_shop(given)
    has_tables = not is_path or is_folder(given) or str(given).lower().endswith(_TABLE_FILES)
    if base is None and not is_path:
        raise InputError(f"the first scenario, {name}, must be a whole shop")
    try:
        with collecting_notes() as notes:
            tables = read_addition(given) if base and (has_tables or adds) else None
        is_whole = is_path and not adds and (tables is None or {"orders", "routings"} <= {*tables})
        if base is None or tables is None or is_whole:
            shop, notes = as_shop(load(given)), []
        else:
            shop = replace(with_rows(base, tables), name=name)
    except InputError as error:
        raise InputError(f"in the scenario {name}: {error.reason}", error.place) from None
    for text in (*notes, *shop.notes):
        if base is None or text not in base.notes:
            note(f"in the scenario {name}: {text}")
    return shop


def _options(threads: int | None, seed: int) -> Options:
    return Options("auto", None, threads=threads, seed=seed)


def _previous(shop: Shop, previous: Any, now: object) -> Previous:
    if now is not None and previous is None:
        raise InputError(
            "`now` needs the `previous` schedule, which says what has happened by then"
        )
    return read_previous(shop, as_plan(previous), read_time(shop, "now", now, "from"))
