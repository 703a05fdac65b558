"""Reads domain files and the files that they include."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_INCLUDES, MAX_YAML_BYTES
from goap.io.documents.nodes import is_empty, items_of, path_of
from goap.io.documents.parsing import parse_document
from goap.io.text import PathLike, read_text
from goap.planning.formats.domain.compiler import compile_problem
from goap.planning.formats.domain.conditions import condition_text
from goap.planning.formats.domain.documents import Document, check_version
from goap.planning.model.problem import Problem


def read_domain_files(paths: Sequence[PathLike], goal: str | None) -> Problem:
    """One file, or a domain and a problem in either order. `goal` replaces the files' goal."""
    library = Library()
    files = sorted(
        ((library.with_includes(path), os.fspath(path)) for path in paths),
        key=lambda file: _problem_likeness(file[0]),
    )
    documents = without_repeats([document for group, _ in files for document in group])
    last = files[-1][1]
    if all(document.actions is None for document in documents):
        reason = "there are no actions; add an `actions` section, or give the domain file too"
        raise InputError(reason, Place(last))
    if goal is not None:
        documents.append(Document.of({"goal": condition_text(goal, Place(path="goal"))}))
    return compile_problem(documents, Path(last).stem, Place(last))


class Library:
    """The files of one problem, each read once."""

    def __init__(self) -> None:
        self._read: dict[str, list[Document]] = {}
        self._reading: dict[str, str] = {}

    def with_includes(self, path: PathLike, named_at: Place | None = None) -> list[Document]:
        """The file's document, after those that it includes."""
        file = os.fspath(path)
        identity = file if "\0" in file else os.path.realpath(file)
        if identity in self._reading:
            circle = [*self._reading.values(), file][list(self._reading).index(identity) :]
            reason = f"files include each other in a circle: {' -> '.join(circle)}"
            raise InputError(reason, named_at or Place(file))
        if identity not in self._read:
            if len(self._read) + len(self._reading) >= MAX_INCLUDES:
                reason = f"a problem may have at most {MAX_INCLUDES} files"
                raise InputError(reason, named_at or Place(file))
            self._reading[identity] = file
            document = _read(file, named_at)
            self._read[identity] = [*self.included_by(document), document]
            del self._reading[identity]
        return self._read[identity]

    def included_by(self, document: Document) -> list[Document]:
        included = []
        for node in items_of(document.include):
            included += self.with_includes(path_of(node), node.place)
        return without_repeats(included)


def without_repeats(documents: list[Document]) -> list[Document]:
    return list({id(document): document for document in documents}.values())


def _problem_likeness(documents: list[Document]) -> tuple[bool, ...]:
    """Sorts a domain before its problem, even where both have actions or goals."""
    return (
        all(document.actions is None for document in documents),
        all(document.state is None for document in documents),
        any(document.goal or document.soft_goals for document in documents),
    )


def _read(file: str, named_at: Place | None) -> Document:
    root = parse_document(read_text(file, MAX_YAML_BYTES, named_at), file)
    if is_empty(root):
        raise InputError("the file is empty", Place(file))
    check_version(root)
    return Document.read(root, "a domain file")
