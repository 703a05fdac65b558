"""The commands and their arguments."""

import os
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import goap
from goap.cli import display
from goap.cli.exits import Exit, print_failure_json, reporting_errors
from goap.formats.text import noting_files_read, write_text
from goap.model.errors import InputError
from goap.model.problem import Problem


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """With `--json`, even a usage error gets its one object."""
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except Exception as error:
            if wants_json and hasattr(error, "format_message"):
                print_failure_json("error", error.format_message())
            raise


app = typer.Typer(
    cls=_Commands,
    help="Declare actions and hard constraints; get a verified, optimal plan.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ModeChoice(StrEnum):
    AUTO = "auto"
    OPTIMAL = "optimal"
    FAST = "fast"


class HeuristicChoice(StrEnum):
    LMCUT = "lmcut"
    HMAX = "hmax"
    BLIND = "blind"


DomainFile = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A domain file: YAML, JSON or PDDL.", show_default=False),
]
ProblemFile = Annotated[
    str | None,
    typer.Argument(metavar="[FILE]", help="A problem file for that domain.", show_default=False),
]
Goal = Annotated[
    list[str] | None,
    typer.Option(metavar="EXPR", help="A goal to use in place of the file's; may be repeated."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

_EXITS = {"optimal": Exit.OK, "feasible": Exit.OK, "unsolvable": Exit.NO, "unknown": Exit.LIMIT}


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


@app.command()
def plan(
    domain_file: DomainFile,
    problem_file: ProblemFile = None,
    mode: Annotated[
        ModeChoice,
        typer.Option(help="auto: ever better plans, then a proof. optimal: A*. fast: first plan."),
    ] = ModeChoice.AUTO,
    time_limit: Annotated[
        float, typer.Option(metavar="S", min=0, help="Seconds; inf for no limit.")
    ] = 60,
    memory_limit: Annotated[
        float | None,
        typer.Option(
            metavar="MIB", min=0, help="Memory in MiB.", show_default="half the machine's"
        ),
    ] = None,
    max_expansions: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The most states to expand.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most threads to use.")
    ] = None,
    heuristic: Annotated[
        HeuristicChoice, typer.Option(help="The estimate that A* uses.")
    ] = HeuristicChoice.LMCUT,
    goal: Goal = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="PLAN", help="Save the plan: JSON, or IPC text for *.plan."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find a plan. Exits with 0 for a plan, 1 if there is none, 3 if a limit came first."""
    started = time.monotonic()
    with reporting_errors(as_json):
        problem, inputs = _load(domain_file, problem_file, goal)
        if output is not None:
            _check_output(Path(output), inputs)
        solve = goap.solve
        with display.progress_line() as progress:
            result = solve(
                problem,
                mode.value,
                time_limit=max(time_limit - (time.monotonic() - started), 0),
                memory_limit=memory_limit,
                max_expansions=max_expansions,
                threads=threads,
                heuristic=heuristic.value,
                progress=progress,
            )
        if as_json:
            display.print_json(result.to_dict())
        else:
            display.print_result(result)
    # After printing, so that a full disk does not lose the plan.
    with reporting_errors():
        if output is not None and result.plan is not None:
            goap.save_plan(problem, result.plan, output)
        elif output is not None and Path(output).is_file():
            display.print_note(f"{output} is left as it was, since there is no plan to save")
    raise typer.Exit(_EXITS[result.status])


@app.command()
def verify(
    domain_file: DomainFile,
    plan_file: Annotated[
        str, typer.Option("--plan", metavar="PLAN", help="The plan: JSON or IPC text.")
    ],
    problem_file: ProblemFile = None,
    goal: Goal = None,
    as_json: AsJson = False,
) -> None:
    """Check anyone's plan. Exits with 0 if it is valid and 1 if it is not."""
    with reporting_errors(as_json):
        problem, _ = _load(domain_file, problem_file, goal)
        verdict = goap.verify(problem, goap.load_plan(plan_file))
        if as_json:
            display.print_json(verdict.to_dict())
        else:
            display.print_verdict(verdict)
    raise typer.Exit(Exit.OK if verdict.valid else Exit.NO)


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
        problem, inputs = _load(domain_file, problem_file, goal)
        texts = goap.to_pddl(problem, inline_constraints=inline_constraints)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {str(folder)!r}: {error.strerror}") from None
        paths = folder / "domain.pddl", folder / "problem.pddl"
        for path in paths:
            _check_output(path, inputs)
        for path, text in zip(paths, texts, strict=True):
            write_text(path, text)
            print(path)


@app.command()
def schema() -> None:
    """Print the JSON Schema of domain files, for completion in an editor."""
    from goap.formats.domain.schema import json_schema

    with reporting_errors():
        display.print_json(json_schema())


def _load(domain: str, problem: str | None, goals: list[str] | None) -> tuple[Problem, list[Path]]:
    """The problem, and every file that it was read from."""
    parts = [f"({goal})" if len(goals or ()) > 1 else goal for goal in goals or ()]
    with noting_files_read() as files:
        return goap.load(domain, problem, goal=" and ".join(parts) if parts else None), files


def _check_output(path: Path, inputs: list[Path]) -> None:
    """Before a long search, not after it."""
    # Unlike `Path`'s methods, these do not raise for a name that is too long or not allowed.
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"cannot write {str(path)!r}: it is a folder")
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise InputError(f"cannot write {str(path)!r}: its folder does not exist")
    if any(os.path.realpath(name) == os.path.realpath(path) for name in inputs):
        raise InputError(f"cannot write {str(path)!r}: it is one of the input files")
