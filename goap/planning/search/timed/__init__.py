"""The searches of timed problems: one that finds and improves plans, and one that proves."""
