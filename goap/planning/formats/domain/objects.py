"""Gathers the types and their objects from every document."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from goap.core.errors import InputError, Place, closest, unknown
from goap.io.documents.nodes import (
    Items,
    Node,
    Pairs,
    Scalar,
    expected,
    is_empty,
    items_of,
    name_of,
    pairs_of,
    repeated,
)
from goap.planning.formats.domain.documents import CsvColumnSection, Document, TypeSection
from goap.planning.model.problem import ANY_OBJECT, Type, is_object_type


@dataclass(slots=True)
class _Declared:
    """The objects and the supertypes that are declared for one type."""

    objects: dict[str, None] = field(default_factory=dict)
    parents: dict[str, Place] = field(default_factory=dict)


def collect_types(documents: Sequence[Document]) -> dict[str, Type]:
    declared: dict[str, _Declared] = {}
    for document in documents:
        for key, node in _declarations(document.types):
            _declare(declared, key, node)
    has_types = bool(declared)
    for document in documents:
        for key, node in pairs_of(document.objects):
            if has_types and key.text not in declared and key.text != ANY_OBJECT:
                raise InputError(_unknown_type(key.text, declared), key.place)
            _declare(declared, key, node)
    everything = {name: None for type_ in declared.values() for name in type_.objects}
    declared.pop(ANY_OBJECT, None)
    _inherit(declared)
    types = {name: Type(name, tuple(t.objects), tuple(t.parents)) for name, t in declared.items()}
    return {**types, ANY_OBJECT: Type(ANY_OBJECT, tuple(everything))}


def _declarations(types: Node | None) -> list[tuple[Node, Node | None]]:
    if isinstance(types, Pairs):
        return list(pairs_of(types))
    if isinstance(types, Scalar):
        raise expected("a mapping of types to their objects, or a list of types", types)
    return [(item, None) for item in items_of(types)]


def _declare(declared: dict[str, _Declared], key: Node, node: Node | None) -> None:
    name = name_of(key, "the name of a type")
    if not is_object_type(name):
        raise InputError(f"{name!r} is built in; give the type another name", key.place)
    type_ = declared.setdefault(name, _Declared())
    if isinstance(node, Pairs) and "csv" not in node.by_key:
        section = TypeSection.read(node, f"type {name!r}")
        for parent in items_of(section.extends):
            type_.parents[name_of(parent, "the name of a type")] = parent.place
        type_.parents.pop(ANY_OBJECT, None)
        if name == ANY_OBJECT and type_.parents:
            raise InputError(f"{ANY_OBJECT!r} holds everything, so extends nothing", key.place)
        node = section.objects
    if node is not None and not is_empty(node):
        type_.objects.update(dict.fromkeys(_objects(name, node)))


def _objects(type_name: str, node: Node) -> list[str]:
    if isinstance(node, Pairs):
        from goap.planning.formats.domain.csv_sources import read_objects

        return read_objects(CsvColumnSection.read(node, "a CSV column"), type_name)
    if not isinstance(node, Items):
        raise expected(f"a list of the objects of type {type_name}, like [a, b]", node)
    places: dict[str, Place] = {}
    for item in node.items:
        name = name_of(item, "the name of an object")
        if name in places:
            raise repeated(f"the object {name!r}", item.place, places[name])
        places[name] = item.place
    return list(places)


def _inherit(declared: dict[str, _Declared]) -> None:
    """Add each type's objects to its parents, subtypes first."""
    children: dict[str, list[str]] = {}
    for name, type_ in declared.items():
        for parent, place in type_.parents.items():
            if parent not in declared:
                raise InputError(_unknown_type(parent, declared), place)
            children.setdefault(parent, []).append(name)
    if not children:
        return
    try:
        order = list(TopologicalSorter(children).static_order())
    except CycleError as error:
        cycle = error.args[1]
        reason = f"types extend each other in a circle: {' extends '.join(cycle)}"
        raise InputError(reason, declared[cycle[0]].parents[cycle[1]]) from None
    for name in order:
        for child in children.get(name, ()):
            declared[name].objects.update(declared[child].objects)


def _unknown_type(name: str, declared: dict[str, _Declared]) -> str:
    if closest(name, declared):
        return unknown("type", name, declared)
    return f"unknown type {name!r}; declare it under `types`"
