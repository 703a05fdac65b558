"""The names of the flags, counters and actions that are added to a problem to ask about it."""

_MARKER = "\0"
"""No file can have it, so these names clash with none. No message may have it either."""


def hidden(name: str) -> str:
    return _MARKER + name


def is_hidden(name: str) -> bool:
    return name.startswith(_MARKER)


def unmarked(name: str) -> str:
    return name.removeprefix(_MARKER)
