"""Answers questions about a problem by solving problems made from it."""
