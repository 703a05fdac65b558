"""The task of a timed problem: its instant operators, and for each its role and its duration."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from math import floor, lcm

import numpy as np

from goap.core.errors import InputError
from goap.core.limits import MAX_TIME
from goap.core.ndarrays import Ints
from goap.core.numbers import Exact, format_number, simplest
from goap.core.plan import Step
from goap.core.runtime.meter import Meter
from goap.planning.compilations.snaps import Part, Role, Snaps
from goap.planning.grounding.graph import Quantity, Sum
from goap.planning.grounding.grounder import Grounded, assemble, instantiate, refusing_the_too_large
from goap.planning.grounding.instantiation import Instantiator
from goap.planning.grounding.quantifiers import Bindings
from goap.planning.grounding.reachability import Reachability
from goap.planning.grounding.task import Lists, group
from goap.planning.grounding.timed.mentions import Mentions
from goap.planning.grounding.timed.rows import ActionRows
from goap.planning.grounding.timed.uses import FOREVER, UseCollector, UseKind, Uses
from goap.planning.grounding.timed.variables import TaskVariables, owners_of
from goap.planning.model import expressions as ex
from goap.planning.model.problem import FINEST_TIME, Timing


@dataclass(frozen=True)
class TimedTask:
    """Times are in *ticks*. The arrays are indexed by operator."""

    grounded: Grounded
    snaps: Snaps
    timing: Timing
    ticks_per_unit: int
    role: Ints
    is_pending: Ints
    """Whether its step's effects may land at any moment while it runs."""
    flag: Ints
    """For a start or an end, the fact that its step is running. Otherwise -1."""
    duration: Ints
    """Two rows: the least and the most. Where they depend on the state, a lower bound on each."""
    duration_node: Ints
    """Likewise, and -1 for a constant. For an event, `duration` has its time."""
    mentions: Mentions
    rows: list[tuple[ActionRows, Part]]

    def ticks(self, time: Exact) -> int:
        return floor(time * self.ticks_per_unit)

    def time(self, ticks: int) -> Exact:
        return simplest(Fraction(ticks, self.ticks_per_unit))

    @property
    def deadline(self) -> int:
        return FOREVER if self.timing.deadline is None else self.ticks(self.timing.deadline)

    @property
    def event_times(self) -> list[int]:
        return [self.ticks(event.at) for event in self.timing.timeline]

    @cached_property
    def variables(self) -> TaskVariables:
        return TaskVariables(self.grounded.task)

    @cached_property
    def uses(self) -> Uses:
        collector = UseCollector(self.snaps, self.mentions, self.ticks)
        for rows, part in self.rows:
            collector.add_action(rows, part)
        collector.add_constraints(self.variables)
        return collector.result(len(self.role))

    @property
    def events_using(self) -> Lists:
        """For each slot, the positions in the timeline of the events that use it."""
        position = np.cumsum(self.role == Role.EVENT) - 1
        operators, (slots, kinds, *_) = owners_of(self.uses.start), self.uses.table
        keep = (self.role[operators] == Role.EVENT) & (kinds <= UseKind.SET)
        return group(slots[keep], position[operators[keep]], len(self.uses.initial))

    def step(self, operator: int) -> Step:
        """Of the timed problem."""
        own = self.grounded.names[self.grounded.original.item(operator)]
        return Step(self.snaps.parts[own.action].source, own.args)


def ground_in_time(snaps: Snaps, meter: Meter, is_complete: bool = False) -> TimedTask:
    """For a complete search, no read is hoisted and no write is pruned: both keep steps apart."""
    timing = snaps.windows.problem.timing
    assert timing is not None
    observer = _Durations(snaps, meter)
    with refusing_the_too_large():
        skips = snaps.problem.skips_undefined
        instance = instantiate(snaps.problem, meter, skips, observer, hoists=not is_complete)
        # Under PDDL's rules a constraint may be broken between the events of one time.
        sees_constraints = not (is_complete and timing.is_pddl)
        grounded = assemble(instance._replace(keeps_all=is_complete), meter, 1, sees_constraints)
    scale = lcm(
        FINEST_TIME.denominator, *(event.at.denominator for event in snaps.windows.problem.timeline)
    )
    scale = lcm(scale, *(at.denominator for it in snaps.windows.changes.values() for at, _ in it))
    count, original = len(grounded.original), grounded.original
    chosen = observer.chosen[:, original]
    least, nodes = observer.in_ticks(grounded, scale, chosen)
    task = TimedTask(
        grounded=grounded,
        snaps=snaps,
        timing=timing,
        ticks_per_unit=scale,
        role=np.zeros(count, np.int64),
        is_pending=np.zeros(count, np.int64),
        flag=np.full(count, -1),
        duration=least[chosen],
        duration_node=nodes[chosen],
        mentions=Mentions(snaps.windows.problem, observer.instantiator),
        rows=[(rows, snaps.parts[rows.schema.name]) for rows in _kept(observer.rows, original)],
    )
    for rows, part in task.rows:
        _fill_in(task, rows, part)
    return task


