"""Reads tables as people and spreadsheets save them. It knows nothing of what a table is for."""
