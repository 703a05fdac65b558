"""Renames and drops what a run has recorded under names that its edited domain lacks."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable
from fractions import Fraction
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from goap.core.numbers import Value, simplest
from goap.core.plan import Step
from goap.core.rendering import render_entry, render_value
from goap.execution.event_types import Answered, Asked, Fields
from goap.execution.events import decode, decode_entries, encode, encode_entries

if TYPE_CHECKING:
    from goap.execution.history import History


class RunRecord(NamedTuple):
    """One thing that a run knows, and keeps under the names of its domain or shop."""

    kind: Literal["value", "step", "finished", "ban", "disabled", "allowed"]
    name: str
    """Of the state, of an action, or for a shop's finished step of its order."""
    args: tuple[str, ...] = ()
    value: Any = None
    """An entry's value, or the number of a step that was taken."""
    blames_order: bool = False
    """Of a finished step: its order is gone. An order and a step may have the same name."""

    @classmethod
    def read(cls, row: Fields) -> RunRecord:
        fields = row["kind"], row["name"], tuple(row["args"]), decode(row["value"])
        return cls(*fields, row.get("blames_order", False))

    def row(self) -> Fields:
        fields = {"kind": self.kind, "name": self.name, "args": list(self.args)}
        blame = {"blames_order": True} if self.blames_order else {}
        return fields | {"value": encode(self.value)} | blame

    @property
    def label(self) -> str:
        """What calls this record and no other."""
        if self.kind == "finished":
            return f"{self.name} step {self.args[0]}"
        return render_entry(self.name, self.args) if self.kind == "value" else self.name

    @property
    def value_name(self) -> str | None:
        if self.kind != "value":
            return None
        return self.value if isinstance(self.value, str) else render_value(self.value)

    @property
    def names(self) -> list[str]:
        """All that a person may call it by, besides its value."""
        return [self.label, self.name, *(() if self.blames_order else self.args)]

    def __str__(self) -> str:
        step = Step(self.name, self.args)
        match self.kind:
            case "value":
                return f"{self.label} = {render_value(self.value)}"
            case "finished":
                return f"{self.label} is finished"
            case "step":
                return f"the step {step}, with its output, check and undo"
            case "ban":
                return f"the ban on {step}"
        return f"that {self.name} is {self.kind}"


def progress(history: History, kind: str) -> list[RunRecord]:
    """The run's values or finished steps, and those that the steps under way will bring."""
    if kind == "finished":
        tasks = (*history.done_by_action.get("process", ()), *history.active.values())
        return [
            RunRecord("finished", task.step.args[0], task.step.args[1:2], task.number)
            for task in tasks
            if task.number not in history.written_off
        ]
    pairs = list(history.state.items())
    for task in history.active.values():
        pairs += decode_entries([*task.started["sets"], *task.outcome.get("sets", ())]).items()
    return list(dict.fromkeys(RunRecord("value", *entry, value) for entry, value in pairs))


class Migration:
    """What a person's answer to a question about an edit does to the run's records.

    A name calls the records that the question lists. If it calls none of those, it calls any of
    the run's values or finished steps.
    """

    def __init__(self, history: History, question: Asked, answer: Answered) -> None:
        self._history = history
        self.rename = {spelling(old): new for old, new in answer.get("rename", {}).items()}
        self.drop = set(map(spelling, answer.get("drop", ())))
        lost = [RunRecord.read(row) for row in question.get("lost", ())]
        said = self.rename.keys() | self.drop
        self.unsettled = [r for r in lost if said.isdisjoint([*r.names, r.value_name])]
        """The listed records of which the answer says nothing."""
        self.records = progress(history, question.get("keeps", "value")) if said else []
        rest = said.difference(name for r in lost for name in [*r.names, r.value_name])
        others = [record for record in self.records if not rest.isdisjoint(record.names)]
        self.unknown = sorted(rest.difference(name for record in others for name in record.names))
        self.moves = {record: self._moved(record) for record in [*lost, *others]}
        """What each record becomes; `None` if it is dropped."""

    def _moved(self, record: RunRecord) -> RunRecord | None:
        if not self.drop.isdisjoint([*record.names, record.value_name]):
            return None
        whole, name = self.rename.get(record.label), self.rename.get(record.name, record.name)
        args = tuple(self.rename.get(arg, arg) for arg in record.args)
        if record.kind == "finished" and whole:
            name, _, step = whole.rpartition(" step ")
            name, args = name or record.name, (step,)
        elif record.kind == "finished":
            is_of_order = record.blames_order or args == record.args
            name, args = (name, record.args) if is_of_order else (record.name, args)
        elif record.kind == "value" and whole:
            name, args = split_entry(whole)
        new_value = self.rename.get(record.value_name or "")
        value = record.value if new_value is None else _read_value(new_value, record.value)
        return RunRecord(record.kind, name, args, value)

    def apply(self) -> None:
        history, moves = self._history, self.moves
        _move_values(history, {old: new for old, new in moves.items() if old.kind == "value"})
        for old, new in moves.items():
            if old.kind in ("step", "finished"):
                _move_step(history, old, new)
            elif old.kind == "ban":
                history.banned.discard(Step(old.name, old.args))
                history.banned.update([Step(new.name, new.args)] if new else [])
            elif old.kind == "disabled":
                history.disabled.discard(old.name)
                history.disabled.update([new.name] if new else [])
            elif old.kind == "allowed":
                allowed = [name for name in history.settings["allow"] or () if name != old.name]
                allowed += [new.name] if new else []
                history.settings = history.settings | {"allow": allowed}


