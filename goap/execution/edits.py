"""Compares a run with its edited domain: what has changed, and which of its records do not fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from goap.core.numbers import Value
from goap.execution.history import History
from goap.execution.migration import RunRecord, progress
from goap.planning.model.problem import BOOL, INT, NUMBER, Problem

Outline: TypeAlias = Sequence[Sequence[str]]

_OF_OBJECTS = "object ", "order ", "the precedence of order "
_MOST_CHANGES = 30
_MOST_RECORDS = 200
"""In a question's text. Its field `lost` has them all."""


class Edit(NamedTuple):
    """A domain or a shop as it now is, seen from a run."""

    keeps: Literal["value", "finished"]
    """The kind of record that holds the run's progress."""
    outline: Outline
    lost: list[RunRecord]
    over_time: Sequence[str] = ()
    """The names of its constraints over time."""


def describe(history: History, edit: Edit, has_secrets: bool) -> str:
    # A log of format version 1 may have no outline.
    changes = [] if history.outline is None else list(_changes(history.outline, edit.outline))
    if has_secrets:
        # An object is known to be secret only once a plan has it.
        changes = [text for text in changes if not text.startswith(_OF_OBJECTS)]
    text = "the domain has changed" + (f" ({_some(changes, _MOST_CHANGES)})" if changes else "")
    if any(name in change for change in changes for name in edit.over_time):
        text += ", and a new constraint over time will not count the steps that are done"
    if edit.lost:
        text += f", and has no sure place for what the run has recorded: {listed(edit.lost)}"
        return f"{text}. {how_to_keep(edit.lost)}"
    if kept := [str(record) for record in progress(history, edit.keeps)]:
        text += f". The run keeps what it has recorded ({_some(kept, _MOST_CHANGES)})"
    return f"{text}; go on with the new one?"


def listed(lost: Sequence[RunRecord]) -> str:
    return _some([str(record) for record in lost], _MOST_RECORDS)


def how_to_keep(lost: Sequence[RunRecord]) -> str:
    return (
        f"To go on, approve with --rename OLD=NEW or --drop NAME for {'each' if lost[1:] else 'it'}"
        " (in Python, `rename` and `drop`); or undo the edit and resume"
    )


def misfits(
    history: History, problem: Problem, uses_outputs: bool, sensed: frozenset[str]
) -> list[RunRecord]:
    """All that going on with this problem would lose."""
    # A name that is declared and no more used may have been renamed everywhere else.
    effects = (effect for action in problem.actions.values() for effect in action.effects)
    used = {effect.target.name for effect in effects} | problem.names_read(problem.expressions())
    used |= sensed | problem.learned
    records = [
        record
        for record in progress(history, "value")
        if record.name not in used or not _holds(problem, record.name, record.args, record.value)
    ]
    unfinished = *history.active.values(), *history.unconfirmed.values()
    kept = {task.number for task in (*history.undoable, *unfinished)}
    for task in history.tasks:
        has_output = uses_outputs and task.outcome.get("output") is not None
        is_needed = task.number in kept or (has_output and task.status == "done")
        is_lost = is_needed and not _allows(problem, task.step.action, task.step.args)
        if is_lost and task.number not in history.written_off:
            records.append(RunRecord("step", task.step.action, task.step.args, task.number))
    bans = (step for step in history.banned if not _allows(problem, step.action, step.args))
    records += sorted(RunRecord("ban", step.action, step.args) for step in bans)
    names = [*action_names(problem), *history.settings.get("tools", ()), *history.proposals]
    records += (RunRecord("disabled", name) for name in sorted(history.disabled.difference(names)))
    records += (RunRecord("allowed", n) for n in history.settings["allow"] or () if n not in names)
    return records


def action_names(problem: Problem) -> list[str]:
    """Of what can be allowed or disabled: actions, and the tools of open steps."""
    steps = filter(None, (action.model for action in problem.actions.values()))
    return list(dict.fromkeys([*problem.actions, *(name for step in steps for name in step.tools)]))


def _holds(problem: Problem, name: str, args: tuple[str, ...], value: Value) -> bool:
    table = problem.state.get(name)
    if table is None or not _are_members(problem, args, table.subscripts):
        return False
    if isinstance(value, bool):
        return table.type == BOOL
    if isinstance(value, str):
        return value in problem.members.get(table.type, ())
    return table.type == NUMBER or (table.type == INT and Fraction(value).denominator == 1)


def _allows(problem: Problem, name: str, args: tuple[str, ...]) -> bool:
    action = problem.actions.get(name)
    return action is not None and _are_members(problem, args, [p.type for p in action.parameters])


def _are_members(problem: Problem, args: Sequence[str], types: Sequence[str]) -> bool:
    pairs = zip(args, types, strict=False)
    return len(args) == len(types) and all(arg in problem.members[kind] for arg, kind in pairs)


def _changes(old: Outline, new: Outline) -> Iterator[str]:
    before, after = ({(kind, name): mark for kind, name, mark in parts} for parts in (old, new))
    for kind, name in before | after:
        was, now = before.get((kind, name)), after.get((kind, name))
        # A name's initial values come and go with it.
        if was != now and (kind != "init" or None not in (was, now)):
            what = f"the initial value of {name}" if kind == "init" else f"{kind} {name}".strip()
            yield f"{what} {'is new' if was is None else 'is gone' if now is None else 'differs'}"


def _some(texts: list[str], most: int) -> str:
    more = [f"and {len(texts) - most} more"] if len(texts) > most else []
    return "; ".join(texts[:most] + more)
