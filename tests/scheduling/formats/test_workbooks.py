"""A workbook's cells mean what Excel shows, or the message names the cell."""

import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import goap


@pytest.fixture
def book():
    """One order for 60 minutes of work, from 08:00."""
    tables = {
        "settings": [["setting", "value"], ["start", datetime(2027, 1, 4, 8)]],
        "orders": [["order", "product", "quantity", "deadline", "release"], ["A", "shaft", 1]],
        "routings": [["product", "step", "machine", "minutes_per_unit"], ["shaft", 1, "saw", 60]],
    }
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tables.items():
        add_sheet(book, name, *rows)
    return book


@pytest.fixture
def load(tmp_path):
    def load(book, *edits):
        """Each edit is a pattern in the XML and its replacement."""
        book.save(tmp_path / "saved.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "saved.xlsx") as saved,
            zipfile.ZipFile(tmp_path / "shop.xlsx", "w") as edited,
        ):
            for name in saved.namelist():
                xml = saved.read(name).decode()
                for pattern, replacement in edits:
                    xml = re.sub(pattern, replacement, xml)
                edited.writestr(name, xml)
        return goap.load(tmp_path / "shop.xlsx")

    return load


def add_sheet(book, name, *rows):
    sheet = book.create_sheet(name)
    for row in rows:
        sheet.append(row)


def put(cell, value, number_format):
    cell.value, cell.number_format = value, number_format


def deadlines(shop):
    return [job.deadline and shop.clock.text(job.deadline) for job in shop.jobs.values()]


@pytest.mark.parametrize(
    ("number_format", "day"),
    [
        ("[$-x-sysdate]dddd, mmmm dd, yyyy", 6),
        ("[$-en-US]d-mmm-yy;@", 6),
        ("[$-de-CH]DD.MM.YYYY", 6),
        ('"ships; "d mmm', 6),
        (r"d\t\h mmmm", 6),
        ('[White]yyyy-mm-dd;h:mm;"none"', 6),
        ("mm-dd-yy", 6),
        ("mmmm", 6),
        ("General", 6),
        ("m/d/yy h:mm", 5),
        (r"[$-en-US]yyyy\-mm\-dd\Thh:mm;@", 5),
    ],
)
def test_midnight_is_the_end_of_its_day_only_if_no_time_is_shown(book, load, number_format, day):
    put(book["orders"]["D2"], 46392, number_format)
    assert deadlines(load(book)) == [f"2027-01-0{day} 00:00"]


def test_dates_stored_as_iso_text(book, load):
    book.iso_dates = True
    book["orders"]["D2"] = date(2027, 1, 5)
    assert deadlines(load(book)) == ["2027-01-06 00:00"]


@pytest.mark.parametrize("number_format", ["yyyy-mm-dd", "General"])
def test_the_1904_calendar(book, load, number_format):
    book.epoch = CALENDAR_MAC_1904
    put(book["settings"]["B2"], 44929.25, number_format)
    put(book["orders"]["D2"], 44930, number_format)
    add_sheet(book, "resources", ["resource", "calendar"], ["saw", "late"])
    add_sheet(book, "shifts", ["calendar", "days", "from", "to"], ["late", "Mon", time(23)])
    put(book["shifts"]["D2"], 1, "h:mm")
    shop = load(book)
    assert deadlines(shop) == ["2027-01-06 00:00"]
    assert goap.solve(shop, threads=1).cost == 18 * 60


SAVED = r"</f><v\s*(/>|></v>)"
AS_EXCEL = ' fullCalcOnLoad="1"', ""


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [AS_EXCEL],
        [(SAVED, "</f><v>0</v>")],
        [(SAVED, "</f><v>0</v>"), ('fullCalcOnLoad="1"', 'calcMode="manual" calcOnSave="0"')],
    ],
)
@pytest.mark.parametrize("column", "CD")
def test_a_formula_that_was_never_calculated(book, load, edits, column):
    book["routings"][f"{column}2"] = "=B2"
    with pytest.raises(goap.InputError, match="no saved value") as caught:
        load(book, *edits)
    assert caught.value.place[1:3] == (2, " ABCD".index(column))


@pytest.mark.parametrize(("minutes", "edits"), [(0, [AS_EXCEL]), (30, [AS_EXCEL]), (30, [])])
def test_a_calculated_formula_gives_its_value(book, load, minutes_of, minutes, edits):
    book["routings"]["D2"] = "=B2"
    assert minutes_of(load(book, (SAVED, f"</f><v>{minutes}</v>"), *edits)) == minutes


def test_formulas_that_all_give_0_are_noted(book, load):
    book["routings"]["B2"] = book["routings"]["D2"] = "=1"
    (note,) = load(book, (SAVED, "</f><v>0</v>"), AS_EXCEL).notes
    assert "[routings]: every formula gives 0" in note


