"""`goap plan`."""

import re
import sys
import time
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, cast

import typer

import goap
from goap.api.documents import with_answers
from goap.cli import display, questions, requests
from goap.cli.arguments import AsJson, DomainFile, Goal, ProblemFile, check_output
from goap.cli.exits import Exit, reporting_errors
from goap.core.errors import InputError
from goap.core.heuristics import heuristic_choices
from goap.core.result import Result
from goap.io.text import write_text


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


_PLAIN_OPTIONS: dict[str, tuple[str, Callable[[str], object]]] = {
    "--mode": ("|".join(ModeChoice), ModeChoice),
    "--time-limit": (r"[0-9]{1,9}(\.[0-9]+)?", float),
    "--threads": (r"[1-9][0-9]{0,3}", int),
}
_EXITS = {"optimal": Exit.OK, "feasible": Exit.OK, "unsolvable": Exit.NO, "unknown": Exit.LIMIT}


def plan(
    context: typer.Context,
    domain_file: DomainFile,
    problem_file: ProblemFile = None,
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
    goal: Goal = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PLAN",
            help="Save it: JSON, *.plan or *.html; a schedule also as *.csv, *.xlsx or folder/.",
        ),
    ] = None,
    as_json: AsJson = False,
    why: questions.Why = False,
    why_not: questions.WhyNot = None,
    plans: questions.Plans = None,
    ask: requests.Ask = None,
    model: requests.ModelName = None,
    api_base: requests.ApiBase = None,
    cache: requests.Cache = None,
    bridge: requests.Bridging = False,
    save_actions: requests.SaveActions = None,
    seed: Annotated[int, _for_shops("N", "For the local search.", min=0)] = 0,
    engine: Annotated[EngineChoice, _for_shops(None, "cpsat needs OR-Tools.")] = EngineChoice.GOAP,
    previous: Annotated[str | None, _for_shops("PLAN", "Repair this earlier schedule.")] = None,
    now: Annotated[str | None, _for_shops("TIME", "With --previous: the present time.")] = None,
    freeze: Annotated[
        float | None, _for_shops("MINUTES", "With --previous: keep this much in place.", min=0)
    ] = None,
    actuals: Annotated[
        str | None, _for_shops("FILE", "With --previous: what did not go as planned.")
    ] = None,
    move_cost: Annotated[
        float | None, _for_shops("COST", "With --previous: the price of moving a step.", min=0)
    ] = None,
) -> None:
    """Find a plan or schedule. Exits with 0 for one, 1 if there is none, 3 at a limit.

    It exits with 4 if it has a question about --ask, or if the plan rests on assumptions.
    """
    started = context.obj or time.monotonic()
    with reporting_errors(as_json):
        from goap.api.sides import side_of
        from goap.views.saving import check_format

        problem, inputs = requests.load_for(domain_file, problem_file, goal, ask)
        if save_actions and not bridge:
            raise InputError("--save-actions needs --bridge")
        if save_actions:
            check_output(Path(save_actions), inputs)
        for output in outputs or ():
            check_format(problem, output)
            check_output(Path(output), [*inputs, *map(Path, filter(None, [actuals]))])
        seconds = side_of(problem).DEFAULT_SECONDS if time_limit is None else time_limit
        seconds -= time.monotonic() - started
        fields, proposed = {}, None
        if ask is not None or bridge:
            consultation = requests.Consultation(requests.model_of(model, api_base), as_json)
            if ask is not None:
                problem = consultation.ask(problem, ask, cache, _as_date(problem, now))
            if bridge:
                proposed = consultation.bridge(problem, seconds)
                problem = proposed.problem
            fields = consultation.fields
        questions.check(problem, why_not, plans)
        given = {"freeze": freeze, "actuals": actuals, "move_cost": move_cost}
        repair: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        solve: Callable[..., Result] = partial(goap.solve, problem)
        if previous is not None and now is not None:
            solve = partial(goap.reschedule, problem, previous, now, **repair)
        elif previous is not None or now is not None or repair:
            raise InputError("rescheduling needs both --previous and --now")
        with display.progress_line() as progress:
            result = solve(
                mode=mode.value,
                time_limit=max(seconds, 0),
                memory_limit=memory_limit,
                max_expansions=max_expansions,
                threads=threads,
                heuristic=heuristic.value,
                seed=seed,
                engine=engine.value,
                progress=progress,
            )
        left = seconds - result.stats.seconds
        answers = questions.answers(problem, result, why, why_not, plans, left, time_limit)
        if as_json:
            display.print_json(with_answers(result.to_dict(), **dict(answers)) | fields)
        else:
            display.print_result(result)
            for name, answer in answers:
                text = "\n".join(answer._details()) if name == "why" else str(answer)
                display.print_comments(text)
    # After printing, so that a full disk does not lose the plan.
    with reporting_errors():
        for output in outputs or ():
            if result.plan is not None:
                goap.save_plan(problem, result, output)
            elif Path(output).is_file():
                display.print_note(f"{output} is left as it was, since there is no plan to save")
        if save_actions and proposed is not None and proposed.status == "proposed":
            write_text(save_actions, proposed.to_yaml())
    raise typer.Exit(Exit.WAITING if result.assumptions else _EXITS[result.status])


def _as_date(shop: Any, now: str | None) -> Any:
    """When rescheduling, `tomorrow` counts from `--now`."""
    if now is None:
        return None
    from goap.api.rescheduling import date_of

    return date_of(shop, now)


def plan_at_once(arguments: list[str], started: float) -> None:
    """Exits, if this is `plan` in its commonest forms. Typer's parser takes a third of its time."""
    if arguments[:1] != ["plan"]:
        return
    files, words = [], iter(arguments[1:])
    options: dict[str, Any] = {}
    for word in words:
        if word in _PLAIN_OPTIONS:
            pattern, convert = _PLAIN_OPTIONS[word]
            if not re.fullmatch(pattern, value := next(words, "")):
                return
            options[word[2:].replace("-", "_")] = convert(value)
        elif word == "--json":
            options["as_json"] = True
        else:
            files.append(word)
    if len(files) in (1, 2) and not any(name.startswith("-") for name in files):
        try:
            plan(cast(typer.Context, SimpleNamespace(obj=started)), *files, **options)  # type: ignore[arg-type]
        except typer.Exit as outcome:
            sys.exit(outcome.exit_code)
