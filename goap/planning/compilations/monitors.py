"""Compiles trajectory constraints away, into flags that remember what has occurred.

A step raises the flags for itself, and for the state that it leaves. So in any state the flags tell
of all that came strictly before it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import BOOL, ActionSchema, Constraint, Effect, Problem, StateTable
from goap.planning.model.trajectories import Occurrence, StepPattern, TrajectoryConstraint


class Monitored(NamedTuple):
    """A problem with one rule's flags. A trace keeps the rule if it meets these two conditions."""

    problem: Problem
    always: Expression
    at_end: Expression


def with_monitors(problem: Problem) -> Problem:
    if not problem.trajectory:
        return problem
    rules, problem = problem.trajectory, replace(problem, trajectory=FrozenDict())
    for name, rule in rules.items():
        problem, always, at_end = monitored(problem, rule)
        constraints = dict(problem.constraints)
        if always != ex.TRUE:
            constraints[name] = Constraint(name, always, rule.description, rule.place, rule.words())
        goal = ex.conjunction([at_end, problem.goal], problem.goal.place)
        problem = replace(problem, constraints=FrozenDict(constraints), goal=goal)
    return problem


def restricting_effects(problem: Problem) -> dict[str | None, tuple[Effect, ...]]:
    """Of each action in `with_monitors`, the effects on flags that can only rule plans out.

    Under `None` are those of leaving a state by no step at all.
    """
    idle = ActionSchema(hidden("wait"), (), ex.TRUE, ())
    rules, permitting = problem.trajectory, set[str]()
    problem = replace(problem, actions=FrozenDict(problem.actions | {idle.name: idle}))
    for rule in rules.values():
        monitor = _Monitor(problem, rule)
        monitor.conditions()
        problem = monitor.problem
        permitting.update(monitor.flags[:1] if rule.kind == "only" else ())
    flags = {name for name, table in problem.state.items() if table.is_monitor} - permitting
    return {
        None if name == idle.name else name: tuple(
            e for e in action.effects if e.target.name in flags and e.value == ex.TRUE
        )
        for name, action in problem.actions.items()
    }


def monitored(problem: Problem, rule: TrajectoryConstraint) -> Monitored:
    monitor = _Monitor(problem, rule)
    always, at_end = monitor.conditions()
    return Monitored(monitor.problem, always, at_end)


