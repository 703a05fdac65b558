"""What each step of a plan reads and writes, and which steps each constraint depends on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from goap.model import expressions as ex
from goap.model.expressions import Expression, Value
from goap.model.numbers import Exact, format_number, simplest
from goap.model.plan import Step
from goap.model.problem import Problem
from goap.verification.replay import resolve
from goap.verification.state import Bindings, Entry, State, UndefinedError
from goap.verification.transition import step_cost, successor, writes_of

FINEST_DURATION = Fraction(1, 1000)

_Pattern = tuple[str | None, tuple[str | None, ...] | None]
"""A name and its subscripts, with `None` for any."""


@dataclass(frozen=True, slots=True)
class Footprint:
    reads: set[Entry]
    """With the entries that it sets to the value that they had."""
    assigns: dict[Entry, Value]
    increases: dict[Entry, Exact]
    duration: Exact
    resources: dict[str, int]

    def clashes_with(self, other: Footprint) -> Entry | None:
        """Steps that do not clash do the same in either order. Increases add up in any."""
        for first, second in (self, other), (other, self):
            for entry in first.assigns:
                if entry in second.reads or entry in second.assigns or entry in second.increases:
                    return entry
            for entry in first.increases:
                if entry in second.reads:
                    return entry
        return None


@dataclass(frozen=True, slots=True)
class Invariant:
    """One part of a constraint, and the steps that could change it."""

    name: str
    condition: Expression
    bindings: Bindings
    writers: list[int]


class Footprints:
    def __init__(self, problem: Problem, steps: Sequence[Step]) -> None:
        """The steps are a valid plan. Raises `UndefinedError` for a bad duration."""
        self._problem = problem
        self._start = state = State(problem)
        self.of: list[Footprint] = []
        for step in steps:
            action, bindings = resolve(problem, step)
            tracer = _Tracer(problem, state.changes, loops=state.loops)
            tracer.evaluate(action.precondition, bindings)
            step_cost(tracer, action, bindings)
            duration = tracer.number(action.duration, bindings) if action.duration else 0
            if action.duration and (duration < 0 or duration % FINEST_DURATION):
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
            footprint = Footprint(tracer.reads, {}, {}, duration, resources)
            for entry, ((effect, _), *_) in writes.items():
                old, new = state.stored(*entry), after.changes[entry]
                if effect.operation == "+=":
                    footprint.increases[entry] = new - old  # type: ignore[operator]
                elif new == old:
                    footprint.reads.add(entry)
                else:
                    footprint.assigns[entry] = new
            self.of.append(footprint)
            state = after

    def invariants(self) -> Iterator[Invariant]:
        by_name: dict[str | None, list[tuple[int, Entry]]] = {None: []}
        for number, footprint in enumerate(self.of):
            for entry in (*footprint.assigns, *footprint.increases):
                by_name.setdefault(entry[0], []).append((number, entry))
                by_name[None].append((number, entry))
        for name, constraint in self._problem.constraints.items():
            for condition, bindings in self._parts(constraint.condition, {}):
                writers = {
                    number
                    for table, wanted in self._may_read(condition, bindings, set())
                    for number, (_, args) in by_name.get(table, ())
                    if all(w in (None, a) for w, a in zip(wanted or (), args, strict=False))
                }
                if len(writers) > 1:
                    yield Invariant(name, condition, bindings, sorted(writers))

    def holds_after(self, invariant: Invariant, steps: Iterable[int]) -> bool:
        """When just these of its writers have had their effect."""
        changes: dict[Entry, Value] = {}
        state = State(self._problem, loops=self._start.loops)
        state.changes = changes
        try:
            for number in sorted(steps):
                changes.update(self.of[number].assigns)
                for entry, amount in self.of[number].increases.items():
                    if (old := state.stored(*entry)) is not None:
                        changes[entry] = simplest(old + amount)  # type: ignore[operator]
            return bool(state.evaluate(invariant.condition, invariant.bindings))
        except UndefinedError:
            return False

    def _parts(
        self, whole: Expression, bindings: Bindings
    ) -> Iterator[tuple[Expression, Bindings]]:
        for part in ex.conjuncts(whole):
            if isinstance(part, ex.Aggregate) and part.aggregator == "all":
                body = (
                    part.body if part.where == ex.TRUE else ex.Or((ex.Not(part.where), part.body))
                )
                for case in self._start.cases(part, bindings):
                    yield from self._parts(body, case)
            else:
                yield part, bindings

    def _may_read(
        self, whole: Expression, bindings: Bindings, seen: set[str]
    ) -> Iterator[_Pattern]:
        # A loop's variable may hide a bound one of the same name.
        loops = (part for part in ex.walk(whole) if isinstance(part, ex.Aggregate))
        hidden = {parameter.name for loop in loops for parameter in loop.parameters}
        for part in ex.walk(whole):
            if isinstance(part, ex.Callback):
                yield None, None
            elif isinstance(part, ex.Read) and part.name in self._problem.state:
                yield part.name, tuple(_known(arg, bindings, hidden) for arg in part.args)
            elif isinstance(part, ex.Read) and part.name not in seen:
                seen.add(part.name)
                yield from self._may_read(self._problem.derived[part.name].body, {}, seen)


def _known(argument: Expression, bindings: Bindings, hidden: set[str]) -> str | None:
    if isinstance(argument, ex.Variable) and argument.name not in hidden:
        return bindings.get(argument.name)
    return argument.name if isinstance(argument, ex.Object) else None


class _Tracer(State):
    """Where every entry that a step read has the same value, the step does the same."""

    reads: set[Entry]

    def __init__(self, *arguments: object, **options: object) -> None:
        super().__init__(*arguments, **options)  # type: ignore[arg-type]
        self.reads = set()

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        self.reads.add((name, args))
        return super().stored(name, args)
