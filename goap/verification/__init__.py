"""Replays plans on the ungrounded model. It is plain on purpose, and knows nothing of search."""

from goap.verification.replay import verify

__all__ = ["verify"]
