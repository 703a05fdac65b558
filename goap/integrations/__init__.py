"""Thin adapters to other systems. Each needs its own extra."""
