"""Timed domains as users meet them: solved, explained, saved, shown, tested and asked about."""

import csv
from datetime import datetime

import pytest

import goap
from goap import testing
from tests.support.files import DATA, ROOT
from tests.support.timed import DOOR, TWO_WAYS, WINDOWS, load_text

NIGHT = ROOT / "domains" / "maintenance-night.yaml"


@pytest.fixture(scope="module")
def night():
    return goap.load(NIGHT)


def test_the_cases_with_known_answers(corpus):
    with (corpus / "timed" / "expected.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            result = goap.solve(goap.load(corpus / "timed" / row["files"]), max_expansions=5000)
            assert row["status"] in (result.status, "any plan"), row
            assert result.cost == (int(row["cost"]) if row["cost"] else None), row
            assert row["output_names"] in result.explanation


@pytest.mark.parametrize(
    ("keys", "cost", "action"),
    [("objective: makespan", 5, "fly"), ("deadline: 20", 3, "fly"), ("deadline: 30", 1, "walk")],
)
def test_time_chooses_among_actions(tmp_path, keys, cost, action):
    problem = load_text(tmp_path, f"{keys}\n{TWO_WAYS}")
    for result in goap.solve(problem), goap.Planner(problem).plan():
        assert (result.status, result.cost, result.plan[0].action) == ("optimal", cost, action)


def test_a_missed_deadline_is_explained_with_the_earliest_that_can_be_met(tmp_path):
    why = goap.explain(load_text(tmp_path, f"deadline: 4\n{TWO_WAYS}"))
    assert "the earliest deadline that can be met is 5" in why.summary
    assert {member.kind for member in why.conflict.members} == {"goal", "deadline"}
    [fix] = why.fixes
    assert (fix.subject, fix.value, fix.plan[0].action) == ("deadline", 5, "fly")


def test_a_step_waits_for_a_window_and_the_explanation_says_so(tmp_path):
    problem = load_text(tmp_path, WINDOWS)
    result = goap.solve(problem)
    assert [(step.start, step.end) for step in result.plan] == [(0, 15), (30, 35)]
    why = goap.explain(problem, result)
    assert [(link.source, link.target, link.change) for link in why.links] == [
        (1, 2, "saved"),
        (2, None, "migrated"),
    ]
    assert why.delays == (
        "critical path: steps 2",
        "step 2 (migrate) waits for the timeline, until 30",
    )


def test_why_not_gives_the_best_plan_with_the_step(night):
    contrast = goap.why_not(night, "snapshot")
    assert (contrast.status, contrast.cost, contrast.extra_cost) == ("optimal", 15, 9)
    with pytest.raises(goap.InputError, match="takes no timed domain"):
        goap.alternatives(night)


@pytest.mark.parametrize("name", ["night.json", "night.plan"])
def test_a_saved_plan_keeps_its_times(night, tmp_path, name):
    result = goap.solve(night)
    assert result.plan[-1].end == datetime(2027, 1, 10, 4, 50)
    goap.save_plan(night, result, tmp_path / name)
    assert goap.verify(night, tmp_path / name).cost == 6
    text = (tmp_path / name).read_text()
    moved = text.replace("T04:00", "T03:00").replace("T04:50", "T03:50").replace("360.0", "300.0")
    (tmp_path / name).write_text(moved)
    assert "database_window" in goap.verify(night, tmp_path / name).explanation


def test_a_page_has_the_chart_and_the_critical_path(night, tmp_path):
    goap.save_plan(night, goap.solve(night), tmp_path / "night.html")
    page = (tmp_path / "night.html").read_text()
    assert "When each step runs" in page
    assert "waits for the timeline, until 2027-01-10 04:00" in page
    assert "2027-01-10 06:00" in night._repr_html_()


def test_a_property_is_looked_at_while_steps_run(night):
    assert testing.check_always(night, "serving[web1] or serving[web2]").status == "proved"
    with pytest.raises(testing.PropertyError, match=r"serving\[web1\]") as raised:
        testing.check_always(night, "serving[web1]")
    trace = raised.value.trace
    assert [(step.action, step.args) for step in trace] == [("patch", ("web1",))]
    assert not all(state["serving", "web1"] for state in trace.states)
    assert trace.replay(night).valid


def test_effects_that_may_land_early_leave_a_property_unproved(tmp_path):
    problem = load_text(tmp_path, DOOR)
    outcome = testing.check_always(problem, "open or inside[c1] or not inside[c1]")
    assert outcome.status == "sampled"


def test_claims_about_order_and_about_the_end(night, tmp_path):
    assert (
        testing.check_order(load_text(tmp_path, WINDOWS), "back_up", "migrate").status == "proved"
    )
    with pytest.raises(testing.PropertyError, match=r"no \(back_up\) over"):
        testing.check_order(night, "back_up", "migrate")
    assert testing.check_plans(night, "backed_up").status == "proved"
    with pytest.raises(testing.PropertyError, match="a plan ends where"):
        testing.check_plans(night, "not backed_up")
    with pytest.raises(testing.PropertyError, match="undecided: dead ends are not looked for"):
        testing.check_no_dead_ends(night)


def test_a_step_that_fits_no_window_never_fires(tmp_path):
    findings = goap.check(load_text(tmp_path, WINDOWS.replace("duration: 5", "duration: 50")))
    assert {(it.rule, it.subject) for it in findings} == {
        ("unsolvable", "goal"),
        ("never-fires", "migrate"),
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"deadline: tomorrow\n{TWO_WAYS}", "for dates, give the file a `start`"),
        (f"deadline: -1\n{TWO_WAYS}", "before the start"),
        (f"objective: speed\n{TWO_WAYS}", "speed"),
        ("deadline: 5\nactions: {go: {effect: there}}\ngoal: there", "no action has a `duration`"),
    ],
)
def test_bad_keys_are_refused_with_their_place(tmp_path, text, reason):
    with pytest.raises(goap.InputError, match=rf"timed.yaml:1:.*{reason}"):
        load_text(tmp_path, text)


