"""Tells a thinking model's answer from its reasoning, however the server hands them over."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

_NAMES = r"(?:think|thinking|thought|reasoning|seed:think)"
_OPENING = re.compile(rf"\s*(?:<{_NAMES}>|\[THINK\]|<\|channel\|>analysis)")
_CLOSING = re.compile(rf"</{_NAMES}>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_MOST_STARTS = 200


def answer_in(content: str, reasoning: str) -> str:
    """Of a reply that was finished. It is empty if there is only reasoning."""
    if not content.strip():
        # A server that waits in vain for a closing tag takes the whole answer for reasoning.
        is_tagged = _CLOSING.search(reasoning) or _OPENING.match(reasoning)
        return answer_in(reasoning, "") if is_tagged else _last_object(reasoning)
    # A tag may also be part of the answer's own text.
    ends = [0, *(tag.end() for tag in _CLOSING.finditer(content))][-_MOST_STARTS:]
    for end in ends:
        if _is_object(_unfenced(content[end:])):
            return content[end:].strip()
    return "" if ends == [0] and _OPENING.match(content) else content[ends[-1] :].strip()


def text_in(blocks: list[dict[str, Any]], kind: str) -> str:
    """Of the blocks of one kind, `text` or `thinking`. Each holds text, or blocks of text."""
    parts = (block[kind] for block in blocks if block.get("type") == kind)
    return "".join(part if isinstance(part, str) else text_in(part, "text") for part in parts)


def was_thinking(content: str, reasoning: str, limit: int) -> bool:
    """Whether a reply that was cut off at `limit` tokens spent them on more than its answer."""
    start = content.lstrip()
    is_prose = bool(start) and (not start.startswith(("{", "```")) or bool(_CLOSING.search(start)))
    # Hosted models hide their reasoning. A token that is shown takes at least a character.
    is_hidden = len(content) < limit and not _is_object(content)
    return bool(reasoning) or is_prose or is_hidden


def _last_object(text: str) -> str:
    """The one that the text ends with. One that more words follow was a draft."""
    text = _unfenced(text)
    starts = [brace.start() for brace in re.finditer(r"\{", text)][-_MOST_STARTS:]
    return next((text[start:] for start in (0, *starts) if _is_object(text[start:])), "")


def _unfenced(text: str) -> str:
    return text.strip().removeprefix("```json").strip("`").strip()


def _is_object(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict)
    return False
