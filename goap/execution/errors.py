"""Why a run could not be read or advanced."""

from goap.core.errors import GoapError


class StoreError(GoapError):
    """The store cannot be read or written. No step runs that it has not recorded."""


class BusyError(StoreError):
    """Another process is advancing this run."""


class UnreadableError(StoreError):
    """What was read is damaged, or of a later version. Other runs may be sound."""
