"""With a real, small model, as `.ci/local-model` serves one."""

import os

import pytest

import goap
from tests.conftest import missing


@pytest.fixture
def model():
    url = os.environ.get("GOAP_TEST_MODEL")
    if not url:
        missing(
            "set GOAP_TEST_MODEL to the URL of a server with the model `smollm2` to run this test"
        )
    return goap.Model("smollm2", api_base=url, timeout=240)


def test_a_request_becomes_a_verified_plan_and_an_open_step_a_checked_output(
    model, rollout, tmp_path
):
    reading = goap.ask(rollout, "get everything onto v2 and keep 10 of the budget", model)
    assert reading.statements == ("all(runs[x] == v2 for x in replica)", "budget >= 10")
    result = goap.solve(reading.problem)
    assert (result.status, result.verified, result.cost) == ("optimal", True, 13)

    step = {"task": "Which city does the letter name?", "inputs": "fetch", "checks": "is_quoted"}
    step["output"] = {"city": "text"}
    actions = [
        goap.Action("fetch", effect="here"),
        goap.Action("read", pre="here", effect="known", model=step),
    ]
    handlers = {
        "fetch": lambda: "Please send the parcel to my office in Lisbon.",
        "is_quoted": lambda output, fetch: output["city"] in fetch or "copy it from the letter",
    }
    problem = goap.define(state={}, goal="known", actions=actions)
    run = goap.Runner(handlers, tmp_path / "runs.db", model=model).start(problem)
    assert (run.status, run.steps[1].output) == ("done", {"city": "Lisbon"})
    assert run.spent["tokens"] > 0
