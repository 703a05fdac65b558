"""What each step of a valid plan is for, and which steps could swap.

A link is a counterfactual: with one step's change to one entry taken back, a later precondition,
constraint or goal would be false, an effect would differ, or a cost would be higher.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from goap.core.explanation import Link
from goap.core.numbers import Value
from goap.core.plan import Step
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.validate.course import Course, StateChange
from goap.planning.validate.replay import Replay, resolve
from goap.planning.validate.state import Entry, State, UndefinedError
from goap.planning.validate.transition import step_cost, writes_of

Question = Callable[[State], Any]


class _Cause(NamedTuple):
    """A step, and the change by which it gave an entry its value."""

    step: int
    change: StateChange


class _Supposed(State):
    """A state with one entry put otherwise, which notes what is read."""

    def __init__(self, real: State, entry: Entry | None = None, value: Value | None = None) -> None:
        super().__init__(real.problem, real.changes, real.watchdog, real.loops)
        self._entry, self._value = entry, value
        self.reads: dict[Entry, None] = {}

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        self.reads[name, args] = None
        return self._value if (name, args) == self._entry else super().stored(name, args)


class Linker:
    """Its methods yield as they go, so that a time limit loses nothing."""

    def __init__(self, problem: Problem, steps: Sequence[Step], check: Callable[[], None]) -> None:
        self._problem, self._steps, self._check = problem, steps, check
        self._course = Course(problem, steps)
        self._causes: dict[Entry, list[_Cause]] = {}
        for number, changes in enumerate(self._course.changes, 1):
            for change in changes:
                self._causes.setdefault(change.entry, []).append(_Cause(number, change))
        self._credited: set[tuple[_Cause, str | None]] = set()

    def to_steps(self) -> Iterator[Link]:
        for number, step in enumerate(self._steps, 1):
            action, bindings = resolve(self._problem, step)
            questions: dict[Any, Question] = {
                "precondition": partial(_value, action.precondition, bindings),
                "effect": partial(writes_of, action=action, bindings=bindings),
                "cost": partial(step_cost, action=action, bindings=bindings),
            }
            linked: set[_Cause] = set()
            for kind, question in questions.items():
                for cause in self._decisive(question, number - 1, kind == "cost"):
                    if cause not in linked:
                        linked.add(cause)
                        yield Link(cause.step, number, kind, str(cause.change))

    def to_the_goal(self) -> Iterator[Link]:
        end, linked = len(self._steps), set[_Cause]()
        goals = [self._problem.goal, *(g.condition for g in self._problem.soft_goals.values())]
        for part, case in (pair for goal in goals for pair in self._parts(goal, {})):
            question = partial(_value, part, case)
            if _answer(question, self._course.states[end]):
                for cause in self._decisive(question, end):
                    if cause not in linked:
                        linked.add(cause)
                        yield Link(cause.step, None, "goal", str(cause.change))

    def to_constraints(self) -> Iterator[Link]:
        """Only to the first step that would break it."""
        states = self._course.states
        for name, constraint in self._problem.constraints.items():
            question = partial(_value, constraint.condition, {})
            names = self._problem.names_read([constraint.condition])
            for number, changes in enumerate(self._course.changes, 1):
                if names.isdisjoint(change.entry[0] for change in changes):
                    continue
                reads = _reads(question, states[number])
                for cause, value in self._candidates(reads, number, name):
                    after = _Supposed(states[number], cause.change.entry, value)
                    if cause.step < number and not _answer(question, after):
                        self._credited.add((cause, name))
                        if self._held_before(question, cause, number):
                            yield Link(cause.step, number, "constraint", str(cause.change), name)

    def swaps(self) -> Iterator[tuple[int, int]]:
        for index, (step, following) in enumerate(pairwise(self._steps)):
            self._check()
            if Step.row(step) != Step.row(following) and self._may_swap(index):
                yield index + 1, index + 2

    def _may_swap(self, index: int) -> bool:
        replay, course = Replay(self._problem), self._course
        replay.state, replay.step_costs = course.states[index], course.costs[:index]
        try:
            if replay.take(self._steps[index + 1]) or replay.take(self._steps[index]):
                return False
            if replay.state.changes == course.states[index + 2].changes:
                return sum(replay.step_costs[index:]) <= sum(course.costs[index : index + 2])
            return not replay.run(self._steps[index + 2 :]) and replay.cost <= course.cost
        except UndefinedError:
            return False

    def _held_before(self, question: Question, cause: _Cause, number: int) -> bool:
        before = self._course.states[number - 1]
        value = _without(cause.change, before.stored(*cause.change.entry))
        return bool(_answer(question, _Supposed(before, cause.change.entry, value)))

    def _decisive(self, question: Question, moment: int, is_cost: bool = False) -> Iterator[_Cause]:
        state = self._course.states[moment]
        real = _answer(question, state)
        answers: dict[tuple[Entry, Value | None], Any] = {}
        for cause, value in self._candidates(_reads(question, state), moment, None):
            key = cause.change.entry, value
            if key not in answers:
                answers[key] = _answer(question, _Supposed(state, *key))
            other = answers[key]
            if other is None or (other > real if is_cost else other != real):
                if cause.change.is_increase:
                    # A gain is credited only to the first step that needs it.
                    self._credited.add((cause, None))
                yield cause

    def _candidates(
        self, reads: dict[Entry, None], moment: int, constraint: str | None
    ) -> Iterator[tuple[_Cause, Value | None]]:
        """The changes that still show in these entries, each with the value that it displaced."""
        for entry in reads:
            now = self._course.states[moment].stored(*entry)
            for cause in reversed(self._causes.get(entry, ())):
                if cause.step > moment:
                    continue
                self._check()
                if (cause, constraint) not in self._credited:
                    yield cause, _without(cause.change, now)
                if not cause.change.is_increase:
                    break

    def _parts(self, goal: ex.Expression, bindings: Any) -> Iterator[tuple[ex.Expression, Any]]:
        for part in ex.conjuncts(goal):
            if isinstance(part, ex.Aggregate) and part.aggregator == "all":
                body = ex.Or((ex.Not(part.where), part.body))
                for case in self._course.states[-1].extend(bindings, part.parameters):
                    yield from self._parts(body, case)
            else:
                yield part, bindings


def _without(change: StateChange, now: Any) -> Value | None:
    old, new = change.old, change.new
    if old is None or isinstance(old, bool | str) or isinstance(new, str):
        return old
    value: Value = now - (new - old)
    return value


def _value(expression: ex.Expression, bindings: Any, state: State) -> Any:
    return state.evaluate(expression, bindings)


def _answer(question: Question, state: State) -> Any:
    try:
        return question(state)
    except UndefinedError:
        return None


def _reads(question: Question, state: State) -> dict[Entry, None]:
    noting = _Supposed(state)
    _answer(question, noting)
    return noting.reads
