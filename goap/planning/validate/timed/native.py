"""Replays a plan of a timed domain file.

At any one time, steps end first, then the timeline has its event, and then steps start. Among the
ends, and among the starts, the next is always the first in the plan that can be taken.

The effects of a step with no `at_start` are *pending* while it runs: they may land at any moment.
So nothing that overlaps it may clash with it, and every constraint and `during` must hold whichever
pending effects have landed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from goap.core.numbers import format_number
from goap.core.plan import Step
from goap.core.rendering import render_entry
from goap.planning.compilations.aliasing import alias_guard
from goap.planning.model import expressions as ex
from goap.planning.model.problem import NO_COST, ActionSchema, Effect, Entry, Problem
from goap.planning.validate.dependence import Dependence, Tracer
from goap.planning.validate.read_write_sets import ReadWriteSet, access_of
from goap.planning.validate.state import Bindings, State
from goap.planning.validate.timed.base import InvalidPlanError, TimedReplay, TimedStep
from goap.planning.validate.timed.pending import TooManyCasesError, landings_that_break
from goap.planning.validate.transition import step_cost, writes_of


class _Event(NamedTuple):
    """A step's start or end, with what it reads and writes."""

    step: TimedStep
    access: ReadWriteSet
    tested: set[Entry]
    """What its precondition read."""

    def with_tests(self, tested: set[Entry]) -> ReadWriteSet:
        return replace(self.access, reads=self.access.reads | tested)


