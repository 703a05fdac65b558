"""Checks, replanning, failures, budgets and people, on both kinds of store."""

import pytest

import goap
from tests.support.depot import Depot, problem


def statuses(run):
    return {f"{step.action} {step.args[0]}": step.status for step in run.steps}


def causes(run):
    return [plan["cause"] for plan in run.plans]


def test_a_plain_run_is_done_and_can_be_read_by_anyone(store):
    depot = Depot()
    run = depot.runner(store).start(problem("a"), id="r")
    assert (run.status, depot.calls, causes(run)) == ("done", ["pack a", "drive a"], ["start"])
    assert goap.Runner(store=store).get("r").to_dict() == run.to_dict()
    assert depot.runner(store).resume("r").status == "done"
    assert (len(depot.calls), run.spent["cost"], run.state["sent[a]"]) == (2, 2, True)
    with pytest.raises(goap.InputError, match="already a run"):
        depot.runner(store).start(problem("a"), id="r")


def test_a_false_assumption_is_seen_before_the_step_and_planned_around(store):
    depot = Depot()
    run = depot.sense("van_ready", lambda: not depot.calls).runner(store).start(problem("a"))
    assert (depot.calls, causes(run)) == (["pack a", "post a"], ["start", "assumption"])
    assert "van_ready" in run.plans[1]["reason"]
    assert statuses(run) == {"pack a": "done", "drive a": "skipped", "post a": "done"}


def test_news_that_leaves_the_plan_valid_is_no_replan(store):
    depot = Depot().sense("value", lambda b: len(depot.calls))
    assert causes(depot.runner(store).start(problem(approval="value[b] > 100"))) == ["start"]


def test_the_rest_of_the_plan_is_kept_when_someone_else_did_a_step(store):
    depot = Depot()
    depot.sense("packed", lambda b: bool(depot.calls))
    plan = ["pack a", "pack b", "post a", "post b"]
    run = depot.runner(store).start(problem(), plan=plan)
    assert depot.calls == ["pack a", "post a", "post b"]
    assert run.plans[1]["steps"] == [3, 4]


def test_a_handlers_word_is_not_enough_and_the_step_is_not_repeated(store):
    depot = Depot().sense("sent", lambda b: bool(depot.effects[f"post {b}"]))
    runner = depot.runner(store)
    assert runner.start(problem("a"), id="r").question["about"] == "check"
    runner.reject("r")
    run = runner.resume("r", problem("a"))
    assert (depot.calls, run.status) == (["pack a", "drive a", "post a"], "done")
    assert "sent[a] is false and not true" in run.steps[1].error
    assert "(post a) is done: observed sent[a]" in run.export()
    assert "(pack a) is done: assumed packed[a] = true" in run.export()


def test_a_step_that_never_shows_its_effect_is_repeated_until_the_budget_ends(store):
    depot = Depot(drive={"idempotent": True, "check": lambda b, output: False, "backoff": 0.001})
    run = depot.runner(store).start(problem("a"), budget=goap.Budget(replans=6))
    assert (run.question["about"], depot.calls.count("drive a")) == ("budget", 7)
    delays = [event.get("delay") for event in run.events if event["type"] == "planned"]
    assert delays == [None, None, 0.001, 0.002, 0.004, 0.004, 0.004]


def test_a_sensor_that_lags_does_not_fail_the_run(store):
    depot = Depot(drive={"idempotent": True})
    depot.sense("sent", lambda b: depot.effects["drive a"] > 2)
    run = depot.runner(store).start(problem("a"))
    assert (run.status, depot.calls) == ("done", ["pack a", *["drive a"] * 3])


def test_a_constraint_is_checked_against_the_world_before_each_step(store):
    stock, calls = [5], []
    actions = [goap.Action("take", effect=["stock -= 2", "taken += 1"])]
    task = goap.define(
        state={"stock": 5, "taken": 0},
        goal="taken == 2",
        actions=actions,
        constraints={"c": "stock >= 0"},
    )

    def take():
        calls.append(stock.append(stock[-1] - 2))

    readings = iter([5, 5, 3])
    sensor = goap.sensor("stock")(lambda: next(readings, 1))
    run = goap.Runner({"take": take, "s": sensor}, store).start(task)
    assert (run.status, len(calls)) == ("failed", 1)
    assert "constraint 'c' is broken" in run.explanation


