"""`Runner`: starts, resumes and steers the runs in one store."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from goap.core.budgets import Budget
from goap.core.errors import InputError, unknown
from goap.core.loops import CALLER
from goap.execution import steering
from goap.execution.answers import Request
from goap.execution.decisions import decide
from goap.execution.driver import Driver
from goap.execution.errors import BusyError
from goap.execution.event_types import Answered, Event, FromAPerson, Resumed, Started
from goap.execution.events import stamped, with_secrets
from goap.execution.executor import StepExecutor
from goap.execution.fallbacks import next_plan
from goap.execution.history import History
from goap.execution.listing import list_runs
from goap.execution.loading import subject_of_run
from goap.execution.opening import GivenPlan, checked_id, new_id, opening
from goap.execution.registry import HandlerRegistry, Models
from goap.execution.replay import Divergence, first_divergence
from goap.execution.run import Run
from goap.execution.serving import Server, check_serving, in_the_background
from goap.execution.store import Connection, StaleError, Store
from goap.execution.summaries import summarise
from goap.io.text import PathLike
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop


class Runner:
    """Runs plans with one set of handlers, and keeps their logs in one store."""

    def __init__(
        self,
        handlers: object = None,
        store: PathLike | None = None,
        *,
        model: Models | None = None,
        on_event: Callable[[dict[str, Any]], object] | None = None,
        before_step: Callable[..., object] | None = None,
    ) -> None:
        """
        Args:
            handlers: A `.py` file, a module, an object, or a dict or list of functions. Looking at
                runs and answering their questions needs none.
            store: A SQLite file or a `postgresql://` URL. By default `GOAP_STORE`, or else
                `goap-runs.db`.
            model: For open steps and bridges: a `Model`, its name, a function, or a dict of those.
                By default `GOAP_MODEL`, or else the one that the run began with.
            on_event: Called with each event of a run that this runner advances, once it is stored.
            before_step: Called with a `RunStep` before each step and each call of a tool. It vetoes
                that by returning false, or a reason as text.
        """
        self._registry = HandlerRegistry(handlers, model, before_step)
        self._store = Store(store)
        self._on_event = on_event

    def start(
        self,
        problem: Problem | Shop,
        *,
        id: str | None = None,
        plan: GivenPlan | None = None,
        budget: Budget | None = None,
        allow: Iterable[str] | None = None,
        approve_plan: bool = False,
        confirm_goal: bool = True,
        concurrency: int = 1,
        planning_seconds: float = 10,
        dry_run: bool = False,
        inputs: Mapping[str, Any] | None = None,
        state: Mapping[Any, Any] | None = None,
        on_no_plan: Literal["fail", "ask", "bridge"] = "fail",
        tools: Iterable[str | Callable[..., Any]] = (),
        approve_bridges: bool = True,
        seconds_per_unit: float = 60,
    ) -> Run:
        """Plan and execute until the run is over or waits for a person.

        Args:
            id: A name for the run, which must be new. By default a random one.
            plan: The first plan, in any form that `verify` takes, if it is not to be searched for.
            allow: The only actions that may be planned or run, and tools that may be called.
            approve_plan: Each new plan waits for approval.
            confirm_goal: A goal that a model has read waits for a person to confirm it.
            concurrency: How many independent steps may run at once.
            planning_seconds: The time limit of each search.
            dry_run: Call no handler or sensor, store nothing, and take every approval as given.
            inputs: Data for the handlers, which take each value by its name.
            state: Values in place of those of `init`, in the same forms. They count as known.
            on_no_plan: Whether a run with no plan fails, waits for a person, or has a model
                propose a step.
            tools: The functions, among the handlers, with which such a step may be done.
            approve_bridges: Such a step waits for approval.
            seconds_per_unit: How long a unit of a timed domain's time lasts. With 0, nothing waits.
        """
        run, is_instant = new_id(id), dry_run and getattr(problem, "timing", None)
        subject, started = opening(
            problem,
            plan=plan,
            budget=budget,
            allow=allow,
            approve_plan=approve_plan,
            confirm_goal=confirm_goal,
            concurrency=concurrency,
            planning_seconds=planning_seconds,
            inputs=inputs,
            state=state,
            on_no_plan=on_no_plan,
            tools=tools,
            approve_bridges=approve_bridges,
            seconds_per_unit=0 if is_instant else seconds_per_unit,
        )
        started["model"] = self._registry.model_address()
        if dry_run:
            started["on_no_plan"] = "ask" if on_no_plan == "bridge" else on_no_plan
            return self._simulate(self._registry.stand_in(run, subject, started), started)
        executor = self._registry.executor(run, subject, started)
        started["stored"] = subject.stored()
        with self._connect(create=True) as log, log.holding(run):
            if log.history(run).events:
                raise InputError(f"there is already a run {run!r}; resume it, or choose another id")
            return self._advance(executor, log, History(), started)

    def resume(self, id: str, problem: Problem | Shop | None = None) -> Run:
        """Carry on after a crash or an answer. The run has stored its problem.

        A problem that came from files is read again while they are there, so that an edit is
        noticed. If they are gone and `problem` came from others, those take their place.
        """
        with self._connect() as log, log.holding(checked_id(id)), log.blaming_damage(id):
            history = _current_history(log, id)
            is_waiting = history.question and not history.asks_aside
            if history.ended or (is_waiting and not _is_outdated(history, problem)):
                return Run(id, history)
            subject = subject_of_run(history, problem, self._registry.named)
            executor = self._registry.executor(id, subject, history.settings)
            if history.asks_aside and decide(history, executor.rules) == Request("stop"):
                return Run(id, history)
            return self._advance(executor, log, history, subject.resumption(history))

    async def start_async(self, problem: Problem | Shop, **options: Any) -> Run:
        """As `start`, with async handlers and sensors on the caller's loop.

        Cancelling it leaves a run that can be resumed. An async step is cancelled with it, and is
        then in doubt, as after a crash. A sync step is waited for.
        """
        return await in_the_background(partial(self.start, problem, **options))

    async def resume_async(self, id: str, problem: Problem | Shop | None = None) -> Run:
        """As `resume`, in the way of `start_async`."""
        return await in_the_background(partial(self.resume, id, problem))

    def serve(
        self, *, interval: float = 1, capacity: int = 32, stop: threading.Event | None = None
    ) -> None:
        """Resume each run that is answered, has expired, or has lost its process, until stopped.

        Args:
            interval: Seconds between looks at the store.
            capacity: The most runs to advance at once.
            stop: Once it is set, the steps that are running finish, and this returns.
        """
        check_serving(interval, capacity)
        if self._registry.named is None:
            raise InputError("serving runs needs their handlers")
        find = partial(list_runs, self._store, ["planning", "executing", "waiting"])
        Server(find, self.resume, capacity).serve(interval, stop or threading.Event())

    def get(self, id: str) -> Run:
        with self._store.connect() as log:
            return Run(id, _history(log, id))

    def runs(self, status: str | Iterable[str] | None = None) -> list[Run]:
        """Oldest first. One whose log is found to be damaged has the status `unreadable`.

        Args:
            status: Only the runs that have this one, or one of these.
        """
        if status is not None and self._registry.named is not None:
            # A service may be asked before its first run has made the store.
            with self._store.connect(create=True):
                pass
        return list_runs(self._store, status)

    def approve(
        self,
        id: str,
        *,
        by: str | None = None,
        why: str = "",
        question: int | None = None,
        output: Any = None,
        rename: Mapping[str, str] | None = None,
        drop: Iterable[str] | None = None,
        inputs: Mapping[str, Any] | None = None,
    ) -> Run:
        """Say yes to what the run asks.

        Args:
            question: Only if it still asks the one with this number.
            output: The value that a step asks for; or for one that is said to have happened, what
                later steps get from it.
            rename: For an edited domain, the new name of each one that the run has records under.
            drop: Likewise, the names whose records are to be forgotten.
            inputs: For a step or a tool, values in place of some of those that were shown.
        """
        return self._tell(id, steering.approval(output, rename, drop, inputs), by, why, question)

    def reject(
        self, id: str, *, by: str | None = None, why: str = "", question: int | None = None
    ) -> Run:
        """Say no to what the run asks."""
        return self._tell(id, steering.answer(False), by, why, question)

    def raise_budget(
        self, id: str, *, by: str | None = None, why: str = "", **limits: float | None
    ) -> Run:
        """Set new totals for some of the run's budgets."""
        return self._tell(id, steering.new_budget(limits), by, why)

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
            subject_of_run(history, problem).check_goal(goal, history)

        return self._tell(id, steering.new_goal(goal), by, why, check=check)

    def change_state(
        self,
        id: str,
        state: Mapping[Any, Any],
        *,
        problem: Problem | None = None,
        by: str | None = None,
        why: str = "",
    ) -> Run:
        """Give values to entries, in the forms of `init`. The run replans before its next step."""
        history = self.get(id)._history
        values = subject_of_run(history, problem).read_state(state, history)
        return self._tell(id, steering.new_state(values), by, why)

    def disable(self, id: str, action: str, *, by: str | None = None, why: str = "") -> Run:
        """The run plans around this action from its next step on."""
        return self._tell(id, steering.disabling(action), by, why)

    def cancel(self, id: str, *, undo: bool = False, by: str | None = None, why: str = "") -> Run:
        """A step that is running finishes first. With `undo`, the run then needs resuming."""
        run = self._tell(id, steering.cancellation(undo), by, why)
        try:
            with self._store.connect() as log, log.holding(id), log.blaming_damage(id):
                history = _history(log, id)
                if ended := steering.end_at_once(history):
                    _append(log, id, history, ended)
                return Run(id, history)
        except (BusyError, StaleError):
            return run

    def replay(self, id: str, problem: Problem | Shop | None = None) -> Divergence | None:
        """Whether the run would go the same way with today's domain and handlers' declarations."""
        with self._store.connect() as log:
            history = _history(log, id)
        with log.blaming_damage(id):
            subject = subject_of_run(history, problem, self._registry.named)
            rules = subject.rules(self._registry.bind(subject, history.settings))
            return first_divergence(
                history.events, rules, lambda past: next_plan(subject, past, rules)
            )

    def _connect(self, create: bool = False) -> AbstractContextManager[Connection]:
        return self._store.connect(create=create, is_shared=CALLER.get() is not None)

    def _advance(
        self,
        executor: StepExecutor,
        log: Connection | None,
        history: History,
        first: Started | Resumed | Answered,
    ) -> Run:
        driver = Driver(executor, log, history, self._on_event)
        driver.record(with_secrets(first, executor.rules.secrets()))
        driver.advance()
        return Run(executor.run, driver.history)

    def _simulate(self, executor: StepExecutor, first: Started | Answered) -> Run:
        history = History()
        while True:
            result = self._advance(executor, None, history, first)
            if not result.question or result.question["about"] not in ("step", "plan", "goal"):
                return result
            first = {"type": "answered", "yes": True, "by": "the dry run", "why": ""}

    def _tell(
        self,
        id: str,
        event: FromAPerson,
        by: str | None,
        why: str,
        question: int | None = None,
        check: Callable[[History], None] | None = None,
    ) -> Run:
        with self._store.connect() as log, log.blaming_damage(id):
            while True:
                history = _history(log, id)
                if event["type"] == "answered" and steering.expired(history, datetime.now(UTC)):
                    raise InputError(f"the question of run {id!r} has expired; resume the run")
                question = steering.admit(id, history, event, question)
                steering.refuse_to_lose_records(history, event)
                if check:
                    check(history)
                try:
                    _append(log, id, history, steering.signed(event, by, why))
                except StaleError:
                    continue
                return Run(id, history)


def _history(log: Connection, run: str) -> History:
    history = log.history(checked_id(run))
    if not history.events:
        raise InputError(unknown("run", run, log.lengths()))
    return history


def _current_history(log: Connection, run: str) -> History:
    """With the default answer to a question that has expired."""
    while True:
        history = _history(log, run)
        with suppress(StaleError):
            if default := steering.expired(history, datetime.now(UTC)):
                _append(log, run, history, default)
            return history


def _is_outdated(history: History, problem: Problem | Shop | None) -> bool:
    """Whether the run asks about a version of its domain that has since been edited."""
    question = history.question
    can_look = problem is not None or history.settings["origin"] is not None
    if question is None or question["about"] not in ("domain", "no plan") or not can_look:
        return False
    return bool(subject_of_run(history, problem).digest != question.get("digest", history.digest))


def _append(log: Connection, run: str, history: History, event: Event) -> None:
    history.apply(stamped(event))
    log.append(run, len(history.events) - 1, history.events[-1:], summarise(history))
