"""Parses the text of an expression or an effect with `ast`. Nothing is ever evaluated.

Python sees only the skeleton: each name, number and quoted name is first masked by as many `x`s.
So `from` can be a name, decimals never become floats, and offsets count characters, not bytes.
"""

from __future__ import annotations

import ast
import re
import threading
from itertools import pairwise
from typing import Literal, NamedTuple

from goap.core.errors import InputError, Place, shorten
from goap.io.documents.nodes import Scalar
from goap.planning.formats.domain.unsupported import lacking_feature

TRUTHS = {"true": True, "True": True, "false": False, "False": False}
KEYWORDS = frozenset(["and", "or", "not", "in", "if", "else", "for"])
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""

_NUMBER = r"(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LETTER = r"(?:\w|[^\x00-\x7f\s])"
_TOKEN = re.compile(
    rf"(?P<quoted>{QUOTED})"
    # A number may not touch a name, or the masks of `v1` and `.2` would pass for one name.
    rf"|(?<![\w.])(?P<number>(?>{_NUMBER}))(?!{_LETTER})"
    rf"|(?P<name>{_LETTER}+)"
    r"|(?P<foreign>&&|\|\||\*\*|<[-=]>|[-=<>]>|<<|!(?!=)|[^-+*/%<>=!()\[\]{},:.\s])"
)
_SPACE = re.compile(r"\s")
_ESCAPE = re.compile(r"\\([\\'\"])")
_LONE_EQUALS = re.compile(r"(?<![=!<>+*/%-])=(?![=<>])")
_INSTEAD = {
    **dict.fromkeys(["&&", "&", "AND"], "write `and`"),
    **dict.fromkeys(["||", "|", "OR"], "write `or`"),
    **dict.fromkeys(["!", "~", "NOT"], "write `not`"),
    **dict.fromkeys(["**", "^"], "powers are not supported, so multiply instead"),
    **dict.fromkeys(["<<", ">>"], "shifts are not supported, so multiply or divide instead"),
    **dict.fromkeys(["->", "implies"], "write an implication as `not a or b`"),
    **dict.fromkeys(["<->", "<=>", "iff"], "write `==`"),
    **dict.fromkeys(["<>", "xor"], "write `!=`"),
    "=>": "write `>=`, or an implication as `not a or b`",
    **{
        word: str(lacking_feature(word))
        for word in ("maximize", "maximise", "minimize", "minimise", "eventually", "until")
    },
    "mod": "write `%`",
    "div": "write `//`",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "use straight quotes"),
    **dict.fromkeys("\u2013\u2014\u2212", "write `-`"),
    "\u2264": "write `<=`",
    "\u2265": "write `>=`",
    "\u2260": "write `!=`",
    "is": "write `==`",
    ";": "write each item as its own entry in a list",
    "#": "put comments outside the expression",
    "?": "write a parameter as its bare name, and a choice as `a if test else b`",
}
USE_DOUBLE_EQUALS = "`=` sets a value, and only in an effect; to compare, write `==`"

# In early releases of Python 3.11, threads share one depth counter inside `ast.parse`.
_PARSING = threading.Lock()


class Atom(NamedTuple):
    """A name, a quoted text or a number, and where it stands in the expression."""

    kind: Literal["name", "quoted", "number"]
    text: str
    offset: int


