"""Promises, comparisons and bottlenecks, by hand and against exhaustive search."""

import json
import pickle
from dataclasses import replace
from datetime import datetime
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import goap
from goap.api.sides import digest
from goap.core.frozen import FrozenDict
from goap.scheduling.solving.warm_starts import read_previous
from tests.support.exhaustive_schedules import better_schedule
from tests.support.files import ROOT, run
from tests.support.plant_claims import levels_of
from tests.support.random_plants import plant_writer

SEEDS = st.integers(0, 2**32)
FEWER = settings(max_examples=settings().max_examples // 2)
MACHINE_SHOP = ROOT / "domains" / "machine-shop"


def mill():
    shop = goap.ShopBuilder(objective="tardiness").step("pin", 10, ("mill", 1))
    return shop.order("A", [("mill", 10)], due=12).order("B", [("mill", 10)], due=18)


def with_jobs(shop, changes):
    jobs = {name: job._replace(**changes.get(name, {})) for name, job in shop.jobs.items()}
    return replace(shop, jobs=FrozenDict(jobs), objective=(FrozenDict({"tardiness": 1}),))


@FEWER
@given(SEEDS)
def test_a_promise_agrees_with_exhaustive_search(seed):
    writer, random = plant_writer(seed, 3), Random(seed)
    shop, product = writer.built, min(writer.steps, key=lambda p: (len(writer.steps[p]), seed % 3))
    first = goap.solve(shop, "fast", threads=1)
    assume(first)
    try:
        larger = writer.builder.order("new", product=product, quantity=2).build()
    except goap.InputError:
        assume(False)
    now, wanted = random.choice([None, random.randint(0, 5)]), random.randint(1, 9)
    times = {"by": writer.time(wanted), "now": None if now is None else writer.time(now)}
    answer = goap.promise(shop, product, 2, previous=first, threads=1, time_limit=60, **times)
    assert {answer.status, answer.wanted_status} <= {"optimal", "unsolvable"}
    assert "not valid" not in answer.explanation
    if answer.plan:
        assert goap.verify(answer.shop, answer.plan.rows()).valid

    previous = read_previous(shop, first.plan, now)
    larger, old = previous.situate(larger), previous.start_for(shop).checked.finishes
    limits = {n: max(job.due, old[n]) for n, job in shop.jobs.items() if job.due is not None}
    harmless = {name: {"weight": 0} for name in shop.jobs} | {"new": {"due": 0}}
    for name, limit in limits.items():
        harmless[name]["deadline"] = min(limit, shop.jobs[name].deadline or limit)
    rushed = {name: {"due": limit} for name, limit in limits.items()} | {
        "new": {"deadline": wanted}
    }
    earliest = answer.earliest
    if isinstance(earliest, datetime):
        earliest = int(shop.clock.elapsed(earliest).total_seconds() // 60)
    for jobs, cost in (harmless, earliest), (rushed, answer.added_tardiness):
        levels = None if cost is None else [cost] * (1 if now is None else 2)
        assert better_schedule(with_jobs(larger, jobs), levels) is None


def test_a_promise_and_the_price_of_an_earlier_date():
    shop = mill().build()
    in_a_gap = goap.promise(shop, "pin", 5)
    assert (in_a_gap.status, in_a_gap.earliest, in_a_gap.rows()) == ("optimal", 25, [])
    assert in_a_gap
    assert "no other step moves" in in_a_gap.explanation

    rushed = goap.promise(shop, "pin", 5, by=15)
    assert (rushed.earliest, rushed.wanted_status, rushed.added_tardiness) == (25, "optimal", 5)
    assert [(r["order"], r["minutes_late"], r["added_minutes_late"]) for r in rushed.rows()] == [
        ("B", 7, 5)
    ]
    assert not rushed
    assert goap.promise(shop, "pin", 5, by=4).wanted_status == "unsolvable"


def test_a_second_promise_keeps_the_first():
    shop = mill().order("C", [("mill", 5)]).build()
    first = goap.promise(shop, "pin", 5)
    assert (first.earliest, [row["order"] for row in first.rows()]) == (25, ["C"])
    entered = mill().order("C", [("mill", 5)]).order("new", product="pin", quantity=5, due=25)
    assert digest(first.shop) == digest(entered.build())
    second = goap.promise(pickle.loads(pickle.dumps(first.shop)), "pin", 2, previous=first.plan)
    assert (second.order, second.earliest) == ("new 2", 27)


def test_nothing_moves_if_a_gap_keeps_the_wanted_date():
    answer = goap.promise(mill().order("C", [("mill", 5)]).build(), "pin", 5, by=30)
    assert (answer.earliest, answer.rows(), answer.plan[-1].end) == (25, [], 30)


def test_a_promise_waits_for_materials_that_only_the_new_order_uses():
    shop = mill().material("pin", 10, "bar", uses=2).stock("bar", 10, available=40).build()
    assert goap.promise(shop, "pin", 5).earliest == 45
    short = goap.promise(shop, "pin", 6)
    assert (short.status, short.plan) == ("unsolvable", None)
    assert "order new cannot be made: bar is 2 short" in short.explanation


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"product": "pins"}, "the new order's product: .*did you mean 'pin'"),
        ({"quantity": 0}, "more than 0"),
        ({"order": "a"}, "has an order 'a' already"),
        ({"by": "soon"}, "by: .*not a number"),
        ({"now": 3}, "needs the `previous`"),
    ],
)
def test_a_bad_enquiry_is_refused(arguments, words):
    with pytest.raises(goap.InputError, match=words):
        goap.promise(mill().build(), **{"product": "pin"} | arguments)


