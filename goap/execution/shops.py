"""Makes a shop's schedule runnable: one action, `process`, for each of its steps in turn."""

from __future__ import annotations

from dataclasses import replace

from goap.formats.python import Builder
from goap.model.frozen import FrozenDict
from goap.model.plan import Plan
from goap.model.problem import Problem
from goap.model.schedule import Schedule
from goap.model.shop import Key, Shop

NO_MACHINE = "-"


def as_problem(shop: Shop) -> Problem:
    """It only counts steps off. The shop's rules are kept by the schedule, not by this."""
    keys = list(shop.operations)
    builder = Builder(shop.name).type("job", list(shop.jobs))
    builder.type("step", list(dict.fromkeys(key.step for key in keys)))
    builder.type("machine", list(dict.fromkeys([*shop.resources, NO_MACHINE])))
    builder.state("open[job, step]", "bool").state("left", "int")
    builder.action(
        "process",
        params={"job": "job", "step": "step", "machine": "machine"},
        pre="open[job, step]",
        effect=["open[job, step] = false", "left -= 1"],
    )
    problem = builder.init({"open": keys, "left": len(keys)}).goal("left == 0").build()
    capacities = {name: resource.capacity for name, resource in shop.resources.items()}
    return replace(problem, resources=FrozenDict(capacities))


def as_plan(shop: Shop, schedule: Schedule) -> Plan:
    """Each step waits for those that it follows in the shop, and holds its machine and crew."""
    steps = schedule.scheduled
    numbers = {Key(*step.args[:2]): number for number, step in enumerate(steps, 1)}
    return Plan(
        tuple(
            replace(
                step,
                args=(*step.args, NO_MACHINE)[:3],
                after=tuple(
                    numbers[link.key] for link in shop.operations[Key(*step.args[:2])].after
                ),
                crew=(*step.crew, *((machine, 1) for machine in step.args[2:])),
            )
            for step in steps
        )
    )
