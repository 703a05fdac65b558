"""Kleene's three-valued logic, written in two-valued conditions.

A condition over unknown entries becomes two: that it is *surely* true, and that it is *possibly*
true. Each reads an entry only behind the flag that says that it is known, so the value which the
entry holds before then plays no part.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from goap.core.numbers import Value
from goap.planning.model import expressions as ex
from goap.planning.model.callbacks import StateView
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, Derived, Problem


class ThreeValued:
    """Translates a problem's expressions, and gathers the derived values that they then need."""

    def __init__(self, problem: Problem, flags: Mapping[str, Mapping[str, bool]], tag: str = ""):
        """An entry of a name in `flags` is known if each of that name's flags has its value."""
        self._problem, self._flags, self._tag = problem, flags, tag
        self.derived: dict[str, Derived] = {}
        self._doubtful = set(flags)
        self._doubtful |= {
            name
            for name, derived in problem.derived.items()
            if not problem.names_read([derived.body]).isdisjoint(flags)
        }

    def surely(self, condition: Expression) -> Expression:
        return self._truth(condition, True)

    def possibly(self, condition: Expression) -> Expression:
        return self._truth(condition, False)

    def determined(self, it: Expression) -> Expression:
        """True where the expression has the same value whatever the unknown entries hold."""
        if not self._is_doubtful(it):
            return ex.TRUE
        if isinstance(it, ex.Callback):
            return self._asking(it, lambda is_known, _: is_known)
        if self._is_compound(it):
            return ex.Or((self.surely(it), ex.Not(self.possibly(it))))
        if isinstance(it, ex.Conditional):
            branches = ex.Conditional(it.test, *map(self.determined, (it.then, it.otherwise)))
            return ex.conjunction([self.determined(it.test), branches])
        if isinstance(it, ex.Aggregate):
            case = ex.conjunction([self.surely(it.where), self.determined(it.body)])
            return ex.Aggregate("all", it.parameters, case, self.possibly(it.where))
        parts = [*map(self.determined, ex.children(it))]
        if isinstance(it, ex.Read) and it.name in self._flags:
            for flag, wanted in self._flags[it.name].items():
                read = ex.Read(flag, it.args, place=it.place)
                parts.append(read if wanted else ex.Not(read))
        elif isinstance(it, ex.Read) and it.name in self._doubtful:
            parts.append(self._twin(it, "is known", self.determined))
        return ex.conjunction(parts)

    def without_flags(self, cost: Expression) -> Expression:
        """For where it is determined. A callable must not see the flags among the state."""
        if not isinstance(cost, ex.Callback):
            return cost
        return replace(self._asking(cost, lambda _, value: value), returns=cost.returns)

    def _truth(self, it: Expression, is_sure: bool) -> Expression:
        def same(part: Expression) -> Expression:
            return self._truth(part, is_sure)

        if not self._is_doubtful(it):
            return it
        match it:
            case ex.Callback():
                return self._asking(it, lambda is_known, value: value if is_known else not is_sure)
            case ex.Not():
                return replace(it, operand=self._truth(it.operand, not is_sure))
            case ex.And():
                return ex.conjunction(map(same, it.operands), it.place)
            case ex.Or():
                return ex.map_children(it, same)
            case ex.Aggregate():
                where = self._truth(it.where, is_sure == (it.aggregator == "any"))
                return replace(it, body=same(it.body), where=where)
            case ex.Read() if it.name in self._doubtful - self._flags.keys():
                known = ex.conjunction(map(self.determined, it.args))
                it = self._twin(it, "surely holds" if is_sure else "may hold", same)
            case _:
                known = self.determined(it)
        if is_sure or known == ex.TRUE:
            return ex.conjunction([known, it], it.place)
        return ex.Or((ex.Not(known), it), place=it.place)

    def _is_compound(self, it: Expression) -> bool:
        """Whether it is a condition that some of its parts can decide alone."""
        if isinstance(it, ex.Read):
            has_twins = it.name in self._doubtful and it.name in self._problem.derived
            return has_twins and self._problem.value_type(it.name) == BOOL
        is_quantifier = isinstance(it, ex.Aggregate) and it.aggregator in ("all", "any")
        return is_quantifier or isinstance(it, ex.Not | ex.And | ex.Or)

    def _is_doubtful(self, it: Expression) -> bool:
        return any(
            isinstance(part, ex.Callback)
            or (isinstance(part, ex.Read) and part.name in self._doubtful)
            for part in ex.walk(it)
        )

    def _twin(
        self, read: ex.Read, words: str, translate: Callable[[Expression], Expression]
    ) -> Expression:
        name = f"{read.name} {words}{self._tag}"
        if name not in self.derived:
            # It is entered first, since its body may read it.
            twin = self.derived[name] = replace(self._problem.derived[read.name], name=name)
            self.derived[name] = replace(twin, type=BOOL, body=translate(twin.body))
        return replace(read, name=name)

    def _asking(self, callback: ex.Callback, answer: Callable[[bool, Any], Any]) -> ex.Callback:
        """Only a call shows what a callable reads. `answer` is told if all of that is known."""

        def function(state: StateView, **arguments: str) -> Any:
            missed, value = [], None

            def look_up(name: str, args: tuple[str, ...]) -> Value | None:
                flags = self._flags.get(name, {}).items()
                if all(state._lookup(flag, args) == wanted for flag, wanted in flags):
                    return state._lookup(name, args)
                missed.append(name)
                return None

            try:
                value = callback.function(StateView(self._problem, look_up), **arguments)
            except Exception:
                if not missed:
                    raise
            return answer(not missed, value)

        function.__name__ = getattr(callback.function, "__name__", "callable")
        return replace(callback, function=function, returns="bool")
