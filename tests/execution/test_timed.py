"""Runs of timed domains. Lateness is made by waiting, and no test needs anything to be quick."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

import goap
from tests.support.files import DATA
from tests.support.timed import DOOR, TWO_WAYS, WINDOWS, load_text


def starts(run):
    """Each step that started, with the domain's time then."""
    now, started = None, []
    for event in run.events:
        if event["type"] == "time_passed":
            now = event["now"]
        elif event["type"] == "step_started":
            started.append((run.steps[event["step"] - 1].action, now))
    return started


def idle(*names):
    return {name: lambda: None for name in names}


def test_steps_start_at_their_times_and_the_log_replays(tmp_path, store):
    runner = goap.Runner(idle("back_up", "migrate"), store)
    run = runner.start(load_text(tmp_path, WINDOWS), seconds_per_unit=0)
    assert (run.status, starts(run)) == ("done", [("back_up", 0), ("migrate", 30)])
    assert "the timeline has set window = true" in run.export()
    assert runner.replay(run.id) is None


def test_a_step_really_waits_for_its_window(tmp_path, db):
    called = {}
    handlers = {n: lambda n=n: called.update({n: time.time()}) for n in ("back_up", "migrate")}
    problem = load_text(tmp_path, WINDOWS.replace("at: 60", "at: 60000"))
    began = time.time()
    assert goap.Runner(handlers, db).start(problem, seconds_per_unit=0.01)
    assert called["migrate"] - began >= 0.12


def test_what_a_start_sets_lasts_for_the_steps_inside(tmp_path, db):
    problem, runner = load_text(tmp_path, DOOR), goap.Runner(idle("hold", "carry"), db)
    run = runner.start(problem, concurrency=2, seconds_per_unit=0)
    assert starts(run) == [("hold", 0), ("carry", 0), ("carry", 4)]
    assert (run.status, run.state["open"], len(run.plans)) == ("done", False, 1)
    alone = runner.start(problem, seconds_per_unit=0)
    assert (alone.status, alone.steps) == ("failed", [])
    assert "`concurrency` 1" in alone.explanation


def test_a_step_that_fails_takes_back_what_its_start_set(tmp_path, db):
    text = """
    actions:
      first: {at_start: busy += 1, effect: [busy -= 1, done], duration: 1}
      second: {pre: busy == 0, effect: done, duration: 1, cost: 5}
    init: {busy: 0}
    goal: done
    """

    def first():
        raise goap.UnavailableError("it is down")

    runner = goap.Runner({"first": first} | idle("second"), db)
    run = runner.start(load_text(tmp_path, text), seconds_per_unit=0)
    assert (run.status, run.state["busy"]) == ("done", 0)
    assert [step.status for step in run.steps] == ["failed", "done"]


@pytest.mark.parametrize(
    ("deadline", "causes", "last"),
    [(100_300, ["start", "late"], "fly"), (10**6, ["start"], "walk")],
)
def test_a_late_step_brings_a_new_plan_only_if_the_deadline_is_at_risk(
    tmp_path, db, deadline, causes, last
):
    text = f"""
    deadline: {deadline}
    actions:
      pack: {{effect: packed, duration: 1}}
      walk: {{pre: packed, effect: there, duration: 100000}}
      fly: {{pre: packed, effect: there, duration: 5, cost: 3}}
    goal: there
    """
    runner = goap.Runner({"pack": lambda: time.sleep(0.8)} | idle("walk", "fly"), db)
    run = runner.start(load_text(tmp_path, text), seconds_per_unit=0.002)
    assert ([plan["cause"] for plan in run.plans], starts(run)[-1][0]) == (causes, last)
    assert run.explanation == "the goal holds"


def test_a_goal_that_is_reached_after_the_deadline_says_so(tmp_path, db):
    runner = goap.Runner({"fly": lambda: time.sleep(1.1)} | idle("walk"), db)
    problem = load_text(tmp_path, f"deadline: 10\n{TWO_WAYS}")
    run = runner.start(problem, seconds_per_unit=0.1)
    assert "after the deadline of 10" in run.explanation


