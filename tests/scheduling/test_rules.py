"""Tiny shops, each with the reason for its optimum."""

import csv
import json
from datetime import datetime

import pytest

import goap
from tests.support.files import DATA, run

with (DATA / "shops" / "expected.csv").open(newline="") as index:
    ROWS = list(csv.DictReader(index))


def optimum(builder, **options):
    result = goap.solve(builder.build(), **options)
    assert result.status == "optimal"
    return result


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["files"])
def test_each_rule_case(row):
    process = run("plan", DATA / "shops" / row["files"], "--json")
    answer = json.loads(process.stdout)
    assert process.returncode == {"optimal": 0, "unsolvable": 1, "error": 2}[row["status"]]
    assert (answer["status"], answer["cost"]) == (row["status"], int(row["cost"] or 0) or None)
    assert all(word in answer["explanation"] for word in row["output_names"].split())
    assert ("measures" in answer) == (row["status"] == "optimal")


@pytest.mark.parametrize(
    ("start", "end", "minutes"),
    [
        ("2027-03-27 22:00", "2027-03-28T23:00:00+02:00", 24 * 60),
        ("2027-10-30 22:00", "2027-10-31T05:00:00+01:00", 8 * 60),
    ],
)
def test_a_night_shift_is_as_long_as_the_clocks_make_it(start, end, minutes):
    """Eight hours of work overrun the spring night by one, and leave one of the autumn night."""
    shop = goap.ShopBuilder(start=start, timezone="Europe/Berlin")
    shop.shift("night", "daily", "22:00", "06:00").resource("mill", calendar="night")
    result = optimum(shop.order("A", [("mill", 480)]))
    assert (result.cost, result.to_dict()["steps"][0]["end"]) == (minutes, end)


def test_work_that_fits_only_the_longest_night_of_the_year_waits_for_it():
    shop = goap.ShopBuilder(start="2027-01-04", timezone="Europe/Berlin")
    shop.shift("night", "daily", "22:00", "06:00").resource("oven", calendar="night")
    shop.step("brick", 1, ("oven", 510), pausable=False)
    result = optimum(shop.order("A", product="brick").order("B", product="brick"))
    assert [f"{step.start:%F}" for step in result.plan] == ["2027-10-30", "2028-10-28"]


def test_a_pause_keeps_the_machine_and_frees_the_crew():
    """The fitter does B in A's pause, while the mill cannot take C."""
    shop = goap.ShopBuilder().resource("mill").resource("lathe").resource("fitter")
    shop.downtime("mill", 2, 5).step("A", 1, ("mill", 4), crew="fitter").order("A")
    assert optimum(shop.step("B", 1, ("lathe", 3), crew="fitter").order("B")).cost == 7
    shop = goap.ShopBuilder().resource("mill").resource("fitter").downtime("fitter", 2, 5)
    shop.step("A", 1, ("mill", 4), crew="fitter").order("A")
    assert optimum(shop.order("C", [("mill", 3)], release=2)).cost == 9


@pytest.mark.parametrize(
    ("rules", "minutes"),
    [
        ([("mill", "*", "*", 9), ("mill", "a", "*", 5), ("mill", "a", "b", 2)], 2),
        ([("mill", "*", "*", 9), ("mill", "a", "*", 5), ("mill", "*", "b", 7)], 7),
        ([("*", "*", "*", 9), ("mill", "*", "*", 3), ("mill", "b", "a", 1)], 3),
    ],
)
def test_the_most_specific_changeover_wins_and_then_the_longest(rules, minutes):
    shop = goap.ShopBuilder().resource("mill", set_up_for="a").order("b", [("mill", 1)])
    for rule in rules:
        shop.changeover(*rule)
    assert optimum(shop).cost == minutes + 1


def test_a_changeover_starts_before_the_part_arrives():
    shop = goap.ShopBuilder().resource("saw").resource("mill", set_up_for="old")
    shop.changeover("mill", "*", "*", 4).order("A", [("saw", 5), ("mill", 1)])
    assert optimum(shop).cost == 6


