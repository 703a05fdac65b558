"""Runs a plan step by step and reports the first thing wrong with it."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

from goap.core.errors import InputError, Place, shorten, unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value, simplest
from goap.core.plan import Step, WrittenStep, parse_step, timestamps_of
from goap.core.rendering import render_entry, render_value
from goap.core.result import Failure, FailureKind, Verdict
from goap.planning.compilations.aliasing import alias_guard
from goap.planning.model.expressions import Expression, Not
from goap.planning.model.problem import ActionSchema, Entry, Problem, SoftGoal
from goap.planning.model.rendering import render
from goap.planning.model.unknowns import Clause, clauses_at_risk
from goap.planning.validate.evidence import false_part, values_seen
from goap.planning.validate.state import Bindings, State, UndefinedError, UnknownError
from goap.planning.validate.trajectories import first_breach
from goap.planning.validate.transition import changes_of, step_cost, successor
from goap.planning.validate.unknowns import revealed_by, unjudged

StepLike: TypeAlias = Step | str | Mapping[str, Any]

_VALUES_IN_A_MESSAGE = 8


def verify_steps(problem: Problem, steps: Iterable[Step]) -> Verdict:
    return verdict_of(Replay(problem), steps)


def verdict_of(replay: Replay, steps: Iterable[Step]) -> Verdict:
    try:
        failure = replay.run(steps)
    except UndefinedError as error:
        return undefined_verdict(error, replay.count)
    if failure:
        return Verdict(exact_cost=None, failure=failure)
    return Verdict(exact_cost=replay.cost, failure=None, assumptions=replay.assumptions)


def undefined_verdict(error: UndefinedError, step: int = 0) -> Verdict:
    failure = Failure(kind="undefined", step=step, message=str(error), place=error.place)
    return Verdict(exact_cost=None, failure=failure)


class Replay:
    """A walk through a problem's states. Each method returns the failure that it met, if any."""

    def __init__(
        self,
        problem: Problem,
        watchdog: Callable[[], None] | None = None,
        guesses: Mapping[Entry, Value] | None = None,
    ) -> None:
        """`guesses` are what to assume of unknown entries, in place of what the problem does."""
        self.problem, self._guesses = problem, guesses or {}
        self.assumed: dict[Entry, Value] = {}
        """Of the entries that steps have found out."""
        self._earlier: list[State] = []
        self._taken: list[Step] = []
        self._finders: dict[Entry, Step] = {}
        self._unjudged: dict[str, Entry] = {}
        self.state = State(problem, watchdog=watchdog)
        self.count = 0
        self.step_costs: list[Exact] = []
        self.missed: list[SoftGoal] = []
        self._moment: str | tuple[str, Step] = "in the initial state"
        self._checked: State | None = None
        """The last state that was found to keep the constraints."""

    @property
    def moment(self) -> str:
        """Worded only when it is needed, since that takes as long as a simple step."""
        if isinstance(self._moment, str):
            return self._moment
        return f"{self._moment[0]} {self.describe(self.count, self._moment[1])}"

    @moment.setter
    def moment(self, text: str) -> None:
        self._moment = text

    def describe(self, number: int, step: Step) -> str:
        return f"step {number} {step}"

    @property
    def cost(self) -> Exact:
        return simplest(sum(self.step_costs) + sum(goal.worth for goal in self.missed))

    @property
    def assumptions(self) -> tuple[str, ...]:
        found = (
            f"{self._finders[entry]} finds that {render_entry(*entry)} is {render_value(value)}"
            for entry, value in self.assumed.items()
        )
        unseen = (
            f"constraint {name!r} holds, which depends on {render_entry(*entry)} and on no step"
            for name, entry in self._unjudged.items()
        )
        return (*found, *unseen)

    def run(self, steps: Iterable[Step], goal: Expression | None = None) -> Failure | None:
        """Check a whole plan. Raises `UndefinedError` where the problem itself is at fault."""
        try:
            failure = self.check_constraints() or self.take_all(tuple(steps))
            if self.count:
                self.moment = "at the end of the plan"
            if self.problem.trajectory and not failure:
                failure = first_breach([*self._earlier, self.state], self._taken)
            self.missed = [] if failure else missed_in(self.state)
            return failure or self.check(goal or self.problem.goal, {}, "goal")
        except UndefinedError as error:
            reason = f"{error.reason} ({self.moment})"
            raise UndefinedError(reason, error.place) from error.__cause__

    def take_all(self, steps: Sequence[Step]) -> Failure | None:
        return next(filter(None, map(self.take, steps)), None)

    def take(self, step: Step, *, checks_constraints: bool = True) -> Failure | None:
        self.count += 1
        self._moment = "at", step
        try:
            action, bindings = resolve(self.problem, step)
        except InputError as error:
            return Failure(kind="step", step=self.count, message=f"{self.moment}: {error}")
        if failure := self.check(action.precondition, bindings, "precondition"):
            return failure
        if self.problem.unknown and (failure := self.check_knowledge(action, bindings)):
            return failure
        cost = step_cost(self.state, action, bindings)
        try:
            after = successor(self.state, action, bindings)
        except UndefinedError as error:
            if not self.state.surely(Not(alias_guard(self.problem, action)), bindings):
                raise
            message = f"{self.moment}, the step is not allowed, since {error.reason}"
            return Failure(kind="precondition", step=self.count, message=message, place=error.place)
        self.step_costs.append(cost)
        if self.problem.trajectory:
            self._earlier.append(self.state)
            self._taken.append(Step(action.name, tuple(bindings.values())))
        revealed = self.revealed(action, bindings) if self.problem.unknown else {}
        if revealed:
            self.assumed |= revealed
            self._finders |= dict.fromkeys(revealed, step)
            after = after.changed(revealed)
        was_legal, self.state = self._checked is self.state and not revealed, after
        self._moment = "after", step
        if not checks_constraints:
            return None
        return self.check_constraints(self.problem.exposed_to[action.name] if was_legal else None)

    def revealed(self, action: ActionSchema, bindings: Bindings) -> dict[Entry, Value]:
        changes = changes_of(self.state, action, bindings) if action.learns else {}
        return revealed_by(self.state, action, bindings, changes, self._guesses)

    def check_knowledge(self, action: ActionSchema, bindings: Bindings) -> Failure | None:
        """Neither what a step does nor whether it is safe may depend on an unknown entry."""
        kind: FailureKind = "precondition"
        state, name, subject = self.state, None, "the step"
        try:
            for expression in filter(None, (action.cost, action.duration)):
                state.evaluate(expression, bindings)
            changes, revealed = changes_of(state, action, bindings), self.revealed(action, bindings)
            # What the step itself finds out comes too late to make it safe.
            written = {entry: value for entry, value in changes.items() if entry not in revealed}
            if (doubt := unjudged(state.changed(written), self._clauses, written)) is None:
                return None
            name, cause = doubt
            kind, subject = "constraint", f"whether the step keeps constraint {name!r}"
        except UnknownError as error:
            cause = error
        except UndefinedError:
            return None  # Taking the step says what is wrong.
        return self._relying_on(cause, subject, kind, name)

    @cached_property
    def _clauses(self) -> list[Clause]:
        return clauses_at_risk(self.problem)

    def _relying_on(
        self, error: UnknownError, subject: str, kind: FailureKind, name: str | None = None
    ) -> Failure:
        entry = render_entry(*error.entry)
        return Failure(
            kind=kind,
            step=self.count,
            message=f"{self.moment}, {subject} depends on {entry}, which is not known yet",
            constraint=name,
            values=FrozenDict({entry: None}),
            place=error.place,
        )

    def check_constraints(self, names: Iterable[str] | None = None) -> Failure | None:
        """As in an `and`, a broken constraint outranks an undefined one."""
        undefined = None
        for name in self.problem.constraints if names is None else names:
            constraint = self.problem.constraints[name]
            try:
                if failure := self.check(constraint.condition, {}, "constraint", name):
                    return failure
            except UndefinedError as error:
                undefined = undefined or error
        if undefined:
            raise undefined
        self._checked = self.state
        return None

    def check(
        self, condition: Expression, bindings: Bindings, kind: FailureKind, name: str | None = None
    ) -> Failure | None:
        try:
            if self.state.evaluate(condition, bindings):
                self._unjudged.pop(name or "", None)
                return None
        except UnknownError as error:
            if name is None:
                return self._relying_on(error, f"the {kind}", kind)
            self._unjudged[name] = error.entry
            return None
        part, case = false_part(self.state, condition, bindings)
        if (
            name
            and name in self.problem.constraints
            and (wording := self.problem.constraints[name].wording)
        ):
            message = f"{self.moment}, constraint {name!r} is broken: {wording}"
            return Failure(
                kind=kind, step=self.count, message=message, constraint=name, place=part.place
            )
        text, values = render(part, case), values_seen(self.state, part, case)
        subject = f"constraint {name!r} is broken" if name else f"the {kind} is not met"
        return Failure(
            kind=kind,
            step=self.count,
            message=f"{self.moment}, {subject}: {describe_false(text, values)}",
            condition=text,
            constraint=name,
            values=FrozenDict(values),
            place=part.place,
        )


