"""Writes expressions and values in the syntax of domain files, for messages."""

from __future__ import annotations

from collections.abc import Mapping

from goap.core.rendering import render_name, render_value, subscripted
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression

_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(8)


def render(expression: Expression, bindings: Mapping[str, str] | None = None) -> str:
    """The expression as text, with the variables in `bindings` replaced by their objects."""
    return _render(expression, bindings or {})[0]


def _render(expression: Expression, bindings: Mapping[str, str]) -> tuple[str, int]:
    """The text, and how tightly it binds."""

    def part(operand: Expression, at_least: int = _CONDITIONAL) -> str:
        text, strength = _render(operand, bindings)
        return text if strength >= at_least else f"({text})"

    match expression:
        case ex.Truth(value) | ex.Number(value):
            text = render_value(value)
            return text, _PRODUCT if "/" in text else _ATOM
        case ex.Object(name):
            return render_name(name), _ATOM
        case ex.Variable(name):
            return render_name(bindings.get(name, name)), _ATOM
        case ex.Read(name, args):
            return subscripted(name, map(part, args)), _ATOM
        case ex.Not(operand):
            return f"not {part(operand, _NOT)}", _NOT
        case ex.And(operands):
            return " and ".join(part(operand, _NOT) for operand in operands) or "true", _AND
        case ex.Or(operands):
            return " or ".join(part(operand, _AND) for operand in operands) or "false", _OR
        case ex.Compare(comparator, left, right):
            return f"{part(left, _SUM)} {comparator} {part(right, _SUM)}", _COMPARISON
        case ex.IsA(operand, type_name):
            return f"{part(operand, _SUM)} in {render_name(type_name)}", _COMPARISON
        case ex.Arithmetic("min" | "max" | "abs" as function, operands):
            return f"{function}({', '.join(map(part, operands))})", _ATOM
        case ex.Arithmetic("-", (ex.Number(0), operand)):
            return f"-{part(operand, _ATOM)}", _ATOM
        case ex.Arithmetic(operator, (first, *rest)):
            strength = _SUM if operator in ("+", "-") else _PRODUCT
            parts = [part(first, strength), *(part(operand, strength + 1) for operand in rest)]
            return f" {operator} ".join(parts), strength
        case ex.Conditional(test, then, otherwise):
            return f"{part(then, _OR)} if {part(test, _OR)} else {part(otherwise)}", _CONDITIONAL
        case ex.Aggregate(aggregator, parameters, body, where):
            bindings = {k: v for k, v in bindings.items() if k not in dict(parameters)}
            loops = "".join(f" for {render_name(n)} in {render_name(t)}" for n, t in parameters)
            condition = "" if where == ex.TRUE else f" if {part(where, _OR)}"
            return f"{aggregator}({part(body)}{loops}{condition})", _ATOM
        case ex.Callback(function, parameters):
            arguments = ", ".join(["state", *(bindings.get(name, name) for name in parameters)])
            return f"{getattr(function, '__name__', type(function).__name__)}({arguments})", _ATOM
    raise TypeError(f"not an expression: {expression!r}")
