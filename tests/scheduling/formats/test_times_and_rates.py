"""ISO 8601 wherever a time is read, and numbers that a program had to cut short."""

from datetime import datetime, time
from fractions import Fraction
from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap.scheduling.formats.times import find_spans


def deadline(text):
    builder = goap.ShopBuilder(start="2027W011T06", timezone="Europe/Berlin")
    shop = builder.order("A", [("saw", 5)], deadline=text).build()
    return shop.clock.text(shop.jobs["A"].deadline)


def step(rate, quantity=1):
    return goap.ShopBuilder().order("A", [("saw", rate)], quantity=quantity).build()


def length(shop):
    (operation,) = shop.operations.values()
    return operation.modes[0].minutes


@pytest.mark.parametrize(
    "text",
    [
        *("20270105T0830", "20270105T083000", "20270105T083000,25"),
        "2027-01-05T08:30:00.1234567891",
        *("+002027-01-05T08:30", "+02027-W01-2T08:30", "+0020270105T0830", "+2027-005T08:30"),
        *("2027-W01-2T08:30", "2027W012T0830", "2027-005T08:30", "2027005T0830", "2027-005 08:30"),
        *("2027-01-05T08,5", "2027-01-05T08.5", "2027-01-05T08:30,5", "20270105T0830.5"),
        *("20270105T0730Z", "20270105T0930+0200", "2027-01-05T06:30-01", "20270105T13+0530"),
        "2027-01-05T06:30\u221201:00",
    ],
)  # fmt: skip
def test_iso_times(text):
    assert deadline(text) == "2027-01-05 08:30"


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("2027-01-05T24:00", "2027-01-06 00:00"),
        ("20270105T24", "2027-01-06 00:00"),
        ("2027-01-05T08", "2027-01-05 08:00"),
        ("2027-005", "2027-01-06 00:00"),
        ("2027-W01-2", "2027-01-06 00:00"),
        ("2027-W02", "2027-01-18 00:00"),
        ("2028-02", "2028-03-01 00:00"),
    ],
)
def test_a_deadline_is_the_end_of_what_it_names(text, end):
    assert deadline(text) == end


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2027-W53-1", "no day of the calendar"),
        ("2027-366", "no day of the calendar"),
        ("2027-13", "no day of the calendar"),
        ("2027-W02T08", "a time, but no day"),
        ("20270105T2401", "no such time"),
        ("20270105T0860", "no such time"),
        ("20270105T08+25", "no such offset"),
        ("2027-01-05T08.30", "could be 08:30 or a decimal hour"),
        ("2027", "is not a date"),
        ("+012027-01-05", "is not a date"),
        ("-002027-01-05", "is not a date"),
    ],
)
def test_a_time_that_is_none_or_two(text, words):
    with pytest.raises(goap.InputError, match=words):
        deadline(text)


def test_iso_times_of_day():
    def shop(start, end):
        builder = goap.ShopBuilder(start="2027-01-04").order("A", [("saw", 5)])
        return builder.resource("saw", calendar="day").shift("day", "Mon", start, end).build()

    for start, end in ("T08:30", "T16"), ("083000", "T1600"), ("T08,5", "16:00:00,0"):
        assert shop(start, end) == shop(time(8, 30), time(16))
    with pytest.raises(goap.InputError, match="without an offset"):
        shop("08:30Z", "16:00")


@pytest.mark.parametrize(
    "text",
    [
        *("PT90M", "PT1H30M", "pt1,5h", "P0Y0M0DT5400S", "1:30:00"),
        *("P0000-00-00T01:30:00", "P00000000T013000", "P0000-000T01:30"),
    ],
)
def test_durations(text):
    assert length(step(text, 3)) == 270


def test_durations_as_waits_and_as_times_of_an_undated_shop():
    def shop(week, hour):
        builder = goap.ShopBuilder().order("A", release=hour, deadline=week)
        return builder.step("A", 1, ("saw", 5), wait_after=hour).build()

    assert shop("P1W", "PT1H") == shop(10_080, 60)
    assert shop("P0000-00-07", "P0000-001T01") == shop(10_080, 1500)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("P1M", "1 minute is PT1M"),
        ("P0000-01-00T00:00:00", "months or years"),
        ("1:30", "or minutes and seconds"),
        ("PT5", "not a duration"),
    ],
)
def test_a_duration_that_is_none_or_two(text, words):
    with pytest.raises(goap.InputError, match=words):
        step(text)


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("done by 20270105T0830, please", [(32.5, 32.5)]),
        ("down 2027-005T08 to 12:00", [(32, 32), (36, 36)]),
        ("down from 2027-01-08T08:00 to Monday", [(104, 104), (168, 192)]),
        ("2027-01-05T08/PT90M", [(32, 33.5)]),
        ("2027-01-05 08:00 for PT1H", [(32, 33)]),
        ("in 2027-W02", [(168, 336)]),
        ("2027-W01-2 at 09:00", [(33, 33)]),
        ("20270105", [(24, 48)]),
        ("hurry order 20270105 and 2027-005", []),
    ],
)
def test_iso_in_a_request(text, hours):
    now = datetime(2027, 1, 4)
    spans = find_spans(text, now, None)
    assert [tuple((end - now).total_seconds() / 3600 for end in s[:2]) for s in spans] == hours


@pytest.mark.parametrize("text", ["by 2027-01-05T08:00Z", "by 2027-01-05 08:00+02:00"])
def test_a_request_s_offset_is_not_passed_over(text):
    with pytest.raises(ValueError, match="without its offset"):
        find_spans(text, datetime(2027, 1, 4), None)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(1, 5000), st.integers(1, 3600), st.integers(1, 20), st.integers(0, 1))
def test_a_rate_that_was_cut_short_takes_as_long_as_its_fraction(minutes, units, batches, spare):
    rate, quantity = minutes / units, units * batches + spare
    exact = ceil(Fraction(minutes, units) * quantity)
    for saved in rate, repr(rate), f"{rate:.15g}":
        assert length(step(saved, quantity)) == exact


@pytest.mark.parametrize(
    ("rate", "quantity", "minutes"),
    [
        ("0.666666667", 90, 60),
        ("0.016666667", 6000, 100),
        (90, "0.666666666666667", 60),
        ("0.30000000000000004", 10, 3),
        ("0.6667", 90, 61),
        ("60.0000001", 1, 61),
        ("60.0000000001", 1, 61),
        ("0.000000001", 1, 1),
    ],
)
def test_only_rounding_is_forgiven(rate, quantity, minutes):
    assert length(step(rate, quantity)) == minutes


def test_rounding_moves_no_wait_and_no_deadline():
    def shop(wait, deadline):
        builder = goap.ShopBuilder().order("A", deadline=deadline)
        return builder.step("A", 1, ("saw", 5), wait_after=wait).build()

    assert shop("60.00000000000001", "99.99999999999999") == shop(60, 100)
