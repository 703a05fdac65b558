"""A run's events as text, JSON Lines and Mermaid."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from goap.core.amendments import Proposal
from goap.core.errors import printable
from goap.core.plan import Step, parse_step
from goap.core.rendering import render_entry, render_value
from goap.execution.event_types import Fields
from goap.execution.events import decode, decode_entries, is_a_fraction
from goap.planning.formats.proposals import as_domain_file


class Narrator:
    """Says what each event means. It must be told them in order."""

    def __init__(self) -> None:
        self.steps: dict[int, str] = {0: "the bridge"}
        self._plans = 0

    def tell(self, event: Fields) -> str | None:
        kind, step = (
            event["type"],
            self.steps.get(event.get("step", 0), f"step {event.get('step')}"),
        )
        who = event.get("by", "") + (f" ({event['why']})" if event.get("why") else "")
        match kind:
            case "started":
                request = event["request"] or {}
                read = f"{request.get('text')!r}, read as: {'; '.join(request.get('readback', ()))}"
                return f"started on {event['problem']}" + (
                    f", for {read}" if request.get("text") else ""
                )
            case "model_replied":
                return f"{step}: {event['error'] or _reply(event)}"
            case "tool_started":
                approval = f"; approved by {event['approved_by']}" if event["approved_by"] else ""
                return f"{step} calls {event['tool']}{particulars(event)}{approval}"
            case "tool_ended" if "kind" in event:
                return f"{step}: {event['tool']} raised: {event['message']}"
            case "output_checked" if event["fault"]:
                return f"{step}: its output will not do: {event['fault']}"
            case "planned":
                self._plans += 1
                self.steps |= {
                    r["number"]: str(Step(r["action"], r["args"])) for r in event["steps"]
                }
                length = count_of(len(event["steps"]))
                guesses = f"; it assumes {_values(event['guesses'])}" if "guesses" in event else ""
                return f"plan {self._plans}, of {length}, because {event['reason']}{guesses}"
            case "time_passed" if "breaches" in event:
                return "; ".join(event["breaches"])
            case "time_passed" if event["values"]:
                now = render_value(decode(event["now"]))
                return f"by time {now}, the timeline has set {_values(event['values'])}"
            case "gap_found":
                return f"{event['reason']}; a model is asked for {', '.join(event['gap'])}"
            case "screened" if event["veto"]:
                return f"{event.get('tool', step)} was vetoed: {event['veto']}"
            case "inputs_edited":
                action = parse_step(step).action
                self.steps[event["step"]] = str(Step(action, event["args"]))
                return f"{step} is approved as edited{particulars(event)}"
            case "sent_back":
                return f"{event['reason']}; that goes back to {self.steps[event['to']]}"
            case "state_changed":
                return f"state changed by {who}: {_values(event['values'])}"
            case "step_started":
                return (
                    f"{step} starts: {allowance(event)}"
                    if "inputs" in event
                    else f"{step} starts again"
                )
            case "step_raised":
                return f"{step} raised ({event['kind'].replace('_', ' ')}): {event['message']}"
            case "call_withdrawn":
                return f"the call for {step} was not made: {event['reason']}"
            case "retrying":
                return f"{step} is tried again in {event['delay']:g} s"
            case "step_done":
                return f"{step} is done: {_evidence(event)}"
            case "observed" if event["is_news"] and self._plans:
                return f"observed {_values(event['values'])}"
            case "asked":
                return f"waiting: {event['text']}{particulars(event)}"
            case "answered":
                orders = [f"; {old} is now {new}" for old, new in event.get("rename", {}).items()]
                orders += (f"; {name} is dropped" for name in event.get("drop", ()))
                return f"{'yes' if event['yes'] else 'no'} from {who}{''.join(orders)}"
            case "undo_ended":
                return (
                    f"undoing {step} failed: {event['error']}"
                    if event["error"]
                    else f"{step} is undone"
                )
            case "ended":
                return f"{event['status']}: {event['reason']}"
            case "step_failed" | "failing":
                return str(event["reason"])
            case "budget_raised" | "goal_changed" | "action_disabled" | "cancel_requested":
                what = event.get("budget") or event.get("goal") or event.get("action") or ""
                return f"{kind.replace('_', ' ')} by {who}{f': {what}' if what else ''}"
        return "resumed" if kind == "resumed" else None


def count_of(steps: int) -> str:
    return f"{steps} step{'' if steps == 1 else 's'}"


def _reply(event: Fields) -> str:
    unknown = "at an unknown price, which the budget of money cannot count"
    price = unknown if event["money"] is None else f"for {event['money']:.6g}"
    return f"the model replied in {event['tokens']} tokens, {price}"


def allowance(event: Fields) -> str:
    allowed = event["allowed_by"]
    values = ", ".join(
        f"{entry} = {_json(value)} " + ("observed" if entry in allowed["observed"] else "assumed")
        for entry, value in allowed["values"].items()
    )
    approval = f"; approved by {event['approved_by']}" if event["approved_by"] else ""
    return f"`{allowed['condition']}` holds" + (f" ({values})" if values else "") + approval


def particulars(question: Fields) -> str:
    """What an approval would be given on."""
    values = question.get("grounds", {}) | question.get("inputs", {})
    shown = (f"{name} = {_json(value)}" for name, value in values.items())
    return f" ({', '.join(shown)})" if values else ""


def _json(value: object) -> str:
    if is_a_fraction(value):
        return render_value(decode(value))
    return json.dumps(value, ensure_ascii=False)


def as_text(events: list[Fields]) -> str:
    narrator = Narrator()
    lines = ((event["at"], narrator.tell(event)) for event in events)
    return "".join(f"{at}  {printable(line)}\n" for at, line in lines if line)


def as_json_lines(events: list[Fields]) -> str:
    return "".join(json.dumps({"number": n} | event) + "\n" for n, event in enumerate(events, 1))


def as_actions(events: list[Fields]) -> str:
    """The proposed steps that were done, as a domain file to include."""
    plans = [event for event in events if event["type"] == "planned"]
    names = {row["number"]: row["action"] for plan in plans for row in plan["steps"]}
    done = {names[event["step"]] for event in events if event["type"] == "step_done"}
    rows = (row for plan in plans for row in plan.get("proposals", ()) if row["name"] in done)
    return as_domain_file(Proposal(*(row[key] for key in Proposal._fields)) for row in rows)


def as_mermaid(events: list[Fields]) -> str:
    return "".join(f"{line}\n" for line in _flowchart(events))


def _flowchart(events: list[Fields]) -> Iterator[str]:
    narrator, count = Narrator(), 0
    yield "flowchart TD"
    for event in events:
        line = narrator.tell(event)
        if line is None or event["type"] in ("step_done", "retrying", "observed"):
            continue
        is_step = event["type"] == "step_started" and "inputs" in event
        label = (
            f'["{_escaped(narrator.steps[event["step"]])}"]'
            if is_step
            else f'(["{_escaped(line)}"])'
        )
        edge = f'|"{_escaped(event["allowed_by"]["condition"])}"|' if is_step else ""
        yield f"    n{count - 1} -->{edge} n{count}{label}" if count else f"    n0{label}"
        count += 1


def _escaped(text: str) -> str:
    return "".join(c if c.isalnum() or c in " _.,-" else f"#{ord(c)};" for c in printable(text))


def _evidence(event: Fields) -> str:
    parts = [f"observed {', '.join(event['observed'])}"] if event["observed"] else []
    parts += ["its check passed"] if event["checked"] else []
    parts += [f"assumed {_values(event['assumed'])}"] if event["assumed"] else []
    parts += (f"added {', '.join(new)} to {n}" for n, new in event.get("objects", {}).items())
    return "; ".join(parts) or "it has no effects"


def _values(rows: list[list[object]]) -> str:
    pairs = decode_entries(rows).items()
    return ", ".join(f"{render_entry(*entry)} = {render_value(value)}" for entry, value in pairs)


FORMATS: dict[str, Callable[[list[Fields]], str]] = {
    "text": as_text,
    "jsonl": as_json_lines,
    "mermaid": as_mermaid,
    "actions": as_actions,
}
