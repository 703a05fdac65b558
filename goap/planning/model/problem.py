"""A planning problem: the one form that domain files, Python and PDDL are all read into."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from goap.core.amendments import Amendment
from goap.core.clock import Clock
from goap.core.display import Displayed
from goap.core.errors import NOWHERE, Place
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value, format_number, simplest, to_plain
from goap.core.origin import Origin
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import TRUE, Expression, Parameter, Read
from goap.planning.model.open_steps import Field, OpenStep
from goap.planning.model.strata import Stratum, check_nesting, stratify
from goap.planning.model.trajectories import TrajectoryConstraint

BOOL = "bool"
INT = "int"
NUMBER = "number"
ANY_OBJECT = "object"
"""The type that every problem has, and that holds all its objects."""

Entry: TypeAlias = tuple[str, tuple[str, ...]]
"""A name in the state, with an object for each subscript."""


def is_object_type(value_type: str) -> bool:
    return value_type not in (BOOL, INT, NUMBER)


@dataclass(frozen=True, slots=True)
class Type:
    """A named set of objects."""

    name: str
    objects: tuple[str, ...]
    """Every member, those of subtypes included."""
    parents: tuple[str, ...] = ()
    """Direct supertypes, leaving out `object`."""
    grows: bool = False
    """A step of a run may add objects to it."""


@dataclass(frozen=True, slots=True)
class StateTable:
    """One name in the state, with its initial values."""

    name: str
    subscripts: tuple[str, ...]
    """The type of each subscript."""
    type: str
    """`bool`, `int`, `number` or the name of a type."""
    default: Value | None
    """The initial value where `entries` has none. `None` is unset; a boolean is never unset."""
    entries: FrozenDict[tuple[str, ...], Value]
    description: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False, repr=False)
    is_monitor: bool = False
    """It is no part of the world, and only remembers the trace for a trajectory constraint."""

    def initial(self, args: tuple[str, ...]) -> Value | None:
        return self.entries.get(args, self.default)


@dataclass(frozen=True, slots=True)
class Derived:
    """A value computed from the state.

    Boolean ones may be recursive, and are then true only where they have to be. A boolean one
    is false for arguments outside its parameters' types.
    """

    name: str
    parameters: tuple[Parameter, ...]
    type: str
    body: Expression
    description: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Effect:
    """For each binding of `parameters` where `condition` holds, change `target`.

    A step's effects all read the state before it. Where several hit one entry: a boolean ends up
    true if any makes it so, and increases add up. Any other mix is an error unless all assign
    the same value.
    """

    target: Read
    operation: Literal["=", "+="]
    value: Expression
    condition: Expression = TRUE
    parameters: tuple[Parameter, ...] = ()
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    def map(self, change: Callable[[Expression], Expression]) -> Effect:
        """A copy with `change` applied to the target's subscripts, the value and the condition."""
        target = replace(self.target, args=tuple(map(change, self.target.args)))
        value, condition = change(self.value), change(self.condition)
        return replace(self, target=target, value=value, condition=condition)


UNIT_COST, NO_COST = ex.Number(1), ex.Number(0)
DURATION = ex.Variable("?duration")
"""In the effects and costs of a durative action of PDDL, how long the step lasts."""
FINEST_TIME = Fraction(1, 1000)


class TimedEvent(NamedTuple):
    """What the world does at a known time."""

    at: Exact
    effects: tuple[Effect, ...]


class Weights(NamedTuple):
    """One rank of an objective: a weighted sum of a plan's cost and its makespan."""

    cost: Exact
    makespan: Exact

    def __str__(self) -> str:
        terms = zip(self, self._fields, strict=True)
        return " + ".join(n if w == 1 else f"{format_number(w)} * {n}" for w, n in terms if w)

    def of(self, cost: Exact, makespan: Exact) -> Exact:
        return simplest(self.cost * cost + self.makespan * makespan)


@dataclass(frozen=True, slots=True)
class Timing:
    """What makes time a part of a problem, so that the search must choose when steps start."""

    objective: tuple[Weights, ...] = (Weights(1, 0),)
    deadline: Exact | None = None
    timeline: tuple[TimedEvent, ...] = ()
    """In order of time, with one event at most for each time."""
    clock: Clock = field(default_factory=Clock)
    separation: Exact = 0
    """Above 0 where time means what it does in PDDL 2.1: the gap between dependent events."""

    @property
    def is_pddl(self) -> bool:
        return self.separation > 0

    def moment(self, time: Exact) -> int | float | datetime:
        """A date, if there is a clock."""
        return self.clock.moment(to_plain(time))  # type: ignore[arg-type]

    def text(self, time: Exact) -> str:
        return self.clock.text(to_plain(time)) if self.clock.start else format_number(time)  # type: ignore[arg-type]


