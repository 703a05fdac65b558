"""The code blocks of the README and the docs."""

import re

from tests.support.files import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language=None):
    """The text of each block in that language; with none, pairs of a language and a text."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return found if language is None else [text for kind, text in found if kind == language]
