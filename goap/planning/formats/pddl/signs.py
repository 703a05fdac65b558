"""Proves that a number is never negative where some conditions hold.

A proof uses the signs of the parts, linear comparisons among the conditions and the constraints,
the cases of a disjunction, and induction: what is not negative at first, and is made so by no step,
never is. Every claim is about the states in which the number has a value. A failed proof shows
nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple, TypeAlias

from goap.planning.compilations.aliasing import substitute
from goap.planning.formats.pddl.linear import ONE, Linear, as_expression, combine, linear_form
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import NUMBER, ActionSchema, Effect, Problem
from goap.planning.validate.state import State, UndefinedError

_MOST_WORK = 20_000
_MOST_INITIAL_CASES = 200_000
_MOST_COMPARISONS = 3
_MOST_INDUCTIONS = 3

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_SIGNS = {">": (1,), ">=": (1,), "<": (-1,), "<=": (-1,), "==": (1, -1), "!=": ()}
"""The factors by which `left - right` is not negative."""

Invariant: TypeAlias = tuple[frozenset[tuple[Expression, object]], tuple[Parameter, ...]]


class Assumptions(NamedTuple):
    """What a proof may assume."""

    types: Mapping[str, str]
    """Of the variables."""
    known: tuple[Linear, ...] = ()
    """None of these is negative."""
    disjunctions: tuple[tuple[Assumptions, ...], ...] = ()
    """Of each, at least one case holds."""

    def joined(self, other: Assumptions) -> Assumptions:
        known, disjunctions = self.known + other.known, self.disjunctions + other.disjunctions
        return Assumptions(self.types, known, disjunctions)


class _TooHardError(Exception):
    """The proof has used up its work."""


class SignProver:
    """Proves signs in one problem, and remembers the invariants that it has settled."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._initial = State(problem)
        self._writers: dict[str, list[Effect]] = {}
        for action in problem.actions.values():
            for effect in action.effects:
                self._writers.setdefault(effect.target.name, []).append(effect)
        self._whole = {
            name
            for name, table in problem.state.items()
            if table.type == NUMBER and all(isinstance(v, int) for v in table.entries.values())
        }
        """The tables that only ever hold whole numbers."""
        while fractional := self._may_get_fractions():
            self._whole -= fractional
        self._assumed: list[Invariant] = []
        self._settled: dict[Invariant, bool] = {}
        self._work = 0

    def is_static(self, expression: Expression) -> bool:
        return self._problem.names_read([expression]).isdisjoint(self._writers)

    def proves(
        self, number: Expression, condition: Expression, parameters: Iterable[Parameter]
    ) -> bool:
        self._work = 0
        try:
            return self._holds(
                linear_form(number), self._before_a_step(condition, dict(parameters))
            )
        except (_TooHardError, RecursionError):
            return False

    def _before_a_step(self, condition: Expression, types: Mapping[str, str]) -> Assumptions:
        constraints = [constraint.condition for constraint in self._problem.constraints.values()]
        return self._given(ex.And((condition, *constraints)), Assumptions(types))

    def _given(
        self, condition: Expression, context: Assumptions, is_true: bool = True
    ) -> Assumptions:
        match condition:
            case ex.Not(operand):
                return self._given(operand, context, not is_true)
            case ex.And(parts) | ex.Or(parts) if isinstance(condition, ex.And) == is_true:
                for part in parts:
                    context = self._given(part, context, is_true)
            case ex.And(parts) | ex.Or(parts):
                cases = tuple(self._given(part, Assumptions({}), is_true) for part in parts)
                # A case that says nothing of numbers could not help.
                if all(case.known or case.disjunctions for case in cases):
                    return context.joined(Assumptions({}, disjunctions=(cases,)))
            case ex.Compare(written, left, right) if not isinstance(left, ex.Variable | ex.Object):
                comparator = written if is_true else _OPPOSITES[written]
                is_strict = comparator in ("<", ">")
                gap = int(is_strict and self._is_whole(left) and self._is_whole(right))
                excess = combine(linear_form(left), linear_form(right), -1)
                known = tuple(combine({ONE: -gap}, excess, sign) for sign in _SIGNS[comparator])
                return context.joined(Assumptions({}, known))
        return context

    def _branches(
        self, choice: ex.Conditional, context: Assumptions
    ) -> Iterator[tuple[Expression, Assumptions]]:
        """Each branch, with what may be assumed where it is taken."""
        yield choice.then, self._given(choice.test, context)
        yield choice.otherwise, self._given(choice.test, context, is_true=False)

    def _holds(
        self, form: Linear, context: Assumptions, comparisons: int = _MOST_COMPARISONS
    ) -> bool:
        """It may take away that many of the known forms, each to be rid of one term."""
        self._work += 1
        if self._work > _MOST_WORK:
            raise _TooHardError
        terms = [(term, weight) for term, weight in form.items() if term != ONE]
        if form.get(ONE, 0) >= 0 and all(self._has_sign(t, w > 0, context) for t, w in terms):
            return True
        for known in context.known if comparisons else ():
            shares = {Fraction(weight, known[term]) for term, weight in terms if term in known}
            if known.keys() == {ONE} and known[ONE] < 0:
                return True
            for share in sorted(share for share in shares if share > 0):
                if self._holds(combine(form, known, -share), context, comparisons - 1):
                    return True
        for term, weight in terms:
            if isinstance(term, ex.Conditional):
                rest = combine(form, {term: weight}, -1)
                return all(
                    self._holds(combine(rest, linear_form(branch), weight), case, comparisons)
                    for branch, case in self._branches(term, context)
                )
        if self._is_invariant(form, context.types):
            return True
        # One disjunction at a time, and only before any form is taken away, to keep the work small.
        unsplit = context._replace(disjunctions=())
        return comparisons == _MOST_COMPARISONS and any(
            all(self._holds(form, unsplit.joined(case), comparisons) for case in cases)
            for cases in context.disjunctions
        )

    def _has_sign(self, term: Expression, is_positive: bool, context: Assumptions) -> bool:
        """Zero has either sign."""

        def part_has_sign(part: Expression, wanted: bool, inner: Assumptions = context) -> bool:
            form = combine({}, linear_form(part), 1 if wanted else -1)
            return self._holds(form, inner)

        match term:
            case ex.Read(name):
                subscripts = self._problem.state[name].subscripts
                types = {str(number): kind for number, kind in enumerate(subscripts)}
                any_entry = ex.Read(name, tuple(map(ex.Variable, types)))
                return self._is_invariant({any_entry: 1 if is_positive else -1}, types)
            case ex.Conditional():
                branches = self._branches(term, context)
                return all(part_has_sign(branch, is_positive, case) for branch, case in branches)
            case ex.Aggregate("sum", parameters, body, where):
                inner = context._replace(types={**context.types, **dict(parameters)})
                return part_has_sign(body, is_positive, self._given(where, inner))
            case ex.Arithmetic("*" | "/", factors):
                # A square has no say in the sign.
                for factor in [f for f in dict.fromkeys(factors) if factors.count(f) % 2]:
                    if not part_has_sign(factor, True):
                        if not part_has_sign(factor, False):
                            return False
                        is_positive = not is_positive
                return is_positive
        return False

    def _is_invariant(self, form: Linear, types: Mapping[str, str]) -> bool:
        """Whether the form is negative in no state that can be reached, for any objects."""
        terms = [term for term in form if term != ONE]
        changing = [term for term in terms if not self.is_static(term)]
        has_loop = any(isinstance(part, ex.Aggregate) for term in terms for part in ex.walk(term))
        if not terms or has_loop or not all(isinstance(term, ex.Read) for term in changing):
            return False
        # No variable of an action can have such a name.
        names = {
            old: ex.Variable(f"of {len(self._assumed)} {number}")
            for number, old in enumerate(ex.free_variables(as_expression(form)))
        }
        parameters = tuple(Parameter(new.name, types[old]) for old, new in names.items())
        form = {substitute(term, names): weight for term, weight in form.items()}
        key = _canonical(form, parameters)
        if key in self._settled or key in self._assumed:
            # An assumption is only ever used of the state before a step, so this is no circle.
            return self._settled.get(key, True)
        if changing and len(self._assumed) == _MOST_INDUCTIONS:
            return False
        self._assumed.append(key)
        try:
            holds = self._holds_at_first(form, parameters) and all(
                self._is_kept(form, parameters, action) for action in self._problem.actions.values()
            )
        finally:
            self._assumed.pop()
        if not holds or not changing or not self._assumed:
            self._settled[key] = holds
        return holds

    def _holds_at_first(self, form: Linear, parameters: tuple[Parameter, ...]) -> bool:
        terms = [term for term in form if term != ONE]
        if len(terms) == 1 and isinstance(terms[0], ex.Read):
            values = self._problem.state[terms[0].name].entries.values()
            weight, constant = form[terms[0]], form.get(ONE, 0)
            if all(weight * value + constant >= 0 for value in values):  # type: ignore[operator]
                return True
        number = as_expression(form)
        # Beside other terms, an entry that gets its first value could make the form negative.
        may_be_unset = len(terms) == 1 or not any(
            effect.operation == "="
            for name in self._problem.names_read(terms)
            for effect in self._writers.get(name, ())
        )
        for count, bindings in enumerate(self._initial.extend({}, parameters)):
            try:
                if count > _MOST_INITIAL_CASES or self._initial.number(number, bindings) < 0:
                    return False
            except UndefinedError:
                if not may_be_unset:
                    return False
        return True

    def _is_kept(
        self, form: Linear, parameters: tuple[Parameter, ...], action: ActionSchema
    ) -> bool:
        """Of a step's effects one may lower the form, if it stays at zero or above."""
        lowering: list[tuple[Expression, Effect]] = []
        for effect in action.effects:
            for term, weight in form.items():
                if (names := _match(term, effect.target)) is None:
                    continue
                condition = ex.And((action.precondition, effect.condition))
                types = dict((*parameters, *action.parameters, *effect.parameters))
                context = self._before_a_step(condition, types)
                change = combine({}, linear_form(effect.value), weight)
                is_increase = effect.operation == "+="
                if is_increase and self._holds(change, context):
                    continue
                rest = as_expression(combine(form, {term: weight}, -1))
                others = linear_form(substitute(rest, names))
                before = combine(others, {effect.target: weight}, 1)
                after = combine(before if is_increase else others, change, 1)
                context = context.joined(Assumptions({}, (before,)))
                hits_once = all(ex.Variable(n) in effect.target.args for n, _ in effect.parameters)
                if not (hits_once and self._holds(after, context)):
                    return False
                lowering.append((term, effect))
        return all(_exclude_each_other(*pair) for pair in combinations(lowering, 2))

    def _may_get_fractions(self) -> set[str]:
        return {
            name
            for name in self._whole
            if not all(self._is_whole(effect.value) for effect in self._writers.get(name, ()))
        }

    def _is_whole(self, number: Expression) -> bool:
        match number:
            case ex.Number(value):
                return value.denominator == 1
            case ex.Read(name):
                return name in self._whole
            case ex.Arithmetic("+" | "-" | "*", operands):
                return all(map(self._is_whole, operands))
        return False


