"""`save_plan`: verifies a plan or schedule, and writes it in the format that its name asks for."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import singledispatch
from pathlib import Path
from typing import Any

from goap.api.plans import TABLE_SUFFIXES, is_text_plan, plan_as_json, plan_as_text
from goap.api.sides import digest
from goap.api.verifying import as_plan, verify
from goap.core.errors import InputError, not_a_problem
from goap.core.plan import Plan
from goap.core.result import Result, Verdict
from goap.core.schedule import Schedule, TableName
from goap.io.text import PathLike, as_path, write_bytes, write_text
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import as_steps
from goap.scheduling.model.shop import Shop

SHEETS: dict[str, TableName] = {
    "schedule": "steps",
    "by order": "orders",
    "by machine": "machines",
    "dispatch": "dispatch",
    "changes": "changes",
    "stock over time": "stock",
}
"""Named unlike a shop's own tables, so that neither is ever taken for the other."""
_PAGES = ".html", ".htm"


def save_plan(problem: Problem | Shop, plan: Any, path: PathLike) -> None:
    """Verify a plan or schedule and write it.

    The file is JSON, with a fingerprint of the problem, unless its name says otherwise. A plan is
    IPC text in `sas_plan`, `.plan`, `.ipc`, `.pddl`, `.soln` or `.txt`. A shop's schedule may be
    `.csv`, `.xlsx`, or a folder for all its tables as CSV. Either may be `.html`, a page of tables
    and pictures; given a result, that shows its search too.
    """
    check_format(problem, path)
    _save(problem, as_plan(plan), path, plan if isinstance(plan, Result) else None)


@singledispatch
def _save(problem: object, plan: Iterable[Any], path: PathLike, result: Result | None) -> None:
    raise not_a_problem(problem)


@_save.register
def _save_steps(
    problem: Problem, plan: Iterable[Any], path: PathLike, result: Result | None
) -> None:
    steps = plan if isinstance(plan, Plan) else Plan(as_steps(plan))
    verdict = verify(problem, steps)
    if verdict.exact_cost is None:
        raise InputError(f"the plan is not saved, since it is not valid: {verdict.explanation}")
    if problem.timing:
        from goap.planning.solving.timed.schedules import schedule_of
        from goap.planning.validate.timed.verdicts import replayed

        steps = schedule_of(replayed(problem, steps))
    if Path(path).suffix.lower() in _PAGES:
        write_text(path, _page(problem, steps, verdict, result))
        return
    render = plan_as_text if is_text_plan(path) else plan_as_json
    write_text(path, render(problem, steps, verdict.exact_cost))


@singledispatch
def check_format(problem: Problem | Shop, path: PathLike) -> None:
    """Refuses a name under which this problem's plans cannot be saved."""
    suffix, name = as_path(path).suffix.lower(), repr(os.fspath(path))
    if is_folder(path):
        raise InputError(f"cannot write {name}: it is a folder")
    if suffix in TABLE_SUFFIXES:
        raise InputError(f"cannot write {name}: only a shop's schedule is saved as {suffix}")


@check_format.register
def _check_schedule_format(shop: Shop, path: PathLike) -> None:
    suffix, name = as_path(path).suffix.lower(), repr(os.fspath(path))
    if not is_folder(path) and suffix not in ("", ".json", ".csv", ".xlsx", *_PAGES):
        raise InputError(f"cannot write {name}: a schedule is .json, .csv, .xlsx or .html")


def is_folder(path: PathLike) -> bool:
    # Unlike `Path`'s method, this does not raise for a name that is too long or not allowed.
    return os.fspath(path).endswith("/") or os.path.isdir(path)  # noqa: PTH112


def _page(problem: Problem, plan: Plan, verdict: Verdict, result: Result | None) -> str:
    from goap.views import contents, markup
    from goap.views.blocks import Block, Text

    blocks: Iterable[Block]
    if result is not None and result._is_of(problem):
        blocks = contents.blocks_of(result)
    else:
        summary = Text(f"{verdict.explanation}; cost {verdict.cost}", "valid:")
        blocks = [summary, *contents.plan_blocks(problem, plan)]
    return markup.page(problem.name, blocks)


@_save.register
def _save_schedule(shop: Shop, plan: Iterable[Any], path: PathLike, result: Result | None) -> None:
    from goap.scheduling.explain.report import report
    from goap.scheduling.solving.checking import check_shop

    verdict, checked = check_shop(shop, plan)
    if checked is None or verdict.exact_cost is None:
        raise InputError(f"the schedule is not saved, since it is not valid: {verdict.explanation}")
    schedule, suffix = report(checked), Path(path).suffix.lower()
    if isinstance(plan, Schedule) and checked.shop.rescheduling:
        # Only the repair itself knew what it changed.
        schedule = plan
    if suffix in _PAGES:
        from goap.views import contents, markup
        from goap.views.schedule_page import schedule_page

        blocks = [*contents.schedule_tables(schedule, None)]
        blocks += contents.search_blocks(result) if result else ()
        write_text(path, schedule_page(checked, schedule, markup.fragment(blocks)))
    elif suffix in (".csv", ".xlsx") or is_folder(path):
        _save_tables(shop, schedule, path)
    else:
        write_text(path, plan_as_json(shop, schedule, verdict.exact_cost))


def _save_tables(shop: Shop, schedule: Schedule, path: PathLike) -> None:
    from goap.views.spreadsheets import as_csv
    from goap.views.workbooks import as_workbook

    if not is_folder(path) and Path(path).suffix.lower() == ".csv":
        write_bytes(path, as_csv(schedule.rows()))
        return
    tables = {name: rows for name, table in SHEETS.items() if (rows := schedule.rows(table))}
    if is_folder(path):
        files = {f"{name.replace(' ', '-')}.csv": as_csv(rows) for name, rows in tables.items()}
        try:
            Path(path).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {os.fspath(path)!r}: {error.strerror}") from None
        for name, data in files.items():
            write_bytes(Path(path) / name, data)
    else:
        summary = [{"measure": name, "value": value} for name, value in schedule.measures.items()]
        write_bytes(path, as_workbook(tables | {"summary": summary}, digest(shop)))
