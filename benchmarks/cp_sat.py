"""CP-SAT on the plain interval model of a benchmark shop, as its users would write it."""

from __future__ import annotations

import json
import sys
from typing import Any

from ortools.sat.python import cp_model

import goap


def solve(shop: goap.Shop, seconds: float, workers: int) -> dict[str, Any]:
    model: Any = cp_model.CpModel()
    horizon = sum(max(o.minutes for o in op.modes) for op in shop.operations.values())
    makespan, ends = model.new_int_var(0, horizon, ""), dict[Any, Any]()
    uses: dict[str, list[tuple[Any, int]]] = {name: [] for name in shop.resources}
    for key, operation in shop.operations.items():
        start, ends[key] = model.new_int_var(0, horizon, ""), model.new_int_var(0, horizon, "")
        chosen = [model.new_bool_var("") for _ in operation.modes]
        model.add_exactly_one(chosen)
        for mode, is_chosen in zip(operation.modes, chosen, strict=True):
            interval = model.new_optional_interval_var(
                start, mode.minutes, ends[key], is_chosen, ""
            )
            for name, amount in [(mode.machine, 1)] if mode.machine else mode.crew:
                uses[name].append((interval, amount))
        for link in operation.after:
            model.add(start >= ends[link.key])
    waited_for = {link.key for operation in shop.operations.values() for link in operation.after}
    model.add_max_equality(makespan, [end for key, end in ends.items() if key not in waited_for])
    for name, its in uses.items():
        intervals, amounts = [use[0] for use in its], [use[1] for use in its]
        if shop.resources[name].capacity == 1:
            model.add_no_overlap(intervals)
        else:
            model.add_cumulative(intervals, amounts, shop.resources[name].capacity)
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, workers
    status = solver.solve(model)
    cost = solver.value(makespan) if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None
    return {"cost": cost, "status": "optimal" if status == cp_model.OPTIMAL else "other"}


if __name__ == "__main__":
    shop = goap.load(sys.argv[1])
    assert isinstance(shop, goap.Shop)
    print(json.dumps(solve(shop, float(sys.argv[2]), int(sys.argv[3]))))
