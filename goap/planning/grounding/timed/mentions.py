"""Every changing entry that an expression could read or an effect could write, in any state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from goap.planning.grounding.graph import FALSE, TRUE
from goap.planning.grounding.instantiation import Instantiator
from goap.planning.grounding.quantifiers import Bindings, required_atoms
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import Effect, Entry, Problem


class Mentions:
    """It goes by the timed problem's text, since compression hides what a step only borrows."""

    def __init__(self, problem: Problem, instantiator: Instantiator) -> None:
        self._problem, self._instantiator = problem, instantiator
        self._is_static: dict[int, tuple[Expression, bool]] = {}

    def reads(self, expression: Expression, bindings: Bindings, folds: bool = False) -> list[Entry]:
        """With `folds`, an `and` or an `or` that a fixed part decides reads nothing."""
        return list(dict.fromkeys(self._reads(expression, bindings, folds, set())))

    def of_effect(self, effect: Effect, bindings: Bindings, writes: bool) -> list[Entry]:
        entries: list[Entry] = []
        for case, applies in self._cases(bindings, effect.parameters, effect.condition):
            entries += [] if writes else self.reads(effect.condition, case)
            if applies and writes:
                entries += self._entries(effect.target, case)
            elif applies:
                entries += (
                    e for it in (effect.value, *effect.target.args) for e in self.reads(it, case)
                )
        return list(dict.fromkeys(entries))

    def objects(self, expression: Expression, bindings: Bindings) -> Sequence[str]:
        """All that it could stand for."""
        if self._never_changes(expression):
            return [name for _, name in self._instantiator.cases(expression, bindings) if name]
        if isinstance(expression, ex.Conditional):
            return [
                *self.objects(expression.then, bindings),
                *self.objects(expression.otherwise, bindings),
            ]
        assert isinstance(expression, ex.Read)
        return self._problem.types[self._problem.value_type(expression.name)].objects

    def _reads(
        self, expression: Expression, bindings: Bindings, folds: bool, opened: set[Entry]
    ) -> Iterator[Entry]:
        if self._never_changes(expression):
            return
        parts = [(part, bindings) for part in ex.children(expression)]
        match expression:
            case ex.Callback():
                for name in sorted(self._problem.changing):
                    types = (self._problem.types[it] for it in self._problem.state[name].subscripts)
                    yield from ((name, args) for args in product(*(it.objects for it in types)))
            case ex.Read(name) if name in self._problem.derived:
                derived = self._problem.derived[name]
                for entry in (it for it in self._entries(expression, bindings) if it not in opened):
                    opened.add(entry)
                    parts.append(
                        (derived.body, dict(zip(dict(derived.parameters), entry[1], strict=True)))
                    )
            case ex.Read(name) if name in self._problem.changing:
                yield from self._entries(expression, bindings)
            case ex.Aggregate(_, parameters, body, where):
                cases = list(self._cases(bindings, parameters, where))
                parts = [(where, case) for case, _ in cases] + [(body, c) for c, it in cases if it]
            case ex.Conditional(test, then, otherwise) if self._never_changes(test):
                parts = [(then if self._is(TRUE, test, bindings) else otherwise, bindings)]
            case ex.And() | ex.Or() if folds:
                decisive = TRUE if isinstance(expression, ex.Or) else FALSE
                parts = [] if any(self._is(decisive, *part) for part in parts) else parts
        for part in parts:
            yield from self._reads(*part, folds, opened)

    def _cases(
        self, bindings: Bindings, parameters: tuple[Parameter, ...], where: Expression
    ) -> Iterator[tuple[Bindings, bool]]:
        """Each with whether `where` could hold. PDDL counts what a false `when` mentions, too."""
        fixed = ex.conjunction(filter(self._never_changes, ex.conjuncts(where)))
        is_pddl = self._problem.timing is not None and self._problem.timing.is_pddl
        atoms = [] if is_pddl and not self._never_changes(where) else required_atoms(fixed)
        for case in self._instantiator.enumerator.extend(bindings, parameters, atoms):
            yield case, not self._is(FALSE, fixed, case)

    def _entries(self, read: ex.Read, bindings: Bindings) -> Iterator[Entry]:
        choices = (self.objects(arg, bindings) for arg in read.args)
        return ((read.name, args) for args in product(*choices))

    def _is(self, node: int, condition: Expression, bindings: Bindings) -> bool:
        is_fixed = self._never_changes(condition)
        return is_fixed and self._instantiator.condition(condition, bindings) == node

    def _never_changes(self, expression: Expression) -> bool:
        if id(expression) not in self._is_static:
            names = self._problem.names_read([expression])
            is_static = (
                names.isdisjoint(self._problem.changing) and type(expression) is not ex.Callback
            )
            # The expression is kept, so that no other can get its id.
            self._is_static[id(expression)] = expression, is_static
        return self._is_static[id(expression)][1]
