"""What decisions know besides the log: the problem, and each handler's policy as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from goap.api.sides import outline
from goap.core.errors import InputError, Place
from goap.core.numbers import Exact, Value, to_plain
from goap.core.plan import Step
from goap.core.rendering import render_entry
from goap.execution import edits
from goap.execution.edits import Edit
from goap.execution.event_types import Entries, Fields, Forecasted, Secrets, TimePassed
from goap.execution.events import decode_entries, encode, encode_entries
from goap.execution.growth import grown, policies_of
from goap.execution.history import History
from goap.execution.inputs import Inputs, gather
from goap.execution.policies import Offer, Policy
from goap.execution.step_state import StepState
from goap.planning.compilations.monitors import restricting_effects, with_monitors
from goap.planning.compilations.variants import seeking
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.model import expressions as ex
from goap.planning.model.digest import open_step_digest
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ActionSchema, Effect, Problem
from goap.planning.model.rendering import render
from goap.planning.validate.replay import Replay, resolve
from goap.planning.validate.state import Bindings, Entry, Loops, State, UndefinedError, UnknownError
from goap.planning.validate.transition import changes_of, writes_of

Values: TypeAlias = dict[Entry, Value]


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
        super().__init__(rules.problem, None, None, rules.loops(history))
        self._known, self._sense = history.state, sense
        self.reads: dict[Entry, Value | None] = {}

    def stored(self, name: str, args: tuple[str, ...]) -> Value | None:
        entry = name, args
        value = self.changes.get(entry)
        if value is None and self._sense:
            value = self._sense(entry)
        if value is None:
            value = self._known.get(entry)
        self.reads[entry] = self.problem.initial(name, args) if value is None else value
        return self.reads[entry]

    def changed(self, changes: Mapping[Entry, Value]) -> Belief:
        after = copy(self)
        State.__init__(after, self.problem, {**self.changes, **changes}, None, self.loops)
        after.reads = {}
        return after


class Rules:
    """A problem and its handlers' policies, with what follows from them for a given history."""

    def __init__(
        self, problem: Problem, digest: str, policies: Mapping[str, Policy], sensed: frozenset[str]
    ) -> None:
        self.declared, self.digest, self.policies, self.sensed = problem, digest, policies, sensed
        self.problem = with_monitors(problem)
        """The run's state has these flags too, so every plan knows what came before it."""
        self.tools: Mapping[str, Offer] = {}
        """Those for the steps that a model proposes."""
        self.has_hook = False
        self.is_dry = False
        """Nobody is asked for a value, as in a dry run."""
        self.fitted_edit: int | None = None
        """The last edit after which all records were found to fit. Later ones are made to."""
        self._loops: Loops = {}
        self._goals: dict[str, Expression] = {}
        self._first = self
        self._grown: tuple[object, Rules] = ({}, {}), self

    def loops(self, history: History) -> Any:
        """A table that no action changes may still change in the world, or at a person's word."""
        is_fixed = not (self.sensed or history.objects or history.has_given_values)
        return self._loops if is_fixed else _NoCache()

    def given(self, history: History) -> Rules:
        """With the objects that the run has added, and the steps that a model has proposed."""
        first, additions = self._first, (history.objects, history.proposals)
        key, rules = first._grown
        if key != additions:
            rules = copy(first)
            rules.problem = with_monitors(grown(self.declared, history, self.tools))
            rules.policies = {**first.policies, **policies_of(history, rules.problem, self.tools)}
            rules._goals, first._grown = {}, (additions, rules)
        return rules

    def goal(self, history: History) -> Expression:
        text = history.goal
        if text is not None and text not in self._goals:
            owed = with_monitors(seeking(self.declared, ex.TRUE)).goal
            goal = parse_condition(self.problem, text, Place(path="goal"))
            self._goals[text] = ex.conjunction([owed, goal], goal.place)
        return self.problem.goal if text is None else self._goals[text]

    def flags_raised(self, history: History, step: Step | None) -> Entries:
        """For a step that may have happened, or with `None` for a state that the world ends.

        They are only those that forbid something, so a doubt never permits a step.
        """
        if not self.declared.trajectory:
            return []
        effects = self._restricting.get(step.action if step else None, ())
        state, bindings = (
            Belief(self, history, None),
            resolve(self.problem, step)[1] if step else {},
        )
        raised = (
            state.entry(effect.target, case)
            for effect in effects
            for case in state.extend(bindings, effect.parameters)
            if state.surely(effect.condition, case)
        )
        return encode_entries(dict.fromkeys(raised, True))

    @cached_property
    def _restricting(self) -> dict[str | None, tuple[Effect, ...]]:
        return restricting_effects(self.declared)

    def edit(self, history: History) -> Edit:
        """How the problem differs from what the run has recorded."""
        uses_outputs = any(
            policy.outputs or policy.all_outputs for policy in self.policies.values()
        )
        lost = edits.misfits(history, self.problem, uses_outputs, self.sensed)
        return Edit("value", outline(self.declared), lost, list(self.declared.trajectory))

    def secrets(self) -> Secrets:
        """Fields for an event, from which `Redactor` learns what to hide."""
        policies = *self.policies.values(), *(offer.policy for offer in self.tools.values())
        names = sorted({name for policy in policies for name in policy.secret})
        tables = [self.problem.state[name] for name in names if name in self.problem.state]
        values = {v for table in tables for v in (table.default, *table.entries.values())}
        hidden = [encode(v) for v in values if v is not None and not isinstance(v, bool)]
        return {"secret": names, "hidden": sorted(hidden, key=str)}

    def is_allowed(self, history: History, step: Step) -> bool:
        is_banned = Step(step.action, step.args) in history.banned
        return not is_banned and step.action in self.actions(history)

    def unavailable_among(self, history: History, steps: list[Step]) -> str | None:
        barred = next((step for step in steps if not self.is_allowed(history, step)), None)
        return f"{barred} is not available" if barred else None

    def actions(self, history: History) -> set[str]:
        allowed = history.settings["allow"]
        names = self.policies.keys() if allowed is None else self.policies.keys() & set(allowed)
        for name in history.proposals.keys() & self.policies.keys():
            is_disabled = history.proposals[name].get("tool") in history.disabled
            names = names - {name} if is_disabled else names | {name}
        return names - history.disabled

    def forecast(self, history: History, task: StepState, sense: Any = None) -> Forecast | str:
        """Or why the step may not be taken. With `sense`, all that it depends on gets read."""
        replay = Replay(self.problem, guesses=history.guesses)
        before = replay.state = Belief(self, history, sense)
        replay.moment = f"before {task.step}"
        try:
            action, bindings = resolve(self.problem, task.step)
            if action.at_start is not None:
                action = replace(action, effects=action.at_start)
            failure = replay.check(action.precondition, bindings, "precondition")
            seen = dict(before.reads)
            failure = failure or replay.check_constraints()
            if not failure and self.problem.unknown:
                failure = replay.check_knowledge(action, bindings)
            if failure:
                return failure.message
            inputs = self._inputs(history, task.step, before)
            approval, grounds = _approval(action, before, bindings)
            extras = self._extras(action, before, bindings)
            writes = writes_of(before, action, bindings)
            changes = changes_of(before, action, bindings)
            guessed = replay.revealed(action, bindings) if self.problem.unknown else {}
            replay.state, replay.moment = before.changed(changes | guessed), f"after {task.step}"
            if failure := replay.check_constraints():
                return failure.message
        except (UndefinedError, InputError) as error:
            return f"at {task.step}, {error}"
        increases = increases_among(changes, writes, before)
        allowed_by = {
            "condition": render(action.precondition, bindings),
            "values": {render_entry(*entry): _plain(value) for entry, value in seen.items()},
            "observed": [render_entry(*entry) for entry in seen if entry[0] in self.sensed],
        }
        fields: Forecasted = {
            "inputs": inputs.plain,
            "grounds": grounds,
            "allowed_by": allowed_by,
            "approved_by": None,
            "sets": encode_entries(changes | guessed),
            "increases": encode_entries(increases),
            "idempotent": self.policies[action.name].idempotent,
            "has_undo": self.policies[action.name].has_undo,
        }
        fields |= extras
        if guessed:
            fields["guessed"] = encode_entries(guessed)
        if inputs.types:
            fields["input_types"] = inputs.types
        return Forecast(fields, approval)

    def effects_of(self, history: History, task: StepState) -> tuple[Values, Values]:
        """What a step that has returned should have set, and by how much if it is an increase."""
        return decode_entries(task.started["sets"]), decode_entries(task.started["increases"])

    def harm_of_lateness(self, history: History, task: StepState) -> str | None:
        """Why the plan fails if this step starts only now."""
        return None

    def time_passing(self, history: History, now: Exact) -> TimePassed:
        raise NotImplementedError

    def success(self, history: History) -> str:
        return "the goal holds"

    def unmet_goal(self, history: History, sense: Any = None) -> str | None:
        return self.flaw_in(history, [], sense)

    def flaw_in(self, history: History, steps: list[Step], sense: Any = None) -> str | None:
        """Why these steps would not take the run from where it is to its goal."""
        replay = Replay(self.problem, guesses=history.guesses)
        replay.state, replay.moment = Belief(self, history, sense), "now"
        if steps:
            replay.state = State(self.problem, dict(history.state), None, self.loops(history))
        try:
            failure = replay.run(steps, self.goal(history))
        except UndefinedError as error:
            return str(error)
        return failure.message if failure else None

    def _inputs(self, history: History, step: Step, state: State) -> Inputs:
        policy = self.policies[step.action]
        inputs = gather(policy, step, state, history.done_by_action)
        inputs.take(run_inputs(history), policy.run_inputs)
        inputs.take(history.overrides.get(step, ({}, {})))
        return inputs

    def _extras(self, action: ActionSchema, state: State, bindings: Bindings) -> Forecasted:
        """Who does the step, if no handler does, and where its output goes."""
        policy, extras = self.policies[action.name], Forecasted()
        entries = {field: state.entry(read, bindings) for field, read in action.learns.items()}
        sets = {field: [name, list(args)] for field, (name, args) in entries.items()}
        if action.model and policy.is_open:
            digest = open_step_digest(action.model)
            extras["open"] = {"sets": sets, "tools": list(policy.tools), "digest": digest}
        elif action.sets:
            extras["learns"] = sets
        if action.adds:
            extras["adds"] = dict(action.adds)
        if action.question and not self.is_dry:
            extras["asks"] = action.question.text
        return extras


def increases_among(changes: Values, writes: Mapping[Entry, Any], before: State) -> Values:
    """By how much each entry changes that a step adds to, and does not assign."""
    return {
        entry: value - before.stored(*entry)  # type: ignore[operator]
        for entry, value in changes.items()
        if writes[entry][0][0].operation == "+="
    }


def run_inputs(history: History) -> tuple[Fields, Fields]:
    return history.settings.get("inputs", {}), history.settings.get("input_types", {})


def _approval(
    action: ActionSchema, state: Belief, bindings: Mapping[str, str]
) -> tuple[str | None, Fields]:
    state.reads.clear()
    # While it cannot be told whether to ask, the run asks.
    with suppress(UnknownError):
        if action.approval is None or not state.evaluate(action.approval, bindings):
            return None, {}
    assert action.approval is not None
    grounds = {render_entry(*entry): _plain(value) for entry, value in state.reads.items()}
    return "always" if action.approval == ex.TRUE else render(action.approval, bindings), grounds


class _NoCache(dict[Any, Any]):
    """A cache that keeps nothing."""

    def __contains__(self, key: object) -> bool:
        return True


def _plain(value: Value | None) -> Any:
    return value if value is None or isinstance(value, bool | str) else to_plain(value)
