"""A shop reads the same however it was saved, or the message says why not."""

import csv
import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pytest

import goap
from tests.support.files import DATA

ORDERS = "order,product,quantity,due\nSO-1,Gehäuse,2,{}\nSO-2,Gehäuse,1200,{}\n"
CLEAN = {
    "settings": "setting,value\nstart,2027-01-04 08:00\nobjective,tardiness\n",
    "orders": ORDERS.format("2027-01-05", "2027-01-13 14:30"),
    "routings": "product,step,machine,minutes_per_unit\n"
    "Gehäuse,10,mill,1.5\nGehäuse,20,mill,0.25\n",
    "resources": "resource,calendar\nmill,day\n",
    "shifts": "calendar,days,from,to\nday,Mon-Fri,08:00,16:30\n",
}


@pytest.fixture
def load(folder_of):
    return lambda **tables: goap.load(folder_of(**CLEAN | tables))


@pytest.mark.parametrize(
    "tables",
    [
        {"orders": CLEAN["orders"].encode("cp1252"),
         "routings": CLEAN["routings"].encode("utf-16")},
        {"routings": CLEAN["routings"].replace(",", ";").replace(".", ",").encode("utf-8-sig")},
        {"orders": "Open orders, week 1\n\n" + CLEAN["orders"].replace("\n", "\r\n,,,\r\n")},
        {"orders": " Order No , PRODUCT,Qty,Customer,Due Date\nSO-1,gehäuse,2,Acme,2027-01-05\n"
         'SO-2,Gehäuse,"1,200.00",,2027-01-13T14:30:00\n'},
        {"routings": "product,step,machine,Minutes per unit (min)\nGehäuse,20.0,Mill,.25\n"
         "Gehäuse,010,mill,1.5\n"},
        {"orders": ORDERS.format("05.01.2027", "13.1.27 14:30")},
        {"orders": ORDERS.format("05/01/2027", "13/01/2027 14:30")},
        {"orders": ORDERS.format("1/5/27", "1/13/2027 2:30 PM")},
        {"orders": ORDERS.format("05-Jan-27", '"Wednesday, January 13th, 2027 at 2:30pm"')},
        {"orders": ORDERS.format("2027-01-05", "46400.6041666667")},
        {"orders": ORDERS.format("46392", "2027-01-13 14:30")},
        {"settings": CLEAN["settings"] + "version,1.0\n"},
        {"orders": ORDERS.format("20270105", "2027/1/13 14:30")},
        {"shifts": "calendar,days,from,to\n"
         "day,Monday to Thursday,8,4:30 pm\nDay,Fr,0.333333,16.30\n"},
        {"routings": CLEAN["routings"].replace("Gehäuse,20", "GEHÄUSE,20")},
        {"settings": "Start;4 Jan 2027 8:00\nObjective;Weighted tardiness\n"},
        {"resources": f"```csv\n{CLEAN['resources']}```\n"},
        {"shifts": "calendar,days,from,to\n\uff44\uff41\uff59,Mon-Fri,08:00,16:30\n"},
        {"downtime": "resource,from,to\n", "changeovers": "", "notes": "anything"},
    ],
)  # fmt: skip
def test_a_shop_reads_the_same_however_it_was_saved(load, tables):
    assert load(**tables) == load()


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"orders": ORDERS.format("03/04/2027", "")}, "orders.csv:2:4: orders row 2 (SO-1), due: "
         "'03/04/2027' could be 3 April or 4 March; add the setting `date_order`"),
        ({"orders": ORDERS.format("2027-02-30", "")}, "no day of the calendar"),
        ({"orders": ORDERS.format("46392", "46400.6041666667")},
         "46392 could be the start or the end of 2027-01-05"),
        ({"resources": "resource,capacity\nmill,2\nsaw,1\nTotal,3\n"},
         "resources.csv:4:1: this looks like a row of totals"),
        ({"orders": CLEAN["orders"] + "x" * 131_073}, "orders.csv:4: a cell in this row is longer "
         "than the limit of 131,072 characters"),
        ({"orders": ORDERS.format("480", "")}, "'480' is not a date"),
        ({"orders": ORDERS.format("9999-12-31", "")}, "leave the cell empty"),
        ({"orders": ORDERS.format("2027-01-05T10:00Z", "")}, "set `timezone`"),
        ({"orders": ORDERS.format("2027-03-28 02:30", ""),
          "settings": CLEAN["settings"] + "timezone,europe/berlin\n"}, "jump over"),
        ({"orders": ORDERS.format("2027-10-31 02:30", ""),
          "settings": CLEAN["settings"] + "timezone,Europe/Berlin\n"}, "or 2027-10-31 02:30+01"),
        ({"orders": "order;product;quantity\nSO-1;Gehäuse;1.200\n", "routings":
          "product;step;machine;minutes_per_unit\nGehäuse;1;mill;2\n"}, "`decimal"),
        ({"orders": "order;product;quantity\nSO-1;Gehäuse;1.200\n"}, "`decimal"),
        ({"orders": CLEAN["orders"].replace("due", "dedline")}, "meant as 'deadline'"),
        ({"orders": CLEAN["orders"].replace("quantity", "amount")}, "no column 'quantity'"),
        ({"orders": CLEAN["orders"].replace("SO-2", "SO-1")}, "row 3 (SO-1), order: this order is"),
        ({"orders": CLEAN["orders"].replace(",2,", ",-2,")}, "-2 is negative"),
        ({"orders": CLEAN["orders"].replace(",2,", ",,")}, "quantity: this cell is empty"),
        ({"orders": CLEAN["orders"].replace(",2,", ",1e12,")}, "past the limit"),
        ({"orders": CLEAN["orders"].replace("Gehäuse,2", "Gehause,2")}, "mean 'Gehäuse'"),
        ({"routings": CLEAN["routings"].replace("20,mill", "20,")}, "write - if"),
        ({"routings": CLEAN["routings"].replace("20,", "10,")}, "row 2 gives this step"),
        ({"routings": CLEAN["routings"].replace("Gehäuse,10", "Gehäuser,10")}, "mean 'Gehäuse'"),
        ({"shifts": CLEAN["shifts"] + "days,Sat,08:00,12:00\n"}, "no resource works 'days'"),
        ({"resources": "resource\nmill\n"}, "no resource works these shifts"),
        ({"resources": "resource,calendar\nmill,days\n"}, "did you mean 'day'"),
        ({"shifts": CLEAN["shifts"].replace("Mon-Fri", "Mon-Fry")}, "is not days"),
        ({"settings": "setting,value\nobjective,makespan\n"}, "need a date in the setting `start`"),
        ({"settings": CLEAN["settings"].replace("tardiness", "tardyness")}, "mean 'tardiness'"),
        ({"settings": CLEAN["settings"] + "timezone,Berlin\n"}, "did you mean 'Europe/Berlin'"),
        ({"settings": CLEAN["settings"] + "version,3\n"}, "upgrade goap"),
        ({"downtimee": "resource,from,to\n"}, "did you mean 'downtime'"),
        ({"downtime": "resource,from,to\nmill,2027-01-09,2027-01-05\n"}, "ends before it starts"),
        ({"changeovers": "machine,from,to,minutes\nmill,Gehäus,*,5\n"}, "mean 'Gehäuse'"),
        ({"precedences": "order,after_order\nSO-1,SO-2\nSO-2,SO-1\n"}, "in a circle"),
    ],
)  # fmt: skip
def test_a_message_names_the_table_the_row_and_the_cause(load, tables, words):
    with pytest.raises(goap.InputError) as caught:
        load(**tables)
    assert words in str(caught.value)


