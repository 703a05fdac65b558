"""What rescheduling takes to have happened in a plant."""

import pytest

import goap


def repaired(before, after, now, **options):
    shop = after.build()
    result = goap.reschedule(shop, goap.solve(before.build()), now, **options)
    assert goap.verify(shop, result).valid
    return {f"{r['order']}{r['step']}": (r["start"], r["end"], r["status"]) for r in result.rows()}


def delivered(time):
    builder = goap.ShopBuilder().order("A", [("saw", 10), ("mill", 10)])
    return builder.material("A", 1, "bar", uses=1).stock("bar", 1, available=time)


@pytest.mark.parametrize("now", [15, 25, 60])
def test_no_step_has_begun_without_its_late_delivery(now):
    steps = repaired(delivered(20), delivered(100), now)
    assert steps == {"A1": (100, 110, None), "A2": (110, 120, None)}


def test_work_that_is_reported_to_have_begun_without_its_material_is_named():
    actuals = [{"order": "A", "step": 1, "status": "running"}]
    earlier = goap.solve(delivered(20).build())
    result = goap.reschedule(delivered(100).build(), earlier, 25, actuals=actuals)
    assert "0 at first, 1 used by work that has begun, 1 due in at 100" in result.explanation


def pins():
    builder = goap.ShopBuilder().step("pin", 1, ("saw", 1), transfer_quantity=10)
    builder.step("pin", 2, ("mill", 1)).step("pin", 3, ("pack", 0), fixed=5)
    return builder.order("A", product="pin", quantity=100)


@pytest.mark.parametrize(
    ("now", "status"), [(35, "running"), (120, "running"), (155, "running"), (160, "done")]
)
def test_a_breakdown_in_a_transfer_slows_the_next_step_whenever_it_is_reported(now, status):
    steps = repaired(pins(), pins().downtime("saw", 35, 85), now)
    assert (steps["A2"], steps["A3"]) == ((10, 160, status), (160, 165, None))


def test_a_step_has_not_begun_if_its_first_transfer_lot_never_came():
    assert repaired(pins(), pins().downtime("saw", 5, 55), 20)["A2"] == (60, 160, None)


@pytest.mark.parametrize("now", [15, 35])
def test_a_breakdown_within_a_hold_keeps_the_vat_taken(now):
    def cider():
        builder = goap.ShopBuilder().step("p", 1, ("vat", 10), holds="vat", until_step=2)
        builder.step("p", 2, ("bottler", 10)).order("A", product="p")
        return builder.order("B", product="p", release=1)

    assert repaired(cider(), cider().downtime("bottler", 15, 65), now)["B1"] == (70, 80, None)


def tiles():
    builder = goap.ShopBuilder().resource("kiln", batch_size=2).step("p", 1, ("kiln", 0), fixed=100)
    builder.order("A", product="p").order("B", product="p")
    return builder.order("C", product="p", release=10)


def test_a_breakdown_in_a_cycle_holds_up_all_its_lots():
    steps = repaired(tiles(), tiles().downtime("kiln", 50, 80), 60)
    assert steps == {"A1": (0, 130, "running"), "B1": (0, 130, "running"), "C1": (130, 230, None)}


@pytest.mark.parametrize(
    ("now", "actual", "expected"),
    [
        (105, {"status": "running", "remaining_minutes": 30}, (0, 135, "running")),
        (90, {"status": "done", "end": 85}, (0, 85, "done")),
        (50, {"status": "running", "start": 20}, (20, 120, "running")),
    ],
)
def test_what_is_reported_of_one_lot_goes_for_its_cycle(now, actual, expected):
    steps = repaired(tiles(), tiles(), now, actuals=[{"order": "A", "step": 1} | actual])
    assert steps["A1"] == steps["B1"] == expected


def test_a_maximum_wait_that_a_breakdown_has_spoilt_is_named_and_the_step_can_be_redone():
    def jam():
        builder = goap.ShopBuilder().step("p", 1, ("mixer", 10), max_wait=5)
        return builder.step("p", 2, ("filler", 10)).order("A", product="p")

    broken = jam().downtime("filler", 5, 50)
    result = goap.reschedule(broken.build(), goap.solve(jam().build()), 12)
    assert "the maximum wait after A step 1" in result.explanation
    again = [{"order": "A", "step": 1, "status": "waiting"}]
    assert repaired(jam(), broken, 12, actuals=again)["A2"] == (50, 60, None)


def test_next_weeks_progress_overrules_last_weeks_schedule():
    def export(start):
        builder = goap.ShopBuilder(start=start).step("p", 1, ("saw", 1), setup=30)
        builder.step("p", 2, ("mill", 2), setup=30)
        return builder.order("A", product="p", quantity=100)

    now = "2027-01-11 08:00"
    newer = export(now).progress("A", 2, 70, status="running")
    [(name, (start, end, _))] = repaired(export("2027-01-04 08:00"), newer, now).items()
    assert (name, f"{start:%d %H:%M}", f"{end:%d %H:%M}") == ("A2", "11 08:00", "11 09:00")


def test_a_running_hold_is_named_when_it_makes_the_rest_impossible():
    builder = goap.ShopBuilder().resource("jig").resource("saw").resource("mill")
    builder.step("a", 1, ("saw", 4), holds="jig", until_step=2).step("a", 2, ("mill", 4))
    plan = goap.solve(builder.order("a").build()).plan
    builder.step("b", 1, ("jig", 2)).order("b", deadline=6)
    result = goap.reschedule(builder.build(), plan, now=2)
    assert result.status == "unsolvable"
    assert "holding jig" in result.explanation
