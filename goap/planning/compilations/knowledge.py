"""Compiles unknown entries away, so that any search can plan on assumptions.

Each such entry gets a flag that says that it is known, and conditions become three-valued. A step
that finds an entry out raises its flag and gives it the assumed value. Where nothing is assumed,
the action has a variant for each value, and so the search itself picks a hopeful one. This is
planning by determinisation, with a run to do the replanning.

Two more flags keep a constraint from being judged on a guess. A clause is *touched* once a step has
written to an entry that it mentions, and from then on it must be true whatever is still unknown. An
entry is *fresh* in the state right after the step that found it out. It counts as unknown there,
since the answer came too late to make that step safe.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from math import prod

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.core.rendering import render_value
from goap.planning.compilations.monitors import with_monitors
from goap.planning.compilations.three_valued import ThreeValued
from goap.planning.compilations.variants import (
    starting_from,
    values_of,
    with_every_answer,
    with_state,
)
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import ActionSchema, Effect, Entry, Problem
from goap.planning.model.rendering import render
from goap.planning.model.unknowns import Clause, clauses_at_risk, values_to_assume

_MOST_VARIANTS = 1024


def known_flag(name: str) -> str:
    return f"{name} is known"


def with_knowledge(problem: Problem, guesses: Mapping[Entry, Value] | None = None) -> Problem:
    """On the user's assumptions. With `guesses` it is on those, and no action has variants."""
    problem = with_monitors(problem)
    return _Compilation(problem, guesses, is_free=False).result() if problem.unknown else problem


def with_any_answer(problem: Problem) -> Problem:
    """Each step may find out any value, whatever the user assumes."""
    problem = with_monitors(problem)
    return _Compilation(problem, None, is_free=True).result() if problem.unknown else problem


def as_tested(problem: Problem) -> Problem:
    """With each answer about a known entry as an action, and a true value in each unknown one.

    Steps still cannot see that value until they find it out. It is the one that is assumed, unless
    a test starts from another.
    """
    return with_knowledge(with_every_answer(problem), assumed_values(problem))


def assumed_values(problem: Problem) -> dict[Entry, Value]:
    """The user's assumptions, and for the other unknown entries the first value there is."""
    values = {
        entry: next(iter(values_to_assume(problem, entry[0])), None) if value is None else value
        for entry, value in problem.unknown.items()
    }
    return {entry: value for entry, value in values.items() if value is not None}


def covers_every_answer(problem: Problem) -> bool:
    """Whether the variants of each action leave out no values that it could find."""
    names = {name for name, _ in problem.unknown}
    counts = (
        prod(len(values_of(problem, read.name)) for read in reads.values() if read.name in names)
        for reads in (action.learns for action in problem.actions.values())
    )
    return all(0 < count <= _MOST_VARIANTS for count in counts)