class Question(NamedTuple):
    """What a step asks a person, and the fields of the answer."""

    text: str
    output: FrozenDict[str, Field]


class Expiry(NamedTuple):
    """How a step's question is answered if nobody does so in time."""

    seconds: Exact
    approves: bool
    output: FrozenDict[str, Value] = FrozenDict()


@dataclass(frozen=True, slots=True)
class ActionSchema:
    """An action with parameters. Binding them to objects gives a step."""

    name: str
    parameters: tuple[Parameter, ...]
    precondition: Expression
    effects: tuple[Effect, ...]
    cost: Expression = UNIT_COST
    description: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False, repr=False)
    duration: Expression | None = None
    resources: tuple[tuple[Expression, int], ...] = ()
    """What it holds while it runs, and how much."""
    approval: Expression | None = None
    """Where this holds before a step, a run asks a person."""
    model: OpenStep | None = None
    answers: str | None = None
    """The action that this is another outcome of."""
    sets: FrozenDict[str, Read] = field(default_factory=FrozenDict)
    """The entry that each field of its handler's output goes into. An open step has its own."""
    adds: FrozenDict[str, str] = field(default_factory=FrozenDict)
    """The type that gains the objects which each field of its output lists."""
    question: Question | None = None
    expiry: Expiry | None = None
    during: Expression = TRUE
    at_start: tuple[Effect, ...] | None = None
    """With these, `effects` land at its end. Without, they may land at any moment while it runs."""
    at_end: Expression = TRUE
    """PDDL's condition just before the end."""
    end_cost: Expression = NO_COST
    """What PDDL's effects at the end add to the metric."""
    longest: Expression | None = None
    """Where PDDL leaves the duration open, the most. `duration` is then the least."""

    @property
    def all_effects(self) -> tuple[Effect, ...]:
        return (*self.at_start, *self.effects) if self.at_start else self.effects

    @property
    def learns(self) -> FrozenDict[str, Read]:
        """The entries that its output sets, whoever does the step."""
        return self.model.sets if self.model else self.sets

    def expressions(self) -> Iterator[Expression]:
        yield self.precondition
        yield self.cost
        if self.at_start is not None or self.during is not TRUE:
            yield from (self.during, self.at_end, self.end_cost)
        for effect in self.all_effects:
            yield from (effect.target, effect.value, effect.condition)


@dataclass(frozen=True, slots=True)
class Constraint:
    """A condition that holds in every state of a plan, the first and the last included."""

    name: str
    condition: Expression
    description: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False, repr=False)
    wording: str = field(default="", compare=False)
    """The rule as it was written, where the condition was compiled from it."""


@dataclass(frozen=True, slots=True)
class SoftGoal:
    """A plan that ends without it costs `worth` more."""

    name: str
    condition: Expression
    worth: Exact
    description: str = field(default="", compare=False)
    place: Place = field(default=NOWHERE, compare=False, repr=False)


