"""`goap run` and `goap runs`."""

import json
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

import goap
from goap.cli import arguments, display, requests
from goap.cli.arguments import AsJson, DomainFile, Goal, ProblemFile
from goap.cli.exits import Exit, Fields, reporting_errors
from goap.core.errors import InputError

if TYPE_CHECKING:
    from goap.execution.run import Run
    from goap.execution.runner import Runner

runs = typer.Typer(help="Look at, steer and resume runs.", no_args_is_help=True)

_HANDLERS = typer.Option("--handlers", metavar="FILE.py", help="A function for each action.")
Id = Annotated[str, typer.Argument(metavar="ID", show_default=False)]
Handlers = Annotated[str | None, _HANDLERS]
Store = Annotated[
    str | None,
    typer.Option(
        metavar="PATH_OR_URL", help="SQLite or PostgreSQL.", show_default="GOAP_STORE, goap-runs.db"
    ),
]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Who.", show_default="this user")]
Why = Annotated[str, typer.Option(metavar="TEXT", help="The reason, for the audit trail.")]
Question = Annotated[
    int | None, typer.Option(metavar="N", help="Answer only if the run still asks this one.")
]

Inputs = Annotated[
    list[str] | None,
    typer.Option("--input", metavar="NAME=VALUE", help="As JSON, or else text; may be repeated."),
]

_EXITS = {"done": Exit.OK, "waiting": Exit.WAITING}
_NO_RUN: Fields = {"id": None, "question": None, "steps": (), "plans": ()}


class TrailFormat(StrEnum):
    """The choices of `--format`."""

    TEXT = "text"
    JSONL = "jsonl"
    MERMAID = "mermaid"
    ACTIONS = "actions"


class OnNoPlan(StrEnum):
    """The choices of `--on-no-plan`."""

    FAIL = "fail"
    ASK = "ask"
    BRIDGE = "bridge"


def run(
    domain_file: DomainFile,
    problem_file: ProblemFile = None,
    handlers: Handlers = None,
    store: Store = None,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="A new name.")] = None,
    goal: Goal = None,
    plan: Annotated[
        str | None, typer.Option("--plan", metavar="PLAN", help="Begin with it.")
    ] = None,
    budget: Annotated[
        list[str] | None, typer.Option(metavar="NAME=N", help="Such as steps=50; may be repeated.")
    ] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="ACTION", help="Only these; may be repeated.")
    ] = None,
    approve_plan: Annotated[bool, typer.Option("--approve-plan", help="Ask first.")] = False,
    concurrency: Annotated[int, typer.Option(metavar="N", min=1, help="Steps at once.")] = 1,
    time_limit: Annotated[float, typer.Option(metavar="S", min=0, help="For each search.")] = 10,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Call and store nothing.")] = False,
    as_json: AsJson = False,
    ask: arguments.Ask = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not wait to confirm --ask.")] = False,
    model: arguments.ModelName = None,
    api_base: arguments.ApiBase = None,
    cache: arguments.Cache = None,
    bridge: arguments.Bridging = False,
    inputs: Inputs = None,
    state: Annotated[
        list[str] | None, typer.Option(metavar="ENTRY=VALUE", help="Over `init`; may be repeated.")
    ] = None,
    on_no_plan: Annotated[OnNoPlan, typer.Option(help="What a stuck run does.")] = OnNoPlan.FAIL,
    tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For a bridge; may be repeated.")
    ] = None,
    approve_bridges: Annotated[bool, typer.Option(help="Ask before a bridge is taken.")] = True,
    seconds_per_unit: Annotated[
        float, typer.Option(metavar="S", min=0, help="Of a timed domain's time; 0 never waits.")
    ] = 60,
) -> None:
    """Plan and execute. Exits with 0 when done, 1 if it failed, 4 if it waits for a person."""
    with reporting_errors(as_json, _NO_RUN):
        if handlers is None and not dry_run:
            raise InputError("a run needs --handlers, unless it is a --dry-run")
        limits, llm = goap.Budget(**_limits(budget or [])), requests.model_of(model, api_base)
        problem, _ = requests.load_for(domain_file, problem_file, goal, ask)
        with display.keeping_json_whole(as_json):
            runner = _runner(handlers, store, as_json, model=llm)
        consultation = requests.Consultation(llm, as_json, _NO_RUN, limits)
        problem = problem if ask is None else consultation.ask(problem, ask, cache)
        problem = consultation.bridge(problem, time_limit).problem if bridge else problem
    with reporting_errors(as_json, _NO_RUN), display.keeping_json_whole(as_json):
        result = runner.start(
            problem,
            id=id,
            plan=None if plan is None else goap.load_plan(plan),
            budget=limits,
            allow=allow or None,
            approve_plan=approve_plan,
            confirm_goal=not yes,
            concurrency=concurrency,
            planning_seconds=time_limit,
            dry_run=dry_run,
            inputs=_assignments(inputs),
            state=_assignments(state),
            on_no_plan=on_no_plan.value,
            tools=tool or (),
            approve_bridges=approve_bridges,
            seconds_per_unit=seconds_per_unit,
        )
    _finish(result, as_json, has_advanced=True)