class _Compilation:
    """The problem as it is being rewritten."""

    def __init__(
        self, problem: Problem, guesses: Mapping[Entry, Value] | None, is_free: bool
    ) -> None:
        self._source, self._guesses, self._is_free = problem, guesses, is_free
        self._names = dict.fromkeys(name for name, _ in problem.unknown)
        self._clauses = dict(enumerate(clauses_at_risk(problem), 1))
        self._stated = (
            {} if is_free else {e: v for e, v in problem.unknown.items() if v is not None}
        )
        self._stated |= guesses or {}
        flags = {name: {known_flag(name): True} for name in self._names}
        self._logic = self._earlier = ThreeValued(problem, flags)
        self._fresh = list(dict.fromkeys(self._found_out_too_late()))
        if self._fresh:
            stale = {name: flags[name] | {_fresh_flag(name): False} for name in self._fresh}
            self._earlier = ThreeValued(problem, flags | stale, " beforehand")

    def _found_out_too_late(self) -> Iterator[str]:
        """The names that a step may find out while it touches a clause that mentions them."""
        for action, clause in product(self._source.actions.values(), self._clauses.values()):
            mentioned, learned = dict(clause.mentions), self._reveals(action).values()
            if any(effect.target.name in mentioned for effect in action.effects):
                yield from (read.name for read in learned if read.name in mentioned)

    def result(self) -> Problem:
        source, logic = self._source, self._logic
        actions = {it.name: it for action in source.actions.values() for it in self._forms(action)}
        constraints = {
            name: replace(
                rule,
                condition=self._constraint(name),
                wording=rule.wording or f"`{render(rule.condition)}`",
            )
            for name, rule in source.constraints.items()
        }
        soft_goals = {
            name: replace(goal, condition=logic.surely(goal.condition))
            for name, goal in source.soft_goals.items()
        }
        goal = logic.surely(source.goal)
        return replace(
            self._with_flags(),
            actions=FrozenDict(actions),
            constraints=FrozenDict(constraints),
            soft_goals=FrozenDict(soft_goals),
            goal=goal,
            derived=FrozenDict(source.derived | logic.derived | self._earlier.derived),
        )

    def _with_flags(self) -> Problem:
        problem = replace(self._source, unknown=FrozenDict(), unknown_tables=FrozenDict())
        for name in self._names:
            subscripts = problem.state[name].subscripts
            problem = with_state(problem, known_flag(name), True, *subscripts)
            problem = with_state(problem, _stated_flag(name), False, *subscripts)
            if name in self._fresh:
                problem = with_state(problem, _fresh_flag(name), False, *subscripts)
        for number, clause in self._clauses.items():
            types = (parameter.type for parameter in clause.parameters)
            problem = with_state(problem, _touched_flag(clause, number), False, *types)
        values: dict[Entry, Value] = {
            (known_flag(n), args): False for n, args in self._source.unknown
        }
        values |= {(_stated_flag(name), args): True for name, args in self._stated}
        return starting_from(problem, values | self._stated)

    def _constraint(self, name: str) -> Expression:
        whole = self._source.constraints[name].condition
        parts = [self._logic.possibly(whole)]
        for number, clause in self._clauses.items():
            if clause.constraint == name:
                parts.append(self._once_touched(clause, _touched_flag(clause, number)))
        # Callables come last, and stand alone.
        parts = sorted(ex.conjuncts(ex.conjunction(parts)), key=lambda p: type(p) is ex.Callback)
        return ex.conjunction(parts, whole.place)

    def _once_touched(self, clause: Clause, flag: str) -> Expression:
        sure = self._earlier.surely(clause.condition)
        if isinstance(sure, ex.Callback):
            test = sure.function
            return replace(sure, function=lambda state: not state[flag] or test(state))
        touched = ex.Read(flag, tuple(ex.Variable(p.name) for p in clause.parameters))
        body = ex.Or((ex.Not(touched), sure))
        return ex.Aggregate("all", clause.parameters, body) if clause.parameters else body

    def _reveals(self, action: ActionSchema) -> dict[str, ex.Read]:
        return {field: read for field, read in action.learns.items() if read.name in self._names}

    def _forms(self, action: ActionSchema) -> Iterator[ActionSchema]:
        reveals, effects = self._reveals(action), list[Effect]()
        unassumed = {
            field: read for field, read in reveals.items() if self._lacks_an_assumption(read.name)
        }
        for effect in action.effects:
            if effect.target in reveals.values():
                # It changes an entry that is known, and is otherwise only what the plan assumes.
                known = _flag(known_flag, effect.target)
                if not self._is_free and self._guesses is None:
                    effects.append(replace(effect, condition=ex.Not(known)))
                    unassumed = {f: read for f, read in unassumed.items() if read != effect.target}
                effects += self._with_consequences(replace(effect, condition=known))
            else:
                effects += self._with_consequences(effect)
        for read in reveals.values():
            effects.append(Effect(_flag(known_flag, read), "=", ex.TRUE))
            if read.name in self._fresh:
                is_news = ex.Not(_flag(known_flag, read))
                effects.append(Effect(_flag(_fresh_flag, read), "=", ex.TRUE, is_news))
        effects += map(self._going_stale, self._fresh)
        action = replace(action, precondition=self._precondition(action), effects=tuple(effects))
        action = replace(action, cost=self._logic.without_flags(action.cost))
        choices = [values_to_assume(self._source, read.name) for read in unassumed.values()]
        for number, answer in enumerate(islice(product(*choices), _MOST_VARIANTS)):
            guessed = map(_guessing, unassumed.values(), answer)
            said = (f":{f}={render_value(v)}" for f, v in zip(unassumed, answer, strict=True))
            variant = replace(action, effects=(*action.effects, *guessed))
            name = action.name + "".join(said)
            yield (
                replace(variant, name=name, answers=action.answers or action.name)
                if number
                else variant
            )

    def _lacks_an_assumption(self, name: str) -> bool:
        entries = (entry for entry in self._source.unknown if entry[0] == name)
        return self._guesses is None and any(entry not in self._stated for entry in entries)

    def _precondition(self, action: ActionSchema) -> Expression:
        logic = self._logic
        reads = [action.cost, *filter(None, [action.duration])]
        reads += (arg for read in action.learns.values() for arg in read.args)
        needs = [logic.surely(action.precondition), *map(logic.determined, reads)]
        for effect in action.effects:
            parts = (effect.target,) if effect.operation == "+=" else effect.target.args
            known = ex.conjunction(map(logic.determined, (*parts, effect.value)))
            if known == logic.determined(effect.condition) == ex.TRUE:
                continue
            known = ex.conjunction([logic.surely(effect.condition), known])
            applies = logic.possibly(effect.condition)
            if effect.parameters:
                needs.append(ex.Aggregate("all", effect.parameters, known, applies))
            else:
                needs.append(known if applies == ex.TRUE else ex.Or((ex.Not(applies), known)))
        needs = sorted(ex.conjuncts(ex.conjunction(needs)), key=lambda p: type(p) is ex.Callback)
        return ex.conjunction(needs, action.precondition.place)

    def _with_consequences(self, effect: Effect) -> Iterator[Effect]:
        """A write makes its entry known, and touches the clauses that mention it."""
        yield effect
        raising = replace(effect, operation="=", value=ex.TRUE)
        if effect.target.name in self._names:
            yield replace(raising, target=_flag(known_flag, effect.target))
        for number, clause in self._clauses.items():
            loop = {p.name: Parameter(hidden(p.name), p.type) for p in clause.parameters}
            flag = ex.Read(
                _touched_flag(clause, number), tuple(ex.Variable(p.name) for p in loop.values())
            )
            for _, terms in (it for it in clause.mentions if it[0] == effect.target.name):
                tests = [
                    ex.Compare(
                        "==",
                        arg,
                        ex.Variable(hidden(term.name)) if isinstance(term, ex.Variable) else term,
                    )
                    for arg, term in zip(effect.target.args, terms, strict=True)
                    if term is not None
                ]
                condition = ex.conjunction([effect.condition, *tests])
                parameters = (*effect.parameters, *loop.values())
                yield replace(raising, target=flag, condition=condition, parameters=parameters)

    def _going_stale(self, name: str) -> Effect:
        types = self._source.state[name].subscripts
        loop = tuple(Parameter(hidden(str(number)), kind) for number, kind in enumerate(types))
        flag = ex.Read(_fresh_flag(name), tuple(ex.Variable(p.name) for p in loop))
        return Effect(flag, "=", ex.FALSE, parameters=loop)


def _guessing(read: ex.Read, value: Value) -> Effect:
    is_open = ex.And(tuple(ex.Not(_flag(flag, read)) for flag in (known_flag, _stated_flag)))
    return Effect(read, "=", ex.constant(value), is_open)


def _flag(naming: Callable[[str], str], read: ex.Read) -> ex.Read:
    return replace(read, name=naming(read.name))


def _stated_flag(name: str) -> str:
    return f"{name} has an assumption"


def _fresh_flag(name: str) -> str:
    return f"{name} was found out just now"


def _touched_flag(clause: Clause, number: int) -> str:
    return f"a step bears on {clause.constraint} ({number})"
