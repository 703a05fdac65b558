"""The library's expressions and effects as goap's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from operator import add, mul, sub
from typing import TypeAlias

from goap.core.bookkeeping import hidden
from goap.core.errors import InputError
from goap.core.limits import MAX_GROUND_SIZE, MAX_NESTING
from goap.integrations.unified_planning.library import model
from goap.integrations.unified_planning.vocabulary import TRUTHS, UpVocabulary, exact, span, spelled
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import Effect

Scope: TypeAlias = Mapping[object, Parameter]
"""For each of the library's parameters and variables that is bound, goap's."""

VALUE_OF = hidden("value")
"""The table from an object that stands for a whole number to that number."""

_OPERATORS: dict[str, ex.Operator] = {"PLUS": "+", "MINUS": "-", "TIMES": "*", "DIV": "/"}
_COMPARATORS: dict[str, ex.Comparator] = {"EQUALS": "==", "LE": "<=", "LT": "<"}
_QUANTIFIERS: dict[str, ex.Aggregator] = {"EXISTS": "any", "FORALL": "all"}
_INTEGER_OPERATIONS = {"PLUS": add, "MINUS": sub, "TIMES": mul}
_CHAINS = "AND", "OR", "PLUS", "TIMES"


class Formulas:
    """Translates the expressions and effects of one unified-planning problem."""

    def __init__(self, problem: model.Problem, vocabulary: UpVocabulary) -> None:
        self._fluents = set(problem.fluents)
        self._vocabulary = vocabulary
        self._serials = count(1)
        self._terms = 0
        self._range_guards: dict[str, dict[Expression, None]] = {}
        """By the first parameter that each mentions."""

    def range_guards(self, scope: Scope) -> list[Expression]:
        """What keeps the arguments that were computed from these parameters within their types.

        The library accepts no step that puts one outside, wherever in the action it stands.
        """
        return [
            guard
            for variable in scope.values()
            for guard in self._range_guards.get(variable.name, ())
        ]

    def bind(self, names: Iterable[model.Parameter]) -> dict[object, Parameter]:
        """Each gets a name of its own, since the library tells apart two that share one."""
        return {
            variable: Parameter(
                f"{spelled(variable.name)}#{next(self._serials)}",
                self._vocabulary.type(variable.type).name,
            )
            for variable in names
        }

    def effect(self, effect: model.Effect, scope: Scope) -> Effect:
        own = self._quantify(effect.forall)
        scope = {**scope, **own}
        value = self.translate(effect.value, scope)
        return Effect(
            self._read(effect.fluent, scope, 0),
            "=" if effect.is_assignment() else "+=",
            negative(value) if effect.is_decrease() else value,
            self.translate(effect.condition, scope) if effect.is_conditional() else ex.TRUE,
            tuple(own.values()),
        )

    def translate(self, node: model.FNode, scope: Scope, depth: int = 0) -> Expression:
        self._count_term()
        if depth > MAX_NESTING:
            raise InputError(f"an expression is nested more than {MAX_NESTING} levels deep")
        kind = node.node_type.name
        match kind:
            case "BOOL_CONSTANT":
                return ex.Truth(node.constant_value())
            case "INT_CONSTANT" | "REAL_CONSTANT":
                return ex.Number(exact(node.constant_value()))
            case "OBJECT_EXP":
                return ex.Object(self._vocabulary.argument(node))
            case "PARAM_EXP" | "VARIABLE_EXP":
                variable = _variable(node, scope)
                if node.type.is_bool_type():
                    return ex.Compare("==", variable, ex.Object(TRUTHS[True]))
                return ex.Read(VALUE_OF, (variable,)) if node.type.is_int_type() else variable
            case "FLUENT_EXP":
                return self._read(node, scope, depth)
            case "EXISTS" | "FORALL":
                own = self._quantify(node.variables())
                body = self.translate(node.arg(0), {**scope, **own}, depth + 1)
                return ex.Aggregate(_QUANTIFIERS[kind], tuple(own.values()), body)
        operands = self._chain(node) if kind in _CHAINS else node.args
        parts = tuple(self.translate(operand, scope, depth + 1) for operand in operands)
        match kind:
            case "AND":
                return ex.conjunction(parts)
            case "OR":
                return ex.Or(parts)
            case "NOT":
                return ex.Not(parts[0])
            case "IMPLIES":
                return ex.Or((ex.Not(parts[0]), parts[1]))
            case "IFF":
                return ex.Compare("==", *parts)
            case "EQUALS" if node.arg(0).type.is_user_type() != node.arg(1).type.is_user_type():
                return ex.FALSE
            case "EQUALS" | "LE" | "LT":
                return ex.Compare(_COMPARATORS[kind], *parts)
            case "PLUS" | "MINUS" | "TIMES" | "DIV":
                return ex.Arithmetic(_OPERATORS[kind], parts)
        raise InputError(f"goap does not support the operator {kind} here")

    def _count_term(self) -> None:
        """The library shares subexpressions, so a small graph can be a vast tree."""
        self._terms += 1
        if self._terms > MAX_GROUND_SIZE:
            raise InputError(f"the expressions have more than {MAX_GROUND_SIZE:,} terms")

    def _chain(self, node: model.FNode) -> Iterator[model.FNode]:
        """Python's `a + b + c` nests a level for each term."""
        pending = [node]
        while pending:
            part = pending.pop()
            if part.node_type == node.node_type:
                self._count_term()
                pending.extend(reversed(part.args))
            else:
                yield part

    def _quantify(self, variables: list[model.Variable]) -> dict[object, Parameter]:
        for variable in variables:
            if not variable.type.is_user_type():
                raise InputError(f"the variable {variable.name} must range over objects")
        return self.bind(variables)

    def _read(self, node: model.FNode, scope: Scope, depth: int) -> ex.Read:
        fluent = node.fluent()
        if fluent not in self._fluents:
            raise InputError(f"{fluent.name} is not a fluent of the problem")
        pairs = zip(node.args, fluent.signature, strict=True)
        args = tuple(
            self._argument(arg, parameter.type, scope, depth + 1) for arg, parameter in pairs
        )
        return ex.Read(spelled(fluent.name), args)

    def _argument(
        self, node: model.FNode, wanted: model.Type, scope: Scope, depth: int
    ) -> Expression:
        if node.is_constant():
            return ex.Object(self._vocabulary.argument(node))
        is_within = not wanted.is_int_type() or _is_within(node, span(wanted))
        if is_within and (node.is_parameter_exp() or node.is_variable_exp()):
            return _variable(node, scope)
        value = self.translate(node, scope, depth)
        if wanted.is_bool_type():
            return ex.Conditional(value, ex.Object(TRUTHS[True]), ex.Object(TRUTHS[False]))
        if wanted.is_user_type():
            return value
        allowed = span(wanted)
        if not is_within:
            parameters = ex.free_variables(value)
            if not parameters or node.environment.free_vars_extractor.get(node):
                raise InputError(f"the argument {node} can fall outside {wanted}")
            low = ex.Compare(">=", value, ex.Number(allowed[0]))
            guard = ex.And((low, ex.Compare("<=", value, ex.Number(allowed[-1]))))
            self._range_guards.setdefault(parameters[0], {})[guard] = None
        return _object_for(value, allowed)


