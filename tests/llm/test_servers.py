"""How model servers differ: thinking, parameters, rate limits and keys. All is on loopback."""

import json
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

import goap
from goap.llm.keys import stray_key_warning
from tests.support.files import ROLLOUT, ROOT
from tests.support.model_server import completion, fails, says

REQUEST, GOAL = "get web1 onto v2", ("runs[web1] == v2",)
ANSWER = '{"means": "web1 runs v2"}'
PICK, OUTPUT = completion(ANSWER), says({"output": {"note": "fine"}})
STEP = {"name": "apply", "description": "Ask.", "achieves": "permit", "needs": [], "cost": 3}
KEY = "hunter2-hunter2-hunter2"


def notes(count=1):
    model = {"task": "Take a note.", "output": {"note": "text"}, "max_turns": 1}
    actions = [goap.Action("note", effect="n += 1", model=model)]
    return goap.define(state={"n": 0}, goal=f"n == {count}", actions=actions)


def limit_of(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


def limits(server):
    return [limit_of(request) for request in server.requests]


def thinker(needs, answer=PICK, content="", **message):
    """Thinks for `needs` tokens before it answers, and bills for them."""

    def reply(request):
        limit = limit_of(request)
        status, body = answer if limit >= needs else completion(content, "length", **message)
        return status, body | {
            "usage": {"prompt_tokens": 100, "completion_tokens": min(limit, needs)}
        }

    return reply


@pytest.fixture
def waits(monkeypatch):
    """What goap would have slept."""
    slept, sleep = [], time.sleep

    def record(seconds):
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("goap.")
        slept.append(seconds) if is_ours else sleep(seconds)

    monkeypatch.setattr(time, "sleep", record)
    return slept


@pytest.mark.parametrize(
    "cut",
    [
        {},
        {"content": None, "reasoning_content": ANSWER},
        {"content": f"<think>{ANSWER}"},
        {"content": "Let me see. " * 500},
        {"content": '{"means": "we'},
    ],
)
def test_a_thinking_model_gets_room_and_keeps_it(server, rollout, cut):
    model = server.model(thinker(2000, **cut))
    readings = [goap.ask(rollout, REQUEST, model) for _ in range(2)]
    assert [(reading.statements, reading.usage["calls"]) for reading in readings] == [
        (GOAL, 2),
        (GOAL, 1),
    ]
    assert server.requests[0]["messages"] == server.requests[1]["messages"]


def test_a_cut_off_that_comes_as_an_error_gets_room_too(server, rollout):
    words = "max completion tokens reached before generating a valid document"
    error = fails(400, "Failed to generate JSON.", "json_validate_failed", failed_generation=words)
    reading = goap.ask(rollout, REQUEST, server.model(error, PICK))
    first, second = limits(server)
    assert (reading.statements, second) == (GOAL, first + 8000)
    assert reading.usage["tokens"] > 110 + first


def test_room_to_think_is_bounded_and_a_draft_is_never_taken(server, rollout):
    reading = goap.ask(rollout, REQUEST, server.model(thinker(10**6, reasoning=ANSWER)))
    assert reading.status == "unclear"
    assert (len(server.requests), max(limits(server)) // 1000) == (5, 32)


def test_a_limit_among_the_options_is_never_raised(server, rollout):
    model = server.model(thinker(2000), options={"max_completion_tokens": 500})
    assert not goap.ask(rollout, REQUEST, model)
    assert limits(server) == [500] * 3
    assert "max_tokens" not in server.requests[0]


@pytest.mark.parametrize("budget", [{"tokens": 5000}, {"money": 0.45}])
@pytest.mark.parametrize("needs", [2000, 6000])
@pytest.mark.parametrize("job", ["request", "bridge", "run"])
def test_room_to_think_stays_within_the_budget(server, rollout, tmp_path, job, needs, budget):
    answer = {"request": PICK, "bridge": says({"steps": [STEP]}), "run": OUTPUT}[job]
    model, budget = server.model(thinker(needs, answer), price=(10, 100)), goap.Budget(**budget)
    build = goap.Action("build", pre="permit", effect="built")
    gap = goap.define(state={"permit": False}, goal="built", actions=[build])
    if job == "run":
        run = goap.Runner([], tmp_path / "db", model=model).start(notes(), budget=budget)
        outcome = run.question["about"] if run.question else run.status
    else:
        try:
            asked = (goap.ask, rollout, REQUEST) if job == "request" else (goap.bridge, gap)
            outcome = asked[0](*asked[1:], model, budget=budget) and "done"
        except goap.ModelError as error:
            outcome = str(error).split()[1]
    assert outcome == ("done" if needs == 2000 else "budget")
    first, second = limits(server)
    assert first + second + 200 <= (5000 if budget.tokens == 5000 else 4700)


def test_a_run_remembers_the_room_across_a_resume_and_replays(server, tmp_path):
    model = server.model(thinker(20_000, OUTPUT))
    runner = goap.Runner([], tmp_path / "db", model=model)
    run = runner.start(notes(2), id="r", budget=goap.Budget(tool_calls=1))
    assert run.status == "waiting"
    runner.approve("r")
    run = goap.Runner([], tmp_path / "db").resume("r", notes(2))
    assert (run.status, limits(server)) == ("done", [1000, 9000, 33_000, 33_000])
    assert run.spent["tokens"] == 400 + 1000 + 9000 + 2 * 20_000
    assert runner.replay("r", notes(2)) is None


@pytest.mark.parametrize(
    "reply",
    [
        completion(f'Maybe {{"means": "none of these"}}.\n</think>\n\n{ANSWER}'),
        completion(f'```json\n{{"means": "none"}}\n```</think>```json\n{ANSWER}\n```'),
        completion(f"I end with </think> here.</think>{ANSWER}"),
        completion(f"[THINK]Hm.[/THINK]{ANSWER}"),
        completion("", reasoning_content=ANSWER),
        completion(None, reasoning=ANSWER),
        completion("\n", reasoning=f'Not {{"means": "none"}}, but:\n```json\n{ANSWER}\n```'),
        completion("", reasoning_content=f"Hm.</think>{ANSWER}"),
        completion(ANSWER, reasoning_content='{"means": "none of these"}'),
    ],
)
@pytest.mark.parametrize("name", ["mock", "groq/mock"])
def test_the_answer_is_found_beside_reasoning(server, rollout, reply, name):
    reading = goap.ask(rollout, REQUEST, server.model(reply, name=name, api_key=KEY))
    assert (reading.statements, len(server.requests)) == (GOAL, 1)


@pytest.mark.parametrize(
    "reply",
    [
        completion(f"<think>```json\n{ANSWER}\n```"),
        completion(f"```json\n{ANSWER}\n``` No.</think>I cannot say."),
        completion(f"{ANSWER}</think>"),
        completion("", reasoning_content=f"{ANSWER} But wait"),
        completion("", "content_filter", reasoning_content=ANSWER),
        completion(None, refusal="I will not", reasoning_content=ANSWER),
    ],
)
def test_a_draft_in_reasoning_is_not_the_answer(server, rollout, reply):
    reading = goap.ask(rollout, REQUEST, server.model(reply))
    assert reading.status == "unclear"


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("thinking", ['{"means": "none"}', [{"type": "text", "text": "Hm."}]])
@pytest.mark.parametrize("name", ["mock", "groq/mock"])
def test_content_may_be_a_list_of_blocks(server, rollout, thinking, name):
    thought = {"type": "thinking", "thinking": thinking}
    texts = [{"type": "text", "text": part} for part in (ANSWER[:9], ANSWER[9:])]
    replies = completion([thought], "length"), completion([thought, *texts])
    reading = goap.ask(rollout, REQUEST, server.model(*replies, name=name, api_key=KEY))
    first, second = limits(server)
    assert (reading.statements, reading.usage["tokens"], second) == (GOAL, 220, first + 8000)


def test_a_tag_within_the_answer_is_text(server, tmp_path):
    note = {"note": "it ends with </think> {}"}
    model = server.model(completion(f"Hm.</think>{json.dumps({'output': note})}"))
    assert goap.Runner([], tmp_path / "db", model=model).start(notes()).steps[0].output == note


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("max_tokens", 400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        ("temperature", 400, "'temperature' does not support 0 with this model."),
        ("seed", 422, "extra_forbidden at ['body', 'seed']"),
        ("stop", 400, "Unsupported parameter: 'stop' is not supported with this model."),
        ("stop", 400, "stopSequences is not supported"),
        ("seed", 500, "Unsupported param: seed"),
        ("response_format", 400, "This model does not support structured outputs."),
    ],
)
def test_a_refused_parameter_is_adapted_to_once(server, rollout, caplog, name, status, message):
    model = server.model(
        lambda request: fails(status, message) if name in request else PICK,
        options={"seed": 1, "stop": ["END"]},
    )
    assert all(goap.ask(rollout, REQUEST, model) for _ in range(2))
    first, _, last = server.requests
    assert (first.keys() - last.keys(), limit_of(last)) == ({name}, limit_of(first))
    assert caplog.text.count("refuses the option 'seed'") == (name == "seed")


def test_a_change_that_does_not_help_is_forgotten(server, rollout):
    model = server.model(fails(400, "bad: temperature, max_tokens, max_completion_tokens"))
    with pytest.raises(goap.ModelError, match="bad: temperature"):
        goap.ask(rollout, REQUEST, model)
    assert len(limits(server)) == 3
    server.replies = [PICK]
    assert goap.ask(rollout, REQUEST, model)
    assert server.requests[-1] == server.requests[0]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "max_tokens is too large: 8112. This model supports at most 4096 completion tokens"),
        (400, "max_tokens: 8112 > 4096, which is the maximum allowed number of output tokens"),
        (400, "This model's maximum context length is 4096 tokens. However, you requested 8500"),
        (400, "max_tokens is out of range"),
        (402, "This requires more credits, or fewer max_tokens. You can only afford 4096."),
        (413, "Request too large on tokens per minute (TPM): Limit 4096, Requested 8500"),
    ],
)
def test_room_to_think_shrinks_to_what_the_server_takes(server, rollout, status, message):
    thinks = thinker(2000)
    model = server.model(
        lambda request: fails(status, message) if limit_of(request) > 4096 else thinks(request)
    )
    assert all(goap.ask(rollout, REQUEST, model) for _ in range(2))
    assert [limit > 4096 for limit in limits(server)] == [False, True, False, False]


