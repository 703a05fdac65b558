"""What the two meanings of time share: reading a plan's times, and judging its end."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

from goap.core.errors import InputError, Place
from goap.core.numbers import Exact, simplest, to_exact
from goap.core.plan import Plan, Step
from goap.core.result import Failure, FailureKind
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import FINEST_TIME, ActionSchema, Entry, Problem, Timing
from goap.planning.validate.replay import Replay, missed_in, resolve
from goap.planning.validate.state import Bindings, State, UndefinedError


class InvalidPlanError(Exception):
    """Ends a replay at the first thing that is wrong."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(slots=True, eq=False)
class TimedStep:
    """A step with its times, and what the replay has seen it use."""

    number: int
    step: Step
    action: ActionSchema
    bindings: Bindings
    start: Exact | None
    """`None` where it starts as the step before it ends."""
    end: Exact | None
    """`None` where it lasts as long as its action says."""
    cost: Exact = 0
    bounds: tuple[Exact, Exact] | None = None
    """In PDDL, the least and the greatest duration, of which the written one may be a rounding."""
    reads: set[Entry] = field(default_factory=set)
    assigns: set[Entry] = field(default_factory=set)
    increases: set[Entry] = field(default_factory=set)
    resources: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"step {self.number} {self.step}"


class TimedReplay:
    """A walk through a timed plan. A subclass says what happens at one time, in `advance`."""

    def __init__(self, problem: Problem, watchdog: Callable[[], None] | None = None) -> None:
        assert problem.timing is not None
        self.problem, self.timing = problem, problem.timing
        self.state = State(problem, watchdog=watchdog)
        self.now: Exact = 0
        self.cost: Exact = 0
        self.missed: tuple[str, ...] = ()
        self.steps: list[TimedStep] = []
        self.waiting: deque[TimedStep] = deque()
        self.running: list[TimedStep] = []
        self.events = deque(problem.timeline)
        self.course: list[tuple[Exact, State]] = []
        """Each time at which something happened, with the state after it."""

    @property
    def levels(self) -> tuple[Exact, ...]:
        """The value of each rank of the objective, once a valid plan has been run."""
        return tuple(weights.of(self.cost, self.now) for weights in self.timing.objective)

    def run(self, plan: Sequence[Step]) -> Failure | None:
        """Raises `UndefinedError` where the problem itself is at fault."""
        try:
            self._walk(plan)
        except InvalidPlanError as error:
            return error.failure
        except UndefinedError as error:
            raise UndefinedError(f"{error.reason} ({self.at})", error.place) from error.__cause__
        return None

    def advance(self) -> None:
        """Take all that happens now."""
        raise NotImplementedError

    def finish(self) -> None:
        """Wait for the timeline until the goal holds."""
        while self.events and not self.state.surely(self.problem.goal, {}):
            self._go_to(self.events[0].at)
        self.require(self.state, self.problem.goal, {}, "goal", "at the end of the plan")

    @property
    def at(self) -> str:
        return f"at {'' if self.timing.clock.start else 'time '}{self.timing.text(self.now)}"

    def require(
        self,
        state: State,
        condition: Expression,
        bindings: Bindings,
        kind: FailureKind,
        moment: str,
        step: TimedStep | None = None,
        name: str | None = None,
    ) -> None:
        replay = Replay(self.problem)
        replay.state, replay.moment = state, moment
        replay.count = step.number if step else len(self.steps) - len(self.waiting)
        if failure := replay.check(condition, bindings, kind, name):
            raise InvalidPlanError(failure)

    def broken(self, rule: str, step: TimedStep | None, message: str) -> InvalidPlanError:
        number = step.number if step else len(self.steps) - len(self.waiting)
        return InvalidPlanError(
            Failure(kind="constraint", step=number, message=message, constraint=rule)
        )

    def starting_now(self) -> list[TimedStep]:
        starting = []
        while self.waiting and self.waiting[0].start == self.now:
            starting.append(self.waiting.popleft())
        return starting

    def _go_to(self, time: Exact) -> None:
        self.now = time
        self.advance()
        self.course.append((time, self.state))

    def _walk(self, plan: Sequence[Step]) -> None:
        self.steps = list(self._resolved(plan))
        self.waiting.extend(self.steps)
        for name, rule in self.problem.constraints.items():
            moment = "in the initial state"
            self.require(self.state, rule.condition, {}, "constraint", moment, None, name)
        while self.waiting or self.running:
            if self.waiting and self.waiting[0].start is None and not self.running:
                is_first = self.waiting[0] is self.steps[0]
                self.waiting[0].start = self.now + (0 if is_first else self.timing.separation)
            times = [step.end for step in self.running]
            times += [self.waiting[0].start] if self.waiting else []
            times += [self.events[0].at] if self.events else []
            self._go_to(min(time for time in times if time is not None))
        self.finish()
        missed = missed_in(self.state)
        self.missed = tuple(goal.name for goal in missed)
        self.cost = simplest(self.cost + sum(goal.worth for goal in missed))
        if (deadline := self.timing.deadline) is not None and self.now > deadline:
            late = f"the plan is over {self.at}, after the deadline of {self.timing.text(deadline)}"
            raise self.broken("deadline", None, late)

    def _resolved(self, plan: Sequence[Step]) -> Iterator[TimedStep]:
        """In order of start."""
        spans = list(_spans(plan, self.timing))
        order = sorted(range(len(plan)), key=lambda index: spans[index][0] or 0)
        for number, index in enumerate(order, 1):
            step, (start, end) = Step(plan[index].action, plan[index].args), spans[index]
            try:
                action, bindings = resolve(self.problem, step)
            except InputError as error:
                message = f"at step {number} {step}: {error}"
                raise InvalidPlanError(Failure(kind="step", step=number, message=message)) from None
            timed = TimedStep(number, step, action, bindings, start, end)
            if start is not None and (
                start < 0 or (start % FINEST_TIME and not self.timing.is_pddl)
            ):
                rule = "may not start before the plan does, or at a time finer than 0.001"
                raise self.broken("duration", timed, f"{timed} {rule}")
            yield timed


