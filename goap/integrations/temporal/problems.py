"""Finds a run's problem on a worker. It never travels, since it may hold the user's code."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from goap.core.errors import InputError
from goap.execution.history import History
from goap.execution.loading import subject_of, subject_of_run
from goap.execution.subjects import Subject
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

Source: TypeAlias = Iterable[Problem | Shop] | Callable[[str], Problem | Shop | None]


class Problems:
    """The problems that a worker was given."""

    def __init__(self, source: Source) -> None:
        if not callable(source) and not isinstance(source, Iterable):
            raise InputError("problems is a list of problems, or a function of a run's id")
        self._make = source if callable(source) else None
        listed = () if callable(source) else source
        self._listed = {subject_of(problem).digest: problem for problem in listed}

    def subject(self, run: str, history: History) -> Subject:
        settings = history.settings
        # Never by name: approving a "changed" problem could then run another customer's.
        problem = self._make(run) if self._make else self._listed.get(history.digest)
        if problem is None and settings["origin"] is None:
            name = settings["problem"]
            raise InputError(f"{name!r} was made in Python, and is not in the worker's `problems`")
        return subject_of_run(history, problem)