GEMINI = "You exceeded your current quota, please check your plan and billing details."
GROQ = "Rate limit reached on tokens per %s. Please try again in %s. Upgrade at /settings/billing"
AZURE = (
    "Requests have exceeded token rate limit of your pricing tier. Please retry after %s seconds."
)
PASSING = {
    "OpenAI": (fails(429, "Rate limit on tokens per min (TPM). Please try again in 820ms."), 0.82),
    "OpenAI, no wait": (fails(429, "Limit: 3 per min. Add a payment method at /billing"), 0.5),
    "Gemini": (fails(429, f"{GEMINI} limit: 10. Please retry in 2.5s."), 2.5),
    "Gemini, details": (fails(429, GEMINI, details=[{"retryDelay": "34s"}]), 34),
    "Anthropic": (fails(429, "per-minute rate limit", headers={"Retry-After": "17"}), 17),
    "Groq": (fails(429, GROQ % ("minute (TPM)", "4.77s")), 4.77),
    "Groq, rolling day": (fails(429, GROQ % ("day (TPD)", "1m3.5s")), 63.5),
    "Azure": (fails(429, AZURE % 9), 9),
    "milliseconds": (fails(429, headers={"retry-after-ms": "1500", "retry-after": "2"}), 1.5),
    "a reset": (
        fails(429, headers={"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6s"}),
        6,
    ),
    "a usage limit": (fails(429, "Usage limit exceeded.", headers={"Retry-After": "1"}), 1),
    "a usage limit, no wait": (fails(429, "Over your usage limit of 60 requests per minute."), 0.5),
    "a quota per minute": (fails(429, "Over 9000 TPM.", "insufficient_quota"), 0.5),
    "nonsense": (fails(503, headers={"retry-after": "nan"}), 0.5),
}
SPENT = {
    "OpenAI": fails(429, GEMINI, "insufficient_quota"),
    "OpenAI, a cap": fails(429, "Limit reached.", "project_spend_limit_exceeded"),
    "Gemini, a day": fails(429, "Please retry in 9s.", details=[{"quotaId": "RequestsPerDay"}]),
    "Gemini, none": fails(429, f"{GEMINI} limit: 0, model: pro. Please retry in 45s."),
    "Anthropic": fails(400, "Your credit balance is too low to access the Anthropic API."),
    "Anthropic, a cap": fails(400, "You have reached your specified API usage limits."),
    "a month": fails(429, "Monthly usage limit reached. Pay for 60 requests per minute."),
    "Groq": fails(429, GROQ % ("day (TPD)", "9m38.016s")),
    "OpenRouter": fails(429, "Rate limit exceeded: free-models-per-day."),
    "OpenRouter, credits": fails(402, "This request requires more credits."),
}


