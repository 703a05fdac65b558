"""What `goap plan` does. It needs no Typer, whose import is a tenth of a small task's time."""

import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import goap
from goap.api.documents import with_answers
from goap.cli import display, questions, requests
from goap.cli.exits import BY_STATUS, Exit, reporting_errors
from goap.cli.files import check_output
from goap.core.errors import InputError
from goap.core.result import Result
from goap.io.text import write_text

_PLAIN_OPTIONS: dict[str, tuple[str, Callable[[str], object]]] = {
    "--mode": ("auto|optimal|fast", str),
    "--time-limit": (r"[0-9]{1,9}(\.[0-9]+)?", float),
    "--threads": (r"[1-9][0-9]{0,3}", int),
}


class PlanArguments(NamedTuple):
    """The arguments of `goap plan`, which `plan_options.py` describes."""

    domain_file: str
    problem_file: str | None = None
    mode: str = "auto"
    time_limit: float | None = None
    memory_limit: float | None = None
    max_expansions: int | None = None
    threads: int | None = None
    heuristic: str = "auto"
    goal: list[str] | None = None
    outputs: list[str] | None = None
    as_json: bool = False
    why: bool = False
    why_not: str | None = None
    plans: int | None = None
    ask: str | None = None
    model: str | None = None
    api_base: str | None = None
    cache: str | None = None
    bridge: bool = False
    save_actions: str | None = None
    seed: int = 0
    engine: str = "goap"
    previous: str | None = None
    now: str | None = None
    freeze: float | None = None
    actuals: str | None = None
    move_cost: float | None = None


def run_plan(given: PlanArguments, started: float) -> NoReturn:
    with reporting_errors(given.as_json):
        from goap.api.sides import side_of

        files = given.domain_file, given.problem_file
        problem, inputs = requests.load_for(*files, given.goal, given.ask)
        if given.save_actions and not given.bridge:
            raise InputError("--save-actions needs --bridge")
        if given.save_actions:
            check_output(Path(given.save_actions), inputs)
        for output in given.outputs or ():
            from goap.views.saving import check_format

            check_format(problem, output)
            check_output(Path(output), [*inputs, *map(Path, filter(None, [given.actuals]))])
        seconds = side_of(problem).DEFAULT_SECONDS if given.time_limit is None else given.time_limit
        seconds -= time.monotonic() - started
        fields, proposed = {}, None
        if given.ask is not None or given.bridge:
            model = requests.model_of(given.model, given.api_base)
            consultation = requests.Consultation(model, given.as_json)
            if given.ask is not None:
                now = _as_date(problem, given.now)
                problem = consultation.ask(problem, given.ask, given.cache, now)
            if given.bridge:
                proposed = consultation.bridge(problem, seconds)
                problem = proposed.problem
            fields = consultation.fields
        questions.check(problem, given.why_not, given.plans)
        stated = {"freeze": given.freeze, "actuals": given.actuals, "move_cost": given.move_cost}
        repair: dict[str, Any] = {k: value for k, value in stated.items() if value is not None}
        solve: Callable[..., Result] = partial(goap.solve, problem, previous=given.previous)
        if given.previous is not None and given.now is not None:
            solve = partial(goap.reschedule, problem, given.previous, given.now, **repair)
        elif given.now is not None or repair:
            raise InputError("rescheduling needs both --previous and --now")
        with display.progress_line() as progress:
            result = solve(
                mode=given.mode,
                time_limit=max(seconds, 0),
                memory_limit=given.memory_limit,
                max_expansions=given.max_expansions,
                threads=given.threads,
                heuristic=given.heuristic,
                seed=given.seed,
                engine=given.engine,
                progress=progress,
            )
        left = seconds - result.stats.seconds
        asked = given.why, given.why_not, given.plans
        answers = questions.answers(problem, result, *asked, left, given.time_limit)
        if given.as_json:
            display.print_json(with_answers(result.to_dict(), **dict(answers)) | fields)
        else:
            display.print_result(result)
            for name, answer in answers:
                text = "\n".join(answer._details()) if name == "why" else str(answer)
                display.print_comments(text)
    # After printing, so that a full disk does not lose the plan.
    with reporting_errors():
        for output in given.outputs or ():
            if result.plan is not None:
                goap.save_plan(problem, result, output)
            elif Path(output).is_file():
                display.print_note(f"{output} is left as it was, since there is no plan to save")
        if given.save_actions and proposed is not None and proposed.status == "proposed":
            write_text(given.save_actions, proposed.to_yaml())
    sys.exit(Exit.WAITING if result.assumptions else BY_STATUS[result.status])


def _as_date(shop: Any, now: str | None) -> Any:
    """When rescheduling, `tomorrow` counts from `--now`."""
    if now is None:
        return None
    from goap.api.rescheduling import date_of

    return date_of(shop, now)


def plan_at_once(arguments: list[str], started: float) -> None:
    """Exits, if this is `plan` in its commonest forms. Typer would add half to its time."""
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
        run_plan(PlanArguments(*files, **options), started)  # type: ignore[arg-type]
