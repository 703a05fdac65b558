"""What is saved can be read back, and what cannot be saved gets a plain message."""

import gc

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import goap
from goap.scheduling.formats.schedules import read_slots

PIECES = [
    *"\r\n\t '\"=+-@,;|\0\x01\x1a\x85\xa0\ufeff\uffff\ud800<&é",
    *("a", "A", "007", "1.50", "1e3", "2027-01-04", "1:30", "TRUE", "#N/A", "_x000D_", "_x005F_"),
    *("_x0041_", "x000D", "_", "sep=", "order", "none"),
]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(str.strip)


def names_in(shop, schedule):
    return [(row.slot, row.record.text("product")) for row in read_slots(shop, schedule)]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(NAMES, NAMES, NAMES, NAMES)
@example("a;\n;\n;", "a", "1", "a")
@example("a\rb", "a\r\nb", "''a", "'=a")
@example("a\uffffb", "_x000D_", "\x01", "#N/A")
def test_any_names_come_back(tmp_path_factory, order, product, step, machine):
    builder = goap.ShopBuilder().order(order, product=product).resource(machine)
    shop = builder.step(product, step, (machine, 5)).build()
    plan, folder = goap.solve(shop, "fast", threads=1).plan, tmp_path_factory.mktemp("saved")
    fits_csv = not {"\0", "\ud800"} & set(order + product + step + machine)
    for name in "week.json", "week.xlsx", "week.csv", "week/":
        if not fits_csv and name in ("week.csv", "week/"):
            with pytest.raises(goap.InputError, match="a CSV file cannot hold"):
                goap.save_plan(shop, plan, f"{folder}/{name}")
            continue
        goap.save_plan(shop, plan, f"{folder}/{name}")
        saved = goap.load_plan(f"{folder}/{name}")
        assert names_in(shop, saved) == names_in(shop, plan)
        assert goap.verify(shop, saved).cost == 5


def test_a_name_is_not_cut_to_fit_a_cell(tmp_path):
    shop = goap.ShopBuilder().order("x" * 40_000, [("saw", 5)]).build()
    with pytest.raises(goap.InputError, match="too long for a workbook"):
        goap.save_plan(shop, goap.solve(shop, threads=1), tmp_path / "week.xlsx")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("orders", [1, 60])
def test_a_full_disk_leaves_a_message_and_the_earlier_workbook(tmp_path, orders):
    resource = pytest.importorskip("resource")
    builder = goap.ShopBuilder()
    for order in range(orders):
        builder.order(order, [(f"saw {order}", 5)])
    shop, path = builder.build(), tmp_path / "week.xlsx"
    plan = goap.solve(shop, "fast", threads=1).plan
    goap.save_plan(shop, plan, path)
    earlier, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(goap.InputError, match=r"week.xlsx.*too large"):
            goap.save_plan(shop, plan, path)
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], earlier)
