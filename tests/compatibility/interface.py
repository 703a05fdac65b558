"""Describes the public interface of the goap that is imported, as plain data."""

import dataclasses
import inspect
import re
from enum import Enum
from functools import cached_property
from importlib import import_module

import typer

MODULES = ["goap", "goap.testing", "goap.integrations.temporal"]
BUILT_BY_USERS = {
    *("Action", "Budget", "Builder", "Model", "Plan", "Planner", "Runner", "ScriptedModel"),
    *("ShopBuilder", "Step", "Worker", "InputError", "Place"),
}
PROTOCOLS = {"__bool__", "__contains__", "__getitem__", "__iter__", "__len__", "_repr_html_"}


def names():
    """Each public function and class by its import path."""
    described = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            described[f"{module.__name__}.{name}"] = (
                _class(name, thing) if inspect.isclass(thing) else _function(thing)
            )
    return described


def commands():
    """Each command's arguments in order, and its options by every spelling."""
    from goap.cli.commands import app

    return dict(_commands("goap", typer.main.get_command(app)))


def shape(value, path=""):
    """Every path into a JSON value, with the type found there. All items of a list share one."""
    if isinstance(value, dict):
        return {found for key in value for found in shape(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}: list"}.union(*(shape(item, f"{path}[]") for item in value))
    kind = {bool: "bool", int: "number", float: "number", str: "text"}.get(type(value))
    return {path, f"{path}: {kind}"} if kind else {path}


def _function(function):
    parameters = [
        {"name": parameter.name, "kind": parameter.kind.name}
        | ({} if parameter.default is parameter.empty else {"default": repr(parameter.default)})
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return {"parameters": parameters, "is_async": inspect.iscoroutinefunction(function)}


def _class(name, kind):
    attributes, methods = set(), {}
    for base in reversed(kind.__mro__):
        if not base.__module__.startswith("goap"):
            continue
        attributes |= {*vars(base).get("__annotations__", ()), *getattr(base, "_fields", ())}
        for key, member in vars(base).items():
            if isinstance(member, property | cached_property):
                attributes.add(key)
            elif inspect.isfunction(member) and not key.startswith("_"):
                methods[key] = _function(member)
        if not dataclasses.is_dataclass(base) and inspect.isfunction(vars(base).get("__init__")):
            attributes |= set(re.findall(r"self\.(\w+)[ ,:]", inspect.getsource(base.__init__)))
    if name in BUILT_BY_USERS:
        methods["__init__"] = _function(kind)
    public = import_module("goap").__all__
    return {
        "attributes": sorted(key for key in attributes if not key.startswith("_")),
        "methods": methods,
        "protocols": sorted(key for key in PROTOCOLS if hasattr(kind, key)),
        "bases": [
            base.__name__
            for base in kind.__mro__[1:-1]
            if base.__name__ in public or base.__module__ == "builtins"
        ],
    }


def _commands(path, command):
    arguments, options = [], {}
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            arguments.append({"required": parameter.required, "count": parameter.nargs})
            continue
        choices = type(parameter.default) if isinstance(parameter.default, Enum) else ()
        for spelling in parameter.opts:
            options[spelling] = {
                "required": parameter.required,
                "is_flag": parameter.is_flag,
                "multiple": parameter.multiple,
                "default": None if parameter.default is None else str(parameter.default),
                "choices": sorted(map(str, choices)),
            }
    yield path, {"arguments": arguments, "options": options}
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{path} {name}", inner)
