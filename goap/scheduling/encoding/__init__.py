"""A shop as flat rows of integers, and what all its searches do with them."""
