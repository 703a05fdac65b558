"""Says what went wrong in YAML in terms of the fix, above all where YAML and expressions clash."""

from __future__ import annotations

import re
from typing import NoReturn

import yaml

from goap.core.errors import InputError, Place, shorten
from goap.io.documents.nodes import TOO_DEEP

_QUOTE_IT = "put the whole expression in quotes"
_NO_BREAK_SPACE = re.compile(r"""(?:[ -]*|[^#'":]*:)\xa0""")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


def explain(error: yaml.YAMLError, lines: list[str], file: str, in_flow: bool) -> InputError:
    """`in_flow` is whether the error came inside `[...]` or `{...}`."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return _unprintable(lines, file)
    mark, opening = error.problem_mark, error.context_mark
    for number, line in enumerate(lines[: mark.line + 2], 1):
        if match := _NO_BREAK_SPACE.match(line):
            reason = "this is a no-break space, which YAML does not take for a space"
            return InputError(reason, Place(file, number, match.end()))
    if opening and "simple key" in (error.context or ""):
        reason = "expected `key: value` here; is a colon, or the space after it, missing?"
        return InputError(reason, Place(file, opening.line + 1, opening.column + 1))
    if opening and "quoted scalar" in (error.context or "") and "escape" not in str(error.problem):
        reason = "this quote is never closed"
        return InputError(reason, Place(file, opening.line + 1, opening.column + 1))
    line = lines[mark.line] if mark.line < len(lines) else ""
    place = Place(file, mark.line + 1, mark.column + 1)
    if reason_here := _trap(line[: mark.column], line[mark.column :], str(error.problem), in_flow):
        return InputError(reason_here, place)
    if in_flow and opening and opening.line < mark.line and "flow" in (error.context or ""):
        reason = f"this bracket is not closed, or a comma is missing before line {place.line}"
        return InputError(reason, Place(file, opening.line + 1, opening.column + 1))
    hint = "" if line[: mark.column].strip() or in_flow else "; check the indentation"
    return InputError(f"this is not valid YAML: {error.problem}{hint}", place)


def _trap(before: str, after: str, problem: str, in_flow: bool) -> str | None:
    if "nesting depth" in problem:
        return TOO_DEEP
    if "\t" in before + after[:1] and not before.strip(" \t-"):
        return "YAML does not allow tabs for indentation; use spaces"
    if "cannot start any token" in problem:
        return f"in YAML, a value cannot start with {after[:1]!r} unless it is in quotes"
    if in_flow and re.search(r"\w$", before) and re.match(r"\w*\[", after):
        return (
            "inside [...] or {...}, YAML takes the bracket of a subscript for the start of a list; "
            f"{_QUOTE_IT}, or write one item to a line"
        )
    if "mapping values" in problem:
        return (
            f"YAML takes this `: ` for the start of a mapping; if it is part of a text, {_QUOTE_IT}"
            ", and otherwise check the colons and indentation of this line and the one above"
        )
    if before.rstrip().endswith(("'", '"')) and not after.startswith(("'", '"')):
        return f"YAML ends a value at its closing quote; {_QUOTE_IT} of the other kind"
    if "escape" in problem:
        return "a backslash starts an escape inside double quotes; use single quotes"
    return None


def _unprintable(lines: list[str], file: str) -> InputError:
    for number, line in enumerate(lines, 1):
        if match := _UNPRINTABLE.search(line):
            reason = f"YAML does not allow the control character U+{ord(match[0]):04X}"
            return InputError(reason, Place(file, number, match.start() + 1))
    return InputError("this is not valid YAML", Place(file))


def refuse_cut_expression(text: str, following: str, place: Place) -> None:
    """`[min(a, b) > 1]` is valid YAML, but for a list of two texts."""
    if following in (",", ":") and text.count("(") > text.count(")"):
        reason = f"YAML ends the value at the `{following}` after `{shorten(text, 60)}`"
        raise InputError(f"{reason}; {_QUOTE_IT}", place)


def refuse_tag(tag: str, place: Place) -> NoReturn:
    if tag.startswith("!"):
        reason = f"YAML takes {tag!r} for a tag, and tags are not supported; negate with `not`"
        raise InputError(reason, place)
    raise InputError(f"the YAML tag {shorten(tag, 80)!r} is not supported", place)
