"""Every way in which a provider lets us down, through real litellm and real HTTP."""

import json

import pytest

import goap
from tests.support.model_server import completion, fails, says, states, too_late

REQUEST, GOAL = "get web1 onto v2", "runs[web1] == v2"
PICK = says({"means": "web1 runs v2"})
BROKEN_CALL = {"id": "1", "type": "function", "function": {"name": "x", "arguments": '{"a": '}}
BAD_REPLIES = {
    "truncated": completion('{"answer": {"statements": ["runs[web1] == v2"]}}', "length"),
    "refusal": completion(None, refusal="I will not"),
    "no choices": (200, completion("")[1] | {"choices": []}),
    "broken tool arguments": completion(None, "tool_calls", tool_calls=[BROKEN_CALL]),
    "not JSON": completion("Certainly! Here is your goal."),
    "nested without end": completion("[" * 100_000),
    "another shape": says({"goal": 7}),
    "a list": says([]),
    "a repeated key": completion('{"means": "web1 runs v2", "means": "none of these"}'),
    "no statements": states(),
    "an invented object": states("runs[web7] == v2"),
    "an object without ground": states("runs[web1] == v2 and runs[web2] == v2"),
    "a number without ground": states("runs[web1] == v2 and budget >= 17"),
    "a dropped object": states("serving[web1]"),
    "true": states("true"),
    "a tautology": states("runs[web1] == v2 or runs[web1] != v2"),
    "an effect": states("runs[web1] = v2"),
    "code": states("__import__('os').getcwd()"),
    "a lifted constraint": says({"answer": {"statements": [GOAL]}, "constraints": {}}),
}


def desk():
    model = {"task": "Judge.", "output": {"good": "bool"}, "sets": {"good": "good"}}
    actions = [goap.Action("judge", effect=["judged", "good"], model=model)]
    return goap.define(state={}, goal="judged", actions=actions)


