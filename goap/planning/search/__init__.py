"""The compiled state space, and the searches over it."""
