"""Directs encoding, search and validation, and decides what may be claimed."""