@pytest.mark.parametrize(("minutes", "action"), [(10, "walk"), (80, "fly"), (99, None)])
def test_a_dated_domain_is_planned_from_the_time_of_day(tmp_path, db, minutes, action):
    start = datetime.now(UTC) - timedelta(minutes=minutes)
    text = f"start: {start:%Y-%m-%d %H:%M}\ntimezone: UTC\ndeadline: 100\n{TWO_WAYS}"
    run = goap.Runner(idle("walk", "fly"), db).start(load_text(tmp_path, text))
    assert [step.action for step in run.steps if step.status == "done"] == [action] * bool(action)
    assert action or "the earliest deadline that can be met" in run.explanation


def test_a_run_keeps_its_clock_when_another_runner_takes_it_up(tmp_path, store):
    text = WINDOWS.replace("effect: migrated,", "effect: migrated, approval: true,")
    handlers, problem = idle("back_up", "migrate"), load_text(tmp_path, text)
    run = goap.Runner(handlers, store).start(problem, seconds_per_unit=0)
    (tmp_path / "timed.yaml").unlink()
    other = goap.Runner(handlers, store)
    other.approve(run.id)
    assert starts(other.resume(run.id)) == [("back_up", 0), ("migrate", 30)]


def test_a_goal_may_wait_for_the_timeline_and_a_given_plan_keeps_its_times(tmp_path, db):
    problem = load_text(
        tmp_path, WINDOWS.replace("goal: migrated", "goal: migrated and not window")
    )
    plan = [{"action": "back_up", "start": 2}, {"action": "migrate", "start": 40}]
    run = goap.Runner(idle("back_up", "migrate"), db).start(problem, plan=plan, seconds_per_unit=0)
    assert (run.status, starts(run)) == ("done", [("back_up", 2), ("migrate", 40)])
    assert run.state["window"] is False


SHUT = """
actions:
  migrate: {during: window, effect: migrated, duration: 5}
init: {window: true, migrated: false}
timeline: [{at: 50, do: not window}, {at: 100, do: window}]
goal: migrated
"""


def test_a_step_in_doubt_is_not_repeated_outside_its_window(tmp_path, db):
    calls = []

    @goap.handler(idempotent=True, timeout=0.6, retries=1, backoff=0)
    def migrate():
        calls.append(time.time())
        time.sleep(0.7)

    problem = load_text(tmp_path, SHUT.replace("at: 100", "at: 100000"))
    run = goap.Runner([migrate], db).start(problem, seconds_per_unit=0.01)
    assert (len(calls), run.question["about"]) == (1, "outcome")


def test_the_clock_is_read_after_a_slow_hook_and_waiting_is_no_work(tmp_path, db):
    delays = [0.6]
    runner = goap.Runner(
        idle("migrate"), db, before_step=lambda step: time.sleep(delays.pop()) if delays else None
    )
    problem = load_text(tmp_path, SHUT.replace("at: 100", "at: 300"))
    run = runner.start(problem, seconds_per_unit=0.01)
    assert [plan["cause"] for plan in run.plans] == ["start", "late"]
    times = [datetime.fromisoformat(event["at"]) for event in run.events]
    assert run.spent["seconds"] < (times[-1] - times[0]).total_seconds() - 0.2


def test_a_step_that_overruns_its_window_is_named(tmp_path, db):
    runner = goap.Runner({"migrate": lambda: time.sleep(0.6)}, db)
    run = runner.start(load_text(tmp_path, SHUT), seconds_per_unit=0.01)
    assert "but (migrate) overran, until its `during` was false" in run.explanation


def test_a_stored_timed_run_of_version_1_keeps_its_clock(tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.executescript((DATA / "formats" / "version-1" / "timed-run.sql").read_text())
    runner = goap.Runner(idle("back_up", "migrate"), tmp_path / "runs.db")
    runner.approve("timed")
    run = runner.resume("timed")
    assert (run.status, starts(run)) == ("done", [("back_up", 0), ("migrate", 150)])
    assert runner.replay("timed") is None
