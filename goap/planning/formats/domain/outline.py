"""Merges documents into one outline of the problem, with every short form written out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, get_args

from goap.core.errors import InputError, Place
from goap.io.documents.nodes import (
    Node,
    Pair,
    Pairs,
    Scalar,
    is_empty,
    items_of,
    name_of,
    pairs_of,
    repeated,
)
from goap.planning.formats.domain import documents as doc
from goap.planning.formats.domain.conditions import Clause, clauses_of, refuse_callables
from goap.planning.formats.domain.effects import Change, changes_of
from goap.planning.formats.domain.keys import split_key
from goap.planning.model.trajectories import Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
_NEVER_EMPTY = frozenset(["model", "ask", "sets", "adds", "expires", "during", "at_start"])
_TYPED_SUBSCRIPT = re.compile(r"(\S+?)(?:\s*:\s*|\s+in\s+)(.+)")


class StateOutline(NamedTuple):
    """The declaration of a name in the state, not yet compiled."""

    subscripts: list[Scalar]
    type: Node
    description: str
    place: Place


class DerivedOutline(NamedTuple):
    """The definition of a derived value, not yet compiled."""

    params: Pairs | None
    value: list[Clause]
    description: str
    place: Place


class ActionOutline(NamedTuple):
    """An action, not yet compiled. Its conditions and effects are written out."""

    section: doc.ActionSection
    pre: list[Clause]
    effect: list[Change]
    approval: list[Clause] | None
    place: Place
    during: list[Clause]
    at_start: list[Change] | None


class ConstraintOutline(NamedTuple):
    """A constraint, not yet compiled."""

    always: list[Clause]
    description: str
    place: Place
    over_time: doc.OverTimeSection | None = None


class SoftGoalOutline(NamedTuple):
    """A soft goal, not yet compiled."""

    goal: list[Clause]
    worth: Scalar
    description: str
    place: Place


class Written(NamedTuple):
    """Claims that only tests read. A later document's overrides one of the same name."""

    properties: dict[str, Pair]
    scenarios: dict[str, Pair]
    ranges: dict[str, Pair]


Part = TypeVar(
    "Part", StateOutline, DerivedOutline, ActionOutline, ConstraintOutline, SoftGoalOutline
)


@dataclass(slots=True)
class Outline:
    """The parts of a problem from all of its documents, still as nodes."""

    name: str = ""
    description: str = ""
    state: dict[str, StateOutline] = field(default_factory=dict)
    derived: dict[str, DerivedOutline] = field(default_factory=dict)
    actions: dict[str, ActionOutline] = field(default_factory=dict)
    constraints: dict[str, ConstraintOutline] = field(default_factory=dict)
    resources: dict[str, Pair] = field(default_factory=dict)
    words: dict[str, Pair] = field(default_factory=dict)
    soft_goals: dict[str, SoftGoalOutline] = field(default_factory=dict)
    claims: Written = field(default_factory=lambda: Written({}, {}, {}))
    inits: list[Pairs] = field(default_factory=list)
    """Each overrides those before it."""
    goal: list[Clause] | None = None
    unknown: list[Scalar] = field(default_factory=list)
    timeline: list[tuple[Scalar, list[Change]]] = field(default_factory=list)
    settings: dict[str, Scalar] = field(default_factory=dict)
    """Those about time."""


def merge(documents: Sequence[doc.Document]) -> Outline:
    outline = Outline()
    for document in documents:
        outline.name = document.name.text if document.name else outline.name
        outline.description = document.prose or outline.description
        for key, node in pairs_of(document.state):
            _add(outline.state, "the state name", *_state(key, node))
        for key, node in pairs_of(document.derived):
            _add(outline.derived, "the derived value", *_derived(key, node))
        for key, node in pairs_of(document.actions):
            _add(outline.actions, "the action", name_of(key, "a name"), _action(key, node))
        for key, node in pairs_of(document.constraints):
            name = name_of(key, "a name")
            _add(outline.constraints, "the constraint", name, _constraint(key, node))
        for key, node in pairs_of(document.soft_goals):
            name = name_of(key, "a name")
            _add(outline.soft_goals, "the soft goal", name, _soft_goal(key, node))
        for section, claims in outline.claims._asdict().items():
            claims |= {key.text: (key, node) for key, node in pairs_of(getattr(document, section))}
        outline.resources |= document.resources.by_key if document.resources else {}
        outline.words |= document.words.by_key if document.words else {}
        outline.unknown += (scalar_of(item, "an entry") for item in items_of(document.unknown))
        for item in items_of(document.timeline):
            event = doc.EventSection.read(item, "an event of the timeline")
            outline.timeline.append((event.at, changes_of(event.do)))
        for name in ("objective", "deadline", "start", "timezone"):
            outline.settings |= {name: it} if (it := getattr(document, name)) else {}
        if document.init:
            outline.inits.append(document.init)
        if document.goal:
            outline.goal = clauses_of(document.goal)
    for name, derived in outline.derived.items():
        if name in outline.state:
            raise repeated(f"the name {name!r}", derived.place, outline.state[name].place)
    return outline


