"""Which features a shop uses, and for which each algorithm is sound."""
