"""Handlers over a SQLite ledger, with a card gateway that is flaky on purpose.

REFUNDS_LEDGER names the ledger. With REFUNDS_CRASH set, the process is killed just after it has
sent an email, to show what a crash in mid-step leaves behind.
"""

import os
import signal
import sqlite3
from contextlib import closing
from decimal import Decimal

from pydantic import BaseModel

import goap

OPENING_CENTS = 1_000_000
EXPIRED_CARDS = {"A-1003"}
SCHEMA = """
CREATE TABLE IF NOT EXISTS payments (key TEXT PRIMARY KEY, order_id TEXT, method TEXT, cents INT);
CREATE TABLE IF NOT EXISTS emails (order_id TEXT, body TEXT);
"""


class Receipt(BaseModel):
    reference: str
    amount: Decimal


def query(statement: str, *values: object) -> list[tuple[int, ...]]:
    with closing(sqlite3.connect(os.environ.get("REFUNDS_LEDGER", "ledger.db"))) as ledger, ledger:
        ledger.executescript(SCHEMA)
        return ledger.execute(statement, values).fetchall()


def pay(key: str, order: str, method: str, amount: Decimal) -> Receipt:
    # The key is what makes a second call for the same step harmless.
    cents = int(amount * 100)
    query("INSERT OR IGNORE INTO payments VALUES (?, ?, ?, ?)", key, order, method, cents)
    return Receipt(reference=key[-8:], amount=amount)


@goap.sensor("paid")
def is_paid(order: str) -> bool:
    return bool(query("SELECT 1 FROM payments WHERE order_id = ?", order))


@goap.sensor("balance")
def balance_now() -> Decimal:
    [(spent,)] = query("SELECT total(cents) FROM payments WHERE method = 'card'")
    return Decimal(OPENING_CENTS - int(spent)) / 100


@goap.handler(idempotent=True, backoff=0.1, inputs={"amount": "amount[o]"})
def refund_to_card(o: str, amount: Decimal, context: goap.Context) -> Receipt:
    if context.attempt == 1:
        raise goap.TransientError("the gateway answered 503")
    if o in EXPIRED_CARDS:
        raise goap.BadArgumentsError("the card has expired")
    return pay(context.idempotency_key, o, "card", amount)


@goap.handler(idempotent=True, inputs={"amount": "amount[o]"})
def issue_store_credit(o: str, amount: Decimal, context: goap.Context) -> Receipt:
    return pay(context.idempotency_key, o, "credit", amount)


def notify_customer(o: str, refund_to_card: Receipt | None) -> None:
    """An email cannot be sent twice harmlessly, so after a crash a person is asked."""
    how = f"card, reference {refund_to_card.reference}" if refund_to_card else "store credit"
    query("INSERT INTO emails VALUES (?, ?)", o, f"Refunded by {how}.")
    if os.environ.get("REFUNDS_CRASH"):
        os.kill(os.getpid(), signal.SIGKILL)
