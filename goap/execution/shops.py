"""Makes a shop's schedule runnable: one action, `process`, for each of its steps in turn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from copy import copy
from dataclasses import replace
from itertools import starmap
from typing import Any

from goap.api.sides import outline
from goap.api.solving import solve
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.loops import stop_if_cancelled
from goap.core.numbers import Exact, Value, simplest
from goap.core.plan import Plan, Step
from goap.core.result import Result
from goap.core.schedule import Schedule
from goap.execution.answers import ask
from goap.execution.edits import Edit
from goap.execution.event_types import Entries, Event
from goap.execution.events import encode_entries
from goap.execution.history import History
from goap.execution.migration import RunRecord, progress
from goap.execution.planning import make_plan, take_plan
from goap.execution.policies import Policy
from goap.execution.rules import Rules
from goap.execution.shop_dependencies import cycle_of, run_order
from goap.execution.step_state import StepState
from goap.execution.subjects import Subject
from goap.planning.formats.builder import Builder
from goap.planning.model.problem import Problem
from goap.planning.validate.state import Entry
from goap.scheduling.explain.report import report
from goap.scheduling.model.remainder import operations_left
from goap.scheduling.model.shop import Mode, OperationId, Receipt, Shop
from goap.scheduling.solving.checking import check_shop
from goap.scheduling.validate.schedule import Checked

NO_MACHINE = "-"


class ShopSubject(Subject):
    """A shop, whose steps are run in the order of a schedule."""

    def __init__(self, shop: Shop) -> None:
        super().__init__(shop)
        self.shop, self.problem = shop, _as_problem(shop)

    def _rules(self, policies: Mapping[str, Policy], sensed: frozenset[str]) -> Rules:
        return ShopRules(self, policies, sensed)

    def check_goal(self, goal: str, history: History) -> None:
        raise InputError("a shop has no goal to change; reschedule it")

    def read_state(self, values: object, history: History) -> Entries:
        raise InputError("a shop has no state to set; edit its tables")

    def encode_plan(self, plan: Iterable[Any]) -> list[Any]:
        return [step.to_dict() for step in report(_checked(self.shop, plan))]

    def plan(self, history: History, rules: Rules) -> Event:
        if history.is_edited or (history.edits and not history.queue):
            return self._reschedule(history, rules)
        if history.plans:
            # Only a schedule keeps a shop's rules, so there is no planning around a step.
            return make_plan(history, rules, [task.step for task in history.queue])
        given: Iterable[Any] | None = history.settings["plan"]
        if given is None:
            result = _schedule(self.shop, history)
            if (given := result.plan) is None:
                return {"type": "failing", "reason": result.explanation}
        return make_plan(history, rules, _as_plan(self.shop, given))

    def _reschedule(self, history: History, rules: Rules) -> Event:
        """Failing would undo the work so far for what may be a slip in an edit, so it asks."""
        shop, done = self.shop, _finished(history, rules) | _done_already(self.shop)
        rest, plan = _remainder(shop, history, done), Plan(())
        for key in (key for key, operation in rest.operations.items() if not operation.modes):
            return ask("planning", f"{key} has been ruled out on all its machines; try again?")
        if rest.operations:
            result = _schedule(rest, history)
            if not isinstance(result.plan, Schedule):
                return ask("planning", f"with the edited shop, {result.explanation}; try again?")
            plan = _as_plan(rest, result.plan)
        # The state that counts steps off is brought into line with the steps that are finished.
        counted: dict[Entry, Value] = {("left", ()): len(plan)}
        for key in shop.operations:
            if history.state.get(("open", key), True) == (key in done):
                counted["open", tuple(key)] = key not in done
        recounted = copy(history)
        recounted.state = history.state | counted
        records = progress(history, "finished")
        retired = [record.value for record in records if _key(record) not in shop.operations]
        event = take_plan(recounted, rules, plan)
        if event["type"] == "planned":
            event["assumed"], event["retired"] = encode_entries(counted), retired
        return event


class ShopRules(Rules):
    """A shop's run, whose records are its finished steps."""

    def __init__(
        self, subject: ShopSubject, policies: Mapping[str, Policy], sensed: frozenset[str]
    ) -> None:
        super().__init__(subject.problem, subject.digest, policies, sensed)
        self._shop = subject.shop

    def unmet_goal(self, history: History, sense: Any = None) -> str | None:
        flaw = super().unmet_goal(history, sense)
        # A log of format version 1 may have gone past an edit without a new schedule.
        done = _finished(history, self) if history.edits else set(self._shop.operations)
        done |= _done_already(self._shop)
        left = (f"{key} is not finished" for key in self._shop.operations if key not in done)
        return flaw or next(left, None)

    def edit(self, history: History) -> Edit:
        """A finished step is in doubt if a step that is still to do may be it, renamed.

        One that has only left the shop is not: the log remembers it in case it comes back.
        """
        shop, lost = self._shop, []
        planned = {
            OperationId(*task.step.args[:2]) for task in history.tasks if task.status != "skipped"
        }
        new = shop.operations.keys() - planned
        grown = {key.job for key in new}
        has_new_job = not grown <= {key.job for key in planned}
        retired = {OperationId(*history.tasks[n - 1].step.args[:2]) for n in history.retired}
        reshaped = grown | {key.job for key in planned - shop.operations.keys() - retired}
        machines = {
            key: {mode.machine or NO_MACHINE for mode in operation.modes}
            for key, operation in shop.operations.items()
        }
        in_routing = {(key.job, machine) for key in machines for machine in machines[key]}
        for record in progress(history, "finished"):
            key, machine = _key(record), history.tasks[record.value - 1].step.args[2]
            if key not in shop.operations:
                is_in_doubt = key.job in grown if key.job in shop.jobs else has_new_job
                is_in_doubt &= key not in retired
            else:
                # Its number may have gone to other work, as when a routing is renumbered.
                is_in_doubt = self.digest != history.digest and machine not in machines[key]
                is_in_doubt &= key.job in reshaped or (key.job, machine) in in_routing
            if is_in_doubt:
                lost.append(record._replace(blames_order=key.job not in shop.jobs))
        return Edit("finished", outline(shop), lost)