def test_the_goal_is_checked_at_the_end(store):
    depot = Depot(drive={"idempotent": True})
    lost = lambda b: b == "a" and depot.calls[-1:] == ["drive b"]  # noqa: E731
    depot.sense("sent", lambda b: depot.is_sent(b) and not lost(b))
    run = depot.runner(store).start(problem(), plan=["pack a", "drive a", "pack b", "drive b"])
    assert (run.status, depot.calls[-1]) == ("done", "drive a")


@pytest.mark.parametrize(
    ("faults", "calls", "cause"),
    [
        ([goap.TransientError("503")] * 3, ["drive a"] * 4, None),
        ([ConnectionError()], ["drive a"] * 2, None),
        ([goap.TransientError("503")] * 4, ["drive a"] * 4 + ["post a"], "transient"),
        ([goap.BadArgumentsError("too big")], ["drive a", "post a"], "bad_arguments"),
        ([goap.UnavailableError("no van")], ["drive a", "post a"], "unavailable"),
    ],
)
def test_failures_that_need_no_person(store, faults, calls, cause):
    depot = Depot({"drive a": list(faults)}, drive={"transient": ConnectionError})
    run = depot.runner(store).start(problem("a"))
    assert (run.status, depot.calls[1:], causes(run)[1:]) == ("done", calls, [cause] * bool(cause))
    assert not cause or str(faults[0]) in run.plans[1]["reason"]


def test_backoff_doubles(store):
    depot = Depot({"pack a": [goap.TransientError()] * 3}, pack={"backoff": 0.001})
    events = depot.runner(store).start(problem("a")).events
    assert [e["delay"] for e in events if e["type"] == "retrying"] == [0.001, 0.002, 0.004]


@pytest.mark.parametrize(
    ("fault", "answer", "calls"),
    [
        (goap.RefusedError("embargo"), "approve", ["drive a"]),
        (goap.RefusedError("embargo"), "reject", ["drive a", "post a"]),
        (KeyError("bug"), "approve", ["drive a"]),
        (KeyError("bug"), "reject", ["drive a", "drive a"]),
    ],
)
def test_failures_that_go_to_a_person(store, fault, answer, calls):
    depot, task = Depot({"drive a": [fault]}, drive={"idempotent": True}), problem("a")
    run = depot.runner(store).start(task, id="r")
    assert (run.status, statuses(run)["drive a"]) == ("waiting", "blocked")
    assert depot.runner(store).resume("r", task).status == "waiting"
    getattr(goap.Runner(store=store), answer)("r")
    assert (depot.runner(store).resume("r", task).status, depot.calls[1:]) == ("done", calls)


def test_a_failed_run_is_undone_in_reverse(store):
    undone = []
    faults = {f"{action} b": [goap.BadArgumentsError("no")] for action in ("drive", "post")}
    depot = Depot(faults, pack={"undo": lambda b: undone.append(b)})
    run = depot.runner(store).start(problem(), plan=["pack a", "pack b", "drive b", "drive a"])
    assert (run.status, undone) == ("failed", ["b", "a"])
    assert [step.undone for step in run.steps[:3]] == [True, True, False]


