"""Applies a stored amendment to the problem that it was made for."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from goap.formats.requests.domains import read_wish, with_proposals, with_wishes
from goap.model.amendments import Amendment
from goap.model.problem import Problem
from goap.model.shop import Shop

Subject = TypeVar("Subject", Problem, Shop)


def amend(problem: Subject, amendment: Amendment) -> Subject:
    if isinstance(problem, Shop):
        from goap.formats.requests.shops import read_change, with_changes

        changes = [read_change(problem, text) for text in amendment.statements]
        return replace(with_changes(problem, changes), amendment=amendment)
    wished = with_wishes(problem, [read_wish(problem, text) for text in amendment.statements])
    return replace(with_proposals(wished, amendment.proposals), amendment=amendment)
