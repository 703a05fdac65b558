"""Defines problems in Python. Each call makes a document, compiled just as a file's would be."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any, Self, SupportsFloat, TypeAlias

from goap.core.errors import NOWHERE, InputError, Place
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_NESTING
from goap.io.documents.nodes import Node, Pairs, Scalar, repeated
from goap.io.documents.python_nodes import to_key, to_node
from goap.planning.formats.domain.compiler import compile_problem
from goap.planning.formats.domain.documents import Document
from goap.planning.formats.domain.files import Library, without_repeats
from goap.planning.model.problem import Problem

Conditions: TypeAlias = "str | bool | Mapping[Any, Any] | Callable[..., Any] | Iterable[Conditions]"
Effects: TypeAlias = "str | Mapping[Any, Any] | Iterable[Effects]"
Holdings: TypeAlias = str | Iterable[str] | Mapping[str, int]
Cost: TypeAlias = SupportsFloat | str | Callable[..., SupportsFloat]
Time: TypeAlias = SupportsFloat | datetime | str
Targets: TypeAlias = str | Iterable[str] | Mapping[str, str]

_OPTIONAL = "approval", "model", "sets", "adds", "ask", "expires", "during", "at_start"
"""Keys of an action that are left out where they are `None`."""


@dataclass(frozen=True, slots=True)
class Action:
    """An action with no parameters, for `define`.

    `pre` and `effect` are a dict of names to values, an expression, or a list of those. A
    callable that takes the state can be the `cost` or an item of `pre`.
    """

    name: str
    _: KW_ONLY
    pre: Conditions = ()
    effect: Effects = ()
    cost: Cost = 1
    duration: SupportsFloat | str | None = None
    resources: Holdings | None = None
    approval: Conditions | None = None
    model: Mapping[str, Any] | None = None
    description: str = ""
    sets: Targets | None = None
    adds: Targets | None = None
    ask: str | Mapping[str, Any] | None = None
    expires: Mapping[str, Any] | None = None
    during: Conditions | None = None
    at_start: Effects | None = None

    def __post_init__(self) -> None:
        for field in "pre", "effect", "resources", *_OPTIONAL:
            object.__setattr__(self, field, _frozen(getattr(self, field)))


def define(
    *,
    state: Mapping[Any, Any],
    goal: Conditions,
    actions: Iterable[Action | Callable[..., Any]],
    constraints: Mapping[str, Conditions] | None = None,
    resources: Mapping[str, int] | None = None,
    name: str = "problem",
    unknown: str | Iterable[str] = (),
    objective: str | None = None,
    deadline: Time | None = None,
    timeline: Iterable[Mapping[str, Any]] = (),
    start: datetime | str | None = None,
) -> Problem:
    """A flat problem: `state` maps names to booleans, numbers or text, and types are inferred.

    An action may be a function under `goap.action`. For a name in `unknown`, `state` has only what
    is assumed. An item of `timeline` is like `{"at": 120, "do": "window"}`.
    """
    document = _document(
        name=to_node(name, Place(path="name")),
        init=_by_name(state, "state"),
        actions=_flat_actions(actions),
        constraints=None if constraints is None else _by_name(constraints, "constraints"),
        resources=None if resources is None else _by_name(resources, "resources"),
        goal=to_node(goal, Place(path="goal")),
        unknown=to_node(unknown, Place(path="unknown")) if unknown else None,
        **_timing(objective=objective, deadline=deadline, timeline=timeline or None, start=start),
    )
    return _compile(document)


class Builder:
    """Says in Python all that a domain file can. Each method but `build` returns the builder.

    Calls may come in any order, since names are only looked up by `build`.
    """

    def __init__(self, name: str, description: str = "") -> None:
        self._documents: list[Document] = []
        self._add(
            name=to_node(name, Place(path="name")),
            description=to_node(description, Place(path="description")),
        )

    def include(self, path: str | os.PathLike[str]) -> Self:
        """Start from a YAML or JSON file. The builder's `init` and `goal` override the file's."""
        return self._add(include=to_node(path, Place(path="include")))

    def type(
        self,
        name: str,
        objects: Iterable[Any] = (),
        *,
        extends: str | Iterable[str] = (),
    ) -> Self:
        """Declare a type. `objects` are names or numbers, or `{"csv": path, "column": name}`."""
        return self._declare("types", name, objects=objects, extends=extends)

    def objects(self, type: str, objects: Iterable[Any]) -> Self:
        """Add objects to a type that is declared elsewhere."""
        return self._declare("objects", type, objects=objects)

    def state(self, name: str, type: str, *, description: str = "") -> Self:
        """Declare a name such as `road[place, place]` as `bool`, `int`, `number` or a type."""
        return self._declare("state", name, type=type, description=description)

    def derived(
        self,
        name: str,
        value: str | SupportsFloat | Mapping[Any, Any] | Iterable[str | Mapping[Any, Any]],
        *,
        params: Mapping[str, str] | None = None,
        description: str = "",
    ) -> Self:
        """Name a value that is computed from the state, with a subscript for each of `params`."""
        return self._declare("derived", name, value=value, params=params, description=description)

    def action(
        self,
        name: str,
        *,
        params: Mapping[str, str] | None = None,
        pre: Conditions = (),
        effect: Effects = (),
        cost: Cost = 1,
        duration: SupportsFloat | str | None = None,
        resources: Holdings | None = None,
        approval: Conditions | None = None,
        model: Mapping[str, Any] | None = None,
        description: str = "",
        sets: Targets | None = None,
        adds: Targets | None = None,
        ask: str | Mapping[str, Any] | None = None,
        expires: Mapping[str, Any] | None = None,
        during: Conditions | None = None,
        at_start: Effects | None = None,
    ) -> Self:
        """Add an action. Callables get the state, and those of `params` that they name."""
        fields: dict[str, object] = {"params": params, "pre": pre, "effect": effect, "cost": cost}
        fields |= {"duration": duration, "resources": resources, "approval": approval}
        fields |= {"model": model, "sets": sets, "adds": adds, "ask": ask, "expires": expires}
        fields |= {"during": during, "at_start": at_start}
        given = {key: value for key, value in fields.items() if value is not None or key == "cost"}
        return self._declare("actions", name, **given, description=description)

    def actions(self, *actions: Action | Callable[..., Any]) -> Self:
        """Add each `Action`, or function under `goap.action`."""
        return self._add(actions=_flat_actions(actions))

    def unknown(self, *entries: str) -> Self:
        """Name entries, or whole tables, that have no value until a run finds them out."""
        return self._add(unknown=to_node(entries, Place(path="unknown")))

    def resource(self, name: str, capacity: int = 1) -> Self:
        """Declare something that actions with a duration hold while they run."""
        return self._add(resources=_by_name({name: capacity}, "resources"))

    def objective(self, objective: str) -> Self:
        """Say what to minimise: `cost`, `makespan`, a weighted sum, or two of these with `then`."""
        return self._add(**_timing(objective=objective))

    def deadline(self, time: Time) -> Self:
        """Require the plan to be over by then."""
        return self._add(**_timing(deadline=time))

    def timeline(self, at: Time, do: Effects) -> Self:
        """Add something that the world does at a known time."""
        return self._add(**_timing(timeline=[{"at": at, "do": do}]))

    def start(self, moment: datetime | str, *, timezone: str | None = None) -> Self:
        """Give time 0 a date. Durations are then minutes, and times may be dates."""
        return self._add(**_timing(start=moment, timezone=timezone))

    def constraint(
        self,
        name: str,
        condition: Conditions | None = None,
        *,
        description: str = "",
        for_each: Mapping[str, str] | None = None,
        **over_time: Conditions,
    ) -> Self:
        """Require a condition in every state of a plan, the first and the last included.

        Or else give `never`, `only`, `at_most_once` or `eventually`, and perhaps `after`.
        """
        fields = {"always": condition, "description": description, "for": for_each}
        return self._claim("constraints", name, fields, **over_time)

    def soft_goal(
        self, name: str, condition: Conditions, worth: SupportsFloat, *, description: str = ""
    ) -> Self:
        """Wish for a condition at the end. A plan that does without it costs `worth` more."""
        fields = {"goal": condition, "worth": worth, "description": description}
        return self._declare("soft_goals", name, **fields)

    def property(
        self,
        name: str,
        always: Conditions | None = None,
        *,
        at_end: Conditions | None = None,
        first: str | None = None,
        then: str | None = None,
        for_each: Mapping[str, str] | None = None,
        no_dead_ends: bool | None = None,
        **over_time: Conditions,
    ) -> Self:
        """Claim something about the domain, for `goap.testing.run` to check."""
        fields = {"always": always, "at_end": at_end, "first": first, "then": then}
        more = {"for": for_each, "no_dead_ends": no_dead_ends}
        return self._claim("properties", name, fields, **more, **over_time)

    def scenario(
        self,
        name: str,
        *,
        init: Mapping[Any, Any] | None = None,
        goal: Conditions | None = None,
        solvable: bool | None = None,
        cost: SupportsFloat | None = None,
        steps: Iterable[str] | None = None,
        allowed: Iterable[str] | None = None,
        forbidden: Iterable[str] | None = None,
    ) -> Self:
        """Say what is expected of one start and goal, for `goap.testing.run` to check."""
        fields = {"init": init, "goal": goal, "solvable": solvable, "cost": cost, "steps": steps}
        return self._claim("scenarios", name, fields, allowed=allowed, forbidden=forbidden)

    def ranges(self, ranges: Mapping[Any, Iterable[Any]]) -> Self:
        """Say how the initial state may vary in tests: the least and the most, or the choices."""
        return self._add(ranges=_by_name(ranges, "ranges"))

    def words(self, name: str, *phrases: str) -> Self:
        """Say what else people call an object, a type, an action or a name in the state."""
        return self._add(words=_by_name({name: phrases}, "words"))

    def init(self, values: Mapping[Any, Any]) -> Self:
        """Set initial values, as a file's `init` does. A later call overrides an earlier one."""
        return self._add(init=_by_name(values, "init"))

    def goal(self, condition: Conditions) -> Self:
        """Set the goal, in place of any earlier one."""
        return self._add(goal=to_node(condition, Place(path="goal")))

    def build(self) -> Problem:
        """Check everything and return the problem. The builder can be changed and built again."""
        library = Library()
        included = [file for document in self._documents for file in library.included_by(document)]
        return _compile(*without_repeats(included), *self._documents)

    def _claim(self, section: str, name: str, fields: Mapping[str, object], **more: object) -> Self:
        given = {key: value for key, value in {**fields, **more}.items() if value is not None}
        return self._declare(section, name, **given)

    def _declare(self, section: str, name: str, **fields: object) -> Self:
        place = Place(path=f"{section}.{name}")
        declarations = Pairs(place)
        declarations.add(to_key(name, place), _by_name(fields, place.path))
        return self._add(**{section: declarations})

    def _add(self, **sections: Node) -> Self:
        self._documents.append(_document(**sections))
        return self


