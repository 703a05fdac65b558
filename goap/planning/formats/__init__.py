"""Reads domain files, PDDL, Python definitions, text plans and requests."""
