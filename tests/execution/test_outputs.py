"""What a handler returns reaches the functions that take it equal, or is refused."""

import enum
import io
import ipaddress
import itertools
import json
import math
import re
from collections import OrderedDict, deque, namedtuple
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pydantic import BaseModel, HttpUrl, RootModel, SecretStr

import goap
from goap import Action

USE = Action("use", pre="fetched", effect="used")
TASK = goap.define(state={}, goal="used", actions=[Action("fetch", effect="fetched"), USE])
GATED = goap.define(
    state={},
    goal="used",
    actions=[
        Action("fetch", effect="fetched"),
        Action("use", pre="fetched", effect="used", approval=True),
    ],
)
MIXED = {"pdf": b"%PDF\xff", "days": {date(2030, 1, 2)}, 7: (Decimal("1.10"), None)}


class Size(enum.Enum):
    LARGE = "L"


@dataclass(frozen=True)
class Parcel:
    size: Size
    due: date
    seal: bytes


@dataclass
class Scan:
    pixels: np.ndarray


class Invoice(BaseModel):
    total: Decimal
    lines: dict[int, tuple[str, bytes]]
    link: HttpUrl


PARCEL = Parcel(Size.LARGE, date(2030, 1, 2), b"\xff")
INVOICE = Invoice(total="9.90", lines={1: ("a", b"\xfe")}, link="https://example.org/1")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "runs.db"


def handed_on(file, value, annotation=None):
    """Through the store, since the run waits between the two steps."""
    received = []

    def use(fetch):
        received.append(fetch)

    use.__annotations__ = {"fetch": annotation} if annotation else {}
    runner = goap.Runner({"fetch": lambda: value, "use": use}, file)
    run = runner.start(GATED)
    assert run.question["about"] == "step", run
    runner.approve(run.id)
    run = runner.resume(run.id, GATED)
    assert run, run
    json.dumps([run.to_dict(), run.events, run.export()])
    assert runner.replay(run.id, GATED) is None
    return received[0]


def assert_same(got, value):
    assert type(got) is type(value)
    if isinstance(value, np.ndarray):
        np.testing.assert_array_equal(got, value, strict=True)
    elif isinstance(value, dict | list | tuple):
        for pair in zip(got, value, strict=True):
            assert_same(*pair)
        for key in value if isinstance(value, dict) else ():
            assert_same(got[key], value[key])
    elif isinstance(value, float | Decimal):
        assert repr(got) == repr(value)
    else:
        assert got == value
        assert getattr(got, "tzinfo", None) == getattr(value, "tzinfo", None)


KEYS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.text(),
    st.binary(),
    st.dates(),
    st.times(),
    st.datetimes(datetime(1980, 1, 1), timezones=st.sampled_from([None, ZoneInfo("Europe/Paris")])),
    st.timedeltas(),
    st.fractions(),
    st.uuids(),
    st.complex_numbers(allow_nan=False),
)
DTYPES = st.sampled_from(["?", "i1", "u8", "f4", ">f8", "c16", "U3", "M8[ns]", "M8[D]"])
ARRAYS = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=2))
VALUES = st.recursive(
    KEYS | st.floats() | st.decimals() | st.sets(KEYS) | st.frozensets(st.tuples(KEYS)) | ARRAYS,
    lambda inner: st.one_of(
        st.lists(inner),
        st.tuples(inner, inner),
        st.dictionaries(st.text() | st.just("exact"), inner),
        st.dictionaries(st.integers() | st.tuples(st.dates(), st.integers()), inner),
    ),
    max_leaves=8,
)


