"""The commands that ask about a shop: `promise`, `compare` and `bottlenecks`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

import goap
from goap.cli import display
from goap.cli.arguments import AsJson
from goap.cli.exits import BY_STATUS, reporting_errors
from goap.cli.files import check_output, load

ShopFile = Annotated[str, typer.Argument(metavar="SHOP", help="A shop.", show_default=False)]
Previous = Annotated[
    str | None, typer.Option(metavar="PLAN", help="The schedule that people work to.")
]
Now = Annotated[str | None, typer.Option(metavar="TIME", help="With --previous: the present time.")]
TimeLimit = Annotated[
    float, typer.Option(metavar="S", min=0, help="Seconds for all of it; inf for no limit.")
]
Threads = Annotated[int | None, typer.Option(metavar="N", min=1, help="The most threads to use.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="For the local search.")]

_PROMISE_FIELDS: dict[str, object] = {
    **dict.fromkeys(["order", "earliest", "lower_bound", "wanted", "wanted_status"]),
    "added_tardiness": None,
    "verified": False,
    "changed_orders": (),
    "measures": None,
    "steps": (),
}


def promise(
    context: typer.Context,
    shop_file: ShopFile,
    product: Annotated[str, typer.Option(metavar="NAME", help="Any product that has a routing.")],
    quantity: Annotated[float, typer.Option(metavar="N", min=0, help="How many of it.")] = 1,
    by: Annotated[
        str | None, typer.Option(metavar="TIME", help="A wanted date: say what it costs whom.")
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="NAME", help="The new order's name.", show_default="new")
    ] = None,
    previous: Previous = None,
    now: Now = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option("--output", "-o", metavar="PLAN", help="Save the schedule, as `plan` does."),
    ] = None,
    time_limit: TimeLimit = 5,
    threads: Threads = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the earliest date for a new order that makes no other order late.

    Exits with 0 for a date, 1 if there is none or --by cannot be kept at all, 3 at a limit.
    """
    with reporting_errors(as_json, _PROMISE_FIELDS):
        shop, inputs = load(shop_file, None, None)
        for output in outputs or ():
            from goap.views.saving import check_format

            check_format(shop, output)
            check_output(Path(output), inputs)
        common = _common(context, previous, now, time_limit, threads, seed)
        answer = goap.promise(shop, product, quantity, by=by, order=order, **common)
        _print(answer, as_json)
    with reporting_errors():
        for output in outputs or ():
            if answer.shop is not None and answer.plan is not None:
                goap.save_plan(answer.shop, answer.plan, output)
            elif Path(output).is_file():
                display.print_note(f"{output} is left as it was, since there is no plan to save")
    raise SystemExit(BY_STATUS[answer.wanted_status or answer.status])


def compare(
    context: typer.Context,
    shop_file: ShopFile,
    scenarios: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SCENARIO]...",
            help="Another shop; or tables without orders or routings, to add to the first.",
            show_default=False,
        ),
    ] = None,
    additions: Annotated[
        list[str] | None,
        typer.Option("--add", metavar="FILE", help="A scenario that adds these tables to SHOP."),
    ] = None,
    previous: Previous = None,
    now: Now = None,
    time_limit: TimeLimit = 10,
    threads: Threads = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Put scenarios side by side, with their measures and the orders that change.

    Exits with 0 if all have a schedule, 1 if one has none, 3 at a limit.
    """
    with reporting_errors(as_json, {"scenarios": (), "changed_orders": ()}):
        from goap.api.shop_questions import name_of, read_scenario

        base, _ = load(shop_file, None, None)
        shops = [read_scenario(name_of(shop_file), base, None), *(scenarios or ())]
        shops += (read_scenario(name_of(path), path, base, adds=True) for path in additions or ())
        answer = goap.compare(shops, **_common(context, previous, now, time_limit, threads, seed))
        _print(answer, as_json)
    raise SystemExit(BY_STATUS[answer.status])


def bottlenecks(
    context: typer.Context,
    shop_file: ShopFile,
    previous: Previous = None,
    now: Now = None,
    time_limit: TimeLimit = 10,
    threads: Threads = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the bottleneck, and what one more unit or shift of it would gain.

    Exits with 0 for an answer, 1 if the shop has no schedule, 3 at a limit.
    """
    with reporting_errors(as_json, {"bottleneck": None, "cost": None, "changes": ()}):
        shop, _ = load(shop_file, None, None)
        answer = goap.bottlenecks(
            shop, **_common(context, previous, now, time_limit, threads, seed)
        )
        _print(answer, as_json)
    raise SystemExit(BY_STATUS[answer.status])


def _common(
    context: typer.Context,
    previous: str | None,
    now: str | None,
    seconds: float,
    threads: int | None,
    seed: int,
) -> dict[str, Any]:
    """Starting up and reading the shop count against the time limit."""
    left = max(seconds - (time.monotonic() - (context.obj or time.monotonic())), 0)
    return {"previous": previous, "now": now, "time_limit": left, "threads": threads, "seed": seed}


def _print(answer: Any, as_json: bool) -> None:
    if as_json:
        display.print_json(answer.to_dict())
    else:
        display.print_answer(answer)
