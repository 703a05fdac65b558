"""A planning problem and its expressions. It needs only the standard library."""