@settings(max_examples=settings().max_examples // 2)
@given(VALUES)
def test_data_comes_back_as_it_was(tmp_path_factory, value):
    assert_same(handed_on(tmp_path_factory.mktemp("output") / "runs.db", value), value)


@pytest.mark.parametrize(
    ("value", "annotation", "expected"),
    [
        (np.False_, None, False),
        (np.int64(7), None, 7),
        ({np.int8(1): np.float32(0.5)}, None, {1: 0.5}),
        (np.datetime64("2030-01-02T03:04:05.123456789"), None, ...),
        (np.array([1, 2]), list[int], [1, 2]),
        (np.array([1.5, math.nan]), np.ndarray, ...),
        (b"%PDF", bytes, ...),
        (10**400, int, ...),
        ({"exact": "1/3"}, None, ...),
        ({"exact": True}, None, ...),
        (OrderedDict(a=deque([1])), None, {"a": deque([1])}),
        (namedtuple("Pair", "a b")(1, 2), None, (1, 2)),
        ([Path("a/b"), re.compile("a+"), ipaddress.ip_interface("10.0.0.1/8")], None, ...),
        (pd.Timestamp("2030-01-02"), None, datetime(2030, 1, 2)),
        (iter([date(2030, 1, 2)]), None, [date(2030, 1, 2)]),
        (date(2030, 1, 2), str, "2030-01-02"),
        (Decimal("1.5"), float, 1.5),
        (Size.LARGE, Size, ...),
        (Size.LARGE, None, "L"),
        (PARCEL, Parcel, ...),
        ({PARCEL}, set[Parcel], ...),
        (PARCEL, None, {"size": "L", "due": date(2030, 1, 2), "seal": b"\xff"}),
        (INVOICE, Invoice, ...),
        (RootModel[list[date]]([date(2030, 1, 2)]), None, [date(2030, 1, 2)]),
    ],
)
def test_other_values_and_annotations(file, value, annotation, expected):
    assert_same(handed_on(file, value, annotation), value if expected is ... else expected)


def test_a_dataclass_may_hold_an_array(file):
    assert_same(handed_on(file, Scan(np.eye(2)), Scan).pixels, np.eye(2))


def holding_itself():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (object(), "type object is not plain data"),
        ({"rows": [pd.DataFrame({"units": [3]})]}, "DataFrame is not plain data; return its `to_"),
        (pd.Timestamp("2030-01-02 00:00:00.000000001"), "would not come back equal"),
        (pd.NaT, "would not come back equal"),
        (np.array([None]), "ndarray of object"),
        (np.ma.array([1], mask=[True]), "MaskedArray"),
        (np.zeros(2**20), "1 MiB"),
        ({1: "a", "1": "b"}, "keys cannot be told apart"),
        ({PARCEL: 1}, "keys cannot be told apart"),
        ([10**5000], "more digits"),
        (holding_itself(), "holds itself"),
        (itertools.repeat("a" * 1000), "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_output_goes_to_a_person_and_its_step_is_not_repeated(file, value, words):
    calls, received = [], []

    @goap.handler(idempotent=True, transient=Exception, backoff=0)
    def fetch():
        calls.append(1)
        return value

    runner = goap.Runner({"fetch": fetch, "use": lambda fetch: received.append(fetch)}, file)
    run = runner.start(TASK, id="r")
    assert run.question["about"] == "outcome"
    assert words in run.explanation
    with pytest.raises(goap.InputError, match=re.escape(words)):
        runner.approve("r", output=value)
    runner.approve("r", output=MIXED)
    assert runner.resume("r", TASK)
    assert (calls, received) == ([1], [MIXED])


def test_an_output_that_fails_its_annotation_is_not_a_transient_failure(file):
    @goap.handler(transient=ValueError, backoff=0)
    def fetch() -> int:
        return "paid"

    run = goap.Runner({"fetch": fetch, "use": lambda: None}, file).start(TASK)
    assert (run.question["about"], run.steps[0].attempts) == ("outcome", 1)


def test_anything_may_be_returned_until_something_takes_it(file, caplog):
    handlers = {"fetch": lambda: io.StringIO, "use": lambda: None}
    run = goap.Runner(handlers, file).start(GATED, id="r")
    assert (run.steps[0].status, run.steps[0].output) == ("done", repr(io.StringIO))
    assert "keeps only a description" in caplog.text
    runner = goap.Runner(handlers | {"use": lambda fetch: pytest.fail(fetch)}, file)
    for _ in range(2):
        runner.approve("r")
        run = runner.resume("r", GATED)
    assert "the output of an earlier step was not kept" in run.steps[1].error


def test_a_check_and_an_undo_get_the_output_as_it_was(file):
    received = []

    def take(output):
        received.append(output)
        return True

    def use():
        raise goap.UnavailableError

    fetch = goap.handler(check=take, undo=take)(lambda: MIXED)
    assert goap.Runner({"fetch": fetch, "use": use}, file).start(TASK).status == "failed"
    assert received == [MIXED, MIXED]


@goap.handler(isolated=True)
def use(fetch):
    return fetch == MIXED, b"\xff"


def test_an_isolated_handler_gets_and_gives_values_as_they_were(file):
    received = []
    checked = goap.handler(isolated=True, check=lambda output: not received.append(output))(use)
    assert goap.Runner({"fetch": lambda: MIXED, "use": checked}, file).start(TASK)
    assert received == [(True, b"\xff")]


@pytest.mark.parametrize(("value", "shown"), [(np.array([True]), "[true]"), (object(), None)])
def test_a_model_is_shown_a_tools_data_and_never_its_repr(file, value, shown):
    step = {"task": "Look.", "output": {"ok": "bool"}, "tools": ["look"]}
    task = goap.define(state={}, goal="seen", actions=[Action("see", effect="seen", model=step)])
    moves = {"tool": "look", "arguments": {}}, {"ok": True}
    model = goap.ScriptedModel(*moves)
    run = goap.Runner({"look": lambda: value}, file, model=model).start(task)
    if shown:
        [ended] = [event for event in run.events if event["type"] == "tool_ended"]
        assert (run.status, json.dumps(ended["output"])) == ("done", shown)
    else:
        assert run.question["about"] == "tool outcome"


def test_the_keys_of_a_secret_output_are_not_shown_among_its_types(file):
    fetch = goap.handler(secret="output")(lambda: {47114711: SecretStr("hunter2")})
    run = goap.Runner({"fetch": fetch, "use": lambda: None}, file).start(TASK)
    assert not re.search("hunter2|'keys'", str(run.events))
