"""The calls that take a domain or a shop alike. `sides.py` is where the two are told apart."""