def _schedule(shop: Shop, history: History) -> Result:
    seconds = history.settings["planning_seconds"]
    result = solve(shop, time_limit=seconds, progress=stop_if_cancelled)
    if result.stats.stopped_by == "interrupt":
        raise KeyboardInterrupt
    return result


def _key(record: RunRecord) -> OperationId:
    return OperationId(record.name, *record.args)


def _finished(history: History, rules: Rules) -> set[OperationId]:
    done = set(map(_key, progress(history, "finished")))
    if "open" not in rules.sensed:
        return done
    entries = history.state.items()
    seen = {OperationId(*args): not value for (name, args), value in entries if name == "open"}
    return {key for key in done | seen.keys() if seen.get(key, True)}


def _as_problem(shop: Shop) -> Problem:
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
    done = _done_already(shop)
    to_do = [key for key in keys if key not in done]
    problem = builder.init({"open": to_do, "left": len(to_do)}).goal("left == 0").build()
    capacities = {name: resource.capacity for name, resource in shop.resources.items()}
    return replace(problem, resources=FrozenDict(capacities))


def _done_already(shop: Shop) -> set[OperationId]:
    """The steps that the shop's own progress has finished, and that stay for what they hold."""
    return {
        key
        for key, operation in shop.operations.items()
        if operation.is_running and all(mode.hold and not mode.minutes for mode in operation.modes)
    }


def _remainder(shop: Shop, history: History, done: Set[OperationId]) -> Shop:
    """The work that is left, on machines that are set up for what they last made."""
    operations = operations_left(shop.operations, done)
    tasks = {
        _key(record): history.tasks[record.value - 1] for record in progress(history, "finished")
    }
    for key, operation in operations.items():
        if key in done:
            modes = [mode for mode in operation.modes if key in tasks and _took(tasks[key], mode)]
            modes = modes or list(operation.modes)
        else:
            modes = [
                mode
                for mode in operation.modes
                if Step("process", (*key, mode.machine or NO_MACHINE)) not in history.banned
            ]
        operations[key] = operation._replace(modes=tuple(modes))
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
        stock=_stock_left(shop, done),
    )


def _took(task: StepState, mode: Mode) -> bool:
    is_on_machine = (mode.machine or NO_MACHINE) == task.step.args[2]
    return is_on_machine and mode.hold is not None and mode.hold.resource in task.holds


def _stock_left(shop: Shop, done: Set[OperationId]) -> tuple[Receipt, ...]:
    """With what finished steps and orders have yielded, and less what they used of the earliest."""
    made, used = defaultdict[str, Exact](int), defaultdict[str, Exact](int)
    for key in (key for key in shop.operations if key in done):
        for item, uses, yields in shop.operations[key].materials:
            used[item] += uses
            made[item] += yields
        # The log does not say which mode it took, so it counts as the one that uses most.
        by_mode = [dict(mode.materials) for mode in shop.operations[key].modes]
        for item in {item for amounts in by_mode for item in amounts}:
            used[item] += max(amounts.get(item, 0) for amounts in by_mode)
    unfinished = {key.job for key in shop.operations if key not in done}
    for name, job in shop.jobs.items():
        made[job.product] += 0 if name in unfinished else job.yields
    receipts, left = [*starmap(Receipt, made.items()), *shop.stock], []
    for receipt in sorted(receipts, key=lambda receipt: receipt.available):
        taken = min(receipt.quantity, used[receipt.item])
        used[receipt.item] -= taken
        if taken < receipt.quantity:
            left.append(receipt._replace(quantity=simplest(receipt.quantity - taken)))
    return tuple(left)


def _checked(shop: Shop, rows: Iterable[Any]) -> Checked:
    verdict, checked = check_shop(shop, rows)
    if checked is None:
        raise InputError(f"the schedule is not valid: {verdict.explanation}")
    return checked


def _as_plan(shop: Shop, rows: Iterable[Any]) -> Plan:
    """Each step waits for those that it depends on, and takes its machine and crew.

    The first lot of a cycle takes them for all its lots.
    """
    checked, done = _checked(shop, rows), _done_already(shop)
    scheduled = {OperationId(*step.args[:2]): step for step in report(checked).scheduled}
    order = run_order(checked, list(scheduled))
    numbers = {key: n for n, key in enumerate((key for key in order if key not in done), 1)}
    steps, cycles = [], set()
    for key in numbers:
        step, booking = scheduled[key], checked.bookings[key]
        steps.append(
            replace(
                step,
                args=(*step.args, NO_MACHINE)[:3],
                after=tuple(numbers[earlier] for earlier in order[key] if earlier not in done),
                crew=() if cycle_of(booking) in cycles else booking.mode.needs,
            )
        )
        cycles.add(cycle_of(booking))
    return Plan(tuple(steps))