def _kept(everything: list[ActionRows], original: Ints) -> Iterator[ActionRows]:
    for own in everything:
        first, end = original.searchsorted([own.operators[0], own.operators[-1] + 1])
        rows = own.rows[original[first:end] - own.operators[0]]
        if len(rows):
            yield ActionRows(own.schema, np.arange(first, end), rows, own.objects, own.meter)


def _fill_in(task: TimedTask, rows: ActionRows, part: Part) -> None:
    source, operators = task.snaps.windows.problem, rows.operators
    task.role[operators] = part.role
    if part.source and not task.timing.is_pddl:
        task.is_pending[operators] = source.actions[part.source].at_start is None
    if part.role is Role.EVENT:
        task.duration[:, operators] = task.ticks(source.timeline[part.event].at)
    elif part.flag:
        facts = task.grounded.layout.variables.true_facts(task.snaps.problem.state[part.flag])
        width = len(source.actions[part.source].parameters)
        names = (tuple(rows.objects[n] for n in row[:width]) for row in rows.rows.tolist())
        task.flag[operators] = [facts[args] for args in names]


class _Durations:
    """Grounds each operator's duration, while expressions can still be added to the graph."""

    def __init__(self, snaps: Snaps, meter: Meter) -> None:
        self._snaps, self._meter = snaps, meter
        self._numbers: dict[Quantity, int] = {0: 0}
        self.rows: list[ActionRows] = []

    def __call__(self, reach: Reachability, instantiator: Instantiator) -> Sequence[Quantity]:
        self.instantiator, count = instantiator, 0
        for action in reach.actions:
            if len(rows := reach.catalogue.rows(action.relation)):
                operators, count = np.arange(count, count + len(rows)), count + len(rows)
                self.rows.append(
                    ActionRows(action.schema, operators, rows, reach.tables.objects, self._meter)
                )
        self.chosen = np.zeros((2, count), np.int64)
        for own in self.rows:
            for row, bound in enumerate([own.schema.duration, own.schema.longest]):
                if bound is not None:
                    columns, numbers = own.each([bound], partial(self._number, bound))
                    self.chosen[row:, columns] = numbers
        # An event that only does harm must not be pruned.
        flags = (part.flag for part in self._snaps.parts.values() if part.role is Role.EVENT)
        happened = [instantiator.quantity(ex.Read(flag), {}) for flag in flags]
        return [*(it for it in self._numbers if isinstance(it, Sum)), *happened]

    def _number(self, duration: ex.Expression, bindings: Bindings) -> list[int]:
        quantity = self.instantiator.quantity(duration, bindings)
        return [self._numbers.setdefault(quantity, len(self._numbers))]

    def in_ticks(self, grounded: Grounded, scale: int, chosen: Ints) -> tuple[Ints, Ints]:
        """Of each distinct duration, the least and the node."""
        observed, cells = iter(grounded.observed), []
        is_used = np.bincount(chosen[0], minlength=len(self._numbers)) > 0
        for quantity, number in self._numbers.items():
            low, node = next(observed) if isinstance(quantity, Sum) else (quantity, -1)
            is_fixed = not isinstance(quantity, Sum)
            if is_used[number] and is_fixed and (low % FINEST_TIME or not 0 <= low <= MAX_TIME):
                raise self._bad_duration(grounded, int((chosen[0] == number).argmax()), low)  # type: ignore[arg-type]
            cells.append((floor(min(max(low, 0), MAX_TIME) * scale), node))
        least, nodes = np.array(cells, np.int64).T
        return least, nodes

    def _bad_duration(self, grounded: Grounded, operator: int, duration: Exact) -> InputError:
        step = grounded.names[grounded.original.item(operator)]
        rule = f"a duration may not be negative, above {MAX_TIME:,} or finer than 0.001"
        place = self._snaps.problem.actions[step.action].place
        return InputError(f"{step} lasts {format_number(duration)}; {rule}", place)
