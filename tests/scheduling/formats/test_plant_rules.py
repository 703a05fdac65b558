"""The plant rules read alike from every source, and a fault in one names its table and row."""

import csv
import json

import openpyxl
import pytest
import yaml

import goap
from tests.support.files import DATA

STORED = DATA / "formats" / "version-2"
SAMPLE = yaml.load((STORED / "shop.yaml").read_text(), yaml.BaseLoader)
SETTINGS = [{"setting": k, "value": v} for k, v in SAMPLE.items() if isinstance(v, str)]
TABLES = {k: v for k, v in SAMPLE.items() if isinstance(v, list)} | {"settings": SETTINGS}


def grid(rows):
    header = list(dict.fromkeys(column for row in rows for column in row))
    return [header, *([row.get(column) for column in header] for row in rows)]


def as_folder(tables, folder):
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(grid(rows))
    return goap.load(folder)


def as_workbook(tables, folder):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        for row in grid(rows):
            sheet.append(
                [yaml.safe_load(c) if c and c[0].isdigit() and ":" not in c else c for c in row]
            )
    book.save(folder / "shop.xlsx")
    return goap.load(folder / "shop.xlsx")


def as_json(tables, folder):
    (folder / "shop.json").write_text(json.dumps(tables))
    return goap.load(folder / "shop.json")


def by_the_builder(tables, folder):
    shop = goap.ShopBuilder("every rule", start="2027-01-04 06:00", objective=SAMPLE["objective"])
    shop.order("A", product="pin", quantity=20, due="2027-01-04 09:00", early_weight=2)
    shop.order("B", product="tile", quantity=4, due="2027-01-04 08:00")
    shop.order("C", product="cider", due="2027-01-04 07:00")
    shop.order("D", product="pin", status="cancelled")
    shop.step("pin", 10, ("saw", 2), setup=10, transfer_quantity=5)
    shop.step("pin", 20, ("mills", 4), crew="fitter", family="steel")
    shop.step("tile", 10, ("kiln", 0), fixed=150, load_per_unit=2)
    shop.step("cider", 10, ("vat", 0), fixed=60, holds="vat", until_step=20, max_wait=30)
    shop.step("cider", 20, ("saw", 0), fixed=10)
    shop.resource("saw", efficiency=0.8).resource("mill 1", groups=["mills"], efficiency="125%")
    shop.resource("mill 2", groups="mills", set_up_for="tile").resource("kiln", batch_size=10)
    shop.resource("vat").resource("fitter", 3, calendar="days")
    shop.shift("days", "Mon-Fri", "06:00", "14:00")
    shop.shift("days", "2027-01-09", "08:00", "12:00", capacity=2)
    shop.downtime("fitter", "2027-01-05", "2027-01-05", amount=1)
    shop.changeover("mills", "*", "steel", 15)
    shop.precedence("C", "B", kind="start-start", lag=-10, max_lag=45)
    shop.progress("A", 10, 4, machine="saw", status="running")
    shop.material("tile", 10, "clay", uses=1.5).material("pin", 10, "clay", yields=0.125)
    return shop.stock("clay", 4).stock("clay", 10, available="2027-01-04 10:00").build()


@pytest.mark.parametrize("load", [as_folder, as_workbook, as_json, by_the_builder])
def test_every_source_gives_the_same_shop(load, tmp_path):
    assert load(TABLES, tmp_path) == goap.load(STORED / "shop.yaml")


@pytest.mark.parametrize("name", ["schedule.json", "schedule.csv"])
def test_a_shop_and_its_schedule_in_version_2_keep_their_meaning(name):
    """The clay for B is there once A is sawn, after 40 minutes. B is then 70 late, and C 40."""
    shop = goap.load(STORED / "shop.yaml")
    verdict = goap.verify(shop, goap.load_plan(STORED / name))
    assert (verdict.cost, bool(verdict.problem_changed)) == (70 + 40, False)
    assert goap.solve(shop).cost == 70 + 40


def edited(edits):
    """Each edit is `table row column=value, ...`, by the rows of a sheet. A new row is added."""
    tables = {name: [dict(row) for row in rows] for name, rows in TABLES.items()}
    for edit in edits.split("; "):
        table, number, cells = edit.split(" ", 2)
        if int(number) - 2 == len(tables[table]):
            tables[table].append({})
        tables[table][int(number) - 2] |= (cell.split("=") for cell in cells.split(", "))
    return tables


