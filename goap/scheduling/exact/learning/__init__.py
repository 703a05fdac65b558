"""Lazy clause generation: the exact search for shops in which an early start can do harm."""
