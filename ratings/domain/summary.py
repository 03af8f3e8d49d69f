"""A catalog at a glance."""

from dataclasses import dataclass
from datetime import date, datetime

from ratings.domain.runs import Run


@dataclass(frozen=True)
class Volume:
    """How many standing ratings are dated in the day or month (UTC) that begins on `start`."""

    start: date
    ratings: int


@dataclass(frozen=True)
class Category:
    """A category's active items and their ratings. `prior_mean` is where an item that has it first starts."""

    name: str
    items: int
    ratings: int
    prior_mean: float


@dataclass(frozen=True)
class Prior:
    """The catalog's prior: as good as `weight` ratings that average `mean`."""

    mean: float
    weight: float
    words: str


@dataclass(frozen=True)
class Summary:
    """A catalog at a glance. Totals, volume and categories are as of `as_of`: now, or the last run if they are large.

    `items` leaves out `variants`, and `ratings` includes outside counts. `daily` covers the last 90 days and
    `monthly` all that has a date, both without gaps. `categories` are the largest of `category_count`.
    `last_run` is the latest nightly run in any state, and `overdue` says that none has finished for 36 hours.
    """

    catalog: str
    as_of: datetime
    items: int
    rated_items: int
    inactive_items: int
    variants: int
    ratings: int
    average: float | None
    daily: list[Volume]
    monthly: list[Volume]
    category_count: int
    categories: list[Category]
    prior: Prior
    open_alerts: int
    last_run: Run | None
    overdue: bool
