"""Which of the entries that a plan changes an expression depends on.

Every other entry keeps its initial value in whatever order the steps are taken. So types, `if`s
and subscripts that read only those can be settled once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product

from goap.core.numbers import Value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import Problem
from goap.planning.validate.state import Bindings, Entry, Loops, State

_Case = tuple[Expression, Bindings]


class Tracer(State):
    """Where every entry that an evaluation read has the same value, it comes to the same."""

    reads: set[Entry]

    def __init__(self, *arguments: object, **options: object) -> None:
        super().__init__(*arguments, **options)  # type: ignore[arg-type]
        self.reads = set()

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        self.reads.add((name, args))
        return super().stored(name, args)


class Dependence:
    """Finds which of the changed entries an expression can read."""

    def __init__(self, problem: Problem, changed: Iterable[Entry], loops: Loops) -> None:
        self._problem, self._start = problem, State(problem, loops=loops)
        self._changed = set(changed)
        self._by_table: dict[str, list[Entry]] = {}
        for entry in self._changed:
            self._by_table.setdefault(entry[0], []).append(entry)
        self._cycles = {name: problem.strata[n].names for name, n in problem.recursive.items()}
        self._of_derived: dict[Entry, set[Entry]] = {}
        self._open_cycle: tuple[str, ...] = ()

    def of(self, expression: Expression, bindings: Bindings) -> set[Entry]:
        """States that agree on these give it the same value, or all leave it undefined."""
        match expression:
            case ex.Read():
                return self._of_read(expression, bindings)
            case ex.And(parts) | ex.Or(parts):
                cases = ((part, bindings) for part in parts)
                return self._of_junction(cases, decisive=isinstance(expression, ex.Or))
            case ex.Aggregate("all" | "any" as aggregator):
                return self._of_junction(self._cases(expression, bindings), aggregator == "any")
            case ex.Aggregate(body=body, where=where):
                loop = self._start.cases(expression, bindings)
                return self._of_each((ex.Conditional(where, body, ex.FALSE), c) for c in loop)
            case ex.Conditional(test, then, otherwise):
                if entries := self.of(test, bindings):
                    return entries | self.of(then, bindings) | self.of(otherwise, bindings)
                return self.of(then if self._start.surely(test, bindings) else otherwise, bindings)
            case ex.Arithmetic("*", factors):
                return self._of_product(factors, bindings)
            case ex.Callback():
                tracer = Tracer(self._problem)
                tracer.surely(expression, bindings)
                return set() if tracer.reads.isdisjoint(self._changed) else set(self._changed)
        return self._of_each((part, bindings) for part in ex.children(expression))

    def conjuncts(self, condition: Expression) -> Iterator[_Case]:
        """Its smallest parts that must all hold. It holds in the initial state."""
        return self._conjuncts(condition, {}, True, set())

    def _conjuncts(
        self, whole: Expression, bindings: Bindings, holds: bool, opened: set[tuple[Entry, bool]]
    ) -> Iterator[_Case]:
        parts: list[_Case] | None = None
        needs_all = True
        match whole:
            case ex.Not(operand):
                parts, holds = [(operand, bindings)], not holds
            case ex.And(operands) | ex.Or(operands):
                parts = [(operand, bindings) for operand in operands]
                needs_all = isinstance(whole, ex.And) == holds
            case ex.Aggregate("all" | "any" as aggregator):
                parts = list(self._cases(whole, bindings))
                needs_all = (aggregator == "all") == holds
            case ex.Conditional(test, then, otherwise) if not self.of(test, bindings):
                parts = [(then if self._start.surely(test, bindings) else otherwise, bindings)]
            case ex.Read(name) if name in self._problem.derived and name not in self._cycles:
                if not self._of_each((arg, bindings) for arg in whole.args):
                    entry = self._start.entry(whole, bindings)
                    parts = [] if (entry, holds) in opened else [self._start.definition(entry)]
                    opened.add((entry, holds))
        if parts is not None and not needs_all:
            varying = []
            for part in parts:
                if self.of(*part):
                    varying.append(part)
                elif self._start.value_of(*part) == holds:
                    return
            parts = varying if len(varying) == 1 else None
        if parts is None:
            yield whole if holds else ex.Not(whole), bindings
        for part in parts or ():
            yield from self._conjuncts(*part, holds, opened)

    def _cases(self, loop: ex.Aggregate, bindings: Bindings) -> Iterator[_Case]:
        """Of `all` or `any`, with the `if` folded in."""
        body, where = loop.body, loop.where
        if where != ex.TRUE:
            is_any = loop.aggregator == "any"
            body = ex.And((where, body)) if is_any else ex.Or((ex.Not(where), body))
        return ((body, case) for case in self._start.cases(loop, bindings))

    def _of_each(self, cases: Iterable[_Case]) -> set[Entry]:
        return {entry for case in cases for entry in self.of(*case)}

    def _of_junction(self, cases: Iterable[_Case], decisive: bool) -> set[Entry]:
        entries: set[Entry] = set()
        for case in cases:
            if found := self.of(*case):
                entries |= found
            elif self._start.value_of(*case) == decisive:
                return set()
        return entries

    def _of_product(self, factors: tuple[Expression, ...], bindings: Bindings) -> set[Entry]:
        """`weight[n] * up[n]` is 0 with the weight, as an entry that starts set stays set."""
        found = [self.of(factor, bindings) for factor in factors]
        has_zero, is_defined = False, True
        for factor, entries in zip(factors, found, strict=True):
            value = self._start.value_of(factor, bindings)
            has_zero |= not entries and value == 0
            is_defined &= value is not None and (not entries or self._is_one_entry(factor))
        return set() if has_zero and is_defined else set[Entry]().union(*found)

    def _is_one_entry(self, it: Expression) -> bool:
        is_stored = isinstance(it, ex.Read) and it.name in self._problem.state
        return is_stored and all(isinstance(a, ex.Variable | ex.Object) for a in ex.children(it))

    def _of_read(self, read: ex.Read, bindings: Bindings) -> set[Entry]:
        entries: set[Entry] = set()
        wanted: list[str | None] = []
        for arg in read.args:
            found = self.of(arg, bindings)
            value = None if found else self._start.value_of(arg, bindings)
            entries |= found
            wanted.append(value if isinstance(value, str) else None)
        if derived := self._problem.derived.get(read.name):
            choices = (
                self._problem.types[parameter.type].objects if name is None else (name,)
                for name, parameter in zip(wanted, derived.parameters, strict=True)
            )
            return entries.union(*(self._of_entry((read.name, row)) for row in product(*choices)))
        if None not in wanted:
            return self._changed & {(read.name, tuple(wanted))}
        return entries | {
            entry
            for entry in self._by_table.get(read.name, ())
            if all(name in (None, arg) for name, arg in zip(wanted, entry[1], strict=True))
        }

    def _of_entry(self, entry: Entry) -> set[Entry]:
        """Of a derived value. Within its own cycle it stands for itself, until that is closed."""
        if entry[0] in self._open_cycle:
            return {entry}
        if entry not in self._of_derived:
            outer, self._open_cycle = self._open_cycle, self._cycles.get(entry[0], ())
            reached, pending = {entry}, [entry]
            while pending:
                new = self.of(*self._start.definition(pending.pop())) - reached
                reached |= new
                pending += (other for other in new if other[0] in self._open_cycle)
            self._of_derived[entry], self._open_cycle = reached & self._changed, outer
        return self._of_derived[entry]
