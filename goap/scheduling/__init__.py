"""Schedules for shops. Data flows through the folders in this order:

    formats -> model -> encoding -> construct -> local_search and exact -> validate -> explain

`features` says which engines are sound for a shop. `solving` directs the flow, and decides what may
be claimed.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from goap.scheduling.model.shop import Shop as Shop
else:

    def __getattr__(name: str) -> object:
        """So that a type hint can name `Shop`, whose import would slow every small plan."""
        if name != "Shop":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from goap.scheduling.model.shop import Shop

        return Shop
