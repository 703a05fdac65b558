"""The lines of a benchmark file, and what is read from them."""

from __future__ import annotations

import re
from typing import NamedTuple

from goap.core.errors import InputError, Place, shorten
from goap.core.limits import MAX_SHOP_MINUTES
from goap.scheduling.model.shop import Operation, OperationId, Receipt, Resource


class Instance(NamedTuple):
    """What a benchmark file says of its shop."""

    resources: list[Resource]
    operations: dict[OperationId, Operation]
    stock: tuple[Receipt, ...] = ()


class Line:
    """Numbers, taken from the left."""

    def __init__(self, file: str, number: int, text: str) -> None:
        self.text = text
        self._place = Place(file, number)
        self._words = list(re.finditer(r"[\[\]]|[^\s\[\]]+", text))[::-1]

    def __len__(self) -> int:
        return len(self._words)

    def copy(self) -> Line:
        """With none of its numbers taken."""
        return Line(self._place.file, self._place.line, self.text)

    def take(self, what: str, least: int = 0, most: int = MAX_SHOP_MINUTES) -> int:
        if not self._words:
            raise self.error(f"the line ends where {what} should be")
        word = self._words.pop()
        if not re.fullmatch(r"-?[0-9]{1,12}", word[0]) or not least <= int(word[0]) <= most:
            reason = f"expected {what} from {least:,} to {most:,}, not {shorten(word[0], 30)!r}"
            raise InputError(reason, self._place._replace(column=word.start() + 1))
        return int(word[0])

    def skip(self, mark: str) -> bool:
        """Whether that comes next."""
        return bool(self._words and self._words[-1][0] == mark and self._words.pop())

    @property
    def is_numbers(self) -> bool:
        return self.text.lstrip()[0].isdigit()

    def end(self) -> None:
        if self._words:
            raise self.error(f"the line goes on past its end, at {self._words[-1][0]!r}")

    def error(self, reason: str) -> InputError:
        return InputError(reason, self._place)