def missed_in(state: State) -> list[SoftGoal]:
    """One that reads an unset value is missed. A callable that fails is still an error."""
    missed = []
    for goal in state.problem.soft_goals.values():
        try:
            is_met = state.evaluate(goal.condition, {})
        except UndefinedError as error:
            if error.__cause__ is not None:
                raise
            is_met = False
        missed += [] if is_met else [goal]
    return missed


def finding_nothing(problem: Problem, steps: Iterable[Step]) -> tuple[str, ...]:
    """What a valid plan assumes of its steps that add objects."""
    return tuple(
        f"{step} adds no {kind}"
        for step in steps
        for kind in dict.fromkeys(resolve(problem, step)[0].adds.values())
    )


def describe_false(condition: str, values: Mapping[str, Value | None]) -> str:
    shown = [
        f"{shorten(entry, 80)} = {render_value(value)}"
        for entry, value in islice(values.items(), _VALUES_IN_A_MESSAGE)
    ]
    if len(values) > len(shown):
        shown.append(f"and {len(values) - len(shown)} more")
    return f"`{shorten(condition)}` is false" + (f" ({', '.join(shown)})" if shown else "")


def resolve(problem: Problem, step: Step) -> tuple[ActionSchema, Bindings]:
    action = problem.actions.get(step.action)
    if action is not None and not action.parameters and not step.args:
        return action, {}
    name, args = _in_any_case(step.action, problem.actions), list(step.args)
    action = problem.actions.get(name)
    if action is None:
        raise InputError(unknown("action", name, problem.actions))
    if len(args) != len(action.parameters):
        expected = ", ".join(f"{p.name}: {p.type}" for p in action.parameters) or "no arguments"
        raise InputError(f"{name!r} takes {expected}, but the step gives {len(args)}")
    for index, parameter in enumerate(action.parameters):
        arg = args[index] = _in_any_case(args[index], problem.members[parameter.type])
        if arg not in problem.members[parameter.type]:
            choices = problem.types[parameter.type].objects
            raise InputError(unknown(parameter.type, arg, choices))
    return action, {p.name: arg for p, arg in zip(action.parameters, args, strict=True)}


