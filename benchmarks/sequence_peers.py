"""Solves a round of vans or a queue with a model written for it, and prints the cost.

python -m benchmarks.sequence_peers didppy|PyVRP FOLDER SECONDS THREADS

didppy's model of a round has dominance on time, load and vans, and a bound from the shortest way to
each open customer. That of a queue has neither.
"""

from __future__ import annotations

import csv
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

_TENTHS = 10


class Round(NamedTuple):
    """The data of a round, with the depot first, and times and distances in tenths."""

    km: list[list[int]]
    demand: list[int]
    opens: list[int]
    closes: list[int]
    service: list[int]
    vans: int
    payload: int


def _columns(path: Path, *names: str) -> list[list[int]]:
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [[int(row[name]) for row in rows] for name in names]


def read_round(folder: Path) -> Round:
    with (folder / "km.csv").open(newline="") as file:
        _, *rows = csv.reader(file)
    km = [[round(float(cell) * _TENTHS) for cell in row[1:]] for row in rows]
    demand, *times = _columns(folder / "places.csv", "demand", "opens", "closes", "service")
    opens, closes, service = ([time * _TENTHS for time in column] for column in times)
    given = dict(re.findall(r"(vans_left|payload): (\d+)", (folder / "domain.yaml").read_text()))
    return Round(km, demand, opens, closes, service, int(given["vans_left"]), int(given["payload"]))


def didppy_round(data: Round) -> Any:
    import didppy as dp

    model, count = dp.Model(), len(data.km)
    place = model.add_object_type(number=count)
    left = model.add_set_var(object_type=place, target=list(range(1, count)))
    at = model.add_element_var(object_type=place, target=0)
    clock, load, used = (model.add_int_resource_var(n, less_is_better=True) for n in (0, 0, 1))
    km = model.add_int_table(data.km)
    for to in range(1, count):
        ways = [
            (clock + km[at, to], km[at, to], load + data.demand[to], 0),
            (
                dp.IntExpr(data.km[0][to]),
                km[at, 0] + data.km[0][to],
                dp.IntExpr(data.demand[to]),
                1,
            ),
        ]
        for arrival, cost, carried, vans in ways:
            done = dp.max(arrival, data.opens[to]) + data.service[to]
            conditions = [left.contains(to), arrival <= data.closes[to], carried <= data.payload]
            conditions += [done + data.km[to][0] <= data.closes[0], used + vans <= data.vans]
            effects = [(left, left.remove(to)), (at, to), (clock, done), (load, carried)]
            effects.append((used, used + vans))
            total = cost + dp.IntExpr.state_cost()
            model.add_transition(dp.Transition(f"{to} {vans}", total, conditions, effects))
    model.add_base_case([left.is_empty()], cost=km[at, 0])
    ways_in = [min(row[to] for a, row in enumerate(data.km) if a != to) for to in range(count)]
    model.add_dual_bound(model.add_int_table(ways_in)[left])
    demand = model.add_int_table(data.demand)
    model.add_state_constr((data.vans - used + 1) * data.payload >= load + demand[left])
    return model


def didppy_queue(folder: Path) -> Any:
    import didppy as dp

    minutes, weights, dues = _columns(folder / "jobs.csv", "minutes", "weight", "due")
    model = dp.Model()
    done = model.add_set_var(object_type=model.add_object_type(number=len(minutes)), target=[])
    clock = model.add_int_table(minutes)[done]
    for job, (length, weight, due) in enumerate(zip(minutes, weights, dues, strict=True)):
        cost = weight * dp.max(0, clock + length - due) + dp.IntExpr.state_cost()
        effects = [(done, done.add(job))]
        model.add_transition(dp.Transition(str(job), cost, [~done.contains(job)], effects))
    model.add_base_case([done.len() == len(minutes)])
    model.add_dual_bound(0)
    return model


def by_didppy(folder: Path, seconds: float, threads: int) -> float | None:
    import didppy as dp

    is_round = (folder / "km.csv").exists()
    model = didppy_round(read_round(folder)) if is_round else didppy_queue(folder)
    cost = dp.CABS(model, time_limit=seconds, quiet=True, threads=threads).search().cost
    return None if cost is None else float(cost / (_TENTHS if is_round else 1))


def by_pyvrp(folder: Path, seconds: float) -> float | None:
    import numpy as np
    import pyvrp
    from pyvrp.stop import MaxRuntime

    data = read_round(folder)
    clients = [
        pyvrp.Client(
            location=n,
            delivery=[data.demand[n]],
            service_duration=data.service[n],
            tw_early=data.opens[n],
            tw_late=data.closes[n],
        )
        for n in range(1, len(data.km))
    ]
    problem = pyvrp.ProblemData(
        locations=[pyvrp.Location(0, 0) for _ in data.km],
        clients=clients,
        depots=[pyvrp.Depot(location=0)],
        vehicle_types=[pyvrp.VehicleType(data.vans, [data.payload], tw_late=data.closes[0])],
        distance_matrices=[np.array(data.km)],
        duration_matrices=[np.array(data.km)],
    )
    result = pyvrp.solve(problem, MaxRuntime(seconds), display=False)
    return float(result.cost() / _TENTHS) if result.is_feasible() else None


if __name__ == "__main__":
    peer, where, limit, count = sys.argv[1:]
    setting = Path(where), float(limit)
    print((by_pyvrp(*setting) if peer == "PyVRP" else by_didppy(*setting, int(count))) or "")
