"""Matches users' functions to a problem's actions and state, and refuses what does not fit."""

from __future__ import annotations

import importlib.util
import inspect
import keyword
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from goap.core.errors import InputError, Place, closest, unknown
from goap.execution.handlers import Context, Declaration, ManualError
from goap.execution.inputs import ALL
from goap.execution.policies import Offer, Policy
from goap.io.documents.nodes import Scalar
from goap.io.text import read_bytes
from goap.planning.formats.domain.scope import Scope
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.expressions import Read, walk
from goap.planning.model.problem import ActionSchema, Problem

Function = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class Bound:
    """One function, with its declaration and what it takes."""

    function: Function
    declaration: Declaration
    policy: Policy
    tools: Mapping[str, Bound] = field(default_factory=dict)
    checks: Mapping[str, Function] = field(default_factory=dict)
    is_output_taken: bool = True
    """By a later step, a check, an undo or a model. If not, it may return anything."""


@dataclass(frozen=True, slots=True)
class Binding:
    """A run's handlers by action, and its sensors by the name that they read."""

    handlers: dict[str, Bound]
    sensors: dict[str, Function]
    tools: Mapping[str, tuple[Bound, Offer]] = field(default_factory=dict)
    """Those with which a step that a model proposes may be done."""
    hook: Function | None = None
    """It sees each step and each call of a tool first, and may veto it."""


def load_module(path: str | os.PathLike[str]) -> ModuleType:
    """As `python FILE` would, with its folder importable, but not as `__main__`."""
    file = Path(path).resolve()
    read_bytes(path)
    name = f"goap_handlers_{file.stem}"
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise InputError("handlers are in a .py file", Place(os.fspath(path)))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        line, trace = getattr(error, "lineno", 0) or 0, error.__traceback__
        while trace:
            line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == str(file) else line
            trace = trace.tb_next
        reason = f"loading the handlers failed with {type(error).__name__}: {error}"
        raise InputError(reason, Place(os.fspath(path), line)) from error
    return module


def functions_of(source: object) -> dict[str, Function]:
    functions = {name: it for name, it in named_in(source).items() if not isinstance(it, type)}
    marks = ((getattr(it, "goap_action", None), it) for it in functions.values())
    return {mark[0].name: it for mark, it in marks if isinstance(mark, tuple)} | functions


def named_in(source: object) -> dict[str, Function]:
    """The functions and classes of a dict, a list, a module or any other object."""
    if isinstance(source, Mapping):
        found = dict(source)
    elif isinstance(source, list | tuple):
        found = {getattr(function, "__name__", repr(function)): function for function in source}
    else:
        names = (name for name in dir(source) if not name.startswith("__"))
        found = {name: getattr(source, name, None) for name in names}
    return {name: member for name, member in found.items() if callable(member)}


def bind(
    problem: Problem,
    functions: Mapping[str, Function],
    wanted: Collection[str],
    run_inputs: Collection[str] = (),
) -> Binding:
    handlers, sensors = {}, dict[str, Function]()
    proposals = (
        {step.name: step for step in problem.amendment.proposals} if problem.amendment else {}
    )
    for name in wanted:
        if name in proposals:
            # A model chose this name, so it must not reach a function that happens to have it.
            handlers[name] = bind_one(
                problem, problem.actions[name], by_hand(proposals[name].description)
            )
            continue
        function = functions.get(name) or functions.get(python_name(name))
        if problem.actions[name].question:
            if function is not None:
                raise InputError(
                    f"{name!r} asks a person, so it has no handler", place_of(function)
                )
            function = by_hand(name)
        if function is None:
            near = closest(
                python_name(name), functions.keys() - set(map(python_name, problem.actions))
            )
            hint = f"is {near!r} it?" if near else "write one, or leave the action out with `allow`"
            raise InputError(f"there is no handler named {python_name(name)!r}; {hint}")
        handlers[name] = bind_one(problem, problem.actions[name], function, (), run_inputs)
    for function in functions.values():
        if (state := getattr(function, "goap_sensor", None)) is None:
            continue
        if state not in problem.state:
            raise InputError(unknown("state", state, problem.state), place_of(function))
        if sensors.setdefault(state, function) != function:
            raise InputError(f"{state!r} has two sensors", place_of(function))
        if any(read.name == state for it in problem.actions.values() for read in it.sets.values()):
            reason = f"{state!r} has a sensor, so no step's output can set it"
            raise InputError(reason, place_of(function))
        subscripts = problem.state[state].subscripts
        try:
            inspect.signature(function).bind(*subscripts, **context_for(function, None))
        except TypeError:
            reason = f"the sensor of {state!r} must take ({', '.join(subscripts)})"
            raise InputError(reason, place_of(function)) from None
    policies = [bound.policy for bound in handlers.values()]
    taken = {name for policy in policies for name in (*policy.outputs, *policy.all_outputs)}
    taken |= {name for name, action in problem.actions.items() if action.sets or action.adds}
    for action in problem.actions.values():
        taken.update(action.model.outputs_of if action.model else ())
    for name, bound in handlers.items():
        is_taken = name in taken or _takes_own_output(bound.declaration)
        handlers[name] = replace(bound, is_output_taken=is_taken)
    return Binding(handlers, sensors)


