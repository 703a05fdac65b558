"""The options of `goap plan`, as Typer reads and describes them."""

import time
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import typer

from goap.cli import arguments
from goap.cli.planning import PlanArguments, run_plan
from goap.core.heuristics import heuristic_choices

_option = partial(typer.Option, rich_help_panel="Explaining")
Why = Annotated[bool, _option("--why", help="Say what each step is for.")]
WhyNot = Annotated[str | None, _option(metavar="STEP", help="Show the best plan that takes this.")]
Plans = Annotated[int | None, _option(metavar="K", min=1, help="Show the K cheapest plans.")]


class ModeChoice(StrEnum):
    """The choices of `--mode`."""

    AUTO = "auto"
    OPTIMAL = "optimal"
    FAST = "fast"


HeuristicChoice = StrEnum("HeuristicChoice", heuristic_choices())  # type: ignore[misc]


class EngineChoice(StrEnum):
    """The choices of `--engine`."""

    GOAP = "goap"
    CPSAT = "cpsat"


def _for_shops(metavar: str | None, text: str, **options: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Shops", **options)


def plan(
    context: typer.Context,
    domain_file: arguments.DomainFile,
    problem_file: arguments.ProblemFile = None,
    mode: Annotated[
        ModeChoice,
        typer.Option(help="auto: ever better plans, then a proof. optimal: A*. fast: first plan."),
    ] = ModeChoice.AUTO,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="S", min=0, help="Seconds; inf for no limit.", show_default="60; a shop 10"
        ),
    ] = None,
    memory_limit: Annotated[
        float | None,
        typer.Option(
            metavar="MIB", min=0, help="Memory in MiB.", show_default="half the machine's"
        ),
    ] = None,
    max_expansions: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The most steps of search.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most threads to use.")
    ] = None,
    heuristic: Annotated[
        HeuristicChoice, typer.Option(help="The estimate that A* uses on a domain.")
    ] = HeuristicChoice["auto"],
    goal: arguments.Goal = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PLAN",
            help="Save it: JSON, *.plan or *.html; a schedule also as *.csv, *.xlsx or folder/.",
        ),
    ] = None,
    as_json: arguments.AsJson = False,
    why: Why = False,
    why_not: WhyNot = None,
    plans: Plans = None,
    ask: arguments.Ask = None,
    model: arguments.ModelName = None,
    api_base: arguments.ApiBase = None,
    cache: arguments.Cache = None,
    bridge: arguments.Bridging = False,
    save_actions: arguments.SaveActions = None,
    seed: Annotated[int, _for_shops("N", "For the local search.", min=0)] = 0,
    engine: Annotated[EngineChoice, _for_shops(None, "cpsat needs OR-Tools.")] = EngineChoice.GOAP,
    previous: Annotated[
        str | None, _for_shops("PLAN", "Improve on this schedule; with --now, repair it.")
    ] = None,
    now: Annotated[str | None, _for_shops("TIME", "With --previous: the present time.")] = None,
    freeze: Annotated[
        float | None, _for_shops("MINUTES", "With --now: keep this much in place.", min=0)
    ] = None,
    actuals: Annotated[
        str | None, _for_shops("FILE", "With --now: what did not go as planned.")
    ] = None,
    move_cost: Annotated[
        float | None, _for_shops("COST", "With --now: the price of moving a step.", min=0)
    ] = None,
) -> None:
    """Find a plan or schedule. Exits with 0 for one, 1 if there is none, 3 at a limit.

    It exits with 4 if it has a question about --ask, or if the plan rests on assumptions.
    """
    given: dict[str, Any] = locals() | {"mode": mode.value, "engine": engine.value}
    given["heuristic"] = heuristic.value
    del given["context"]
    run_plan(PlanArguments(**given), context.obj or time.monotonic())
