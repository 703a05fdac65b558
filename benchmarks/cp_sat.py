"""CP-SAT on the plain interval model of a benchmark shop, as its users would write it.

    python -m benchmarks.cp_sat SHOP SECONDS WORKERS

It reads the shop's own records, uses nothing of goap's encoder or searches, and has no hint.
"""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from typing import Any, NamedTuple

from ortools.sat.python import cp_model

import goap
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import Mode, OperationId

MODELLED = {
    *("precedences", "lags", "time lags", "releases", "deadlines", "alternatives", "pools"),
    *("crews", "changeovers", "stock", "work that may not pause"),
    *("makespan", "tardiness", "flow_time", "earliness"),
}


class Use(NamedTuple):
    """An operation's claim on a resource, if its mode is chosen."""

    key: OperationId
    is_chosen: Any
    interval: Any
    amount: int


def unmodelled(shop: goap.Shop) -> list[str]:
    modes = [mode for operation in shop.operations.values() for mode in operation.modes]
    materials = [m for operation in shop.operations.values() for m in operation.materials]
    numbers = [
        *shop.objective[0].values(),
        *(n for job in shop.jobs.values() for n in (job.weight, job.early_weight, job.yields)),
        *(n for material in materials for n in (material.uses, material.yields)),
        *(receipt.quantity for receipt in shop.stock),
    ]
    others = {
        "fractions": any(number.denominator != 1 for number in numbers),
        "materials by mode": any(mode.materials for mode in modes),
        "changeovers in a pool": any(len(shop.units(m)) > 1 for m in shop.changeover_machines),
    }
    return sorted(features_of(shop) - MODELLED) + [name for name in others if others[name]]


