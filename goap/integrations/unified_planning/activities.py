"""The library's scheduling problems, as timed domains in which each activity is taken once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor

from goap.core.errors import InputError
from goap.core.plan import Step
from goap.integrations.unified_planning.formulas import Scope
from goap.integrations.unified_planning.library import model, plans
from goap.integrations.unified_planning.temporal import TimedConversion
from goap.integrations.unified_planning.vocabulary import spelled
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ActionSchema, Constraint, Effect, Timing
from goap.planning.validate.timed.verdicts import replayed


class SchedulingConversion(TimedConversion):
    """Activities of fixed durations with effects, precedences, release dates and deadlines."""

    def __init__(self, source: model.Problem) -> None:
        if source.base_variables or source.all_conditions():
            raise InputError("in a scheduling problem, goap takes no conditions or free variables")
        self._constraints: dict[str, list[model.FNode]] = {}
        """For each activity, those that it must keep."""
        for constraint, _ in source.all_constraints():
            for part in constraint.args if constraint.is_and() else [constraint]:
                self._constraints.setdefault(_owner(part), []).append(part)
        super().__init__(source)

    def plan(self, steps: Sequence[Step]) -> plans.Plan:
        schedule = plans.Schedule(self.source.activities, {}, self.source.environment)
        for step in replayed(self.problem, steps).steps:
            activity = self._actions[step.step.action]
            schedule.set(activity.start, step.start)
            schedule.set(activity.end, step.end)
            for parameter, arg in zip(activity.parameters, step.step.args, strict=True):
                schedule.set(parameter, self._vocabulary.constants[arg])
        return schedule

    def _source_actions(self) -> Iterable[model.Action]:
        return list(self.source.activities)

    def _action(self, name: str, scope: Scope) -> ActionSchema:
        activity = self._actions[name]
        length = activity.duration.lower
        if length != activity.duration.upper or not length.type.is_int_type():
            raise InputError(f"the activity {name} needs a fixed duration, in whole units")
        at_start, before = self._effects(activity, scope, is_start=True)
        effects, after = self._effects(activity, scope, is_start=False)
        if after:
            raise InputError(f"the effects at the end of {name} may conflict")
        started, during = self._flag(f"{name} has started", {}), list[Expression]()
        for constraint in self._constraints.get(name, ()):
            (during if _is_number(constraint.arg(1)) else before).append(self._kept(constraint))
        duration = self._formulas.translate(length, scope)
        return ActionSchema(
            name,
            tuple(scope.values()),
            ex.conjunction([ex.Not(started), *before, *self._formulas.range_guards(scope)]),
            (*effects, Effect(self._ended(name), "=", ex.TRUE)),
            duration=duration,
            during=ex.conjunction(during),
            at_start=(*at_start, Effect(started, "=", ex.TRUE)),
        )

    def _kept(self, constraint: model.FNode) -> Expression:
        early, late = constraint.args
        if _is_number(late):
            is_early = self._flag(f"it is before {late}", {}, is_true=True)
            self._happens(max(floor(late.constant_value()), 0), Effect(is_early, "=", ex.FALSE))
            return is_early
        if not _is_number(early):
            return self._ended(spelled(early.timing().timepoint.container))
        is_late = self._flag(f"it is after {early}", {})
        self._happens(max(ceil(early.constant_value()), 0), Effect(is_late, "=", ex.TRUE))
        return is_late

    def _ended(self, name: str) -> ex.Read:
        return self._flag(f"{name} has ended", {})

    def _goal(self) -> Expression:
        for timing, effect in self.source.base_effects:
            if timing.delay % 1 or not timing.is_global():
                raise InputError(f"the effect at {timing} is at no fixed, whole time")
            self._add_timed_effect(timing, effect)
        return ex.conjunction(map(self._ended, self._actions))

    def _invariants(self) -> Iterator[Constraint]:
        yield from ()

    def _timing(self) -> Timing:
        return self._timed(0)


def _owner(constraint: model.FNode) -> str:
    """The activity that a precedence or a release date lets start, or a deadline makes end."""
    if constraint.is_le():
        early, late = constraint.args
        if _is_point(late, "START") and (_is_number(early) or _is_point(early, "END")):
            return spelled(late.timing().timepoint.container)
        if _is_point(early, "END") and _is_number(late):
            return spelled(early.timing().timepoint.container)
    raise InputError(f"{constraint} is no precedence, release date or deadline")


def _is_number(node: model.FNode) -> bool:
    return bool(node.is_int_constant() or node.is_real_constant())


def _is_point(node: model.FNode, kind: str) -> bool:
    timing = node.timing() if node.is_timing_exp() else None
    return timing is not None and not timing.delay and timing.timepoint.kind.name == kind
