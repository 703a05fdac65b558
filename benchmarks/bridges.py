"""How often a model bridges a dead end in mid-run with the right tool and arguments.

python -m benchmarks.bridges MODEL [--api-base URL]

A model wrote these cases. Each is run with its own tool alone, and with the tools of all.
"""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable

import goap

CASES = [
    # What fails, what it would achieve, why, and the tool and the argument that would do instead.
    ("ship_parcel", "shipped", "the post is on strike; the parcel is P-17", "book_courier", "P-17"),
    ("email_customer", "customer_told", "the mailbox of kim is full", "send_text_message", "kim"),
    ("charge_card", "paid", "the card for order A-7 has expired", "send_invoice", "A-7"),
    ("clear_disk", "disk_has_room", "the files on db1 may not be deleted", "grow_disk", "db1"),
    ("pick_from_shelf", "part_in_hand", "the shelf has no hinge left", "order_part", "hinge"),
    ("take_train", "arrived", "no trains run to Bonn today", "rent_car", "Bonn"),
]
TOOLS = {
    "book_courier": "Have a courier fetch the parcel with this number.",
    "send_text_message": "Send a text message to the customer with this name.",
    "send_invoice": "Send an invoice for the order with this number.",
    "grow_disk": "Add disk space to the server with this name.",
    "order_part": "Order the part with this name from the supplier.",
    "rent_car": "Rent a car to drive to the town with this name.",
}


def attempt(model: goap.Model, case: tuple[str, ...], offered: list[str], store: str) -> str:
    action, effect, reason, tool, argument = case
    calls: list[tuple[str, str]] = []

    def fail() -> None:
        raise goap.UnavailableError(reason)

    def make(name: str) -> Callable[[str], None]:
        def call(which: str) -> None:
            calls.append((name, which))

        call.__doc__ = TOOLS[name]
        return call

    handlers = {name: make(name) for name in offered} | {action: fail, "close_case": lambda: None}
    actions = [
        goap.Action(action, effect=effect),
        goap.Action("close_case", pre=effect, effect="closed"),
    ]
    problem = goap.define(state={}, goal="closed", actions=actions)
    runner = goap.Runner(handlers, store, model=model)
    run = runner.start(problem, on_no_plan="bridge", tools=offered)
    if run.question is None or run.question["about"] != "bridge":
        return "no bridge"
    proposals = run.question["proposals"]
    if all(row["by"] != "tool" for row in proposals):
        return "for a person or the model"
    runner.approve(run.id)
    is_done = runner.resume(run.id).status == "done"
    if is_done and calls == [(tool, argument)]:
        return "right"
    return "wrong argument" if [name for name, _ in calls] == [tool] else "wrong tool"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--api-base")
    arguments = parser.parse_args()
    model = goap.Model(arguments.model, api_base=arguments.api_base, timeout=300)
    outcomes = "right", "wrong argument", "wrong tool", "for a person or the model", "no bridge"
    print(f"| tools offered | runs | {' | '.join(outcomes)} |\n|{' --- |' * (len(outcomes) + 2)}")
    with tempfile.TemporaryDirectory() as folder:
        for label, is_alone in ("the right one", True), ("all six", False):
            counts = Counter(
                attempt(model, case, [case[3]] if is_alone else list(TOOLS), f"{folder}/runs.db")
                for case in CASES
            )
            cells = " | ".join(str(counts[outcome]) for outcome in outcomes)
            print(f"| {label} | {len(CASES)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
