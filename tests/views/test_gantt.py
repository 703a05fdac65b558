"""The chart in a real browser."""

import shutil
import subprocess

import pytest

import goap
from tests.conftest import missing
from tests.support.browser import HOSTILE, print_to_pdf, seen_in

PROBE = """<script>
const box = (query) => [...document.querySelectorAll(query)].map(e => e.getBoundingClientRect());
const track = box(".axis .track")[0], seen = {};
for (const kind of ["work", "down", "changeover", "pause", "critical", "due", "late"])
  seen[kind] = box("#chart ." + kind)
    .map(b => [b.left, b.right].map(x => (x - track.left) / track.width));
document.querySelector("#chart .work").click();
seen.picked = document.querySelectorAll(".work.picked").length;
seen.names = [...document.querySelectorAll(".name span")].map(e => e.textContent);
seen.images = document.images.length;
document.body.dataset.seen = JSON.stringify(seen);
</script>"""


def test_the_browser_draws_each_thing_at_its_time(tmp_path):
    builder = goap.ShopBuilder().resource("mill", set_up_for="old").downtime("mill", 40, 60)
    shop = builder.changeover("mill", "*", "*", 10).order(HOSTILE, [("mill", 69)], due=80).build()
    page = tmp_path / "chart.html"
    goap.save_plan(shop, goap.solve(shop).plan, page)
    seen = seen_in(page, PROBE)

    def spans(kind):
        return [pytest.approx([100 * x for x in span], abs=0.5) for span in seen[kind]]

    assert spans("changeover") == [[0, 10]]
    assert seen["critical"] == seen["work"]
    assert spans("work") == [[10, 40], [60, 99]]
    assert (spans("down"), spans("late")) == ([[40, 60]], [[80, 99]])
    assert 100 * sum(seen["due"][0]) / 2 == pytest.approx(80, abs=0.5)
    assert (seen["names"], seen["images"], seen["picked"]) == (["mill", "mill", HOSTILE], 0, 2)


BOXES = """<script>
const boxes = query => [...document.querySelectorAll(query)].map(box => ({
  row: box.closest(".row").querySelector(".name span").textContent,
  span: [start(box), end(box)].map(at => Math.round(at * data.end / 100)),
  top: box.offsetTop,
  share: box.offsetHeight / box.parentElement.offsetHeight,
  text: box.textContent,
}));
const texts = query => [...document.querySelectorAll(query)].map(part => part.textContent);
const cells = query => [...document.querySelectorAll(query)]
  .map(row => [...row.cells].map(cell => cell.textContent.trim()));
const find = text => {
  one("#find").value = text;
  one("#find").dispatchEvent(new Event("input"));
  return [every(".work.picked").length, every("#path line").length, one("#found").value];
};
document.body.dataset.seen = JSON.stringify(%s);
</script>"""
PLANT = """
start: 2027-01-04 06:00
objective: tardiness
orders:
  - {order: SO-1, product: tile, quantity: 4}
  - {order: SO-2, product: tile, quantity: 5, due: 2027-01-04 06:30}
  - {order: SO-3, product: cider, quantity: 10, due: 2027-01-04 07:00}
  - {order: SO-4, product: pin, quantity: 100, due: 2027-01-08}
routings:
  - {product: tile, step: 10, machine: kiln, fixed_minutes: 60}
  - {product: cider, step: 10, machine: vat, fixed_minutes: 60, holds: vat, until_step: 20}
  - {product: cider, step: 20, machine: filler, fixed_minutes: 30, crew: fitter}
  - {product: pin, step: 10, machine: mill, minutes_per_unit: 40}
resources:
  - {resource: kiln, batch_size: 10}
  - vat
  - filler
  - mill
  - {resource: fitter, capacity: 4, calendar: fitters}
shifts:
  - {calendar: fitters, days: daily, from: "06:00", to: "14:00"}
  - {calendar: fitters, days: daily, from: "14:00", to: "22:00", capacity: 1}
downtime:
  - {resource: fitter, from: 2027-01-04 10:00, to: 2027-01-04 11:00, amount: 2}
progress:
  - {order: SO-4, step: 10, quantity_done: 70, status: running}
materials:
  - {product: cider, step: 20, item: bottle, uses: 1}
stock:
  - {item: bottle, quantity: 4}
  - {item: bottle, quantity: 8, available: 2027-01-04 09:00}
"""


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    (folder / "plant.yaml").write_text(PLANT)
    shop = goap.load(folder / "plant.yaml")
    rows = [("SO-1", 10, "kiln", "06"), ("SO-2", 10, "kiln", "06"), ("SO-3", 10, "vat", "06")]
    rows += [("SO-3", 20, "filler", "09"), ("SO-4", 10, "mill", "06")]
    schedule = [
        {"order": order, "step": step, "machine": machine, "start": f"2027-01-04 {hour}:00"}
        for order, step, machine, hour in rows
    ]
    goap.save_plan(shop, schedule, folder / "plant.html")
    kinds = "work", "cycle", "held", "running", "closed", "down", "level", "load"
    probe = ", ".join(f'{kind}: boxes("#chart .{kind}")' for kind in kinds)
    probe += ', late: cells("#late tbody tr"), orders: texts("#orders .name span")'
    probe += ', mill: cells("[data-machine=mill] tbody tr")'
    probe += ', days: texts("[data-machine=mill] th[colspan]")'
    probe += ', found: ["so-3", "tile", "nothing"].map(find)'
    return seen_in(folder / "plant.html", BOXES % f"{{{probe}}}")


