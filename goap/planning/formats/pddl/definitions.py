"""Finds the domain and the problem in the files, and sorts out their sections."""

from __future__ import annotations

import os
from collections.abc import Sequence

from goap.core.errors import InputError, Place, unknown
from goap.io.text import PathLike, read_text
from goap.planning.formats.pddl.brackets import unbalanced
from goap.planning.formats.pddl.syntax import Group, SExpression, SourceFile, parse
from goap.planning.formats.pddl.unsupported import (
    check_requirement,
    refuse_keyword,
    refuse_private,
    unsupported,
)

_REPEATABLE = (":action", ":durative-action", ":derived")
_SHARED = (":requirements", ":constraints")
_SECTIONS = {
    "domain": (*_SHARED, ":types", ":constants", ":predicates", ":functions", *_REPEATABLE),
    "problem": (*_SHARED, ":domain", ":objects", ":init", ":goal", ":metric"),
}
_FORM = "(define (domain NAME) ...) or (define (problem NAME) ...)"


class Definition:
    """One `(define ...)`."""

    def __init__(self, node: SExpression) -> None:
        self.node = node.as_group(_FORM)
        if self.node.head != "define" or not self.node.rest:
            raise node.unexpected(_FORM)
        title = self.node.items[1].as_group("(domain NAME) or (problem NAME)")
        if title.head in ("addendum", "situation"):
            raise unsupported(title, "PDDL 1.2 addenda and situations", title.head)
        if title.head not in _SECTIONS:
            raise title.unexpected("(domain NAME) or (problem NAME)")
        self.kind = title.head
        self.name = title.operands(1, f"({self.kind} NAME)")[0].as_word("a name").text
        self._sections: dict[str, list[Group]] = {key: [] for key in _SECTIONS[self.kind]}
        for section in self.node.items[2:]:
            self._add(section.as_group("a section in brackets"))
        for flag in self.contents(":requirements"):
            check_requirement(flag.as_word("a requirement such as :strips"))

    def sections(self, key: str) -> list[Group]:
        return self._sections[key]

    def contents(self, key: str) -> list[SExpression]:
        return [node for section in self._sections[key] for node in section.rest]

    def _add(self, section: Group) -> None:
        key = section.head
        if key not in self._sections:
            for kind, keys in _SECTIONS.items():
                if key in keys:
                    raise section.error(f"{key} belongs in the {kind}, not in the {self.kind}")
            if not key:
                raise section.unexpected("a section that starts with a keyword")
            refuse_keyword(section, key, self._sections)
            raise section.items[0].error(unknown("section", key, self._sections))
        if key in (":predicates", ":functions", ":constants", ":objects"):
            refuse_private(section)
        earlier = self._sections[key]
        if earlier and key not in _REPEATABLE:
            raise section.error(f"{key} is given twice; it is also on line {earlier[0].place.line}")
        earlier.append(section)


def read_definitions(paths: Sequence[PathLike]) -> tuple[Definition, Definition]:
    """The domain and the problem."""
    found: dict[str, Definition] = {}
    for path in paths:
        for node in _parse_file(path):
            definition = Definition(node)
            if (first := found.setdefault(definition.kind, definition)) is not definition:
                raise node.error(
                    f"this is a second {first.kind}, after the one at {first.node.place}; "
                    "give one domain and one problem"
                )
    for kind in _SECTIONS:
        if kind not in found:
            reason = f"there is no (define ({kind} ...)) here; give the {kind} file as well"
            raise InputError(reason, Place(os.fspath(paths[-1])))
    domain, problem = found["domain"], found["problem"]
    for section in problem.sections(":domain"):
        wanted = section.operands(1, "(:domain NAME)")[0].as_word("the domain's name")
        if wanted.text != domain.name:
            raise wanted.error(
                f"the problem is for the domain {wanted}, "
                f"but {domain.node.source.file} defines {domain.name!r}"
            )
    return domain, problem


def _parse_file(path: PathLike) -> list[SExpression]:
    source = SourceFile(os.fspath(path), read_text(path))
    nodes = parse(source)
    if nodes is None:
        raise unbalanced(source)
    if not nodes:
        raise InputError(f"the file is empty; expected {_FORM}", Place(source.file))
    return nodes