def _read_value(text: str, old: object) -> Value:
    """An object may be named like a number, so what was an object stays one."""
    if text in ("true", "false"):
        return text == "true"
    try:
        return text if isinstance(old, str) else simplest(Fraction(text))
    except (ValueError, ZeroDivisionError):
        return text


def split_entry(text: str) -> tuple[str, tuple[str, ...]]:
    """`paid['A-1']` or `paid[A-1]` as a name and subscripts."""
    name, bracket, rest = text.partition("[")
    if not bracket or not rest.endswith("]"):
        return text, ()
    return name, tuple(arg.strip().strip("'\"") for arg in rest[:-1].split(","))


def spelling(text: str) -> str:
    """A name as it is, and an entry as `render_entry` spells it."""
    name, args = split_entry(text)
    return render_entry(name, args) if args else name


def _move_values(history: History, moves: dict[RunRecord, RunRecord | None]) -> None:
    """In the state, and in the effects of the steps that are under way."""

    def moved(rows: Iterable[list[Any]], is_change: bool = False) -> list[list[Any]]:
        records = (
            RunRecord("value", name, tuple(args), decode(value)) for name, args, value in rows
        )
        if is_change:
            # An increase goes where the value of its entry does.
            pairs = ((entries.get(record[1:3], record), record.value) for record in records)
            return [[new.name, list(new.args), encode(amount)] for new, amount in pairs if new]
        kept = filter(None, (moves.get(record, record) for record in records))
        return [[record.name, list(record.args), encode(record.value)] for record in kept]

    entries = {(old.name, old.args): new for old, new in moves.items()}
    history.state = decode_entries(moved(encode_entries(history.state)))
    for task in history.active.values():
        # Copies, since the events themselves stay as they are stored.
        sets, increases = moved(task.started["sets"]), moved(task.started["increases"], True)
        task.started = task.started | {"sets": sets, "increases": increases}
        if "sets" in task.outcome:
            task.outcome = task.outcome | {"sets": moved(task.outcome["sets"])}


def _move_step(history: History, old: RunRecord, new: RunRecord | None) -> None:
    task = history.tasks[old.value - 1]
    if new is None:
        history.written_off.add(task.number)
        return
    step = Step(new.name, new.args)
    if new.kind == "finished":
        step = Step(task.step.action, (new.name, *new.args, *task.step.args[2:]))
    # Its check and its undo get the objects by their new names.
    objects = dict(zip(task.step.args, step.args, strict=False))
    inputs = {
        name: objects.get(value, value) if isinstance(value, str) else value
        for name, value in task.started["inputs"].items()
    }
    if new.kind == "finished":
        inputs |= {
            name: arg
            for name, arg in zip(("job", "step"), step.args, strict=False)
            if name in inputs
        }
    task.started = task.started | {"inputs": inputs}
    history.unconfirmed = {
        step if other is task else key: other for key, other in history.unconfirmed.items()
    }
    task.step = step
    if task.status == "done" and new.kind == "step" and new.name != old.name:
        history.done_by_action[old.name].remove(task)
        insort(history.done_by_action.setdefault(new.name, []), task, key=attrgetter("number"))
