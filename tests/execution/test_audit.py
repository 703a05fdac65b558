import json
import sqlite3
from contextlib import closing

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import goap
from tests.support.depot import Depot, problem
from tests.support.files import DATA, ROOT


def test_each_step_is_exported_with_the_condition_that_allowed_it(tmp_path):
    depot = Depot().sense("van_ready", lambda: True)
    run = depot.runner(tmp_path / "s.db").start(problem(['a"]\nb']))
    assert "van_ready = true observed" in run.export("text")
    assert all(line[:2] == "20" for line in run.export("text").splitlines())
    lines = [json.loads(line) for line in run.export("jsonl").splitlines()]
    started = [line["allowed_by"] for line in lines if line["type"] == "step_started"]
    assert started[1]["observed"] == ["van_ready"]
    chart = run.export("mermaid").splitlines()
    assert chart[0] == "flowchart TD"
    assert [line.count('"') for line in chart[1:]] == [2, 2, 4, 4, 2]


def test_a_replay_calls_nothing_and_names_where_a_changed_domain_diverges(store):
    depot = Depot({"drive a": [goap.TransientError()] * 4})
    runner = depot.runner(store)
    runner.start(problem("a"), id="r")
    calls = list(depot.calls)
    assert runner.replay("r", problem("a")) is None
    assert runner.replay("r", problem("a", van_ready=False)).recorded["type"] == "planned"
    assert runner.replay("r", problem("a", approval=True)).now["type"] == "asked"
    impatient = Depot(drive={"retries": 1}).runner(store).replay("r", problem("a"))
    assert "step_failed" in str(impatient)
    assert depot.calls == calls


def test_spans_nest_and_name_their_steps(tmp_path):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    trace.set_tracer_provider(provider)
    Depot().runner(tmp_path / "s.db").start(problem("a"))
    *inner, outer = spans.get_finished_spans()
    assert [span.name for span in inner] == ["goap.plan", "goap.step pack", "goap.step drive"]
    assert {span.parent.span_id for span in inner} == {outer.context.span_id}


def test_a_store_of_version_1_opens_resumes_and_replays(tmp_path, monkeypatch):
    """Its run crashed just after its first email."""
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.executescript((DATA / "formats" / "version-1" / "runs.sql").read_text())
    monkeypatch.setenv("REFUNDS_LEDGER", str(tmp_path / "runs.db"))
    folder = ROOT / "domains" / "refunds"
    task, runner = (
        goap.load(folder / "domain.yaml"),
        goap.Runner(folder / "handlers.py", tmp_path / "runs.db"),
    )
    assert runner.replay("sample", task) is None
    assert runner.resume("sample", task).question["about"] == "outcome"
    runner.approve("sample")
    assert runner.resume("sample", task).status == "done"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE goap_events SET version = 2", "upgrade goap"),
        ("DELETE FROM goap_events WHERE number = 2", "has a gap"),
        ("UPDATE goap_events SET event = '{' WHERE number = 2", "damaged"),
    ],
)
def test_a_log_that_cannot_be_trusted_is_refused(tmp_path, statement, words):
    runner = Depot().runner(tmp_path / "s.db")
    runner.start(problem("a"), id="r")
    with closing(sqlite3.connect(tmp_path / "s.db")) as database, database:
        database.execute(statement)
    with pytest.raises(goap.StoreError, match=words):
        runner.get("r")


@pytest.mark.parametrize(("run", "output"), [("domain", 9), ("shop", None)])
def test_a_stored_problem_of_version_1_is_all_that_a_run_needs(tmp_path, run, output):
    sample = DATA / "formats" / "version-1" / "runs-with-problems.sql"
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.executescript(sample.read_text())
    handlers = {"find": lambda: ["a", "b"], "weigh": lambda b: b == "b"}
    handlers |= {"pack": lambda b: None, "crate": lambda b: None, "pay": lambda: None}
    runner = goap.Runner(
        handlers if run == "domain" else {"process": lambda: None}, tmp_path / "runs.db"
    )
    runner.approve(run, output=output)
    assert runner.resume(run).status == "done"
    assert runner.replay(run) is None