def _in_any_case(word: str, names: Collection[str]) -> str:
    """PDDL planners write in a case of their own, and an accent has two encodings."""
    matches = [] if word in names else [name for name in names if _folded(name) == _folded(word)]
    return matches[0] if len(matches) == 1 else word


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def as_steps(plan: Iterable[StepLike]) -> tuple[Step, ...]:
    """In order of time, if each was written with a start."""
    if isinstance(plan, str | bytes | Mapping) or not isinstance(plan, Iterable):
        raise InputError(f"expected a plan or a list of steps, not {type(plan).__name__}")
    steps = tuple(_as_step(item, Place(path=f"step {n}")) for n, item in enumerate(plan, 1))
    if timestamps := timestamps_of(steps):
        order = sorted(range(len(steps)), key=lambda index: timestamps[index].time)
        return tuple(steps[index] for index in order)
    return steps


def _as_step(item: object, place: Place) -> Step:
    if isinstance(item, Step):
        return item
    if isinstance(item, str):
        return parse_step(item, place)
    if isinstance(item, Mapping):
        action = item.get("action", "process" if "start" in item else None)
        args = item.get("args", ())
        if isinstance(action, str) and isinstance(args, list | tuple):
            if "start" in item:
                return WrittenStep(action, tuple(map(str, args)), fields=FrozenDict(item))
            return Step(action, tuple(map(str, args)))
    raise InputError(f"expected a step like (action arg ...), not {shorten(repr(item))}", place)
