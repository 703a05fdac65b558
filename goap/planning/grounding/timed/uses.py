"""Lists what each operator uses, and when. The temporal network orders steps by these alone."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.numbers import Exact, Value
from goap.planning.compilations.snaps import Part, Role, Snaps
from goap.planning.compilations.windows import Window, entry_of
from goap.planning.grounding.quantifiers import Bindings
from goap.planning.grounding.task import Kind, Lists, group, lists_of
from goap.planning.grounding.timed.mentions import Mentions
from goap.planning.grounding.timed.rows import ActionRows, gather
from goap.planning.grounding.timed.variables import TaskVariables
from goap.planning.model import expressions as ex
from goap.planning.model.problem import ActionSchema, Effect, Entry

FOREVER = 2**60


class UseKind(IntEnum):
    """`search/timed/network.pxd` repeats the numbering."""

    READ = 0
    INCREASE = 1
    SET = 2
    """Of the constant with the number `value`, or with -1 of anything."""
    HOLD = 3
    """A read that lasts from a split step's start until its `RELEASE`."""
    RELEASE = 4
    WINDOW = 5
    RESOURCE = 6
    """`value` is the amount."""
    SLACK = 7
    """The operator may change how far a constraint is from being broken."""


class Span(NamedTuple):
    """When a use begins and ends: 0 is the step's start, and 1 its end.

    One use is kept apart from the next if its `trail` is at least the other's `lead`.
    """

    first: int
    last: int
    lead: int
    trail: int


class Spans(NamedTuple):
    """For each kind of use, its span."""

    start: Span
    during: Span
    end: Span
    event: Span


_PDDL = Spans(Span(0, 0, 1, 3), Span(0, 1, 4, 0), Span(1, 1, 1, 3), Span(0, 0, 1, 3))
# At one time, steps end, then the timeline has its event, and then steps start.
_EXACT = Spans(Span(0, 0, 4, 3), Span(0, 1, 4, 0), Span(1, 1, 1, 1), Span(0, 0, 3, 2))
_PENDING = _EXACT._replace(start=_EXACT.during, end=_EXACT.during)


class Uses(NamedTuple):
    """A *slot* is whatever steps use: an entry, a resource, a constraint or one term of it."""

    start: Ints
    """The uses of operator `n` are the columns from `start[n]` to `start[n + 1]`."""
    table: Ints
    """Its rows are the slot or the windows, the kind, the value, and the fields of `Span`."""
    initial: Ints
    """For each slot, the number of its constant or -1; or a resource's capacity."""
    slack_node: Ints
    """For each slot, the sum or the `or` whose slack it is; or -1."""
    windows: Lists
    """Each list has the first and last times of its intervals, in turn."""


