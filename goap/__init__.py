"""Declare actions and hard constraints; get a verified, optimal plan."""

__version__ = "0.1.0"
