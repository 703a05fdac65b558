"""Job shops (JSPLIB), flexible ones (FJSPLIB), and Taillard's job shops and flow shops."""

from __future__ import annotations

import re

from goap.core.limits import MAX_OPERATIONS, MAX_SHOP_MINUTES
from goap.io.notes import note
from goap.scheduling.formats.benchmarks.lines import Instance, Line
from goap.scheduling.model.shop import Mode, Operation, OperationId, Precedence, Resource

TAILLARD_TITLE = re.compile(r"\s*(?:nb|number)\.? of jobs", re.IGNORECASE)


def read_job_shop(lines: list[Line], is_flexible: bool) -> Instance:
    first, *rows = lines
    jobs = first.take("the number of jobs", 1)
    machines = first.take("the number of machines", 1, MAX_OPERATIONS)
    if len(rows) != jobs:
        raise first.error(f"this line announces {jobs} jobs, and {len(rows)} lines follow")
    operations: dict[OperationId, Operation] = {}
    size, used = 0, set[int]()
    for job, line in enumerate(rows, 1):
        after: tuple[Precedence, ...] = ()
        steps = line.take("a number of steps", 1) if is_flexible else (len(line) + 1) // 2
        for step in range(1, steps + 1):
            minutes: dict[int, int] = {}
            for _ in range(line.take("a number of machines", 1) if is_flexible else 1):
                machine, duration = line.take("a machine", 0, machines), line.take("a duration")
                minutes[machine] = min(duration, minutes.get(machine, duration))
            used.update(minutes)
            size += len(minutes)
            if size > MAX_OPERATIONS or len(used) > machines:
                limit = f"the limit of {MAX_OPERATIONS:,} operations"
                what = limit if size > MAX_OPERATIONS else f"{machines} machines"
                raise line.error(f"here the shop passes {what}")
            key = OperationId(str(job), str(step))
            modes = tuple([Mode(str(machine), n) for machine, n in minutes.items()])
            operations[key], after = Operation(key, modes, after), (Precedence(key),)
        line.end()
    return Instance([Resource(str(machine)) for machine in sorted(used)], operations)


def is_taillard(lines: list[Line]) -> bool:
    """Copies of his files often lack the lines of words, and then only their shape tells."""
    first, *rows = lines
    if TAILLARD_TITLE.match(first.text) or len(first) > 3:
        return True
    size = first.text.split()
    if len(size) != 2 or not all(word.isascii() and word.isdigit() for word in size):
        return False
    jobs, machines = (int(word[:12]) for word in size)
    rows = [row for row in rows if row.is_numbers]
    widths = {len(row) for row in rows}
    if (len(rows), widths) == (2 * jobs, {machines}):
        return True
    # A JSPLIB file that is cut short may have this shape, but it alternates machines and times.
    firsts = (word for row in rows for word in row.text.split()[::2] if word.isdecimal())
    is_jsplib = jobs % 2 == 0 and all(int(w[:12]) <= machines for w in firsts)
    return (len(rows), widths) == (machines, {jobs}) and not is_jsplib


def read_taillard(lines: list[Line]) -> Instance:
    """A job shop has times and then machines for each job, and a flow shop times by machine."""
    titles = [number for number, line in enumerate(lines) if TAILLARD_TITLE.match(line.text)]
    if len(titles) > 1:
        note(
            f"only the first of the file's {len(titles)} instances is read; give each its own file"
        )
        lines = lines[: titles[1]]
    labels = [line for line in lines if not line.is_numbers and not TAILLARD_TITLE.match(line.text)]
    words = [line.text.strip(" \t:").lower() for line in labels]
    for line, word in zip(labels, words, strict=True):
        if word not in ("times", "machines", "processing times"):
            line.take("a number")
    if words == ["processing times", "machines"]:
        reason = "this is the layout of Taillard's open shops, which are not supported"
        raise labels[0].error(f"{reason}; if it is a job shop, write `Times` here")
    if not (numbers := [line for line in lines if line.is_numbers]):
        raise lines[0].error("no numbers follow this line")
    first, *rows = numbers
    # A job shop has two seeds and a flow shop one, before the two bounds.
    kind = {5: "flow", 6: "job"}.get(len(first)) or ("job" if "times" in words else None)
    jobs = first.take("the number of jobs", 1, MAX_OPERATIONS)
    machines = first.take("the number of machines", 1, MAX_OPERATIONS // jobs)
    has_routes = len(rows) == 2 * jobs and len(rows[0]) == machines
    if kind == "job" or "machines" in words or (kind is None and has_routes):
        times = _table(first, rows[:jobs], jobs, machines, "a duration")
        routes = _table(first, rows[jobs:], jobs, machines, "a machine", machines)
        for row, route in zip(rows[jobs:], routes, strict=True):
            if len(set(route)) < machines:
                raise row.error("this job visits a machine twice")
    else:
        times = [*map(list, zip(*_table(first, rows, machines, jobs, "a duration"), strict=True))]
        routes = [list(range(1, machines + 1))] * jobs
        note(
            "this flow shop is solved with jobs free to pass each other between machines; "
            "Taillard's bounds are for one order on all machines, which may take longer"
        )
    operations = {}
    for job, (route, durations) in enumerate(zip(routes, times, strict=True), 1):
        after: tuple[Precedence, ...] = ()
        for step, (machine, duration) in enumerate(zip(route, durations, strict=True), 1):
            key = OperationId(str(job), str(step))
            operations[key] = Operation(key, (Mode(str(machine), duration),), after)
            after = (Precedence(key),)
    used = sorted({machine for route in routes for machine in route})
    return Instance([Resource(str(machine)) for machine in used], operations)


def _table(
    first: Line, rows: list[Line], height: int, width: int, what: str, most: int = MAX_SHOP_MINUTES
) -> list[list[int]]:
    if len(rows) != height:
        raise first.error(
            f"by this line, {height} lines should each begin with {what}, not {len(rows)}"
        )
    table = [[row.take(what, 0, most) for _ in range(width)] for row in rows]
    for row in rows:
        row.end()
    return table
