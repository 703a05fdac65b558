"""The formats of published benchmarks.

They are a few lines of numbers each, and are read here so that errors can name their line.
"""