def _compile(*documents: Document) -> Problem:
    return compile_problem(documents, "problem", Place(path="goal"))


def _document(**sections: Node | None) -> Document:
    mapping = Pairs(NOWHERE)
    for name, node in sections.items():
        if node is not None:
            mapping.add(Scalar(name, name, node.place), node)
    return Document.read(mapping, "the problem")


def _timing(**settings: Any) -> dict[str, Node]:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) if key == "at" else item for key, item in value.items()}
        if isinstance(value, Iterable) and not isinstance(value, str):
            return list(map(plain, value))
        return value.isoformat() if isinstance(value, datetime) else value

    if zone := getattr(getattr(settings.get("start"), "tzinfo", None), "key", None):
        settings["timezone"] = settings.get("timezone") or zone
    given = {key: plain(value) for key, value in settings.items() if value is not None}
    return {key: to_node(value, Place(path=key)) for key, value in given.items()}


def _by_name(values: Mapping[Any, Any], path: str) -> Pairs:
    if not isinstance(values, Mapping):
        raise InputError(f"expected a dict, not {type(values).__name__}", Place(path=path))
    mapping = Pairs(Place(path=path))
    for name, value in values.items():
        place = Place("", 0, 0, f"{path}.{name}")
        mapping.add(to_key(name, place), to_node(value, place))
    return mapping


