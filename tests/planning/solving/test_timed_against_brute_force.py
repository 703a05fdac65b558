"""Random tiny timed domains, against every plan of a few steps at whole minutes."""

import logging
from fractions import Fraction

import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import goap
from goap.planning.solving.timed.solver import TimedSolver
from tests.support.timed import HORIZON, best_levels, build, domains, levels_of


class _NoRejections(logging.Handler):
    def emit(self, record):
        raise AssertionError(record.getMessage())


@pytest.fixture(autouse=True, scope="module")
def every_plan_of_the_network_verifies():
    logger, handler = logging.getLogger("goap.planning.solving.timed.finder"), _NoRejections()
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    yield
    logger.removeHandler(handler)
    logger.setLevel(logging.NOTSET)


def check(domain, result):
    best = best_levels(domain)
    event(result.status if best else f"{result.status}, and brute force has no plan")
    if result.plan is not None:
        plan = [(Fraction(str(step.start)), int(step.action[1])) for step in result.plan]
        levels = levels_of(domain, plan)
        assert levels is not None
        assert levels[0] == result.exact_cost
        assert result.status != "optimal" or best is None or levels <= best
    if best is not None:
        assert result.status != "unsolvable"
        assert result.lower_bound <= best[0]
    return best


@given(domains())
def test_no_status_cost_or_bound_is_wrong(domain):
    result = goap.solve(build(domain), time_limit=None, max_expansions=20_000)
    check(domain, result)


@given(domains())
def test_nor_are_those_of_the_complete_search_alone(domain):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TimedSolver, "_find", lambda *_: None)
        patch.setattr(TimedSolver, "_has_stalled", lambda _: True)
        check(domain, goap.solve(build(domain), time_limit=None, max_expansions=5_000))


@given(domains(), st.data())
def test_the_verdict_on_any_plan_is_right(domain, data):
    problem, steps = build(domain), st.integers(0, len(domain.actions) - 1)
    plans = st.lists(st.tuples(st.integers(0, HORIZON - 2), steps), max_size=4)
    for written in data.draw(st.lists(plans, min_size=20, max_size=20)):
        plan = sorted(written, key=lambda step: step[0])
        rows = [{"action": f"x{number}", "start": start} for start, number in plan]
        verdict, levels = goap.verify(problem, rows), levels_of(domain, plan)
        assert verdict.exact_cost == (levels and levels[0]), (plan, verdict.explanation)
