"""Numbers a shop's items, and scales their amounts to whole numbers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from goap.core.errors import InputError
from goap.core.numbers import Exact
from goap.scheduling.encoding.modes import Meaning
from goap.scheduling.encoding.scales import whole
from goap.scheduling.encoding.task import NONE, StockRows
from goap.scheduling.model.shop import OperationId, Shop

_LARGEST_AMOUNT = 2**61


def encode_stock(
    shop: Shop, keys: Sequence[OperationId], finished: Mapping[str, int], modes: list[Meaning]
) -> StockRows:
    """`keys` are the operations of the task, and `finished` is when the others are, by job."""
    scales = _scales(shop)
    if not scales:
        return StockRows([], [], {}, [])
    numbers = {item: number for number, item in enumerate(scales)}
    now = shop.rescheduling.now if shop.rescheduling else 0
    started = shop.rescheduling.started if shop.rescheduling else {}
    receipts = {item: Counter({now: 0}) for item in scales}
    for item, quantity, available in shop.stock:
        receipts[item][max(now, available)] += int(quantity * scales[item])
    materials: dict[OperationId, list[tuple[int, int, int]]] = defaultdict(list)
    for key, operation in shop.operations.items():
        for item, used in started[key].mode.materials if key in started else ():
            receipts[item][now] -= int(used * scales[item])
        for item, *amounts in operation.materials:
            uses, yields = (int(amount * scales[item]) for amount in amounts)
            if key in started:
                is_over = not started[key].remaining
                receipts[item][now] += yields * is_over - uses
                uses, yields = 0, yields * (not is_over)
            materials[key] += [(numbers[item], uses, yields)] if uses or yields else []
    unfinished, products = {key.job for key in keys}, []
    for name, job in shop.jobs.items():
        amount = int(job.yields * scales[job.product]) if job.yields else 0
        products.append(
            (numbers[job.product], amount) if amount and name in unfinished else (NONE, 0)
        )
        if amount and name not in unfinished:
            receipts[job.product][max(now, finished[name])] += amount
    in_order = [sorted(by_time.items()) for by_time in receipts.values()]
    by_mode = {
        number: [(numbers[item], int(used * scales[item])) for item, used in mode.materials if used]
        for number, (mode, _) in enumerate(modes)
        if mode.materials
    }
    return StockRows(in_order, [materials[key] for key in keys], by_mode, products)


def is_short_for_good(stock: StockRows) -> bool:
    """Whether some item's level ends below zero, in whatever order the work is done."""
    levels = [sum(amount for _, amount in receipts) for receipts in stock.receipts]
    for item, uses, yields in (material for listing in stock.materials for material in listing):
        levels[item] += yields - uses
    for item, amount in stock.products:
        if item != NONE:
            levels[item] += amount
    return any(level < 0 for level in levels)


def _scales(shop: Shop) -> dict[str, int]:
    amounts: dict[str, list[Exact]] = defaultdict(list)
    for item, quantity, _ in shop.stock:
        amounts[item].append(quantity)
    for operation in shop.operations.values():
        for item, uses, yields in operation.materials:
            amounts[item] += uses, yields
        for item, uses in (pair for mode in operation.modes for pair in mode.materials):
            amounts[item].append(uses)
    for job in shop.jobs.values():
        if job.yields:
            amounts[job.product].append(job.yields)
    scales = {}
    for item, exact in amounts.items():
        scaled, scales[item] = whole(exact)
        if sum(scaled) > _LARGEST_AMOUNT:
            reason = f"the amounts of {item} are too large, or have too many decimal places"
            raise InputError(f"overflow: {reason}, to add exactly; round them")
    return scales
