"""Advances one run: asks for decisions, records them, and only then acts on them."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from goap.execution.answers import Request
from goap.execution.calls import in_thread
from goap.execution.decisions import decide
from goap.execution.event_types import CallOutcome, Event, Fields
from goap.execution.events import OUTCOMES, shown, stamped
from goap.execution.executor import StepExecutor, is_a_call
from goap.execution.history import History
from goap.execution.redaction import Redactor
from goap.execution.store import Connection, StaleError
from goap.execution.summaries import summarise
from goap.execution.telemetry import span

_LOG = logging.getLogger("goap")


class Driver:
    """The loop of one run: it takes each decision, records it, and has the executor act on it.

    Events are committed together, just before any of the user's code runs. A dry run has no `log`.
    """

    def __init__(
        self,
        executor: StepExecutor,
        log: Connection | None,
        history: History,
        on_event: Callable[[Fields], object] | None,
    ) -> None:
        self._run, self._executor, self._log, self._on_event = executor.run, executor, log, on_event
        self.history = history
        self._saved = len(history.events)
        self._redactor = Redactor(history.events)
        self._calls: set[Future[CallOutcome]] = set()
        self._clock = time.monotonic()

    def record(self, event: Event) -> None:
        now = time.monotonic()
        self.history.apply(stamped(event, now - self._clock))
        self._clock = now

    def advance(self) -> None:
        """Until the run is over or waits for a person."""
        with span("goap.run", {"goap.run": self._run}) as outer:
            while True:
                decision = decide(self.history, self._executor.rules)
                if not isinstance(decision, Request):
                    self._record_and_act(decision)
                elif not self._commit():
                    continue
                elif decision.need == "stop" and not self._calls:
                    break
                else:
                    self._supply(decision)
            outer.set_attribute("goap.status", self.history.status)

    def _record_and_act(self, event: Event) -> None:
        self.record(event)
        if not is_a_call(event) or not self._commit():
            return
        history = self.history
        if history.settings["concurrency"] == 1 or event["type"] == "undo_started":
            self.record(self._executor.call(history, event))
        else:
            self._calls.add(in_thread(lambda: self._executor.call(history, event)))

    def _supply(self, request: Request) -> None:
        if request.need not in ("await", "stop"):
            self.record(self._executor.supply(self.history, request))
        else:
            over, self._calls = wait(self._calls, return_when=FIRST_COMPLETED)
            for outcome in sorted((call.result() for call in over), key=lambda call: call["step"]):
                self.record(outcome)

    def _commit(self) -> bool:
        """False if a person got in first. What was only decided is then dropped."""
        is_current = True
        while unsaved := self.history.events[self._saved :]:
            for event in unsaved:
                self._redactor.learn(event)
            try:
                if self._log:
                    summary = summarise(self.history, self._redactor)
                    self._log.append(self._run, self._saved, unsaved, summary)
            except StaleError:
                assert self._log is not None
                self.history, is_current = self._log.history(self._run), False
                self._redactor = Redactor(self.history.events)
                self._saved = len(self.history.events)
                for event in unsaved:
                    if event["type"] in OUTCOMES or event["type"] == "resumed":
                        self.history.apply(event)
                continue
            self._saved += len(unsaved)
            for event in unsaved if self._on_event else ():
                self._announce(event)
        return is_current

    def _announce(self, event: Event) -> None:
        assert self._on_event is not None
        try:
            self._on_event({"run": self._run, **self._redactor.redact(shown(event))})
        except Exception:
            _LOG.exception("the on_event hook failed; the run goes on")
