"""Bytes become text by fixed rules, and a note says so where they were not UTF-8."""

import codecs

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import goap
from goap.core.errors import NOWHERE
from goap.io.notes import collecting_notes
from goap.io.text import text_of

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\x1a\ufeffï"), min_size=1)
ORDERS = "order,product,quantity\n{0},{0},1\n"
ROUTINGS = "product,step,machine,minutes_per_unit\n{},1,saw,5\n"
DOMAIN = """
types: {town: {csv: km.csv, column: town%s}}
state: {"km[town]": int, done: bool}
actions: {go: {effect: done = true}}
init: {km: {csv: km.csv%s}}
goal: done
"""


def write_shop(folder, name, encoding, setting=None):
    (folder / "orders.csv").write_text(ORDERS.format(name), encoding)
    (folder / "routings.csv").write_text(ROUTINGS.format(name), encoding)
    if setting:
        (folder / "settings.csv").write_text(f"name,{name}\nEncoding,{setting}\n", encoding)
    return folder


@settings(max_examples=200, derandomize=True, deadline=None)
@given(TEXT, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_unicode_reads_back_however_unlike_a_language_it_is(text, encoding):
    with collecting_notes() as notes:
        assert text_of(text.encode(), NOWHERE) == text
        assert text_of(f"\ufeff{text}".encode(encoding), NOWHERE) == text
    assert [encoding[:6].upper() in note for note in notes] == [True] * (encoding != "utf-8")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="cp1252", exclude_characters="\0\x1aï")), st.booleans())
def test_what_is_not_utf_8_is_windows_1252(text, is_marked):
    assume(not text.startswith(("ÿþ", "þÿ")))
    with collecting_notes() as notes:
        data = codecs.BOM_UTF8 * is_marked + f"{text} é".encode("cp1252")
        assert text_of(data, NOWHERE) == f"{text} é"
    assert ["Windows-1252" in note for note in notes] == [True]


@pytest.mark.parametrize(
    ("name", "encoding", "setting"),
    [
        ("Źródło", "cp1250", "Windows-1250"),
        ("Вал", "cp1251", "1251"),
        ("表ポ", "cp932", "cp932"),
        ("Gehäuse", "cp850", "IBM850"),
        ("Gehäuse", "cp1252", "cp1252"),
        ("Źródło", "utf-8-sig", "cp1250"),
        ("Źródło", "utf-16", "cp1250"),
        ("Źródło", "utf-8", "utf-8-sig"),
    ],
)
def test_a_shop_names_its_encoding(tmp_path, name, encoding, setting):
    shop = goap.load(write_shop(tmp_path, name, encoding, setting))
    assert (shop.name, list(shop.jobs), shop.notes) == (name, [name], ())


@pytest.mark.parametrize("setting", ["encoding: cp1250", "settings: {csv: settings.csv}"])
def test_a_yaml_shop_names_the_encoding_of_its_tables(tmp_path, setting):
    path = write_shop(tmp_path, "Źródło", "cp1250", "cp1250") / "shop.yaml"
    path.write_text(f"orders: {{csv: orders.csv}}\nroutings: {{csv: routings.csv}}\n{setting}")
    assert list(goap.load(path).jobs) == ["Źródło"]


def test_a_note_says_what_a_file_was_read_as(tmp_path):
    notes = goap.load(write_shop(tmp_path, "wałek", "cp1250")).notes
    assert "orders.csv: this is not UTF-8, and was read as Windows-1252" in notes[0]
    assert "`encoding`" in notes[0]
    notes = goap.load(write_shop(tmp_path, "wałek", "utf-8", "cp1250")).notes
    assert "orders.csv: this is valid UTF-8, and was read as that and not as cp1250" in notes[0]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        (None, "not a text file in UTF-8 or Windows-1252 .*`encoding`"),
        ("utf-8", "not a text file in UTF-8;"),
        ("polish", "settings.csv:2:2: .* unknown encoding 'polish'"),
        ("zip", "unknown encoding 'zip'"),
    ],
)
def test_bytes_or_a_name_that_do_not_fit(tmp_path, setting, words):
    with pytest.raises(goap.InputError, match=words):
        goap.load(write_shop(tmp_path, "Źródło", "cp1250", setting))


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le"])
def test_a_domain_s_table_names_its_encoding(tmp_path, encoding):
    (tmp_path / "km.csv").write_text("town,km\nŁódź,5\n", encoding)
    (tmp_path / "d.yaml").write_text(DOMAIN % ((f", encoding: {encoding}",) * 2))
    problem = goap.load(tmp_path / "d.yaml")
    assert (problem.state["km"].entries, problem.notes) == ({("Łódź",): 5}, ())


def test_a_domain_s_note_is_shown(tmp_path):
    (tmp_path / "km.csv").write_text("town,km\nKöln,5\n", "cp1252")
    (tmp_path / "d.yaml").write_text(DOMAIN % ("", ""))
    problem = goap.load(tmp_path / "d.yaml")
    (note,) = problem.notes
    assert "km.csv: this is not UTF-8" in note
    assert note in [found.message for found in goap.check(problem) if found.rule == "domain-note"]
    assert "this is not UTF-8" in problem._repr_html_()
    (tmp_path / "km.csv").write_text("town,km\nKöln,5\n", "utf-8")
    assert goap.load(tmp_path / "d.yaml") == problem


def test_a_schedule_s_note_is_logged(tmp_path, caplog):
    (tmp_path / "week.csv").write_text("order,step,start\nKöln,1,0\n", "cp1252")
    goap.load_plan(tmp_path / "week.csv")
    assert "week.csv: this is not UTF-8" in caplog.text
