"""Surveys how a problem with no `state` section uses its names, before any type is known.

Text that does not parse is passed over here. Compiling it later reports that in the right order.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from goap.core.errors import InputError, Place
from goap.io.documents.nodes import Node, Pairs, Scalar, pairs_of
from goap.planning.formats.domain.conditions import Clause, clauses_of
from goap.planning.formats.domain.effects import Change, EffectBlock
from goap.planning.formats.domain.outline import KINDS, Outline, targets_of
from goap.planning.formats.domain.syntax import TRUTHS, Syntax, parse, subscripts_of
from goap.planning.formats.domain.translation import Variables
from goap.planning.model.problem import BOOL, NUMBER


class ValueHint(NamedTuple):
    """What can be told about a value from its text alone."""

    kind: Literal["type", "object", "word", "quoted", "table", "text"]
    """What `name` is. `type`: the value's type. `object`: the value. `word`: a state name or an
    object. `quoted`: likewise, in quotes. `table`: what the value is an entry of. `text`: all of
    a mapping's value, which is a name, or else an expression that comes to `otherwise`."""
    name: str
    place: Place
    otherwise: tuple[ValueHint, ...] = ()
    mentions: tuple[str, ...] = ()


@dataclass(slots=True)
class Usage:
    """Where each name is assigned, compared, subscripted and read."""

    assigned: dict[str, list[ValueHint]] = field(default_factory=dict)
    """The values that effects give each name, and that define each derived value."""
    compared: list[tuple[str, ValueHint]] = field(default_factory=list)
    """The text values in conditions of the form `name: value`."""
    subscripted: dict[str, list[list[list[ValueHint]]]] = field(default_factory=dict)
    """For each name, for each use, the sources of each subscript."""
    read: dict[str, None] = field(default_factory=dict)
    changed: dict[str, Place] = field(default_factory=dict)


def survey(outline: Outline) -> Usage:
    surveyor = _Surveyor()
    for name, derived in outline.derived.items():
        surveyor.definition(name, derived.value, _bind({}, derived.params))
    for action in outline.actions.values():
        variables = _bind({}, action.section.params)
        surveyor.conditions(action.pre + action.during, variables)
        surveyor.effects((action.at_start or []) + action.effect, variables)
        surveyor.entries([entry for _, entry in targets_of(action.section.sets)], variables)
        if isinstance(action.section.cost, Scalar):
            surveyor.conditions([action.section.cost], variables)
    surveyor.entries(outline.unknown, {})
    for _, changes in outline.timeline:
        surveyor.effects(changes, {})
    for constraint in outline.constraints.values():
        surveyor.conditions(constraint.always, {})
        if section := constraint.over_time:
            for node in filter(None, (getattr(section, key) for key in (*KINDS, "after"))):
                surveyor.conditions(clauses_of(node), _bind({}, section.loop))
    surveyor.conditions(outline.goal or [], {})
    for soft_goal in outline.soft_goals.values():
        surveyor.conditions(soft_goal.goal, {})
    return surveyor.usage


def try_parse(scalar: Scalar) -> Syntax | None:
    try:
        return parse(scalar)
    except InputError:
        return None


def _bind(variables: Variables, params: Pairs | None) -> Variables:
    added = {key.text: kind.text for key, kind in pairs_of(params) if isinstance(kind, Scalar)}
    return {**variables, **added}


def _is_one_name(key: Scalar) -> bool:
    """A key such as `has axe` or `door-open`, as opposed to `at[r]`."""
    return "[" not in key.text and not key.text.startswith(("'", '"'))


