"""The list of commands, and the short ones."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import goap
from goap.cli import checks, display, plan_options, requests, serving, shop_questions, starting
from goap.cli.arguments import AsJson, DomainFile, Goal, ProblemFile
from goap.cli.exits import Exit, failure_json, reporting_errors
from goap.cli.files import check_output, load
from goap.cli.runs import run, runs
from goap.core.errors import InputError
from goap.io.text import write_text


class _Commands(TyperGroup):
    """The group of commands, which also reports usage errors as JSON where that is asked for."""

    def invoke(self, ctx: Any) -> Any:
        """With `--json`, even a usage error gets its one object."""
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except Exception as error:
            if wants_json and hasattr(error, "format_message"):
                display.print_json(failure_json("error", error.format_message()))
            raise


app = typer.Typer(
    cls=_Commands,
    help="Declare actions and hard constraints; get a verified, optimal plan.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"goap {goap.__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


app.command()(plan_options.plan)


@app.command()
def verify(
    domain_file: DomainFile,
    plan_file: Annotated[
        str, typer.Option("--plan", metavar="PLAN", help="JSON, IPC text, CSV or a workbook.")
    ],
    problem_file: ProblemFile = None,
    goal: Goal = None,
    as_asked: Annotated[
        bool, typer.Option("--as-asked", help="Against the request that was saved with the plan.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check anyone's plan. Exits with 0 if it is valid and 1 if it is not."""
    with reporting_errors(as_json):
        given = goap.load_plan(plan_file)
        problem, _ = requests.load_for(domain_file, problem_file, goal, "" if as_asked else None)
        verdict = goap.verify(problem, given, as_asked=as_asked)
        if given.amendment and as_asked:
            for statement in given.amendment.statements:
                display.print_reading(statement)
        elif given.amendment:
            display.print_note(
                "this plan was made for a request; --as-asked checks it against that"
            )
        if as_json:
            display.print_json(verdict.to_dict())
        else:
            display.print_verdict(verdict)
    raise SystemExit(Exit.WAITING if verdict.assumptions else Exit.OK if verdict else Exit.NO)


app.command()(shop_questions.promise)
app.command()(shop_questions.compare)
app.command()(shop_questions.bottlenecks)
app.command()(starting.init)
app.command()(checks.check)
app.command("test")(checks.run_tests)
app.command()(run)
app.add_typer(runs, name="runs")
app.command()(serving.mcp)


@app.command()
def export(
    domain_file: DomainFile,
    folder: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FOLDER", help="Gets domain.pddl and problem.pddl."),
    ],
    problem_file: ProblemFile = None,
    goal: Goal = None,
    inline_constraints: Annotated[
        bool,
        typer.Option("--inline-constraints", help="For planners that do not support `always`."),
    ] = False,
) -> None:
    """Write the problem as PDDL."""
    with reporting_errors():
        problem, inputs = load(domain_file, problem_file, goal)
        texts = goap.to_pddl(problem, inline_constraints=inline_constraints)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {str(folder)!r}: {error.strerror}") from None
        paths = folder / "domain.pddl", folder / "problem.pddl"
        for path in paths:
            check_output(path, inputs)
        for path, text in zip(paths, texts, strict=True):
            write_text(path, text)
            print(path)


@app.command()
def schema() -> None:
    """Print the JSON Schema of domain files, for completion in an editor."""
    from goap.planning.formats.domain.schema import json_schema

    with reporting_errors():
        print(json.dumps(json_schema(), indent=2))
