"""Readers and writers: domain files, Python definitions, PDDL, tables and plan files."""
