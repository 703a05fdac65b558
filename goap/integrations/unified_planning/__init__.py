"""goap as an engine of the unified-planning library."""

from goap.integrations.unified_planning.engine import GoapEngine, register

__all__ = ["GoapEngine", "register"]
