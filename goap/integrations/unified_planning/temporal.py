"""The library's temporal problems, as goap's with the meaning that time has in PDDL.

goap keeps dependent events a fixed time apart, and the library lets them be as close as one likes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from goap.core.bookkeeping import hidden
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact
from goap.core.plan import Step
from goap.integrations.unified_planning.conversion import Conversion
from goap.integrations.unified_planning.formulas import Scope
from goap.integrations.unified_planning.library import model, plans
from goap.integrations.unified_planning.objectives import Objective, StepCosts
from goap.integrations.unified_planning.vocabulary import exact
from goap.planning.formats.pddl.durative import SEPARATION
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import (
    BOOL,
    FINEST_TIME,
    UNIT_COST,
    ActionSchema,
    Constraint,
    Effect,
    StateTable,
    TimedEvent,
    Timing,
    Weights,
)
from goap.planning.validate.timed.verdicts import replayed


class TimedConversion(Conversion):
    """What the library's temporal and scheduling problems share. The metric is in the problem."""

    def __init__(self, source: model.Problem) -> None:
        self._flags: dict[str, StateTable] = {}
        self._events: dict[Exact, list[Effect]] = {}
        self._costs: dict[str, Expression] = {}
        super().__init__(source)
        self.doubt = "goap's rules for events that come together are stricter than the library's"

    def _objective(self) -> Objective | None:
        metrics = self.source.quality_metrics
        if metrics and (metrics[1:] or not metrics[0].is_minimize_makespan()):
            if not isinstance(objective := super()._objective(), StepCosts):
                raise InputError("with time, a metric is the makespan, the length or action costs")
            self._costs = dict(objective.by_action)
        return None

    def _timed(self, separation: Exact) -> Timing:
        return Timing(
            objective=(Weights(1, 0) if self._costs else Weights(0, 1),),
            timeline=tuple(TimedEvent(at, tuple(self._events[at])) for at in sorted(self._events)),
            separation=separation,
        )

    def _tables(self) -> Iterator[StateTable]:
        yield from super()._tables()
        yield from self._flags.values()

    def _flag(self, words: str, scope: Scope, is_true: bool = False) -> ex.Read:
        name, parameters = hidden(words), scope.values()
        types = tuple(parameter.type for parameter in parameters)
        self._flags[name] = StateTable(name, types, BOOL, is_true, FrozenDict())
        return ex.Read(name, tuple(ex.Variable(parameter.name) for parameter in parameters))

    def _happens(self, at: Exact, effect: Effect) -> None:
        self._events.setdefault(exact(at), []).append(effect)

    def _add_timed_effect(self, timing: model.Timing, effect: model.Effect) -> None:
        if not timing.is_from_start() or timing.delay < 0 or 10**6 % timing.delay.denominator:
            raise InputError(f"an effect at {timing} is at no time that goap can count from 0")
        self._happens(timing.delay, self._formulas.effect(effect, {}))

    def _effects(
        self, action: model.Action, scope: Scope, is_start: bool
    ) -> tuple[tuple[Effect, ...], list[Expression]]:
        """With the conditions under which they do not conflict."""
        written = [
            effect
            for timing, effects in action.effects.items()
            if _is_start(timing) == is_start
            for effect in effects
        ]
        effects = tuple(self._formulas.effect(effect, scope) for effect in written)
        return effects, list(self._conflicts.guards(written, scope))


