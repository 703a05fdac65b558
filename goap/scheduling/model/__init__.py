"""A shop. It needs only the standard library."""
