"""Each rule of a plant in a tiny shop: its optimum, and how it is explained when it hurts."""

import csv
import json

import pytest

import goap
from tests.support.files import ROOT, run

MONDAY = "2027-01-04 08:00"


def plant(*resources, start=None, objective="tardiness"):
    builder = goap.ShopBuilder(objective=objective, start=start)
    for name in resources:
        builder.resource(name)
    return builder


def one(builder, date, quantity=1):
    return builder.order("A", product="p", quantity=quantity, **date)


def two(builder, date, quantity=1, second="p"):
    """A counts for more, so B is the one that is late."""
    builder.order("A", product="p", quantity=quantity, weight=5, **date)
    return builder.order("B", product=second, quantity=quantity, **date)


def kiln(capacity=1, **options):
    builder = plant(**options).resource("kiln", capacity, batch_size=10)
    return builder.step("p", 1, ("kiln", 0), fixed=100, family="stone")


def set_up(date):
    """30 + 5 + 10 x 1."""
    return one(plant().step("p", 1, ("mill", 1), setup=30, fixed=5), date, 10)


def efficiency(date):
    """10 + 10 x 1 / 0.5: the set-up is no slower."""
    return one(
        plant().resource("mill", efficiency=0.5).step("p", 1, ("mill", 1), setup=10), date, 10
    )


def overtime(date):
    """Monday has 540 minutes, so the last 60 end on Tuesday at 09:00."""
    builder = plant(start=MONDAY).resource("mill", calendar="day").step("p", 1, ("mill", 600))
    builder.shift("day", "Mon-Fri", "08:00", "16:00").shift("day", "2027-01-04", "16:00", "17:00")
    return one(builder, date)


def thin_shift(date):
    """Two fitters are there only until noon, so the last 60 minutes end on Tuesday at 09:00."""
    builder = plant("bay", start=MONDAY).resource("fitter", 2, calendar="day")
    builder.shift("day", "daily", "08:00", "12:00")
    builder.shift("day", "daily", "12:00", "16:00", capacity=1)
    return one(builder.step("p", 1, ("bay", 300), crew={"fitter": 2}), date)


def someone_away(date):
    """B starts when the second fitter is back, at 50."""
    builder = plant().resource("bay", 2).resource("fitter", 2).downtime("fitter", 0, 50, amount=1)
    return two(builder.step("p", 1, ("bay", 100), crew="fitter"), date)


def group(date):
    """Only one welder is there, so the orders go one after the other."""
    builder = plant().resource("bay", 2).step("p", 1, ("bay", 100), crew="welder")
    builder.resource("worker 1", groups="welder").resource("worker 2", groups="welder")
    return two(builder.downtime("worker 2", 0, 500), date)


def running(date):
    """W's last 8 pieces keep the mill until 80, with no set-up. A then takes 5 + 10."""
    builder = plant().step("p", 1, ("mill", 10), setup=5).order("W", product="p", quantity=10)
    return one(builder.progress("W", 1, 2, status="running"), date)


def delivery(date):
    """The legs come after Monday's shift, so the 40 minutes begin on Tuesday at 08:00."""
    builder = plant(start=MONDAY).shift("day", "daily", "08:00", "16:00")
    builder.resource("bench", calendar="day").step("p", 1, ("bench", 10))
    builder.material("p", 1, "leg", uses=4).stock("leg", 10)
    return one(builder.stock("leg", 6, available="2027-01-04 17:00"), date, 4)


def delivery_after_a_queue(date):
    """The queue at the saw is the longer wait, but costs nothing: the hinge comes at 120."""
    builder = plant().step("p", 1, ("saw", 10)).step("p", 2, ("bench", 10))
    builder.order("W", [("saw", 100)]).pin("W", 1, start=0).material("p", 2, "hinge", uses=1)
    return one(builder.stock("hinge", 1, available=120), date)


def made_in_house(date):
    """The legs take 40, and the table 10."""
    builder = plant().step("p", 1, ("bench", 10)).step("leg", 1, ("lathe", 10))
    return one(builder.material("p", 1, "leg", uses=4).order("W", product="leg", quantity=4), date)


