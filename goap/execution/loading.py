"""Makes the subject of a new run, or finds that of a stored one again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from goap.api.loading import load
from goap.api.sides import amend
from goap.core.amendments import Amendment
from goap.core.errors import InputError
from goap.execution.binding import Function
from goap.execution.history import History
from goap.execution.shops import ShopSubject
from goap.execution.stored_problems import restore
from goap.execution.subjects import DomainSubject, Subject, find_file
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop


def subject_of(source: Problem | Shop) -> Subject:
    """Raises `InputError` for anything that is neither."""
    if isinstance(source, Shop):
        return ShopSubject(source)
    if getattr(source, "timing", None):
        from goap.execution.timed import TimedSubject

        return TimedSubject(source)
    return DomainSubject(source)


def subject_of_run(
    history: History, given: Problem | Shop | None, functions: Mapping[str, Function] | None = None
) -> Subject:
    """`functions` are for the callables of a problem that only the log has."""
    source: Any = _find_again(history, functions) if given is None else given
    if (request := history.settings["request"]) and getattr(source, "amendment", True) is None:
        source = amend(source, Amendment.from_dict(request))
    subject = subject_of(source)
    if (subject.problem.timing is None) != (history.time is None):
        raise InputError("a run cannot go on once its domain has become timed, or ceased to be")
    return subject


def _find_again(history: History, functions: Mapping[str, Function] | None) -> Any:
    """The files come first, so that an edit of them is noticed."""
    origin = history.settings["origin"]
    files = {file: find_file(file) for file in origin["files"]} if origin else {}
    if origin and all(files.values()):
        return load(*filter(None, files.values()), goal=origin["goal"])
    if stored := history.stored.get(history.digest):
        return restore(stored, functions)
    for file in (file for file, found in files.items() if found is None):
        advice = "say where it is now, with `goap runs resume ID FILE` or by passing the problem"
        raise InputError(f"the run's file {file!r} is gone; {advice}")
    raise InputError("this run's problem was made in Python; pass it to carry on")
