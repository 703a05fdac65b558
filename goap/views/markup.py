"""Blocks as HTML, and pictures as images. The only place where text becomes markup."""

from __future__ import annotations

import io
import warnings
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.util import find_spec
from typing import Any

from goap.core.extras import how_to_add
from goap.views.blocks import Block, Heading, Picture, Table, Text, printable_lines

_MOST_ROWS = 2000
_DOTS_PER_INCH = 100
_SETTINGS: dict[Any, Any] = {
    # Otherwise a name with two dollar signs would be read as a formula.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "goap",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.facecolor": "white",
}
_LONGEST_UNWRAPPED = 16
STYLE = """
.goap { font: 14px/1.45 system-ui, sans-serif; color: #1c2330; }
.goap h3 { margin: 28px 0 6px; font-size: 16px; }
.goap table { border-collapse: collapse; margin-bottom: 14px; }
.goap td, .goap th { padding: 3px 14px 3px 0; border-bottom: 1px solid #e3e6ec; }
.goap th { position: sticky; top: 0; background: #fff; }
.goap code { font-size: 13px; background: #f1f3f7; padding: 0 3px; border-radius: 3px; }
"""


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def page(title: str, blocks: Iterable[Block]) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(printable_lines(title))}</title>\n<style>{STYLE}</style>\n"
        '<body style="max-width:1000px;margin:24px auto;padding:0 16px">\n'
        f'<h1 class="goap" style="font-size:22px">{escape(printable_lines(title))}</h1>\n'
        f"{fragment(blocks)}\n</html>\n"
    )


def fragment(blocks: Iterable[Block]) -> str:
    parts = [_html(block) for block in drawable(blocks)]
    # The classes keep a notebook from typesetting what stands between dollar signs.
    return '<div class="goap tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"


def drawable(blocks: Iterable[Block]) -> list[Block]:
    """Without matplotlib, one line stands for all the pictures."""
    blocks = list(blocks)
    rest = [block for block in blocks if not isinstance(block, Picture)]
    if len(rest) == len(blocks) or can_draw():
        return blocks
    return [*rest, Text(f"Pictures need matplotlib; {how_to_add('plots', anywhere=True)}")]


def image(picture: Picture, kind: str) -> str:
    """In base 64."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|.*does not support .* natively")
        figure = Figure(picture.inches, _DOTS_PER_INCH, layout="constrained")
        picture.draw(figure)
        metadata = {"Date": None} if kind == "svg" else {"Software": None}
        figure.savefig(file, format=kind, metadata=metadata)
    return b64encode(file.getvalue()).decode()


def _html(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h3>{_words(text)}</h3>"
        case Text(text, label):
            return f"<p>{f'<b>{_words(label)}</b> ' if label else ''}{_words(text)}</p>"
        case Table(columns, rows):
            head = "".join(f'<th style="text-align:left">{_words(name)}</th>' for name in columns)
            lines = [head, *("".join(map(_cell, row)) for row in rows[:_MOST_ROWS])]
            table = "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"
            more = f"<p>and {len(rows) - _MOST_ROWS:,} more</p>" if len(rows) > _MOST_ROWS else ""
            return f'<div style="max-height:520px;overflow:auto">{table}</div>{more}'
    # In an image, an SVG file can run no script.
    source = f"data:image/svg+xml;base64,{image(block, 'svg')}"
    title = escape(block.title)
    return f'<h3>{title}</h3><img alt="{title}" style="max-width:100%" src="{source}">'


def as_text(text: str) -> str:
    """HTML that shows this text as it is, in an element or in a quoted attribute."""
    return escape(text if text.replace("\n", "").isprintable() else printable_lines(text))


def _cell(text: str) -> str:
    wrapping = ";white-space:nowrap" if len(text) <= _LONGEST_UNWRAPPED else ""
    return f'<td style="text-align:left;vertical-align:top{wrapping}">{_words(text)}</td>'


def _words(text: str) -> str:
    """Our messages put conditions between backticks. Some notebooks heed no class, only tags."""
    html = as_text(text).replace("$", "<span>$</span>").replace("\n", "<br>")
    parts = html.split("`")
    if len(parts) % 2 == 0:
        return html
    return "".join(f"<code>{part}</code>" if n % 2 else part for n, part in enumerate(parts))
