"""Preconditions that keep an action's effects from conflicting.

In the library any step with conflicting effects is inapplicable. In goap it is an error unless two
arguments are one object, and an error that goes unseen if the fluent does not matter to the goal.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, product

from goap.core.errors import InputError
from goap.integrations.unified_planning.formulas import Formulas, Scope
from goap.integrations.unified_planning.library import model
from goap.integrations.unified_planning.vocabulary import UpVocabulary
from goap.planning.compilations.aliasing import agreement
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression

_MAX_CASES = 100_000


class Conflicts:
    """Finds the preconditions under which no two effects of an action disagree on a fluent."""

    def __init__(
        self, problem: model.Problem, vocabulary: UpVocabulary, formulas: Formulas
    ) -> None:
        self._vocabulary, self._formulas = vocabulary, formulas
        self._simplifier = model.walkers.Simplifier(problem.environment, problem)

    def guards(self, written: Iterable[model.Effect], scope: Scope) -> Iterator[Expression]:
        # Truth values never conflict: in both systems, true wins.
        effects = [effect for effect in written if not effect.fluent.type.is_bool_type()]
        for first, second in combinations_with_replacement(effects, 2):
            if first.fluent.fluent() != second.fluent.fluent():
                continue
            if not (first.is_assignment() or second.is_assignment()):
                continue
            if first is second and _hits_each_entry_once(first):
                continue
            yield agreement(*(self._formulas.effect(effect, scope) for effect in (first, second)))
            yield from map(ex.Not, self._conflicts_as_written(first, second, scope))

    def _conflicts_as_written(
        self, first: model.Effect, second: model.Effect, scope: Scope
    ) -> Iterator[Expression]:
        """The library's grounder refuses `x := a` with `x := b`, even where `a` equals `b`."""
        values = first.value, second.value
        if not (scope and first.is_assignment() and second.is_assignment()):
            return
        if first.value == second.value or all(map(_is_constant_when_ground, values)):
            return
        if self._formulas.range_guards(scope):
            # Substituting such an argument would raise, in the midst of the environment's walker.
            raise InputError(f"`{first}` may conflict, and an argument can fall outside its type")
        targets, conditions = (first.fluent, second.fluent), (first.condition, second.condition)
        shared = _parameters_in(*targets)
        others = [p for p in _parameters_in(*values, *conditions) if p not in shared]
        cases = 0
        for entry in self._bindings(shared):
            if first.fluent.substitute(entry) != second.fluent.substitute(entry):
                continue
            for rest in self._bindings(others):
                if (cases := cases + 1) > _MAX_CASES:
                    raise InputError(f"`{first}` and `{second}` may conflict in too many ways")
                case = entry | rest
                one, other = (value.substitute(case) for value in values)
                if one == other or (one.is_constant() and other.is_constant()):
                    continue
                tests = (condition.substitute(case) for condition in conditions)
                if all(self._simplifier.simplify(test).is_true() for test in tests):
                    yield self._is_case(case, scope)

    def _bindings(self, parameters: list[model.Parameter]) -> Iterator[dict[object, model.FNode]]:
        choices = [self._vocabulary.type(parameter.type).objects for parameter in parameters]
        for names in product(*choices):
            yield dict(zip(parameters, map(self._vocabulary.constants.get, names), strict=True))

    def _is_case(self, case: dict[object, model.FNode], scope: Scope) -> Expression:
        return ex.conjunction(
            ex.Compare(
                "==", ex.Variable(scope[parameter].name), ex.Object(self._vocabulary.argument(to))
            )
            for parameter, to in case.items()
        )


def _hits_each_entry_once(effect: model.Effect) -> bool:
    subscripts = {arg.variable() for arg in effect.fluent.args if arg.is_variable_exp()}
    return subscripts.issuperset(effect.forall)


def _is_constant_when_ground(node: model.FNode) -> bool:
    return bool(node.is_constant() or node.is_parameter_exp())


def _parameters_in(*nodes: model.FNode) -> list[model.Parameter]:
    found, pending = [], list(nodes)
    while pending:
        node = pending.pop()
        found += [node.parameter()] if node.is_parameter_exp() else []
        pending += node.args
    return list(dict.fromkeys(found))
