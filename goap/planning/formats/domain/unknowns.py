"""What a run may learn: the entries under `unknown`, and the types that `adds` names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from math import prod

from goap.core.errors import InputError, unknown
from goap.core.limits import MAX_UNKNOWN_ENTRIES
from goap.core.numbers import Value
from goap.io.documents.nodes import Scalar
from goap.planning.formats.domain.initial import InitialValues, objects_for
from goap.planning.formats.domain.keys import split_key
from goap.planning.formats.domain.outline import Outline, targets_of
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.expressions import TRUE
from goap.planning.model.problem import ActionSchema, Entry, Type


def with_growing(types: dict[str, Type], outline: Outline) -> dict[str, Type]:
    """Marks the types that an action adds to, and those that they extend."""
    sections = (action.section for action in outline.actions.values())
    names = [target.text for section in sections for _, target in targets_of(section.adds)]
    for name in names:
        if name in types and not types[name].grows:
            types[name] = replace(types[name], grows=True)
            names += types[name].parents
    return types


def read_unknown(
    written: Iterable[Scalar], initial: Mapping[str, InitialValues], vocabulary: Vocabulary
) -> tuple[dict[Entry, Value | None], dict[str, Value | None]]:
    """The entries and the whole tables that are unknown. What `init` gives them is assumed."""
    entries: dict[Entry, Value | None] = {}
    tables: dict[str, Value | None] = {}
    for key in written:
        name, subscripts = (key.text, []) if key.text in initial else split_key(key)
        if name not in initial:
            is_derived = name in vocabulary.signatures
            reason = f"{name!r} is derived" if is_derived else unknown("state name", name, initial)
            raise InputError(reason, key.place)
        types = [vocabulary.types[kind] for kind in vocabulary.signatures[name].subscripts]
        choices = [kind.objects for kind in types]
        if subscripts and [part.text for part in subscripts] != [kind.name for kind in types]:
            choices = [(arg,) for arg in objects_for(name, subscripts, key.place, vocabulary)]
        elif any(kind.grows for kind in types):
            tables[name] = initial[name].written(())
        if len(entries) + prod(map(len, choices)) > MAX_UNKNOWN_ENTRIES:
            raise InputError(f"at most {MAX_UNKNOWN_ENTRIES:,} entries may be unknown", key.place)
        entries |= {(name, args): initial[name].written(args) for args in product(*choices)}
    return entries, tables


def check_assumptions(actions: Iterable[ActionSchema], names: set[str]) -> None:
    """An effect on what the step finds out is an assumption, which only a plain value can be."""
    for action in actions:
        targets = [read for read in action.learns.values() if read.name in names]
        for effect in action.effects:
            is_plain = effect.operation == "=" and effect.condition == TRUE
            if any(read.name == effect.target.name for read in targets) and not (
                is_plain and effect.target in targets and not effect.parameters
            ):
                reason = (
                    f"{action.name!r} finds out {effect.target.name!r}, so its effect on that name "
                    "can only give the same entry the value to assume"
                )
                raise InputError(reason, effect.place)
