"""Turns parsed text into the model's expressions, resolving names and checking types."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from itertools import groupby, pairwise
from typing import TypeAlias, get_args

from goap.core.errors import InputError, Place, unknown
from goap.core.limits import MAX_NESTING
from goap.io.documents.nodes import TOO_DEEP, decimal_at
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.syntax import (
    TRUTHS,
    Atom,
    Syntax,
    is_variable_name,
    subscripts_of,
)
from goap.planning.formats.domain.typecheck import TypedExpression
from goap.planning.formats.domain.unsupported import lacking_function
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ANY_OBJECT, BOOL, INT, NUMBER, is_object_type

Variables: TypeAlias = Mapping[str, str]
"""The type of each parameter in scope."""

OPERATORS: dict[type[ast.AST], ex.Operator] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
}
_COMPARATORS: dict[type[ast.AST], ex.Comparator] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_AGGREGATORS: dict[str, ex.Aggregator] = {name: name for name in get_args(ex.Aggregator)}
_FUNCTIONS: dict[str, ex.Operator] = {"min": "min", "max": "max", "abs": "abs"}
_UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.Attribute: "`.` has no meaning in an expression; write `fuel[truck]`, or quote the name",
    ast.Tuple: "a comma has no meaning here; join conditions with `and`, or write a list",
    ast.List: "a list can only follow `in`",
    ast.ListComp: "lists as values are not supported; use all(...), any(...) or sum(...)",
    ast.Set: "sets as values are not supported; use a table, such as `in_bag[item]`",
    ast.SetComp: "sets as values are not supported; use all(...), any(...) or sum(...)",
    ast.Dict: "mappings as values are not supported; use a table, such as `price[item]`",
    ast.BinOp: "this operator is not supported; there are +, -, *, /, // and %",
    ast.Slice: "`:` has no meaning in an expression",
    ast.GeneratorExp: "`for` needs all(...), any(...), sum(...), min(...) or max(...) around it",
}
_MOST_COPIED_NODES = 200_000
_MOST_RUNS_AS_WRITTEN = 4


def read(
    name: str, args: list[TypedExpression], place: Place, vocabulary: Vocabulary
) -> TypedExpression:
    """An entry of the state, or a derived value."""
    subscripts, value_type, _ = vocabulary.signatures[name]
    if not args and not subscripts:
        return TypedExpression(ex.Read(name, (), place=place), value_type)
    if len(args) != len(subscripts):
        raise InputError(wrong_arity(name, subscripts, len(args)), place)
    pairs = zip(args, subscripts, strict=True)
    checked = tuple(typecheck.member(arg, type_name, vocabulary) for arg, type_name in pairs)
    return TypedExpression(ex.Read(name, checked, place=place), value_type)


def wrong_arity(name: str, subscripts: tuple[str, ...], given: int) -> str:
    if not subscripts:
        return f"{name!r} takes no subscripts"
    count = "1 subscript" if len(subscripts) == 1 else f"{len(subscripts)} subscripts"
    return f"{name!r} takes {count}, as in {name}[{', '.join(subscripts)}], but has {given} here"


class Translator:
    """Translates the parts of one parsed text."""

    def __init__(self, syntax: Syntax, vocabulary: Vocabulary, variables: Variables) -> None:
        self._syntax = syntax
        self._vocabulary = vocabulary
        self._variables = variables
        self._depth = 0
        self._copied = 0

    def translate(self, node: ast.expr) -> TypedExpression:
        place = self._syntax.place(node)
        if atom := self._syntax.atom(node):
            return self._atom(atom, place)
        depth = self._depth
        self._descend(place)
        typed = self._compound(node, place)
        self._depth = depth
        return typed

    def _descend(self, place: Place, levels: int = 1) -> None:
        self._depth += levels
        if self._depth >= MAX_NESTING:
            raise InputError(f"the expression is {TOO_DEEP}", place)

    def _compound(self, node: ast.expr, place: Place) -> TypedExpression:
        match node:
            case ast.Subscript():
                return self._subscript(node, place)
            case ast.Compare():
                return TypedExpression(self._comparisons(node, place), BOOL)
            case ast.BoolOp(op, values):
                join = ex.And if isinstance(op, ast.And) else ex.Or
                return TypedExpression(join(tuple(map(self._condition, values)), place=place), BOOL)
            case ast.UnaryOp(ast.Not(), operand):
                return TypedExpression(ex.Not(self._condition(operand), place=place), BOOL)
            case ast.UnaryOp(ast.USub(), operand):
                typed = typecheck.negative(self.translate(operand), place)
                atom = self._syntax.atom(operand)
                return typed._replace(as_object=atom and self._object(f"-{atom.text}", place))
            case ast.UnaryOp(ast.UAdd(), operand):
                terms = [typecheck.literal(0, place), self.translate(operand)]
                return typecheck.arithmetic("+", terms, place)
            case ast.BinOp() if type(node.op) in OPERATORS:
                return self._chain(node, place)
            case ast.IfExp(test, body, orelse):
                parts = self._condition(test), self.translate(body), self.translate(orelse)
                return typecheck.conditional(*parts, place, self._vocabulary)
            case ast.Call():
                return self._call(node, place)
        reason = _UNSUPPORTED.get(type(node), "this is not supported in an expression")
        raise InputError(reason, place)

    def _condition(self, node: ast.expr) -> Expression:
        return typecheck.condition(self.translate(node))

    def _atom(self, atom: Atom, place: Place) -> TypedExpression:
        vocabulary = self._vocabulary
        name = vocabulary.fold(atom.text)
        if atom.kind == "name" and name in self._variables:
            return TypedExpression(ex.Variable(name, place=place), self._variables[name])
        as_object = self._object(name, place)
        if atom.kind == "name" and name in TRUTHS:
            return typecheck.literal(TRUTHS[name], place, as_object)
        if atom.kind == "number":
            return typecheck.literal(decimal_at(name.replace("_", ""), place), place, as_object)
        signature = vocabulary.signatures.get(name)
        if signature and not (as_object and signature.subscripts):
            typed = read(name, [], place, vocabulary)
            if not as_object or not is_object_type(typed.type):
                return typed._replace(as_object=as_object)
            # Both readings are objects, so only quotes can tell them apart.
            return as_object if atom.kind == "quoted" else typed
        if as_object:
            return as_object
        raise InputError(self._unknown_name(name), place)

    def _object(self, spelling: str, place: Place) -> TypedExpression | None:
        name = self._vocabulary.find_object(spelling)
        return None if name is None else typecheck.literal(name, place)

    def _unknown_name(self, name: str) -> str:
        types = self._vocabulary.types
        if name in types:
            return f"{name!r} is a type, which can only follow `in`"
        if name.lower() in ("yes", "no", "on", "off", "true", "false"):
            return f"unknown name {name!r}; write true or false"
        known = [*self._variables, *self._vocabulary.signatures, *types[ANY_OBJECT].objects]
        return unknown("name", name, known)

    def _name(self, node: ast.expr, what: str) -> str:
        atom = self._syntax.atom(node)
        if atom is None:
            raise self._syntax.error(f"expected {what}", node)
        return self._vocabulary.fold(atom.text)

    def _subscript(self, node: ast.Subscript, place: Place) -> TypedExpression:
        name = self._name(node.value, "a name before `[`; several subscripts go as in road[a, b]")
        if name not in self._vocabulary.signatures:
            raise InputError(unknown("name", name, self._vocabulary.signatures), place)
        return read(name, list(map(self.translate, subscripts_of(node))), place, self._vocabulary)

    def _chain(self, node: ast.BinOp, place: Place) -> TypedExpression:
        """Python nests `a + b + c` leftward, which would make every long sum too deep."""
        steps: list[tuple[ex.Operator, ast.expr]] = []
        first: ast.expr = node
        while isinstance(first, ast.BinOp) and type(first.op) in OPERATORS:
            steps.append((OPERATORS[type(first.op)], first.right))
            first = first.left
        steps.reverse()
        if sum(a != b for (a, _), (b, _) in pairwise(steps)) >= _MOST_RUNS_AS_WRITTEN:
            # The closing stretch of `+` and `-` can go in any order.
            start = max((n for n, s in enumerate(steps, 1) if s[0] not in "+-"), default=0)
            steps[start:] = sorted(steps[start:], key=lambda step: step[0])
        runs = [(symbol, [s[1] for s in run]) for symbol, run in groupby(steps, lambda s: s[0])]
        self._descend(place, len(runs) - 1)
        result = self.translate(first)
        for symbol, operands in runs:
            result = typecheck.arithmetic(symbol, [result, *map(self.translate, operands)], place)
        return result

    def _comparisons(self, node: ast.Compare, place: Place) -> Expression:
        if isinstance(node.ops[0], ast.In | ast.NotIn) and len(node.ops) == 1:
            is_negated = isinstance(node.ops[0], ast.NotIn)
            self._descend(place, 1 + is_negated)
            test = self._membership(self.translate(node.left), node.comparators[0], place)
            return ex.Not(test, place=place) if is_negated else test
        if any(type(op) not in _COMPARATORS for op in node.ops):
            raise InputError("`in` cannot be chained with other comparisons; use `and`", place)
        self._descend(place, len(node.ops) > 1)
        sides = list(map(self.translate, [node.left, *node.comparators]))
        for shared in sides[1:-1]:
            self._count_copies(shared, 2)
        parts = [
            typecheck.compare(
                _COMPARATORS[type(op)], left, right, left.expression.place, self._vocabulary
            )
            for op, (left, right) in zip(node.ops, pairwise(sides), strict=True)
        ]
        return ex.conjunction(parts, place)

    def _membership(self, item: TypedExpression, group: ast.expr, place: Place) -> Expression:
        if not isinstance(group, ast.List | ast.Tuple | ast.Set):
            type_name = self._type(group, "a type or a list like [a, b] after `in`")
            member = typecheck.member(item, ANY_OBJECT, self._vocabulary)
            return ex.IsA(member, type_name, place=place)
        self._count_copies(item, len(group.elts))
        options = tuple(
            typecheck.compare("==", item, self.translate(option), place, self._vocabulary)
            for option in group.elts
        )
        if len(options) > 1:
            return ex.Or(options, place=place)
        return options[0] if options else ex.Truth(False, place=place)

    def _count_copies(self, typed: TypedExpression, copies: int) -> None:
        """Copies within copies would let a short text stand for an enormous tree."""
        self._copied += copies * sum(1 for _ in ex.walk(typed.expression))
        if self._copied > _MOST_COPIED_NODES:
            raise InputError("the expression is too large", typed.expression.place)

    def _type(self, node: ast.expr, what: str) -> str:
        return self._vocabulary.type_named(self._name(node, what), self._syntax.place(node))

    def _call(self, node: ast.Call, place: Place) -> TypedExpression:
        functions = list(_AGGREGATORS | _FUNCTIONS)
        if isinstance(node.func, ast.Attribute):
            reason = f"modules and methods are not supported; there are {', '.join(functions)}"
            raise InputError(reason, place)
        name = self._name(node.func, f"one of the functions {', '.join(functions)}")
        if name not in functions:
            if name in self._vocabulary.signatures:
                raise InputError(f"subscripts go in square brackets: {name}[...]", place)
            if feature := lacking_function(name):
                raise InputError(f"there is no function {name!r}: {feature}", place)
            raise InputError(unknown("function", name, functions), place)
        if node.keywords:
            raise InputError(f"{name}(...) takes no `=`; to compare, write `==`", place)
        match node.args:
            case [ast.GeneratorExp(body, loops) | ast.ListComp(body, loops)] if name != "abs":
                return self._aggregate(_AGGREGATORS[name], body, loops, place)
            case args if name in _FUNCTIONS and args and (len(args) == 1) == (name == "abs"):
                return typecheck.arithmetic(_FUNCTIONS[name], [*map(self.translate, args)], place)
        forms = {"abs": "abs(x)", "min": "min(x, y) or ", "max": "max(x, y) or "}.get(name, "")
        loop = "" if name == "abs" else f"{name}(... for x in type)"
        raise InputError(f"write {forms}{loop}", place)

    def _aggregate(
        self, name: ex.Aggregator, body: ast.expr, loops: list[ast.comprehension], place: Place
    ) -> TypedExpression:
        bound: dict[str, str] = {}
        for loop in loops:
            variable = self._name(loop.target, "one name after `for`; repeat `for` for more")
            if variable in bound or not is_variable_name(variable):
                raise self._syntax.error(f"{variable!r} cannot be a variable here", loop.target)
            bound[variable] = self._type(loop.iter, "the name of a type after `for ... in`")
        outer, self._variables = self._variables, {**self._variables, **bound}
        where = ex.conjunction([self._condition(t) for loop in loops for t in loop.ifs], place)
        typed = self.translate(body)
        self._variables = outer
        if name in ("all", "any"):
            inner, value_type = typecheck.condition(typed), BOOL
        else:
            inner, value_type = typecheck.number(typed), NUMBER if typed.type == NUMBER else INT
        parameters = tuple(ex.Parameter(*pair) for pair in bound.items())
        aggregate = ex.Aggregate(name, parameters, inner, where, place=place)
        return TypedExpression(aggregate, value_type)
