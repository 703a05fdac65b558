"""Grounds a timed problem: a task of instant operators, with what a search must know of their times."""
