"""Checks a plan whose steps have timestamps and take no time.

The steps with one timestamp are a *happening*, and none of them may interfere with another. This is
the mutex rule of PDDL 2.1 (Fox and Long, 2003). Steps that keep it do the same in any order,
so they are replayed one by one, and the constraints are checked when all are done.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Literal, TypeAlias

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value, format_number
from goap.core.plan import Step, Timestamp, WrittenStep
from goap.core.rendering import render_entry
from goap.core.result import Failure, Verdict
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, ActionSchema, Problem
from goap.planning.validate.overlaps import verify_timed
from goap.planning.validate.replay import Replay, resolve, undefined_verdict, verdict_of
from goap.planning.validate.state import Bindings, Entry, State, UndefinedError
from goap.planning.validate.transition import successor, writes_of

Use: TypeAlias = Literal["reads", "adds", "deletes", "increases or decreases", "assigns"]
"""Two steps may use one entry only in the same way, and never both assign it."""


def verify_happenings(
    problem: Problem, steps: Sequence[Step], timestamps: Sequence[Timestamp]
) -> Verdict:
    """The steps are in order of time, and `timestamps` has one for each."""
    verdict = verdict_of(_TimestampedReplay(problem, timestamps), steps)
    if not (verdict.valid and problem.has_durations):
        return verdict
    try:
        return verify_timed(problem, list(_with_durations(problem, steps, timestamps)))
    except UndefinedError as error:
        return undefined_verdict(error)


def _with_durations(
    problem: Problem, steps: Sequence[Step], timestamps: Sequence[Timestamp]
) -> Iterator[Step]:
    """Steps that start together overlap. Each happening waits for the one before it to end."""
    state = State(problem)
    start: Exact = 0
    latest_end: Exact = 0
    for index, step in enumerate(steps):
        if timestamps[index].time != timestamps[index - 1].time:
            start = latest_end
        action, bindings = resolve(problem, step)
        end = start + (state.number(action.duration, bindings) if action.duration else 0)
        yield WrittenStep(step.action, step.args, fields=FrozenDict(start=start, end=end))
        state, latest_end = successor(state, action, bindings), max(latest_end, end)


class _TimestampedReplay(Replay):
    """A replay that takes a happening at a time, and names a step by its line."""

    def __init__(self, problem: Problem, timestamps: Sequence[Timestamp]) -> None:
        super().__init__(problem)
        self._timestamps = timestamps

    def describe(self, number: int, step: Step) -> str:
        line = self._timestamps[number - 1].place.line
        return super().describe(number, step) + (f" on line {line}" if line else "")

    def take_all(self, steps: Sequence[Step]) -> Failure | None:
        for _, group in groupby(range(len(steps)), lambda index: self._timestamps[index].time):
            happening = {index + 1: steps[index] for index in group}
            if len(happening) == 1:
                failure = self.take(*happening.values())
            else:
                failure = self._interference(happening) or self._take_at_once(happening)
            if failure:
                return failure
        return None

    def _take_at_once(self, happening: Mapping[int, Step]) -> Failure | None:
        for step in happening.values():
            if failure := self.take(step, checks_constraints=False):
                return failure
        time = format_number(self._timestamps[self.count - 1].time)
        self.moment = f"after the steps at time {time}"
        return self.check_constraints()

    def _interference(self, happening: Mapping[int, Step]) -> Failure | None:
        first_users: dict[Entry, dict[Use, int]] = {}
        for number, step in happening.items():
            try:
                uses = list(uses_of(self.state, *resolve(self.problem, step)))
            except InputError:
                # Taken first, it shows what is wrong with it in the state that all of them see.
                self.count = number - 1
                return self.take(step, checks_constraints=False)
            for entry, use in uses:
                for other_use, other in first_users.get(entry, {}).items():
                    if other_use != use or use == "assigns":
                        return self._failure(happening, entry, (other, other_use), (number, use))
            for entry, use in uses:
                first_users.setdefault(entry, {}).setdefault(use, number)
        return None

    def _failure(
        self, happening: Mapping[int, Step], entry: Entry, *users: tuple[int, Use]
    ) -> Failure:
        (_, first_use), (number, second_use) = users
        first, second = (self.describe(user, happening[user]) for user, _ in users)
        time, place = self._timestamps[number - 1]
        message = (
            f"at time {format_number(time)}, {first} and {second} interfere: the first "
            f"{first_use} `{render_entry(*entry)}`, and the second {second_use} it"
        )
        return Failure(
            kind="constraint", step=number, message=message, constraint="overlap", place=place
        )


def uses_of(before: State, action: ActionSchema, bindings: Bindings) -> Iterator[tuple[Entry, Use]]:
    collector = _MentionCollector(before)
    collector.visit(action.precondition, bindings)
    collector.visit(action.cost, bindings)
    collector.visit(action.duration or ex.TRUE, bindings)
    for effect in action.effects:
        for case in before.extend(bindings, effect.parameters):
            collector.visit(effect.condition, case)
            if collector.surely(effect.condition, case):
                for part in (*effect.target.args, effect.value):
                    collector.visit(part, case)
    yield from ((entry, "reads") for entry in collector.finish())
    for entry, writes in writes_of(before, action, bindings).items():
        for effect, value in writes:
            if before.problem.state[entry[0]].type == BOOL:
                yield entry, "adds" if value else "deletes"
            else:
                yield entry, "assigns" if effect.operation == "=" else "increases or decreases"


class _MentionCollector(State):
    """Collects the entries that expressions mention, also where another part decides the answer.

    Only what stands behind an `if` that is false is left out.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state.problem, state.changes)
        self._entries: dict[Entry, None] = {}
        self._derived_seen: set[Entry] = set()
        self._derived_pending: list[Entry] = []

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        self._entries[name, args] = None
        return super().stored(name, args)

    def visit(self, expression: Expression, bindings: Bindings) -> None:
        match expression:
            case ex.Aggregate(_, parameters, body, where):
                for case in self.extend(bindings, parameters):
                    self.visit(where, case)
                    if self.surely(where, case):
                        self.visit(body, case)
            case ex.Conditional(test, then, otherwise):
                self.visit(test, bindings)
                self.visit(then if self.surely(test, bindings) else otherwise, bindings)
            case ex.Callback():
                # Only calling it shows what it reads.
                self.surely(expression, bindings)
            case _:
                for part in ex.children(expression):
                    self.visit(part, bindings)
                if isinstance(expression, ex.Read):
                    with suppress(UndefinedError):
                        self._mention(self.entry(expression, bindings))

    def finish(self) -> list[Entry]:
        """The stored entries, with those behind each derived one."""
        while self._derived_pending:
            self.visit(*self.definition(self._derived_pending.pop()))
        return list(self._entries)

    def _mention(self, entry: Entry) -> None:
        if entry[0] in self.problem.state:
            self._entries[entry] = None
        elif entry not in self._derived_seen:
            self._derived_seen.add(entry)
            self._derived_pending.append(entry)