@pytest.mark.parametrize("reply", BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_is_sent_back_three_times_at_most_and_yields_no_goal(server, rollout, reply):
    reading = goap.ask(rollout, REQUEST, server.model(reply))
    assert (reading.status, len(server.requests)) == ("unclear", 3)
    assert server.requests[-1]["messages"][-1]["content"].startswith("No: ")
    with pytest.raises(goap.InputError):
        reading.problem  # noqa: B018


@pytest.mark.parametrize("reply", BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_can_be_repaired(server, rollout, reply):
    assert goap.ask(rollout, REQUEST, server.model(reply, reply, states(GOAL))).statements == (
        GOAL,
    )


@pytest.mark.parametrize("name", list(BAD_REPLIES)[:9])
def test_a_bad_reply_fails_an_open_step_and_sets_nothing(server, tmp_path, name):
    run = goap.Runner([], tmp_path / "db", model=server.model(BAD_REPLIES[name])).start(desk())
    assert (run.status, run.state, len(server.requests)) == ("failed", {}, 3)


@pytest.mark.parametrize("wrapping", ["```json\n%s\n```", "<think>{hm}</think>\n%s"])
def test_json_in_a_fence_or_after_thinking_is_read(server, rollout, wrapping):
    assert goap.ask(
        rollout, REQUEST, server.model(completion(wrapping % '{"means": "web1 runs v2"}'))
    )


@pytest.mark.parametrize("fault", [fails(429), fails(500), too_late, (200, b"<html>")])
def test_a_passing_fault_is_retried_and_counted(server, rollout, fault):
    reading = goap.ask(rollout, REQUEST, server.model(fault, PICK, timeout=0.5))
    assert (reading.statements, reading.usage["calls"]) == ((GOAL,), len(server.requests))
    assert (reading.usage["tokens"] > 110) == (fault is too_late)


@pytest.mark.parametrize(
    ("fault", "calls", "words"),
    [
        (fails(429), 3, "failed"),
        (fails(500), 3, "failed"),
        (too_late, 3, "no answer within 0.5 s"),
        (
            fails(429, "You exceeded your current quota", "insufficient_quota"),
            1,
            "quota .* is spent",
        ),
        (fails(401, "Incorrect key: hunter2hunter2"), 1, r"missing or refused.*\[secret\]"),
        (fails(404, "no such model"), 1, "no such model"),
    ],
)
def test_a_lasting_fault_is_named_without_the_key(server, rollout, fault, calls, words):
    with pytest.raises(goap.ModelError, match=words) as error:
        goap.ask(rollout, REQUEST, server.model(fault, timeout=0.5, api_key="hunter2hunter2"))
    assert (len(server.requests), error.value.is_limit) == (calls, calls > 1)
    assert "hunter2" not in str(error.value)


def test_a_missing_key_is_named_and_not_retried(server, rollout, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(goap.ModelError, match="is missing or refused"):
        goap.ask(rollout, REQUEST, "openai/mock")
    assert not server.requests


def test_a_run_waits_while_its_model_is_down_and_logs_no_key(server, tmp_path):
    model = server.model(fails(500, "at hunter2hunter2"), api_key="hunter2hunter2")
    runner = goap.Runner([], tmp_path / "db", model=model)
    assert runner.start(desk(), id="r").question["about"] == "model"
    server.replies = [says({"output": {"good": True}})]
    runner.approve("r")
    run = goap.Runner([], tmp_path / "db").resume("r", desk())
    assert (run.status, run.spent["tokens"], len(server.requests)) == ("done", 110, 4)
    assert b"hunter2" not in b"".join(
        file.read_bytes() for file in tmp_path.glob("db*") if file.is_file()
    )


def test_what_a_server_refuses_is_left_out_from_then_on(server, rollout):
    def picky(request):
        refused = sorted(request.keys() & {"temperature", "response_format"})
        return fails(400, f"unsupported: {refused[0]}") if refused else PICK

    model = server.model(picky)
    assert all(goap.ask(rollout, REQUEST, model) for _ in range(2))
    assert len(server.requests) == 4
    assert "web1 runs v2" in server.requests[-1]["messages"][0]["content"]


def test_unreported_usage_and_an_unknown_price_are_not_free(server, rollout):
    unreported = 200, {key: value for key, value in PICK[1].items() if key != "usage"}
    usage = goap.ask(rollout, REQUEST, server.model(unreported)).usage
    assert (usage["tokens"] > 100, usage["money"]) == (True, None)
    priced = goap.ask(rollout, REQUEST, server.model(PICK, price=(10, 100)))
    assert priced.usage["money"] == pytest.approx(0.002)


@pytest.mark.parametrize("limits", [{"tokens": 200}, {"money": 0.001}])
def test_a_call_that_the_budget_may_not_cover_is_not_made(server, rollout, tmp_path, limits):
    model, budget = server.model(PICK, price=(10, 100)), goap.Budget(**limits)
    with pytest.raises(goap.ModelError, match="budget"):
        goap.ask(rollout, REQUEST, model, budget=budget)
    run = goap.Runner([], tmp_path / "db", model=model).start(desk(), budget=budget)
    assert (run.question["about"], server.requests) == ("budget", [])


def test_the_schema_and_the_prompt_stay_small_on_a_large_domain(server):
    builder = goap.Builder("big").type("item", [f"item{n}" for n in range(5000)])
    for n in range(100):
        builder.state(f"mark{n}[item, item]", "bool")
        builder.action(f"do{n}", params={"a": "item", "b": "item"}, effect=f"mark{n}[a, b]")
    model = server.model(
        says({"means": "none of these"}),
        states("mark77[item4000, item3]"),
        says({"means": "mark77 is true of item4000, item3"}),
    )
    assert goap.ask(builder.goal("true").build(), "link item4000 with item3", model)
    assert "item4000" in server.requests[1]["messages"][0]["content"]
    assert all(len(json.dumps(request)) < 20_000 for request in server.requests)
    for format in server.schemas():
        text = json.dumps(format["schema"])
        assert (format["strict"], format["schema"]["type"]) == (True, "object")
        assert not any(word in text for word in ("$ref", "oneOf"))
    assert len(server.schemas()[0]["schema"]["properties"]["means"]["enum"]) <= 250


@pytest.mark.parametrize(
    "options", [{"api_key": "hunter2hunter2"}, {"extra_headers": {"x-auth": "hunter2hunter2"}}]
)
def test_a_key_among_the_options_is_not_repeated(server, rollout, options):
    model = server.model(fails(401, "no such key: hunter2hunter2"), options=options)
    with pytest.raises(goap.ModelError, match=r"no such key: \[secret\]"):
        goap.ask(rollout, "get web1 onto v2", model)
