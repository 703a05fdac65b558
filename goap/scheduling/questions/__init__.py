"""A planner's questions about a shop, each answered by solving variants of it."""
