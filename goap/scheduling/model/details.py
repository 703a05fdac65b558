"""The user's own columns, which mean nothing to a schedule and are copied into it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from goap.core.frozen import FrozenDict

Texts: TypeAlias = tuple[str | None, ...]


class Details(NamedTuple):
    """The other columns of the orders and the routings, under names that no output has itself."""

    order_columns: tuple[str, ...] = ()
    step_columns: tuple[str, ...] = ()
    """Those of the orders, as a step's row names them, and then those of the routings."""
    orders: Mapping[str, Texts] = FrozenDict()
    routings: Mapping[tuple[str, str, str | None], Texts] = FrozenDict()
    """By product, step and machine."""

    def of_order(self, job: str) -> dict[str, str | None]:
        texts = self.orders.get(job) or (None,) * len(self.order_columns)
        return dict(zip(self.order_columns, texts, strict=True))

    def of_step(
        self, job: str, product: str, step: str, machine: str | None
    ) -> dict[str, str | None]:
        texts = *self.of_order(job).values(), *self.routings.get((product, step, machine), ())
        return dict.fromkeys(self.step_columns) | dict(zip(self.step_columns, texts, strict=False))