def test_a_setting_settles_the_order_of_dates(load):
    dates = ORDERS.format("03/04/2027", "")
    shops = [
        load(orders=dates, settings=f"{CLEAN['settings']}date order,{o}\n") for o in ("dmy", "mdy")
    ]
    assert shops == [load(orders=ORDERS.format(day, "")) for day in ("2027-04-03", "2027-03-04")]


def test_what_is_passed_over_is_noted(load):
    shop = load(orders=CLEAN["orders"].replace("due", "Liefertermin"), holidays="day\n")
    assert [
        word in note
        for word, note in zip(
            ["holidays.csv", "Liefertermin", "no order has"], shop.notes, strict=True
        )
    ] == [True] * 3


def test_shifts_that_nothing_works_are_noted(load):
    shop = load(shifts=CLEAN["shifts"] + "day shift,Sat,08:00,12:00\n")
    assert shop.notes == ("no resource works these calendars: 'day shift'",)


def test_a_frames_column_of_midnights_is_one_of_dates(load):
    builder = goap.ShopBuilder("shop")
    for name, text in (CLEAN | {"orders": ORDERS.format("2027-01-05", "")}).items():
        builder.table(
            name, pd.read_csv(io.StringIO(text), parse_dates=["due"] * (name == "orders"))
        )
    assert builder.build() == load(orders=ORDERS.format("2027-01-05", ""))