PIN_30 = "routings 7 product=pin, step=30, minutes_per_unit=1, machine="
CIDER = "routings 7 product=cider, fixed_minutes=5, step="
FAULTS = [
    ("routings 2 setup_minutes=-1", "routings 2 setup_minutes", "is negative"),
    ("routings 4 fixed_minutes=", "routings 4 minutes_per_unit", "is empty"),
    ("routings 4 fixed_minutes=long", "routings 4 fixed_minutes", "not a number"),
    ("routings 4 machine=", "routings 4 machine", "write - if"),
    ("routings 3 machine=mils", "routings 3 machine", "did you mean 'mills'"),
    ("routings 7 product=pin, step=20, machine=saw, fixed_minutes=1, family=iron",
     "routings 7 family", "row 3 of this step differs"),
    ("routings 7 product=pin, step=10, machine=saw, fixed_minutes=1",
     "routings 7 machine", "row 2 gives this step"),
    ("routings 2 transfer_quantity=x", "routings 2 transfer_quantity", "not a number"),
    ("routings 2 machine=kiln", "routings 2 transfer_quantity", "a batch ends all at once"),
    ("routings 5 wait_after_minutes=31", "routings 5 max_wait_minutes", "less than its `wait"),
    ("routings 5 holds=", "routings 5 holds", "though there is an `until_step`"),
    ("routings 5 until_step=", "routings 5 until_step", "is empty"),
    ("routings 5 until_step=40", "routings 5 until_step", "unknown step '40'"),
    ("routings 5 holds=kiln", "routings 5 holds", "cannot be held"),
    ("routings 5 holds=fitter, crew=fitter", "routings 5 crew", "leave that out of its crew"),
    ("routings 6 holds=fitter, until_step=10", "routings 6 until_step", "does not follow"),
    ("routings 5 holds=mill 1", "routings 5 holds", "only a step on it can hold it"),
    ("routings 6 crew=vat", "routings 6 crew", "step 10 holds vat for it"),
    (CIDER + "10, machine=saw, holds=vat, until_step=10", "routings 7 until_step", "row 5 of this"),
    (CIDER + "30, machine=saw; routings 6 holds=vat, until_step=30",
     "routings 6 holds", "holds vat already"),
    (CIDER + "15, machine=vat, after=10; "
     "routings 8 product=cider, step=16, machine=vat, fixed_minutes=1, after=10; "
     "routings 6 after=15+16",
     "routings 8 after", "one must follow the other"),
    ("routings 5 transfer_quantity=1; routings 6 machine=vat",
     "routings 5 transfer_quantity", "cannot overlap"),
    ("routings 3 crew=kiln", "routings 3 crew", "works in batches"),
    ("routings 3 crew=4 x fitter", "routings 3 crew", "whose capacity is 3"),
    ("routings 3 crew=2 x mills", "routings 3 crew", "too few members"),
    (PIN_30 + "saw, crew=saw", "routings 7 crew", "already the machine"),
    (PIN_30 + "saw, crew=mills", "routings 7 crew", "has changeovers"),
    ("resources 2 efficiency=0", "resources 2 efficiency", "more than 0"),
    ("resources 2 efficiency=80", "resources 2 efficiency", "write 80%"),
    ("resources 5 batch_size=0", "resources 5 batch_size", "more than 0"),
    ("resources 5 capacity=9999", "resources 5 capacity", "a batch machine may have"),
    ("resources 3 capacity=9999", "resources 3 capacity", "with changeovers may have"),
    ("resources 3 groups=Saw", "resources 3 groups", "as a resource is"),
    ("resources 8 resource=saw", "resources 8 resource", "listed twice"),
    ("resources 4 set_up_for=steal", "resources 4 set_up_for", "did you mean 'steel'"),
    ("shifts 3 days=2027-02-30", "shifts 3 days", "2027-02-30"),
    ("shifts 3 days=2027-01-09 to 2027-01-08", "shifts 3 days", "before"),
    ("shifts 3 days=2999-01-09", "shifts 3 days", "years from the start"),
    ("shifts 3 capacity=1.5", "shifts 3 capacity", "a whole number"),
    ("downtime 2 amount=4", "downtime 2 amount", "a capacity of only 3"),
    ("downtime 2 amount=0", "downtime 2 amount", "a whole number"),
    ("downtime 2 resource=mills", "downtime 2 amount", "is of one pool"),
    ("changeovers 2 to=steal", "changeovers 2 to", "did you mean 'steel'"),
    ("changeovers 3 machine=mills, from=*, to=steel, minutes=1",
     "changeovers 3 minutes", "an earlier row"),
    ("routings 4 family=glazed; changeovers 3 machine=kiln, from=*, to=tile, minutes=1",
     "changeovers 3 to", "write 'glazed' for 'tile'"),
    ("orders 2 early_weight=-1", "orders 2 early_weight", "is negative"),
    ("orders 3 quantity=6", "orders 3 quantity", "a load of 12, and kiln takes 10; split"),
    ("routings 5 fixed_minutes=0", "orders 4 quantity", "take no time on it"),
    ("orders 2 quantity=9000000", "orders 2 quantity", "transfer lots"),
    ("progress 2 order=Z", "progress 2 order", "unknown order 'Z'"),
    ("progress 2 step=15", "progress 2 step", "unknown step '15'"),
    ("progress 2 status=runing", "progress 2 status", "did you mean 'running'"),
    ("progress 2 machine=vat", "progress 2 machine", "unknown machine for this step"),
    ("progress 2 quantity_done=-1", "progress 2 quantity_done", "is negative"),
    ("progress 3 order=A, step=10", "progress 3 step", "listed twice"),
    ("progress 3 order=A, step=20, quantity_done=5", "progress 2 quantity_done", "more pieces, 5"),
    ("progress 3 order=A, step=20, status=running", "progress 3 machine", "say which"),
    ("progress 3 order=C, step=20, status=running", "progress 3 status", "earlier rows have taken"),
    ("materials 2 product=tiles", "materials 2 product", "did you mean 'tile'"),
    ("materials 2 step=20", "materials 2 step", "unknown step '20'"),
    ("materials 2 uses=", "materials 2 uses", "and so is `yields`"),
    ("materials 2 uses=-1", "materials 2 uses", "is negative"),
    ("materials 2 item=clays", "materials 2 item", "did you mean 'clay'"),
    ("stock 2 quantity=-4", "stock 2 quantity", "is negative"),
    ("stock 3 available=soon", "stock 3 available", "'soon'"),
    ("precedences 2 kind=after", "precedences 2 kind", "unknown kind 'after'"),
    ("precedences 2 max_lag_minutes=-11", "precedences 2 max_lag_minutes", "less than `lag"),
    ("routings 3 after=-; precedences 2 order=A", "precedences 2 step", "several first steps"),
    ("precedences 2 kind=, lag_minutes=, max_lag_minutes=; "
     "precedences 3 order=B, after_order=C",
     "precedences . after_order", "in a circle"),
]  # fmt: skip


