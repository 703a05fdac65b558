"""The one import of unified-planning, which is optional and ships no types."""

from goap.core.extras import needing

with needing("unified-planning", "goap's engine for unified-planning"):
    from unified_planning import (  # type: ignore[import-untyped, unused-ignore]
        engines,
        environment,
        model,
        plans,
    )

__all__ = ["engines", "environment", "model", "plans"]