def places(boxes):
    return [(box["row"], *box["span"]) for box in boxes]


def test_cycles_holds_and_running_steps_are_drawn(plant):
    first, second = (box for box in plant["work"] if box["row"] == "kiln")
    assert first["top"] != second["top"]
    assert {first["text"], second["text"]} == {"tileSO-1", "tileSO-2"}
    assert places(plant["cycle"]) == [("kiln", 0, 60)]
    assert places(plant["held"]) == [("vat", 0, 210)]
    assert places(plant["running"]) == [("mill", 0, 1200)]


def test_a_thin_shift_a_night_and_an_absence_differ(plant):
    thin, night, *_ = plant["closed"]
    assert places([thin, night]) == [("fitter", 480, 960), ("fitter", 960, 1213)]
    assert places(plant["down"]) == [("fitter", 240, 300)]
    assert [box["share"] for box in (thin, night, *plant["down"])] == [0.75, 1, 0.5]


def test_load_and_stock_are_shown_over_time(plant):
    assert [(box["span"][0], box["text"]) for box in plant["level"]] == [(0, "4"), (180, "2")]
    load = {(box["row"], box["span"][0]): box["text"] for box in plant["load"]}
    assert (load["kiln", 0], load["vat", 180], load["fitter", 180]) == ("100%", "50%", "12%")
    assert ("kiln", 60) not in load


def test_late_orders_come_first_with_their_cause(plant):
    assert plant["orders"] == ["SO-3", "SO-2", "SO-1", "SO-4"]
    assert [(row[0], row[4]) for row in plant["late"]] == [
        ("SO-3", "2 h 30 min"),
        ("SO-2", "30 min"),
    ]
    assert "waits for 6 of bottle" in plant["late"][0][5]


def test_an_order_is_found_and_its_path_lit(plant):
    order, product, nothing = plant["found"]
    assert (order[:2], order[2][:14]) == ([2, 1], "SO-3: finishes")
    assert (product, nothing) == ([2, 0, "2 orders"], [0, 0, "No such order"])


def test_work_past_midnight_is_on_the_list_of_both_days(plant):
    assert [day.split()[1] for day in plant["days"]] == ["Monday", "Tuesday"]
    assert [row[:8] for row in plant["mill"]] == [
        [*hours, "SO-4", "10", "pin", "30", "", "2027-01-08"]
        for hours in (("06:00", "24:00"), ("00:00", "02:00"))
    ]


def test_a_repair_shows_where_each_step_was(tmp_path):
    def shop():
        return goap.ShopBuilder().order("A", [("saw", 10), ("mill", 20)])

    before = goap.solve(shop().build(), threads=1)
    broken = shop().downtime("mill", 5, 30).build()
    goap.save_plan(broken, goap.reschedule(broken, before, 5, threads=1).plan, tmp_path / "a.html")
    probe = '[boxes("#chart .previous"), boxes("#chart .work")]'
    previous, work = seen_in(tmp_path / "a.html", BOXES % probe)
    assert (places(previous), places(work)[-1]) == ([("mill", 10, 30)], ("mill", 30, 50))


def test_dispatch_lists_print_on_whole_pages(tmp_path):
    if not shutil.which("pdftotext"):
        missing("install poppler-utils to run this test")
    builder = goap.ShopBuilder(start="2027-01-04 06:00")
    orders = [f"SO-{number}" for number in range(100, 160)]
    own = {f"field {letter}": f"value-{letter}" for letter in "abcdefghijklmnopqrst"}
    own["remark"] = "x" * 300
    row = {"product": "pin", "quantity": 1, "due": "2027-02-01"}
    builder.table("orders", [{"order": o, **row, **(own if o == "SO-100" else {})} for o in orders])
    shop = builder.step("pin", 1, ("saw", 5)).step("pin", 2, ("mill", 5)).build()
    goap.save_plan(shop, goap.solve(shop, "fast", threads=1).plan, tmp_path / "a.html")
    command = ["pdftotext", "-layout", print_to_pdf(tmp_path / "a.html"), "-"]
    chart, *pages = subprocess.check_output(command, text=True).split("\f")[:-1]
    assert "Resources" in chart
    listed = {"saw": [], "mill": []}
    for page in pages:
        (machine,) = (name for name in listed if name in page)
        assert "Monday 4 January 2027" in page
        assert "quantity" in page
        assert "done" in page
        listed[machine] += [line.split()[2] for line in page.splitlines() if "2027-02-01" in line]
    assert len(pages) > 2
    assert "".join(pages).count("x") == 2 * 300
    assert sorted(listed["saw"]) == sorted(listed["mill"]) == orders
