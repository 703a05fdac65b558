"""Whatever a shop's tables say to no effect gets a note."""

import pytest

import goap

PLAIN = {
    "orders": "order,product,quantity\nA,stout,1\nB,lager,1\n",
    "routings": "product,step,machine,minutes_per_unit\n"
    "stout,1,filler,9\nlager,1,filler,9\ncider,1,press,9\n",
}
COPIED = "not read, only copied to the schedule"
CHANGEOVERS = "machine,from,to,minutes\n"
DUE = "order,product,quantity,due,weight\nA,stout,1,5,{}\nB,lager,1,,{}\n"
OBJECTIVE = "objective,{}\n"
SET_UP = "resource,set_up_for\npress,\nfiller,{}\n"


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"changeovers": CHANGEOVERS + "*,dark,pale,9"}, "products of the shop: 'dark', 'pale'"),
        ({"changeovers": CHANGEOVERS + "*,stout,stout,9"}, "version 1 ignored it: 'stout'"),
        ({"changeovers": CHANGEOVERS + "press,*,*,9"}, "of no order's step: 'press'"),
        ({"resources": SET_UP.format("stout")}, "have no changeovers: 'filler'"),
        ({"resources": SET_UP.format("water"), "changeovers": CHANGEOVERS + "*,stout,*,9"},
         "no routing or changeover has: 'water'"),
        ({"orders": DUE.format(1, 1)}, "the objective ignores the `due` dates"),
        ({"orders": DUE.format(1, 1), "settings": OBJECTIVE.format("makespan + 0 * tardiness")},
         "the objective ignores the `due` dates"),
        ({"orders": DUE.format(5, 1), "settings": OBJECTIVE.format("late_orders")},
         "ignores the orders' `weight`"),
        ({"orders": DUE.format(5, 5), "settings": OBJECTIVE.format("tardiness")}, "no `due`: 'B'"),
        ({"settings": OBJECTIVE.format("changeover_time")}, "there are no changeovers"),
        ({"settings": OBJECTIVE.format("makespan,flow_time")}, "no heading are not read"),
        ({"downtime": ""}, "downtime.csv: this file is empty"),
        ({"downtime": "resource,from,to\nfiller,5,5\n"}, "is ignored: 'filler'"),
        ({"settings": "start,2027-01-04\n",
          "downtime": "resource,from,to\nfiller,2026-01-05,2026-01-06\n"}, "is ignored: 'filler'"),
        ({"settings": "start,Tue 2027-01-04\n"}, "although that is a Monday"),
        ({"orders": "order,product,,quantity\nA,stout,rush,1\n"}, "not read, in the rows 2"),
        ({"orders": "C,cider,1\n" + PLAIN["orders"]}, "above the headings, and not read: 1"),
    ],
)  # fmt: skip
def test_a_note_says_what_has_no_effect(folder_of, tables, words):
    (note,) = goap.load(folder_of(**PLAIN | tables)).notes
    assert words in note


@pytest.mark.parametrize(
    "tables",
    [
        {"changeovers": CHANGEOVERS + "filler,cider,stout,9\nfiller,stout,stout,0\n"},
        {"changeovers": CHANGEOVERS + "filler,water,*,9\n", "resources": SET_UP.format("water")},
        {"orders": DUE.format(5, 1), "settings": OBJECTIVE.format("makespan then tardiness")},
        {"orders": "Open orders\n,order,product,quantity\n0,A,stout,1\n"},
    ],
)
def test_what_counts_gets_no_note(folder_of, tables):
    assert goap.load(folder_of(**PLAIN | tables)).notes == ()


def test_a_table_in_a_format_that_is_not_read(folder_of):
    folder = folder_of(**PLAIN)
    for name in "downtime.xls", "README.md":
        (folder / name).touch()
    assert goap.load(folder).notes == ("these are not read: 'downtime.xls'",)


def test_columns_that_are_not_read_from_yaml_or_python(folder_of):
    folder = folder_of(**PLAIN | {"orders": "order,product,quantity,Termin\nA,stout,1,9\n"})
    path = folder / "shop.yaml"
    path.write_text("orders: {csv: orders.csv}\nroutings: {csv: routings.csv}\n")
    builder = goap.ShopBuilder().include(path)
    builder.table("orders", [{"order": "B", "product": "lager", "quantity": 1, "Frist": 9}])
    notes = tuple(f"in orders, these columns are {COPIED}: '{c}'" for c in ("Termin", "Frist"))
    assert goap.load(path).notes == notes[:1]
    assert builder.build().notes == builder.build().notes == notes


def test_an_exported_error_is_not_a_name(folder_of):
    with pytest.raises(goap.InputError, match=r"routings.csv:4:3: .* the error #REF!"):
        goap.load(folder_of(**PLAIN | {"routings": PLAIN["routings"].replace("press", "#REF!")}))


def test_a_stop_after_a_short_name_does_not_make_another_calendar():
    shop = goap.ShopBuilder(start="2027-01-04").order("A", [("mill", 5)])
    shop.resource("mill", calendar="day").shift("day", "Sat", "09:00", "13:00")
    with pytest.raises(goap.InputError, match="did you mean 'day'"):
        shop.shift("day.", "Mon-Fri", "08:00", "16:00").build()
