"""Rewrites the model's expressions with only what PDDL has.

An object-valued entry `at[t]` becomes the predicate `(at t place)`. Anything else that PDDL
lacks is split into cases. Where the original is undefined, the result may be anything.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

from goap.core.errors import InputError
from goap.planning.formats.pddl.export import sums
from goap.planning.formats.pddl.export.algebra import (
    ONE,
    ZERO,
    all_of,
    any_of,
    bound_to,
    exists,
    for_all,
    minus,
    negate,
    same,
    total,
)
from goap.planning.formats.pddl.export.cases import Cases, GuardedValue, combine, holds, under
from goap.planning.formats.pddl.export.workspace import Workspace
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import FALSE, TRUE, Comparator, Expression, Parameter
from goap.planning.model.problem import ANY_OBJECT, BOOL, NUMBER

_MIRRORED: dict[Comparator, Comparator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Lowering:
    """Every variable in the expressions given must be one of the workspace's fresh ones."""

    def __init__(self, space: Workspace) -> None:
        self.space = space

    def condition(self, expression: Expression) -> Expression:
        space = self.space
        space.spend(1)
        match expression:
            case ex.Not(operand):
                return negate(self.condition(operand))
            case ex.And(operands):
                return all_of([self.condition(operand) for operand in operands])
            case ex.Or(operands):
                return any_of([self.condition(operand) for operand in operands])
            case ex.Conditional(test, then, otherwise):
                options = ex.And((test, then)), ex.And((ex.Not(test), otherwise))
                return self.condition(ex.Or(options))
            case ex.Aggregate("any", parameters, body, where):
                return exists(parameters, self.condition(ex.And((where, body))))
            case ex.Aggregate("all", parameters, body, where):
                return for_all(parameters, self.condition(ex.Or((ex.Not(where), body))))
            case ex.Read():
                return holds(self.entries(expression))
            case ex.IsA(operand, type_name):
                if space.surely_in(operand, type_name):
                    return TRUE
                is_member = partial(self._is_member, type_name)
                return holds(combine(space, [self.objects(operand)], is_member))
            case ex.Compare():
                return self._comparison(expression)
        return expression

    def entries(self, read: ex.Read, *last: Expression) -> Cases:
        """The entries that a read may stand for, with `last` as a further argument."""
        args = [self.objects(arg) for arg in read.args]
        return combine(self.space, args, lambda terms: ex.Read(read.name, (*terms, *last)))

    def objects(self, expression: Expression) -> Cases:
        expression = sums.inline(self.space, expression)
        if isinstance(expression, ex.Conditional):
            return self.either_branch(expression, self.objects)
        if not isinstance(expression, ex.Read):
            return [GuardedValue(expression)]
        value_type = self.space.problem.value_type(expression.name)
        parameter = self.space.fresh(Parameter(value_type, value_type))
        value = ex.Variable(parameter.name)
        return [
            GuardedValue(value, all_of([entry.guard, entry.value]), (*entry.parameters, parameter))
            for entry in self.entries(expression, value)
        ]

    def numbers(self, expression: Expression) -> Cases:
        """Cases whose values are plain, but for static parts, which `number` finishes."""
        space = self.space
        space.spend(1)
        if space.is_static(expression) or space.is_plain(expression):
            return [GuardedValue(expression)]
        expression = sums.inline(space, expression)
        if space.kind(expression) == BOOL:
            expression = ex.Conditional(expression, ONE, ZERO)
        match expression:
            case ex.Conditional():
                return self.either_branch(expression, self.numbers)
            case ex.Read():
                return self.entries(expression)
            case ex.Arithmetic("-", (ex.Number(0), operand)):
                return [case._replace(value=minus(case.value)) for case in self.numbers(operand)]
            case ex.Arithmetic("+" | "-") | ex.Aggregate("sum"):
                return self._sum(sums.terms_of(space, expression))
            case ex.Arithmetic("abs", (operand,)):
                is_negative = ex.Compare("<", operand, ZERO)
                return self.numbers(ex.Conditional(is_negative, minus(operand), operand))
            case ex.Arithmetic("min" | "max" as which, operands):
                return self._extreme(which, [(TRUE, operand) for operand in operands])
            case ex.Aggregate(which):
                return self._extreme(which, list(sums.members(space, expression)))
            case ex.Arithmetic(_, operands):
                parts = [self.numbers(operand) for operand in operands]
                return combine(space, parts, partial(self._calculation, expression))
        return [GuardedValue(expression)]

    def number(self, value: Expression) -> Expression:
        """The value of a case, with tables for the static parts that PDDL cannot calculate."""
        if self.space.is_plain(value):
            return value
        if self.space.is_static(value):
            return self.space.tabulate(value, NUMBER)
        return ex.map_children(value, self.number)

    def either_branch(self, choice: ex.Conditional, lower: Callable[[Expression], Cases]) -> Cases:
        test = self.condition(self.space.fold(choice.test))
        cases = []
        for guard, branch in ((test, choice.then), (negate(test), choice.otherwise)):
            if guard != FALSE:
                cases += under(self.space, guard, lower(branch))
        return cases

    def _is_member(self, type_name: str, terms: Sequence[Expression]) -> Expression:
        if self.space.surely_in(terms[0], type_name):
            return TRUE
        return FALSE if isinstance(terms[0], ex.Object) else ex.IsA(terms[0], type_name)

    def _comparison(self, comparison: ex.Compare) -> Expression:
        comparator, left, right = comparison.comparator, comparison.left, comparison.right
        kinds = self.space.kind(left), self.space.kind(right)
        if kinds == (ANY_OBJECT, ANY_OBJECT):
            equal = self._same_object(left, right)
        elif kinds == (BOOL, BOOL) and comparator not in _MIRRORED:
            sides = self.condition(left), self.condition(right)
            equal = any_of([all_of(sides), all_of(negate(self.space.copied(s)) for s in sides)])
        else:
            return self._compare_numbers(comparator, left, right)
        return equal if comparator == "==" else negate(equal)

    def _same_object(self, left: Expression, right: Expression) -> Expression:
        left, right = sums.inline(self.space, left), sums.inline(self.space, right)
        if isinstance(right, ex.Read) and not isinstance(left, ex.Read):
            left, right = right, left
        if isinstance(left, ex.Read):
            return holds(
                case._replace(value=holds(self.entries(left, case.value)))
                for case in self.objects(right)
            )
        sides = [self.objects(left), self.objects(right)]
        return holds(combine(self.space, sides, lambda terms: same(*terms)))

    def _compare_numbers(
        self, comparator: Comparator, left: Expression, right: Expression
    ) -> Expression:
        space = self.space
        if comparator in _MIRRORED:
            bound = self._bound_each(comparator, left, right)
            if bound := bound or self._bound_each(_MIRRORED[comparator], right, left):
                return self.condition(bound)
        lefts, rights = sums.terms_of(space, left), sums.terms_of(space, right)
        terms = [*lefts, *map(minus, rights)]
        cases = [self.numbers(term) for term in terms]
        if sums.is_small(cases):

            def compare_sides(values: Sequence[Expression]) -> Expression:
                ours, theirs = values[: len(lefts)], map(minus, values[len(lefts) :])
                return self._compare_values(comparator, total(ours), total(theirs))

            return holds(combine(space, cases, compare_sides))
        if outer := sums.to_fix_first(space, terms, cases):

            def when_fixed(fixed: Expression) -> Cases:
                return [GuardedValue(self._compare_numbers(comparator, fixed, ZERO))]

            return space.define("holds", holds(self._for_each(outer, total(terms), when_fixed)))
        count = sums.count(space, cases)
        if not count.others:
            return self._compare_count(comparator, count)
        return holds(
            case._replace(value=self._compare_values(comparator, case.value, ZERO))
            for case in self._totals(count)
        )

    def _compare_count(self, comparator: Comparator, count: sums.Count) -> Expression:
        outer = self.space.free([count.static])
        condition = any_of(
            all_of([bound_to(objects), count.tally.compare(comparator, -offset)])
            for objects in self.space.bindings(outer)
            if isinstance(offset := self.space.value(count.static, objects), int | Fraction)
        )
        return self.space.define("holds", condition) if outer else condition

    def _bound_each(
        self, comparator: Comparator, number: Expression, bound: Expression
    ) -> Expression | None:
        """A bound on a minimum or maximum, as one on all or on any of its members."""
        if self.space.is_static(number):
            return None
        number = sums.inline(self.space, number)
        on_all = "max" if comparator in ("<", "<=") else "min"
        if isinstance(number, ex.Arithmetic) and number.operator == "abs":
            number = ex.Arithmetic("max", (number.operands[0], minus(number.operands[0])))
        match number:
            case ex.Arithmetic("min" | "max" as which, operands):
                parts = tuple(ex.Compare(comparator, operand, bound) for operand in operands)
                return ex.And(parts) if which == on_all else ex.Or(parts)
            case ex.Aggregate("min" | "max" as which):
                parameters, names = self.space.open(number.parameters)
                body, where = (self.space.substitute(part, names) for part in ex.children(number))
                part = ex.Compare(comparator, body, bound)
                return ex.Aggregate("all" if which == on_all else "any", parameters, part, where)
        return None

    def _compare_values(
        self, comparator: Comparator, left: Expression, right: Expression
    ) -> Expression:
        space, comparison = self.space, ex.Compare(comparator, left, right)
        # Classical planners have no comparisons at all, so they get a table of the answers.
        is_known = isinstance(left, ex.Number) and isinstance(right, ex.Number)
        wants_table = is_known or not space.has_changing_numbers
        if wants_table and space.can_tabulate(comparison):
            return space.tabulate(comparison, BOOL)
        sides = self.number(left), self.number(right)
        if comparator == "!=":
            return ex.Not(ex.Compare("==", *sides))
        return ex.Compare(comparator, *sides)

    def _sum(self, terms: list[Expression]) -> Cases:
        cases = [self.numbers(term) for term in terms]
        if sums.is_small(cases):
            return combine(self.space, cases, total)
        if outer := sums.to_fix_first(self.space, terms, cases):
            return self._for_each(outer, total(terms), self.numbers)
        return self._totals(sums.count(self.space, cases))

    def _totals(self, count: sums.Count) -> Cases:
        counted = [
            GuardedValue(ex.Number(value), count.tally.compare("==", value))
            for value in count.tally.values
        ]
        return combine(self.space, [counted, [GuardedValue(count.static)], *count.others], total)

    def _for_each(
        self, outer: Sequence[Parameter], number: Expression, lower: Callable[[Expression], Cases]
    ) -> Cases:
        cases = []
        for objects in self.space.bindings(outer):
            cases += under(self.space, bound_to(objects), lower(self.space.ground(number, objects)))
        return cases

    def _extreme(self, which: str, members: list[tuple[Expression, Expression]]) -> Cases:
        """A case for each member being the first to reach the minimum or maximum."""
        beats: Comparator = "<" if which == "min" else ">"
        ties: Comparator = "<=" if which == "min" else ">="
        self.space.spend(len(members) ** 2)
        cases = []
        for index, (present, value) in enumerate(members):
            wins = [
                ex.Or((ex.Not(where), ex.Compare(beats if rank < index else ties, value, rival)))
                for rank, (where, rival) in enumerate(members)
                if rank != index
            ]
            guard = self.condition(ex.And((present, *wins)))
            cases += under(self.space, guard, self.numbers(value))
        return cases

    def _calculation(self, original: ex.Arithmetic, values: tuple[Expression, ...]) -> Expression:
        result = ex.Arithmetic(original.operator, values)
        if all(isinstance(value, ex.Number) for value in values):
            return self.space.fold(result)
        if original.operator in ("//", "%") and not self.space.is_static(result):
            reason = f"PDDL has no {original.operator!r} for numbers that change"
            raise InputError(reason, original.place)
        return result