def _spans(plan: Sequence[Step], timing: Timing) -> Iterator[tuple[Exact | None, Exact | None]]:
    stamps = plan._timestamps if isinstance(plan, Plan) else ()
    written = [step.to_dict() for step in plan]
    for fields, stamp in zip(written, stamps if len(stamps) == len(plan) else (), strict=False):
        fields.setdefault("start", stamp.time)
    has_times = any(fields.get("start") is not None for fields in written)
    for number, fields in enumerate(written, 1):
        try:
            yield _span(fields, timing, has_times)
        except ValueError as error:
            raise InputError(str(error), Place(path=f"step {number}")) from None


def _span(
    fields: Mapping[str, Any], timing: Timing, has_times: bool
) -> tuple[Exact | None, Exact | None]:
    start, end, length = map(fields.get, ("start", "end", "duration"))
    if has_times and start is None:
        raise ValueError("in a plan with times, each step has a start")
    first = time_of(start, timing) if has_times else None
    last = None if end is None else time_of(end, timing)
    if first is None or length is None:
        return first, last
    if last not in (None, first + to_exact(length)):
        raise ValueError("its `duration` is not the time from its `start` to its `end`")
    return first, first + to_exact(length)


def time_of(value: object, timing: Timing) -> Exact:
    """A time as a plan has it. Raises `ValueError`."""
    start = timing.clock.start
    if start is None or not isinstance(value, str | datetime):
        return to_exact(value)
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"expected a time like {start:%Y-%m-%d %H:%M}, not {value!r}") from None
    if start.tzinfo is None and moment.tzinfo is not None:
        raise ValueError(f"{value} has a time zone, and the domain has none")
    elapsed = timing.clock.elapsed(moment.replace(tzinfo=moment.tzinfo or start.tzinfo))
    return simplest(Fraction(round(elapsed / timedelta(milliseconds=1)), 60_000))
