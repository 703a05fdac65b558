import json
from datetime import datetime

import pytest

import goap
from tests.support.files import DATA, run


def line(**settings):
    """Three orders of 10 on the mill, one after the other, and one on the lathe."""
    shop = goap.ShopBuilder(objective="tardiness", **settings).resource("mill").resource("lathe")
    for number, name in enumerate("ABC", 1):
        shop.order(name, [("mill", 10)], due=10 * number)
    return shop.order("D", [("lathe", 5)], release=12)


@pytest.fixture(scope="module")
def plan():
    return goap.solve(line().build()).plan


def times(result):
    return {step.job: (step.start, step.end) for step in result.plan}


def changes(result):
    return {row["order"]: row["change"] for row in result.rows("changes")}


def test_running_work_keeps_its_remainder_through_a_breakdown(plan):
    shop = line().downtime("mill", 14, 20).build()
    result = goap.reschedule(shop, plan, now=14)
    assert times(result) == {"A": (0, 10), "B": (10, 26), "C": (26, 36), "D": (12, 17)}
    assert changes(result) == {"B": "retimed", "C": "moved"}
    assert (result.status, result.cost, result.measures["tardiness"]) == ("optimal", 17, 12)
    assert goap.verify(shop, result.plan).cost == 12


def test_a_rush_order_pushes_work_aside_only_where_that_pays(plan):
    shop = line().order("rush", [("mill", 2)], due=12, weight=5).build()
    assert times(goap.reschedule(shop, plan, now=5))["rush"] == (10, 12)
    result = goap.reschedule(shop, plan, now=5, move_cost=1000)
    assert (times(result)["rush"], changes(result)) == ((30, 32), {"rush": "new"})


def test_a_frozen_window_holds_even_against_a_deadline(plan):
    shop = line().order("rush", [("mill", 2)], due=12, weight=5).build()
    assert times(goap.reschedule(shop, plan, now=5, freeze=10))["rush"] == (20, 22)
    shop = line().order("rush", [("mill", 2)], deadline=12).build()
    assert "the frozen window" in goap.reschedule(shop, plan, now=5, freeze=10).explanation


def test_a_frozen_step_on_a_broken_machine_moves_and_the_others_stay(plan):
    result = goap.reschedule(line().downtime("mill", 10, 20).build(), plan, now=5, freeze=100)
    assert (times(result)["B"], changes(result)) == ((30, 40), {"B": "moved"})


def test_what_really_happened_overrides_the_plan(plan):
    actuals = [
        {"order": "A", "step": 1, "status": "done", "end": 13},
        {"order": "B", "step": 1, "status": "running", "start": 13, "remaining_minutes": 11},
        {"order": "D", "step": 1, "status": "waiting"},
    ]
    result = goap.reschedule(line().build(), plan, now=15, actuals=actuals)
    assert times(result) == {"A": (0, 13), "B": (13, 26), "C": (26, 36), "D": (15, 20)}
    assert "by 15 is taken as fact" in goap.verify(line().build(), result.rows()).explanation
    earlier = [
        row | {"start": 14, "end": 19} if row["order"] == "D" else row for row in result.rows()
    ]
    assert goap.verify(line().build(), earlier).failure.constraint == "release"
    again = goap.reschedule(line().build(), result.rows(), now=20)
    assert (times(again), changes(again)) == (times(result), {})


def test_a_breakdown_in_the_past_holds_back_what_was_planned_after_it(plan):
    result = goap.reschedule(line().downtime("mill", 8, 25).build(), plan, now=22)
    assert times(result) == {"A": (0, 27), "B": (27, 37), "C": (37, 47), "D": (12, 17)}


def test_a_machine_stays_set_up_for_an_order_that_has_left_the_list():
    def shop(*orders):
        builder = goap.ShopBuilder().resource("mill").changeover("mill", "*", "*", 6)
        for name in orders:
            builder.order(name, [("mill", 10)], release=0 if name == "A" else 1)
        return builder.build()

    plan = goap.solve(shop("A", "B")).plan
    assert times(goap.reschedule(shop("B"), plan, now=10, move_cost=0))["B"] == (16, 26)
    halfway = goap.reschedule(shop("A", "B"), plan, now=13)
    assert (times(halfway)["B"], halfway.plan[1].changeover_minutes) == ((16, 26), 6)


