"""Notes made while a problem is read stay with it, and are shown."""

import goap
from goap.formats import loading
from goap.formats.notes import note
from goap.model.digest import digest
from goap.model.errors import Place

DOMAIN = "state: {lit: bool}\nactions: {light: {effect: lit = true}}\ngoal: lit\n"


def test_a_reader_s_note_reaches_the_problem_once(tmp_path, monkeypatch):
    (path := tmp_path / "lamp.yaml").write_text(DOMAIN)
    plain, read = goap.load(path), loading._load_problem

    def read_with_notes(paths, goal):
        note("x was passed over", Place("lamp.yaml", 2))
        note("x was passed over", Place("lamp.yaml", 2))
        return read(paths, goal)

    monkeypatch.setattr(loading, "_load_problem", read_with_notes)
    noted = goap.load(path)
    assert (plain.notes, noted.notes) == ((), ("lamp.yaml:2: x was passed over",))
    assert (noted, digest(noted)) == (plain, digest(plain))
    assert [(found.rule, found.message) for found in goap.check(noted)] == [
        ("domain-note", noted.notes[0])
    ]
    assert "x was passed over" in noted._repr_html_()
