"""Pydantic outputs, a model for each step, functions as models, and words that ask for nothing."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, field_validator

import goap
from goap import Action, ScriptedModel
from tests.support.model_server import says


class Line(BaseModel):
    item: str
    count: int = 1

    @field_validator("count")
    @classmethod
    def is_positive(cls, count):
        if count < 1:
            raise ValueError("order at least one")
        return count


class Order(BaseModel):
    speed: Literal["slow", "fast"]
    total: int
    lines: list[Line]
    note: str | None = None


def ordering(**more):
    model = {"task": "Read it.", "output": Order, "sets": {"speed": "speed", "total": "sum"}} | more
    actions = [
        Action("read", effect="is_read", model=model),
        Action("post", pre="is_read and speed == slow", effect=["sent", "speed = fast"]),
        Action("fly", pre="is_read and speed == fast", effect="sent", approval=True),
    ]
    return goap.define(state={"speed": "slow", "sum": 0}, goal="sent", actions=actions)


FAST = {"speed": "fast", "total": 7, "lines": [{"item": "nail"}]}


def test_a_class_is_the_output_and_is_found_again_by_its_name(tmp_path):
    got = []

    def fly(read: Order):
        got.append(read)

    model = ScriptedModel(FAST | {"lines": [{"item": "nail", "count": 0}]}, FAST)
    runner = goap.Runner({"fly": fly, "post": fly}, tmp_path / "db", model=model)
    assert runner.start(ordering(), id="r").state == {"is_read": True, "speed": "fast", "sum": 7}
    assert "order at least one" in model.prompts[1]
    goap.Runner(store=tmp_path / "db").change_goal("r", "sent and is_read")
    runner.resume("r")
    runner.approve("r")
    assert (runner.resume("r").status, got) == ("done", [Order(**FAST)])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"output": dict}, "a mapping or a pydantic class"),
        ({"sets": {"note": "speed"}}, "never None"),
        ({"sets": {"total": "speed"}}, "'total' is of type int"),
        ({"temperature": 3}, "2"),
    ],
)
def test_mistakes_are_named(more, message):
    with pytest.raises(goap.InputError, match=message):
        ordering(**more)


HANDLERS = dict.fromkeys(["post", "fly"], lambda: None)


def test_a_step_has_its_own_model_and_temperature(tmp_path, server):
    model = server.model(says({"output": FAST}), name="large")
    runner = goap.Runner(HANDLERS, tmp_path / "db", model=model)
    assert runner.start(ordering(name="small", temperature=0.5)).state["sum"] == 7
    assert [(it["model"], it["temperature"]) for it in server.requests] == [("small", 0.5)]


@pytest.mark.parametrize("form", [dict, json.dumps, "async"])
def test_any_function_is_a_model(tmp_path, form):
    def plain(messages, schema, temperature):
        assert (messages[0]["role"], temperature, list(schema["properties"])) == (
            "system",
            1,
            ["output"],
        )
        return (dict if form == "async" else form)({"output": FAST})

    async def awaiting(messages, schema, temperature):
        return plain(messages, schema, temperature)

    models = {"mine": awaiting if form == "async" else plain}
    run = goap.Runner(HANDLERS, tmp_path / "db", model=models).start(
        ordering(name="mine", temperature=1)
    )
    assert (run.state["sum"], run.spent["tokens"] > 0) == (7, True)


def test_a_function_that_fails_is_a_model_that_cannot_be_reached(tmp_path):
    run = goap.Runner(HANDLERS, tmp_path / "db", model=lambda messages: 1 / 0).start(ordering())
    assert (run.question["about"], "ZeroDivisionError" in run.explanation) == ("model", True)
    with pytest.raises(goap.InputError, match="must take the messages"):
        goap.Runner(model=lambda: None)


@pytest.mark.parametrize(
    "request_",
    [
        "never drain web1, I no longer need it",
        "Never drain web1 because we don't use it any more.",
        "It crashed twice. Never drain web1. Thank you!",
        "never drain web1; my boss is not happy",
        "Sorry for the trouble. Never drain web1",
    ],
)
def test_words_that_ask_for_nothing_are_passed_over_with_a_word(rollout, request_):
    reading = goap.ask(rollout, request_, ScriptedModel("never: (drain web1)"))
    assert (reading.status, reading.statements) == ("understood", ("never: (drain web1)",))


@pytest.mark.parametrize(
    "wish",
    [
        "I need it by tonight",
        "it must be cheap",
        "I don't want it touched",
        "the database stays up",
        "we promised no downtime",
        "they asked for a report",
        "I no longer need web2",
    ],
)
def test_a_wish_is_never_taken_for_such_words(rollout, wish):
    model = ScriptedModel("never: (drain web1)", {"cannot": wish})
    assert goap.ask(rollout, f"Never drain web1. {wish}.", model).status != "understood"


def test_the_readback_names_them_and_alone_they_are_no_request(rollout):
    reading = goap.ask(rollout, "never: (drain web1)\nI no longer need it", ScriptedModel())
    assert "'I no longer need it' asks for nothing" in reading.explanation
    assert "names no goal" in goap.ask(rollout, "I no longer need it", ScriptedModel()).explanation


def test_a_function_may_give_the_output_itself(tmp_path):
    runner = goap.Runner(HANDLERS, tmp_path / "db", model=lambda messages: Order(**FAST))
    assert runner.runs(status="waiting") == []
    assert runner.start(ordering()).state["sum"] == 7
