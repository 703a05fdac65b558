"""Checks plans and schedules on the model. It is plain on purpose, and knows nothing of search."""
