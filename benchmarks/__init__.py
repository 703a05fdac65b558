"""Measurements for docs/performance.md. Run them with nothing else on the machine."""
