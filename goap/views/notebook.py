"""Shows blocks in Jupyter. Pictures are PNG outputs of their own, which code hosts show too."""

from __future__ import annotations

from importlib import import_module
from itertools import groupby

from goap.core.errors import shorten
from goap.views import markup
from goap.views.blocks import Block, Heading, Picture
from goap.views.contents import blocks_of

_LONGEST_FALLBACK = 2000


def as_html(subject: object) -> str:
    return markup.fragment(blocks_of(subject))


def display(subject: object) -> None:
    show = import_module("IPython.display").display
    text = repr(subject) if type(subject).__str__ is object.__str__ else str(subject)
    if not hasattr(import_module("IPython").get_ipython(), "kernel"):
        print(text)
        return
    text, blocks = shorten(text, _LONGEST_FALLBACK), list[Block]()
    for block in markup.drawable(blocks_of(subject)):
        blocks += [Heading(block.title), block] if isinstance(block, Picture) else [block]
    for _, group in groupby(blocks, lambda block: isinstance(block, Picture)):
        first, *rest = group
        if isinstance(first, Picture):
            show({"image/png": markup.image(first, "png"), "text/plain": first.title}, raw=True)
        else:
            show({"text/html": markup.fragment([first, *rest]), "text/plain": text}, raw=True)
            text = ""