def test_each_unit_of_a_pool_has_its_own_set_up():
    shop = goap.ShopBuilder().resource("press", 2).changeover("press", "*", "*", 10)
    shop.step("a", 1, ("press", 1)).step("b", 1, ("press", 1))
    for number, product in enumerate("abab"):
        shop.order(number, product=product)
    result = optimum(shop)
    assert result.cost == 2
    assert len({(step.product, step.unit) for step in result.plan}) == 2


def test_a_last_wait_counts_toward_the_finish():
    shop = goap.ShopBuilder().step("A", 1, ("oven", 2), wait_after=30).order("A")
    assert optimum(shop).rows("orders")[0]["finish"] == 32


def test_any_graph_with_lags():
    shop = goap.ShopBuilder().step("kit", "frame", ("saw", 4))
    shop.step("kit", "wheel", ("lathe", 6), after=[])
    shop.step("kit", "join", ("bench", 1), after=["frame", "wheel"]).order("kit")
    assert optimum(shop.order("box", [("saw", 2)]).precedence("box", "kit", lag=10)).cost == 19


@pytest.mark.parametrize(
    ("objective", "order", "cost"),
    [
        ("tardiness", "long short", 10),
        ("late orders", "short long", 1),
        ("flow_time", "short long", 12),
        (["makespan", "flow_time"], "short long", 11),
        ("makespan then tardiness", "long short", 11),
        ({"tardiness": 0.5, "flow_time": 2}, "short long", 34),
    ],
)
def test_objectives(objective, order, cost):
    """Long first makes short 10 late; short first makes long 1 late, at twenty times the weight."""
    shop = goap.ShopBuilder(objective=objective).order("short", [("m", 1)], due=1)
    result = optimum(shop.order("long", [("m", 10)], due=10, weight=20))
    assert result.cost == cost
    assert objective == "late orders" or [step.job for step in result.plan] == order.split()


def test_a_bare_date_is_the_start_of_a_release_and_the_end_of_a_due_date(day_shop):
    shop = day_shop().order("A", [("mill", 60)], release="2027-01-05", due="2027-01-05")
    (row,) = optimum(shop).rows("orders")
    assert (row["start"], row["due"]) == (datetime(2027, 1, 5, 8), datetime(2027, 1, 6))


def test_an_impossible_shop_names_only_what_collides(day_shop):
    shop = day_shop().changeover("mill", "*", "*", 60).downtime("lathe", "2027-01-05", "2027-01-05")
    for number in range(40):
        shop.order(f"other{number}", [("lathe", 50 + number), ("mill", 30)], deadline="2027-03-01")
    shop.order("A", [("mill", 240)], deadline="2027-01-04")
    result = goap.solve(shop.order("B", [("mill", 200)], deadline="2027-01-04").build())
    assert (result.status, result.measures, result.rows()) == ("unsolvable", None, [])
    assert result.explanation == (
        "orders A and B cannot all be scheduled, because of the changeovers, the shifts of mill, "
        "the capacity of mill (1), the deadline of A (2027-01-05 00:00) and the deadline of B "
        "(2027-01-05 00:00)"
    )


def test_a_pin_outside_working_hours_is_named(day_shop):
    shop = day_shop().order("A", [("mill", 10)]).pin("A", 1, start="2027-01-09 10:00")
    assert "the shifts of mill and the pin of A step 1" in goap.solve(shop.build()).explanation


def test_the_report_says_what_held_an_order_up(day_shop):
    shop = day_shop().order("A", [("mill", 600)], deadline="2027-01-05 10:00")
    result = optimum(shop.order("B", [("lathe", 60), ("mill", 30)], due="2027-01-04 12:00"))
    first, second = result.rows("orders")
    assert (first["held_up_by"], first["held_up_minutes"]) == ("closed hours", 960)
    held = [second[name] for name in ("held_up_by", "held_up_minutes", "held_up_behind")]
    assert (held, second["minutes_late"]) == (["mill", 1500, "A"], 1350)
    assert [row["utilisation"] for row in result.rows("machines")] == [1, round(60 / 630, 4)]
    dispatch = [row["activity"] for row in result.rows("dispatch") if row["machine"] == "mill"]
    assert dispatch == ["work", "pause", "work", "work"]
    assert [(s.job, s.machine) for s in result.plan if s.critical] == [("A", "mill"), ("B", "mill")]