def scalar_of(node: Node, what: str) -> Scalar:
    name_of(node, what)
    assert isinstance(node, Scalar)
    return node


def targets_of(node: Node | None) -> list[tuple[Scalar, Scalar]]:
    """Of `sets` or `adds`, each field with its target. In a list, a field has its target's name."""
    if isinstance(node, Pairs):
        return [(key, scalar_of(value, "a name")) for key, value in pairs_of(node)]
    targets = [scalar_of(item, "a name") for item in items_of(node)]
    names = (target.text.partition("[")[0].strip() for target in targets)
    return [(Scalar(n, n, it.place), it) for n, it in zip(names, targets, strict=True)]


def _add(parts: dict[str, Part], kind: str, name: str, part: Part) -> None:
    if name in parts:
        raise repeated(f"{kind} {name!r}", part.place, parts[name].place)
    parts[name] = part


def _state(key: Scalar, node: Node) -> tuple[str, StateOutline]:
    name, subscripts = split_key(key)
    if not isinstance(node, Pairs):
        return name, StateOutline(subscripts, node, "", key.place)
    section = doc.StateSection.read(node, f"state {name!r}")
    return name, StateOutline(subscripts, section.type, section.prose, key.place)


def _derived(key: Scalar, node: Node) -> tuple[str, DerivedOutline]:
    name, subscripts = split_key(key)
    params, description = _parameters(name, subscripts), ""
    if isinstance(node, Pairs) and node.by_key.keys() & {"value", "params", "description"}:
        section = doc.DerivedSection.read(node, f"derived value {name!r}")
        if params and section.params:
            raise repeated("the list of parameters", section.params.place, key.place)
        params, node, description = params or section.params, section.value, section.prose
    value = clauses_of(node)
    refuse_callables(value, "a derived value")
    return name, DerivedOutline(params, value, description, key.place)


def _parameters(name: str, subscripts: list[Scalar]) -> Pairs | None:
    if not subscripts:
        return None
    params = Pairs(subscripts[0].place)
    for subscript in subscripts:
        match = _TYPED_SUBSCRIPT.fullmatch(subscript.text)
        if match is None:
            reason = f"give each subscript a name and a type, as in {name}[x in some_type]"
            raise InputError(reason, subscript.place)
        type_name = Scalar(match[2], match[2], subscript.place_at(match.start(2)))
        params.add(Scalar(match[1], match[1], subscript.place), type_name)
    return params


def _action(key: Scalar, node: Node) -> ActionOutline:
    if is_empty(node):
        raise InputError(f"action {key.text!r} is empty; are its keys indented?", key.place)
    action = doc.ActionSection.read(node, f"action {key.text!r}")
    if action.cost is None and "cost" in action.given:
        raise InputError(f"the cost of {key.text!r} is empty; leave it out for 1", key.place)
    pre, effect = clauses_of(action.pre), changes_of(action.effect)
    if action.resources and action.duration is None:
        raise InputError(f"action {key.text!r} holds resources, so it needs a duration", key.place)
    if action.approval is None and "approval" in action.given:
        raise InputError(f"the approval of {key.text!r} is empty; write true, or when", key.place)
    approval = None if action.approval is None else clauses_of(action.approval)
    for name in sorted(action.given & {"during", "at_start"}) if action.duration is None else ():
        raise InputError(f"action {key.text!r} has `{name}`, so it needs a duration", key.place)
    for name in sorted(action.given & _NEVER_EMPTY):
        if getattr(action, name) is None:
            reason = f"the `{name}` of {key.text!r} is empty; are its keys indented?"
            raise InputError(reason, key.place)
    during = clauses_of(action.during)
    refuse_callables(during, "`during`")
    at_start = None if action.at_start is None else changes_of(action.at_start)
    return ActionOutline(action, pre, effect, approval, key.place, during, at_start)


def _soft_goal(key: Scalar, node: Node) -> SoftGoalOutline:
    section = doc.SoftGoalSection.read(node, f"soft goal {key.text!r}")
    return SoftGoalOutline(clauses_of(section.goal), section.worth, section.prose, key.place)


def _constraint(key: Scalar, node: Node) -> ConstraintOutline:
    if not isinstance(node, Pairs) or not (
        node.by_key.keys() & {"always", "description"} or is_over_time(node)
    ):
        return ConstraintOutline(clauses_of(node), "", key.place)
    section = doc.ConstraintSection.read(node, f"constraint {key.text!r}")
    if section.always is None:
        return ConstraintOutline([], section.prose, key.place, section)
    for other in section.given - {"always", "description"}:
        raise InputError(f"a constraint with `always` has no `{other}`", key.place)
    return ConstraintOutline(clauses_of(section.always), section.prose, key.place)


def is_over_time(node: Pairs) -> bool:
    """`{only: true}` is a condition about a name in the state, as it has always been."""
    values = (node.by_key[kind][1] for kind in KINDS if kind in node.by_key)
    return any(not isinstance(it, Scalar) or isinstance(it.value, str) for it in values)
