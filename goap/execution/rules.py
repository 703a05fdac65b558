"""What decisions know besides the log: the problem, and each handler's policy as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goap.api.sides import outline
from goap.core.errors import InputError, Place
from goap.core.numbers import Value, to_plain
from goap.core.plan import Step
from goap.core.rendering import render_entry
from goap.execution import edits
from goap.execution.edits import Edit
from goap.execution.event_types import CallResult, Fields, Forecasted, Secrets
from goap.execution.events import encode, encode_entries
from goap.execution.history import History, StepState
from goap.llm.steps import Tool
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.model import expressions as ex
from goap.planning.model.digest import open_step_digest
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ActionSchema, Problem
from goap.planning.model.rendering import render
from goap.planning.validate.replay import Replay, resolve
from goap.planning.validate.state import Entry, State, UndefinedError
from goap.planning.validate.transition import changes_of, writes_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """What a handler declares, as plain data."""

    idempotent: bool = False
    retries: int = 3
    backoff: float = 0.5
    has_check: bool = False
    has_undo: bool = False
    parameters: tuple[str, ...] = ()
    """Those of the action's that the handler takes."""
    expressions: Mapping[str, Expression] = field(default_factory=dict)
    outputs: tuple[str, ...] = ()
    """The actions whose output it takes."""
    secret: tuple[str, ...] = ()
    """Inputs, fields of the output, and the state that secret inputs are read from."""
    is_open: bool = False
    tools: Mapping[str, Offer] = field(default_factory=dict)


class Offer(NamedTuple):
    """A tool that an open step may call."""

    tool: Tool
    approval: str | None
    defaults: Mapping[str, Any]
    policy: Policy


class Forecast(NamedTuple):
    """A step that may be taken now."""

    fields: Forecasted
    """For its `step_started` event."""
    approval: str | None
    """The condition that asks for one. The values that it read are the `grounds`."""


class Belief(State):
    """The run's state, with a step's effects laid over it. Reads are noted, or sent to sensors."""

    def __init__(
        self, rules: Rules, history: History, sense: Callable[[Entry], Value | None] | None
    ):
        super().__init__(rules.problem, None, None, rules.loops)
        self._known, self._sense = history.state, sense
        self.reads: dict[Entry, Value | None] = {}

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        entry = name, args
        value = self.changes.get(entry)
        if value is None and self._sense:
            value = self._sense(entry)
        if value is None:
            value = self._known.get(entry)
        self.reads[entry] = self.problem.state[name].initial(args) if value is None else value
        return self.reads[entry]