@dataclass(frozen=True, repr=False)
class Problem(Displayed):
    """An immutable planning problem. Get one from `goap.load`, `goap.define` or `goap.Builder`.

    Only `name`, `description` and `notes` are public.
    """

    name: str
    types: FrozenDict[str, Type]
    state: FrozenDict[str, StateTable]
    derived: FrozenDict[str, Derived]
    actions: FrozenDict[str, ActionSchema]
    constraints: FrozenDict[str, Constraint]
    goal: Expression
    description: str = field(default="", compare=False)
    resources: FrozenDict[str, int] = field(default_factory=FrozenDict)
    """Capacities. An object that is not listed has 1."""
    ignore_case: bool = False
    """Set for PDDL, whose names are kept in lower case."""
    skips_undefined: bool = False
    """Set for PDDL, where a step that reads an unset value is inapplicable and not an error."""
    origin: Origin | None = field(default=None, compare=False)
    words: FrozenDict[str, tuple[str, ...]] = field(default_factory=FrozenDict, compare=False)
    """What else people call an object, a type, an action or a name in the state."""
    amendment: Amendment | None = field(default=None, compare=False)
    soft_goals: FrozenDict[str, SoftGoal] = field(default_factory=FrozenDict)
    claims: Any = field(default=None, compare=False)
    """Its properties, scenarios and ranges as they were written. Only tests compile them."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was passed over, or had to be assumed, when it was read."""
    trajectory: FrozenDict[str, TrajectoryConstraint] = field(default_factory=FrozenDict)
    unknown: FrozenDict[Entry, Value | None] = field(default_factory=FrozenDict)
    """The entries that have no value yet, each with what the user assumes of it, if anything."""
    unknown_tables: FrozenDict[str, Value | None] = field(default_factory=FrozenDict)
    """Likewise for the entries of objects that a run adds."""
    timing: Timing | None = None
    strata: tuple[Stratum, ...] = field(init=False, compare=False)
    """The derived values in groups, each after those that it reads."""

    def __post_init__(self) -> None:
        bodies = {name: derived.body for name, derived in self.derived.items()}
        booleans = {name for name, derived in self.derived.items() if derived.type == BOOL}
        object.__setattr__(self, "strata", stratify(bodies, booleans))
        if bodies:
            check_nesting(self.expressions(), bodies, self.strata)

    def __repr__(self) -> str:
        objects = len(self.types[ANY_OBJECT].objects)
        return f"<Problem {self.name!r}: {len(self.actions)} actions, {objects} objects>"

    @cached_property
    def members(self) -> FrozenDict[str, frozenset[str]]:
        """Each type's objects as a set, for membership tests only: its order is not stable."""
        return FrozenDict({name: frozenset(type_.objects) for name, type_ in self.types.items()})

    @cached_property
    def changing(self) -> frozenset[str]:
        """The names in the state that some action, or the timeline, writes."""
        effects = [effect for action in self.actions.values() for effect in action.all_effects]
        effects += (effect for event in self.timeline for effect in event.effects)
        return frozenset(effect.target.name for effect in effects)

    @property
    def timeline(self) -> tuple[TimedEvent, ...]:
        return self.timing.timeline if self.timing else ()

    @cached_property
    def learned(self) -> frozenset[str]:
        """The names in the state that some step's output sets."""
        actions = self.actions.values()
        return frozenset(read.name for action in actions for read in action.learns.values())

    @cached_property
    def recursive(self) -> FrozenDict[str, int]:
        """Each recursive derived fact, with the number of its stratum."""
        cycles = ((n, stratum) for n, stratum in enumerate(self.strata) if stratum.recursive)
        return FrozenDict({name: n for n, stratum in cycles for name in stratum.names})

    @cached_property
    def exposed_to(self) -> FrozenDict[str, tuple[str, ...]]:
        """For each action, the constraints that read a name which it writes."""
        reads = {name: self.names_read([rule.condition]) for name, rule in self.constraints.items()}
        exposed = {}
        for name, action in self.actions.items():
            written = {effect.target.name for effect in action.all_effects}
            exposed[name] = tuple(other for other, read in reads.items() if read & written)
        return FrozenDict(exposed)

    def initial(self, name: str, args: tuple[str, ...]) -> Value | None:
        """`None` if it is unset or unknown."""
        if self.unknown and (name, args) in self.unknown:
            return None
        return self.state[name].initial(args)

    def expressions(self) -> Iterator[Expression]:
        """Every outermost expression."""
        yield self.goal
        for action in self.actions.values():
            yield from action.expressions()
        for constraint in self.constraints.values():
            yield constraint.condition
        for derived in self.derived.values():
            yield derived.body
        for soft_goal in self.soft_goals.values():
            yield soft_goal.condition
        for rule in self.trajectory.values():
            yield from rule.conditions()
        for event in self.timeline:
            yield from (part for e in event.effects for part in (e.target, e.value, e.condition))

    def names_read(self, roots: Iterable[Expression]) -> set[str]:
        """Through derived values too. A callable may read any state."""
        names, pending = set[str](), list(roots)
        while pending:
            for part in ex.walk(pending.pop()):
                if isinstance(part, ex.Callback):
                    names.update(self.state)
                elif isinstance(part, Read) and part.name not in names:
                    names.add(part.name)
                    pending += [self.derived[part.name].body] if part.name in self.derived else []
        return names

    @property
    def has_goal(self) -> bool:
        return self.goal != TRUE or bool(self.soft_goals)

    @cached_property
    def has_durations(self) -> bool:
        actions = self.actions.values()
        return self.timing is not None or any(action.duration is not None for action in actions)

    def value_type(self, name: str) -> str:
        """The type of the state table or derived value with this name."""
        return self.state[name].type if name in self.state else self.derived[name].type