def families(date):
    """10, a changeover of 50, and 10."""
    builder = plant().step("p", 1, ("booth", 10), family="white")
    builder.step("q", 1, ("booth", 10), family="black").changeover("booth", "white", "black", 50)
    return two(builder.changeover("booth", "black", "white", 90), date, second="q")


def cleaning(date):
    """10, cleaning for 50, and 10."""
    return two(plant().step("p", 1, ("mixer", 10)).changeover("mixer", "p", "p", 50), date)


def transfer(date):
    """The last ten pieces leave the saw at 200, and take 10 more."""
    builder = plant().step("p", 1, ("saw", 2), transfer_quantity=10).step("p", 2, ("mill", 1))
    return one(builder, date, 100)


def batch_size(date):
    """Two loads of 6 need two cycles."""
    return two(kiln(), date, 6)


def batch_families(date):
    """There is room for both, but they are fired differently."""
    return two(kiln().step("q", 1, ("kiln", 0), fixed=100, family="china"), date, second="q")


def waiting_for_a_lot(date):
    """Waiting 20 for W costs less than making W wait for a whole cycle."""
    return one(kiln().order("W", product="p", release=20, deadline=120), date)


def longer_lot(date):
    """W must be in the first cycle, and makes it last 150."""
    builder = kiln().step("q", 1, ("kiln", 0), fixed=150, family="stone")
    return one(builder.order("W", product="q", deadline=150), date)


def maximum_wait(date):
    """The filler is busy until 300, and the mixer is down from 280, so it mixes at 400."""
    builder = (
        plant().step("p", 1, ("mixer", 10), max_wait=5, pausable=False).step("p", 2, ("filler", 10))
    )
    builder.order("W", [("filler", 300)]).pin("W", 1, start=0)
    return one(builder.downtime("mixer", 280, 400), date)


def lag(kind, **limits):
    def shop(date):
        """W runs from 100 to 130, and A takes 10."""
        builder = plant().order("W", [("saw", 30)], release=100).order("A", [("mill", 10)], **date)
        return builder.precedence("A", "W", kind=kind, **limits)

    return shop


def maximum_lag(date):
    """W cannot start before 100, so A cannot finish before 95."""
    builder = plant().order("W", [("saw", 30)], release=100).order("A", [("mill", 10)], **date)
    return builder.precedence("W", "A", max_lag=5)


def held(name, minutes=10):
    def shop(date):
        """B starts only when A's second step is over."""
        builder = plant("vat", "jig").step("p", 1, ("vat", minutes), holds=name, until_step=2)
        return two(builder.step("p", 2, (None, 10)), date)

    return shop


