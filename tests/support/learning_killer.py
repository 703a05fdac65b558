"""As `killer`, for a run that has every kind of event with which a run learns or is helped."""

import json
import sys
from collections import Counter

import goap
from tests.support import killer

EVENTS = {"gap_found", "screened", "inputs_edited", "sent_back", "state_changed", "output_checked"}
BRIDGE = {"name": "courier", "description": "Book one.", "needs": [], "cost": 1, "tool": "book"}


def problem():
    builder = goap.Builder("parcels").type("box").unknown("heavy", "fee")
    for name in "found", "labelled", "shipped", "licensed", "heavy[box]", "packed[box]":
        builder.state(name, "bool")
    builder.state("fee", "int").action("find", effect="found", adds="box")
    builder.action("weigh", params={"b": "box"}, sets="heavy[b]")
    builder.action("pack", params={"b": "box"}, pre="not heavy[b]", effect="packed[b]")
    builder.action("crate", params={"b": "box"}, pre="heavy[b]", effect="packed[b]", cost=2)
    builder.action("address", effect="labelled", model={"task": "Where?", "output": {"to": "text"}})
    builder.action("quote", ask="The fee?", sets="fee")
    ready = "found and labelled and fee > 0 and all(packed[b] for b in box)"
    builder.state("paid", "bool").action("pay", pre=ready, effect="paid", approval=True)
    builder.action("ship", pre="paid", effect="shipped")
    builder.action("dump", pre="paid", effect="licensed")
    builder.constraint("paid once", at_most_once="(pay)")
    return builder.goal("shipped and paid").build()


class Trial(killer.Trial):
    def has_happened(self, action, *args):
        return [action, *args] in self.notes("effect")

    def handlers(self):
        def act(*words):
            self.tick()
            self.note("effect", *words)
            self.tick()

        def pay(address, fee):
            if address["to"] == "nowhere":
                raise goap.BadArgumentsError("no such town")
            assert fee == 5
            act("pay")

        def ship():
            raise goap.UnavailableError("on strike")

        def book(firm: str):
            act("courier")

        reading = goap.handler(idempotent=True)
        handlers = {name: lambda b, name=name: act(name, b) for name in ("pack", "crate")}
        handlers |= {"find": reading(lambda: ["a", "b"]), "weigh": reading(lambda b: b == "b")}
        return handlers | {"pay": pay, "ship": ship, "book": book, "dump": lambda: None}

    def model(self, messages, schema):
        self.tick()
        self.note("paid for", len(messages), *schema["properties"])
        if "step" not in schema["properties"]:
            return {"output": {"to": "Bonn" if messages[2:] else "nowhere"}}
        arguments = {"firm": "Z"} if messages[2:] else {}
        return {"step": BRIDGE | {"achieves": "shipped", "arguments": arguments}}

    def live(self):
        options = {"model": self.model, "on_event": self.on_event, "before_step": lambda step: None}
        runner = goap.Runner(self.handlers(), self.store, **options)
        concurrency = 1 + self.has_sensors
        try:
            bridging = {"on_no_plan": "bridge", "tools": ["book"]}
            run = runner.start(problem(), id=self.name, concurrency=concurrency, **bridging)
        except goap.InputError:
            run = runner.resume(self.name)
        while run.question:
            assert len(run.events) < 300, run.question
            self.answer(runner, run)
            run = runner.resume(self.name)

    def answer(self, runner, run):
        about = run.question["about"]
        if about == "outcome":
            step = run.steps[run.question["step"] - 1]
            (runner.approve if self.has_happened(step.action, *step.args) else runner.reject)(
                run.id
            )
        elif about == "bridge" and not run.state.get("licensed"):
            runner.change_state(run.id, {"licensed": True})
        else:
            runner.approve(
                run.id, **{"input": {"output": 9}, "step": {"inputs": {"fee": 5}}}.get(about, {})
            )

    def check(self):
        run = goap.Runner(store=self.store).get(self.name)
        assert run.status == "done", run
        log = iter(run.events)
        assert all(event in log for (event,) in self.notes("stored")), "an event was lost"
        effects = sorted(map(" ".join, self.notes("effect")))
        assert effects == ["courier", "crate b", "pack a", "pay"], effects
        kinds = Counter(event["type"] for event in run.events)
        assert kinds.keys() >= EVENTS, kinds
        # Only a call that was cut off is made again, and the budget has counted that one too.
        assert kinds["model_replied"] == 4 <= len(self.notes("paid for")) <= kinds["model_called"]
        assert len({json.dumps(call) for call in self.notes("paid for")}) == 4
        assert goap.Runner(self.handlers(), self.store).replay(self.name) is None


if __name__ == "__main__":
    killer.main(*sys.argv[1:], Trial)
