"""Explains results in the words of the problem."""
