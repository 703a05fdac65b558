"""Runs plans against the real world.

A run is its log of events. `history` folds the log into a `Run`, `decisions` says what comes next
as a pure function of that, and `driver` alone touches the store, the clock and users' code.
"""
