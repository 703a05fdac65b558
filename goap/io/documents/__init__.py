"""YAML, JSON and Python values as one kind of tree, whose nodes know their places."""

DOCUMENT_SUFFIXES = ".yaml", ".yml", ".json"
