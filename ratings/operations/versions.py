"""A rating's versions, and the rule that decides between them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import select

from ratings.db.schema import ratings
from ratings.domain.entries import RatingColumns
from ratings.operations.states import ItemState

# The first character of a rating's `ref` says what it is known by.
BY_ID, BY_RATER, BY_ROW = "i", "r", "n"
RATER_IN_REF = 12  # characters of the hash


class Dated(IntEnum):
    """How well a rating's date is known. It is stored as a plain number."""

    NO = 0  # imported without any date: `at` is its arrival, and it is outside all time windows
    ASSUMED = 1  # `at` is the time of its earliest version
    SENT = 2


class Version(NamedTuple):
    """A row of `ratings_ratings`. The first three fields identify the rating, and `version` is a time.

    `held` is set on every version of a retracted rating. `dropped_at` is when a file that was the whole truth
    for its source turned out to lack it. For `block`, see `operations.raters`.
    """

    item_pk: int
    source: str
    ref: str
    version: int
    latest: bool
    rater: str | None
    level: int | None
    at: int
    dated: int
    published: bool
    verified: bool
    imported: bool
    held: bool
    dropped_at: int | None
    arrived_at: int
    block: int

    @property
    def counts(self) -> bool:
        return bool(self.latest and self.published and not self.held and self.dropped_at is None)

    def count_in(self, family: ItemState, change: int) -> None:
        """Add this version to the family's tally, or take it away, if it counts at all."""
        if self.level is not None and self.counts:
            family.count(self.source, self.level, self.at, self.verified, change)


class Versions(NamedTuple):
    """Many rows of `ratings_ratings`, as a column for each field of `Version`."""

    item_pk: Sequence[int]
    source: Sequence[str]
    ref: Sequence[str]
    version: Sequence[int]
    latest: Sequence[bool]
    rater: Sequence[str | None]
    level: Sequence[int | None]
    at: Sequence[int]
    dated: Sequence[int]
    published: Sequence[bool]
    verified: Sequence[bool]
    imported: Sequence[bool]
    held: Sequence[bool]
    dropped_at: Sequence[int | None]
    arrived_at: Sequence[int]
    block: Sequence[int]

    def picked(self, positions: Sequence[int]) -> "Versions":
        """The rows at these positions, which are in order."""
        if len(positions) == len(self.item_pk):
            return self
        return Versions._make([list(map(column.__getitem__, positions)) for column in self])


RatingKey = tuple[int, str, str]

KEY = tuple(ratings.c["item_pk", "source", "ref"])
VERSIONS = select(*ratings.c[*Version._fields])
COUNTED = ratings.c.latest & ratings.c.published & ~ratings.c.held & ratings.c.dropped_at.is_(None)
"""`Version.counts` in SQL."""


def rater_ref(rater: str) -> str:
    """The `ref` of a first rating that has no id, given its rater's hash."""
    return BY_RATER + rater[:RATER_IN_REF]


def own_refs(entries: RatingColumns) -> list[str | None]:
    """Each entry's `ref`, or None if it has only a rater. A rater's `row` starts with their hash."""
    return [
        BY_ID + id if id is not None else row and (BY_ROW if rater is None else BY_RATER) + row
        for id, rater, row in zip(entries.id, entries.rater, entries.row, strict=True)
    ]


def winning_version(sent: int | None, imported: bool, latest: int, latest_imported: bool, now: int) -> int | None:
    """The version under which a write replaces the latest one, or None if it loses.

    `sent` is the time that came with the write. Ratings and counts share this rule.
    """
    yields = imported and not latest_imported
    if sent is None:
        return None if yields else max(now, latest + 1)  # it did arrive later, whatever the clocks say
    return sent if sent > latest or (sent == latest and not yields) else None


def is_resent(sent: int | None, imported: bool, latest: int) -> bool:
    """Whether a write that says what the latest version says is that version again, and not a newer one."""
    return imported if sent is None else sent == latest