def negative(value: Expression) -> Expression:
    if isinstance(value, ex.Number):
        return ex.Number(-value.value)
    return ex.Arithmetic("-", (ex.Number(0), value))


def _variable(node: model.FNode, scope: Scope) -> ex.Variable:
    name = node.parameter() if node.is_parameter_exp() else node.variable()
    if name not in scope:
        raise InputError(f"{name.name} is used where it is not bound")
    return ex.Variable(scope[name].name)


def _is_within(node: model.FNode, allowed: range) -> bool:
    bounds = _bounds(node)
    return bounds is not None and all(bound in allowed for bound in bounds)


def _bounds(node: model.FNode) -> tuple[int, int] | None:
    """Of a whole number. The library's own are too narrow for a product of negative ones."""
    if (operation := _INTEGER_OPERATIONS.get(node.node_type.name)) is None:
        low, high = node.type.lower_bound, node.type.upper_bound
        return None if low is None or high is None else (low, high)
    bounds = _bounds(node.arg(0))
    for other in map(_bounds, node.args[1:]):
        if bounds is None or other is None:
            return None
        corners = [operation(left, right) for left in bounds for right in other]
        bounds = min(corners), max(corners)
    return bounds


def _object_for(number: Expression, candidates: range) -> Expression:
    """By halving, which keeps the expression shallow."""
    if len(candidates) == 1:
        return ex.Object(str(candidates[0]))
    half = len(candidates) // 2
    return ex.Conditional(
        ex.Compare("<", number, ex.Number(candidates[half])),
        _object_for(number, candidates[:half]),
        _object_for(number, candidates[half:]),
    )
