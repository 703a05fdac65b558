"""Solves a timed problem: directs its searches, verifies their plans, and settles the status."""
