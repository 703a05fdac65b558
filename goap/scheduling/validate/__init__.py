"""Checks a schedule rule by rule, plainly. It shares no logic with the search."""
