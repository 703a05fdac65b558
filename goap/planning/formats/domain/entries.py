"""Reads one entry of the state and its value from Python, quickly enough for a game's loop."""

from __future__ import annotations

from goap.core.errors import Place
from goap.core.limits import MAX_MAGNITUDE
from goap.core.numbers import Value
from goap.core.rendering import render_entry
from goap.io.documents.nodes import Scalar
from goap.io.documents.python_nodes import to_key, to_node
from goap.planning.formats.domain.initial import not_settable, objects_for, value_for
from goap.planning.formats.domain.keys import split_key
from goap.planning.formats.domain.scope import no_value
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.problem import BOOL, INT, NUMBER, Problem
from goap.planning.validate.state import Entry


def read_entry(problem: Problem, key: object) -> Entry:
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
