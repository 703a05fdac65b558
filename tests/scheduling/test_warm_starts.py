"""Solving from a previous schedule, and around the rows that are marked in it."""

import json
from random import Random

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap.scheduling.formats.schedules import read_slots, with_marks
from tests.support.exhaustive_schedules import better_schedule
from tests.support.files import ROLLOUT, ROOT, run
from tests.support.plant_claims import levels_of
from tests.support.random_plants import plant_writer

SEEDS = st.integers(0, 2**32)
FEWER = settings(max_examples=settings().max_examples // 2)


def mill():
    shop = goap.ShopBuilder(objective="flow_time")
    return shop.order("A", [{"mill": 10, "lathe": 30}]).order("B", [("mill", 2)])


def edited(result, order, **cells):
    return [row | cells if row["order"] == order else row for row in result.rows()]


def places(result):
    return {row["order"]: (row["machine"], row["start"], row["pinned"]) for row in result.rows()}


@FEWER
@given(SEEDS)
def test_the_result_is_never_worse_and_its_claims_hold(seed):
    shop = plant_writer(seed).built
    best = goap.solve(shop, threads=1)
    for previous in filter(None, [best, goap.solve(shop, "fast", threads=1)]):
        for limit in {"time_limit": 0}, {"max_expansions": 0}, {"mode": "fast"}, {}:
            result = goap.solve(shop, previous=previous.rows(), threads=1, **limit)
            assert levels_of(shop, result) <= levels_of(shop, previous)
            assert "not valid" not in result.explanation
            assert result.lower_bound <= best.cost
            assert result.status == "feasible" or levels_of(shop, result) == levels_of(shop, best)
        assert result.status == "optimal"


@FEWER
@given(SEEDS)
def test_a_repaired_schedule_keeps_its_past(seed):
    writer = plant_writer(seed)
    if first := goap.solve(writer.built, "fast", threads=1):
        repaired = goap.reschedule(writer.built, first, writer.time(seed % 7), threads=1)
        for limit in 0, 10:
            result = goap.solve(writer.built, previous=repaired, threads=1, time_limit=limit)
            verdict = goap.verify(writer.built, result.rows())
            assert verdict.cost == result.cost <= goap.verify(writer.built, repaired).cost
            begun = [
                {(s.job, s.step, s.start) for s in r.plan if s.status} for r in (repaired, result)
            ]
            assert begun[0] == begun[1]
        assert result.status == "optimal"


@FEWER
@given(SEEDS)
def test_solving_around_a_moved_step_agrees_with_exhaustive_search(seed):
    writer, random = plant_writer(seed), Random(seed)
    if rows := goap.solve(writer.built, "fast", threads=1).rows():
        random.choice(rows).update(pinned="x", start=writer.time(random.randint(0, 8)))
        result = goap.solve(writer.built, previous=rows, threads=1)
        pinned = with_marks(writer.built, read_slots(writer.built, rows))
        assert result.status in ("optimal", "unsolvable")
        assert better_schedule(pinned, levels_of(pinned, result)) is None


def test_a_good_schedule_of_a_larger_shop_is_kept():
    shop = goap.load(ROOT / "domains" / "machine-shop")
    good = goap.solve(shop, threads=1, max_expansions=5000)
    assert goap.solve(shop, threads=1, max_expansions=0).cost > good.cost
    again = goap.solve(shop, previous=good, threads=1, max_expansions=0)
    assert again.cost <= good.cost
    assert f"the previous schedule costs {good.cost}" in again.explanation


def test_a_schedule_that_is_no_longer_valid_is_said_to_be_so():
    before = goap.solve(mill().build())
    result = goap.solve(mill().downtime("mill", 0, 5).build(), previous=before)
    assert (result.status, result.cost) == ("optimal", 24)
    assert "the previous schedule is not valid (B step 1 starts at 0, when" in result.explanation


@pytest.mark.parametrize("now", [None, 0])
def test_marks_hold_and_survive(now):
    def again(previous):
        if now is None:
            return goap.solve(shop, previous=previous)
        return goap.reschedule(shop, previous, now, move_cost=0)

    shop = mill().build()
    result = again(edited(goap.solve(shop), "A", machine="lathe", start=1, pinned="X"))
    assert places(result) == {"A": ("lathe", 1, True), "B": ("mill", 0, False)}
    assert places(again(result)) == places(result)
    assert places(again(edited(result, "A", pinned=None)))["A"] == ("mill", 2, False)

    collision = again([row | {"pinned": "yes", "start": 1} for row in goap.solve(shop).rows()])
    assert collision.status == "unsolvable"
    assert "the pin of A step 1 and the pin of B step 1" in collision.explanation


def test_the_shops_own_pins_show_and_win(caplog):
    shop = mill().pin("B", 1, start=4).build()
    first = goap.solve(shop)
    assert places(first)["B"] == ("mill", 4, True)
    assert places(goap.solve(shop, previous=edited(first, "B", start=0))) == places(first)
    assert "the shop pins these elsewhere, so their marks are not used: 'B step 1'" in caplog.text


def test_bad_marks_name_their_row(caplog):
    shop = mill().build()
    first = goap.solve(shop)
    with pytest.raises(goap.InputError, match=r"row 1 \(B\), machine: .* it may use mill"):
        goap.solve(shop, previous=edited(first, "B", machine="lathe", pinned="x"))
    assert goap.verify(shop, edited(first, "B", pinned="maybe")).valid
    assert "schedule row 1 (B), pinned: 'maybe' is not true or false" in caplog.text


def test_only_a_shop_takes_a_previous_schedule():
    with pytest.raises(goap.InputError, match="only a shop"):
        goap.solve(goap.load(ROLLOUT), previous=[])
    with pytest.raises(goap.InputError, match="none of this shop's steps"):
        goap.solve(mill().build(), previous=[{"order": "Z", "step": 1, "start": 0}])


def test_the_command_solves_around_a_marked_workbook(tmp_path):
    shop, saved, again = ROOT / "domains" / "machine-shop", tmp_path / "a.xlsx", tmp_path / "b.csv"
    loaded = goap.load(shop)
    first = goap.solve(loaded, "fast")
    goap.save_plan(loaded, first, saved)
    book = openpyxl.load_workbook(saved)
    sheet = book["schedule"]
    sheet.cell(sheet.max_row, [cell.value for cell in sheet[1]].index("pinned") + 1, "x")
    book.save(saved)
    process = run(
        "plan", shop, "--previous", saved, "--max-expansions", "2000", "-o", again, "--json"
    )
    answer = json.loads(process.stdout)
    assert answer["cost"] < first.cost
    (step,) = (step for step in answer["steps"] if step["pinned"])
    assert step["start"] == first.plan[-1].start.isoformat()
    assert sum(row["pinned"] for row in goap.solve(loaded, "fast", previous=again).rows()) == 1