def _flat_actions(actions: Iterable[Action | Callable[..., Any]]) -> Pairs:
    mapping = Pairs(Place(path="actions"))
    if isinstance(actions, str | Mapping) or not isinstance(actions, Iterable):
        reason = f"expected a list of goap.Action, not {type(actions).__name__}"
        raise InputError(reason, mapping.place)
    for item in actions:
        action, params = getattr(item, "goap_action", (item, None))
        if not isinstance(action, Action):
            raise InputError(f"expected a goap.Action, not {type(action).__name__}", mapping.place)
        place = Place("", 0, 0, f"actions.{action.name}")
        key = to_key(action.name, place)
        if key.text in mapping.by_key:
            raise repeated(f"the action {key.text!r}", place, place)
        fields: dict[str, object] = {"pre": action.pre, "effect": action.effect}
        if type(action.cost) is not int or action.cost != 1:
            fields["cost"] = action.cost
        if action.duration is not None or action.resources:
            fields |= {"duration": action.duration, "resources": action.resources}
        fields |= {name: it for name in _OPTIONAL if (it := getattr(action, name)) is not None}
        if params:
            fields["params"] = params
        if action.description:
            fields["description"] = action.description
        mapping.add(key, _by_name(fields, place.path))
    return mapping


def _frozen(value: Any, depth: int = 0) -> Any:
    """A copy that cannot change. What is too deep is left for `define` to refuse."""
    if isinstance(value, str | int) or depth > MAX_NESTING:
        return value
    if isinstance(value, dict | Mapping):
        return FrozenDict({key: _frozen(item, depth + 1) for key, item in value.items()})
    if isinstance(value, list | tuple | Iterator):
        return tuple(_frozen(item, depth + 1) for item in value)
    return frozenset(value) if isinstance(value, set) else value