@pytest.mark.parametrize(("fault", "seconds"), PASSING.values(), ids=PASSING)
def test_a_passing_limit_is_waited_out(server, rollout, waits, fault, seconds):
    assert goap.ask(rollout, REQUEST, server.model(fault, PICK))
    assert waits == [pytest.approx(seconds)]


def test_a_wait_may_be_given_as_a_moment(server, rollout, waits, monkeypatch):
    now = int(time.time())
    monkeypatch.setattr(time, "time", lambda: float(now))
    date = fails(429, headers={"Retry-After": formatdate(now + 30, usegmt=True)})
    reset = fails(429, metadata={"headers": {"X-RateLimit-Reset": str(1000 * (now + 40))}})
    assert goap.ask(rollout, REQUEST, server.model(date, reset, PICK))
    assert waits == [30, 40]


@pytest.mark.parametrize("fault", SPENT.values(), ids=SPENT)
def test_a_spent_quota_is_not_tried_again(server, rollout, fault):
    with pytest.raises(goap.ModelError, match=r"quota .* is spent"):
        goap.ask(rollout, REQUEST, server.model(fault, PICK))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("seconds", "words", "about"),
    [(86_400, "for another 86,400 s", "model"), (100, "budget of seconds", "budget")],
)
def test_a_wait_that_is_too_long_is_not_begun(
    server, rollout, tmp_path, waits, seconds, words, about
):
    model, budget = server.model(fails(429, AZURE % seconds)), goap.Budget(seconds=90)
    with pytest.raises(goap.ModelError, match=words) as error:
        goap.ask(rollout, REQUEST, model, budget=budget)
    runner = goap.Runner([], tmp_path / "db", model=model)
    run = runner.start(notes(), id="r", budget=budget)
    assert (error.value.is_limit, run.question["about"]) == (True, about)
    assert (waits, len(server.requests)) == ([], 2)
    server.replies = [OUTPUT]
    runner.approve("r")
    assert runner.resume("r", notes()).status == "done"
    assert waits == ([100] if about == "budget" else [])