def _canonical(form: Linear, parameters: tuple[Parameter, ...]) -> Invariant:
    names = {old: ex.Variable(str(number)) for number, (old, _) in enumerate(parameters)}
    terms = frozenset((substitute(term, names), weight) for term, weight in form.items())
    return terms, tuple(Parameter(names[name].name, kind) for name, kind in parameters)


def _match(term: Expression, target: ex.Read) -> dict[str, Expression] | None:
    """What the term's variables stand for where it is the target, unless it never is."""
    if not isinstance(term, ex.Read) or term.name != target.name or _are_apart(term, target):
        return None
    pairs = zip(term.args, target.args, strict=True)
    return {own.name: other for own, other in pairs if isinstance(own, ex.Variable)}


def _are_apart(first: ex.Read, second: ex.Read) -> bool:
    return any(
        isinstance(one, ex.Object) and isinstance(other, ex.Object) and one != other
        for one, other in zip(first.args, second.args, strict=True)
    )


def _exclude_each_other(
    first: tuple[Expression, Effect], second: tuple[Expression, Effect]
) -> bool:
    """Of two effects, each with the term that it changes. An assignment adds up with nothing."""
    (term, one), (other_term, other) = first, second
    return term == other_term and (
        "=" in (one.operation, other.operation) or _are_apart(one.target, other.target)
    )
