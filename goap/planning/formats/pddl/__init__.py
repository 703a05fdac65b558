"""PDDL in (`reader`) and out (`writer`)."""
