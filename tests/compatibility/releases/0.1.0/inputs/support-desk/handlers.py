"""Handlers, tools and checks for the support desk. What they do is appended to desk.log."""

from pathlib import Path

import goap

TICKETS = {
    "T-1": {"message": "Hello, when will my kettle arrive?", "parcel": "due on Friday"},
    "T-2": {"message": "The teapot came smashed to pieces.", "parcel": "delivered on Monday"},
}


def note(line: str) -> None:
    with Path("desk.log").open("a", encoding="utf-8") as log:
        print(line, file=log)


@goap.handler(idempotent=True)
def fetch(t: str) -> str:
    return TICKETS[t]["message"]


def send_replacement(t: str) -> None:
    note(f"{t}: replacement sent")


def send_reply(t: str, draft_reply: dict[str, str]) -> None:
    note(f"{t}: replied {draft_reply['reply']!r}")


def hand_to_a_person(t: str) -> None:
    note(f"{t}: handed to a person")


# The run fills in `t`, so the model cannot reach another customer's ticket.
@goap.handler(idempotent=True)
def order_status(t: str) -> str:
    """Where this customer's parcel is."""
    return TICKETS[t]["parcel"]


def give_voucher(t: str, euros: int) -> None:
    """Give this customer a voucher, as an apology."""
    if euros <= 0:
        raise goap.BadArgumentsError("a voucher is worth at least 1 euro")
    note(f"{t}: voucher of {euros} euros")


def is_brief(output: dict[str, str]) -> bool | str:
    return 3 <= len(output["reply"].split()) <= 120 or "the reply must have 3 to 120 words"


def promises_no_refund(output: dict[str, str]) -> bool | str:
    return "refund" not in output["reply"].lower() or "do not mention refunds"