def test_a_formula_may_give_no_text(book, load):
    book["orders"]["D2"] = '=""'
    assert deadlines(load(book, ("><f>", ' t="str"><f>'), AS_EXCEL)) == [None]


def test_an_error_counts_only_in_a_column_that_is_read(book, load):
    book["routings"]["E1"], book["routings"]["E2"] = "price", "#DIV/0!"
    assert load(book).notes == (
        "in routings, these columns are not read, only copied to the schedule: 'price'",
    )
    book["routings"]["C2"] = "#N/A"
    with pytest.raises(goap.InputError, match=r"\[routings\]:2:3: .* the error #N/A"):
        load(book)


def test_a_merged_cell_holds_for_each_of_its_rows(book, load):
    orders = book["orders"]
    orders["D2"] = date(2027, 1, 5)
    orders.append(["B", None, 1])
    orders.append(["C", None, 1])
    orders.merge_cells("D2:D3")
    orders.merge_cells("B2:B9")
    assert deadlines(load(book)) == ["2027-01-06 00:00", "2027-01-06 00:00", None]


@pytest.mark.parametrize("columns", ["ABC", "ABCD", "A"])
def test_a_row_that_only_continues_merged_cells_is_no_new_row(book, load, columns):
    orders = book["orders"]
    orders["D2"], orders["F1"], orders["F2"] = date(2027, 1, 5), "comment", "first line"
    plain = load(book)
    orders["F3"] = "second line"
    for column in columns:
        orders.merge_cells(f"{column}2:{column}3")
    assert load(book) == plain
    orders["E3"] = date(2027, 1, 4)
    with pytest.raises(goap.InputError, match="row 3"):
        load(book)


def test_merged_titles_and_headings(book, load):
    book["orders"]["D2"] = date(2027, 1, 5)
    plain = load(book)
    del book["orders"]
    add_sheet(
        book,
        "orders",
        ["Open orders"],
        ["order", "product", None, "quantity", "dates"],
        [None, None, None, None, "release", "deadline"],
        ["A", "shaft", None, 1, None, date(2027, 1, 5)],
    )
    for cells in "A1:F1", "A2:A3", "B2:C3", "D2:D3", "E2:F2", "B4:C4":
        book["orders"].merge_cells(cells)
    assert (load(book), load(book).notes) == (plain, ())


@pytest.mark.parametrize(
    ("cells", "words"),
    [("D2:E2", "merged across columns"), ("A2:A3", "hide the value 'B'"), ("A1:XFD9999", "hide")],
)
def test_a_merge_that_could_mean_two_things_is_refused(book, load, cells, words):
    book["orders"]["D2"] = date(2027, 1, 5)
    book["orders"].append(["B", "shaft", 1])
    book["orders"].merge_cells("Y1:Z1")
    with pytest.raises(goap.InputError, match=words):
        load(book, ('ref="Y1:Z1"', f'ref="{cells}"'))


@pytest.mark.parametrize(
    ("value", "number_format", "minutes"),
    [
        (timedelta(minutes=90), "[h]:mm", 90 * 9),
        (timedelta(hours=36), "[HH]:MM:SS", 36 * 60 * 9),
        (time(0, 0, 40), "mm:ss", 6),
        (20 / 3 / 86400, "[ss].00", 1),
        (7, '0 "mins"', 63),
    ],
)
def test_a_duration_in_a_column_of_minutes(book, load, minutes_of, value, number_format, minutes):
    book["orders"]["C2"] = 9
    put(book["routings"]["D2"], value, number_format)
    assert minutes_of(load(book)) == minutes


@pytest.mark.parametrize(
    ("value", "number_format"), [(time(1, 30), "h:mm"), (90, "h:mm:ss"), (90, "d-mmm-yy")]
)
def test_a_time_or_a_date_is_not_a_duration(book, load, value, number_format):
    put(book["routings"]["D2"], value, number_format)
    with pytest.raises(goap.InputError, match=r"\[routings\]:2:4"):
        load(book)


def test_what_is_hidden_is_read_and_noted(book, load):
    plain = load(book)
    book["routings"].sheet_state = "veryHidden"
    book["orders"].row_dimensions[2].hidden = True
    book["orders"].column_dimensions.group("C", "K", hidden=True)
    shop = load(book)
    assert shop == plain
    assert [note.partition("shop.xlsx")[2] for note in shop.notes] == [
        "[orders]: these rows are hidden, and are read all the same: 2",
        "[orders]: these columns are hidden, and count like the others: 'C', 'D', 'E'",
        "[routings]: this sheet is hidden, and is read all the same",
    ]
