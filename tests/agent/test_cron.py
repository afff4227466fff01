from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.operating.cron import next_time, parse_cron
from model.errors import InputError

NEW_YORK = ZoneInfo("America/New_York")


def times(expression, start, count, zone=NEW_YORK):
    moments = [datetime.fromisoformat(start).replace(tzinfo=zone)]
    for _ in range(count):
        moments.append(next_time(expression, moments[-1], zone))
    return [moment.astimezone(zone) for moment in moments[1:]]


@pytest.mark.parametrize(
    ("weekdays", "expected"),
    [
        ("0", "Sun Sun Sun"),
        ("7", "Sun Sun Sun"),
        ("1-5", "Fri Mon Tue"),
        ("5-7", "Fri Sat Sun"),
        ("SUN-thu", "Sun Mon Tue"),
        ("sat-mon", "Sat Sun Mon"),
        ("*/2", "Sat Sun Tue"),
        ("1,3", "Mon Wed Mon"),
    ],
)
def test_weekdays_are_numbered_as_in_cron(weekdays, expected):
    assert " ".join(f"{day:%a}" for day in times(f"0 6 * * {weekdays}", "2025-08-01", 3)) == expected


def test_a_day_of_the_month_and_a_weekday_each_fire():
    assert [day.day for day in times("0 6 13 * 1", "2025-08-05", 3)] == [11, 13, 18]


def test_the_hour_that_autumn_repeats_fires_once():
    assert [f"{t:%d %H:%M}" for t in times("30 1 * * *", "2025-11-01", 3)] == ["01 01:30", "02 01:30", "03 01:30"]


def test_the_hour_that_spring_skips_still_fires():
    assert [f"{t:%d %H:%M}" for t in times("30 2 * * *", "2025-03-08", 3)] == ["08 02:30", "09 03:30", "10 02:30"]


@given(
    st.sampled_from(
        [("America/New_York", "2025-03-08"), ("Europe/London", "2025-10-25"), ("Australia/Lord_Howe", "2025-10-04")]
    ),
    st.integers(0, 4),
    st.integers(0, 59),
)
def test_a_nightly_schedule_fires_once_a_day_across_a_clock_change(change, hour, minute):
    zone, day = ZoneInfo(change[0]), datetime.fromisoformat(change[1])
    fired = times(f"{minute} {hour} * * *", (day - timedelta(seconds=1)).isoformat(), 3, zone)
    assert [moment.day - day.day for moment in fired] == [0, 1, 2]


def test_a_run_in_the_repeated_hour_is_not_followed_by_another():
    assert next_time("30 1 * * *", datetime(2025, 11, 2, 6, 10, tzinfo=UTC), NEW_YORK).day == 3


@pytest.mark.parametrize("expression", ["daily", "* * * *", "61 * * * *", "0 0 * * 8", "0 0 * * */0", "0 0 31 2 *"])
def test_a_schedule_that_cannot_work_is_refused(expression):
    with pytest.raises(InputError, match="schedule"):
        parse_cron(expression)
