"""Finds the objects that cells name. Spreadsheets change case and accents' encoding unasked."""

from __future__ import annotations

import unicodedata

from goap.planning.formats.domain.vocabulary import Vocabulary


class CellNames:
    """Looks up objects by the text of cells."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._loose: dict[str, dict[str, str | None]] = {}

    def find(self, type_name: str, cell: str) -> str | None:
        """The object of this name, or else the only one that differs just in case or spacing."""
        name = self.vocabulary.find_object(cell, type_name)
        if name is not None:
            return name
        if type_name not in self._loose:
            by_spelling = self._loose[type_name] = {}
            for name in self.vocabulary.types[type_name].objects:
                by_spelling[_loosely(name)] = None if _loosely(name) in by_spelling else name
        return self._loose[type_name].get(_loosely(cell))

    def require(self, type_name: str, cell: str) -> str:
        """Raises `ValueError` with a reason that users can read."""
        if not cell:
            raise ValueError(f"this cell is empty, but must name an object of type {type_name}")
        name = self.find(type_name, cell)
        if name is None:
            raise ValueError(self.vocabulary.not_a_member(cell, type_name))
        return name


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
