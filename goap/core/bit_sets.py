"""Sets of small numbers, each as one Python integer with a bit for each member."""


def members(bits: int) -> list[int]:
    """In rising order."""
    found = []
    while bits:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return found
