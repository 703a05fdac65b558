"""Statements: the small language that a request in words is read into, and that plans store.

It can state a goal and add rules. It has no way to lift a rule or change an action.
"""
