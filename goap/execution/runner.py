"""`Runner`: starts, resumes and steers the runs in one store."""

from __future__ import annotations

import getpass
import os
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from goap.execution.binding import Binding, bind, functions_of, load_module
from goap.execution.calls import encode_output
from goap.execution.decisions import wind_up
from goap.execution.driver import Driver, Log, stamped
from goap.execution.errors import BusyError
from goap.execution.events import Event, without_collecting
from goap.execution.history import History
from goap.execution.modelling import ModelWorld
from goap.execution.replay import Divergence, first_divergence
from goap.execution.run import Run
from goap.execution.simulation import MemoryLog, Simulation
from goap.execution.store import Connection, StaleError, Store
from goap.execution.subjects import Subject
from goap.execution.tools import bind_open
from goap.execution.world import World
from goap.formats.text import PathLike
from goap.llm.models import HOW_TO_SET_UP, Model, resolve_model
from goap.model.budgets import Budget, check_limits
from goap.model.errors import InputError, unknown
from goap.model.problem import Problem
from goap.model.shop import Shop

DEFAULT_STORE = "goap-runs.db"
_LONGEST_ID = 200
_TAKING_OUTPUT = ("outcome", "refusal", "manual", "output", "tool outcome", "tool refusal")


class Runner:
    """Runs plans with one set of handlers, and keeps their logs in one store."""

    def __init__(
        self,
        handlers: object = None,
        store: PathLike | None = None,
        *,
        model: Model | str | None = None,
        on_event: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        """
        Args:
            handlers: A `.py` file, a module, an object, or a dict or list of functions. Looking at
                runs and answering their questions needs none.
            store: A SQLite file or a `postgresql://` URL. By default `GOAP_STORE`, or else
                `goap-runs.db`.
            model: For open steps. By default `GOAP_MODEL`, or else the one that the run began with.
            on_event: Called with each event of a run that this runner advances, once it is stored.
        """
        if isinstance(handlers, str | os.PathLike):
            handlers = load_module(handlers)
        self._functions = None if handlers is None else functions_of(handlers)
        self._store = Store(store or os.environ.get("GOAP_STORE") or DEFAULT_STORE)
        self._on_event, self._model = on_event, resolve_model(model)

    def start(
        self,
        problem: Problem | Shop,
        *,
        id: str | None = None,
        plan: Iterable[Any] | None = None,
        budget: Budget | None = None,
        allow: Iterable[str] | None = None,
        approve_plan: bool = False,
        confirm_goal: bool = True,
        concurrency: int = 1,
        planning_seconds: float = 10,
        dry_run: bool = False,
    ) -> Run:
        """Plan and execute until the run is over or waits for a person.

        Args:
            id: A name for the run, which must be new. By default a random one.
            plan: The first plan, if it is not to be searched for. It is verified first.
            allow: The only actions that may be planned or run, and tools that may be called.
            approve_plan: Each new plan waits for approval.
            confirm_goal: A goal that a model has read waits for a person to confirm it.
            concurrency: How many independent steps of a timed plan may run at once.
            planning_seconds: The time limit of each search.
            dry_run: Call no handler or sensor, store nothing, and take every approval as given.
        """
        run = uuid.uuid4().hex[:12] if id is None else _checked_id(id)
        if type(concurrency) is not int or concurrency < 1 or not 0 <= planning_seconds < 1e9:
            raise InputError("concurrency is at least 1, and planning_seconds at least 0")
        subject = Subject(problem)
        allowed = None if allow is None else [allow] if isinstance(allow, str) else list(allow)
        for name in allowed or ():
            if name not in subject.names():
                raise InputError(unknown("action", name, subject.names()))
        is_from_a_model = problem.amendment is not None and problem.amendment.read_by is not None
        started: Event = {
            "type": "started",
            **subject.describe(),
            "key": uuid.uuid4().hex,
            "plan": None if plan is None else subject.encode_plan(plan),
            "budget": asdict(budget or Budget()),
            "allow": allowed,
            "approve_plan": bool(approve_plan),
            "confirm_goal": bool(confirm_goal) and is_from_a_model,
            "model": self._model and self._model._address(),
            "concurrency": concurrency,
            "planning_seconds": planning_seconds,
        }
        if dry_run:
            return self._simulate(run, subject, started)
        binding = self._bind(subject, started)
        self._model_for(binding, started)
        with self._store.connect(create=True) as log, log.holding(run):
            if log.read(run):
                raise InputError(f"there is already a run {run!r}; resume it, or choose another id")
            return self._advance(run, log, History(), subject, binding, started)

    def resume(self, id: str, problem: Problem | Shop | None = None) -> Run:
        """Carry on after a crash or an answer. A problem that came from files is read again."""
        with self._store.connect() as log, log.holding(_checked_id(id)):
            history = _history(log, id)
            if history.ended or history.question:
                return Run(id, history)
            subject = Subject.of_run(history, problem)
            binding = self._bind(subject, history.settings)
            return self._advance(id, log, history, subject, binding, {"type": "resumed"})

    def get(self, id: str) -> Run:
        with self._store.connect() as log:
            return Run(id, _history(log, id))

    def runs(self) -> list[Run]:
        """Oldest first."""
        with self._store.connect() as log:
            histories = {run: History(log.read(run)) for run in log.run_ids()}
        return [Run(*pair) for pair in sorted(histories.items(), key=lambda p: p[1].settings["at"])]

    def approve(
        self,
        id: str,
        *,
        by: str | None = None,
        why: str = "",
        question: int | None = None,
        output: Any = None,
    ) -> Run:
        """Say yes to what the run asks.

        Args:
            question: Only if it still asks the one with this number.
            output: For a step that is said to have happened, what later steps get from it.
        """
        answer: Event = {"yes": True} | ({} if output is None else encode_output(output))
        return self._answer(id, answer, by, why, question)

    def reject(
        self, id: str, *, by: str | None = None, why: str = "", question: int | None = None
    ) -> Run:
        """Say no to what the run asks."""
        return self._answer(id, {"yes": False}, by, why, question)

    def raise_budget(
        self, id: str, *, by: str | None = None, why: str = "", **limits: float | None
    ) -> Run:
        """Set new totals for some of the run's budgets."""
        return self._tell(id, {"type": "budget_raised", "budget": check_limits(limits)}, by, why)

    def change_goal(
        self,
        id: str,
        goal: str,
        *,
        problem: Problem | None = None,
        by: str | None = None,
        why: str = "",
    ) -> Run:
        """The run replans before its next step. `problem` is as for `resume`."""

        def check(history: History) -> None:
            Subject.of_run(history, problem).check_goal(goal)

        return self._tell(id, {"type": "goal_changed", "goal": goal}, by, why, check)

    def disable(self, id: str, action: str, *, by: str | None = None, why: str = "") -> Run:
        """The run plans around this action from its next step on."""

        def check(history: History) -> None:
            if action not in history.settings["actions"]:
                raise InputError(unknown("action", action, history.settings["actions"]))

        return self._tell(id, {"type": "action_disabled", "action": action}, by, why, check)

    def cancel(self, id: str, *, undo: bool = False, by: str | None = None, why: str = "") -> Run:
        """A step that is running finishes first. With `undo`, the run then needs resuming."""
        run = self._tell(id, {"type": "cancel_requested", "undo": bool(undo)}, by, why)
        try:
            with self._store.connect() as log, log.holding(id):
                history = _history(log, id)
                if ended := _end_at_once(history):
                    log.append(id, len(history.events), ended)
                return Run(id, _history(log, id))
        except (BusyError, StaleError):
            return run

    def replay(self, id: str, problem: Problem | Shop | None = None) -> Divergence | None:
        """Whether the run would go the same way with today's domain and handlers' declarations."""
        with self._store.connect() as log:
            history = _history(log, id)
        subject = Subject.of_run(history, problem)
        rules = subject.rules(self._bind(subject, history.settings))
        return first_divergence(history.events, rules, lambda so_far: subject.plan(so_far, rules))

    def _bind(self, subject: Subject, settings: Event, stand_ins: Any = None) -> Binding:
        """With `stand_ins`, for a dry run, in which an open step is like any other."""
        functions = stand_ins if self._functions is None else self._functions
        if functions is None:
            raise InputError("advancing a run needs its handlers")
        actions, allowed = subject.problem.actions, settings["allow"]
        wanted = [name for name in actions if allowed is None or name in allowed]
        open_ones = [name for name in wanted if actions[name].model]
        if stand_ins:
            return bind(subject.problem, functions | {n: stand_ins[n] for n in open_ones}, wanted)
        binding = bind(subject.problem, functions, [n for n in wanted if n not in open_ones])
        for name in open_ones:
            binding.handlers[name] = bind_open(subject.problem, actions[name], functions, allowed)
        return binding

    def _model_for(self, binding: Binding, settings: Event) -> Model | None:
        name = next((name for name, its in binding.handlers.items() if its.policy.is_open), None)
        if name is None:
            return None
        if self._model is None and not settings["model"]:
            raise InputError(f"the action {name!r} needs a language model: {HOW_TO_SET_UP}")
        model = self._model or Model(**settings["model"])
        model._prepare()
        return model

    def _advance(
        self, run: str, log: Log, history: History, subject: Subject, binding: Binding, first: Event
    ) -> Run:
        rules = subject.rules(binding)
        world = Simulation() if isinstance(log, MemoryLog) else World(run, binding, rules)
        if model := self._model_for(binding, history.settings or first):
            world = ModelWorld(run, binding, rules, model)
        driver = Driver(
            run, log, history, rules, world, lambda h: subject.plan(h, rules), self._on_event
        )
        driver.record(first | rules.secrets())
        driver.advance()
        return Run(run, driver.history)

    def _simulate(self, run: str, subject: Subject, first: Event) -> Run:
        stand_ins = dict.fromkeys(subject.problem.actions, lambda: None)
        binding = Binding(self._bind(subject, first, stand_ins).handlers, {})
        log, history = MemoryLog(), History()
        while True:
            result = self._advance(run, log, history, subject, binding, first)
            if not result.question or result.question["about"] not in ("step", "plan", "goal"):
                return result
            first = {"type": "answered", "yes": True, "by": "the dry run", "why": ""}

    def _answer(
        self, id: str, answer: Event, by: str | None, why: str, question: int | None
    ) -> Run:
        def check(history: History) -> None:
            nonlocal question
            asked = Run(id, history).question
            if asked is None:
                raise InputError(f"run {id!r} is {history.status}, and asks nothing")
            if question not in (None, asked["number"]):
                raise InputError(f"run {id!r} now asks question {asked['number']}: {asked['text']}")
            if "output" in answer and asked["about"] not in _TAKING_OUTPUT:
                raise InputError(f"this question takes no output: {asked['text']}")
            # If this answer has to be tried again, it must not land on a later question.
            question = asked["number"]

        return self._tell(id, {"type": "answered", **answer}, by, why, check)

    def _tell(
        self,
        id: str,
        event: Event,
        by: str | None,
        why: str,
        check: Callable[[History], None] | None = None,
    ) -> Run:
        with self._store.connect() as log:
            while True:
                history = _history(log, id)
                if history.ended:
                    raise InputError(f"run {id!r} is already {history.status}")
                if check:
                    check(history)
                told = stamped(event | {"by": str(by or _user()), "why": str(why)})
                try:
                    log.append(id, len(history.events), [told])
                except StaleError:
                    continue
                history.apply(told)
                return Run(id, history)


def _history(log: Connection, run: str) -> History:
    with without_collecting():
        history = History(log.read(_checked_id(run)))
    if not history.events:
        raise InputError(unknown("run", run, log.run_ids()))
    return history


def _end_at_once(history: History) -> Sequence[Event]:
    """With nothing to undo, ending a run that nobody is advancing needs no handlers."""
    may_undo = history.undoable or any(task.phase == "returned" for task in history.active.values())
    if history.ended or not history.ending or (history.ending["undo"] and may_undo):
        return []
    ended = wind_up(history)
    return [stamped(ended)] if isinstance(ended, dict) else []


def _checked_id(run: object) -> str:
    if not isinstance(run, str) or not 0 < len(run) <= _LONGEST_ID or not run.isprintable():
        raise InputError(f"a run's id is printable text of 1 to {_LONGEST_ID} characters")
    return run


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