def test_an_approval_covers_one_step_and_records_who_and_why(store):
    depot, task = Depot(), problem("abc", "value[b] > 100", **{"value[a]": 200, "value[b]": 300})
    plan = [f"{action} {box}" for box in "cab" for action in ("pack", "drive")]
    first = depot.runner(store).start(task, id="r", plan=plan).question
    assert first["text"] == "approve (drive a), given that `value[a] > 100`?"
    assert (first["inputs"], first["grounds"]) == ({"b": "a"}, {"value[a]": 200})
    goap.Runner(store=store).approve("r", by="kim", why="insured", question=first["number"])
    second = depot.runner(store).resume("r", task)
    assert (second.status, depot.calls[-2:]) == ("waiting", ["drive a", "pack b"])
    with pytest.raises(goap.InputError, match="now asks"):
        goap.Runner(store=store).approve("r", question=first["number"])
    goap.Runner(store=store).reject("r", by="lee")
    run = depot.runner(store).resume("r", task)
    assert (run.status, statuses(run)["drive b"], depot.calls[-1]) == ("done", "blocked", "post b")
    assert "yes from kim (insured)" in run.export()
    assert "approved by kim" in run.export()


def test_an_approval_lapses_if_the_figures_change(store):
    value = [200]
    depot, task = Depot().sense("value", lambda b: value[0]), problem("a", "value[b] > 100")
    depot.runner(store).start(task, id="r")
    goap.Runner(store=store).approve("r")
    value[0] = 9000
    assert (depot.runner(store).resume("r", task).status, depot.calls) == ("waiting", ["pack a"])


def test_each_new_plan_can_need_approval(store):
    depot, task = Depot({"drive a": [goap.UnavailableError()]}), problem("a")
    runner = depot.runner(store)
    assert (runner.start(task, id="r", approve_plan=True).status, depot.calls) == ("waiting", [])
    runner.approve("r")
    assert runner.resume("r", task).question["about"] == "plan"
    runner.reject("r", why="too dear")
    assert (runner.resume("r", task).status, depot.calls) == ("failed", ["pack a", "drive a"])


def test_what_is_not_allowed_is_neither_planned_nor_run(store):
    depot = Depot()
    assert depot.runner(store).start(problem("a"), allow=["pack", "post"])
    run = depot.runner(store).start(
        problem("a"), allow=["pack", "post"], plan=["pack a", "drive a"]
    )
    assert (run.status, depot.calls) == ("failed", ["pack a", "post a"])


@pytest.mark.parametrize(
    ("limits", "name"),
    [
        ({"steps": 1}, "steps"),
        ({"cost": 1.5}, "cost"),
        ({"tool_calls": 2}, "tool_calls"),
        ({"seconds": 0}, "seconds"),
    ],
)
def test_an_exhausted_budget_waits_until_it_is_raised(store, limits, name):
    depot, task = Depot({"pack a": [goap.TransientError()]}), problem("a")
    run = depot.runner(store).start(task, id="r", budget=goap.Budget(**limits))
    assert (run.status, depot.effects) == ("waiting", {})
    assert f"budget of {name}" in run.explanation
    goap.Runner(store=store).raise_budget("r", **{name: 100})
    run = depot.runner(store).resume("r", task)
    assert (run.status, run.spent["tool_calls"], run.spent["steps"]) == ("done", 3, 2)


def test_replans_and_reported_spending_are_budgets_too(store):
    depot, task = Depot({"drive a": [goap.UnavailableError()]}), problem("a")
    depot.handlers["pack"] = lambda context: context.spend(tokens=70)
    runner = depot.runner(store)
    run = runner.start(task, id="r", budget=goap.Budget(tokens=50, replans=0))
    assert "budget of tokens" in run.explanation
    runner.approve("r")
    assert "budget of replans" in runner.resume("r", task).explanation
    runner.approve("r")
    assert runner.resume("r", task)


def test_a_plan_that_the_budget_cannot_cover_is_replaced_by_one_that_it_can(store):
    actions = [goap.Action("inch", effect="n += 1"), goap.Action("leap", effect="n += 4", cost=9)]
    task = goap.define(state={"n": 0}, goal="n == 4", actions=actions)
    handlers = dict.fromkeys(["inch", "leap"], lambda: None)
    run = goap.Runner(handlers, store).start(task, budget=goap.Budget(steps=2))
    assert [step.action for step in run.steps if step.status == "done"] == ["leap"]


def test_a_budget_too_large_for_a_float_is_an_input_error():
    with pytest.raises(goap.InputError, match="the budget of steps is too large"):
        goap.Budget(steps=10**400)


