"""Writes a large plant with shifts, progress and materials, as a folder of CSV files.

python -m benchmarks.generated_plant FOLDER [ORDERS]
"""

from __future__ import annotations

import csv
import sys
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

START = date(2027, 1, 4)
_CENTRES, _MACHINES_PER_CENTRE, _FITTERS = 10, 4, 24
_PRODUCTS, _PARTS, _ITEMS = 120, 20, 30
_ORDERS_PER_WEEK = 260

Tables = dict[str, list[dict[str, Any]]]


def plant(orders: int = 600, seed: int = 0) -> Tables:
    """600 orders have about 4,000 steps left. More orders keep the same plant busy for longer."""
    random, weeks = Random(seed), orders / _ORDERS_PER_WEEK
    routings = {f"P{n:03}": _routing(random, f"P{n:03}") for n in range(_PRODUCTS)}
    parts, goods = list(routings)[:_PARTS], list(routings)[_PARTS:]
    materials = [
        {"product": product, "step": 10, "item": f"raw {random.randrange(_ITEMS)}", "uses": 1}
        for product in routings
    ]
    materials += (
        {"product": product, "step": 40, "item": random.choice(parts), "uses": 1}
        for product in goods[::4]
    )
    book: list[dict[str, Any]] = [
        {
            "order": f"WO-{number + 1:05}",
            "product": random.choice(parts if number % 6 == 0 else goods),
            "quantity": random.choice([10, 20, 25, 40, 50]),
            "due": START
            + timedelta(days=1 + int(7 * weeks * number / orders) + random.randrange(4)),
            "weight": random.choice([1, 1, 1, 3]),
        }
        for number in range(orders)
    ]
    return {
        "settings": [
            {"setting": "version", "value": 2},
            {"setting": "start", "value": f"{START} 06:00"},
            {"setting": "objective", "value": "tardiness"},
        ],
        "orders": book,
        "routings": [row for rows in routings.values() for row in rows],
        "materials": materials,
        "stock": _stock(book, materials, weeks),
        "progress": _progress(book, routings),
        **_resources(),
    }


def write(tables: Tables, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
    return folder


def _routing(random: Random, product: str) -> list[dict[str, Any]]:
    centres = sorted(random.sample(range(_CENTRES), random.choice([6, 6, 7, 7, 8])))
    return [
        {
            "product": product,
            "step": 10 * number,
            "machine": f"centre {centre}",
            "setup_minutes": random.choice([10, 15, 30]),
            "minutes_per_unit": random.choice([1, 2, 2.5, 3, 4, 6]),
            "crew": "fitter" if centre % 2 else None,
        }
        for number, centre in enumerate(centres, 1)
    ]


def _resources() -> Tables:
    machines: list[dict[str, Any]] = [
        {
            "resource": f"M{centre}-{number}",
            "calendar": "two shifts",
            "groups": f"centre {centre}",
            "efficiency": 0.8 if number == 0 else 1,
        }
        for centre in range(_CENTRES)
        for number in range(_MACHINES_PER_CENTRE)
    ]
    early = {"calendar": "two shifts", "days": "Mon-Fri", "from": "06:00", "to": "14:00"}
    late = early | {"from": "14:00", "to": "22:00"}
    overtime = early | {"days": START + timedelta(days=5)}
    fitters = {"calendar": "fitters"}
    return {
        "resources": [*machines, {"resource": "fitter", "capacity": _FITTERS, **fitters}],
        "shifts": [early, late, overtime, early | fitters, late | fitters | {"capacity": 14}],
    }


def _stock(
    book: list[dict[str, Any]], materials: list[dict[str, Any]], weeks: float
) -> list[dict[str, Any]]:
    """What the orders need and do not make comes in equal weekly deliveries."""
    items: dict[str, list[str]] = {}
    for row in materials:
        items.setdefault(row["product"], []).append(row["item"])
    needed = dict.fromkeys((row["item"] for row in materials), 0)
    for order in book:
        for item in items[order["product"]]:
            needed[item] += order["quantity"]
    for order in book[30:]:
        if order["product"] in needed:
            needed[order["product"]] -= order["quantity"] // 2
    deliveries = max(1, int(weeks) - 1)
    return [
        {
            "item": item,
            "quantity": max(amount, 0) // deliveries + 60,
            "available": START + timedelta(weeks=week),
        }
        for item, amount in needed.items()
        for week in range(deliveries)
    ]


def _progress(
    book: list[dict[str, Any]], routings: dict[str, list[dict[str, Any]]]
) -> list[dict[str, Any]]:
    rows, busy = [], set[str]()
    for number, order in enumerate(book[:30]):
        steps = routings[order["product"]][: 2 + number % 3]
        done = {"order": order["order"], "quantity_done": order["quantity"]}
        rows += [done | {"step": row["step"]} for row in steps]
        machine = f"M{steps[-1]['machine'].split()[1]}-{number % _MACHINES_PER_CENTRE}"
        rows[-1]["quantity_done"] //= 2
        if machine not in busy:
            rows[-1] |= {"status": "running", "machine": machine}
        busy.add(machine)
    return rows


if __name__ == "__main__":
    write(plant(*map(int, sys.argv[2:3])), Path(sys.argv[1]))
