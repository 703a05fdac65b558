"""Finds the objects and numbers that a sentence names, with no model."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from goap.core.numbers import Exact, format_number, parse_decimal, simplest
from goap.llm.english import FILLERS, NUMBERS, SCALES, Token, stem, stems_of, tokens_of

_LONGEST_NAME = 12
"""In tokens."""
_LABELS = re.compile(r"\b(version|release|order|job|ticket|number|no)\W*$", re.IGNORECASE)


class Mention(NamedTuple):
    """A span of text that names an object, a number or a time."""

    kind: Literal["object", "number", "time"]
    terms: tuple[str, ...]
    """What it may stand for. A reading that uses none of them has left it out."""
    start: int
    end: int
    is_certain: bool = True
    """Not so for a word such as `a` or `one`, which may be no mention at all."""


class Lexicon:
    """An index of the objects by the words that people use for them."""

    def __init__(self, objects: Iterable[str], words: Mapping[str, tuple[str, ...]]) -> None:
        self.objects = list(objects)
        self._by_stems: dict[tuple[str, ...], list[tuple[str, tuple[str, ...]]]] = {}
        self._by_number: dict[str, list[str]] = {}
        self._series: dict[str, list[str]] = {}
        """Such as `web`, where there are `web1` and `web2`."""
        for name in self.objects:
            for phrase in (name, *words.get(name, ())):
                said = tuple(t.word for t in tokens_of(unicodedata.normalize("NFKC", phrase)))
                if said and not (phrase == name and name in words and name in FILLERS):
                    self._by_stems.setdefault(tuple(map(stem, said)), []).append((name, said))
                if len(said) == 2 and said[1].isdigit():
                    self._series.setdefault(said[0], []).append(name)
                    self._by_number.setdefault(said[1], []).append(name)

    def objects_in(self, text: str) -> list[Mention]:
        tokens, found, index = tokens_of(text), [], 0
        stems = [stem(token.word) for token in tokens]
        while index < len(tokens):
            ends = range(min(index + _LONGEST_NAME, len(tokens)), index, -1)
            fits = (end for end in ends if tuple(stems[index:end]) in self._by_stems)
            end = next((end for end in fits if _stands_alone(text, tokens, index, end)), None)
            if end is not None:
                found.append(self._mention(text, tokens[index:end]))
            index = end or index + 1
        return found

    def as_object(self, text: str, number: Mention) -> Mention:
        """`version 2` may be `v2`, and `order 2003` `SO-2003`."""
        digits, label = text[number.start : number.end], _LABELS.search(text, 0, number.start)
        names = [
            name
            for name in self._by_number.get(digits, ())
            if label and (len(digits) > 2 or label[1][0].casefold() == name[0].casefold())
        ]
        return number._replace(kind="object", terms=(names[0],)) if len(names) == 1 else number

    def series_in(self, text: str) -> set[str]:
        """The objects that a word such as `mills` stands for."""
        said = stems_of(text)
        return {
            name for word, names in self._series.items() if stem(word) in said for name in names
        }

    def strangers_in(self, text: str) -> list[str]:
        """Names such as `web9`, in text from which the known ones have been blanked."""
        names = re.finditer(r"([A-Za-z]+)[-_]?\d+", text)
        return [name[0] for name in names if name[1].casefold() in self._series]

    def _mention(self, text: str, tokens: list[Token]) -> Mention:
        said = tuple(token.word for token in tokens)
        start, end = tokens[0].start, tokens[-1].end
        entries = self._by_stems[tuple(map(stem, said))]
        exact = [name for name, entry in entries if entry == said]
        names = [n for n in exact if n == text[start:end]] or exact or [n for n, _ in entries]
        is_certain = bool(exact) and (len(said) > 1 or said[0] not in FILLERS)
        return Mention("object", tuple(dict.fromkeys(names)), start, end, is_certain)


def numbers_in(text: str) -> Iterator[Mention]:
    tokens, index = tokens_of(text), 0
    while index < len(tokens):
        word, start, end = tokens[index]
        first, index = index, index + 1
        if word[0].isdigit() and not re.search(r"[A-Za-z][-_]?$", text[:start]):
            values = _readings(word)
            if re.search(r"(?<![\w.])[-\u2212]$", text[:start]):
                values = [-value for value in values]
            if index < len(tokens) and tokens[index].word in SCALES:
                values = [simplest(value * SCALES[tokens[index].word]) for value in values]
                end, index = tokens[index].end, index + 1
        elif word in NUMBERS or (word in SCALES and word != "k"):
            while index < len(tokens) and _continues(tokens[index - 1].word, tokens[index].word):
                index += 1
            values, end = [_spelt(t.word for t in tokens[first:index])], tokens[index - 1].end
        else:
            continue
        if values:
            is_certain = text[start:end].lower() != "one"
            yield Mention("number", tuple(map(format_number, values)), start, end, is_certain)


def terms_of(mentions: Iterable[Mention], kind: str) -> list[str]:
    """In order, and once each."""
    return list(dict.fromkeys(term for it in mentions if it.kind == kind for term in it.terms))


def blanked(text: str, mentions: Iterable[Mention]) -> str:
    """The text without its certain mentions, at the same offsets."""
    characters = list(text)
    for _, _, start, end, is_certain in mentions:
        if is_certain:
            characters[start:end] = " " * (end - start)
    return "".join(characters)


def _stands_alone(text: str, tokens: list[Token], first: int, end: int) -> bool:
    """`web` is not named in `web9`, nor is `s` in `it's`."""
    before, after = text[: tokens[first].start], text[tokens[end - 1].end :]
    if tokens[first].word[0].isdigit() and re.search(r"[A-Za-z][-_]?$", before):
        return False
    is_latin = tokens[end - 1].word.isascii()
    return not (is_latin and re.match(r"_?\d", after)) and not re.search(r"\w['\u2019]$", before)


def _readings(digits: str) -> list[Exact]:
    """`1,500` is in thousands; `1,5` and `1.500` can be read in two ways."""
    texts = [digits, digits.replace(",", "."), *digits.split(",")]
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", digits):
        texts = [digits.replace(",", "")]
    elif re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?", digits):
        texts = [digits, digits.replace(".", "").replace(",", ".")]
    values = []
    for text in texts:
        with suppress(ValueError):
            values.append(parse_decimal(text))
    return list(dict.fromkeys(values))


def _continues(last: str, word: str) -> bool:
    if word in NUMBERS:
        return last in SCALES or (NUMBERS[last] >= 20 and NUMBERS[word] < 10)
    return word in SCALES and word != "k" and SCALES.get(last, 0) < SCALES[word]


def _spelt(words: Iterable[str]) -> int:
    total = group = 0
    for word in words:
        if word in NUMBERS:
            group += NUMBERS[word]
        elif SCALES[word] < 1000:
            group = (group or 1) * SCALES[word]
        else:
            total, group = total + (group or 1) * SCALES[word], 0
    return total + group
