from datetime import date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scheduling.clock import Clocks, first_instant
from scheduling.ingest import Refused
from scheduling.ingest.times import detect_date_order, parse_times
from scheduling.working_days import NeverOpen, OpeningDays, WorkingDays


def parsed(text, order="dmy", **options):
    return parse_times(pl.Series([text]), order, **options).row(0)[1:]


@pytest.mark.parametrize(
    "text",
    [
        *("2027-03-09 14:30", "2027-03-09T14:30:00", "2027/3/9 2:30 PM", "09/03/2027 14:30"),
        *("9.3.2027 14.30", "9 March 2027 at 2:30 p.m.", "Tue, 9-Mar-27 14:30:00.000"),
        *("March 9th, 2027 2:30pm", "20270309143000", "20270309T1430"),
        *("09MAR2027:14:30:00", "09-MAR-27 02.30.00.000000 PM", "Mar  9 2027  2:30:00:000PM"),
    ],
)
def test_spellings_of_a_local_time(text):
    assert parsed(text) == (datetime(2027, 3, 9, 14, 30), False, True)


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-09T14:30:00Z",
        "2027-03-09 09:30:00-05",
        "2027-03-09 20:00 +0530",
        "9/3/27 14:30 UTC",
    ],
)
def test_spellings_of_an_instant(text):
    assert parsed(text) == (datetime(2027, 3, 9, 14, 30), True, True)


@pytest.mark.parametrize("text", ["2027-03-09", "20270309", "9 Mar 2027", "09-03-27"])
def test_spellings_of_a_date(text):
    assert parsed(text) == (datetime(2027, 3, 9), False, False)


@pytest.mark.parametrize(
    "text",
    ["46455", "14:30", "2027-03", "9/3/2027 14", "2027-03-09 13:00 am", "2027-03-09 1:00 EST"],
)
def test_what_is_not_clearly_a_time_is_not_read(text):
    assert parsed(text)[0] is None


def test_twelve_am_is_midnight_and_twelve_pm_is_noon():
    assert [parsed(f"2027-03-09 12:05 {half}")[0].hour for half in ("am", "pm")] == [0, 12]


def test_a_two_digit_birth_year_is_never_in_the_future():
    assert parsed("9/3/45", latest=date(2027, 1, 1))[0].year == 1945


@given(st.datetimes(datetime(1901, 1, 1), datetime(2099, 1, 1)), st.sampled_from(["dmy", "mdy"]))
def test_any_time_survives_being_written_the_local_way(moment, order):
    pattern = {"dmy": "%d/%m/%Y %H:%M:%S", "mdy": "%m/%d/%Y %I:%M:%S %p"}[order]
    assert parsed(moment.strftime(pattern), order)[0] == moment.replace(microsecond=0)


@given(st.text("0123456789 -/.:+TZapmMar", max_size=26))
def test_any_text_is_either_read_as_a_plausible_time_or_not_at_all(text):
    clock = parsed(text)[0]
    assert clock is None or 1880 <= clock.year < 2200


def order_of(*values):
    return detect_date_order(pl.DataFrame({"start": values}).with_row_index("line", 2), ["start"])


def test_one_clear_date_decides_the_order_for_the_file():
    assert order_of("01/02/2027", "13/02/2027") == "dmy"
    assert order_of("01/02/2027", "02/13/2027") == "mdy"


@pytest.mark.parametrize("values", [["2027-01-02", "01/02/2027"], ["13/02/2027", "02/13/2027"]])
def test_day_and_month_are_never_guessed(values):
    with pytest.raises(Refused, match=r"line 3.*--date-order"):
        order_of(*values)


@pytest.mark.parametrize("zone", ["America/Sao_Paulo", "America/Havana", "Europe/London"])
def test_frames_and_python_agree_on_when_every_day_starts(zone):
    days = [date(2016, 1, 1) + timedelta(n) for n in range(366)]
    starts = pl.DataFrame({"day": days}).select(Clocks([zone]).day_start(pl.col("day")))
    assert starts.to_series().to_list() == [first_instant(day, zone) for day in days]


def test_working_days_skip_weekends_holidays_and_closures():
    closed = [(date(2027, 3, 16), date(2027, 3, 17))]
    calendar = WorkingDays([OpeningDays(range(1, 6), {date(2027, 3, 15)}, closed)])
    assert calendar.shift(date(2027, 3, 12), 1) == date(2027, 3, 18)
    assert calendar.shift(date(2027, 3, 18), -2) == date(2027, 3, 11)
    with pytest.raises(NeverOpen):
        WorkingDays([]).shift(date(2027, 3, 12), 1)
