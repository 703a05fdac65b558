"""Whatever has happened to a store, using it works or gives a clear error, and repeats no step."""

import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import goap
from goap.cli.commands import app
from tests.support.depot import Depot, problem
from tests.support.stores import as_first_released, execute

TASK = problem("ab", approval="value[b] > 100", **{"value[b]": 200.5})
GONE = object()
LEAF = 10
"""The first byte of a page of rows in a SQLite file."""


def begin(store):
    """The run `r` waits before its last step. It gives the calls that were made."""
    depot = Depot({"pack a": [goap.TransientError("busy")]}, pack={"secret": "pin"})
    runner = depot.runner(store)
    runner.start(TASK, id="r", plan=["(pack a)", "(drive a)", "(pack b)", "(drive b)"])
    Depot().runner(store).start(TASK, id="sound")
    assert depot.calls == ["pack a", "pack a", "drive a", "pack b"]
    return depot.calls


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    begin(store := tmp_path_factory.mktemp("damage") / "runs.db")
    return store


def copied(sample, tmp_path_factory):
    return shutil.copy(sample, tmp_path_factory.mktemp("damage"))


def use(store):
    """In every way. It gives the steps that this called."""
    runner = (depot := Depot()).runner(store)
    for way in (
        lambda: [(run.to_dict(), run.state, run.export()) for run in runner.runs()],
        lambda: runner.get("r")._repr_html_(),
        lambda: runner.replay("r", TASK),
        lambda: runner.approve("r"),
        lambda: runner.resume("r", TASK),
        lambda: runner.cancel("r"),
    ):
        with suppress(goap.StoreError, goap.InputError):
            way()
    return depot.calls


def test_a_sound_store_goes_on(sample, tmp_path_factory):
    assert use(copied(sample, tmp_path_factory)) == ["drive b"]


@given(st.randoms(use_true_random=True))
def test_a_changed_byte_anywhere_repeats_no_step(sample, tmp_path_factory, random):
    data = bytearray(sample.read_bytes())
    in_use = [position for position, byte in enumerate(data) if byte]
    # Keys and the headers of pages and rows are few, but matter most.
    structural = [position for position in in_use if not 32 <= data[position] < 127]
    data[random.choice(random.choice([in_use, structural]))] ^= random.choice([1, 2, 32, 255])
    (store := tmp_path_factory.mktemp("damage") / "runs.db").write_bytes(data)
    assert use(store) in ([], ["drive b"])


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@given(st.randoms(use_true_random=True), st.sampled_from([GONE, None, 99, "x", [], {}, [[1]]]))
def test_a_bad_field_under_no_checksum_is_never_a_traceback(sample, tmp_path_factory, random, bad):
    as_first_released(store := copied(sample, tmp_path_factory))
    rows = execute(store, "SELECT number, event FROM goap_events WHERE run = 'r'")
    number, text = random.choice(rows)
    holder, key = random.choice(list(places(event := json.loads(text))))
    if bad is GONE:
        del holder[key]
    else:
        holder[key] = bad
    change = "UPDATE goap_events SET event = ? WHERE run = 'r' AND number = ?"
    execute(store, change, json.dumps(event), number)
    assert CliRunner().invoke(app, ["runs", "list", "--store", store]).exit_code in (0, 2)
    use(store)
    assert goap.Runner(store=store).get("sound").status == "waiting"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("SET event = replace(event, '200.5', '100.5')", "not as it was written"),
        ("SET event = replace(event, '\"step\"', '\"stop\"')", "not as it was written"),
        ("SET number = 0 WHERE number = 2", "has a gap"),
        ("SET version = 0", "not an event"),
        ("SET run = run || '2' WHERE number > 9", "has 9 of its"),
    ],
)
def test_an_edited_log_is_refused_in_every_use(store, change, words):
    begin(store)
    execute(store, f"UPDATE goap_events {change}")
    runner = (depot := Depot()).runner(store)
    for way in runner.get, runner.approve, runner.resume, runner.replay, runner.cancel:
        with pytest.raises(goap.StoreError, match=f"run 'r' in .* is damaged: .*{words}"):
            way("r")
    assert depot.calls == []


def test_a_changed_key_under_no_checksum_is_named(store):
    begin(store)
    as_first_released(store)
    execute(store, "UPDATE goap_events SET event = replace(event, '\"step\"', '\"stop\"')")
    with pytest.raises(goap.StoreError, match="an event lacks 'step'"):
        goap.Runner(store=store).get("r")


def test_a_damaged_head_loses_nothing(store):
    begin(store)
    execute(store, "UPDATE goap_heads SET head = replace(head, 'waiting', 'done')")
    assert [run.status for run in goap.Runner(store=store).runs()] == ["waiting"] * 2
    assert use(store) == ["drive b"]


def test_an_append_that_is_always_refused_is_not_tried_for_ever(sample, tmp_path_factory):
    runner = (depot := Depot()).runner(store := copied(sample, tmp_path_factory))
    runner.approve("r")
    execute(
        store,
        "CREATE TRIGGER closed BEFORE INSERT ON goap_events BEGIN SELECT raise(ABORT, 'no'); END",
    )
    for way in lambda: runner.resume("r", TASK), lambda: runner.approve("sound"):
        with pytest.raises(goap.StoreError, match="takes none"):
            way()
    assert depot.calls == []


@pytest.mark.parametrize("length", [50, 4096, 9000, -4096, -1])
def test_a_truncated_file_is_refused_or_whole(sample, tmp_path, length):
    (store := tmp_path / "runs.db").write_bytes(sample.read_bytes()[:length])
    assert use(store) in ([], ["drive b"])


def test_a_lost_page_hides_only_the_runs_that_were_on_it(tmp_path, caplog):
    runner = Depot().runner(store := tmp_path / "runs.db")
    for name in "first", "middle", "third":
        runner.start(problem("abcdefgh"), id=name)
    execute(store, "VACUUM")
    data = bytearray(store.read_bytes())
    pages = [start for start in range(4096, len(data), 4096) if data[start] == LEAF]
    for start in pages:
        page = data[start : start + 4096]
        if b"middle" in page and b"first" not in page and b"third" not in page:
            data[start : start + 4096] = bytes(4096)
            break
    store.write_bytes(data)
    execute(store, "DELETE FROM goap_heads WHERE run = 'third'")
    assert {run.id: run.status for run in runner.runs()} == {
        "first": "done",
        "middle": "unreadable",
    }
    assert "runs may be missing from the list" in caplog.text


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (store := tmp_path / "runs.db").write_text(text := "order,amount\n" * 50)
    with pytest.raises(goap.StoreError, match="not a database"):
        Depot().runner(store).start(TASK)
    assert store.read_text() == text


@pytest.mark.parametrize("table", ["goap_events", "goap_heads"])
def test_another_table_of_that_name_is_refused(store, table):
    execute(store, f"CREATE TABLE {table} (id INTEGER)")
    runner = (depot := Depot()).runner(store)
    for way in lambda: runner.start(TASK), runner.runs, lambda: runner.get("r"):
        with pytest.raises(goap.StoreError, match="column"):
            way()
    assert depot.calls == []
