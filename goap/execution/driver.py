"""Advances one run: asks for decisions, records them, and only then acts on them."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from goap.core.loops import Cancelled, sleep, stop_if_cancelled
from goap.core.numbers import Exact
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
_SECONDS_BETWEEN_LOOKS = 0.2
"""For word from a person, while steps run or the run waits for a planned time."""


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
            try:
                while self._take_a_decision():
                    stop_if_cancelled()
            except Cancelled:
                # What has happened is recorded. A call that was cut off is left in doubt.
                self._record_outcomes(wait(self._calls).done)
                self._commit()
                raise
            outer.set_attribute("goap.status", self.history.status)

    def _take_a_decision(self) -> bool:
        """False if there is none left to take."""
        decision = decide(self.history, self._executor.rules)
        if not isinstance(decision, Request):
            self._record_and_act(decision)
        elif self._commit():
            if decision.need == "stop" and not self._calls:
                return False
            self._supply(decision)
        return True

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
        if request.need == "clock":
            self._keep_time(request.subject)
        elif request.need in ("await", "stop"):
            self._await(_SECONDS_BETWEEN_LOOKS if self.history.question else None)
        else:
            self.record(self._executor.supply(self.history, request))

    def _keep_time(self, until: Exact | None) -> None:
        """Waits a little at most, so that the run still hears of outcomes and from people."""
        clock, pace = self.history.time, self.history.settings["seconds_per_unit"]
        assert clock is not None
        now = clock.reading(pace, None if self._calls else until)
        if until is None or until <= now or clock.zero is None:
            self.record(self._executor.rules.given(self.history).time_passing(self.history, now))
            return
        seconds = min(float(until - now) * pace, _SECONDS_BETWEEN_LOOKS) if pace else None
        if seconds and not self._calls:
            sleep(seconds)
            # Waiting is no work, so no budget pays for it.
            self._clock = min(self._clock + seconds, time.monotonic())
        self._await(seconds)

    def _await(self, patience: float | None) -> None:
        over, self._calls = wait(self._calls, patience, FIRST_COMPLETED)
        self._record_outcomes(over)
        if any(call.exception() for call in over):
            raise Cancelled
        if not over and self._log and self._log.has_grown(self._run):
            self._reload(self._log)

    def _record_outcomes(self, calls: set[Future[CallOutcome]]) -> None:
        outcomes = (call.result() for call in calls if type(call.exception()) is not Cancelled)
        for outcome in sorted(outcomes, key=lambda outcome: outcome["step"]):
            self.record(outcome)

    def _reload(self, log: Connection) -> None:
        self.history = log.history(self._run)
        self._redactor, self._saved = Redactor(self.history.events), len(self.history.events)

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
                is_current = False
                self._reload(self._log)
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
