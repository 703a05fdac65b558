"""Makes a shop's schedule runnable: one action, `process`, for each of its steps in turn."""

from __future__ import annotations

from dataclasses import replace

from goap.core.frozen import FrozenDict
from goap.core.plan import Plan
from goap.core.schedule import Schedule
from goap.execution.edits import recorded_values
from goap.execution.history import History
from goap.execution.migration import Record
from goap.planning.formats.builder import Builder
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Operation, OperationId, Precedence, Shop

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


def misfits(shop: Shop, history: History) -> list[Record]:
    """Finished steps that have left the shop, if it has new ones that may be the same renamed.

    Otherwise nothing could be done twice, and the log remembers them in case they come back.
    """
    known = {OperationId(*task.step.args[:2]) for task in history.tasks}
    new = shop.operations.keys() - known
    with_new_steps = {key.job for key in new}
    has_new_job = not with_new_steps <= {key.job for key in known}
    retired = {history.tasks[number - 1].step.args[:2] for number in history.written_off}
    return [
        record
        for record in recorded_values(history)
        if (record.name, record.value) == ("open", False)
        if record.args not in shop.operations and record.args not in retired
        if record.args[0] in with_new_steps or (has_new_job and record.args[0] not in shop.jobs)
    ]


def finished(history: History) -> set[OperationId]:
    entries = history.state.items()
    return {
        OperationId(*args) for (name, args), is_open in entries if name == "open" and not is_open
    }


def remainder(shop: Shop, history: History) -> Shop:
    """The work that is left, on machines that are set up for what they last made."""
    done, operations = finished(history), dict[OperationId, Operation]()
    behind: dict[OperationId, list[Precedence]] = {}
    for key, operation in shop.operations.items():
        # What follows a finished step still follows whatever an edit has put before that.
        links = [link for own in operation.after for link in behind.get(own.key, [own])]
        if key in done:
            behind[key] = list(dict.fromkeys(links))
        else:
            operations[key] = operation._replace(after=tuple(dict.fromkeys(links)))
    resources = dict(shop.resources)
    for task in history.done_by_action.get("process", ()):
        job, _, machine = task.step.args
        if job in shop.jobs and machine in resources:
            resources[machine] = resources[machine]._replace(set_up_for=shop.jobs[job].product)
    jobs = {key.job: shop.jobs[key.job] for key in operations}
    return replace(
        shop,
        jobs=FrozenDict(jobs),
        operations=FrozenDict(operations),
        resources=FrozenDict(resources),
    )


def as_plan(shop: Shop, schedule: Schedule) -> Plan:
    """Each step waits for those that it follows in the shop, and holds its machine and crew."""
    steps = schedule.scheduled
    numbers = {OperationId(*step.args[:2]): number for number, step in enumerate(steps, 1)}
    return Plan(
        tuple(
            replace(
                step,
                args=(*step.args, NO_MACHINE)[:3],
                after=tuple(
                    numbers[link.key] for link in shop.operations[OperationId(*step.args[:2])].after
                ),
                crew=(*step.crew, *((machine, 1) for machine in step.args[2:])),
            )
            for step in steps
        )
    )
