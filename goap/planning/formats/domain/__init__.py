"""Compiles domain files, and the same structures written in Python, into a `Problem`.

    YAML, JSON or Python -> nodes -> documents -> one outline -> vocabulary -> Problem

Nodes are plain data with places. Documents are pydantic models, which check the keys. The outline
merges the documents. The vocabulary holds the types and the state, declared or inferred, and every
expression is checked against it.
"""
