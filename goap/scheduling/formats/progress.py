"""The `progress` table: how far each step of an order has got when the schedule begins."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from goap.core.numbers import Exact, format_number
from goap.io.notes import listed, note
from goap.io.tables.headings import plain
from goap.scheduling.formats.cells import CellReader, Names
from goap.scheduling.formats.records import Record
from goap.scheduling.formats.routings import Routing, RoutingStep
from goap.scheduling.model.shop import Job, OperationId, Resource

FINISHED = ("finished", "done", "complete", "completed", "closed")
_STATUSES = {
    **dict.fromkeys(FINISHED, "done"),
    **dict.fromkeys(["running", "started", "inprogress", "active"], "running"),
    **dict.fromkeys(["waiting", "notstarted", "open", "planned", "released"], "waiting"),
    **dict.fromkeys(["queued", "ready", "paused", "partial", "interrupted"], "waiting"),
}


class StepProgress(NamedTuple):
    """How far one step has got."""

    pieces: Exact = 0
    is_done: bool = False
    is_set_up: bool = False
    """It is on its machine, and has drawn its materials."""
    is_running: bool = False
    """It also has all the pieces that it needs."""
    machine: str | None = None


class Progress:
    """The rows of the table, and what follows from them for the steps that have none."""

    def __init__(self, reader: CellReader, resources: Mapping[str, Resource]) -> None:
        self._reader, self._resources = reader, resources
        self._running: Counter[str] = Counter()
        self._implied: list[str] = []
        self._starved: list[str] = []

    def of_order(
        self, job: Job, steps: Routing, rows: dict[str, Record]
    ) -> dict[str, StepProgress]:
        """By step, for those that have got anywhere."""
        found = {name: self._read(job, steps, name, row) for name, row in rows.items()}
        waiting = list(found)
        while waiting:
            later = found[name := waiting.pop()]
            for earlier in steps[name].after:
                old = found.get(earlier, StepProgress())
                has_begun = later.pieces or later.is_set_up or later.is_done
                if earlier in rows:
                    if old.pieces < later.pieces and not old.is_done:
                        reason = f"step {name} has done more pieces, {format_number(later.pieces)}"
                        raise rows[earlier].error("quantity_done", reason)
                elif has_begun and not old.is_done:
                    # Without transfer lots, a step begins only when the one before it is over.
                    is_over = later.is_done or not steps[earlier].transfer_size
                    pieces = job.quantity if is_over else max(old.pieces, later.pieces)
                    if (new := StepProgress(pieces, is_over)) != old:
                        found[earlier] = new
                        self._implied.append(str(OperationId(job.name, earlier)))
                        waiting.append(earlier)
        for name, row in rows.items():
            is_fed = all(found.get(other, StepProgress()).is_done for other in steps[name].after)
            if found[name].is_set_up and not is_fed:
                self._starved.append(str(OperationId(job.name, name)))
            elif found[name].is_set_up:
                found[name] = found[name]._replace(is_running=True)
                self._take_machine(row, found[name].machine)
        return found

    def note_assumptions(self) -> None:
        if self._implied:
            note(f"these have no `progress`, so the next step's counts: {listed(self._implied)}")
        if self._starved:
            note(
                "these are running, though a step before them is not done; they stay on their "
                f"machines, and go on when the rest can arrive in time: {listed(self._starved)}"
            )

    def _read(self, job: Job, steps: Routing, name: str, row: Record) -> StepProgress:
        status = _STATUSES.get(plain(row.text("status"))) if "status" in row else "waiting"
        if status is None:
            status = Names("status", ["done", "running", "waiting"]).require(row, "status")
        pieces = self._reader.amount(row, "quantity_done", 0)
        unit = row.cells["quantity_done"].unit if "quantity_done" in row else None
        pieces *= job.quantity if unit and unit.kind == "percent" else 1
        if pieces > job.quantity:
            note("a `quantity_done` above its order's quantity counts as all of it")
        machines = Names(
            "machine for this step", (w.mode.machine or "-" for w in steps[name].modes)
        )
        if status == "done" or pieces >= job.quantity > 0:
            if "quantity_done" in row and 0 < pieces < job.quantity:
                note(
                    "a step that is done with less than its order's quantity counts as all of it; "
                    "if pieces were scrapped, lower the order's `quantity`"
                )
            # Where it ran matters only if it still holds that machine.
            where = machines.find(row.text("machine")) if "machine" in row else None
            if "machine" in row and len(machines.known) > 1 and _holds_its_machine(steps[name]):
                where = machines.require(row, "machine")
            return StepProgress(job.quantity, True, machine=where if where != "-" else None)
        machine = next(iter(machines.known)) if len(machines.known) == 1 else None
        if "machine" in row and status == "running":
            machine = machines.require(row, "machine")
        elif "machine" in row:
            note("in progress, the `machine` of a step that is not running is ignored")
        elif status == "running" and machine is None:
            raise row.error("machine", f"say which it is running on: {listed(machines.known)}")
        is_running = status == "running"
        is_on_one = is_running and machine in self._resources
        return StepProgress(pieces, is_set_up=is_running, machine=machine if is_on_one else None)

    def _take_machine(self, row: Record, machine: str | None) -> None:
        if machine is not None and not self._resources[machine].batch_size:
            self._running[machine] += 1
            if self._running[machine] > (capacity := self._resources[machine].capacity):
                reason = f"{machine} has a capacity of {capacity}, which earlier rows have taken"
                raise row.error("status", reason)


def _holds_its_machine(step: RoutingStep) -> bool:
    return any(w.mode.hold and w.mode.hold.resource == w.mode.machine for w in step.modes)
