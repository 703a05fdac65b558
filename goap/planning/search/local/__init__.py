"""Local search on whole plans, for tasks that are much about the order of their steps."""