@runs.command("list")
def list_runs(
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
    status: Annotated[
        list[str] | None,
        typer.Option("--status", metavar="STATUS", help="Only these; may be repeated."),
    ] = None,
) -> None:
    """Every run, oldest first. Exits with 2 if one of them cannot be read."""
    # Not through `Runner`, which takes longer to import than this takes to run.
    from goap.execution import listing
    from goap.execution import store as stores
    from goap.execution.events import without_collecting

    with reporting_errors(as_json, _NO_RUN), without_collecting():
        found = listing.list_runs(stores.Store(store), status or None)
        if as_json:
            rows = [{"id": r.id, "status": r.status, "explanation": r.explanation} for r in found]
            display.print_json({"runs": rows})
        else:
            display.print_runs(found)
        faults = [run.explanation for run in found if run.status == "unreadable"]
        for fault in faults:
            display.print_error(fault)
    raise SystemExit(Exit.BAD_INPUT if faults else Exit.OK)


@runs.command()
def show(
    id: Id,
    store: Store = None,
    handlers: Handlers = None,
    format: Annotated[TrailFormat, typer.Option(help="Of the audit trail.")] = TrailFormat.TEXT,
    as_json: AsJson = False,
) -> None:
    """A run's audit trail."""
    with reporting_errors(as_json, _NO_RUN):
        found = goap.Runner(store=store).get(id)
        if as_json:
            display.print_json(found.to_dict())
        else:
            display.print_lines(found.export(format.value))
            if format is TrailFormat.TEXT:
                display.print_runs([found])


@runs.command()
def resume(
    id: Id,
    handlers: Annotated[str, _HANDLERS],
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="If they have moved.", show_default=False),
    ] = None,
    store: Store = None,
    as_json: AsJson = False,
    model: arguments.ModelName = None,
    api_base: arguments.ApiBase = None,
) -> None:
    """Carry on after a crash or an answer. Exits as `goap run` does."""
    with reporting_errors(as_json, _NO_RUN):
        llm = requests.model_of(model, api_base)
        problem = None
        if files:
            if len(files) > 2:
                raise InputError("give a domain file, and at most one problem file")
            origin = goap.Runner(store=store).get(id)._history.settings["origin"] or {}
            problem = goap.load(*files, goal=origin.get("goal"))
    _steer(lambda runner: runner.get(id), handlers, store, as_json, llm, problem)


@runs.command()
def serve(
    handlers: Annotated[str, _HANDLERS],
    store: Store = None,
    interval: Annotated[float, typer.Option(metavar="S", help="Between looks at the store.")] = 1,
    capacity: Annotated[int, typer.Option(metavar="N", min=1, help="Runs at once.")] = 32,
    model: arguments.ModelName = None,
    api_base: arguments.ApiBase = None,
) -> None:
    """Resume runs that are answered, due or orphaned, until Ctrl-C or SIGTERM."""
    import signal
    import threading

    def report(event: dict[str, Any]) -> None:
        if event["type"] in ("resumed", "asked", "ended"):
            said = event.get("text") or event.get("status") or "resumed"
            display.print_progress(f"run {event['run']}: {said}")

    with reporting_errors():
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        llm = requests.model_of(model, api_base)
        runner = goap.Runner(handlers, store, model=llm, on_event=report)
        runner.serve(interval=interval, capacity=capacity, stop=stop)


@runs.command()
def approve(
    id: Id,
    by: By = None,
    why: Why = "",
    question: Question = None,
    output: Annotated[
        str,
        typer.Option(
            metavar="JSON", help="Asked for, or of a step that happened.", show_default=False
        ),
    ] = "null",
    inputs: Inputs = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Keep records under a new name; may be repeated."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Forget records that no longer fit; may be repeated."),
    ] = None,
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """Say yes to what a run asks. With --handlers, this and the commands below also resume it."""

    def tell(runner: "Runner") -> "Run":
        try:
            value = json.loads(output)
        except ValueError as error:
            raise InputError(f"--output is not JSON: {error}") from None
        return runner.approve(
            id,
            by=by,
            why=why,
            question=question,
            output=value,
            rename=_renames(rename),
            drop=drop,
            inputs=_assignments(inputs),
        )

    _steer(tell, handlers, store, as_json)


