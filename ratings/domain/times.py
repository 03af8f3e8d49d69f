"""Instants. Inside the package and in the database they are whole microseconds since 1970, in UTC."""

import re
import time
from datetime import UTC, date, datetime, timedelta

from ratings.domain.fields import shown
from ratings.errors import Invalid

SECOND = 1_000_000
DAY = 86_400 * SECOND

When = datetime | date | str | float
"""What callers may give as a time: ISO 8601 text and epoch seconds too. Without a zone it is UTC."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_END = (datetime(9999, 1, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND
# A query string or a command line has only text. Other lengths are more likely a year, a date or milliseconds.
_is_epoch_seconds = re.compile(r"0|[0-9]{9,10}(\.[0-9]+)?").fullmatch


def now() -> int:
    return time.time_ns() // 1_000


def to_datetime(instant: int) -> datetime:
    return _EPOCH + instant * _MICROSECOND


def instant(value: object, field: str) -> int:
    """Any time from 1970 on."""
    try:
        result = (_aware(value) - _EPOCH) // _MICROSECOND
    except (TypeError, ValueError, OverflowError):
        raise Invalid(
            f"{field} must be a time such as 2024-05-30 or 2024-05-30T14:00:00Z, not {shown(value)}", field
        ) from None
    if not 0 <= result < _END:
        raise Invalid(f"{field} must be in the years 1970 to 9998, not {shown(str(value))}", field)
    return result


def past_instant(value: object, field: str) -> int:
    """The time of something that has happened. A day of slack allows for local times sent without a zone."""
    result = instant(value, field)
    if result > now() + DAY:
        raise Invalid(f"{field} is in the future ({to_datetime(result):%Y-%m-%d}); check the date", field)
    return result


def _aware(value: object) -> datetime:
    if isinstance(value, str):
        value = float(value) if _is_epoch_seconds(value) else datetime.fromisoformat(value)
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _EPOCH + timedelta(seconds=value)
    raise TypeError(value)