def test_a_finished_changeover_is_remembered_when_another_order_uses_it():
    shop = goap.ShopBuilder().resource("m", set_up_for="q").changeover("m", "*", "*", 30)
    shop.step("p", 1, ("m", 10)).order("A", product="p", release=100)
    first = goap.solve(shop.build())
    rushed = shop.order("R", product="p", release=95, deadline=105).build()
    second = goap.reschedule(rushed, first, now=40)
    third = goap.reschedule(rushed, second, now=90)
    assert times(second) == times(third) == {"R": (95, 105), "A": (105, 115)}
    assert third.measures["changeover_time"] == 30


def mill(*orders, **settings):
    builder = goap.ShopBuilder(objective="tardiness", **settings)
    for name in orders:
        builder.order(name, [("mill", 60)], due=settings.get("start", 0))
    return builder


@pytest.mark.parametrize("form", [lambda result: result, lambda result: result.rows()])
def test_lifted_downtime_is_used_where_that_is_worth_the_move(form):
    before = form(goap.solve(mill("A").downtime("mill", 0, 5000).build()))
    after = goap.reschedule(mill("A").build(), before, now=10)
    assert (after.status, times(after)) == ("optimal", {"A": (10, 70)})
    assert after.cost == after.lower_bound == 70 - 5060 + 30
    kept = goap.reschedule(mill("A").build(), before, now=10, move_cost=4990)
    assert (kept.status, kept.cost, changes(kept)) == ("optimal", 0, {})


@pytest.mark.parametrize("restraint", [{"freeze": 6000}, {"move_cost": 9000}])
def test_good_news_that_one_repair_could_not_use_is_there_for_the_next(tmp_path, restraint):
    shop, before = mill("A").build(), goap.solve(mill("A").downtime("mill", 0, 5000).build())
    held = goap.reschedule(shop, before, now=10, **restraint)
    goap.save_plan(shop, held, tmp_path / "held.json")
    assert times(held) == {"A": (5000, 5060)}
    for previous in held, tmp_path / "held.json":
        assert times(goap.reschedule(shop, previous, now=20)) == {"A": (20, 80)}


def test_a_cancelled_order_makes_room():
    shop = goap.ShopBuilder(objective="tardiness").order("B", [("mill", 10)], due=25, release=10)
    without = shop.build()
    before = goap.solve(shop.order("A", [("mill", 50)], deadline=60, release=10).build())
    after = goap.reschedule(without, before, now=5)
    assert (times(after), changes(after)) == ({"B": (10, 20)}, {"B": "moved", "A": "removed"})
    assert after.cost == -45 + 5


def test_an_added_shift_is_worked():
    def shop(days):
        builder = mill("A", start="2027-01-09 08:00").shift("week", days, "08:00", "16:00")
        return builder.resource("mill", calendar="week").build()

    after = goap.reschedule(shop("Mon-Sat"), goap.solve(shop("Mon-Fri")), now="2027-01-09 09:00")
    assert after.plan[0].start == datetime(2027, 1, 9, 9)


def test_work_that_is_done_early_lets_the_rest_move_up():
    shop = mill("A", "B").precedence("B", "A").build()
    actuals = [{"order": "A", "step": 1, "status": "done", "end": 10}]
    assert times(goap.reschedule(shop, goap.solve(shop), 10, actuals=actuals))["B"] == (10, 70)


def test_a_long_queue_moves_up_in_the_first_schedule():
    """No step gains by moving alone, since only the last one ends the makespan."""
    shop = goap.ShopBuilder().order("A", [("mill", 10)] * 200)
    lifted = shop.build()
    before = goap.solve(shop.downtime("mill", 0, 5000).build(), "fast")
    assert goap.reschedule(lifted, before, now=0, mode="fast").measures["makespan"] == 2000


