"""Searches that improve a schedule, and prove nothing."""
