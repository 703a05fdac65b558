"""How text is kept as it is in a CSV file and in a workbook, and how that is undone."""

from __future__ import annotations

import re

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

# XML forbids these, but for the carriage return, which it turns into a line feed.
_NOT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_CODE = r"x((?i:000[0-8b-f]|001[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef]|005f))"
_ESCAPE = re.compile(f"_{_CODE}_")
_TO_ESCAPE = re.compile(f"{_NOT_FOR_XML.pattern}|_(?=x[0-9a-fA-F]{{4}})")


def guard(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking text in a CSV file for a formula."""
    return f"'{text}" if text.lstrip("'").startswith(FORMULA_STARTS) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text) != text else text


def escape(text: str) -> str:
    """In Excel's own notation, such as `_x000D_`. openpyxl's helper covers only some controls."""
    return _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def unescape(text: str) -> str:
    """Only what `escape` writes, since openpyxl drops the guard from a literal `_x0041_`."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
