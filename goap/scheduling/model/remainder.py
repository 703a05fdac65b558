"""What is left of a shop's operations once some are done."""

from __future__ import annotations

from collections.abc import Mapping, Set

from goap.scheduling.model.shop import Mode, Operation, OperationId, Pin, Precedence


def operations_left(
    operations: Mapping[OperationId, Operation], done: Set[OperationId]
) -> dict[OperationId, Operation]:
    """When a done step ran is not known, so the waits and lags that count from it are dropped.

    A done step that still holds a resource stays, as a running step with no work left.
    """
    left: dict[OperationId, Operation] = {}
    behind: dict[OperationId, list[Precedence]] = {}
    running = {key for key, operation in operations.items() if operation.is_running}
    for key, operation in operations.items():
        # What follows a done step still follows whatever is unfinished before that.
        links = [link for own in operation.after for link in behind.get(own.key, [own])]
        if key in done:
            behind[key] = [link._replace(transfer=None) for link in dict.fromkeys(links)]
            if holding := _still_holding(operation, done):
                left[key] = Operation(key, holding, pin=Pin(operation.pin.machine), is_running=True)
                behind[key].append(Precedence(key))
            continue
        lags = tuple(
            lag
            for lag in operation.lags
            if lag.key not in done
            and not (lag.since == "start" and lag.key in running)
            and not (lag.until == "start" and key in running)
        )
        left[key] = operation._replace(after=tuple(dict.fromkeys(links)), lags=lags)
    return left


def _still_holding(operation: Operation, done: Set[OperationId]) -> tuple[Mode, ...]:
    modes = (
        Mode(mode.machine, 0, family=mode.family, hold=mode.hold)
        for mode in operation.modes
        if mode.hold and OperationId(operation.key.job, mode.hold.until) not in done
    )
    return tuple(dict.fromkeys(modes))
