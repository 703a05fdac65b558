"""Why a run could not be advanced. The run itself is unharmed, and can be resumed."""

from goap.model.errors import GoapError


class StoreError(GoapError):
    """The store cannot be read or written. No step runs that it has not recorded."""


class BusyError(StoreError):
    """Another process is advancing this run."""
