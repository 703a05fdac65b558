"""The shops that the model cannot carry. `docs/reference/limits.md` states the sizes for users."""

from __future__ import annotations

from collections import Counter
from typing import NoReturn

import numpy as np

from goap.core.errors import InputError
from goap.scheduling.encoding.task import NONE, ShopTask
from goap.scheduling.features.support import undeclared
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import Shop

MOST_PAIRED = 150
"""The model has a Boolean for each pair of steps on a machine with changeovers or batches."""
MOST_WINDOWS = 500_000
"""Each mode, changeover and transfer lot has a domain with all the windows of its calendar."""


def refuse_unmodelled(shop: Shop) -> None:
    steps = Counter(
        machine
        for operation in shop.operations.values()
        for machine in {mode.machine for mode in operation.modes}
    )
    crowded = [name for name in shop.resources if steps[name] > MOST_PAIRED]
    found = undeclared(features_of(shop), "CP-SAT")
    if shop.changeover_machines.intersection(crowded):
        found.append(f"changeovers among over {MOST_PAIRED} steps")
    if any(shop.resources[name].batch_size for name in crowded):
        found.append(f"batches among over {MOST_PAIRED} steps")
    if found:
        _refuse(" or ".join(found))


def refuse_too_long(task: ShopTask, horizon: int) -> None:
    if not fits(task, horizon):
        _refuse(f"over {MOST_WINDOWS:,} stretches of working time, counted for each step")


def fits(task: ShopTask, horizon: int) -> bool:
    counts = [0, *(int(rows[:, 0].searchsorted(horizon)) for rows in task.windows[1:])]
    windows = np.array([counts[mode.calendar] for mode in task.modes], np.int64)
    if not windows.any():
        return True
    total = 0
    for number, mode in enumerate(task.modes):
        if mode.operation == NONE:
            continue
        total += windows[number]
        if mode.machine != NONE and (row := task.resources[mode.machine]).table != NONE:
            column = task.changeovers[row.table + mode.product :: row.width][: row.width + 1]
            for rule in np.unique(column[column >= 0]):
                total += windows[rule : rule + task.mode_rules[rule].variants].sum()
    for transfer in task.transfers:
        for operation in {transfer.source, transfer.target} - {NONE}:
            its = task.operations[operation]
            total += transfer.lots * windows[its.first_mode : its.end_mode].sum()
    return total <= MOST_WINDOWS


def _refuse(what: str) -> NoReturn:
    raise InputError(f"the engine `cpsat` does not model {what}; goap's own does")
