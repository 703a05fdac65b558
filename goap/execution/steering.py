"""What people tell a run, and the checks of it, wherever the run's log is kept."""

from __future__ import annotations

import getpass
import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, cast

from goap.core.budgets import check_limits
from goap.core.errors import InputError, unknown
from goap.execution.decisions import wind_up
from goap.execution.edits import how_to_keep, listed
from goap.execution.event_types import (
    ActionDisabled,
    Answered,
    BudgetRaised,
    CallResult,
    CancelRequested,
    Entries,
    Event,
    Fields,
    FromAPerson,
    GoalChanged,
    Signed,
    StateChanged,
)
from goap.execution.events import due_at, extended
from goap.execution.history import History
from goap.execution.learning import check_answer
from goap.execution.migration import Migration
from goap.execution.outputs import encode_inputs, encode_output
from goap.execution.redaction import HIDDEN, Redactor
from goap.execution.run import Run

_TAKING_OUTPUT = ("outcome", "refusal", "manual", "input", "output", "tool outcome", "tool refusal")


def answer(is_yes: bool, output: Any = None) -> Answered:
    answered: Answered = {"type": "answered", "yes": is_yes}
    return answered if output is None else extended(answered, encode_output(output))


def approval(
    output: Any,
    rename: Mapping[str, str] | None,
    drop: Iterable[str] | str | None,
    inputs: Mapping[str, Any] | None = None,
) -> Answered:
    dropped = [drop] if isinstance(drop, str) else list(drop or ())
    renamed = dict(rename) if isinstance(rename, Mapping) else {}
    names = [*dropped, *renamed, *renamed.values()]
    if (rename and not renamed) or not all(isinstance(name, str) and name for name in names):
        raise InputError('expected names, as in rename={"balance": "funds"} and drop=["paid"]')
    answered = answer(True, output)
    if inputs:
        plain, types, secret = encode_inputs(inputs)
        # A form that sends all its fields back has only seen the mark of a secret.
        answered["inputs"] = {name: value for name, value in plain.items() if value != HIDDEN}
        answered["input_types"], answered["secret"] = types, [*answered.get("secret", ()), *secret]
    return answered | {"rename": renamed, "drop": dropped} if names else answered


def new_budget(limits: dict[str, float | None]) -> BudgetRaised:
    return {"type": "budget_raised", "budget": check_limits(limits)}


def new_goal(goal: str) -> GoalChanged:
    return {"type": "goal_changed", "goal": goal}


def new_state(values: Entries) -> StateChanged:
    if not values:
        raise InputError("give a value to at least one entry")
    return {"type": "state_changed", "values": values}


def expired(history: History, now: datetime) -> FromAPerson | None:
    """The default answer to the run's question, once its time has come."""
    due = due_at(history.question)
    if history.question is None or due is None or now < due:
        return None
    default = history.question["default"]
    return signed(answer(default["yes"], default.get("output")), "the default", "nobody answered")


def disabling(action: str) -> ActionDisabled:
    if not isinstance(action, str):
        raise InputError("give the name of one action to disable")
    return {"type": "action_disabled", "action": action}


def cancellation(undo: bool) -> CancelRequested:
    return {"type": "cancel_requested", "undo": bool(undo)}


def signed(event: FromAPerson, by: str | None, why: str) -> FromAPerson:
    return extended(event, Signed(by=str(by or _user()), why=str(why)))


def admit(run: str, history: History, event: Event, question: int | None) -> int | None:
    """Raises `InputError` unless a person may add this event now.

    For an answer it gives the number of the question, so that if the answer has to be tried again
    it cannot land on a later one.
    """
    if history.ended:
        raise InputError(f"run {run!r} is already {history.status}")
    if event["type"] == "action_disabled" and event["action"] not in history.settings["actions"]:
        raise InputError(unknown("action", event["action"], history.settings["actions"]))
    if event["type"] != "answered":
        return None
    asked = Run(run, history).question
    if asked is None:
        raise InputError(f"run {run!r} is {history.status}, and asks nothing")
    if not isinstance(question, int | None):
        raise InputError('question is a number, such as run.question["number"]')
    if question not in (None, asked["number"]):
        raise InputError(f"run {run!r} now asks question {asked['number']}: {asked['text']}")
    if "output" in event and asked["about"] not in _TAKING_OUTPUT:
        raise InputError(f"this question takes no output: {asked['text']}")
    if asked["about"] == "input" and event["yes"]:
        assert history.question is not None
        check_answer(history.question["fields"], cast(CallResult, event))
    if "inputs" in event:
        _check_edit(event["inputs"], asked)
    if "rename" in event:
        _check_migration(history, event)
    return int(asked["number"])


def refuse_to_lose_records(history: History, answer: Event) -> None:
    """The run would only ask again, and a program that always says yes would never end."""
    if answer["type"] != "answered" or not answer["yes"] or history.question is None:
        return
    if left := Migration(history, history.question, answer).unsettled:
        reason = f"going on would lose {listed(left)}. {how_to_keep(left)}"
        raise InputError(Redactor(history.events).redact(reason))


def _check_edit(inputs: Fields, asked: Fields) -> None:
    if asked["about"] not in ("step", "tool"):
        raise InputError(f"only the approval of a step or a tool takes inputs: {asked['text']}")
    # A tool may also have parameters that the model left at their defaults.
    for name in inputs.keys() - asked["inputs"].keys() if asked["about"] == "step" else ():
        raise InputError(unknown("input", name, asked["inputs"]))


def _check_migration(history: History, answer: Answered) -> None:
    question, hide = history.question, Redactor(history.events).redact
    if question is None or question["about"] != "domain":
        raise InputError("only a question about an edited domain takes `rename` and `drop`")
    migration = Migration(history, question, answer)
    for name in migration.unknown:
        known = (name for record in [*migration.moves, *migration.records] for name in record.names)
        raise InputError(hide(f"among the run's records, {unknown('name', name, known)}"))
    for name in migration.drop & migration.rename.keys():
        raise InputError(f"{name!r} is both renamed and dropped")
    moves = {old.label: new for old, new in migration.moves.items()}
    sources: dict[str, str] = {}
    for record in migration.records:
        new = moves.get(record.label, record)
        if new and sources.setdefault(new.label, record.label) != record.label:
            raise InputError(hide(f"{new.label} would have two records; drop one of them"))


def end_at_once(history: History) -> Event | None:
    """With nothing to undo, ending a run that nobody is advancing needs no handlers."""
    may_undo = history.undoable or any(task.phase == "returned" for task in history.active.values())
    if history.ended or not history.ending or (history.ending["undo"] and may_undo):
        return None
    ended = wind_up(history)
    return ended if isinstance(ended, dict) else None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
