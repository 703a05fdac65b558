"""Makes the subject of a new run, or finds that of a stored one again."""

from __future__ import annotations

from typing import Any

from goap.api.loading import load
from goap.api.sides import amend
from goap.core.amendments import Amendment
from goap.core.errors import InputError
from goap.execution.event_types import Fields
from goap.execution.history import History
from goap.execution.shops import ShopSubject
from goap.execution.subjects import DomainSubject, Subject, find_file
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop


def subject_of(source: Problem | Shop) -> Subject:
    """Raises `InputError` for anything that is neither."""
    return ShopSubject(source) if isinstance(source, Shop) else DomainSubject(source)


def subject_of_run(history: History, given: Problem | Shop | None) -> Subject:
    source: Any = _load_again(history.settings["origin"]) if given is None else given
    if (request := history.settings["request"]) and getattr(source, "amendment", True) is None:
        source = amend(source, Amendment.from_dict(request))
    return subject_of(source)


def _load_again(origin: Fields | None) -> Problem | Shop:
    if origin is None:
        raise InputError("this run's problem was made in Python; pass it to carry on")
    files = []
    for file in origin["files"]:
        if (found := find_file(file)) is None:
            advice = (
                "say where it is now, with `goap runs resume ID FILE` or by passing the problem"
            )
            raise InputError(f"the run's file {file!r} is gone; {advice}")
        files.append(found)
    return load(*files, goal=origin["goal"])
