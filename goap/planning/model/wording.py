"""Says conditions in plain English, from the names in a domain."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from goap.core.bookkeeping import unmarked
from goap.core.rendering import render_value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, Problem, is_object_type
from goap.planning.model.rendering import render

_COMPARISONS = {
    "==": "exactly",
    "!=": "not",
    ">=": "at least",
    "<=": "at most",
    ">": "more than",
    "<": "less than",
}
_OPPOSITES: dict[ex.Comparator, ex.Comparator] = {"==": "!=", ">=": "<", "<=": ">"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_PREPOSITION = re.compile(r"(?:.* )?(?:on|at|in|to|by|with|above|below|under|near|before|after)")
_VERB = re.compile(r"(?:has|can|[a-z]+[^su\W]s)(?: .*)?")

Names = Mapping[str, str]
"""What to call each variable."""


def spoken(name: str) -> str:
    words = re.sub(r"[-_]|(?<=[a-z])(?=[A-Z])", " ", unmarked(name)).lower().split()
    return " ".join(words) or name


class Wording:
    """Puts one problem's names, conditions and values into English."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def name(self, name: str) -> str:
        """Of an object."""
        return self._problem.words.get(name, (name,))[0]

    def term(self, name: str) -> str:
        """Of a type, an action, or a name in the state."""
        return self._problem.words.get(name, (spoken(name),))[0]

    def condition(self, it: Expression, names: Names | None = None, holds: bool = True) -> str:
        names = names or {}
        match it:
            case ex.Not(operand):
                return self.condition(operand, names, not holds)
            case ex.And(parts) | ex.Or(parts) if parts:
                word = " and " if isinstance(it, ex.And) == holds else " or "
                return word.join(self._part(part, names, holds) for part in parts)
            case ex.Read():
                return self._fact(it, names, holds)
            case ex.Compare(symbol, left, right):
                return self._comparison(symbol if holds else _OPPOSITES[symbol], left, right, names)
            case ex.IsA(operand, type_name):
                return f"{self.value(operand, names)} {_is(holds)} a {self.term(type_name)}"
            case ex.Aggregate("all" | "any"):
                return self._quantified(it, names, holds)
        return f"`{render(it)}` is {render_value(holds)}"

    def value(self, it: Expression, names: Names) -> str:
        match it:
            case ex.Object(name):
                return self.name(name)
            case ex.Variable(name):
                return names.get(name, name)
            case ex.Number(number):
                return render_value(number)
            case ex.Read(name, args) if self._problem.value_type(name) != BOOL:
                term = self.term(name).removesuffix(" of")
                return f"the {term} of {self._list(args, names)}" if args else f"the {term}"
            case ex.Arithmetic(operator, operands) if operator in _OPERATORS:
                parts = (self.value(part, names) for part in operands)
                return "(" + f" {_OPERATORS[operator]} ".join(parts) + ")"
            case ex.Aggregate("sum" | "min" | "max" as kind, parameters, body, where):
                total = {"sum": "total", "min": "least", "max": "greatest"}[kind]
                each = " and ".join(f"each {self.term(p.type)} {p.name}" for p in parameters)
                over = each + self._if(where, names)
                return f"the {total} of {self.value(body, names)} over {over}"
        return f"`{render(it)}`"

    def _part(self, it: Expression, names: Names, holds: bool) -> str:
        text = self.condition(it, names, holds)
        inner = it.operand if isinstance(it, ex.Not) else it
        is_wide = isinstance(inner, ex.And | ex.Or | ex.Aggregate) or text.startswith("for ")
        return f"({text})" if is_wide else text

    def _fact(self, it: ex.Read, names: Names, holds: bool) -> str:
        term = self.term(it.name).removeprefix("is ")
        if not it.args:
            return f"{term} is {render_value(holds)}"
        subject, rest = self.value(it.args[0], names), self._list(it.args[1:], names)
        if _VERB.fullmatch(term) or not rest or _PREPOSITION.fullmatch(term):
            return f"{_statement(subject, term, holds)} {rest}".rstrip()
        return f"{term} is {render_value(holds)} of {self._list(it.args, names)}"

    def _comparison(self, symbol: str, left: Expression, right: Expression, names: Names) -> str:
        other = self.value(right, names)
        if isinstance(left, ex.Read) and is_object_type(self._problem.value_type(left.name)):
            term = self.term(left.name)
            is_verb = _PREPOSITION.fullmatch(term) or (" " not in term and _VERB.fullmatch(term))
            if len(left.args) == 1 and is_verb:
                subject = self.value(left.args[0], names)
                return f"{_statement(subject, term, symbol == '==')} {other}"
            return f"{self.value(left, names)} {_is(symbol == '==')} {other}"
        if isinstance(left, ex.Variable | ex.Object):
            return f"{self.value(left, names)} {_is(symbol == '==')} {other}"
        if isinstance(left, ex.Aggregate) and left.body == ex.Number(1) and left.where != ex.TRUE:
            left = replace(left, body=left.where, where=ex.TRUE)
        if isinstance(left, ex.Aggregate) and self._counts(left) and symbol != "!=":
            counted = replace(left, aggregator="any")
            return self._over(counted, f"{_COMPARISONS[symbol]} {other}", names, True)
        return f"{self.value(left, names)} is {_COMPARISONS[symbol]} {other}"

    def _counts(self, it: ex.Aggregate) -> bool:
        body = it.body
        is_fact = isinstance(body, ex.Read) and self._problem.value_type(body.name) == BOOL
        is_test = is_fact or isinstance(body, ex.Compare | ex.Not | ex.And | ex.Or)
        return it.aggregator == "sum" and len(it.parameters) == 1 and is_test

    def _quantified(self, it: ex.Aggregate, names: Names, holds: bool) -> str:
        if (it.aggregator == "all") != holds:
            return self._over(it, "some", names, holds)
        if holds and isinstance(it.body, ex.Not):
            return self._over(replace(it, body=it.body.operand), "no", names, True)
        if holds and isinstance(it.body, ex.Compare) and it.body.comparator == "!=":
            unequal = ex.Not(replace(it.body, comparator="=="))
            return self._quantified(replace(it, body=unequal), names, True)
        return self._over(it, "every" if holds else "no", names, True)

    def _over(self, it: ex.Aggregate, how_many: str, names: Names, holds: bool) -> str:
        first, body = it.parameters[0], it.body
        nodes = list(ex.walk(body))
        is_simple = not any(isinstance(node, ex.Aggregate | ex.And | ex.Or) for node in nodes)
        uses = [node for node in nodes if isinstance(node, ex.Variable | ex.Object)]
        variable = ex.Variable(first.name)
        # Only as the subject does the quantifier's place in the sentence keep its meaning.
        is_subject = uses[:1] == [variable] and uses.count(variable) == 1
        if len(it.parameters) == 1 and it.where == ex.TRUE and is_simple and is_subject:
            called = f"{how_many} {self.term(first.type)}"
            if how_many[-1].isdigit() and not how_many.endswith(" 1"):
                called = _Plural(called + ("es" if called.endswith(("s", "x", "ch")) else "s"))
            return self.condition(body, {**names, first.name: called}, holds)
        inner = {name: word for name, word in names.items() if name not in dict(it.parameters)}
        loops = " and ".join(f"{self.term(p.type)} {p.name}" for p in it.parameters)
        where = self._if(it.where, inner)
        return f"for {how_many} {loops}{where}, {self.condition(body, inner, holds)}"

    def _if(self, where: Expression, names: Names) -> str:
        return "" if where == ex.TRUE else f" where {self._part(where, names, True)}"

    def _list(self, args: tuple[Expression, ...], names: Names) -> str:
        return ", ".join(self.value(arg, names) for arg in args)


def _is(holds: bool) -> str:
    return "is" if holds else "is not"


class _Plural(str):
    """A subject that takes a plural verb."""

    __slots__ = ()


def _statement(subject: str, term: str, holds: bool) -> str:
    is_plural = isinstance(subject, _Plural)
    if not _VERB.fullmatch(term):
        return f"{subject} {'are' if is_plural else 'is'}{'' if holds else ' not'} {term}"
    verb, space, rest = term.partition(" ")
    plain = {"has": "have", "can": "can"}.get(verb, verb[:-1])
    if not holds:
        verb = "cannot" if verb == "can" else f"{'do' if is_plural else 'does'} not {plain}"
    return f"{subject} {plain if is_plural and holds else verb}{space}{rest}"
