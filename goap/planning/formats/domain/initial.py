"""Reads values of the state: `init` into its tables, and single entries from Python."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TypeAlias

from goap.core.errors import InputError, Place, unknown
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_MAGNITUDE
from goap.core.numbers import Value, fits, is_decimal
from goap.core.rendering import render_entry
from goap.io.documents.nodes import (
    Grid,
    Items,
    Node,
    Pairs,
    Scalar,
    TupleKey,
    decimal_at,
    describe,
    expected,
    items_of,
    pairs_of,
    repeated,
)
from goap.io.documents.python_nodes import to_key, to_node
from goap.planning.formats.domain.documents import CsvTableSection
from goap.planning.formats.domain.keys import split_key
from goap.planning.formats.domain.scope import no_value
from goap.planning.formats.domain.translation import wrong_arity
from goap.planning.formats.domain.vocabulary import Signature, Vocabulary
from goap.planning.model.problem import BOOL, INT, NUMBER, Problem, is_object_type
from goap.planning.validate.state import Entry

Setting: TypeAlias = tuple[list[Scalar], Scalar]
"""Subscripts and a value. With no subscripts, it is the value of every entry."""


@dataclass(slots=True)
class InitialValues:
    """The default and the entries of one table in the initial state."""

    default: Value | None = None
    entries: dict[tuple[str, ...], Value] = field(default_factory=dict)
    has_own_default: bool = False
    """It was written, and is not just a boolean's false."""

    def written(self, args: tuple[str, ...]) -> Value | None:
        return self.entries.get(args, self.default if self.has_own_default else None)


def with_initial(problem: Problem, init: Pairs) -> Problem:
    """The problem with one more layer of `init`."""
    old = {name: InitialValues(t.default, dict(t.entries)) for name, t in problem.state.items()}
    state = {
        name: replace(problem.state[name], default=new.default, entries=FrozenDict(new.entries))
        for name, new in read_initial([init], Vocabulary.of(problem), old).items()
    }
    given = read_initial([init], Vocabulary.of(problem)) if problem.unknown else {}
    assumed = {entry: given[entry[0]].written(entry[1]) for entry in problem.unknown}
    unseen = problem.unknown | {entry: it for entry, it in assumed.items() if it is not None}
    return replace(problem, state=FrozenDict(state), unknown=FrozenDict(unseen))


def read_entries(problem: Problem, values: object) -> dict[Entry, Value]:
    """Each entry that a dict sets, in any of the forms of `init`."""
    node = to_node(values, Place(path="state"))
    if not isinstance(node, Pairs):
        raise InputError(f"expected a dict, not {type(values).__name__}", node.place)
    entries = {}
    for name, table in read_initial([node], Vocabulary.of(problem)).items():
        types = (problem.types[kind].objects for kind in problem.state[name].subscripts)
        for args in product(*types) if table.has_own_default else table.entries:
            if (value := table.written(args)) is not None:
                entries[name, args] = value
    return entries


def read_entry(problem: Problem, key: object) -> Entry:
    """This and `read_value` are quick enough for a game's loop."""
    place, vocabulary = Place(path=f"state[{key!r:.80}]"), Vocabulary.of(problem)
    written = to_key(key, place)
    name, subscripts = (written.text, []) if written.text in problem.state else split_key(written)
    if name not in problem.state:
        raise not_settable(name, place, vocabulary)
    return name, objects_for(name, subscripts, place, vocabulary)


def read_value(problem: Problem, entry: Entry, value: object) -> Value:
    kind = problem.state[entry[0]].type
    if type(value) is bool and kind == BOOL:
        return value
    if type(value) is int and kind in (INT, NUMBER) and abs(value) <= MAX_MAGNITUDE:
        return value
    if type(value) is str and value in problem.members.get(kind, ()):
        return value
    node = to_node(value, Place(path=f"state[{render_entry(*entry)!r}]"))
    if not isinstance(node, Scalar) or node.value is None:
        raise no_value(entry[0], node)
    return value_for(entry[0], node, Vocabulary.of(problem))


def value_for(name: str, scalar: Scalar, vocabulary: Vocabulary) -> Value:
    value, value_type = scalar.value, vocabulary.signatures[name].type
    if is_object_type(value_type):
        return vocabulary.object_named(scalar.text, value_type, scalar.place)
    if value_type == BOOL:
        if value in (0, 1) or scalar.text in ("true", "false"):
            return value in (1, "true")
        raise _not_a(name, "true or false", scalar)
    if isinstance(value, str) and is_decimal(value):
        value = decimal_at(value, scalar.place)
    if value is None or isinstance(value, bool | str):
        raise _not_a(name, "a number", scalar)
    if value_type == INT and value.denominator != 1:
        raise _not_a(name, "a whole number", scalar)
    if not fits(value):
        reason = f"overflow: {scalar.text} does not fit an exact 64-bit number"
        raise InputError(reason, scalar.place)
    return value


def _not_a(name: str, wanted: str, scalar: Scalar) -> InputError:
    reason = f"{name!r} must be {wanted}, not {describe(scalar)}"
    if scalar.text.casefold() in ("unknown", "?"):
        reason += "; list an entry that has no value yet under `unknown`"
    return InputError(reason, scalar.place)


def objects_for(
    name: str, subscripts: list[Scalar], place: Place, vocabulary: Vocabulary
) -> tuple[str, ...]:
    """The objects that pick one entry of a table."""
    types = vocabulary.signatures[name].subscripts
    if len(subscripts) != len(types):
        raise InputError(wrong_arity(name, types, len(subscripts)), place)
    pairs = zip(subscripts, types, strict=True)
    return tuple([vocabulary.object_named(part.text, kind, part.place) for part, kind in pairs])


