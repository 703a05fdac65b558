"""The user's own columns travel through to the schedule, and change nothing in it."""

import csv
import json

import openpyxl
import pytest

import goap

ROUTINGS = "product,step,machine,minutes_per_unit\npin,10,saw,2\npin,20,mill,3\n"
PLAIN = {"orders": "order,product,quantity\nA,pin,1\nB,pin,2\n", "routings": ROUTINGS}
OWN = {
    "orders": "order,product,quantity,Customer,status\nA,pin,1,=Acme,released\nB,pin,2,,\n",
    "routings": "product,step,machine,minutes_per_unit,Drawing\n"
    "pin,10,saw,2,007\npin,20,mill,3,1e3\npin,20,lathe,90,L\n",
}


def test_steps_orders_and_dispatch_rows_have_them(folder_of):
    result = goap.solve(goap.load(folder_of(**OWN)))
    for table in "steps", "dispatch":
        rows = result.rows(table)
        assert {(r["order"], r["Customer"], r["order_status"], r["Drawing"]) for r in rows} == {
            (*order, drawing)
            for order in [("A", "=Acme", "released"), ("B", None, None)]
            for drawing in ("007", "1e3")
        }
    orders = [(row["Customer"], row["status"]) for row in result.rows("orders")]
    assert orders == [("=Acme", "released"), (None, None)]


def test_they_stay_text_in_every_file(folder_of, tmp_path):
    result = goap.solve(shop := goap.load(folder_of(**OWN)))
    for suffix in "json", "csv", "xlsx":
        goap.save_plan(shop, result, tmp_path / f"out.{suffix}")
    steps = json.loads((tmp_path / "out.json").read_text())["steps"]
    assert {step["Drawing"] for step in steps} == {"007", "1e3"}
    with (tmp_path / "out.csv").open() as file:
        assert {row["Customer"] for row in csv.DictReader(file)} == {"'=Acme", ""}
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    for sheet in "schedule", "by order", "dispatch":
        cells = [cell for row in book[sheet] for cell in row if cell.value == "=Acme"]
        assert {cell.data_type for cell in cells} == {"s"}


@pytest.mark.parametrize("suffix", ["json", "csv", "xlsx"])
def test_they_change_no_digest_and_are_not_read_back(folder_of, tmp_path, suffix):
    headings = "Start,End,Unit,minutes (min),critical,action,args,record,pinned,=x,note,note,as of"
    cells = ",".join("x" * len(headings.split(",")))
    shop = goap.load(
        folder_of(
            orders=f"order,product,quantity,Machine,{headings}\n"
            f"A,pin,1,x,{cells}\nB,pin,2,x,{cells}\n",
            routings=f"product,step,machine,minutes_per_unit,Job,status,{headings}\n"
            f"pin,10,saw,2,x,x,{cells}\npin,20,mill,3,x,x,{cells}\n",
        )
    )
    result, plain = goap.solve(shop), goap.load(folder_of(**PLAIN))
    row, plain_row = result.rows()[0], goap.solve(plain).rows()[0]
    assert {column: row[column] for column in plain_row} == plain_row
    assert list(row.values()).count("x") == 2 * len(headings.split(",")) + 3
    assert not any(column.startswith("=") for column in row)
    goap.save_plan(shop, result, path := tmp_path / f"out.{suffix}")
    verdict = goap.verify(plain, goap.load_plan(path))
    assert (verdict.valid, verdict.cost, bool(verdict.problem_changed)) == (True, 12, False)
    again = goap.reschedule(shop, goap.load_plan(path), now=1)
    assert (again.measures["makespan"], again.rows()[0]["order_Start"]) == (12, "x")


def test_from_yaml_and_from_python(tmp_path):
    order = {"order": "A", "product": "pin", "quantity": 1, "customer": 12}
    step = {"product": "pin", "step": 1, "machine": "saw", "minutes_per_unit": 1, "drawing": "D"}
    path = tmp_path / "shop.yaml"
    path.write_text(json.dumps({"orders": [order], "routings": [step]}))
    built = goap.ShopBuilder().table("orders", [order]).table("routings", [step]).build()
    for shop in goap.load(path), built:
        (row,) = goap.solve(shop).rows()
        assert (row["customer"], row["drawing"], len(shop.notes)) == ("12", "D", 2)


@pytest.mark.parametrize("key", ["setup", "setup_minute", "setup_hours", "run_minutes", "famly"])
def test_a_slip_in_yaml_is_not_taken_for_such_a_column(tmp_path, key):
    step = {"product": "pin", "step": 1, "machine": "saw", "minutes_per_unit": 1, key: 5}
    (tmp_path / "shop.yaml").write_text(json.dumps({"routings": [step]}))
    with pytest.raises(goap.InputError, match=f"unknown column of routings '{key}'"):
        goap.load(tmp_path / "shop.yaml")
