"""A shop of format version 1 still loads, whatever its columns of the newer names hold."""

import pytest

import goap

PLAIN = {
    "settings": "start,2027-01-04 06:00\n",
    "orders": "order,product,quantity\nA,pin,2\nB,pin,1\n",
    "routings": "product,step,machine,minutes_per_unit\npin,10,saw,2\npin,20,mill,3\n",
    "resources": "resource,calendar\nsaw,days\nmill,\n",
    "shifts": "calendar,days,from,to\ndays,Mon-Fri,06:00,14:00\n",
    "downtime": "resource,from,to\nsaw,2027-01-05,2027-01-05\n",
    "precedences": "order,after_order\nB,A\n",
}


def with_column(table, column, cell):
    header, *rows = PLAIN[table].splitlines()
    return {table: "\n".join([f"{header},{column}", *(f"{row},{cell}" for row in rows)])}


FOREIGN = {
    "status": with_column("orders", "status", "#N/A"),
    "early_weight": with_column("orders", "early weight", "heavy"),
    "efficiency": with_column("resources", "Efficiency", "A+"),
    "groups": with_column("resources", "groups", "saw"),
    "batch_size": with_column("resources", "batch size", "1"),
    "kind": with_column("precedences", "kind", "assembly"),
    "amount": with_column("downtime", "amount", "1200"),
    "capacity": with_column("shifts", "capacity", "85%"),
    "family": with_column("routings", "family", "#REF!"),
    "holds": with_column("routings", "holds", "QA"),
    "setup_minutes": with_column("routings", "setup_minutes", "see sheet"),
    "stock": {"stock": "ticker,price\nACME,3\n"},
    "materials": {"materials": "product,step,item\npin,10,steel\n"},
    "progress": {"progress": "week,done\n1,40%\n"},
}


@pytest.mark.parametrize("name", FOREIGN)
def test_what_cannot_mean_the_new_thing_is_passed_over_with_a_note(folder_of, name):
    shop = goap.load(folder_of(**PLAIN | FOREIGN[name]))
    assert shop == goap.load(folder_of(**PLAIN))
    assert any(f"`{name}`" in note and "because of this fault" in note for note in shop.notes)
    with pytest.raises(goap.InputError):
        goap.load(
            folder_of(**PLAIN | FOREIGN[name] | {"settings": PLAIN["settings"] + "version,2"})
        )


@pytest.mark.parametrize(
    "tables",
    [
        {"stock": 'a,"b\n'},
        {"stock": b"\x81\x00\xff"},
        {"stock": "item,quantity\nbar,-3\n"},
        {"progress": "order,step\nA,10,3\n"},
        with_column("orders", "status", "closed"),
        with_column("orders", "status", "on hold"),
        with_column("routings", "family", "Smith"),
    ],
)
def test_other_shops_that_loaded_still_do(folder_of, tables):
    shop = goap.load(folder_of(**PLAIN | tables))
    assert (shop, bool(shop.notes)) == (goap.load(folder_of(**PLAIN)), True)


def test_a_sound_column_is_read_beside_a_faulty_one(folder_of):
    sound = with_column("routings", "setup_minutes", "5")
    shop = goap.load(folder_of(**PLAIN | FOREIGN["kind"] | sound))
    assert shop == goap.load(folder_of(**PLAIN | sound)) != goap.load(folder_of(**PLAIN))
    assert any("now read" in note and "`setup_minutes`" in note for note in shop.notes)


def test_a_column_that_is_passed_over_is_copied_to_the_schedule(folder_of):
    rows = goap.solve(goap.load(folder_of(**PLAIN | FOREIGN["holds"]))).rows()
    assert {row["routing_holds"] for row in rows} == {"QA"}


ORDERS = "order,product,quantity\nA,pin,10\n"


def test_a_result_says_which_rules_it_leaves_out(folder_of):
    folder = folder_of(
        orders=ORDERS,
        routings="product,step,machine,minutes_per_unit,holds,until_step\npin,1,saw,1,jigs,1\n",
        resources="resource,groups\nsaw,\njig,jigs\n",
        materials="product,step,item,uses\npin,1,rod,1\n",
        stock="item,quantity\nrod,-8\n",
    )
    result = goap.solve(goap.load(folder))
    assert result.rows()[0]["holds"] == "jig"
    assert "leaves out the table `materials` and the table `stock`, as" in result.explanation


def test_scrap_gets_a_note(folder_of):
    folder = folder_of(
        orders=ORDERS,
        routings="product,step,machine,minutes_per_unit\npin,1,saw,1\npin,2,mill,1\n",
        progress="order,step,quantity_done,status\nA,1,8,done\n",
    )
    assert any("if pieces were scrapped" in note for note in goap.load(folder).notes)
