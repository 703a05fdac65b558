"""Estimates of the cost from a state to the goal. `goap/core/heuristics.py` registers them."""