@FEWER
@given(SEEDS)
def test_comparisons_and_bottlenecks_agree_with_exhaustive_search(seed):
    shop = plant_writer(seed, 3).built
    answer = goap.bottlenecks(shop, threads=1, time_limit=60)
    assert answer.status in ("optimal", "unsolvable")
    for row in [row for row in answer.rows() if row["change"] == "one more unit"][:1]:
        resource = shop.resources[row["name"]]
        assume(not resource.downtime and not any(s.capacity for s in resource.shifts or ()))
        more = {"resources": [{"resource": row["name"], "capacity": resource.capacity + 1}]}
        both = goap.compare({"base": shop, "more": more}, threads=1, time_limit=60)
        assert (both.status, both.rows()[1]["gain"]) == ("optimal", row["gain"])
        for name, result in both.results.items():
            assert better_schedule(both.shops[name], levels_of(both.shops[name], result)) is None


def test_scenarios_may_be_shops_or_rows():
    answer = goap.compare(
        {
            "today": mill().build(),
            "two": {"resources": [{"resource": "MILL", "capacity": 2}]},
            "cancelled": {"orders": [{"order": "A", "status": "cancelled"}]},
            "rush": mill().order("C", product="pin", deadline=1).build(),
            "hopeless": {"orders": [{"order": "B", "deadline": 5}]},
        }
    )
    assert [row["gain"] for row in answer.rows()] == [None, 2, 2, -1, None]
    assert answer.status == "unsolvable"
    assert "the deadline of B" in answer.explanation
    changes = {(row["scenario"], row["order"]): row["change"] for row in answer.rows("orders")}
    assert changes == {
        ("two", "B"): "earlier",
        ("cancelled", "A"): "removed",
        ("cancelled", "B"): "earlier",
        ("rush", "C"): "new",
        ("rush", "A"): "later",
        ("rush", "B"): "later",
    }


def test_a_scenario_that_changes_nothing_gains_nothing_from_a_search_cut_short():
    spare = {"resources": [{"resource": "spare"}]}
    answer = goap.compare({"base": MACHINE_SHOP, "spare": spare}, time_limit=0.6)
    assert (answer.rows()[1]["gain"], answer.rows("orders")) == (0, [])


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"shift": []}, "in the scenario x: unknown table 'shift'"),
        ({"downtime": [{"resource": "mil", "from": 0, "to": 1}]}, "x: downtime row 1 .*'mill'"),
        (goap.ShopBuilder(start="2027-01-04").order("A", [("m", 1)]).build(), "differ in `start`"),
    ],
)
def test_a_bad_scenario_is_named(other, words):
    with pytest.raises(goap.InputError, match=words):
        goap.compare({"base": mill().build(), "x": other})


def test_the_bottleneck_may_be_a_material_or_a_lack_of_hours():
    short = mill().material("A", 1, "bar", uses=1).stock("bar", 1, available=30)
    answer = goap.bottlenecks(short.build())
    assert (answer.status, answer.bottleneck, answer.cost) == ("optimal", "bar", 28)
    assert [row["gain"] for row in answer.rows()] == [26, 26, 0]

    shop = goap.ShopBuilder(start="2027-01-04 08:00").order("A", [("mill", 600)])
    shop.resource("mill", calendar="day").shift("day", "Mon-Fri", "08:00", "16:00")
    best = goap.bottlenecks(shop.build()).rows()[0]
    assert (best["change"], best["gain"]) == ("one more shift each working day", 16 * 60)


def test_answers_show_in_a_notebook_with_names_as_text():
    shop = goap.ShopBuilder().order("A", [("<b>", 3)]).order("B", [("<b>", 3)]).build()
    for answer in goap.promise(shop, "A"), goap.bottlenecks(shop):
        assert "&lt;b&gt;" in answer._repr_html_()
    assert "shop 2" in goap.compare([shop, shop])._repr_html_()


def test_the_commands(tmp_path):
    shop, more, saved = tmp_path / "shop.yaml", tmp_path / "more.yaml", tmp_path / "plan.csv"
    shop.write_text(
        "orders: [{order: A, product: p, quantity: 4, due: 4}]\n"
        "routings: [{product: p, step: 1, machine: mill, minutes_per_unit: 1}]\n"
    )
    more.write_text("orders: [{order: new, product: p, quantity: 2}]")
    promised = run("promise", shop, "--product", "p", "--quantity", "2", "-o", saved, "--json")
    assert (promised.returncode, json.loads(promised.stdout)["earliest"]) == (0, 6)
    assert goap.verify(goap.compare([shop, more]).shops["more"], saved).valid
    refused = run("promise", shop, "--product", "q", "--json")
    assert refused.returncode == 2
    assert json.loads(refused.stdout).keys() - {"place"} == json.loads(promised.stdout).keys()
    assert run("promise", shop, "--product", "p", "--by", "0").returncode == 1
    assert "optimal: shop costs 4; more costs 2 more" in run("compare", shop, more).stdout
    assert json.loads(run("bottlenecks", shop, "--json").stdout)["bottleneck"] is None
