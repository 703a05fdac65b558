"""Any mix of faults, answers, steering and restarts keeps a run's promises."""

import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import goap
from tests.support.depot import problem

TASK = problem("ab", approval="value[b] > 100", **{"value[b]": 200})
FAULTS = {
    "transient": goap.TransientError,
    "bad": goap.BadArgumentsError,
    "refused": goap.RefusedError,
    "bug": KeyError,
}


class Crash(BaseException):
    pass


class Runs(RuleBasedStateMachine):
    @initialize(has_sensor=st.booleans(), calls=st.sampled_from([3, 6, 100]))
    def prepare(self, has_sensor, calls):
        self.folder = tempfile.TemporaryDirectory()
        self.store, self.budget = Path(self.folder.name) / "runs.db", goap.Budget(tool_calls=calls)
        self.faults, self.effects, self.calls = [], Counter(), 0
        self.forbidden, self.is_approved, self.violations = set(), False, []
        self.log, self.run = [], None
        self.handlers = {action: self.handler(action) for action in TASK.actions}
        if has_sensor:
            self.handlers["sensor"] = goap.sensor("sent")(lambda b: self.times_sent(b) > 0)

    def times_sent(self, box):
        return self.effects["drive", box] + self.effects["post", box]

    def handler(self, action):
        def handle(b):
            self.calls += 1
            if (action, b) in self.forbidden or (
                (action, b) == ("drive", "b") and not self.is_approved
            ):
                self.violations.append((action, b))
            fault = self.faults.pop(0) if self.faults else None
            if fault == "crash before":
                raise Crash
            if fault in FAULTS:
                raise FAULTS[fault]()
            self.effects[action, b] += 1
            if fault in ("crash after", "bug after"):
                raise Crash if fault == "crash after" else KeyError

        return goap.handler(idempotent=action == "pack", backoff=0, retries=1)(handle)

    @rule(
        faults=st.lists(
            st.sampled_from([*FAULTS, None, "crash before", "crash after", "bug after"]), max_size=4
        )
    )
    def restart(self, faults):
        self.faults, runner = faults, goap.Runner(self.handlers, self.store)
        try:
            if self.run is None:
                runner.start(TASK, id="r", budget=self.budget)
            else:
                runner.resume("r", TASK)
        except Crash:
            pass
        self.run = runner.get("r")

    @precondition(lambda self: self.run is not None and self.run.question)
    @rule(is_willing=st.booleans())
    def answer(self, is_willing):
        question, runner = self.run.question, goap.Runner(store=self.store)
        step = self.run.steps[question["step"] - 1] if "step" in question else None
        key, is_yes = step and (step.action, *step.args), is_willing
        if question["about"] in ("outcome", "refusal"):
            is_yes = self.effects[key] > 0
        if question["about"] in ("step", "refusal") and not is_yes:
            self.forbidden.add(key)
        self.is_approved |= question["about"] == "step" and is_yes
        self.run = (runner.approve if is_yes else runner.reject)("r")

    @precondition(lambda self: self.run is not None and self.run.status in ("waiting", "executing"))
    @rule(what=st.sampled_from(["disable", "disable", "cancel"]))
    def steer(self, what):
        runner = goap.Runner(store=self.store)
        self.run = runner.cancel("r") if what == "cancel" else runner.disable("r", "drive")
        actions = TASK.actions if what == "cancel" else ["drive"]
        self.forbidden.update((action, box) for action in actions for box in "ab")

    @invariant()
    def promises_hold(self):
        if getattr(self, "run", None) is None:
            return
        events = self.run.events
        assert events[: len(self.log)] == self.log
        self.log = events
        assert not self.violations
        assert all(self.times_sent(box) <= 1 for box in "ab")
        assert self.calls == self.run.spent["tool_calls"] <= self.run.budget["tool_calls"]
        if self.run.status == "done":
            assert all(self.times_sent(box) == 1 for box in "ab")

    def teardown(self):
        if getattr(self, "run", None) is not None and self.run.status != "cancelled":
            assert goap.Runner(self.handlers, self.store).replay("r", TASK) is None
        if hasattr(self, "folder"):
            self.folder.cleanup()


TestRuns = Runs.TestCase
TestRuns.settings = settings(stateful_step_count=14)
