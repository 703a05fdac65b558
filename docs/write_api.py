"""Writes api.md from the public names and their docstrings: `make docs`."""
# ruff: noqa: E501

import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import goap
import goap.integrations.temporal
import goap.testing

INTRODUCTION = """# API reference

What is listed here is public and stays as it is in later releases, as do the MCP tools and the
unified-planning engine's name and parameters. The rest is internal.
Types are in the code, for editors and mypy. `make docs` writes this page.
"""
TOPICS = {
    "[Problems](../guides/python.md)": "load define Action Builder ShopBuilder Problem Shop "
    "StateView to_pddl",
    "[Solving](../guides/solving.md)": "solve solve_async solve_many reschedule Planner Result Batch Stats "
    "Progress Plan Step Schedule ScheduledStep",
    "[Verifying](../guides/solving.md#verifying)": "verify Verdict Failure save_plan load_plan",
    "[Explaining](../guides/explaining.md)": "explain Explanation why_not Contrast alternatives Alternatives "
    "rank_goals RankedGoal check Findings Finding",
    "[Running](../guides/running.md)": "Runner Run RunStep Budget handler sensor Context Divergence",
    "[Language models](../guides/requests.md)": "Model ScriptedModel ask Reading bridge Bridge",
    "Errors": "GoapError InputError Place InternalError ModelError StoreError BusyError "
    "TransientError RefusedError UnavailableError BadArgumentsError",
}
BUILT_BY_USERS = "Action Budget Builder Model Plan Planner Runner ScriptedModel ShopBuilder Step"
ONLY = {"Problem": ["name", "description", "notes"], "Shop": ["name", "notes"]}
INTERNAL = {"amendment", "figures", "row", "scheduled", "tables"}


def call(name, function):
    signature = inspect.signature(function)
    parameters = [
        its.replace(annotation=its.empty)
        for its in signature.parameters.values()
        if its.name != "self" and not its.name.startswith("_") and its.name not in INTERNAL
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def prose(thing):
    """`Args` and `Raises` become lists."""
    text = inspect.cleandoc(thing.__doc__ or "")
    text = re.sub(r"^(Args|Raises):\n", r"\1:\n\n", re.sub(r"\n {8}", " ", text), flags=re.M)
    return re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.M)


def members(kind):
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("goap")]
    found = {}
    for base in own:
        found |= dict.fromkeys(vars(base).get("__annotations__", ()))
        found |= dict.fromkeys(getattr(base, "_fields", ()))
        for name, member in vars(base).items():
            if inspect.isfunction(member) or isinstance(member, property | cached_property):
                found[name] = member if inspect.isfunction(member) else None
        if not dataclasses.is_dataclass(base) and inspect.isfunction(vars(base).get("__init__")):
            found |= dict.fromkeys(
                re.findall(r"self\.(\w+)[ ,:]", inspect.getsource(base.__init__))
            )
    names = ONLY.get(kind.__name__, found)
    return {name: found[name] for name in names if name[0] != "_" and name not in INTERNAL}


def entry(name, thing):
    if not inspect.isclass(thing):
        return [f"### {name}", call(name, thing), prose(thing)]
    parts = [f"### {name}"]
    if name in [*BUILT_BY_USERS.split(), "Worker"]:
        parts.append(call(name, thing))
    parts.append(prose(thing))
    if not dataclasses.is_dataclass(thing) and "Args:" in (thing.__init__.__doc__ or ""):
        parts.append(prose(thing.__init__))
    found = members(thing)
    if fields := [f"`{name}`" for name, member in found.items() if member is None]:
        parts.append(f"Attributes: {', '.join(fields)}.")
    methods = [
        f"- {call(name, member)} {' '.join(prose(member).split(chr(10) * 2)[0].split())}".rstrip()
        for name, member in found.items()
        if member is not None
    ]
    return [*parts, "\n".join(methods)]


def page():
    if unplaced := set(goap.__all__).symmetric_difference(" ".join(TOPICS.values()).split()):
        raise SystemExit(f"TOPICS and goap.__all__ differ in {sorted(unplaced)}")
    parts = [INTRODUCTION.strip()]
    sections = [(title, goap, names.split()) for title, names in TOPICS.items()]
    for module, file in (goap.testing, "testing.md"), (goap.integrations.temporal, "temporal.md"):
        sections.append((f"[{module.__name__}](../guides/{file})", module, module.__all__))
    for title, module, names in sections:
        parts.append(f"## {title}")
        for name in names:
            parts += entry(name, getattr(module, name))
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "reference/api.md").write_text(page(), encoding="utf-8")