class UseCollector:
    """Numbers the slots, and collects the uses of each operator."""

    def __init__(self, snaps: Snaps, mentions: Mentions, ticks: Callable[[Exact], int]) -> None:
        self._snaps, self._problem = snaps, snaps.windows.problem
        self._mentions, self._ticks = mentions, ticks
        assert self._problem.timing is not None
        self._timing = self._problem.timing
        self._slots: dict[Hashable, int] = {}
        self._initial: list[int] = []
        self._slack_nodes: dict[int, int] = {}
        self._constants: dict[Hashable, int] = {}
        self._windows: dict[tuple[int, ...], int] = {}
        self._columns: list[Ints] = [np.zeros((8, 0), np.int64)]
        self._written: list[tuple[Ints, Span]] = []

    def add_action(self, rows: ActionRows, part: Part) -> None:
        """Reads come before writes, and the start before the end."""
        if part.role is Role.UNTIMED:
            return
        if part.role is Role.EVENT:
            span = (_PDDL if self._timing.is_pddl else _EXACT).event
            self._add_effects(rows, self._problem.timeline[part.event].effects, span)
            self._written.append((rows.operators, span))
            return
        action = self._problem.actions[part.source]
        spans = _PDDL if self._timing.is_pddl else _PENDING if action.at_start is None else _EXACT
        if action.at_start is None and self._timing.is_pddl:
            spans = spans._replace(end=spans.start)
        if part.role is not Role.END:
            self._add_start(rows, action, spans)
        kind = {Role.START: UseKind.HOLD, Role.END: UseKind.RELEASE}.get(part.role, UseKind.READ)
        self._add_condition(rows, action.during, spans.during, kind)
        if part.role is not Role.START:
            self._add_condition(rows, action.at_end, spans.end)
            self._add_reads(rows, [action.end_cost], spans.end)
            self._add_effects(rows, action.effects, spans.end)
        for resource, amount in action.resources:
            pairs = rows.each([resource], partial(self._resources, resource))
            self._add(pairs, UseKind.RESOURCE, amount, spans.during)
        for window in self._snaps.windows.of_action.get(part.source, ()):
            span = {"precondition": _EXACT.start, "at_end": _EXACT.end}.get(
                window.moment, spans.during
            )
            self._add(
                rows.each([window.read], partial(self._window, window)), UseKind.WINDOW, 0, span
            )
        self._written.append(
            (rows.operators, spans.start if part.role is Role.START else spans.end)
        )

    def add_constraints(self, variables: TaskVariables) -> None:
        """A sum, or an `or`, has slack that steps take and give back, so its writers may overlap.

        Only those of one term take turns. Any other constraint is a single term.
        """
        slots: list[list[int]] = [[] for _ in range(variables.count)]
        whole = [part for rule in variables.task.constraints for part in variables.conjuncts(rule)]
        for node in dict.fromkeys(whole):
            terms, kind = variables.operands(node), variables.kind(node)
            is_whole = all(variables.kind(term) <= Kind.VARIABLE for term in terms)
            if kind is Kind.OR or (kind is Kind.AT_LEAST_ZERO and is_whole):
                self._slack_nodes[slot := self._slot(("slack", node), 0)] = node
                for variable in variables.may_read(node):
                    slots[variable].append(slot)
            else:
                terms = [node]
            for term in (term for term in terms if variables.kind(term) is not Kind.VARIABLE):
                for variable in variables.may_read(term):
                    slots[variable].append(self._slot(("term", term), -1))
        writers, written, _, _ = variables.writes()
        owners, used = gather(lists_of(slots), written)
        pairs = np.unique(writers[owners] << 32 | used)
        operators, used = pairs >> 32, pairs & 0xFFFFFFFF
        is_slack = np.isin(used, list(self._slack_nodes))
        for own, span in self._written if len(pairs) else ():
            for kind_of_use, chosen in (UseKind.SET, ~is_slack), (UseKind.SLACK, is_slack):
                keep = chosen & np.isin(operators, own)
                self._add((operators[keep], used[keep]), kind_of_use, -1, span)

    def result(self, operator_count: int) -> Uses:
        operators, *rest = np.hstack(self._columns)
        start, order = group(operators, np.arange(len(operators)), operator_count)
        slack_node = np.full(len(self._initial), -1)
        slack_node[list(self._slack_nodes)] = list(self._slack_nodes.values())
        initial, windows = np.array(self._initial, np.int64), lists_of(list(self._windows))
        return Uses(start, np.array(rest)[:, order], initial, slack_node, windows)

    def _add_start(self, rows: ActionRows, action: ActionSchema, spans: Spans) -> None:
        self._add_condition(rows, action.precondition, spans.start)
        held = (resource for resource, _ in action.resources)
        self._add_reads(rows, [action.cost, action.duration, action.longest, *held], spans.start)
        self._add_effects(rows, action.at_start or (), spans.start)

    def _add_condition(
        self, rows: ActionRows, condition: ex.Expression, span: Span, kind: UseKind = UseKind.READ
    ) -> None:
        for part in ex.conjuncts(condition):
            reads = partial(self._mentions.reads, part, folds=not self._timing.is_pddl)
            self._add(rows.each([part], partial(self._entries, reads)), kind, -1, span)

    def _add_reads(
        self, rows: ActionRows, parts: Iterable[ex.Expression | None], span: Span
    ) -> None:
        for part in filter(None, parts):
            reads = partial(self._entries, partial(self._mentions.reads, part))
            self._add(rows.each([part], reads), UseKind.READ, -1, span)

    def _add_effects(self, rows: ActionRows, effects: Sequence[Effect], span: Span) -> None:
        # Where a step makes a boolean both false and true, it ends up true.
        ordered = sorted(effects, key=lambda effect: effect.value == ex.TRUE)
        for writes in False, True:
            for effect in ordered:
                entries = partial(
                    self._entries, partial(self._mentions.of_effect, effect, writes=writes)
                )
                pairs = rows.each([effect.target, effect.value, effect.condition], entries)
                kind = UseKind.INCREASE if effect.operation == "+=" else UseKind.SET
                self._add(pairs, kind if writes else UseKind.READ, self._value_of(effect), span)

    def _value_of(self, effect: Effect) -> int:
        is_plain = all(isinstance(arg, ex.Variable | ex.Object) for arg in effect.target.args)
        is_constant = isinstance(effect.value, ex.Truth | ex.Object) and effect.condition == ex.TRUE
        return self._constant(effect.value) if is_plain and is_constant else -1

    def _constant(self, value: ex.Expression) -> int:
        return self._constants.setdefault(value, len(self._constants))

    def _add(self, pairs: tuple[Ints, Ints], kind: UseKind, value: int, span: Span) -> None:
        if count := len(pairs[0]):
            fields = np.repeat(np.array([[kind, value, *span]]).T, count, axis=1)
            self._columns.append(np.vstack([*pairs, fields]))

    def _entries(self, find: Callable[[Bindings], list[Entry]], bindings: Bindings) -> list[int]:
        return [self._entry(entry) for entry in find(bindings)]

    def _entry(self, entry: Entry) -> int:
        if entry in self._slots:
            return self._slots[entry]
        value = self._problem.initial(*entry)
        return self._slot(
            entry, self._constant(ex.constant(value)) if isinstance(value, bool | str) else -1
        )

    def _resources(self, resource: ex.Expression, bindings: Bindings) -> list[int]:
        names = dict.fromkeys(self._mentions.objects(resource, bindings))
        return [self._slot(name, self._problem.resources.get(name, 1)) for name in names]

    def _slot(self, key: Hashable, initial: int) -> int:
        if key not in self._slots:
            self._slots[key] = len(self._slots)
            self._initial.append(initial)
        return self._slots[key]

    def _window(self, window: Window, bindings: Bindings) -> list[int]:
        entry = entry_of(window.read, bindings)
        values = [
            (None, self._problem.initial(*entry)),
            *self._snaps.windows.changes.get(entry, ()),
        ]
        times = tuple(self._intervals(window, values))
        return [self._windows.setdefault(times, len(self._windows))]

    def _intervals(
        self, window: Window, values: Sequence[tuple[Exact | None, Value | None]]
    ) -> Iterator[int]:
        gap = self._ticks(self._timing.separation)
        # `during` may begin and end just as its entry changes. A start comes after the timeline.
        after, before = (0, 0) if window.moment == "during" else (gap, gap or 1)
        opened = None
        for (at, value), (until, following) in zip(
            values, [*values[1:], (None, None)], strict=True
        ):
            if window.holds_for(value):
                opened = (
                    (0 if at is None else self._ticks(at) + after) if opened is None else opened
                )
                if after or not window.holds_for(following):
                    yield from (opened, FOREVER if until is None else self._ticks(until) - before)
                    opened = None