class TemporalConversion(TimedConversion):
    """A problem with durative actions, timed effects or timed goals."""

    def __init__(self, source: model.Problem) -> None:
        if source.discrete_time:
            raise InputError("goap supports discrete time only in scheduling problems")
        self._separation = max(SEPARATION, -(-(source.epsilon or 0) // FINEST_TIME) * FINEST_TIME)
        self._timed_goals: list[Constraint] = []
        super().__init__(source)

    def plan(self, steps: Sequence[Step]) -> plans.Plan:
        """goap rounds a duration to a thousandth, and the library wants it exact."""
        timed = []
        for step in replayed(self.problem, steps).steps:
            length = None
            if step.bounds:
                least, most = step.bounds
                length = Fraction(min(max((step.end or 0) - (step.start or 0), least), most))
            timed.append((Fraction(step.start or 0), self._instance(step.step), length))
        return plans.TimeTriggeredPlan(timed, self.source.environment)

    def _action(self, name: str, scope: Scope) -> ActionSchema:
        action, cost = self._actions[name], self._costs.get(name, UNIT_COST)
        if not isinstance(action, model.DurativeAction):
            return replace(super()._action(name, scope), cost=cost)
        at_start, before = self._effects(action, scope, is_start=True)
        effects, after = self._effects(action, scope, is_start=False)
        during: list[Expression] = []
        for interval, conditions in action.conditions.items():
            parts = [self._formulas.translate(condition, scope) for condition in conditions]
            if not _is_start(interval.lower):
                after += parts
                continue
            is_lasting = not _is_start(interval.upper)
            during += parts if is_lasting else ()
            before += () if is_lasting and interval.is_left_open() else parts
        least, longest = self._duration(action.duration, scope)
        before += self._formulas.range_guards(scope)
        if not self.source.self_overlapping:
            running = self._flag(f"{name} is under way", scope)
            before.append(ex.Not(running))
            at_start += (Effect(running, "=", ex.TRUE),)
            effects += (Effect(running, "=", ex.FALSE),)
        return ActionSchema(
            name,
            tuple(scope.values()),
            ex.conjunction(before),
            effects,
            cost,
            duration=least,
            during=ex.conjunction(during),
            at_start=at_start,
            at_end=ex.conjunction(after),
            longest=longest,
        )

    def _duration(
        self, bounds: model.DurationInterval, scope: Scope
    ) -> tuple[Expression, Expression | None]:
        least, most = (self._formulas.translate(it, scope) for it in (bounds.lower, bounds.upper))
        if bounds.is_left_open():
            least = ex.Arithmetic("+", (least, ex.Number(self._separation)))
        if bounds.is_right_open():
            most = ex.Arithmetic("-", (most, ex.Number(self._separation)))
        return least, None if least == most else most

    def _goal(self) -> Expression:
        """The library looks at the goal once every timed effect has happened."""
        for timing, effects in self.source.timed_effects.items():
            for effect in effects:
                self._add_timed_effect(timing, effect)
        for interval, goals in self.source.timed_goals.items():
            self._add_timed_goal(interval, goals)
        if not self._events:
            return super()._goal()
        is_over = self._flag("the last timed effect", {})
        self._happens(max(self._events), Effect(is_over, "=", ex.TRUE))
        return ex.conjunction([super()._goal(), is_over])

    def _add_timed_goal(self, interval: model.TimeInterval, goals: Iterable[model.FNode]) -> None:
        """It is kept from just before its interval until just after."""
        first, last = interval.lower, interval.upper
        if not first.is_from_start() or (last.is_from_end() and last.delay):
            raise InputError(f"the timed goal over {interval} counts back from the end of the plan")
        name = f"timed goal {len(self._timed_goals) + 1}"
        since = first.delay // FINEST_TIME * FINEST_TIME - self._separation
        is_due = self._flag(name, {}, is_true=since <= 0)
        if since > 0:
            self._happens(since, Effect(is_due, "=", ex.TRUE))
        if last.is_from_start():
            until = last.delay // FINEST_TIME * FINEST_TIME + self._separation
            self._happens(until, Effect(is_due, "=", ex.FALSE))
        condition = ex.conjunction(self._formulas.translate(goal, {}) for goal in goals)
        self._timed_goals.append(Constraint(name, ex.Or((ex.Not(is_due), condition))))

    def _invariants(self) -> Iterator[Constraint]:
        yield from super()._invariants()
        yield from self._timed_goals

    def _timing(self) -> Timing:
        return self._timed(self._separation)


def _is_start(timing: model.Timing) -> bool:
    if timing.delay or timing.is_global():
        raise InputError(f"a condition or an effect is at its action's start or end, not {timing}")
    return bool(timing.is_from_start())