class Syntax:
    """A parsed scalar. Each `ast.Name` in `tree` stands for an atom."""

    __slots__ = ("_indent", "atoms", "scalar", "tree")

    def __init__(self, scalar: Scalar) -> None:
        self.scalar = scalar
        self.atoms: dict[int, Atom] = {}
        masked = _SPACE.sub(" ", _TOKEN.sub(self._mask, scalar.text))
        skeleton = masked.lstrip()
        self._indent = len(masked) - len(skeleton)
        if not skeleton:
            raise InputError("the expression is empty", scalar.place)
        try:
            with _PARSING:
                self.tree = ast.parse(skeleton).body[0]
        except SyntaxError as error:
            raise self._explain(error, masked) from None
        except (RecursionError, MemoryError):
            reason = (
                "the expression is too long or too deeply nested: a chain may have about 3,000 "
                "terms; try `sum`, `all` or `any`"
            )
            raise InputError(reason, scalar.place) from None

    def atom(self, node: ast.AST) -> Atom | None:
        return self.atoms[node.col_offset + self._indent] if isinstance(node, ast.Name) else None

    def place(self, node: ast.expr | ast.stmt) -> Place:
        offset = node.col_offset + self._indent
        return self.scalar.place_at(self.atoms[offset].offset if offset in self.atoms else offset)

    def error(self, reason: str, node: ast.expr | ast.stmt) -> InputError:
        return InputError(reason, self.place(node))

    def _mask(self, match: re.Match[str]) -> str:
        text, offset = match[0], match.start()
        if match.lastgroup == "quoted" and len(text) > 2:
            # The quotes become spaces, which keep the mask apart from its neighbours.
            self.atoms[offset + 1] = Atom("quoted", unquote(text), offset)
            return f" {'x' * (len(text) - 2)} "
        if text in KEYWORDS:
            return text
        if match.lastgroup == "number":
            self.atoms[offset] = Atom("number", text, offset)
        elif match.lastgroup == "name" and f"x{text}".isidentifier():
            self.atoms[offset] = Atom("name", text, offset)
        else:
            raise self._foreign(text, offset, match.lastgroup)
        return "x" * len(text)

    def _foreign(self, text: str, offset: int, kind: str | None) -> InputError:
        if kind == "name":
            index = next(n for n, char in enumerate(text) if not f"x{char}".isidentifier())
            text, offset = text[index], offset + index
        if kind == "quoted":
            reason = "a name cannot be empty"
        elif text in ("'", '"'):
            reason = "this quote is never closed"
        else:
            instead = _INSTEAD.get(text, "if it is part of a name, put the name in quotes")
            reason = f"{text!r} has no meaning in an expression; {instead}"
        return InputError(reason, self.scalar.place_at(offset))

    def _explain(self, error: SyntaxError, masked: str) -> InputError:
        end = len(masked.rstrip()) - 1
        offset = min(self._indent + error.offset - 1, end) if error.offset else end
        neighbours = [
            (left, right)
            for (start, left), (following, right) in pairwise(self.atoms.items())
            if not masked[start:following].lstrip("x").strip()
        ]
        if neighbours:
            offset, reason = _explain_neighbours(*neighbours[0])
        elif any(word in error.msg for word in ("closed", "match", "nested", "'else'")):
            reason = error.msg
        elif (equals := _LONE_EQUALS.search(masked)) and _is_misplaced(equals):
            offset = equals.start()
            reason = f"{USE_DOUBLE_EQUALS}; several effects go in a list"
        else:
            reason = f"`{shorten(self.scalar.text.strip(), 80)}` is not a valid expression"
        return InputError(reason, self.scalar.place_at(offset))


def _explain_neighbours(left: Atom, right: Atom) -> tuple[int, str]:
    for atom in (left, right):
        if atom.kind == "name" and atom.text in _INSTEAD:
            return atom.offset, f"`{atom.text}` is not an operator; {_INSTEAD[atom.text]}"
    return right.offset, (
        f"expected an operator between {left.text!r} and {right.text!r}; "
        "a name with spaces goes in quotes"
    )


def _is_misplaced(equals: re.Match[str]) -> bool:
    """Whether there is more to it than the one `=` of an effect whose value is at fault."""
    target, value = equals.string[: equals.start()], equals.string[equals.end() :]
    is_target = re.fullmatch(r"\s*x+\s*(\[.*\])?\s*", target) and " and " not in target
    return not is_target or _LONE_EQUALS.search(value) is not None


def parse(scalar: Scalar) -> Syntax:
    if scalar.syntax is None:
        scalar.syntax = Syntax(scalar)
    syntax: Syntax = scalar.syntax
    return syntax


def unquote(text: str) -> str:
    return _ESCAPE.sub(r"\1", text[1:-1])


def subscripts_of(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def is_variable_name(name: str) -> bool:
    return name.isidentifier() and name not in KEYWORDS and name not in TRUTHS
