"""Files as text, as documents with line numbers, and as tables."""