class NativeReplay(TimedReplay):
    """A walk through a plan, by the rules of domain files."""

    def __init__(self, problem: Problem, watchdog: Callable[[], None] | None = None) -> None:
        super().__init__(problem, watchdog)
        self._pending: dict[TimedStep, _Event] = {}
        self._touched: dict[TimedStep, set[Entry]] = {}
        """Of a step that is pending, what its effects read or set."""
        self._suspects: list[tuple[_Event, _Event]] = []
        self._changed: set[Entry] = set()
        self._reads = {
            name: problem.names_read([rule.condition]) for name, rule in problem.constraints.items()
        }

    def advance(self) -> None:
        ending = [step for step in self.running if step.end == self.now]
        ending.sort(key=lambda step: step not in self._pending)
        self._take_all(list(ending), self._end)
        # The goal is looked at as the last step ends, before the timeline can undo it.
        is_over = ending and not (self.waiting or self.running)
        if self.events and self.events[0].at == self.now and not is_over:
            self._happen(self.events.popleft().effects)
        self._take_all(self.starting_now(), self._start)

    def finish(self) -> None:
        self._refuse_clashes()
        super().finish()

    def _take_all(self, steps: list[TimedStep], take: Callable[[TimedStep], None]) -> None:
        while steps:
            first = None
            for step in steps:
                before = self.state, self.cost, list(self.running), dict(self._pending)
                suspects = len(self._suspects)
                try:
                    take(step)
                except InvalidPlanError as error:
                    first = first or error
                    self.state, self.cost, self.running, self._pending = before
                    del self._suspects[suspects:]
                else:
                    steps.remove(step)
                    break
            else:
                assert first is not None
                raise first

    def _start(self, step: TimedStep) -> None:
        action, bindings, moment = step.action, step.bindings, f"{self.at}, as {step} starts"
        is_exact = action.at_start is not None
        first = replace(action, effects=action.at_start or ()) if is_exact else action
        tracer = Tracer(self.problem, self.state.changes, loops=self.state.loops)
        self.require(tracer, action.precondition, bindings, "precondition", moment, step)
        event, after = self._event(step, first, tracer.reads)
        step.cost = step_cost(self.state, action, bindings)
        self.cost += step.cost
        self._book(step, event.access)
        self.running.append(step)
        if is_exact:
            self.state = after
        else:
            self._pending[step] = event
            self._touched[step] = _touched_by(self.state, action, bindings)
        self._check(step, _names(event.access))
        if step.end == self.now:
            self._end(step)

    def _book(self, step: TimedStep, access: ReadWriteSet) -> None:
        if step.end not in (None, self.now + access.duration):
            raise self.broken("duration", step, f"{step} lasts {format_number(access.duration)}")
        step.end, step.resources = self.now + access.duration, access.resources
        for name, amount in step.resources.items() if access.duration else ():
            users = [other for other in self.running if name in other.resources]
            load = amount + sum(other.resources[name] for other in users)
            if load > self.problem.resources.get(name, 1):
                named = " and ".join(str(user.step) for user in (*users, step))
                raise self.broken("capacity", step, f"{name} is not enough for {named} at once")

    def _end(self, step: TimedStep) -> None:
        self.running.remove(step)
        if event := self._pending.pop(step, None):
            self.state = event.access.landed_on(self.state)
            return
        last = replace(step.action, cost=NO_COST, duration=None, resources=())
        event, self.state = self._event(step, last, set())
        self._check(step, _names(event.access))

    def _event(
        self, step: TimedStep, action: ActionSchema, tested: set[Entry]
    ) -> tuple[_Event, State]:
        guard = alias_guard(self.problem, action)
        if self.state.surely(ex.Not(guard), step.bindings):
            moment = f"{self.at}, two effects of {step} conflict, so"
            self.require(self.state, guard, step.bindings, "precondition", moment, step)
        access, after = access_of(self.state, step.step, action, step.bindings)
        event = _Event(step, access, tested)
        whole = event.with_tests(tested)
        for other in self._pending.values():
            if whole.clashes_with(other.with_tests(other.tested)):
                self._suspects.append((other, event))
        step.reads |= whole.reads
        step.assigns |= access.assigns.keys()
        step.increases |= access.increases.keys()
        return event, after

    def _happen(self, effects: tuple[Effect, ...]) -> None:
        action = ActionSchema("timeline", (), ex.TRUE, effects)
        access, after = access_of(self.state, Step(action.name), action, {})
        for step, event in self._pending.items():
            # Its precondition was needed only at its start.
            if entry := access.clashes_with(replace(event.access, reads=self._touched[step])):
                message = f"the timeline and the effects of {step} both use {render_entry(*entry)}"
                raise self.broken("overlap", step, f"{self.at}, {message}")
        self._changed.update(access.assigns, access.increases)
        self.state = after
        self._check(None, _names(access))

    def _check(self, cause: TimedStep | None, written: set[str]) -> None:
        for name, rule in self.problem.constraints.items():
            if not written.isdisjoint(self._reads[name]):
                self._require_always(rule.condition, None, cause, name)
        for step in self.running:
            if step.action.during != ex.TRUE and (written or step is cause):
                self._require_always(step.action.during, step, step, None)

    def _require_always(
        self,
        condition: ex.Expression,
        owner: TimedStep | None,
        step: TimedStep | None,
        name: str | None,
    ) -> None:
        """A step's own effects do not count against its `during`."""
        others = [event for other, event in self._pending.items() if other is not owner]
        bindings = owner.bindings if owner else {}
        try:
            landed = landings_that_break(
                self.state, [event.access for event in others], condition, bindings
            )
        except TooManyCasesError:
            subject = f"constraint {name!r}" if name else f"the `during` of {owner}"
            message = f"{self.at}, {subject} cannot be checked: too many steps overlap"
            raise self.broken(name or "during", step, message) from None
        if landed is None:
            return
        state, moment = self.state, f"{self.at}, while {owner} runs" if owner else self.at
        for index in landed:
            state = others[index].access.landed_on(state)
        if landed:
            moment += f", if {' and '.join(str(others[i].step.step) for i in landed)} took effect"
        kind = "constraint" if name else "precondition"
        self.require(state, condition, bindings, kind, moment, step, name)  # type: ignore[arg-type]

    def _refuse_clashes(self) -> None:
        """A precondition may have read `patched[n]` only to find that `n` is no master.

        Which of its reads count is known once it is known what the plan changes.
        """
        changed = self._changed.union(*(step.assigns | step.increases for step in self.steps))
        dependence = Dependence(self.problem, changed, self.state.loops)
        for step in self.steps:
            step.reads |= dependence.of(step.action.during, step.bindings)
        for pair in self._suspects:
            first, second = (
                it.with_tests(
                    it.tested & dependence.of(it.step.action.precondition, it.step.bindings)
                )
                for it in pair
            )
            if entry := first.clashes_with(second):
                message = f"{pair[0].step.step} and {pair[1].step.step} overlap, but one changes"
                reason = f"{render_entry(*entry)} and the other depends on it"
                raise self.broken("overlap", pair[1].step, f"{message} {reason}")


def _names(access: ReadWriteSet) -> set[str]:
    return {name for name, _ in (*access.assigns, *access.increases)}


def _touched_by(state: State, action: ActionSchema, bindings: Bindings) -> set[Entry]:
    tracer = Tracer(state.problem, state.changes, loops=state.loops)
    return set(_assigned(tracer, action, bindings)) | tracer.reads


def _assigned(state: State, action: ActionSchema, bindings: Bindings) -> Iterator[Entry]:
    writes = writes_of(state, action, bindings).items()
    return (entry for entry, ((effect, _), *_) in writes if effect.operation == "=")
