import csv
from datetime import datetime

import openpyxl
import pytest

import goap
from tests.support.files import DATA, run

NAMES = ["=1+1", "'=quoted", "-Ä", "@sum(A1)"]


@pytest.fixture(scope="module")
def shop():
    """The orders run through the hour that comes twice."""
    shop = goap.ShopBuilder(start="2027-10-31 01:30", timezone="Europe/Berlin")
    for name in NAMES:
        shop.order(name, [("+mill", 40)])
    return shop.build()


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx", "s.json"])
def test_a_saved_schedule_reads_back_whole(shop, tmp_path, name):
    goap.save_plan(shop, goap.solve(shop).plan, tmp_path / name)
    assert goap.verify(shop, goap.load_plan(tmp_path / name)).cost == 160


def test_text_never_becomes_a_formula(shop, tmp_path):
    plan = goap.solve(shop).plan
    for name in "s.xlsx", "tables/":
        goap.save_plan(shop, plan, f"{tmp_path}/{name}")
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert [cell.value for cell in book["by order"]["A"][1:]] == NAMES
    files = list((tmp_path / "tables").iterdir())
    assert len(files) == 4
    for file in files:
        rows = csv.reader(file.read_text("utf-8-sig").splitlines())
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


def test_an_edit_in_a_spreadsheet_is_checked_and_its_row_named(tmp_path):
    folder, file = DATA / "shops" / "pause-over-weekend", tmp_path / "s.xlsx"
    assert run("plan", folder, "-o", file).returncode == 0
    book = openpyxl.load_workbook(file)
    book["schedule"]["G2"], book["schedule"]["H2"] = datetime(2027, 1, 9, 9), None
    book.save(file)
    process = run("verify", folder, "--plan", file)
    assert process.returncode == 1
    assert "when mill is closed" in process.stdout
    assert "s.xlsx[schedule]:2" in process.stdout


def test_the_dispatch_sheet_says_who_makes_how_many_and_prints_by_machine(tmp_path):
    builder = goap.ShopBuilder(start="2027-01-04 23:00").resource("saw", set_up_for="old")
    builder.resource("mill").resource("setter").resource("fitter")
    builder.changeover("saw", "*", "*", 60, crew="setter")
    builder.step("pin", 10, ("saw", 1), crew="fitter").step("pin", 20, ("mill", 1))
    builder.order("A", product="pin", quantity=50, due="2027-01-06 12:00").progress("A", 10, 20)
    shop = builder.build()
    goap.save_plan(shop, goap.solve(shop, threads=1), tmp_path / "s.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "s.xlsx")["dispatch"]
    headings, *values = sheet.values
    rows = [dict(zip(headings, row, strict=True)) for row in values]
    assert [(row["machine"], row["quantity"], row["crew"]) for row in rows] == [
        ("mill", 50, None),
        ("saw", 30, "setter"),
        ("saw", 30, "fitter"),
    ]
    assert {row["due"] for row in rows} == {datetime(2027, 1, 6, 12)}
    assert [page.id for page in sheet.row_breaks.brk] == [2]
    assert [bool(cell.border.top.style) for cell in sheet["A"][1:]] == [False, True, True]
    assert (sheet.print_title_rows, sheet.page_setup.fitToHeight) == ("$1:$1", 0)
    assert sheet.sheet_properties.pageSetUpPr.fitToPage
