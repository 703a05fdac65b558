"""The commands that look at a domain: `check` and `test`."""

import os
import tempfile
from typing import Annotated, Any

import typer

import goap
from goap.api.loading import load_with_or_without_goal
from goap.cli import display
from goap.cli.arguments import AsJson, DomainFile, ProblemFile
from goap.cli.exits import Exit, reporting_errors

_EXITS = {"passed": Exit.OK, "failed": Exit.NO, "unknown": Exit.LIMIT}


def check(
    domain_file: DomainFile,
    problem_file: ProblemFile = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE[:NAME]", help="Leave out a rule; may be repeated."),
    ] = None,
    time_limit: Annotated[float, typer.Option(metavar="S", min=0, help="Seconds.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find what is legal and probably not meant. Exits with 1 if there is any."""
    with reporting_errors(as_json, {"findings": (), "undecided": ()}):
        findings = goap.check(
            load_with_or_without_goal(domain_file, problem_file),
            ignore=ignore or (),
            time_limit=time_limit,
        )
        if as_json:
            display.print_json(findings.to_dict())
        else:
            display.print_lines(str(findings))
    raise SystemExit(Exit.NO if findings else Exit.OK)


def run_tests(
    domain_file: DomainFile,
    problem_file: ProblemFile = None,
    handlers: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py", help="Really call these, and compare them with the actions."
        ),
    ] = None,
    mutate: Annotated[
        bool, typer.Option("--mutate", help="List the rules that no test would miss.")
    ] = False,
    require_coverage: Annotated[
        bool, typer.Option("--require-coverage", help="Fail on actions that no scenario takes.")
    ] = False,
    require_proof: Annotated[
        bool, typer.Option("--require-proof", help="Count what is only sampled as undecided.")
    ] = False,
    time_limit: Annotated[float, typer.Option(metavar="S", min=0, help="For each claim.")] = 10,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="For what is sampled.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Run a file's properties and scenarios. Exits with 1 if one fails, 3 if one is undecided."""
    empty: Any = dict.fromkeys(("outcomes", "uncovered", "mutants"), ())
    with reporting_errors(as_json, empty), tempfile.TemporaryDirectory() as scratch:
        # Hypothesis would leave its caches in the user's folder.
        os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", scratch)
        from goap import testing

        source = (
            domain_file
            if problem_file is None
            else load_with_or_without_goal(domain_file, problem_file)
        )
        with display.keeping_json_whole(as_json):
            report = testing.run(
                source,
                handlers=handlers,
                mutate=mutate,
                time_limit=time_limit,
                seed=seed,
                progress=None if as_json else display.print_outcome,
            )
        status = "failed" if require_coverage and report.uncovered else report.status
        sampled = [
            outcome
            for outcome in report.outcomes
            if (outcome.kind, outcome.status) == ("property", "sampled")
        ]
        status = "unknown" if require_proof and sampled and status == "passed" else status
        if as_json:
            display.print_json(report.to_dict() | {"status": status})
        else:
            display.print_lines("\n".join(report._remarks()))
    raise SystemExit(_EXITS[status])