# The shop, a date, the least tardiness, why the order is late, and a rule that forbids the date.
CASES = {
    "set-up": (set_up, 20, 25, "its own steps take 45", "take at least 45 (step 1)"),
    "efficiency": (efficiency, 20, 10, "its own steps take 30", "take at least 30 (step 1)"),
    "overtime": (overtime, "2027-01-04", 540, "closed hours for 900", "the shifts of mill"),
    "thin shift": (thin_shift, "2027-01-04", 540, "by fitter for 1200", "the shifts of fitter"),
    "away": (someone_away, 100, 50, "by fitter for 50", "the downtime of fitter"),
    "group": (group, 100, 100, "by worker 1 for 100", "the downtime of worker 2"),
    "running": (running, 20, 75, "by mill for 80, most of all behind W", "W step 1 running"),
    "delivery": (
        *(delivery, "2027-01-04", 520),
        "waits for 6 of leg, due in on Monday 2027-01-04 17:00",
        "the stock of leg (10 at first, 6 due in at 2027-01-04 17:00)",
    ),
    "delivery and queue": (
        *(delivery_after_a_queue, 125, 5),
        "waits for 1 of hinge, due in at 120",
        "the stock of hinge",
    ),
    "in house": (made_in_house, 20, 30, "4 of leg, made by order W at 40", "more made by order W"),
    "families": (families, 20, 50, "by booth for 60", "the changeovers"),
    "cleaning": (cleaning, 20, 50, "by mixer for 60", "the changeovers"),
    "transfer": (transfer, 205, 5, "hands on 10 at a time", "transfer quantity of A step 1 (10)"),
    "batch size": (batch_size, 100, 100, "by kiln for 100", "the batch size of kiln (10)"),
    "batch families": (batch_families, 100, 100, "by kiln for 100", "only one family in a cycle"),
    "a later lot": (waiting_for_a_lot, 100, 20, "kiln for 20, most of all behind W", "(1 cycle)"),
    "a longer lot": (longer_lot, 100, 50, "kiln for 50, most of all behind W", "(1 cycle)"),
    "maximum wait": (
        maximum_wait,
        320,
        100,
        "a maximum wait or lag for 400",
        "the maximum wait after A step 1 (5)",
    ),
    "start-start": (lag("start-start", lag=5), 20, 95, "order for 105", "the start-start lag"),
    "finish-finish": (lag("finish-finish"), 20, 110, "order for 120", "the finish-finish lag"),
    "start-finish": (lag("start-finish"), 20, 80, "order for 90", "the start-finish lag"),
    "negative lag": (lag("finish-start", lag=-20), 20, 100, "order for 110", "(at least -20)"),
    "maximum lag": (maximum_lag, 20, 75, "or lag for 85, most of all behind W", "(at most 5)"),
    "held vat": (held("vat"), 30, 10, "by vat for 20", "holding vat until step 2"),
    "held jig": (held("jig"), 30, 10, "by jig for 20", "holding jig until step 2"),
    "held at once": (held("jig", 0), 10, 10, "by jig for 10", "holding jig until step 2"),
}


@pytest.mark.parametrize(("shop", "date", "cost", "why", "rule"), CASES.values(), ids=CASES)
def test_a_rule_makes_an_order_late_or_a_deadline_impossible_and_is_named(
    shop, date, cost, why, rule
):
    late = shop({"due": date}).build()
    result = goap.solve(late)
    assert (result.status, result.cost) == ("optimal", cost)
    [delay] = goap.explain(late, result.plan).delays
    assert why in delay
    impossible = goap.solve(shop({"deadline": date}).build())
    assert impossible.status == "unsolvable"
    assert rule in impossible.explanation


def test_a_delivery_that_came_in_good_time_is_not_blamed_for_a_queue_that_ran_into_the_night():
    builder = plant("saw", start=MONDAY).shift("day", "daily", "08:00", "16:00")
    builder.resource("booth", calendar="day").order("W", [("booth", 470)]).pin("W", 1, start=MONDAY)
    builder.order("A", [("saw", 10), ("booth", 30)], due="2027-01-04")
    builder.material("A", 1, "bar", uses=1).stock("bar", 1, available="2027-01-04 08:05")
    [delay] = goap.explain(builder.build()).delays
    assert "is 500 min late: held up by" in delay


def shortest(*resources, **options):
    return plant(*resources, objective="makespan", **options)


def transfer_and_night():
    """The first 8 pieces are done at 16:00, when the night's mill takes them up for 8 hours."""
    builder = (
        shortest(start=MONDAY).resource("saw", calendar="day").resource("mill", calendar="late")
    )
    builder.shift("day", "daily", "08:00", "16:00").shift("late", "daily", "16:00", "00:00")
    builder.step("p", 1, ("saw", 60), transfer_quantity=4).step("p", 2, ("mill", 60))
    return one(builder, {}, 8)


def transfer_and_batch():
    """The kiln waits for all 10 pieces: 10 + 100."""
    builder = shortest("saw").resource("kiln", batch_size=10)
    builder.step("p", 1, ("saw", 1), transfer_quantity=2).step("p", 2, ("kiln", 10))
    return one(builder, {}, 10)


def batch_and_changeover():
    """One changeover for two lots of china: 100 + 30 + 100."""
    builder = kiln(objective="makespan").step("q", 1, ("kiln", 0), fixed=100, family="china")
    builder.changeover("kiln", "stone", "china", 30).changeover("kiln", "china", "stone", 60)
    return two(builder.order("C", product="q"), {}, second="q")


