"""Finds a heuristic's class by its name in the registry, `goap/core/heuristics.py`."""

from importlib import import_module

from goap.core.errors import InputError, unknown
from goap.core.heuristics import HEURISTICS
from goap.planning.heuristics.base import Heuristic


def heuristic_class(name: str) -> type[Heuristic]:
    if name not in HEURISTICS:
        raise InputError(unknown("heuristic", name, HEURISTICS))
    module, _, attribute = HEURISTICS[name].partition(":")
    found: type[Heuristic] = getattr(import_module(module), attribute)
    return found
