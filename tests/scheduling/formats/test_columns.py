"""A `columns` table reads an export as it is."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest

import goap

ORDERS = """\
Offene Aufträge, Stand 04.01.2027
Auftrag;Material;Menge;Termin;Status;Kunde;weight
4711;Welle;1.200;05.01.2027;FREI;Müller;12,5
4712;Welle;10;06.01.2027;TABG RÜCK;Meier;3
"""
ROUTINGS = """\
Material;Vorgang;Arbeitsplatz;Rüstzeit;Stückzeit
Welle;0010;Säge;0,5;2,5
"""
COLUMNS = """\
table,sheet,column,heading,unit,values
orders,Aufträge*,order,Auftrag
,,product,Material
,,quantity,Menge
,,due,Termin
,,status,Status,,FREI = released; *TABG* = finished
,,customer,Kunde
,,-,weight
routings,Arbeitsplan*,product,Material
,,step,Vorgang
,,machine,Arbeitsplatz
,,setup_minutes,Rüstzeit,hours
,,minutes_per_unit,Stückzeit,minutes per 100
"""
SETTINGS = "start,2027-01-04 06:00\nobjective,tardiness\n"
EXPORT = {"Aufträge_2027-01-04": ORDERS, "Arbeitsplan": ROUTINGS}
MEANT = (
    goap.ShopBuilder("shop", start="2027-01-04 06:00", objective="tardiness")
    .order("4711", product="Welle", quantity=1200, due="2027-01-05")
    .step("Welle", 10, ("Säge", 0.025), setup=30)
    .build()
)
ONE_ORDER = "order,product,quantity\nA,pin,200\n"
ONE_STEP = "product,step,machine,minutes_per_unit\npin,1,saw,1\n"


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for row in csv.reader(io.StringIO(text), delimiter="," if title.islower() else ";"):
            sheet.append(row)
    book.save(path)
    return path


def rows_of(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def test_a_folder_of_the_users_own_files(folder_of):
    shop = goap.load(folder_of(**EXPORT, columns=COLUMNS, settings=SETTINGS))
    assert (shop, shop.notes) == (MEANT, ())
    (row,) = goap.solve(shop).rows("orders")
    assert (row["customer"], row["weight"], row["status"]) == ("Müller", "12,5", "FREI")


@pytest.mark.parametrize("where", ["in it", "in a folder", "beside it", "in a setting", "in YAML"])
def test_a_workbook_and_its_columns(folder_of, where):
    files = {"columns": COLUMNS, "settings": SETTINGS}
    inside, outside = {
        "in it": (files, {}),
        "in a folder": ({}, files),
        "beside it": ({}, files | {"columns": COLUMNS + "settings,settings.csv\n"}),
        "in a setting": ({"settings": SETTINGS + "columns,erp.csv\n"}, {"erp": COLUMNS}),
        "in YAML": ({"settings": SETTINGS}, {"erp": COLUMNS}),
    }[where]
    folder = folder_of(**outside)
    book = save_book(folder / "shop.xlsx", **EXPORT, **inside)
    (folder / "shop.yaml").write_text("columns: erp.csv\n")
    shop = goap.load({"in a folder": folder, "in YAML": folder / "shop.yaml"}.get(where, book))
    assert (shop, shop.notes) == (MEANT, ())


def test_columns_under_a_key_in_yaml(folder_of):
    path = folder_of(Arbeitsplan=ROUTINGS, export=ORDERS) / "shop.yaml"
    text = """
start: 2027-01-04 06:00
objective: tardiness
orders: {csv: export.csv}
columns:
  orders:
    {order: Auftrag, product: Material, quantity: Menge, due: Termin, weight: "-",
     status: {values: {"*TABG*": finished}}}
  routings:
    {sheet: Arbeitsplan.csv, product: Material, step: Vorgang, machine: Arbeitsplatz,
     setup: {heading: Rüstzeit, unit: h}, minutes_per_unit: {heading: Stückzeit, unit: min/100}}
