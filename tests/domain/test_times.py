from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratings import Invalid
from ratings.domain import times

MIDNIGHT = 1_717_027_200


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-05-30",
        "2024-05-30T00:00:00Z",
        "2024-05-30 02:00+02:00",
        "2024-05-29T19:00:00.000-0500",
        date(2024, 5, 30),
        datetime(2024, 5, 30),  # noqa: DTZ001
        datetime(2024, 5, 30, 9, tzinfo=timezone(timedelta(hours=9))),
        MIDNIGHT,
        float(MIDNIGHT),
        str(MIDNIGHT),
        f"{MIDNIGHT}.000",
        "20240530",
    ],
)
def test_every_spelling_of_a_time_is_one_instant(spelling):
    assert times.instant(spelling, "at") == MIDNIGHT * 10**6


@given(st.datetimes(datetime(1970, 1, 1), datetime(9998, 12, 31), timezones=st.just(UTC)))  # noqa: DTZ001
def test_an_instant_keeps_every_microsecond(moment):
    assert times.to_datetime(times.instant(moment, "at")) == moment


@pytest.mark.parametrize(
    "bad",
    ["", "2024", f"{MIDNIGHT}000", "2024-02-30", "0001-01-01T00:00+14:00", True, float("nan"), -1, MIDNIGHT * 1_000],
)
def test_what_is_no_time_is_refused(bad):
    with pytest.raises(Invalid, match=r"^since must be"):
        times.instant(bad, "since")


def test_a_local_time_a_few_hours_ahead_is_past_and_next_week_is_not():
    now = datetime.now(UTC)
    assert times.past_instant(now + timedelta(hours=14), "at") > times.now()
    with pytest.raises(Invalid, match="in the future"):
        times.past_instant(now + timedelta(days=7), "at")
