"""Directs grounding, search and verification, and decides what may be claimed."""

from goap.solving.solver import solve

__all__ = ["solve"]