def read_initial(
    inits: list[Pairs], vocabulary: Vocabulary, beneath: dict[str, InitialValues] | None = None
) -> dict[str, InitialValues]:
    tables = beneath or {
        name: InitialValues(False if signature.type == BOOL else None)
        for name, signature in vocabulary.signatures.items()
        if not signature.is_derived
    }
    for init in inits:
        layer: dict[str, _TableReader] = {}
        for key, node in pairs_of(init):
            name, subscripts = (key.text, []) if key.text in tables else split_key(key)
            if name not in tables:
                raise not_settable(name, key.place, vocabulary)
            if name not in layer:
                layer[name] = _TableReader(name, vocabulary)
            layer[name].read(subscripts, node)
        for name, reader in layer.items():
            reader.override(tables[name])
    return tables


def not_settable(name: str, place: Place, vocabulary: Vocabulary) -> InputError:
    if name in vocabulary.signatures:
        return InputError(f"{name!r} is a derived value, so `init` cannot set it", place)
    return InputError(unknown("state name", name, vocabulary.signatures), place)


def is_csv(node: Node, vocabulary: Vocabulary) -> bool:
    if not isinstance(node, Pairs) or "csv" not in node.by_key:
        return False
    file = node.by_key["csv"][1]
    names_a_file = isinstance(file, Scalar) and file.text.lower().endswith((".csv", ".tsv", ".txt"))
    return names_a_file or "csv" not in vocabulary.objects


def settings(
    name: str, subscripts: list[Scalar], node: Node, lists_truths: bool, vocabulary: Vocabulary
) -> Iterator[Setting]:
    """Open nested mappings, and lists of true entries or else of rows that end in a value."""
    if isinstance(node, Pairs):
        for key, inner in pairs_of(node):
            more = key.parts if isinstance(key, TupleKey) else [key]
            if key.text == "default" and not subscripts and key.text not in vocabulary.objects:
                more = []
            yield from settings(name, subscripts + more, inner, lists_truths, vocabulary)
    elif isinstance(node, Items):
        for item in node.items:
            row = [_cell(cell) for cell in items_of(item)]
            if not row or (len(row) < 2 and not lists_truths):
                form = "names" if lists_truths else "subscripts and then a value, like [a, 3]"
                raise expected(f"a row of {form} for {name!r}", item)
            value = Scalar(True, "true", item.place) if lists_truths else row.pop()
            yield subscripts + row, value
    elif isinstance(node, Scalar) and node.value is not None:
        yield subscripts, node
    else:
        raise no_value(name, node)


def _cell(node: Node) -> Scalar:
    if not isinstance(node, Scalar) or node.value is None:
        raise expected("a name or a value", node)
    return node


class _TableReader:
    """What one document sets in one table."""

    def __init__(self, name: str, vocabulary: Vocabulary) -> None:
        self._name = name
        self._vocabulary = vocabulary
        self._signature: Signature = vocabulary.signatures[name]
        self._values: dict[tuple[str, ...], Value] = {}
        self._places: dict[tuple[str, ...], Place] = {}
        self._is_whole_table = False

    def read(self, subscripts: list[Scalar], node: Node) -> None:
        is_boolean = self._signature.type == BOOL
        self._is_whole_table |= not subscripts
        if not self._signature.subscripts and not isinstance(node, Scalar):
            raise no_value(self._name, node)
        if is_csv(node, self._vocabulary):
            self._read_csv(CsvTableSection.read(node, "a CSV table"), subscripts)
        elif isinstance(node, Grid):
            self._read_grid(node, subscripts)
        else:
            if is_boolean and isinstance(node, Items) and not subscripts:
                self._set((), False, node.place)
            for setting in settings(self._name, subscripts, node, is_boolean, self._vocabulary):
                self._apply(*setting)

    def override(self, table: InitialValues) -> None:
        table.has_own_default |= () in self._values
        table.default = self._values.pop((), table.default)
        if self._is_whole_table:
            table.entries = self._values
        else:
            table.entries.update(self._values)

    def _apply(self, subscripts: list[Scalar], value: Scalar) -> None:
        place = subscripts[-1].place if subscripts else value.place
        args = objects_for(self._name, subscripts, place, self._vocabulary) if subscripts else ()
        self._set(args, value_for(self._name, value, self._vocabulary), place)

    def _set(self, args: tuple[str, ...], value: Value, place: Place) -> None:
        if args in self._values:
            raise repeated(f"`{render_entry(self._name, args)}`", place, self._places[args])
        self._values[args] = value
        self._places[args] = place

    def _read_grid(self, node: Node, subscripts: list[Scalar]) -> None:
        types = self._signature.subscripts[len(subscripts) :]
        if not types and isinstance(node, Scalar):
            self._apply(subscripts, node)
            return
        objects = self._vocabulary.types[types[0]].objects if types else ()
        if not types or not isinstance(node, Items) or len(node.items) != len(objects):
            shape = tuple(len(self._vocabulary.members[t]) for t in self._signature.subscripts)
            reason = f"an array for {self._name!r} has a position for each object: shape {shape}"
            raise InputError(reason, node.place)
        for name, item in zip(objects, node.items, strict=True):
            self._read_grid(item, [*subscripts, Scalar(name, name, node.place)])

    def _read_csv(self, section: CsvTableSection, subscripts: list[Scalar]) -> None:
        from goap.planning.formats.domain.csv_sources import read_entries

        if subscripts:
            reason = f"a CSV file fills a whole table; write `{self._name}` with no subscripts"
            raise InputError(reason, subscripts[0].place)
        if section.default:
            self._apply([], section.default)
        for args, value, place in read_entries(section, self._name, self._vocabulary):
            self._set(args, value, place)