@pytest.mark.parametrize(
    ("provider", "variable"),
    [
        ("openai", "OPENAI_API_KEY"),
        ("litellm_proxy", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
        ("azure", "AZURE_API_KEY"),
        ("groq", "GROQ_API_KEY"),
        ("openrouter", "OPENROUTER_API_KEY"),
    ],
)
def test_goaps_key_is_preferred_and_a_providers_is_sent_with_a_warning(
    server, rollout, monkeypatch, caplog, waits, provider, variable
):
    caplog.set_level(logging.INFO, "goap")
    monkeypatch.setenv(variable, KEY)
    for own_key, sent in ("", KEY), ("swordfish", "swordfish"):
        monkeypatch.setenv("GOAP_API_KEY", own_key)
        model = server.model(fails(429, f"{sent} is busy"), name=f"{provider}/mock")
        with pytest.raises(goap.ModelError, match=r"\[secret\] is busy"):
            goap.ask(rollout, REQUEST, model)
        assert (sent in server.headers[-1], KEY in server.headers[-1]) == (True, not own_key)
        assert caplog.text.count(f"the key in {variable} is sent to 127.0.0.1,") == 1
        assert sent not in caplog.text


@pytest.mark.parametrize(
    ("variable", "api_base", "is_stray"),
    [
        ("OPENAI_API_KEY", "https://eu.api.openai.com/v1", False),
        ("OPENAI_API_KEY", "https://api.openai.com.example/v1", True),
        ("OPENAI_API_KEY", "https://api.groq.com/openai/v1", True),
        ("GROQ_API_KEY", "https://api.groq.com/openai/v1", False),
        ("AZURE_API_KEY", "https://ours.openai.azure.com", False),
        ("HOSTED_VLLM_API_KEY", "http://127.0.0.1:8000", False),
    ],
)
def test_a_key_belongs_at_its_providers_address(monkeypatch, variable, api_base, is_stray):
    # Not through a call, which would go to these addresses.
    monkeypatch.setenv(variable, KEY)
    warning = stray_key_warning([f"Bearer {KEY}"], api_base, "https://api.groq.com/openai/v1")
    assert bool(warning) == is_stray


def test_a_servers_key_is_not_given_to_a_provider(server, rollout, monkeypatch):
    server.replies = [PICK]
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("GOAP_API_KEY", "swordfish")
    for api_base in "", server.url:
        monkeypatch.setenv("GOAP_API_BASE", api_base)
        assert goap.ask(rollout, REQUEST, goap.Model("openai/mock"))
    assert [KEY in headers for headers in server.headers] == [False, True]


def test_a_key_that_the_server_repeats_is_not_stored(server, tmp_path, monkeypatch, waits):
    monkeypatch.setenv("GOAP_API_KEY", f"{KEY}\n")
    model = server.model(fails(500, f"at {KEY}"), says({"output": {"note": f"from {KEY}"}}))
    run = goap.Runner([], tmp_path / "db", model=model).start(notes())
    assert run.steps[0].output == {"note": "from [secret]"}
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert b"hunter2" not in b"".join(file.read_bytes() for file in files)


def test_threads_share_a_model_and_leave_the_warnings_filters_alone(server, rollout):
    assert goap.ask(rollout, REQUEST, server.model(PICK))
    together, thinks, seen = threading.Barrier(4), thinker(2000), []

    def picky(request):
        seen.append(list(warnings.filters))
        if "temperature" in request:
            together.wait(30)
            return fails(400, "temperature is not supported")
        return thinks(request)

    model, filters = server.model(picky), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        readings = list(pool.map(lambda _: goap.ask(rollout, REQUEST, model), range(4)))
    assert [reading.statements for reading in readings] == [GOAL] * 4
    assert all(now == filters for now in (*seen, warnings.filters))
    assert goap.ask(rollout, REQUEST, pickle.loads(pickle.dumps(model))).usage["calls"] == 1


@pytest.mark.slow
def test_the_command_warns_of_a_stray_key_and_fetches_no_list_of_headers(server):
    """A new process, since litellm fetches the list once. It is told to look on loopback."""
    content = [{"type": "text", "text": ANSWER}]
    usage = {"input_tokens": 1, "output_tokens": 1}
    reply = {"model": "mock", "content": content, "stop_reason": "end_turn", "usage": usage}
    server.replies = [(200, reply)]
    environment = {name: value for name, value in os.environ.items() if "LITELLM" not in name}
    environment |= {"LITELLM_ANTHROPIC_BETA_HEADERS_URL": server.url, "ANTHROPIC_API_KEY": KEY}
    command = [sys.executable, "-m", "goap", "plan", ROLLOUT, "--ask", REQUEST]
    command += ["--model", "anthropic/claude-sonnet-4-5", "--api-base", server.url]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, server.fetched) == (0, []), done.stderr
    assert "ANTHROPIC_API_KEY is sent to 127.0.0.1" in done.stderr
    assert not any(word in done.stderr for word in (KEY, "Warning"))