def workbook(path, due=date(2027, 1, 5)):
    book = openpyxl.Workbook()
    book.active.append(["A sheet of notes"])
    for name, text in CLEAN.items():
        sheet = book.create_sheet(name.title())
        sheet.append(["Plan for January"])
        for row in csv.reader(io.StringIO(text)):
            sheet.append([float(c) if c.replace(".", "").isdigit() else c for c in row])
    book["Settings"]["B3"] = datetime(2027, 1, 4, 8)
    book["Orders"]["D3"], book["Orders"]["D4"] = due, datetime(2027, 1, 13, 14, 30)
    book["Shifts"]["C3"], book["Shifts"]["D3"] = time(8), time(16, 30)
    book.save(path)
    return path


def test_a_workbook_with_real_dates_and_times(load, tmp_path):
    assert load() == goap.load(workbook(tmp_path / "shop.xlsx"))


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(tmp_path):
    with pytest.raises(goap.InputError, match=r"shop.xlsx\[Orders\]:3:4: .* no saved value"):
        goap.load(workbook(tmp_path / "shop.xlsx", due="=D4+1"))


def test_a_broken_or_swollen_workbook_is_refused(tmp_path):
    (tmp_path / "text.xlsx").write_text("order,product")
    with pytest.raises(goap.InputError, match=r"not an \.xlsx workbook"):
        goap.load(tmp_path / "text.xlsx")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as big:
        big.writestr("xl/sharedStrings.xml", bytes(2**28 + 1))
    with pytest.raises(goap.InputError, match="256 MiB"):
        goap.load(tmp_path / "big.xlsx")


def test_a_sheet_with_too_many_cells_is_refused_before_it_is_parsed(tmp_path):
    """These cells are not well formed, so parsing them would give another message."""
    with (
        zipfile.ZipFile(workbook(tmp_path / "small.xlsx")) as small,
        zipfile.ZipFile(tmp_path / "big.xlsx", "w") as big,
    ):
        for name in small.namelist():
            cells = b" " * 2**16 + b"</c>" + b"<c>" * 5_001_000 if "sheet3" in name else b""
            big.writestr(name, small.read(name).replace(b"</sheetData>", cells + b"</sheetData>"))
    with pytest.raises(goap.InputError, match="limit of 5,000,000 cells"):
        goap.load(tmp_path / "big.xlsx")


def test_data_frames_go_in_and_come_out(load):
    builder = goap.ShopBuilder("shop")
    for name, text in CLEAN.items():
        builder.table(name, pd.read_csv(io.StringIO(text)).assign(remark=float("nan")))
    assert builder.build() == load()
    frame = pd.DataFrame(goap.solve(builder.build()).rows())
    assert (frame["end"] - frame["start"]).min() == pd.Timedelta(minutes=1)


@pytest.mark.parametrize("name", ["schedule.json", "schedule.csv"])
def test_a_shop_and_its_schedule_in_version_1_keep_their_meaning(name):
    """A takes 20 + 300 + 120 + 60 minutes, and is due after 360."""
    folder = DATA / "formats" / "version-1"
    shop = goap.load(folder / "shop.yaml")
    verdict = goap.verify(shop, goap.load_plan(folder / name))
    assert (verdict.cost, verdict.problem_changed) == (goap.solve(shop).cost, False)
    assert verdict.cost == 2 * 2 * 140 + 30