def test_no_state_between_events_of_one_time_is_proved_safe(tmp_path):
    text = """
    deadline: 10
    actions: {arm: {at_start: busy, effect: armed, duration: 10}}
    timeline: [{at: 0, do: safe}, {at: 10, do: not armed}]
    goal: busy
    """
    problem = load_text(tmp_path, text)
    assert testing.check_always(problem, "not armed").status == "sampled"
    with pytest.raises(testing.PropertyError, match="at the start"):
        testing.check_always(problem, "safe")


def test_soft_goals_need_cost_in_the_objective(tmp_path):
    text = f"objective: makespan\nsoft_goals: {{away: {{goal: there, worth: 5}}}}\n{TWO_WAYS}"
    with pytest.raises(goap.InputError, match="the objective needs `cost`"):
        load_text(tmp_path, text)


@pytest.mark.parametrize("file", ["timed-plan.json", "timed.plan"])
def test_a_stored_timed_plan_of_version_1_verifies(file):
    folder = DATA / "formats" / "version-1"
    verdict = goap.verify(goap.load(folder / "timed.yaml"), folder / file)
    assert (verdict.valid, verdict.cost, verdict.problem_changed) == (True, 2, False)


def test_a_list_of_lines_with_times_is_verified_at_those_times(tmp_path):
    problem = load_text(tmp_path, f"objective: makespan\n{TWO_WAYS}")
    assert goap.verify(problem, ["20: (fly)"]).cost == 25
    assert not goap.verify(problem, ["20: (fly) [4]"]).valid


def test_a_rows_duration_is_checked(tmp_path):
    problem = load_text(tmp_path, f"objective: makespan\n{TWO_WAYS}")
    row = {"action": "fly", "start": 2}
    assert [goap.verify(problem, [row | {"duration": n}]).cost for n in (5, 4)] == [7, None]
    with pytest.raises(goap.InputError, match="step 1: its `duration` is not the time from"):
        goap.verify(problem, [row | {"duration": 5, "end": 8}])


def test_a_resource_that_is_too_small_is_named(tmp_path):
    text = """
    objective: makespan
    resources: {crane: 1}
    actions: {lift: {effect: done, duration: 20, resources: {crane: 2}}}
    goal: done
    """
    assert "lift needs 2 of crane" in goap.solve(load_text(tmp_path, text)).explanation


def test_the_goal_counts_as_the_last_step_ends_before_the_timeline_undoes_it(tmp_path):
    text = """
    objective: makespan
    actions: {work: {effect: done, duration: 10}}
    timeline: [{at: 10, do: not open}]
    init: {open: true}
    goal: done and open
    """
    result = goap.solve(problem := load_text(tmp_path, text))
    assert (result.status, result.cost) == ("optimal", 10)
    assert not goap.verify(problem, ["1: (work)"]).valid
