"""Keys that name a table or one of its entries: `road[place, place]`, `runs[web-1]`."""

from __future__ import annotations

import re

from goap.core.errors import InputError, shorten
from goap.io.documents.nodes import Scalar, TupleKey, name_of
from goap.planning.formats.domain.syntax import QUOTED, unquote

_KEY = re.compile(rf"\s*+({QUOTED}|[^\[\]]*[^\[\]\s])\s*+(?:\[(.*)\]\s*)?", re.DOTALL)
_SUBSCRIPT = re.compile(rf"\s*+({QUOTED}|[^\[\],]*[^\[\],\s])\s*(,|\Z)")
_QUOTED = re.compile(QUOTED)


def split_key(key: Scalar) -> tuple[str, list[Scalar]]:
    """The name and its subscripts. These can only be names, so they need no quotes."""
    if isinstance(key, TupleKey):
        return key.parts[0].text, key.parts[1:]
    if key.text.isidentifier():
        return key.text, []
    whole = _KEY.fullmatch(name_of(key, "a name"))
    if whole is None:
        raise _malformed(key)
    subscripts = []
    position, end = whole.span(2)
    while position >= 0:
        match = _SUBSCRIPT.match(key.text, position, end)
        if match is None:
            raise _malformed(key)
        text = _bare(match[1])
        subscripts.append(Scalar(text, text, key.place_at(match.start(1))))
        position = match.end() if match[2] else -1
    return _bare(whole[1]), subscripts


def _bare(text: str) -> str:
    return unquote(text) if _QUOTED.fullmatch(text) else text


def _malformed(key: Scalar) -> InputError:
    reason = f"expected a name like `fuel` or `road[a, b]`, not {shorten(key.text, 80)!r}"
    return InputError(reason, key.place)