"""
    path.write_text(text, "utf-8")
    assert goap.load(path) == MEANT


def test_the_builder_maps_files_and_frames(folder_of):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(rows_of(ORDERS.partition("\n")[2], ";"))
    frame["Menge"], frame["Termin"] = [1200, 10], [datetime(2027, 1, day) for day in (5, 6)]
    for columns in rows_of(COLUMNS), folder_of(erp=COLUMNS) / "erp.csv":
        builder = goap.ShopBuilder().columns(columns)
        builder.include(folder_of(Arbeitsplan=ROUTINGS, settings=SETTINGS))
        with pytest.raises(goap.InputError, match="no later `include` or `table` gave 'Aufträge"):
            builder.build()
        assert builder.table("orders", frame).build() == MEANT


def test_of_dated_files_the_latest_is_read(folder_of):
    files = EXPORT | {"Aufträge_2026-12-28": ORDERS.replace("1.200", "7")}
    shop = goap.load(folder_of(**files, columns=COLUMNS, settings=SETTINGS))
    assert shop == MEANT
    assert "'Aufträge_2027-01-04.csv' is read, as the latest of" in shop.notes[0]


@pytest.mark.parametrize(
    ("unit", "cell", "minutes"),
    [
        ("seconds", "45", 150), ("Sek.", "45", 150), ("min/pc", "2", 400), ("h", "0.01", 120),
        ("hours per piece", "0.0166666667", 200), ("hours", "0:03", 600), ("days", "0.5", 144000),
        ("pieces an hour", "70", 172), ("pcs/h", "400", 30), ("Stück pro Stunde", "400", 30),
        ("per hour", "400", 30), ("pieces a minute", "8", 25), ("parts per 8 hours", "960", 100),
        ("minutes per 100", "7", 14), ("hours per 1,000 pieces", "2.5", 30),
        ("Std/100 Stk", "1", 120), ("hours per thousand", "1:30:00", 18), ("0.01 h", "5", 600),
        ("{Unit} per {Base}", "3", 7200),
    ],
)  # fmt: skip
def test_units_of_the_time_per_piece(folder_of, minutes_of, unit, cell, minutes):
    columns = f'table,column,heading,unit\nroutings,minutes_per_unit,Run,"{unit}"\n'
    routings = f"product,step,machine,Run,Unit,Base\npin,1,saw,{cell},H,5\n"
    folder = folder_of(orders=ONE_ORDER, routings=routings, columns=columns)
    assert minutes_of(goap.load(folder)) == minutes


def test_a_unit_in_the_heading_counts(folder_of, minutes_of):
    columns = "table,column,heading\nroutings,fixed_minutes,Bake\n"
    routings = "product,step,machine,Bake (h)\npin,1,oven,1.5\n"
    folder = folder_of(orders=ONE_ORDER, routings=routings, columns=columns)
    assert minutes_of(goap.load(folder)) == 90


@pytest.mark.parametrize(("value", "shown"), [(80, "0"), (0.8, "0%"), (80, '0"%"'), ("80 %", "@")])
def test_a_percentage_however_the_workbook_holds_it(tmp_path, minutes_of, value, shown):
    columns = (
        "table,column,heading,unit\nresources,efficiency,OEE,%\nprogress,qty done,Done,percent"
    )
    tables = {"resources": "resource,OEE\nsaw,0", "progress": "order,step,Done\nA,1,0"}
    path = save_book(
        tmp_path / "a.xlsx", orders=ONE_ORDER, routings=ONE_STEP, columns=columns, **tables
    )
    book = openpyxl.load_workbook(path)
    for cell in book["resources"]["B2"], book["progress"]["C2"]:
        cell.value, cell.number_format = value, shown
    book.save(path)
    assert minutes_of(goap.load(path)) == 50


def test_one_sheet_feeds_several_tables_and_two_sheets_one(folder_of):
    columns = """\
table,sheet,column,heading,default
orders,jobs,product,Part
routings,jobs,product,Part
,,step,Op
,,minutes_per_unit,Run
progress,jobs,step,Op
,,quantity_done,Done
materials,jobs,product,Part
,,step,Op
,,uses,,1
stock,on hand,quantity,Free
stock,purchases,available,ETA
"""
    jobs = """\