class _Monitor:
    """Adds the flags of one rule to a problem."""

    def __init__(self, problem: Problem, rule: TrajectoryConstraint) -> None:
        self.problem, self._rule = problem, rule
        self.flags: list[str] = []
        taken = {name for action in problem.actions.values() for name, _ in action.parameters}
        parts = (part for condition in rule.conditions() for part in ex.walk(condition))
        taken |= {name for part in parts for name, _ in getattr(part, "parameters", ())}
        self._names: dict[str, str] = {}
        for name, _ in rule.parameters:
            own = name
            while own in taken or (own != name and own in dict(rule.parameters)):
                own += "_"
            self._names[name] = own
            taken.add(own)
        self._loop = tuple(Parameter(self._names[name], kind) for name, kind in rule.parameters)

    def conditions(self) -> tuple[Expression, Expression]:
        rule = self._rule
        if rule.kind == "eventually":
            return ex.TRUE, self._for_all(ex.Not(self._owed()))
        now = self._holds(rule.subject)
        if rule.kind == "at_most_once" and not isinstance(rule.subject, StepPattern):
            held = self._seen(rule.subject, "has held")
            ended = self._flag("has stopped holding", lambda _: ex.both(held, ex.Not(now)))
            return self._for_all(ex.Not(ex.both(ended, now))), ex.TRUE
        trigger = rule.subject if rule.kind == "at_most_once" else rule.after
        before = ex.TRUE if trigger is None else self._seen(trigger, "has come")

        def is_barred(has_come: Expression) -> Expression:
            return ex.Not(has_come) if rule.kind == "only" else has_come

        if not isinstance(rule.subject, StepPattern):
            return self._for_all(ex.Not(ex.both(now, is_barred(before)))), ex.TRUE
        barred = is_barred(ex.either(before, self._holds(trigger)))
        broken = self._flag("is broken", lambda it: ex.both(self._takes(it, rule.subject), barred))
        return self._for_all(ex.Not(broken)), ex.TRUE

    def _owed(self) -> Expression:
        """Whether the subject is still to come, counting the present state."""
        subject, after = self._rule.subject, self._rule.after
        flag = self._table("is owed", after is None)
        owed = ex.both(ex.either(flag, self._holds(after)), ex.negation(self._holds(subject)))

        def next_value(action: ActionSchema) -> Expression:
            is_due = ex.either(owed, self._takes(action, after))
            return ex.both(is_due, ex.negation(self._takes(action, subject)))

        def changing(action: ActionSchema, to: bool) -> Expression:
            if (value := next_value(action)) == flag:
                return ex.FALSE
            return ex.both(ex.negation(flag), value) if to else ex.both(flag, ex.negation(value))

        self._set(flag, ex.FALSE, lambda action: changing(action, False))
        if after is not None:
            self._set(flag, ex.TRUE, lambda action: changing(action, True))
        return owed

    def _seen(self, it: Occurrence, words: str) -> Expression:
        return self._flag(words, lambda action: ex.either(self._holds(it), self._takes(action, it)))

    def _flag(self, words: str, when: Callable[[ActionSchema], Expression]) -> Expression:
        """It starts false, and stays true once it is raised."""
        flag = self._table(words, False)
        self._set(flag, ex.TRUE, lambda action: ex.both(when(action), ex.Not(flag)))
        return flag

    def _table(self, words: str, start: bool) -> ex.Read:
        name, state = f"{self._rule.name}: {words}", self.problem.state
        while name in state:
            name += "'"
        types, place = tuple(kind for _, kind in self._loop), self._rule.place
        table = StateTable(name, types, BOOL, start, FrozenDict(), "", place, is_monitor=True)
        self.flags.append(name)
        self.problem = replace(self.problem, state=FrozenDict(state | {name: table}))
        return ex.Read(name, tuple(ex.Variable(own) for own, _ in self._loop), place=place)

    def _set(
        self, flag: ex.Read, value: Expression, when: Callable[[ActionSchema], Expression]
    ) -> None:
        actions = dict(self.problem.actions)
        for name, action in actions.items():
            if (condition := when(action)) != ex.FALSE:
                effect = Effect(flag, "=", value, condition, self._loop, self._rule.place)
                actions[name] = replace(action, effects=(*action.effects, effect))
        self.problem = replace(self.problem, actions=FrozenDict(actions))

    def _holds(self, it: Occurrence | None) -> Expression:
        return _renamed(it, self._names) if isinstance(it, Expression) else ex.FALSE

    def _takes(self, action: ActionSchema, it: Occurrence | None) -> Expression:
        if not isinstance(it, StepPattern) or it.action not in (action.name, action.answers):
            return ex.FALSE
        return ex.conjunction(
            ex.Compare("==", ex.Variable(parameter.name), _renamed(arg, self._names))
            for parameter, arg in zip(action.parameters, it.args, strict=True)
            if arg is not None
        )

    def _for_all(self, condition: Expression) -> Expression:
        whole = ex.Aggregate("all", self._loop, condition) if self._loop else condition
        return replace(whole, place=self._rule.place)


def _renamed(it: Expression, names: dict[str, str]) -> Expression:
    if isinstance(it, ex.Variable):
        return replace(it, name=names.get(it.name, it.name))
    if isinstance(it, ex.Aggregate):
        names = {old: new for old, new in names.items() if old not in dict(it.parameters)}
    return ex.map_children(it, lambda part: _renamed(part, names))
