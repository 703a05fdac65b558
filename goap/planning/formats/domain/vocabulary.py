"""The names that expressions may use: types, objects, state and derived values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from goap.core.errors import InputError, Place, unknown
from goap.core.numbers import format_number, is_decimal, parse_decimal
from goap.planning.model.problem import ANY_OBJECT, Problem, Type


class Signature(NamedTuple):
    """The types of a name's subscripts and of its value."""

    subscripts: tuple[str, ...]
    type: str
    is_derived: bool = False


class Vocabulary:
    """The symbol table of a domain."""

    def __init__(self, types: Mapping[str, Type], *, ignore_case: bool = False) -> None:
        self.types = types
        self.members = {name: frozenset(type_.objects) for name, type_ in types.items()}
        self.objects = self.members[ANY_OBJECT]
        self.signatures: dict[str, Signature] = {}
        self.ignore_case = ignore_case

    @classmethod
    def of(cls, problem: Problem) -> Vocabulary:
        vocabulary = cls(problem.types, ignore_case=problem.ignore_case)
        for name, table in problem.state.items():
            vocabulary.signatures[name] = Signature(table.subscripts, table.type)
        for name, derived in problem.derived.items():
            subscripts = tuple(parameter.type for parameter in derived.parameters)
            vocabulary.signatures[name] = Signature(subscripts, derived.type, is_derived=True)
        return vocabulary

    def fold(self, name: str) -> str:
        return name.lower() if self.ignore_case else name

    def type_named(self, name: str, place: Place) -> str:
        if name not in self.types:
            raise InputError(unknown("type", name, self.types), place)
        return name

    def find_object(self, spelling: str, type_name: str = ANY_OBJECT) -> str | None:
        """The object spelt so. A number also answers to other spellings: `2.0` finds `2`."""
        members = self.members[type_name]
        if spelling in members:
            return spelling
        if not is_decimal(spelling):
            return None
        try:
            plain = format_number(parse_decimal(spelling))
        except ValueError:
            return None
        return plain if plain in members else None

    def object_named(self, spelling: str, type_name: str, place: Place) -> str:
        name = self.find_object(spelling, type_name)
        if name is None:
            raise InputError(self.not_a_member(spelling, type_name), place)
        return name

    def not_a_member(self, name: str, type_name: str) -> str:
        objects = self.types[type_name].objects
        if name in self.objects:
            actual = self.narrowest([name], [])[0]
            return f"{name!r} is of type {actual}, but type {type_name} is needed here"
        if not objects:
            return f"unknown {type_name} {name!r}; no objects of that type are declared"
        return unknown(type_name, name, objects)

    def is_subtype(self, inner: str, outer: str) -> bool:
        """Whether it is declared so, or else has objects that all belong to `outer` too."""
        if inner == outer or outer == ANY_OBJECT:
            return True
        if self.members[inner] and not self.types[inner].grows:
            return self.members[inner] <= self.members[outer]
        ancestors = [inner]
        for name in ancestors:
            ancestors += [parent for parent in self.types[name].parents if parent not in ancestors]
        return outer in ancestors

    def narrowest(self, objects: Collection[str], types: Iterable[str]) -> list[str]:
        """The smallest types that hold these objects and types, of which none holds another."""
        inner = list(types)
        wide_enough = [
            name
            for name in dict.fromkeys([*inner, *self.types])
            if self.members[name].issuperset(objects)
            and all(self.is_subtype(type_name, name) for type_name in inner)
        ]
        wide_enough.sort(key=lambda name: (len(self.members[name]), name == ANY_OBJECT))
        smallest: list[str] = []
        for name in wide_enough:
            if not any(self.is_subtype(other, name) for other in smallest):
                smallest.append(name)
        return smallest
