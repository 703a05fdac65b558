"""Measurements for docs/reference/performance.md. Run them with nothing else on the machine."""