order,Part,qty,Customer,Op,machine,Run,Text,Done,item,Ticket
A,pin,4,Acme,10,saw,1,cut,1,bar,1
A,pin,4,Acme,20,mill,2,face,,,2
B,pin,2,Bolt,10,saw,1,cut,,bar,3
B,pin,2,Bolt,20,mill,2,face,,,4
Total,,12
"""
    stock = {"on hand": "item,Free\nbar,3\n", "purchases": "item,qty,ETA\nbar,2,50\n"}
    shop = goap.load(folder_of(jobs=jobs, columns=columns, **stock))
    meant = goap.ShopBuilder().step("pin", 10, ("saw", 1)).step("pin", 20, ("mill", 2))
    meant.order("A", product="pin", quantity=4).order("B", product="pin", quantity=2)
    meant.progress("A", 10, 1).material("pin", 10, "bar", uses=1)
    assert shop == meant.stock("bar", 3).stock("bar", 2, available=50).build()
    assert {(r["order"], r["Customer"], r["Text"]) for r in goap.solve(shop).rows()} == {
        (*order, text) for order in [("A", "Acme"), ("B", "Bolt")] for text in ("cut", "face")
    }
    for words in "totals is not read", "not read: 'Ticket'", "not added to them: 4":
        assert any(words in note for note in shop.notes)


def test_one_heading_for_two_columns_and_two_headings_alike(folder_of, minutes_of):
    columns = "table,column,heading\norders,product,order\n,order,order\n,quantity,Qty#2\n"
    folder = folder_of(orders="order,Qty,Qty\npin,9,5\n", routings=ONE_STEP, columns=columns)
    assert minutes_of(goap.load(folder)) == 5


def test_a_sheet_that_only_has_the_name_of_a_table(folder_of, minutes_of):
    tables = {"resources": "name,phone\nx,1\n", "columns": "table,sheet\n-,resources\n"}
    assert minutes_of(goap.load(folder_of(orders=ONE_ORDER, routings=ONE_STEP, **tables))) == 200


@pytest.mark.parametrize(
    ("table", "old", "new", "words"),
    [
        ("Arbeitsplan", "2,5", "x", r"Arbeitsplan.csv:2:5: routings row 2 \(Welle\), 'Stückzeit'"),
        ("Arbeitsplan", "0010", "", "'Vorgang' .step.: this cell is empty"),
        ("Arbeitsplan", "Rüstzeit", "Rustzeit", "Arbeitsplan.csv:1: .*'Rustzeit'.*row 12 of `col"),
        ("Arbeitsplan", "Rüstzeit", "Rüstzeit (min)", "row 12.*'Rüstzeit .min.', which says other"),
        ("Arbeitsplan", "zeit\n", "zeit;Vorgang\n", "2 columns are headed 'Vorgang'"),
        ("Arbeitsplan 2", "", ROUTINGS, "could be any of 'Arbeitsplan 2.csv', 'Arbeitsplan.csv'"),
        ("columns", "Arbeitsplan*", "Plan", "row 9.*no file or sheet is named 'Plan'; there are"),
        ("columns", "routings,", "routing plan,", "row 9.*unknown table 'routing plan'"),
        ("columns", ",due,", ",deadlin,", "unknown column of orders 'deadlin'; did you mean"),
        ("columns", "per 100", "per 2.500", "could be a decimal or a whole number"),
        ("columns", "hours", "shifts", "row 12.*unknown unit 'shifts'"),
        ("columns", "hours", "pieces an hour", "`setup_minutes` cannot be in 'pieces an hour'"),
        ("columns", "Termin", "Termin,days", "'Termin' .due.: the shop has a `start`"),
        ("columns", "= finished", "= finshed", "did you mean 'finished'"),
        ("columns", "FREI =", "FREI", "'FREI released' is not a pair"),
        ("columns", ",,step,Vorgang\n", "", "Arbeitsplan.csv:1: routings needs `step`"),
        ("columns", ",,due,", ",,order,", "row 2 gives `order` as 'Auftrag'"),
    ],
)  # fmt: skip
def test_a_fault_names_the_users_sheet_and_heading(folder_of, table, old, new, words):
    files = EXPORT | {"columns": COLUMNS, "settings": SETTINGS}
    files[table] = files.get(table, "").replace(old, new)
    with pytest.raises(goap.InputError, match=words):
        goap.load(folder_of(**files))


def test_hours_are_not_taken_for_minutes(folder_of):
    columns = "table,column,heading\nroutings,setup_minutes,SetupHours\n"
    routings = "product,step,machine,SetupHours\npin,1,saw,2\n"
    with pytest.raises(goap.InputError, match="say which unit 'SetupHours' is in"):
        goap.load(folder_of(orders=ONE_ORDER, routings=routings, columns=columns))


def test_values_that_match_nothing_get_a_note(folder_of):
    columns = COLUMNS.replace("FREI = released; *TABG* = finished", "TECO = finished")
    notes = goap.load(folder_of(**EXPORT, columns=columns, settings=SETTINGS)).notes
    assert "no cell of 'Status' has one of its `values`" in notes[0]
    assert notes[1].endswith("stay as they are: 'FREI', 'TABG RÜCK'")


@pytest.mark.parametrize(
    "columns",
    [
        "",
        b"\x81\x00\xff",
        "name,height\nDoric,9\n",
        "table,column,description\norders,quantity,how many\n",
        "table,column,unit\norders,due,date\n",
        "table,column,heading\ncustomers,name,Name\n",
        'a,"b\n',
    ],
)
def test_an_unrelated_table_of_that_name_is_passed_over(folder_of, columns):
    tables = {"orders": ONE_ORDER, "routings": ONE_STEP}
    shop = goap.load(folder_of(**tables, columns=columns))
    assert shop == goap.load(folder_of(**tables))
    assert "these are not read: 'columns.csv'" in shop.notes
