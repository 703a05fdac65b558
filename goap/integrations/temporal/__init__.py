"""Runs as Temporal workflows. A `Runner` starts and steers them, and `Worker`s advance them."""

from goap.core.extras import needing

with needing("temporal", "running on Temporal"):
    from goap.integrations.temporal.runner import Runner
    from goap.integrations.temporal.worker import Worker

__all__ = ["Runner", "Worker"]
