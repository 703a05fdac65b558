"""A small world to run plans in: pack each box, then send it by van or, dearer, by post."""

from collections import Counter

import goap


def problem(boxes="ab", approval=None, **init):
    builder = goap.Builder("depot").type("box", list(boxes))
    for name in "packed[box]", "sent[box]", "van_ready":
        builder.state(name, "bool")
    builder.state("value[box]", "number").init({"van_ready": True, "value": 10.5} | init)
    box = {"b": "box"}
    builder.action("pack", params=box, pre="not packed[b]", effect="packed[b]")
    sendable = "packed[b] and not sent[b]"
    builder.action(
        "drive", params=box, pre=[sendable, "van_ready"], effect="sent[b]", approval=approval
    )
    builder.action("post", params=box, pre=sendable, effect="sent[b]", cost=5)
    return builder.goal("all(sent[b] for b in box)").build()


class Depot:
    """`faults` maps a step, such as `drive a`, to the exceptions that its next calls raise."""

    def __init__(self, faults=None, **declarations):
        self.calls, self.effects, self.faults = [], Counter(), faults or {}
        self.handlers = {}
        for action in "pack", "drive", "post":
            options = {"backoff": 0} | declarations.get(action, {})
            self.handlers[action] = goap.handler(**options)(self._handler(action))

    def _handler(self, action):
        def handle(b):
            step = f"{action} {b}"
            self.calls.append(step)
            if self.faults.get(step):
                raise self.faults[step].pop(0)
            self.effects[step] += 1

        return handle

    def sense(self, name, function):
        self.handlers[f"sensor of {name}"] = goap.sensor(name)(function)
        return self

    def is_sent(self, b):
        return bool(self.effects[f"drive {b}"] + self.effects[f"post {b}"])

    def runner(self, store, **options):
        return goap.Runner(self.handlers, store, **options)
