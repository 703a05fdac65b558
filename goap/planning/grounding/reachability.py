"""Finds the ground actions and facts that can be reached if nothing is ever made false.

This is the Datalog view of grounding (Helmert, "Concise finite-domain representations for PDDL
planning tasks", 2009): each action, effect and recursive derived fact becomes a rule.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from goap.core.errors import NOWHERE, Place
from goap.core.limits import MAX_GROUND_SIZE
from goap.core.runtime.meter import Meter
from goap.planning.grounding.catalogue import Catalogue
from goap.planning.grounding.clauses import Atom, Body, RuleWriter, Scope, both, every, only
from goap.planning.grounding.datalog import Datalog, TooManyRowsError
from goap.planning.grounding.hoisting import hoist
from goap.planning.grounding.tables import is_plain, strip_negations, too_large
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, INT, NUMBER, ActionSchema, Effect

ANY_SIZE = 2**62

PlainFact = tuple[str, tuple[int, ...], bool]
"""A table's name, terms over the action's parameters, and for a boolean its value."""


@dataclass(slots=True)
class ReachedAction:
    """An action, split into plain facts that are looked up in bulk and the rest."""

    schema: ActionSchema
    relation: int
    """Holds the reachable bindings of the schema's parameters."""
    plain_conditions: list[PlainFact] = field(default_factory=list)
    other_conditions: list[Expression] = field(default_factory=list)
    plain_effects: list[PlainFact] = field(default_factory=list)
    other_effects: list[Effect] = field(default_factory=list)


class Reachability:
    """The relaxed reachability analysis of a problem, as a Datalog program and its model."""

    def __init__(
        self, catalogue: Catalogue, meter: Meter, hoists: bool = True, most_cells: int = ANY_SIZE
    ) -> None:
        self.catalogue = catalogue
        self.tables = catalogue.tables
        self.problem = problem = catalogue.tables.problem
        self.exact_derived: set[str] = set()
        """Recursive facts that never change, and whose relations hold just the true entries."""
        self._program = Datalog(catalogue.store, meter, MAX_GROUND_SIZE, most_cells)
        self._subjects: dict[int, tuple[str, Place]] = {}

        for stratum in problem.strata:
            if stratum.recursive:
                self._add_stratum(stratum.names)
        self.actions = []
        for action in problem.actions.values():
            meter.check()
            self.actions.append(self._add_action(hoist(action, self.tables) if hoists else action))
        try:
            self._program.run()
        except TooManyRowsError as error:
            raise too_large(*self._subjects.get(error.args[0], ("it", NOWHERE))) from None

    def _writer(self) -> RuleWriter:
        return RuleWriter(self.catalogue, self._program, self.exact_derived)

    def _add_stratum(self, names: tuple[str, ...]) -> None:
        self.exact_derived.update(names)
        exact = True
        for name in names:
            derived, writer = self.problem.derived[name], self._writer()
            scope, typed = writer.declare(derived.parameters, {})
            body = every([typed, writer.weaken(derived.body, scope)])
            relation = self.catalogue.of_derived(name)
            writer.add([(relation, tuple(scope.values()))], body)
            for made in (relation, *writer.helpers):
                self._subjects[made] = f"derived fact {name!r}", derived.place
            exact = exact and body.exact
        if not exact:
            self.exact_derived.difference_update(names)

    def _add_action(self, schema: ActionSchema) -> ReachedAction:
        writer = self._writer()
        action = ReachedAction(schema, self.catalogue.create(len(schema.parameters)))
        scope, body = writer.declare(schema.parameters, {})
        for condition in ex.conjuncts(schema.precondition):
            part = writer.weaken(condition, scope)
            joined = both(body, part)
            body = joined or body
            if joined and part.exact:
                continue
            if joined and (fact := self._plain_condition(condition, writer, scope)):
                action.plain_conditions.append(fact)
            else:
                action.other_conditions.append(condition)

        applied: Atom = action.relation, tuple(scope.values())
        heads = [applied]
        for effect in schema.effects:
            table = self.problem.state[effect.target.name]
            fact = self._plain_effect(effect, schema, writer, scope)
            if fact is None:
                action.other_effects.append(effect)
            else:
                action.plain_effects.append(fact)
            if table.type in (INT, NUMBER):
                continue
            relation = self.catalogue.of_state(table)
            self._subjects[relation] = f"state {table.name!r}", table.place
            if fact is None:
                self._add_effect(effect, writer, scope, only(applied))
            elif fact[2]:
                heads.append((relation, fact[1]))
        writer.add(heads, body)
        for made in (action.relation, *writer.helpers):
            self._subjects[made] = f"action {schema.name!r}", schema.place
        return action

    def _add_effect(self, effect: Effect, writer: RuleWriter, outer: Scope, applied: Body) -> None:
        table = self.problem.state[effect.target.name]
        scope, typed = writer.declare(effect.parameters, outer)
        columns = list(zip(effect.target.args, table.subscripts, strict=True))
        conditions = [effect.condition]
        if table.type == BOOL:
            conditions.append(effect.value)
        else:
            columns.append((effect.value, table.type))
        terms, binding = writer.terms([arg for arg, _ in columns], scope)
        in_range = [
            (self.catalogue.of_type(type_name), (term,))
            for term, (arg, type_name) in zip(terms, columns, strict=True)
            if not is_plain(arg)
        ]
        weakened = [writer.weaken(condition, scope) for condition in conditions]
        body = every([applied, typed, binding, only(*in_range), *weakened])
        writer.add([(self.catalogue.of_state(table), terms)], body)

    def _plain_condition(
        self, condition: Expression, writer: RuleWriter, scope: Scope
    ) -> PlainFact | None:
        read, wanted = strip_negations(condition)
        value: tuple[Expression, ...] = ()
        if wanted and (test := self.tables.as_value_test(read)):
            read, value = test[0], test[1:]
        if not isinstance(read, ex.Read) or read.name not in self.problem.changing:
            return None
        if not all(map(is_plain, read.args)):
            return None
        return read.name, tuple(writer.plain_term(a, scope) for a in (*read.args, *value)), wanted

    def _plain_effect(
        self, effect: Effect, schema: ActionSchema, writer: RuleWriter, scope: Scope
    ) -> PlainFact | None:
        name, args, value = effect.target.name, effect.target.args, effect.value
        if effect.parameters or effect.condition != ex.TRUE or not all(map(is_plain, args)):
            return None
        terms = tuple(writer.plain_term(arg, scope) for arg in args)
        if isinstance(value, ex.Truth) and self.problem.state[name].type == BOOL:
            return name, terms, value.value
        # With a second effect on the table, the two might conflict.
        if is_plain(value) and sum(other.target.name == name for other in schema.effects) == 1:
            return name, (*terms, writer.plain_term(value, scope)), True
        return None
