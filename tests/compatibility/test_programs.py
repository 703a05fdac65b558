"""A program written against a release keeps working. Things may be added, and none taken away."""

from typing import get_type_hints

import pytest

import goap
from tests.compatibility import interface, usage

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL")


def broken_calls(name, then, now):
    """The ways in which a call that was right then is wrong now."""
    if now is None or then["is_async"] != now["is_async"]:
        return [f"{name} is gone"]
    old, new = then["parameters"], now["parameters"]
    by_name, flaws = {parameter["name"]: parameter for parameter in new}, []
    for position, parameter in enumerate(old):
        successor = by_name.pop(parameter["name"], None)
        if successor is None:
            flaws.append(f"{name} has lost {parameter['name']}")
        elif parameter["kind"] in POSITIONAL and new.index(successor) != position:
            flaws.append(f"{name} has moved {parameter['name']}")
        elif any(successor.get(key) != value for key, value in parameter.items()):
            flaws.append(f"{name} has changed {parameter} to {successor}")
    return flaws + [
        f"{name} now needs {key}"
        for key, parameter in by_name.items()
        if "default" not in parameter and not parameter["kind"].startswith("VAR_")
    ]


def test_names_and_signatures(recorded):
    current, flaws = interface.names(), []
    for name, then in recorded("names").items():
        now = current.get(name)
        if "parameters" in then or now is None:
            flaws += broken_calls(name, then, now)
            continue
        for part in "attributes", "protocols", "bases":
            flaws += [f"{name} has lost {lost}" for lost in then[part] if lost not in now[part]]
        for method, signature in then["methods"].items():
            flaws += broken_calls(f"{name}.{method}", signature, now["methods"].get(method))
    assert flaws == []


def test_commands_and_flags(recorded):
    current = interface.commands()
    for name, then in recorded("commands").items():
        now, count = current[name], len(then["arguments"])
        assert now["arguments"][:count] == then["arguments"], name
        added = [now["options"][flag] for flag in now["options"].keys() - then["options"].keys()]
        assert not any(new["required"] for new in [*now["arguments"][count:], *added]), name
        for flag, old in then["options"].items():
            new = now["options"][flag]
            assert {*old["choices"]} <= {*new["choices"]}, (name, flag)
            assert new["required"] <= old["required"], (name, flag)
            for key in "is_flag", "multiple", "default":
                assert new[key] == old[key], (name, flag)


@pytest.mark.parametrize("session", ["plans", "shops", "checks", "runs"])
def test_exit_codes_and_json_fields(recorded, session):
    for then in recorded(f"commands-{session}"):
        code, printed = usage.run_command(then["line"])
        lost = sorted({*then["fields"]} - interface.shape(printed))
        assert (code, lost) == (then["exit"], []), then["line"]


def test_mcp_tools(recorded):
    current = usage.mcp_tools()
    for name, then in recorded("mcp-tools").items():
        now = current[name]
        assert then["properties"].keys() <= now["properties"].keys(), name
        assert {*now.get("required", ())} <= {*then.get("required", ())}, name


@pytest.mark.parametrize("function", [goap.load, goap.solve, goap.verify])
def test_type_hints_can_be_resolved_as_tools_that_wrap_functions_do(function):
    assert goap.Problem | goap.Shop in get_type_hints(function).values()