@pytest.mark.parametrize(
    ("steer", "status", "calls"),
    [
        (lambda runner, task: runner.cancel("r"), "cancelled", ["pack a"]),
        (lambda runner, task: runner.disable("r", "drive"), "done", ["pack a", "post a"]),
        (
            lambda runner, task: runner.change_goal("r", "packed[a]", problem=task),
            "done",
            ["pack a"],
        ),
    ],
)
def test_a_person_can_step_in_while_a_step_runs(store, steer, status, calls):
    depot, task = Depot(), problem("a")
    pack = depot.handlers["pack"]
    depot.handlers["pack"] = lambda b: (pack(b), steer(goap.Runner(store=store), task))[0]
    run = depot.runner(store).start(task, id="r")
    assert (run.status, depot.calls, run.steps[0].status) == (status, calls, "done")
    assert depot.runner(store).replay("r", task) is None


def test_a_waiting_run_is_cancelled_at_once_or_undone_on_request(store):
    undone, task = [], problem("a", approval=True)
    runner = Depot(pack={"undo": lambda b: undone.append(b)}).runner(store)
    for name in "kept", "undone":
        runner.start(task, id=name)
    assert goap.Runner(store=store).cancel("kept").status == "cancelled"
    runner.cancel("undone", undo=True)
    assert (runner.resume("undone", task).status, undone) == ("cancelled", ["a"])
    assert [run.id for run in runner.runs()] == ["kept", "undone"]


def test_a_changed_domain_is_noticed(store):
    depot = Depot()
    runner = depot.runner(store)
    runner.start(problem("a", approval=True), id="r")
    runner.approve("r")
    changed = problem("a", approval=True, van_ready=False)
    assert (runner.resume("r", changed).question["about"], depot.calls) == ("domain", ["pack a"])
    runner.approve("r")
    assert (runner.resume("r", changed).status, depot.calls[-1]) == ("done", "post a")


def test_a_broken_sensor_goes_to_a_person_and_no_step_runs_blind(store):
    depot = Depot().sense("van_ready", lambda: "no")
    run = depot.runner(store).start(problem("a"))
    assert (run.status, depot.calls) == ("waiting", [])
    assert "the sensor of van_ready failed" in run.explanation


@pytest.mark.parametrize(
    ("misuse", "complaint"),
    [
        (lambda runner: runner.start(problem(), budget={"steps": 5}), "goap.Budget"),
        (lambda runner: runner.start(problem(), planning_seconds=None), "planning_seconds"),
        (lambda runner: runner.disable("r", ["drive"]), "one action"),
        (lambda runner: runner.approve("r", question="9"), "is a number"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(tmp_path, misuse, complaint):
    runner = Depot().runner(tmp_path / "runs.db")
    runner.start(problem(approval=True), id="r")
    with pytest.raises(goap.InputError, match=complaint):
        misuse(runner)


def test_the_first_plan_may_be_a_result_or_a_file(tmp_path):
    task, depot, file = problem("a"), Depot(), tmp_path / "plan.ipc"
    file.write_text("(pack a)\n(post a)\n")
    for plan in file, goap.solve(problem("a", van_ready=False)):
        assert depot.runner(tmp_path / "runs.db").start(task, plan=plan)
    assert depot.calls == ["pack a", "post a"] * 2


def test_a_draft_that_is_rejected_again_and_again_is_revised_within_the_budget(tmp_path):
    critique = {"task": "Good?", "output": {"ok": "bool"}, "sets": {"ok": "approved"}}
    actions = [
        goap.Action("revise", pre="not fresh", effect="fresh"),
        goap.Action("critique", pre="fresh", effect=["approved", "not fresh"], model=critique),
    ]
    model = goap.ScriptedModel(*[{"ok": False}] * 4, {"ok": True})
    runner = goap.Runner({"revise": lambda: None}, tmp_path / "runs.db", model=model)
    run = runner.start(goap.define(state={}, goal="approved", actions=actions))
    assert (run.status, run.spent["replans"]) == ("done", 4)
