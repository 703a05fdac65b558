"""The types, objects, predicates and functions that a domain and its problem declare."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from goap.core.errors import NOWHERE, Place, unknown
from goap.core.frozen import FrozenDict
from goap.planning.formats.pddl.definitions import Definition
from goap.planning.formats.pddl.syntax import Group, SExpression, Word, name, typed_list
from goap.planning.formats.pddl.unsupported import unsupported
from goap.planning.model.problem import ANY_OBJECT, NUMBER, Type, is_object_type

TOTAL_COST = "total-cost"
_NUMBER_TYPES = (NUMBER, "numeric", "int", "integer", "float", "double", "real")
_CONNECTIVES = ("and", "or", "not", "imply", "forall", "exists", "when", "=")


class PddlSignature(NamedTuple):
    """The declaration of a predicate or a function."""

    name: str
    """The name in the model, where predicates and functions share one namespace."""
    types: tuple[str, ...]
    place: Place


def unused(wanted: str, taken: Container[str]) -> str:
    """`wanted`, or failing that `wanted_2`, `wanted_3` and so on."""
    if wanted not in taken:
        return wanted
    return next(f"{wanted}_{n}" for n in count(2) if f"{wanted}_{n}" not in taken)


class Types:
    """The type hierarchy and its objects. An `either` becomes a type of its own."""

    def __init__(
        self, declarations: Sequence[SExpression], objects: Sequence[Sequence[SExpression]]
    ) -> None:
        self._names = {ANY_OBJECT: ANY_OBJECT}
        self._parents: dict[str, dict[str, None]] = {ANY_OBJECT: {}}
        self._unions: dict[str, list[str]] = {}
        self._ancestors: dict[str, frozenset[str]] = {}
        for node, parents in typed_list(declarations):
            child = self._declare(name(node, "a type"))
            for parent in map(self._declare, parents):
                if child in self._ancestry(parent) and child != parent:
                    raise node.error(f"the type {node} would be its own supertype")
                if parent not in (ANY_OBJECT, child):
                    self._parents[child][parent] = None
                    self._ancestors.clear()
        self.objects: dict[str, frozenset[str]] = {}
        """Each object, with every declared type that it belongs to."""
        for node, types in (pair for section in objects for pair in typed_list(section)):
            text = name(node, "an object's name").text
            for type_name in map(self._look_up, types) if types else [ANY_OBJECT]:
                kinds = self._ancestry(type_name)
                self.objects[text] = self.objects[text] | kinds if text in self.objects else kinds
        self._members: dict[str, dict[str, None]] = {type_name: {} for type_name in self._parents}
        for text, kinds in self.objects.items():
            for kind in kinds:
                self._members[kind][text] = None

    def resolve(self, words: Sequence[Word]) -> str:
        """The model's name for a type, or for the union of several."""
        options = sorted(set(map(self._look_up, words)))
        if not options or ANY_OBJECT in options:
            return ANY_OBJECT
        union = " or ".join(options)
        if union not in self._members:
            self._unions[union] = options
            self._members[union] = {
                text: None for text, kinds in self.objects.items() if not kinds.isdisjoint(options)
            }
        return union

    def check_declared(self, words: Sequence[Word], others: Sequence[str]) -> None:
        for word in words:
            if word.text not in self._names and word.text not in others:
                raise word.error(unknown("type", word.text, [*others, *self._names]))

    def members(self, type_name: str) -> dict[str, None]:
        return self._members[type_name]

    def covers(self, wide: str, narrow: str) -> bool:
        return wide == narrow or self._members[wide].keys() >= self._members[narrow].keys()

    def may_meet(self, first: str, second: str) -> bool:
        """Whether an object has both types, or could have in another problem."""
        ones, others = self._unions.get(first, [first]), self._unions.get(second, [second])
        lineages = map(self._ancestry, self._parents)
        return (
            first == second
            or not self._members[first].keys().isdisjoint(self._members[second])
            or any(not (line.isdisjoint(ones) or line.isdisjoint(others)) for line in lineages)
        )

    def to_model(self) -> FrozenDict[str, Type]:
        return FrozenDict(
            (type_name, Type(type_name, tuple(members), tuple(self._parents.get(type_name, ()))))
            for type_name, members in self._members.items()
        )

    def _declare(self, word: Word) -> str:
        if word.text not in self._names:
            # The model keeps `number`, `int` and `bool` for values.
            wanted = word.text if is_object_type(word.text) else f"{word.text}_type"
            self._names[word.text] = unused(wanted, self._parents)
            self._parents[self._names[word.text]] = {}
        return self._names[word.text]

    def _look_up(self, word: Word) -> str:
        if word.text not in self._names:
            if word.text in _NUMBER_TYPES:
                raise unsupported(word, "numeric parameters", f"- {word.text}")
            raise word.error(unknown("type", word.text, self._names))
        return self._names[word.text]

    def _ancestry(self, type_name: str) -> frozenset[str]:
        """The type and all its supertypes."""
        if type_name not in self._ancestors:
            found, pending = {ANY_OBJECT}, [type_name]
            while pending:
                if (current := pending.pop()) not in found:
                    found.add(current)
                    pending.extend(self._parents[current])
            self._ancestors[type_name] = frozenset(found)
        return self._ancestors[type_name]


class PddlVocabulary:
    """The symbol table of a PDDL domain and its problem."""

    def __init__(self, domain: Definition, problem: Definition) -> None:
        objects = [domain.contents(":constants"), problem.contents(":objects")]
        self.types = Types(domain.contents(":types"), objects)
        self.predicates: dict[str, PddlSignature] = {}
        self.functions: dict[str, PddlSignature] = {}
        self._model_names: set[str] = set()
        for node in domain.contents(":predicates"):
            self._declare(node.as_group("a predicate such as (at ?x)"), self.predicates)
        for node, result in typed_list(domain.contents(":functions")):
            function = node.as_group("a function such as (fuel ?x)")
            if any(word.text not in _NUMBER_TYPES for word in result):
                self.types.check_declared(result, _NUMBER_TYPES)
                raise unsupported(node, "object fluents", f"{function} - {result[0].text}")
            self._declare(function, self.functions)
        if TOTAL_COST not in self.functions:
            model_name = unused(TOTAL_COST, self._model_names)
            self.functions[TOTAL_COST] = PddlSignature(model_name, (), NOWHERE)
        self.derived = {
            rule.rest[0].head
            for rule in domain.sections(":derived")
            if rule.rest and isinstance(rule.rest[0], Group)
        }

    def variables(self, nodes: Sequence[SExpression]) -> Iterator[tuple[Word, str]]:
        """Each variable of a typed list, with its type."""
        for node, types in typed_list(nodes):
            word = node.as_word("a variable such as ?x")
            if not word.text.startswith("?") or word.text == "?":
                raise word.unexpected("a variable such as ?x")
            yield word, self.types.resolve(types)

    def _declare(self, group: Group, signatures: dict[str, PddlSignature]) -> None:
        if not group.items:
            raise group.unexpected("a name and its variables")
        word = name(group.items[0], "a name")
        if word.text in _CONNECTIVES:
            raise word.error(f"{word} is a word of PDDL itself; choose another name")
        types = tuple(type_name for _, type_name in self.variables(group.rest))
        if (earlier := signatures.get(word.text)) is None:
            model_name = unused(word.text, self._model_names)
            self._model_names.add(model_name)
            signatures[word.text] = PddlSignature(model_name, types, group.place)
        elif earlier.types != types:
            line = earlier.place.line
            raise word.error(f"{word} is already declared on line {line}, with other parameters")
