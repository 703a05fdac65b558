"""Renames and drops what a run has recorded under names that its edited domain lacks."""

from __future__ import annotations

from bisect import insort
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from goap.core.plan import Step
from goap.core.rendering import render_entry, render_value
from goap.execution.events import Event, decode, decode_entries, encode, encode_entries

if TYPE_CHECKING:
    from goap.execution.history import History


class Record(NamedTuple):
    """One thing that a run knows, and keeps under the domain's names."""

    kind: Literal["value", "step", "ban", "disabled", "allowed"]
    name: str
    """Of the state, or of an action."""
    args: tuple[str, ...] = ()
    value: Any = None
    """An entry's value, or the number of a step that was taken."""

    @classmethod
    def read(cls, row: Event) -> Record:
        return cls(row["kind"], row["name"], tuple(row["args"]), decode(row["value"]))

    def row(self) -> Event:
        fields = {"kind": self.kind, "name": self.name, "args": list(self.args)}
        return fields | {"value": encode(self.value)}

    @property
    def names(self) -> list[str]:
        """All that a person may call it by."""
        whole = [render_entry(self.name, self.args)] if self.kind == "value" and self.args else []
        return [self.name, *self.args, *[self.value] * isinstance(self.value, str), *whole]

    def __str__(self) -> str:
        step = Step(self.name, self.args)
        match self.kind:
            case "value":
                return f"{render_entry(self.name, self.args)} = {render_value(self.value)}"
            case "step":
                return f"the step {step}, with its output and undo"
            case "ban":
                return f"the ban on {step}"
        return f"that {self.name} is {self.kind}"


@dataclass(frozen=True, slots=True)
class Migration:
    """What a person has said of the records that do not fit. It touches no other."""

    rename: Mapping[str, str]
    drop: Collection[str]

    @classmethod
    def of(cls, answer: Event) -> Migration:
        rename = {spelling(old): new for old, new in answer.get("rename", {}).items()}
        return cls(rename, set(map(spelling, answer.get("drop", ()))))

    def of_record(self, record: Record) -> Record | None:
        """`None` if it is dropped."""
        if any(name in self.drop for name in record.names):
            return None
        args = tuple(self.rename.get(arg, arg) for arg in record.args)
        value = record.value
        value = self.rename.get(value, value) if isinstance(value, str) else value
        name = self.rename.get(record.name, record.name)
        if record.kind == "value":
            entry = self.rename.get(render_entry(record.name, record.args))
            name, args = split_entry(entry) if entry else (name, args)
        return Record(record.kind, name, args, value)

    def apply(self, history: History, records: Iterable[Record]) -> None:
        moves = {record: self.of_record(record) for record in records}
        _move_values(history, {old: new for old, new in moves.items() if old.kind == "value"})
        for old, new in moves.items():
            if old.kind == "step":
                _move_step(history, old, new)
            elif old.kind == "ban":
                history.banned.discard(Step(old.name, old.args))
                history.banned.update([Step(new.name, new.args)] if new else [])
            elif old.kind == "disabled":
                history.disabled.discard(old.name)
                history.disabled.update([new.name] if new else [])
            elif old.kind == "allowed":
                others = [name for name in history.settings["allow"] if name != old.name]
                history.settings = history.settings | {
                    "allow": others + ([new.name] if new else [])
                }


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


def _move_values(history: History, moves: dict[Record, Record | None]) -> None:
    """In the state, and in the effects of the steps that are under way."""

    def moved(rows: Iterable[list[Any]], is_change: bool = False) -> list[list[Any]]:
        records = (Record("value", name, tuple(args), decode(value)) for name, args, value in rows)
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
        effects = {"sets": moved(task.started["sets"])}
        task.started = (
            task.started | effects | {"increases": moved(task.started["increases"], True)}
        )
        if "sets" in task.outcome:
            task.outcome = task.outcome | {"sets": moved(task.outcome["sets"])}


def _move_step(history: History, old: Record, new: Record | None) -> None:
    task = history.tasks[old.value - 1]
    if new is None:
        history.written_off.add(task.number)
        return
    step = Step(new.name, new.args)
    history.unconfirmed = {
        step if other is task else key: other for key, other in history.unconfirmed.items()
    }
    task.step = step
    if task.status == "done" and new.name != old.name:
        history.done_by_action[old.name].remove(task)
        insort(history.done_by_action.setdefault(new.name, []), task, key=attrgetter("number"))
