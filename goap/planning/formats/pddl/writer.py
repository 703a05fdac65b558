"""Writes a problem as PDDL with the same plans and costs. `docs/reference/pddl.md` says how."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from math import prod

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_FILE_BYTES
from goap.planning.compilations.monitors import with_monitors
from goap.planning.formats.pddl.export.algebra import all_of
from goap.planning.formats.pddl.export.compilation import Compiled, compile_problem
from goap.planning.formats.pddl.export.durative import as_durative, differences
from goap.planning.formats.pddl.export.layout import Comment, Form, filled, lay_out, remarks
from goap.planning.formats.pddl.export.printing import Names, Printer, literal
from goap.planning.formats.pddl.export.spelling import Spellings, legal
from goap.planning.formats.pddl.export.workspace import MAX_FACTS
from goap.planning.formats.pddl.vocabulary import TOTAL_COST, unused
from goap.planning.model import expressions as ex
from goap.planning.model.problem import (
    BOOL,
    INT,
    NUMBER,
    ActionSchema,
    Derived,
    Problem,
    StateTable,
)


def to_pddl(problem: Problem, *, inline_constraints: bool = False) -> tuple[str, str]:
    """The text of a PDDL domain and of its problem.

    Constraints are written with `always`. For planners that lack it, `inline_constraints` adds
    them to the goal and to every precondition instead, which allows the same plans.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"expected a problem, not {type(problem).__name__}; only domains are PDDL")
    if problem.amendment and problem.amendment.proposals:
        raise InputError(
            "PDDL cannot mark a model's proposed steps; adopt them in the domain first"
        )
    if problem.unknown:
        raise InputError("PDDL cannot say that an entry is unknown")
    if problem.soft_goals:
        raise InputError(
            "soft goals cannot be written in PDDL: goap reads preferences, but writes none"
        )
    problem = with_monitors(problem)
    if problem.timing:
        if inline_constraints and problem.constraints:
            raise InputError(
                "a timed domain's constraints cannot be inlined: they hold as steps run"
            )
        problem = as_durative(problem, problem.timing)
    elif inline_constraints:
        problem = _with_constraints_inlined(problem)
    domain_text, problem_text = _Files(compile_problem(problem)).texts()
    if max(len(domain_text), len(problem_text)) > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 2**20
        raise InputError(f"cannot write the problem in PDDL: a file would be over {limit} MiB")
    return domain_text, problem_text


def _with_constraints_inlined(problem: Problem) -> Problem:
    """Every state of a plan comes either before a step or at the end."""
    derived, checks = dict(problem.derived), []
    for rule in problem.constraints.values():
        name = unused(rule.name, {*problem.state, *derived})
        derived[name] = Derived(name, (), BOOL, rule.condition, rule.description, rule.place)
        checks.append(ex.Read(name))
    actions = {
        name: replace(action, precondition=ex.conjunction([*checks, action.precondition]))
        for name, action in problem.actions.items()
    }
    return replace(
        problem,
        derived=FrozenDict(derived),
        actions=FrozenDict(actions),
        constraints=FrozenDict(),
        goal=ex.conjunction([*checks, problem.goal]),
    )