class _Surveyor:
    """Walks conditions and effects, and fills in a `Usage`."""

    def __init__(self) -> None:
        self.usage = Usage()

    def definition(self, name: str, clauses: list[Clause], variables: Variables) -> None:
        self.conditions(clauses, variables)
        match clauses:
            case [Scalar() as scalar]:
                sources = self._value(scalar, variables)
                sources = [s for source in sources for s in source.otherwise or (source,)]
            case _:
                sources = [ValueHint("type", BOOL, Place())]
        self.usage.assigned[name] = sources

    def conditions(self, clauses: list[Clause], variables: Variables) -> None:
        for clause in clauses:
            if isinstance(clause, tuple):
                key, node = clause
                self._text(key, variables)
                if isinstance(node, Scalar) and isinstance(node.value, str):
                    name = self._key(key, variables)
                    self.usage.compared += [(name, s) for s in self._value(node, variables)]
            elif isinstance(clause, Scalar) and isinstance(clause.value, str):
                self._text(clause, variables)

    def effects(self, changes: list[Change], variables: Variables) -> None:
        for change in changes:
            if isinstance(change, EffectBlock):
                inner = _bind(variables, change.loop)
                self.conditions(change.test, inner)
                self.effects(change.body, inner)
            elif isinstance(change, Scalar):
                self._statement(change, variables)
            else:
                key, node = change
                self._assign(self._key(key, variables), self._value(node, variables), key.place)

    def entries(self, entries: list[Scalar], variables: Variables) -> None:
        """These get their values from outside, so they say nothing of their types."""
        for entry in entries:
            self._assign(self._key(entry, variables), [], entry.place)

    def _assign(self, name: str, sources: list[ValueHint], place: Place) -> None:
        if name:
            self.usage.assigned.setdefault(name, []).extend(sources)
            self.usage.changed.setdefault(name, place)

    def _statement(self, scalar: Scalar, variables: Variables) -> None:
        syntax = try_parse(scalar)
        if syntax is None:
            return
        match syntax.tree:
            case ast.Assign([target], value):
                self._scan(syntax, value, variables)
                sources = _sources(syntax, value, variables)
            case ast.AugAssign(target, _, value):
                self._scan(syntax, syntax.tree, variables)
                self.usage.changed.setdefault(self._target(syntax, target, variables), scalar.place)
                return
            case ast.Expr(ast.UnaryOp(ast.Not(), target)) | ast.Expr(target):
                sources = [ValueHint("type", BOOL, scalar.place)]
            case _:
                return
        self._assign(self._target(syntax, target, variables), sources, scalar.place)

    def _key(self, key: Scalar, variables: Variables) -> str:
        if _is_one_name(key):
            return "" if key.text in variables else key.text
        syntax = try_parse(key)
        if syntax is None or not isinstance(syntax.tree, ast.Expr):
            return ""
        return self._target(syntax, syntax.tree.value, variables)

    def _target(self, syntax: Syntax, node: ast.expr, variables: Variables) -> str:
        if isinstance(node, ast.Subscript):
            self._scan(syntax, node.slice, variables)
            return self._note_subscripts(syntax, node, variables)
        atom = syntax.atom(node)
        is_name = atom and atom.kind != "number" and atom.text not in TRUTHS
        return atom.text if atom and is_name and atom.text not in variables else ""

    def _value(self, node: Node, variables: Variables) -> list[ValueHint]:
        if not isinstance(node, Scalar) or node.value is None:
            return []
        if isinstance(node.value, bool) or node.text in TRUTHS:
            return [ValueHint("type", BOOL, node.place)]
        if not isinstance(node.value, str):
            return [ValueHint("type", NUMBER, node.place)]
        if node.text in variables:
            return [ValueHint("type", variables[node.text], node.place)]
        syntax = self._text(node, variables)
        if syntax is None or not isinstance(syntax.tree, ast.Expr):
            return [ValueHint("text", node.text, node.place)]
        sources = _sources(syntax, syntax.tree.value, variables)
        atoms = syntax.atoms.values()
        if any(atom.kind == "quoted" or atom.text in variables for atom in atoms):
            return sources
        mentions = tuple(atom.text for atom in atoms if atom.kind == "name")
        return [ValueHint("text", node.text, node.place, tuple(sources), mentions)]

    def _text(self, scalar: Scalar, variables: Variables) -> Syntax | None:
        """Note what a text reads, whether as one name or as an expression."""
        self.usage.read[scalar.text] = None
        syntax = None if scalar.text.isidentifier() else try_parse(scalar)
        if syntax:
            self._scan(syntax, syntax.tree, variables)
        return syntax

    def _scan(self, syntax: Syntax, root: ast.AST, variables: Variables) -> None:
        pending = [(root, variables)]
        while pending:
            node, visible = pending.pop()
            if isinstance(node, ast.GeneratorExp | ast.ListComp):
                loops = [(syntax.atom(g.target), syntax.atom(g.iter)) for g in node.generators]
                visible = {**visible, **{v.text: t.text for v, t in loops if v and t}}
            elif isinstance(node, ast.Subscript):
                self._note_subscripts(syntax, node, visible)
            elif atom := syntax.atom(node):
                self.usage.read[atom.text] = None
            pending += [(child, visible) for child in ast.iter_child_nodes(node)]

    def _note_subscripts(self, syntax: Syntax, node: ast.Subscript, variables: Variables) -> str:
        head = syntax.atom(node.value)
        if head is None:
            return ""
        use = [_sources(syntax, arg, variables, True) for arg in subscripts_of(node)]
        self.usage.subscripted.setdefault(head.text, []).append(use)
        return head.text


def _sources(
    syntax: Syntax, root: ast.expr, variables: Variables, is_subscript: bool = False
) -> list[ValueHint]:
    sources, pending = [], [root]
    while pending:
        node = pending.pop()
        place = syntax.place(node)
        if isinstance(node, ast.IfExp):
            pending += [node.orelse, node.body]
        elif isinstance(node, ast.Subscript) and (head := syntax.atom(node.value)):
            sources.append(ValueHint("table", head.text, place))
        elif (atom := syntax.atom(node)) is None:
            value_type = BOOL if _is_condition(syntax, node) else NUMBER
            sources.append(ValueHint("type", value_type, place))
        elif atom.kind == "quoted" or (atom.kind == "number" and is_subscript):
            sources.append(ValueHint("quoted", atom.text, place))
        elif atom.kind == "number" or atom.text in TRUTHS:
            sources.append(ValueHint("type", BOOL if atom.text in TRUTHS else NUMBER, place))
        elif atom.text in variables:
            sources.append(ValueHint("type", variables[atom.text], place))
        else:
            sources.append(ValueHint("word", atom.text, place))
    return sources


def _is_condition(syntax: Syntax, node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        function = syntax.atom(node.func)
        return function is not None and function.text in ("all", "any")
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    return isinstance(node, ast.Compare | ast.BoolOp)
