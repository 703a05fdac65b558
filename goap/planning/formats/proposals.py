"""Writes the steps that a model has proposed as a domain file."""

from __future__ import annotations

from collections.abc import Iterable

from goap.core.amendments import Proposal


def as_domain_file(proposals: Iterable[Proposal]) -> str:
    import yaml

    actions = {
        name: {"description": description, "pre": list(pre), "effect": effect, "cost": cost}
        for name, description, pre, effect, cost in proposals
    }
    return yaml.safe_dump({"actions": actions}, sort_keys=False, allow_unicode=True)
