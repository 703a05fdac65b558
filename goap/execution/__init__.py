"""Runs plans against the real world.

A run is its log of events. `history` folds the log into a `Run`, `decisions` says what comes next
as a pure function of that, `executor` alone calls users' code, and `driver` joins them to the
store.
"""
