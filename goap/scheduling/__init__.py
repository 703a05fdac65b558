"""Turns a shop into a flat integer task, and searches it in compiled code."""
