"""Requests that give a domain a deadline or an objective."""

import pytest

import goap
from tests.support.files import ROOT
from tests.support.model_server import first_option
from tests.support.timed import TWO_WAYS, load_text

NIGHT = ROOT / "domains" / "maintenance-night.yaml"


@pytest.mark.parametrize(
    ("text", "statement", "cost"),
    [
        ("be done by 20", "deadline: 20", 3),
        ("please finish within 30 minutes", "deadline: 30", 1),
        ("please finish as fast as possible", "objective: makespan", 5),
        ("objective: makespan then cost", "objective: makespan then cost", 5),
    ],
)
def test_a_request_makes_a_domain_with_durations_timed(server, tmp_path, text, statement, cost):
    problem = load_text(tmp_path, TWO_WAYS)
    reading = goap.ask(problem, text, server.model(first_option))
    result = goap.solve(reading.problem)
    assert (reading.statements, result.cost) == ((statement,), cost)
    goap.save_plan(reading.problem, result, tmp_path / "plan.json")
    assert goap.verify(problem, tmp_path / "plan.json", as_asked=True).cost == cost


def test_a_time_of_day_is_the_next_one_after_the_start(server):
    reading = goap.ask(goap.load(NIGHT), "it must be done by 2 am", server.model(first_option))
    assert "be done by 2027-01-10 02:00" in reading.explanation
    assert goap.solve(reading.problem).cost == 15


def test_a_bare_hour_is_asked_about(server):
    reading = goap.ask(goap.load(NIGHT), "be done by six", server.model(first_option))
    assert reading.status == "unclear"
    assert "which time" in reading.explanation
