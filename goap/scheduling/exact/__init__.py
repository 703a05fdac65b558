"""Searches that give bounds and proofs."""