class PlainModel:
    """A start and an end for each operation, and an optional interval for each of its modes."""

    def __init__(self, shop: goap.Shop) -> None:
        if lacking := unmodelled(shop):
            raise ValueError(f"the plain model has no {' or '.join(lacking)}")
        self.shop, self.horizon = shop, _horizon(shop)
        self.model: Any = cp_model.CpModel()
        self._makespan = self._time()
        self.starts: dict[OperationId, Any] = {}
        self.ends: dict[OperationId, Any] = {}
        self.modes: list[tuple[OperationId, Mode, Any]] = []
        self._uses: dict[str, list[Use]] = {name: [] for name in shop.resources}
        self._add_operations()
        self._add_lags()
        waited_for = {
            link.key
            for key, operation in shop.operations.items()
            for link in operation.after
            if link.key.job == key.job
        }
        self._lasts: dict[str, list[Any]] = defaultdict(list)
        for key in (key for key in shop.operations if key not in waited_for):
            self._lasts[key.job].append(self.ends[key])
        self.cost = sum(int(w) * self._measure(name) for name, w in shop.objective[0].items() if w)
        self._add_resources()
        self._add_stock()
        self.model.minimize(self.cost)

    def _time(self) -> Any:
        return self.model.new_int_var(0, self.horizon, "")

    def _add_operations(self) -> None:
        model = self.model
        for key, operation in self.shop.operations.items():
            start, end = self.starts[key], self.ends[key] = self._time(), self._time()
            chosen = [model.new_bool_var("") for _ in operation.modes]
            model.add_exactly_one(chosen)
            for mode, is_chosen in zip(operation.modes, chosen, strict=True):
                self.modes.append((key, mode, is_chosen))
                interval = model.new_optional_interval_var(start, mode.minutes, end, is_chosen, "")
                for name, amount in mode.needs if mode.minutes else ():
                    self._uses[name].append(Use(key, is_chosen, interval, amount))
            for link in operation.after:
                model.add(start >= self.ends[link.key] + link.lag)
            job = self.shop.jobs[key.job]
            if job.release:
                model.add(start >= job.release)
            if job.deadline is not None:
                model.add(end <= job.deadline)

    def _add_lags(self) -> None:
        points = {"start": self.starts, "end": self.ends, "finish": self.ends}
        for key, operation in self.shop.operations.items():
            for lag in operation.lags:
                between = points[lag.until][key] - points[lag.since][lag.key]
                if lag.least is not None:
                    self.model.add(between >= lag.least)
                if lag.most is not None:
                    self.model.add(between <= lag.most)

    def _add_resources(self) -> None:
        for name, uses in self._uses.items():
            intervals, amounts = [use.interval for use in uses], [use.amount for use in uses]
            if self.shop.resources[name].capacity == 1:
                self.model.add_no_overlap(intervals)
            else:
                self.model.add_cumulative(intervals, amounts, self.shop.resources[name].capacity)
            if name in self.shop.changeover_machines:
                self._add_circuit(name, uses)

    def _add_circuit(self, machine: str, uses: list[Use]) -> None:
        """Node 0 comes before the first operation and after the last."""
        model, shop = self.model, self.shop
        ranked = sorted(
            (r for r in shop.changeovers if r.machine in (None, machine)), key=shop.rank
        )
        rules = {(rule.before, rule.after): (n, rule.minutes) for n, rule in enumerate(ranked)}

        def minutes(before: str | None, after: str) -> int:
            matches = (rules.get((a, b), (-1, 0)) for a in (before, None) for b in (after, None))
            return 0 if before in (None, after) else max(matches)[1]

        arcs = [(0, 0, is_idle := model.new_bool_var(""))]
        for node, use in enumerate(uses, 1):
            start, product = self.starts[use.key], shop.jobs[use.key.job].product
            is_first, is_last = model.new_bool_var(""), model.new_bool_var("")
            arcs += [(0, node, is_first), (node, 0, is_last), (node, node, ~use.is_chosen)]
            model.add_implication(is_idle, ~use.is_chosen)
            first = minutes(shop.resources[machine].set_up_for, product)
            model.add(start >= first).only_enforce_if(is_first)
            for source, other in enumerate(uses, 1):
                if other.key != use.key:
                    arcs.append((source, node, follows := model.new_bool_var("")))
                    gap = minutes(shop.jobs[other.key.job].product, product)
                    model.add(start >= self.ends[other.key] + gap).only_enforce_if(follows)
        model.add_circuit(arcs)

    def _add_stock(self) -> None:
        events = defaultdict(list)
        for item, quantity, available in self.shop.stock:
            events[item].append((max(0, available), int(quantity)))
        for key, operation in self.shop.operations.items():
            for item, uses, yields in operation.materials:
                events[item] += [(self.starts[key], -int(uses)), (self.ends[key], int(yields))]
        for name, job in self.shop.jobs.items():
            if job.yields:
                events[job.product].append((self._latest(self._lasts[name]), int(job.yields)))
        for its in events.values():
            times, changes = [time for time, _ in its], [change for _, change in its]
            self.model.add_reservoir_constraint(times, changes, 0, sum(map(abs, changes)))

    def _latest(self, times: list[Any]) -> Any:
        if len(times) == 1:
            return times[0]
        self.model.add_max_equality(latest := self._time(), times)
        return latest

    def _measure(self, measure: str) -> Any:
        if measure == "makespan":
            operations = self.shop.operations.values()
            waited_for = {link.key for operation in operations for link in operation.after}
            ends = [end for key, end in self.ends.items() if key not in waited_for]
            self.model.add_max_equality(self._makespan, ends)
            return self._makespan
        terms = []
        for name, job in self.shop.jobs.items():
            finish = self._latest(self._lasts[name])
            if measure == "flow_time":
                terms.append(finish - job.release)
            elif job.due is not None:
                sign, weight = (1, job.weight) if measure == "tardiness" else (-1, job.early_weight)
                minutes = self.model.new_int_var(0, self.horizon + abs(job.due), "")
                self.model.add_max_equality(minutes, [0, sign * (finish - job.due)])
                terms.append(int(weight) * minutes)
        return sum(terms)


def _horizon(shop: goap.Shop) -> int:
    """All the work, changeovers and lags end to end, after the last date worth waiting for."""
    operations, jobs = shop.operations.values(), shop.jobs.values()
    dates = [0, *(job.release for job in jobs), *(receipt.available for receipt in shop.stock)]
    dates += [job.due or 0 for job in jobs if shop.objective[0].get("earliness")]
    changeover = max((rule.minutes for rule in shop.changeovers), default=0)
    work = sum(max(mode.minutes for mode in op.modes) + changeover for op in operations)
    lags = sum(link.lag for op in operations for link in op.after)
    lags += sum(max(0, lag.least or 0, -(lag.most or 0)) for op in operations for lag in op.lags)
    return max(dates) + work + lags


def solve(shop: goap.Shop, seconds: float, workers: int) -> dict[str, Any]:
    """The status is `optimal`, `unsolvable` or `other`."""
    plain, solver = PlainModel(shop), cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, workers
    status = solver.solve(plain.model)
    if status == cp_model.MODEL_INVALID:
        raise ValueError(plain.model.validate())
    cost = solver.value(plain.cost) if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None
    names = {cp_model.OPTIMAL: "optimal", cp_model.INFEASIBLE: "unsolvable"}
    return {"cost": cost, "status": names.get(status, "other")}


if __name__ == "__main__":
    shop = goap.load(sys.argv[1])
    assert isinstance(shop, goap.Shop)
    print(json.dumps(solve(shop, float(sys.argv[2]), int(sys.argv[3]))))