def context_for(sensor: Function, context: Context | None) -> dict[str, Context | None]:
    return {"context": context} if "context" in inspect.signature(sensor).parameters else {}


def _takes_own_output(declaration: Declaration) -> bool:
    return any(
        parameter.name == "output" or parameter.kind is parameter.VAR_KEYWORD
        for function in filter(None, (declaration.check, declaration.undo))
        for parameter in inspect.signature(function).parameters.values()
    )


def python_name(name: str) -> str:
    """PDDL's `pick-up` is handled by `pick_up`, and a parameter `from` is `from_`."""
    word = "".join(c if c.isalnum() else "_" for c in name.lstrip("?"))
    return f"{word}_" if keyword.iskeyword(word) else word


def place_of(function: Function) -> Place:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else Place()


def by_hand(description: str) -> Function:
    def ask_a_person() -> None:
        raise ManualError(description)

    return ask_a_person


def bind_one(
    problem: Problem,
    action: ActionSchema,
    function: Function,
    checks: Sequence[Function] = (),
    run_inputs: Collection[str] = (),
) -> Bound:
    declaration: Declaration = getattr(function, "goap_handler", Declaration())
    parameters = {python_name(p.name): p.name for p in action.parameters}
    actions = {python_name(name): name for name in problem.actions}
    scalars = {python_name(n): n for n, table in problem.state.items() if not table.subscripts}
    texts, taken, outputs = dict(declaration.inputs), dict[str, None](), dict[str, None]()
    secret, declared = set(declaration.secret), action.model.inputs if action.model else {}
    outputs |= dict.fromkeys(action.model.outputs_of if action.model else ())
    given = dict.fromkeys(action.model.run_inputs if action.model else ())
    for name in given.keys() - run_inputs:
        raise InputError(f"{action.name!r} needs {name!r} among the run's `inputs`", action.place)
    of_the_run = {python_name(name): name for name in run_inputs}
    groups = {python_name(name): name for name in (*problem.types, *problem.state)}
    collections, all_outputs = dict[str, None](), dict[str, None]()
    for user in filter(None, (function, declaration.check, declaration.undo, *checks)):
        if inspect.isgeneratorfunction(user) or inspect.isasyncgenfunction(user):
            raise InputError("a function with `yield` does nothing when called", place_of(user))
        for name, parameter in inspect.signature(user).parameters.items():
            # As text, since the annotation may be postponed or a union.
            if "SecretStr" in str(parameter.annotation):
                secret.add(actions.get(name) or parameters.get(name) or name)
            is_given = name == "context" or (name == "output" and user is not function)
            if parameter.kind is parameter.VAR_KEYWORD:
                taken |= dict.fromkeys(parameters.values())
                given |= dict.fromkeys(run_inputs)
            elif name in parameters:
                taken[parameters[name]] = None
            elif (
                is_given
                or name in {*texts, *declared}
                or parameter.kind is parameter.VAR_POSITIONAL
            ):
                continue
            elif name in scalars:
                texts[name] = scalars[name]
            elif name in actions:
                outputs[actions[name]] = None
            elif name in of_the_run:
                given[of_the_run[name]] = None
            elif parameter.default is not parameter.empty:
                continue
            elif name in groups:
                collections[groups[name]] = None
            elif name.startswith(ALL) and name.removeprefix(ALL) in actions:
                all_outputs[actions[name.removeprefix(ALL)]] = None
            else:
                choices = [*parameters, "context", *texts, *declared, *scalars, *actions]
                choices += of_the_run
                reason = f"for {action.name!r}, {unknown('input', name, choices)}"
                raise InputError(reason, place_of(user))
    scope = Scope(Vocabulary.of(problem), {p.name: p.type for p in action.parameters})
    place = Place(path=f"the inputs of {action.name!r}")
    if declaration.isolated and "<" in getattr(function, "__qualname__", "<"):
        raise InputError(
            "an isolated handler is a function at the top of a file", place_of(function)
        )
    expressions = {n: scope.expression(Scalar(t, t, place)).expression for n, t in texts.items()}
    expressions |= declared
    for name in secret & expressions.keys():
        secret.update(part.name for part in walk(expressions[name]) if isinstance(part, Read))
    policy = Policy(
        idempotent=declaration.idempotent,
        retries=declaration.retries,
        backoff=declaration.backoff,
        has_check=declaration.check is not None,
        has_undo=declaration.undo is not None,
        parameters=tuple(taken),
        expressions=expressions,
        outputs=tuple(outputs),
        all_outputs=tuple(all_outputs),
        collections=tuple(collections),
        run_inputs=tuple(name for name in given if name not in parameters.values()),
        secret=tuple(sorted(secret)),
    )
    return Bound(function, declaration, policy)
