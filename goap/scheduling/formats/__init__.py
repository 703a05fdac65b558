"""Shops from CSV folders, workbooks, YAML, Python and benchmark files; and schedules in tables."""
