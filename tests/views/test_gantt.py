"""The chart in a real browser."""

import pytest

import goap
from tests.support.browser import HOSTILE, seen_in

PROBE = """<script>
const box = (query) => [...document.querySelectorAll(query)].map(e => e.getBoundingClientRect());
const track = box(".track")[0], seen = {};
for (const kind of ["work", "closed", "changeover", "pause", "critical", "due", "late"])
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
    assert (spans("closed"), spans("late")) == ([[40, 60]], [[80, 99]])
    assert 100 * sum(seen["due"][0]) / 2 == pytest.approx(80, abs=0.5)
    assert (seen["names"], seen["images"], seen["picked"]) == (["mill", HOSTILE], 0, 2)