@pytest.mark.parametrize(("edits", "where", "cause"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_names_its_table_row_and_cause(tmp_path, edits, where, cause):
    table, row, column = where.split()
    words = rf"{table}.csv:{row}\S* {table} row {row} .*, {column}: .*{cause}"
    with pytest.raises(goap.InputError, match=words):
        as_folder(edited(edits), tmp_path)


def test_a_table_that_cannot_be_read_gives_its_own_fault(tmp_path):
    tables = TABLES | {"materials": [{"product": "tile", "item": "clay", "uses": 1}]}
    with pytest.raises(goap.InputError, match=r"materials.csv:1: materials has no column 'step'"):
        as_folder(tables, tmp_path)


def test_an_item_in_letters_of_another_width_is_the_same_item(tmp_path):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "clay")
    assert as_folder(edited(f"stock 3 item={wide}"), tmp_path) == goap.load(STORED / "shop.yaml")


def two_steps(first=None, **tables):
    shop = goap.ShopBuilder(start="2027-01-04 06:00")
    shop.table("settings", [{"setting": "version", "value": 2}])
    shop.table("orders", [{"order": name, "product": "p", "quantity": 1} for name in "AB"])
    step = {"product": "p", "machine": "vat", "fixed_minutes": 30}
    shop.table("routings", [step | {"step": 10} | (first or {}), step | {"step": 20}])
    for name, rows in tables.items():
        shop.table(name, rows)
    return shop.build()


def on_shifts(*shifts):
    hours = {"calendar": "day", "from": "06:00", "to": "14:00"}
    return two_steps(
        resources=[{"resource": "vat", "capacity": 3, "calendar": "day"}],
        shifts=[hours | {"days": days, "capacity": capacity} for days, capacity in shifts],
    )


@pytest.mark.parametrize(
    ("days", "makespan"),
    [(["Mon-Fri", "Mon"], 60), (["2027-01-04"] * 2, 60), (["2027-01-04, 2027-01-04"], 120)],
)
def test_rows_for_the_same_hours_add_their_capacities(days, makespan):
    assert goap.solve(on_shifts(*((text, 1) for text in days))).cost == makespan


def test_a_dated_shift_of_no_one_is_not_taken_for_a_holiday_without_a_word():
    (note,) = on_shifts(("Mon-Fri", 1), ("2027-01-04", 0)).notes
    assert "closes nothing; use `downtime`" in note


def test_a_done_step_cannot_hold_an_unknown_machine():
    with pytest.raises(goap.InputError, match=r"progress row 1 .*machine.*'v9'"):
        two_steps(
            {"holds": "vat", "until_step": 20},
            resources=[{"resource": name, "groups": "vat"} for name in ("v1", "v2")],
            progress=[{"order": "A", "step": 10, "status": "done", "machine": "v9"}],
        )


@pytest.mark.parametrize(
    ("first", "status", "precedence", "expected"),
    [
        ({"wait_after_minutes": 600}, "done", None, "has begun: 'A step 20'"),
        ({}, "running", ("B", "A", "start-start"), "has begun: 'B step 10'"),
        ({}, "done", ("A", "B", "finish-start"), "no other order any more: 'A step 10'"),
    ],
)
def test_a_rule_that_progress_sets_aside_is_noted(first, status, precedence, expected):
    columns = "order", "after_order", "kind"
    (note,) = two_steps(
        first,
        progress=[{"order": "A", "step": 10, "status": status}],
        precedences=[dict(zip(columns, precedence, strict=True))] if precedence else [],
    ).notes
    assert expected in note


def test_the_hours_of_a_week_count_neither_overtime_nor_an_overlap():
    page = on_shifts(("Mon-Fri", 1), ("Mon", 2), ("2027-01-09", 1))._repr_html_()
    assert ">40<" in page
