"""Infers the state from `init` and the effects, for problems with no `state` section.

It only proposes types. The usual checks then run against them, and report any clash.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from goap.core.errors import InputError, Place, unknown
from goap.core.spelling import anagrams, slip_of
from goap.io.documents.nodes import Grid, Node, Scalar, pairs_of
from goap.planning.formats.domain.initial import is_csv, settings
from goap.planning.formats.domain.keys import split_key
from goap.planning.formats.domain.outline import Outline
from goap.planning.formats.domain.unsupported import lacking_feature
from goap.planning.formats.domain.usage import ValueHint, survey
from goap.planning.formats.domain.vocabulary import Signature, Vocabulary
from goap.planning.model.problem import ANY_OBJECT, BOOL, NUMBER, Type, is_object_type

_TEXT = "text"


@dataclass(slots=True)
class _Name:
    """What is known so far about one name in the state."""

    place: Place
    kind: str | None = None
    """`bool`, `number` or `object`."""
    values: list[ValueHint] = field(default_factory=list)
    is_in_init: bool = False


@dataclass(slots=True)
class _InferredType:
    """The objects and types that some value or subscript must have room for."""

    objects: dict[str, Place] = field(default_factory=dict)
    types: dict[str, None] = field(default_factory=dict)


def infer_state(outline: Outline, declared: Vocabulary) -> tuple[Vocabulary, dict[str, Place]]:
    """A vocabulary with the state in it, and where each name is first set."""
    return _Inference(outline, declared).run()


class _Inference:
    """Works out the subscripts and the type of each name from how it is used."""

    def __init__(self, outline: Outline, declared: Vocabulary) -> None:
        self._outline = outline
        self._declared = declared
        self._usage = survey(outline)
        self._names: dict[str, _Name] = {}
        self._texts: dict[str, None] = {}
        self._text_type = _TEXT
        while self._text_type in declared.types:
            self._text_type += "_"

    def run(self) -> tuple[Vocabulary, dict[str, Place]]:
        for init in self._outline.inits:
            for key, node in pairs_of(init):
                self._add_initial(key, node)
        for name, sources in self._usage.assigned.items():
            if name not in self._names:
                self._names[name] = _Name(self._usage.changed.get(name, Place()))
            self._names[name].values += sources
        self._refuse_misspelt_names()
        self._settle_kinds()
        types = {name: self._value_type(name) for name in self._names}
        self._add_compared_texts(types)
        vocabulary = self._with_texts() if self._text_type in types.values() else self._declared
        places = {n: e.place for n, e in self._names.items() if n not in self._outline.derived}
        for name, place in places.items():
            subscripts = self._subscripts(name, place, types, vocabulary)
            vocabulary.signatures[name] = Signature(subscripts, types[name])
        return vocabulary, places

    def _add_initial(self, key: Scalar, node: Node) -> None:
        name, subscripts = split_key(key)
        entry = self._names.setdefault(name, _Name(key.place, is_in_init=True))
        if isinstance(node, Grid) or is_csv(node, self._declared):
            reason = f"declare {name!r} under `state`: its types cannot be inferred from a table"
            raise InputError(reason, key.place)
        for args, scalar in settings(name, subscripts, node, True, self._declared):
            if isinstance(scalar.value, str):
                entry.kind = entry.kind or ANY_OBJECT
                entry.values.append(ValueHint("object", scalar.text, scalar.place))
            else:
                entry.kind = entry.kind or (BOOL if isinstance(scalar.value, bool) else NUMBER)
            if args:
                use = [[ValueHint("object", arg.text, arg.place)] for arg in args]
                self._usage.subscripted.setdefault(name, []).append(use)

    def _refuse_misspelt_names(self) -> None:
        read, derived = self._usage.read, self._outline.derived
        suspects = [name for name in self._names if name not in read and name not in derived]
        if not suspects:
            return
        only_in_effects = [name for name in suspects if not self._names[name].is_in_init]
        self._refuse_lacking_features(only_in_effects)
        scrambled = anagrams(only_in_effects, self._names) if only_in_effects else {}
        used = [name for name in self._names if name in read]
        unlisted = [name for name in used if not self._names[name].is_in_init]
        for name in suspects:
            if self._names[name].is_in_init:
                meant = slip_of(name, unlisted)
            else:
                meant = scrambled.get(name) or slip_of(name, used)
            if meant and meant not in suspects:
                reason = (
                    f"{name!r} is set but never read; did you mean {meant!r}? "
                    "If not, give both an initial value"
                )
                raise InputError(reason, self._names[name].place)

    def _refuse_lacking_features(self, unread: list[str]) -> None:
        """`at_end: done` and `{probability: 0.5, effect: done}` must not pass for new state."""
        for name in unread:
            entry = self._names[name]
            holds_an_effect = any(source.kind == "text" for source in entry.values)
            is_timed = name in ("at_start", "at_end") and holds_an_effect
            if is_timed or (name == "probability" and "effect" in unread):
                reason = f"{name!r}: {lacking_feature(name)}"
                raise InputError(f"{reason}. If it is state, give it an initial value", entry.place)

    def _settle_kinds(self) -> None:
        for entry in self._names.values():
            if entry.kind == NUMBER and any(map(self._is_parameter, entry.values)):
                entry.kind = ANY_OBJECT  # Objects that are named by numbers.
        unsettled = [entry for entry in self._names.values() if entry.kind is None]
        while unsettled:
            for entry in unsettled:
                entry.kind = next(filter(None, map(self._kind, entry.values)), None)
            remaining = [entry for entry in unsettled if entry.kind is None]
            if len(remaining) == len(unsettled):
                remaining.pop(0).kind = BOOL
            unsettled = remaining

    def _is_parameter(self, source: ValueHint) -> bool:
        return source.kind == "type" and source.name in self._declared.types

    def _kind(self, source: ValueHint) -> str | None:
        if source.kind == "type":
            return ANY_OBJECT if is_object_type(source.name) else source.name
        if source.name in self._names:
            return self._names[source.name].kind
        if source.otherwise:
            is_sum_of_numbers = not source.mentions and " " in source.name
            if is_sum_of_numbers or any(name in self._names for name in source.mentions):
                return next(filter(None, map(self._kind, source.otherwise)), None)
        return ANY_OBJECT

    def _holds_objects(self, name: str) -> bool:
        return name in self._names and self._names[name].kind == ANY_OBJECT

    def _opened(self, sources: Iterable[ValueHint]) -> Iterator[ValueHint]:
        """The sources, with texts that are expressions about objects replaced by their parts."""
        for source in sources:
            parts = source.otherwise
            is_about_objects = parts and all(part.kind != "type" for part in parts)
            yield from parts if is_about_objects and source.name not in self._names else (source,)

    def _is_link(self, source: ValueHint) -> bool:
        """Whether the source reads another name, as opposed to naming an object."""
        if source.kind in ("type", "object") or not self._holds_objects(source.name):
            return False
        return source.kind == "table" or source.name not in self._usage.subscripted

    def _range(self, name: str) -> _InferredType:
        found, reached = _InferredType(), [name]
        for current in reached:
            for source in self._opened(self._names[current].values):
                if self._is_link(source):
                    reached += [] if source.name in reached else [source.name]
                elif self._is_parameter(source):
                    found.types[source.name] = None
                elif source.kind not in ("type", "table"):
                    self._refuse_misspelt_link(source)
                    found.objects.setdefault(source.name, source.place)
        return found

    def _refuse_misspelt_link(self, source: ValueHint) -> None:
        """`at = targte` must not quietly make an object of the misspelling."""
        if source.kind != "word" or source.name in self._declared.objects:
            return
        meant = slip_of(source.name, filter(self._holds_objects, self._names))
        if meant:
            reason = f"unknown name {source.name!r}; did you mean {meant!r}? If not, quote it"
            raise InputError(reason, source.place)

    def _value_type(self, name: str) -> str:
        entry, declared = self._names[name], self._declared
        if entry.kind != ANY_OBJECT:
            return entry.kind or BOOL
        found = self._range(name)
        known = [text for text in found.objects if text in declared.objects]
        new = [text for text in found.objects if text not in declared.objects]
        if found.types or (known and not new):
            return declared.narrowest(known, found.types)[0]
        if name in self._outline.derived:
            return self._text_type if self._texts else ANY_OBJECT
        for text in new:
            _refuse_slip(text, declared.types[ANY_OBJECT].objects, found.objects[text])
        self._texts.update(dict.fromkeys(found.objects))
        return self._text_type

    def _add_compared_texts(self, types: dict[str, str]) -> None:
        """A value that nothing assigns is legal in a condition: the condition just never holds."""
        assigned = list(self._texts)
        for name, source in self._usage.compared:
            if types.get(name) != self._text_type or source.name in self._texts:
                continue
            is_expression = [*self._opened([source])] != [source] or self._is_link(source)
            if source.kind == "text" and not is_expression:
                _refuse_slip(source.name, assigned, source.place)
                self._texts[source.name] = None

    def _with_texts(self) -> Vocabulary:
        types = dict(self._declared.types)
        everything = dict.fromkeys([*types.pop(ANY_OBJECT).objects, *self._texts])
        types[self._text_type] = Type(self._text_type, tuple(self._texts))
        return Vocabulary({**types, ANY_OBJECT: Type(ANY_OBJECT, tuple(everything))})

    def _subscripts(
        self, name: str, place: Place, types: dict[str, str], vocabulary: Vocabulary
    ) -> tuple[str, ...]:
        uses = self._usage.subscripted.get(name)
        if not uses:
            return ()
        # Where uses disagree, `init` has the last word; compiling then blames the others.
        arity = len(uses[-1])
        subscripts = []
        for column in zip(*(use for use in uses if len(use) == arity), strict=True):
            found = _InferredType()
            for source in (source for sources in column for source in sources):
                if self._is_link(source) and types[source.name] in vocabulary.types:
                    found.types[types[source.name]] = None
                elif self._is_parameter(source):
                    found.types[source.name] = None
                elif (member := vocabulary.find_object(source.name)) is not None:
                    found.objects[member] = source.place
            best, *rivals = vocabulary.narrowest(found.objects, found.types)
            if not found.objects and not found.types:
                best = ANY_OBJECT
            elif rivals and best not in found.types:
                reason = f"a subscript of {name!r} could be of type {best} or {rivals[0]}"
                raise InputError(f"{reason}; declare it under `state`", place)
            subscripts.append(best)
        return tuple(subscripts)


def _refuse_slip(text: str, known: Iterable[str], place: Place) -> None:
    if meant := slip_of(text, known):
        raise InputError(unknown("value", text, [meant]), place)
