"""Moore and Hodgson's rule for the fewest late orders, applied to each machine's load.

Orders are taken by due date. When one would be late, the order that has most work on the machine
that holds it up is put off to the end. That is exact on one machine, and elsewhere an estimate.
"""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush

from goap.scheduling.encoding.task import NEVER, NONE, ShopTask


def fewest_late(task: ShopTask, lengths: list[int], open_share: float) -> list[float]:
    """A key for each job. `open_share` is how much of the time the machines work."""
    work = [defaultdict[int, float](float) for _ in task.jobs]
    for row in task.operations:
        modes = task.modes[row.first_mode : row.end_mode]
        for mode in (mode for mode in modes if mode.machine != NONE):
            units = len(modes) * task.resources[mode.machine].capacity
            work[row.job][mode.machine] += mode.duration / units
    dates = [min(job.due, job.deadline) for job in task.jobs]
    keys: list[float] = list(dates)
    loads = defaultdict[int, float](float)
    longest = defaultdict[int, list[tuple[float, int]]](list)
    for job in sorted(range(len(dates)), key=dates.__getitem__):
        own = work[job]
        for machine, minutes in own.items():
            loads[machine] += minutes
            if task.jobs[job].deadline == NEVER:
                heappush(longest[machine], (-minutes, job))
        if lengths[job] > dates[job] and task.jobs[job].deadline == NEVER:
            late: int | None = job
        else:
            queue, machine = max(((loads[n] - own[n], n) for n in own), default=(0, NONE))
            is_late = queue / open_share + lengths[job] > dates[job]
            late = _longest_kept(longest[machine], keys) if is_late else None
        if late is not None:
            keys[late] = NEVER + 1 + lengths[late]
            for machine, minutes in work[late].items():
                loads[machine] -= minutes
    return keys


def _longest_kept(heap: list[tuple[float, int]], keys: list[float]) -> int | None:
    while heap:
        if keys[job := heappop(heap)[1]] <= NEVER:
            return job
    return None
