"""Turns an order, its routing and its progress into a job and its operations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from goap.core.errors import unknown
from goap.core.numbers import Exact, format_number, simplest
from goap.io.tables.cells import unrounded
from goap.io.tables.headings import plain
from goap.scheduling.formats.cells import CellReader, Names
from goap.scheduling.formats.materials import Materials
from goap.scheduling.formats.progress import FINISHED, StepProgress
from goap.scheduling.formats.records import Record
from goap.scheduling.formats.routings import Routing
from goap.scheduling.model.shop import (
    Job,
    Mode,
    Operation,
    OperationId,
    Precedence,
    Resource,
    TimeLag,
    Transfer,
)

LEFT_OUT = (*FINISHED, "cancelled", "canceled")
_NOT_BEGUN = StepProgress()


def is_left_out(order: Record) -> bool:
    return "status" in order and plain(order.text("status")) in LEFT_OUT


def read_job(record: Record, reader: CellReader, products: Names) -> Job:
    if products.find(record.text("product")) is None:
        reason = unknown("product", record.text("product"), products.known)
        raise record.error("product", reason.replace(";", ", with no routing;", 1))
    return Job(
        record.text("order"),
        products.require(record, "product"),
        reader.number(record, "quantity"),
        max(0, reader.time(record, "release", "from") or 0),
        reader.time(record, "due", "by"),
        reader.time(record, "deadline", "by"),
        reader.number(record, "weight", 1),
        reader.number(record, "early_weight", 1),
    )


class Order:
    """One row of the orders, with what is needed to work out its operations."""

    def __init__(
        self, record: Record, job: Job, steps: Routing, progress: dict[str, StepProgress]
    ) -> None:
        self._record, self._job, self._steps, self._progress = record, job, steps, progress

    def operations(
        self, reader: CellReader, resources: Mapping[str, Resource], materials: Materials
    ) -> Iterator[Operation]:
        """Those that are done are among them, since other rows may name them."""
        job, steps = self._job, self._steps
        after = {name: tuple(self._precedences(name)) for name in steps}
        paced = {
            end
            for name, links in after.items()
            for link in links
            if link.transfer
            for end in (name, link.key.step)
        }
        for name, step in steps.items():
            progress = self._progress.get(name, _NOT_BEGUN)
            # A step that has drawn all its materials gives back all that it yields.
            pieces = unrounded(job.quantity if progress.is_set_up else self._left(name))
            yield Operation(
                OperationId(job.name, name),
                tuple(self._modes(name, reader, resources, name in paced)),
                after[name],
                lags=tuple(
                    TimeLag(OperationId(job.name, earlier), "end", "start", None, most)
                    for earlier in step.after
                    if (most := steps[earlier].max_wait) is not None
                ),
                materials=tuple(materials.of_step(job.product, name, pieces, progress.is_set_up)),
                is_running=progress.is_running,
                pieces_done=progress.pieces,
            )

    def _left(self, step: str) -> Exact:
        progress = self._progress.get(step, _NOT_BEGUN)
        return (
            unrounded(self._job.quantity) - progress.pieces
            if progress.pieces
            else self._job.quantity
        )

    def _precedences(self, step: str) -> Iterator[Precedence]:
        for earlier in self._steps[step].after:
            key, size = OperationId(self._job.name, earlier), self._steps[earlier].transfer_size
            pieces = unrounded(self._left(earlier))
            in_hand = max(0, unrounded(self._left(step)) - pieces)
            if size and pieces > 0 and (size < pieces or in_hand):
                yield Precedence(key, 0, Transfer(size, pieces, in_hand))
            else:
                yield Precedence(key)

    def _modes(
        self, step: str, reader: CellReader, resources: Mapping[str, Resource], is_paced: bool
    ) -> list[Mode]:
        progress, left, modes = self._progress.get(step, _NOT_BEGUN), self._left(step), []
        too_large = ""
        for way in self._steps[step].modes:
            mode = way.mode
            if progress.machine not in (None, mode.machine):
                continue
            length = way.length(left, is_set_up=progress.is_set_up)
            minutes = reader.whole_minutes(self._record, "quantity", *length)
            if is_paced:
                pace = way.pace(is_set_up=progress.is_set_up)
                # A cycle starts with all its pieces, whatever its length is made of.
                mode = mode._replace(pace=pace._replace(per_piece=0) if mode.batch else pace)
            if progress.is_running:
                mode = mode._replace(pausable=True)
            if mode.batch:
                batch = mode.batch._replace(load=simplest(mode.batch.load * unrounded(left)))
                size = resources[str(mode.machine)].batch_size or 0
                if batch.load > size:
                    load, room = format_number(batch.load), format_number(size)
                    too_large = f"step {step} is a load of {load}, and {mode.machine} takes {room}"
                    continue
                mode = mode._replace(batch=batch if minutes else None)
            if (
                mode.hold
                and mode.hold.resource == mode.machine
                and not minutes
                and not progress.is_done
            ):
                reason = f"step {step} would hold {mode.machine} and take no time on it"
                raise self._record.error("quantity", reason)
            modes.append(mode._replace(minutes=minutes))
        if not modes:
            raise self._record.error("quantity", f"{too_large}; split the order")
        return modes
