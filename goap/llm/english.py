"""The little that goap itself knows of English, with which it checks a model's reading."""

from __future__ import annotations

import re
from typing import NamedTuple

_IDEOGRAPH = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|{_IDEOGRAPH}|(?:(?!{_IDEOGRAPH})[^\W\d_])+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ied|ies|ed|es|(?<!s)s|e|y)$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLERS = _words(
    "a an the this that these those it its they them their there i me my we us our you your "
    "am is are was be been being has have had do does can could will would shall should must "
    "want wants need needs like goal aim please thanks thank hi hello kindly also now just so and "
    "get gets got put make sure ensure bring move set let go goes end up ends take leave keep "
    "to of on onto in into at for with as by finally s t d ll re don"
)
"""Words that any request may have, and that change nothing by themselves."""
UNMISTAKABLE = _words(
    "the this that it its are is be has have must should please to of with and all every "
    "everything not never by get keep at or"
)
"""One of these shows that a request is in English."""
NUMBERS = {
    word: number
    for first, step, words in [
        (0, 1, "zero one two three four five six seven eight nine ten eleven twelve thirteen"),
        (14, 1, "fourteen fifteen sixteen seventeen eighteen nineteen"),
        (20, 10, "twenty thirty forty fifty sixty seventy eighty ninety"),
    ]
    for number, word in zip(range(first, 100, step), words.split(), strict=False)
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6}

_BOUNDS = {
    ">=": r"at least|no (?:less|fewer) than|minimum|or more",
    "<=": r"at most|no more than|maximum|up to|or (?:less|fewer)",
    ">": r"more than|greater than|above|over|exceeds?",
    "<": r"(?:less|fewer) than|below|under",
    "==": r"exactly",
}
_CUES = {
    "always": r"always|never|ever|at all times|at no (?:time|point)|throughout|the whole time",
    "no": r"no|none|nothing|nobody|nowhere|(?:not|never|\w+n['\u2019]t)\b.*\bany\w*",
    "not": r"not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|\w+n['\u2019]t|false"
    r"|without|stop|avoid|off|out|away|un\w+ed",
    "all": r"all(?! times)|every\w*|each",
    "some": r"some\w*|one|any\w*",
    "or": r"or|either",
    "qualified": r"if|unless|except|but|only|when|while|until|before|after|first|then|instead|from"
    r"|needn['\u2019]t|(?:need|n['\u2019]t|not) (?:not|have to|need)|forget",
}
_STAYING = re.compile(r"\b(?:keep|stay|remain)s?\b")


class Token(NamedTuple):
    """A word, and where it stands in the text."""

    word: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    """`Mill-2`, `mill 2` and `mill2` give the same words."""
    return [Token(match[0].casefold(), *match.span()) for match in _TOKEN.finditer(text)]


def stem(word: str) -> str:
    return re.sub(r"(?<=\w\w)([^\Wsl\d])\1$", r"\1", _ENDING.sub("", word))


def stems_of(text: str) -> set[str]:
    return {stem(token.word) for token in tokens_of(text)}


def is_negated(text: str) -> bool:
    return re.search(rf"\b(?:{_CUES['not']})\b", text.lower()) is not None


def cues_of(text: str, has_number: bool) -> tuple[set[str], set[str]]:
    """The logic that a sentence has, and the stems of its other words, fillers apart."""
    cues, text = set(), text.lower()
    for name, pattern in _BOUNDS.items() if has_number else ():
        text, count = re.subn(rf"\b(?:{pattern})\b", " ", text)
        cues |= {name} if count else set()
    cues |= {name for name, pattern in _CUES.items() if re.search(rf"\b(?:{pattern})\b", text)}
    if len(re.findall(rf"\b(?:{_CUES['not']})\b", text)) > 1 + ("neither" in text):
        cues.add("qualified")
    if "no" in cues:
        cues.discard("some")
    if _STAYING.search(text) and not has_number:
        cues.add("always")
    logic = "|".join(pattern for name, pattern in _CUES.items() if name != "no")
    rest = tokens_of(_STAYING.sub(" ", re.sub(rf"\b(?:{logic})\b", " ", text)))
    return cues, {stem(token.word) for token in rest if token.word not in FILLERS}
