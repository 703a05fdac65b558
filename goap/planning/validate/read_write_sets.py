"""What each step of a plan reads and writes, and which steps each constraint depends on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from goap.core.numbers import Exact, Value, format_number, simplest
from goap.core.plan import Step
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import FINEST_TIME, ActionSchema, Problem
from goap.planning.validate.dependence import Dependence, Tracer
from goap.planning.validate.replay import resolve
from goap.planning.validate.state import Bindings, Entry, State, UndefinedError
from goap.planning.validate.transition import step_cost, successor, writes_of


@dataclass(frozen=True, slots=True)
class ReadWriteSet:
    """The entries that one step reads and writes, with its duration and resources."""

    reads: set[Entry]
    """With the entries that it sets to the value that they had."""
    assigns: dict[Entry, Value]
    increases: dict[Entry, Exact]
    duration: Exact
    resources: dict[str, int]

    def clashes_with(self, other: ReadWriteSet) -> Entry | None:
        """Steps that do not clash do the same in either order. Increases add up in any."""
        for first, second in (self, other), (other, self):
            for entry in first.assigns:
                if entry in second.reads or entry in second.assigns or entry in second.increases:
                    return entry
            for entry in first.increases:
                if entry in second.reads:
                    return entry
        return None

    def landed_on(self, state: State) -> State:
        sums = {entry: state.stored(*entry) + amount for entry, amount in self.increases.items()}  # type: ignore[operator]
        return state.changed(self.assigns | {entry: simplest(it) for entry, it in sums.items()})


@dataclass(frozen=True, slots=True)
class Invariant:
    """One part of a constraint, and the steps that could change it."""

    name: str
    condition: Expression
    bindings: Bindings
    writers: list[int]


class ReadWriteSets:
    """The `ReadWriteSet` of each step of a plan, in `of`, and the constraints' parts."""

    def __init__(self, problem: Problem, steps: Sequence[Step]) -> None:
        """The steps are a valid plan. Raises `UndefinedError` for a bad duration."""
        self._problem = problem
        self._start = state = State(problem)
        self.of: list[ReadWriteSet] = []
        preconditions: list[tuple[Expression, Bindings, set[Entry]]] = []
        for step in steps:
            action, bindings = resolve(problem, step)
            tracer = Tracer(problem, state.changes, loops=state.loops)
            tracer.evaluate(action.precondition, bindings)
            preconditions.append((action.precondition, bindings, tracer.reads))
            access, after = access_of(state, step, action, bindings)
            self.of.append(access)
            state = after

        self._writers: dict[Entry, list[int]] = {}
        for number, access in enumerate(self.of):
            for entry in (*access.assigns, *access.increases):
                self._writers.setdefault(entry, []).append(number)
        self._dependence = Dependence(problem, self._writers, state.loops)
        for access, (condition, bindings, reads) in zip(self.of, preconditions, strict=True):
            # It may have read `patched[n]` only to find that `n` is no master.
            if not reads.isdisjoint(self._writers):
                access.reads.update(reads & self._dependence.of(condition, bindings))

    def invariants(self) -> Iterator[Invariant]:
        for name, constraint in self._problem.constraints.items():
            for condition, bindings in self._dependence.conjuncts(constraint.condition):
                entries = self._dependence.of(condition, bindings)
                writers = {number for entry in entries for number in self._writers[entry]}
                if len(writers) > 1:
                    yield Invariant(name, condition, bindings, sorted(writers))

    def holds_after(self, invariant: Invariant, steps: Iterable[int]) -> bool:
        """When just these of its writers have had their effect."""
        changes: dict[Entry, Value] = {}
        state = State(self._problem, loops=self._start.loops)
        state.changes = changes
        for number in sorted(steps):
            changes.update(self.of[number].assigns)
            for entry, amount in self.of[number].increases.items():
                if (old := state.stored(*entry)) is not None:
                    changes[entry] = simplest(old + amount)  # type: ignore[operator]
        return state.surely(invariant.condition, invariant.bindings)


def access_of(
    state: State, step: Step, action: ActionSchema, bindings: Bindings
) -> tuple[ReadWriteSet, State]:
    """Without what its precondition reads; and the state after it."""
    problem = state.problem
    tracer = Tracer(problem, state.changes, loops=state.loops)
    step_cost(tracer, action, bindings)
    duration = tracer.number(action.duration, bindings) if action.duration else 0
    if action.duration and (duration < 0 or duration % FINEST_TIME):
        reason = f"{step} lasts {format_number(duration)}; a duration may not be negative"
        raise UndefinedError(f"{reason} or finer than 0.001", action.duration.place)
    resources: dict[str, int] = {}
    for resource, amount in action.resources:
        name = tracer.evaluate(resource, bindings)
        resources[name] = resources.get(name, 0) + amount
        if resources[name] > (capacity := problem.resources.get(name, 1)):
            reason = f"{step} needs {resources[name]} of {name}, which has {capacity}"
            raise UndefinedError(reason, resource.place)
    writes, after = writes_of(tracer, action, bindings), successor(state, action, bindings)
    access = ReadWriteSet(tracer.reads, {}, {}, duration, resources)
    for entry, ((effect, _), *_) in writes.items():
        old, new = state.stored(*entry), after.changes[entry]
        if effect.operation == "+=":
            access.increases[entry] = new - old  # type: ignore[operator]
        elif new == old:
            access.reads.add(entry)
        else:
            access.assigns[entry] = new
    return access, after