class Rules:
    """A problem and its handlers' policies, with what follows from them for a given history."""

    def __init__(
        self, problem: Problem, digest: str, policies: Mapping[str, Policy], sensed: frozenset[str]
    ) -> None:
        self.problem, self.digest, self.policies, self.sensed = problem, digest, policies, sensed
        self.fitted_edit: int | None = None
        """The last edit after which all records were found to fit. Later ones are made to."""
        # A table that no action changes may still change in the world.
        is_open = any(policy.is_open for policy in policies.values())
        self.loops: Any = _NoCache() if sensed or is_open else {}
        self._goals: dict[str, Expression] = {}

    def goal(self, history: History) -> Expression:
        text = history.goal
        if text is not None and text not in self._goals:
            self._goals[text] = parse_condition(self.problem, text, Place(path="goal"))
        return self.problem.goal if text is None else self._goals[text]

    def edit(self, history: History) -> Edit:
        """How the problem differs from what the run has recorded."""
        uses_outputs = any(policy.outputs for policy in self.policies.values())
        lost = edits.misfits(history, self.problem, uses_outputs, self.sensed)
        return Edit("value", outline(self.problem), lost)

    def secrets(self) -> Secrets:
        """Fields for an event, from which `Redactor` learns what to hide."""
        names = sorted({name for policy in self.policies.values() for name in policy.secret})
        tables = [self.problem.state[name] for name in names if name in self.problem.state]
        values = {v for table in tables for v in (table.default, *table.entries.values())}
        hidden = [encode(v) for v in values if v is not None and not isinstance(v, bool)]
        return {"secret": names, "hidden": sorted(hidden, key=str)}

    def is_allowed(self, history: History, step: Step) -> bool:
        is_banned = Step(step.action, step.args) in history.banned
        return not is_banned and step.action in self.actions(history)

    def actions(self, history: History) -> set[str]:
        allowed = history.settings["allow"]
        names = self.policies.keys() if allowed is None else self.policies.keys() & set(allowed)
        return names - history.disabled

    def forecast(self, history: History, task: StepState, sense: Any = None) -> Forecast | str:
        """Or why the step may not be taken. With `sense`, all that it depends on gets read."""
        replay, before = Replay(self.problem), Belief(self, history, sense)
        replay.state, replay.moment = before, f"before {task.step}"
        try:
            action, bindings = resolve(self.problem, task.step)
            failure = replay.check(action.precondition, bindings, "precondition")
            seen = dict(before.reads)
            if failure := failure or replay.check_constraints():
                return failure.message
            inputs = self.inputs(history.done_by_action, task.step, before)
            approval, grounds = _approval(action, before, bindings)
            brief = self._brief(action, before, bindings)
            writes = writes_of(before, action, bindings)
            changes = changes_of(before, action, bindings)
            after = Belief(self, history, sense)
            after.changes = changes
            replay.state, replay.moment = after, f"after {task.step}"
            if failure := replay.check_constraints():
                return failure.message
        except (UndefinedError, InputError) as error:
            return f"at {task.step}, {error}"
        increases = {
            entry: value - before.stored(*entry)  # type: ignore[operator]
            for entry, value in changes.items()
            if writes[entry][0][0].operation == "+="
        }
        allowed_by = {
            "condition": render(action.precondition, bindings),
            "values": {render_entry(*entry): _plain(value) for entry, value in seen.items()},
            "observed": [render_entry(*entry) for entry in seen if entry[0] in self.sensed],
        }
        fields: Forecasted = {
            "inputs": inputs,
            "grounds": grounds,
            "allowed_by": allowed_by,
            "approved_by": None,
            "sets": encode_entries(changes),
            "increases": encode_entries(increases),
            "idempotent": self.policies[action.name].idempotent,
            "has_undo": self.policies[action.name].has_undo,
        }
        if brief:
            fields["open"] = brief
        if types := self.input_types(history.done_by_action, task.step):
            fields["input_types"] = types
        return Forecast(fields, approval)

    def unmet_goal(self, history: History, sense: Any = None) -> str | None:
        return self.flaw_in(history, [], sense)

    def flaw_in(self, history: History, steps: list[Step], sense: Any = None) -> str | None:
        """Why these steps would not take the run from where it is to its goal."""
        replay = Replay(self.problem)
        replay.state, replay.moment = Belief(self, history, sense), "now"
        if steps:
            replay.state = State(self.problem, dict(history.state), None, self.loops)
        try:
            failure = replay.run(steps, self.goal(history))
        except UndefinedError as error:
            return str(error)
        return failure.message if failure else None

    def _brief(
        self, action: ActionSchema, state: Belief, bindings: Mapping[str, str]
    ) -> Fields | None:
        policy = self.policies[action.name]
        if action.model is None or not policy.is_open:
            return None
        entries = {field: state.entry(read, bindings) for field, read in action.model.sets.items()}
        sets = {field: [name, list(args)] for field, (name, args) in entries.items()}
        return {"sets": sets, "tools": list(policy.tools), "digest": open_step_digest(action.model)}

    def inputs(self, done: Mapping[str, list[StepState]], step: Step, state: State) -> Fields:
        """`done` has each action's finished steps."""
        policy, bindings = self.policies[step.action], resolve(self.problem, step)[1]
        inputs: Fields = {name: bindings[name] for name in policy.parameters}
        for name, expression in policy.expressions.items():
            inputs[name] = encode(state.evaluate(expression, bindings))
        for name in policy.outputs:
            inputs[name] = self._outcome(done.get(name, []), name, bindings).get("output")
        return inputs

    def input_types(self, done: Mapping[str, list[StepState]], step: Step) -> Fields:
        """Of the outputs among its inputs that are more than plain JSON."""
        types = {}
        for name in self.policies[step.action].outputs:
            outcome = self._outcome(done.get(name, []), name, resolve(self.problem, step)[1])
            if outcome.get("output_types"):
                types[name] = outcome["output_types"]
        return types

    def _outcome(
        self, done: list[StepState], action: str, bindings: Mapping[str, str]
    ) -> CallResult:
        """Of the latest such step that agrees on the parameters that have the same names."""
        names = [parameter.name for parameter in self.problem.actions[action].parameters]
        for task in reversed(done):
            pairs = zip(names, task.step.args, strict=False)
            if all(bindings.get(name, arg) == arg for name, arg in pairs):
                return task.outcome
        return {}


def _approval(
    action: ActionSchema, state: Belief, bindings: Mapping[str, str]
) -> tuple[str | None, Fields]:
    state.reads.clear()
    if action.approval is None or not state.evaluate(action.approval, bindings):
        return None, {}
    grounds = {render_entry(*entry): _plain(value) for entry, value in state.reads.items()}
    return "always" if action.approval == ex.TRUE else render(action.approval, bindings), grounds


class _NoCache(dict[Any, Any]):
    """A cache that keeps nothing."""

    def __contains__(self, key: object) -> bool:
        return True


def _plain(value: Value | None) -> Any:
    return value if value is None or isinstance(value, bool | str) else to_plain(value)
