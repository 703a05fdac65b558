"""A result or a verdict with the answers about it, as the command and the MCP server give them."""

from __future__ import annotations

from typing import Any

QUESTIONS = ("why", "why_not", "alternatives")
UNASKED_SECONDS = 3
"""For explaining a problem with no plan, when nobody has asked why."""


def with_answers(document: dict[str, Any], **answers: Any) -> dict[str, Any]:
    """Each of `QUESTIONS` is a field, which is null if it has no answer."""
    given = {name: answer.to_dict() for name, answer in answers.items() if answer is not None}
    document = document | dict.fromkeys(QUESTIONS) | given
    for fix in answers["why"].fixes[:1] if "why" in given else ():
        document["explanation"] += f"; {fix.text}"
    return document