@runs.command()
def reject(
    id: Id,
    by: By = None,
    why: Why = "",
    question: Question = None,
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """Say no to what a run asks."""
    _steer(lambda r: r.reject(id, by=by, why=why, question=question), handlers, store, as_json)


@runs.command()
def cancel(
    id: Id,
    undo: Annotated[bool, typer.Option("--undo", help="Also undo its steps.")] = False,
    by: By = None,
    why: Why = "",
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """End a run, once any step that is running is over."""
    _steer(
        lambda r: r.cancel(id, undo=undo, by=by, why=why),
        handlers if undo else None,
        store,
        as_json,
    )


@runs.command()
def budget(
    id: Id,
    limits: Annotated[list[str], typer.Argument(metavar="NAME=N...", show_default=False)],
    by: By = None,
    why: Why = "",
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """Set new totals for a run's budgets."""
    _steer(
        lambda r: r.raise_budget(id, by=by, why=why, **_limits(limits)), handlers, store, as_json
    )


@runs.command()
def goal(
    id: Id,
    expression: Annotated[str, typer.Argument(metavar="EXPR", show_default=False)],
    by: By = None,
    why: Why = "",
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """Give a run another goal."""
    _steer(lambda r: r.change_goal(id, expression, by=by, why=why), handlers, store, as_json)


@runs.command("state")
def change_state(
    id: Id,
    values: Annotated[list[str], typer.Argument(metavar="ENTRY=VALUE...", show_default=False)],
    by: By = None,
    why: Why = "",
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """Give values to entries of a run's state."""
    _steer(
        lambda r: r.change_state(id, _assignments(values) or {}, by=by, why=why),
        handlers,
        store,
        as_json,
    )


@runs.command()
def disable(
    id: Id,
    action: Annotated[str, typer.Argument(metavar="ACTION", show_default=False)],
    by: By = None,
    why: Why = "",
    store: Store = None,
    handlers: Handlers = None,
    as_json: AsJson = False,
) -> None:
    """Have a run plan around an action."""
    _steer(lambda r: r.disable(id, action, by=by, why=why), handlers, store, as_json)


@runs.command()
def replay(
    id: Id, handlers: Annotated[str, _HANDLERS], store: Store = None, as_json: AsJson = False
) -> None:
    """Whether a run would go the same way today, calling nothing. Exits with 1 if not."""
    with reporting_errors(as_json, _NO_RUN):
        with display.keeping_json_whole(as_json):
            divergence = goap.Runner(handlers, store).replay(id)
        text = "the run would go the same way" if divergence is None else str(divergence)
        if as_json:
            display.print_json({"id": id, "same": divergence is None, "explanation": text})
        else:
            display.print_lines(text)
    raise SystemExit(Exit.OK if divergence is None else Exit.NO)


def _steer(
    tell: "Callable[[Runner], Run]",
    handlers: str | None,
    store: str | None,
    as_json: bool,
    model: "goap.Model | None" = None,
    problem: "goap.Problem | goap.Shop | None" = None,
) -> NoReturn:
    with reporting_errors(as_json, _NO_RUN), display.keeping_json_whole(as_json):
        earlier: list[dict[str, Any]] = []
        runner = _runner(handlers, store, as_json, earlier, model)
        result = tell(runner)
        if handlers is not None:
            earlier += () if as_json else result.events
            result = runner.resume(result.id, problem)
    _finish(result, as_json, has_advanced=handlers is not None)


def _finish(result: "Run", as_json: bool, has_advanced: bool) -> NoReturn:
    with reporting_errors():
        if as_json:
            display.print_json(result.to_dict())
        else:
            display.print_runs([result])
    raise SystemExit(_EXITS.get(result.status, Exit.NO) if has_advanced else Exit.OK)


def _runner(
    handlers: str | None,
    store: str | None,
    as_json: bool,
    earlier: Sequence[dict[str, Any]] = (),
    model: "goap.Model | None" = None,
) -> "Runner":
    """Narrates new events, naming steps and plans by the `earlier` ones as they are by then."""
    from goap.execution.audit import Narrator

    narrator = Narrator()

    def narrate(event: dict[str, Any]) -> None:
        if event["type"] in ("started", "resumed"):
            display.print_note(f"this is run {event['run']}")
            for past in earlier:
                narrator.tell(past)
        if (line := narrator.tell(event)) and event["type"] not in ("asked", "ended"):
            display.print_progress(line)

    return goap.Runner(handlers, store, model=model, on_event=None if as_json else narrate)


def _renames(texts: list[str] | None) -> dict[str, str]:
    renames: dict[str, str] = {}
    for text in texts or ():
        old, _, new = map(str.strip, text.partition("="))
        if not old or not new:
            raise InputError(f"expected --rename OLD=NEW, such as balance=funds, not {text!r}")
        if renames.setdefault(old, new) != new:
            raise InputError(f"{old!r} is renamed twice")
    return renames


def _assignments(texts: list[str] | None) -> dict[str, Any] | None:
    values: dict[str, Any] = {}
    for text in texts or ():
        name, sign, value = map(str.strip, text.partition("="))
        if not name or not sign:
            raise InputError(f"expected NAME=VALUE, such as amount=40, not {text!r}")
        if name in values:
            raise InputError(f"{name!r} is given twice")
        try:
            values[name] = json.loads(value)
        except ValueError:
            values[name] = value
    return values or None


def _limits(texts: list[str]) -> dict[str, Any]:
    from goap.core.budgets import check_limits

    limits: dict[str, object] = {}
    for text in texts:
        name, _, value = text.partition("=")
        try:
            limits[name.strip().replace("-", "_")] = float(value)
        except ValueError:
            raise InputError(f"expected a budget like steps=50 or cost=inf, not {text!r}") from None
    return check_limits(limits)
