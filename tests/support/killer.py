"""Kills a run's process at each point in turn, resumes it in new ones, and checks what is left.

python -m tests.support.killer STORE FOLDER STRIDE tries every STRIDEth point, and prints the number
of kills. It forks, since starting Python anew would take many times as long.
"""

import itertools
import json
import os
import signal
import sys
import traceback
from collections import Counter
from pathlib import Path

import goap
from goap.execution.driver import Driver
from goap.execution.store import Connection
from tests.support.depot import problem

TASK = problem("abc", approval="value[b] > 100", **{"value[b]": 200})


class Trial:
    def __init__(self, store, folder, name, has_sensors):
        self.store, self.name, self.has_sensors = store, name, has_sensors
        self.file = Path(folder) / name
        self.file.touch()
        self.countdown = -1

    def tick(self):
        self.countdown -= 1
        if self.countdown == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def note(self, *words):
        with self.file.open("a") as file:
            file.write(json.dumps(words) + "\n")

    def notes(self, kind):
        lines = map(json.loads, self.file.read_text().splitlines())
        return [line[1:] for line in lines if line[0] == kind]

    def has_happened(self, action, box):
        return any(note[:2] == [action, box] for note in self.notes("effect"))

    def handlers(self):
        def make(action):
            def handle(b, context):
                self.tick()
                if (action, b, context.attempt) == ("drive", "a", 1):
                    raise goap.TransientError("try again")
                if (action, b) == ("drive", "c"):
                    raise goap.BadArgumentsError("too big")
                self.note("effect", action, b, context.idempotency_key)
                self.tick()

            return goap.handler(idempotent=action == "pack", backoff=0)(handle)

        def is_sent(b):
            return self.has_happened("drive", b) or self.has_happened("post", b)

        sensors = {"s": goap.sensor("sent")(is_sent)} if self.has_sensors else {}
        return {action: make(action) for action in TASK.actions} | sensors

    def on_event(self, event):
        self.note("stored", {key: value for key, value in event.items() if key != "run"})

    def live(self):
        """To the end, with a truthful person at hand."""
        runner = goap.Runner(self.handlers(), self.store, on_event=self.on_event)
        run = self.begin(runner)
        while run.question:
            step = run.steps[run.question["step"] - 1]
            is_yes = run.question["about"] == "step" or self.has_happened(step.action, *step.args)
            (runner.approve if is_yes else runner.reject)(self.name)
            run = runner.resume(self.name, TASK)

    def begin(self, runner):
        try:
            return runner.start(TASK, id=self.name)
        except goap.InputError:
            return runner.resume(self.name, TASK)

    def in_a_process(self, countdown):
        """Whether it was killed."""
        if (child := os.fork()) == 0:
            try:
                self.countdown = countdown
                Connection.append = self.between_ticks(Connection.append, also_after=True)
                Driver.record = self.between_ticks(Driver.record, also_after=False)
                self.live()
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0

    def between_ticks(self, method, also_after):
        def wrapped(*arguments):
            self.tick()
            method(*arguments)
            if also_after:
                self.tick()

        return wrapped

    def check(self):
        run = goap.Runner(store=self.store).get(self.name)
        assert run.status == "done", run
        log = iter(run.events)
        assert all(event in log for (event,) in self.notes("stored")), "an event was lost"
        effects = self.notes("effect")
        sent = Counter(box for action, box, _ in effects if action != "pack")
        assert sent == dict.fromkeys("abc", 1), effects
        assert len({tuple(effect) for effect in effects if effect[0] == "pack"}) == 3, effects
        calls = sum(event["type"] == "step_started" for event in run.events)
        assert calls == run.spent["tool_calls"] >= len(effects), "a step ran unrecorded"


def main(store, folder, stride, kind=Trial):
    # Imports everything once, for all the children.
    kind(store, folder, "first", True).live()
    kills = 0
    for has_sensors in False, True:
        for point in itertools.count(1, int(stride)):
            trial = kind(store, folder, f"{has_sensors}-{point}", has_sensors)
            if not trial.in_a_process(point):
                break
            # Every third recovery is itself killed.
            kills += 1 + (point % 3 == 0 and trial.in_a_process(1 + point % 7))
            assert not trial.in_a_process(-1)
            trial.check()
    print(kills)


if __name__ == "__main__":
    main(*sys.argv[1:])
