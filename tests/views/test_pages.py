import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import goap
from goap import Action
from tests.support.browser import HOSTILE, seen_in
from tests.support.files import ROLLOUT

PROBE = """<script>onload = () => document.body.dataset.seen = JSON.stringify({
  title: document.title,
  images: [...document.images].map(image => [image.alt, image.naturalWidth > 0, image.src]),
  steps: [...document.querySelectorAll("td:nth-child(2)")].map(cell => cell.textContent),
})</script>"""


def test_the_browser_shows_every_picture_and_users_text_as_text(tmp_path):
    formula = r"$\frac{$ 砍"
    actions = [
        Action(HOSTILE, effect="axe", duration=1),
        Action(formula, pre="axe", effect="wood += 2", duration=3),
    ]
    problem = goap.define(name=HOSTILE, state={"wood": 0}, goal="wood >= 4", actions=actions)
    result = goap.solve(problem)
    goap.save_plan(problem, result, tmp_path / "plan.html")
    seen = seen_in(tmp_path / "plan.html", PROBE)
    assert (seen["title"], seen["steps"]) == (HOSTILE, list(map(str, result.plan)))
    assert [(alt.split()[0], is_drawn) for alt, is_drawn, _ in seen["images"]] == [
        (word, True) for word in ("What", "Numbers", "When", "The", "Cost")
    ]
    graph = ElementTree.fromstring(b64decode(seen["images"][0][2].partition(",")[2]))
    assert f"{result.plan[1]}  2" in graph.itertext()


def test_a_long_plan_gets_an_overview_and_a_close_look():
    actions = [
        Action("up", pre="not high", effect=["high", "n += 1"]),
        Action("down", pre="high", effect="not high"),
    ]
    html = goap.solve(goap.define(state={"n": 0}, goal="n >= 250", actions=actions))._repr_html_()
    assert html.count("<tr>") == 500
    assert "The first 20 steps, more closely" in html


def test_without_matplotlib_there_are_tables_and_a_hint(tmp_path):
    hide = "import sys; sys.modules['matplotlib'] = None; import goap.cli; goap.cli.main()"
    subprocess.run(
        [sys.executable, "-c", hide, "plan", ROLLOUT, "-o", tmp_path / "a.html"], check=True
    )
    html = (tmp_path / "a.html").read_text()
    assert ("<img" in html, ".[plots]" in html, "(drain web1)" in html) == (False, True, True)


def test_a_page_claims_no_proof_that_was_made_for_another_problem(tmp_path):
    cheaper = goap.Builder("other").include(ROLLOUT).action("magic", effect="budget = 0").build()
    goap.save_plan(cheaper, goap.solve(goap.load(ROLLOUT)), tmp_path / "a.html")
    assert "optimal" not in (tmp_path / "a.html").read_text()