class _Files:
    """Formulas are printed first, since the declarations depend on what they use."""

    def __init__(self, compiled: Compiled) -> None:
        self.problem = problem = compiled.problem
        self.has_costs = compiled.has_costs
        self.printer = printer = Printer(compiled)
        self.action_names = Spellings("action", problem.actions)
        self.title = Spellings("problem", [problem.name])[problem.name]
        self.definitions = [form for rule in problem.derived.values() for form in self._rule(rule)]
        for action in problem.actions.values():
            self.definitions += self._action(action)
        self.constants = set(printer.mentioned_objects)
        self.literals: list[Form] = [
            [f"at {literal(at)}", printer.timed_literal(effect)]
            for at, effects in problem.timeline
            for effect in effects
        ]
        self.goal = printer.condition(problem.goal, {})
        self.constraints: list[Form] = []
        for name, constraint in problem.constraints.items():
            self.constraints += remarks(f"{name}: {constraint.description}".removesuffix(": "))
            self.constraints.append(["always", printer.condition(constraint.condition, {})])
        # Numbers that were all worked into tables would only stop a classical planner.
        self.tables = [
            table
            for name, table in problem.state.items()
            if not _is_function(table) or name in printer.mentioned_symbols
        ]

    def texts(self) -> tuple[str, str]:
        printer = self.printer
        spellings = (self.action_names, printer.objects, printer.types, printer.symbols)
        notes: list[Form] = [Comment(note) for names in spellings for note in names.notes()]
        notes += remarks(differences(self.problem.timing)) if self.problem.timing else ()
        domain = [*remarks(self.problem.description), *notes, self._domain()]
        return lay_out(domain), lay_out([self._problem()])

    def _domain(self) -> Form:
        printer, derived = self.printer, self.problem.derived
        optional = {
            ":derived-predicates": bool(derived),
            ":constraints": bool(self.constraints),
            ":action-costs": self.has_costs,
            ":durative-actions": self.problem.timing is not None,
            ":timed-initial-literals": bool(self.literals),
        }
        flags = printer.requirements | {flag for flag, is_used in optional.items() if is_used}
        types = printer.typed((printer.types[t], up) for t, up in printer.hierarchy.parents.items())
        predicates: list[Form] = []
        functions: list[Form] = [f"({TOTAL_COST}) - number"] if self.has_costs else []
        for table in self.tables:
            declaration = self._symbol_declaration(table.name)
            if _is_function(table):
                functions += [*remarks(table.description), f"{declaration} - number"]
            else:
                predicates += [*remarks(table.description), declaration]
        predicates += map(self._symbol_declaration, derived)
        predicates += [self._declaration(word, ["object"]) for word in printer.type_tests.values()]
        return [
            "define",
            ["domain", self.title],
            [":requirements", *filled(sorted(flags, key=lambda flag: (flag != ":strips", flag)))],
            *_section(":types", types),
            *_section(":constants", self._objects(are_constants=True)),
            *_section(":predicates", predicates),
            *_section(":functions", functions),
            *self.definitions,
        ]

    def _problem(self) -> Form:
        printer = self.printer
        facts: list[Form] = [fact for table in self.tables for fact in self._facts(table)]
        for type_name, word in printer.type_tests.items():
            members = self.problem.types[type_name].objects
            facts += [f"({word} {printer.objects[member]})" for member in members]
        if self.has_costs:
            facts.append(f"(= ({TOTAL_COST}) 0)")
        return [
            "define",
            ["problem", self.title],
            [":domain", self.title],
            *_section(":objects", self._objects(are_constants=False)),
            [":init", *facts, *self.literals],
            [":goal", self.goal],
            *_section(":constraints", [["and", *self.constraints]] if self.constraints else []),
            *_section(":metric", self._metric()),
        ]

    def _metric(self) -> list[Form]:
        timing = self.problem.timing
        weights = timing.objective[0] if timing else (int(self.has_costs), 0)
        terms: list[Form] = [
            [name] if weight == 1 else ["*", literal(weight), [name]]
            for weight, name in zip(weights, (TOTAL_COST, "total-time"), strict=True)
            if weight
        ]
        return ["minimize", ["+", *terms] if terms[1:] else terms[0]] if terms else []

    def _rule(self, derived: Derived) -> list[Form]:
        listed, names, tests = self.printer.bind(derived.parameters, {})
        head = [self.printer.symbols[derived.name], *listed]
        body = self.printer.condition(all_of([tests, derived.body]), names)
        return [*remarks(derived.description), [":derived", head, body]]

    def _action(self, action: ActionSchema) -> list[Form]:
        listed, names, tests = self.printer.bind(action.parameters, {})
        form: list[Form]
        if self.problem.timing and action.duration:
            typed = replace(action, precondition=all_of([tests, action.precondition]))
            form = [":durative-action", self.action_names[action.name], ":parameters", listed]
            return [*remarks(action.description), [*form, *self._durative_parts(typed, names)]]
        precondition = self.printer.condition(all_of([tests, action.precondition]), names)
        form = [":action", self.action_names[action.name], ":parameters", listed]
        form += [":precondition", precondition]
        form += [":effect", self.printer.effects(action.effects, names)]
        return [*remarks(action.description), form]

    def _durative_parts(self, action: ActionSchema, names: Names) -> list[Form]:
        assert action.duration is not None
        printer = self.printer
        times = {
            "at start": action.precondition,
            "over all": action.during,
            "at end": action.at_end,
        }
        conditions: list[Form] = [
            [time, printer.condition(part, names)]
            for time, condition in times.items()
            for part in ex.conjuncts(condition)
        ]
        effects = printer.effects_at("at start", action.at_start or (), names)
        effects += printer.effects_at("at end", action.effects, names)
        parts: list[Form] = [":duration", printer.duration(action.duration, action.longest, names)]
        return [*parts, ":condition", ["and", *conditions], ":effect", ["and", *effects]]

    def _symbol_declaration(self, name: str) -> str:
        return self._declaration(self.printer.symbols[name], self.printer.signatures[name])

    def _declaration(self, word: str, types: Iterable[str]) -> str:
        variables: dict[str, str] = {}
        for type_name in types:
            variables[unused(f"?{legal(type_name)[0]}", variables)] = type_name
        return f"({' '.join(map(str, [word, *self.printer.typed(variables.items())]))})"

    def _objects(self, *, are_constants: bool) -> list[Form]:
        printer = self.printer
        return printer.typed(
            (printer.objects[name], home)
            for name, home in printer.hierarchy.homes.items()
            if (name in self.constants) == are_constants
        )

    def _facts(self, table: StateTable) -> Iterator[str]:
        word, objects = self.printer.symbols[table.name], self.printer.objects
        for args in self._set_entries(table):
            entry = " ".join([word, *(objects[arg] for arg in args)])
            value = table.initial(args)
            if isinstance(value, str):
                yield f"({entry} {objects[value]})"
            elif value is not None and _is_function(table):
                yield f"(= ({entry}) {literal(value)})"
            elif value:
                yield f"({entry})"

    def _set_entries(self, table: StateTable) -> Iterable[tuple[str, ...]]:
        """PDDL has no defaults but false and unset, so any other is spelled out."""
        if table.default is None or (table.type == BOOL and not table.default):
            return table.entries
        columns = [self.problem.types[type_name].objects for type_name in table.subscripts]
        if prod(map(len, columns)) > MAX_FACTS:
            reason = f"its default stands for more than {MAX_FACTS:,} entries"
            raise InputError(f"cannot write {table.name!r} in PDDL: {reason}", table.place)
        return product(*columns)


def _is_function(table: StateTable) -> bool:
    return table.type in (INT, NUMBER)


def _section(key: str, contents: list[Form]) -> list[Form]:
    return [[key, *contents]] if contents else []