@pytest.mark.parametrize("name", ["last.json", "last.xlsx"])
def test_with_no_news_a_poor_schedule_stays_unless_moves_are_free(tmp_path, name):
    shop = mill("A").build()
    goap.save_plan(
        shop, [{"order": "A", "step": 1, "machine": "mill", "start": 500}], tmp_path / name
    )
    kept = goap.reschedule(shop, tmp_path / name, now=0)
    assert (kept.status, kept.cost, changes(kept)) == ("optimal", 0, {})
    assert "the shop has not changed" in kept.explanation
    assert goap.reschedule(shop, tmp_path / name, now=0, move_cost=0).cost == -500


def held_up(result):
    return {r["order"]: (r["held_up_by"], r["held_up_minutes"]) for r in result.rows("orders")}


def test_an_order_is_held_up_only_from_when_it_was_added(tmp_path):
    shop = mill("A", "B").precedence("B", "A")
    first = goap.solve(shop.build())
    rushed = shop.order("rush", [("mill", 5)]).order("next", [("saw", 5)])
    rushed = rushed.precedence("next", "B").build()
    second = goap.reschedule(rushed, first, now=100)
    expected = {"A": (None, 0), "B": ("an earlier order", 60)}
    expected |= {"rush": ("mill", 20), "next": ("an earlier order", 20)}
    assert held_up(second) == expected
    goap.save_plan(rushed, second, tmp_path / "second.csv")
    assert held_up(goap.reschedule(rushed, tmp_path / "second.csv", now=122)) == expected


def test_waiting_for_a_pin_or_a_kept_place_is_nobody_s_doing():
    assert held_up(goap.solve(mill("A", "B").pin("B", 1, start=500).build()))["B"] == (None, 0)
    rows = [
        {"order": o, "step": 1, "machine": "mill", "start": t} for o, t in [("A", 0), ("B", 500)]
    ]
    kept = goap.reschedule(mill("A", "B").build(), rows, now=0, move_cost=1000)
    assert held_up(kept)["B"] == ("mill", 60)


def test_what_cannot_be_mended_is_said():
    shop = goap.ShopBuilder().step("A", 1, ("oven", 10), pausable=False).order("A", deadline=20)
    plan = goap.solve(shop.build())
    assert (
        "may not pause and has to"
        in goap.reschedule(shop.downtime("oven", 5, 8).build(), plan, 5).explanation
    )
    assert (
        "missed its deadline"
        in goap.reschedule(shop.downtime("oven", 8, 18).build(), plan, 30).explanation
    )


@pytest.mark.parametrize(
    ("actual", "words"),
    [
        ({"order": "AA", "step": 1, "status": "done"}, "did you mean 'A'"),
        ({"order": "A", "step": 1, "status": "don"}, "did you mean 'done'"),
        ({"order": "A", "step": 1, "status": "running"}, "how much work is left"),
        ({"order": "C", "step": 1, "status": "done"}, "needs a start"),
        ({"order": "A", "step": 1, "status": "done", "machine": "lathe"}, "cannot run on lathe"),
    ],
)
def test_bad_actuals_name_their_row(plan, actual, words):
    with pytest.raises(goap.InputError, match=f"actuals row 1 .*{words}"):
        goap.reschedule(line().build(), plan, now=15, actuals=[actual])


def test_the_command_repairs_a_saved_spreadsheet(tmp_path):
    saved, shop = tmp_path / "last.xlsx", DATA / "shops" / "pause-over-weekend"
    assert run("plan", shop, "-o", saved).returncode == 0
    (tmp_path / "actuals.csv").write_text("order,step,status,remaining\nSO-1,10,running,150\n")
    repair = "--previous", saved, "--now", "8 Jan 2027 15:00", "--actuals", tmp_path / "actuals.csv"
    (change,) = json.loads(run("plan", shop, *repair, "--json").stdout)["changes"]
    assert datetime.fromisoformat(change["end"]) == datetime(2027, 1, 11, 9, 30)
    assert run("plan", shop, "--previous", saved, "--freeze", "5").returncode == 2


def test_an_actual_that_is_not_used_is_mentioned(plan, caplog):
    actuals = [{"order": "A", "step": 1, "status": "done", "remaining_minutes": 4}]
    goap.reschedule(line().build(), plan, now=15, actuals=actuals)
    assert "the remaining_minutes of a step that is done is not used" in caplog.text