def batch_and_crew():
    """One loader serves both lots."""
    builder = shortest("loader").resource("kiln", batch_size=10)
    return two(builder.step("p", 1, ("kiln", 0), fixed=100, crew="loader"), {})


def batch_and_capacity():
    """Each kiln takes one load of 6, and the third must wait."""
    return two(kiln(2, objective="makespan").order("C", product="p", quantity=6), {}, 6)


def batch_and_running_work():
    """There is room for B, but the cycle has begun."""
    return two(kiln(objective="makespan"), {}).progress("A", 1, 0, status="running")


def hold_and_changeover():
    """10 + 20 held, a changeover of 5, and 10 + 20 again."""
    builder = shortest().step("p", 1, ("vat", 10), holds="vat", until_step=2)
    return two(builder.step("p", 2, ("filler", 20)).changeover("vat", "p", "p", 5), {})


def hold_and_later_step():
    """The third step uses the vat that the first holds, with no cleaning: 3 x 10."""
    builder = shortest().step("p", 1, ("vat", 10), holds="vat", until_step=3)
    builder.step("p", 2, ("lab", 10)).step("p", 3, ("vat", 10))
    return one(builder.changeover("vat", "p", "p", 5), {})


def just_in_time():
    """Both are due at 100, and B is the cheaper to have ready 10 early."""
    builder = plant(objective="9 * tardiness + earliness").step("p", 1, ("mill", 10))
    builder.order("A", product="p", due=100, early_weight=3)
    return builder.order("B", product="p", due=100, early_weight=2)


def cancelled():
    """Only A's 10 minutes are left."""
    builder = shortest().order("A", [("mill", 10)], status="released")
    return builder.order("B", [("mill", 50)], status="cancelled")


OPTIMA = {
    transfer_and_night: 960,
    transfer_and_batch: 110,
    batch_and_changeover: 230,
    batch_and_crew: 100,
    batch_and_capacity: 200,
    batch_and_running_work: 200,
    hold_and_changeover: 65,
    hold_and_later_step: 30,
    just_in_time: 20,
    cancelled: 10,
}


@pytest.mark.parametrize("shop", OPTIMA)
def test_rules_combine_as_the_manual_says(shop):
    result = goap.solve(shop().build())
    assert (result.status, result.cost) == ("optimal", OPTIMA[shop])


@pytest.mark.parametrize(
    ("builder", "words"),
    [
        (kiln().step("p", 0, ("kiln", 1), transfer_quantity=2), "transfer_quantity"),
        (kiln().changeover("kiln", "p", "*", 5), "family"),
        (kiln().step("p", 0, (None, 1), holds="kiln", until_step=1), "batch"),
        (kiln().step("p", 0, (None, 1), crew="kiln"), "batch"),
        (
            plant("saw", "mill")
            .step("p", 1, ("saw", 1), holds="mill", until_step=2)
            .step("p", 2, ("mill", 1))
            .changeover("mill", "*", "*", 5),
            "changeovers",
        ),
    ],
)
def test_a_pair_that_cannot_combine_is_refused_by_name(builder, words):
    with pytest.raises(goap.InputError, match=words):
        one(builder, {}).build()


def test_the_example_plant_has_no_notes_and_an_order_that_waits_for_hinges():
    shop = goap.load(ROOT / "domains" / "furniture-plant")
    orders = {row["order"]: row for row in goap.solve(shop, "fast").rows("orders")}
    assert shop.notes == ()
    assert orders["SO-115"]["minutes_late"]
    assert "of hinge, due in on Thursday" in orders["SO-115"]["waits_for"]


@pytest.mark.slow
def test_each_rule_case_of_the_corpus(corpus):
    with (corpus / "plant-rules" / "expected.csv").open(newline="") as index:
        rows = list(csv.DictReader(index))
    assert rows
    for row in rows:
        process = run("plan", corpus / "plant-rules" / row["files"], "--json")
        answer, cost = json.loads(process.stdout), int(row["cost"]) if row["cost"] else None
        assert (answer["status"], answer["cost"]) == (row["status"], cost), row["rule"]
        assert process.returncode == (row["status"] == "unsolvable")
        assert all(word in answer["explanation"] for word in row["output_names"].split())
