"""Grounds a timed problem: instant operators, with what a search must know of their times."""
