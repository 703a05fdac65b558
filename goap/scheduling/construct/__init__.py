"""Builds a schedule from a list of operations."""
